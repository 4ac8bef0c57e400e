//! Function graphs, meta graphs and their checkers.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::ffi::{c_char, c_void};

use super::{
    arrays::st_array,
    boundary::{
        Context, Id, In, Kind, Out, Outcome, array, call, fail, give, objects, offer, st_release,
        wrong_kind,
    },
    graphs::st_graph,
    handles::{st_destroy, st_object},
    lifecycle::st_lifecycle,
    requests::{insert_results, st_results},
    sessions::st_signature,
    status::{ST_BAD_INPUT, ST_NULL_POINTER, ST_OK, st_status},
};
use crate::{
    Shape,
    graph::{
        RunError,
        lifecycle::{Checker, Checkers, FunctionGraph, GraphId, Lifecycle, MetaGraph},
    },
    ops::OpError,
};

/// A graph with parameters and results, which can call others. Threads may share it.
pub type st_function = u64;
/// A graph that generates a function graph for each set of input shapes. Threads may share it.
pub type st_meta = u64;

/// Ids mean something only within one life cycle, so a function remembers its own.
pub(super) struct Function {
    pub graph: FunctionGraph,
    lifecycle: Lifecycle,
}

objects::kinds!(Function => Function, Meta => MetaGraph);

impl Function {
    /// Whether `id` names a graph of this function's life cycle.
    fn can_call(&self, id: GraphId) -> bool {
        self.lifecycle.find_function(id).is_some() || self.lifecycle.find_meta(id).is_some()
    }
}

fn not_callable(kind: Kind) -> super::boundary::Failure {
    wrong_kind(kind, "st_function or st_meta")
}

fn with_callable<R>(callable: st_object, body: impl FnOnce(GraphId, &Checkers) -> R) -> Outcome<R> {
    match Id::parse(callable)?.kind {
        Kind::Function => {
            objects::get::<Function>(callable).map(|it| body(it.graph.id(), it.graph.checkers()))
        }
        Kind::Meta => objects::get::<MetaGraph>(callable).map(|it| body(it.id(), it.checkers())),
        kind => Err(not_callable(kind)),
    }
}

/// A function graph in the current phase, whose parameters and results are those of `signature`.
/// A cell, the graph of a network cell, is spared by `st_lifecycle_drop_unused`.
#[unsafe(no_mangle)]
pub extern "C" fn st_function_create(
    lifecycle: st_lifecycle,
    name: In<c_char>,
    graph: st_graph,
    signature: In<st_signature>,
    is_cell: bool,
    function: Out<st_function>,
) -> st_status {
    give(function, || {
        let make = if is_cell { Lifecycle::cell } else { Lifecycle::function };
        let lifecycle: Lifecycle = objects::cloned(lifecycle)?;
        let graph = make(&lifecycle, name.text()?, signature.get()?.over(graph)?)?;
        objects::insert(Function { graph, lifecycle })
    })
}

/// Has a function's calls of `name` go to a function or meta graph of the same life cycle, itself
/// included. The link keeps nothing alive.
#[unsafe(no_mangle)]
pub extern "C" fn st_function_link(
    function: st_function,
    name: In<c_char>,
    callee: st_object,
) -> st_status {
    call(|| {
        let (function, name) = (objects::get::<Function>(function)?, name.text()?);
        let id = with_callable(callee, |id, _| function.can_call(id).then_some(id))?;
        let foreign = || fail(ST_BAD_INPUT, "the callee belongs to another life cycle");
        function.graph.link(name, id.ok_or_else(foreign)?);
        Ok(())
    })
}

/// Runs a function graph or a meta graph on its parameters, in order.
#[unsafe(no_mangle)]
pub extern "C" fn st_function_run(
    callable: st_object,
    inputs: In<st_array>,
    count: usize,
    results: Out<st_results>,
) -> st_status {
    give(results, || {
        let inputs = array::get_all(&inputs, count)?;
        insert_results(match Id::parse(callable)?.kind {
            Kind::Function => objects::get::<Function>(callable)?.graph.run(&inputs)?,
            Kind::Meta => objects::get::<MetaGraph>(callable)?.run(&inputs)?,
            kind => return Err(not_callable(kind)),
        })
    })
}

