//! Compiled models, with no heap.

use core::{ffi::c_void, mem::MaybeUninit, slice};

use super::{
    boundary::{Failure, In, Out, Outcome, call, fail, give},
    shapes::st_dtype,
    status::*,
};
use crate::{
    Handle,
    ir::{Kernel, Operand, kernel},
    runtime::{Image, ImageError, Interpreter, Port, Run},
};

/// One op for one dtype. The library has a constant for each, such as `st_kernel_CONV_F32`, and a
/// program that is linked with `--gc-sections` keeps only those that it names.
pub enum st_kernel {}

macro_rules! export_kernels {
    ($($name:ident)*) => {$(
        #[unsafe(export_name = concat!("st_kernel_", stringify!($name)))]
        static $name: Kernel = kernel::$name;
    )*};
}

kernel::for_each_kernel!(export_kernels);

/// A compiled model and the kernels that it calls, as `shapetrie compile MODEL NAME.c` defines it.
#[repr(C)]
pub struct st_image {
    /// The image, aligned to 8 bytes.
    pub data: *const c_void,
    /// Its size in bytes, or more.
    pub size: usize,
    /// The kernels, in any order.
    pub kernels: *const *const st_kernel,
    /// How many they are.
    pub kernel_count: usize,
}

/// What an image needs and has.
#[repr(C)]
pub struct st_image_info {
    /// The memory that is enough for all dims in its ranges, and for the least of an open axis.
    pub memory_size: usize,
    /// The number of inputs.
    pub input_count: usize,
    /// The number of outputs.
    pub output_count: usize,
}

/// The dims of one input.
#[repr(C)]
pub struct st_dims {
    /// The dims.
    pub dims: *const i64,
    /// How many they are.
    pub rank: usize,
}

/// An input or output of an interpreter. Its pointers last until the next plan is asked for.
#[repr(C)]
pub struct st_tensor {
    /// The elements, row by row. Those of an output are only to be read.
    pub data: *mut c_void,
    /// Their size in bytes.
    pub size: usize,
    /// The dims.
    pub dims: *const i64,
    /// How many they are.
    pub rank: usize,
    /// The type of the elements.
    pub dtype: st_dtype,
    /// An element `q` stands for `(q - zero_point) * scale`. It is 0 if they are not quantised.
    pub scale: f32,
    /// See `scale`.
    pub zero_point: i32,
}

/// The figures of an interpreter's last failure. Those that do not apply are 0.
#[derive(Default)]
#[repr(C)]
pub struct st_shortfall {
    /// The bytes of memory or of image that are needed, the count of inputs or the rank that is
    /// needed, or the dim that was asked for.
    pub needed: i64,
    /// The bytes, count or rank that were given, or the dim in the range that is nearest.
    pub available: i64,
    /// The input whose dims are at fault.
    pub input: usize,
    /// The axis whose dim is out of range.
    pub axis: usize,
    /// The step that failed or whose kernel is missing, as `shapetrie inspect` numbers them.
    pub step: usize,
}

/// An image and the memory that it runs in. Declare one, and give it to `st_interpreter_init`. It
/// takes one call at a time, must not be copied, and needs no destroying.
#[repr(C)]
pub struct st_interpreter {
    /// Set by each call that the image or the interpreter refuses.
    pub shortfall: st_shortfall,
    /// The library's.
    pub opaque: [u64; 2],
    /// The library's.
    pub opaque_words: [usize; 64],
}

/// What an `st_interpreter` holds.
#[repr(C)]
struct Inner {
    shortfall: st_shortfall,
    /// One of the constants below. With any other value, the later fields are not set.
    stage: u64,
    plan: Option<Handle>,
    interpreter: MaybeUninit<Interpreter<'static>>,
}

const READY: u64 = u64::from_le_bytes(*b"st ready");
const FINISHED: u64 = u64::from_le_bytes(*b"st ended");

const _: () = assert!(size_of::<Inner>() <= size_of::<st_interpreter>());
const _: () = assert!(align_of::<Inner>() <= align_of::<st_interpreter>());

/// Dims whose pointer has been checked.
#[repr(transparent)]
struct Checked(st_dims);

impl AsRef<[i64]> for Checked {
    fn as_ref(&self) -> &[i64] {
        match self.0.rank {
            0 => &[],
            // SAFETY: the caller vouches for the pointer, and it is neither null nor misaligned.
            rank => unsafe { slice::from_raw_parts(self.0.dims, rank) },
        }
    }
}

