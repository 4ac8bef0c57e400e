//! Floats as NumPy prints them: the fewest digits that tell them apart, lined up in columns.

use alloc::{format, string::String};

use crate::{DType, array::Element, match_dtype};

/// An element of one of the float dtypes.
#[derive(Clone, Copy)]
pub(super) struct Float {
    pub value: f64,
    pub dtype: DType,
}

/// A finite number, cut at its point and at its exponent.
struct Digits {
    whole: String,
    fraction: String,
    exponent: i32,
}

impl Digits {
    fn parse(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let (whole, fraction) = (whole.into(), fraction.trim_end_matches('0').into());
        Self { whole, fraction, exponent: exponent.parse().unwrap_or(0) }
    }

    fn exponent_text(&self, width: usize) -> String {
        format!("e{:+0width$}", self.exponent, width = width + 1)
    }
}

/// The nearest value that the dtype has.
fn rounded(value: f64, dtype: DType) -> f64 {
    match_dtype!(dtype, float T => value.cast::<T>().cast(), _ => value)
}

/// The size from which a dtype's whole numbers show digits that mean nothing, or `double` for f64.
fn positional_limit(dtype: DType, double: f64) -> f64 {
    match dtype {
        DType::F64 => double,
        DType::F32 => 1e6,
        _ => 1e3,
    }
}

impl Float {
    /// The `f64` with the fewest decimal digits that still rounds to this element.
    fn shortest(self) -> f64 {
        let parse = |text: String| text.parse().ok();
        match self.dtype {
            DType::F64 => None,
            DType::F32 => parse(format!("{:e}", self.value as f32)),
            _ => (0..5)
                .filter_map(|digits| parse(format!("{:.digits$e}", self.value)))
                .find(|&short| rounded(short, self.dtype) == self.value),
        }
        .unwrap_or(self.value)
    }

    /// The shortest digits, or if more than `precision` follow the point, the rounded ones.
    fn digits(self, scientific: bool, precision: usize) -> Digits {
        let (short, exact) = (self.shortest(), self.value);
        let digits =
            Digits::parse(&if scientific { format!("{short:e}") } else { format!("{short}") });
        let places = digits.fraction.len().min(precision);
        let nearest =
            if scientific { format!("{exact:.places$e}") } else { format!("{exact:.places$}") };
        // Where two texts are as short and as near, `short` is the upper and NumPy takes the even.
        let reads_back = nearest.parse().is_ok_and(|read| rounded(read, self.dtype) == exact);
        if digits.fraction.len() > precision || reads_back && (scientific || places > 0) {
            return Digits::parse(&nearest);
        }
        digits
    }

    fn special(self) -> Option<&'static str> {
        match self.value {
            f64::INFINITY => Some("inf"),
            f64::NEG_INFINITY => Some("-inf"),
            value => value.is_nan().then_some("nan"),
        }
    }

    /// The text of a rank-0 array, which is that of a Python number.
    pub fn alone(self, precision: Option<usize>) -> String {
        if let Some(text) = self.special() {
            return text.into();
        }
        let size = self.value.abs();
        let scientific = size != 0.0 && !(1e-4..positional_limit(self.dtype, 1e16)).contains(&size);
        let digits = self.digits(scientific, precision.unwrap_or(usize::MAX));
        let Digits { whole, fraction, .. } = &digits;
        match (scientific, fraction.is_empty()) {
            (true, true) => format!("{whole}{}", digits.exponent_text(2)),
            (true, false) => format!("{whole}.{fraction}{}", digits.exponent_text(2)),
            (false, _) => format!("{whole}.{fraction:0<1}"),
        }
    }
}

/// One notation and set of column widths for all the elements shown.
#[derive(Default)]
pub(super) struct FloatStyle {
    scientific: bool,
    whole: usize,
    fraction: usize,
    exponent: usize,
}

impl FloatStyle {
    /// The style for the elements that `for_each` passes on, which it does twice.
    pub fn fitting(precision: usize, for_each: impl Fn(&mut dyn FnMut(Float))) -> Self {
        let (mut least, mut most, mut dtype) = (f64::INFINITY, 0_f64, DType::F64);
        for_each(&mut |float| {
            if float.value.is_finite() && float.value != 0.0 {
                let size = float.value.abs();
                (least, most, dtype) = (least.min(size), most.max(size), float.dtype);
            }
        });
        let scientific = most >= positional_limit(dtype, 1e8)
            || least < rounded(1e-4, dtype)
            || rounded(most / least, dtype) > 1e3;

        let (mut style, mut special) = (Self { scientific, ..Self::default() }, 0);
        for_each(&mut |float| match float.special() {
            Some(text) => special = text.len().max(special),
            None => {
                let digits = float.digits(scientific, precision);
                style.whole = style.whole.max(digits.whole.len());
                style.fraction = style.fraction.max(digits.fraction.len());
                style.exponent =
                    style.exponent.max(if digits.exponent.abs() < 100 { 2 } else { 3 });
            }
        });
        style.whole += special.saturating_sub(style.width());
        style
    }

    fn width(&self) -> usize {
        self.whole + 1 + self.fraction + if self.scientific { 2 + self.exponent } else { 0 }
    }

    pub fn format(&self, float: Float) -> String {
        let Self { whole: left, fraction: right, .. } = *self;
        if let Some(text) = float.special() {
            return format!("{text:>width$}", width = self.width());
        }
        let mut digits = float.digits(self.scientific, right);
        if !self.scientific {
            return format!("{:>left$}.{:<right$}", digits.whole, digits.fraction);
        }
        if digits.fraction.len() < right {
            // The column is filled with true digits, not with zeros.
            digits = Digits::parse(&format!("{:.right$e}", float.value));
        }
        let exponent = digits.exponent_text(self.exponent);
        format!("{:>left$}.{:0<right$}{exponent}", digits.whole, digits.fraction)
    }
}
