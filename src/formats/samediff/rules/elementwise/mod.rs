//! Ops that work on each element by itself.

mod activation;
mod binary;
mod bits;
mod choice;
mod levels;
mod passing;
mod scalar;
mod unary;

pub(crate) use activation::raised_to;
pub(crate) use binary::{add, divide, divide_or_zero, multiply, squared_difference, subtract};
pub(crate) use scalar::constant;
pub(crate) use unary::{magnitude, square, square_root};

use crate::{
    DType,
    ir::{Binary, Unary},
    ops::{
        Op, OpClass as Class, Rule,
        Yields::{self, Computed, Fixed, Mirrored},
    },
};

type Legacy = &'static [(Class, i64, &'static str)];

const BOOL: Yields = Fixed(DType::Bool);

/// An op that has legacy spellings alone.
const fn legacy(spellings: Legacy, rule: Rule) -> Op {
    Op::new(&[], rule).legacy(spellings)
}

/// An op that gives floats.
const fn float(names: &'static [&'static str], spellings: Legacy, rule: Rule) -> Op {
    Op::new(names, rule).legacy(spellings).yielding(Yields::Float)
}

/// The rule that applies a typed function, or a function of tensors, to the one input, the two
/// inputs, or the input and its scalar operand; `reversed` exchanges the two.
macro_rules! rule {
    (Unary::$function:ident) => {
        rule!(one |program: &mut crate::ops::Program<'_>, x| program.unary(Unary::$function, x))
    };
    (rounding $function:ident) => {
        rule!(one |program, x| binary::rounded(program, Unary::$function, x))
    };
    (one $function:expr) => {
        |call, program| Ok(alloc::vec![$function(program, &call.exactly::<1>()?[0])?])
    };
    (two $($how:tt)+) => { rule!(@pair binary::operands, $($how)+) };
    (scalar $($how:tt)+) => { rule!(@pair scalar::operands, $($how)+) };
    (@pair $operands:path, reversed $($how:tt)+) => {
        |call, program| {
            let [y, x] = $operands(call, program)?;
            let result = rule!(@apply program, &x, &y, $($how)+);
            Ok(alloc::vec![result.map_err(|error| error.about([&y, &x]))?])
        }
    };
    (@pair $operands:path, $($how:tt)+) => {
        |call, program| {
            let [x, y] = $operands(call, program)?;
            Ok(alloc::vec![rule!(@apply program, &x, &y, $($how)+)?])
        }
    };
    (@apply $program:ident, $x:expr, $y:expr, Binary::$function:ident) => {
        $program.binary(Binary::$function, $x, $y)
    };
    (@apply $program:ident, $x:expr, $y:expr, $function:path) => { $function($program, $x, $y) };
}

const FLOAT: Class = Class::TRANSFORM_FLOAT;
const SAME: Class = Class::TRANSFORM_SAME;
const TEST: Class = Class::TRANSFORM_BOOL;
const STRICT: Class = Class::TRANSFORM_STRICT;
const SCALAR: Class = Class::SCALAR;
const SCALAR_TEST: Class = Class::SCALAR_BOOL;
const PAIR_TEST: Class = Class::PAIRWISE_BOOL;

#[rustfmt::skip]
pub(super) const OPS: &[Op] = &[
    legacy(&[(SAME, 0, "abs")], rule!(one magnitude)),
    legacy(&[(SAME, 1, "sign")], rule!(Unary::Sign)),
    legacy(&[(SAME, 3, "neg")], rule!(Unary::Negate)),
    legacy(&[(SAME, 4, "round")], rule!(rounding Round)),
    legacy(&[(SAME, 6, "cube")], rule!(Unary::Cube)),
    legacy(&[(SAME, 7, "oneminus")], unary::one_minus_or_maximum),
    legacy(&[(SAME, 7, "max_pairwise")], rule!(two binary::maximum)),
    legacy(&[(SAME, 11, "Reciprocal")], rule!(one unary::reciprocal)),
    Op::new(&["square"], rule!(one square)).legacy(&[(SAME, 12, "square")]),
    legacy(&[(SAME, 17, "ceil")], rule!(rounding Ceil)),
    legacy(&[(SAME, 18, "floor")], rule!(rounding Floor)),
    Op::new(&["rint"], rule!(rounding RoundEven)).legacy(&[(STRICT, 48, "rint")]),

    float(&[], &[(FLOAT, 1, "sqrt")], rule!(one square_root)),
    float(&[], &[(FLOAT, 3, "rsqrt")], rule!(Unary::InverseSqrt)),
    float(&[], &[(STRICT, 22, "cos")], rule!(Unary::Cos)),
    float(&[], &[(STRICT, 27, "sin")], rule!(Unary::Sin)),
    float(&[], &[(STRICT, 41, "tan")], rule!(Unary::Tan)),
    float(&[], &[(STRICT, 30, "acos")], rule!(Unary::Acos)),
    float(&[], &[(STRICT, 31, "asin")], rule!(Unary::Asin)),
    float(&[], &[(STRICT, 32, "atan")], rule!(Unary::Atan)),
    float(&[], &[(STRICT, 39, "sinh")], rule!(Unary::Sinh)),
    float(&[], &[(STRICT, 40, "cosh")], rule!(Unary::Cosh)),
    float(&[], &[(STRICT, 46, "acosh")], rule!(Unary::Acosh)),
    float(&[], &[(STRICT, 47, "asinh")], rule!(Unary::Asinh)),
    float(&[], &[(STRICT, 52, "atanh")], rule!(Unary::Atanh)),
    float(&[], &[(STRICT, 44, "log1p")], rule!(Unary::Ln1p)),
    float(&[], &[(STRICT, 50, "erfc")], rule!(Unary::Erfc)),
    float(&[], &[(STRICT, 23, "exp")], rule!(Unary::Exp)),
    float(&[], &[(STRICT, 51, "expm1")], rule!(Unary::ExpM1)),
    float(&[], &[(STRICT, 24, "log")], rule!(Unary::Ln)),
    float(&[], &[(STRICT, 45, "erf")], rule!(Unary::Erf)),

    float(&["sigmoid"], &[(STRICT, 26, "sigmoid")], rule!(Unary::Sigmoid)),
    float(&["softplus"], &[(STRICT, 28, "softplus")], rule!(Unary::Softplus)),
    float(&["tanh"], &[(STRICT, 29, "tanh")], rule!(Unary::Tanh)),
    float(&["hardtanh"], &[(STRICT, 33, "hardtanh")], rule!(one activation::hard_tanh)),
    float(&["softsign"], &[(STRICT, 34, "softsign")], rule!(Unary::Softsign)),
    float(&["hardsigmoid"], &[(STRICT, 36, "hard_sigmoid")], rule!(Unary::HardSigmoid)),
    float(&["selu"], &[(STRICT, 42, "selu")], rule!(Unary::Selu)),
    float(&[], &[(STRICT, 43, "swish")], rule!(Unary::Swish)),
    float(&[], &[(STRICT, 49, "logsigmoid")], rule!(Unary::LogSigmoid)),
    float(&[], &[(STRICT, 53, "gelu")], rule!(Unary::SigmoidGelu)),
    float(&[], &[(STRICT, 55, "precise_gelu")], rule!(Unary::CubedTermGelu)),
    float(&[], &[(STRICT, 57, "mish")], rule!(Unary::Mish)),
    float(&["lrelu"], &[], activation::lrelu),
    float(&["elu"], &[], activation::elu),
    Op::new(&["relu"], activation::relu).legacy(&[(SCALAR, 39, "relu")]),
    Op::new(&["relu6"], activation::relu6).legacy(&[(SCALAR, 40, "relu6")]),
    legacy(&[(SCALAR, 35, "leakyrelu")], rule!(scalar Binary::Leak)),
    Op::new(&["thresholdedrelu"], activation::thresholded_relu),
    Op::new(&["prelu"], activation::prelu),
    Op::new(&["crelu"], activation::crelu),
    Op::new(&["clipbyvalue", "ClipByValue"], activation::clip_by_value),
    float(&["fake_quant_with_min_max_vars", "fake_quant_with_min_max_args"], &[], levels::fake_quantize),
    float(&["fake_quant_with_min_max_vars_per_channel"], &[], levels::fake_quantize),

    legacy(&[(SCALAR, 0, "add_scalar")], rule!(scalar add)),
    legacy(&[(SCALAR, 1, "sub_scalar")], rule!(scalar subtract)),
    legacy(&[(SCALAR, 2, "mul_scalar")], rule!(scalar multiply)),
    legacy(&[(SCALAR, 3, "div_scalar")], rule!(scalar divide)),
    legacy(&[(SCALAR, 4, "rdiv_scalar")], rule!(scalar reversed divide)),
    legacy(&[(SCALAR, 5, "rsub_scalar")], rule!(scalar reversed subtract)),
    legacy(&[(SCALAR, 6, "max_scalar")], rule!(scalar binary::maximum)),
    legacy(&[(SCALAR, 13, "scalar_min")], rule!(scalar binary::minimum)),
    legacy(&[(SCALAR, 14, "set_scalar")], rule!(scalar passing::second)),
    legacy(&[(SCALAR, 18, "fmod_scalar")], rule!(scalar Binary::Remainder)),
    legacy(&[(SCALAR, 31, "pow")], rule!(scalar binary::power)),
    legacy(&[(SCALAR, 41, "step")], rule!(scalar reversed Binary::Less)),

    Op::new(&["add"], rule!(two add)),
    Op::new(&["subtract", "sub", "Sub"], rule!(two subtract)),
    Op::new(&["reversesubtract", "RSub"], rule!(two reversed subtract)),
    Op::new(&["multiply", "Mul"], rule!(two multiply)),
    Op::new(&["divide", "Div"], rule!(two divide)),
    Op::new(&["realdiv", "RealDiv"], rule!(two divide)),
    Op::new(&["reversedivide", "RDiv"], rule!(two reversed divide)),
    Op::new(&["floordiv"], rule!(two binary::floor_divide)),
    Op::new(&["floormod"], rule!(two Binary::Modulo)),
    Op::new(&["mod"], rule!(two binary::modulo)),
    Op::new(&["Pow"], rule!(two binary::power)),
    Op::new(&["maximum"], rule!(two binary::maximum)),
    Op::new(&["minimum"], rule!(two binary::minimum)),
    Op::new(&["squaredsubtract", "squareddifference"], rule!(two squared_difference)),
    Op::new(&["mergeadd", "add_n", "mergesum"], binary::add_all),
    Op::new(&["truncatediv"], rule!(two binary::divide_integers)),
    Op::new(&["divide_no_nan"], rule!(two binary::divide_or_zero)),
    float(&["tf_atan2"], &[], rule!(two Binary::Atan2)),

    Op::new(&["bitwise_and"], rule!(two Binary::BitAnd)),
    Op::new(&["bitwise_or"], rule!(two Binary::BitOr)),
    Op::new(&["bitwise_xor"], rule!(two Binary::BitXor)),
    Op::new(&["shift_bits"], rule!(two Binary::ShiftLeft)),
    Op::new(&["rshift_bits"], rule!(two Binary::ShiftRight)),
    Op::new(&["toggle_bits"], rule!(Unary::BitNot)),
    Op::new(&["bitcast"], bits::bitcast).yielding(Computed(passing::cast_dtype)),
    Op::new(&["compare_and_bitpack"], bits::compare_and_pack).yielding(Fixed(DType::U8)),

    Op::new(&["equals", "equal"], rule!(two Binary::Equal)).yielding(BOOL),
    Op::new(&["not_equals"], rule!(two Binary::Unequal)).yielding(BOOL),
    Op::new(&["less"], rule!(two Binary::Less)).yielding(BOOL),
    Op::new(&["less_equal"], rule!(two Binary::AtMost)).yielding(BOOL),
    Op::new(&["greater"], rule!(two reversed Binary::Less)).yielding(BOOL),
    Op::new(&["greater_equal"], rule!(two reversed Binary::AtMost)).yielding(BOOL),
    legacy(&[(SCALAR_TEST, 0, "equals_scalar")], rule!(scalar Binary::Equal)).yielding(BOOL),
    legacy(&[(SCALAR_TEST, 6, "notequals_scalar")], rule!(scalar Binary::Unequal)).yielding(BOOL),
    legacy(&[(SCALAR_TEST, 2, "lessthan_scalar")], rule!(scalar Binary::Less)).yielding(BOOL),
    legacy(&[(SCALAR_TEST, 11, "lessthanorequal_scalar")], rule!(scalar Binary::AtMost))
        .yielding(BOOL),
    legacy(&[(SCALAR_TEST, 1, "greaterthan_scalar")], rule!(scalar reversed Binary::Less))
        .yielding(BOOL),
    legacy(&[(SCALAR_TEST, 4, "greaterthanorequal_scalar")], rule!(scalar reversed Binary::AtMost))
        .yielding(BOOL),
    legacy(&[(TEST, 1, "isinf")], rule!(Unary::IsInfinite)).yielding(BOOL),
    legacy(&[(TEST, 2, "isnan")], rule!(Unary::IsNan)).yielding(BOOL),
    legacy(&[(TEST, 3, "isfinite")], rule!(Unary::IsFinite)).yielding(BOOL),
    legacy(&[(TEST, 7, "bool_not")], unary::not_or_and).yielding(BOOL),
    legacy(&[(TEST, 7, "and"), (PAIR_TEST, 7, "and")], rule!(two Binary::And)).yielding(BOOL),
    legacy(&[(TEST, 8, "or"), (PAIR_TEST, 8, "or")], rule!(two Binary::Or)).yielding(BOOL),
    legacy(&[(TEST, 9, "xor"), (PAIR_TEST, 9, "xor")], rule!(two Binary::Xor)).yielding(BOOL),
    Op::new(&["boolean_not"], rule!(Unary::Not)).yielding(BOOL),
    Op::new(&["boolean_and"], rule!(two Binary::And)),
    Op::new(&["boolean_or"], rule!(two Binary::Or)),
    Op::new(&["boolean_xor"], rule!(two Binary::Xor)),

    Op::new(&["select"], choice::select).yielding(Yields::Input(1)),
    Op::new(&["Where"], choice::select_or_locate).yielding(Computed(choice::where_dtype)),

    Op::new(&["identity", "linear"], passing::identity).taking_strings(),
    Op::new(&["stop_gradient"], passing::identity).taking_strings(),
    Op::new(&["identity_n"], passing::identity_n).yielding(Mirrored).taking_strings(),
    Op::new(&["assign", "set", "copy"], rule!(two passing::second)),
    Op::new(&["cast", "Cast"], passing::cast).yielding(Computed(passing::cast_dtype)),
    Op::new(&["noop"], passing::noop).yielding(BOOL).taking_strings(),
    Op::new(&["Assert"], passing::assert).yielding(BOOL).taking_strings(),
    Op::new(&["check_numerics"], passing::check_finite).taking_strings(),
];
