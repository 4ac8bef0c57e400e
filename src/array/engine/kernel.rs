//! Functions of elements, turned into kernels over runs of bytes.
//!
//! Every unsafe block here rests on the dtype checks before it, and on what [`runs`] promises:
//! each run is aligned and made of whole elements of its own operand.

#![expect(unsafe_code)]

use core::mem::MaybeUninit;

use super::{
    Cost, Existing, Sink, Source,
    nest::LoopNest,
    operand::{elements, elements_mut},
    runs::{self, Access},
    threads, vectorized,
};
use crate::array::{ArrayError, Element};

/// Says that every element of a [`Sink`] now holds a valid value.
pub(crate) struct Written(pub(super) ());

/// Copies a broadcast source of the same dtype.
#[inline]
pub(crate) fn copy(target: Sink<'_>, source: Source<'_>) -> Result<Written, ArrayError> {
    source.layout.check_dtype(target.layout.dtype())?;
    runs::copy(target, source).map(Written)
}

/// Writes `f` of each element of a broadcast source.
#[inline]
pub(crate) fn map<A: Element, T: Element>(
    target: Sink<'_>,
    source: Source<'_>,
    cost: Cost,
    f: impl Fn(A) -> T + Sync,
) -> Result<Written, ArrayError> {
    source.layout.check_dtype(A::DTYPE)?;
    target.layout.check_dtype(T::DTYPE)?;
    runs::apply(target, &[source], Access::Write, cost, &|out, inputs| {
        // SAFETY: see the module; the output is not taken to be initialised.
        let (out, a) = unsafe { (elements_mut::<MaybeUninit<T>>(out), elements::<A>(inputs[0])) };
        vectorized(
            #[inline(always)]
            || map_run(out, a, &f),
        );
    })
    .map(Written)
}

/// Writes `f` of each pair of elements of two broadcast sources.
#[inline]
pub(crate) fn zip<A: Element, B: Element, T: Element>(
    target: Sink<'_>,
    sources: [Source<'_>; 2],
    cost: Cost,
    f: impl Fn(A, B) -> T + Sync,
) -> Result<Written, ArrayError> {
    sources[0].layout.check_dtype(A::DTYPE)?;
    sources[1].layout.check_dtype(B::DTYPE)?;
    target.layout.check_dtype(T::DTYPE)?;
    runs::apply(target, &sources, Access::Write, cost, &|out, inputs| {
        // SAFETY: see the module; the output is not taken to be initialised.
        let (out, a, b) = unsafe {
            (elements_mut::<MaybeUninit<T>>(out), elements(inputs[0]), elements(inputs[1]))
        };
        vectorized(
            #[inline(always)]
            || zip_run(out, a, b, &f),
        );
    })
    .map(Written)
}

/// Replaces each element with `f` of it and of a broadcast source's.
#[inline]
pub(crate) fn update<T: Element, A: Element>(
    Existing(target): Existing<'_>,
    source: Source<'_>,
    cost: Cost,
    f: impl Fn(T, A) -> T + Sync,
) -> Result<(), ArrayError> {
    target.layout.check_dtype(T::DTYPE)?;
    source.layout.check_dtype(A::DTYPE)?;
    runs::apply(target, &[source], Access::Update, cost, &|out, inputs| {
        // SAFETY: see the module; an updated run holds the existing target's values.
        let (out, a) = unsafe { (elements_mut::<T>(out), elements::<A>(inputs[0])) };
        vectorized(
            #[inline(always)]
            || update_run(out, a, &f),
        );
    })
}

/// Calls `fill` on runs that are consecutive in row-major sequence, with the place of the first.
pub(crate) fn fill_indexed<T: Element>(
    Existing(target): Existing<'_>,
    fill: impl Fn(u64, &mut [T]) + Sync,
) -> Result<(), ArrayError> {
    target.layout.check_dtype(T::DTYPE)?;
    // SAFETY: see the module; each run holds the existing target's values.
    runs::indexed(target, &|first, run| fill(first as u64, unsafe { elements_mut(run) }))
}

/// Runs `work` on about `parts` pieces of a nest, each with its piece of the target as elements.
pub(super) fn split<T: Element>(
    Existing(target): Existing<'_>,
    nest: &LoopNest,
    parts: usize,
    work: impl Fn(&LoopNest, &mut [T]) + Sync,
) -> Result<(), ArrayError> {
    target.layout.check_dtype(T::DTYPE)?;
    threads::split(nest, target.bytes, size_of::<T>(), parts, &|nest, out| {
        // SAFETY: the existing target's memory is cut between elements.
        work(nest, unsafe { elements_mut(out) });
    });
    Ok(())
}

// The loops are functions so that the compiler knows their slices do not overlap.

#[inline(always)]
fn map_run<A: Copy, T>(out: &mut [MaybeUninit<T>], a: &[A], f: &impl Fn(A) -> T) {
    for (out, &a) in out.iter_mut().zip(a) {
        out.write(f(a));
    }
}

#[inline(always)]
fn zip_run<A: Copy, B: Copy, T>(
    out: &mut [MaybeUninit<T>],
    a: &[A],
    b: &[B],
    f: &impl Fn(A, B) -> T,
) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        out.write(f(a, b));
    }
}

#[inline(always)]
fn update_run<T: Copy, A: Copy>(out: &mut [T], a: &[A], f: &impl Fn(T, A) -> T) {
    for (out, &a) in out.iter_mut().zip(a) {
        *out = f(*out, a);
    }
}
