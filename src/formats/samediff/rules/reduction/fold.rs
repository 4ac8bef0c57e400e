//! Sums, products, extremes, norms and counts.

use core::marker::PhantomData;

use super::Reduction;
use crate::{
    DType,
    array::engine::{Cost, Reducer},
    formats::samediff::rules::elementwise::{constant, magnitude, square},
    kernels::Number,
    ops::{OpError, Program, Tensor, program::Role, working::common},
};

macro_rules! folds {
    ($($name:ident: $Reducer:ident, $identity:ident, $combine:ident $(, $carry:ident)?;)*) => {$(
        struct $Reducer<T>(PhantomData<T>);

        impl<T: Number> Reducer for $Reducer<T> {
            type Input = T;
            type Partial = T;
            type Output = T;

            #[inline(always)]
            fn identity(&self) -> T {
                T::$identity
            }

            #[inline(always)]
            fn lift(&self, element: T) -> T {
                element
            }

            #[inline(always)]
            fn combine(&self, left: T, right: T) -> T {
                left.$combine(right)
            }

            #[inline(always)]
            fn finish(&self, partial: T) -> T {
                partial
            }

            $(
                #[inline(always)]
                fn carry(&self, total: &mut T, partial: T) -> T {
                    partial.$carry(total)
                }
            )?
        }

        pub(crate) fn $name(
            program: &mut Program<'_>,
            of: Reduction<'_>,
        ) -> Result<Tensor, OpError> {
            let folded = with_number!(of.x.dtype(),
                T => program.reduce(of.x, of.axes, Cost::Light, $Reducer::<T>(PhantomData))?);
            of.shaped(program, &folded)
        }
    )*};
}

folds! {
    sum: Sum, ZERO, plus, carry_into;
    product: Product, ONE, times;
    fold_largest: Largest, LOWEST, larger;
    fold_smallest: Smallest, HIGHEST, smaller;
}

// The extreme of no elements is the far end of the input's own dtype, not of its working type.

pub(super) fn largest(program: &mut Program<'_>, of: Reduction<'_>) -> Result<Tensor, OpError> {
    let lowest = if of.x.dtype() == DType::Bool { 0. } else { f64::NEG_INFINITY };
    match of.x.is_empty() {
        true => constant(program, lowest, of.x.dtype())?.broadcast(&of.dims()),
        false => fold_largest(program, of),
    }
}

pub(super) fn smallest(program: &mut Program<'_>, of: Reduction<'_>) -> Result<Tensor, OpError> {
    match of.x.is_empty() {
        true => constant(program, f64::INFINITY, of.x.dtype())?.broadcast(&of.dims()),
        false => fold_smallest(program, of),
    }
}

/// The tensor itself if it is of `f64`, and otherwise as `f32`.
pub(crate) fn as_float(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    program.cast(x, common(x.dtype(), DType::F32))
}

pub(super) fn sum_of_magnitudes(
    program: &mut Program<'_>,
    of: Reduction<'_>,
) -> Result<Tensor, OpError> {
    let x = &as_float(program, of.x).and_then(|x| magnitude(program, &x))?;
    sum(program, Reduction { x, ..of })
}

pub(super) fn sum_of_squares(
    program: &mut Program<'_>,
    of: Reduction<'_>,
) -> Result<Tensor, OpError> {
    let x = &as_float(program, of.x).and_then(|x| square(program, &x))?;
    sum(program, Reduction { x, ..of })
}

pub(super) fn largest_magnitude(
    program: &mut Program<'_>,
    of: Reduction<'_>,
) -> Result<Tensor, OpError> {
    if of.x.is_empty() {
        return sum_of_magnitudes(program, of);
    }
    let x = &as_float(program, of.x).and_then(|x| magnitude(program, &x))?;
    fold_largest(program, Reduction { x, ..of })
}

/// Counts the elements that are this bool.
struct Count(bool);

impl Reducer for Count {
    type Input = bool;
    type Partial = i64;
    type Output = i64;

    #[inline(always)]
    fn identity(&self) -> i64 {
        0
    }

    #[inline(always)]
    fn lift(&self, element: bool) -> i64 {
        i64::from(element == self.0)
    }

    #[inline(always)]
    fn combine(&self, left: i64, right: i64) -> i64 {
        left.plus(right)
    }

    #[inline(always)]
    fn finish(&self, partial: i64) -> i64 {
        partial
    }
}

pub(crate) fn count_nonzero(
    program: &mut Program<'_>,
    of: Reduction<'_>,
) -> Result<Tensor, OpError> {
    let counts = program.reduce(of.x, of.axes, Cost::Light, Count(true))?;
    of.shaped(program, &counts)
}

pub(super) fn all(program: &mut Program<'_>, of: Reduction<'_>) -> Result<Tensor, OpError> {
    let zeros = program.reduce(of.x, of.axes, Cost::Light, Count(false))?;
    let all = program.map(&zeros, (Cost::Light, Role::Other), |zeros: i64| zeros == 0)?;
    of.shaped(program, &all)
}
