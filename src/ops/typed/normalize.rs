//! Normalisation in a program: rows shared between threads.

use super::{Job, Perform, softmax::ELEMENTS_PER_ELEMENT};
use crate::{
    array::engine,
    ir::{LocalResponseNorm, Normalization, Normalize},
    kernels::{Float, normalization::Scores},
    ops::{OpError, Program, Tensor},
};

impl Perform for LocalResponseNorm {}

impl Perform for Normalize {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        #[cfg(not(target_os = "none"))]
        if self.kind == Normalization::Standard
            && program.target().is_host()
            && crate::kernels::softmax::vectors::suit(job.dtype, self.width(job.dims)?)
        {
            return by_rows::<f32>(self, program, job, |scores, y, x| {
                scores.in_vectors(pulp::Arch::new(), y, x);
            });
        }
        with_float!(job.dtype, T => by_rows::<T>(self, program, job, match self.kind {
            Normalization::Standard => |scores, y, x| scores.standard(y, x),
            Normalization::RootMeanSquare => |scores, y, x| scores.over_root_mean_square(y, x),
            Normalization::Length => |scores, y, x| scores.over_length(y, x),
        }))
    }
}

fn by_rows<T: Float>(
    op: &Normalize,
    program: &mut Program<'_>,
    job: &Job<'_>,
    kernel: fn(Scores<'_, T>, &mut [T], &[T]),
) -> Result<Tensor, OpError> {
    let (width, epsilon) = (op.width(job.dims)?, T::from_f64(op.epsilon));
    let mut step = program.step();
    step.cannot_fail();
    let (inputs, y) = (job.read::<T, 3>(&mut step, [0, 1, 2])?, step.write::<T>(job.dims)?);
    let [y] = step.run(move |io| {
        let [x, gain, bias] = inputs.elements(io);
        engine::share(io.write(y), width, x.len() / ELEMENTS_PER_ELEMENT, |first, y| {
            kernel(Scores { width, epsilon, gain, bias }, y, &x[first..][..y.len()]);
        });
        Ok(())
    })?;
    Ok(y)
}
