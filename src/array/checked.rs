//! Conversions that may round a float, and refuse any other loss.

use super::{
    Array, ArrayError, Backing, Element, NdArray, SPECIALISED, Scalar,
    engine::{Positions, Source},
};
use crate::{DType, match_dtype};

/// What a conversion that nobody spelled out as a cast may do to a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Conversion {
    /// It may round a float. It is an error to change an integer, to overflow, or to make an
    /// integer of a NaN or a fraction. A bool counts as the integer 0 or 1.
    #[default]
    Checked,
    /// It does whatever [`Element::cast`] does.
    Lossy,
}

impl<S: Backing> Array<S> {
    /// As [`cast`](Self::cast), except that a [checked](Conversion::Checked) conversion refuses to
    /// lose more than a float's last digits.
    ///
    /// ```
    /// use shapetrie::{DType, NdArray, array::Conversion};
    ///
    /// let ids = NdArray::from_slice(&[2], &[7_i64, 4_294_967_297])?;
    /// let error = ids.convert(DType::I32, Conversion::Checked).unwrap_err();
    /// assert_eq!(error.to_string(), "element 1 is 4294967297, which int32 cannot hold");
    /// assert_eq!(ids.convert(DType::I32, Conversion::Lossy)?.as_slice::<i32>()?, [7, 1]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// As [`check_conversion`](Self::check_conversion) and [`cast`](Self::cast).
    pub fn convert(&self, dtype: DType, conversion: Conversion) -> Result<NdArray, ArrayError> {
        self.check_conversion(dtype, conversion)?;
        self.cast(dtype)
    }

    /// Checks that [`convert`](Self::convert) would take every element. It allocates nothing.
    ///
    /// # Errors
    /// [`ArrayError::Lossy`] for the first element, in row-major sequence, that it would not take.
    #[inline]
    pub fn check_conversion(&self, dtype: DType, conversion: Conversion) -> Result<(), ArrayError> {
        match conversion {
            Conversion::Checked if dtype != self.dtype() => {
                Guard::exact(dtype)?.check(self.source())
            }
            _ => Ok(()),
        }
    }
}

/// The values that may be converted to a dtype.
#[derive(Clone, Copy)]
pub(crate) struct Guard {
    pub dtype: DType,
    values: Values,
    /// Whether a fraction may be cut off, and an integer be rounded to a float.
    may_round: bool,
}

impl Guard {
    /// Admits what a [checked](Conversion::Checked) conversion does.
    pub fn exact(dtype: DType) -> Result<Self, ArrayError> {
        Ok(Self { dtype, values: Values::of(dtype)?, may_round: false })
    }

    /// Admits whatever lies within the dtype's range.
    pub fn in_range(dtype: DType) -> Result<Self, ArrayError> {
        Ok(Self { may_round: true, ..Self::exact(dtype)? })
    }

    /// Whether every value of `dtype` is admitted, so that none has to be looked at.
    pub fn admits_all(self, dtype: DType) -> bool {
        Values::of(dtype).is_ok_and(|values| self.values.include(values))
    }

    #[inline(always)]
    pub fn admits(self, value: Scalar) -> bool {
        match value {
            Scalar::Bool(value) => self.admits_integer(false, value.into()),
            Scalar::Signed(value) => self.admits_integer(value < 0, value.unsigned_abs()),
            Scalar::Unsigned(value) => self.admits_integer(false, value),
            Scalar::Single(value) => self.admits_float(value.into()),
            Scalar::Double(value) => self.admits_float(value),
        }
    }

    #[inline(always)]
    fn admits_integer(self, is_negative: bool, size: u64) -> bool {
        match self.values {
            Values::Whole { below, above } => size <= if is_negative { below } else { above },
            Values::Real { digits, overflow } => {
                let odd_part = size.wrapping_shr(size.trailing_zeros());
                (self.may_round || odd_part >> digits == 0) && (size as f64) < overflow
            }
        }
    }

    #[inline(always)]
    fn admits_float(self, value: f64) -> bool {
        /// The least magnitude that `as u64` does not reach.
        const TWO_TO_64: f64 = u64::MAX as f64;
        let size = value.abs();
        match self.values {
            Values::Real { overflow, .. } => (size < overflow) | !value.is_finite(),
            Values::Whole { .. } => {
                size < TWO_TO_64
                    && (self.may_round || size as u64 as f64 == size)
                    && self.admits_integer(value < 0., size as u64)
            }
        }
    }

    /// Refuses the first element, in row-major sequence, that is not admitted.
    pub fn check(self, source: Source<'_>) -> Result<(), ArrayError> {
        match source.layout().dtype() {
            from if self.admits_all(from) => Ok(()),
            from => match_dtype!(from, T => self.check_as::<T>(source), _ => Ok(())),
        }
    }

    fn check_as<T: Element>(self, source: Source<'_>) -> Result<(), ArrayError> {
        // Most runs pass, and a loop that never leaves early is vectorised.
        if SPECIALISED
            && source.layout().is_packed()
            && let Ok(run) = source.run_of::<T>()
            && run.iter().fold(true, |all, &element| all & self.admits(Scalar::of(element)))
        {
            return Ok(());
        }
        let (memory, layout) = (source.memory::<T>()?, source.layout());
        let values = Positions::new(source.offset(), layout.len(), layout.axes())
            .map(|at| Scalar::of(memory[at]));
        match values.enumerate().find(|&(_, value)| !self.admits(value)) {
            Some((position, value)) => {
                Err(ArrayError::Lossy { position, value, dtype: self.dtype })
            }
            None => Ok(()),
        }
    }
}

/// The values that a dtype holds.
#[derive(Clone, Copy)]
enum Values {
    /// The integers from `-below` to `above`.
    Whole { below: u64, above: u64 },
    /// Floats with so many binary digits. From `overflow` up, a magnitude rounds to infinity.
    Real { digits: u32, overflow: f64 },
}

impl Values {
    fn of(dtype: DType) -> Result<Self, ArrayError> {
        // Rounding reaches infinity from half a place above the greatest value.
        let real = |digits: u32, greatest: f64| {
            let places = (1_u64 << digits) as f64;
            Self::Real { digits, overflow: greatest + greatest / (places - 1.) / 2. }
        };
        Ok(match_dtype!(dtype, float T => real(T::MANTISSA_DIGITS, T::MAX.cast()),
        _ => match_dtype!(dtype,
            integer T => Self::Whole { below: T::MIN.abs_diff(0).cast(), above: T::MAX.cast() },
            _ => match dtype {
                DType::Bool => Self::Whole { below: 0, above: 1 },
                _ => return Err(ArrayError::Strings { dtype }),
            })))
    }

    /// Whether a checked conversion takes every one of `others`.
    fn include(self, others: Self) -> bool {
        match (self, others) {
            (Self::Whole { below, above }, Self::Whole { below: least, above: most }) => {
                least <= below && most <= above
            }
            (Self::Real { digits, .. }, Self::Whole { above, .. }) => above >> digits == 0,
            (Self::Real { overflow, .. }, Self::Real { overflow: bound, .. }) => bound <= overflow,
            (Self::Whole { .. }, Self::Real { .. }) => false,
        }
    }
}
