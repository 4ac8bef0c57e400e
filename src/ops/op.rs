//! The description of an op.

use alloc::vec::Vec;

use super::{Args, Call, OpClass, OpError, Program, Tensor, working::is_float};
use crate::DType;

/// An op's shape rule, which also sets out its kernel. See the [module](crate::ops#writing-an-op).
///
/// It gives the outputs in any dtype; they are then converted as the op [yields](Yields).
pub type Rule = fn(&Call<'_>, &mut Program<'_>) -> Result<Vec<Tensor>, OpError>;

/// An operation: its names, its [`Rule`] and the dtype of its outputs.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    /// The canonical name of the custom op, then its aliases. Empty if it is a legacy op only.
    pub(crate) names: &'static [&'static str],
    pub(crate) legacy: &'static [(OpClass, i64, &'static str)],
    pub(crate) rule: Rule,
    yields: Yields,
    pub(crate) is_pure: bool,
    pub(crate) takes_strings: bool,
}

/// The dtype of an op's outputs, which a graph file states without knowing any shape.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Yields {
    /// That of this input.
    Input(usize),
    /// That of input 0 if it is a float, and otherwise `f32`.
    Float,
    /// Always this one.
    Fixed(DType),
    /// For each output, that of the input at the same place.
    Mirrored,
    /// What a function makes of the inputs' dtypes, the arguments and the output's index. Where it
    /// gives `None`, the output stays as the rule made it.
    Computed(fn(&[DType], &Args, usize) -> Option<DType>),
}

impl Op {
    /// A custom op with a canonical name and any aliases, whose outputs have the dtype of input 0.
    pub const fn new(names: &'static [&'static str], rule: Rule) -> Self {
        let yields = Yields::Input(0);
        Self { names, legacy: &[], rule, yields, is_pure: true, takes_strings: false }
    }

    /// Sets the class, number and name under which graphs refer to this as a legacy op.
    #[must_use]
    pub const fn legacy(self, legacy: &'static [(OpClass, i64, &'static str)]) -> Self {
        Self { legacy, ..self }
    }

    /// Sets the dtype of the outputs.
    #[must_use]
    pub const fn yielding(self, yields: Yields) -> Self {
        Self { yields, ..self }
    }

    /// Says that equal inputs may give other outputs, as with random ops. Its steps then run every
    /// time, even where all that they read is constant.
    #[must_use]
    pub const fn impure(self) -> Self {
        Self { is_pure: false, ..self }
    }

    /// Lets the messages of an `Assert` through.
    pub(crate) const fn taking_strings(self) -> Self {
        Self { takes_strings: true, ..self }
    }

    /// The canonical name, or the first legacy name of an op that has none.
    pub fn name(&self) -> &'static str {
        self.spelling().name()
    }

    /// The dtype of an output, if the dtypes of the inputs and the arguments settle it.
    pub fn output_dtype(&self, inputs: &[DType], args: &Args, output: usize) -> Option<DType> {
        match self.yields {
            Yields::Input(index) => inputs.get(index).copied(),
            Yields::Float => inputs.first().map(|&it| if is_float(it) { it } else { DType::F32 }),
            Yields::Fixed(dtype) => Some(dtype),
            Yields::Mirrored => inputs.get(output).copied(),
            Yields::Computed(compute) => compute(inputs, args, output),
        }
    }
}
