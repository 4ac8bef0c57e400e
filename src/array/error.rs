//! Why an array could not be made, read or changed.

use super::{BriefDims, Scalar};
use crate::{DType, Flags, ShapeError};

/// Why an operation on arrays was refused. No element has been changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ArrayError {
    /// The dims or axes are invalid.
    #[error(transparent)]
    Shape(#[from] ShapeError),
    /// Arrays do not hold strings.
    #[error("arrays cannot hold {dtype} strings")]
    Strings {
        /// The string dtype.
        dtype: DType,
    },
    /// The shape is marked sparse, compressed, ragged, complex or quantized.
    #[error("arrays cannot hold {flag} data")]
    UnsupportedKind {
        /// The flag at fault.
        flag: Flags,
    },
    /// The operation is not defined for this dtype.
    #[error("this operation is not defined for {dtype}")]
    UnsupportedDType {
        /// The array's dtype.
        dtype: DType,
    },
    /// An array has another dtype than was asked for.
    #[error("expected {expected} elements, found {found}")]
    DTypeMismatch {
        /// The dtype needed.
        expected: DType,
        /// The array's dtype.
        found: DType,
    },
    /// A [checked](super::Conversion::Checked) conversion would change an element.
    #[error("element {position} is {value}, which {dtype} cannot hold")]
    Lossy {
        /// Its place in row-major sequence.
        position: usize,
        /// The element.
        value: Scalar,
        /// The dtype that it was to get.
        dtype: DType,
    },
    /// The elements would take more than [`MAX_BYTES`](super::MAX_BYTES).
    #[error("{elements} elements of {dtype} are above the limit of {} bytes", super::MAX_BYTES)]
    TooLarge {
        /// The number of elements.
        elements: u64,
        /// Their dtype.
        dtype: DType,
    },
    /// The allocator refused.
    #[error("could not allocate {bytes} bytes")]
    OutOfMemory {
        /// The size asked for.
        bytes: usize,
    },
    /// There are more or fewer elements than the dims call for.
    #[error("the dims {dims} call for {expected} elements, but there are {found}")]
    ElementCount {
        /// The dims.
        dims: BriefDims,
        /// The number that they call for.
        expected: u64,
        /// The number there are.
        found: u64,
    },
    /// New dims hold more or fewer elements than the array.
    #[error("{from} cannot be reshaped to {to}, which has another number of elements")]
    Reshape {
        /// The array's dims.
        from: BriefDims,
        /// The new ones.
        to: BriefDims,
    },
    /// A shape or a range reaches outside its buffer.
    #[error("positions {start}..{end} are not all in a buffer of length {len}")]
    OutOfBounds {
        /// The lowest position addressed.
        start: i64,
        /// One past the highest.
        end: i64,
        /// The buffer's length, in the same unit.
        len: usize,
    },
    /// Memory does not start at a multiple of the dtype's alignment.
    #[error("{dtype} elements cannot start at the unaligned address {address:#x}")]
    Misaligned {
        /// The dtype.
        dtype: DType,
        /// The address of the first byte.
        address: usize,
    },
    /// A byte of a bool buffer is neither 0 nor 1.
    #[error("byte {position} is {byte}, which is not a bool")]
    InvalidBool {
        /// Its position in the buffer.
        position: usize,
        /// Its value.
        byte: u8,
    },
    /// The strides of a writable array do not keep its axes apart.
    #[error("axis {axis} overlaps or interleaves with another, so the array cannot be written")]
    Overlap {
        /// The axis at fault.
        axis: usize,
    },
    /// There are more or fewer indices or axes than the array has axes.
    #[error("{given} axes were given for an array of rank {rank}")]
    RankMismatch {
        /// The number given.
        given: usize,
        /// The array's rank.
        rank: usize,
    },
    /// An index is not in `-dim..dim`.
    #[error("index {index} is out of range for axis {axis} of dim {dim}")]
    IndexOutOfRange {
        /// The axis at fault.
        axis: usize,
        /// The index as given.
        index: i64,
        /// The axis's dim.
        dim: i64,
    },
    /// An element was asked of an array that has none.
    #[error("the array has no elements")]
    Empty,
    /// A slice has the step 0.
    #[error("the slice of axis {axis} has step 0")]
    ZeroStep {
        /// The axis at fault.
        axis: usize,
    },
    /// NumPy's rules do not stretch an array to some dims.
    #[error("{from} cannot be broadcast to {to}")]
    Broadcast {
        /// The array's dims.
        from: BriefDims,
        /// The dims that it has to match.
        to: BriefDims,
    },
    /// No strides give the new dims over the same memory.
    #[error("axis {axis} of the new dims cannot be reached without copying")]
    NeedsCopy {
        /// The new axis at fault.
        axis: usize,
    },
    /// The elements are not side by side in memory, in the order needed.
    #[error("the array is not contiguous")]
    NotContiguous,
    /// A TAD pack was made for another shape than the array's.
    #[error("the TAD pack was made for another shape")]
    ForeignPack,
    /// A pack has no TAD with this index.
    #[error("TAD {index} is out of range for a pack of {count}")]
    TadOutOfRange {
        /// The index given.
        index: usize,
        /// The number of TADs.
        count: usize,
    },
    /// An array given for a result has other dims than the result.
    #[error("the result is {expected}, but the array given for it is {found}")]
    OutputDims {
        /// The result's dims.
        expected: BriefDims,
        /// The array's.
        found: BriefDims,
    },
    /// The memory would end past the last device address.
    #[error("the buffer does not fit above the device address {base:#x}")]
    DeviceAddress {
        /// The address given.
        base: u64,
    },
}

impl ArrayError {
    #[cold]
    pub(super) fn broadcast(from: &[i64], to: &[i64]) -> Self {
        Self::Broadcast { from: BriefDims::new(from), to: BriefDims::new(to) }
    }

    /// `count` positions from `start` do not fit a buffer of length `len`.
    pub(super) fn out_of_bounds(start: usize, count: usize, len: usize) -> Self {
        let clamp = |position: usize| i64::try_from(position).unwrap_or(i64::MAX);
        Self::OutOfBounds { start: clamp(start), end: clamp(start.saturating_add(count)), len }
    }
}
