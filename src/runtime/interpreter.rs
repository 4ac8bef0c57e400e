//! Planning and running an image in the caller's memory.

use core::fmt;

use bytemuck::Pod;

use super::{
    Image, ImageError,
    format::{Port, Value},
    image::ChangingDims,
    plan::Plan,
    planning,
    plans::{self, Held, Plans},
    running,
};
use crate::{
    DType,
    interner::Stats,
    ir::{Element, Kernel, Operand},
};

/// An [`Image`], the kernels that it calls, and the memory that it runs in.
///
/// No call allocates, recurses, waits or panics. See the [module](super) for an example.
pub struct Interpreter<'a> {
    image: Image<'a>,
    kernels: &'a [&'a Kernel],
    plans: Plans<'a>,
    /// The state, and then the workspace.
    tensors: &'a mut [u8],
}

impl<'a> Interpreter<'a> {
    /// Sets up in `memory`, whose contents do not matter.
    ///
    /// [`Image::memory_bytes`] is enough for every shape in the image's ranges. Less will do for
    /// smaller shapes, and an open axis goes as far as there is memory.
    ///
    /// # Errors
    /// If a kernel is missing, or the memory is not aligned to [`ALIGN`](super::ALIGN) or too small for any shape.
    pub fn new(
        image: Image<'a>,
        kernels: &'a [&'a Kernel],
        memory: &'a mut [u8],
    ) -> Result<Self, ImageError> {
        image.check_kernels(kernels)?;
        let available = memory.len();
        let Some((arena, tensors)) = memory
            .split_at_mut_checked(plans::arena_bytes(image.header))
            .filter(|(_, tensors)| tensors.len() >= image.header.state_bytes as usize)
        else {
            return Err(ImageError::Memory { needed: image.memory_bytes(), available });
        };
        let plans = plans::empty(image.header, arena)?;
        running::reset(&image, tensors).ok_or(ImageError::Damaged)?;
        Ok(Self { image, kernels, plans, tensors })
    }

    /// The image.
    pub fn image(&self) -> &Image<'a> {
        &self.image
    }

    /// Begins a run whose inputs have these dims. The plan for them is made, unless it is among
    /// those kept; when they are as many as the image says, a new one replaces an old one.
    ///
    /// # Errors
    /// If the dims are outside the image's ranges or do not suit its ops, or the memory is too
    /// small for them.
    pub fn plan<D: AsRef<[i64]>>(&mut self, inputs: &[D]) -> Result<Run<'_>, ImageError> {
        let mut changing = ChangingDims::new();
        self.image.check_dims(inputs, &mut changing)?;
        self.plan_changing(&changing)
    }

    /// The part of [`plan`](Self::plan) that is linked once, however the dims were given.
    #[inline(never)]
    fn plan_changing(&mut self, changing: &[u32]) -> Result<Run<'_>, ImageError> {
        let Self { image, kernels, plans, tensors } = self;
        let words = &mut plans::KeyWords::new();
        let mut refusal = ImageError::Leaked;
        let make = |_: &_, cells: &mut [u64]| {
            planning::plan(image, kernels, changing, cells).map_err(|error| refusal = error)
        };
        let Ok(cells) = plans.get_or_fill_with(plans::key(changing, words), make) else {
            return Err(refusal);
        };
        let needed = Plan::needed_bytes(&cells);
        if needed > tensors.len() {
            let arena = plans::arena_bytes(image.header);
            return Err(ImageError::Memory {
                needed: arena + needed,
                available: arena + tensors.len(),
            });
        }
        Ok(Run { image, kernels, cells, tensors })
    }

    /// Gives the values that last from run to run, such as an LSTM's, their initial elements.
    pub fn reset(&mut self) {
        // It did not fail in `new`, and nothing that it checks has changed.
        let _ = running::reset(&self.image, self.tensors);
    }

    /// The counts of the interner that keeps the plans: a miss is a plan that was made.
    pub fn plan_stats(&self) -> Stats {
        self.plans.stats()
    }
}

/// A planned run, whose inputs are to be written.
///
/// They hold what was left in the workspace, so write every element of each.
#[must_use]
pub struct Run<'a> {
    image: &'a Image<'a>,
    kernels: &'a [&'a Kernel],
    cells: Held<'a>,
    tensors: &'a mut [u8],
}

fn port(ports: &[Port], index: usize) -> Result<u32, ImageError> {
    let missing = ImageError::NoSuchPort { index, count: ports.len() };
    ports.get(index).map(|port| port.value).ok_or(missing)
}

fn check_dtype<T: Element>(dtype: DType) -> Result<(), ImageError> {
    if dtype == T::DTYPE { Ok(()) } else { Err(ImageError::DType { dtype, asked: T::DTYPE }) }
}

fn check_length(needed: usize, found: usize) -> Result<(), ImageError> {
    if needed == found { Ok(()) } else { Err(ImageError::Length { needed, found }) }
}

