//! `pad`.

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
