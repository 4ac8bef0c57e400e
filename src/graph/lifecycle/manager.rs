//! Holding graphs that are in use.

use alloc::{vec, vec::Vec};

use portable_atomic_util::Arc;

use super::{FunctionGraph, MetaGraph, registry::Member};
use crate::graph::Map;

/// Keeps graphs alive, and protects them from [`break_loops`](super::Lifecycle::break_loops) and
/// [`clear_cells`](super::Lifecycle::clear_cells), until it is dropped.
#[derive(Debug, Default)]
pub struct Manager {
    /// By address, as graphs of different registries may share an id.
    functions: Map<usize, FunctionGraph>,
    metas: Map<usize, MetaGraph>,
}

impl Manager {
    /// A manager of nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes on a graph, and every graph that its links lead to at this moment.
    pub fn manage(&mut self, function: &FunctionGraph) {
        let mut pending: Vec<Member> = vec![Member::Function(function.clone())];
        while let Some(member) = pending.pop() {
            match member {
                Member::Meta(meta) => drop(self.metas.insert(Arc::as_ptr(&meta.0).addr(), meta)),
                Member::Function(function) => {
                    let address = Arc::as_ptr(&function.0).addr();
                    if let Ok(function) = self.functions.try_insert(address, function) {
                        function.0.state.lock().managers += 1;
                        pending.extend(function.callees());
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
        self.functions().for_each(|function| function.0.state.lock().managers -= 1);
    }
}
