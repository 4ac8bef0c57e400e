//! How big an arena a trace needs.

use alloc::{format, string::String, vec::Vec};
use core::iter;

use super::{Replay, ReplayError, Trace};

/// A trace's hit rate at a ladder of capacities; made by [`Trace::size`].
#[derive(Clone, Debug, PartialEq)]
pub struct Sizing {
    smaller: Vec<Replay>,
    complete: Replay,
}

impl Trace {
    /// The capacities that [`size`](Self::size) tries: powers of two from 8, and last the number
    /// of distinct shapes.
    pub fn capacity_ladder(&self) -> impl Iterator<Item = usize> {
        let distinct = self.distinct().len().max(1);
        (3..)
            .map(|power| 1 << power)
            .take_while(move |&capacity| capacity < distinct)
            .chain([distinct])
    }

    /// [Replays](Self::replay) the trace on one thread at each capacity of the
    /// [ladder](Self::capacity_ladder).
    ///
    /// # Errors
    /// As `replay`.
    pub fn size(&self, progress: impl Fn(u64) + Sync) -> Result<Sizing, ReplayError> {
        let replay = |capacity| self.replay(self.config(capacity), 1, &progress);
        let mut smaller: Vec<_> = self.capacity_ladder().map(replay).collect::<Result<_, _>>()?;
        let complete = smaller.remove(smaller.len() - 1);
        Ok(Sizing { smaller, complete })
    }
}

impl Sizing {
    /// How far below the best hit rate the recommendation may fall: half a percentage point.
    pub const TOLERANCE: f64 = 0.005;

    /// One replay for each capacity, smallest first.
    pub fn replays(&self) -> impl Iterator<Item = &Replay> {
        self.smaller.iter().chain(iter::once(&self.complete))
    }

    /// The replay in which everything fits, whose hit rate no cache can beat.
    pub fn complete(&self) -> &Replay {
        &self.complete
    }

    /// The smallest capacity whose hit rate is within [`TOLERANCE`](Self::TOLERANCE) of the best.
    pub fn recommended(&self) -> &Replay {
        let enough =
            |replay: &&Replay| replay.hit_rate() >= self.complete.hit_rate() - Self::TOLERANCE;
        self.smaller.iter().find(enough).unwrap_or(&self.complete)
    }

    /// Rust source for a `static` interner of the recommended size.
    pub fn declaration(&self) -> String {
        let config = self.recommended().config;
        let (capacity, rank, reserve) = (config.capacity(), config.max_rank(), config.reserve());
        let name = "shapetrie::StaticInterner";
        format!("static SHAPES: {name}<{capacity}, {rank}, {reserve}> = {name}::new();")
    }
}
