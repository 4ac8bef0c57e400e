//! The records that an image is made of. They are stored data: `docs/images.md` describes them,
//! and a change to one takes a new [`VERSION`], with the old form still read.
//!
//! Every number is little-endian, and every [`Span`] counts from the start of the image.

use bytemuck::{Pod, Zeroable};

use crate::ir::Quantization;

/// The first byte is not text, and the line ends show a transfer that has changed them.
pub(crate) const MAGIC: [u8; 8] = *b"\x89STM\r\n\x1a\n";
pub(crate) const VERSION: u32 = 1;

/// The alignment of an image, of an interpreter's memory, and of each tensor in that.
pub const ALIGN: usize = 8;
/// The most axes, of all inputs together, whose dims can change.
pub(crate) const MAX_CHANGING_AXES: usize = 32;
/// The most plans that are kept at once.
pub(crate) const MAX_PLANS: u32 = 1024;
/// No tensor and no workspace is larger, so that sums of two sizes fit 32 bits.
pub(crate) const MAX_BYTES: u32 = i32::MAX as u32;

/// `len` items from byte `start` on.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub magic: [u8; 8],
    pub version: u32,
    /// Of all that follows it.
    pub checksum: u32,
    /// The size of the whole image, a multiple of [`ALIGN`].
    pub bytes: u32,
    /// How many plans are kept at once.
    pub plans: u32,
    /// The size of a plan, in cells of 8 bytes.
    pub plan_cells: u32,
    /// The size of the values that last from run to run.
    pub state_bytes: u32,
    /// The most workspace that the compiler found any of its shapes to need.
    pub workspace_bytes: u32,
    /// How many of the inputs' axes have more than one dim in their range.
    pub changing_axes: u32,
    /// How many buffers the workspace has.
    pub buffers: u32,
    pub values: Span,
    pub steps: Span,
    /// For each buffer in turn, the earlier ones that it lies on top of, and then `u32::MAX`.
    pub stacking: Span,
    pub inputs: Span,
    pub outputs: Span,
    pub states: Span,
}

impl Header {
    /// Where the bytes that the checksum covers begin.
    pub const CHECKED_FROM: usize = core::mem::offset_of!(Self, bytes);
}

/// A tensor: dense and row-major.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Value {
    /// The [code](crate::DType::code) of its dtype.
    pub dtype: u8,
    pub rank: u8,
    /// Where its elements are: one of the constants below.
    pub home: u8,
    /// 1 if `dims` is a cell of the plan, and 0 if it is a byte of the image.
    pub has_planned_dims: u8,
    pub dims: u32,
    /// Which byte of its home the elements start at; in the workspace, which buffer they are.
    pub start: u32,
    /// The size of the elements, but in the workspace, where the plan has that.
    pub bytes: u32,
}

impl Value {
    /// A constant.
    pub const IN_IMAGE: u8 = 0;
    /// The result of arithmetic on shapes.
    pub const IN_PLAN: u8 = 1;
    /// A value that lasts from run to run.
    #[cfg(feature = "alloc")]
    pub const IN_STATE: u8 = 2;
    pub const IN_WORKSPACE: u8 = 3;
}

/// One call of a kernel.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Step {
    /// The [id](crate::ir::Kernel::id) of the kernel.
    pub kernel: u32,
    /// When and how it runs: one of the constants below.
    pub mode: u8,
    /// In [`IN_PLACE`](Self::IN_PLACE) mode, the input that the output replaces.
    pub replaced: u8,
    pub output_count: u16,
    /// Its outputs are consecutive values.
    pub first_output: u32,
    /// The buffer that it may use as it likes, or `NO_SCRATCH`.
    pub scratch: u32,
    /// The values that it reads: a span of `u32`.
    pub inputs: Span,
    /// The bytes of the typed op.
    pub parameters: Span,
    /// The name of the node that it comes from, in UTF-8.
    pub name: Span,
}

impl Step {
    /// In each run.
    pub const RUN: u8 = 0;
    /// In each run, writing over an input if the shapes allow.
    pub const IN_PLACE: u8 = 1;
    /// Never: its output is its input under other dims.
    pub const VIEW: u8 = 2;
    /// Once for each plan.
    pub const PLAN: u8 = 3;
    /// In each run. Its output is in the buffer of its last input, which the kernel is not given.
    pub const ONTO: u8 = 4;

    #[cfg(feature = "alloc")]
    pub const NO_SCRATCH: u32 = u32::MAX;
}

/// An input or output of the model.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Port {
    pub value: u32,
    /// Its scale is 0 if it is not quantised.
    pub quantization: Quantization,
    /// In UTF-8.
    pub name: Span,
    /// A span of [`DimRange`](super::DimRange), one for each axis.
    pub ranges: Span,
    /// For an input, the dims that the header's workspace is for: a span of `i64`.
    pub sized_for: Span,
    /// For an input, nothing or a byte for each axis: which of all the inputs' changing axes is the
    /// first whose dim has the same name.
    pub twins: Span,
}

/// A value that lasts, the constant that it starts as, and the value that replaces it after a run.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct State {
    pub value: u32,
    pub initial: u32,
    pub next: u32,
}

/// Each round is one to one in both the sum and the word, so a change within one word always
/// shows. It takes about an instruction a byte and no table, where a CRC takes eight and 1 KB.
pub(crate) fn checksum(words: &[u32]) -> u32 {
    words.iter().fold(1, |sum, &word| (sum.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1))
}
