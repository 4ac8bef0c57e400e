//! The generator as a source for the `rand` family of crates.

use core::convert::Infallible;

use rand_core::{SeedableRng, TryRng, utils};

use super::Generator;

/// Each word is one [`Generator::draw`].
impl TryRng for Generator {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.draw())
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.draw())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

/// Makes Philox generators.
impl SeedableRng for Generator {
    /// The root, then the node, both little-endian.
    type Seed = [u8; 16];

    fn from_seed(seed: Self::Seed) -> Self {
        let [root, node]: [u64; 2] = utils::read_words(&seed);
        Self::from_states(root as i64, node as i64)
    }

    /// The same as [`Generator::seeded`].
    fn seed_from_u64(seed: u64) -> Self {
        Self::seeded(seed as i64)
    }
}
