//! The four sweeps, and reports on what is alive.

use alloc::{string::String, vec::Vec};
use core::fmt;

use portable_atomic_util::Arc;

use super::{FunctionGraph, GraphId, GraphKind, Lifecycle, registry::Member};

/// A live graph, at the moment of a [`Report`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphInfo {
    /// Its id.
    pub id: GraphId,
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: GraphKind,
    /// Its phase; empty for a meta graph.
    pub phase: String,
    /// How many clones, managers, caches and runs hold it.
    pub references: usize,
    /// How many managers do.
    pub managers: usize,
    /// Whether a sweep has dropped it.
    pub is_dropped: bool,
}

/// A list of live graphs. It prints as their number and a line for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The graphs.
    pub graphs: Vec<GraphInfo>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "live graphs: {}", self.graphs.len())?;
        for GraphInfo { id, name, kind, phase, references, managers, is_dropped } in &self.graphs {
            write!(f, "  {id} {name:?}: {kind:?}, references {references}")?;
            if *kind != GraphKind::Meta {
                write!(f, ", managers {managers}, phase {phase:?}")?;
            }
            writeln!(f, "{}", if *is_dropped { ", dropped" } else { "" })?;
        }
        Ok(())
    }
}

impl Member {
    /// The reference that this is does not count.
    fn info(&self) -> GraphInfo {
        match self {
            Self::Function(it) => {
                let managers = it.0.state.with(|state| state.managers);
                GraphInfo {
                    id: it.id(),
                    name: it.name().into(),
                    kind: it.0.kind,
                    phase: it.phase().into(),
                    references: Arc::strong_count(&it.0) - 1,
                    managers,
                    is_dropped: it.is_dropped(),
                }
            }
            Self::Meta(it) => GraphInfo {
                id: it.id(),
                name: it.name().into(),
                kind: GraphKind::Meta,
                phase: String::new(),
                references: Arc::strong_count(&it.0) - 1,
                managers: 0,
                is_dropped: false,
            },
        }
    }
}

impl Lifecycle {
    /// Every live graph: MindSpore's `Dump`.
    pub fn dump(&self) -> Report {
        Report { graphs: self.members().iter().map(Member::info).collect() }
    }

    /// `BreakLoop`: drops every function graph that no manager holds, and empties every meta graph's
    /// cache. It gives the leak report: the function graphs that something holds even so.
    pub fn break_loops(&self) -> Report {
        self.clear_meta_graphs();
        self.drop_functions(false, |_| true);
        let mut report = self.dump();
        report.graphs.retain(|graph| graph.kind != GraphKind::Meta);
        report
    }

    /// `CleanMetaFuncGraphs`: empties every meta graph's cache.
    pub fn clear_meta_graphs(&self) {
        for member in self.members() {
            if let Member::Meta(meta) = member {
                meta.clear();
            }
        }
    }

    /// `CleanUnusedFuncGraphs`: drops the function graphs of a phase, or of every phase if it is
    /// empty, and counts them. It spares cells but, as in MindSpore, not managed graphs.
    pub fn drop_unused(&self, phase: &str) -> usize {
        self.drop_functions(true, |function| {
            function.0.kind == GraphKind::Function
                && (phase.is_empty() || function.phase() == phase)
        })
    }

    /// `ClearCellGraphs`: drops the function graphs and cells whose phase is exactly this one and
    /// that no manager holds, and counts them.
    pub fn clear_cells(&self, phase: &str) -> usize {
        self.drop_functions(false, |function| function.phase() == phase)
    }

    fn drop_functions(
        &self,
        even_if_managed: bool,
        is_due: impl Fn(&FunctionGraph) -> bool,
    ) -> usize {
        let drops = |member: &&Member| matches!(member, Member::Function(it) if is_due(it) && it.drop_body(even_if_managed));
        self.members().iter().filter(drops).count()
    }
}
