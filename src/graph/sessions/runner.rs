//! One thread's way to run a session.

use alloc::vec::Vec;

use portable_atomic_util::Arc;

use super::{plan::Plan, session::Planner};
use crate::{
    Handle, NdArray, Order,
    array::{Buffer, View, ViewMut},
    graph::{
        Controls, Outputs, RunError, Session, VarId,
        running::{Schedule, Unlinked},
    },
    ops::{
        OpError,
        program::{Compiled, Halt},
    },
};

/// Runs a [`Session`], and holds the workspace that it runs in.
#[derive(Debug)]
pub struct Runner<'w> {
    /// The generator, cancellation and trace of its runs.
    pub controls: Controls,
    session: Session,
    workspace: Workspace<'w>,
    key: Vec<Handle>,
    plan: Option<Arc<Plan>>,
    /// Where it counts its repeated runs in the session.
    stripe: usize,
    /// The results of the last run, if that had no plan.
    unplanned: Vec<(usize, NdArray)>,
    /// What the last run left of each state; nothing after a reset.
    state: Vec<NdArray>,
}

#[derive(Debug)]
enum Workspace<'w> {
    /// Grows to the largest need so far.
    Own(Buffer),
    Lent(&'w mut [u8]),
}

impl Workspace<'_> {
    #[inline]
    fn take(&mut self, needed: usize) -> Result<&mut [u8], RunError> {
        let bytes = match self {
            Self::Own(buffer) => {
                if buffer.len() < needed {
                    // The old one goes first, so that the two are never held together.
                    *buffer = Buffer::from_static(&[]);
                    *buffer = Buffer::zeroed(needed)?;
                }
                buffer.get_mut().unwrap_or_default()
            }
            Self::Lent(bytes) => bytes,
        };
        let available = bytes.len();
        bytes.get_mut(..needed).ok_or(RunError::Workspace { needed, available })
    }
}

impl Session {
    /// A runner that allocates its workspace, and grows it when a plan needs more.
    pub fn runner(&self) -> Runner<'static> {
        self.runner_over(Workspace::Own(Buffer::from_static(&[])))
    }

    /// A runner in the caller's memory, which is used from its first address that is a multiple of
    /// 8. [`footprint`](Self::footprint) says how much it takes. A run without a plan uses the heap.
    pub fn runner_in<'w>(&self, workspace: &'w mut [u8]) -> Runner<'w> {
        let skipped = workspace.as_ptr().addr().wrapping_neg() % Compiled::ALIGN;
        self.runner_over(Workspace::Lent(workspace.get_mut(skipped..).unwrap_or_default()))
    }

    fn runner_over<'w>(&self, workspace: Workspace<'w>) -> Runner<'w> {
        let (controls, key, plan, unplanned, state) = Default::default();
        let stripe = self.0.repeats.next_stripe();
        Runner { controls, session: self.clone(), workspace, key, plan, stripe, unplanned, state }
    }
}

