//! The few types that kernels compute in.
//!
//! Arrays of other dtypes are converted on the way in and out. The half types are computed as
//! `f32` and rounded once; narrow integers are computed wide and wrap when they are narrowed.

use crate::DType;

/// Evaluates an expression with a name bound to `f64` for that dtype, and else to `f32`.
macro_rules! with_float {
    ($dtype:expr, $T:ident => $body:expr) => {
        if $dtype == $crate::DType::F64 {
            type $T = f64;
            $body
        } else {
            type $T = f32;
            $body
        }
    };
}

/// Evaluates an expression with a name bound to the one of `f32`, `f64`, `i32`, `i64` and `u64`
/// that holds every value of a dtype.
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_number!(@arms $dtype, $T, $body,
            F64 => f64, F32 | F16 | BF16 => f32, I64 | U32 => i64, U64 => u64)
    };
    (@arms $dtype:expr, $T:ident, $body:expr, $($($variant:ident)|+ => $type:ty),*) => {
        match $dtype {
            $($($crate::DType::$variant)|+ => {
                type $T = $type;
                $body
            })*
            _ => {
                type $T = i32;
                $body
            }
        }
    };
}

pub(crate) fn is_float(dtype: DType) -> bool {
    matches!(dtype, DType::F16 | DType::BF16 | DType::F32 | DType::F64)
}

pub(crate) fn is_integer(dtype: DType) -> bool {
    use DType::*;
    matches!(dtype, I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64)
}

/// The dtype in which operands of two dtypes meet. As in C, a float outranks any integer.
pub(crate) fn common(left: DType, right: DType) -> DType {
    use DType::*;
    let either = |dtype| left == dtype || right == dtype;
    match () {
        _ if left == right => left,
        _ if either(F64) => F64,
        _ if is_float(left) || is_float(right) => F32,
        _ if either(U64) => U64,
        _ if either(I64) || either(U32) => I64,
        _ => I32,
    }
}

/// The float type that holds the values of a dtype best.
pub(crate) fn precise(dtype: DType) -> DType {
    use DType::*;
    if matches!(dtype, F64 | I32 | I64 | U32 | U64) { F64 } else { F32 }
}
