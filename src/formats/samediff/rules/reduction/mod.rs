//! Reductions, searches and scans.

mod axes;
mod fold;
mod scan;

use alloc::{vec, vec::Vec};

pub(super) use axes::{Reducing, input_and_axes, listed_or_all};
pub(super) use fold::{as_float, count_nonzero, mean, statistic, sum};

use crate::{
    DType,
    ir::{Accumulation, Reduction},
    ops::{
        Call, Op, OpClass as Class, OpError, Program, Tensor,
        Yields::{Computed, Fixed, Float},
    },
};

fn reduce(
    call: &Call<'_>,
    program: &mut Program<'_>,
    fold: fn(&mut Program<'_>, Reducing<'_>) -> Result<Tensor, OpError>,
) -> Result<Vec<Tensor>, OpError> {
    let of = Reducing::of(call)?;
    Ok(vec![if axes::is_skipped(call) { of.x.clone() } else { fold(program, of)? }])
}

/// The op that reduces with `$fold`, under any custom name and its legacy spelling.
macro_rules! reduction {
    ($names:expr, $class:ident $number:literal $name:literal, $fold:path) => {
        Op::new($names, |call, program| reduce(call, program, $fold)).legacy(&[(
            Class::$class,
            $number,
            $name,
        )])
    };
}

pub(super) const OPS: &[Op] = &[
    reduction!(&["reduce_sum"], REDUCE_SAME 0 "reduce_sum", sum),
    reduction!(&["reduce_max"], REDUCE_SAME 1 "reduce_max", fold::largest),
    reduction!(&["reduce_min"], REDUCE_SAME 2 "reduce_min", fold::smallest),
    reduction!(&["reduce_prod"], REDUCE_SAME 3 "reduce_prod", fold::product),
    reduction!(&["reduce_mean"], REDUCE_FLOAT 0 "reduce_mean", mean).yielding(Float),
    reduction!(&[], REDUCE_FLOAT 2 "reduce_norm1", fold::sum_of_magnitudes).yielding(Float),
    reduction!(&[], REDUCE_FLOAT 3 "reduce_norm2", fold::norm).yielding(Float),
    reduction!(&[], REDUCE_FLOAT 4 "reduce_normmax", fold::largest_magnitude).yielding(Float),
    reduction!(&[], REDUCE_FLOAT 7 "reduce_sqnorm", fold::sum_of_squares).yielding(Float),
    reduction!(&[], REDUCE_LONG 0 "countNonZero", count_nonzero).yielding(Fixed(DType::I64)),
    reduction!(&[], REDUCE_BOOL 0 "any", count_nonzero).yielding(Fixed(DType::Bool)),
    reduction!(&[], REDUCE_BOOL 1 "all", fold::all).yielding(Fixed(DType::Bool)),
    Op::new(&["reduce_variance"], |call, program| {
        fold::dispersion(call, program, [Reduction::Variance, Reduction::SampleVariance])
    })
    .legacy(&[(Class::SUMMARY_STATS, 0, "var")])
    .yielding(Float),
    Op::new(&["reduce_stdev"], |call, program| {
        fold::dispersion(call, program, [Reduction::Deviation, Reduction::SampleDeviation])
    })
    .legacy(&[(Class::SUMMARY_STATS, 1, "std")])
    .yielding(Float),
    Op::new(&["moments"], fold::moments).yielding(Float),
    Op::new(&["argmax"], |call, program| scan::index_of_extreme(call, program, Reduction::ArgMax))
        .legacy(&[(Class::INDEX_REDUCE, 0, "imax")])
        .yielding(Computed(scan::index_dtype)),
    Op::new(&["argmin"], |call, program| scan::index_of_extreme(call, program, Reduction::ArgMin))
        .legacy(&[(Class::INDEX_REDUCE, 1, "imin")])
        .yielding(Computed(scan::index_dtype)),
    Op::new(&["cumsum"], |call, program| scan::running(call, program, Accumulation::Sum)),
    Op::new(&["cumprod"], |call, program| scan::running(call, program, Accumulation::Product)),
];
