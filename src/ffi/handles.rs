//! The types of handle, and destroying what they name.

#[cfg(feature = "alloc")]
use super::boundary::objects;
use super::{
    boundary::{Id, Kind, Out, call, give, interners, wrong_kind},
    status::st_status,
};

/// A handle of any kind that `st_destroy` takes. It is never 0, and holds its kind and a generation.
pub type st_object = u64;
/// An interner. Threads and interrupt handlers may share it.
pub type st_interner = u64;
/// An interned shape: the bits of the Rust `Handle`, never 0. It keeps nothing alive and is not
/// destroyed. Within one interner, live shapes are equal exactly when their handles are.
pub type st_shape = u64;
/// An open phase of one interner. It is closed, not destroyed.
pub type st_phase = u64;

/// Gives up a handle, which is stale from now on. It may be called in any order, from any thread or
/// exit handler, and does not wait for the object: that goes once no call or other object uses it.
#[unsafe(no_mangle)]
pub extern "C" fn st_destroy(object: st_object) -> st_status {
    call(|| match Id::parse(object)? {
        id @ Id { kind: Kind::Interner, .. } => interners::destroy(id),
        Id { kind: Kind::Phase, .. } => Err(wrong_kind(Kind::Phase, "an object to destroy")),
        #[cfg(feature = "alloc")]
        id => objects::destroy(id),
        #[cfg(not(feature = "alloc"))]
        id => Err(id.stale()),
    })
}

/// Destroys every handle in the process, as `st_destroy` would. Meant for an exit handler.
#[unsafe(no_mangle)]
pub extern "C" fn st_destroy_all() -> st_status {
    call(|| {
        #[cfg(feature = "alloc")]
        objects::destroy_all();
        interners::destroy_all();
        Ok(())
    })
}

/// What is alive in the process. Exact at rest, and all zero once everything is destroyed.
#[derive(Default)]
#[repr(C)]
pub struct st_live_counts {
    /// Interners, with those that were destroyed but are still in use.
    pub interners: usize,
    /// Handles of every other kind.
    pub objects: usize,
    /// Arrays, with those inside other objects.
    pub arrays: usize,
    /// Their elements' bytes. Arrays that share a buffer each count in full.
    pub array_bytes: usize,
    /// Data buffers.
    pub buffers: usize,
    /// Their bytes.
    pub buffer_bytes: usize,
    /// Graphs, with those inside other objects.
    pub graphs: usize,
}

/// Counts what is alive.
#[unsafe(no_mangle)]
pub extern "C" fn st_live(counts: Out<st_live_counts>) -> st_status {
    give(counts, || {
        let counts = st_live_counts { interners: interners::live(), ..Default::default() };
        #[cfg(feature = "alloc")]
        let counts = {
            let crate::array::Live { arrays, array_bytes, buffers, buffer_bytes } =
                crate::array::Live::now();
            let (objects, graphs) = (objects::live(), crate::graph::Graph::live());
            st_live_counts { objects, arrays, array_bytes, buffers, buffer_bytes, graphs, ..counts }
        };
        Ok(counts)
    })
}
