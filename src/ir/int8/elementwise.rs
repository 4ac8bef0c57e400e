//! Quantised ops whose result has the dims of their inputs.

use bytemuck::Pod;

use super::expect;
use crate::{
    DType,
    ir::{
        Dims, Frame, Levels, OpFault, Operand, Operation, Rescale,
        elementwise::{broadcast, like_input, map_frame, zip_frame},
        operand::{push, shared_dtype},
        operation::{no_parameters, parameters},
    },
    kernels::{
        int8::softmax,
        runs::{rows, rows_mut},
    },
};

no_parameters! {
    /// Any function of 8-bit levels. Each byte of the first input picks one of the 256 elements of
    /// the second, whose dtype the result has.
    pub struct Lookup;
}

parameters! {
    /// What a [`QuantizedBinary`] does.
    pub enum Combination {
        /// `x + y`.
        Add = 0,
        /// `x - y`.
        Subtract = 1,
        /// `x·y`.
        Multiply = 2,
    }
}

parameters! {
    /// Arithmetic on two int8 inputs, which are broadcast.
    pub struct QuantizedBinary {
        /// Which.
        pub combination: Combination,
        /// Those of the inputs.
        pub zero_points: [i32; 2],
        /// For a sum or a difference, these bring the inputs to one scale, once they have been
        /// shifted left by [`HEADROOM`](Self::HEADROOM).
        pub terms: [Rescale; 2],
        /// From the sum, difference or product to the result.
        pub rescale: Rescale,
        /// Those of the result.
        pub levels: Levels,
    }
}

parameters! {
    /// The softmax along the last axis of an int8 input. The result's levels span 0 to 1.
    pub struct QuantizedSoftmax {
        /// From a difference of levels to the exponent, in steps of 2^-26.
        pub rescale: Rescale,
        /// 8 for a result of int8, or 16 for one of int16.
        pub bits: u32,
    }
}

impl Operation for Lookup {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x, table] = inputs else { return Err(OpFault::Malformed) };
        if let Some(odd) = inputs.iter().find(|it| !matches!(it.dtype, DType::I8 | DType::U8)) {
            return Err(OpFault::DType { expected: "int8 or uint8", found: odd.dtype });
        } else if table.len() != 256 {
            return Err(OpFault::Shapes("a table of 256 levels"));
        }
        push(dims, x.dims).map(|()| table.dtype)
    }
}

impl Lookup {
    pub(in crate::ir) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let table: &[u8; 256] = frame.input(1)?.first_chunk().ok_or(OpFault::Malformed)?;
        map_frame(frame, |level: u8| table[usize::from(level)])
    }
}

impl Operation for QuantizedBinary {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [_, _] = inputs else { return Err(OpFault::Malformed) };
        broadcast(inputs, dims)?;
        expect(shared_dtype(inputs)?, DType::I8).map(|()| DType::I8)
    }
}

impl QuantizedBinary {
    /// The bits by which the terms of a sum are shifted left, so that rescaling them loses little.
    pub const HEADROOM: u32 = 20;

    #[inline(always)]
    fn steps(&self, side: usize, level: i8) -> i32 {
        i32::from(level).wrapping_sub(self.zero_points[side])
    }

    /// `x + SIGN * y`.
    #[inline(always)]
    pub(super) fn sum<const SIGN: i32>(&self, x: i8, y: i8) -> i8 {
        let x = self.terms[0].apply(self.steps(0, x) << Self::HEADROOM);
        let y = self.terms[1].apply(self.steps(1, y) << Self::HEADROOM);
        self.levels.at(self.rescale.apply(x.wrapping_add(y.wrapping_mul(SIGN))))
    }

    pub(in crate::ir) fn run_sum<const SIGN: i32>(
        &self,
        frame: Frame<'_, '_>,
    ) -> Result<(), OpFault> {
        zip_frame(frame, |x, y| self.sum::<SIGN>(x, y))
    }

    pub(in crate::ir) fn run_product(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        zip_frame(frame, |x: i8, y: i8| {
            self.levels.at(self.rescale.apply(self.steps(0, x).wrapping_mul(self.steps(1, y))))
        })
    }
}

impl Operation for QuantizedSoftmax {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        expect(like_input(inputs, dims)?, DType::I8)?;
        match self.bits {
            8 => Ok(DType::I8),
            16 => Ok(DType::I16),
            _ => Err(OpFault::Malformed),
        }
    }
}

impl QuantizedSoftmax {
    pub(in crate::ir) fn run<T: Pod + TryFrom<i32>>(
        &self,
        frame: Frame<'_, '_>,
    ) -> Result<(), OpFault> {
        let width = frame.dims().last().map_or(1, |&width| width as usize);
        let (x, bits) = (frame.input::<i8>(0)?, 8 * size_of::<T>() as u32);
        for (row, out) in rows(x, width).zip(rows_mut(frame.output::<T>()?, width)) {
            for (out, steps) in out.iter_mut().zip(softmax(self.rescale, row, bits)) {
                let level = steps.min((1 << bits) - 1) - (1 << (bits - 1));
                *out = level.try_into().or(Err(OpFault::Malformed))?;
            }
        }
        Ok(())
    }
}
