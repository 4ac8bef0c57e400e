//! One named race in each test, written against the public API. The same text runs under loom and
//! under shuttle, and with either source of epochs.

mod checker;
#[cfg(shuttle)]
mod crowds;
mod fixture;
mod holds;
mod inserts;
#[cfg(feature = "crossbeam-loom")]
mod lingering;
mod phases;
mod readers;
mod removals;
mod values;
