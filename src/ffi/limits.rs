//! What a run may use, and how far it may convert.

use crate::{array::Conversion, graph::Limits};

/// What one run may use. 0 stands for the default.
#[repr(C)]
pub struct st_limits {
    /// Iterations of all loops together, and calls: 10,000,000.
    pub iterations: u64,
    /// How deep loops, scopes and calls may be within each other: 128. Each scope or call takes a
    /// few kilobytes of stack, and only this limit keeps a recursive graph from overflowing it.
    pub nesting: usize,
    /// The bytes of the arrays alive at once: 4 GiB, or 2 GiB on 32-bit targets.
    pub bytes: usize,
}

impl From<&st_limits> for Limits {
    fn from(given: &st_limits) -> Self {
        fn or<T: Default + PartialEq>(given: T, default: T) -> T {
            if given == T::default() { default } else { given }
        }
        let Self { iterations, nesting, bytes } = Self::default();
        Self {
            iterations: or(given.iterations, iterations),
            nesting: or(given.nesting, nesting),
            bytes: or(given.bytes, bytes),
        }
    }
}

pub(super) fn conversion(is_lossy: bool) -> Conversion {
    if is_lossy { Conversion::Lossy } else { Conversion::Checked }
}
