//! What an array's bytes are kept in.

use super::{
    Buffer,
    live::{ARRAYS, Counted},
};

/// The memory of an [`Array`](super::Array): [`Shared`], `&[u8]` or `&mut [u8]`. Other crates
/// cannot implement this.
pub trait Backing: sealed::Bytes + Send + Sync {}

/// Memory that can be written.
pub trait BackingMut: Backing + sealed::BytesMut {}

/// Memory that is never written while it is seen twice, so that it can be broadcast.
pub trait Aliasable: Backing + Clone {}

/// The storage of an [`NdArray`](super::NdArray): a share of a [`Buffer`].
#[derive(Clone, Debug)]
pub struct Shared {
    pub(super) buffer: Buffer,
    counted: Counted,
}

impl Shared {
    #[inline]
    pub(super) fn new(buffer: Buffer, array_bytes: usize) -> Self {
        Self { buffer, counted: ARRAYS.enter(array_bytes) }
    }
}

pub(super) mod sealed {
    pub trait Bytes {
        fn bytes(&self) -> &[u8];

        /// Records how many bytes of elements the array over this memory now has.
        #[inline]
        fn recount(&mut self, _array_bytes: usize) {}
    }

    pub trait BytesMut: Sized {
        /// The bytes, unless someone else can see them.
        fn bytes_mut(&mut self) -> Option<&mut [u8]>;

        /// The same kind of storage over a private copy, if this kind can own one.
        fn adopt(copy: super::Shared) -> Option<Self>;
    }
}

impl Backing for Shared {}
impl BackingMut for Shared {}
impl Aliasable for Shared {}

impl sealed::Bytes for Shared {
    #[inline]
    fn bytes(&self) -> &[u8] {
        &self.buffer
    }

    #[inline]
    fn recount(&mut self, array_bytes: usize) {
        self.counted.resize(array_bytes);
    }
}

impl sealed::BytesMut for Shared {
    #[inline]
    fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        self.buffer.get_mut()
    }

    fn adopt(copy: Shared) -> Option<Self> {
        Some(copy)
    }
}

impl Backing for &[u8] {}
impl Aliasable for &[u8] {}

impl sealed::Bytes for &[u8] {
    #[inline]
    fn bytes(&self) -> &[u8] {
        self
    }
}

impl Backing for &mut [u8] {}
impl BackingMut for &mut [u8] {}

impl sealed::Bytes for &mut [u8] {
    #[inline]
    fn bytes(&self) -> &[u8] {
        self
    }
}

impl sealed::BytesMut for &mut [u8] {
    #[inline]
    fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        Some(self)
    }

    fn adopt(_: Shared) -> Option<Self> {
        None
    }
}

/// The storage of a [`Window`](super::Window), which has no memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nowhere;

impl Backing for Nowhere {}
impl Aliasable for Nowhere {}

impl sealed::Bytes for Nowhere {
    fn bytes(&self) -> &[u8] {
        &[]
    }
}
