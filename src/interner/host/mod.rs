//! Conveniences that need `std`. None of them is lock-free.

#[cfg(not(any(loom, shuttle)))]
mod global;
mod origins;
mod retry;

#[cfg(not(any(loom, shuttle)))]
pub use global::{global, init_global};
