//! From indices along one axis to places in a whole tensor.

use super::{
    Dims, Frame, Negatives, OpFault, Operand, Operation,
    gather::Indices,
    operand::{count, push},
    operation::parameters,
};
use crate::{
    DType,
    kernels::runs::{divide, rows_mut},
};

parameters! {
    /// For each element of the first input, a row-major place in a tensor whose dims the second
    /// lists: the element's own place, but with its value as the index along one axis.
    ///
    /// With these, a gather or a scatter on the flattened tensor works element by element.
    pub struct ElementPlaces {
        /// That axis.
        pub axis: u32,
        /// What an index below zero means.
        pub negatives: Negatives,
    }
}

impl Operation for ElementPlaces {
    const PLANNED_FROM: usize = 1;

    fn can_fail(&self, _: DType) -> bool {
        true
    }

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [indices, whole] = inputs else { return Err(OpFault::Malformed) };
        let whole = whole.ints()?;
        Indices::of(indices)?;
        indices.dim(self.axis)?;
        crate::shape::strides::check_dims(whole)?;
        let is_within = |(axis, (own, dim))| axis == self.axis || own <= dim;
        if whole.len() != indices.dims.len()
            || !(0..).zip(indices.dims.iter().zip(whole)).all(is_within)
        {
            return Err(OpFault::Shapes(
                "indices of the input's rank, within it on the other axes",
            ));
        }
        push(dims, indices.dims).map(|()| DType::I64)
    }
}

impl ElementPlaces {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let [indices, whole] = frame.inputs else { return Err(OpFault::Malformed) };
        let (whole, axis) = (whole.ints()?, self.axis as usize);
        let (Some([dim, finer @ ..]), [outer @ .., width], Some(&last)) =
            (whole.get(axis..), indices.dims, whole.last())
        else {
            return Err(OpFault::Malformed);
        };
        let (indices, axis_step) = (Indices::of(indices)?, count(finer));
        for (line, places) in rows_mut(frame.output::<i64>()?, *width as usize).enumerate() {
            let (mut rest, mut start, mut step) = (line, 0_usize, last as usize);
            for (own, (&len, &dim)) in outer.iter().zip(whole).enumerate().rev() {
                let position;
                (rest, position) = divide(rest, len as usize);
                start =
                    start.wrapping_add(if own == axis { 0 } else { position.wrapping_mul(step) });
                step = step.wrapping_mul(dim as usize);
            }
            for (column, place) in places.iter_mut().enumerate() {
                let index =
                    self.negatives.resolve(indices.get(line * *width as usize + column)?, *dim)?;
                let along = if finer.is_empty() { 0 } else { column };
                *place =
                    start.wrapping_add(along).wrapping_add(index.wrapping_mul(axis_step)) as i64;
            }
        }
        Ok(())
    }
}
