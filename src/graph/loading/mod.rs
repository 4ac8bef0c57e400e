//! A graph that has been checked and can run.

pub(super) mod wiring;

use alloc::{
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use portable_atomic::{AtomicUsize, Ordering::Relaxed};
use portable_atomic_util::Arc;

use self::wiring::{Frames, ROOT, Slot, Wiring};
use super::{LeftOut, LoadError, Model, VarRef};
use crate::ops::{Registry, Tensor, program::Derived};

/// A graph whose ops are found and whose links and loops are checked.
///
/// It is immutable. Clones share it, and any number of threads run it at once over the same weights.
#[derive(Clone)]
pub struct Graph(pub(super) Arc<Loaded>);

pub(super) struct Loaded {
    pub model: Model,
    pub wiring: Wiring,
    pub frames: Frames,
    /// The value of each variable that has one, in the order of their slots.
    pub stored: Vec<(Slot, Tensor)>,
    pub derived: Derived,
    left_out: Vec<LeftOut>,
}

/// Relaxed: it is a statistic, and orders nothing.
static LIVE: AtomicUsize = AtomicUsize::new(0);

impl Drop for Loaded {
    fn drop(&mut self) {
        LIVE.sub(1, Relaxed);
    }
}

impl Graph {
    /// As [`new`](Self::new), for a model whose nodes have all their arguments in their lists.
    pub(crate) fn checked(model: Model, registry: &Registry) -> Result<Self, LoadError> {
        let left_out = model.left_out(registry)?;
        let wiring = Wiring::new(&model, registry)?;
        let frames = Frames::new(&model, &wiring)?;
        let stored = wiring.stored(&model)?;
        let derived = Derived::new(model.weight_bytes().saturating_mul(3).saturating_add(1 << 20));
        LIVE.add(1, Relaxed);
        Ok(Self(Arc::new(Loaded { model, wiring, frames, stored, derived, left_out })))
    }

    /// The variables and nodes. After [`load`](Self::load), most nodes lack their properties.
    pub fn model(&self) -> &Model {
        &self.0.model
    }

    /// The variables that cannot be computed, as they need a loss or gradient op that the registry
    /// lacks. They stay in the [model](Self::model), and a run that needs one names the op.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.0.left_out
    }

    /// The bytes of the packed weights and folded constants that runs have made so far and share.
    /// They never exceed three times the weights and 1 MiB.
    pub fn derived_bytes(&self) -> usize {
        self.0.derived.bytes()
    }

    /// How many graphs are alive in the process, each with all its clones as one.
    pub fn live() -> usize {
        LIVE.load(Relaxed)
    }

    /// Whether a variable can be fed and asked for: it exists, and is in no loop or scope.
    pub fn exposes(&self, variable: impl Into<VarRef>) -> bool {
        self.0.find(&variable.into()).is_some_and(|slot| self.0.is_outermost(slot))
    }
}

impl Loaded {
    pub fn find(&self, variable: &VarRef) -> Option<Slot> {
        match variable {
            VarRef::Name(name) => self.wiring.by_name.get(name).copied(),
            VarRef::Id(id) => self.wiring.by_id.get(id).copied(),
        }
    }

    /// A value's name, if it has one.
    pub fn own_name(&self, slot: Slot) -> Option<&str> {
        let value = &self.wiring.values[slot];
        let name = match (value.variable, value.node) {
            (Some(variable), _) => &self.model.variables[variable].name,
            (None, node) => {
                let node = &self.model.nodes[node?];
                let fallback = (value.id.index == 0).then_some(&node.name);
                node.output_names.get(value.id.index as usize).or(fallback)?
            }
        };
        (self.wiring.by_name.get(name) == Some(&slot)).then_some(name)
    }

    pub fn name(&self, slot: Slot) -> String {
        self.own_name(slot).map_or_else(|| self.wiring.values[slot].id.to_string(), String::from)
    }

    /// The dtype that what is fed to a variable is converted to.
    pub fn declared_dtype(&self, slot: Slot) -> Option<crate::DType> {
        let variable = self.model.variables.get(slot);
        variable.filter(|_| self.wiring.values[slot].producer.is_none())?.dtype
    }

    pub fn stored(&self, slot: Slot) -> Option<&Tensor> {
        let place = self.stored.binary_search_by_key(&slot, |&(slot, _)| slot).ok()?;
        Some(&self.stored[place].1)
    }

    /// Whether a value is set at most once in a run, so that it can be fed and asked for.
    pub fn is_outermost(&self, slot: Slot) -> bool {
        !self.wiring.values[slot].is_in_scope && self.frames.of_value(&self.wiring, slot) == ROOT
    }

    pub fn placeholder_names(&self) -> Vec<String> {
        self.model.placeholders().map(|variable| variable.name.clone()).collect()
    }

    /// A task's name. A gate has none.
    pub fn label(&self, task: usize) -> String {
        self.model.nodes.get(task).map(|node| node.label()).unwrap_or_default()
    }

    /// The steps that check and convert an input belong to no task. This numbers them after the
    /// real tasks, so that their errors can name the input.
    pub fn task_of_feeding(&self, slot: Slot) -> usize {
        self.wiring.tasks.len() + slot
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("nodes", &self.model().nodes.len())
            .field("weight_bytes", &self.model().weight_bytes())
            .finish_non_exhaustive()
    }
}
