//! One element of any dtype.

use alloc::boxed::Box;
use core::{fmt, iter};

use crate::{
    DType,
    array::{Element, View},
    match_dtype,
};

/// An element of any dtype, held exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Number {
    /// A bool.
    Bool(bool),
    /// A signed integer.
    Signed(i64),
    /// An unsigned integer.
    Unsigned(u64),
    /// A float of 16 or 32 bits.
    Single(f32),
    /// A float of 64 bits.
    Double(f64),
}

impl Number {
    pub(super) fn new<T: Element>(value: T) -> Self {
        match T::DTYPE {
            DType::Bool => Self::Bool(value.cast()),
            DType::F16 | DType::BF16 | DType::F32 => Self::Single(value.cast()),
            DType::F64 => Self::Double(value.cast()),
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => Self::Unsigned(value.cast()),
            _ => Self::Signed(value.cast()),
        }
    }

    /// The elements of an array, in row-major sequence.
    pub(super) fn each<'a>(array: &'a View<'_>) -> Box<dyn Iterator<Item = Self> + 'a> {
        match_dtype!(array.dtype(), T => {
            Box::new(array.iter::<T>().into_iter().flatten().map(Self::new))
        }, _ => Box::new(iter::empty()))
    }

    /// Whether this is neither infinite nor NaN.
    pub fn is_finite(self) -> bool {
        match self {
            Self::Single(value) => value.is_finite(),
            Self::Double(value) => value.is_finite(),
            _ => true,
        }
    }

    /// The value, if it is whole. Floats beyond 2^127 saturate.
    pub(super) fn whole(self) -> Option<i128> {
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::Signed(value) => Some(value.into()),
            Self::Unsigned(value) => Some(value.into()),
            Self::Single(value) => Self::Double(value.into()).whole(),
            Self::Double(value) => (value.fract() == 0.0).then_some(value as i128),
        }
    }
}

/// Floats take the fewest digits that read back as the same value, or `nan`, `inf` and `-inf`.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => value.fmt(f),
            Self::Signed(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
            Self::Single(value) if !value.is_nan() => fmt::Debug::fmt(&value, f),
            Self::Double(value) if !value.is_nan() => fmt::Debug::fmt(&value, f),
            _ => f.pad("nan"),
        }
    }
}
