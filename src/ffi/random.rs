//! Random generators, which are plain values and need no heap.

use super::{
    boundary::{Failure, In, Out, Outcome, call, fail, give},
    status::{ST_BAD_RNG, st_status},
};
use crate::random::{Algorithm, Distribution, Draw, Generator};

/// How a generator makes its bits.
pub type st_algorithm = i32;
/// Philox 4x32-10: the one for new code.
pub const ST_PHILOX: st_algorithm = 0;
/// libnd4j's released generator, bit for bit.
pub const ST_LIBND4J: st_algorithm = 1;

/// A generator. It is the caller's, may be copied, read and set, and is not destroyed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct st_generator {
    /// The word of the state that drawing never changes.
    pub root: i64,
    /// The word that moves on.
    pub node: i64,
    /// The algorithm.
    pub algorithm: st_algorithm,
}

fn algorithm_of(algorithm: st_algorithm) -> Outcome<Algorithm> {
    match algorithm {
        ST_PHILOX => Ok(Algorithm::Philox),
        ST_LIBND4J => Ok(Algorithm::Libnd4j),
        _ => Err(fail(ST_BAD_RNG, format_args!("there is no algorithm {algorithm}"))),
    }
}

impl TryFrom<&st_generator> for Generator {
    type Error = Failure;

    fn try_from(state: &st_generator) -> Outcome<Self> {
        let algorithm = algorithm_of(state.algorithm)?;
        let mut generator = Self::from_states(state.root, state.node).with_algorithm(algorithm);
        generator.set_node(state.node);
        Ok(generator)
    }
}

impl From<&Generator> for st_generator {
    fn from(generator: &Generator) -> Self {
        let algorithm = match generator.algorithm() {
            Algorithm::Philox => ST_PHILOX,
            Algorithm::Libnd4j => ST_LIBND4J,
        };
        Self { root: generator.root(), node: generator.node(), algorithm }
    }
}

/// Runs `body` on the caller's generator, which moves on only if that succeeds.
pub(super) fn advancing<T>(
    state: Out<st_generator>,
    body: impl FnOnce(&mut Generator) -> Outcome<T>,
) -> Outcome<T> {
    let mut generator = Generator::try_from(&state.read()?)?;
    let result = body(&mut generator)?;
    state.write((&generator).into()).map(|()| result)
}

fn make(algorithm: st_algorithm, generator: Generator, out: Out<st_generator>) -> st_status {
    give(out, || Ok((&generator.with_algorithm(algorithm_of(algorithm)?)).into()))
}

fn at<T: Draw>(generator: In<st_generator>, index: u64, value: Out<T>) -> st_status {
    give(value, || Ok(Generator::try_from(generator.get()?)?.at(index)))
}

fn next<T: Draw>(generator: Out<st_generator>, value: Out<T>) -> st_status {
    give(value, || advancing(generator, |generator| Ok(generator.draw())))
}

/// A generator from one number, as ND4J's Java front end spreads it.
#[unsafe(no_mangle)]
pub extern "C" fn st_generator_seeded(
    algorithm: st_algorithm,
    seed: i64,
    generator: Out<st_generator>,
) -> st_status {
    make(algorithm, Generator::seeded(seed), generator)
}

/// A generator in this state. As in libnd4j, a node of 0 becomes 1298567341. A root of 0 stays.
#[unsafe(no_mangle)]
pub extern "C" fn st_generator_from_states(
    algorithm: st_algorithm,
    root: i64,
    node: i64,
    generator: Out<st_generator>,
) -> st_status {
    make(algorithm, Generator::from_states(root, node), generator)
}

/// Reads and writes a generator, to replace a root of 0 by the clock as libnd4j does.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_generator_or_clock(generator: Out<st_generator>) -> st_status {
    call(|| {
        advancing(generator, |generator| {
            *generator = generator.clone().or_clock();
            Ok(())
        })
    })
}

/// Moves a generator on as a fill of so many elements does: libnd4j's `rewindH`.
#[unsafe(no_mangle)]
pub extern "C" fn st_generator_rewind(generator: Out<st_generator>, steps: u64) -> st_status {
    call(|| {
        advancing(generator, |generator| {
            generator.rewind(steps);
            Ok(())
        })
    })
}

/// An `int32_t` that is not negative, at an index of the stream.
#[unsafe(no_mangle)]
pub extern "C" fn st_random_int32_at(
    generator: In<st_generator>,
    index: u64,
    value: Out<i32>,
) -> st_status {
    at(generator, index, value)
}

/// An `int64_t` that is not negative, at an index of the stream.
#[unsafe(no_mangle)]
pub extern "C" fn st_random_int64_at(
    generator: In<st_generator>,
    index: u64,
    value: Out<i64>,
) -> st_status {
    at(generator, index, value)
}

