//! The arguments of one use of an op.

use alloc::{string::String, vec::Vec};

use super::{ArgKind, OpError};
use crate::{DType, NdArray};

/// What an op is given besides its inputs. `docs/ops.md` says what each op reads from them.
///
/// ```
/// use shapetrie::ops::Args;
///
/// let args = Args::new().with_ints([0, 1]).with_bools([true]);
/// assert_eq!((args.int(1)?, args.int_or(2, -1)), (1, -1));
/// # Ok::<(), shapetrie::ops::OpError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Args {
    /// libnd4j's "t" arguments.
    pub floats: Vec<f64>,
    /// The "i" arguments.
    pub ints: Vec<i64>,
    /// The "b" arguments.
    pub bools: Vec<bool>,
    /// The "d" arguments.
    pub dtypes: Vec<DType>,
    /// The "s" arguments.
    pub strings: Vec<String>,
    /// The axes of a legacy reduction: a node's `dimensions`.
    pub axes: Vec<i64>,
    /// The operand of a legacy scalar op.
    pub scalar: Option<NdArray>,
}

impl Args {
    /// No arguments.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the float arguments.
    #[must_use]
    pub fn with_floats(self, floats: impl Into<Vec<f64>>) -> Self {
        Self { floats: floats.into(), ..self }
    }

    /// Replaces the integer arguments.
    #[must_use]
    pub fn with_ints(self, ints: impl Into<Vec<i64>>) -> Self {
        Self { ints: ints.into(), ..self }
    }

    /// Replaces the bool arguments.
    #[must_use]
    pub fn with_bools(self, bools: impl Into<Vec<bool>>) -> Self {
        Self { bools: bools.into(), ..self }
    }

    /// Replaces the dtype arguments.
    #[must_use]
    pub fn with_dtypes(self, dtypes: impl Into<Vec<DType>>) -> Self {
        Self { dtypes: dtypes.into(), ..self }
    }

    /// Replaces the string arguments.
    #[must_use]
    pub fn with_strings(self, strings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { strings: strings.into_iter().map(Into::into).collect(), ..self }
    }

    /// Replaces the axes of a legacy reduction.
    #[must_use]
    pub fn with_axes(self, axes: impl Into<Vec<i64>>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// Replaces the operand of a legacy scalar op.
    #[must_use]
    pub fn with_scalar(self, scalar: NdArray) -> Self {
        Self { scalar: Some(scalar), ..self }
    }

    /// An integer argument that must be there.
    ///
    /// # Errors
    /// [`OpError::MissingArgument`] if it is not.
    pub fn int(&self, index: usize) -> Result<i64, OpError> {
        self.ints.get(index).copied().ok_or(OpError::MissingArgument { kind: ArgKind::Int, index })
    }

    /// A float argument that must be there.
    ///
    /// # Errors
    /// [`OpError::MissingArgument`] if it is not.
    pub fn float(&self, index: usize) -> Result<f64, OpError> {
        let missing = OpError::MissingArgument { kind: ArgKind::Float, index };
        self.floats.get(index).copied().ok_or(missing)
    }

    /// An integer argument, or `default` without one.
    pub fn int_or(&self, index: usize, default: i64) -> i64 {
        self.ints.get(index).copied().unwrap_or(default)
    }

    /// A float argument, or `default` without one.
    pub fn float_or(&self, index: usize, default: f64) -> f64 {
        self.floats.get(index).copied().unwrap_or(default)
    }

    /// The first dtype argument, or `default` without one.
    pub(crate) fn dtype_or(&self, default: DType) -> DType {
        self.dtypes.first().copied().unwrap_or(default)
    }

    /// A bool argument, or `default` without one.
    pub fn bool_or(&self, index: usize, default: bool) -> bool {
        self.bools.get(index).copied().unwrap_or(default)
    }
}
