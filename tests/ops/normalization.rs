//! Rows too long and too many for a fixture, against sums in `f64`.

use fastrand::Rng;
use shapetrie::{
    NdArray,
    ops::{Args, OpContext, Registry},
};

fn check_rows(name: &str, exact: fn(&[f64]) -> Vec<f64>) {
    let (op, mut rng) = (Registry::standard().find(name).unwrap(), Rng::with_seed(1));
    for width in (3..40).chain([255, 1024, 2047, 2049, 50_000]) {
        let rows = 5000 / width + 2;
        let x: Vec<f32> = (0..rows * width).map(|_| rng.f32() * 10. - 3.).collect();
        let mut context = OpContext::new();
        context.args = Args::new().with_ints([1]);
        context.set_inputs([NdArray::from_slice(&[rows as i64, width as i64], &x).unwrap()]);
        let y = context.run(op).unwrap()[0].to_vec::<f32>().unwrap();
        for (x, y) in x.chunks(width).zip(y.chunks(width)) {
            let wanted = exact(&x.iter().copied().map(f64::from).collect::<Vec<_>>());
            let largest = wanted.iter().fold(0., |largest, it| it.abs().max(largest));
            for (&found, wanted) in y.iter().zip(wanted) {
                let error = (f64::from(found) - wanted).abs();
                assert!(error <= 1e-5 * largest, "{name} of {width}: {found}, not {wanted}");
            }
        }
    }
}

fn log_softmax(row: &[f64]) -> Vec<f64> {
    let offset = row.iter().map(|x| x.exp()).sum::<f64>().ln();
    row.iter().map(|x| x - offset).collect()
}

#[test]
fn softmaxes_of_any_width() {
    check_rows("log_softmax", log_softmax);
    check_rows("softmax", |row| log_softmax(row).into_iter().map(f64::exp).collect());
}

#[test]
fn standard_scores_of_any_width() {
    check_rows("standardize", |row| {
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
        row.iter().map(|x| (x - mean) / variance.sqrt()).collect()
    });
}
