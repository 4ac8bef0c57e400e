//! Why a typed op was refused or failed.

use crate::{DType, ShapeError};

/// Why a shape rule or a kernel gave up. It holds no heap; whoever ran the op adds the place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum OpFault {
    /// The dims of the inputs do not fit the op or each other. It says what would have been right.
    #[error("expected {0}")]
    Shapes(&'static str),
    /// An input has a dtype that the op is not defined for.
    #[error("expected {expected}, found {found}")]
    DType {
        /// What would have been right.
        expected: &'static str,
        /// The input's dtype.
        found: DType,
    },
    /// A parameter, or an element that stands for one, has a value that makes no sense.
    #[error("{name} is {value}, but must be {expected}")]
    Argument {
        /// What the value means.
        name: &'static str,
        /// The value.
        value: i64,
        /// What would have been right.
        expected: &'static str,
    },
    /// An element that is used as an index is out of range.
    #[error("index {index} is out of range for a dim of {dim}")]
    Index {
        /// The index.
        index: i64,
        /// The length of what it indexes.
        dim: i64,
    },
    /// An element of a result would be beyond the range of its dtype.
    #[error("the dtype is {dtype} for the element {element}, but must hold every element")]
    Unheld {
        /// The element, converted to an integer.
        element: i64,
        /// The result's dtype.
        dtype: DType,
    },
    /// An integer was divided by zero.
    #[error("integer division of {}{magnitude} by zero", if *is_negative { "-" } else { "" })]
    DivisionByZero {
        /// The magnitude of the number that was to be divided.
        magnitude: u64,
        /// Whether that number was negative.
        is_negative: bool,
    },
    /// An axis or the dims of a result are invalid.
    #[error(transparent)]
    Shape(#[from] ShapeError),
    /// A result or its scratch would not fit in the address space.
    #[error("a result is too large for this machine")]
    TooLarge,
    /// A shape rule needs elements that are not known until the plan runs.
    #[error("shapes depend on the values of inputs")]
    Unknown,
    /// The parameters are not those of this op, or the frame is not what its shape rule asked for.
    #[error("the op's parameters or operands are malformed")]
    Malformed,
}