impl Runner<'_> {
    /// The session that it runs.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Runs on the session's inputs, in order. The results stay in the workspace until the next run.
    ///
    /// If the inputs have the shapes of its last run, it takes the same plan, with no lock and
    /// whatever the interner or the cache has evicted.
    ///
    /// The model's [states](crate::graph::State) go on from the last run that succeeded. A run that has
    /// any copies them and its results to the heap.
    ///
    /// # Errors
    /// If a node fails, a limit is reached, or the caller's workspace is too small.
    pub fn run<'a>(&'a mut self, inputs: &'a [View<'_>]) -> Result<Results<'a>, RunError> {
        if self.session.0.schedule.carried == 0 {
            self.run_on(inputs)
        } else {
            self.carry_on(inputs)
        }
    }

    /// Sets the model's [states](crate::graph::State), such as an LSTM's, back to their initial values.
    pub fn reset(&mut self) {
        self.state.clear();
    }

    /// Runs with the state after the inputs, and keeps the next state back from the results.
    fn carry_on<'a>(&'a mut self, inputs: &[View<'_>]) -> Result<Results<'a>, RunError> {
        let initial = self.session.0.schedule.initial_state(inputs.len())?;
        let state = if self.state.is_empty() { initial } else { self.state.clone() };
        let views =
            Vec::from_iter(inputs.iter().map(View::view).chain(state.iter().map(NdArray::view)));
        let outputs = self.run_on(&views)?.to_outputs()?;
        let mut arrays = Vec::from_iter(outputs.into_iter().map(|output| output.array));
        self.state = arrays.split_off(arrays.len() - state.len());
        self.unplanned = arrays.into_iter().enumerate().collect();
        let Planner { schedule, setting, .. } = &*self.session.0;
        Ok(Results {
            schedule,
            byte_limit: setting.0.bytes,
            held: Held::Unplanned(&self.unplanned),
        })
    }

    /// Runs on all the schedule's inputs, states included.
    #[inline]
    fn run_on<'a>(&'a mut self, inputs: &'a [View<'_>]) -> Result<Results<'a>, RunError> {
        let planner = &*self.session.0;
        let (schedule, byte_limit) = (&planner.schedule, planner.setting.0.bytes);
        self.unplanned.clear();
        if self.controls.trace.is_none() {
            if self.plan.as_ref().is_some_and(|last| last.suits(inputs)) {
                planner.repeats.increment(self.stripe);
            } else {
                self.plan = Some(planner.plan_for(inputs, &mut self.key, &self.controls)?);
            }
            if let Some((compiled, places)) = self.plan.as_ref().and_then(|it| it.planned.as_ref())
            {
                let workspace = self.workspace.take(compiled.workspace_bytes())?;
                let generator = self.controls.begin_run();
                return match compiled
                    .run(inputs, workspace, &generator, || self.controls.is_cancelled())
                {
                    Ok(()) => Ok(Results {
                        schedule,
                        byte_limit,
                        held: Held::Planned(compiled, places, inputs, workspace),
                    }),
                    Err(Halt::Cancelled) => Err(RunError::Cancelled),
                    Err(Halt::Failed(at, error)) => {
                        Err(schedule.graph.0.failure(at.node as usize, error))
                    }
                };
            }
        }
        let copies = inputs.iter().map(|input| input.to_contiguous(Order::RowMajor));
        let copies = copies.collect::<Result<Vec<_>, _>>()?;
        self.unplanned =
            schedule.evaluate(&copies, planner.setting, &mut self.controls, &Unlinked)?;
        Ok(Results { schedule, byte_limit, held: Held::Unplanned(&self.unplanned) })
    }

    /// As [`run`](Self::run), but copies each result into an array of the same dims, converting to
    /// its dtype as the session [allows](crate::graph::SessionBuilder::conversion).
    ///
    /// # Errors
    /// As [`run`](Self::run), or if the arrays do not fit the results. None is written then.
    pub fn run_into(
        &mut self,
        inputs: &[View<'_>],
        outputs: &mut [ViewMut<'_>],
    ) -> Result<(), RunError> {
        let results = self.run(inputs)?;
        if outputs.len() != results.len() {
            return Err(RunError::ArrayCount { expected: results.len(), found: outputs.len() });
        }
        for (index, (result, output)) in results.iter().zip(&*outputs).enumerate() {
            let fit =
                OpError::check_output(index, &result, output, results.schedule.leeway.conversion);
            fit.map_err(|error| results.refusal(index, error))?;
        }
        Ok(results.iter().zip(outputs).try_for_each(|(result, output)| output.assign(&result))?)
    }
}

/// The results of a [`Runner`]'s last run, in the order of the session's outputs. A session that
/// was given no outputs leaves out those on branches not taken.
#[derive(Debug)]
pub struct Results<'a> {
    schedule: &'a Schedule,
    byte_limit: usize,
    held: Held<'a>,
}

#[derive(Debug)]
enum Held<'a> {
    Planned(&'a Compiled, &'a [usize], &'a [View<'a>], &'a [u8]),
    Unplanned(&'a [(usize, NdArray)]),
}

