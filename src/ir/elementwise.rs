//! Ops that work on each element by itself.

use bytemuck::Pod;

use super::{
    Dims, Element, Frame, OpFault, Operand, Operation,
    operand::{count, push, shared_dtype, stretched},
    operation::{no_parameters, parameters},
};
use crate::{
    DType,
    kernels::{
        Number,
        functions::Integer,
        runs::{copy, divide, part, rows_mut},
        walk::{Walk, advance},
    },
    match_dtype,
};

parameters! {
    /// A function of each element of one input.
    pub enum Unary {
        /// The magnitude. Integers wrap, here and below.
        Abs = 0,
        /// `-x`.
        Negate = 1,
        /// -1, 0 or 1, and NaN for NaN.
        Sign = 2,
        /// `x²`.
        Square = 3,
        /// `x³`.
        Cube = 4,
        /// Rounds down. From here on, only floats are taken.
        Floor = 5,
        /// Rounds up.
        Ceil = 6,
        /// Rounds halves away from zero.
        Round = 7,
        /// `√x`.
        Sqrt = 8,
        /// `1 / √x`.
        InverseSqrt = 9,
        /// `eˣ`.
        Exp = 10,
        /// `eˣ - 1`.
        ExpM1 = 11,
        /// The natural logarithm.
        Ln = 12,
        /// `ln(1 + x)`.
        Ln1p = 13,
        /// The sine.
        Sin = 14,
        /// The cosine.
        Cos = 15,
        /// The tangent.
        Tan = 16,
        /// The error function.
        Erf = 17,
        /// `1 - erf(x)`.
        Erfc = 18,
        /// The hyperbolic tangent.
        Tanh = 19,
        /// `σ(x)`, which is `1 / (1 + e⁻ˣ)`.
        Sigmoid = 20,
        /// `ln σ(x)`.
        LogSigmoid = 21,
        /// `0.2x + 0.5`, kept between 0 and 1.
        HardSigmoid = 22,
        /// `x` times `(x + 3) / 6`, which is kept between 0 and 1.
        HardSwish = 23,
        /// `ln(1 + eˣ)`.
        Softplus = 24,
        /// `x / (1 + |x|)`.
        Softsign = 25,
        /// The scaled exponential linear unit.
        Selu = 26,
        /// `x·σ(x)`.
        Swish = 27,
        /// `x·σ(1.702x)`.
        SigmoidGelu = 28,
        /// `x·(1 + tanh(√(2/π)·(x + (0.044715x)³))) / 2`.
        CubedTermGelu = 29,
        /// `x·(1 + erf(x / √2)) / 2`.
        Gelu = 70,
        /// `x·(1 + tanh(√(2/π)·(x + 0.044715x³))) / 2`.
        TanhGelu = 71,
        /// `x·tanh(softplus(x))`.
        Mish = 30,
        /// The inverse sine.
        Asin = 50,
        /// The inverse cosine.
        Acos = 51,
        /// The inverse tangent.
        Atan = 52,
        /// The hyperbolic sine.
        Sinh = 53,
        /// The hyperbolic cosine.
        Cosh = 54,
        /// The inverse hyperbolic sine.
        Asinh = 55,
        /// The inverse hyperbolic cosine.
        Acosh = 56,
        /// The inverse hyperbolic tangent.
        Atanh = 57,
        /// Rounds halves to the even neighbour.
        RoundEven = 58,
        /// Whether it is NaN.
        IsNan = 31,
        /// Whether it is infinite.
        IsInfinite = 32,
        /// Whether it is neither.
        IsFinite = 33,
        /// The opposite of a bool.
        Not = 34,
        /// An integer with each bit flipped.
        BitNot = 59,
    }
}

parameters! {
    /// A function of each pair of elements of two inputs, which have one dtype and are broadcast.
    pub enum Binary {
        /// `x + y`. Integers wrap, here and below.
        Add = 0,
        /// `x - y`.
        Subtract = 1,
        /// `x·y`.
        Multiply = 2,
        /// `(x - y)²`.
        SquaredDifference = 3,
        /// The greater, or NaN if either is.
        Maximum = 4,
        /// The lesser, or NaN if either is.
        Minimum = 5,
        /// `y·x` where `x` is below zero, and else `x`.
        Leak = 6,
        /// `x` where it is above `y`, and else 0.
        Threshold = 7,
        /// `y·(eˣ - 1)` where `x` is below zero, and else `x`. It takes floats.
        Elu = 8,
        /// `x / y`. Integers are truncated, and fail on a divisor of 0.
        Divide = 9,
        /// The remainder that has the sign of `x`.
        Remainder = 10,
        /// The remainder that has the sign of `y`.
        Modulo = 11,
        /// `x` to the power of `y`.
        Power = 12,
        /// `x == y`.
        Equal = 13,
        /// `x != y`.
        Unequal = 14,
        /// `x < y`.
        Less = 15,
        /// `x <= y`.
        AtMost = 16,
        /// Whether both bools are true.
        And = 17,
        /// Whether either is.
        Or = 18,
        /// Whether exactly one is.
        Xor = 19,
        /// The bits that both integers have.
        BitAnd = 30,
        /// The bits that either has.
        BitOr = 31,
        /// The bits that exactly one has.
        BitXor = 32,
        /// The integer `x` with its bits moved up by `y` places. A negative `y` moves them all out.
        ShiftLeft = 33,
        /// The same downwards, with the sign kept.
        ShiftRight = 34,
        /// The angle whose tangent is `x / y`, from -π to π. It takes floats.
        Atan2 = 35,
    }
}

