//! Counter-based random numbers, with no heap.
//!
//! A draw is a pure function of a [`Generator`]'s state and an index, so one seed gives the same
//! values on every target and however the work is split. None of it is fit for cryptography.
//!
//! ```
//! use shapetrie::random::{Distribution, Generator};
//!
//! let mut generator = Generator::seeded(119);
//! let third: f32 = generator.range_at(2, -1.0, 1.0);
//!
//! let mut weights = [0.0_f32; 16];
//! generator.fill_uniform(&mut weights, -1.0, 1.0);
//! assert_eq!(weights[2], third);
//!
//! generator.fill(&mut weights, Distribution::Dropout { keep: 0.5 });
//! assert!(weights.contains(&0.0));
//! ```

mod cpu;
mod distribution;
mod draw;
mod generator;
mod mix;
#[cfg(feature = "rand_core")]
mod rand_core;

pub use distribution::Distribution;
pub use draw::{Draw, Real};
pub use generator::Generator;
pub use half::{bf16, f16};
pub use mix::Algorithm;
