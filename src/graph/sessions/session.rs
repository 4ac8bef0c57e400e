//! A graph with fixed inputs and outputs, and its plans.

use alloc::{string::String, vec::Vec};
use core::{fmt, hash::BuildHasher};

use portable_atomic_util::Arc;

use super::plan::Plan;
use crate::{
    Handle, Shape,
    array::{Bounded, CacheStats, Conversion, View, hashing::FixedState},
    graph::{
        Controls, Footprint, Graph, Limits, RunError, SharedInterner, VarRef,
        running::{Defaults, Leeway, Schedule},
    },
    ops::Target,
    sync::StripedCount,
};

/// A graph with a fixed list of inputs and outputs, which keeps a *plan* for each set of input
/// shapes that it meets, in a cache that is bounded in bytes and keyed by handles.
///
/// A plan holds the order, every shape, the chosen kernels, folded constants, and each value's place
/// in one workspace. Running one infers no shape and, on one thread, allocates nothing. A graph whose
/// shapes or control flow depend on its inputs' values runs op by op, with the same results.
///
/// Clones share the plans. Each thread runs through a [`Runner`](crate::graph::Runner) of its own.
///
/// ```
/// use shapetrie::graph::{Graph, GraphBuilder};
/// use shapetrie::{DType, StaticInterner, array::View, ops::Registry};
///
/// static SHAPES: StaticInterner<64, 4> = StaticInterner::new();
///
/// # let registry = Registry::standard();
/// # let mut builder = GraphBuilder::new(&registry);
/// # let x = builder.placeholder("x", DType::F32, &[-1]);
/// # let y = builder.op("square", [x]);
/// # builder.name(y, "y");
/// # let graph = Graph::new(builder.finish()?, &registry)?;
/// let session = graph.session().input("x").output("y").build(&SHAPES)?;
/// let mut runner = session.runner();
/// for len in [2, 3, 2] {
///     let inputs = [View::from_slice(&[len], &[1_f32, 2., 3.][..len as usize])?];
///     let results = runner.run(&inputs)?;
///     assert_eq!(results.get(0).unwrap().get::<f32>(&[1])?, 4.);
/// }
/// assert_eq!((session.plan_stats().misses, session.plan_stats().hits), (2, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Session(pub(crate) Arc<Planner>);

/// What the clones and runners of a session share.
pub(crate) struct Planner {
    pub schedule: Schedule,
    pub setting: (Limits, Target),
    interner: SharedInterner,
    plans: Bounded<Arc<Plan>>,
    /// The runs that took their runner's last plan, and so never came to the cache.
    pub repeats: StripedCount,
}

/// The choices that make a [`Session`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SessionBuilder {
    pub(crate) graph: Graph,
    pub(crate) inputs: Vec<VarRef>,
    pub(crate) outputs: Vec<VarRef>,
    pub(crate) defaults: Defaults,
    pub(crate) limits: Limits,
    pub(crate) leeway: Leeway,
    pub(crate) target: Target,
    pub(crate) plan_cache_bytes: usize,
}

impl Graph {
    /// Begins a [`Session`].
    pub fn session(&self) -> SessionBuilder {
        SessionBuilder {
            graph: self.clone(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            defaults: Defaults::Unconsumed,
            limits: Limits::default(),
            leeway: Leeway::default(),
            target: Target::default(),
            plan_cache_bytes: if cfg!(target_os = "none") {
                Session::FIRMWARE_PLAN_CACHE_BYTES
            } else {
                Session::HOST_PLAN_CACHE_BYTES
            },
        }
    }
}

impl SessionBuilder {
    /// Adds an input; see [`Request::feed`](crate::graph::Request::feed).
    pub fn input(mut self, variable: impl Into<VarRef>) -> Self {
        self.inputs.push(variable.into());
        self
    }

    /// Adds an output; see [`Request::fetch`](crate::graph::Request::fetch).
    pub fn output(mut self, variable: impl Into<VarRef>) -> Self {
        self.outputs.push(variable.into());
        self
    }

    /// Sets what each run may use.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets whether inputs may have other dims than the graph [declares](crate::graph::Variable::dims).
    pub fn resize(self, resize: bool) -> Self {
        Self { leeway: Leeway { resize, ..self.leeway }, ..self }
    }

    /// Sets what converting an input to its declared dtype may do to it, and likewise a result that
    /// [`run_into`](crate::graph::Runner::run_into) writes.
    pub fn conversion(self, conversion: Conversion) -> Self {
        Self { leeway: Leeway { conversion, ..self.leeway }, ..self }
    }

