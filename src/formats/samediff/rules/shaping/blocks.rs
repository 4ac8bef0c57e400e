//! Moving blocks of cells between the spatial axes and the batch.

use alloc::{vec, vec::Vec};

use super::operands::value_or;
use crate::{
    formats::samediff::rules::Outputs,
    ir::{BatchToSpace, Border, Pad, SpaceToBatch},
    ops::{Call, OpError, Program, Tensor},
};

/// The widths before and after each spatial axis.
fn margins([x, sides, margins]: &[Tensor; 3]) -> Result<Vec<i64>, OpError> {
    if margins.dims() != [sides.len() as i64, 2] || sides.len() >= x.rank() {
        let expected = "an axis after the batch, and two margins, for each side of a block";
        return Err(OpError::shapes(expected, [x, sides, margins]));
    }
    margins.ints()
}

pub(super) fn space_to_batch(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let inputs @ [x, sides, _] = call.exactly()?;
    let mut widths = [vec![0, 0], margins(inputs)?].concat();
    widths.resize(2 * x.rank(), 0);
    let widths = crate::NdArray::from_vec(&[x.rank() as i64, 2], widths)?.into();
    let (zero, sides) = (value_or(program, None, 0., x.dtype())?, program.as_list(sides)?);
    let padded = program.emit(Pad { border: Border::Constant }, &[x, &zero, &widths])?;
    Ok(vec![program.emit(SpaceToBatch, &[&padded, &sides])?])
}

pub(super) fn batch_to_space(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let inputs @ [x, sides, _] = call.exactly()?;
    let (crops, sides) = (margins(inputs)?, program.as_list(sides)?);
    let mut y = program.emit(BatchToSpace, &[x, &sides])?;
    for (axis, &[before, after]) in (1..).zip(crops.as_chunks().0) {
        if before < 0 || after < 0 || before > y.dims()[axis] - after {
            return Err(OpError::argument("a pair of crops", [before, after], "within the axis"));
        } else if before + after > 0 {
            y = program.narrow(&y, axis, (before, (after > 0).then_some(-after)))?;
        }
    }
    Ok(vec![y])
}
