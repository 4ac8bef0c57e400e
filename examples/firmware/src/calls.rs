//! The calls whose flash, stack and instructions are measured. Each is a function of its
//! own, so that what would be inlined into a caller is counted too.

use shapetrie::{
    DType, Handle, InternError, Interner, Shape, Stale,
    interner::{DimsError, EvictError, FixedEpochs, Resolved, ShapeHasher, Storage},
};

pub type Shapes<S, H> = Interner<S, FixedEpochs, H>;

#[inline(never)]
pub fn intern(
    shapes: &Shapes<impl Storage, impl ShapeHasher>,
    shape: &Shape,
) -> Result<Handle, InternError> {
    shapes.try_intern(shape)
}

#[inline(never)]
pub fn intern_dims(
    shapes: &Shapes<impl Storage, impl ShapeHasher>,
    &(dtype, dims): &(DType, &[i64]),
) -> Result<Handle, DimsError> {
    shapes.try_intern_dims(dtype, dims)
}

#[inline(never)]
pub fn resolve(
    shapes: &Shapes<impl Storage, impl ShapeHasher>,
    handle: Handle,
) -> Result<Resolved<'_>, Stale> {
    shapes.resolve(handle)
}

#[inline(never)]
pub fn evict(
    shapes: &Shapes<impl Storage, impl ShapeHasher>,
    handle: Handle,
) -> Result<(), EvictError> {
    shapes.evict(handle)
}

#[inline(never)]
pub fn reclaim(shapes: &Shapes<impl Storage, impl ShapeHasher>) -> bool {
    shapes.reclaim()
}
