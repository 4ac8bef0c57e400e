//! The operators, by family. Each importer reads a node's attributes and gives its rule.

mod activation;
mod common;
mod constant;
mod control;
mod convolution;
mod detection;
mod elementwise;
mod indexing;
mod levels;
mod linear;
mod normalization;
mod pooling;
mod quantization;
mod recurrent;
mod reduction;
mod resize;
mod shaping;
mod slicing;
mod window;

use self::{
    activation::activation,
    elementwise::{binary, folded, swapped, unary},
    reduction::{Fold, reduce, search},
};
pub(super) use self::{
    activation::softmax_along,
    constant::constant,
    levels::{Levelled, Requantized},
    normalization::normalized,
    window::Window,
};
use super::{site::Site, step::Rule};
use crate::ir::{Binary, Reduction, Softmax, Unary};

/// For a count of inputs or outputs that has no bound.
const ANY: usize = usize::MAX;

pub(super) struct Operator {
    pub name: &'static str,
    /// The first opset in which it has the meaning that the importer gives it.
    pub since: i64,
    /// How many inputs it requires, and the most that it takes.
    inputs: [usize; 2],
    outputs: usize,
    /// `Constant` has none, as its value becomes part of the model.
    pub import: Option<fn(&mut Site<'_>) -> Rule>,
}

impl Operator {
    pub fn check_counts(&self, site: &mut Site<'_>) {
        let ([least, most], found) = (self.inputs, site.inputs.len());
        // All of a list of inputs are required, but for the first two of a loop.
        let required = match (least, most) {
            (0, ANY) => 2..found,
            (_, ANY) => 0..found.max(least),
            _ => 0..least,
        };
        if let Some(lacking) =
            required.into_iter().find(|&at| site.inputs.get(at).is_none_or(Option::is_none))
        {
            site.invalid(format_args!("it lacks its input {lacking}"));
        } else if found > most {
            site.invalid(format_args!("it has {found} inputs, but takes at most {most}"));
        } else if site.is_read.len() > self.outputs || site.is_read.is_empty() {
            let found = site.is_read.len();
            site.invalid(format_args!("it cannot have {found} outputs"));
        }
    }
}

pub(super) fn find(name: &str) -> Option<&'static Operator> {
    OPERATORS.iter().find(|operator| operator.name == name)
}

/// The names of the operators that are imported.
///
/// ```
/// assert!(shapetrie::formats::onnx::operators().any(|name| name == "LayerNormalization"));
/// ```
pub fn operators() -> impl Iterator<Item = &'static str> {
    OPERATORS.iter().map(|operator| operator.name)
}

/// Whether an operator keeps a model from compiling to an image, unless all that it reads is
/// constant or, for `If`, its condition is.
pub fn needs_heap(operator: &str) -> bool {
    matches!(operator, "If" | "Loop" | "NonZero" | "NonMaxSuppression")
}

/// Each entry is a name, its first opset, its inputs, its outputs and its importer.
macro_rules! operators {
    ($($name:ident $since:literal $inputs:tt $outputs:tt => $import:expr;)*) => {
        static OPERATORS: &[Operator] = &[
            Operator { name: "Constant", since: 1, inputs: [0, 0], outputs: 1, import: None },
            $(Operator {
                name: stringify!($name),
                since: $since,
                inputs: $inputs,
                outputs: $outputs,
                import: Some($import),
            },)*
        ];
    };
}

