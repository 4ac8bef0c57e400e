//! What every typed op provides.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::{Dims, OpFault, Operand};
use crate::DType;

/// A typed op and its shape rule. Its bytes are its stored form, so a change to its fields or to
/// the numbers of its variants is a change to the image format.
pub(crate) trait Operation: NoUninit + CheckedBitPattern {
    /// The number of results.
    const OUTPUTS: usize = 1;

    /// The first of the inputs whose elements the shape rule reads.
    const PLANNED_FROM: usize = usize::MAX;

    /// Whether the result has the very bytes of the first input.
    const IS_RELABELLING: bool = false;

    /// Checks the inputs, appends the dims of one result to the empty `dims`, and gives its dtype.
    fn infer(
        &self,
        inputs: &[Operand<'_>],
        output: usize,
        dims: &mut Dims,
    ) -> Result<DType, OpFault>;

    /// The bytes of scratch that the portable kernel needs, for inputs that passed the shape rule
    /// and a result that has elements.
    fn scratch(&self, _inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        Ok(0)
    }

    /// Whether some elements make the kernel fail, when its result has this dtype.
    fn can_fail(&self, _dtype: DType) -> bool {
        false
    }

    /// The whole shape rule: [`infer`](Self::infer), and the checks that every result must pass.
    fn infer_valid(
        &self,
        inputs: &[Operand<'_>],
        output: usize,
        dims: &mut Dims,
    ) -> Result<DType, OpFault> {
        dims.clear();
        if output >= Self::OUTPUTS {
            return Err(OpFault::Malformed);
        }
        let dtype = self.infer(inputs, output, dims)?;
        check_dims(dims).map(|()| dtype)
    }
}

#[inline(never)]
pub(super) fn check_dims(dims: &[i64]) -> Result<(), OpFault> {
    // The whole check is slow on a 32-bit core. A few short axes cannot fail it.
    if dims.len() <= 4 && dims.iter().all(|&dim| dim as u64 >> 15 == 0) {
        return Ok(());
    }
    Ok(crate::shape::strides::check_dims(dims)?)
}

/// Declares the parameters of an op as plain data that can be stored and checked.
macro_rules! parameters {
    ($(#[$meta:meta])* pub struct $($rest:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, bytemuck::NoUninit, bytemuck::CheckedBitPattern)]
        #[repr(C)]
        pub struct $($rest)*
    };
    ($(#[$meta:meta])* pub enum $name:ident { $($variants:tt)* }) => {
        parameters! { $(#[$meta])* pub enum $name as u32 { $($variants)* } }
    };
    ($(#[$meta:meta])* pub enum $name:ident as $repr:ident { $($variants:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::NoUninit, bytemuck::CheckedBitPattern)]
        #[non_exhaustive]
        #[repr($repr)]
        pub enum $name { $($variants)* }
    };
}

/// Declares an op that has no parameters.
macro_rules! no_parameters {
    ($(#[$meta:meta])* pub struct $name:ident;) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name;
    };
}

pub(crate) use {no_parameters, parameters};
