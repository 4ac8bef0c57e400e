//! Shapes that own their words, and the ways to build them.

use core::{borrow::Borrow, cmp::Ordering, fmt, hash, ops::Deref};

use super::{
    DType, Flags, MAX_RANK, Order, Shape, ShapeError, strides, word_count,
    words::{CheckedWords, write_dense},
};

/// An owned shape of any rank. It has all the methods of [`InlineShape`] and [`Shape`].
pub type ShapeBuf = InlineShape<{ word_count(MAX_RANK) }>;

/// An owned shape of rank 4 or less: a fifth the size of a [`ShapeBuf`], for small stacks.
pub type SmallShapeBuf = InlineShape<{ word_count(4) }>;

/// A [`Shape`] stored inline, with room for `WORDS` words (see [`word_count`]).
///
/// ```
/// use shapetrie::{DType, Flags, Order, ShapeBuf};
///
/// let dense = ShapeBuf::new(DType::F32, &[2, 3])?;
/// let transposed = ShapeBuf::strided(DType::F32, &[3, 2], &[1, 3])?.with_flags(Flags::VIEW);
/// assert_eq!(transposed.order(), Order::ColumnMajor);
/// assert_eq!(ShapeBuf::from_words(dense.words())?, dense);
/// # Ok::<(), shapetrie::ShapeError>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct InlineShape<const WORDS: usize>(heapless::Vec<i64, WORDS>);

/// The words after the strides.
#[derive(Clone, Copy)]
pub(super) struct Tail {
    pub options: i64,
    pub ews: i64,
    pub order: Order,
}

impl Tail {
    pub(super) fn dense(dtype: DType, order: Order) -> Self {
        Self { options: dtype.option_bits(), ews: 1, order }
    }
}

impl<const WORDS: usize> InlineShape<WORDS> {
    /// The highest rank that fits.
    pub const MAX_RANK: usize = {
        assert!(WORDS >= word_count(1) && WORDS <= word_count(MAX_RANK));
        (WORDS - word_count(0)) / 2
    };

    /// A dense row-major shape.
    ///
    /// # Errors
    /// If the rank is too large, a dim is negative or the element count overflows.
    #[inline]
    pub fn new(dtype: DType, dims: &[i64]) -> Result<Self, ShapeError> {
        Self::dense(dtype, Order::RowMajor, dims)
    }

