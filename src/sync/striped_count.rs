//! A count that many threads add to.

use portable_atomic::{AtomicUsize, Ordering::Relaxed};

/// A count in several stripes, so that threads seldom write the same cache line. Each stripe wraps at
/// `usize::MAX`. Every access is Relaxed, as the count publishes nothing.
#[derive(Debug, Default)]
pub(crate) struct StripedCount {
    stripes: [Stripe; STRIPES],
    writers: AtomicUsize,
}

const STRIPES: usize = if cfg!(target_os = "none") { 1 } else { 16 };

#[derive(Debug, Default)]
#[cfg_attr(not(target_os = "none"), repr(align(64)))]
struct Stripe(AtomicUsize);

impl StripedCount {
    /// The stripe that a new writer should add to.
    pub fn next_stripe(&self) -> usize {
        self.writers.fetch_add(1, Relaxed) & (STRIPES - 1)
    }

    #[inline]
    pub fn increment(&self, stripe: usize) {
        self.stripes[stripe].0.fetch_add(1, Relaxed);
    }

    pub fn total(&self) -> u64 {
        self.stripes.iter().map(|stripe| stripe.0.load(Relaxed) as u64).sum()
    }
}
