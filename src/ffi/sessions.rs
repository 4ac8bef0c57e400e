//! Planned runs: sessions, runners and footprints.

use alloc::vec::Vec;
use core::{ffi::c_char, mem};

use super::{
    arrays::st_array,
    boundary::{
        In, Loan, Out, Outcome,
        array::{self, CArray},
        call, fail, give,
        interners::lease,
        objects::{self, Exclusive, Ref},
        st_memory,
    },
    graphs::st_graph,
    handles::st_interner,
    limits::{conversion, st_limits},
    requests::{insert_results, st_results},
    status::{ST_BAD_OUTPUT, st_status},
};
use crate::{
    Shape,
    array::{View, ViewMut},
    graph::{self, Footprint, Graph, Session, SessionBuilder},
    ops::Target,
};

/// A graph with fixed inputs and outputs, and a plan for each set of input shapes that it has met.
/// Threads may share it. It keeps its graph and its interner alive.
pub type st_session = u64;
/// The workspace in which a session runs, for one call at a time. It keeps the session alive.
pub type st_runner = u64;

/// The inputs and outputs of a session or a function graph. The other fields may be zero.
#[repr(C)]
pub struct st_signature {
    /// The names of the inputs, in the order that runs give them.
    pub inputs: In<In<c_char>>,
    /// Their number.
    pub input_count: usize,
    /// The names of the outputs. With none, they are the results that nothing consumes.
    pub outputs: In<In<c_char>>,
    /// Their number.
    pub output_count: usize,
    /// What each run may use.
    pub limits: st_limits,
    /// The bound on cached plans; 0 for 32 MiB, or 8 KiB without an operating system.
    pub plan_cache_bytes: usize,
    /// Whether to choose kernels as firmware does, so that a host can size its workspace.
    pub is_for_firmware: bool,
    /// Whether inputs may have other dims than the graph declares.
    pub may_resize: bool,
    /// Whether converting an input, or a result into a given array, may change an integer, overflow,
    /// or make an integer of a NaN or a fraction. Otherwise that fails with `ST_BAD_INPUT`.
    pub is_lossy: bool,
}

impl st_signature {
    pub(super) fn over(&self, graph: st_graph) -> Outcome<SessionBuilder> {
        let mut builder = objects::get::<Graph>(graph)?.session().limits((&self.limits).into());
        builder =
            self.inputs.texts(self.input_count)?.into_iter().fold(builder, SessionBuilder::input);
        builder = self
            .outputs
            .texts(self.output_count)?
            .into_iter()
            .fold(builder, SessionBuilder::output);
        builder = builder.resize(self.may_resize).conversion(conversion(self.is_lossy));
        if self.plan_cache_bytes != 0 {
            builder = builder.plan_cache_bytes(self.plan_cache_bytes);
        }
        Ok(if self.is_for_firmware { builder.target(Target::Firmware) } else { builder })
    }
}

pub(super) struct Runner {
    pub runner: graph::Runner<'static>,
    // Empty between runs, and kept so that a run does not allocate.
    arrays: Vec<Ref<CArray>>,
    inputs: Vec<View<'static>>,
    outputs: Vec<ViewMut<'static>>,
    /// Declared after the runner that borrows it, and so dropped after it.
    _workspace: Option<Loan>,
}

objects::kinds!(Session => Session, Runner => Exclusive<Runner>);

/// The same allocation, for items of another lifetime.
fn recycled<T, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().filter_map(|_| None).collect()
}

impl Runner {
    fn insert(runner: graph::Runner<'static>, _workspace: Option<Loan>) -> Outcome<st_runner> {
        let (arrays, inputs, outputs) = Default::default();
        objects::insert_exclusive(Self { runner, arrays, inputs, outputs, _workspace })
    }

    fn run_into(&mut self, inputs: &[st_array], outputs: &[st_array]) -> Outcome {
        let mut arrays = mem::take(&mut self.arrays);
        for &handle in inputs.iter().chain(outputs) {
            arrays.push(array::get(handle)?);
        }
        let mut sources: Vec<View<'_>> = mem::take(&mut self.inputs);
        let mut targets: Vec<ViewMut<'_>> = mem::take(&mut self.outputs);
        sources.extend(arrays[..inputs.len()].iter().map(|input| input.view()));
        for (place, output) in arrays.iter().enumerate().skip(inputs.len()) {
            if arrays[..place].iter().any(|other| output.overlaps(other)) {
                let index = place - inputs.len();
                let message = format_args!("output {index} shares a buffer with another array");
                return Err(fail(ST_BAD_OUTPUT, message));
            }
            // SAFETY: it overlaps no earlier array, and each later one is checked before it is used.
            targets.push(unsafe { output.target() }?);
        }
        let outcome = self.runner.run_into(&sources, &mut targets);
        (self.inputs, self.outputs) = (recycled(sources), recycled(targets));
        arrays.clear();
        self.arrays = arrays;
        Ok(outcome?)
    }
}