impl<'a> Run<'a> {
    /// The elements of an input, row by row.
    ///
    /// # Errors
    /// If there is no such input, or its dtype is not `T`'s.
    pub fn input<T: Element + Pod>(&mut self, index: usize) -> Result<&mut [T], ImageError> {
        check_dtype::<T>(self.input_value(index)?.dtype().ok_or(ImageError::Damaged)?)?;
        match self.input_bytes(index)? {
            [] => Ok(&mut []),
            bytes => bytemuck::try_cast_slice_mut(bytes).map_err(|_| ImageError::Damaged),
        }
    }

    /// Sets an int8 input to the nearest levels of these numbers.
    ///
    /// # Errors
    /// If there is no such input, it is not quantised int8, or it has another length.
    pub fn quantize_input(&mut self, index: usize, reals: &[f32]) -> Result<(), ImageError> {
        let to = self.image.inputs().nth(index).and_then(|port| port.quantization());
        let (levels, to) = (self.input::<i8>(index)?, to.ok_or(ImageError::NotQuantized)?);
        check_length(levels.len(), reals.len())?;
        levels.iter_mut().zip(reals).for_each(|(level, &real)| *level = to.quantize(real));
        Ok(())
    }

    /// The bytes of an input of any dtype. A bool is a byte, 0 or 1.
    ///
    /// # Errors
    /// If there is no such input.
    pub fn input_bytes(&mut self, index: usize) -> Result<&mut [u8], ImageError> {
        let range = Plan::new(self.image, &self.cells).range(self.input_value(index)?);
        self.tensors.get_mut(range).ok_or(ImageError::Damaged)
    }

    fn input_value(&self, index: usize) -> Result<&'a Value, ImageError> {
        self.image.value(port(self.image.input_ports, index)?).ok_or(ImageError::Damaged)
    }

    /// Runs the model. The inputs' memory is used again on the way, so they do not last.
    ///
    /// # Errors
    /// If an op refuses its elements, as it does an index that is out of range. The state is then
    /// as it was.
    pub fn run(self) -> Result<Finished<'a>, ImageError> {
        running::run(&Plan::new(self.image, &self.cells), self.kernels, self.tensors)?;
        Ok(self.into_finished())
    }

    pub(crate) fn into_finished(self) -> Finished<'a> {
        Finished { image: self.image, cells: self.cells, tensors: self.tensors }
    }
}

/// A run that has ended, whose outputs can be read.
pub struct Finished<'a> {
    image: &'a Image<'a>,
    cells: Held<'a>,
    tensors: &'a [u8],
}

impl Finished<'_> {
    /// The elements of an output, row by row.
    ///
    /// # Errors
    /// If there is no such output, or its dtype is not `T`'s.
    pub fn output<T: Element + Pod>(&self, index: usize) -> Result<&[T], ImageError> {
        let operand = self.operand(index)?;
        check_dtype::<T>(operand.dtype)?;
        operand.elements().map_err(|_| ImageError::Damaged)
    }

    /// Writes the numbers that the levels of an int8 output stand for.
    ///
    /// # Errors
    /// If there is no such output, it is not quantised int8, or it has another length.
    pub fn dequantize_output(&self, index: usize, reals: &mut [f32]) -> Result<(), ImageError> {
        let from = self.image.outputs().nth(index).and_then(|port| port.quantization());
        let (levels, from) = (self.output::<i8>(index)?, from.ok_or(ImageError::NotQuantized)?);
        check_length(levels.len(), reals.len())?;
        reals.iter_mut().zip(levels).for_each(|(real, &it)| *real = from.dequantize(it.into()));
        Ok(())
    }

    /// The dtype, dims and bytes of an output.
    ///
    /// # Errors
    /// If there is no such output.
    pub fn operand(&self, index: usize) -> Result<Operand<'_>, ImageError> {
        let value = port(self.image.output_ports, index)?;
        let operand = Plan::new(self.image, &self.cells).operand(value, &[(0, self.tensors)]);
        operand.ok_or(ImageError::Damaged)
    }
}

/// For the C API, whose callers hold the handle of a plan between calls, in place of a [`Run`].
#[cfg(feature = "ffi")]
impl Interpreter<'_> {
    /// The run of a plan that [`plan`](Self::plan) gave last.
    pub(crate) fn resume(&mut self, plan: crate::Handle) -> Option<Run<'_>> {
        let Self { image, kernels, plans, tensors } = self;
        Some(Run { image, kernels, cells: plans.value(plan)?, tensors })
    }
}

#[cfg(feature = "ffi")]
impl Run<'_> {
    pub(crate) fn handle(&self) -> crate::Handle {
        Held::handle(&self.cells)
    }

    pub(crate) fn input_shape(&self, index: usize) -> Result<(DType, &[i64]), ImageError> {
        let value = self.input_value(index)?;
        value.dtype().zip(Plan::new(self.image, &self.cells).dims(value)).ok_or(ImageError::Damaged)
    }
}

macro_rules! debug_by_image {
    ($($name:ident),*) => {$(
        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("image", &self.image).finish_non_exhaustive()
            }
        }
    )*};
}

debug_by_image!(Interpreter, Run, Finished);
