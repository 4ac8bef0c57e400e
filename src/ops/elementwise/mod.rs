//! Ops that work on each element by itself.

/// Adds a step that maps each element, with a closure that is inlined into the vector loop.
macro_rules! mapped {
    ($program:expr, $tensor:expr, $role:expr, |$x:ident: $T:ty| $body:expr) => {
        $program.map(
            $tensor,
            ($crate::array::engine::Cost::Light, $role),
            #[inline(always)]
            move |$x: $T| $body,
        )
    };
}

/// Defines functions of one float that have no parameters. In `f32` they run on the widest vectors,
/// and a plan can fuse them into a product.
macro_rules! transforms {
    ($($name:ident: |$x:ident: $T:ident| $body:expr;)*) => {$(
        pub(super) fn $name(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
            #[inline(always)]
            fn of<$T: Float>($x: $T) -> $T {
                $body
            }
            fn in_place(run: &mut [f32]) {
                $crate::array::engine::widest(
                    #[inline(always)]
                    || {
                        for x in run {
                            *x = of(*x);
                        }
                    },
                );
            }
            match x.dtype() {
                $crate::DType::F64 => mapped!(program, x, Role::Other, |x: f64| of(x)),
                _ => program.transform(x, in_place),
            }
        }
    )*};
}

mod activation;
mod binary;
mod choice;
mod division;
mod logic;
mod passing;
mod scalar;
mod unary;

pub(crate) use binary::{add, multiply, squared_difference, subtract};
pub(crate) use division::divide;
pub(crate) use scalar::constant;
pub(crate) use unary::{magnitude, square, square_root};

use super::{
    Op, OpClass as Class, Rule,
    Yields::{self, Computed, Fixed, Mirrored},
};
use crate::DType;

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

