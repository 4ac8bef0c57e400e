//! Keeping the shapes of a compilation's graphs resident.

use crate::{
    Phase, ShapeBuf,
    graph::{Graph, SharedInterner, Stored},
};

/// An open phase of the interner, which closes on drop.
pub(super) struct Residency {
    interner: SharedInterner,
    phase: Phase,
}

impl Residency {
    /// `None` if the name is empty, or every phase of the interner is in use.
    pub fn open(interner: &SharedInterner, name: &str) -> Option<Self> {
        let phase = (!name.is_empty()).then(|| interner.get().open_phase(name))??;
        Some(Self { interner: interner.clone(), phase })
    }

    /// Takes in the shapes of the stored arrays, and of the placeholders whose dims are all fixed.
    /// Those that find no room are simply not resident.
    pub fn admit(&self, graph: &Graph) {
        for variable in &graph.model().variables {
            if let Some(Stored::Array(array)) = &variable.value {
                self.interner.get().make_resident(self.phase, array.shape());
            } else if let (Some(dtype), Some(dims)) = (variable.dtype, &variable.dims)
                && let Ok(shape) = ShapeBuf::new(dtype, dims)
            {
                self.interner.get().make_resident(self.phase, &shape);
            }
        }
    }
}

impl Drop for Residency {
    fn drop(&mut self) {
        self.interner.get().close_phase(self.phase);
    }
}
