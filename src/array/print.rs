//! Arrays as text.

use core::fmt;

use super::{Array, Storage};

impl<S: Storage> fmt::Debug for Array<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({})", self.shape())
    }
}