/// A session whose plans are keyed by shapes in `interner`.
#[unsafe(no_mangle)]
pub extern "C" fn st_session_create(
    graph: st_graph,
    interner: st_interner,
    signature: In<st_signature>,
    session: Out<st_session>,
) -> st_status {
    give(session, || objects::insert(signature.get()?.over(graph)?.build(lease(interner)?)?))
}

/// The memory that a run needs, besides the weights.
#[repr(C)]
pub struct st_footprint {
    /// The workspace, exactly: every intermediate value, all scratch, and the results.
    pub workspace_bytes: usize,
    /// The constants that were folded for these shapes.
    pub constant_bytes: usize,
    /// The plan, those constants included, on the heap.
    pub plan_bytes: usize,
    /// How many kernels a run calls.
    pub steps: usize,
}

/// The footprint for `count` inputs of these shapes, without running. Fails with `ST_VALIDATION` if
/// shapes or control flow depend on values, so that the graph has no plan.
#[unsafe(no_mangle)]
pub extern "C" fn st_session_footprint(
    session: st_session,
    inputs: In<In<i64>>,
    count: usize,
    footprint: Out<st_footprint>,
) -> st_status {
    give(footprint, || {
        let inputs = inputs.shapes(count)?;
        let inputs: Vec<&Shape> = inputs.iter().map(|shape| shape.as_shape()).collect();
        let Footprint { workspace_bytes, constant_bytes, plan_bytes, steps, .. } =
            objects::get::<Session>(session)?.footprint(&inputs)?;
        Ok(st_footprint { workspace_bytes, constant_bytes, plan_bytes, steps })
    })
}

/// A runner that allocates its workspace, and grows it when a plan needs more.
#[unsafe(no_mangle)]
pub extern "C" fn st_runner_create(session: st_session, runner: Out<st_runner>) -> st_status {
    give(runner, || Runner::insert(objects::get::<Session>(session)?.runner(), None))
}

/// A runner in lent memory, which need not be initialised and is used from its first multiple of 8.
/// Nothing else may touch it until the loan ends. A run that needs more fails with `ST_TOO_SMALL`.
#[unsafe(no_mangle)]
pub extern "C" fn st_runner_create_in(
    workspace: In<st_memory>,
    session: st_session,
    runner: Out<st_runner>,
) -> st_status {
    let loan = Loan::take(&workspace);
    give(runner, || {
        let (loan, session) = (loan?, objects::get::<Session>(session)?);
        let mut bytes = loan.bytes();
        // SAFETY: the bytes are ours alone until the loan ends, which is after the runner does.
        let workspace = unsafe {
            bytes.cast::<u8>().write_bytes(0, bytes.len());
            bytes.as_mut()
        };
        Runner::insert(session.runner_in(workspace), Some(loan))
    })
}

/// Sets the values that last from run to run, such as an LSTM's, back to their initial ones.
#[unsafe(no_mangle)]
pub extern "C" fn st_runner_reset(runner: st_runner) -> st_status {
    call(|| {
        objects::with(runner, |it: &mut Runner| {
            it.runner.reset();
            Ok(())
        })
    })
}

/// Runs on the session's inputs, in order, and gives copies of the results.
#[unsafe(no_mangle)]
pub extern "C" fn st_runner_run(
    runner: st_runner,
    inputs: In<st_array>,
    count: usize,
    results: Out<st_results>,
) -> st_status {
    give(results, || {
        let inputs = objects::get_all::<CArray>(&inputs, count)?;
        let views: Vec<View<'_>> = inputs.iter().map(|input| input.view()).collect();
        let run = |it: &mut Runner| Ok(it.runner.run(&views)?.to_outputs()?);
        insert_results(objects::with(runner, run)?)
    })
}

/// Runs, and writes each result into an array of the same dims, converting to its dtype. No output
/// may share a buffer with an input or another output. Once the shapes have a plan, a run on one
/// thread with arrays of rank 4 or less allocates nothing.
#[unsafe(no_mangle)]
pub extern "C" fn st_runner_run_into(
    runner: st_runner,
    inputs: In<st_array>,
    input_count: usize,
    outputs: In<st_array>,
    output_count: usize,
) -> st_status {
    call(|| {
        let (inputs, outputs) = (inputs.list(input_count)?, outputs.list(output_count)?);
        objects::with(runner, |runner: &mut Runner| runner.run_into(inputs, outputs))
    })
}
