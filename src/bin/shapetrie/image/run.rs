//! `shapetrie run IMAGE`.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};
use shapetrie::{
    DType, NdArray,
    array::Conversion,
    compile::{ImageBuf, RamUse, TrialError},
    ir::Quantization,
    runtime::Port,
};

use super::{explain, place_of};
use crate::terminal::warn;

/// An image, and how it is to be run.
pub struct Trial {
    compiled: ImageBuf,
    conversion: Conversion,
    max_bytes: usize,
}

impl Trial {
    pub fn open(path: &Path, conversion: Conversion, max_bytes: usize) -> Result<Self> {
        Ok(Self { compiled: super::open(path)?, conversion, max_bytes })
    }

    pub fn input_names(&self) -> Vec<&str> {
        self.compiled.image().inputs().map(|port| port.name()).collect()
    }

    pub fn input_dtypes(&self) -> HashMap<&str, DType> {
        self.compiled.image().inputs().map(|port| (port.name(), port.dtype())).collect()
    }

    /// The dtype and the quantisation of an input or output that has both.
    pub fn levels(&self, name: &str) -> Option<(DType, Quantization)> {
        let image = self.compiled.image();
        let port = image.inputs().chain(image.outputs()).find(|port| port.name() == name)?;
        Some((port.dtype(), port.quantization()?))
    }

    /// The outputs that are `wanted`, or all. Of two arrays with one name, the later is fed. One
    /// that the image does not take is an error if it is `named`, as against found in an archive.
    pub fn run(
        &self,
        arrays: &[(String, NdArray)],
        named: &[&str],
        wanted: &[&str],
    ) -> Result<Vec<(String, NdArray)>> {
        let (image, inputs) = (self.compiled.image(), self.input_names());
        for name in named {
            place_of("input", inputs.iter().copied(), name)?;
        }
        let outputs: Vec<&str> = image.outputs().map(|port| port.name()).collect();
        let wanted = if wanted.is_empty() { &outputs } else { wanted };
        let places = wanted.iter().map(|name| place_of("output", outputs.iter().copied(), name));
        let places = places.collect::<Result<Vec<_>>>()?;
        let fed = image.inputs().map(|port| self.array_for(port, arrays));
        let fed = fed.collect::<Result<Vec<_>>>()?;
        for (name, _) in arrays.iter().filter(|(name, _)| !inputs.contains(&name.as_str())) {
            warn(format_args!("ignoring {name:?}, which is not an input of the image"));
        }

        let dims = fed.iter().map(|array| array.dims().to_vec()).collect();
        let needed = RamUse::at(&image, dims).map_err(|error| explain(&image, error))?.memory();
        let available = self.max_bytes;
        ensure!(
            needed <= available,
            "{needed} bytes of memory are needed, and {available} are available; --max-bytes raises it"
        );
        let views: Vec<_> = fed.iter().map(NdArray::view).collect();
        let results = self.compiled.run(&views).map_err(|error| match error {
            TrialError::Image(error) => explain(&image, error),
            other => other.into(),
        })?;
        Ok(places
            .into_iter()
            .map(|place| (outputs[place].into(), results[place].clone()))
            .collect())
    }

    fn array_for(&self, port: Port<'_>, arrays: &[(String, NdArray)]) -> Result<NdArray> {
        let (name, dtype) = (port.name(), port.dtype());
        let found = arrays.iter().rfind(|(own, _)| own == name);
        let (_, array) = found.with_context(|| {
            format!("missing input {name:?}; the image's inputs are {:?}", self.input_names())
        })?;
        let converted = array.convert(dtype, self.conversion);
        converted
            .map_err(|error| anyhow::anyhow!("input {name:?}: {error}; --lossy converts it anyway"))
    }
}
