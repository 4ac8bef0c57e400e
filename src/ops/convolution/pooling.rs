//! The largest and the mean of each window.

use alloc::vec;

#[cfg(not(target_os = "none"))]
use super::stretches;
use super::{
    Outputs,
    geometry::{Channels, Geometry, Input},
    sweep::{Sweep, fold_channels},
};
use crate::{
    DType,
    array::{
        Element,
        engine::{self, vectorized},
    },
    match_dtype,
    ops::{Call, OpError, Program, Tensor, math::Number},
};

/// The running `f32` sum of a larger window could drift by more than one part in 100,000.
const MAX_SINGLE_TAPS: f64 = 1024.;

struct Pool {
    /// With its channels last.
    x: Tensor,
    geometry: Geometry,
    channels: Channels,
}

pub(super) fn max<const SPATIAL: usize>(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let pool = Pool::new(call, SPATIAL)?;
    let dtype = pool.x.dtype();
    with_number!(dtype, T => {
        let lowest: T = match_dtype!(dtype, integer Own => Own::MIN.cast(),
            _ => if dtype == DType::Bool { T::ZERO } else { T::LOWEST });
        pool.fold(program, lowest, T::larger, |_, _, _| {})
    })
}

pub(super) fn average<const SPATIAL: usize>(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let pool = Pool::new(call, SPATIAL)?;
    let counts_padding = match call.args.int_or(4 * SPATIAL + 1, 0) {
        divisor @ (0 | 1) => divisor == 1,
        other => return Err(OpError::argument("the divisor", other, "0 or 1")),
    };
    let is_narrow = matches!(pool.x.dtype(), DType::F32 | DType::F16 | DType::BF16);
    let is_short = crate::LEAN || Sweep::new(&pool.geometry).taps() <= MAX_SINGLE_TAPS;
    with_float!(if is_narrow && is_short { DType::F32 } else { DType::F64 }, T => {
        pool.fold(program, 0., T::plus, move |sweep, index, row: &mut [T]| {
            let windows = row.chunks_exact_mut(row.len() / sweep.width());
            for (sums, inside) in windows.zip(sweep.counts(index)) {
                let count = if counts_padding { sweep.taps() as T } else { inside.max(1) as T };
                sums.iter_mut().for_each(|sum| *sum /= count);
            }
        })
    })
}

impl Pool {
    fn new(call: &Call<'_>, spatial: usize) -> Result<Self, OpError> {
        let [x] = call.exactly()?;
        let channels = Channels::from_arg(call.args, 4 * spatial + 2);
        let x = channels.to_last(x, spatial)?;
        Ok(Self { geometry: Geometry::new(call.args, (&x, Input::Cells), None)?, x, channels })
    }

    /// Folds each window from `start`, and then gives each row with its index to `finish`.
    fn fold<T: Element>(
        &self,
        program: &mut Program<'_>,
        start: T,
        fold: impl Fn(T, T) -> T + Copy + Send + Sync + 'static,
        finish: impl Fn(&Sweep, usize, &mut [T]) + Send + Sync + 'static,
    ) -> Outputs {
        let (sweep, channels) = (Sweep::new(&self.geometry), self.x.dims()[self.x.rank() - 1]);
        let dims = self.geometry.dims(self.x.dims()[0], |axis| axis.windows, channels);
        let (channels, target) = (channels as usize, program.target());
        let mut step = program.step();
        let (x, y) = (step.read::<T>(&self.x)?, step.write::<T>(&dims)?);
        let [y] = step.run(move |io| {
            let (x, y, row_len) = (io.read(x), io.write(y), sweep.width() * channels);
            if x.is_empty() {
                y.fill(start);
                return Ok(());
            }
            let weight = sweep.weight(target, y.len());
            engine::share(y, row_len, weight, |first, rows| {
                #[cfg(not(target_os = "none"))]
                if const { matches!(T::DTYPE, DType::F32) }
                    && target.is_host()
                    && stretches::suit(&sweep, channels)
                {
                    for (index, row) in (first / row_len..).zip(rows.chunks_exact_mut(row_len)) {
                        stretches::fold_row(&sweep, (index, row), (x, channels), (start, fold));
                        finish(&sweep, index, row);
                    }
                    return;
                }
                vectorized(
                    #[inline(always)]
                    || {
                        for (index, row) in (first / row_len..).zip(rows.chunks_exact_mut(row_len))
                        {
                            row.fill(start);
                            sweep.for_each_line(
                                index,
                                #[inline(always)]
                                |line| {
                                    for (into, cell) in line.pairs((row, channels), (x, channels)) {
                                        fold_channels(into, cell, fold);
                                    }
                                },
                            );
                            finish(&sweep, index, row);
                        }
                    },
                );
            });
            Ok(())
        })?;
        Ok(vec![self.channels.restore(&y)?])
    }
}
