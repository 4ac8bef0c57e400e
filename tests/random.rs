//! The generators' promises that need no outside vectors.

use std::{collections::BTreeSet, fmt::Debug};

use shapetrie::random::{Algorithm, Distribution, Draw, Generator, bf16, f16};

const ALGORITHMS: [Algorithm; 2] = [Algorithm::Philox, Algorithm::Libnd4j];

fn filled(len: usize, start: f64, distribution: Distribution<f64>) -> Vec<f64> {
    let mut values = vec![start; len];
    Generator::seeded(119).fill(&mut values, distribution);
    values
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let len = values.len() as f64;
    values.sum::<f64>() / len
}

#[test]
fn both_algorithms_give_libnd4j_s_check_values() {
    let philox = Generator::from_states(119, 5);
    assert_eq!(philox.at::<u32>(0), 2_102_728_723);
    assert_eq!(philox.with_algorithm(Algorithm::Libnd4j).at::<u32>(0), 3_752_294_361);

    let mut released = Generator::seeded(119).with_algorithm(Algorithm::Libnd4j);
    assert_eq!(released.node(), -559_038_824);
    assert_eq!([(); 3].map(|()| released.draw::<i32>()), [818_704_318, 228_003_418, 1_334_868_984]);
}

#[test]
fn a_node_of_zero_freezes_only_the_released_generator() {
    assert_eq!(Generator::from_states(1, 0).node(), 1_298_567_341);
    for algorithm in ALGORITHMS {
        let mut generator = Generator::seeded(1).with_algorithm(algorithm);
        generator.set_node(0);
        let frozen = generator.draw::<u64>() == generator.draw::<u64>();
        assert_eq!(frozen, algorithm == Algorithm::Libnd4j);

        generator.set_states(7, 0);
        assert_eq!(generator, Generator::from_states(7, 1_298_567_341).with_algorithm(algorithm));
    }
}

#[test]
fn a_fill_is_the_indexed_draws_and_one_rewind() {
    for algorithm in ALGORITHMS {
        for len in [0, 1, 15, 16, 17, 255, 256, 257, 1000] {
            let mut before = Generator::seeded(-1).with_algorithm(algorithm);
            let (mut after, mut values) = (before.clone(), vec![0.0_f32; len]);
            after.fill_uniform(&mut values, -2.0, 5.0);
            let draws = (0..len as u64).map(|index| before.range_at(index, -2.0, 5.0));
            assert_eq!(values, draws.collect::<Vec<f32>>());
            before.rewind(len as u64);
            assert_eq!(after, before);
        }
    }
}

/// Checks every ordered pair of `bounds`, so ranges that run downwards and empty ones too.
fn assert_within<T: Draw + PartialOrd + Debug>(bounds: &[T]) {
    let mut generator = Generator::seeded(3);
    for &from in bounds {
        for &to in bounds {
            let mut values = vec![from; 4000];
            generator.fill_uniform(&mut values, from, to);
            for value in values {
                let inside = (from <= value && value < to) || (to < value && value <= from);
                assert!(inside || (from == to && value == from), "{value:?} in {from:?}..{to:?}");
            }
        }
    }
}

#[test]
fn philox_ranges_never_leave_their_bounds() {
    let tiny = f32::from_bits(1);
    assert_within(&[f32::MIN, -1.0, -tiny, -0.0, 0.0, tiny, 1e7, 1e7 + 1.0, 1e7 + 4.0, f32::MAX]);
    assert_within(&[f64::MIN, -1.0, 0.0, 5e-324, 4e15, 4e15 + 1.0, f64::MAX]);
    let halves = [-65504.0, -1001.0, -1000.0, -6e-8, 0.0, 6e-8, 1.0, 1000.0, 1008.0, 65504.0];
    assert_within(&halves.map(f16::from_f32));
    assert_within(&halves.map(bf16::from_f32));
    assert_within(&[bf16::MIN, bf16::from_bits(1), bf16::ZERO, bf16::MAX]);
    assert_within(&[i8::MIN, -1, 0, 1, i8::MAX]);
    assert_within(&[0, 1, 200, u8::MAX]);
    assert_within(&[i16::MIN, 0, i16::MAX]);
    assert_within(&[0, 9, u16::MAX]);
    assert_within(&[i32::MIN, -3, 3, 100_000_000, 100_000_007, i32::MAX - 1, i32::MAX]);
    assert_within(&[0, 10, 20, u32::MAX - 1, u32::MAX]);
    assert_within(&[i64::MIN, i64::MIN + 2, -3, 3, i64::MAX - 1, i64::MAX]);
    assert_within(&[0, 10, 20, u64::MAX - 1, u64::MAX]);
}