parameters! {
    /// Keeps each element of an `f32` input between two bounds. NaN stays NaN.
    pub struct Clamp {
        /// What lesser elements become.
        pub low: f32,
        /// What greater elements become.
        pub high: f32,
    }
}

no_parameters! {
    /// Of inputs `a`, `b` and a condition, all broadcast: `a` where the bool is true, and else `b`.
    pub struct Select;
}

parameters! {
    /// [Converts](Element::cast) each element.
    pub struct Cast {
        /// The dtype of the result.
        pub to: DType,
    }
}

/// The shape rule of an op whose result is like its one input.
pub(super) fn like_input(inputs: &[Operand<'_>], dims: &mut Dims) -> Result<DType, OpFault> {
    let [x] = inputs else { return Err(OpFault::Malformed) };
    push(dims, x.dims).map(|()| x.dtype)
}

/// Appends the dims that NumPy's rules stretch the inputs to.
pub(crate) fn broadcast(inputs: &[Operand<'_>], dims: &mut Dims) -> Result<(), OpFault> {
    for from_end in (0..inputs.iter().fold(0, |rank, input| input.dims.len().max(rank))).rev() {
        let mut own = inputs.iter().filter_map(|input| input.dims.iter().nth_back(from_end));
        let dim = own.try_fold(1, |dim, &own| stretched(dim, own));
        push(dims, &[dim.ok_or(OpFault::Shapes("dims that broadcast"))?])?;
    }
    Ok(())
}

/// The steps through dense inputs that are broadcast to `dims`.
pub(crate) fn broadcast_walk<const N: usize>(
    inputs: &[Operand<'_>],
    dims: &[i64],
) -> Result<Walk<N>, OpFault> {
    let mut walk = Walk::new();
    for (from_end, &dim) in dims.iter().rev().enumerate().rev() {
        let mut steps = [0; N];
        for (step, input) in steps.iter_mut().zip(inputs) {
            let axis = input.dims.len().checked_sub(from_end + 1);
            if let Some([2..=i64::MAX, finer @ ..]) = axis.and_then(|axis| input.dims.get(axis..)) {
                *step = count(finer);
            }
        }
        walk.nest(dim as usize, steps);
    }
    whole(walk)
}

/// Refuses a walk that lacks some of its axes.
pub(super) fn whole<const N: usize>(walk: Walk<N>) -> Result<Walk<N>, OpFault> {
    if walk.is_partial {
        Err(OpFault::Shapes("at most 8 axes that do not merge"))
    } else {
        Ok(walk)
    }
}

impl Unary {
    /// Whether it is defined for integers.
    pub fn takes_integers(self) -> bool {
        use Unary::*;
        matches!(self, Abs | Negate | Sign | Square | Cube | BitNot)
    }
}

impl Operation for Unary {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let is_test = matches!(self, Self::IsNan | Self::IsInfinite | Self::IsFinite);
        like_input(inputs, dims).map(|dtype| if is_test { DType::Bool } else { dtype })
    }
}

/// The kernel that applies `f`.
pub(super) fn map<A: Pod, T: Pod>(
    f: impl Fn(A) -> T,
) -> impl Fn(&Unary, Frame<'_, '_>) -> Result<(), OpFault> {
    move |_, frame| map_frame(frame, &f)
}

#[inline(always)]
pub(super) fn map_frame<A: Pod, T: Pod>(
    frame: Frame<'_, '_>,
    f: impl Fn(A) -> T,
) -> Result<(), OpFault> {
    let x = frame.input(0)?;
    frame.output()?.iter_mut().zip(x).for_each(|(y, &x)| *y = f(x));
    Ok(())
}

impl Operation for Binary {
    fn can_fail(&self, dtype: DType) -> bool {
        matches!(self, Self::Divide | Self::Remainder | Self::Modulo | Self::Power)
            && !matches!(dtype, DType::F16 | DType::BF16 | DType::F32 | DType::F64)
    }

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [_, _] = inputs else { return Err(OpFault::Malformed) };
        broadcast(inputs, dims)?;
        let is_test = matches!(self, Self::Equal | Self::Unequal | Self::Less | Self::AtMost);
        shared_dtype(inputs).map(|dtype| if is_test { DType::Bool } else { dtype })
    }
}

#[inline(always)]
pub(super) fn zip_frame<A: Pod, T: Pod>(
    frame: Frame<'_, '_>,
    mut f: impl FnMut(A, A) -> T,
) -> Result<(), OpFault> {
    let (x, y) = (frame.input::<A>(0)?, frame.input::<A>(1)?);
    let walk = broadcast_walk::<2>(frame.inputs, frame.dims())?;
    let [x_step, y_step] = walk.inner.steps;
    for (line, run) in rows_mut(frame.output()?, walk.inner.len).enumerate() {
        let [mut x_at, mut y_at] = walk.line([0; 2], line);
        if walk.inner.steps == [1, 1] {
            let pairs = part(x, x_at, run.len()).iter().zip(part(y, y_at, run.len()));
            run.iter_mut().zip(pairs).for_each(|(z, (&x, &y))| *z = f(x, y));
            continue;
        }
        for z in run {
            let (Some(&x), Some(&y)) = (x.get(x_at), y.get(y_at)) else { break };
            *z = f(x, y);
            (x_at, y_at) = (x_at + x_step, y_at + y_step);
        }
    }
    Ok(())
}

/// The kernel that applies `f`.
pub(super) fn zip<A: Pod, T: Pod>(
    f: impl Fn(A, A) -> T,
) -> impl Fn(&Binary, Frame<'_, '_>) -> Result<(), OpFault> {
    move |_, frame| zip_frame(frame, &f)
}

/// The kernel that applies `f`, and reports the first division by zero.
pub(super) fn try_zip<T: Integer>(
    f: fn(T, T) -> Result<T, T>,
) -> impl Fn(&Binary, Frame<'_, '_>) -> Result<(), OpFault> {
    move |_, frame| {
        let mut failed = None;
        zip_frame(frame, |x, y| {
            f(x, y).unwrap_or_else(|dividend| *failed.get_or_insert(dividend))
        })?;
        failed.map(T::into).map_or(Ok(()), |dividend: i128| {
            let (magnitude, is_negative) = (dividend.unsigned_abs() as u64, dividend < 0);
            Err(OpFault::DivisionByZero { magnitude, is_negative })
        })
    }
}

impl Clamp {
    /// No bounds.
    pub const NONE: Self = Self { low: f32::NEG_INFINITY, high: f32::INFINITY };

    /// The bounds, unless there are none.
    pub(crate) fn bounds<T: Element>(self) -> Option<[T; 2]> {
        (self != Self::NONE).then(|| [self.low.cast(), self.high.cast()])
    }

    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        match *self {
            Self { low, high: f32::INFINITY } => {
                map_frame(frame, |x: f32| if x < low { low } else { x })
            }
            Self { low, high } => map_frame(frame, |x: f32| x.clamped(low, high)),
        }
    }
}

