//! Copying many blocks of the same layout, whatever their dtype.

use crate::{
    ArrayError, Order,
    array::{
        Window,
        engine::{self, Existing, Source},
    },
    match_dtype,
};

/// The first block of a step's result and of a source. Both have the same dims and the offset 0.
pub(super) struct Blocks {
    pub to: Window,
    pub from: Window,
}

impl Blocks {
    /// Copies a block for each pair of shifts, the result's and then the source's.
    pub fn transfer(
        &self,
        mut result: Existing<'_>,
        source: Source<'_>,
        shifts: &mut dyn Iterator<Item = (isize, isize)>,
    ) -> Result<(), ArrayError> {
        let (dtype, len) = (self.to.dtype(), self.to.len());
        // Rows and single elements are too short to be worth planning a loop for.
        if self.to.is_contiguous(Order::RowMajor) && self.from.is_contiguous(Order::RowMajor) {
            return match_dtype!(dtype, T => {
                let (result, memory) = (result.into_run::<T>()?, source.memory::<T>()?);
                for (to, from) in shifts {
                    let from = source.offset().wrapping_add_signed(from);
                    result[to as usize..][..len].copy_from_slice(&memory[from..][..len]);
                }
                Ok(())
            }, _ => Err(ArrayError::Strings { dtype }));
        }
        for (to, from) in shifts {
            engine::copy(result.through(&self.to, to)?.into(), source.through(&self.from, from)?)?;
        }
        Ok(())
    }
}
