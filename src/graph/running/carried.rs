//! The states that a schedule carries from run to run, as inputs and outputs after the caller's.

use alloc::vec::Vec;

use super::{defaults::Defaults, schedule::Schedule};
use crate::{
    NdArray,
    graph::{
        RunError, VarRef,
        loading::wiring::{Instruction, Slot},
    },
};

impl Schedule {
    /// Adds each state that the scheduled nodes update, unless the caller feeds it.
    pub fn carrying_state(self) -> Result<Self, RunError> {
        let graph = &*self.graph.0;
        if graph.model.states.is_empty() {
            return Ok(self);
        }
        let mut is_run = alloc::vec![false; graph.wiring.tasks.len()];
        for line in &self.lines {
            if let Instruction::Task(task) = line.instruction {
                is_run[task] = true;
            }
        }
        let id = |&slot: &Slot| VarRef::Id(graph.wiring.values[slot].id);
        let [mut fed, mut wanted] =
            [&self.fed, &self.wanted].map(|it| Vec::from_iter(it.iter().map(id)));
        for state in &graph.model.states {
            if let [Some(variable), Some(next)] =
                [state.variable, state.next].map(|id| graph.find(&id.into()))
                && graph.stored(variable).is_some()
                && !self.is_fed[variable]
                && graph.wiring.values[next].producer.is_some_and(|task| is_run[task])
            {
                fed.push(id(&variable));
                wanted.push(id(&next));
            }
        }
        let carried = fed.len() - self.fed.len();
        Ok(Self { carried, ..Self::new(&self.graph, &fed, &wanted, Defaults::Unconsumed)? })
    }

    /// The inputs that the caller gives.
    pub fn given(&self) -> &[Slot] {
        &self.fed[..self.fed.len() - self.carried]
    }

    /// The outputs that the caller gets.
    pub fn results(&self) -> &[Slot] {
        &self.wanted[..self.wanted.len() - self.carried]
    }

    /// The value of each state after a reset, for a caller who gives `count` inputs.
    pub fn initial_state(&self, count: usize) -> Result<Vec<NdArray>, RunError> {
        if count != self.given().len() {
            return Err(RunError::ArrayCount { expected: self.given().len(), found: count });
        }
        let stored =
            self.fed[count..].iter().filter_map(|&slot| Some((slot, self.graph.0.stored(slot)?)));
        stored.map(|(slot, it)| it.to_array().map_err(|error| self.refusal(slot, error))).collect()
    }
}