impl Operation for Clamp {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        match like_input(inputs, dims)? {
            DType::F32 => Ok(DType::F32),
            found => Err(OpFault::DType { expected: "float32", found }),
        }
    }
}

impl Operation for Select {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let &[a, b, condition] = inputs else { return Err(OpFault::Malformed) };
        if condition.dtype != DType::Bool {
            return Err(OpFault::DType {
                expected: "a condition of bools",
                found: condition.dtype,
            });
        }
        broadcast(inputs, dims)?;
        shared_dtype(&[a, b])
    }
}

impl Select {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let [a, b, conditions] = frame.inputs else { return Err(OpFault::Malformed) };
        let walk = broadcast_walk::<3>(frame.inputs, frame.dims())?;
        let (size, y) = (a.dtype.size(), frame.output::<u8>()?);
        let (line_len, _) = divide(y.len(), walk.lines());
        for (line, run) in rows_mut(y, line_len).enumerate() {
            let mut at = walk.line([0; 3], line);
            for y in rows_mut(run, size) {
                let (from, place) = match conditions.bytes.get(at[2]) {
                    Some(1..) => (a, at[0]),
                    _ => (b, at[1]),
                };
                copy(y, part(from.bytes, place * size, size));
                at = advance(at, walk.inner.steps, 1);
            }
        }
        Ok(())
    }
}

impl Operation for Cast {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        match self.to {
            found @ (DType::Utf8 | DType::Utf16 | DType::Utf32) => {
                Err(OpFault::DType { expected: "a dtype other than a string", found })
            }
            to => like_input(inputs, dims).map(|_| to),
        }
    }
}

impl Cast {
    pub(super) fn run<A: Element + Pod>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        match_dtype!(self.to, number T => map_frame(frame, A::cast::<T>),
            _ => map_frame(frame, |x: A| u8::from(x.cast::<bool>())))
    }
}
