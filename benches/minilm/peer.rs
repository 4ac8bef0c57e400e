//! The same model in onnxruntime, whose result goes into memory that it is given.

#![expect(unsafe_code)]

use std::{
    ffi::{CStr, CString, c_char},
    path::Path,
    ptr::{null, null_mut},
};

use anyhow::{Context, Result};
use ort_sys::{
    GraphOptimizationLevel::{ORT_DISABLE_ALL, ORT_ENABLE_ALL},
    ONNXTensorElementDataType::{
        ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
    },
    OrtAllocatorType::OrtArenaAllocator,
    OrtMemType::OrtMemTypeDefault,
    OrtMemoryInfo, OrtSession,
};

use crate::{
    onnxruntime::Runtime,
    subject::{Batch, Subject, WIDTH},
};

const INPUTS: [&CStr; 3] = [c"input_ids", c"attention_mask", c"token_type_ids"];
const OUTPUT: *const c_char = c"last_hidden_state".as_ptr();

#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    pub model: &'a Path,
    pub threads: usize,
    pub optimises: bool,
    /// Whether it plans its memory for each shape, as it does by default.
    pub plans_memory: bool,
}

pub struct Peer {
    runtime: Runtime,
    session: *mut OrtSession,
    memory: *mut OrtMemoryInfo,
    result: Vec<f32>,
}

impl Peer {
    pub fn open(runtime: Runtime, settings: Settings<'_>) -> Result<Self> {
        let path = CString::new(settings.model.as_os_str().as_encoded_bytes())?;
        let level = if settings.optimises { ORT_ENABLE_ALL } else { ORT_DISABLE_ALL };
        // SAFETY: the handles are valid, and the path ends in a zero.
        unsafe {
            let options = create!(runtime, CreateSessionOptions());
            call!(runtime, SetIntraOpNumThreads(options, settings.threads as i32));
            call!(runtime, SetInterOpNumThreads(options, 1));
            call!(runtime, SetSessionGraphOptimizationLevel(options, level));
            // Otherwise its threads would go on spinning through our turn.
            call!(
                runtime,
                AddSessionConfigEntry(
                    options,
                    c"session.force_spinning_stop".as_ptr(),
                    c"1".as_ptr()
                )
            );
            if !settings.plans_memory {
                call!(runtime, DisableMemPattern(options));
            }
            let session = create!(runtime, CreateSession(runtime.env, path.as_ptr(), options));
            (runtime.api.ReleaseSessionOptions)(options);
            let memory =
                create!(runtime, CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault));
            Ok(Self { runtime, session, memory, result: Vec::new() })
        }
    }
}

impl Subject for Peer {
    fn encode(&mut self, batch: &Batch, look: &mut dyn FnMut(&[f32])) -> Result<()> {
        let (runtime, len) = (self.runtime, batch.inputs[0].len() * WIDTH);
        self.result.resize(len.max(self.result.len()), 0.);
        let (dims, mut inputs) = ([batch.dims[0], batch.dims[1], WIDTH as i64], [null(); 3]);
        // SAFETY: the handles are valid, each tensor's memory is as long as is said and outlives
        // it, and a run does not write its inputs.
        unsafe {
            for (value, elements) in inputs.iter_mut().zip(&batch.inputs) {
                let (start, bytes, dtype) = (
                    elements.as_ptr().cast_mut().cast(),
                    size_of_val(&elements[..]),
                    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
                );
                *value = create!(
                    runtime,
                    CreateTensorWithDataAsOrtValue(
                        self.memory,
                        start,
                        bytes,
                        dims.as_ptr(),
                        2,
                        dtype
                    )
                );
            }
            let (start, bytes, dtype) = (
                self.result.as_mut_ptr().cast(),
                len * size_of::<f32>(),
                ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
            );
            let mut output = create!(
                runtime,
                CreateTensorWithDataAsOrtValue(self.memory, start, bytes, dims.as_ptr(), 3, dtype)
            );
            let names = INPUTS.map(CStr::as_ptr);
            call!(
                runtime,
                Run(
                    self.session,
                    null(),
                    names.as_ptr(),
                    inputs.as_ptr(),
                    3,
                    &OUTPUT,
                    1,
                    &mut output
                )
            );
            for value in inputs.map(<*const _>::cast_mut).into_iter().chain([output]) {
                (runtime.api.ReleaseValue)(value);
            }
        }
        look(&self.result[..len]);
        Ok(())
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // SAFETY: both handles are valid, and are not used again.
        unsafe {
            (self.runtime.api.ReleaseSession)(self.session);
            (self.runtime.api.ReleaseMemoryInfo)(self.memory);
        }
    }
}
