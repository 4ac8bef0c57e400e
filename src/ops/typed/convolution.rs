//! Convolutions and pools in a program. A dense convolution is a product of its weights with a view
//! of overlapping patches, and the others share rows of their kernel between threads.

use alloc::{vec, vec::Vec};

use super::{
    Job, Perform,
    product::{clamped, product},
    working,
};
use crate::{
    NdArray,
    array::{Slice, Window, convert, engine},
    ir::{Concat, Conv, DepthwiseConv, Pool, PoolKind, Product, Resample, Side, TransposedConv},
    kernels::{
        Number,
        convolution::overlap,
        product::start_from,
        sweep::{Axis, Sweep},
    },
    ops::{OpError, Program, Tensor},
};

/// How many taps of one channel weigh as much as one element of the thread thresholds.
const TAPS_PER_ELEMENT: f64 = 32.;

/// The work of a result, in elements of the thread thresholds.
fn weight(program: &Program<'_>, sweep: &Sweep, dims: &[i64]) -> usize {
    let results = dims.iter().map(|&dim| dim as f64).product::<f64>();
    if program.target().is_host() {
        (results * sweep.taps() / TAPS_PER_ELEMENT) as usize
    } else {
        0
    }
}

impl Perform for Conv {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        let (x, weights, bias) = (job.inputs[0], job.inputs[1], job.inputs.get(2).copied());
        if job.dims.contains(&0) {
            return Ok(NdArray::zeros(job.dtype, job.dims)?.into());
        }
        let (sweep, rank) = (self.sliding.fit(x.dims())?, self.sliding.rank);
        let patches = patches(program, x, &sweep.0[3 - rank as usize..])?;
        let op = Product { batch: 0, depth: rank + 1, clamp: self.clamp };
        if self.groups == 1 {
            return product(program, (&op, job.dims), [&patches, weights], bias);
        }
        let (groups, mut dims) = (i64::from(self.groups), job.dims.to_vec());
        program.check_room_for_tensors(self.groups.into())?;
        dims[rank as usize + 1] /= groups;
        let bias = bias.map(|bias| program.reshape(bias, &[bias.len() as i64])).transpose()?;
        let mut parts = Vec::new();
        for group in 0..groups {
            let own = |all: &Tensor| {
                let len = all.dims()[all.rank() - 1] / groups;
                all.slice_axis(-1, group * len..(group + 1) * len)
            };
            let (factors, bias) =
                ([&own(&patches)?, &own(weights)?], bias.as_ref().map(own).transpose()?);
            parts.push(product(program, (&op, &dims), factors, bias.as_ref())?);
        }
        program.emit(Concat { axis: rank + 1 }, &parts.iter().collect::<Vec<_>>())
    }
}

/// `[batch, spatial.., channels]` of `x`, with this length along each axis.
fn dims_with(x: &Tensor, axes: &[Axis], len: fn(&Axis) -> isize) -> Vec<i64> {
    let spatial = axes.iter().map(|axis| len(axis) as i64);
    [x.dims()[0]].into_iter().chain(spatial).chain([x.dims()[x.rank() - 1]]).collect()
}

/// `[batch, windows.., taps.., channels]`. Only an input that needs padding is copied.
fn patches(program: &mut Program<'_>, x: &Tensor, axes: &[Axis]) -> Result<Tensor, OpError> {
    let mut dims = dims_with(x, axes, |axis| axis.windows);
    dims.splice(1 + axes.len()..1 + axes.len(), axes.iter().map(|axis| axis.taps as i64));
    if dims.contains(&0) {
        return Ok(NdArray::zeros(x.dtype(), &dims)?.into());
    }
    let x = covered(program, x, axes)?;
    let own = x.window().strides();
    // A step that is never taken may be large enough to overflow.
    let scaled = |index: usize, turns, by| if turns > 1 { own[1 + index] * by as i64 } else { 0 };
    let windows = axes.iter().enumerate().map(|(index, it)| scaled(index, it.windows, it.stride));
    let taps = axes.iter().enumerate().map(|(index, it)| scaled(index, it.taps, it.dilation));
    let strides: Vec<i64> =
        [own[0]].into_iter().chain(windows).chain(taps).chain([own[own.len() - 1]]).collect();
    x.viewed(&|window| window.restrided(0, &dims, &strides))
}

