//! NumPy's `.npy` and `.npz` files.

mod descr;
mod dictionary;
mod fault;
mod header;

pub use descr::{ByteOrder, Unsupported};
pub use fault::Fault;
pub use header::{Header, MAX_HEADER_LEN};
