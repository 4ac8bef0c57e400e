//! Any interner, behind one type.

use alloc::boxed::Box;
use core::{fmt, ops::Deref};

use portable_atomic_util::Arc;

use crate::{
    Handle, Interner, Phase, Shape,
    array::Layout,
    interner::{Epochs, ShapeHasher, Storage},
};

/// An interner for sessions, stores and life cycles to share: a `&'static` one, such as
/// `shapetrie::global()`, or one in an `Arc`. Everything works, only slower, when it is full.
#[derive(Clone)]
pub struct SharedInterner(Arc<Box<dyn Interning>>);

/// Each refusal is `None`, since all are met in the same way: by doing without.
pub(crate) trait Interning: Send + Sync {
    fn handle(&self, layout: &Layout) -> Option<Handle>;
    fn open_phase(&self, name: &str) -> Option<Phase>;
    fn make_resident(&self, phase: Phase, shape: &Shape) -> Option<Handle>;
    fn close_phase(&self, phase: Phase) -> Option<()>;
}

impl<I, S, E, H> Interning for I
where
    I: Deref<Target = Interner<S, E, H>> + Send + Sync,
    S: Storage,
    E: Epochs,
    H: ShapeHasher,
{
    fn handle(&self, layout: &Layout) -> Option<Handle> {
        layout.handle(self).ok()
    }

    fn open_phase(&self, name: &str) -> Option<Phase> {
        let name = &name[..name.floor_char_boundary(Phase::MAX_NAME_LEN)];
        Interner::open_phase(self, name).ok()
    }

    fn make_resident(&self, phase: Phase, shape: &Shape) -> Option<Handle> {
        self.try_intern_in(phase, shape).ok()
    }

    fn close_phase(&self, phase: Phase) -> Option<()> {
        Interner::close_phase(self, phase).ok()
    }
}

impl<I, S, E, H> From<I> for SharedInterner
where
    I: Deref<Target = Interner<S, E, H>> + Send + Sync + 'static,
    S: Storage,
    E: Epochs,
    H: ShapeHasher,
{
    fn from(interner: I) -> Self {
        Self(Arc::new(Box::new(interner)))
    }
}

impl SharedInterner {
    #[inline]
    pub(crate) fn get(&self) -> &dyn Interning {
        &**self.0
    }
}

impl fmt::Debug for SharedInterner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedInterner").finish_non_exhaustive()
    }
}
