//! What one run of a graph is asked, and the set of results that it gives.

use alloc::{string::String, vec::Vec};
use core::ffi::c_char;

use super::{
    arrays::st_array,
    boundary::{
        In, Out, Outcome,
        array::{self, CArray},
        call, fail, give,
        objects::{self, Exclusive, Ref},
    },
    graphs::{st_address, st_graph},
    status::{ST_NOT_FOUND, st_status},
};
use crate::{
    NdArray,
    graph::{Graph, Output, Outputs, Request, VarId, VarRef},
};

/// The inputs and wanted outputs of a run, for one call at a time. It can be used again, and keeps
/// the arrays that it is fed alive.
pub type st_request = u64;
/// The results of a run: libnd4j's `VariablesSet`. Threads may share it, and its arrays outlive it.
pub type st_results = u64;

struct Results(Vec<(VarId, String, Ref<CArray>)>);

objects::kinds!(Request => Exclusive<Request>, Results => Results);

pub(super) fn insert_results(outputs: Outputs) -> Outcome<st_results> {
    let entry = |Output { id, name, array }| (id, name, Ref::new(CArray::new(array)));
    objects::insert(Results(outputs.into_iter().map(entry).collect()))
}

/// A request with no inputs. Unless something is fetched, a run gives the graph's own results.
#[unsafe(no_mangle)]
pub extern "C" fn st_request_create(request: Out<st_request>) -> st_status {
    give(request, || objects::insert_exclusive(Request::new()))
}

fn feed(request: st_request, variable: impl Into<VarRef>, array: st_array) -> Outcome {
    let array = NdArray::clone(&*array::get(array)?);
    objects::with(request, |request: &mut Request| {
        request.feed(variable, array);
        Ok(())
    })
}

fn fetch(request: st_request, variable: impl Into<VarRef>) -> Outcome {
    objects::with(request, |request: &mut Request| {
        request.fetch(variable);
        Ok(())
    })
}

/// Gives the variable of this name a value, or another value. The elements are read when it runs.
#[unsafe(no_mangle)]
pub extern "C" fn st_request_feed(
    request: st_request,
    name: In<c_char>,
    array: st_array,
) -> st_status {
    call(|| feed(request, name.text()?, array))
}

/// The same by address.
#[unsafe(no_mangle)]
pub extern "C" fn st_request_feed_at(
    request: st_request,
    address: st_address,
    array: st_array,
) -> st_status {
    call(|| feed(request, VarId::from(address), array))
}

/// Asks for the variable of this name as the next result.
#[unsafe(no_mangle)]
pub extern "C" fn st_request_fetch(request: st_request, name: In<c_char>) -> st_status {
    call(|| fetch(request, name.text()?))
}

/// The same by address.
#[unsafe(no_mangle)]
pub extern "C" fn st_request_fetch_at(request: st_request, address: st_address) -> st_status {
    call(|| fetch(request, VarId::from(address)))
}

/// Runs a graph once, op by op. For repeated runs a session is faster.
#[unsafe(no_mangle)]
pub extern "C" fn st_graph_run(
    graph: st_graph,
    request: st_request,
    results: Out<st_results>,
) -> st_status {
    give(results, || {
        let graph = objects::get::<Graph>(graph)?;
        insert_results(objects::with(request, |request| Ok(graph.run(request)?))?)
    })
}

fn with_result<R>(
    results: st_results,
    index: usize,
    body: impl FnOnce(&(VarId, String, Ref<CArray>)) -> Outcome<R>,
) -> Outcome<R> {
    let absent = || fail(ST_NOT_FOUND, format_args!("there is no result {index}"));
    body(objects::get::<Results>(results)?.0.get(index).ok_or_else(absent)?)
}

/// The number of results.
#[unsafe(no_mangle)]
pub extern "C" fn st_results_count(results: st_results, count: Out<usize>) -> st_status {
    give(count, || Ok(objects::get::<Results>(results)?.0.len()))
}

/// A new handle to the array of a result.
#[unsafe(no_mangle)]
pub extern "C" fn st_results_array(
    results: st_results,
    index: usize,
    array: Out<st_array>,
) -> st_status {
    give(array, || with_result(results, index, |(_, _, array)| array.issue()))
}

/// The address of a result.
#[unsafe(no_mangle)]
pub extern "C" fn st_results_address(
    results: st_results,
    index: usize,
    address: Out<st_address>,
) -> st_status {
    give(address, || with_result(results, index, |&(id, ..)| Ok(id.into())))
}

/// The name of a result, or its address as text if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn st_results_name(
    results: st_results,
    index: usize,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| with_result(results, index, |(_, name, _)| text.write_text(capacity, &length, name)))
}
