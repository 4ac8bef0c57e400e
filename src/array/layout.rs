//! The shape that an array carries, and the facts worked out from it.

use portable_atomic::{AtomicU32, Ordering::Relaxed};
use portable_atomic_util::Arc;

use super::{ArrayError, MAX_BYTES};
use crate::{
    DType, Flags, Handle, InternError, Interner, Order, Shape, ShapeError,
    interner::{Epochs, ShapeHasher, Storage},
    match_dtype,
    shape::{MAX_RANK, axes::AxisSet, strides, word_count},
};

/// The highest rank whose words are kept in the array itself.
const INLINE_RANK: usize = 4;

const UNSUPPORTED_KINDS: [Flags; 5] =
    [Flags::SPARSE, Flags::COMPRESSED, Flags::RAGGED, Flags::COMPLEX, Flags::QUANTIZED];

/// A shape that an array can have: dense data of an element type, within [`MAX_BYTES`].
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    inline: [i64; word_count(INLINE_RANK)],
    /// The words of higher ranks. Shared, so that cloning never allocates.
    spilled: Option<Arc<[i64]>>,
    len: usize,
    key: Key,
    rank: u8,
    dtype: DType,
    row_major: bool,
    column_major: bool,
}

/// What a new layout takes over from the one it is derived from.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub dtype: DType,
    /// The order to declare where the strides allow either, or neither.
    pub order: Order,
    /// Whether there are no elements whatever the dims, which libnd4j allows.
    pub hollow: bool,
}

impl Layout {
    /// Keeps every word of `shape`, but does not trust its ews.
    pub fn new(shape: &Shape) -> Result<Self, ArrayError> {
        if let Some(&flag) = UNSUPPORTED_KINDS.iter().find(|&&flag| shape.flags().contains(flag)) {
            return Err(ArrayError::UnsupportedKind { flag });
        }
        let kind = Kind { dtype: shape.dtype(), order: shape.order(), hollow: shape.is_empty() };
        check_size(kind.dtype, shape.len())?;
        Ok(Self::from_words(shape.rank(), kind.dtype, |words| {
            words.copy_from_slice(shape.words());
            Facts::of(shape.dims(), shape.strides(), kind)
        }))
    }

    pub fn dense(dtype: DType, order: Order, dims: &[i64]) -> Result<Self, ArrayError> {
        Self::dense_of(Kind { dtype, order, hollow: false }, dims)
    }

    pub(super) fn dense_of(kind: Kind, dims: &[i64]) -> Result<Self, ArrayError> {
        check_size(kind.dtype, count_elements(dims)? * i64::from(!kind.hollow))?;
        Ok(Self::derive(dims.len(), kind, |own_dims, strides| {
            own_dims.copy_from_slice(dims);
            if !dims.contains(&0) {
                strides::fill_dense(kind.order, dims, strides);
            }
        }))
    }

    /// The layout of a fresh array with the same dims.
    #[inline]
    pub fn to_dense(&self, dtype: DType, order: Order) -> Result<Self, ArrayError> {
        Self::dense_of(Kind { dtype, order, ..self.kind() }, self.dims())
    }

    /// A layout whose dims and strides, zero at first, `fill` writes. The caller vouches for the
    /// rank and the size.
    #[inline(always)]
    pub(super) fn derive(
        rank: usize,
        kind: Kind,
        fill: impl FnOnce(&mut [i64], &mut [i64]),
    ) -> Self {
        Self::from_words(
            rank,
            kind.dtype,
            #[inline(always)]
            |words| {
                let (head, axes) = words.split_at_mut(1);
                let (axes, tail) = axes.split_at_mut(2 * rank);
                let (dims, strides) = axes.split_at_mut(rank);
                fill(dims, strides);
                let facts = Facts::of(dims, strides, kind);
                let flags = if facts.len == 0 { Flags::EMPTY } else { Flags::NONE };
                let order = if rank == 0 { Order::RowMajor } else { facts.order };
                head[0] = rank as i64;
                tail[0] = kind.dtype.option_bits() | flags.bits();
                (tail[1], tail[2]) = (facts.ews, order.word());
                facts
            },
        )
    }