operators! {
    Abs 6 [1, 1] 1 => |_| unary(Unary::Abs);
    Neg 6 [1, 1] 1 => |_| unary(Unary::Negate);
    Sign 9 [1, 1] 1 => |_| unary(Unary::Sign);
    Ceil 6 [1, 1] 1 => |_| unary(Unary::Ceil);
    Floor 6 [1, 1] 1 => |_| unary(Unary::Floor);
    Round 11 [1, 1] 1 => |_| unary(Unary::RoundEven);
    Reciprocal 6 [1, 1] 1 => elementwise::reciprocal;
    Sqrt 6 [1, 1] 1 => |_| unary(Unary::Sqrt);
    Exp 6 [1, 1] 1 => |_| unary(Unary::Exp);
    Log 6 [1, 1] 1 => |_| unary(Unary::Ln);
    Erf 9 [1, 1] 1 => |_| unary(Unary::Erf);
    Sin 7 [1, 1] 1 => |_| unary(Unary::Sin);
    Cos 7 [1, 1] 1 => |_| unary(Unary::Cos);
    Tan 7 [1, 1] 1 => |_| unary(Unary::Tan);
    Asin 7 [1, 1] 1 => |_| unary(Unary::Asin);
    Acos 7 [1, 1] 1 => |_| unary(Unary::Acos);
    Atan 7 [1, 1] 1 => |_| unary(Unary::Atan);
    Sinh 9 [1, 1] 1 => |_| unary(Unary::Sinh);
    Cosh 9 [1, 1] 1 => |_| unary(Unary::Cosh);
    Asinh 9 [1, 1] 1 => |_| unary(Unary::Asinh);
    Acosh 9 [1, 1] 1 => |_| unary(Unary::Acosh);
    Atanh 9 [1, 1] 1 => |_| unary(Unary::Atanh);
    IsNaN 9 [1, 1] 1 => |_| unary(Unary::IsNan);
    IsInf 10 [1, 1] 1 => elementwise::is_infinite;

    Add 7 [2, 2] 1 => |_| binary(Binary::Add);
    Sub 7 [2, 2] 1 => |_| binary(Binary::Subtract);
    Mul 7 [2, 2] 1 => |_| binary(Binary::Multiply);
    Div 7 [2, 2] 1 => |_| binary(Binary::Divide);
    Pow 7 [2, 2] 1 => elementwise::power;
    Mod 10 [2, 2] 1 => elementwise::modulo;
    Min 6 [1, ANY] 1 => |_| folded(Binary::Minimum);
    Max 6 [1, ANY] 1 => |_| folded(Binary::Maximum);
    Sum 6 [1, ANY] 1 => |_| folded(Binary::Add);
    Mean 6 [1, ANY] 1 => elementwise::mean;
    Clip 11 [1, 3] 1 => elementwise::clip;
    Where 9 [3, 3] 1 => elementwise::select;
    Cast 6 [1, 1] 1 => elementwise::cast;
    CastLike 15 [2, 2] 1 => elementwise::cast_like;

    Equal 7 [2, 2] 1 => |_| binary(Binary::Equal);
    Less 7 [2, 2] 1 => |_| binary(Binary::Less);
    LessOrEqual 12 [2, 2] 1 => |_| binary(Binary::AtMost);
    Greater 7 [2, 2] 1 => |_| swapped(Binary::Less);
    GreaterOrEqual 12 [2, 2] 1 => |_| swapped(Binary::AtMost);
    And 7 [2, 2] 1 => |_| binary(Binary::And);
    Or 7 [2, 2] 1 => |_| binary(Binary::Or);
    Xor 7 [2, 2] 1 => |_| binary(Binary::Xor);
    Not 1 [1, 1] 1 => |_| unary(Unary::Not);
    BitwiseAnd 18 [2, 2] 1 => |_| binary(Binary::BitAnd);
    BitwiseOr 18 [2, 2] 1 => |_| binary(Binary::BitOr);
    BitwiseXor 18 [2, 2] 1 => |_| binary(Binary::BitXor);
    BitwiseNot 18 [1, 1] 1 => |_| unary(Unary::BitNot);
    BitShift 11 [2, 2] 1 => elementwise::shift;

    Relu 6 [1, 1] 1 => activation::relu;
    LeakyRelu 6 [1, 1] 1 => |site| activation(Binary::Leak, site.float("alpha").unwrap_or(0.01));
    PRelu 7 [2, 2] 1 => |_| binary(Binary::Leak);
    Elu 6 [1, 1] 1 => |site| activation(Binary::Elu, site.float("alpha").unwrap_or(1.));
    Selu 6 [1, 1] 1 => activation::selu;
    Celu 12 [1, 1] 1 => activation::celu;
    Gelu 20 [1, 1] 1 => |site| {
        unary(site.choice("approximate", &[("none", Unary::Gelu), ("tanh", Unary::TanhGelu)]))
    };
    Sigmoid 6 [1, 1] 1 => |_| unary(Unary::Sigmoid);
    HardSigmoid 6 [1, 1] 1 => activation::hard_sigmoid;
    HardSwish 14 [1, 1] 1 => |_| unary(Unary::HardSwish);
    Tanh 6 [1, 1] 1 => |_| unary(Unary::Tanh);
    Softplus 1 [1, 1] 1 => |_| unary(Unary::Softplus);
    Softsign 1 [1, 1] 1 => |_| unary(Unary::Softsign);
    Mish 18 [1, 1] 1 => |_| unary(Unary::Mish);
    Softmax 1 [1, 1] 1 => |site| activation::softmax(site, Softmax::Plain);
    LogSoftmax 1 [1, 1] 1 => |site| activation::softmax(site, Softmax::Logarithm);

    ReduceSum 1 [1, 2] 1 => |site| reduce(site, Fold::Plain(Reduction::Sum));
    ReduceMean 1 [1, 2] 1 => |site| reduce(site, Fold::Real(Reduction::Mean));
    ReduceMax 1 [1, 2] 1 => |site| reduce(site, Fold::Plain(Reduction::Max));
    ReduceMin 1 [1, 2] 1 => |site| reduce(site, Fold::Plain(Reduction::Min));
    ReduceProd 1 [1, 2] 1 => |site| reduce(site, Fold::Plain(Reduction::Product));
    ReduceL1 1 [1, 2] 1 => |site| reduce(site, Fold::SumOf(Unary::Abs));
    ReduceL2 1 [1, 2] 1 => |site| reduce(site, Fold::Real(Reduction::Norm));
    ReduceSumSquare 1 [1, 2] 1 => |site| reduce(site, Fold::SumOf(Unary::Square));
    ReduceLogSum 1 [1, 2] 1 => |site| reduce(site, Fold::LogSum);
    ReduceLogSumExp 1 [1, 2] 1 => |site| reduce(site, Fold::LogSumExp);
    ArgMax 1 [1, 1] 1 => |site| search(site, [Reduction::ArgMax, Reduction::LastArgMax]);
    ArgMin 1 [1, 1] 1 => |site| search(site, [Reduction::ArgMin, Reduction::LastArgMin]);
    CumSum 11 [2, 2] 1 => reduction::cumulative_sum;
    TopK 10 [2, 2] 2 => reduction::top_k;

    MatMul 1 [2, 2] 1 => linear::matmul;
    Gemm 7 [2, 3] 1 => linear::gemm;
    Conv 1 [2, 3] 1 => convolution::conv;
    ConvTranspose 11 [2, 3] 1 => convolution::transposed;
    MaxPool 1 [1, 1] 2 => pooling::max;
    AveragePool 1 [1, 1] 1 => pooling::average;
    GlobalAveragePool 1 [1, 1] 1 => |_| pooling::global(Reduction::Mean);
    GlobalMaxPool 1 [1, 1] 1 => |_| pooling::global(Reduction::Max);
    Resize 11 [1, 4] 1 => resize::resize;
    LSTM 7 [3, 8] 3 => recurrent::lstm;
    GRU 7 [3, 6] 2 => recurrent::gru;

    BatchNormalization 9 [5, 5] 5 => normalization::batch;
    InstanceNormalization 6 [3, 3] 1 => normalization::instance;
    LayerNormalization 1 [2, 3] 3 => normalization::layer;
    GroupNormalization 18 [3, 3] 1 => normalization::group;
    RMSNormalization 23 [2, 2] 1 => normalization::root_mean_square;
    Dropout 7 [1, 3] 2 => normalization::dropout;

    ConstantOfShape 9 [1, 1] 1 => constant::of_shape;
    Range 11 [3, 3] 1 => constant::range;
    Identity 1 [1, 1] 1 => shaping::identity;
    Shape 1 [1, 1] 1 => shaping::shape;
    Size 1 [1, 1] 1 => shaping::size;
    Reshape 5 [2, 2] 1 => shaping::reshape;
    Flatten 1 [1, 1] 1 => shaping::flatten;
    Squeeze 1 [1, 2] 1 => shaping::squeeze;
    Unsqueeze 1 [1, 2] 1 => shaping::unsqueeze;
    Transpose 1 [1, 1] 1 => shaping::transpose;
    Expand 8 [2, 2] 1 => shaping::expand;
    Tile 6 [2, 2] 1 => shaping::tile;
    DepthToSpace 1 [1, 1] 1 => shaping::depth_to_space;
    SpaceToDepth 1 [1, 1] 1 => shaping::space_to_depth;
    Concat 4 [1, ANY] 1 => slicing::concat;
    Split 2 [1, 2] ANY => slicing::split;
    Slice 10 [3, 5] 1 => slicing::slice;
    Pad 11 [2, 4] 1 => slicing::pad;
    Trilu 14 [1, 2] 1 => slicing::triangle;

    Gather 1 [2, 2] 1 => indexing::gather;
    GatherElements 11 [2, 2] 1 => indexing::gather_elements;
    GatherND 11 [2, 2] 1 => indexing::gather_tuples;
    ScatterElements 11 [3, 3] 1 => indexing::scatter_elements;
    ScatterND 11 [3, 3] 1 => indexing::scatter_tuples;
    OneHot 11 [3, 3] 1 => indexing::one_hot;
    NonZero 9 [1, 1] 1 => indexing::non_zero;
    NonMaxSuppression 10 [2, 5] 1 => detection::suppression;

    QuantizeLinear 10 [2, 3] 1 => quantization::quantize;
    DequantizeLinear 10 [2, 3] 1 => quantization::dequantize;
    DynamicQuantizeLinear 11 [1, 1] 3 => quantization::quantize_dynamically;
    MatMulInteger 10 [2, 4] 1 => quantization::matmul_integer;
    QLinearMatMul 10 [8, 8] 1 => quantization::matmul;
    QLinearConv 10 [8, 9] 1 => quantization::conv;

    If 1 [1, 1] ANY => control::branch;
    Loop 1 [0, ANY] ANY => control::repeat;
}
