//! Backtraces of where shapes were first stored.

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use std::{backtrace::Backtrace, sync::Mutex};

use once_cell::race::OnceBox;

use crate::interner::{Epochs, Handle, Interner, ShapeHasher, Storage, arena::Arena};

type Origin = Mutex<Option<(Handle, Arc<Backtrace>)>>;

/// The latest origin of each slot. A null pointer until recording starts, so that a static
/// interner is still all zero bytes.
#[derive(Debug)]
pub struct Origins(OnceBox<Vec<Origin>>);

impl Origins {
    pub const fn new() -> Self {
        Self(OnceBox::new())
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

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// From now on, remembers where each new shape is stored, for [`origin`](Self::origin).
    ///
    /// This is for debugging: each miss then allocates and takes locks, so it is **not
    /// lock-free**. Hits are as before.
    pub fn record_origins(&self) {
        let slots = 0..self.arena().slots();
        self.origins.0.get_or_init(|| Box::new(slots.map(|_| Origin::default()).collect()));
    }

    /// The backtrace of the call that stored a live shape, if that was
    /// [recorded](Self::record_origins).
    ///
    /// ```
    /// # use shapetrie::{Config, DType, HeapInterner, ShapeBuf};
    /// let shapes = HeapInterner::new(Config::new(16, 4))?;
    /// shapes.record_origins();
    /// let handle = shapes.intern(&ShapeBuf::scalar(DType::F32))?;
    /// println!("stored at:\n{}", shapes.origin(handle).unwrap());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn origin(&self, handle: Handle) -> Option<Arc<Backtrace>> {
        let (stored, backtrace) = self.origins.slot(handle)?.lock().ok()?.clone()?;
        (stored == handle && self.contains(handle)).then_some(backtrace)
    }
}
