//! Holding function graphs that are in use.

use super::{
    boundary::{
        Out, call, give,
        objects::{self, Exclusive},
    },
    functions::{Function, st_function},
    status::st_status,
};
use crate::graph::lifecycle::Manager;

/// Keeps graphs alive until it is destroyed, and safe from every sweep but
/// `st_lifecycle_drop_unused`. For one call at a time.
pub type st_manager = u64;

objects::kinds!(Manager => Exclusive<Manager>);

/// A manager of nothing.
#[unsafe(no_mangle)]
pub extern "C" fn st_manager_create(manager: Out<st_manager>) -> st_status {
    give(manager, || objects::insert_exclusive(Manager::new()))
}

/// Takes on a function graph, and every graph that its links lead to at this moment.
#[unsafe(no_mangle)]
pub extern "C" fn st_manager_manage(manager: st_manager, function: st_function) -> st_status {
    call(|| {
        let function = objects::get::<Function>(function)?;
        objects::with(manager, |manager: &mut Manager| {
            manager.manage(&function.graph);
            Ok(())
        })
    })
}
