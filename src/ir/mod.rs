//! Typed ops, with their shape rules and portable kernels. Nothing here needs a heap.
//!
//! An op has one typed form, whichever format named it and wherever it runs. Its parameters hold no
//! dim of any input, so one list of ops serves every shape. Its operands are dense and row-major.
//!
//! ```
//! use shapetrie::DType;
//! use shapetrie::ir::{Dims, Frame, Operand, Operator, Destination, Product};
//!
//! let operator = Operator::from(Product::MATRICES);
//! let inputs = [Operand::of(&[1, 2], &[1_f32, 2.]), Operand::of(&[2, 1], &[3_f32, 4.])];
//! let mut dims = Dims::new();
//! assert_eq!((operator.infer(&inputs, 0, &mut dims)?, &dims[..]), (DType::F32, &[1, 1][..]));
//!
//! let mut sum = [0_f32];
//! let outputs = &mut [Destination::of(&dims, &mut sum)];
//! let kernel = operator.kernel(&[DType::F32; 2]).unwrap();
//! kernel.run(operator.parameters(), Frame { inputs: &inputs, outputs, scratch: &mut [] })?;
//! assert_eq!(sum, [11.]);
//! # Ok::<(), shapetrie::ir::OpFault>(())
//! ```
//!
//! A list that may follow from shapes, such as the new dims of a [`Reshape`], is an input of `i64`.
//! Arithmetic on shapes is ordinary ops that start from a [`ShapeOf`] and run while planning.

mod band;
mod blocks;
mod convolution;
mod elementwise;
mod fault;
mod gather;
mod int8;
mod join;
pub mod kernel;
mod normalize;
mod operand;
mod operation;
mod operator;
mod places;
mod pool;
mod product;
mod quantization;
mod range;
mod rearrange;
mod recurrent;
mod reduce;
mod reinterpret;
mod resample;
mod reshape;
mod resize;
mod scatter;
mod slice;
mod sliding;
mod softmax;
mod top_k;

pub use band::Band;
pub use blocks::{BatchToSpace, BlockLayout, DepthToSpace, SpaceToBatch, SpaceToDepth};
pub use convolution::{Conv, DepthwiseConv, TransposedConv};
pub use elementwise::{Binary, Cast, Clamp, Select, Unary};
pub use fault::OpFault;
pub use gather::{Gather, GatherNd, Negatives, OneHot};
#[doc(hidden)]
pub use half::{bf16, f16};
pub use int8::{
    Combination, ConvForm, Lookup, QuantizedBinary, QuantizedConv, QuantizedDense, QuantizedLstm,
    QuantizedProduct, QuantizedResidual, QuantizedSoftmax, QuantizedSum,
};
pub use join::{Border, Concat, Pad};
pub use kernel::Kernel;
pub use normalize::{LocalResponseNorm, Normalization, Normalize};
pub use operand::{Destination, Dims, Frame, MAX_INPUTS, MAX_OUTPUTS, Operand};
pub(crate) use operation::Operation;
pub use operator::Operator;
pub use places::ElementPlaces;
pub use pool::{Pool, PoolKind};
pub use product::Product;
pub use quantization::{Dequantize, Quantization, Quantize};
pub use range::{LastStep, Range};
pub use rearrange::{Broadcast, Repeat, Transpose};
pub use recurrent::{Anchor, Gru, Lstm, Recurrence, Reset};
pub use reduce::{Accumulation, Bound, Direction, Reduce, Reduction, Scan};
pub use reinterpret::Reinterpret;
pub use resample::{Filter, Mapping, Outside, Reach, Resample};
pub use reshape::{ExpandDims, Flatten, Reshape, ShapeOf, Squeeze};
pub use resize::{Alignment, Interpolation, Resize};
pub use scatter::{Combine, ScatterNd};
pub use slice::{Crop, Split, StridedSlice};
pub use sliding::{Padding, Slide, Sliding};
pub use softmax::Softmax;
pub use top_k::{Extreme, TopK};
#[cfg(feature = "alloc")]
pub(crate) use {
    elementwise::broadcast,
    gather::Pick,
    rearrange::{Course, Rearrange, Viewer},
    sliding::Side,
};

pub use crate::kernels::{
    Element,
    gate::{Gate, GateFunction},
    int8::{Levels, LstmScales, Rescale},
};
