//! What crosses between C and Rust: pointers, handles, lent memory and failures.

#[cfg(feature = "alloc")]
pub(super) mod array;
mod codes;
mod failure;
mod id;
pub(super) mod interners;
mod loan;
#[cfg(feature = "std")]
pub(super) mod message;
#[cfg(feature = "alloc")]
pub(super) mod objects;
mod pointers;
mod results;
#[cfg(all(feature = "ffi-panic", not(feature = "std"), not(test)))]
mod runtime;
mod table;

pub(super) use failure::{Failure, Outcome, call, fail, run_callback};
pub(super) use id::{Id, Kind, wrong_kind};
#[cfg(feature = "alloc")]
pub(super) use loan::Context;
pub(super) use loan::Loan;
pub use loan::{st_memory, st_release};
pub(super) use pointers::SMALL_WORDS;
pub use pointers::{In, Out};
pub(super) use results::{give, offer};
