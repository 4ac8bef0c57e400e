//! The bits of a handle.
//!
//! ```text
//! 63        32 31  24 23 21 20     0
//! | stamp     | kind | 111 | index |
//! ```
//!
//! A shape's handle has its slot number in the low 24 bits, and no slot number is high enough to
//! have the three marker bits. So neither sort of handle can be taken for the other.

use super::{Failure, Outcome, fail};
use crate::{
    Config, Handle, Phase,
    ffi::status::{ST_NULL_HANDLE, ST_STALE_HANDLE, ST_WRONG_KIND},
};

const MARKER: u64 = 0b111 << 21;
const _: () = assert!(Config::MAX_CAPACITY + Config::MAX_RESERVE < MARKER as usize);

macro_rules! kinds {
    ($($kind:ident $name:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($kind),* }

        impl Kind {
            const ALL: &[Self] = &[$(Self::$kind),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$kind => $name),* }
            }
        }
    };
}

kinds! {
    Interner "st_interner", Phase "st_phase", Array "st_array", Constants "st_constant_cache",
    Tads "st_tad_cache", TadPack "st_tad_pack", NpyFile "st_npy_file", Context "st_context",
    Graph "st_graph", Builder "st_builder", Request "st_request", Results "st_results",
    Store "st_store", Session "st_session", Runner "st_runner", State "st_state", Flag "st_flag",
    Trace "st_trace", Lifecycle "st_lifecycle", Function "st_function", Meta "st_meta",
    Manager "st_manager",
}

/// A handle, taken apart. The stamp tells it from the others that its index has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id {
    pub kind: Kind,
    pub index: usize,
    pub stamp: u32,
}

pub fn wrong_kind(found: Kind, expected: &str) -> Failure {
    fail(ST_WRONG_KIND, format_args!("expected {expected}, found an {}", found.name()))
}

fn null() -> Failure {
    fail(ST_NULL_HANDLE, "the handle is 0")
}

impl Id {
    /// The number of indices.
    pub const LIMIT: usize = 1 << 21;

    pub fn to_bits(self) -> u64 {
        u64::from(self.stamp) << 32 | (self.kind as u64) << 24 | MARKER | self.index as u64
    }

    #[inline]
    pub fn parse(bits: u64) -> Outcome<Self> {
        match Kind::ALL.get(usize::from((bits >> 24) as u8)) {
            Some(&kind) if bits & MARKER == MARKER => {
                Ok(Self { kind, index: bits as usize % Self::LIMIT, stamp: (bits >> 32) as u32 })
            }
            _ if bits == 0 => Err(null()),
            _ => Err(fail(ST_WRONG_KIND, format_args!("{bits:#x} is not the handle of an object"))),
        }
    }

    #[inline]
    pub fn of_kind(bits: u64, kind: Kind) -> Outcome<Self> {
        let id = Self::parse(bits)?;
        if id.kind == kind { Ok(id) } else { Err(wrong_kind(id.kind, kind.name())) }
    }

    pub fn stale(self) -> Failure {
        fail(ST_STALE_HANDLE, format_args!("the {} has been destroyed", self.kind.name()))
    }

    #[inline]
    pub fn shape(bits: u64) -> Outcome<Handle> {
        if bits & MARKER == MARKER {
            return Err(wrong_kind(Self::parse(bits)?.kind, "st_shape"));
        }
        Handle::from_bits(bits).ok_or_else(null)
    }

    pub fn phase(bits: u64) -> Outcome<Phase> {
        let id = Self::of_kind(bits, Kind::Phase)?;
        Phase::from_bits(u64::from(id.stamp) << 32 | id.index as u64).ok_or_else(|| id.stale())
    }

    pub fn of_phase(phase: Phase) -> u64 {
        let (stamp, index) = ((phase.to_bits() >> 32) as u32, phase.to_bits() as u32 as usize);
        Self { kind: Kind::Phase, index, stamp }.to_bits()
    }
}
