//! Arithmetic over slices and `Copy` parameters, with no heap.
//!
//! The portable kernels have no panic path: given slices of the wrong lengths they leave results
//! unwritten or wrong, and never fail. The kernels for hosts' vectors may panic instead.

pub(crate) mod convolution;
mod dispatch;
mod element;
#[cfg(feature = "alloc")]
pub(crate) mod factorization;
mod float;
mod fold;
pub(crate) mod functions;
pub(crate) mod gate;
#[cfg(all(feature = "alloc", not(target_os = "none")))]
pub(crate) mod gelu;
pub(crate) mod int8;
mod narrowing;
pub(crate) mod normalization;
mod number;
pub(crate) mod pooling;
pub(crate) mod product;
pub(crate) mod recurrence;
pub(crate) mod runs;
mod single;
pub(crate) mod softmax;
#[cfg(feature = "alloc")]
pub(crate) mod special;
pub(crate) mod spread;
#[cfg(all(feature = "alloc", not(target_os = "none")))]
pub(crate) mod stretches;
pub(crate) mod sweep;
pub(crate) mod terms;
#[cfg(all(feature = "alloc", not(target_os = "none")))]
pub(crate) mod vector;
pub(crate) mod walk;

pub(crate) use dispatch::{vectorized, widest};
pub use element::Element;
pub(crate) use float::Float;
pub(crate) use fold::{largest_of, sum_of};
pub(crate) use number::Number;
