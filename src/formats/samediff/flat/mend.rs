//! Mending the loops that ND4J 1.0.0-M2.1 writes.

use alloc::{vec, vec::Vec};

use crate::graph::{Logic, Map, Model, Node, Property, VarId, VariableKind};

impl Node {
    fn is(&self, logic: Logic) -> bool {
        Logic::of(&self.op) == Some(logic)
    }
}

impl Model {
    pub(super) fn mend_loops(&mut self) {
        self.drop_counters();
        self.mark_constant_entries();
    }

    /// Java's `whileLoop` leaves a counter behind that never counts: a weight, a `merge` of that
    /// with itself, which is a cycle, and an `add_scalar` that nothing reads.
    fn drop_counters(&mut self) {
        let is_counter =
            |it: &&Node| it.is(Logic::Merge) && it.inputs.get(1) == Some(&VarId::new(it.id, 0));
        let merges: Map<i32, ()> =
            self.nodes.iter().filter(is_counter).map(|it| (it.id, ())).collect();
        if merges.is_empty() {
            return;
        }
        let is_step = |it: &Node| {
            it.op.name == "add_scalar"
                && matches!(it.inputs[..], [only] if merges.contains_key(&only.node))
        };
        let dropped: Vec<Node> =
            self.nodes.extract_if(.., |it| merges.contains_key(&it.id) || is_step(it)).collect();
        let ids: Map<i32, ()> = dropped.iter().map(|it| (it.id, ())).collect();
        let mut orphans = inputs_of(dropped.iter());
        self.nodes.iter().flat_map(|it| &it.inputs).for_each(|input| _ = orphans.remove(input));
        self.variables.retain(|it| {
            let is_start = it.kind == VariableKind::Weight && orphans.contains_key(&it.id);
            !is_start && !ids.contains_key(&it.id.node)
        });
    }

    /// `isConstant` is not saved. An `enter` is constant unless it starts a loop variable.
    fn mark_constant_entries(&mut self) {
        let back_edges: Map<i32, ()> = self
            .nodes
            .iter()
            .filter(|it| it.is(Logic::NextIteration))
            .map(|it| (it.id, ()))
            .collect();
        let closes_loop = |it: &&Node| it.inputs.iter().any(|it| back_edges.contains_key(&it.node));
        let starts = inputs_of(self.nodes.iter().filter(closes_loop));
        for node in &mut self.nodes {
            if node.is(Logic::Enter) && node.property("isConstant").is_none() {
                let bools = vec![!starts.contains_key(&VarId::new(node.id, 0))];
                node.properties.push(Property { bools, ..Property::new("isConstant") });
            }
        }
    }
}

fn inputs_of<'a>(nodes: impl Iterator<Item = &'a Node>) -> Map<VarId, ()> {
    nodes.flat_map(|node| &node.inputs).map(|&input| (input, ())).collect()
}
