//! Real numbers as 8-bit levels, and the ops that convert between the two.

use super::{
    Dims, Frame, OpFault, Operand, Operation, elementwise::like_input, int8::expect,
    operation::parameters,
};
use crate::DType;

/// What the levels of a quantised value stand for: `scale * (level - zero_point)`.
///
/// ```
/// use shapetrie::ir::Quantization;
///
/// let halves = Quantization { scale: 0.5, zero_point: -10 };
/// assert_eq!([1.3, -200.].map(|real| halves.quantize(real)), [-7, -128]);
/// assert_eq!(halves.dequantize(-7), 1.5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Quantization {
    /// The distance between two levels.
    pub scale: f32,
    /// The level that stands for 0.
    pub zero_point: i32,
}

impl Quantization {
    /// The nearest int8 level, with halves rounded away from zero. NaN gives the zero point.
    pub fn quantize(self, real: f32) -> i8 {
        let steps = libm::roundf(real / self.scale) as i32;
        steps.saturating_add(self.zero_point).clamp(i8::MIN.into(), i8::MAX.into()) as i8
    }

    /// The number that a level stands for.
    pub fn dequantize(self, level: i32) -> f32 {
        self.scale * level.wrapping_sub(self.zero_point) as f32
    }
}

parameters! {
    /// [Quantises](Quantization::quantize) each element of an `f32` input.
    pub struct Quantize {
        /// That of the result.
        pub to: Quantization,
    }
}

parameters! {
    /// [Dequantises](Quantization::dequantize) each element of an int8 input.
    pub struct Dequantize {
        /// That of the input.
        pub from: Quantization,
    }
}

impl Operation for Quantize {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        expect(like_input(inputs, dims)?, DType::F32).map(|()| DType::I8)
    }
}

impl Quantize {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        super::elementwise::map_frame(frame, |real| self.to.quantize(real))
    }
}

impl Operation for Dequantize {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        expect(like_input(inputs, dims)?, DType::I8).map(|()| DType::F32)
    }
}

impl Dequantize {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        super::elementwise::map_frame(frame, |level: i8| self.from.dequantize(level.into()))
    }
}
