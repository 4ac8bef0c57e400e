//! Reductions on the loop engine, which takes any strides and uses vectors and threads.

use core::marker::PhantomData;

use super::{Job, Perform, Performer, Rows, working};
use crate::{
    DType,
    array::engine::{Cost, Reducer},
    ir::{OpFault, Reduce, Reduction, Scan},
    kernels::{Float, Number, spread::Statistic, vectorized},
    ops::{OpError, Program, Tensor},
    shape::axes::AxisSet,
};

impl Perform for Reduce {
    #[inline(always)]
    fn performer(&self) -> Performer<Self> {
        use Reduction::*;
        match self.kind {
            Sum => sum,
            Product => product,
            Max => |op, program, job| match (job.inputs[0].is_empty(), job.dtype) {
                (false, _) => largest(op, program, job),
                (true, DType::Bool) => filled(program, job, 0.),
                (true, _) => filled(program, job, f64::NEG_INFINITY),
            },
            Min => |op, program, job| match job.inputs[0].is_empty() {
                false => smallest(op, program, job),
                true => filled(program, job, f64::INFINITY),
            },
            Count => |op, program, job| fold(op, program, job, Counter),
            Mean | Variance | SampleVariance | Deviation | SampleDeviation | Norm => statistic,
            ArgMax | ArgMin | LastArgMax | LastArgMin => search,
        }
    }
}

fn fold(
    op: &Reduce,
    program: &mut Program<'_>,
    job: &Job<'_>,
    reducer: impl Reducer + Send + 'static,
) -> Result<Tensor, OpError> {
    let folded =
        program.reduce(job.inputs[0], AxisSet::from_bits(op.axes), Cost::Light, reducer)?;
    program.reshape(&folded, job.dims)
}

/// The result of reducing no elements. An integer dtype takes an infinity for the end of its range.
fn filled(program: &mut Program<'_>, job: &Job<'_>, value: f64) -> Result<Tensor, OpError> {
    program.cast(&Tensor::scalar(value)?, job.dtype)?.broadcast(job.dims)
}

macro_rules! folds {
    ($($name:ident: $Reducer:ident, $identity:ident, $combine:ident $(, $carry:ident)?;)*) => {$(
        struct $Reducer<T>(PhantomData<T>);

        impl<T: Number> Reducer for $Reducer<T> {
            type Input = T;
            type Partial = T;
            type Output = T;

            #[inline(always)]
            fn identity(&self) -> T {
                T::$identity
            }

            #[inline(always)]
            fn lift(&self, element: T) -> T {
                element
            }

            #[inline(always)]
            fn combine(&self, left: T, right: T) -> T {
                left.$combine(right)
            }

            #[inline(always)]
            fn finish(&self, partial: T) -> T {
                partial
            }

            $(
                #[inline(always)]
                fn carry(&self, total: &mut T, partial: T) -> T {
                    partial.$carry(total)
                }
            )?
        }

        fn $name(op: &Reduce, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
            with_number!(job.dtype, T => fold(op, program, job, $Reducer::<T>(PhantomData)))
        }
    )*};
}

folds! {
    sum: Adder, ZERO, plus, carry_into;
    product: Multiplier, ONE, times;
    largest: Largest, LOWEST, larger;
    smallest: Smallest, HIGHEST, smaller;
}

/// Counts the elements that are true.
struct Counter;

impl Reducer for Counter {
    type Input = bool;
    type Partial = i64;
    type Output = i64;

    #[inline(always)]
    fn identity(&self) -> i64 {
        0
    }

    #[inline(always)]
    fn lift(&self, element: bool) -> i64 {
        element.into()
    }

    #[inline(always)]
    fn combine(&self, left: i64, right: i64) -> i64 {
        left.plus(right)
    }

    #[inline(always)]
    fn finish(&self, partial: i64) -> i64 {
        partial
    }
}

/// The mean of so many `f32`, in any layout. Their sum in `f64` neither drifts nor overflows.
struct WideMean(f64);

impl Reducer for WideMean {
    type Input = f32;
    type Partial = f64;
    type Output = f32;

    #[inline(always)]
    fn identity(&self) -> f64 {
        0.
    }

    #[inline(always)]
    fn lift(&self, element: f32) -> f64 {
        element.into()
    }

    #[inline(always)]
    fn combine(&self, left: f64, right: f64) -> f64 {
        left + right
    }

    #[inline(always)]
    fn finish(&self, sum: f64) -> f32 {
        (sum / self.0) as f32
    }
}

fn statistic(op: &Reduce, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
    let (x, statistic) = (job.inputs[0], op.kind.statistic().ok_or(OpFault::Malformed)?);
    if x.is_empty() {
        return filled(program, job, statistic.of::<f64>(&[][..]));
    }
    let width = x.len() / job.dims.iter().product::<i64>() as usize;
    if op.kind == Reduction::Mean && program.target().is_host() && job.dtype == DType::F32 {
        return fold(op, program, job, WideMean(width as f64));
    }
    let rows = Rows::new(program, x, AxisSet::from_bits(op.axes))?.tensor;
    with_float!(job.dtype, T => by_rows::<T>(statistic, program, (&rows, width), job.dims))
}

fn by_rows<T: Float>(
    statistic: Statistic,
    program: &mut Program<'_>,
    (rows, width): (&Tensor, usize),
    dims: &[i64],
) -> Result<Tensor, OpError> {
    let mut step = program.step();
    step.cannot_fail();
    let (x, y) = (step.read::<T>(rows)?, step.write::<T>(dims)?);
    let [y] = step.run(move |io| {
        let rows = io.write(y).iter_mut().zip(io.read(x).chunks_exact(width));
        vectorized(
            #[inline(always)]
            || {
                for (y, row) in rows {
                    *y = statistic.of(row);
                }
            },
        );
        Ok(())
    })?;
    Ok(y)
}

/// The input in its working dtype and as rows, which the portable kernels take at any rank.
fn working_rows(program: &mut Program<'_>, x: &Tensor, axes: u32) -> Result<Rows, OpError> {
    let x = program.cast(x, working(x.dtype()))?;
    Rows::new(program, &x, AxisSet::from_bits(axes))
}

fn search(op: &Reduce, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
    let rows = working_rows(program, job.inputs[0], op.axes)?;
    let op = Reduce::new(op.kind, rows.axes.bits(), false);
    let places = program.emit_portable(op, &[&rows.tensor])?;
    program.reshape(&places, job.dims)
}

impl Perform for Scan {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        let rows = working_rows(program, job.inputs[0], self.axes)?;
        let op = Self { axes: rows.axes.bits(), ..*self };
        let totals = program.emit_portable(op, &[&rows.tensor])?;
        rows.restore(program, &totals)
    }
}
