//! Recurrent layers as one step, with the program's own product inside it.

use alloc::vec::Vec;
use core::ops::Range;

use super::{Contraction, Finish, Job, PerformAll};
use crate::{
    NdArray,
    array::Window,
    ir::{Gru, Lstm, Product},
    kernels::{Float, product::Factor},
    ops::{Io, OpError, Program, Read, Tensor, program::Strided},
};

/// The product of a dense state with some columns of the recurrent weights.
fn feedback<T: Float>(
    program: &mut Program<'_>,
    job: &Job<'_>,
    columns: Range<i64>,
) -> Result<(Contraction, Tensor), OpError> {
    let state = Window::dense(T::DTYPE, &job.dims[1..])?;
    program.check_room::<T>((state.len() as u64).saturating_mul(4))?;
    Contraction::new(program, &state, &job.inputs[1].slice_axis(1, columns)?, Product::MATRICES)
}

/// That product, within a kernel.
fn multiplier<'c, 'a, T: Float>(
    contraction: &'c Contraction,
    io: &Io<'a>,
    weights: Read<Strided>,
) -> Result<impl Fn(&[T], &mut [T]) + use<'c, 'a, T>, OpError> {
    let weights = Factor::of(io.source(weights))?;
    Ok(move |state: &[T], sums: &mut [T]| {
        contraction.run([Factor::dense(state), weights], sums, &Finish::NOTHING);
    })
}

/// The results of a layer whose states, of which there are so many, have no elements.
fn empty(job: &Job<'_>, states: usize) -> Result<Vec<Tensor>, OpError> {
    let zeros = |output: usize| Ok(NdArray::zeros(job.dtype, &job.dims[output.min(1)..])?.into());
    (0..=states).map(zeros).collect()
}

impl PerformAll for Lstm {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Vec<Tensor>, OpError> {
        match *job.dims {
            [times, batch @ 1..=i64::MAX, units @ 1..=i64::MAX] => {
                with_float!(job.dtype, T => lstm::<T>(*self, program, job, [times, batch, units]))
            }
            _ => empty(job, 2),
        }
    }
}

fn lstm<T: Float>(
    op: Lstm,
    program: &mut Program<'_>,
    job: &Job<'_>,
    dims @ [_, batch, units]: [i64; 3],
) -> Result<Vec<Tensor>, OpError> {
    let (contraction, weights) = feedback::<T>(program, job, 0..4 * units)?;
    let mut step = program.step();
    let (all, h, c) = (step.write(&dims)?, step.write(&dims[1..])?, step.write(&dims[1..])?);
    let written = [all, h, c, step.scratch::<T>(&[4, batch, units])?];
    let (floats, lengths) = (job.read(&mut step, [0, 2, 3, 4])?, job.read(&mut step, [5])?);
    let weights = step.read_strided(&weights);
    step.run_all(move |io| {
        let (inputs, feedback) = (
            (floats.elements(io), lengths.elements(io)[0]),
            multiplier(&contraction, io, weights)?,
        );
        Ok(op.unroll(dims, inputs, written.map(|key| io.write(key)), &feedback)?)
    })
}

impl PerformAll for Gru {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Vec<Tensor>, OpError> {
        match *job.dims {
            [times, batch @ 1..=i64::MAX, units @ 1..=i64::MAX] => {
                with_float!(job.dtype, T => gru::<T>(*self, program, job, [times, batch, units]))
            }
            _ => empty(job, 1),
        }
    }
}

fn gru<T: Float>(
    op: Gru,
    program: &mut Program<'_>,
    job: &Job<'_>,
    dims @ [_, batch, units]: [i64; 3],
) -> Result<Vec<Tensor>, OpError> {
    let (to_gates, gate_weights) = feedback::<T>(program, job, 0..2 * units)?;
    let (to_candidate, candidate_weights) = feedback::<T>(program, job, 2 * units..3 * units)?;
    let mut step = program.step();
    let written =
        [step.write(&dims)?, step.write(&dims[1..])?, step.scratch::<T>(&[4, batch, units])?];
    let (floats, lengths) = (job.read(&mut step, [0, 2, 3])?, job.read(&mut step, [4])?);
    let weights = [step.read_strided(&gate_weights), step.read_strided(&candidate_weights)];
    step.run_all(move |io| {
        let to_gates = multiplier(&to_gates, io, weights[0])?;
        let to_candidate = multiplier(&to_candidate, io, weights[1])?;
        let inputs = (floats.elements(io), lengths.elements(io)[0]);
        Ok(op.unroll(dims, inputs, written.map(|key| io.write(key)), [&to_gates, &to_candidate])?)
    })
}
