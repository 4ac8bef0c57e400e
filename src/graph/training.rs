//! Taking away what only training needs.

use alloc::{string::String, vec::Vec};

use super::{Map, Model, Node, VarId};

impl Node {
    /// ND4J's loss ops all say so in their names.
    pub(super) fn is_loss(&self) -> bool {
        self.op.name.split('_').any(|word| word == "loss")
    }
}

impl Model {
    /// Removes the loss ops, what is computed from them, and the labels and constants that only
    /// they read. A loss that is built from ordinary ops stays, as nothing marks where it begins.
    ///
    /// The training configuration and the updater's state are never read in the first place.
    pub fn strip_training(&mut self) {
        let mut readers: Map<i32, Vec<usize>> = Map::default();
        for (place, node) in self.nodes.iter().enumerate() {
            node.inputs.iter().for_each(|input| readers.entry(input.node).or_default().push(place));
        }
        let mut gone: Map<i32, ()> = Map::default();
        let mut pending: Vec<&Node> = self.nodes.iter().filter(|node| node.is_loss()).collect();
        while let Some(node) = pending.pop() {
            if gone.insert(node.id, ()).is_none() {
                pending.extend(readers.get(&node.id).into_iter().flatten().map(|&it| &self.nodes[it]));
            }
        }
        let is_gone = |id: i32| gone.contains_key(&id);
        let is_orphaned = |id: VarId| {
            readers.get(&id.node).is_some_and(|it| it.iter().all(|&it| is_gone(self.nodes[it].id)))
        };

        let mut names: Map<String, ()> = Map::default();
        self.variables.retain(|variable| {
            let is_given = variable.kind != super::VariableKind::Computed;
            let goes = is_gone(variable.id.node) || is_given && is_orphaned(variable.id);
            names.extend(goes.then(|| (variable.name.clone(), ())));
            !goes
        });
        names.extend(self.nodes.extract_if(.., |node| is_gone(node.id)).map(|node| (node.name, ())));
        let nodes = self.nodes.iter_mut().flat_map(|it| [&mut it.control_deps, &mut it.variable_control_deps]);
        for deps in nodes.chain(self.variables.iter_mut().map(|it| &mut it.control_deps)) {
            deps.retain(|name| !names.contains_key(name));
        }
        self.outputs.retain(|id| !is_gone(id.node));
        self.losses.retain(|name| !names.contains_key(name));
    }
}
