//! Descriptors: a shape, with the facts about its buffer that words cannot carry.

use core::{cmp::Ordering, fmt, hash, ops::Deref};

use super::{DType, Flags, MAX_RANK, Order, Shape, ShapeBuf, ShapeError, inline::Tail, try_gather};

/// A [`Shape`] with the size of its padded buffer and its offset there: libnd4j's
/// `ShapeDescriptor`. As there, only the shape takes part in equality, ordering and hashing.
///
/// ```
/// use shapetrie::{DType, Order, shape::Descriptor};
///
/// let image = Descriptor::padded(DType::F32, Order::RowMajor, &[2, 3], &[1, 2])?;
/// assert_eq!((image.strides(), image.len(), image.alloc_len()), (&[5, 1][..], 6, 15));
/// assert!(image.validate().is_ok());
/// # Ok::<(), shapetrie::ShapeError>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Descriptor {
    shape: ShapeBuf,
    padded_len: Option<i64>,
    offset: i64,
}

impl Descriptor {
    /// A descriptor with the order and ews as given, whether or not the strides agree with them;
    /// [`validate`](Self::validate) tells. With a zero dim, strides and ews become 0.
    ///
    /// # Errors
    /// As [`ShapeBuf::strided`].
    pub fn new(
        dtype: DType,
        order: Order,
        dims: &[i64],
        strides: &[i64],
        ews: i64,
    ) -> Result<Self, ShapeError> {
        let shape = ShapeBuf::checked(dims, strides, Tail { ews, ..Tail::dense(dtype, order) })?;
        Ok(if shape.is_empty() { shape.to_dense(dtype, order) } else { shape }.into())
    }

    /// Describes `dims` inside a buffer that is longer by `paddings` along each axis. Missing
    /// paddings are 0 and surplus ones are ignored. Padding only the outermost axis changes no
    /// stride, so it gives a plain dense shape.
    ///
    /// # Errors
    /// As [`ShapeBuf::new`] for the padded dims, or if a padding is negative.
    pub fn padded(
        dtype: DType,
        order: Order,
        dims: &[i64],
        paddings: &[i64],
    ) -> Result<Self, ShapeError> {
        let dense = ShapeBuf::dense(dtype, order, dims)?;
        let padded_dims = dims.iter().enumerate().map(|(axis, dim)| {
            match paddings.get(axis).copied().unwrap_or(0) {
                padding @ ..0 => Err(ShapeError::NegativePadding { axis, padding }),
                padding => dim.checked_add(padding).ok_or(ShapeError::TooManyElements { axis }),
            }
        });
        let buffer = ShapeBuf::dense(dtype, order, &try_gather(padded_dims)?)?;
        if dense.is_empty() || buffer.strides() == dense.strides() {
            return Ok(dense.into());
        }
        let tail = Tail { ews: 0, ..Tail::dense(dtype, order) };
        let shape = ShapeBuf::checked(dims, buffer.strides(), tail)?.with_flags(Flags::PADDED);
        Ok(Self { shape, padded_len: Some(buffer.len()), offset: 0 })
    }

    /// The same descriptor, starting this many elements into its buffer.
    #[must_use]
    pub fn with_offset(self, offset: i64) -> Self {
        Self { offset, ..self }
    }

    /// The shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Where the array starts in its buffer, in elements.
    pub fn offset(&self) -> i64 {
        self.offset
    }

    /// The number of elements to allocate: the padded size, or else the shape's
    /// [`span`](Shape::span).
    pub fn alloc_len(&self) -> i64 {
        self.padded_len.unwrap_or_else(|| self.span())
    }

    /// Checks that the axes nest in the declared order and that the ews agrees. Permuted,
    /// broadcast and reversed views fail this test, though they are valid shapes.
    ///
    /// # Errors
    /// Every defect found.
    pub fn validate(&self) -> Result<(), Defects> {
        Self::validate_parts(self.order(), self.dims(), self.strides(), self.ews())
    }

