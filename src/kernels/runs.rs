//! Cutting, copying and dividing without the panic paths that the standard forms have.

/// The consecutive runs of `len` elements. There are none if `len` is 0.
#[inline(always)]
pub(crate) fn rows<T>(mut all: &[T], len: usize) -> impl Iterator<Item = &[T]> {
    core::iter::from_fn(
        #[inline(always)]
        move || {
            let (row, rest) = all.split_at_checked(len).filter(|_| len != 0)?;
            all = rest;
            Some(row)
        },
    )
}

/// As [`rows`], for writing.
#[inline(always)]
pub(crate) fn rows_mut<T>(mut all: &mut [T], len: usize) -> impl Iterator<Item = &mut [T]> {
    core::iter::from_fn(
        #[inline(always)]
        move || {
            let (row, rest) = core::mem::take(&mut all).split_at_mut_checked(len)?;
            all = rest;
            (len != 0).then_some(row)
        },
    )
}

/// The `len` elements from `start` on, or none if they are not all there.
#[inline(always)]
pub(crate) fn part<T>(all: &[T], start: usize, len: usize) -> &[T] {
    all.get(start..start.wrapping_add(len)).unwrap_or_default()
}

/// As [`part`], for writing.
#[inline(always)]
pub(crate) fn part_mut<T>(all: &mut [T], start: usize, len: usize) -> &mut [T] {
    all.get_mut(start..start.wrapping_add(len)).unwrap_or_default()
}

/// Copies as far as both runs go.
#[inline(always)]
pub(crate) fn copy<T: Copy>(to: &mut [T], from: &[T]) {
    match cfg!(target_os = "none") && size_of::<T>() == 1 {
        true => copy_by_words(to, from),
        false => copy_each(to, from),
    }
}

/// A build for size would move one byte at a time.
#[inline(never)]
fn copy_by_words<T: Copy>(to: &mut [T], from: &[T]) {
    let (mut to, mut from) = (to, from);
    while let Some((first, later)) = from.split_first_chunk::<8>()
        && to.len() >= first.len()
    {
        let Some((own, rest)) = core::mem::take(&mut to).split_first_chunk_mut() else { return };
        (*own, to, from) = (*first, rest, later);
    }
    copy_each(to, from);
}

#[inline(always)]
fn copy_each<T: Copy>(to: &mut [T], from: &[T]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = *from;
    }
}

/// Fills `to` with the elements of `from` that are `step` apart from `at` on, and says whether they
/// were all there. The step may wrap, to go backwards.
#[inline(never)]
pub(crate) fn copy_strided<T: Copy>(
    to: &mut [T],
    from: &[T],
    (mut at, step): (usize, usize),
) -> bool {
    let (quads, rest) = to.as_chunks_mut::<4>();
    // This is spelled out because a build for size would not unroll it.
    for [a, b, c, d] in quads {
        let mut next = |to: &mut T| {
            let element = from.get(at);
            at = at.wrapping_add(step);
            element.map(|&element| *to = element).is_some()
        };
        if !(next(a) && next(b) && next(c) && next(d)) {
            return false;
        }
    }
    for to in rest {
        let Some(&element) = from.get(at) else { return false };
        (*to, at) = (element, at.wrapping_add(step));
    }
    true
}

/// The quotient and the remainder, which are 0 for a divisor of 0.
#[inline(always)]
pub(crate) fn divide(dividend: usize, divisor: usize) -> (usize, usize) {
    match core::num::NonZero::new(divisor) {
        Some(divisor) => (dividend / divisor, dividend % divisor),
        None => (0, 0),
    }
}

/// The quotient rounded up, which is 0 for a divisor of 0.
#[inline(always)]
pub(crate) fn divide_up(dividend: usize, divisor: usize) -> usize {
    let (quotient, remainder) = divide(dividend, divisor);
    quotient + usize::from(remainder != 0)
}
