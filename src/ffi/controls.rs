//! What bounds and steers runs. A *runnable* is a context, a request, a runner or a state.

use super::{
    boundary::{Id, In, Kind, Out, Outcome, call, give, objects, wrong_kind},
    contexts::Context,
    handles::st_object,
    limits::{conversion, st_limits},
    random::st_generator,
    requests::st_request,
    sessions::Runner,
    status::st_status,
};
use crate::{
    array::Conversion,
    graph::{Cancel, Controls, GraphState, Limits, Request},
    ops::ExecTrace,
    random::Generator,
};

/// A flag that stops the runs which watch it, before their next op. Threads may share it.
pub type st_flag = u64;

objects::kinds!(Flag => Cancel);

fn with_controls<R>(owner: st_object, body: impl FnOnce(&mut Controls) -> R) -> Outcome<R> {
    match Id::parse(owner)?.kind {
        Kind::Request => objects::with(owner, |it: &mut Request| Ok(body(&mut it.controls))),
        Kind::Runner => objects::with(owner, |it: &mut Runner| Ok(body(&mut it.runner.controls))),
        Kind::State => objects::with(owner, |it: &mut GraphState| Ok(body(&mut it.controls))),
        kind => Err(wrong_kind(kind, "something that runs")),
    }
}

pub(super) fn with_runnable<R>(
    runnable: st_object,
    body: impl FnOnce(&mut Generator, &mut Option<ExecTrace>) -> R,
) -> Outcome<R> {
    if Id::parse(runnable)?.kind == Kind::Context {
        return objects::with(runnable, |Context { ops, .. }| {
            Ok(body(&mut ops.generator, &mut ops.trace))
        });
    }
    with_controls(runnable, |controls| body(&mut controls.generator, &mut controls.trace))
}

/// A copy of the generator that the random ops of a context, request, runner or state draw from.
/// With the standard library it starts from the clock.
#[unsafe(no_mangle)]
pub extern "C" fn st_get_generator(runnable: st_object, generator: Out<st_generator>) -> st_status {
    give(generator, || with_runnable(runnable, |generator, _| st_generator::from(&*generator)))
}

/// Replaces that generator.
#[unsafe(no_mangle)]
pub extern "C" fn st_set_generator(runnable: st_object, generator: In<st_generator>) -> st_status {
    call(|| {
        let given = Generator::try_from(generator.get()?)?;
        with_runnable(runnable, |generator, _| *generator = given)
    })
}

/// Sets the limits of a request or a state, or the bytes of a context. A runner has its session's.
#[unsafe(no_mangle)]
pub extern "C" fn st_set_limits(runnable: st_object, limits: In<st_limits>) -> st_status {
    fn set<T>(field: &mut T, value: T) -> Outcome {
        *field = value;
        Ok(())
    }
    call(|| {
        let limits = Limits::from(limits.get()?);
        match Id::parse(runnable)?.kind {
            Kind::Request => {
                objects::with(runnable, |it: &mut Request| set(&mut it.limits, limits))
            }
            Kind::State => {
                objects::with(runnable, |it: &mut GraphState| set(&mut it.limits, limits))
            }
            Kind::Context => objects::with(runnable, |it: &mut Context| {
                set(&mut it.ops.byte_limit, limits.bytes)
            }),
            kind => Err(wrong_kind(kind, "st_context, st_request or st_state")),
        }
    })
}

/// Sets whether the inputs of a request may have other dims than the graph declares. At first that
/// fails with `ST_BAD_SHAPE`. A runner follows its session's signature.
#[unsafe(no_mangle)]
pub extern "C" fn st_set_resize(request: st_request, may_resize: bool) -> st_status {
    call(|| {
        objects::with(request, |request: &mut Request| {
            request.resize = may_resize;
            Ok(())
        })
    })
}

/// Sets whether converting a request's inputs, or a context's results into given arrays, may change
/// an integer, overflow, or make an integer of a NaN or a fraction. At first that fails with
/// `ST_BAD_INPUT`. A runner follows its session's signature.
#[unsafe(no_mangle)]
pub extern "C" fn st_set_lossy(runnable: st_object, is_lossy: bool) -> st_status {
    let set = |field: &mut Conversion| {
        *field = conversion(is_lossy);
        Ok(())
    };
    call(|| match Id::parse(runnable)?.kind {
        Kind::Request => objects::with(runnable, |it: &mut Request| set(&mut it.conversion)),
        Kind::Context => objects::with(runnable, |it: &mut Context| set(&mut it.ops.conversion)),
        kind => Err(wrong_kind(kind, "st_context or st_request")),
    })
}

/// A flag that is not raised.
#[unsafe(no_mangle)]
pub extern "C" fn st_flag_create(flag: Out<st_flag>) -> st_status {
    give(flag, || objects::insert(Cancel::new()))
}

/// Raises or lowers a flag. While it is raised, runs that watch it fail with `ST_CANCELLED`.
#[unsafe(no_mangle)]
pub extern "C" fn st_flag_set(flag: st_flag, is_raised: bool) -> st_status {
    call(|| objects::get::<Cancel>(flag).map(|it| if is_raised { it.cancel() } else { it.reset() }))
}

/// Has a request, runner or state watch a flag, or with 0 none.
#[unsafe(no_mangle)]
pub extern "C" fn st_watch_flag(runnable: st_object, flag: st_flag) -> st_status {
    call(|| {
        let cancel = (flag != 0).then(|| objects::cloned(flag)).transpose()?;
        with_controls(runnable, |controls| controls.cancel = cancel)
    })
}
