//! The functions that turn a state and an index into random bits.

use super::cpu::vectorized;

/// How a [`Generator`](super::Generator) turns its state and an index into bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Algorithm {
    /// Philox4x32-10, keyed by the root, over the index and the node. Its `f64` draws have 52
    /// random bits, and its ranges never leave their bounds.
    #[default]
    Philox,
    /// The generator of released libnd4j, bit for bit, for reproducing its results. It is weak:
    /// low bits are biased, nearby roots share output, and `f64` draws have 23 random bits.
    Libnd4j,
}

/// The 64 random bits at one index, from which a draw of any type is cut.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    pub(super) algorithm: Algorithm,
    pub(super) wide: u64,
}

impl Bits {
    /// The 32-bit draw.
    #[inline(always)]
    pub(super) fn narrow(self) -> u32 {
        let shift = match self.algorithm {
            Algorithm::Philox => 0,
            Algorithm::Libnd4j => 32,
        };
        low(self.wide >> shift)
    }
}

impl Algorithm {
    #[inline(always)]
    pub(super) fn mix(self, root: u64, node: u64, index: u64) -> u64 {
        match self {
            Self::Philox => philox(root, node, index),
            Self::Libnd4j => {
                let half = |index| released(low(root), low(node), index);
                join(half(low(index)), half(high(index)))
            }
        }
    }

    /// Mixes consecutive indices from `first`, with the widest vectors that the CPU has.
    pub(super) fn mix_run(self, root: u64, node: u64, first: u64, out: &mut [u64]) {
        // One loop for each algorithm: a branch inside it would stop the vectoriser.
        match self {
            Self::Philox => fill_vectorized(
                out,
                first,
                #[inline(always)]
                move |i| Self::Philox.mix(root, node, i),
            ),
            Self::Libnd4j => fill_vectorized(
                out,
                first,
                #[inline(always)]
                move |i| Self::Libnd4j.mix(root, node, i),
            ),
        }
    }
}

#[inline(always)]
fn fill_vectorized(out: &mut [u64], first: u64, mix: impl Fn(u64) -> u64) {
    vectorized(
        #[inline(always)]
        move || {
            for (offset, wide) in out.iter_mut().enumerate() {
                *wide = mix(first.wrapping_add(offset as u64));
            }
        },
    );
}

/// The first two output words of Philox4x32-10 (Salmon et al., 2011).
///
/// Each 32-bit word sits in the low half of a `u64` whose high half is ignored. That is the form
/// that vector multiplies take and give, so a loop over this function needs no shuffles.
#[inline(always)]
fn philox(key: u64, node: u64, index: u64) -> u64 {
    let product = |word: u64, factor: u64| u64::from(low(word)) * factor;
    let (mut k0, mut k1) = (key, key >> 32);
    let mut c = [index, index >> 32, node, node >> 32];
    for _ in 0..10 {
        let (p, q) = (product(c[0], 0xD251_1F53), product(c[2], 0xCD9E_8D57));
        c = [(q >> 32) ^ c[1] ^ k0, q, (p >> 32) ^ c[3] ^ k1, p];
        k0 = k0.wrapping_add(0x9E37_79B9);
        k1 = k1.wrapping_add(0xBB67_AE85);
    }
    join(low(c[1]), low(c[0]))
}

/// What libnd4j calls `xoroshiro32`.
#[inline(always)]
fn released(root: u32, node: u32, index: u32) -> u32 {
    let k = index.wrapping_add(2);
    let a = root | k.wrapping_mul(node.wrapping_add(24_243_287));
    let b = node ^ k.wrapping_mul(a.wrapping_add(723_829));
    (a ^ b).wrapping_mul(0x9E37_79BB).rotate_left(5).wrapping_mul(5)
}

/// One xoroshiro64 step of the node, whose period over non-zero nodes is 2^64 - 1.
pub(super) fn step(node: u64) -> u64 {
    let x = low(node) ^ high(node);
    join(x.rotate_left(13), low(node).rotate_left(26) ^ x ^ (x << 9))
}

#[inline(always)]
fn low(wide: u64) -> u32 {
    wide as u32
}

#[inline(always)]
fn high(wide: u64) -> u32 {
    (wide >> 32) as u32
}

#[inline(always)]
fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[cfg(test)]
mod tests {
    use super::philox;

    #[test]
    fn philox_gives_the_known_answers_of_random123() {
        assert_eq!(philox(0, 0, 0), 0xe169_c58d_6627_e8d5);
        assert_eq!(philox(!0, !0, !0), 0x41c8_3b0e_408f_276d);
        let digits_of_pi = (0x299f_31d0_a409_3822, 0x0370_7344_1319_8a2e, 0x85a3_08d3_243f_6a88);
        assert_eq!(philox(digits_of_pi.0, digits_of_pi.1, digits_of_pi.2), 0x94fd_cceb_d16c_fe09);
    }
}
