//! The elements that go into one result of a reduction, and what is made of them.

use core::cmp::Ordering;

use super::{Float, Number, sum_of, walk::Walk};

/// Elements that can be gone through more than once.
pub(crate) trait Terms<T: Copy>: Copy {
    fn count(self) -> usize;
    fn head(self) -> Option<T>;
    fn fold<A>(self, start: A, step: impl FnMut(A, T) -> A) -> A;

    /// The sum of `term` of each element. Its error does not grow with their number.
    fn total(self, term: impl Fn(T) -> T + Copy) -> T;
}

impl<T: Float> Terms<T> for &[T] {
    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn head(self) -> Option<T> {
        self.first().copied()
    }

    #[inline(always)]
    fn fold<A>(self, start: A, step: impl FnMut(A, T) -> A) -> A {
        self.iter().copied().fold(start, step)
    }

    #[inline(always)]
    fn total(self, term: impl Fn(T) -> T + Copy) -> T {
        sum_of(self, term)
    }
}

/// The elements that a walk meets, from the start of `memory` on.
#[derive(Clone, Copy)]
pub(crate) struct Fibre<'a, T> {
    pub memory: &'a [T],
    pub walk: &'a Walk<1>,
}

impl<T: Copy> Fibre<'_, T> {
    /// Folds the elements in row-major sequence.
    #[inline(always)]
    pub fn reduce<A>(self, mut folded: A, mut step: impl FnMut(A, T) -> A) -> A {
        let inner = self.walk.inner;
        for line in 0..self.walk.lines() {
            let [mut at] = if line == 0 { [0] } else { self.walk.line([0], line) };
            for _ in 0..inner.len {
                let Some(&element) = self.memory.get(at) else { break };
                folded = step(folded, element);
                at = at.wrapping_add(inner.steps[0]);
            }
        }
        folded
    }
}

impl<T: Number> Terms<T> for Fibre<'_, T> {
    fn count(self) -> usize {
        self.walk.len()
    }

    fn head(self) -> Option<T> {
        self.memory.first().copied()
    }

    #[inline(always)]
    fn fold<A>(self, start: A, step: impl FnMut(A, T) -> A) -> A {
        self.reduce(start, step)
    }

    #[inline(always)]
    fn total(self, term: impl Fn(T) -> T + Copy) -> T {
        let mut total = T::ZERO;
        self.reduce(T::ZERO, |lost, element| lost.plus(term(element)).carry_into(&mut total));
        total
    }
}

/// The place of the first or the last element that no other is `beyond`. NaN is beyond all numbers.
#[inline(always)]
pub(crate) fn place_of_extreme<T: Number>(
    terms: Fibre<'_, T>,
    beyond: Ordering,
    takes_last: bool,
) -> usize {
    let (mut best, mut best_place) = (terms.head().unwrap_or(T::ZERO), 0);
    terms.reduce(0, |place: usize, element| {
        let is_better = match element.partial_cmp(&best) {
            Some(Ordering::Equal) => takes_last,
            Some(order) => order == beyond,
            None => element.is_nan() && (takes_last || !best.is_nan()),
        };
        if is_better {
            (best, best_place) = (element, place);
        }
        place.wrapping_add(1)
    });
    best_place
}
