//! `pad` and `mirror_pad`.

use alloc::{vec, vec::Vec};

use super::operands::value_or;
use crate::{
    ir::{Border, Pad},
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn pad(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x, widths], value) = call.between(3)?;
    let (border, value) = match call.args.int_or(0, 0) {
        0 => (Border::Constant, value.first()),
        1 => (Border::Reflect, None),
        2 => (Border::Symmetric, None),
        mode => return Err(OpError::argument("the padding mode", mode, "0, 1 or 2")),
    };
    let value = value_or(program, value, call.args.float_or(0, 0.), x.dtype())?;
    let widths = program.as_list(widths)?;
    Ok(vec![program.emit(Pad { border }, &[x, &value, &widths])?])
}

pub(super) fn mirror_pad(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x, widths] = call.exactly()?;
    let border = match call.args.int(0)? {
        0 => Border::Reflect,
        1 => Border::Symmetric,
        mode => return Err(OpError::argument("the padding mode", mode, "0 or 1")),
    };
    let (unused, widths) = (value_or(program, None, 0., x.dtype())?, program.as_list(widths)?);
    // The two paddings of a vector need not be a row of a matrix.
    let widths = program.expand(&widths, 0..usize::from(widths.rank() == 1))?;
    Ok(vec![program.emit(Pad { border }, &[x, &unused, &widths])?])
}
