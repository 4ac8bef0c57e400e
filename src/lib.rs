//! Tensor shapes, interned in fixed memory.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test, loom, shuttle))]
extern crate std;

pub mod shape;

pub use shape::{DType, Flags, Order, Shape, ShapeBuf, ShapeError};
