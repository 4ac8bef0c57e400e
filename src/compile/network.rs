//! The list of typed ops that the compiler's passes rewrite.

use alloc::{string::String, vec, vec::Vec};

use crate::{
    DType, NdArray, Order,
    graph::lowering::{Lowered, LoweredState, LoweredStep, LoweredValue},
    ir::{Operand, Operator},
};

/// The place of a value in [`Network::values`].
pub(super) type ValueId = usize;

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub dtype: DType,
    /// Its dims at each sample of the inputs' shapes. The last sample is the greatest.
    pub dims: Vec<Vec<i64>>,
    /// Its elements, dense and row-major, if no input changes them.
    pub constant: Option<NdArray>,
}

impl Value {
    pub fn greatest_dims(&self) -> &[i64] {
        self.dims.last().map_or(&[], Vec::as_slice)
    }

    pub fn rank(&self) -> usize {
        self.greatest_dims().len()
    }

    /// The most elements that it has at any sample.
    pub fn len(&self) -> u64 {
        self.dims.iter().map(|dims| dims.iter().product::<i64>() as u64).max().unwrap_or(0)
    }

    pub fn byte_len(&self) -> u64 {
        self.len().saturating_mul(self.dtype.size() as u64)
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        Some(self.constant.as_ref()?.as_bytes(Order::RowMajor).expect("constants are dense"))
    }

    /// The value at the greatest sample, with its elements if it is a constant.
    pub fn operand(&self) -> Operand<'_> {
        let bytes = self.bytes().unwrap_or_default();
        Operand { dtype: self.dtype, dims: self.greatest_dims(), bytes }
    }

    /// A value that is not a constant, with the dims that `change` makes of this one's.
    pub fn with_dims(&self, change: impl Fn(&[i64]) -> Vec<i64>) -> Self {
        let dims = self.dims.iter().map(|dims| change(dims)).collect();
        Self { dtype: self.dtype, dims, constant: None }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub operator: Operator,
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
    /// The name of the node that it comes from.
    pub node: String,
}

impl Step {
    /// The inputs from whose elements at one place the element of the one output there follows. Any
    /// that come after them are tables.
    pub fn elementwise_inputs(&self) -> &[ValueId] {
        match self.operator {
            Operator::Lookup(_) => &self.inputs[..1],
            operator if operator.is_elementwise() => &self.inputs,
            _ => &[],
        }
    }

    /// Whether it reads the dims of its input, and no element.
    pub fn reads_only_dims(&self) -> bool {
        matches!(self.operator, Operator::ShapeOf(_))
    }
}

/// Each step comes after those that make its inputs.
#[derive(Clone, Debug)]
pub(super) struct Network {
    pub values: Vec<Value>,
    pub steps: Vec<Step>,
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
    pub states: Vec<LoweredState>,
}

impl From<Lowered> for Network {
    fn from(lowered: Lowered) -> Self {
        let value = |LoweredValue { dtype, dims, constant }| Value { dtype, dims, constant };
        let step = |LoweredStep { operator, inputs, outputs, node }| Step {
            operator,
            inputs,
            outputs,
            node,
        };
        let ports =
            |ports: Vec<(String, ValueId)>| ports.into_iter().map(|(_, value)| value).collect();
        Self {
            values: lowered.values.into_iter().map(value).collect(),
            steps: lowered.steps.into_iter().map(step).collect(),
            inputs: ports(lowered.inputs),
            outputs: ports(lowered.outputs),
            states: lowered.states,
        }
    }
}

impl Network {
    pub fn add(&mut self, value: Value) -> ValueId {
        self.values.push(value);
        self.values.len() - 1
    }

    /// The values that must be there when a run ends.
    pub fn results(&self) -> impl Iterator<Item = ValueId> {
        self.outputs.iter().copied().chain(self.states.iter().map(|state| state.next))
    }

    pub fn results_mut(&mut self) -> impl Iterator<Item = &mut ValueId> {
        self.outputs.iter_mut().chain(self.states.iter_mut().map(|state| &mut state.next))
    }

    /// How often each value is read, by a step or as a result.
    pub fn reads(&self) -> Vec<usize> {
        let mut reads = vec![0; self.values.len()];
        let inputs = self.steps.iter().flat_map(|step| &step.inputs).copied();
        inputs.chain(self.results()).for_each(|value| reads[value] += 1);
        reads
    }

    /// The step that makes each value.
    pub fn makers(&self) -> Vec<Option<usize>> {
        let mut makers = vec![None; self.values.len()];
        for (index, step) in self.steps.iter().enumerate() {
            step.outputs.iter().for_each(|&value| makers[value] = Some(index));
        }
        makers
    }

    /// Has every reader of a value read the one that `stand_in` gives for it.
    pub fn redirect(&mut self, stand_in: impl Fn(ValueId) -> ValueId) {
        let inputs = self.steps.iter_mut().flat_map(|step| &mut step.inputs);
        inputs.for_each(|value| *value = stand_in(*value));
        self.results_mut().for_each(|value| *value = stand_in(*value));
    }

    /// Drops the steps that no result needs.
    pub fn prune(&mut self) {
        let mut is_needed = vec![false; self.values.len()];
        self.results().for_each(|value| is_needed[value] = true);
        self.steps.reverse();
        self.steps.retain(|step| {
            let is_kept = step.outputs.iter().any(|&value| is_needed[value]);
            step.inputs.iter().for_each(|&value| is_needed[value] |= is_kept);
            is_kept
        });
        self.steps.reverse();
    }
}
