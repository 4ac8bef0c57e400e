//! Why a shape could not be made.

/// Why a shape could not be built, read or derived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ShapeError {
    /// There are more axes than the shape's buffer holds.
    #[error("rank {rank} is above the limit of {max}")]
    RankTooLarge {
        /// The rank asked for.
        rank: usize,
        /// The highest rank that fits.
        max: usize,
    },
    /// A dim is below zero.
    #[error("axis {axis} has the negative dim {dim}")]
    NegativeDim {
        /// The axis at fault.
        axis: usize,
        /// Its dim.
        dim: i64,
    },
    /// A padding is below zero.
    #[error("axis {axis} has the negative padding {padding}")]
    NegativePadding {
        /// The axis at fault.
        axis: usize,
        /// Its padding.
        padding: i64,
    },
    /// The product of the non-zero dims does not fit an `i64`.
    #[error("the element count overflows 64 bits at axis {axis}")]
    TooManyElements {
        /// The axis at which the product overflowed.
        axis: usize,
    },
    /// The distance between the lowest and the highest element does not fit an `i64`.
    #[error("element offsets overflow 64 bits at axis {axis}")]
    OffsetOverflow {
        /// The axis at which the distance overflowed.
        axis: usize,
    },
    /// Dims and strides differ in number.
    #[error("{rank} dims need {rank} strides, not {strides}")]
    StrideCount {
        /// The number of dims.
        rank: usize,
        /// The number of strides.
        strides: usize,
    },
    /// An axis is not in `-rank..rank`.
    #[error("axis {axis} is out of range for rank {rank}")]
    AxisOutOfRange {
        /// The axis as given.
        axis: i64,
        /// The rank it had to fit.
        rank: usize,
    },
    /// An axis is listed twice.
    #[error("axis {axis} is listed twice")]
    RepeatedAxis {
        /// The axis, counted from the start.
        axis: usize,
    },
    /// A list of axes that must ascend does not.
    #[error("axis {axis} is listed after a later axis")]
    UnsortedAxis {
        /// The axis, counted from the start.
        axis: usize,
    },
    /// An axis that was to be removed holds more or fewer than one element.
    #[error("axis {axis} has dim {dim}, so it cannot be removed")]
    NotUnitAxis {
        /// The axis at fault.
        axis: usize,
        /// Its dim.
        dim: i64,
    },
    /// The axes of a shape do not map onto the places offered for them.
    #[error("a shape of rank {rank} cannot be broadcast onto {places} axes")]
    BroadcastMismatch {
        /// The rank of the shape.
        rank: usize,
        /// The number of axes offered.
        places: usize,
    },
    /// Only an op's first eleven inputs have a copy-offset flag.
    #[error("copy offsets exist for inputs 0 to 10, not {input}")]
    CopyOffsetOutOfRange {
        /// The input asked for.
        input: usize,
    },
    /// The first word is not a rank from 0 to 32.
    #[error("word 0 is {word}, not a rank from 0 to 32")]
    BadRankWord {
        /// The first word.
        word: i64,
    },
    /// There are more or fewer words than the rank calls for.
    #[error("expected {expected} shape-info words, found {found}")]
    WordCount {
        /// The number the rank calls for.
        expected: usize,
        /// The number given.
        found: usize,
    },
    /// Six words of rank 0 do not start with `0, 0, 0` or `0, 0, 1`.
    #[error("word {index} of a six-word scalar cannot be {word}")]
    BadScalarWord {
        /// The position of the word.
        index: usize,
        /// Its value.
        word: i64,
    },
    /// The order word is neither 99 nor 102.
    #[error("the order word is {word}, not 99 ('c') or 102 ('f')")]
    UnknownOrder {
        /// The order word.
        word: i64,
    },
    /// The options word has no dtype bit.
    #[error("the options word {options:#x} names no dtype")]
    NoDType {
        /// The options word.
        options: i64,
    },
    /// The options word has bits that are neither its dtype's nor a named flag.
    #[error("the options word has the unknown bits {bits:#x}")]
    UnknownOptions {
        /// Those bits.
        bits: i64,
    },
    /// The data is strings, or a flag says that it is encoded, so the shape does not give its bytes.
    #[error("a shape does not say where the bytes of {kind} data lie")]
    NotPlainData {
        /// `string`, `sparse`, `compressed`, `ragged` or `complex`.
        kind: &'static str,
    },
    /// The empty flag is set, though there are dims and none is 0.
    #[error("the empty flag is set, but no dim is 0")]
    EmptyWithElements,
    /// The ews is not the step between elements in the declared order.
    #[error("the ews is {ews}, but the strides make it {expected}")]
    WrongEws {
        /// The ews as given.
        ews: i64,
        /// The step, or 0 if there is none.
        expected: i64,
    },
    /// The bytes of the elements, or of their span, do not fit an `i64`.
    #[error("the bytes of {elements} elements of size {size} overflow 64 bits")]
    TooManyBytes {
        /// The number of elements, or their span if that is more.
        elements: i64,
        /// The bytes of each.
        size: usize,
    },
    /// An element would lie before the start of the buffer, or beyond its end.
    #[error(
        "from offset {offset}, the elements do not lie within a buffer of {buffer_bytes} bytes"
    )]
    OutsideBuffer {
        /// Where the first element was to be, in elements.
        offset: i64,
        /// The size of the buffer.
        buffer_bytes: usize,
    },
    /// No shape can hold the libnd4j `DataType` with this number.
    #[error("{code} is not the number of a dtype that a shape can hold")]
    UnknownDTypeCode {
        /// The number.
        code: i32,
    },
    /// The text is not a [`DType::name`](super::DType::name).
    #[error(
        "expected bool, int8 to int64, uint8 to uint64, float16 to float64, bfloat16 or utf8 to utf32"
    )]
    UnknownDTypeName,
}