    /// Chooses kernels for another kind of machine than this.
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Bounds the plan cache: 32 MiB at first, or 8 KiB without an operating system. Each runner
    /// also holds on to the plan that it last used, whatever its size.
    pub fn plan_cache_bytes(self, plan_cache_bytes: usize) -> Self {
        Self { plan_cache_bytes, ..self }
    }

    /// Makes the session, whose plans are keyed by handles of `interner`.
    ///
    /// # Errors
    /// If a variable is unknown or inside a loop, or the outputs need more inputs.
    pub fn build(self, interner: impl Into<SharedInterner>) -> Result<Session, RunError> {
        let schedule = Schedule::new(&self.graph, &self.inputs, &self.outputs, self.defaults)?;
        let schedule = Schedule { leeway: self.leeway, ..schedule.carrying_state()? };
        let (setting, plans) = ((self.limits, self.target), Bounded::new(self.plan_cache_bytes));
        Ok(Session(Arc::new(Planner {
            schedule,
            setting,
            interner: interner.into(),
            plans,
            repeats: StripedCount::default(),
        })))
    }
}

impl Session {
    /// The bound on the plan cache without an operating system, unless another is chosen.
    pub const FIRMWARE_PLAN_CACHE_BYTES: usize = 8 << 10;
    /// The same with one.
    pub const HOST_PLAN_CACHE_BYTES: usize = 32 << 20;

    /// The graph.
    pub fn graph(&self) -> &Graph {
        &self.0.schedule.graph
    }

    /// The names of the inputs, in order.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = String> {
        self.0.schedule.given().iter().map(|&slot| self.graph().0.name(slot))
    }

    /// The names of the outputs, in order.
    pub fn outputs(&self) -> impl ExactSizeIterator<Item = String> {
        self.0.schedule.results().iter().map(|&slot| self.graph().0.name(slot))
    }

    /// The memory that a run with inputs of these shapes needs, found without running.
    ///
    /// # Errors
    /// If the shapes do not suit the graph, or it has no plan because its shapes or control flow
    /// depend on values.
    pub fn footprint(&self, inputs: &[&Shape]) -> Result<Footprint, RunError> {
        let state = self.0.schedule.initial_state(inputs.len())?;
        let inputs =
            &Vec::from_iter(inputs.iter().copied().chain(state.iter().map(|it| it.shape())));
        let shapes = &mut inputs.iter().copied();
        let planned = self.0.schedule.plan(shapes, self.0.setting, &Controls::default())?;
        Ok(Footprint::of(inputs, &planned))
    }

    /// The counts of the plan cache. A run that takes its runner's last plan counts as a hit.
    pub fn plan_stats(&self) -> CacheStats {
        let stats = self.0.plans.stats();
        CacheStats { hits: stats.hits + self.0.repeats.total(), ..stats }
    }

    /// Empties the plan cache.
    pub fn clear_plans(&self) {
        self.0.plans.clear();
    }
}

impl Planner {
    /// The plan for these inputs. `key` is room for their handles.
    ///
    /// A shape that has been evicted comes back under a new handle, so its old plans are never
    /// found again, and age out.
    #[inline]
    pub fn plan_for(
        &self,
        inputs: &[View<'_>],
        key: &mut Vec<Handle>,
        controls: &Controls,
    ) -> Result<Arc<Plan>, RunError> {
        self.schedule.check_inputs(inputs.len())?;
        key.clear();
        key.extend(inputs.iter().map_while(|input| self.interner.get().handle(input.layout())));
        if key.len() < inputs.len() {
            self.plans.note_miss();
            return self.make_plan(inputs, Vec::new(), controls);
        }
        let is_wanted = |plan: &Arc<Plan>| plan.key == *key;
        self.plans.get_or_make(FixedState::default().hash_one(&*key), is_wanted, || {
            let plan = self.make_plan(inputs, key.clone(), controls)?;
            let bytes = plan.bytes;
            Ok((plan, bytes))
        })
    }

    #[cold]
    fn make_plan(
        &self,
        inputs: &[View<'_>],
        key: Vec<Handle>,
        controls: &Controls,
    ) -> Result<Arc<Plan>, RunError> {
        let shapes = &mut inputs.iter().map(|input| input.shape());
        let planned = match self.schedule.plan(shapes, self.setting, controls) {
            Ok(planned) => Some(planned),
            Err(error) if error.spares_unplanned_run() => None,
            Err(error) => return Err(error),
        };
        Ok(Arc::new(Plan::new(key, inputs, planned)))
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("graph", self.graph())
            .field("plans", &self.plan_stats())
            .finish_non_exhaustive()
    }
}
