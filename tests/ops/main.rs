//! The built-in ops, against the fixtures that the scripts in `oracle/` compute with NumPy.

#![cfg(feature = "std")]

mod accuracy;
mod case;
mod compare;
mod compiled;
mod direct;
mod extremes;
mod factors;
mod layers;
mod lists;
mod normalization;
mod planned;
mod registry;
mod robustness;
mod sampling;
#[cfg(feature = "onnx")]
mod table;
mod typed;
