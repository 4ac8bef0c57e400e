//! What arrays and graphs allocate, count and split. All of it is process-wide, so these tests have
//! a process of their own and take turns.

#![cfg(feature = "std")]

use std::sync::{Mutex, MutexGuard, PoisonError};

use shapetrie::array::Thresholds;

mod arrays;
mod counting;
mod graphs;

fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    Thresholds::set_elements(usize::MAX);
    turn
}
