//! The ways a peer can key a dense shape when the caller has only its dtype and dims.

use std::{
    hash::{BuildHasher, BuildHasherDefault, Hasher},
    marker::PhantomData,
};

use foldhash::fast::FixedState;
use shapetrie::{DType, Shape, ShapeBuf, shape::MAX_RANK};

use crate::keys::Keying;

#[derive(Clone, Copy)]
pub struct Dims {
    pub dtype: DType,
    pub dims: &'static [i64],
}

impl Dims {
    /// `None` unless the shape is the dense row-major one with its dtype and dims.
    pub fn of(shape: &'static Shape) -> Option<Self> {
        let (dtype, dims) = (shape.dtype(), shape.dims());
        ShapeBuf::new(dtype, dims)
            .is_ok_and(|dense| dense == *shape)
            .then_some(Self { dtype, dims })
    }
}

/// Up to four dims below 2^28, with the dtype and the rank, in 16 bytes.
pub struct PackedDims<H>(PhantomData<H>);

#[inline(always)]
fn pack(Dims { dtype, dims }: Dims) -> Option<u128> {
    let [a, b, c, d] = match *dims {
        [] => [0; 4],
        [a] => [a, 0, 0, 0],
        [a, b] => [a, b, 0, 0],
        [a, b, c] => [a, b, c, 0],
        [a, b, c, d] => [a, b, c, d],
        _ => return None,
    };
    let half = |low: i64, high: i64, tag: usize| {
        u128::from((low | high << 28) as u64 | (tag as u64) << 56)
    };
    ((a | b | c | d) >> 28 == 0).then(|| half(a, b, dtype as usize) | half(c, d, dims.len()) << 64)
}

pub trait DimsHasher: BuildHasher + Default + Clone + Send + Sync + 'static {
    const NAME: &'static str;
}

impl DimsHasher for FixedState {
    const NAME: &'static str = "packed dims, foldhash";
}

impl DimsHasher for Rotate {
    const NAME: &'static str = "packed dims, two multiplications";
}

impl<H: DimsHasher> Keying for PackedDims<H> {
    const NAME: &'static str = H::NAME;
    type Request = Dims;
    type Key = u128;
    type Probe = u128;
    type Hasher = H;

    fn fits(request: Dims) -> bool {
        pack(request).is_some()
    }

    #[inline(always)]
    fn with_probe<R>(request: Dims, then: impl FnOnce(&u128) -> R) -> R {
        then(&pack(request).expect("checked by `fits`"))
    }

    fn key(probe: &u128) -> u128 {
        *probe
    }
}

/// A hasher made for that key.
pub type Rotate = BuildHasherDefault<RotateHasher>;

#[derive(Default)]
pub struct RotateHasher(u64);

impl Hasher for RotateHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("the key is one `u128`");
    }

    #[inline(always)]
    fn write_u128(&mut self, key: u128) {
        let low = (key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 = low ^ ((key >> 64) as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(7);
    }

    /// Hash tables want good bits at both ends.
    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}

/// The dtype and the dims on the heap: the only form that takes every shape.
pub struct BoxedDims;

impl Keying for BoxedDims {
    const NAME: &'static str = "boxed dims, foldhash";
    type Request = Dims;
    type Key = Box<[i64]>;
    type Probe = [i64];
    type Hasher = FixedState;

    fn fits(_: Dims) -> bool {
        true
    }

    #[inline(always)]
    fn with_probe<R>(Dims { dtype, dims }: Dims, then: impl FnOnce(&[i64]) -> R) -> R {
        #[inline(always)]
        fn with_room<const ROOM: usize, R>(
            tag: i64,
            dims: &[i64],
            then: impl FnOnce(&[i64]) -> R,
        ) -> R {
            let mut probe = [tag; ROOM];
            probe[1..=dims.len()].copy_from_slice(dims);
            then(&probe[..=dims.len()])
        }
        match dims.len() {
            ..8 => with_room::<8, R>(dtype as i64, dims, then),
            _ => with_room::<{ MAX_RANK + 1 }, R>(dtype as i64, dims, then),
        }
    }

    fn key(probe: &[i64]) -> Box<[i64]> {
        probe.into()
    }
}
