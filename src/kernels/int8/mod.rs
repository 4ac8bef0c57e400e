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
mod geometry;
mod lstm;
mod patches;
mod pool;
mod products;
mod rescale;
mod softmax;

pub use conv::{ROWS_AT_ONCE, convolve, convolve_onto, convolve_scratch};
#[cfg(feature = "alloc")]
pub use depthwise::pack_depthwise;
pub use depthwise::{depthwise, depthwise_scratch};
pub use filters::Filters;
#[cfg(feature = "alloc")]
pub use filters::pack;
pub use geometry::Convolution;
pub use lstm::{Gates, LstmScales, lstm_scratch, lstm_step};
pub use pool::{average_pool, max_pool};
pub use products::{dense, dense_scratch};
pub use rescale::{Levels, Rescale};
pub use softmax::softmax;
