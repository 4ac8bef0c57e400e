//! Shapes as plain values, with no heap.
//!
//! [`Shape`] is to [`ShapeBuf`] what `str` is to `String`: a borrowed run of valid libnd4j
//! shape-info words, and an inline buffer that owns one.
//!
//! ```
//! use shapetrie::{DType, Order, ShapeBuf};
//!
//! let batch = ShapeBuf::new(DType::F32, &[2, 3, 4])?;
//! assert_eq!(batch.words(), [3, 2, 3, 4, 12, 4, 1, 8192, 1, 99]);
//!
//! let transposed = batch.sub_array(&[2, 1])?;
//! assert_eq!(transposed.order(), Order::ColumnMajor);
//!
//! let rows = batch.tad(&[-1])?;
//! assert!(rows.offsets().eq([0, 4, 8, 12, 16, 20]));
//! # Ok::<(), shapetrie::ShapeError>(())
//! ```
//!
//! Wherever an axis is asked for, a negative number counts from the end.

#[cfg(feature = "arbitrary")]
mod arbitrary;
pub(crate) mod axes;
mod borrowed;
mod derive;
mod descriptor;
mod dtype;
mod error;
mod flags;
mod inline;
mod order;
mod per_axis;
mod strict;
pub(crate) mod strides;
mod tad;
pub(crate) mod words;

pub use borrowed::Shape;
pub use descriptor::{Defects, Descriptor};
pub use dtype::DType;
pub use error::ShapeError;
pub use flags::Flags;
pub use inline::{InlineShape, ShapeBuf, SmallShapeBuf};
pub use order::Order;
use per_axis::{PerAxis, gather, try_gather};
pub use tad::{Tad, TadOffsets};

/// The highest rank a shape can have.
pub const MAX_RANK: usize = 32;

/// The number of shape-info words in a shape of this rank.
///
/// ```
/// assert_eq!(shapetrie::shape::word_count(4), 12);
/// ```
pub const fn word_count(rank: usize) -> usize {
    2 * rank + 4
}
