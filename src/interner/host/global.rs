//! The process-wide interner.

use std::sync::OnceLock;

use crate::{
    interner::{ArenaError, Config, HeapInterner},
    shape::MAX_RANK,
};

static GLOBAL: OnceLock<HeapInterner> = OnceLock::new();

/// The process-wide interner. Unless [`init_global`] came first, the first call makes it, with
/// room for 4096 shapes of any rank in 2.6 MB.
///
/// ```
/// use shapetrie::{DType, ShapeBuf};
///
/// let handle = shapetrie::global().intern(&ShapeBuf::new(DType::F32, &[8, 128])?)?;
/// assert_eq!(shapetrie::global().resolve(handle)?.len(), 1024);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
/// If that memory cannot be allocated.
pub fn global() -> &'static HeapInterner {
    GLOBAL.get_or_init(|| {
        let config = Config::new(4096, MAX_RANK).with_participants(64);
        HeapInterner::new(config).expect("no memory for the process-wide interner")
    })
}

/// Makes the process-wide interner now, with this configuration. Repeating the call is harmless.
///
/// # Errors
/// As [`HeapInterner::new`], or [`ArenaError::AlreadyInitialized`] if it exists with another.
pub fn init_global(config: Config) -> Result<&'static HeapInterner, ArenaError> {
    if GLOBAL.get().is_none() {
        // Losing a race here is caught below.
        let _ = GLOBAL.set(HeapInterner::new(config)?);
    }
    Some(global()).filter(|global| global.config() == config).ok_or(ArenaError::AlreadyInitialized)
}
