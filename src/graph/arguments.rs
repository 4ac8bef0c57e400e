//! Arguments that ND4J keeps outside a node's argument lists.

use super::{Map, Model, Node, OpRef, VarId};
use crate::{
    DType,
    ops::{OpClass, name_hash},
};

impl OpRef {
    fn is_legacy_linspace(&self) -> bool {
        (self.class, self.number) == (OpClass::RANDOM, 4)
    }

    /// Whether some of its arguments are kept in properties alone.
    pub(super) fn has_arguments_in_properties(&self) -> bool {
        [OpClass::SUMMARY_STATS, OpClass::RANDOM].contains(&self.class)
    }
}

impl Node {
    /// Whether it is a legacy random op with no input to take its dims and dtype from.
    fn is_source(&self) -> bool {
        self.op.class == OpClass::RANDOM && self.inputs.is_empty()
    }
}

impl Model {
    /// Puts them where the ops look for them.
    pub(super) fn gather_arguments(&mut self) {
        // The dtype that Java is asked to make is saved only as that of the output.
        let makers = ["fill", "onehot"].map(name_hash);
        let lacks_dtype = |it: &Node| {
            it.args.dtypes.is_empty()
                && (makers.contains(&it.op.number) || it.op.is_legacy_linspace() || it.is_source())
        };
        let mut declared: Map<VarId, Option<DType>> = self
            .nodes
            .iter()
            .filter(|it| lacks_dtype(it))
            .map(|it| (VarId::new(it.id, 0), None))
            .collect();
        for variable in &self.variables {
            declared.entry(variable.id).and_modify(|dtype| *dtype = variable.dtype);
        }

        for node in &mut self.nodes {
            node.args.dtypes.extend(declared.get(&VarId::new(node.id, 0)).copied().flatten());
            if node.op.class == OpClass::SUMMARY_STATS {
                let keeps_dims = node.flag("keepDims").unwrap_or(node.args.bool_or(0, false));
                let is_corrected = node.flag("biasCorrected").or(node.args.bools.get(1).copied());
                node.args.bools = [keeps_dims].into_iter().chain(is_corrected).collect();
            } else if node.args.ints.is_empty()
                && (node.op.is_legacy_linspace() || node.is_source())
            {
                let name = if node.op.is_legacy_linspace() { "length" } else { "shape" };
                node.args.ints = node.property(name).map(|it| it.longs.clone()).unwrap_or_default();
            }
        }
    }
}