impl st_shortfall {
    fn record(&mut self, error: ImageError) -> Failure {
        let figures = |needed: usize, available: usize| Self {
            needed: needed as i64,
            available: available as i64,
            ..Self::default()
        };
        *self = match error {
            ImageError::Memory { needed, available }
            | ImageError::Truncated { needed, available }
            | ImageError::InputCount { needed, found: available } => figures(needed, available),
            ImageError::Rank { input, needed, found } => Self { input, ..figures(needed, found) },
            ImageError::OutOfRange { input, axis, needed, available } => {
                let nearest = needed.max(available.least.into()).min(available.greatest.into());
                Self { needed, available: nearest, input, axis, step: 0 }
            }
            ImageError::NamedDim { input, axis, needed, found } => {
                Self { needed: found.into(), available: needed.into(), input, axis, step: 0 }
            }
            ImageError::MissingKernel { step, .. } | ImageError::Step { step, .. } => {
                Self { step, ..Self::default() }
            }
            _ => Self::default(),
        };
        error.into()
    }
}

/// Does `work` with an interpreter that has been set up, its plan and its stage.
fn with<T>(
    interpreter: &Out<st_interpreter>,
    work: impl FnOnce(
        &mut Interpreter<'static>,
        &mut Option<Handle>,
        &mut u64,
    ) -> Result<Option<T>, ImageError>,
) -> Outcome<T> {
    let inner = interpreter.place()?.cast::<Inner>().as_ptr();
    // SAFETY: the caller lends the struct for this call, and it has room for an `Inner`. Only
    // `st_interpreter_init` writes either stage at first, and it sets every field.
    let Inner { shortfall, stage, plan, interpreter } = unsafe {
        match (*inner).stage {
            READY | FINISHED => &mut *inner,
            _ => return Err(fail(ST_STALE_HANDLE, "the interpreter has not been set up")),
        }
    };
    // SAFETY: as above.
    let outcome = work(unsafe { interpreter.assume_init_mut() }, plan, stage);
    let outcome = outcome.map_err(|error| shortfall.record(error))?;
    outcome.ok_or_else(|| fail(ST_NOT_FOUND, "an interpreter must plan, and then run, before this"))
}

/// The bytes of an image, which the caller keeps for as long as they are used.
fn bytes_of(image: &st_image) -> Outcome<&'static [u8]> {
    // SAFETY: the header asks that they last as long as the interpreter.
    unsafe { In::new(image.data.cast::<u8>()).lasting_list(image.size) }
}

/// Checks an image, which reads all of it, and describes it. Its kernels are not looked at.
#[unsafe(no_mangle)]
pub extern "C" fn st_image_describe(image: In<st_image>, info: Out<st_image_info>) -> st_status {
    give(info, || {
        let image = Image::new(bytes_of(image.get()?)?)?;
        let (input_count, output_count) = (image.inputs().len(), image.outputs().len());
        Ok(st_image_info { memory_size: image.memory_bytes(), input_count, output_count })
    })
}

/// Checks an image, and sets up an interpreter for it in `size` bytes of `memory`, aligned to 8.
/// The memory, the image's bytes and its list of kernels are used for as long as the interpreter is.
/// Fails with `ST_BAD_INPUT` for a damaged image, `ST_NOT_FOUND` for a missing kernel, and
/// `ST_TOO_SMALL` if the memory is too small for any dims.
#[unsafe(no_mangle)]
pub extern "C" fn st_interpreter_init(
    interpreter: Out<st_interpreter>,
    image: In<st_image>,
    memory: Out<c_void>,
    size: usize,
) -> st_status {
    call(|| {
        let (place, image) = (interpreter.place()?.cast::<Inner>(), image.get()?);
        let mut inner = Inner {
            shortfall: st_shortfall::default(),
            stage: 0,
            plan: None,
            interpreter: MaybeUninit::uninit(),
        };
        // SAFETY: the header asks that the list last, and an `st_kernel` is a `Kernel`. References
        // that may be null are `Option`s, and once none is, they are laid out as plain ones.
        let kernels: &[&Kernel] = unsafe {
            let kernels = In::new(image.kernels.cast::<Option<&Kernel>>())
                .lasting_list(image.kernel_count)?;
            if kernels.iter().any(Option::is_none) {
                return Err(fail(ST_NULL_POINTER, "a kernel is null"));
            }
            slice::from_raw_parts(kernels.as_ptr().cast(), kernels.len())
        };
        let bytes = bytes_of(image)?;
        // SAFETY: the header asks that the memory be the interpreter's for as long as that is used.
        let memory = unsafe { memory.lasting_zeros(size) }?;
        let outcome =
            match Image::new(bytes).and_then(|image| Interpreter::new(image, kernels, memory)) {
                Ok(interpreter) => {
                    (inner.stage, inner.interpreter) = (READY, MaybeUninit::new(interpreter));
                    Ok(())
                }
                Err(error) => Err(inner.shortfall.record(error)),
            };
        // SAFETY: the struct has room for an `Inner`.
        unsafe { place.write(inner) };
        outcome
    })
}

