//! What a rule is asked to do.

use super::{Args, OpError, Tensor};

/// One use of an op: its inputs and arguments.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'a> {
    /// The inputs, in order.
    pub inputs: &'a [Tensor],
    /// The arguments.
    pub args: &'a Args,
    /// Whether the op was named by a legacy spelling, under which some read other arguments.
    pub is_legacy: bool,
}

impl<'a> Call<'a> {
    /// The inputs, of which there must be `N`.
    ///
    /// # Errors
    /// [`OpError::InputCount`] if there are more or fewer.
    pub fn exactly<const N: usize>(&self) -> Result<&'a [Tensor; N], OpError> {
        self.between(N).map(|(required, _)| required)
    }

    /// The first `N` inputs and the optional ones after them, up to `max` in all.
    ///
    /// # Errors
    /// [`OpError::InputCount`] if there are more or fewer.
    pub fn between<const N: usize>(
        &self,
        max: usize,
    ) -> Result<(&'a [Tensor; N], &'a [Tensor]), OpError> {
        let found = self.inputs.len();
        let split = self.inputs.split_first_chunk().filter(|_| found <= max);
        split.ok_or(OpError::InputCount { min: N, max, found })
    }
}
