//! Any typed op.

use super::*;
use crate::DType;

macro_rules! operators {
    ($($name:ident,)*) => {
        /// Any typed op. Hosts work with these; a board needs only a [`Kernel`] and the
        /// [parameters](Self::parameters).
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Operator {
            $(#[doc = concat!("See [`", stringify!($name), "`].")] $name($name),)*
        }

        $(impl From<$name> for Operator {
            #[inline(always)]
            fn from(op: $name) -> Self {
                Self::$name(op)
            }
        })*

        impl Operator {
            /// The name of its type.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$name(_) => stringify!($name),)* }
            }

            /// Its stored form, which its [`Kernel`] takes.
            pub fn parameters(&self) -> &[u8] {
                match self { $(Self::$name(op) => bytemuck::bytes_of(op),)* }
            }

            /// The number of results.
            pub fn output_count(&self) -> usize {
                match self { $(Self::$name(_) => $name::OUTPUTS,)* }
            }

            /// The first of the inputs whose elements must be known when planning. Those after it
            /// must be too. It is `usize::MAX` if there are none.
            pub fn planned_from(&self) -> usize {
                match self { $(Self::$name(_) => $name::PLANNED_FROM,)* }
            }

            /// Whether the result has the very bytes of the first input, and so may share them.
            pub fn is_relabelling(&self) -> bool {
                match self { $(Self::$name(_) => $name::IS_RELABELLING,)* }
            }

            /// Whether some elements make it fail, when its result has this dtype. It must then run
            /// even if nothing reads that result.
            pub fn can_fail(&self, dtype: DType) -> bool {
                match self { $(Self::$name(op) => op.can_fail(dtype),)* }
            }

            /// The shape rule: sets `dims` to those of one result, and gives its dtype.
            ///
            /// # Errors
            /// If the op refuses the inputs.
            pub fn infer(
                &self,
                inputs: &[Operand<'_>],
                output: usize,
                dims: &mut Dims,
            ) -> Result<DType, OpFault> {
                match self { $(Self::$name(op) => op.infer_valid(inputs, output, dims),)* }
            }
        }
    };
}

operators! {
    Unary,
    Binary,
    Clamp,
    Select,
    Cast,
    Product,
    Conv,
    DepthwiseConv,
    TransposedConv,
    Pool,
    Resample,
    ElementPlaces,
    Softmax,
    Reduce,
    Scan,
    Normalize,
    LocalResponseNorm,
    Gather,
    GatherNd,
    OneHot,
    Range,
    Lstm,
    Gru,
    Reshape,
    Flatten,
    Squeeze,
    ExpandDims,
    ShapeOf,
    Transpose,
    Broadcast,
    Repeat,
    StridedSlice,
    Crop,
    Split,
    DepthToSpace,
    SpaceToDepth,
    SpaceToBatch,
    BatchToSpace,
    Reinterpret,
    Band,
    TopK,
    ScatterNd,
    Concat,
    Pad,
    Resize,
    Quantize,
    Dequantize,
    Lookup,
    QuantizedBinary,
    QuantizedDense,
    QuantizedProduct,
    QuantizedConv,
    QuantizedResidual,
    QuantizedSum,
    QuantizedSoftmax,
    QuantizedLstm,
}

impl Operator {
    /// Whether each element of the result follows from those at its own place in the inputs, once
    /// they are broadcast.
    pub fn is_elementwise(&self) -> bool {
        matches!(
            self,
            Self::Unary(_)
                | Self::Binary(_)
                | Self::Clamp(_)
                | Self::Select(_)
                | Self::Cast(_)
                | Self::Quantize(_)
                | Self::Dequantize(_)
                | Self::QuantizedBinary(_)
        )
    }
}
