//! The list of kernels.

use super::{Kernel, decode};
use crate::{
    DType,
    ir::{
        elementwise::{map, try_zip, zip},
        gather::gather,
        int8::compact_conv,
        normalize::normalize,
        rearrange::rearrange,
        reshape::relabel,
        *,
    },
    kernels::{
        Float, Number,
        functions::{self as f, Integer},
        int8 as loops,
    },
};

/// What a kernel asks of the dtype of its first input.
trait Takes {
    fn takes(dtype: Option<DType>) -> bool;
}

impl<T: Element> Takes for T {
    #[inline(always)]
    fn takes(dtype: Option<DType>) -> bool {
        dtype == Some(T::DTYPE)
    }
}

/// In place of an element type, for a kernel that takes every dtype.
enum Any {}

impl Takes for Any {
    #[inline(always)]
    fn takes(_: Option<DType>) -> bool {
        true
    }
}

/// Each entry is a pattern of an op, a function of the op and a frame, and the statics to make of
/// that. Within the function, `T` is the type after the static's name. The first match is used.
macro_rules! kernels {
    ($dollar:tt $($op:ident($pattern:pat) => $run:expr, $($name:ident $type:ty),+;)*) => {
        $($(
            #[doc = concat!("[`", stringify!($op), "`] for `", stringify!($type), "`.")]
            pub static $name: Kernel = Kernel::new::<$op>(stringify!($name), |parameters, frame| {
                #[allow(dead_code, reason = "a kernel for one type need not name it")]
                type T = $type;
                ($run)(&decode::<$op>(parameters)?, frame)
            });
        )+)*

        /// Every kernel. A program that names this links them all.
        pub static ALL: &[&Kernel] = &[$($(&$name,)+)*];

        impl Operator {
            /// The portable kernel for inputs of these dtypes, if there is one.
            // Inlined, so that a caller who knows the op links no other op's kernels.
            #[cfg_attr(target_os = "none", inline(always))]
            pub fn kernel(&self, inputs: &[DType]) -> Option<&'static Kernel> {
                let dtype = inputs.first().copied();
                match *self {
                    $($(Self::$op($pattern) if <$type>::takes(dtype) => Some(&$name),)+)*
                    _ => None,
                }
            }
        }

        /// Calls a macro with the names of all the kernels.
        #[allow(unused_macros, reason = "only the C API needs it")]
        macro_rules! for_each_kernel {
            ($dollar callback:ident) => { $dollar callback! { $($($name)+)* } };
        }
        #[allow(unused_imports, reason = "only the C API needs it")]
        pub(crate) use for_each_kernel;
    };
}

