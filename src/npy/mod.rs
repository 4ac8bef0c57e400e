//! NumPy's `.npy` and `.npz` files.
//!
//! [`Header`] and [`Image`] need no heap: they read an npy image where it lies, such as in flash.
//! With `std`, `load`, `save` and their kin read and write files as arrays.
//!
//! ```
//! # #[cfg(feature = "std")] {
//! use shapetrie::{NdArray, npy};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("layer.npz");
//! let weight = NdArray::from_slice(&[2, 2], &[1_f32, 2., 3., 4.])?;
//! let bias = NdArray::from_slice(&[2], &[0.5_f32, -0.5])?;
//! npy::save_npz(&path, [("weight", &weight), ("bias", &bias)])?;
//!
//! let mut archive = npy::Reader::open(&path)?;
//! assert_eq!(archive.read_named("bias")?.array, bias);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod descr;
mod dictionary;
mod fault;
#[cfg(feature = "std")]
mod file;
mod header;
mod image;

pub use descr::{ByteOrder, Unsupported};
pub use fault::{Fault, MAX_HEADER_LEN};
#[cfg(feature = "std")]
pub use file::*;
pub use header::Header;
pub use image::{Image, Stored};
