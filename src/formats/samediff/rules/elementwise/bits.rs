//! Ops on the bits of elements.

use alloc::vec;

use super::multiply;
use crate::{
    DType,
    formats::samediff::rules::{Outputs, shaping::single_value},
    ir::{Binary, Reduce, Reduction, Reinterpret},
    ops::{Call, OpError, Program, typed::list},
};

pub(super) fn bitcast(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    Ok(vec![program.emit(Reinterpret { to: super::passing::named_dtype(call.args)? }, &[x])?])
}

/// Each eight elements give a byte, from its highest bit down. Bools are packed as they are.
pub(super) fn compare_and_pack(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, threshold] = call.exactly()?;
    let Some(bytes) = x.dims().last().filter(|&width| width % 8 == 0).map(|width| width / 8) else {
        return Err(OpError::shapes("a last dim that 8 divides", [x]));
    };
    let threshold = single_value(program, threshold, threshold.dtype())?;
    let bits = match x.dtype() {
        DType::Bool => x.clone(),
        _ => program.binary(Binary::Less, &threshold, x)?,
    };
    let bits = program.reshape_after(&bits, x.rank() - 1, &[bytes, 8])?;
    let values = multiply(program, &bits, &list(&[128, 64, 32, 16, 8, 4, 2, 1])?)?;
    Ok(vec![program.emit(Reduce::new(Reduction::Sum, 1 << x.rank(), false), &[&values])?])
}