    /// [`validate`](Self::validate) for parts that may not make a descriptor at all.
    ///
    /// # Errors
    /// Every defect found.
    pub fn validate_parts(
        order: Order,
        dims: &[i64],
        strides: &[i64],
        ews: i64,
    ) -> Result<(), Defects> {
        let mut defects = Defects {
            strides: dims.len() != strides.len(),
            ews: false,
            rank: dims.len() > MAX_RANK,
            other_code: 0,
        };
        let mut axes = order.innermost_first(dims.iter().zip(strides));
        if !defects.strides
            && let Some(mut inner) = axes.next()
        {
            let mut expected_ews = *inner.1;
            for outer in axes {
                match i128::from(*outer.1).cmp(&(i128::from(*inner.0) * i128::from(*inner.1))) {
                    Ordering::Less => {
                        defects.strides = true;
                        break;
                    }
                    Ordering::Equal => {}
                    Ordering::Greater => expected_ews = 0,
                }
                inner = outer;
            }
            defects.ews = ews != expected_ews;
        }
        if defects.code() == 0 { Ok(()) } else { Err(defects) }
    }
}

/// What [`Descriptor::validate`] found wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Defects {
    /// The strides do not nest in the declared order, or there is not one for each dim.
    pub strides: bool,
    /// The ews is not the one that the strides imply.
    pub ews: bool,
    /// The rank is above 32.
    pub rank: bool,
    /// A code that is no sum of those three, or else 0.
    other_code: u32,
}

impl Defects {
    /// libnd4j's code for an empty shape that is not valid. It is also the sum of two others.
    const INVALID_EMPTY: u32 = 5;

    /// The defects that a [`code`](Self::code) stands for. As in libnd4j, 0 reads as "OK", 5 as
    /// "Invalid empty", and one above 7 as "Unknown error".
    pub const fn from_code(code: u32) -> Self {
        let other_code = if matches!(code, Self::INVALID_EMPTY | 8..) { code } else { 0 };
        let sum = code - other_code;
        Self { strides: sum & 1 != 0, ews: sum & 2 != 0, rank: sum & 4 != 0, other_code }
    }

    /// libnd4j's code: 1 for strides, 2 for ews and 4 for rank, added up.
    pub const fn code(self) -> u32 {
        self.strides as u32 | (self.ews as u32) << 1 | (self.rank as u32) << 2 | self.other_code
    }
}

impl fmt::Display for Defects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.other_code {
            0 if self.code() == 0 => return f.write_str("OK"),
            0 => {}
            Self::INVALID_EMPTY => return f.write_str("Invalid empty"),
            _ => return f.write_str("Unknown error"),
        }
        let mut lead = "incorrect";
        for (found, name) in [(self.strides, "strides"), (self.ews, "ews"), (self.rank, "rank")] {
            if found {
                write!(f, "{} {name}", core::mem::replace(&mut lead, " and"))?;
            }
        }
        Ok(())
    }
}

impl core::error::Error for Defects {}

impl From<ShapeBuf> for Descriptor {
    fn from(shape: ShapeBuf) -> Self {
        Self { shape, padded_len: None, offset: 0 }
    }
}

impl From<&Shape> for Descriptor {
    fn from(shape: &Shape) -> Self {
        shape.to_buf().into()
    }
}

impl Deref for Descriptor {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        &self.shape
    }
}

impl PartialEq for Descriptor {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape
    }
}

impl Eq for Descriptor {}

impl Ord for Descriptor {
    fn cmp(&self, other: &Self) -> Ordering {
        self.shape.cmp(&other.shape)
    }
}

impl PartialOrd for Descriptor {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl hash::Hash for Descriptor {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.shape.hash(state);
    }
}

impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at offset {} of {}", self.shape, self.offset, self.alloc_len())
    }
}
