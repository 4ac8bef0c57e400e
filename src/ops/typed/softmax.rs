//! Softmax in a program: batches of rows, shared between threads.

use super::{Job, Perform, Performer};
#[cfg(not(target_os = "none"))]
use crate::kernels::softmax::vectors;
use crate::{
    array::engine,
    ir::Softmax,
    kernels::{
        Float,
        softmax::{BATCH, log_softmax, softmax},
    },
    ops::{OpError, Program, Tensor},
};

/// How many elements of a row weigh as much as one of the thread thresholds.
pub(super) const ELEMENTS_PER_ELEMENT: usize = 64;

impl Perform for Softmax {
    #[inline(always)]
    fn performer(&self) -> Performer<Self> {
        match self {
            Self::Plain => perform::<false>,
            Self::Logarithm => perform::<true>,
        }
    }
}

fn perform<const IS_LOGARITHM: bool>(
    _: &Softmax,
    program: &mut Program<'_>,
    job: &Job<'_>,
) -> Result<Tensor, OpError> {
    let width = job.dims.last().map_or(1, |&width| width as usize);
    #[cfg(not(target_os = "none"))]
    if program.target().is_host() && vectors::suit(job.dtype, width) {
        return by_batches::<f32>(program, job, width, |y, x, width| {
            vectors::apply::<IS_LOGARITHM>(pulp::Arch::new(), y, x, width);
        });
    }
    with_float!(job.dtype, T => {
        by_batches::<T>(program, job, width, if IS_LOGARITHM { log_softmax } else { softmax })
    })
}

fn by_batches<T: Float>(
    program: &mut Program<'_>,
    job: &Job<'_>,
    width: usize,
    kernel: fn(&mut [T], &[T], usize),
) -> Result<Tensor, OpError> {
    let batch = width * (BATCH / width.max(1)).max(1);
    let mut step = program.step();
    step.cannot_fail();
    let (x, y) = (step.read::<T>(job.inputs[0])?, step.write::<T>(job.dims)?);
    let [y] = step.run(move |io| {
        let x = io.read(x);
        engine::share(io.write(y), batch, x.len() / ELEMENTS_PER_ELEMENT, |first, y| {
            for (y, x) in y.chunks_mut(batch).zip(x[first..].chunks(batch)) {
                kernel(y, x, width);
            }
        });
        Ok(())
    })?;
    Ok(y)
}
