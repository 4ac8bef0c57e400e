//! Element-wise ops on the loop engine, which takes any strides and uses vectors and threads.

use alloc::vec::Vec;

use super::{Job, Perform, Performer, portable};
use crate::{
    DType,
    array::{Element, engine::Cost},
    ir::{Binary, Cast, Clamp, Operator, Select, Unary},
    kernels::{Float, Number, functions as f, walk::MAX_LEVELS, widest},
    ops::{
        OpError, Program, Tensor,
        program::{Activation, Role},
        working::is_float,
    },
};

const PLAIN: (Cost, Role) = (Cost::Light, Role::Other);

/// Maps each element, with a function that is inlined into the vector loop.
macro_rules! map {
    ($with:ident $T:ident: $function:expr) => {
        |_, program, job| $with!(job.inputs[0].dtype(), $T => {
            program.map(job.inputs[0], PLAIN, #[inline(always)] |x: $T| $function(x))
        })
    };
}

/// The same for a function that does much with each float. In `f32` it runs on the widest vectors,
/// and a plan can fuse it into a product.
macro_rules! transform {
    ($function:path) => {
        |_, program, job| {
            fn in_place(run: &mut [f32]) {
                widest(
                    #[inline(always)]
                    || {
                        for x in run {
                            *x = $function(*x);
                        }
                    },
                );
            }
            match job.dtype {
                DType::F64 => program.map(
                    job.inputs[0],
                    PLAIN,
                    #[inline(always)]
                    |x: f64| $function(x),
                ),
                _ => program.transform(job.inputs[0], in_place),
            }
        }
    };
}

/// The rarer functions share one loop, which calls them through a pointer.
macro_rules! call {
    ($function:path) => {
        |_, program, job| with_float!(job.dtype, T => {
            program.map(job.inputs[0], (Cost::Full, Role::Other), $function as fn(T) -> T)
        })
    };
}

/// Work on bits is rare enough to take the portable kernel.
macro_rules! bitwise {
    ($op:path) => {
        |_, program, job| match is_float(job.dtype) {
            true => Err(OpError::DType { expected: "integers", found: job.dtype }),
            false => of_integers($op.into(), program, job),
        }
    };
}

impl Perform for Unary {
    #[inline(always)]
    fn performer(&self) -> Performer<Self> {
        match self {
            Self::Abs => map!(with_number T: T::magnitude),
            Self::Negate => map!(with_number T: T::negated),
            Self::Sign => map!(with_number T: f::sign),
            Self::Square => map!(with_number T: f::square),
            Self::Cube => map!(with_number T: f::cube),
            Self::Floor => map!(with_float T: Float::floor),
            Self::Ceil => map!(with_float T: Float::ceil),
            Self::Round => map!(with_float T: f::round),
            Self::Sqrt => map!(with_float T: Float::sqrt),
            Self::InverseSqrt => map!(with_float T: f::inverse_sqrt),
            Self::Exp => transform!(Float::exp),
            Self::ExpM1 => transform!(Float::exp_m1),
            Self::Ln => transform!(Float::ln),
            Self::Ln1p => call!(f::ln_1p),
            Self::Sin => call!(f::sin),
            Self::Cos => call!(f::cos),
            Self::Tan => call!(f::tan),
            Self::Asin => call!(f::asin),
            Self::Acos => call!(f::acos),
            Self::Atan => call!(f::atan),
            Self::Sinh => call!(f::sinh),
            Self::Cosh => call!(f::cosh),
            Self::Asinh => call!(f::asinh),
            Self::Acosh => call!(f::acosh),
            Self::Atanh => call!(f::atanh),
            Self::RoundEven => call!(f::round_even),
            Self::Erf => transform!(Float::erf),
            Self::Erfc => call!(f::erfc),
            Self::Tanh => transform!(Float::tanh),
            Self::Sigmoid => transform!(Float::sigmoid),
            Self::LogSigmoid => transform!(f::log_sigmoid),
            Self::HardSigmoid => transform!(f::hard_sigmoid),
            Self::HardSwish => transform!(f::hard_swish),
            Self::Softplus => transform!(Float::softplus),
            Self::Softsign => transform!(f::softsign),
            Self::Selu => transform!(f::selu),
            Self::Swish => transform!(f::swish),
            Self::SigmoidGelu => transform!(f::sigmoid_gelu),
            Self::CubedTermGelu => transform!(f::tanh_gelu_of_cubed_term),
            #[cfg(not(target_os = "none"))]
            Self::Gelu => |_, program, job| match job.dtype {
                DType::F64 => program.map(job.inputs[0], PLAIN, f::gelu::<f64>),
                _ => program.transform(job.inputs[0], |run| {
                    crate::kernels::gelu::in_place(pulp::Arch::new(), run);
                }),
            },
            #[cfg(target_os = "none")]
            Self::Gelu => transform!(f::gelu),
            Self::TanhGelu => transform!(f::tanh_gelu),
            Self::Mish => transform!(f::mish),
            Self::IsNan => map!(with_float T: T::is_nan),
            Self::IsInfinite => map!(with_float T: T::is_infinite),
            Self::IsFinite => map!(with_float T: T::is_finite),
            Self::Not => |_, program, job| program.map(job.inputs[0], PLAIN, |x: bool| !x),
            Self::BitNot => bitwise!(Unary::BitNot),
        }
    }
}

macro_rules! zip {
    ($with:ident $T:ident, $role:ident: |$x:ident, $y:ident| $body:expr) => {
        |_, program: &mut Program<'_>, job: &Job<'_>| $with!(job.inputs[0].dtype(), $T => {
            let operands = [job.inputs[0], job.inputs[1]];
            program.zip(operands, (Cost::Light, Role::$role), #[inline(always)] |$x: $T, $y: $T| $body)
        })
    };
}

macro_rules! with_bool {
    ($dtype:expr, $T:ident => $body:expr) => {{
        type $T = bool;
        $body
    }};
}

/// Integers can fail at these, so they take the portable kernel.
macro_rules! division {
    ($op:ident, $cost:ident, $T:ident: $function:expr) => {
        |_, program, job| match is_float(job.dtype) {
            true => with_float!(job.dtype, $T => {
                program.zip([job.inputs[0], job.inputs[1]], (Cost::$cost, Role::Other), $function)
            }),
            false => of_integers(Binary::$op.into(), program, job),
        }
    };
}

impl Perform for Binary {
    #[inline(always)]
    fn performer(&self) -> Performer<Self> {
        match self {
            Self::Add => zip!(with_number T, Add: |x, y| x.plus(y)),
            Self::Subtract => zip!(with_number T, Other: |x, y| x.minus(y)),
            Self::Multiply => multiply,
            Self::SquaredDifference => {
                zip!(with_number T, Other: |x, y| f::squared_difference(x, y))
            }
            Self::Maximum => zip!(with_number T, Other: |x, y| x.larger(y)),
            Self::Minimum => zip!(with_number T, Other: |x, y| x.smaller(y)),
            Self::Leak => zip!(with_number T, Other: |x, y| f::leak(x, y)),
            Self::Threshold => zip!(with_number T, Other: |x, y| f::threshold(x, y)),
            Self::Elu => zip!(with_float T, Other: |x, y| f::elu(x, y)),
            Self::Divide => division!(Divide, Light, T: f::quotient::<T>),
            Self::Remainder => division!(Remainder, Full, T: f::remainder as fn(T, T) -> T),
            Self::Modulo => division!(Modulo, Full, T: f::modulo as fn(T, T) -> T),
            Self::Power => division!(Power, Full, T: f::power as fn(T, T) -> T),
            Self::Equal => zip!(with_number T, Other: |x, y| x == y),
            Self::Unequal => zip!(with_number T, Other: |x, y| x != y),
            Self::Less => zip!(with_number T, Other: |x, y| x < y),
            Self::AtMost => zip!(with_number T, Other: |x, y| x <= y),
            Self::And => zip!(with_bool T, Other: |x, y| x & y),
            Self::Or => zip!(with_bool T, Other: |x, y| x | y),
            Self::Xor => zip!(with_bool T, Other: |x, y| x ^ y),
            Self::BitAnd => bitwise!(Binary::BitAnd),
            Self::BitOr => bitwise!(Binary::BitOr),
            Self::BitXor => bitwise!(Binary::BitXor),
            Self::ShiftLeft => bitwise!(Binary::ShiftLeft),
            Self::ShiftRight => bitwise!(Binary::ShiftRight),
            Self::Atan2 => |_, program, job| {
                with_float!(job.dtype, T => {
                    let operands = [job.inputs[0], job.inputs[1]];
                    program.zip(operands, (Cost::Full, Role::Other), f::atan2 as fn(T, T) -> T)
                })
            },
        }
    }
}

/// A plan can fuse a known `f32` factor into a product.
fn multiply(op: &Binary, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
    if let [x, factor] = job.inputs
        && (job.dtype, factor.rank()) == (DType::F32, 0)
        && let Ok(factor) = factor.first::<f32>()
    {
        let role = Role::Activation(Activation::Scale(factor));
        return program.map(x, (Cost::Light, role), move |x: f32| x * factor);
    }
    let general: Performer<Binary> = zip!(with_number T, Other: |x, y| x.times(y));
    general(op, program, job)
}

#[cfg_attr(target_os = "none", inline(always))]
fn of_integers(op: Operator, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
    let operand = |&x: &&Tensor| {
        let x = if job.dims.len() > MAX_LEVELS { &x.broadcast(job.dims)? } else { x };
        program.cast(x, super::working(job.dtype))
    };
    let inputs = job.inputs.iter().map(operand).collect::<Result<Vec<_>, _>>()?;
    let operands: Vec<_> = inputs.iter().map(Tensor::unread_operand).collect();
    let job = Job { inputs: &inputs.iter().collect::<Vec<_>>(), operands: &operands, ..*job };
    Ok(portable::perform(op, program, &job)?.swap_remove(0))
}

impl Perform for Clamp {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        let Self { low, high } = *self;
        let role = Role::Activation(Activation::Clamp { low, high });
        program.map(
            job.inputs[0],
            (Cost::Light, role),
            #[inline(always)]
            move |x: f32| x.clamped(low, high),
        )
    }
}

impl Perform for Cast {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        program.cast(job.inputs[0], self.to)
    }
}

impl Perform for Select {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        with_number!(job.dtype, T => select::<T>(program, job))
    }
}

fn select<T: Element>(program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
    let [a, b, condition] = [0, 1, 2].map(|index| job.inputs[index].broadcast(job.dims));
    let mut step = program.step();
    step.cannot_fail();
    let (condition, y) = (step.read::<bool>(&condition?)?, step.write::<T>(job.dims)?);
    let (a, b) = (step.read::<T>(&a?)?, step.read::<T>(&b?)?);
    let [y] = step.run(move |io| {
        let alternatives = io.read(a).iter().zip(io.read(b));
        for ((y, &is_met), (&a, &b)) in
            io.write(y).iter_mut().zip(io.read(condition)).zip(alternatives)
        {
            *y = if is_met { a } else { b };
        }
        Ok(())
    })?;
    Ok(y)
}
