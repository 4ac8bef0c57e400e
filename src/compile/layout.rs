//! When each step runs and where each value lives.

use alloc::{vec, vec::Vec};

use super::{
    network::{Network, Step, ValueId},
    placement::{self, Life},
};
use crate::{
    DType,
    ir::{Kernel, Operator, Product, kernel},
    runtime::{ALIGN, format},
};

/// Up to this many multiply-adds, plain loops end sooner on a Cortex-M4 than tiles, which take long
/// to set up.
const SMALL_PRODUCT: u64 = 512;

/// Where the elements of a value are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// Nowhere, as nothing reads or makes it.
    Unused,
    /// With those of this constant.
    Image(ValueId),
    /// With those of this result of arithmetic on shapes.
    Plan(ValueId),
    /// In the state, from this byte on.
    State(u64),
    /// In this buffer.
    Workspace(usize),
}

/// How a step is carried out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Manner {
    pub kernel: &'static Kernel,
    /// One of the constants of [`format::Step`].
    pub mode: u8,
    /// The input that it writes over, if it works in place.
    pub replaced: usize,
    pub scratch: Option<usize>,
}

#[derive(Debug)]
pub(super) struct Layout {
    pub homes: Vec<Home>,
    pub manners: Vec<Manner>,
    pub lives: Vec<Life>,
    pub state_bytes: u64,
    spare: Option<usize>,
}

impl Step {
    /// Its kernel, which lowering has seen that it has.
    fn kernel(&self, network: &Network) -> &'static Kernel {
        let dtypes: Vec<_> = self.inputs.iter().map(|&value| network.values[value].dtype).collect();
        if let (Operator::Product(op @ Product { batch: 0, .. }), DType::F32) =
            (self.operator, dtypes[0])
        {
            let [left, right] = [0, 1].map(|input| &network.values[self.inputs[input]]);
            let columns = op.of_right(right.greatest_dims())[2].iter().product::<i64>();
            if left.len().saturating_mul(columns as u64) <= SMALL_PRODUCT {
                return &kernel::SMALL_PRODUCT_F32;
            }
        }
        self.operator.kernel(&dtypes).expect("every lowered step has a kernel")
    }
}

/// Marks the steps that run while planning: those that give dims, and those that lead from them to
/// a list that a shape rule reads.
fn planning_steps(network: &Network) -> Vec<bool> {
    let mut is_needed = vec![false; network.values.len()];
    let mut marks = vec![false; network.steps.len()];
    for (step, mark) in network.steps.iter().zip(&mut marks).rev() {
        *mark = step.reads_only_dims() || step.outputs.iter().any(|&value| is_needed[value]);
        let from = if *mark { 0 } else { step.operator.planned_from() };
        let read = step.inputs.iter().skip(from).filter(|_| !step.reads_only_dims());
        read.for_each(|&value| is_needed[value] = true);
    }
    marks
}

impl Layout {
    pub fn of(network: &Network) -> Self {
        let home = |(id, value): (_, &super::network::Value)| match value.constant {
            Some(_) => Home::Image(id),
            None => Home::Unused,
        };
        let homes = network.values.iter().enumerate().map(home).collect();
        let mut layout =
            Self { homes, manners: Vec::new(), lives: Vec::new(), state_bytes: 0, spare: None };
        for state in &network.states {
            layout.homes[state.value] = Home::State(layout.state_bytes);
            layout.state_bytes +=
                network.values[state.value].byte_len().next_multiple_of(ALIGN as u64);
        }
        for &input in &network.inputs {
            layout.homes[input] =
                Home::Workspace(layout.buffer(network.values[input].byte_len(), 0));
        }
        for (index, is_planning) in planning_steps(network).into_iter().enumerate() {
            layout.add_step(network, index, is_planning);
        }
        network.results().for_each(|value| layout.keep(value, network.steps.len()));
        layout.add_onto_terms(network);
        layout.work_in_place(network);
        layout
    }

    /// The most bytes that are alive at once.
    pub fn peak(&self) -> u64 {
        placement::peak(&self.lives)
    }

    fn buffer(&mut self, bytes: u64, step: usize) -> usize {
        // Anything larger is refused when it is planned.
        let bytes = bytes.min(format::MAX_BYTES.into()).next_multiple_of(ALIGN as u64);
        self.lives.push(Life { bytes, first: step, last: step });
        self.lives.len() - 1
    }

    /// The one buffer for all the steps that need no scratch for these shapes, but may for others.
    fn spare_scratch(&mut self, step: usize) -> usize {
        let spare = self.spare.unwrap_or_else(|| self.buffer(0, step));
        (self.spare, self.lives[spare].last) = (Some(spare), step);
        spare
    }

    fn buffer_of(&self, value: ValueId) -> Option<usize> {
        if let Home::Workspace(buffer) = self.homes[value] { Some(buffer) } else { None }
    }

