//! The status of each of the layers' errors.

use core::fmt::Display;

use super::{Failure, fail};
use crate::{
    InternError, ShapeError, Stale,
    ffi::status::*,
    interner::{
        AddressError, AlreadyKeyed, ArenaError, AuditError, ClaimError, DimsError, EvictError,
        HoldError, PhaseError,
    },
    npy::Fault,
};

pub trait Coded: Display {
    fn status(&self) -> st_status;
}

impl<E: Coded> From<E> for Failure {
    #[inline]
    fn from(error: E) -> Self {
        fail(error.status(), error)
    }
}

macro_rules! coded {
    ($($error:ty { $($pattern:pat => $status:expr),* $(,)? })*) => {$(
        impl Coded for $error {
            fn status(&self) -> st_status {
                match self { $($pattern => $status),* }
            }
        }
    )*};
}

coded! {
    ShapeError {
        Self::RankTooLarge { .. } | Self::BadRankWord { .. } => ST_BAD_RANK,
        Self::AxisOutOfRange { .. } | Self::RepeatedAxis { .. } | Self::UnsortedAxis { .. }
        | Self::NotUnitAxis { .. } | Self::BroadcastMismatch { .. } => ST_BAD_DIMENSIONS,
        Self::WordCount { .. } | Self::StrideCount { .. } => ST_BAD_LENGTH,
        Self::UnknownOrder { .. } => ST_BAD_ORDER,
        Self::UnknownDTypeCode { .. } | Self::CopyOffsetOutOfRange { .. } => ST_BAD_PARAMS,
        _ => ST_BAD_SHAPE,
    }
    InternError {
        Self::RankTooLarge { .. } => ST_BAD_RANK,
        Self::Full { .. } => ST_FULL,
        Self::Busy { .. } => ST_BUSY,
        Self::PhaseClosed => ST_STALE_HANDLE,
    }
    DimsError { Self::Shape(error) => error.status(), Self::Intern(error) => error.status() }
    HoldError {
        Self::Stale(_) => ST_STALE_HANDLE,
        Self::TooMany { .. } => ST_FULL,
        Self::NotHeld => ST_RESIDENCY,
    }
    AlreadyKeyed { _ => ST_BAD_PARAMS }
    Stale { _ => ST_STALE_HANDLE }
    ClaimError { _ => ST_STALE_HANDLE }
    EvictError { Self::Stale(_) => ST_STALE_HANDLE, Self::Resident => ST_RESIDENCY }
    AddressError {
        Self::Stale(_) => ST_STALE_HANDLE,
        Self::NotResident => ST_RESIDENCY,
        Self::BaseTooHigh { .. } => ST_BAD_PARAMS,
    }
    PhaseError {
        Self::TooMany { .. } => ST_FULL,
        Self::NameTooLong { .. } => ST_BAD_PARAMS,
        Self::Closed => ST_STALE_HANDLE,
    }
    ArenaError {
        Self::OutOfMemory { .. } => ST_OUT_OF_MEMORY,
        Self::TooSmall { .. } => ST_TOO_SMALL,
        Self::OutOfRange { .. } | Self::Misaligned { .. } | Self::AlreadyInitialized => ST_BAD_PARAMS,
        _ => ST_BAD_INPUT,
    }
    AuditError { _ => ST_VALIDATION }
    crate::runtime::ImageError {
        Self::Truncated { .. } | Self::InputCount { .. } | Self::Length { .. } => ST_BAD_LENGTH,
        Self::Misaligned | Self::DType { .. } | Self::NotQuantized => ST_BAD_PARAMS,
        Self::MissingKernel { .. } | Self::NoSuchPort { .. } => ST_NOT_FOUND,
        Self::Memory { .. } | Self::TooLarge => ST_TOO_SMALL,
        Self::Leaked => ST_BUSY,
        Self::Rank { .. } => ST_BAD_RANK,
        Self::OutOfRange { .. }
        | Self::NamedDim { .. }
        | Self::Step { fault: crate::ir::OpFault::Shapes(_) | crate::ir::OpFault::Shape(_), .. } => ST_BAD_SHAPE,
        Self::Step { .. } => ST_KERNEL_FAILURE,
        Self::NotAnImage | Self::Version { .. } | Self::Damaged => ST_BAD_INPUT,
    }
    Fault { Self::Truncated { .. } => ST_BAD_LENGTH, _ => ST_BAD_INPUT }
}

