//! One element of any dtype.

use core::fmt;

use super::Element;
use crate::DType;

/// An element of any dtype, in the one of five types that holds all of that dtype's values. Floats
/// are equal when their bits are.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Scalar {
    /// A bool.
    Bool(bool),
    /// A signed integer.
    Signed(i64),
    /// An unsigned integer.
    Unsigned(u64),
    /// An `f32`, or one of the half types.
    Single(f32),
    /// An `f64`.
    Double(f64),
}

impl Scalar {
    #[inline(always)]
    pub(crate) fn of<T: Element>(element: T) -> Self {
        match T::DTYPE {
            DType::Bool => Self::Bool(element.cast()),
            DType::I8 | DType::I16 | DType::I32 | DType::I64 => Self::Signed(element.cast()),
            DType::F16 | DType::BF16 | DType::F32 => Self::Single(element.cast()),
            DType::F64 => Self::Double(element.cast()),
            _ => Self::Unsigned(element.cast()),
        }
    }

    /// Whether this is neither infinite nor NaN.
    pub fn is_finite(self) -> bool {
        self.cast::<f64>().is_finite()
    }

    pub(crate) fn cast<T: Element>(self) -> T {
        match self {
            Self::Bool(value) => value.cast(),
            Self::Signed(value) => value.cast(),
            Self::Unsigned(value) => value.cast(),
            Self::Single(value) => value.cast(),
            Self::Double(value) => value.cast(),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Signed(left), Self::Signed(right)) => left == right,
            (Self::Unsigned(left), Self::Unsigned(right)) => left == right,
            (Self::Single(left), Self::Single(right)) => left.to_bits() == right.to_bits(),
            (Self::Double(left), Self::Double(right)) => left.to_bits() == right.to_bits(),
            _ => false,
        }
    }
}

impl Eq for Scalar {}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `Debug` gives a very large or small float an exponent, and not hundreds of digits.
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Signed(value) => write!(f, "{value}"),
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::Single(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
        }
    }
}