    /// Keeps a value alive through a step.
    fn keep(&mut self, value: ValueId, step: usize) {
        if let Some(buffer) = self.buffer_of(value) {
            self.lives[buffer].last = self.lives[buffer].last.max(step);
        }
    }

    fn add_step(&mut self, network: &Network, index: usize, is_planning: bool) {
        let step = &network.steps[index];
        let (kernel, mut scratch) = (step.kernel(network), None);
        let mode = if step.operator.is_relabelling() {
            self.homes[step.outputs[0]] = self.homes[step.inputs[0]];
            format::Step::VIEW
        } else if is_planning {
            step.outputs.iter().for_each(|&value| self.homes[value] = Home::Plan(value));
            format::Step::PLAN
        } else {
            step.inputs.iter().for_each(|&value| self.keep(value, index));
            for &value in &step.outputs {
                let buffer = self.buffer(network.values[value].byte_len(), index);
                self.homes[value] = Home::Workspace(buffer);
            }

            if step.elementwise_inputs().is_empty() {
                let inputs: Vec<_> =
                    step.inputs.iter().map(|&it| network.values[it].operand()).collect();
                let bytes = kernel.scratch(step.operator.parameters(), &inputs).unwrap_or(0);
                scratch = Some(match bytes {
                    0 => self.spare_scratch(index),
                    bytes => self.buffer(bytes as u64, index),
                });
            }
            format::Step::RUN
        };
        self.manners.push(Manner { kernel, mode, replaced: 0, scratch });
    }

    /// Has each residual step add onto its last input, if nothing else needs that by then.
    fn add_onto_terms(&mut self, network: &Network) {
        for (index, step) in network.steps.iter().enumerate() {
            if let (Operator::QuantizedResidual(_), [others @ .., term]) =
                (step.operator, &step.inputs[..])
                && let [Some(term), Some(own)] =
                    [*term, step.outputs[0]].map(|it| self.buffer_of(it))
                && self.lives[term].last == index
                && others.iter().all(|&other| self.buffer_of(other) != Some(term))
            {
                let homes = self.homes.iter_mut().filter(|home| **home == Home::Workspace(own));
                homes.for_each(|home| *home = Home::Workspace(term));
                (self.lives[term].last, self.lives[own].bytes) = (self.lives[own].last, 0);
                self.manners[index].mode = format::Step::ONTO;
            }
        }
    }

    /// The input of a step that its output could be written over.
    fn replaceable(&self, network: &Network, index: usize) -> Option<usize> {
        let step = &network.steps[index];
        let output = &network.values[step.outputs[0]];
        let elements = step.elementwise_inputs();
        let suits = |&input: &ValueId| match (self.homes[input], &network.values[input]) {
            (Home::Workspace(_), value) => value.dims == output.dims,
            (_, value) => value.constant.is_some() && value.len() == 1 && value.rank() <= 1,
        };
        let ends_here = |&input: &ValueId| {
            self.buffer_of(input).is_some_and(|buffer| self.lives[buffer].last == index)
                && network.values[input].dtype.size() == output.dtype.size()
        };
        let is_constant = |&input: &ValueId| network.values[input].constant.is_some();
        let is_plain = self.manners[index].mode == format::Step::RUN
            && elements.iter().all(suits)
            && step.inputs[elements.len()..].iter().all(is_constant);
        elements.iter().position(ends_here).filter(|_| is_plain)
    }

    /// Has element-wise steps write over an input, but only those that would otherwise raise the
    /// peak, as it costs a copy.
    fn work_in_place(&mut self, network: &Network) {
        let loads = placement::loads(&self.lives);
        let choices: Vec<Option<(usize, usize)>> = (0..network.steps.len())
            .map(|index| {
                let replaced = self.replaceable(network, index)?;
                Some((replaced, self.buffer_of(network.steps[index].outputs[0])?))
            })
            .collect();
        let saving = |index: usize| match choices.get(index) {
            Some(&Some((_, own))) => self.lives[own].bytes,
            _ => 0,
        };
        let lowest_peak = loads.iter().enumerate().map(|(index, load)| load - saving(index)).max();

        // Backwards, so that a buffer lasts as long as all that come to share it.
        for (index, choice) in choices.into_iter().enumerate().rev() {
            let Some((replaced, own)) = choice.filter(|_| Some(loads[index]) > lowest_peak) else {
                continue;
            };
            // Its own buffer stays, with no bytes, for shapes that turn out to broadcast.
            self.lives[own].bytes = 0;
            self.keep(network.steps[index].inputs[replaced], self.lives[own].last);
            let manner = &mut self.manners[index];
            (manner.mode, manner.replaced) = (format::Step::IN_PLACE, replaced);
        }
    }
}
