//! Arrays against independent oracles: loops over indices, the `ndarray` crate and NumPy's output.

#![cfg(feature = "alloc")]

mod caches;
mod casts;
mod engine;
#[cfg(feature = "ndarray")]
mod interop;
mod memory;
mod model;
mod printing;
mod refusals;
mod views;
