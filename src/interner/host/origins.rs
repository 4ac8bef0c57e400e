//! Asking where shapes were first stored.

use alloc::sync::Arc;
use std::backtrace::Backtrace;

use crate::interner::{Epochs, Handle, Interner, ShapeHasher, Storage};

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// From now on, remembers where each new shape is stored, for [`origin`](Self::origin).
    ///
    /// This is for debugging: each miss then allocates and takes locks, so it is **not
    /// lock-free**. Hits are as before.
    pub fn record_origins(&self) {
        self.origins.start(self.arena().slots());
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
        self.origins.of(handle).filter(|_| self.contains(handle))
    }
}
