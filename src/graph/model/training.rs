//! Telling what only training needs from the rest.

use alloc::{string::String, vec::Vec};

use crate::{
    graph::{LeftOut, LoadError, Logic, Map, Model, Node, VarId, Variable, VariableKind},
    ops::{Registry, name_hash},
};

/// Ops whose outputs only put other ops in order.
pub(crate) const WITHOUT_RESULT: [&str; 6] =
    ["Assert", "noop", "create_list", "write_list", "scatter_list", "split_list"];

impl Node {
    /// ND4J's loss ops say so in their names. The ops of a backward pass count too.
    pub(crate) fn is_loss(&self) -> bool {
        // As bytes, since searching a `str` takes kilobytes of flash.
        let name = self.op.name.as_bytes();
        name.split(|&byte| byte == b'_').any(|word| word == b"loss")
            || name.array_windows().any(|part| part == b"cross_entropy")
            || self.is_gradient()
    }

    /// Whether it is an op of a backward pass.
    pub(crate) fn is_gradient(&self) -> bool {
        let name = self.op.name.as_bytes();
        name.split(|&byte| byte == b'_').any(|word| word == b"bp") || name.ends_with(b"derivative")
    }
}

impl Model {
    /// The outputs of nodes that no node reads, or none but loss ops. Those that only put ops in
    /// order, such as an `Assert`'s, and the unread sides of switches are left out.
    pub fn final_variables(&self) -> Vec<&Variable> {
        if self.format != crate::graph::ModelFormat::FlatGraph {
            let by_id: Map<VarId, &Variable> =
                self.variables.iter().map(|it| (it.id, it)).collect();
            return self.outputs.iter().filter_map(|id| by_id.get(id).copied()).collect();
        }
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
    ///
    /// Gives the variables that it removed.
    pub fn strip_training(&mut self) -> Vec<Variable> {
        let readers = self.readers();
        let gone = self.following(&readers, Node::is_loss);
        let is_gone = |id: i32| gone.contains_key(&id);
        let is_orphaned = |id: VarId| {
            readers.get(&id.node).is_some_and(|it| it.iter().all(|&it| is_gone(self.nodes[it].id)))
        };

        let goes = |it: &mut Variable| {
            is_gone(it.id.node) || it.kind != VariableKind::Computed && is_orphaned(it.id)
        };
        let removed: Vec<Variable> = self.variables.extract_if(.., goes).collect();
        let mut names: Map<String, ()> = removed.iter().map(|it| (it.name.clone(), ())).collect();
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
        removed
    }

    /// The variables that need a loss or gradient op which `registry` lacks.
    ///
    /// Fails with every unsupported op, losses included, unless all others can run.
    pub(crate) fn left_out(&self, registry: &Registry) -> Result<Vec<LeftOut>, LoadError> {
        let lacks_op = |node: &Node| node.typed.is_none() && !node.op.is_supported(registry);
        if !self.nodes.iter().any(lacks_op) {
            return Ok(Vec::new());
        }
        let causes = self.following(&self.readers(), |node| node.is_loss() && lacks_op(node));
        let mut others = self.nodes.iter().filter(|node| !causes.contains_key(&node.id)).peekable();
        if others.peek().is_none() || others.any(lacks_op) {
            return Err(LoadError::Unsupported(self.unsupported_ops(registry)));
        }
        let left_out = |variable: &Variable| {
            let op = self.nodes[*causes.get(&variable.id.node)?].op.clone();
            Some(LeftOut { name: variable.name.clone(), op })
        };
        Ok(self.variables.iter().filter_map(left_out).collect())
    }

    /// By the id of a node or a variable, the places of the nodes that read it.
    fn readers(&self) -> Map<i32, Vec<usize>> {
        let mut readers: Map<i32, Vec<usize>> = Map::default();
        for (place, node) in self.nodes.iter().enumerate() {
            node.inputs.iter().for_each(|input| readers.entry(input.node).or_default().push(place));
        }
        readers
    }

    /// The ids of the chosen nodes and of all that follow from them, each with the place of a chosen
    /// node that it follows from.
    fn following(
        &self,
        readers: &Map<i32, Vec<usize>>,
        is_chosen: impl Fn(&Node) -> bool,
    ) -> Map<i32, usize> {
        let chosen = (0..self.nodes.len()).filter(|&place| is_chosen(&self.nodes[place]));
        let (mut pending, mut causes): (Vec<_>, Map<i32, usize>) =
            (chosen.map(|place| (place, place)).collect(), Map::default());
        while let Some((place, cause)) = pending.pop() {
            let id = self.nodes[place].id;
            if causes.try_insert(id, cause).is_ok() {
                pending.extend(readers.get(&id).into_iter().flatten().map(|&it| (it, cause)));
            }
        }
        causes
    }
}