/// Whether a sweep has released a function's nodes and weights, so that it no longer runs.
#[unsafe(no_mangle)]
pub extern "C" fn st_function_is_dropped(
    function: st_function,
    is_dropped: Out<bool>,
) -> st_status {
    give(is_dropped, || Ok(objects::get::<Function>(function)?.graph.is_dropped()))
}

/// The phase that was current when a function was made.
#[unsafe(no_mangle)]
pub extern "C" fn st_function_phase(
    function: st_function,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| text.write_text(capacity, &length, objects::get::<Function>(function)?.graph.phase()))
}

/// Makes the function graph for `count` input shapes, which may be read until it returns. On `ST_OK`
/// the library takes over the handle in `function`. It may call the library, and runs on any thread.
pub type st_generate = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        shapes: *const *const i64,
        count: usize,
        function: *mut st_function,
    ) -> st_status,
>;

/// A meta graph that keeps up to `cache_bytes` of what `generate` makes. `context` is lent until
/// `release`, which may be null, is called: when this call fails or the graph goes.
#[unsafe(no_mangle)]
pub extern "C" fn st_meta_create(
    lifecycle: st_lifecycle,
    name: In<c_char>,
    cache_bytes: usize,
    generate: st_generate,
    context: Out<c_void>,
    release: st_release,
    meta: Out<st_meta>,
) -> st_status {
    let context = Context::new(&context, release);
    give(meta, || {
        let generate = generate.ok_or_else(|| fail(ST_NULL_POINTER, "the generator is null"))?;
        let (name, own_name) = (name.text()?, String::from(name.text()?));
        let generate = move |_: &Lifecycle, shapes: &[&Shape]| {
            let words: Vec<_> = shapes.iter().map(|shape| shape.words().as_ptr()).collect();
            let mut handle = 0;
            // SAFETY: the caller gave this function for this context, and the pointers are live.
            let status =
                unsafe { generate(context.pointer(), words.as_ptr(), words.len(), &mut handle) };
            let function = (status == ST_OK).then(|| objects::get::<Function>(handle).ok());
            function
                .flatten()
                .map(|it| it.graph.clone())
                .inspect(|_| _ = st_destroy(handle))
                .ok_or_else(|| {
                    let why = format!("its generator gave no function graph, with status {status}");
                    RunError::Variable {
                        name: own_name.clone(),
                        error: Box::new(OpError::Other(why.into())),
                    }
                })
        };
        objects::insert(objects::get::<Lifecycle>(lifecycle)?.meta(name, cache_bytes, generate))
    })
}

/// Judges an argument of `st_check`. It may call the library, and runs on the thread that asks.
pub type st_predicate =
    Option<unsafe extern "C" fn(context: *mut c_void, argument: *const c_void) -> bool>;

/// The type that the checkers of C callers take.
struct Argument(*const c_void);

/// Gives a function or meta graph a named predicate. If the name is taken the first stays, and
/// `is_added`, which may be null, gets false. `context` is lent until `release`, which may be null,
/// is called: when the predicate is not added, or its graph goes or is dropped by a sweep.
#[unsafe(no_mangle)]
pub extern "C" fn st_checker_add(
    callable: st_object,
    name: In<c_char>,
    predicate: st_predicate,
    context: Out<c_void>,
    release: st_release,
    is_added: Out<bool>,
) -> st_status {
    let context = Context::new(&context, release);
    offer(is_added, || {
        let predicate = predicate.ok_or_else(|| fail(ST_NULL_POINTER, "the predicate is null"))?;
        // SAFETY: the caller gave this function for this context, and the argument is the caller's.
        let judge = move |argument: &Argument| unsafe { predicate(context.pointer(), argument.0) };
        let (name, checker) = (name.text()?, Checker::new(judge));
        with_callable(callable, |_, checkers| checkers.add(name, checker))
    })
}

/// Runs a named predicate on `argument`, which is only passed on. An unknown name passes.
#[unsafe(no_mangle)]
pub extern "C" fn st_check(
    callable: st_object,
    name: In<c_char>,
    argument: In<c_void>,
    passes: Out<bool>,
) -> st_status {
    give(passes, || {
        let name = name.text()?;
        let checker = with_callable(callable, |_, checkers| checkers.get(name))?;
        Ok(checker.check(&Argument(argument.as_ptr()))?)
    })
}