/// Sets the dims of all `count` inputs, and makes the plan for them unless it is among those kept.
/// Fails with `ST_BAD_SHAPE` if they are outside the image's ranges or do not suit its ops, and with
/// `ST_TOO_SMALL` if they need more memory. There is then no plan.
#[unsafe(no_mangle)]
pub extern "C" fn st_interpreter_plan(
    interpreter: Out<st_interpreter>,
    inputs: In<st_dims>,
    count: usize,
) -> st_status {
    call(|| {
        let inputs = inputs.list(count)?;
        for input in inputs {
            // SAFETY: the caller vouches for the pointers within the structs too.
            unsafe { In::new(input.dims) }.list(input.rank)?;
        }
        // SAFETY: `Checked` is transparent, and each pointer has just been checked.
        let inputs = unsafe { slice::from_raw_parts(inputs.as_ptr().cast::<Checked>(), count) };
        with(&interpreter, |interpreter, plan, stage| {
            (*plan, *stage) = (None, READY);
            *plan = Some(interpreter.plan(inputs)?.handle());
            Ok(Some(()))
        })
    })
}

fn resume<'a>(interpreter: &'a mut Interpreter<'_>, plan: &Option<Handle>) -> Option<Run<'a>> {
    interpreter.resume((*plan)?)
}

fn tensor_of(port: Option<Port<'_>>, operand: Operand<'_>) -> st_tensor {
    let quantization = port.and_then(|port| port.quantization());
    let (scale, zero_point) = quantization.map_or((0.0, 0), |it| (it.scale, it.zero_point));
    let Operand { dtype, dims, bytes } = operand;
    let (data, size) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
    st_tensor {
        data,
        size,
        dims: dims.as_ptr(),
        rank: dims.len(),
        dtype: dtype.code(),
        scale,
        zero_point,
    }
}

/// Gives an input of the current plan. Write all its elements before each run, as a run uses its
/// memory for other values. Fails with `ST_NOT_FOUND` if there is no such input, or no plan.
#[unsafe(no_mangle)]
pub extern "C" fn st_interpreter_input(
    interpreter: Out<st_interpreter>,
    index: usize,
    tensor: Out<st_tensor>,
) -> st_status {
    give(tensor, || {
        with(&interpreter, |interpreter, plan, _| {
            let port = interpreter.image().inputs().nth(index);
            let Some(mut run) = resume(interpreter, plan) else { return Ok(None) };
            let (dtype, dims) = run.input_shape(index)?;
            let tensor = tensor_of(port, Operand { dtype, dims, bytes: &[] });
            let bytes = run.input_bytes(index)?;
            Ok(Some(st_tensor { data: bytes.as_mut_ptr().cast(), size: bytes.len(), ..tensor }))
        })
    })
}

/// Runs the current plan, which stays for further runs. Fails with `ST_NOT_FOUND` if there is none,
/// and with `ST_KERNEL_FAILURE` if an op refuses its elements.
#[unsafe(no_mangle)]
pub extern "C" fn st_interpreter_run(interpreter: Out<st_interpreter>) -> st_status {
    call(|| {
        with(&interpreter, |interpreter, plan, stage| {
            *stage = READY;
            let finished = resume(interpreter, plan).map(Run::run).transpose()?;
            Ok(finished.map(|_| *stage = FINISHED))
        })
    })
}

/// Gives an output of the last run. Its elements last until an input is written. Fails with
/// `ST_NOT_FOUND` if there is no such output, or the current plan has not run.
#[unsafe(no_mangle)]
pub extern "C" fn st_interpreter_output(
    interpreter: Out<st_interpreter>,
    index: usize,
    tensor: Out<st_tensor>,
) -> st_status {
    give(tensor, || {
        with(&interpreter, |interpreter, plan, stage| {
            let port = interpreter.image().outputs().nth(index);
            let run = resume(interpreter, plan).filter(|_| *stage == FINISHED);
            run.map(|run| Ok(tensor_of(port, run.into_finished().operand(index)?))).transpose()
        })
    })
}

/// Gives the values that last from run to run, such as an LSTM's, their initial elements.
#[unsafe(no_mangle)]
pub extern "C" fn st_interpreter_reset(interpreter: Out<st_interpreter>) -> st_status {
    call(|| {
        with(&interpreter, |interpreter, _, _| {
            interpreter.reset();
            Ok(Some(()))
        })
    })
}
