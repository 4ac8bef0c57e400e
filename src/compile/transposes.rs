//! Cancelling transposes.
//!
//! Convolutions and pools take their channels last, so a model that has them first comes with a
//! transpose on both sides of each. Moved past the steps between, those meet and undo each other.

use alloc::{vec, vec::Vec};
use core::mem;

use super::network::{Network, Step, Value, ValueId};
use crate::ir::{Concat, Operator, Transpose};

/// A value that is another with its axes in this order.
#[derive(Clone)]
struct Transposed {
    source: ValueId,
    order: Vec<usize>,
}

struct Sinker<'a> {
    network: &'a mut Network,
    transposed: Vec<Option<Transposed>>,
    stand_ins: Vec<ValueId>,
}

/// Moves each transpose as late as it goes and joins those that meet, unless that leaves more to
/// be transposed than there was, as it can where a value has several readers.
pub(super) fn cancel(network: &mut Network) {
    let mut sunk = network.clone();
    sink(&mut sunk);
    if transposed_bytes(&sunk) <= transposed_bytes(network) {
        *network = sunk;
    }
}

fn transposed_bytes(network: &Network) -> u64 {
    let transposes =
        network.steps.iter().filter(|it| matches!(it.operator, Operator::Transpose(_)));
    let inputs = transposes.map(|step| &network.values[step.inputs[0]]);
    inputs.filter(|it| it.constant.is_none()).fold(0, |sum, it| it.byte_len().saturating_add(sum))
}

fn sink(network: &mut Network) {
    let count = network.values.len();
    let steps = mem::take(&mut network.steps);
    let (transposed, stand_ins) = (vec![None; count], (0..count).collect());
    let mut sinker = Sinker { network, transposed, stand_ins };
    steps.into_iter().for_each(|step| sinker.pass(step));
    let stand_ins = sinker.stand_ins;
    network.redirect(|value| stand_ins.get(value).copied().unwrap_or(value));
    network.prune();
}

fn inverse(order: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &axis)| inverse[axis] = place);
    inverse
}

fn permuted(value: &Value, order: &[usize]) -> Value {
    value.with_dims(|dims| order.iter().map(|&axis| dims[axis]).collect())
}

impl Sinker<'_> {
    fn pass(&mut self, mut step: Step) {
        step.inputs.iter_mut().for_each(|value| *value = self.stand_ins[*value]);
        if let Operator::Transpose(Transpose { order }) = step.operator {
            let rank = self.network.values[step.inputs[0]].rank();
            let own = order[..rank].iter().map(|&axis| usize::from(axis));
            let whole = match &self.transposed[step.inputs[0]] {
                Some(Transposed { source, order }) => {
                    Transposed { source: *source, order: own.map(|axis| order[axis]).collect() }
                }
                None => Transposed { source: step.inputs[0], order: own.collect() },
            };
            self.define(step.outputs[0], whole, &step);
        } else if let Some(order) = self.order_to_sink(&step) {
            self.sink(step, order);
        } else {
            self.network.steps.push(step);
        }
    }

    /// Makes `output` the transpose that `whole` describes. The step goes if nothing reads it.
    fn define(&mut self, output: ValueId, whole: Transposed, origin: &Step) {
        if whole.order.is_sorted() {
            self.stand_ins[output] = whole.source;
            return;
        }
        self.push_transpose(&whole, output, origin);
        self.transposed[output] = Some(whole);
    }

    fn push_transpose(&mut self, whole: &Transposed, output: ValueId, origin: &Step) {
        self.network.steps.push(Step {
            operator: Transpose::new(whole.order.iter().copied()).into(),
            inputs: vec![whole.source],
            outputs: vec![output],
            node: origin.node.clone(),
        });
    }

    /// The inputs that a step would take with their axes in any order.
    fn movable(step: &Step) -> &[ValueId] {
        match step.operator {
            Operator::Concat(_) => &step.inputs,
            _ => step.elementwise_inputs(),
        }
    }

    /// The order that all of a step's movable inputs have been put in, but for constants.
    fn order_to_sink(&self, step: &Step) -> Option<Vec<usize>> {
        let values = &self.network.values;
        let mut varying = Self::movable(step).iter().filter(|&&it| values[it].constant.is_none());
        let order_of = |&value: &ValueId| Some(&self.transposed[value].as_ref()?.order);
        let order = order_of(varying.clone().next()?)?;
        let is_alike = varying.all(|value| order_of(value) == Some(order));
        (is_alike && values[step.outputs[0]].rank() == order.len()).then(|| order.clone())
    }

    /// Applies a step to what its inputs were transposed from, and transposes its result.
    fn sink(&mut self, mut step: Step, order: Vec<usize>) {
        let (origin, back) = (step.clone(), inverse(&order));
        for input in &mut step.inputs[..Self::movable(&origin).len()] {
            *input = match &self.transposed[*input] {
                Some(transposed) if self.network.values[*input].constant.is_none() => {
                    transposed.source
                }
                _ => self.turned_constant(*input, &back, &origin),
            };
        }
        if let Operator::Concat(Concat { axis }) = &mut step.operator {
            *axis = order[*axis as usize] as u32;
        }
        let source = self.add(permuted(&self.network.values[origin.outputs[0]], &back));
        step.outputs = vec![source];
        self.network.steps.push(step);
        self.define(origin.outputs[0], Transposed { source, order }, &origin);
    }

    /// A constant, given the full rank and transposed by a step that folding will remove.
    fn turned_constant(&mut self, constant: ValueId, order: &[usize], origin: &Step) -> ValueId {
        let value = &self.network.values[constant];
        if value.len() == 1 && value.rank() <= 1 {
            return constant;
        }
        let padded = value.with_dims(|dims| [&vec![1; order.len() - dims.len()], dims].concat());
        let padded = Value { constant: value.constant.clone(), ..padded };
        let turned = self.add(permuted(&padded, order));
        let whole = Transposed { source: self.add(padded), order: order.to_vec() };
        self.push_transpose(&whole, turned, origin);
        turned
    }

    fn add(&mut self, value: Value) -> ValueId {
        self.transposed.push(None);
        self.network.add(value)
    }
}
