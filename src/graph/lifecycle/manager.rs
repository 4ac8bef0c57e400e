//! Holding graphs that are in use.

use alloc::{vec, vec::Vec};

use super::{FunctionGraph, GraphId, MetaGraph, registry::Member};
use crate::graph::Map;

/// Keeps graphs alive, and protects them from [`break_loops`](super::Lifecycle::break_loops) and
/// [`clear_cells`](super::Lifecycle::clear_cells), until it is dropped.
#[derive(Debug, Default)]
pub struct Manager {
    functions: Map<GraphId, FunctionGraph>,
    metas: Map<GraphId, MetaGraph>,
}

impl Manager {
    /// A manager of nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes on a graph, and every graph that its links lead to at this moment.
    pub fn manage(&mut self, function: &FunctionGraph) {
        let mut pending: Vec<Member> = vec![Member::Function(function.clone())];
        // A graph that is already held may have been linked to others since.
        let mut visited = Map::default();
        while let Some(member) = pending.pop() {
            match member {
                Member::Meta(meta) => drop(self.metas.insert(meta.id(), meta)),
                Member::Function(function) => {
                    if visited.insert(function.id(), ()).is_none() {
                        pending.extend(function.callees());
                    }
                    if let Ok(function) = self.functions.try_insert(function.id(), function) {
                        function.0.state.with(|state| state.managers += 1);
                    }
                }
            }
        }
    }

    /// The function graphs that it holds, in no order.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = &FunctionGraph> {
        self.functions.values()
    }
}

impl Drop for Manager {
    fn drop(&mut self) {
        self.functions().for_each(|function| function.0.state.with(|state| state.managers -= 1));
    }
}
