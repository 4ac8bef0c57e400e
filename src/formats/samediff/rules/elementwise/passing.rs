//! Ops that pass values on, convert them or only check them.

use alloc::{
    string::{String, ToString},
    vec,
    vec::Vec,
};

use crate::{
    DType,
    array::engine::Source,
    ir::{Select, Unary},
    match_dtype,
    ops::{Args, Call, OpError, Program, Read, Tensor, program::Strided},
};

pub(super) fn identity(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    Ok(call.exactly::<1>()?.to_vec())
}

pub(super) fn identity_n(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    Ok(call.inputs.to_vec())
}

/// `y`, in the dtype of `x` and the dims of both.
pub(super) fn second(program: &mut Program<'_>, x: &Tensor, y: &Tensor) -> Result<Tensor, OpError> {
    let y = program.cast(y, x.dtype())?;
    match y.rank() {
        0 => program.broadcast_like(&y, x),
        _ => program
            .emit(Select, &[x, &y, &Tensor::scalar(false)?])
            .map_err(|error| error.about([x, &y])),
    }
}

pub(super) fn cast_dtype(_: &[DType], args: &Args, _: usize) -> Option<DType> {
    match args.ints.first() {
        Some(&code) => DType::from_code(code.try_into().ok()?).ok(),
        None => args.dtypes.first().copied(),
    }
}

pub(super) fn cast(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    Ok(vec![program.cast(x, named_dtype(call.args)?)?])
}

/// The dtype that a cast is to.
pub(super) fn named_dtype(args: &Args) -> Result<DType, OpError> {
    match cast_dtype(&[], args, 0) {
        Some(dtype) => Ok(dtype),
        None => Err(OpError::argument("the dtype", args.int(0)?, "the number of a dtype")),
    }
}

pub(super) fn noop(_: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    Ok(vec![Tensor::scalar(false)?])
}

/// How many of its inputs a failed `Assert` shows, and how much of each.
const SHOWN_INPUTS: usize = 16;
const SHOWN_ELEMENTS: usize = 8;
const SHOWN_CHARS: usize = 256;

enum Shown {
    Text(String),
    Data(Read<Strided>),
}

pub(super) fn assert(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([condition], details) = call.between(usize::MAX)?;
    if condition.text().is_some() {
        return Err(OpError::Strings);
    } else if condition.is_empty() {
        return Err(OpError::shapes("a condition with an element", [condition]));
    }
    let mut step = program.step();
    let condition = step.read::<bool>(condition)?;
    let show = |detail: &Tensor| match detail.text() {
        Some(text) => Shown::Text(text.chars().take(SHOWN_CHARS).collect()),
        None => Shown::Data(step.read_strided(detail)),
    };
    let details: Vec<Shown> = details.iter().take(SHOWN_INPUTS).map(show).collect();
    let [] = step.run(move |io| {
        if io.read(condition)[0] {
            return Ok(());
        }
        let print = |detail: &Shown| match detail {
            Shown::Text(text) => Ok(text.clone()),
            &Shown::Data(data) => first_elements(io.source(data)),
        };
        let parts = details.iter().map(print).collect::<Result<Vec<_>, _>>()?;
        Err(OpError::Assertion { message: parts.join(" ") })
    })?;
    noop(call, program)
}

/// Passes `x` on, unless an element is NaN or infinite.
pub(super) fn check_finite(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x], message) = call.between(2)?;
    if x.text().is_some() {
        return Err(OpError::Strings);
    }
    let message = message.first().and_then(Tensor::text).unwrap_or_default();
    let message: String = message.chars().take(SHOWN_CHARS).collect();
    let are_finite = program.unary(Unary::IsFinite, x)?;
    let mut step = program.step();
    let are_finite = step.read::<bool>(&are_finite)?;
    let [] = step.run(move |io| match io.read(are_finite).iter().position(|&is_so| !is_so) {
        Some(place) => {
            let message = alloc::format!("{message} (element {place} is not finite)");
            Err(OpError::Assertion { message })
        }
        None => Ok(()),
    })?;
    Ok(vec![x.clone()])
}

fn first_elements(source: Source<'_>) -> Result<String, OpError> {
    let layout = source.layout();
    let mut elements = Vec::new();
    for place in 0..layout.len().min(SHOWN_ELEMENTS) as i64 {
        let descend = |(place, at), (dim, stride)| (place / dim, at + place % dim * stride);
        let (_, at): (i64, i64) =
            layout.axes().rev().fold((place, source.offset() as i64), descend);
        elements.push(match_dtype!(layout.dtype(),
            T => source.memory::<T>()?[at as usize].to_string(), _ => String::new()));
    }
    if layout.len() > SHOWN_ELEMENTS {
        elements.push("...".into());
    }
    Ok(alloc::format!("[{}]", elements.join(" ")))
}
