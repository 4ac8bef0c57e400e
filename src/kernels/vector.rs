//! Rows of `f32` in explicit vectors, for hosts. Multiplies and adds are fused where they can be.

use core::f32::consts::LOG2_E;

use bytemuck::{cast, cast_slice, cast_slice_mut, pod_read_unaligned};
use pulp::Simd;

use super::{
    Number,
    single::{EXP_TAIL, FRACTION_BITS, LN_2_HIGH, LN_2_LOW, ROUNDER},
};

/// The lanes of the widest vector, and so the shortest [`Row`].
pub(crate) const MAX_LANES: usize = 16;

/// Sums are taken over pieces of so many vectors, which keeps the rounding error of long ones small.
const PIECE: usize = 128;

/// A run as whole vectors. Its last one ends where the run does, so it may overlap the one before.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a, S: Simd> {
    simd: S,
    pub body: &'a [S::f32s],
    pub last: S::f32s,
    /// How many elements are in `last` alone.
    rest: usize,
}

impl<'a, S: Simd> Row<'a, S> {
    const LANES: usize = size_of::<S::f32s>() / size_of::<f32>();

    /// # Panics
    /// If the run is shorter than a vector.
    #[inline(always)]
    pub fn new(simd: S, run: &'a [f32]) -> Self {
        let last = pod_read_unaligned(cast_slice(&run[run.len() - Self::LANES..]));
        let (body, rest) = S::as_simd_f32s(&run[..run.len() - 1]);
        Self { simd, body, last, rest: rest.len() + 1 }
    }

    /// The greatest element, or anything if there is a NaN.
    #[inline(always)]
    pub fn largest(self) -> f32 {
        let (pairs, odd) = self.body.as_chunks::<2>();
        let mut best = [self.last, odd.first().copied().unwrap_or(self.last)];
        for pair in pairs {
            best = [self.simd.max_f32s(best[0], pair[0]), self.simd.max_f32s(best[1], pair[1])];
        }
        self.simd.reduce_max_f32s(self.simd.max_f32s(best[0], best[1]))
    }

    /// The sum of `term` of each element.
    #[inline(always)]
    pub fn sum_of(self, term: impl Fn(S::f32s) -> S::f32s) -> f32 {
        let [sum] = self.sums_of(
            #[inline(always)]
            |vector| [term(vector)],
        );
        sum
    }

    /// Several such sums in one pass.
    #[inline(always)]
    pub fn sums_of<const N: usize>(self, terms: impl Fn(S::f32s) -> [S::f32s; N]) -> [f32; N] {
        static MASKS: [[u32; MAX_LANES]; 2] = [[0; MAX_LANES], [u32::MAX; MAX_LANES]];
        let Self { simd, mut body, last, rest } = self;
        let mask = &MASKS.as_flattened()[MAX_LANES + rest - Self::LANES..][..Self::LANES];
        let (mut sums, mut totals, mut lost) = (terms(last), [0.; N], [0.; N]);
        for sum in &mut sums {
            *sum = cast(simd.and_u32s(cast(*sum), pod_read_unaligned(cast_slice(mask))));
        }
        loop {
            let (piece, later) = body.split_at(body.len().min(PIECE));
            for &vector in piece {
                let terms = terms(vector);
                for index in 0..N {
                    sums[index] = simd.add_f32s(sums[index], terms[index]);
                }
            }
            for index in 0..N {
                let sum = lost[index] + simd.reduce_sum_f32s(sums[index]);
                match later {
                    [] => totals[index] += sum,
                    _ => lost[index] = sum.carry_into(&mut totals[index]),
                }
            }
            if later.is_empty() {
                return totals;
            }
            (body, sums) = (later, [simd.splat_f32s(0.); N]);
        }
    }

    /// Writes `f` of each element into a run as long.
    #[inline(always)]
    pub fn map_into(self, out: &mut [f32], f: impl Fn(S::f32s) -> S::f32s) {
        for (to, &from) in S::as_mut_simd_f32s(out).0.iter_mut().zip(self.body) {
            *to = f(from);
        }
        store_last::<S>(out, f(self.last));
    }
}

/// Overwrites the end of a run.
#[inline(always)]
pub(crate) fn store_last<S: Simd>(run: &mut [f32], vector: S::f32s) {
    let start = run.len() - Row::<S>::LANES;
    cast_slice_mut::<f32, u8>(&mut run[start..]).copy_from_slice(bytemuck::bytes_of(&vector));
}

/// Multiplies a run that is at least a vector long.
#[inline(always)]
pub(crate) fn scale<S: Simd>(simd: S, run: &mut [f32], factor: f32) {
    let (factor, last, len) = (simd.splat_f32s(factor), Row::new(simd, run).last, run.len());
    for vector in S::as_mut_simd_f32s(&mut run[..len - 1]).0 {
        *vector = simd.mul_f32s(*vector, factor);
    }
    store_last::<S>(run, simd.mul_f32s(last, factor));
}

/// As [`Float::exp_of_nonpositive`](super::Float::exp_of_nonpositive), but for its last bits.
#[inline(always)]
pub(crate) fn exp_of_nonpositive<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let floor = simd.splat_f32s(-88.);
    let x = simd.select_f32s(simd.less_than_f32s(x, floor), floor, x);
    // With the exponent's bias in the rounder, the low bits of the sum are those of 2ⁿ.
    let rounder = simd.splat_f32s(ROUNDER + 127.);
    let shifted = simd.mul_add_e_f32s(x, simd.splat_f32s(LOG2_E), rounder);
    let n = simd.sub_f32s(shifted, rounder);
    let r = simd.mul_add_e_f32s(n, simd.splat_f32s(-LN_2_HIGH), x);
    let r = simd.mul_add_e_f32s(n, simd.splat_f32s(-LN_2_LOW), r);
    let [highest, a, b, c, d] = EXP_TAIL;
    let mut power = simd.splat_f32s(highest);
    for coefficient in [a, b, c, d, 1., 1.] {
        power = simd.mul_add_e_f32s(power, r, simd.splat_f32s(coefficient));
    }
    let two_to_n = simd.wrapping_dyn_shl_u32s(cast(shifted), simd.splat_u32s(FRACTION_BITS));
    simd.mul_f32s(power, cast(two_to_n))
}

/// Every one that this processor has.
#[cfg(test)]
pub(crate) fn instruction_sets() -> impl Iterator<Item = pulp::Arch> {
    use pulp::Arch;
    let between = core::cfg_select! {
        any(target_arch = "x86", target_arch = "x86_64") => pulp::x86::V3::try_new().map(Arch::V3),
        _ => None,
    };
    [Arch::Scalar, Arch::new()].into_iter().chain(between)
}

/// Otherwise the kernels' tests would pass on Arm without running a NEON instruction.
#[cfg(target_arch = "aarch64")]
#[test]
fn neon_is_among_the_instruction_sets() {
    assert!(instruction_sets().any(|arch| matches!(arch, pulp::Arch::Neon(_))));
}
