//! The key of an arena's hash and the salt of its generations.
//!
//! An arena starts as zeros, so it gets these when it is first written to. Each cell is set once,
//! by whoever comes first, and any mixture of two participants' numbers will do.

use crate::interner::{
    arena::{Arena, Secret, layout::SECRET_CELLS},
    sync::{Acquire, AtomicU32, Relaxed, Release},
};

/// The key of one arena's hash.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a>(&'a [AtomicU32; SECRET_CELLS]);

impl Key<'_> {
    /// A number from the key, or 0 if it has not so many.
    #[inline(always)]
    pub(crate) fn at(self, index: usize) -> u32 {
        // Relaxed: whoever needs the true key has acquired it in `settled_key`.
        self.0.get(index).map_or(0, |cell| cell.load(Relaxed))
    }
}

/// A bijection that spreads each bit over all: the last step of SplitMix64.
pub const fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl<'a> Arena<'a> {
    /// The key as it stands, which is zeros in an arena that has never held a shape.
    #[inline]
    pub fn key(self) -> Key<'a> {
        Key(self.secrets())
    }

    #[inline]
    pub fn settled_key(self) -> Option<Key<'a>> {
        // Acquire: pairs with the store in `draw_secrets`.
        (self.secrets()[Secret::Ready as usize].load(Acquire) != 0).then(|| self.key())
    }

    /// The low 32 and the high 8 bits of the generation that each leaf starts with.
    pub fn salt(self) -> (u32, u32) {
        (self.key().at(Secret::SaltLow as usize), self.key().at(Secret::SaltHigh as usize) >> 24)
    }

    pub fn settle_secrets(self) {
        if self.settled_key().is_none() {
            // What a fuzzer finds must happen again when it is replayed.
            self.draw_secrets(if cfg!(fuzzing) { 0 } else { entropy::draw(self) });
        }
    }

    /// `false` if the arena has a key, or part of one, already.
    pub fn set_key(self, key: u64) -> bool {
        self.draw_secrets(key)
    }

    /// Says whether the whole of the key is ours. The salt differs with the key, as two chips may
    /// have the same addresses; handles show it, so it is no simple function of the key.
    #[cold]
    fn draw_secrets(self, key: u64) -> bool {
        let in_use = Secret::Axes as usize + 2 * self.config().max_rank();
        let (mut state, mut is_ours) =
            (entropy::draw(self) ^ key.wrapping_mul(key ^ key >> 32), true);
        for index in Secret::SaltLow as usize..in_use {
            let Some(cell) = self.secrets().get(index) else { break };
            if index == Secret::SeedLow as usize {
                (state, is_ours) = (key, true);
            }
            state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
            // Relaxed: a failure has read the other's number, which the store below passes on.
            is_ours &=
                cell.compare_exchange(0, (mix(state) as u32).max(1), Relaxed, Relaxed).is_ok();
        }
        // Release: pairs with the load in `settled_key`.
        self.secrets()[Secret::Ready as usize].store(1, Release);
        is_ours
    }
}

/// Numbers that differ from arena to arena and, with `std`, that nobody can guess.
mod entropy {
    use crate::interner::arena::Arena;

    core::cfg_select! {
        any(loom, shuttle) => {
            /// A model must repeat itself exactly.
            pub fn draw(_: Arena<'_>) -> u64 {
                0
            }
        }
        feature = "interner-std" => {
            pub fn draw(_: Arena<'_>) -> u64 {
                core::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
            }
        }
        _ => {
            /// The count tells apart the arenas that one program makes at one address.
            pub fn draw(arena: Arena<'_>) -> u64 {
                static DRAWN: portable_atomic::AtomicU32 = portable_atomic::AtomicU32::new(0);
                // Relaxed: the count only has to differ.
                let count = DRAWN.fetch_add(1, crate::interner::sync::Relaxed);
                u64::from(count) << 32 ^ arena.secrets().as_ptr().addr() as u64
            }
        }
    }
}
