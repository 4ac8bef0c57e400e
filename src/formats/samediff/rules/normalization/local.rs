//! Local response normalisation.

use alloc::vec::Vec;

use crate::{
    kernels::Float,
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn local_response_norm(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x], args) = (call.exactly()?, call.args);
    let &[_, _, _, channels] = x.dims() else {
        return Err(OpError::shapes("an input of rank 4", [x]));
    };
    let radius = match args.int(0)? {
        radius @ ..0 => return Err(OpError::argument("the radius", radius, "at least 0")),
        radius => radius.min(channels) as usize,
    };
    let terms = [args.float(0)?, args.float(1)?, args.float(2)?];
    Ok(with_float!(x.dtype(), T => normalize::<T>(program, x, radius, terms.map(T::from_f64))?)
        .into())
}

fn normalize<T: Float>(
    program: &mut Program<'_>,
    x: &Tensor,
    radius: usize,
    [bias, alpha, beta]: [T; 3],
) -> Result<[Tensor; 1], OpError> {
    let channels = if x.is_empty() { 0 } else { x.dims()[3] };
    let mut step = program.step();
    let (y, x) = (step.write::<T>(x.dims())?, step.read::<T>(x)?);
    let (heads, tails) = (step.scratch::<T>(&[channels])?, step.scratch::<T>(&[channels])?);
    step.run(move |io| {
        let (heads, tails, width) = (io.write(heads), io.write(tails), channels as usize);
        for (y, x) in io.write(y).chunks_exact_mut(width).zip(io.read(x).chunks_exact(width)) {
            sum_squares_nearby(y, x, radius, [heads, tails]);
            for (y, &x) in y.iter_mut().zip(x) {
                // Any base to the power of 0 is 1, but the logarithm of 0 would make it NaN.
                let exponent = if beta == T::ZERO { beta } else { (bias + alpha * *y).ln() * beta };
                *y = x / exponent.exp();
            }
        }
        Ok(())
    })
}

/// Sums the squares within `radius` of each element, in linear time and without subtracting.
///
/// With the row cut into blocks as long as a window, a window is the tail of one block and the head
/// of the next.
fn sum_squares_nearby<T: Float>(
    sums: &mut [T],
    x: &[T],
    radius: usize,
    [heads, tails]: [&mut [T]; 2],
) {
    let block = 2 * radius + 1;
    for (x, (heads, tails)) in
        x.chunks(block).zip(heads.chunks_mut(block).zip(tails.chunks_mut(block)))
    {
        let accumulate = |total: T, (sum, &x): (&mut T, &T)| {
            *sum = total + x * x;
            *sum
        };
        heads.iter_mut().zip(x).fold(T::ZERO, accumulate);
        tails.iter_mut().zip(x).rev().fold(T::ZERO, accumulate);
    }
    for (centre, sum) in sums.iter_mut().enumerate() {
        let (first, last) = (centre.saturating_sub(radius), (centre + radius).min(x.len() - 1));
        *sum = match first % block {
            0 => heads[last],
            within if within + (last - first) < block => tails[first],
            _ => tails[first] + heads[last],
        };
    }
}