    /// A dense shape in either order. With a zero dim it is empty, and its strides and ews are 0.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn dense(dtype: DType, order: Order, dims: &[i64]) -> Result<Self, ShapeError> {
        Self::check_dims(dims)?;
        Ok(Self::dense_unchecked(dtype, order, dims))
    }

    /// A shape with any strides: permuted, zero and negative ones too. Its order and ews are
    /// worked out from them.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if there is not one stride for each dim, or offsets overflow.
    pub fn strided(dtype: DType, dims: &[i64], strides: &[i64]) -> Result<Self, ShapeError> {
        Self::checked(dims, strides, Tail::dense(dtype, Order::RowMajor)).map(Self::normalized)
    }

    /// One element, at rank 0.
    pub fn scalar(dtype: DType) -> Self {
        Self(heapless::Vec::from_array([0, dtype.option_bits(), 1, Order::RowMajor.word()]))
    }

    /// No element, at rank 0. For an empty shape with dims, give a zero dim or add
    /// [`Flags::EMPTY`].
    pub fn empty(dtype: DType) -> Self {
        Self::scalar(dtype).with_flags(Flags::EMPTY)
    }

    /// A dense shape of rank 1.
    ///
    /// # Errors
    /// [`ShapeError::NegativeDim`] if `len` is negative.
    pub fn vector(dtype: DType, len: i64) -> Result<Self, ShapeError> {
        Self::new(dtype, &[len])
    }

    /// Reads libnd4j shape-info words, in either form at rank 0.
    ///
    /// The words are kept as they are, but for three things that libnd4j's versions write
    /// unevenly: a zero dim sets [`Flags::EMPTY`], bit 0 of the options is cleared, and rank 0
    /// becomes four words in row-major order. For words that may be wrong in subtler ways, use
    /// [`from_strict_words`](Self::from_strict_words).
    ///
    /// # Errors
    /// If the rank, word count, dtype or order is malformed, or as [`strided`](Self::strided).
    pub fn from_words(words: &[i64]) -> Result<Self, ShapeError> {
        let checked = CheckedWords::new(words, Self::MAX_RANK)?;
        let mut shape = Self::zeros(checked.count());
        checked.copy_to(&mut shape.0);
        Ok(shape)
    }

    /// Copies a shape. Into a [`ShapeBuf`], [`Shape::to_buf`] does so and cannot fail.
    ///
    /// # Errors
    /// [`ShapeError::RankTooLarge`] if it does not fit.
    #[inline]
    pub fn from_shape(shape: &Shape) -> Result<Self, ShapeError> {
        heapless::Vec::from_slice(shape.words())
            .map(Self)
            .map_err(|_| ShapeError::RankTooLarge { rank: shape.rank(), max: Self::MAX_RANK })
    }

    /// Borrows the shape.
    #[inline]
    pub fn as_shape(&self) -> &Shape {
        Shape::from_valid_words(&self.0)
    }

    /// The same layout and flags with another dtype.
    #[must_use]
    pub fn with_dtype(self, dtype: DType) -> Self {
        self.edit_tail(|tail| tail.options = tail.options & !DType::MASK | dtype.option_bits())
    }

    /// The same shape with these flags set as well.
    #[must_use]
    pub fn with_flags(self, flags: Flags) -> Self {
        self.edit_tail(|tail| tail.options |= flags.bits())
    }

    /// The same shape with these flags cleared. A zero dim keeps [`Flags::EMPTY`] set.
    #[must_use]
    pub fn without_flags(self, flags: Flags) -> Self {
        self.edit_tail(|tail| tail.options &= !flags.bits())
    }

    /// The same shape with its ews and order worked out afresh from its strides.
    #[must_use]
    pub fn normalized(self) -> Self {
        let (ews, order) = strides::infer_ews_and_order(self.axes(), self.order());
        self.edit_tail(|tail| (tail.ews, tail.order) = (ews, order))
    }

    fn check_dims(dims: &[i64]) -> Result<(), ShapeError> {
        if dims.len() > Self::MAX_RANK {
            return Err(ShapeError::RankTooLarge { rank: dims.len(), max: Self::MAX_RANK });
        }
        strides::check_dims(dims)
    }

    pub(super) fn checked(dims: &[i64], strides: &[i64], tail: Tail) -> Result<Self, ShapeError> {
        Self::check_dims(dims)?;
        if strides.len() != dims.len() {
            return Err(ShapeError::StrideCount { rank: dims.len(), strides: strides.len() });
        }
        strides::check_span(dims, strides)?;
        Ok(Self::assemble(dims.iter().copied().zip(strides.iter().copied()), tail))
    }

    pub(super) fn dense_unchecked(dtype: DType, order: Order, dims: &[i64]) -> Self {
        let mut shape = Self::zeros(word_count(dims.len()));
        write_dense(dtype, order, dims, &mut shape.0);
        shape
    }

    /// Room for `count` words, which are known to fit.
    fn zeros(count: usize) -> Self {
        let mut words = heapless::Vec::new();
        // `extend` would link a panic path into firmware.
        let fits = words.resize(count, 0).is_ok();
        debug_assert!(fits);
        Self(words)
    }

    /// Lays out axes, given as dim and stride, that are known to be valid and to fit.
    pub(super) fn assemble(axes: impl Iterator<Item = (i64, i64)> + Clone, tail: Tail) -> Self {
        let rank = axes.clone().count();
        debug_assert!(rank <= Self::MAX_RANK);
        let mut shape = Self(heapless::Vec::new());
        // Cannot fail, as the rank fits; `extend` would link a panic path into firmware.
        let _ = shape.0.resize(word_count(rank), rank as i64);
        let body = shape.0.get_mut(1..).and_then(|body| body.split_at_mut_checked(rank));
        let (dims, strides) = body.unwrap_or_default();
        for ((dim, stride), axis) in dims.iter_mut().zip(strides).zip(axes) {
            (*dim, *stride) = axis;
        }
        shape.set_tail(tail);
        shape
    }

    fn edit_tail(mut self, edit: impl FnOnce(&mut Tail)) -> Self {
        let mut tail = Tail { options: self.options(), ews: self.ews(), order: self.order() };
        edit(&mut tail);
        self.set_tail(tail);
        self
    }

    /// Changes the last three words, upholding the rules that tie them to the dims.
    fn set_tail(&mut self, mut tail: Tail) {
        if self.dims().contains(&0) {
            tail.options |= Flags::EMPTY.bits();
        }
        if self.rank() == 0 {
            tail.order = Order::RowMajor;
        }
        if let Some(words) = self.0.last_chunk_mut() {
            *words = [tail.options, tail.ews, tail.order.word()];
        }
    }
}

impl Shape {
    /// Copies the shape into a buffer of its own.
    pub fn to_buf(&self) -> ShapeBuf {
        ShapeBuf::from(self)
    }
}

impl From<&Shape> for ShapeBuf {
    fn from(shape: &Shape) -> Self {
        // Every valid shape fits, so the fallback is never taken.
        Self::from_shape(shape).unwrap_or_else(|_| Self::empty(shape.dtype()))
    }
}

impl<const WORDS: usize> Deref for InlineShape<WORDS> {
    type Target = Shape;

    #[inline]
    fn deref(&self) -> &Shape {
        self.as_shape()
    }
}

impl<const WORDS: usize> AsRef<Shape> for InlineShape<WORDS> {
    fn as_ref(&self) -> &Shape {
        self
    }
}

impl<const WORDS: usize> Borrow<Shape> for InlineShape<WORDS> {
    fn borrow(&self) -> &Shape {
        self
    }
}

#[cfg(feature = "interner-alloc")]
impl alloc::borrow::ToOwned for Shape {
    type Owned = ShapeBuf;

    fn to_owned(&self) -> ShapeBuf {
        self.to_buf()
    }
}

impl<const WORDS: usize> PartialEq<Shape> for InlineShape<WORDS> {
    fn eq(&self, other: &Shape) -> bool {
        self.as_shape() == other
    }
}

impl<const WORDS: usize> PartialEq<InlineShape<WORDS>> for Shape {
    fn eq(&self, other: &InlineShape<WORDS>) -> bool {
        self == other.as_shape()
    }
}

impl<const WORDS: usize> hash::Hash for InlineShape<WORDS> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.as_shape().hash(state);
    }
}

impl<const WORDS: usize> Ord for InlineShape<WORDS> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_shape().cmp(other)
    }
}

impl<const WORDS: usize> PartialOrd for InlineShape<WORDS> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<const WORDS: usize> fmt::Display for InlineShape<WORDS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_shape().fmt(f)
    }
}

impl<const WORDS: usize> fmt::Debug for InlineShape<WORDS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_shape().fmt(f)
    }
}

#[cfg(feature = "defmt")]
impl<const WORDS: usize> defmt::Format for InlineShape<WORDS> {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.as_shape().format(f);
    }
}
