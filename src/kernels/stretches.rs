//! Pooling `f32` on a host, with each window folded in registers, a vector of channels at a time.

use super::sweep::{MAX_TAPS, Stretch, Sweep};
use super::widest;

const NARROWEST: usize = 4;

pub(super) fn suit(sweep: &Sweep, channels: usize) -> bool {
    channels >= NARROWEST && sweep.taps() <= MAX_TAPS as f64
}

/// Folds each window of row `index` from `start`, in the order of its taps.
pub(super) fn fold_row<T: Copy>(
    sweep: &Sweep,
    (index, row): (usize, &mut [T]),
    (x, channels): (&[T], usize),
    (start, fold): (T, impl Fn(&mut T, T) + Copy),
) {
    sweep.for_each_stretch(index, channels, |stretch| {
        let out = &mut row[stretch.windows.start * channels..stretch.windows.end * channels];
        let (x, how) = ((x, channels), (start, fold));
        widest(
            #[inline(always)]
            || match channels {
                16.. => fold_stretch::<T, 16>(&stretch, out, x, how),
                8.. => fold_stretch::<T, 8>(&stretch, out, x, how),
                _ => fold_stretch::<T, NARROWEST>(&stretch, out, x, how),
            },
        );
    });
}

#[inline(always)]
fn fold_stretch<T: Copy, const LANES: usize>(
    stretch: &Stretch<'_>,
    out: &mut [T],
    (x, channels): (&[T], usize),
    (start, fold): (T, impl Fn(&mut T, T)),
) {
    let last_start = x.len().checked_sub(LANES).expect("a cell fills the lanes");
    for window in 0..stretch.windows.len() {
        let out = &mut out[window * channels..][..channels];
        for vector in 0..channels.div_ceil(LANES) {
            // The last vector overlaps the one before it.
            let channel = (vector * LANES).min(channels - LANES);
            let (mut folded, shift) = ([start; LANES], window * stretch.step + channel);
            for tap in stretch.taps {
                let at = tap + shift;
                assert!(at <= last_start);
                let cell: [T; LANES] = *x[at..].first_chunk().expect("just checked");
                for lane in 0..LANES {
                    fold(&mut folded[lane], cell[lane]);
                }
            }
            out[channel..][..LANES].copy_from_slice(&folded);
        }
    }
}
