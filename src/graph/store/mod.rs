//! Graphs that are served by id.

#[cfg_attr(feature = "std", path = "epochs.rs")]
#[cfg_attr(not(feature = "std"), path = "locked.rs")]
mod table;

use alloc::{collections::VecDeque, vec::Vec};
use core::fmt;

use portable_atomic_util::Arc;

use self::table::Table;
use super::{
    Graph, Limits, Outputs, Request, RunError, Session, SessionBuilder, SharedInterner, VarRef,
    running::{Defaults, Leeway},
};
use crate::sync::SharedCell;

/// Graphs under 64-bit ids: libnd4j's `GraphHolder`. Any thread may replace or remove a graph while
/// others run it; they finish on the old one, which is freed when the last of them does.
///
/// ```
/// use shapetrie::graph::{Graph, GraphBuilder, GraphStore, Request};
/// use shapetrie::{DType, NdArray, ops::Registry};
///
/// let registry = Registry::standard();
/// let graph_of = |op: &str| {
///     let mut builder = GraphBuilder::new(&registry);
///     let x = builder.placeholder("x", DType::F32, &[]);
///     let y = builder.op(op, [x]);
///     builder.name(y, "y");
///     Graph::new(builder.finish()?, &registry)
/// };
/// let store = GraphStore::new(shapetrie::global());
/// let mut request = Request::new();
/// request.feed("x", NdArray::scalar(3_f32)?).fetch("y");
///
/// store.register(7, graph_of("square")?)?;
/// assert_eq!(store.execute(7, &mut request)?["y"].get::<f32>(&[])?, 9.);
/// store.replace(7, graph_of("neg")?);
/// assert_eq!(store.execute(7, &mut request)?["y"].get::<f32>(&[])?, -3.);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct GraphStore {
    interner: SharedInterner,
    table: Table<Entry>,
}

/// A graph was not registered, because another has its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a graph is already stored under the id {0}")]
#[non_exhaustive]
pub struct IdInUse(pub i64);

struct Entry {
    graph: Graph,
    /// The sessions for the latest kinds of request, oldest first.
    sessions: SharedCell<VecDeque<(Signature, Session)>>,
}

type Signature = (Vec<VarRef>, Vec<VarRef>, Limits, Leeway);

/// How many lists of inputs and outputs a stored graph keeps plans for.
const SESSIONS: usize = 8;

impl GraphStore {
    /// An empty store, whose plans are keyed by handles of `interner`.
    pub fn new(interner: impl Into<SharedInterner>) -> Self {
        Self { interner: interner.into(), table: Table::default() }
    }

    fn entry(graph: Graph) -> Arc<Entry> {
        Arc::new(Entry { graph, sessions: SharedCell::default() })
    }

    /// Stores a graph under an id that is free.
    ///
    /// # Errors
    /// If it is not.
    pub fn register(&self, id: i64, graph: Graph) -> Result<(), IdInUse> {
        if self.table.insert_new(id, Self::entry(graph)) { Ok(()) } else { Err(IdInUse(id)) }
    }

    /// Stores a graph, and gives the one that had its id. No run finds the id empty in between.
    pub fn replace(&self, id: i64, graph: Graph) -> Option<Graph> {
        self.table.set(id, Some(Self::entry(graph))).map(|old| old.graph.clone())
    }

    /// Removes a graph and gives it, if there is one.
    pub fn unregister(&self, id: i64) -> Option<Graph> {
        self.table.set(id, None).map(|old| old.graph.clone())
    }

    /// The graph with this id.
    pub fn get(&self, id: i64) -> Option<Graph> {
        self.table.get(id).map(|entry| entry.graph.clone())
    }

    /// The ids in use, in no order.
    pub fn ids(&self) -> Vec<i64> {
        self.table.ids()
    }

    /// Runs a stored graph, by a plan where it can, and gives copies of the results. A request that
    /// asks for nothing gets what the graph's [`OutputMode`](super::OutputMode) says.
    ///
    /// # Errors
    /// If there is no such graph, the copies would pass [`Limits::bytes`], or as [`Graph::run`].
    pub fn execute(&self, id: i64, request: &mut Request) -> Result<Outputs, RunError> {
        let entry = self.table.get(id).ok_or(RunError::UnknownGraph(id))?;
        self.session(&entry, request)?.run_once(&request.arrays, &mut request.controls)
    }

    fn session(&self, entry: &Entry, request: &Request) -> Result<Session, RunError> {
        let Request { fed, wanted, limits, .. } = request;
        let leeway = request.leeway();
        let suits = |((a, b, c, d), _): &&(Signature, Session)| {
            (a, b, c, *d) == (fed, wanted, limits, leeway)
        };
        let kept = entry.sessions.read(|all| all.iter().find(suits).map(|(_, it)| it.clone()));
        if let Some(session) = kept {
            return Ok(session);
        }
        let (inputs, outputs, defaults) = (fed.clone(), wanted.clone(), Defaults::AsDeclared);
        let builder = SessionBuilder { inputs, outputs, defaults, leeway, ..entry.graph.session() };
        let session = builder.limits(*limits).build(self.interner.clone())?;
        let _oldest = entry.sessions.update(|sessions| {
            sessions.push_back(((fed.clone(), wanted.clone(), *limits, leeway), session.clone()));
            (sessions.len() > SESSIONS).then(|| sessions.pop_front())
        });
        Ok(session)
    }
}

impl fmt::Debug for GraphStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GraphStore").field("ids", &self.ids()).finish_non_exhaustive()
    }
}
