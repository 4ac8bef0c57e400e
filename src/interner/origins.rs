//! Backtraces of where shapes were first stored.

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use std::{backtrace::Backtrace, sync::Mutex};

use once_cell::race::OnceBox;

use super::{Handle, arena::Arena};

type Origin = Mutex<Option<(Handle, Arc<Backtrace>)>>;

/// The latest origin of each slot. A null pointer until recording starts, so that a static
/// interner is still all zero bytes.
#[derive(Debug)]
pub struct Origins(OnceBox<Vec<Origin>>);

impl Origins {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// Starts recording, if that has not begun.
    pub fn start(&self, slots: u32) {
        self.0.get_or_init(|| Box::new((0..slots).map(|_| Origin::default()).collect()));
    }

    /// The backtrace that was recorded for this handle, whether it is live or not.
    pub fn of(&self, handle: Handle) -> Option<Arc<Backtrace>> {
        let (stored, backtrace) = self.slot(handle)?.lock().ok()?.clone()?;
        (stored == handle).then_some(backtrace)
    }

    #[inline]
    fn slot(&self, handle: Handle) -> Option<&Origin> {
        self.0.get()?.get(handle.slot())
    }

    /// Notes the caller as the origin of a shape that it has just stored.
    #[inline]
    pub fn record(&self, arena: Arena<'_>, handle: Handle) {
        #[cold]
        fn capture(slot: &Origin, arena: Arena<'_>, handle: Handle) {
            let origin = (handle, Arc::new(Backtrace::force_capture()));
            // If the shape has gone already, the slot may hold the origin of a later one.
            if let Ok(mut slot) = slot.lock()
                && arena.check(handle, false, |_| true)
            {
                *slot = Some(origin);
            }
        }

        if let Some(slot) = self.slot(handle) {
            capture(slot, arena, handle);
        }
    }
}
