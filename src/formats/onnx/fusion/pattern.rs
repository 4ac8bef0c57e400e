//! Looking back from a value at the steps that make it.

use alloc::{boxed::Box, collections::BTreeMap, vec::Vec};
use core::panic::RefUnwindSafe;

use crate::{
    DType, NdArray,
    formats::onnx::{
        problem::Problems,
        proto,
        site::Site,
        step::{Call, Outcome, Shared, Step, Value, ValueId},
    },
    ops::{Program, Tensor},
    shape::MAX_RANK,
};

type Apply =
    dyn Fn(&mut Program<'_>, &Call<'_>) -> Outcome<Option<Tensor>> + Send + Sync + RefUnwindSafe;

/// A pattern that has been found.
pub struct Fusion {
    pub operator: &'static str,
    /// The values at which the pattern starts, other than constants that only it looks at.
    pub operands: Vec<Option<ValueId>>,
    /// Gives the result from those, or `None` if their dtypes or dims do not suit it.
    pub apply: Box<Apply>,
}

impl Fusion {
    pub fn new(
        operator: &'static str,
        operands: &[Option<ValueId>],
        apply: impl Fn(&mut Program<'_>, &Call<'_>) -> Outcome<Option<Tensor>> + Shared,
    ) -> Self {
        Self { operator, operands: operands.to_vec(), apply: Box::new(apply) }
    }
}

/// A step, and the node that it comes from.
#[derive(Clone, Copy)]
pub struct Made<'a> {
    pub step: &'a Step,
    pub node: &'a proto::Node,
}

impl Made<'_> {
    pub fn by(self, operator: &str) -> Option<Self> {
        (self.step.operator == operator).then_some(self)
    }

    pub fn input(self, index: usize) -> Option<ValueId> {
        *self.step.inputs.get(index)?
    }

    pub fn pair(self) -> Option<[ValueId; 2]> {
        Some([self.input(0)?, self.input(1)?])
    }

    /// What `f` finds in the two operands, in either order.
    pub fn either_way<T>(self, f: impl Fn(ValueId, ValueId) -> Option<T>) -> Option<T> {
        let [a, b] = self.pair()?;
        f(a, b).or_else(|| f(b, a))
    }
}

/// The steps of one graph.
pub struct Patterns<'a> {
    pub opset: i64,
    values: &'a [Value],
    /// By the first output of each.
    makers: BTreeMap<ValueId, Made<'a>>,
    /// The constant that each output of an `Identity` repeats. Exporters share weights in that way.
    repeats: BTreeMap<ValueId, &'a NdArray>,
}

impl<'a> Patterns<'a> {
    pub fn new(steps: &'a [(Step, &'a proto::Node)], opset: i64, values: &'a [Value]) -> Self {
        let mut patterns =
            Self { opset, values, makers: BTreeMap::new(), repeats: BTreeMap::new() };
        for (step, node) in steps {
            let (made, Some(&Some(output))) = (Made { step, node }, step.outputs.first()) else {
                continue;
            };
            patterns.makers.insert(output, made);
            let repeated = made.by("Identity").and_then(|it| patterns.constant(it.input(0)?));
            patterns.repeats.extend(repeated.map(|constant| (output, constant)));
        }
        patterns
    }

    pub fn maker(&self, value: ValueId) -> Option<Made<'a>> {
        self.makers.get(&value).copied()
    }

    /// The step that makes a value, if it is this operator.
    pub fn made(&self, value: ValueId, operator: &str) -> Option<Made<'a>> {
        self.maker(value)?.by(operator)
    }

    pub fn constant(&self, value: ValueId) -> Option<&'a NdArray> {
        self.values[value].constant.as_ref().or_else(|| self.repeats.get(&value).copied())
    }

    /// A constant of one element. It changes the dims of no operand that has an axis.
    pub fn number(&self, value: ValueId) -> Option<f64> {
        let constant = self.constant(value).filter(|it| it.len() == 1 && it.rank() <= 1)?;
        constant.cast(DType::F64).ok()?.iter().ok()?.next()
    }

    /// Whether a value is this number, to single precision.
    pub fn is(&self, value: ValueId, number: f64) -> bool {
        self.number(value).is_some_and(|own| (own / number - 1.).abs() < 2e-7)
    }

    /// What this number is added to or multiplied by, if the operator makes `value` so.
    pub fn beside(&self, value: ValueId, operator: &str, number: f64) -> Option<ValueId> {
        self.made(value, operator)?.either_way(|own, other| self.is(other, number).then_some(own))
    }

    /// What a step multiplies or divides by a number, and the factor that this comes to.
    pub fn scaled(&self, value: ValueId) -> Option<(ValueId, f64)> {
        match self.made(value, "Div").and_then(Made::pair) {
            Some([own, divisor]) => Some((own, 1. / self.number(divisor)?)),
            None => {
                self.made(value, "Mul")?.either_way(|own, other| Some((own, self.number(other)?)))
            }
        }
    }

    /// What this operator reduces to make a value, and the axes of that, which it must keep.
    pub fn reduced(&self, value: ValueId, operator: &str) -> Option<(ValueId, Vec<i64>)> {
        let made = self.made(value, operator)?;
        let (axes, keeps_axes) =
            self.attributes(made, |site| (site.ints("axes"), site.flag("keepdims", true)));
        let axes = made.input(1).map_or(axes, |axes| {
            self.constant(axes).filter(|it| it.len() <= MAX_RANK)?.to_vec().ok()
        })?;
        (keeps_axes && !axes.is_empty()).then_some((made.input(0)?, axes))
    }

    /// What `read` makes of a step's attributes, which its importer has checked already.
    pub fn attributes<T>(&self, made: Made<'_>, read: impl FnOnce(&mut Site<'_>) -> T) -> T {
        read(&mut Site::new((made.node, self.opset), self.values, &mut Problems::default()))
    }
}
