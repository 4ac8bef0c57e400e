//! The borrowed shape and what can be read from it.

use core::{cmp::Ordering, fmt};

use super::{DType, Flags, Order};

/// A tensor's dtype, dims, strides, order and flags, held as libnd4j shape-info words.
///
/// A `&Shape` comes from a [`ShapeBuf`](super::ShapeBuf) or straight from an interner's arena. It is always
/// valid: no dim is negative, and neither the element count nor any element's offset overflows.
/// Two shapes are equal when all their words are. They sort as libnd4j's descriptors do: by
/// flags, rank, dtype, ews, order, dims and strides.
#[derive(PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Shape([i64]);

impl Shape {
    /// Views words that were validated when an [`InlineShape`](super::InlineShape) was built.
    /// Other words give wrong answers, but nothing worse.
    #[inline]
    #[expect(unsafe_code)]
    pub(crate) const fn from_valid_words(words: &[i64]) -> &Self {
        // SAFETY: `Shape` is a transparent wrapper around `[i64]`.
        unsafe { &*(core::ptr::from_ref(words) as *const Self) }
    }

    /// The shape-info words: rank, dims, strides, options, ews and order.
    #[inline]
    pub const fn words(&self) -> &[i64] {
        &self.0
    }

    /// The six words that libnd4j's unreleased versions use at rank 0; `None` at other ranks.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf};
    /// let scalar = ShapeBuf::scalar(DType::F32);
    /// assert_eq!(scalar.words(), [0, 8192, 1, 99]);
    /// assert_eq!(scalar.six_word_form(), Some([0, 0, 1, 8192, 1, 99]));
    /// ```
    pub fn six_word_form(&self) -> Option<[i64; 6]> {
        let [options, ews, order] = self.tail();
        (self.rank() == 0).then_some([0, 0, 1, options, ews, order])
    }

    #[inline]
    fn tail(&self) -> [i64; 3] {
        self.0.last_chunk().copied().unwrap_or_default()
    }

    /// The number of axes.
    #[inline]
    pub const fn rank(&self) -> usize {
        self.0.len().saturating_sub(4) / 2
    }

    /// The length of each axis.
    #[inline]
    pub fn dims(&self) -> &[i64] {
        self.0.get(1..1 + self.rank()).unwrap_or_default()
    }

    /// The step along each axis, in elements. A stride can be zero or negative.
    #[inline]
    pub fn strides(&self) -> &[i64] {
        self.0.get(1 + self.rank()..1 + 2 * self.rank()).unwrap_or_default()
    }

    /// The options word: dtype and flags together.
    #[inline]
    pub fn options(&self) -> i64 {
        self.tail()[0]
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        // Validation has seen a dtype bit, so the fallback is never taken.
        DType::from_options(self.options()).unwrap_or(DType::F32)
    }

    /// The flags.
    #[inline]
    pub fn flags(&self) -> Flags {
        Flags::from_options(self.options())
    }

    /// The element-wise stride: the one step that visits every element in [`order`](Self::order),
    /// or 0 if there is none. Words from elsewhere keep whatever they came with; see
    /// [`normalized`](super::InlineShape::normalized).
    #[inline]
    pub fn ews(&self) -> i64 {
        self.tail()[1]
    }

    /// The declared memory order.
    #[inline]
    pub fn order(&self) -> Order {
        Order::from_word(self.tail()[2]).unwrap_or_default()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> i64 {
        if self.is_empty() { 0 } else { self.dims().iter().product() }
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.flags().contains(Flags::EMPTY)
    }

    /// Whether this is one element at rank 0 or 1, which is what libnd4j calls a scalar.
    pub fn is_scalar(&self) -> bool {
        self.rank() <= 1 && self.len() == 1
    }

    /// The number of buffer elements from the lowest one addressed to the highest.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf};
    /// assert_eq!(ShapeBuf::strided(DType::F32, &[3], &[-2])?.span(), 5);
    /// # Ok::<(), shapetrie::ShapeError>(())
    /// ```
    pub fn span(&self) -> i64 {
        if self.is_empty() {
            return 0;
        }
        self.axes().fold(1, |span, (dim, stride)| span + ((dim - 1) * stride).abs())
    }

    /// Whether the shape's dims and the low half of its options say all about it: it is row-major
    /// without gaps, and no word reaches its high half.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn follows_from_dims(&self) -> bool {
        let [_rank, ref axes @ .., options, ews, order] = self.0 else { return false };
        let (mut dims, mut strides) = axes.split_at(axes.len() / 2);
        let (mut gapless, mut wide) = (1, options);
        while let ([outer_dims @ .., dim], [outer_strides @ .., stride]) = (dims, strides) {
            if *stride != gapless {
                return false;
            }
            wide |= dim | stride;
            gapless = (u64::from(*dim as u32) * u64::from(*stride as u32)).cast_signed();
            (dims, strides) = (outer_dims, outer_strides);
        }
        wide >> 32 == 0 && ews == 1 && order == Order::RowMajor.word()
    }

    /// The dim and stride of each axis.
    pub(super) fn axes(&self) -> impl DoubleEndedIterator<Item = (i64, i64)> + Clone {
        self.dims().iter().copied().zip(self.strides().iter().copied())
    }
}

impl Ord for Shape {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |s: &Self| (s.flags(), s.rank(), s.dtype(), s.ews(), s.order());
        // At equal ranks the words compare dims, then strides, then any stray dtype bits.
        key(self).cmp(&key(other)).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for Shape {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl AsRef<Self> for Shape {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} strides {:?}", self.dtype(), self.dims(), self.strides())?;
        write!(f, " order {} ews {}", self.order(), self.ews())?;
        match self.flags() {
            Flags::NONE => Ok(()),
            flags => write!(f, " {flags}"),
        }
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shape({self})")
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Shape {
    fn format(&self, f: defmt::Formatter<'_>) {
        let (dims, strides) = (self.dims(), self.strides());
        defmt::write!(
            f,
            "{}{} strides {} {} {}",
            self.dtype(),
            dims,
            strides,
            self.order(),
            self.flags()
        );
    }
}