kernels! { $
    Unary(Unary::Abs) => map::<T, T>(T::magnitude),
        ABS_F32 f32, ABS_F64 f64, ABS_I32 i32, ABS_I64 i64, ABS_U64 u64;
    Unary(Unary::Negate) => map::<T, T>(T::negated),
        NEGATE_F32 f32, NEGATE_F64 f64, NEGATE_I32 i32, NEGATE_I64 i64, NEGATE_U64 u64;
    Unary(Unary::Sign) => map::<T, T>(f::sign),
        SIGN_F32 f32, SIGN_F64 f64, SIGN_I32 i32, SIGN_I64 i64, SIGN_U64 u64;
    Unary(Unary::Square) => map::<T, T>(f::square),
        SQUARE_F32 f32, SQUARE_F64 f64, SQUARE_I32 i32, SQUARE_I64 i64, SQUARE_U64 u64;
    Unary(Unary::Cube) => map::<T, T>(f::cube),
        CUBE_F32 f32, CUBE_F64 f64, CUBE_I32 i32, CUBE_I64 i64, CUBE_U64 u64;
    Unary(Unary::Floor) => map::<T, T>(Float::floor), FLOOR_F32 f32, FLOOR_F64 f64;
    Unary(Unary::Ceil) => map::<T, T>(Float::ceil), CEIL_F32 f32, CEIL_F64 f64;
    Unary(Unary::Round) => map::<T, T>(f::round), ROUND_F32 f32, ROUND_F64 f64;
    Unary(Unary::Sqrt) => map::<T, T>(Float::sqrt), SQRT_F32 f32, SQRT_F64 f64;
    Unary(Unary::InverseSqrt) => map::<T, T>(f::inverse_sqrt),
        INVERSE_SQRT_F32 f32, INVERSE_SQRT_F64 f64;
    Unary(Unary::Exp) => map::<T, T>(Float::exp), EXP_F32 f32, EXP_F64 f64;
    Unary(Unary::ExpM1) => map::<T, T>(Float::exp_m1), EXP_M1_F32 f32, EXP_M1_F64 f64;
    Unary(Unary::Ln) => map::<T, T>(Float::ln), LN_F32 f32, LN_F64 f64;
    Unary(Unary::Ln1p) => map::<T, T>(f::ln_1p), LN_1P_F32 f32, LN_1P_F64 f64;
    Unary(Unary::Sin) => map::<T, T>(f::sin), SIN_F32 f32, SIN_F64 f64;
    Unary(Unary::Cos) => map::<T, T>(f::cos), COS_F32 f32, COS_F64 f64;
    Unary(Unary::Tan) => map::<T, T>(f::tan), TAN_F32 f32, TAN_F64 f64;
    Unary(Unary::Asin) => map::<T, T>(f::asin), ASIN_F32 f32, ASIN_F64 f64;
    Unary(Unary::Acos) => map::<T, T>(f::acos), ACOS_F32 f32, ACOS_F64 f64;
    Unary(Unary::Atan) => map::<T, T>(f::atan), ATAN_F32 f32, ATAN_F64 f64;
    Unary(Unary::Sinh) => map::<T, T>(f::sinh), SINH_F32 f32, SINH_F64 f64;
    Unary(Unary::Cosh) => map::<T, T>(f::cosh), COSH_F32 f32, COSH_F64 f64;
    Unary(Unary::Asinh) => map::<T, T>(f::asinh), ASINH_F32 f32, ASINH_F64 f64;
    Unary(Unary::Acosh) => map::<T, T>(f::acosh), ACOSH_F32 f32, ACOSH_F64 f64;
    Unary(Unary::Atanh) => map::<T, T>(f::atanh), ATANH_F32 f32, ATANH_F64 f64;
    Unary(Unary::RoundEven) => map::<T, T>(f::round_even),
        ROUND_EVEN_F32 f32, ROUND_EVEN_F64 f64;
    Unary(Unary::Erf) => map::<T, T>(Float::erf), ERF_F32 f32, ERF_F64 f64;
    Unary(Unary::Erfc) => map::<T, T>(f::erfc), ERFC_F32 f32, ERFC_F64 f64;
    Unary(Unary::Tanh) => map::<T, T>(Float::tanh), TANH_F32 f32, TANH_F64 f64;
    Unary(Unary::Sigmoid) => map::<T, T>(T::sigmoid), SIGMOID_F32 f32, SIGMOID_F64 f64;
    Unary(Unary::LogSigmoid) => map::<T, T>(f::log_sigmoid),
        LOG_SIGMOID_F32 f32, LOG_SIGMOID_F64 f64;
    Unary(Unary::HardSigmoid) => map::<T, T>(f::hard_sigmoid),
        HARD_SIGMOID_F32 f32, HARD_SIGMOID_F64 f64;
    Unary(Unary::HardSwish) => map::<T, T>(f::hard_swish), HARD_SWISH_F32 f32, HARD_SWISH_F64 f64;
    Unary(Unary::Softplus) => map::<T, T>(T::softplus), SOFTPLUS_F32 f32, SOFTPLUS_F64 f64;
    Unary(Unary::Softsign) => map::<T, T>(f::softsign), SOFTSIGN_F32 f32, SOFTSIGN_F64 f64;
    Unary(Unary::Selu) => map::<T, T>(f::selu), SELU_F32 f32, SELU_F64 f64;
    Unary(Unary::Swish) => map::<T, T>(f::swish), SWISH_F32 f32, SWISH_F64 f64;
    Unary(Unary::SigmoidGelu) => map::<T, T>(f::sigmoid_gelu),
        SIGMOID_GELU_F32 f32, SIGMOID_GELU_F64 f64;
    Unary(Unary::CubedTermGelu) => map::<T, T>(f::tanh_gelu_of_cubed_term),
        CUBED_TERM_GELU_F32 f32, CUBED_TERM_GELU_F64 f64;
    Unary(Unary::Gelu) => map::<T, T>(f::gelu), GELU_F32 f32, GELU_F64 f64;
    Unary(Unary::TanhGelu) => map::<T, T>(f::tanh_gelu), TANH_GELU_F32 f32, TANH_GELU_F64 f64;
    Unary(Unary::Mish) => map::<T, T>(f::mish), MISH_F32 f32, MISH_F64 f64;
    Unary(Unary::IsNan) => map(|x: T| u8::from(x.is_nan())), IS_NAN_F32 f32, IS_NAN_F64 f64;
    Unary(Unary::IsInfinite) => map(|x: T| u8::from(x.is_infinite())),
        IS_INFINITE_F32 f32, IS_INFINITE_F64 f64;
    Unary(Unary::IsFinite) => map(|x: T| u8::from(x.is_finite())),
        IS_FINITE_F32 f32, IS_FINITE_F64 f64;
    Unary(Unary::Not) => map(|x: u8| u8::from(x == 0)), NOT_BOOL bool;
    Unary(Unary::BitNot) => map(|x: T| !x), BIT_NOT_I32 i32, BIT_NOT_I64 i64, BIT_NOT_U64 u64;

    Binary(Binary::Add) => zip::<T, T>(T::plus),
        ADD_F32 f32, ADD_F64 f64, ADD_I32 i32, ADD_I64 i64, ADD_U64 u64;
    Binary(Binary::Subtract) => zip::<T, T>(T::minus),
        SUBTRACT_F32 f32, SUBTRACT_F64 f64, SUBTRACT_I32 i32, SUBTRACT_I64 i64, SUBTRACT_U64 u64;
    Binary(Binary::Multiply) => zip::<T, T>(T::times),
        MULTIPLY_F32 f32, MULTIPLY_F64 f64, MULTIPLY_I32 i32, MULTIPLY_I64 i64, MULTIPLY_U64 u64;
    Binary(Binary::SquaredDifference) => zip::<T, T>(f::squared_difference),
        SQUARED_DIFFERENCE_F32 f32, SQUARED_DIFFERENCE_F64 f64, SQUARED_DIFFERENCE_I32 i32,
        SQUARED_DIFFERENCE_I64 i64, SQUARED_DIFFERENCE_U64 u64;
    Binary(Binary::Maximum) => zip::<T, T>(T::larger),
        MAXIMUM_F32 f32, MAXIMUM_F64 f64, MAXIMUM_I8 i8, MAXIMUM_I32 i32, MAXIMUM_I64 i64, MAXIMUM_U64 u64;
    Binary(Binary::Minimum) => zip::<T, T>(T::smaller),
        MINIMUM_F32 f32, MINIMUM_F64 f64, MINIMUM_I8 i8, MINIMUM_I32 i32, MINIMUM_I64 i64, MINIMUM_U64 u64;
    Binary(Binary::Leak) => zip::<T, T>(f::leak),
        LEAK_F32 f32, LEAK_F64 f64, LEAK_I32 i32, LEAK_I64 i64, LEAK_U64 u64;
    Binary(Binary::Threshold) => zip::<T, T>(f::threshold),
        THRESHOLD_F32 f32, THRESHOLD_F64 f64, THRESHOLD_I32 i32, THRESHOLD_I64 i64,
        THRESHOLD_U64 u64;
    Binary(Binary::Elu) => zip::<T, T>(f::elu), ELU_F32 f32, ELU_F64 f64;
    Binary(Binary::Divide) => zip::<T, T>(f::quotient), DIVIDE_F32 f32, DIVIDE_F64 f64;
    Binary(Binary::Divide) => try_zip::<T>(Integer::quotient),
        DIVIDE_I32 i32, DIVIDE_I64 i64, DIVIDE_U64 u64;
    Binary(Binary::Remainder) => zip::<T, T>(f::remainder), REMAINDER_F32 f32, REMAINDER_F64 f64;
    Binary(Binary::Remainder) => try_zip::<T>(Integer::remainder),
        REMAINDER_I32 i32, REMAINDER_I64 i64, REMAINDER_U64 u64;
    Binary(Binary::Modulo) => zip::<T, T>(f::modulo), MODULO_F32 f32, MODULO_F64 f64;
    Binary(Binary::Modulo) => try_zip::<T>(Integer::modulo),
        MODULO_I32 i32, MODULO_I64 i64, MODULO_U64 u64;
    Binary(Binary::Power) => zip::<T, T>(f::power), POWER_F32 f32, POWER_F64 f64;
    Binary(Binary::Power) => try_zip::<T>(Integer::power),
        POWER_I32 i32, POWER_I64 i64, POWER_U64 u64;
    Binary(Binary::Equal) => zip(|x: T, y| u8::from(x == y)),
        EQUAL_F32 f32, EQUAL_F64 f64, EQUAL_I32 i32, EQUAL_I64 i64, EQUAL_U64 u64;
    Binary(Binary::Unequal) => zip(|x: T, y| u8::from(x != y)),
        UNEQUAL_F32 f32, UNEQUAL_F64 f64, UNEQUAL_I32 i32, UNEQUAL_I64 i64, UNEQUAL_U64 u64;
    Binary(Binary::Less) => zip(|x: T, y| u8::from(x < y)),
        LESS_F32 f32, LESS_F64 f64, LESS_I32 i32, LESS_I64 i64, LESS_U64 u64;
    Binary(Binary::AtMost) => zip(|x: T, y| u8::from(x <= y)),
        AT_MOST_F32 f32, AT_MOST_F64 f64, AT_MOST_I32 i32, AT_MOST_I64 i64, AT_MOST_U64 u64;
    Binary(Binary::And) => zip(|x: u8, y| u8::from((x != 0) & (y != 0))), AND_BOOL bool;
    Binary(Binary::Or) => zip(|x: u8, y| u8::from((x != 0) | (y != 0))), OR_BOOL bool;
    Binary(Binary::Xor) => zip(|x: u8, y| u8::from((x != 0) ^ (y != 0))), XOR_BOOL bool;
    Binary(Binary::BitAnd) => zip(|x: T, y| x & y),
        BIT_AND_I32 i32, BIT_AND_I64 i64, BIT_AND_U64 u64;
    Binary(Binary::BitOr) => zip(|x: T, y| x | y),
        BIT_OR_I32 i32, BIT_OR_I64 i64, BIT_OR_U64 u64;
    Binary(Binary::BitXor) => zip(|x: T, y| x ^ y),
        BIT_XOR_I32 i32, BIT_XOR_I64 i64, BIT_XOR_U64 u64;
    Binary(Binary::ShiftLeft) => zip::<T, T>(Integer::shifted_left),
        SHIFT_LEFT_I32 i32, SHIFT_LEFT_I64 i64, SHIFT_LEFT_U64 u64;
    Binary(Binary::ShiftRight) => zip::<T, T>(Integer::shifted_right),
        SHIFT_RIGHT_I32 i32, SHIFT_RIGHT_I64 i64, SHIFT_RIGHT_U64 u64;
    Binary(Binary::Atan2) => zip::<T, T>(f::atan2), ATAN2_F32 f32, ATAN2_F64 f64;

    Clamp(_) => Clamp::run, CLAMP_F32 f32;
    Select(_) => Select::run, SELECT Any;
    Cast(_) => Cast::run::<T>,
        CAST_F32 f32, CAST_F64 f64, CAST_I32 i32, CAST_I64 i64, CAST_U64 u64, CAST_F16 f16,
        CAST_BF16 bf16, CAST_I8 i8, CAST_I16 i16, CAST_U8 u8, CAST_U16 u16, CAST_U32 u32;
    Cast(_) => Cast::run::<u8>, CAST_BOOL bool;

    Product(_) => Product::run::<T>,
        PRODUCT_F32 f32, PRODUCT_F64 f64, PRODUCT_I32 i32, PRODUCT_I64 i64, PRODUCT_U64 u64;
    // The entry above matches first. It is the compiler that chooses this one, by the work.
    Product(_) => Product::run_small, SMALL_PRODUCT_F32 f32;
    Conv(_) => Conv::run::<T>, CONV_F32 f32, CONV_F64 f64, CONV_I32 i32;
    DepthwiseConv(_) => DepthwiseConv::run::<T>,
        DEPTHWISE_CONV_F32 f32, DEPTHWISE_CONV_F64 f64, DEPTHWISE_CONV_I32 i32;
    TransposedConv(_) => TransposedConv::run::<T>,
        TRANSPOSED_CONV_F32 f32, TRANSPOSED_CONV_F64 f64, TRANSPOSED_CONV_I32 i32;
    Pool(Pool { kind: PoolKind::Max, .. }) => Pool::run_max::<T>,
        MAX_POOL_F32 f32, MAX_POOL_F64 f64, MAX_POOL_I32 i32;
    Pool(_) => Pool::run_mean::<T>, MEAN_POOL_F32 f32, MEAN_POOL_F64 f64;
    Resample(
        Resample { filter: Filter::Linear | Filter::Cubic, .. }
        | Resample { mapping: Mapping::Region, .. }
    ) => Resample::run::<T>, RESAMPLE_F32 f32, RESAMPLE_F64 f64;
    Resample(_) => Resample::run_picking, RESAMPLE_BY_PICKING Any;
    ElementPlaces(_) => ElementPlaces::run, ELEMENT_PLACES Any;
    Softmax(Softmax::Plain) => Softmax::run::<T, false>, SOFTMAX_F32 f32, SOFTMAX_F64 f64;
    Softmax(Softmax::Logarithm) => Softmax::run::<T, true>,
        LOG_SOFTMAX_F32 f32, LOG_SOFTMAX_F64 f64;

    Reduce(Reduce { kind: Reduction::Sum, .. }) => Reduce::run_sum::<T>,
        SUM_F32 f32, SUM_F64 f64, SUM_I32 i32, SUM_I64 i64, SUM_U64 u64;
    Reduce(Reduce { kind: Reduction::Product, .. }) => Reduce::run_product::<T>,
        MULTIPLY_ALL_F32 f32, MULTIPLY_ALL_F64 f64, MULTIPLY_ALL_I32 i32, MULTIPLY_ALL_I64 i64,
        MULTIPLY_ALL_U64 u64;
    Reduce(Reduce { kind: Reduction::Max, .. }) => Reduce::run_max::<T>,
        MAX_F32 f32, MAX_F64 f64, MAX_I8 i8, MAX_I32 i32, MAX_I64 i64, MAX_U64 u64;
    Reduce(Reduce { kind: Reduction::Min, .. }) => Reduce::run_min::<T>,
        MIN_F32 f32, MIN_F64 f64, MIN_I8 i8, MIN_I32 i32, MIN_I64 i64, MIN_U64 u64;
    Reduce(Reduce { kind: Reduction::Count, .. }) => Reduce::run_count, COUNT_BOOL bool;
    Reduce(Reduce {
        kind: Reduction::ArgMax | Reduction::ArgMin | Reduction::LastArgMax | Reduction::LastArgMin,
        ..
    }) => Reduce::run_search::<T>,
        SEARCH_F32 f32, SEARCH_F64 f64, SEARCH_I8 i8, SEARCH_I32 i32, SEARCH_I64 i64,
        SEARCH_U64 u64;
    Reduce(_) => Reduce::run_statistic::<T>, STATISTIC_F32 f32, STATISTIC_F64 f64;
    Scan(_) => Scan::run::<T>, SCAN_F32 f32, SCAN_F64 f64, SCAN_I32 i32, SCAN_I64 i64, SCAN_U64 u64;
    Normalize(Normalize { kind: Normalization::Standard, .. })
        => normalize::<T>(|scores, y, x| scores.standard(y, x)),
        STANDARDIZE_F32 f32, STANDARDIZE_F64 f64;
    Normalize(Normalize { kind: Normalization::RootMeanSquare, .. })
        => normalize::<T>(|scores, y, x| scores.over_root_mean_square(y, x)),
        RMS_NORM_F32 f32, RMS_NORM_F64 f64;
    Normalize(_) => normalize::<T>(|scores, y, x| scores.over_length(y, x)),
        LENGTH_NORM_F32 f32, LENGTH_NORM_F64 f64;
    LocalResponseNorm(_) => LocalResponseNorm::run::<T>,
        LOCAL_RESPONSE_NORM_F32 f32, LOCAL_RESPONSE_NORM_F64 f64;
    Lstm(_) => Lstm::run::<T>, LSTM_F32 f32, LSTM_F64 f64;
    Gru(_) => Gru::run::<T>, GRU_F32 f32, GRU_F64 f64;

    Range(_) => Range::run::<T>, RANGE_I64 i64, RANGE_F64 f64;
    OneHot(_) => OneHot::run, ONE_HOT Any;
    Gather(_) => gather, GATHER Any;
    GatherNd(_) => gather, GATHER_ND Any;
    Reshape(_) => relabel, RESHAPE Any;
    Flatten(_) => relabel, FLATTEN Any;
    Squeeze(_) => relabel, SQUEEZE Any;
    ExpandDims(_) => relabel, EXPAND_DIMS Any;
    ShapeOf(_) => ShapeOf::run, SHAPE_OF Any;
    Transpose(_) => rearrange, TRANSPOSE Any;
    Broadcast(_) => rearrange, BROADCAST Any;
    Repeat(_) => rearrange, REPEAT Any;
    StridedSlice(_) => rearrange, STRIDED_SLICE Any;
    Crop(_) => rearrange, CROP Any;
    Split(_) => rearrange, SPLIT Any;
    DepthToSpace(_) => rearrange, DEPTH_TO_SPACE Any;
    SpaceToDepth(_) => rearrange, SPACE_TO_DEPTH Any;
    SpaceToBatch(_) => rearrange, SPACE_TO_BATCH Any;
    BatchToSpace(_) => rearrange, BATCH_TO_SPACE Any;
    Reinterpret(_) => Reinterpret::run, REINTERPRET Any;
    Band(_) => Band::run, BAND Any;
    ScatterNd(ScatterNd { combine: Combine::Replace, .. }) => ScatterNd::replace, SCATTER_ND Any;
    ScatterNd(_) => ScatterNd::run::<T>,
        COMBINE_ND_F32 f32, COMBINE_ND_F64 f64, COMBINE_ND_I32 i32, COMBINE_ND_I64 i64,
        COMBINE_ND_U64 u64;
    TopK(_) => TopK::run::<T>,
        TOP_K_F32 f32, TOP_K_F64 f64, TOP_K_I32 i32, TOP_K_I64 i64, TOP_K_U64 u64;
    Concat(_) => Concat::run, CONCAT Any;
    Pad(_) => Pad::run, PAD Any;
    Resize(Resize { interpolation: Interpolation::Nearest, .. }) => Resize::run_nearest,
        RESIZE_NEAREST Any;
    Resize(_) => Resize::run_linear::<T>,
        RESIZE_LINEAR_F32 f32, RESIZE_LINEAR_F64 f64;
    Resize(_) => Resize::run_linear_int8, RESIZE_LINEAR_I8 i8;

    Quantize(_) => Quantize::run, QUANTIZE f32;
    Dequantize(_) => Dequantize::run, DEQUANTIZE i8;
    Lookup(_) => Lookup::run, LOOKUP Any;
    Pool(Pool { kind: PoolKind::Max, .. }) => Pool::run_int8::<false>, MAX_POOL_I8 i8;
    Pool(Pool { kind: PoolKind::Mean, .. }) => Pool::run_int8::<true>, MEAN_POOL_I8 i8;
    QuantizedBinary(QuantizedBinary { combination: Combination::Add, .. })
        => QuantizedBinary::run_sum::<1>, QUANTIZED_ADD i8;
    QuantizedBinary(QuantizedBinary { combination: Combination::Subtract, .. })
        => QuantizedBinary::run_sum::<-1>, QUANTIZED_SUBTRACT i8;
    QuantizedBinary(_) => QuantizedBinary::run_product, QUANTIZED_MULTIPLY i8;
    QuantizedDense(_) => QuantizedDense::run::<true>, QUANTIZED_DENSE i8;
    QuantizedProduct(_) => QuantizedProduct::run, QUANTIZED_PRODUCT i8;
    QuantizedConv(QuantizedConv { form: ConvForm::Depthwise, .. })
        => |op: &QuantizedConv, frame| op.run(loops::depthwise::<true>, frame),
        QUANTIZED_DEPTHWISE_CONV i8;
    QuantizedConv(compact_conv!())
        => |op: &QuantizedConv, frame| op.run(loops::convolve::<true, true>, frame),
        QUANTIZED_CONV i8;
    QuantizedConv(_) => |op: &QuantizedConv, frame| op.run(loops::convolve::<false, true>, frame),
        QUANTIZED_SCATTERED_CONV i8;
    QuantizedResidual(_) => QuantizedResidual::run, QUANTIZED_RESIDUAL i8;
    QuantizedSum(_) => QuantizedSum::run, QUANTIZED_SUM i8;
    QuantizedSoftmax(QuantizedSoftmax { bits: 8, .. }) => QuantizedSoftmax::run::<i8>,
        QUANTIZED_SOFTMAX i8;
    QuantizedSoftmax(_) => QuantizedSoftmax::run::<i16>, QUANTIZED_FINE_SOFTMAX i8;
    QuantizedLstm(_) => QuantizedLstm::run, QUANTIZED_LSTM i8;
}
