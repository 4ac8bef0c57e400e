//! Finding a model's ops in a registry.

use alloc::vec::Vec;

use super::{Logic, Model, OpRef};
use crate::{
    graph::Map,
    ops::{OpClass, Registry, Spelling},
};

impl OpRef {
    /// The op in `registry` that this refers to. A custom op is found by its hash or, failing that,
    /// by its name.
    pub fn resolve(&self, registry: &Registry) -> Option<Spelling> {
        match self.class {
            OpClass::CUSTOM => registry
                .find_hash(self.number)
                .or_else(|| registry.find_hash(crate::ops::name_hash(&self.name))),
            class => registry.find_legacy(class, self.number, &self.name),
        }
    }

    pub(crate) fn is_supported(&self, registry: &Registry) -> bool {
        self.class == OpClass::GRAPH
            || Logic::of(self).is_some()
            || self.resolve(registry).is_some()
    }
}

impl Model {
    /// The ops that the nodes use and `registry` lacks, each once.
    pub fn unsupported_ops(&self, registry: &Registry) -> Vec<OpRef> {
        let mut seen = Map::default();
        let ops = self
            .nodes
            .iter()
            .filter(|node| node.typed.is_none())
            .map(|node| &node.op)
            .filter(|op| !op.is_supported(registry));
        ops.filter(|&op| seen.insert(op, ()).is_none()).cloned().collect()
    }
}
