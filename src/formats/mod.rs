//! The formats of models. All that one format knows ends at its importer.

#[cfg(feature = "std")]
mod disk;
pub(crate) mod flatbuffer;
mod load;
#[cfg(feature = "onnx")]
pub mod onnx;
mod packing;
pub(crate) mod samediff;
pub mod tflite;
