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
    for (to, from) in to.iter_mut().zip(from) {
        *to = *from;
    }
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
