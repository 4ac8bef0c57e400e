//! A product as a step of a program.

use super::{Contraction, Finish, Job, Perform, working};
use crate::{
    NdArray,
    array::Window,
    ir::{Binary, Clamp, Product},
    kernels::{Number, product::Factor, walk::MAX_LEVELS},
    ops::{
        Io, OpError, Program, Read, Tensor, Write,
        program::{Role, Strided},
    },
};

impl Perform for Product {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        let factors = [job.inputs[0], job.inputs[1]];
        product(program, (self, job.dims), factors, job.inputs.get(2).copied())
    }
}

/// Applies an op's own clamp. A plan fuses it into the product before it.
pub(super) fn clamped(
    program: &mut Program<'_>,
    sums: Tensor,
    clamp: Clamp,
) -> Result<Tensor, OpError> {
    if clamp == Clamp::NONE {
        return Ok(sums);
    } else if sums.dtype() == crate::DType::F32 {
        return program.emit(clamp, &[&sums]);
    }
    let bound =
        |program: &mut Program<'_>, bound: f32| program.cast(&Tensor::scalar(bound)?, sums.dtype());
    let (low, high) = (bound(program, clamp.low)?, bound(program, clamp.high)?);
    let raised = program.binary(Binary::Maximum, &sums, &low)?;
    program.binary(Binary::Minimum, &raised, &high)
}

/// A product of strided factors that fit each other, and whose result has these dims.
pub(super) fn product(
    program: &mut Program<'_>,
    (&op, dims): (&Product, &[i64]),
    [left, right]: [&Tensor; 2],
    bias: Option<&Tensor>,
) -> Result<Tensor, OpError> {
    let (dtype, batch) = (working(left.dtype()), op.batch as usize);
    let stretched = |factor: &Tensor| [&dims[..batch], &factor.dims()[batch..]].concat();
    let result = Window::dense(dtype, dims)?;
    if result.is_empty() {
        return Ok(NdArray::zeros(dtype, dims)?.into());
    }
    program.check_room::<u8>(result.layout().byte_len() as u64)?;

    let left = match left.window().strides().iter().any(|&stride| stride < 0) {
        true => program.copy(left, dtype)?,
        false => program.cast(left, dtype)?,
    };
    let (mut left, mut right) = (left.broadcast(&stretched(&left))?, right.clone());
    if left.rank().max(right.rank()) > MAX_LEVELS {
        left = program.dense(&left, dtype)?;
        right = program.dense(&right.broadcast(&stretched(&right))?, dtype)?;
    }
    let bias = bias.map(|bias| program.dense(bias, dtype)).transpose()?;
    let width: i64 = op.of_right(right.dims())[2].iter().product();
    let (contraction, right) = Contraction::new(program, left.window(), &right, op)?;

    let mut step = program.step();
    step.cannot_fail();
    step.set_role(Role::Linear);
    let keys = Keys {
        contraction,
        operands: [step.read_strided(&left), step.read_strided(&right)],
        bias: bias.map(|bias| step.read_strided(&bias)),
        result: step.write_as(dtype, &[result.len() as i64 / width, width])?,
    };
    let multiply = with_number!(dtype, T => Keys::multiply::<T> as fn(&Keys, &Io<'_>) -> _);
    let [result] = step.run(move |io| multiply(&keys, io))?;
    let sums = program.reshape(&result, dims)?;
    clamped(program, sums, op.clamp)
}

struct Keys {
    contraction: Contraction,
    operands: [Read<Strided>; 2],
    bias: Option<Read<Strided>>,
    result: Write<Strided>,
}

impl Keys {
    fn multiply<T: Number>(&self, io: &Io<'_>) -> Result<(), OpError> {
        let [left, right] = self.operands;
        let operands = [Factor::<T>::of(io.source(left))?, Factor::of(io.source(right))?];
        let bias = self.bias.map(|bias| io.source(bias).run_of()).transpose()?;
        let result = io.target(self.result).into_run()?;
        self.contraction.run(operands, result, &Finish::of_step(io, bias));
        Ok(())
    }
}
