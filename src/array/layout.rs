//! The shape that an array carries, and the facts worked out from it.

use portable_atomic::{AtomicU32, Ordering::Relaxed};
use portable_atomic_util::Arc;

use super::{ArrayError, MAX_BYTES, SPECIALISED};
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

/// Each dtype's bits in the options word, by its code. A `match` would compile to a jump.
const OPTION_BITS: &[u32; 64] = &{
    let (mut bits, mut nth) = ([0; 64], 0);
    while nth < DType::ALL.len() {
        bits[DType::ALL[nth] as usize] = DType::ALL[nth].option_bits() as u32;
        nth += 1;
    }
    bits
};

/// A shape that an array can have: dense data of an element type, within [`MAX_BYTES`].
#[derive(Debug)]
pub(crate) struct Layout {
    inline: [i64; word_count(INLINE_RANK)],
    /// The words of higher ranks. Shared, so that cloning never allocates.
    spilled: Option<Arc<[i64]>>,
    len: usize,
    key: HandleHint,
    rank: u8,
    kind: Inherited,
    row_major: bool,
    column_major: bool,
}

impl Drop for Layout {
    /// Moves the words out to drop them. Dropping them in place would pass on the layout's address,
    /// and every new layout would then be built in memory and copied.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn drop(&mut self) {
        if let Some(words) = self.spilled.take() {
            release(words);
        }
    }
}

#[cold]
#[inline(never)]
fn release(_words: Arc<[i64]>) {}

impl Clone for Layout {
    /// The words are copied last, which lets the compiler copy them straight into the result.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn clone(&self) -> Self {
        let (spilled, key) = (self.spilled.clone(), self.key.clone());
        Self { spilled, key, ..*self }
    }
}

