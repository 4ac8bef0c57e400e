//! From the bytes of a file of any format to a model, and from that to a graph.

use super::{samediff::flat::Keep, tflite};
use crate::{
    array::Buffer,
    graph::{Graph, LoadError, Model},
    ops::Registry,
};

/// ONNX has no magic number, but its first field is the version of the format, and another follows.
/// A FlatGraph starts with a small offset, whose third byte is 0.
pub(super) fn is_onnx(file: &[u8]) -> bool {
    matches!(file, [0x08, 1..=127, 1..=255, ..]) && !tflite::is_tflite(file)
}

#[cfg(feature = "onnx")]
fn read_onnx(mut file: &[u8]) -> Result<Model, LoadError> {
    let len = file.len() as u64;
    super::onnx::read(&mut file, len, None).map_err(|error| match error {
        crate::graph::FileError::Graph(error) => error,
        other => LoadError::InvalidOnnx(alloc::format!("{other}")),
    })
}

#[cfg(not(feature = "onnx"))]
fn read_onnx(_: &[u8]) -> Result<Model, LoadError> {
    Err(LoadError::OnnxDisabled)
}

impl Model {
    /// Reads a `.tflite` file, an ONNX model, or a FlatGraph, which holds the bytes of ND4J's
    /// `SameDiff.asFlatBuffers`. The contents tell which it is. ONNX needs the `onnx` feature, and
    /// a model with external data must be opened by its path.
    ///
    /// A FlatGraph's arrays that are little-endian and aligned, as [`to_bytes`](Self::to_bytes) writes them, stay
    /// in `file`. With [`Buffer::from_static`] they are used in place from flash.
    ///
    /// The loops of ND4J 1.0.0-M2.1 are mended: their unused counters are dropped, and each `enter`
    /// is given the `isConstant` that it lacks.
    ///
    /// # Errors
    /// If the file is damaged, is of an unsupported generation, or holds unsupported data.
    pub fn read(file: &Buffer) -> Result<Self, LoadError> {
        if tflite::is_tflite(file) {
            tflite::read(file)
        } else if is_onnx(file) {
            read_onnx(file)
        } else {
            Self::read_keeping(file, Keep::All)
        }
    }
}

impl Graph {
    /// Reads and checks a file; see [`Model::read`]. Without an operating system it reads only
    /// FlatGraphs, so that firmware does not link the TFLite importer unasked.
    ///
    /// # Errors
    /// As [`Model::read`] and [`new`](Self::new).
    pub fn load(file: &Buffer, registry: &Registry) -> Result<Self, LoadError> {
        if cfg!(not(target_os = "none")) && (tflite::is_tflite(file) || is_onnx(file)) {
            return Self::new(Model::read(file)?, registry);
        }
        Self::new(Model::read_keeping(file, Keep::Needed)?, registry)
    }

    /// Checks a model, in time linear in its size.
    ///
    /// Loss and gradient ops that `registry` lacks are [left out](Self::left_out), with what is
    /// computed from them, so that a trained graph still predicts.
    ///
    /// # Errors
    /// If `registry` lacks ops, all of which are listed, or if there is a dangling input, a cycle,
    /// or a loop or scope that is malformed.
    pub fn new(mut model: Model, registry: &Registry) -> Result<Self, LoadError> {
        model.gather_arguments();
        Self::checked(model, registry)
    }
}
