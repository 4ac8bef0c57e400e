//! A naive array, and real arrays in random layouts to compare with it.

use fastrand::Rng;
use shapetrie::{
    NdArray, ShapeBuf,
    array::{Array, Backing, Buffer, Element},
};

/// Every index of these dims, in row-major sequence.
pub fn indices(dims: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    (0..dims.iter().product()).map(move |mut place: i64| {
        let mut index = vec![0; dims.len()];
        for (index, dim) in index.iter_mut().zip(dims).rev() {
            (*index, place) = (place % dim, place / dim);
        }
        index
    })
}

/// Dims and row-major values.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub dims: Vec<i64>,
    pub values: Vec<i64>,
}

impl Model {
    pub fn from_fn(dims: &[i64], mut value_at: impl FnMut(&[i64]) -> i64) -> Self {
        Self { dims: dims.to_vec(), values: indices(dims).map(|index| value_at(&index)).collect() }
    }

    /// Values so small that the sum of two is exact in every dtype.
    pub fn random(rng: &mut Rng, dims: &[i64]) -> Self {
        Self::from_fn(dims, |_| rng.i64(0..60))
    }

    /// Reads a real array one index at a time, which does not involve the loop engine.
    pub fn of<T: Element>(array: &Array<impl Backing>) -> Self {
        Self::from_fn(array.dims(), |index| array.get::<T>(index).unwrap().cast())
    }

    /// The value at an index into any dims that these broadcast to.
    pub fn at(&self, index: &[i64]) -> i64 {
        let own = self.dims.iter().zip(&index[index.len() - self.dims.len()..]);
        self.values[own.fold(0, |place, (dim, index)| place * dim + index % dim) as usize]
    }

    /// The values under random strides: permuted, reversed, stepped and padded, or else dense.
    /// The rest of the buffer holds [`GAP`].
    pub fn scattered<T: Element>(&self, rng: &mut Rng) -> NdArray {
        let mut axes: Vec<usize> = (0..self.dims.len()).rev().collect();
        if rng.bool() {
            rng.shuffle(&mut axes);
        }
        let irregular = rng.bool();
        let mut odd = || i64::from(irregular && rng.u8(0..4) == 0);
        let (mut strides, mut span, mut offset) = (vec![0; axes.len()], 1, odd());
        for axis in axes {
            let (step, reach) = (span * (1 + odd()) + odd(), self.dims[axis].max(1) - 1);
            strides[axis] = step * (1 - 2 * odd());
            offset -= strides[axis].min(0) * reach;
            span = step * (reach + 1);
        }
        let mut memory = vec![GAP.cast::<T>(); span as usize + 2];
        for (index, value) in indices(&self.dims).zip(&self.values) {
            let shift: i64 = index.iter().zip(&strides).map(|(index, stride)| index * stride).sum();
            memory[(offset + shift) as usize] = value.cast();
        }
        let shape = ShapeBuf::strided(T::DTYPE, &self.dims, &strides).unwrap();
        NdArray::from_buffer(&shape, Buffer::from(memory), offset as usize).unwrap()
    }
}

/// A value that no element, and no sum of two, has.
pub const GAP: i64 = 127;

/// Dims up to rank 6, often short or 1, sometimes 0, and sometimes longer than a tile.
pub fn random_dims(rng: &mut Rng) -> Vec<i64> {
    let mut room = 6000;
    let mut dims: Vec<i64> = (0..rng.usize(0..=6))
        .map(|_| {
            let most = [1, 3, 9, 9, 70, 70, 5000][rng.usize(0..7)];
            let dim = if rng.u8(0..50) == 0 { 0 } else { rng.i64(1..=most.min(room)) };
            room /= dim.max(1);
            dim
        })
        .collect();
    rng.shuffle(&mut dims);
    dims
}

/// Dims that broadcast to these.
pub fn narrowed(rng: &mut Rng, dims: &[i64]) -> Vec<i64> {
    let dropped = if rng.u8(0..3) == 0 { rng.usize(0..=dims.len()) } else { 0 };
    dims[dropped..].iter().map(|&dim| if rng.u8(0..5) == 0 { 1 } else { dim }).collect()
}

/// Runs a property for each seed, and names the one that fails.
pub fn for_seeds(count: u64, property: impl Fn(&mut Rng)) {
    struct Reporter(u64);
    impl Drop for Reporter {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("failed with seed {}", self.0);
            }
        }
    }
    for seed in 0..count {
        let _reporter = Reporter(seed);
        property(&mut Rng::with_seed(seed));
    }
}
