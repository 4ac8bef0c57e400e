//! The algorithm, as one non-generic body over a borrowed [`Arena`](super::arena::Arena).
//! `docs/algorithm.md` tells the whole story, and lists the invariants that comments cite as I1,
//! I2 and so on. In short:
//!
//! - The *trie* finds a shape's leaf by hash, and never holds two leaves with equal words.
//! - There is one *seat* for each unit of capacity, and a leaf is live exactly while its seat
//!   names it. One compare-and-swap on a seat evicts the old shape and publishes the new.
//! - A leaf enters the trie carrying a *proposal* to take a seat. Whoever meets it can carry the
//!   proposal out, or see that it has failed, so nobody waits.
//! - A dead leaf is unlinked and becomes a *spare*, which waits out a grace period of two epochs.
//! - A call *names* the few nodes that it relies on. The epoch passes a call that has stalled, and
//!   only those nodes wait for it.

mod books;
mod borrow;
mod call;
mod clock;
mod epoch;
pub mod habit;
mod insert;
mod lanes;
mod leaf;
mod link;
mod occupant;
mod pool;
mod read;
mod repair;
mod residency;
mod seat;
mod secrets;
mod tally;
mod trie;
mod values;
mod walk;

pub use books::Cause;
pub use borrow::{Entry, Pinned, Reader};
pub use call::Call;
pub use clock::Patience;
pub use epoch::Epoch;
pub use insert::{Interned, Setback};
pub use lanes::{LanePin, Reading};
pub use leaf::{all_axes, halves};
pub use link::Link;
pub use occupant::Occupant;
pub use pool::{Attachments, Shortage, Slot, Spare};
pub use residency::{Claim, Unclaimed};
#[cfg(all(test, feature = "interner-std", not(any(loom, shuttle))))]
pub use seat::Proposal;
pub use secrets::{Key, mix};
pub use tally::Tally;
pub use values::{DropValue, Dropper, Values};
pub use walk::Walk;
