//! Process-wide counts of what is alive.

use portable_atomic::{AtomicUsize, Ordering::Relaxed};

/// How many arrays and buffers are alive in the process. Exact at rest.
///
/// ```
/// use shapetrie::{DType, NdArray, array::Live};
///
/// let matrix = NdArray::zeros(DType::F32, &[10, 10])?;
/// let row = matrix.clone().index_axis(0, 3)?;
/// let live = Live::now();
/// assert_eq!((live.arrays, live.array_bytes), (2, 440));
/// assert_eq!((live.buffers, live.buffer_bytes), (1, 400));
///
/// drop((matrix, row));
/// assert_eq!(Live::now(), Live::default());
/// # Ok::<(), shapetrie::ArrayError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Live {
    /// [`NdArray`](super::NdArray)s. Borrowed views keep nothing alive and are not counted.
    pub arrays: usize,
    /// Their elements' bytes. Arrays that share a buffer each count in full, as in libnd4j.
    pub array_bytes: usize,
    /// [`Buffer`](super::Buffer)s, each with all its clones as one. Static memory is not counted.
    pub buffers: usize,
    /// Their bytes.
    pub buffer_bytes: usize,
}

impl Live {
    /// The counts at this moment.
    pub fn now() -> Self {
        let ((arrays, array_bytes), (buffers, buffer_bytes)) = (ARRAYS.read(), BUFFERS.read());
        Self { arrays, array_bytes, buffers, buffer_bytes }
    }
}

pub(super) static ARRAYS: Census = Census::new();
pub(super) static BUFFERS: Census = Census::new();

/// A count and a size. Every access is Relaxed: they are statistics, and order nothing.
#[derive(Debug)]
pub(super) struct Census {
    count: AtomicUsize,
    bytes: AtomicUsize,
}

impl Census {
    const fn new() -> Self {
        Self { count: AtomicUsize::new(0), bytes: AtomicUsize::new(0) }
    }

    fn read(&self) -> (usize, usize) {
        (self.count.load(Relaxed), self.bytes.load(Relaxed))
    }

    #[inline]
    pub fn enter(&'static self, bytes: usize) -> Counted {
        self.count.add(1, Relaxed);
        self.bytes.add(bytes, Relaxed);
        Counted { census: self, bytes }
    }
}

/// One entry in a [`Census`], taken out again on drop.
#[derive(Debug)]
pub(super) struct Counted {
    census: &'static Census,
    bytes: usize,
}

impl Counted {
    #[inline]
    pub fn resize(&mut self, bytes: usize) {
        if bytes != self.bytes {
            self.census.bytes.add(bytes.wrapping_sub(self.bytes), Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Clone for Counted {
    #[inline]
    fn clone(&self) -> Self {
        self.census.enter(self.bytes)
    }
}

impl Drop for Counted {
    #[inline]
    fn drop(&mut self) {
        self.census.count.sub(1, Relaxed);
        self.census.bytes.sub(self.bytes, Relaxed);
    }
}
