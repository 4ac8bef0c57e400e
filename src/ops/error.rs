//! Why an op was refused or failed.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::fmt;

use crate::{
    ArrayError, DType, ShapeError,
    array::{Array, Backing, Conversion},
    ir::OpFault,
};

/// Why an op could not run. A graph adds the node's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OpError {
    /// There are too few or too many inputs.
    #[error("expected {}, found {found}", InputRange(*min, *max))]
    InputCount {
        /// The fewest that the op takes.
        min: usize,
        /// The most, or `usize::MAX` for any number.
        max: usize,
        /// How many there are.
        found: usize,
    },
    /// An argument without a default is absent.
    #[error("{kind} argument {index} is missing")]
    MissingArgument {
        /// The list it belongs in.
        kind: ArgKind,
        /// Its place there.
        index: usize,
    },
    /// An argument, or an input that stands for one, has a value that makes no sense.
    #[error("{name} is {value}, but must be {expected}")]
    Argument {
        /// What the argument means.
        name: &'static str,
        /// Its value, as text.
        value: String,
        /// What would have been right.
        expected: &'static str,
    },
    /// An input has a dtype that the op is not defined for.
    #[error("expected {expected}, found {found}")]
    DType {
        /// What would have been right.
        expected: &'static str,
        /// The input's dtype.
        found: DType,
    },
    /// The dims of inputs do not fit the op or each other.
    #[error("expected {expected}, found {}", DimsList(found))]
    Shapes {
        /// What would have been right.
        expected: &'static str,
        /// The dims of the inputs at fault.
        found: Vec<Vec<i64>>,
    },
    /// An element that is used as an index is out of range.
    #[error("index {index} is out of range for a dim of {dim}")]
    Index {
        /// The index.
        index: i64,
        /// The length of what it indexes.
        dim: i64,
    },
    /// An integer was divided by zero.
    #[error("integer division of {dividend} by zero")]
    DivisionByZero {
        /// The number that was to be divided.
        dividend: i128,
    },
    /// The condition of an `Assert` is false.
    #[error("assertion failed: {message:?}")]
    Assertion {
        /// Its messages and data.
        message: String,
    },
    /// Strings are only for the messages of `Assert`.
    #[error("strings are supported only as the messages of Assert")]
    Strings,
    /// The arrays of a run would take more than its limit.
    #[error("the run needs at least {needed} bytes, above its limit of {limit}")]
    ByteLimit {
        /// What is held already, with what was asked for.
        needed: u64,
        /// The limit.
        limit: usize,
    },
    /// A rule needs elements that are not known until the plan runs. Pass it on with `?`: the
    /// graph then runs without a plan.
    #[error("shapes or control flow depend on the values of inputs")]
    DataDependent,
    /// An array given for an output, or an input that is to be overwritten, does not fit the result.
    #[error("output {index} is {dtype} {dims:?}, but {}", Given(given))]
    Output {
        /// Which output.
        index: usize,
        /// The result's dtype.
        dtype: DType,
        /// The result's dims.
        dims: Vec<i64>,
        /// The dims of the array, if there is one.
        given: Option<Vec<i64>>,
    },
    /// An axis, a layout or an allocation was refused.
    #[error(transparent)]
    Array(#[from] ArrayError),
    /// A user's op failed.
    #[error("{0}")]
    Other(Box<str>),
}

/// One of the lists in [`Args`](super::Args).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgKind {
    /// [`Args::floats`](super::Args::floats).
    Float,
    /// [`Args::ints`](super::Args::ints).
    Int,
}

impl fmt::Display for ArgKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Float => "float",
            Self::Int => "integer",
        })
    }
}

impl OpError {
    /// Checks that the result at `index` can be written into `output`.
    #[inline]
    pub(crate) fn check_output(
        index: usize,
        result: &Array<impl Backing>,
        output: &Array<impl Backing>,
        conversion: Conversion,
    ) -> Result<(), Self> {
        if result.dims() != output.dims() {
            return Err(Self::output(index, result, Some(output.dims())));
        }
        Ok(result.check_conversion(output.dtype(), conversion)?)
    }

    /// An [`OpError::Output`].
    #[cold]
    pub(crate) fn output(
        index: usize,
        result: &Array<impl Backing>,
        given: Option<&[i64]>,
    ) -> Self {
        let (dtype, dims) = (result.dtype(), result.dims().to_vec());
        Self::Output { index, dtype, dims, given: given.map(Vec::from) }
    }

    /// An [`OpError::Argument`].
    pub fn argument(name: &'static str, value: impl fmt::Debug, expected: &'static str) -> Self {
        Self::Argument { name, value: alloc::format!("{value:?}"), expected }
    }
}

impl From<OpFault> for OpError {
    fn from(fault: OpFault) -> Self {
        match fault {
            OpFault::Shapes(expected) => Self::Shapes { expected, found: Vec::new() },
            OpFault::DType { expected, found } => Self::DType { expected, found },
            OpFault::Argument { name, value, expected } => Self::argument(name, value, expected),
            OpFault::Index { index, dim } => Self::Index { index, dim },
            OpFault::DivisionByZero { magnitude, is_negative } => Self::DivisionByZero {
                dividend: i128::from(magnitude) * if is_negative { -1 } else { 1 },
            },
            OpFault::Unheld { element, dtype } => {
                let value = format_args!("{dtype} for the element {element}");
                Self::argument("the dtype", value, "one that holds every element")
            }
            OpFault::Shape(error) => error.into(),
            OpFault::Unknown => Self::DataDependent,
            OpFault::TooLarge | OpFault::Malformed => Self::Other(alloc::format!("{fault}").into()),
        }
    }
}

impl From<ShapeError> for OpError {
    fn from(error: ShapeError) -> Self {
        Self::Array(error.into())
    }
}

struct InputRange(usize, usize);

impl fmt::Display for InputRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(1, 1) => f.write_str("1 input"),
            Self(min, usize::MAX) => write!(f, "{min} or more inputs"),
            Self(min, max) if min == max => write!(f, "{min} inputs"),
            Self(min, max) => write!(f, "{min} to {max} inputs"),
        }
    }
}

struct Given<'a>(&'a Option<Vec<i64>>);

impl fmt::Display for Given<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(dims) => write!(f, "the array given for it is {dims:?}"),
            None => f.write_str("there is no input for it to overwrite"),
        }
    }
}

struct DimsList<'a>(&'a [Vec<i64>]);

impl fmt::Display for DimsList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, dims) in self.0.iter().enumerate() {
            write!(f, "{}{dims:?}", if index == 0 { "" } else { " and " })?;
        }
        Ok(())
    }
}
