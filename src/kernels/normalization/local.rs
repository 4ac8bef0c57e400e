//! Local response normalisation.

use crate::kernels::{
    Float,
    runs::{divide, rows, rows_mut},
};

/// Divides each element by `(bias + alpha·s)^beta`, where `s` sums the squares within `radius` of it
/// in its row.
pub(crate) struct Response<T> {
    /// At most the width of a row.
    pub radius: usize,
    pub bias: T,
    pub alpha: T,
    pub beta: T,
}

impl<T: Float> Response<T> {
    /// The scratch is as long as two rows.
    pub fn apply(&self, y: &mut [T], x: &[T], scratch: &mut [T]) {
        let (&Self { bias, alpha, beta, .. }, width) = (self, scratch.len() / 2);
        let Some((heads, tails)) = scratch.split_at_mut_checked(width) else { return };
        for (y, x) in rows_mut(y, width).zip(rows(x, width)) {
            self.sum_squares_nearby(y, x, [heads, tails]);
            for (y, &x) in y.iter_mut().zip(x) {
                // Any base to the power of 0 is 1, but the logarithm of 0 would make it NaN.
                let exponent = if beta == T::ZERO { beta } else { (bias + alpha * *y).ln() * beta };
                *y = x / exponent.exp();
            }
        }
    }

    /// Takes linear time, and never subtracts. With the row cut into blocks as long as a window, a
    /// window is the tail of one block and the head of the next.
    fn sum_squares_nearby(&self, sums: &mut [T], x: &[T], [heads, tails]: [&mut [T]; 2]) {
        let (radius, block) = (self.radius, 2 * self.radius + 1);
        let within = |place: usize| divide(place, block).1;
        let mut total = T::ZERO;
        for (place, (head, &x)) in heads.iter_mut().zip(x).enumerate() {
            total = x * x + if within(place) == 0 { T::ZERO } else { total };
            *head = total;
        }
        total = T::ZERO;
        for (place, (tail, &x)) in tails.iter_mut().zip(x).enumerate().rev() {
            total = x * x + if within(place + 1) == 0 { T::ZERO } else { total };
            *tail = total;
        }
        for (centre, sum) in sums.iter_mut().enumerate() {
            let (first, last) = (centre.saturating_sub(radius), (centre + radius).min(x.len() - 1));
            let (Some(&tail), Some(&head)) = (tails.get(first), heads.get(last)) else { return };
            *sum = match within(first) {
                0 => head,
                passed if passed + (last - first) < block => tail,
                _ => tail + head,
            };
        }
    }
}
