//! Reading words that nobody vouches for, and finding the bytes that they address.

use core::ops::Range;

use super::{DType, Flags, InlineShape, Shape, ShapeError, strides};

/// The flags under which elements are not plain numbers at the offsets that the strides give.
const ENCODINGS: [(Flags, &str); 4] = [
    (Flags::SPARSE, "sparse"),
    (Flags::COMPRESSED, "compressed"),
    (Flags::RAGGED, "ragged"),
    (Flags::COMPLEX, "complex"),
];

/// The other flags that have a name.
const PLAIN: i64 = Flags::EMPTY.bits()
    | Flags::QUANTIZED.bits()
    | Flags::VIEW.bits()
    | Flags::NEEDS_COPY.bits()
    | Flags::ALL_COPY_OFFSETS.bits();

impl<const WORDS: usize> InlineShape<WORDS> {
    /// Reads words from another processor, or from anyone else who may get them wrong.
    ///
    /// [`from_words`](Self::from_words) takes all that libnd4j writes, some of which contradicts
    /// itself. In a shape that is read here, the dims, the empty flag and the ews all tell the same
    /// story, so a driver or a device may go by any of them. An ews of 0 promises nothing, and is
    /// always accepted.
    ///
    /// Copy the words out of shared memory first: a slice must not change while it is borrowed.
    ///
    /// ```
    /// use shapetrie::{ShapeError, shape::SmallShapeBuf};
    ///
    /// // Two rows of three floats with a gap after each, which an ews of 1 would run into.
    /// let mut words = [2, 2, 3, 4, 1, 8192, 1, 99];
    /// let refused = SmallShapeBuf::from_strict_words(&words);
    /// assert_eq!(refused, Err(ShapeError::WrongEws { ews: 1, expected: 0 }));
    ///
    /// words[6] = 0;
    /// assert_eq!(SmallShapeBuf::from_strict_words(&words)?.byte_range(0, 64)?, 0..28);
    /// # Ok::<(), ShapeError>(())
    /// ```
    ///
    /// # Errors
    /// As `from_words`, or if
    /// - the empty flag is set though there are dims and none is 0;
    /// - the ews is not the step between elements in the declared order;
    /// - the options have a bit that is neither the dtype's nor one of the named [`Flags`];
    /// - the data is strings, or is sparse, compressed, ragged or complex;
    /// - the bytes of the elements, or of their span, are more than an `i64` can count.
    pub fn from_strict_words(words: &[i64]) -> Result<Self, ShapeError> {
        let shape = Self::from_words(words)?;
        // The shape's own options have lost bit 0.
        let [options, _, _] = words.last_chunk().copied().unwrap_or_default();
        shape.check_strictly(options)?;
        Ok(shape)
    }
}

impl Shape {
    /// The bytes of a buffer that the elements lie in, if the first is `offset` elements into it.
    /// With negative strides they begin before that one. An empty shape gives `0..0`.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf};
    /// let reversed = ShapeBuf::strided(DType::I16, &[4], &[-1])?;
    /// assert_eq!(reversed.byte_range(5, 100)?, 4..12);
    /// assert!(reversed.byte_range(2, 100).is_err());
    /// # Ok::<(), shapetrie::ShapeError>(())
    /// ```
    ///
    /// # Errors
    /// If an element would lie outside the `buffer_bytes`, or if
    /// [`from_strict_words`](InlineShape::from_strict_words) would refuse the shape.
    pub fn byte_range(&self, offset: i64, buffer_bytes: usize) -> Result<Range<usize>, ShapeError> {
        self.check_strictly(self.options())?;
        if self.is_empty() {
            return Ok(0..0);
        }
        let size = self.dtype().size() as i64;
        // These are parts of the span, whose bytes have been counted without overflow.
        let before: i64 = self.axes().map(|(dim, stride)| (dim - 1) * stride.min(0)).sum();
        let bytes = self.span() * size;
        let range = || {
            let start = usize::try_from(offset.checked_add(before)?.checked_mul(size)?).ok()?;
            let end = start.checked_add(usize::try_from(bytes).ok()?)?;
            (end <= buffer_bytes).then_some(start..end)
        };
        range().ok_or(ShapeError::OutsideBuffer { offset, buffer_bytes })
    }

    fn check_strictly(&self, options: i64) -> Result<(), ShapeError> {
        let dtype = self.dtype();
        if let Some(&(_, kind)) = ENCODINGS.iter().find(|(flag, _)| self.flags().contains(*flag)) {
            return Err(ShapeError::NotPlainData { kind });
        }
        if matches!(dtype, DType::Utf8 | DType::Utf16 | DType::Utf32) {
            return Err(ShapeError::NotPlainData { kind: "string" });
        }
        let bits = options & !(PLAIN | dtype.option_bits());
        if bits != 0 {
            return Err(ShapeError::UnknownOptions { bits });
        }
        if self.is_empty() && self.rank() > 0 && !self.dims().contains(&0) {
            return Err(ShapeError::EmptyWithElements);
        }
        let elements = self.len().max(self.span());
        if elements.checked_mul(dtype.size() as i64).is_none() {
            return Err(ShapeError::TooManyBytes { elements, size: dtype.size() });
        }
        let (step, order) = strides::infer_ews_and_order(self.axes(), self.order());
        let (ews, expected) = (self.ews(), if order == self.order() { step } else { 0 });
        // With fewer than two elements no step is ever taken.
        if ews != 0 && ews != expected && self.len() > 1 {
            return Err(ShapeError::WrongEws { ews, expected });
        }
        Ok(())
    }
}
