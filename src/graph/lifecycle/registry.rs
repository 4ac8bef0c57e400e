//! Knowing every live graph without owning it. The registry and its graphs refer to each other, so
//! the types of both are here.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::fmt;

use portable_atomic::{AtomicUsize, Ordering::Relaxed};
use portable_atomic_util::{Arc, Weak};

use super::{Checkers, residency::Residency};
use crate::{
    Handle, Shape,
    array::Bounded,
    graph::{Map, RunError, Session, SharedInterner},
    sync::{Lock, SharedCell},
};

/// Names a graph of one [`Lifecycle`]. It keeps nothing alive, and never names a later graph or one
/// of another registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GraphId {
    registry: usize,
    index: usize,
    generation: u64,
}

impl fmt::Display for GraphId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.index, self.generation)
    }
}

/// The registry of live graphs: MindSpore's `FuncGraphLoopBreaker`. Clones share it, and its graphs
/// may outlive them all.
#[derive(Clone)]
pub struct Lifecycle(Arc<Roster>);

struct Roster {
    /// Tells this registry's ids from those of others.
    serial: usize,
    interner: SharedInterner,
    /// No graph is dropped while this is held, since dropping one takes it.
    state: SharedCell<State>,
}

#[derive(Clone, Default)]
struct State {
    seats: Vec<Seat>,
    free: Vec<usize>,
    phase: String,
    residencies: Vec<(String, Weak<Residency>)>,
}

#[derive(Clone, Default)]
struct Seat {
    generation: u64,
    occupant: Option<Occupant>,
}

#[derive(Clone)]
enum Occupant {
    Function(Weak<Function>),
    Meta(Weak<Meta>),
}

/// What sort of graph one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphKind {
    /// Made by [`Lifecycle::function`].
    Function,
    /// Made by [`Lifecycle::cell`].
    Cell,
    /// Made by [`Lifecycle::meta`].
    Meta,
}

/// A graph with parameters and results, which can [call](crate::graph::GraphBuilder::call) others.
/// Clones share it.
#[derive(Clone)]
pub struct FunctionGraph(pub(super) Arc<Function>);

pub(super) struct Function {
    pub registration: Registration,
    pub name: String,
    pub kind: GraphKind,
    pub phase: String,
    pub checkers: Checkers,
    /// They outlast the body, for the runs that are under way when that is dropped.
    pub links: SharedCell<Map<String, GraphId>>,
    pub state: Lock<Hold>,
}

/// What a sweep takes from a function graph, and what may keep it from that.
pub(super) struct Hold {
    /// `None` once a sweep has dropped the graph.
    pub body: Option<Body>,
    pub managers: usize,
}

pub(super) struct Body {
    pub session: Session,
    pub _residency: Option<Arc<Residency>>,
}

/// Generates a [`FunctionGraph`] for each set of input shapes, and caches them by handle. Clones
/// share it.
///
/// ```
/// use shapetrie::graph::{Graph, GraphBuilder, lifecycle::Lifecycle};
/// use shapetrie::{NdArray, ops::Registry};
///
/// let lifecycle = Lifecycle::new(shapetrie::global());
/// let count = lifecycle.meta("count", 1 << 20, |lifecycle, shapes| {
///     let registry = Registry::standard();
///     let mut builder = GraphBuilder::new(&registry);
///     builder.placeholder("x", shapes[0].dtype(), shapes[0].dims());
///     let count = builder.scalar(shapes[0].len());
///     builder.name(count, "count");
///     let graph = Graph::new(builder.finish()?, &registry)?;
///     lifecycle.function("count", graph.session().input("x").output("count"))
/// });
/// let x = NdArray::full(&[2, 3], 0_u8)?;
/// assert_eq!(count.run(&[x.clone()])?[0].get::<i64>(&[])?, 6);
/// assert_eq!(count.specialize(&[x.shape()])?.id(), count.specialize(&[x.shape()])?.id());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct MetaGraph(pub(super) Arc<Meta>);

pub(super) struct Meta {
    pub registration: Registration,
    pub name: String,
    pub checkers: Checkers,
    pub generate: Box<Generate>,
    pub cache: Bounded<(Arc<[Handle]>, FunctionGraph)>,
}

type Generate = dyn Fn(&Lifecycle, &[&Shape]) -> Result<FunctionGraph, RunError> + Send + Sync;

/// A graph of either kind.
pub(super) enum Member {
    Function(FunctionGraph),
    Meta(MetaGraph),
}

impl Occupant {
    /// Fails for a graph that is being destroyed.
    fn upgrade(&self) -> Option<Member> {
        match self {
            Self::Function(weak) => weak.upgrade().map(|it| Member::Function(FunctionGraph(it))),
            Self::Meta(weak) => weak.upgrade().map(|it| Member::Meta(MetaGraph(it))),
        }
    }
}