#[test]
fn the_widest_ranges_reach_both_ends() {
    let generator = Generator::seeded(5);
    let floats = || (0..1000).map(|index| generator.range_at(index, f32::MIN, f32::MAX));
    assert!(floats().any(|x| x < -3e38) && floats().any(|x| x > 3e38));
    assert!((400..600).contains(&floats().filter(|&x| x < 0.0).count()));
    let bytes: BTreeSet<i8> = (0..10_000).map(|i| generator.range_at(i, -128, 127)).collect();
    assert!(bytes.into_iter().eq(-128..127));
}

#[test]
fn philox_integer_ranges_are_even() {
    let mut values = vec![0; 60_000];
    Generator::seeded(-1).fill_uniform(&mut values, -3, 3);
    for face in -3..3 {
        let count = values.iter().filter(|&&value| value == face).count();
        assert!((9600..10_400).contains(&count), "{face} came {count} times");
    }
}

#[test]
fn types_that_released_libnd4j_gets_wrong_are_drawn_properly() {
    let generator = Generator::seeded(119).with_algorithm(Algorithm::Libnd4j);
    for index in 0..1000 {
        let unit = generator.at::<f32>(index);
        assert_eq!(generator.at::<u8>(index), (unit * 255.0) as u8);
        assert_eq!(generator.at::<i16>(index), (unit * 32767.0) as i16);
        assert_eq!(generator.at::<bool>(index), unit > 0.5);
        assert_eq!(generator.at::<f16>(index), f16::from_f32(unit));
        assert_eq!(generator.range_at::<u32>(index, 10, 26), 10 + (unit * 16.0) as u32);
    }
}

#[test]
fn gaussian_fills_have_the_moments_asked_for() {
    let values = filled(100_001, f64::NAN, Distribution::Gaussian { mean: 3.0, sd: 2.0 });
    let moment = |power| mean(values.iter().map(|x| ((x - 3.0) / 2.0).powi(power)));
    assert!(moment(1).abs() < 0.02 && (moment(2) - 1.0).abs() < 0.02);
    assert!(moment(3).abs() < 0.05 && (moment(4) - 3.0).abs() < 0.15);
    assert_eq!(values, filled(100_001, 3.0, Distribution::GaussianAroundEach { sd: 2.0 }));
}

#[test]
fn trials_and_dropouts_follow_their_probability() {
    let alpha = Distribution::AlphaDropout { keep: 0.25, scale: 2.0, shift: 1.0, dropped: -3.0 };
    for (distribution, hit, miss) in [
        (Distribution::Bernoulli { p: 0.25 }, 1.0, 0.0),
        (Distribution::BernoulliOfEach, 1.0, 0.0),
        (Distribution::Dropout { keep: 0.25 }, 0.25, 0.0),
        (Distribution::InvertedDropout { keep: 0.25 }, 1.0, 0.0),
        (alpha, 1.5, -5.0),
    ] {
        let values = filled(40_000, 0.25, distribution);
        assert!(values.iter().all(|&value| value == hit || value == miss));
        let share = mean(values.iter().map(|&value| f64::from(value == hit)));
        assert!((share - 0.25).abs() < 0.01, "{distribution:?} hit {share}");
    }
}

