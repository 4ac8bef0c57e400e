//! Long sums, and statistics of awkward numbers, against the same in `f64`.

use fastrand::Rng;
use shapetrie::{
    DType, NdArray,
    ops::{Args, OpContext, Registry, Target},
};

fn doubles(array: &NdArray) -> Vec<f64> {
    array.cast(DType::F64).unwrap().to_vec().unwrap()
}

/// Holds one output to `expected` on both targets, within `error` of each element plus `floor`.
#[track_caller]
fn check(
    (name, output): (&str, usize),
    inputs: &[&NdArray],
    args: Args,
    expected: &[f64],
    [error, floor]: [f64; 2],
) {
    for target in [Target::Host, Target::Firmware] {
        let mut context = OpContext::new();
        (context.args, context.target) = (args.clone(), target);
        context.set_inputs(inputs.iter().copied().cloned());
        let found =
            doubles(&context.run(Registry::standard().find(name).unwrap()).unwrap()[output]);
        assert_eq!(found.len(), expected.len());
        for (found, &wanted) in found.into_iter().zip(expected) {
            let is_close = (found - wanted).abs() <= error * wanted.abs() + floor;
            let is_same = found == wanted || found.is_nan() && wanted.is_nan();
            assert!(is_close || is_same, "{name} on {target:?}: {found}, not {wanted}");
        }
    }
}

/// The mean and the variance.
fn moments(values: &[f64]) -> [f64; 2] {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    [mean, values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / values.len() as f64]
}

fn tenths(dims: &[i64]) -> NdArray {
    NdArray::full(dims, 0.1_f32).unwrap()
}

const TENTH: f64 = 0.1_f32 as f64;

#[test]
fn sums_do_not_drift_along_any_axes() {
    let layouts: [(&[i64], &[i64]); 6] = [
        (&[100_000, 3], &[0]),
        (&[20_000, 2, 9], &[0, 2]),
        (&[9_000, 2, 2, 2, 2], &[0, 2, 4]),
        (&[9_000, 2, 2, 2, 2, 2, 2], &[0, 2, 4, 6]),
        (&[4_000, 140], &[0]),
        (&[1_000_000], &[0]),
    ];
    for (dims, axes) in layouts {
        let (x, args) = (tenths(dims), Args::new().with_ints(axes));
        let terms: i64 = axes.iter().map(|&axis| dims[axis as usize]).product();
        let (sum, results) = (terms as f64 * TENTH, x.len() / terms as usize);
        check(("reduce_sum", 0), &[&x], args.clone(), &vec![sum; results], [3e-6, 0.]);
        check(("reduce_mean", 0), &[&x], args, &vec![TENTH; results], [1e-7, 0.]);
        let sums = doubles(&x.sum_axes(axes).unwrap());
        assert!(sums.iter().all(|it| (it / sum - 1.).abs() < 3e-6), "{sums:?}, not {sum}");
    }
    let running: Vec<f64> = (1..=100_000).map(|count| f64::from(count) * TENTH).collect();
    check(("cumsum", 0), &[&tenths(&[100_000])], Args::new(), &running, [2e-7, 0.]);
}

#[test]
fn an_infinity_stays_one_in_a_long_sum() {
    let mut x = tenths(&[5000, 2]);
    x.set(&[1, 0], f32::INFINITY).unwrap();
    let (expected, down) = ([f64::INFINITY, 5000. * TENTH], Args::new().with_ints([0]));
    check(("reduce_sum", 0), &[&x], down.clone(), &expected, [3e-6, 0.]);
    check(("reduce_mean", 0), &[&x], down, &[f64::INFINITY, TENTH], [1e-7, 0.]);
    let ones = NdArray::full(&[1, 5000], 1_f32).unwrap();
    check(("matmul", 0), &[&ones, &x], Args::new(), &expected, [1e-5, 0.]);
}

