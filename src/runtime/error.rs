//! Why an image cannot be opened, planned or run.

use super::DimRange;
use crate::{DType, ir::OpFault};

/// Why an image cannot be opened, planned or run.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageError {
    /// The bytes do not start as an image does.
    #[error("this is not a compiled image")]
    NotAnImage,
    /// The image comes from a later release.
    #[error("the image has format version {found}, and this release reads up to {supported}")]
    Version {
        /// The version of the image.
        found: u32,
        /// The latest that is read.
        supported: u32,
    },
    /// The image stops early.
    #[error("the image is cut short: it needs {needed} bytes, and {available} are available")]
    Truncated {
        /// The size that the image states.
        needed: usize,
        /// The size of the bytes.
        available: usize,
    },
    /// The checksum is wrong, or the tables contradict each other.
    #[error("the image is damaged")]
    Damaged,
    /// The image or the memory does not start at a multiple of [`ALIGN`](super::ALIGN).
    #[error("an image and its memory must be aligned to 8 bytes")]
    Misaligned,
    /// The program was linked without a kernel that the image calls.
    #[error("step {step} calls kernel {id:#010x}, which this program lacks")]
    MissingKernel {
        /// The first step that calls it.
        step: usize,
        /// Its [id](crate::ir::Kernel::id).
        id: u32,
    },
    /// The memory is too small.
    #[error("{needed} bytes of memory are needed, and {available} are available")]
    Memory {
        /// The size of the whole memory that would do.
        needed: usize,
        /// The size of the memory that was given.
        available: usize,
    },
    /// A tensor or the workspace would pass 2 GiB.
    #[error("these shapes need more than 2 GiB of memory")]
    TooLarge,
    /// There are not dims for each input.
    #[error("the image has {needed} inputs, but dims were given for {found}")]
    InputCount {
        /// How many inputs the image has.
        needed: usize,
        /// How many were given.
        found: usize,
    },
    /// An input has the wrong number of dims.
    #[error("input {input} needs rank {needed}, but has rank {found}")]
    Rank {
        /// Which input.
        input: usize,
        /// The rank that it was compiled for.
        needed: usize,
        /// The rank that was given.
        found: usize,
    },
    /// A dim is outside the range that the image was compiled for.
    #[error("axis {axis} of input {input} needs a dim of {needed}, and {available} is available")]
    OutOfRange {
        /// Which input.
        input: usize,
        /// Which of its axes.
        axis: usize,
        /// The dim that was given.
        needed: i64,
        /// The dims that were compiled for.
        available: DimRange,
    },
    /// A dim differs from an earlier one that has its name in the model.
    #[error("axis {axis} of input {input} is {found}, but an earlier dim of its name is {needed}")]
    NamedDim {
        /// Which input.
        input: usize,
        /// Which of its axes.
        axis: usize,
        /// The earlier dim.
        needed: u32,
        /// The dim that was given.
        found: u32,
    },
    /// A run was [forgotten](core::mem::forget), and its plan holds the room that a new one needs.
    #[error("a run that was leaked holds the room for a new plan")]
    Leaked,
    /// There is no input or output at this place.
    #[error("there is no input or output {index}; the count is {count}")]
    NoSuchPort {
        /// The place that was asked for.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// An input or output was asked for as another type than it has.
    #[error("the elements are {dtype}, not {asked}")]
    DType {
        /// The type that it has.
        dtype: DType,
        /// The type that was asked for.
        asked: DType,
    },
    /// Real numbers were given or asked for, but the input or output has no scale.
    #[error("the input or output is not quantised")]
    NotQuantized,
    /// There are not as many real numbers as the input or output has elements.
    #[error("{needed} numbers are needed, and {found} were given")]
    Length {
        /// How many elements it has.
        needed: usize,
        /// The length of the slice.
        found: usize,
    },
    /// An op refused the shapes or the elements that it was given.
    #[error("step {step}: {fault}")]
    Step {
        /// Which step; [`Image::step_name`](super::Image::step_name) gives its node.
        step: usize,
        /// Why.
        fault: OpFault,
    },
}

impl ImageError {
    pub(super) fn of_step(step: usize, fault: OpFault) -> Self {
        match fault {
            OpFault::TooLarge => Self::TooLarge,
            fault => Self::Step { step, fault },
        }
    }
}
