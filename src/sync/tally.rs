//! A count that many threads add to.

use portable_atomic::{AtomicUsize, Ordering::Relaxed};

/// A count in several parts, so that threads seldom write the same cache line. Each part wraps at
/// `usize::MAX`. Every access is Relaxed, as the count publishes nothing.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    parts: [Part; PARTS],
    writers: AtomicUsize,
}

const PARTS: usize = if cfg!(feature = "std") { 16 } else { 1 };

#[derive(Debug, Default)]
#[cfg_attr(feature = "std", repr(align(64)))]
struct Part(AtomicUsize);

impl Tally {
    /// The part that a new writer should add to.
    pub fn next_part(&self) -> usize {
        self.writers.fetch_add(1, Relaxed) & (PARTS - 1)
    }

    #[inline]
    pub fn increment(&self, part: usize) {
        self.parts[part].0.fetch_add(1, Relaxed);
    }

    pub fn total(&self) -> u64 {
        self.parts.iter().map(|part| part.0.load(Relaxed) as u64).sum()
    }
}
