//! Dot-product attention, whose arrays have features before time.

use alloc::{vec, vec::Vec};

use super::{
    matmul::{multiply, scaled, transposed},
    product,
};
use crate::{
    formats::samediff::rules::{
        elementwise::{self, add, constant, subtract},
        normalization::softmax,
    },
    ir::Product,
    ops::{Args, Call, OpError, Program, Tensor, working::is_float},
};

/// What is taken off the score of a key whose mask is 0.
const MASKED: f64 = 1e9;

pub(super) fn single(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (inputs @ [q, k, v], mask) = call.between(4)?;
    let fits = match (q.dims(), k.dims(), v.dims()) {
        (
            [batch @ .., features, _],
            [k_batch @ .., k_features, keys],
            [v_batch @ .., _, values],
        ) => {
            matches!(batch.len(), 1 | 2)
                && (batch, batch, features, keys) == (k_batch, v_batch, k_features, values)
        }
        _ => false,
    };
    if !fits {
        let expected = "queries [b, (h), f, Tq], keys [b, (h), f, Tk] and values [b, (h), fv, Tk]";
        return Err(OpError::shapes(expected, inputs));
    }
    check_floats(inputs)?;
    let (q, v) = (transposed(program, q)?, transposed(program, v)?);
    let [mixed, weights] = attend(program, call.args, [&q, k, &v], mask.first())?;
    outputs(program, call.args, [&mixed, &weights])
}

pub(super) fn multi_head(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let (inputs @ [q, k, v, wq, wk, wv, wo], mask) = call.between(8)?;
    let joined = match inputs.each_ref().map(Tensor::dims) {
        [
            &[b, qi, _],
            &[kb, ki, tk],
            &[vb, vi, tv],
            &[h, p, wqi],
            wk,
            &[vh, vp, wvi],
            &[joined, _],
        ] if (b, b, tk, qi, vi) == (kb, vb, tv, wqi, wvi)
            && wk == [h, p, ki]
            && (h, joined) == (vh, vh * vp) =>
        {
            joined
        }
        _ => {
            let expected =
                "inputs [b, in, T], projections [h, p, in] and output weights [h * p, out]";
            return Err(OpError::shapes(expected, inputs));
        }
    };
    check_floats(inputs)?;
    // From [b, T, h, p].
    let mut project = |x: &Tensor, weights: &Tensor, order: [usize; 4]| {
        let (x, weights) = (transposed(program, x)?, program.move_axis(weights, 2, 0)?);
        let projected = product(program, [&x, &weights], Product::MATRICES, None)?;
        program.permute(&projected, order)
    };
    let (q, k, v) = (
        project(q, wq, [0, 2, 1, 3])?,
        project(k, wk, [0, 2, 3, 1])?,
        project(v, wv, [0, 2, 1, 3])?,
    );
    let [heads, weights] = attend(program, call.args, [&q, &k, &v], mask.first())?;
    let heads = program.move_axis(&heads, 2, 1)?;
    let heads = program.reshape_after(&heads, 2, &[joined])?;
    let mixed = multiply(program, &heads, wo)?;
    outputs(program, call.args, [&mixed, &weights])
}

fn check_floats(inputs: &[Tensor]) -> Result<(), OpError> {
    match inputs.iter().map(Tensor::dtype).find(|&dtype| !is_float(dtype)) {
        Some(found) => Err(OpError::DType { expected: "floats", found }),
        None => Ok(()),
    }
}

/// From `[.., Tq, f]`, `[.., f, Tk]` and `[.., Tk, fv]`, the mixed values `[.., Tq, fv]` and the
/// weights `[.., Tq, Tk]`. This way round, the softmax is along rows.
fn attend(
    program: &mut Program<'_>,
    args: &Args,
    [q, k, v]: [&Tensor; 3],
    mask: Option<&Tensor>,
) -> Result<[Tensor; 2], OpError> {
    let [features, keys] = [2, 1].map(|back| k.dims()[k.rank() - back]);
    let mut scores = multiply(program, q, k)?;
    if args.int_or(0, 0) != 0 && features > 0 {
        scores = scaled(program, &scores, 1. / libm::sqrt(features as f64))?;
    }
    if let Some(mask) = mask {
        if mask.dims() != [k.dims()[0], keys] {
            return Err(OpError::shapes("a mask [b, Tk]", [mask]));
        }
        let mask = program.cast(mask, scores.dtype())?;
        let (one, masked) =
            (constant(program, 1., mask.dtype())?, constant(program, MASKED, mask.dtype())?);
        let lacking = subtract(program, &mask, &one)?;
        let penalty = elementwise::multiply(program, &lacking, &masked)?;
        let penalty = program.expand(&penalty, 1..scores.rank() - 1)?;
        scores = add(program, &scores, &penalty)?;
    }
    let weights = softmax(program, &scores, -1)?;
    Ok([multiply(program, &weights, v)?, weights])
}

fn outputs(
    program: &mut Program<'_>,
    args: &Args,
    [result, weights]: [&Tensor; 2],
) -> Result<Vec<Tensor>, OpError> {
    let mut outputs = vec![transposed(program, result)?];
    if args.int_or(1, 0) != 0 {
        outputs.push(transposed(program, weights)?);
    }
    Ok(outputs)
}
