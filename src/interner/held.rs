//! Which arenas the current thread borrows from.

use core::cell::Cell;

use super::{
    arena::{Arena, Header},
    sync,
};

/// Guards on more interners than this, at once and in one thread, go unnoted; waiting behind one
/// of those ends at the deadline.
const NOTED_ARENAS: usize = 4;

sync::thread_local! {
    /// The arenas that this thread holds guards on, each with how many.
    #[allow(clippy::missing_const_for_thread_local, reason = "loom's macro has no const form")]
    static HELD: [Cell<(usize, usize)>; NOTED_ARENAS] = Default::default();
}

/// Notes that this thread holds a guard or a resolved shape, so that it does not wait for itself.
#[derive(Debug)]
pub struct HeldGuard {
    place: Option<usize>,
}

impl HeldGuard {
    #[inline]
    fn key(arena: Arena<'_>) -> usize {
        core::ptr::from_ref(arena.header(Header::Epoch)).addr()
    }

    #[inline]
    pub fn note(arena: Arena<'_>) -> Self {
        let key = Self::key(arena);
        HELD.with(|held| {
            let place = held.iter().position(|note| note.get().1 == 0 || note.get().0 == key);
            Self {
                place: place.inspect(|&place| held[place].update(|(_, guards)| (key, guards + 1))),
            }
        })
    }

    pub fn blocks(arena: Arena<'_>) -> bool {
        HELD.with(|held| {
            held.iter().any(|note| matches!(note.get(), (key, 1..) if key == Self::key(arena)))
        })
    }
}

impl Drop for HeldGuard {
    #[inline]
    fn drop(&mut self) {
        if let Some(place) = self.place {
            // Loom drops its thread-locals before it unwinds a failed model.
            let _ = HELD.try_with(|held| held[place].update(|(key, guards)| (key, guards - 1)));
        }
    }
}
