//! What a product does to its sums while they are still in the cache.

use crate::{
    DType,
    kernels::Number,
    ops::{Io, program::Activation},
};

/// Biases to add along the columns, in order, and then an activation, which only `f32` has.
#[derive(Clone, Copy)]
pub(crate) struct Finish<'a, T> {
    pub(super) biases: [Option<&'a [T]>; 2],
    pub(super) activation: Option<Activation>,
}

impl<'a, T: Number> Finish<'a, T> {
    pub const NOTHING: Self = Self { biases: [None; 2], activation: None };

    /// An op's own bias, and then whatever has been fused into its step.
    #[inline]
    pub(super) fn of_step(io: &Io<'a>, own_bias: Option<&'a [T]>) -> Self {
        let (bias, activation) = if T::DTYPE == DType::F32 { io.epilogue() } else { (None, None) };
        Self { biases: [own_bias, bias.map(bytemuck::cast_slice)], activation }
    }

    /// Finishes one row of sums.
    pub(super) fn apply(&self, row: &mut [T]) {
        for bias in self.biases.into_iter().flatten() {
            row.iter_mut().zip(bias).for_each(|(sum, &bias)| *sum = sum.plus(bias));
        }
        match self.activation.filter(|_| T::DTYPE == DType::F32) {
            Some(Activation::Clamp { low, high }) => {
                for sum in bytemuck::cast_slice_mut::<T, f32>(row) {
                    *sum = sum.clamped(low, high);
                }
            }
            Some(Activation::Scale(factor)) => {
                bytemuck::cast_slice_mut::<T, f32>(row).iter_mut().for_each(|sum| *sum *= factor);
            }
            Some(Activation::InPlace(activate)) => activate(bytemuck::cast_slice_mut(row)),
            None => {}
        }
    }
}
