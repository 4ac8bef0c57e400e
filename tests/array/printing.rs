//! Printing against NumPy's `str`, as recorded by `fixtures/printing.py`.

use serde_json::Value;
use shapetrie::{
    DType, NdArray, Order, ShapeBuf,
    array::{Buffer, bf16},
};

fn array_of(case: &Value) -> NdArray {
    let dtype: DType = case["dtype"].as_str().unwrap().parse().unwrap();
    let dims: Vec<i64> = serde_json::from_value(case["dims"].clone()).unwrap();
    let bits: Vec<u64> = serde_json::from_value(case["bits"].clone()).unwrap();
    let bits = NdArray::from_fn(&dims, |place| bits[place % bits.len()]).unwrap();
    let unsigned = [DType::U8, DType::U16, DType::U32, DType::U64][dtype.size().ilog2() as usize];
    let buffer: Buffer = bits.cast(unsigned).unwrap().buffer().clone();
    NdArray::from_buffer(&ShapeBuf::new(dtype, &dims).unwrap(), buffer, 0).unwrap()
}

#[test]
fn arrays_print_as_numpy_prints_them() {
    let cases = include_str!("fixtures/printing.jsonl").lines();
    assert!(cases.clone().count() > 100);
    for line in cases {
        let case: Value = serde_json::from_str(line).unwrap();
        let (array, text) = (array_of(&case), case["text"].as_str().unwrap());
        assert_eq!(array.to_string(), text, "{line}");
        assert_eq!(array.to_contiguous(Order::ColumnMajor).unwrap().to_string(), text);
    }
}

#[test]
fn bfloat16_gets_its_shortest_digits() {
    let values = [0.1, 3.25, -2.0].map(bf16::from_f32).map(f32::from);
    let array = NdArray::from_slice(&[3], &values).unwrap().cast(DType::BF16).unwrap();
    assert_eq!(array.to_string(), "[ 0.1   3.25 -2.  ]");
}

#[test]
fn debug_output_starts_with_the_shape() {
    let array = NdArray::from_slice(&[2], &[true, false]).unwrap();
    assert_eq!(format!("{array:?}"), "bool[2] strides [1] order c ews 1\n[ True False]");
}

#[test]
fn a_tie_between_shortest_digits_goes_to_the_even_one() {
    let tie = 2_907_767.0_f32 + 0.25;
    assert_eq!(NdArray::from_slice(&[1], &[tie]).unwrap().to_string(), "[2.9077672e+06]");
    assert_eq!(NdArray::scalar(2_f64.powi(50) + 0.25).unwrap().to_string(), "1125899906842624.2");
}
