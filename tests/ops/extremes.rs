//! Values at the ends of their dtypes, and sums long enough to drift.

use shapetrie::{
    DType, NdArray,
    array::Element,
    ops::{Args, OpContext, OpError, Registry},
};

fn run(name: &str, inputs: &[NdArray], args: Args) -> Result<NdArray, OpError> {
    let mut context = OpContext::new();
    context.args = args;
    context.set_inputs(inputs.to_vec());
    Ok(context.run(Registry::standard().find(name).unwrap())?[0].clone())
}

fn row<T: Element>(values: &[T]) -> NdArray {
    NdArray::from_slice(&[1, values.len() as i64], values).unwrap()
}

fn float(value: f64) -> Args {
    Args::new().with_floats([value])
}

#[test]
fn the_average_of_a_large_window_does_not_drift() {
    for side in [32, 33, 1000] {
        let image = NdArray::full(&[1, 1, side, side], 0.1_f32).unwrap();
        let window = Args::new().with_ints([side, side, 1, 1, 0, 0, 1, 1, 0]);
        let mean = run("avgpool2d", &[image], window).unwrap().get::<f32>(&[0; 4]).unwrap();
        assert!((mean - 0.1).abs() < 1e-6, "{mean} of {side} by {side}");
    }
}

#[test]
fn integers_wrap_before_they_are_clamped() {
    let layer = |x, weight, cutoff| {
        run("relu_layer", &[row::<i8>(&[x]), row::<i8>(&[weight]), row(&[0_i8])], float(cutoff))
    };
    assert_eq!(layer(100, 2, 0.), Ok(row(&[0_i8])));
    assert_eq!(layer(16, 16, 1.), Ok(row(&[1_i8])));
    assert_eq!(layer(1, 1, 300.), Ok(row(&[i8::MAX])));
    assert_eq!(run("crelu", &[row(&[i8::MIN, -127])], Args::new()), Ok(row(&[0_i8, 0, 0, 127])));
    assert_eq!(run("crelu", &[row(&[i64::MIN])], Args::new()), Ok(row(&[0_i64, 0])));
}

#[test]
fn a_whole_scale_keeps_a_product_of_integers_exact() {
    assert_eq!(run("matmul", &[row(&[100_i8]), row(&[1_i8])], float(2.)), Ok(row(&[-56_i8])));
    assert_eq!(run("matmul", &[row(&[100_i8]), row(&[1_i8])], float(0.5)), Ok(row(&[50_i8])));
    let odd = (1_i64 << 53) + 1;
    assert_eq!(run("matmul", &[row(&[odd]), row(&[1_i64])], float(-1.)), Ok(row(&[-odd])));
}

#[test]
fn integers_are_compared_with_the_threshold_as_it_is_given() {
    let above =
        |threshold| run("thresholdedrelu", &[row(&[i8::MIN, -1, 1, 127])], float(threshold));
    assert_eq!(above(-1.5), Ok(row(&[0_i8, -1, 1, 127])));
    assert_eq!(above(1.5), Ok(row(&[0_i8, 0, 0, 127])));
    assert_eq!(above(-200.), Ok(row(&[i8::MIN, -1, 1, 127])));
}

#[test]
fn an_index_that_its_dtype_cannot_hold_is_refused() {
    let last_of = |len: i32| {
        let ramp = row(&(0..len).collect::<Vec<_>>());
        run("argmax", &[ramp], Args::new().with_dtypes([DType::U8]))
    };
    assert_eq!(last_of(256).unwrap().get::<u8>(&[]), Ok(255));
    assert!(last_of(257).unwrap_err().to_string().contains("uint8 for 257 elements"));
}

#[test]
fn lin_space_spans_more_than_the_largest_float() {
    let args = Args::new().with_floats([-1e308, 1e308]).with_ints([3]).with_dtypes([DType::F64]);
    assert_eq!(run("lin_space", &[], args).unwrap().as_slice(), Ok(&[-1e308, 0., 1e308][..]));
}
