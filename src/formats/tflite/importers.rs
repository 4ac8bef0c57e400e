//! The ops that are supported, and the function that imports each.

use super::{
    activation, arithmetic, call::Call, layout, lstm, problem::Result, products, reductions,
    windows,
};
use crate::ir::{Binary, Combination, Interpolation, PoolKind, Reduction, Unary};

type Importer = fn(&mut Call) -> Result<()>;

const IMPORTERS: &[(&str, Importer)] = &[
    ("FULLY_CONNECTED", products::fully_connected),
    ("BATCH_MATMUL", products::batch_matmul),
    ("CONV_2D", windows::conv),
    ("DEPTHWISE_CONV_2D", windows::depthwise),
    ("TRANSPOSE_CONV", windows::transposed),
    ("AVERAGE_POOL_2D", |call| windows::pool(call, PoolKind::Mean)),
    ("MAX_POOL_2D", |call| windows::pool(call, PoolKind::Max)),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", lstm::lstm),
    ("ADD", |call| arithmetic::combine(call, Combination::Add)),
    ("SUB", |call| arithmetic::combine(call, Combination::Subtract)),
    ("MUL", |call| arithmetic::combine(call, Combination::Multiply)),
    ("MINIMUM", |call| arithmetic::extreme(call, Binary::Minimum)),
    ("MAXIMUM", |call| arithmetic::extreme(call, Binary::Maximum)),
    ("MEAN", |call| reductions::reduce(call, Reduction::Mean)),
    ("SUM", |call| reductions::reduce(call, Reduction::Sum)),
    ("REDUCE_MAX", |call| reductions::reduce(call, Reduction::Max)),
    ("REDUCE_MIN", |call| reductions::reduce(call, Reduction::Min)),
    ("ARG_MAX", |call| reductions::search(call, Reduction::ArgMax)),
    ("ARG_MIN", |call| reductions::search(call, Reduction::ArgMin)),
    ("RELU", |call| activation::relu(call, activation::RELU)),
    ("RELU_N1_TO_1", |call| activation::relu(call, activation::RELU_N1_TO_1)),
    ("RELU_0_TO_1", |call| activation::relu(call, activation::RELU_0_TO_1)),
    ("RELU6", activation::relu6),
    ("LEAKY_RELU", activation::leaky_relu),
    ("LOGISTIC", |call| activation::squash(call, Unary::Sigmoid)),
    ("TANH", |call| activation::squash(call, Unary::Tanh)),
    ("HARD_SWISH", activation::hard_swish),
    ("SOFTMAX", activation::softmax),
    ("QUANTIZE", activation::quantize),
    ("DEQUANTIZE", activation::dequantize),
    ("RESHAPE", layout::reshape),
    ("SQUEEZE", layout::squeeze),
    ("EXPAND_DIMS", layout::expand_dims),
    ("TRANSPOSE", layout::transpose),
    ("PAD", layout::pad),
    ("PADV2", layout::pad),
    ("CONCATENATION", layout::concatenation),
    ("PACK", layout::pack),
    ("UNPACK", layout::unpack),
    ("SPLIT", layout::split),
    ("SPLIT_V", layout::split_sizes),
    ("SLICE", layout::slice),
    ("STRIDED_SLICE", layout::strided_slice),
    ("GATHER", layout::gather),
    ("SHAPE", layout::shape),
    ("RESIZE_BILINEAR", |call| layout::resize(call, Interpolation::Linear)),
    ("RESIZE_NEAREST_NEIGHBOR", |call| layout::resize(call, Interpolation::Nearest)),
];

pub fn importer(name: &str) -> Option<Importer> {
    IMPORTERS.iter().find(|(own, _)| *own == name).map(|&(_, importer)| importer)
}

/// The builtin ops that are imported, by their names in the schema.
pub fn operators() -> impl Iterator<Item = &'static str> {
    IMPORTERS.iter().map(|&(name, _)| name)
}
