//! The formats of models. All that one format knows ends at its importer.

pub(crate) mod flatbuffer;
mod packing;
mod samediff;
pub mod tflite;