    #[inline(always)]
    fn from_words(rank: usize, dtype: DType, write: impl FnOnce(&mut [i64]) -> Facts) -> Self {
        let mut inline = [0; word_count(INLINE_RANK)];
        let mut spilled = (rank > INLINE_RANK).then(|| zeroed_words(rank));
        let facts = write(match spilled.as_mut().and_then(Arc::get_mut) {
            Some(words) => words,
            None => &mut inline[..word_count(rank)],
        });
        let Facts { len, row_major, column_major, .. } = facts;
        let (key, rank) = (Key::default(), rank as u8);
        Self { inline, spilled, len, key, rank, dtype, row_major, column_major }
    }

    #[inline]
    fn words(&self) -> &[i64] {
        match &self.spilled {
            Some(words) => words,
            None => &self.inline[..word_count(self.rank().min(INLINE_RANK))],
        }
    }

    #[inline]
    pub fn shape(&self) -> &Shape {
        Shape::from_valid_words(self.words())
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.rank.into()
    }

    #[inline]
    pub fn dims(&self) -> &[i64] {
        self.shape().dims()
    }

    #[inline]
    pub fn strides(&self) -> &[i64] {
        self.shape().strides()
    }

    /// The dim and stride of each axis.
    #[inline]
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (i64, i64)> + ExactSizeIterator + Clone {
        self.dims().iter().copied().zip(self.strides().iter().copied())
    }