#[test]
fn certain_outcomes_are_certain_under_philox() {
    // One bfloat16 draw in 512 would round up to 1, and so be dropped.
    let mut values = vec![bf16::ONE; 20_000];
    Generator::seeded(1).fill(&mut values, Distribution::Dropout { keep: bf16::ONE });
    assert!(values.iter().all(|&value| value == bf16::ONE));

    let draws_zero = |generator: &Generator| generator.at::<f32>(0) == 0.0;
    let mut generator = (0..).map(Generator::seeded).find(draws_zero).unwrap();
    let mut value = [f32::NAN];
    generator.fill(&mut value, Distribution::Bernoulli { p: 0.0 });
    assert_eq!(value, [0.0]);
}

#[cfg(feature = "rand_core")]
#[test]
fn rand_core_sees_the_same_stream() {
    use rand_core::{Rng, SeedableRng};

    let (mut theirs, mut ours) = (Generator::seed_from_u64(9), Generator::seeded(9));
    assert_eq!((theirs.next_u32(), theirs.next_u64()), (ours.draw(), ours.draw()));
    let mut bytes = [0; 11];
    theirs.fill_bytes(&mut bytes);
    assert_eq!(bytes[..8], ours.draw::<u64>().to_le_bytes());
    assert_eq!(bytes[8..], ours.draw::<u64>().to_le_bytes()[..3]);
    assert_eq!(
        Generator::from_seed((5_u128 << 64 | 119).to_le_bytes()),
        Generator::from_states(119, 5)
    );
}

#[cfg(feature = "std")]
mod arrays {
    use shapetrie::{ArrayError, DType, NdArray, array::Slice};

    use super::*;

    const DIMS: [i64; 2] = [301, 77];

    /// Ones in row-major, column-major, strided and broadcast layouts.
    fn layouts() -> [NdArray; 4] {
        let ones = |dims: &[i64]| NdArray::full(dims, 1_f32).unwrap();
        [
            ones(&DIMS),
            ones(&[77, 301]).transpose(),
            ones(&[301, 160]).slice_axis(1, Slice::from(..154).step_by(-2)).unwrap(),
            ones(&[77]).broadcast(&DIMS).unwrap(),
        ]
    }

    /// `None` stands for a uniform fill.
    const FILLS: [Option<Distribution<f64>>; 3] = [
        None,
        Some(Distribution::Gaussian { mean: 1.0, sd: 3.0 }),
        Some(Distribution::InvertedDropout { keep: 0.3 }),
    ];

    fn check_fill(mut array: NdArray, start: &Generator, fill: Option<Distribution<f64>>) {
        let by_columns = start.algorithm() == Algorithm::Libnd4j && array.strides() == [1, 301];
        let (mut plain, mut generator) = (start.clone(), start.clone());
        let mut expected = vec![1_f32; array.len()];
        if let Some(distribution) = fill {
            plain.fill(&mut expected, distribution.map(|parameter| parameter as f32));
            array.fill_random(&mut generator, distribution).unwrap();
        } else {
            plain.fill_uniform(&mut expected, -1.0, 1.0);
            array.fill_uniform(&mut generator, -1_f32, 1.0).unwrap();
        }
        let array = if by_columns { array.transpose() } else { array };
        assert!(array.to_vec::<f32>().unwrap() == expected, "{fill:?} of {}", array.shape());
        assert_eq!(generator, plain);
    }

    #[test]
    fn fills_match_those_of_slices_for_any_layout_and_thread_count() {
        for threads in [1, 2, 3, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            for start in ALGORITHMS.map(|algorithm| Generator::seeded(4).with_algorithm(algorithm))
            {
                for fill in FILLS {
                    pool.install(|| layouts().map(|array| check_fill(array, &start, fill)));
                }
            }
        }
    }

    #[test]
    fn a_refused_fill_leaves_the_generator_alone() {
        let (mut generator, dtype) = (Generator::seeded(1), DType::I32);
        let mut array = NdArray::zeros(dtype, &[3]).unwrap();
        let refused = array.fill_random(&mut generator, Distribution::Bernoulli { p: 0.5 });
        assert_eq!(refused, Err(ArrayError::UnsupportedDType { dtype }));
        assert!(array.fill_uniform(&mut generator, 0_u8, 9).is_err());
        assert_eq!(generator, Generator::seeded(1));
    }
}