impl<'a> Results<'a> {
    /// How many there are.
    pub fn len(&self) -> usize {
        match self.held {
            Held::Planned(_, places, ..) => places.len(),
            Held::Unplanned(arrays) => arrays.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether they are where a plan left them, and not copies.
    pub fn is_planned(&self) -> bool {
        matches!(self.held, Held::Planned(..))
    }

    /// One result. It need not be contiguous.
    #[inline]
    pub fn get(&self, index: usize) -> Option<View<'a>> {
        (index < self.len()).then(|| self.view(index))
    }

    /// The id of one result.
    pub fn id(&self, index: usize) -> Option<VarId> {
        let slot = (index < self.len()).then(|| self.schedule.wanted[self.place(index)])?;
        Some(self.schedule.graph.0.wiring.values[slot].id)
    }

    /// Every result.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = View<'a>> {
        (0..self.len()).map(|index| self.view(index))
    }

    /// Row-major copies of the results, with their ids and names.
    ///
    /// # Errors
    /// If together they would pass [`Limits::bytes`](crate::graph::Limits::bytes), or memory runs out.
    pub fn to_outputs(&self) -> Result<Outputs, RunError> {
        self.spare_bytes()?;
        let copy = |index: usize| {
            let array = self.view(index).to_contiguous(Order::RowMajor)?;
            Ok(self.schedule.output(self.place(index), array))
        };
        (0..self.len()).map(copy).collect::<Result<_, _>>().map(Outputs)
    }

    /// What copies of the results would leave of the limit on bytes.
    fn spare_bytes(&self) -> Result<usize, RunError> {
        let (limit, mut needed) = (self.byte_limit, 0_u64);
        for (index, result) in self.iter().enumerate() {
            needed += (result.len() * result.dtype().size()) as u64;
            if needed > limit as u64 {
                return Err(self.refusal(index, OpError::ByteLimit { needed, limit }));
            }
        }
        Ok(limit - needed as usize)
    }

    fn refusal(&self, index: usize, error: OpError) -> RunError {
        self.schedule.refusal(self.schedule.wanted[self.place(index)], error)
    }

    #[inline]
    fn view(&self, index: usize) -> View<'a> {
        match self.held {
            Held::Planned(compiled, _, inputs, workspace) => {
                compiled.output(index, inputs, workspace)
            }
            Held::Unplanned(arrays) => arrays[index].1.view(),
        }
    }

    fn place(&self, index: usize) -> usize {
        match self.held {
            Held::Planned(_, places, ..) => places[index],
            Held::Unplanned(arrays) => arrays[index].0,
        }
    }
}

impl Session {
    /// One run that follows a plan where it can, for callers that keep no runner.
    pub(crate) fn run_once(
        &self,
        inputs: &[NdArray],
        controls: &mut Controls,
    ) -> Result<Outputs, RunError> {
        let (mut runner, generator) = (self.runner(), controls.generator.clone());
        let views: Vec<View<'_>> = inputs.iter().map(NdArray::view).collect();
        core::mem::swap(&mut runner.controls, controls);
        let copies =
            runner.run(&views).and_then(|results| match (results.spare_bytes()?, &results.held) {
                (spare, Held::Planned(.., workspace)) if workspace.len() <= spare => {
                    results.to_outputs().map(Some)
                }
                _ if results.is_empty() => Ok(Some(Outputs::default())),
                _ => Ok(None),
            });
        core::mem::swap(&mut runner.controls, controls);
        if let Some(outputs) = copies? {
            return Ok(outputs);
        }

        // A run without a plan gives arrays of their own, and most of those need no copy. It is
        // therefore also used when the limit has no room for both a workspace and copies.
        let mut arrays = core::mem::take(&mut runner.unplanned);
        drop(runner);
        let Planner { schedule, setting, .. } = &*self.0;
        if arrays.is_empty() {
            controls.generator = generator;
            arrays = schedule.evaluate(inputs, *setting, controls, &Unlinked)?;
        }
        let hand_over = |(place, mut array): (usize, NdArray)| {
            let fills_buffer =
                array.as_bytes(Order::RowMajor).map(<[u8]>::len) == Ok(array.buffer_bytes().len());
            if !(fills_buffer && array.is_writable()) {
                array = array.to_contiguous(Order::RowMajor)?;
            }
            Ok(schedule.output(place, array))
        };
        arrays.into_iter().map(hand_over).collect::<Result<_, _>>().map(Outputs)
    }
}
