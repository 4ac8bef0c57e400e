//! Random values that the host and a board both draw, and must agree on to the bit.

use bytemuck::{NoUninit, cast_slice};
use shapetrie::random::{Algorithm, Distribution, Draw, Generator, Real, bf16, f16};

/// Odd, and more than a board mixes at a time.
const LEN: usize = 37;
/// The last three do not fit a 32-bit word.
const SEEDS: [i64; 5] = [0, 119, -1, 1 << 40 | 5, i64::MIN];
const INDICES: [u64; 5] = [0, 1, u32::MAX as u64, 1 << 32 | 7, u64::MAX];

/// The most bytes that are emitted at once.
pub const MAX_BYTES: usize = LEN * size_of::<f64>();

/// Is given a generator's state, the name of a type, and the bytes of values of that type.
pub type Emit<'a> = &'a mut dyn FnMut(&Generator, &str, &[u8]);

struct Session<'a> {
    generator: Generator,
    emit: Emit<'a>,
}

/// Makes every kind of draw, of every type, with both algorithms.
pub fn emit_all(emit: Emit) {
    for algorithm in [Algorithm::Philox, Algorithm::Libnd4j] {
        for seed in SEEDS {
            let generator = Generator::seeded(seed).with_algorithm(algorithm);
            let mut session = Session { generator, emit };
            session.uniform(false, true);
            session.uniform(-100_i8, 100);
            session.uniform(1_u8, 7);
            session.uniform(30_000_i16, -30_000);
            session.uniform(0, u16::MAX);
            session.uniform(i32::MIN, i32::MAX);
            session.uniform(5, u32::MAX);
            session.uniform(i64::MIN, 1 << 50);
            session.uniform(1 << 33, u64::MAX);
            session.real(f16::from_f32);
            session.real(bf16::from_f32);
            session.real(f32::from);
            session.real(f64::from);
        }
    }
}

impl Session<'_> {
    fn uniform<T: Draw + NoUninit>(&mut self, from: T, to: T) {
        let generator = &self.generator;
        let indexed = INDICES.map(|at| [generator.at(at), generator.range_at(at, from, to)]);
        self.emit(indexed.as_flattened());
        let next: T = self.generator.draw();
        self.emit(&[next]);
        let mut values = [from; LEN];
        self.generator.fill_uniform(&mut values, from, to);
        self.emit(&values);
    }

    fn real<T: Real + NoUninit>(&mut self, real: fn(f32) -> T) {
        self.uniform(real(-1.5), real(1000.1));
        for distribution in [
            Distribution::Bernoulli { p: 0.3 },
            Distribution::BernoulliOfEach,
            Distribution::Gaussian { mean: 0.1, sd: 2.7 },
            Distribution::GaussianAroundEach { sd: 0.02 },
            Distribution::Dropout { keep: 0.6 },
            Distribution::InvertedDropout { keep: 0.7 },
            Distribution::AlphaDropout { keep: 0.8, scale: 0.9, shift: 0.3, dropped: -1.7 },
        ] {
            let mut values: [T; LEN] = core::array::from_fn(|at| real(at as f32 / LEN as f32));
            self.generator.fill(&mut values, distribution.map(real));
            self.emit(&values);
        }
    }

    fn emit<T: NoUninit>(&mut self, values: &[T]) {
        (self.emit)(&self.generator, core::any::type_name::<T>(), cast_slice(values));
    }
}