/// The rule that applies a function of tensors to the one input, the two inputs, or the input and
/// its scalar operand; `reversed` exchanges the two. `libm` names a function of one `f64`.
macro_rules! rule {
    (one $function:path) => {
        |call, program| Ok(alloc::vec![$function(program, &call.exactly::<1>()?[0])?])
    };
    (libm $function:ident) => { |call, program| unary::by_libm(call, program, libm::$function) };
    (two $($how:tt)+) => { rule!(@pair binary::operands, $($how)+) };
    (scalar $($how:tt)+) => { rule!(@pair scalar::operands, $($how)+) };
    (@pair $operands:path, reversed $function:path) => {
        |call, program| {
            let [y, x] = $operands(call, program)?;
            Ok(alloc::vec![$function(program, &x, &y)?])
        }
    };
    (@pair $operands:path, $function:path) => {
        |call, program| {
            let [x, y] = $operands(call, program)?;
            Ok(alloc::vec![$function(program, &x, &y)?])
        }
    };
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
    legacy(&[(SAME, 1, "sign")], rule!(one unary::sign)),
    legacy(&[(SAME, 3, "neg")], rule!(one unary::negate)),
    legacy(&[(SAME, 4, "round")], rule!(one unary::round)),
    legacy(&[(SAME, 6, "cube")], rule!(one unary::cube)),
    legacy(&[(SAME, 7, "oneminus")], unary::one_minus_or_maximum),
    legacy(&[(SAME, 7, "max_pairwise")], rule!(two binary::maximum)),
    legacy(&[(SAME, 11, "Reciprocal")], rule!(one unary::reciprocal)),
    Op::new(&["square"], rule!(one square)).legacy(&[(SAME, 12, "square")]),
    legacy(&[(SAME, 17, "ceil")], rule!(one unary::ceil)),
    legacy(&[(SAME, 18, "floor")], rule!(one unary::floor)),

    float(&[], &[(FLOAT, 1, "sqrt")], rule!(one square_root)),
    float(&[], &[(FLOAT, 3, "rsqrt")], rule!(one unary::inverse_square_root)),
    float(&[], &[(STRICT, 22, "cos")], rule!(libm cos)),
    float(&[], &[(STRICT, 27, "sin")], rule!(libm sin)),
    float(&[], &[(STRICT, 41, "tan")], rule!(libm tan)),
    float(&[], &[(STRICT, 44, "log1p")], rule!(libm log1p)),
    float(&[], &[(STRICT, 50, "erfc")], rule!(libm erfc)),
    float(&[], &[(STRICT, 23, "exp")], rule!(one unary::exp)),
    float(&[], &[(STRICT, 51, "expm1")], rule!(one unary::exp_m1)),
    float(&[], &[(STRICT, 24, "log")], rule!(one unary::ln)),
    float(&[], &[(STRICT, 45, "erf")], rule!(one unary::erf)),

    float(&["sigmoid"], &[(STRICT, 26, "sigmoid")], rule!(one activation::sigmoid)),
    float(&["softplus"], &[(STRICT, 28, "softplus")], rule!(one activation::softplus)),
    float(&["tanh"], &[(STRICT, 29, "tanh")], rule!(one activation::tanh)),
    float(&["hardtanh"], &[(STRICT, 33, "hardtanh")], rule!(one activation::hard_tanh)),
    float(&["softsign"], &[(STRICT, 34, "softsign")], rule!(one activation::softsign)),
    float(&["hardsigmoid"], &[(STRICT, 36, "hard_sigmoid")], rule!(one activation::hard_sigmoid)),
    float(&["selu"], &[(STRICT, 42, "selu")], rule!(one activation::selu)),
    float(&[], &[(STRICT, 43, "swish")], rule!(one activation::swish)),
    float(&[], &[(STRICT, 49, "logsigmoid")], rule!(one activation::log_sigmoid)),
    float(&[], &[(STRICT, 53, "gelu")], rule!(one activation::gelu)),
    float(&[], &[(STRICT, 55, "precise_gelu")], rule!(one activation::precise_gelu)),
    float(&[], &[(STRICT, 57, "mish")], rule!(one activation::mish)),
    float(&["lrelu"], &[], activation::lrelu),
    float(&["elu"], &[], activation::elu),
    Op::new(&["relu"], activation::relu).legacy(&[(SCALAR, 39, "relu")]),
    Op::new(&["relu6"], activation::relu6).legacy(&[(SCALAR, 40, "relu6")]),
    legacy(&[(SCALAR, 35, "leakyrelu")], rule!(scalar activation::leak)),
    Op::new(&["thresholdedrelu"], activation::thresholded_relu),
    Op::new(&["prelu"], activation::prelu),
    Op::new(&["crelu"], activation::crelu),
    Op::new(&["clipbyvalue", "ClipByValue"], activation::clip_by_value),

    legacy(&[(SCALAR, 0, "add_scalar")], rule!(scalar add)),
    legacy(&[(SCALAR, 1, "sub_scalar")], rule!(scalar subtract)),
    legacy(&[(SCALAR, 2, "mul_scalar")], rule!(scalar multiply)),
    legacy(&[(SCALAR, 3, "div_scalar")], rule!(scalar divide)),
    legacy(&[(SCALAR, 4, "rdiv_scalar")], rule!(scalar reversed divide)),
    legacy(&[(SCALAR, 5, "rsub_scalar")], rule!(scalar reversed subtract)),
    legacy(&[(SCALAR, 6, "max_scalar")], rule!(scalar binary::maximum)),
    legacy(&[(SCALAR, 13, "scalar_min")], rule!(scalar binary::minimum)),
    legacy(&[(SCALAR, 14, "set_scalar")], rule!(scalar passing::second)),
    legacy(&[(SCALAR, 18, "fmod_scalar")], rule!(scalar division::remainder)),
    legacy(&[(SCALAR, 31, "pow")], rule!(scalar division::power)),
    legacy(&[(SCALAR, 41, "step")], rule!(scalar reversed logic::less)),

    Op::new(&["add"], rule!(two add)),
    Op::new(&["subtract", "sub", "Sub"], rule!(two subtract)),
    Op::new(&["reversesubtract", "RSub"], rule!(two reversed subtract)),
    Op::new(&["multiply", "Mul"], rule!(two multiply)),
    Op::new(&["divide", "Div"], rule!(two divide)),
    Op::new(&["realdiv", "RealDiv"], rule!(two divide)),
    Op::new(&["reversedivide", "RDiv"], rule!(two reversed divide)),
    Op::new(&["floordiv"], rule!(two division::floor_divide)),
    Op::new(&["floormod"], rule!(two division::floor_modulo)),
    Op::new(&["mod"], rule!(two division::modulo)),
    Op::new(&["Pow"], rule!(two division::power)),
    Op::new(&["maximum"], rule!(two binary::maximum)),
    Op::new(&["minimum"], rule!(two binary::minimum)),
    Op::new(&["squaredsubtract", "squareddifference"], rule!(two squared_difference)),
    Op::new(&["mergeadd", "add_n", "mergesum"], binary::add_all),

    Op::new(&["equals", "equal"], rule!(two logic::equal)).yielding(BOOL),
    Op::new(&["not_equals"], rule!(two logic::unequal)).yielding(BOOL),
    Op::new(&["less"], rule!(two logic::less)).yielding(BOOL),
    Op::new(&["less_equal"], rule!(two logic::at_most)).yielding(BOOL),
    Op::new(&["greater"], rule!(two reversed logic::less)).yielding(BOOL),
    Op::new(&["greater_equal"], rule!(two reversed logic::at_most)).yielding(BOOL),
    legacy(&[(SCALAR_TEST, 0, "equals_scalar")], rule!(scalar logic::equal)).yielding(BOOL),
    legacy(&[(SCALAR_TEST, 6, "notequals_scalar")], rule!(scalar logic::unequal)).yielding(BOOL),
    legacy(&[(SCALAR_TEST, 2, "lessthan_scalar")], rule!(scalar logic::less)).yielding(BOOL),
    legacy(&[(SCALAR_TEST, 11, "lessthanorequal_scalar")], rule!(scalar logic::at_most))
        .yielding(BOOL),
    legacy(&[(SCALAR_TEST, 1, "greaterthan_scalar")], rule!(scalar reversed logic::less))
        .yielding(BOOL),
    legacy(&[(SCALAR_TEST, 4, "greaterthanorequal_scalar")], rule!(scalar reversed logic::at_most))
        .yielding(BOOL),
    legacy(&[(TEST, 1, "isinf")], rule!(one logic::is_infinite)).yielding(BOOL),
    legacy(&[(TEST, 2, "isnan")], rule!(one logic::is_nan)).yielding(BOOL),
    legacy(&[(TEST, 3, "isfinite")], rule!(one logic::is_finite)).yielding(BOOL),
    legacy(&[(TEST, 7, "bool_not")], logic::not_or_and).yielding(BOOL),
    legacy(&[(TEST, 7, "and"), (PAIR_TEST, 7, "and")], rule!(two logic::and)).yielding(BOOL),
    legacy(&[(TEST, 8, "or"), (PAIR_TEST, 8, "or")], rule!(two logic::or)).yielding(BOOL),
    legacy(&[(TEST, 9, "xor"), (PAIR_TEST, 9, "xor")], rule!(two logic::xor)).yielding(BOOL),
    Op::new(&["boolean_not"], rule!(one logic::not)).yielding(BOOL),
    Op::new(&["boolean_and"], rule!(two logic::and)),
    Op::new(&["boolean_or"], rule!(two logic::or)),
    Op::new(&["boolean_xor"], rule!(two logic::xor)),

    Op::new(&["select"], choice::select).yielding(Yields::Input(1)),
    Op::new(&["Where"], choice::select_or_locate).yielding(Computed(choice::where_dtype)),

    Op::new(&["identity", "linear"], passing::identity).taking_strings(),
    Op::new(&["stop_gradient"], passing::identity).taking_strings(),
    Op::new(&["identity_n"], passing::identity_n).yielding(Mirrored).taking_strings(),
    Op::new(&["assign", "set", "copy"], rule!(two passing::second)),
    Op::new(&["cast", "Cast"], passing::cast).yielding(Computed(passing::cast_dtype)),
    Op::new(&["noop"], passing::noop).yielding(BOOL).taking_strings(),
    Op::new(&["Assert"], passing::assert).yielding(BOOL).taking_strings(),
];
