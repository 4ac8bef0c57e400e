//! Graphs that are served by id.

use super::{
    boundary::{Out, call, give, interners::lease, objects},
    graphs::st_graph,
    handles::st_interner,
    requests::{insert_results, st_request, st_results},
    status::st_status,
};
use crate::graph::{Graph, GraphStore};

/// Graphs under ids: libnd4j's `GraphHolder`. Any thread may replace or remove a graph while others
/// run it. It keeps its graphs and its interner alive.
pub type st_store = u64;

objects::kinds!(Store => GraphStore);

/// An empty store, whose plans are keyed by shapes in `interner`.
#[unsafe(no_mangle)]
pub extern "C" fn st_store_create(interner: st_interner, store: Out<st_store>) -> st_status {
    give(store, || objects::insert(GraphStore::new(lease(interner)?)))
}

/// Stores a graph, or fails with `ST_BAD_INPUT` if the id is in use.
#[unsafe(no_mangle)]
pub extern "C" fn st_store_register(store: st_store, id: i64, graph: st_graph) -> st_status {
    call(|| Ok(objects::get::<GraphStore>(store)?.register(id, objects::cloned::<Graph>(graph)?)?))
}

/// Stores a graph in place of any that has the id. No run finds the id empty in between.
#[unsafe(no_mangle)]
pub extern "C" fn st_store_replace(store: st_store, id: i64, graph: st_graph) -> st_status {
    call(|| {
        objects::get::<GraphStore>(store)?.replace(id, objects::cloned(graph)?);
        Ok(())
    })
}

/// Removes a graph. As in libnd4j, an unknown id is no failure.
#[unsafe(no_mangle)]
pub extern "C" fn st_store_unregister(store: st_store, id: i64) -> st_status {
    call(|| objects::get::<GraphStore>(store).map(|store| drop(store.unregister(id))))
}

/// Lists the ids in use, in no order.
#[unsafe(no_mangle)]
pub extern "C" fn st_store_ids(
    store: st_store,
    ids: Out<i64>,
    capacity: usize,
    count: Out<usize>,
) -> st_status {
    call(|| {
        let all = objects::get::<GraphStore>(store)?.ids();
        ids.write_list(capacity, &count, all.len(), all)
    })
}

/// Runs a stored graph, by a plan where it can, and gives copies of the results.
#[unsafe(no_mangle)]
pub extern "C" fn st_store_execute(
    store: st_store,
    id: i64,
    request: st_request,
    results: Out<st_results>,
) -> st_status {
    give(results, || {
        let store = objects::get::<GraphStore>(store)?;
        insert_results(objects::with(request, |request| Ok(store.execute(id, request)?))?)
    })
}
