//! Finding the elements that are not zero, whose number only a run can tell.

use super::{OpError, Program, Tensor};
use crate::DType;

impl Program<'_> {
    /// The index of each such element in row-major sequence, as `[count, rank]`.
    pub(crate) fn locate(&mut self, condition: &Tensor) -> Result<Tensor, OpError> {
        let condition = self.dense(condition, DType::Bool)?;
        let count = condition.to_array()?.iter::<bool>()?.filter(|&is_met| is_met).count();
        let dims = condition.dims().to_vec();
        let mut step = self.step();
        let (condition, y) = (
            step.read::<bool>(&condition)?,
            step.write::<i64>(&[count as i64, dims.len() as i64])?,
        );
        let [y] = step.run(move |io| {
            let places = (0..).zip(io.read(condition)).filter(|&(_, &is_met)| is_met);
            for (index, (mut place, _)) in io.write(y).chunks_exact_mut(dims.len()).zip(places) {
                for (coordinate, dim) in index.iter_mut().zip(&dims).rev() {
                    (*coordinate, place) = (place % dim, place / dim);
                }
            }
            Ok(())
        })?;
        Ok(y)
    }
}