#[test]
fn long_products_do_not_drift() {
    for [rows, depth, columns] in [[1, 300_000, 1], [1, 30_001, 3], [7, 10_000, 17], [2, 1025, 70]]
    {
        let ones = NdArray::full(&[depth, columns], 1_f32).unwrap();
        let expected = vec![depth as f64 * TENTH; (rows * columns) as usize];
        check(("matmul", 0), &[&tenths(&[rows, depth]), &ones], Args::new(), &expected, [1e-5, 0.]);
    }
}

#[test]
fn statistics_of_channels_far_from_zero() {
    let mut rng = Rng::with_seed(1);
    let x = NdArray::from_fn(&[4, 50, 50, 2], |_| 1013.3 + rng.f32() * 0.03).unwrap();
    let all = doubles(&x);
    let channels = [0, 1].map(|it| moments(&Vec::from_iter(all[it..].iter().copied().step_by(2))));
    let (args, tight) = (Args::new().with_ints([0, 1, 2]), [1e-5, 0.]);
    check(("moments", 0), &[&x], args.clone(), &channels.map(|it| it[0]), [1e-7, 0.]);
    check(("moments", 1), &[&x], args.clone(), &channels.map(|it| it[1]), tight);
    check(("reduce_stdev", 0), &[&x], args, &channels.map(|it| it[1].sqrt()), tight);

    let [gain, bias] = [1_f32, 0.].map(|it| NdArray::full(&[2], it).unwrap());
    let (inputs, training) = ([&x, &gain, &bias], Args::new().with_ints([0, 1]));
    let score = |(x, [mean, variance]): (&f64, &[f64; 2])| (x - mean) / (variance + 0.001).sqrt();
    let scores: Vec<f64> = all.iter().zip(channels.iter().cycle()).map(score).collect();
    check(("fused_batch_norm", 0), &inputs, training.clone(), &scores, [1e-5, 1e-6]);
    check(("fused_batch_norm", 2), &inputs, training, &channels.map(|it| it[1] / 0.9999), tight);
}

#[test]
fn rows_of_any_magnitude_have_their_statistics() {
    let singles =
        [(1e-44, 0.), (1e-25, 0.), (1., 8e6), (1e20, 0.), (1e38, 0.)].map(|it| (DType::F32, it));
    let doubles_too =
        [(1e-320, 0.), (1e-170, 0.), (1., 4e15), (5e307, 0.)].map(|it| (DType::F64, it));
    let others = [(DType::I32, (1., 2e9))];
    for (dtype, (unit, base)) in singles.into_iter().chain(doubles_too).chain(others) {
        for width in [4, 37] {
            let step = |place: usize| [3., -3., 0., 1., 0.][place % 5];
            let x = NdArray::from_fn(&[1, width], |place| base + unit * step(place)).unwrap();
            let x = x.cast(dtype).unwrap();
            let steps: Vec<f64> = doubles(&x).iter().map(|x| (x - base) / unit).collect();
            let [mean, variance] = moments(&steps);
            let scores: Vec<f64> = steps.iter().map(|x| (x - mean) / variance.sqrt()).collect();
            let (args, ones) =
                (Args::new().with_ints([1]), NdArray::full(&[width], 1_f32).unwrap());
            check(("standardize", 0), &[&x], args.clone(), &scores, [1e-5, 1e-6]);
            check(("layer_norm", 0), &[&x, &ones], args.clone(), &scores, [1e-5, 1e-6]);
            let least = if dtype == DType::F64 { 5e-324 } else { 1.5e-45 };
            check(("reduce_mean", 0), &[&x], args.clone(), &[base + mean * unit], [1e-5, least]);
            check(("reduce_stdev", 0), &[&x], args, &[variance.sqrt() * unit], [1e-5, least]);
        }
    }
    for unit in [1e-30_f32, 1e30] {
        let x = NdArray::from_slice(&[2], &[3. * unit, 4. * unit]).unwrap();
        check(("reduce_norm2", 0), &[&x], Args::new(), &[5. * f64::from(unit)], [1e-6, 0.]);
    }
}