/// What a new layout takes over from the one it is derived from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Inherited {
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
        let kind =
            Inherited { dtype: shape.dtype(), order: shape.order(), hollow: shape.is_empty() };
        check_size(kind.dtype, shape.len())?;
        Ok(Self::from_words(shape.rank(), kind.dtype, |_, words| {
            words.copy_from_slice(shape.words());
            Facts { order: kind.order, ..Facts::of(shape.dims(), shape.strides(), kind) }
        }))
    }

    pub fn dense(dtype: DType, order: Order, dims: &[i64]) -> Result<Self, ArrayError> {
        Self::dense_of(Inherited { dtype, order, hollow: false }, dims)
    }

    pub(super) fn dense_of(kind: Inherited, dims: &[i64]) -> Result<Self, ArrayError> {
        check_size(kind.dtype, count_elements(dims)? * i64::from(!kind.hollow))?;
        Ok(Self::derive(
            dims.len(),
            kind,
            #[inline(always)]
            |own_dims, strides| {
                own_dims.copy_from_slice(dims);
                if !has_dim(own_dims, 0) {
                    strides::fill_dense(kind.order, own_dims, strides);
                }
            },
        ))
    }

    /// The layout of a fresh array with the same dims.
    #[inline]
    pub fn to_dense(&self, dtype: DType, order: Order) -> Result<Self, ArrayError> {
        if self.len == 0 {
            return Self::dense_of(Inherited { dtype, order, ..self.kind }, self.dims());
        }
        check_size(dtype, self.len as i64)?;
        Ok(Self::packed(dtype, order, self.dims(), self.len))
    }

    /// The dense layout of dims that have been checked, and that hold `len` elements. `len` is not
    /// 0.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn packed(dtype: DType, order: Order, dims: &[i64], len: usize) -> Self {
        Self::derive_knowing(
            dims.len(),
            dtype,
            #[inline(always)]
            |own_dims, strides| {
                own_dims.copy_from_slice(dims);
                match order {
                    Order::RowMajor => strides::fill_dense(Order::RowMajor, own_dims, strides),
                    Order::ColumnMajor => {
                        strides::fill_dense(Order::ColumnMajor, own_dims, strides)
                    }
                }
                Facts::packed(len, order, (len == 1) | has_dim(own_dims, len as i64))
            },
        )
    }

    /// The layout with the sequence of the axes reversed.
    #[inline(always)]
    pub(super) fn transposed(&self) -> Self {
        let (old_dims, old_strides) = (self.dims(), self.strides());
        Self::derive_knowing(
            self.rank(),
            self.dtype(),
            #[inline(always)]
            |dims, strides| {
                let (old_dims, old_strides) = (&old_dims[..dims.len()], &old_strides[..dims.len()]);
                for (new, old) in (0..dims.len()).rev().enumerate() {
                    (dims[new], strides[new]) = (old_dims[old], old_strides[old]);
                }
                match (self.row_major, self.column_major) {
                    (true, false) => Facts::packed(self.len, Order::ColumnMajor, false),
                    (false, true) => Facts::packed(self.len, Order::RowMajor, false),
                    _ => Facts::of(dims, strides, self.kind),
                }
            },
        )
    }

    /// A layout whose dims and strides, zero at first, `fill` writes. The caller vouches for the
    /// rank and the size.
    #[inline(always)]
    pub(super) fn derive(
        rank: usize,
        kind: Inherited,
        mut fill: impl FnMut(&mut [i64], &mut [i64]),
    ) -> Self {
        Self::derive_knowing(
            rank,
            kind.dtype,
            #[inline(always)]
            |dims, strides| {
                fill(dims, strides);
                Facts::of(dims, strides, kind)
            },
        )
    }

    /// As [`derive`](Self::derive), where `fill` also gives the facts.
    #[inline(always)]
    fn derive_knowing(
        rank: usize,
        dtype: DType,
        mut fill: impl FnMut(&mut [i64], &mut [i64]) -> Facts,
    ) -> Self {
        match SPECIALISED {
            true => Self::assemble(rank, dtype, fill),
            false => Self::assemble_any(rank, dtype, &mut fill),
        }
    }

    /// One copy of [`assemble`](Self::assemble) for every caller.
    #[inline(never)]
    fn assemble_any(rank: usize, dtype: DType, fill: &mut Fill<'_>) -> Self {
        Self::assemble(rank, dtype, fill)
    }

    #[inline(always)]
    fn assemble(
        rank: usize,
        dtype: DType,
        fill: impl FnOnce(&mut [i64], &mut [i64]) -> Facts,
    ) -> Self {
        let options: i64 = OPTION_BITS[dtype as usize % OPTION_BITS.len()].into();
        Self::from_words(
            rank,
            dtype,
            #[inline(always)]
            |rank, words| {
                let (head, axes) = words.split_at_mut(1);
                let (axes, tail) = axes.split_at_mut(2 * rank);
                let (dims, strides) = axes.split_at_mut(rank);
                let facts = fill(dims, strides);
                let flags = if facts.len == 0 { Flags::EMPTY } else { Flags::NONE };
                let order = if rank == 0 { Order::RowMajor } else { facts.order };
                head[0] = rank as i64;
                tail[0] = flags.bits() | options;
                (tail[1], tail[2]) = (facts.ews, order.word());
                Facts { order, ..facts }
            },
        )
    }

    #[inline(always)]
    fn from_words(
        rank: usize,
        dtype: DType,
        write: impl FnOnce(usize, &mut [i64]) -> Facts,
    ) -> Self {
        let mut inline = [0; word_count(INLINE_RANK)];
        let mut spilled = None;
        // With the rank a constant, the loops unroll and the words are worked out in registers.
        let facts = match rank {
            0 if SPECIALISED => write(0, &mut inline[..word_count(0)]),
            1 if SPECIALISED => write(1, &mut inline[..word_count(1)]),
            2 if SPECIALISED => write(2, &mut inline[..word_count(2)]),
            3 if SPECIALISED => write(3, &mut inline[..word_count(3)]),
            4 if SPECIALISED => write(4, &mut inline[..word_count(4)]),
            _ => {
                let mut words = (rank > INLINE_RANK).then(|| zeroed_words(rank));
                let place = match words.as_mut().and_then(Arc::get_mut) {
                    None if !SPECIALISED => &mut inline[..word_count(rank)],
                    words => words.unwrap_or_default(),
                };
                let facts = write(rank, place);
                spilled = words;
                facts
            }
        };
        let Facts { len, order, hollow, row_major, column_major, .. } = facts;
        let (key, rank, kind) =
            (HandleHint::default(), rank as u8, Inherited { dtype, order, hollow });
        Self { inline, spilled, len, key, rank, kind, row_major, column_major }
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
        match &self.spilled {
            Some(words) => &words[1..][..self.rank()],
            None => &self.inline[1..][..self.rank().min(INLINE_RANK)],
        }
    }

    #[inline]
    pub fn strides(&self) -> &[i64] {
        let rank = self.rank();
        match &self.spilled {
            Some(words) => &words[1 + rank..][..rank],
            None => &self.inline[1 + rank.min(INLINE_RANK)..][..rank.min(INLINE_RANK)],
        }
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
        self.kind.dtype
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn byte_len(&self) -> usize {
        self.len * self.dtype().size()
    }

    /// The size of the words that are not inline.
    pub fn heap_bytes(&self) -> usize {
        self.spilled.as_deref().map_or(0, size_of_val)
    }

    #[inline(always)]
    pub(super) fn kind(&self) -> Inherited {
        self.kind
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
            && self.rank == other.rank
            && (self.rank == 1 && self.len != 0 || self.dims().iter().eq(other.dims()))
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
    #[inline]
    pub fn check_broadcast(&self, dims: &[i64], len: usize) -> Result<(), ArrayError> {
        let mut pairs = self.dims().iter().rev().zip(dims.iter().rev());
        if dims.len() < self.rank() || pairs.any(|(&dim, &to)| dim != to && dim != 1) {
            return Err(ArrayError::broadcast(self.dims(), dims));
        }
        if self.len == 0 && len != 0 { Err(ArrayError::Empty) } else { Ok(()) }
    }

    #[inline]
    pub fn check_dtype(&self, expected: DType) -> Result<(), ArrayError> {
        let found = self.dtype();
        if found == expected { Ok(()) } else { Err(ArrayError::DTypeMismatch { expected, found }) }
    }

    /// The shape's handle in `interner`: the one remembered if it still names this shape there.
    #[inline]
    pub fn handle<S: Storage, E: Epochs, H: ShapeHasher>(
        &self,
        interner: &Interner<S, E, H>,
    ) -> Result<Handle, InternError> {
        match self.key.get() {
            Some(handle) if interner.touch(handle) => Ok(handle),
            _ => interner.try_intern(self.shape()).inspect(|&handle| self.key.set(handle)),
        }
    }
}

#[cold]
fn zeroed_words(rank: usize) -> Arc<[i64]> {
    Arc::from(&[0; word_count(MAX_RANK)][..word_count(rank)])
}

#[inline]
pub(crate) fn check_rank(rank: usize) -> Result<(), ShapeError> {
    if rank > MAX_RANK { Err(ShapeError::RankTooLarge { rank, max: MAX_RANK }) } else { Ok(()) }
}

/// The product of dims that have not been checked yet.
#[inline]
pub(super) fn count_elements(dims: &[i64]) -> Result<i64, ShapeError> {
    check_rank(dims.len())?;
    let positive = |count: i64, &dim: &i64| count.checked_mul(dim).filter(|_| dim > 0);
    // What is left has a zero dim, or is invalid.
    dims.iter().try_fold(1, positive).map_or_else(|| strides::check_dims(dims).map(|()| 0), Ok)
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

/// As `contains`, which is tuned for long slices and is not inlined.
#[inline(always)]
fn has_dim(dims: &[i64], wanted: i64) -> bool {
    dims.iter().fold(false, |found, &dim| found | (dim == wanted))
}

struct Facts {
    len: usize,
    ews: i64,
    order: Order,
    hollow: bool,
    row_major: bool,
    column_major: bool,
}

type Fill<'a> = dyn FnMut(&mut [i64], &mut [i64]) -> Facts + 'a;

impl Facts {
    /// The facts about elements that have no gaps between them. If they are all on one axis, their
    /// order is `either`.
    #[inline(always)]
    fn packed(len: usize, order: Order, either: bool) -> Self {
        let row_major = either | (order == Order::RowMajor);
        let column_major = either | (order == Order::ColumnMajor);
        Self { len, ews: 1, order, hollow: false, row_major, column_major }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn of(dims: &[i64], strides: &[i64], kind: Inherited) -> Self {
        let axes = dims.iter().copied().zip(strides.iter().copied());
        let (ews, order) = strides::infer_ews_and_order(axes, kind.order);
        let len = if kind.hollow { 0 } else { dims.iter().product() };
        // An array lies in both orders at once if it is empty, or if all its elements are along one
        // axis.
        let either = len == 0 || ews == 1 && (len == 1 || has_dim(dims, len));
        let lies_in = |wanted| either || ews == 1 && order == wanted;
        let (row_major, column_major) = (lies_in(Order::RowMajor), lies_in(Order::ColumnMajor));
        // libnd4j gives a fresh array with a zero dim the ews 0.
        let ews = if len == 0 && !kind.hollow { 0 } else { ews };
        let order = if len == 0 { kind.order } else { order };
        let hollow = kind.hollow && !has_dim(dims, 0);
        Self { len: len as usize, ews, order, hollow, row_major, column_major }
    }
}

/// The handle last issued for a layout. Its halves are Relaxed and may tear, which is harmless:
/// it is only a guess, checked against the interner before every use.
#[derive(Debug, Default)]
struct HandleHint([AtomicU32; 2]);

impl HandleHint {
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

impl Clone for HandleHint {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.halves().map(AtomicU32::new))
    }
}
