//! A product as a step of a program.

use super::{Contraction, Finish, Operand, Shared};
use crate::{
    NdArray,
    array::{Element, Window},
    ops::{
        Io, OpError, Program, Read, Tensor, Write,
        math::Number,
        program::{Role, Strided},
        working::common,
    },
};

/// The sums of products over the depth that two tensors share, plus a bias with an element for each
/// column. The caller has checked that the depths are equal and that the batch dims broadcast.
pub(crate) fn product(
    program: &mut Program<'_>,
    [left, right]: [&Tensor; 2],
    shared: Shared,
    bias: Option<&Tensor>,
) -> Result<Tensor, OpError> {
    let dtype = common(left.dtype(), right.dtype());
    let dtype = bias.map_or(dtype, |bias| common(dtype, bias.dtype()));
    let dtype = with_number!(dtype, T => T::DTYPE);

    let [batch, _, columns] = shared.of_right(right.dims());
    let mut left_dims = left.dims().to_vec();
    left_dims.iter_mut().zip(batch).filter(|(dim, _)| **dim == 1).for_each(|(dim, &to)| *dim = to);
    let dims = [&left_dims[..left.rank() - shared.depth], columns].concat();
    let result = Window::dense(dtype, &dims)?;
    if result.is_empty() {
        return Ok(NdArray::zeros(dtype, &dims)?.into());
    }
    program.check_room::<u8>(result.layout().byte_len() as u64)?;

    let left = match left.window().strides().iter().any(|&stride| stride < 0) {
        true => program.copy(left, dtype)?,
        false => program.cast(left, dtype)?,
    };
    let left = left.broadcast(&left_dims)?;
    let bias = bias.map(|bias| program.dense(bias, dtype)).transpose()?;
    let width: i64 = columns.iter().product();
    let (contraction, right) = Contraction::new(program, left.window(), right, shared)?;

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
    program.reshape(&result, &dims)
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
        let operands = [Operand::<T>::of(io.source(left))?, Operand::of(io.source(right))?];
        let bias = self.bias.map(|bias| io.source(bias).run_of()).transpose()?;
        let result = io.target(self.result).into_run()?;
        self.contraction.run(operands, result, &Finish::of_step(io, bias));
        Ok(())
    }
}