#[cfg(feature = "alloc")]
coded! {
    crate::ArrayError {
        Self::Shape(error) => error.status(),
        Self::TooLarge { .. } | Self::OutOfMemory { .. } => ST_OUT_OF_MEMORY,
        Self::ElementCount { .. } | Self::Reshape { .. } => ST_BAD_LENGTH,
        Self::Lossy { .. } => ST_BAD_INPUT,
        Self::RankMismatch { .. } => ST_BAD_RANK,
        Self::NotContiguous => ST_BAD_ORDER,
        Self::Overlap { .. } => ST_READ_ONLY,
        Self::OutputDims { .. } => ST_BAD_OUTPUT,
        Self::OutOfBounds { .. } | Self::Broadcast { .. } | Self::NeedsCopy { .. }
        | Self::ForeignPack | Self::UnsupportedKind { .. } => ST_BAD_SHAPE,
        _ => ST_BAD_PARAMS,
    }
    crate::ops::OpError {
        Self::InputCount { .. } | Self::DType { .. } | Self::Strings | Self::DataDependent => ST_VALIDATION,
        Self::MissingArgument { .. } | Self::Argument { .. } => ST_BAD_ARGUMENTS,
        Self::Shapes { .. } => ST_BAD_SHAPE,
        Self::Output { .. } => ST_BAD_OUTPUT,
        Self::ByteLimit { .. } => ST_OUT_OF_MEMORY,
        Self::Array(error) => error.status(),
        _ => ST_KERNEL_FAILURE,
    }
    crate::graph::LoadError {
        Self::RepeatedId(_) | Self::RepeatedName(_) | Self::Dangling { .. }
        | Self::DanglingControl { .. } | Self::Cycle { .. } | Self::ControlFlow { .. } => ST_BAD_GRAPH,
        _ => ST_BAD_INPUT,
    }
    crate::graph::RunError {
        Self::Node { error, .. } | Self::Variable { error, .. } => error.status(),
        Self::Memory(error) => error.status(),
        Self::Load(error) => error.status(),
        Self::InputDims { .. } | Self::NamedDim { .. } => ST_BAD_SHAPE,
        Self::ArrayCount { .. } => ST_BAD_LENGTH,
        Self::IterationLimit { .. } | Self::NestingLimit { .. } | Self::NotComputed(_) => ST_KERNEL_FAILURE,
        Self::MissingOutput { .. } => ST_BAD_GRAPH,
        Self::Cancelled => ST_CANCELLED,
        Self::Workspace { .. } => ST_TOO_SMALL,
        Self::UnknownGraph(_) | Self::NoFunction(_) => ST_NOT_FOUND,
        _ => ST_BAD_INPUT,
    }
    crate::graph::ScopeError {
        Self::Unknown(_) => ST_KERNEL_FAILURE,
        Self::Run(error) => error.status(),
        _ => ST_BAD_INPUT,
    }
    crate::graph::IdInUse { _ => ST_BAD_INPUT }
    crate::graph::lifecycle::WrongArgument { _ => ST_BAD_PARAMS }
}

#[cfg(feature = "std")]
coded! {
    crate::graph::FileError { Self::Io(_) => ST_IO_ERROR, Self::Graph(error) => error.status() }
    crate::npy::Error { error => error.kind().status() }
    crate::npy::ErrorKind {
        Self::Read(_) | Self::Write(_) => ST_IO_ERROR,
        Self::Image(fault) => fault.status(),
        Self::Array(error) => error.status(),
        Self::UnknownName { .. } | Self::IndexOutOfRange { .. } => ST_NOT_FOUND,
        _ => ST_BAD_INPUT,
    }
}
