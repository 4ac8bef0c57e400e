//! Arguments that ND4J keeps outside a node's argument lists.

use crate::{
    DType,
    graph::{Map, Model, Node, OpRef, VarId},
    match_dtype,
    ops::{OpClass, name_hash},
};

/// Hashes in place of names, which would take more of a firmware's flash.
macro_rules! hashes {
    ($($name:ident)*) => { &[$(name_hash(stringify!($name))),*] };
}

/// The ops that make a result of any dtype.
const MAKERS: &[i64] = hashes!(fill onehot size size_at shape_of shape rank);
/// Those that make one of integers.
const COUNTERS: &[i64] = hashes! {
    argmax argmin shapes_of shape_n histogram_fixed_width non_max_suppression non_max_suppression_v3
};
/// Those that give values, and then indices.
const INDEXERS: &[i64] = hashes!(top_k unique unique_with_counts listdiff lu max_pool_with_argmax);

impl OpRef {
    fn is_legacy_linspace(&self) -> bool {
        (self.class, self.number) == (OpClass::RANDOM, 4)
    }

    fn is_one_of(&self, hashes: &[i64]) -> bool {
        self.class == OpClass::CUSTOM
            && (hashes.contains(&self.number) || hashes.contains(&name_hash(&self.name)))
    }

    /// The output that its dtype argument is for.
    pub(super) fn asked_output(&self) -> usize {
        self.is_one_of(INDEXERS).into()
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

    /// Whether it lacks a dtype argument, and takes this dtype of its output in place of one. The
    /// dtype that Java is asked to make is often saved only there.
    pub(super) fn takes_declared(&self, dtype: DType) -> bool {
        let is_integer = match_dtype!(dtype, integer _T => true, _ => false);
        self.args.dtypes.is_empty()
            && (self.op.is_one_of(MAKERS)
                || is_integer && (self.op.is_one_of(COUNTERS) || self.op.is_one_of(INDEXERS))
                || self.op.is_legacy_linspace()
                || self.is_source())
    }
}

impl Model {
    /// By node id, the dtype of the variable that its dtype argument is for.
    pub(super) fn declared_dtypes(&self) -> Map<i32, DType> {
        let asked: Map<i32, usize> =
            self.nodes.iter().map(|it| (it.id, it.op.asked_output())).collect();
        let is_asked = |id: VarId| asked.get(&id.node) == Some(&(id.index as usize));
        let variables = self.variables.iter().filter(|it| is_asked(it.id));
        variables.filter_map(|it| Some((it.id.node, it.dtype?))).collect()
    }

    /// Puts them where the ops look for them.
    pub(in crate::formats) fn gather_arguments(&mut self) {
        let declared = self.declared_dtypes();
        for node in &mut self.nodes {
            let dtype = declared.get(&node.id).copied();
            node.args.dtypes.extend(dtype.filter(|&dtype| node.takes_declared(dtype)));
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
