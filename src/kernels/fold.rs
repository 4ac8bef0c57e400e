//! Folding a run of floats in several lanes at once.

use super::Float;

/// Independent partial results: a vector register's worth.
const LANES: usize = 8;

/// Sums are taken over pieces of this length, which keeps the rounding error of long ones small.
const PIECE: usize = 2048;

#[inline(always)]
fn fold<T: Float>(run: &[T], start: T, lift: impl Fn(T) -> T, join: impl Fn(T, T) -> T) -> T {
    let (chunks, rest) = run.as_chunks::<LANES>();
    let mut total = start;
    if !chunks.is_empty() {
        let (mut even, mut odd) = ([start; LANES], [start; LANES]);
        if cfg!(target_os = "none") {
            // The same sums in the same order, from a third of the code.
            let (mut own, mut other) = (&mut even, &mut odd);
            for chunk in chunks {
                absorb(own, chunk, &lift, &join);
                (own, other) = (other, own);
            }
        } else {
            let (pairs, last) = chunks.as_chunks::<2>();
            for [first, second] in pairs {
                absorb(&mut even, first, &lift, &join);
                absorb(&mut odd, second, &lift, &join);
            }
            if let [last] = last {
                absorb(&mut even, last, &lift, &join);
            }
        }
        absorb(&mut even, &odd, &|lane| lane, &join);
        // If the compiler sees how the lanes are joined, it narrows the loop above to suit that.
        let [a, b, c, d, e, f, g, h] = core::hint::black_box(even);
        total = join(join(join(a, e), join(c, g)), join(join(b, f), join(d, h)));
    }
    for &element in rest {
        total = join(total, lift(element));
    }
    total
}

#[inline(always)]
fn absorb<T: Float>(
    lanes: &mut [T; LANES],
    chunk: &[T; LANES],
    lift: &impl Fn(T) -> T,
    join: &impl Fn(T, T) -> T,
) {
    for lane in 0..LANES {
        lanes[lane] = join(lanes[lane], lift(chunk[lane]));
    }
}

/// The sum of `term` of each element.
#[inline(always)]
pub(crate) fn sum_of<T: Float>(run: &[T], term: impl Fn(T) -> T + Copy) -> T {
    let (mut total, mut lost) = (T::ZERO, T::ZERO);
    for piece in run.chunks(PIECE) {
        lost = (lost + fold(piece, T::ZERO, term, T::plus)).carry_into(&mut total);
    }
    total
}

/// The greatest element that is not NaN.
#[inline(always)]
pub(crate) fn largest_of<T: Float>(run: &[T]) -> T {
    let larger = |best: T, next: T| if next > best { next } else { best };
    match cfg!(target_os = "none") {
        true => run.iter().copied().fold(T::LOWEST, larger),
        false => fold(run, T::LOWEST, |element| element, larger),
    }
}