/// The cells from the first tap to the last, with zeros for those outside `x`.
fn covered(program: &mut Program<'_>, x: &Tensor, axes: &[Axis]) -> Result<Tensor, OpError> {
    let (dtype, dims) = (working(x.dtype()), dims_with(x, axes, Axis::span));
    let whole = Window::dense(dtype, &dims)?;
    let (mut used, mut inside) = (vec![Slice::ALL], vec![Slice::ALL]);
    for axis in axes {
        let [cells, span, pad] = [axis.cells, axis.span(), axis.pad].map(|it| it as i64);
        let first = (-pad).clamp(0, cells);
        let end = (span - pad).clamp(first, cells);
        used.push((first..end).into());
        inside.push((pad.max(0)..pad.max(0) + end - first).into());
    }
    let channel_step = x.window().strides()[x.rank() - 1];
    let is_forwards = x.window().strides().iter().all(|&stride| stride >= 0);
    let (x, inside) = (x.slice(&used)?, whole.slice(&inside)?);
    if x.dims() == dims && is_forwards && (channel_step == 1 || dims[dims.len() - 1] == 1) {
        return program.cast(&x, dtype);
    }
    let mut step = program.step();
    step.cannot_fail();
    let (from, to) = (step.read_strided(&x), step.write_as(dtype, &dims)?);
    let [padded] = step.run(move |io| {
        let mut padded = io.target(to);
        if inside.len() != padded.layout().len() {
            padded.clear();
        }
        convert(padded.through(&inside, 0)?.into(), io.source(from))?;
        Ok(())
    })?;
    Ok(padded)
}

impl Perform for DepthwiseConv {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        let loops = self.loops(job.operands)?;
        let weight = weight(program, &loops.sweep, job.dims);
        let mut step = program.step();
        step.cannot_fail();
        let [sums] = with_number!(job.dtype, T => {
            let (x, weights) = (step.read::<T>(job.inputs[0])?, step.read::<T>(job.inputs[1])?);
            let bias = job.inputs.get(2).map(|bias| step.read::<T>(bias)).transpose()?;
            let y = step.write::<T>(job.dims)?;
            step.run(move |io| {
                let inputs = [io.read(x), io.read(weights), bias.map_or(&[][..], |it| io.read(it))];
                engine::share(io.write(y), loops.row_len(), weight, |first, rows| {
                    loops.convolve(inputs, first / loops.row_len(), rows);
                });
                Ok(())
            })?
        });
        clamped(program, sums, self.clamp)
    }
}

/// One product gives what each window adds under each of its taps.
impl Perform for TransposedConv {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        let sweep = self.sliding.fit_side(job.inputs[0].dims(), Side::Windows)?;
        let shares = program.emit(Product::MATRICES, &job.inputs[..2])?;
        let sums = with_number!(job.dtype, T => spread::<T>(program, job, sweep, &shares)?);
        clamped(program, sums, self.clamp)
    }
}

fn spread<T: Number>(
    program: &mut Program<'_>,
    job: &Job<'_>,
    sweep: Sweep,
    shares: &Tensor,
) -> Result<Tensor, OpError> {
    let row_len = shares.dims()[job.dims.len() - 2..].iter().product::<i64>() as usize;
    let channels = job.dims[job.dims.len() - 1] as usize;
    let mut step = program.step();
    step.cannot_fail();
    let (shares, y) = (step.read::<T>(shares)?, step.write::<T>(job.dims)?);
    let bias = job.inputs.get(2).map(|bias| step.read::<T>(bias)).transpose()?;
    let [y] = step.run(move |io| {
        let y = io.write(y);
        start_from(bias.map_or(&[], |bias| io.read(bias)), y);
        for row in crate::kernels::runs::rows(io.read(shares), row_len).enumerate() {
            overlap(&sweep, row, (y, channels));
        }
        Ok(())
    })?;
    Ok(y)
}

impl Perform for Resample {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        match self.changes_nothing(job.operands)? {
            true => Ok(job.inputs[0].clone()),
            false => program.emit_portable(*self, job.inputs),
        }
    }
}

impl Perform for Pool {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        if job.dtype == crate::DType::I8 {
            return Ok(super::portable::perform((*self).into(), program, job)?.swap_remove(0));
        }
        let loops = self.loops(job.operands)?;
        let work = (loops.row_len(), weight(program, &loops.sweep, job.dims));
        let counted = self.counted(loops.sweep);
        match self.kind {
            PoolKind::Max => with_number!(job.dtype, T => {
                by_rows::<T>(program, job, work, move |x, first, y| loops.largest(x, first, y))
            }),
            _ => with_float!(job.dtype, T => by_rows::<T>(program, job, work, move |x, first, y| {
                loops.mean(x, &counted, first, y);
            })),
        }
    }
}

/// Calls `pool` with the input, the index of a row, and whole rows of the result from there on.
fn by_rows<T: Number>(
    program: &mut Program<'_>,
    job: &Job<'_>,
    (row_len, weight): (usize, usize),
    pool: impl Fn(&[T], usize, &mut [T]) + Send + Sync + 'static,
) -> Result<Tensor, OpError> {
    let mut step = program.step();
    step.cannot_fail();
    let (x, y) = (step.read::<T>(job.inputs[0])?, step.write::<T>(job.dims)?);
    let [y] = step.run(move |io| {
        let x = io.read(x);
        engine::share(io.write(y), row_len, weight, |first, rows| pool(x, first / row_len, rows));
        Ok(())
    })?;
    Ok(y)
}
