//! N-dimensional arrays whose dtype and rank are known at run time.
//!
//! ```
//! use shapetrie::array::{NdArray, Slice};
//!
//! let matrix = NdArray::from_vec(&[2, 3], vec![1_f32, 2., 3., 4., 5., 6.])?;
//! let last_columns = matrix.view().slice(&[Slice::ALL, Slice::from(1..)])?;
//! assert_eq!(last_columns.transpose().to_vec::<f32>()?, [2., 5., 3., 6.]);
//! # Ok::<(), shapetrie::ArrayError>(())
//! ```
//!
//! # Three kinds of array
//!
//! All three are an [`Array`], and share its methods.
//!
//! | Type | Memory | Writing |
//! |---|---|---|
//! | [`NdArray`] | a share of a [`Buffer`] | copies first if anyone else can see the buffer |
//! | [`View`] | borrowed, from an array or from flash | not possible |
//! | [`ViewMut`] | borrowed exclusively | in place |
//!
//! [`slice`](Array::slice), [`permute`](Array::permute) and the other changes of layout take an
//! array by value and give back the same kind. Start from [`view`](Array::view),
//! [`view_mut`](Array::view_mut) or `clone` to keep the original; none of them copies elements.
//!
//! # Aliasing
//!
//! Nothing can read an array while a [`ViewMut`] of it lives:
//!
//! ```compile_fail,E0502
//! # use shapetrie::{DType, NdArray};
//! let mut square = NdArray::zeros(DType::F32, &[2, 2]).unwrap();
//! let transposed = square.view().transpose();
//! square.assign(&transposed).unwrap();
//! ```
//!
//! Nor can there be two of them:
//!
//! ```compile_fail,E0499
//! # use shapetrie::{DType, NdArray};
//! let mut square = NdArray::zeros(DType::F32, &[2, 2]).unwrap();
//! let (first, second) = (square.view_mut().unwrap(), square.view_mut().unwrap());
//! ```
//!
//! And one cannot be broadcast, which would give an element two indices:
//!
//! ```compile_fail,E0277
//! # use shapetrie::{DType, NdArray};
//! let mut row = NdArray::zeros(DType::F32, &[2]).unwrap();
//! row.view_mut().unwrap().broadcast(&[2, 2]);
//! ```

mod access;
#[cfg(feature = "arbitrary")]
mod arbitrary;
mod arithmetic;
mod backing;
mod base;
mod brief;
mod buffer;
mod cache;
mod checked;
mod copy;
mod create;
pub(crate) mod engine;
mod error;
mod fill;
mod layout;
mod live;
mod map;
#[cfg(feature = "ndarray")]
mod ndarray;
mod print;
pub(crate) mod room;
mod scalar;
mod slice;
mod tad;
mod view;
mod window;

pub use crate::kernels::Element;
pub use access::Elements;
pub use backing::{Aliasable, Backing, BackingMut, Shared};
pub use base::{Array, NdArray, View, ViewMut};
pub use brief::BriefDims;
pub use buffer::Buffer;
pub use cache::{CacheStats, ConstantCache, TadCache};
pub use checked::Conversion;
pub use engine::Thresholds;
pub use error::ArrayError;
pub use half::{bf16, f16};
pub use live::Live;
pub use scalar::Scalar;
pub use slice::Slice;
pub use tad::{TadPack, Tads};
pub(crate) use {
    base::Window,
    cache::Bounded,
    cache::hashing,
    checked::Guard,
    copy::convert,
    layout::{Layout, check_rank},
};

/// The most bytes that an array's elements, or a buffer, can take. A broadcast array counts in full.
pub const MAX_BYTES: usize = isize::MAX as usize;

/// Whether common cases get code of their own. Hosts have room for it, and microcontrollers not.
const SPECIALISED: bool = cfg!(not(target_os = "none"));
