//! MindSpore's registry of live graphs, and its sweeps.

use core::ffi::c_char;

use super::{
    boundary::{
        In, Out, Outcome, call, give,
        interners::lease,
        objects::{self, Ref},
        offer,
    },
    handles::st_interner,
    status::st_status,
};
use crate::graph::lifecycle::Lifecycle;

/// The registry of function and meta graphs: MindSpore's `FuncGraphLoopBreaker`. It owns none of
/// them, and they may outlive it. Threads may share it. It keeps its interner alive.
pub type st_lifecycle = u64;

objects::kinds!(Lifecycle => Lifecycle);

fn get(lifecycle: st_lifecycle) -> Outcome<Ref<Lifecycle>> {
    objects::get(lifecycle)
}

/// A registry without graphs, whose phases and plans use `interner`.
#[unsafe(no_mangle)]
pub extern "C" fn st_lifecycle_create(
    interner: st_interner,
    lifecycle: Out<st_lifecycle>,
) -> st_status {
    give(lifecycle, || objects::insert(Lifecycle::new(lease(interner)?)))
}

/// A new handle to the process-wide registry, over the process-wide interner.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_lifecycle_global(lifecycle: Out<st_lifecycle>) -> st_status {
    give(lifecycle, || objects::insert(Lifecycle::global().clone()))
}

/// Names the compilation that function graphs made from now on belong to.
#[unsafe(no_mangle)]
pub extern "C" fn st_lifecycle_set_phase(lifecycle: st_lifecycle, phase: In<c_char>) -> st_status {
    call(|| {
        get(lifecycle)?.set_phase(phase.text()?);
        Ok(())
    })
}

/// The number of live graphs, dropped ones included.
#[unsafe(no_mangle)]
pub extern "C" fn st_lifecycle_count(lifecycle: st_lifecycle, count: Out<usize>) -> st_status {
    give(count, || Ok(get(lifecycle)?.len()))
}

/// `Dump`: that number and a line for each graph, as text.
#[unsafe(no_mangle)]
pub extern "C" fn st_lifecycle_dump(
    lifecycle: st_lifecycle,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| text.write_text(capacity, &length, get(lifecycle)?.dump()))
}

/// `BreakLoop`: drops every function graph that no manager holds, and empties every meta graph.
/// `survivors`, which may be null, gets the number of function graphs that something still holds.
#[unsafe(no_mangle)]
pub extern "C" fn st_lifecycle_break_loops(
    lifecycle: st_lifecycle,
    survivors: Out<usize>,
) -> st_status {
    offer(survivors, || Ok(get(lifecycle)?.break_loops().graphs.len()))
}

/// `CleanMetaFuncGraphs`: empties every meta graph.
#[unsafe(no_mangle)]
pub extern "C" fn st_lifecycle_clear_meta_graphs(lifecycle: st_lifecycle) -> st_status {
    call(|| get(lifecycle).map(|lifecycle| lifecycle.clear_meta_graphs()))
}

/// `CleanUnusedFuncGraphs`: drops the function graphs of a phase, or with "" of every phase,
/// managed or not, but no cell. `dropped`, which may be null, gets their number.
#[unsafe(no_mangle)]
pub extern "C" fn st_lifecycle_drop_unused(
    lifecycle: st_lifecycle,
    phase: In<c_char>,
    dropped: Out<usize>,
) -> st_status {
    offer(dropped, || Ok(get(lifecycle)?.drop_unused(phase.text()?)))
}

/// `ClearCellGraphs`: drops the function graphs and cells of exactly this phase that no manager
/// holds. `dropped`, which may be null, gets their number.
#[unsafe(no_mangle)]
pub extern "C" fn st_lifecycle_clear_cells(
    lifecycle: st_lifecycle,
    phase: In<c_char>,
    dropped: Out<usize>,
) -> st_status {
    offer(dropped, || Ok(get(lifecycle)?.clear_cells(phase.text()?)))
}
