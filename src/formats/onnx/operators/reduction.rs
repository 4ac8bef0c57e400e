//! Reductions, searches and running sums.

use alloc::vec;

use super::common::{axis_of, bits, listed, real, scalar, vector, widened, with};
use crate::{
    DType,
    formats::onnx::{
        site::Site,
        step::{Outcome, Rule, like_input, several, single},
    },
    ir::{
        Accumulation, Binary, Bound, Direction, Extreme, Reduce, Reduction, Scan, Select, Squeeze,
        TopK, Unary,
    },
    ops::{Program, Tensor},
    shape::axes::AxisSet,
};

/// What one of the `Reduce` operators computes.
#[derive(Clone, Copy)]
pub enum Fold {
    Plain(Reduction),
    /// A reduction that takes only floats.
    Real(Reduction),
    /// The sum of a function of each element.
    SumOf(Unary),
    LogSum,
    LogSumExp,
}

pub fn reduce(site: &mut Site<'_>, fold: Fold) -> Rule {
    let (axes, keeps_axes) = (site.ints("axes"), site.flag("keepdims", true));
    let none_is_all = !site.flag("noop_with_empty_axes", false);
    like_input(move |program, call| {
        let x = &call[0];
        let axes = match &listed(&axes, call.get(1))?.unwrap_or_default()[..] {
            [] if none_is_all => bits(0..x.rank()),
            axes => AxisSet::merging_repeats(axes, x.rank())?.bits(),
        };
        let over = |kind| Reduce::new(kind, axes, keeps_axes);
        let (kind, terms) = match fold {
            Fold::Plain(kind) if x.dtype() == DType::Bool => {
                return logical(program, over(kind), x);
            }
            // The extreme of no integers is the end of their own range, not of a wider one.
            Fold::Plain(kind) if x.is_empty() => (kind, x.clone()),
            Fold::Plain(kind) => (kind, widened(program, x)?),
            Fold::Real(kind) => (kind, real(program, x)?),
            Fold::SumOf(function) => (Reduction::Sum, program.unary(function, x)?),
            Fold::LogSum => {
                let x = real(program, x)?;
                let sum = program.emit(over(Reduction::Sum), &[&x])?;
                return program.unary(Unary::Ln, &sum);
            }
            Fold::LogSumExp => {
                let kept = log_sum_exp(program, x, axes)?;
                return if keeps_axes {
                    Ok(kept)
                } else {
                    program.emit(Squeeze { axes }, &[&kept])
                };
            }
        };
        program.emit(over(kind), &[&terms])
    })
}

/// The least of bools is whether none is false, and the greatest whether one is true.
fn logical(program: &mut Program<'_>, op: Reduce, x: &Tensor) -> Outcome {
    let is_all = matches!(op.kind, Reduction::Min | Reduction::Product);
    let sought = if is_all { program.unary(Unary::Not, x)? } else { x.clone() };
    let count = program.emit(Reduce { kind: Reduction::Count, ..op }, &[&sought])?;
    with(program, if is_all { Binary::Equal } else { Binary::Unequal }, &count, 0.)
}

/// The powers are taken from the greatest element down, so that none overflows.
fn log_sum_exp(program: &mut Program<'_>, x: &Tensor, axes: u32) -> Outcome {
    let x = real(program, x)?;
    let greatest = program.emit(Reduce::new(Reduction::Max, axes, true), &[&x])?;
    let is_finite = program.unary(Unary::IsFinite, &greatest)?;
    let zero = program.cast(&Tensor::scalar(0_f32)?, x.dtype())?;
    let pivot = program.emit(Select, &[&greatest, &zero, &is_finite])?;
    let shifted = program.binary(Binary::Subtract, &x, &pivot)?;
    let powers = program.unary(Unary::Exp, &shifted)?;
    let sum = program.emit(Reduce::new(Reduction::Sum, axes, true), &[&powers])?;
    let logarithm = program.unary(Unary::Ln, &sum)?;
    program.binary(Binary::Add, &logarithm, &pivot)
}

/// `kinds` find the first and the last of equal elements.
pub fn search(site: &mut Site<'_>, kinds: [Reduction; 2]) -> Rule {
    let (axis, keeps_axis) = (site.int("axis").unwrap_or(0), site.flag("keepdims", true));
    let kind = kinds[usize::from(site.flag("select_last_index", false))];
    single(move |program, call| {
        let x = widened(program, &call[0])?;
        program.emit(Reduce::new(kind, bits([axis_of(&x, axis)?]), keeps_axis), &[&x])
    })
}

pub fn cumulative_sum(site: &mut Site<'_>) -> Rule {
    let bound = if site.flag("exclusive", false) { Bound::Exclusive } else { Bound::Inclusive };
    let direction =
        if site.flag("reverse", false) { Direction::Backward } else { Direction::Forward };
    like_input(move |program, call| {
        let x = widened(program, &call[0])?;
        let axes = bits([axis_of(&x, scalar(program, &call[1])?.first()?)?]);
        program.emit(Scan { kind: Accumulation::Sum, axes, direction, bound }, &[&x])
    })
}

pub fn top_k(site: &mut Site<'_>) -> Rule {
    let axis = site.int("axis").unwrap_or(-1);
    let order = if site.flag("largest", true) { Extreme::Largest } else { Extreme::Smallest };
    // Where the order is left open, the sorted one will do.
    site.flag("sorted", true);
    several(move |program, call| {
        let x = widened(program, &call[0])?;
        let (axis, last) = (axis_of(&x, axis)?, x.rank() - 1);
        let (rows, count) = (program.move_axis(&x, axis, last)?, vector(program, &call[1])?);
        let found = program.emit_all(TopK { order }, &[&rows, &count])?;
        let values = program.cast(&found[0], call[0].dtype())?;
        Ok(vec![program.move_axis(&values, last, axis)?, program.move_axis(&found[1], last, axis)?])
    })
}
