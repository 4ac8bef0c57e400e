//! Graphs that are called like functions.

use alloc::vec::Vec;
use core::fmt;

use portable_atomic_util::Arc;

use super::{
    Checkers, FunctionGraph, GraphId, GraphKind, Lifecycle,
    registry::{Body, Function, Hold, Member},
};
use crate::{
    NdArray,
    graph::{
        Controls, Graph, Outputs, RunError, Session, SessionBuilder,
        running::{Linker, Run},
    },
    ops::Tensor,
    sync::{Lock, SharedCell},
};

impl Lifecycle {
    /// Makes a function graph in the current phase. The inputs of `signature` are its parameters,
    /// and the outputs its results.
    ///
    /// # Errors
    /// As [`SessionBuilder::build`].
    pub fn function(
        &self,
        name: &str,
        signature: SessionBuilder,
    ) -> Result<FunctionGraph, RunError> {
        self.make_function(name, GraphKind::Function, signature)
    }

    /// As [`function`](Self::function), for the graph of a network cell: in MindSpore a subclass,
    /// which [`drop_unused`](Self::drop_unused) leaves alone.
    ///
    /// # Errors
    /// The same.
    pub fn cell(&self, name: &str, signature: SessionBuilder) -> Result<FunctionGraph, RunError> {
        self.make_function(name, GraphKind::Cell, signature)
    }

    fn make_function(
        &self,
        name: &str,
        kind: GraphKind,
        signature: SessionBuilder,
    ) -> Result<FunctionGraph, RunError> {
        let (session, phase) = (signature.build(self.interner().clone())?, self.phase());
        let _residency = self.residency(&phase).inspect(|it| it.admit(session.graph()));
        let body = Some(Body { session, _residency });
        let function = FunctionGraph(Arc::new(Function {
            registration: self.register(),
            name: name.into(),
            kind,
            phase,
            checkers: Checkers::default(),
            links: SharedCell::default(),
            state: Lock::new(Hold { body, managers: 0 }),
        }));
        self.seat(&Member::Function(function.clone()));
        Ok(function)
    }
}

impl FunctionGraph {
    /// Its id.
    pub fn id(&self) -> GraphId {
        self.0.registration.id
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The phase that was current when it was made.
    pub fn phase(&self) -> &str {
        &self.0.phase
    }

    /// Its checkers.
    pub fn checkers(&self) -> &Checkers {
        &self.0.checkers
    }

    /// Whether a sweep has released its nodes and weights.
    pub fn is_dropped(&self) -> bool {
        self.0.state.with(|state| state.body.is_none())
    }

    /// The graph that it runs, unless it is dropped.
    pub fn graph(&self) -> Option<Graph> {
        self.session().ok().map(|session| session.graph().clone())
    }

    /// Has its calls of `name` go to a function graph or a meta graph, itself included. Something
    /// else must keep that alive, and it must belong to the same [`Lifecycle`], or the calls fail.
    pub fn link(&self, name: &str, callee: GraphId) {
        self.0.links.update(|links| links.insert(name.into(), callee));
    }

    /// Runs it on its parameters, in order.
    ///
    /// # Errors
    /// If it or a callee is dropped or gone, or as [`Graph::run`].
    pub fn run(&self, inputs: &[NdArray]) -> Result<Outputs, RunError> {
        self.run_with(inputs, &mut Controls::default())
    }

    /// As [`run`](Self::run), with a generator, cancellation or a trace.
    ///
    /// # Errors
    /// The same.
    pub fn run_with(
        &self,
        inputs: &[NdArray],
        controls: &mut Controls,
    ) -> Result<Outputs, RunError> {
        let session = self.session()?;
        match session.0.schedule.has_calls {
            // Links can change, so calls are never part of a plan.
            true => session.0.schedule.run(inputs, session.0.setting, controls, self),
            false => session.run_once(inputs, controls),
        }
    }

    fn session(&self) -> Result<Session, RunError> {
        let session = self.0.state.with(|state| Some(state.body.as_ref()?.session.clone()));
        session.ok_or_else(|| RunError::NoFunction(self.0.name.clone()))
    }

    pub(super) fn callees(&self) -> Vec<Member> {
        let ids: Vec<GraphId> = self.0.links.read(|links| links.values().copied().collect());
        ids.into_iter().filter_map(|id| self.0.registration.lifecycle.find(id)).collect()
    }

    /// Releases its body and checkers, and says whether it had a body. Runs under way keep that.
    pub(super) fn drop_body(&self, even_if_managed: bool) -> bool {
        let take =
            |state: &mut Hold| (state.managers == 0 || even_if_managed).then(|| state.body.take());
        let Some(body) = self.0.state.with(take) else { return false };
        // Even without a body: checkers can be added to a graph that is dropped.
        self.0.checkers.clear();
        body.is_some()
    }
}

impl Linker for FunctionGraph {
    fn call(
        &self,
        name: &str,
        inputs: &[Tensor],
        run: &mut Run<'_>,
    ) -> Result<Vec<Tensor>, RunError> {
        let id = self.0.links.read(|links| links.get(name).copied());
        let callee = match id.and_then(|id| self.0.registration.lifecycle.find(id)) {
            Some(Member::Function(function)) => function,
            Some(Member::Meta(meta)) => {
                meta.for_layouts(inputs.iter().map(|it| it.window().layout()))?
            }
            None => return Err(RunError::NoFunction(name.into())),
        };
        let results = run.execute(&callee.session()?.0.schedule, inputs, &callee)?;
        Ok(results.into_iter().map(|(_, tensor)| tensor).collect())
    }
}

impl fmt::Debug for FunctionGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FunctionGraph({}, {:?})", self.id(), self.name())
    }
}
