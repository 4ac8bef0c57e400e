//! Products of matrices.

use super::common::{expect_same_dtype, real, widened, with};
use crate::{
    formats::onnx::{
        site::Site,
        step::{Outcome, Rule, like_input},
    },
    ir::{Binary, Product},
    ops::{OpError, Program, Tensor},
};

/// The operands of NumPy's `matmul` as a [`Product`] takes them, and the number of batch axes.
pub fn arranged(program: &mut Program<'_>, [a, b]: [&Tensor; 2]) -> Outcome<([Tensor; 2], u32)> {
    if b.rank() <= 2 || a.rank() == 0 {
        return Ok(([a.clone(), b.clone()], 0));
    }
    let batch = a.rank().max(b.rank()) - 2;
    let a = program.expand(a, 0..batch - a.rank().saturating_sub(2))?;
    Ok(([a, program.expand(b, 0..batch + 2 - b.rank())?], batch as u32))
}

/// A factor or bias of a product. A host converts narrow weights as it packs them, so that it
/// need not keep a wide copy too.
pub fn factor(program: &mut Program<'_>, x: &Tensor) -> Outcome {
    if program.target().is_host() { Ok(x.clone()) } else { widened(program, x) }
}

/// NumPy's `matmul`.
pub fn multiply(program: &mut Program<'_>, [a, b]: [&Tensor; 2]) -> Outcome {
    expect_same_dtype([a, b])?;
    let factors = [&factor(program, a)?, &factor(program, b)?];
    let ([left, right], batch) = arranged(program, factors)?;
    program
        .emit(Product { batch, ..Product::MATRICES }, &[&left, &right])
        .map_err(|it| it.about([a, b]))
}

pub fn matmul(_: &mut Site<'_>) -> Rule {
    like_input(|program, call| multiply(program, [&call[0], &call[1]]))
}

pub fn gemm(site: &mut Site<'_>) -> Rule {
    let [alpha, beta] = ["alpha", "beta"].map(|name| f64::from(site.float(name).unwrap_or(1.)));
    let is_turned = ["transA", "transB"].map(|name| site.int(name).is_some_and(|it| it != 0));
    like_input(move |program, call| {
        expect_same_dtype(call.given())?;
        if call[1].rank() != 2 {
            return Err(OpError::shapes("a matrix as the second input", [&call[1]]));
        }
        let mut turned = |index: usize| match factor(program, &call[index])? {
            x if is_turned[index] && x.rank() >= 2 => {
                program.move_axis(&x, x.rank() - 1, x.rank() - 2)
            }
            x => Ok(x),
        };
        let (a, b) = (turned(0)?, turned(1)?);
        let addend = call.get(2).filter(|_| beta != 0.);
        if let Some(bias) =
            addend.filter(|it| (alpha, beta) == (1., 1.) && it.dims() == &b.dims()[1..])
        {
            let bias = factor(program, bias)?;
            return program.emit(Product::MATRICES, &[&a, &b, &bias]);
        }
        let product = program.emit(Product::MATRICES, &[&a, &b])?;
        let product = scaled(program, &product, alpha)?;
        let Some(addend) = addend else { return Ok(product) };
        let addend = scaled(program, addend, beta)?;
        let sum = program.binary(Binary::Add, &product, &addend)?;
        let misfit =
            || OpError::shapes("an addend that stretches to the product", [&addend, &product]);
        if sum.dims() == product.dims() { Ok(sum) } else { Err(misfit()) }
    })
}

fn scaled(program: &mut Program<'_>, x: &Tensor, factor: f64) -> Outcome {
    if factor == 1. {
        return Ok(x.clone());
    }
    let x = real(program, x)?;
    with(program, Binary::Multiply, &x, factor)
}