/// A `float` in [0, 1), at an index of the stream.
#[unsafe(no_mangle)]
pub extern "C" fn st_random_float_at(
    generator: In<st_generator>,
    index: u64,
    value: Out<f32>,
) -> st_status {
    at(generator, index, value)
}

/// A `double` in [0, 1), at an index of the stream.
#[unsafe(no_mangle)]
pub extern "C" fn st_random_double_at(
    generator: In<st_generator>,
    index: u64,
    value: Out<f64>,
) -> st_status {
    at(generator, index, value)
}

/// An `int32_t` that is not negative. The generator moves on.
#[unsafe(no_mangle)]
pub extern "C" fn st_random_int32(generator: Out<st_generator>, value: Out<i32>) -> st_status {
    next(generator, value)
}

/// An `int64_t` that is not negative. The generator moves on.
#[unsafe(no_mangle)]
pub extern "C" fn st_random_int64(generator: Out<st_generator>, value: Out<i64>) -> st_status {
    next(generator, value)
}

/// A `float` in [0, 1). The generator moves on.
#[unsafe(no_mangle)]
pub extern "C" fn st_random_float(generator: Out<st_generator>, value: Out<f32>) -> st_status {
    next(generator, value)
}

/// A `double` in [0, 1). The generator moves on.
#[unsafe(no_mangle)]
pub extern "C" fn st_random_double(generator: Out<st_generator>, value: Out<f64>) -> st_status {
    next(generator, value)
}

/// What a random fill does to each element `x`, given the parameters `p`.
pub type st_distribution_kind = i32;
/// Uniform from `p[0]` to `p[1]`. The only kind that also fills integers and bools.
pub const ST_UNIFORM: st_distribution_kind = 0;
/// 1 with probability `p[0]`, else 0.
pub const ST_BERNOULLI: st_distribution_kind = 1;
/// 1 with probability `x`, else 0.
pub const ST_BERNOULLI_OF_EACH: st_distribution_kind = 2;
/// Normal, with mean `p[0]` and standard deviation `p[1]`.
pub const ST_GAUSSIAN: st_distribution_kind = 3;
/// Normal, with mean `x` and standard deviation `p[0]`.
pub const ST_GAUSSIAN_AROUND_EACH: st_distribution_kind = 4;
/// `x` with probability `p[0]`, else 0.
pub const ST_DROPOUT: st_distribution_kind = 5;
/// `x / p[0]` with probability `p[0]`, else 0.
pub const ST_INVERTED_DROPOUT: st_distribution_kind = 6;
/// `p[1] * x + p[2]` with probability `p[0]`, else `p[1] * p[3] + p[2]`.
pub const ST_ALPHA_DROPOUT: st_distribution_kind = 7;

/// A random fill.
#[repr(C)]
pub struct st_distribution {
    /// Which one.
    pub kind: st_distribution_kind,
    /// Its parameters, which are converted to the type of the elements.
    pub p: [f64; 4],
}

pub(super) enum Fill {
    Uniform(f64, f64),
    From(Distribution<f64>),
}

impl st_distribution {
    pub(super) fn fill(&self) -> Outcome<Fill> {
        let [first, second, shift, dropped] = self.p;
        Ok(Fill::From(match self.kind {
            ST_UNIFORM => return Ok(Fill::Uniform(first, second)),
            ST_BERNOULLI => Distribution::Bernoulli { p: first },
            ST_BERNOULLI_OF_EACH => Distribution::BernoulliOfEach,
            ST_GAUSSIAN => Distribution::Gaussian { mean: first, sd: second },
            ST_GAUSSIAN_AROUND_EACH => Distribution::GaussianAroundEach { sd: first },
            ST_DROPOUT => Distribution::Dropout { keep: first },
            ST_INVERTED_DROPOUT => Distribution::InvertedDropout { keep: first },
            ST_ALPHA_DROPOUT => {
                Distribution::AlphaDropout { keep: first, scale: second, shift, dropped }
            }
            kind => return Err(fail(ST_BAD_RNG, format_args!("there is no distribution {kind}"))),
        }))
    }
}

/// Fills `count` initialised floats, and moves the generator on. `st_array_fill_random` takes any
/// dtype and layout.
#[unsafe(no_mangle)]
pub extern "C" fn st_random_fill(
    generator: Out<st_generator>,
    distribution: In<st_distribution>,
    mut values: Out<f32>,
    count: usize,
) -> st_status {
    call(|| {
        advancing(generator, |generator| {
            let (fill, values) = (distribution.get()?.fill()?, values.list(count)?);
            match fill {
                Fill::Uniform(from, to) => generator.fill_uniform(values, from as f32, to as f32),
                Fill::From(distribution) => generator.fill(values, distribution.map(|p| p as f32)),
            }
            Ok(())
        })
    })
}
