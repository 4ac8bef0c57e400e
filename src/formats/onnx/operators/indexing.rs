//! Operators that read or write at the places that a tensor lists.

use super::common::{axis_of, expect_same_dtype, reshaped_like, scalar, widened, with};
use crate::{
    DType,
    formats::onnx::{
        site::Site,
        step::{Outcome, Rule, like_input, single},
    },
    ir::{
        Binary, Combine, ElementPlaces, Gather, GatherNd, Negatives, OneHot, Reshape, ScatterNd,
        ShapeOf,
    },
    ops::{OpError, Program, Tensor, typed::list, working::is_float},
    shape::axes::position,
};

const FROM_END: Negatives = Negatives::FromEnd;

pub fn gather(site: &mut Site<'_>) -> Rule {
    let axis = site.int("axis").unwrap_or(0);
    single(move |program, call| {
        let axis = axis_of(&call[0], axis)? as u32;
        program.emit(Gather { axis, batch: 0, negatives: FROM_END }, &[&call[0], &call[1]])
    })
}

pub fn gather_tuples(site: &mut Site<'_>) -> Rule {
    let op = GatherNd { batch: site.size("batch_dims", 0).unwrap_or(0), negatives: FROM_END };
    single(move |program, call| program.emit(op, &[&call[0], &call[1]]))
}

/// `x` as a vector, and the place there of the element that each index leads to along the axis.
fn flattened(
    program: &mut Program<'_>,
    [x, indices]: [&Tensor; 2],
    axis: i64,
) -> Outcome<[Tensor; 2]> {
    let op = ElementPlaces { axis: axis_of(x, axis)? as u32, negatives: FROM_END };
    let dims = program.emit(ShapeOf, &[x])?;
    Ok([program.emit(Reshape, &[x, &list(&[-1])?])?, program.emit(op, &[indices, &dims])?])
}

pub fn gather_elements(site: &mut Site<'_>) -> Rule {
    let axis = site.int("axis").unwrap_or(0);
    single(move |program, call| {
        let [all, places] = flattened(program, [&call[0], &call[1]], axis)?;
        program.emit(Gather { axis: 0, batch: 0, negatives: FROM_END }, &[&all, &places])
    })
}

/// How updates meet the elements that are there. `None` takes the mean of them all.
fn reduction(site: &mut Site<'_>) -> Option<Combine> {
    site.choice(
        "reduction",
        &[
            ("none", Some(Combine::Replace)),
            ("add", Some(Combine::Add)),
            ("mul", Some(Combine::Multiply)),
            ("max", Some(Combine::Maximum)),
            ("min", Some(Combine::Minimum)),
            ("mean", None),
        ],
    )
}

pub fn scatter_elements(site: &mut Site<'_>) -> Rule {
    let (axis, reduction) = (site.int("axis").unwrap_or(0), reduction(site));
    like_input(move |program, call| {
        if call[1].dims() != call[2].dims() {
            return Err(OpError::shapes("an update for each index", [&call[1], &call[2]]));
        }
        let [all, places] = flattened(program, [&call[0], &call[1]], axis)?;
        let tuples = program.expand(&places, places.rank()..places.rank() + 1)?;
        let updated = scatter(program, reduction, [&all, &tuples, &call[2]])?;
        reshaped_like(program, &updated, &call[0])
    })
}

pub fn scatter_tuples(site: &mut Site<'_>) -> Rule {
    let reduction = reduction(site);
    like_input(move |program, call| {
        let tuples = program.as_list(&call[1])?;
        scatter(program, reduction, [&call[0], &tuples, &call[2]])
    })
}

fn scatter(
    program: &mut Program<'_>,
    reduction: Option<Combine>,
    [x, tuples, updates]: [&Tensor; 3],
) -> Outcome {
    expect_same_dtype([x, updates])?;
    // This scatters a function of both the elements and the updates.
    let of =
        |program: &mut Program<'_>, combine, f: &dyn Fn(&mut Program<'_>, &Tensor) -> Outcome| {
            let (x, updates) = (f(program, x)?, f(program, updates)?);
            program.emit(ScatterNd { combine, negatives: FROM_END }, &[&x, tuples, &updates])
        };
    if let Some(combine) = reduction {
        return of(program, combine, &widened);
    }
    let wide = match x.dtype() {
        dtype if is_float(dtype) => DType::F64,
        DType::U64 => DType::U64,
        _ => DType::I64,
    };
    let counts = of(program, Combine::Add, &|program, it| {
        let one = program.cast(&Tensor::scalar(1_i32)?, wide)?;
        program.broadcast_like(&one, it)
    })?;
    let sums_of = |program: &mut Program<'_>, function, operand: f64| {
        of(program, Combine::Add, &|program, it| {
            let it = program.cast(it, wide)?;
            with(program, function, &it, operand)
        })
    };
    if wide == DType::F64 {
        let sums = sums_of(program, Binary::Multiply, 1.)?;
        return program.binary(Binary::Divide, &sums, &counts);
    }
    // The high and the low halves of integers are summed apart, so that no sum overflows. Their
    // mean is then a long division, which rounds down.
    let high = sums_of(program, Binary::ShiftRight, 32.)?;
    let low = sums_of(program, Binary::BitAnd, u32::MAX.into())?;
    let rest = program.binary(Binary::Modulo, &high, &counts)?;
    let high = program.binary(Binary::Subtract, &high, &rest)?;
    let high = program.binary(Binary::Divide, &high, &counts)?;
    let (high, rest) = (
        with(program, Binary::ShiftLeft, &high, 32.)?,
        with(program, Binary::ShiftLeft, &rest, 32.)?,
    );
    let low = program.binary(Binary::Add, &rest, &low)?;
    let low = program.binary(Binary::Divide, &low, &counts)?;
    program.binary(Binary::Add, &high, &low)
}

pub fn one_hot(site: &mut Site<'_>) -> Rule {
    let axis = site.int("axis").unwrap_or(-1);
    single(move |program, call| {
        if call[2].dims() != [2] {
            return Err(OpError::shapes("the two values for off and on", [&call[2]]));
        }
        let op = OneHot { axis: position(axis, call[0].rank() + 1)? as u32, negatives: FROM_END };
        let (indices, depth) = (program.cast(&call[0], DType::I64)?, scalar(program, &call[1])?);
        let (off, on) = (program.index(&call[2], 0, 0)?, program.index(&call[2], 0, 1)?);
        let depth = program.cast(&depth, DType::I64)?;
        program.emit(op, &[&indices, &on, &off, &depth])
    })
}

pub fn non_zero(_: &mut Site<'_>) -> Rule {
    single(|program, call| {
        let places = program.locate(&call[0])?;
        program.move_axis(&places, 0, 1)
    })
}
