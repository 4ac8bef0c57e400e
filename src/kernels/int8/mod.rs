//! Kernels for int8 values, which give the same bits as TensorFlow Lite Micro's.
//!
//! A value is `scale * (level - zero_point)`. The host has already turned the scales into
//! [`Rescale`]s and folded the inputs' zero points into the biases, so only integers are left.
//!
//! A kernel gives `None` if its slices do not have the lengths that its geometry calls for. Those
//! with a `TUNED` parameter use the Arm DSP instructions if it is set and the core has them.

mod conv;
mod depthwise;
#[cfg(arm_dsp)]
mod dsp;
mod filters;
pub mod fixed;
mod lstm;
mod pool;
mod rescale;
mod softmax;

pub use conv::{Convolution, convolve, convolve_scratch, dense, dense_scratch};
#[cfg(feature = "alloc")]
pub use depthwise::pack_depthwise;
pub use depthwise::{depthwise, depthwise_scratch};
pub use filters::Filters;
#[cfg(feature = "alloc")]
pub use filters::pack;
pub use lstm::{Gates, LstmScales, lstm_scratch, lstm_step};
pub use pool::{average_pool, max_pool};
pub use rescale::{Levels, Rescale};
pub use softmax::softmax;

use super::sweep::Axis;

/// For a window whose taps are next to each other: its first tap that is on a cell, and the cells.
#[inline(always)]
fn covered(axis: &Axis, window: isize) -> (usize, core::ops::Range<usize>) {
    let first = axis.origin(window);
    let within = |cell: isize| cell.min(axis.cells).max(0) as usize;
    (first.min(0).unsigned_abs(), within(first)..within(first + axis.taps))
}

/// The cell under a tap of a window, unless that is padding.
#[inline(always)]
fn cell_under(axis: &Axis, window: isize, tap: isize) -> Option<usize> {
    let cell = (axis.origin(window) + tap * axis.dilation) as usize;
    (cell < axis.cells as usize).then_some(cell)
}
