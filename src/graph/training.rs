//! Telling what only training needs from the rest.

use alloc::{string::String, vec::Vec};

use super::{
    LoadError, Logic, Map, Model, Node, VarId, Variable, VariableKind, results::WITHOUT_RESULT,
};
use crate::ops::{Registry, name_hash};

impl Node {
    /// ND4J's loss ops say so in their names, and so do the ops of a backward pass, which count too.
    pub(super) fn is_loss(&self) -> bool {
        // As bytes, since searching a `str` takes kilobytes of flash.
        let name = self.op.name.as_bytes();
        name.split(|&byte| byte == b'_').any(|word| matches!(word, b"loss" | b"bp"))
            || name.array_windows().any(|part| part == b"cross_entropy")
            || name.ends_with(b"derivative")
    }
}

/// What becomes of the placeholders and stored arrays that only removed nodes read.
#[derive(Clone, Copy, PartialEq)]
enum Orphans {
    Kept,
    Removed,
}

impl Model {
    /// The outputs of nodes that no node reads, or none but loss ops. Those that only put ops in
    /// order, such as an `Assert`'s, and the unread sides of switches are left out.
    pub fn final_variables(&self) -> Vec<&Variable> {
        let readers = self.nodes.iter().filter(|node| !node.is_loss());
        let read: Map<VarId, ()> =
            readers.flat_map(|node| &node.inputs).map(|&id| (id, ())).collect();
        let has_result = |node: &&Node| {
            Logic::of(&node.op) != Some(Logic::Switch)
                && !WITHOUT_RESULT.iter().any(|&name| name_hash(name) == node.op.number)
        };
        let makers: Map<i32, ()> =
            self.nodes.iter().filter(has_result).map(|it| (it.id, ())).collect();
        let is_final =
            |it: &&Variable| makers.contains_key(&it.id.node) && !read.contains_key(&it.id);
        self.variables.iter().filter(is_final).collect()
    }

    /// Removes the loss and gradient ops, what is computed from them, and the labels and constants
    /// that only they read. A loss that is built from ordinary ops stays, as nothing marks where it
    /// begins.
    ///
    /// The training configuration and the updater's state are never read in the first place.
    pub fn strip_training(&mut self) {
        self.remove(Node::is_loss, Orphans::Removed);
    }

    /// Removes the loss and gradient ops that `registry` lacks, and what is computed from them, so
    /// that a trained graph still predicts. Labels stay, as callers may go on feeding them.
    ///
    /// Fails with every unsupported op, losses included, unless that leaves something to run.
    pub(super) fn drop_unsupported_losses(&mut self, registry: &Registry) -> Result<(), LoadError> {
        let goes = |node: &Node| node.is_loss() && node.op.resolve(registry).is_none();
        if self.nodes.iter().any(goes) {
            let unsupported = self.unsupported_ops(registry);
            self.remove(goes, Orphans::Kept);
            if self.nodes.is_empty() || !self.unsupported_ops(registry).is_empty() {
                return Err(LoadError::Unsupported(unsupported));
            }
        }
        Ok(())
    }

    /// Removes the chosen nodes and all that follows from them.
    fn remove(&mut self, is_chosen: impl Fn(&Node) -> bool, orphans: Orphans) {
        let mut readers: Map<i32, Vec<usize>> = Map::default();
        for (place, node) in self.nodes.iter().enumerate() {
            node.inputs.iter().for_each(|input| readers.entry(input.node).or_default().push(place));
        }
        let mut gone: Map<i32, ()> = Map::default();
        let mut pending: Vec<&Node> = self.nodes.iter().filter(|node| is_chosen(node)).collect();
        while let Some(node) = pending.pop() {
            if gone.insert(node.id, ()).is_none() {
                pending
                    .extend(readers.get(&node.id).into_iter().flatten().map(|&it| &self.nodes[it]));
            }
        }
        let is_gone = |id: i32| gone.contains_key(&id);
        let is_orphaned = |id: VarId| {
            readers.get(&id.node).is_some_and(|it| it.iter().all(|&it| is_gone(self.nodes[it].id)))
        };

        let mut names: Map<String, ()> = Map::default();
        self.variables.retain(|variable| {
            let is_given = variable.kind != VariableKind::Computed;
            let goes = is_gone(variable.id.node)
                || orphans == Orphans::Removed && is_given && is_orphaned(variable.id);
            names.extend(goes.then(|| (variable.name.clone(), ())));
            !goes
        });
        names
            .extend(self.nodes.extract_if(.., |node| is_gone(node.id)).map(|node| (node.name, ())));
        let nodes = self
            .nodes
            .iter_mut()
            .flat_map(|it| [&mut it.control_deps, &mut it.variable_control_deps]);
        for deps in nodes.chain(self.variables.iter_mut().map(|it| &mut it.control_deps)) {
            deps.retain(|name| !names.contains_key(name));
        }
        self.outputs.retain(|id| !is_gone(id.node));
        self.losses.retain(|name| !names.contains_key(name));
    }
}
