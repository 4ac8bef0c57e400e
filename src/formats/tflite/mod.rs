//! TensorFlow Lite's `.tflite` files: float32 and int8 models, as TensorFlow Lite Micro runs them.

mod activation;
mod arithmetic;
mod call;
mod filters;
mod importers;
mod layout;
mod lstm;
mod names;
mod problem;
mod products;
mod read;
mod reductions;
mod schema;
mod tensor;
mod windows;

pub use importers::operators;
pub(crate) use read::{is_tflite, read};
