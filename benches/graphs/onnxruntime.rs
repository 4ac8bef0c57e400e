//! onnxruntime through its C API, from a shared library that is named on the command line.
//!
//! Nothing that it makes is released, and so every handle here is valid until the process ends.

#![expect(unsafe_code)]

use std::{
    ffi::{CStr, c_char},
    path::Path,
    ptr::{null, null_mut},
    slice,
};

use anyhow::{Context, Result, bail};
use libloading::Library;
use ort_sys::{
    GraphOptimizationLevel::ORT_ENABLE_ALL, ONNXTensorElementDataType, ORT_API_VERSION,
    OrtAllocatorType::OrtArenaAllocator, OrtApi, OrtApiBase, OrtEnv, OrtIoBinding,
    OrtLoggingLevel::ORT_LOGGING_LEVEL_ERROR, OrtMemType::OrtMemTypeDefault, OrtSession,
    OrtStatusPtr, OrtValue,
};
use shapetrie::NdArray;

const INPUT: *const c_char = c"in".as_ptr();
const OUTPUT: *const c_char = c"out".as_ptr();

#[derive(Clone, Copy)]
pub struct Runtime {
    pub api: &'static OrtApi,
    pub env: *mut OrtEnv,
    pub version: &'static str,
}

#[derive(Clone, Copy)]
pub struct Session(*mut OrtSession);

/// A session with its input and the memory for its output, so that a run allocates neither.
pub struct Prepared {
    runtime: Runtime,
    session: Session,
    input: *const OrtValue,
    output: *mut OrtValue,
    binding: *mut OrtIoBinding,
    results: *const [f32],
}

/// Calls a function of the API, and returns its error.
macro_rules! call {
    ($runtime:expr, $function:ident($($argument:expr),*)) => {
        $runtime.check(($runtime.api.$function)($($argument),*)).context(stringify!($function))?
    };
}

/// Calls a function whose last argument is the place for a new handle, and gives that.
macro_rules! create {
    ($runtime:expr, $function:ident($($argument:expr),*)) => {{
        let mut made = null_mut();
        call!($runtime, $function($($argument,)* &raw mut made));
        made
    }};
}

impl Runtime {
    pub fn load(library: &Path) -> Result<Self> {
        // SAFETY: the user says that this is onnxruntime, whose entry point has this type. It is
        // never unloaded, so its table and its version last.
        unsafe {
            let library = Box::leak(Box::new(Library::new(library)?));
            let entry =
                library.get::<unsafe extern "system" fn() -> *const OrtApiBase>("OrtGetApiBase")?;
            let base = entry().as_ref().context("there is no API")?;
            let api = (base.GetApi)(ORT_API_VERSION).as_ref().context("it is older than 1.17")?;
            let version = CStr::from_ptr((base.GetVersionString)()).to_str()?;
            let runtime = Self { api, env: null_mut(), version };
            let env = create!(runtime, CreateEnv(ORT_LOGGING_LEVEL_ERROR, c"graphs".as_ptr()));
            call!(runtime, DisableTelemetryEvents(env));
            Ok(Self { env, ..runtime })
        }
    }

    /// # Safety
    /// `status` must be what a function of the API gave.
    pub unsafe fn check(self, status: OrtStatusPtr) -> Result<()> {
        if !status.0.is_null() {
            // SAFETY: a status that is not null has a message.
            let message = unsafe { CStr::from_ptr((self.api.GetErrorMessage)(status.0)) };
            bail!("{}", message.to_string_lossy());
        }
        Ok(())
    }

    /// On one thread with every optimisation. `fixed` has the input's dims, or none to leave them free.
    pub fn open(self, model: &[u8], fixed: &[i64]) -> Result<Session> {
        // SAFETY: the handles are valid, the names end in a zero, and the model is copied.
        unsafe {
            let options = create!(self, CreateSessionOptions());
            call!(self, SetIntraOpNumThreads(options, 1));
            call!(self, SetInterOpNumThreads(options, 1));
            call!(self, SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL));
            for (name, &dim) in [c"batch", c"length"].into_iter().zip(fixed) {
                call!(self, AddFreeDimensionOverrideByName(options, name.as_ptr(), dim));
            }
            let bytes = model.as_ptr().cast();
            Ok(Session(create!(
                self,
                CreateSessionFromArray(self.env, bytes, model.len(), options)
            )))
        }
    }

    /// A run fails unless its output has these dims.
    pub fn prepare(
        self,
        session: Session,
        input: &NdArray,
        output_dims: &[i64],
    ) -> Result<Prepared> {
        let results = vec![f32::NAN; output_dims.iter().product::<i64>() as usize].leak();
        let (values, results) = (&raw mut *input.to_vec::<f32>()?.leak(), &raw mut *results);
        let float = ONNXTensorElementDataType::ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
        // SAFETY: the handles are valid, and the tensors' memory is as long as is said and never freed.
        unsafe {
            let memory = create!(self, CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault));
            let tensor = |values: *mut [f32], dims: &[i64]| -> Result<_> {
                let (start, bytes) = (values.cast(), values.len() * size_of::<f32>());
                Ok(create!(
                    self,
                    CreateTensorWithDataAsOrtValue(
                        memory,
                        start,
                        bytes,
                        dims.as_ptr(),
                        dims.len(),
                        float
                    )
                ))
            };
            let (input, output) = (tensor(values, input.dims())?, tensor(results, output_dims)?);
            let binding = create!(self, CreateIoBinding(session.0));
            call!(self, BindInput(binding, INPUT, input));
            call!(self, BindOutput(binding, OUTPUT, output));
            Ok(Prepared { runtime: self, session, input, output, binding, results })
        }
    }
}

impl Prepared {
    /// Runs with the tensors passed by name, or through their binding.
    pub fn run(&mut self, is_bound: bool) -> Result<&[f32]> {
        let Self { runtime, session, input, mut output, binding, results } = *self;
        // SAFETY: the handles are valid, and the results are written only while `self` is borrowed
        // mutably.
        unsafe {
            if is_bound {
                call!(runtime, RunWithBinding(session.0, null(), binding));
            } else {
                call!(runtime, Run(session.0, null(), &INPUT, &input, 1, &OUTPUT, 1, &mut output));
            }
            Ok(slice::from_raw_parts(results.cast(), results.len()))
        }
    }
}