    /// The dim and stride of each axis that is not in `set`.
    pub fn axes_outside(&self, set: AxisSet) -> impl DoubleEndedIterator<Item = (i64, i64)> {
        self.axes().enumerate().filter(move |&(axis, _)| !set.contains(axis)).map(|(_, axis)| axis)
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn byte_len(&self) -> usize {
        self.len * self.dtype.size()
    }

    /// The size of the words that are not inline.
    pub fn heap_bytes(&self) -> usize {
        self.spilled.as_deref().map_or(0, size_of_val)
    }

    #[inline]
    pub(super) fn kind(&self) -> Kind {
        let hollow = self.len == 0 && !self.dims().contains(&0);
        Kind { dtype: self.dtype, order: self.shape().order(), hollow }
    }

    #[inline]
    pub fn is_contiguous(&self, order: Order) -> bool {
        match order {
            Order::RowMajor => self.row_major,
            Order::ColumnMajor => self.column_major,
        }
    }

    #[inline]
    pub fn is_packed(&self) -> bool {
        self.row_major | self.column_major
    }

    /// The order in which a copy is cheapest to make.
    #[inline]
    pub fn nearest_order(&self) -> Order {
        if self.column_major && !self.row_major { Order::ColumnMajor } else { Order::RowMajor }
    }

    /// Whether both are one gapless run, with equal indices at equal places in it.
    #[inline]
    pub fn runs_with(&self, other: &Self) -> bool {
        (self.row_major & other.row_major | self.column_major & other.column_major)
            && self.len == other.len
            && self.dims().iter().eq(other.dims())
    }

    /// How far the lowest element lies before the first.
    pub fn reach_back(&self) -> i64 {
        self.axes().map(|(dim, stride)| -((dim.max(1) - 1) * stride).min(0)).sum()
    }

    /// Checks that each axis steps over all that the finer ones span. Then no element has two
    /// indices, and cutting the coarsest axis cuts the memory.
    #[inline]
    pub fn check_nested(&self) -> Result<(), ArrayError> {
        if self.is_packed() {
            return Ok(());
        }
        let axes = self.axes().enumerate().filter(|&(_, (dim, _))| dim > 1);
        let axes = axes.map(|(axis, (dim, stride))| ((stride.abs(), axis), dim));
        for (own @ (step, axis), _) in axes.clone() {
            let finer = axes.clone().filter(|&(other, _)| other < own);
            if step <= finer.map(|((step, _), dim)| (dim - 1) * step).sum() {
                return Err(ArrayError::Overlap { axis });
            }
        }
        Ok(())
    }

    /// Checks that NumPy's rules stretch this layout to `dims`, which are to hold `len` elements.
    pub fn check_broadcast(&self, dims: &[i64], len: usize) -> Result<(), ArrayError> {
        let mismatch = ShapeError::BroadcastMismatch { rank: self.rank(), places: dims.len() };
        let added = dims.len().checked_sub(self.rank()).ok_or(mismatch)?;
        for (axis, (&dim, &to)) in self.dims().iter().zip(&dims[added..]).enumerate() {
            if dim != to && dim != 1 {
                return Err(ArrayError::Broadcast { axis, dim, to });
            }
        }
        if self.len == 0 && len != 0 { Err(ArrayError::Empty) } else { Ok(()) }
    }

    #[inline]
    pub fn check_dtype(&self, expected: DType) -> Result<(), ArrayError> {
        let found = self.dtype;
        if found == expected { Ok(()) } else { Err(ArrayError::DTypeMismatch { expected, found }) }
    }

    /// The shape's handle in `interner`: the one remembered if it still names this shape there.
    #[inline]
    pub fn handle<S: Storage, E: Epochs, H: ShapeHasher>(
        &self,
        interner: &Interner<S, E, H>,
    ) -> Result<Handle, InternError> {
        match self.key.get() {
            Some(handle) if interner.touch_as(handle, self.shape()) => Ok(handle),
            _ => interner.try_intern(self.shape()).inspect(|&handle| self.key.set(handle)),
        }
    }
}

#[cold]
fn zeroed_words(rank: usize) -> Arc<[i64]> {
    Arc::from(&[0; word_count(MAX_RANK)][..word_count(rank)])
}

#[inline]
pub(super) fn check_rank(rank: usize) -> Result<(), ShapeError> {
    if rank > MAX_RANK { Err(ShapeError::RankTooLarge { rank, max: MAX_RANK }) } else { Ok(()) }
}

/// The product of dims that have not been checked yet.
#[inline]
pub(super) fn count_elements(dims: &[i64]) -> Result<i64, ShapeError> {
    check_rank(dims.len())?;
    strides::check_dims(dims)?;
    Ok(dims.iter().product())
}

#[inline]
pub(super) fn check_size(dtype: DType, elements: i64) -> Result<(), ArrayError> {
    let size =
        match_dtype!(dtype, T => size_of::<T>(), _ => return Err(ArrayError::Strings { dtype }));
    let elements = elements as u64;
    match elements.checked_mul(size as u64) {
        Some(bytes) if bytes <= MAX_BYTES as u64 => Ok(()),
        _ => Err(ArrayError::TooLarge { elements, dtype }),
    }
}

struct Facts {
    len: usize,
    ews: i64,
    order: Order,
    row_major: bool,
    column_major: bool,
}

impl Facts {
    #[inline(always)]
    fn of(dims: &[i64], strides: &[i64], kind: Kind) -> Self {
        let axes = dims.iter().copied().zip(strides.iter().copied());
        let (ews, order) = strides::infer_ews_and_order(axes, kind.order);
        let len = if kind.hollow { 0 } else { dims.iter().product() };
        // No elements, or all of them along one axis, lie in both orders at once.
        let either = len == 0 || ews == 1 && (len == 1 || dims.contains(&len));
        let lies_in = |wanted| either || ews == 1 && order == wanted;
        let (row_major, column_major) = (lies_in(Order::RowMajor), lies_in(Order::ColumnMajor));
        // libnd4j gives a fresh array with a zero dim the ews 0.
        let ews = if len == 0 && !kind.hollow { 0 } else { ews };
        let order = if len == 0 { kind.order } else { order };
        Self { len: len as usize, ews, order, row_major, column_major }
    }
}

/// The handle last issued for a layout. Its halves are Relaxed and may tear, which is harmless:
/// it is only a guess, checked against the interner before every use.
#[derive(Debug, Default)]
struct Key([AtomicU32; 2]);

impl Key {
    #[inline]
    fn halves(&self) -> [u32; 2] {
        [self.0[0].load(Relaxed), self.0[1].load(Relaxed)]
    }

    #[inline]
    fn get(&self) -> Option<Handle> {
        Handle::from_bits(bytemuck::cast(self.halves()))
    }

    fn set(&self, handle: Handle) {
        let halves: [u32; 2] = bytemuck::cast(handle.to_bits());
        self.0.iter().zip(halves).for_each(|(cell, half)| cell.store(half, Relaxed));
    }
}

impl Clone for Key {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.halves().map(AtomicU32::new))
    }
}
