//! Graphs that generate function graphs for the shapes they are called with.

use alloc::{boxed::Box, vec::Vec};
use core::{fmt, hash::BuildHasher};

use portable_atomic_util::Arc;

use super::{
    Checkers, FunctionGraph, GraphId, Lifecycle, MetaGraph,
    registry::{Member, Meta, Registration},
};
use crate::{
    Handle, NdArray, Shape,
    array::{Bounded, CacheStats, Layout, hashing::FixedState},
    graph::{Node, Outputs, RunError, Variable},
};

impl Lifecycle {
    /// Makes a meta graph, which keeps up to `cache_bytes` of what `generate` gives, counting the
    /// weights, nodes and variables of each.
    pub fn meta(
        &self,
        name: &str,
        cache_bytes: usize,
        generate: impl Fn(&Self, &[&Shape]) -> Result<FunctionGraph, RunError> + Send + Sync + 'static,
    ) -> MetaGraph {
        let meta = MetaGraph(Arc::new(Meta {
            registration: self.register(),
            name: name.into(),
            checkers: Checkers::default(),
            generate: Box::new(generate),
            cache: Bounded::new(cache_bytes),
        }));
        self.seat(&Member::Meta(meta.clone()));
        meta
    }
}

impl MetaGraph {
    /// Its id.
    pub fn id(&self) -> GraphId {
        self.0.registration.id
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its checkers.
    pub fn checkers(&self) -> &Checkers {
        &self.0.checkers
    }

    /// The counts of its cache.
    pub fn cache_stats(&self) -> CacheStats {
        self.0.cache.stats()
    }

    /// Empties its cache. It stays usable.
    pub fn clear(&self) {
        self.0.cache.clear();
    }

    /// The function graph for inputs of these shapes: the cached one, unless a sweep has dropped it
    /// or a handle has gone stale.
    ///
    /// # Errors
    /// If arrays cannot have such a shape, or as the generator.
    pub fn specialize(&self, shapes: &[&Shape]) -> Result<FunctionGraph, RunError> {
        let layouts =
            shapes.iter().map(|shape| Layout::new(shape)).collect::<Result<Vec<_>, _>>()?;
        self.for_layouts(layouts.iter())
    }

    /// Runs the function graph for these inputs.
    ///
    /// # Errors
    /// As [`specialize`](Self::specialize) and [`FunctionGraph::run`].
    pub fn run(&self, inputs: &[NdArray]) -> Result<Outputs, RunError> {
        self.for_layouts(inputs.iter().map(NdArray::layout))?.run(inputs)
    }

    pub(super) fn for_layouts<'a>(
        &self,
        layouts: impl Iterator<Item = &'a Layout> + Clone,
    ) -> Result<FunctionGraph, RunError> {
        let Meta { registration: Registration { lifecycle, .. }, generate, cache, .. } = &*self.0;
        let generate =
            || generate(lifecycle, &layouts.clone().map(Layout::shape).collect::<Vec<_>>());
        let handles = layouts.clone().map(|layout| lifecycle.interner().get().handle(layout));
        let Some(key) = handles.collect::<Option<Vec<Handle>>>() else {
            cache.note_miss();
            return generate();
        };
        let is_wanted = |(own, function): &(Arc<[Handle]>, FunctionGraph)| {
            **own == key && !function.is_dropped()
        };
        let entry = cache.get_or_make(FixedState::default().hash_one(&key), is_wanted, || {
            let function = generate()?;
            let bytes = function.graph().map_or(0, |graph| {
                let model = graph.model();
                model.weight_bytes()
                    + model.nodes.len() * size_of::<Node>()
                    + model.variables.len() * size_of::<Variable>()
            });
            Ok::<_, RunError>(((Arc::from(&key[..]), function), bytes))
        })?;
        Ok(entry.1)
    }
}

impl fmt::Debug for MetaGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MetaGraph({}, {:?})", self.id(), self.name())
    }
}