/// A graph's seat, which is given up on drop.
pub(super) struct Registration {
    pub lifecycle: Lifecycle,
    pub id: GraphId,
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.lifecycle.0.state.update(|state| {
            state.seats[self.id.index] =
                Seat { generation: self.id.generation + 1, occupant: None };
            state.free.push(self.id.index);
        });
    }
}

impl Lifecycle {
    /// A registry without graphs, whose phases and plans use `interner`.
    pub fn new(interner: impl Into<SharedInterner>) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        // Relaxed: the numbers only have to differ.
        let serial = MADE.fetch_add(1, Relaxed);
        Self(Arc::new(Roster { serial, interner: interner.into(), state: SharedCell::default() }))
    }

    /// The process-wide registry, over the process-wide interner.
    #[cfg(feature = "std")]
    pub fn global() -> &'static Self {
        static GLOBAL: std::sync::OnceLock<Lifecycle> = std::sync::OnceLock::new();
        GLOBAL.get_or_init(|| Self::new(crate::global()))
    }

    /// Names the compilation that function graphs made from now on belong to. At first it is empty.
    ///
    /// A phase with a name opens a [`Phase`](crate::Phase) of the interner, in which the shapes of
    /// its graphs' variables are resident until the last of those graphs goes or is swept. If the
    /// interner has no phase or no room left, the graphs only go without that.
    pub fn set_phase(&self, phase: &str) {
        self.0.state.update(|state| state.phase = phase.into());
    }

    /// The current phase.
    pub fn phase(&self) -> String {
        self.0.state.read(|state| state.phase.clone())
    }

    /// How many graphs are alive, dropped ones included.
    pub fn len(&self) -> usize {
        self.0.state.read(|state| state.seats.len() - state.free.len())
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The function graph with this id, if it is alive.
    pub fn find_function(&self, id: GraphId) -> Option<FunctionGraph> {
        if let Member::Function(function) = self.find(id)? { Some(function) } else { None }
    }

    /// The meta graph with this id, if it is alive.
    pub fn find_meta(&self, id: GraphId) -> Option<MetaGraph> {
        if let Member::Meta(meta) = self.find(id)? { Some(meta) } else { None }
    }

    pub(super) fn find(&self, id: GraphId) -> Option<Member> {
        let is_named =
            |seat: &&Seat| (self.0.serial, seat.generation) == (id.registry, id.generation);
        self.0
            .state
            .read(|state| state.seats.get(id.index).filter(is_named)?.occupant.as_ref()?.upgrade())
    }

    /// A strong reference to every graph, so that none dies under a sweep.
    pub(super) fn members(&self) -> Vec<Member> {
        self.0.state.read(|state| {
            state.seats.iter().filter_map(|seat| seat.occupant.as_ref()?.upgrade()).collect()
        })
    }

    pub(super) fn interner(&self) -> &SharedInterner {
        &self.0.interner
    }

    /// Reserves a seat for a graph that is about to be [seated](Self::seat).
    pub(super) fn register(&self) -> Registration {
        let id = self.0.state.update(|state| {
            let index = state.free.pop().unwrap_or_else(|| {
                state.seats.push(Seat::default());
                state.seats.len() - 1
            });
            GraphId { registry: self.0.serial, index, generation: state.seats[index].generation }
        });
        Registration { lifecycle: self.clone(), id }
    }

    pub(super) fn seat(&self, member: &Member) {
        let (id, occupant) = match member {
            Member::Function(it) => {
                (it.0.registration.id, Occupant::Function(Arc::downgrade(&it.0)))
            }
            Member::Meta(it) => (it.0.registration.id, Occupant::Meta(Arc::downgrade(&it.0))),
        };
        self.0.state.update(|state| state.seats[id.index].occupant = Some(occupant.clone()));
    }

    /// The interner's phase for `phase`, opened if need be.
    pub(super) fn residency(&self, phase: &str) -> Option<Arc<Residency>> {
        self.0.state.update(|State { residencies, .. }| {
            residencies.retain(|(_, residency)| residency.strong_count() != 0);
            let open =
                residencies.iter().filter(|(name, _)| name == phase).find_map(|it| it.1.upgrade());
            open.or_else(|| {
                let residency = Arc::new(Residency::open(self.interner(), phase)?);
                residencies.push((phase.into(), Arc::downgrade(&residency)));
                Some(residency)
            })
        })
    }
}

impl fmt::Debug for Lifecycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lifecycle").field("graphs", &self.len()).finish_non_exhaustive()
    }
}
