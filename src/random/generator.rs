//! The generator: its state, single draws and fills of slices.

use super::{
    Algorithm, Draw,
    cpu::vectorized,
    mix::{self, Bits},
};

/// What libnd4j puts in place of a node of 0, since stepping from 0 gives 0 for ever.
const DEFAULT_NODE: i64 = 1_298_567_341;

/// The constant that libnd4j folds into seeds and rewinds.
const SALT: u32 = 0xDEAD_BEEF;

/// Indices mixed at a time: enough to pay for the call, and little stack on a microcontroller.
const RUN: usize = if cfg!(target_os = "none") { 16 } else { 256 };

/// A random generator whose state is two words, the *root* and the *node*.
///
/// Indexed draws leave the state alone. [`draw`](Self::draw), the fills and
/// [`rewind`](Self::rewind) move the node on.
///
/// ```
/// use shapetrie::random::{Algorithm, Generator};
///
/// // What ND4J gives after `setSeed(119)`.
/// let mut generator = Generator::seeded(119).with_algorithm(Algorithm::Libnd4j);
/// assert_eq!(generator.draw::<i32>(), 818_704_318);
/// assert_eq!(generator.draw::<i32>(), 228_003_418);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Generator {
    algorithm: Algorithm,
    root: i64,
    node: i64,
}

impl Generator {
    /// A Philox generator from one number, which is spread over both words as ND4J's Java front
    /// end does. Every seed is reproducible, 0 included.
    pub const fn seeded(seed: i64) -> Self {
        Self::from_states(seed, seed ^ SALT as i32 as i64)
    }

    /// A Philox generator in this state. A node of 0 becomes 1298567341, as in libnd4j. A root
    /// of 0 stays; with `std`, `or_clock` replaces it as libnd4j would.
    pub const fn from_states(root: i64, node: i64) -> Self {
        let node = if node == 0 { DEFAULT_NODE } else { node };
        Self { algorithm: Algorithm::Philox, root, node }
    }

    /// A Philox generator seeded with the wall clock, in nanoseconds.
    #[cfg(feature = "std")]
    pub fn from_clock() -> Self {
        Self::seeded(since_1970().as_nanos() as i64)
    }

    /// Replaces a root of 0 by the wall clock, in milliseconds since 1970.
    ///
    /// ```
    /// # use shapetrie::random::Generator;
    /// assert_ne!(Generator::from_states(0, 5).or_clock().root(), 0);
    /// assert_eq!(Generator::from_states(119, 5).or_clock().root(), 119);
    /// ```
    #[cfg(feature = "std")]
    #[must_use]
    pub fn or_clock(self) -> Self {
        match self.root {
            0 => Self { root: since_1970().as_millis() as i64, ..self },
            _ => self,
        }
    }

    /// The same state under another algorithm.
    #[must_use]
    pub const fn with_algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// The algorithm in use.
    pub const fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The word of the state that drawing never changes.
    pub const fn root(&self) -> i64 {
        self.root
    }

    /// The word of the state that moves on.
    pub const fn node(&self) -> i64 {
        self.node
    }

    /// Replaces the state, as [`from_states`](Self::from_states) would, and keeps the algorithm.
    pub const fn set_states(&mut self, root: i64, node: i64) {
        *self = Self::from_states(root, node).with_algorithm(self.algorithm);
    }

    /// Replaces the node: libnd4j's `setSeed`. [`Algorithm::Libnd4j`] takes 0 as it is, and then
    /// [`draw`](Self::draw) repeats one value for ever; Philox takes the default node instead.
    pub const fn set_node(&mut self, node: i64) {
        match self.algorithm {
            Algorithm::Philox => self.set_states(self.root, node),
            Algorithm::Libnd4j => self.node = node,
        }
    }

    /// The draw at an index: libnd4j's `relativeT`. [`Draw`] lists what each type gives.
    #[inline]
    pub fn at<T: Draw>(&self, index: u64) -> T {
        T::draw(self.bits(index))
    }

    /// The draw at an index, scaled to run from `from` up or down to `to`.
    ///
    /// Under Philox, with finite bounds, it is never `to` or beyond, unless that equals `from`.
    /// For `bool` it is either bound.
    ///
    /// ```
    /// # use shapetrie::random::Generator;
    /// let generator = Generator::seeded(7);
    /// assert!((0..100).all(|index| (1..7).contains(&generator.range_at::<u8>(index, 1, 7))));
    /// ```
    #[inline]
    pub fn range_at<T: Draw>(&self, index: u64, from: T, to: T) -> T {
        T::in_range(self.bits(index), from, to)
    }

    /// Draws a value and moves on: libnd4j's `nextInt`, `nextLong`, `nextFloat` and `nextDouble`.
    #[inline]
    pub fn draw<T: Draw>(&mut self) -> T {
        let value = self.at(1);
        self.rewind(SALT.into());
        value
    }

    /// Scrambles the node once and folds `steps` into it: libnd4j's `rewindH`. Despite the name,
    /// it neither skips ahead nor goes back.
    pub fn rewind(&mut self, steps: u64) {
        self.node = (mix::step(self.node as u64) ^ steps ^ u64::from(SALT)) as i64;
    }

    /// Sets element `i` to [`range_at(i, from, to)`](Self::range_at), then rewinds by the length.
    pub fn fill_uniform<T: Draw>(&mut self, values: &mut [T], from: T, to: T) {
        self.uniform_part(values, 0, from, to);
        self.rewind(values.len() as u64);
    }

    /// The part of a uniform fill that starts at element `first`.
    pub(crate) fn uniform_part<T: Draw>(&self, part: &mut [T], first: u64, from: T, to: T) {
        let range = T::range(self.algorithm, from, to);
        vectorized(
            #[inline(always)]
            move || self.update(part, [first], move |_, [bits]| range(bits)),
        );
    }

    #[inline]
    fn bits(&self, index: u64) -> Bits {
        let wide = self.algorithm.mix(self.root as u64, self.node as u64, index);
        Bits { algorithm: self.algorithm, wide }
    }

    /// Replaces each value by what `rule` makes of it and of `N` draws. The draws for the first
    /// value are at the indices `firsts`, and those for each later value one further on. The mixing
    /// is kept apart from the rule, so that one vectorised copy serves all types and rules.
    #[inline(always)]
    pub(super) fn update<T: Copy, const N: usize>(
        &self,
        part: &mut [T],
        mut firsts: [u64; N],
        rule: impl Fn(T, [Bits; N]) -> T,
    ) {
        let Self { algorithm, root, node } = *self;
        let mut runs = [[0; RUN]; N];
        for values in part.chunks_mut(RUN) {
            for (run, first) in runs.iter_mut().zip(&mut firsts) {
                let run = run.get_mut(..values.len()).unwrap_or_default();
                algorithm.mix_run(root as u64, node as u64, *first, run);
                *first += RUN as u64;
            }
            for (value, at) in values.iter_mut().zip(0..RUN) {
                *value = rule(*value, runs.each_ref().map(|run| Bits { algorithm, wide: run[at] }));
            }
        }
    }
}

#[cfg(feature = "std")]
fn since_1970() -> core::time::Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_else(|earlier| earlier.duration())
}
