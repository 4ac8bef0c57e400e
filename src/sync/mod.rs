//! How the `alloc` layers share their tables between threads, tasks and interrupt handlers.
//!
//! A spin lock would hang under a fixed-priority scheduler, as a task that waits for it keeps the
//! holder from running. So with `std` a waiter parks, and on bare metal the holder is not preempted.

mod lock;
mod shared_cell;
mod striped_count;

pub(crate) use lock::Lock;
pub(crate) use shared_cell::SharedCell;
pub(crate) use striped_count::StripedCount;
