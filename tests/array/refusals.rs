//! Bad input gets an error that names its cause.

use shapetrie::{
    ArrayError::{self, *},
    DType, Flags, NdArray, ShapeBuf, ShapeError,
    array::{BriefDims, Buffer, Slice, TadPack, View, ViewMut},
};

fn matrix() -> NdArray {
    NdArray::zeros(DType::F32, &[2, 3]).unwrap()
}

#[track_caller]
fn refused<T>(outcome: Result<T, ArrayError>, expected: impl Into<ArrayError>) {
    assert_eq!(outcome.err(), Some(expected.into()));
}

fn brief(dims: &[i64]) -> BriefDims {
    BriefDims::new(dims)
}

#[test]
fn unsupported_data_is_named() {
    let kinds = [
        (Flags::SPARSE, "sparse"),
        (Flags::COMPRESSED, "compressed"),
        (Flags::RAGGED, "ragged"),
        (Flags::COMPLEX, "complex"),
        (Flags::QUANTIZED, "quantized"),
    ];
    for (flag, name) in kinds {
        let error =
            NdArray::from_shape(&ShapeBuf::scalar(DType::F32).with_flags(flag)).unwrap_err();
        assert_eq!(error.to_string(), format!("arrays cannot hold {name} data"));
    }
    refused(NdArray::zeros(DType::Utf8, &[1]), Strings { dtype: DType::Utf8 });
    refused(matrix().cast(DType::Utf32), Strings { dtype: DType::Utf32 });
}

#[cfg(target_pointer_width = "64")]
#[test]
fn absurd_sizes_are_errors() {
    let dtype = DType::F32;
    refused(NdArray::zeros(dtype, &[1 << 61]), TooLarge { elements: 1 << 61, dtype });
    refused(NdArray::zeros(dtype, &[1 << 58]), OutOfMemory { bytes: 1 << 60 });
    refused(NdArray::zeros(dtype, &[1 << 40, 1 << 40]), ShapeError::TooManyElements { axis: 1 });
    refused(NdArray::zeros(dtype, &[2, -1]), ShapeError::NegativeDim { axis: 1, dim: -1 });
    refused(NdArray::zeros(dtype, &[1; 33]), ShapeError::RankTooLarge { rank: 33, max: 32 });
    refused(Buffer::zeroed(usize::MAX), OutOfMemory { bytes: usize::MAX });
    let sparse = ShapeBuf::strided(dtype, &[2], &[1 << 62]).unwrap();
    refused(NdArray::from_shape(&sparse), TooLarge { elements: (1 << 62) + 1, dtype });

    let huge = NdArray::scalar(1_u8).unwrap().broadcast(&[1 << 59, 2]).unwrap();
    refused(huge.to_vec::<u8>(), OutOfMemory { bytes: 1 << 60 });
    refused(huge.add(&huge), OutOfMemory { bytes: 1 << 60 });
    refused(huge.cast(DType::F64), TooLarge { elements: 1 << 60, dtype: DType::F64 });
    refused(TadPack::new(huge.shape(), &[1]), OutOfMemory { bytes: 1 << 62 });
}

#[test]
fn no_shape_reaches_outside_its_memory() {
    let memory = Buffer::zeroed(24).unwrap();
    let view = |strides: &[i64], offset| {
        View::from_bytes(&ShapeBuf::strided(DType::F32, &[2, 3], strides)?, &memory, offset)
    };
    assert!(view(&[3, 1], 0).is_ok() && view(&[-3, 1], 3).is_ok());
    refused(view(&[3, 1], 1), OutOfBounds { start: 1, end: 7, len: 6 });
    refused(view(&[-3, 1], 2), OutOfBounds { start: -1, end: 5, len: 6 });
    refused(view(&[i64::MAX - 3, 1], 9), OutOfBounds { start: 9, end: i64::MAX, len: 6 });
    assert!(matches!(view(&[0, 0], usize::MAX), Err(OutOfBounds { .. })));
    refused(memory.slice(20..25), OutOfBounds { start: 20, end: 25, len: 24 });
    refused(matrix().estimate_threshold(7, 0.0), OutOfBounds { start: 0, end: 7, len: 6 });
    refused(
        View::from_slice(&[2, 2], &[0; 5]),
        ElementCount { dims: brief(&[2, 2]), expected: 4, found: 5 },
    );
}

#[test]
fn memory_must_suit_the_dtype() {
    let (memory, dtype) = (Buffer::zeroed(16).unwrap(), DType::I32);
    let address = memory[1..].as_ptr().addr();
    refused(
        View::from_bytes(&ShapeBuf::scalar(dtype), &memory[1..], 0),
        Misaligned { dtype, address },
    );
    let flag = ShapeBuf::scalar(DType::Bool);
    refused(View::from_bytes(&flag, &[1, 0, 2], 0), InvalidBool { position: 2, byte: 2 });
    refused(matrix().with_device_base(u64::MAX - 8), DeviceAddress { base: u64::MAX - 8 });
}

#[test]
fn no_mutable_view_names_an_element_twice() {
    for (dims, strides) in
        (0..9 * 9 * 9).map(|n| ([2, 3, 2], [n % 9 - 4, n / 9 % 9 - 4, n / 81 * 2]))
    {
        let (shape, mut memory) = (ShapeBuf::strided(DType::U8, &dims, &strides).unwrap(), [0; 64]);
        match ViewMut::from_bytes(&shape, &mut memory, 16) {
            Ok(mut view) => view.fill(1_u8).unwrap(),
            Err(error) => {
                assert!(matches!(error, Overlap { .. }));
                continue;
            }
        }
        assert_eq!(memory.iter().sum::<u8>(), 12, "{shape}");
    }
    let sliding = ShapeBuf::strided(DType::U8, &[2, 2], &[1, 1]).unwrap();
    refused(ViewMut::from_bytes(&sliding, &mut [0; 3], 0), Overlap { axis: 1 });
}

#[test]
fn bad_indices_and_axes_are_placed() {
    refused(matrix().get::<f32>(&[0]), RankMismatch { given: 1, rank: 2 });
    refused(matrix().get::<f32>(&[0, 3]), IndexOutOfRange { axis: 1, index: 3, dim: 3 });
    refused(matrix().index_axis(0, i64::MIN), IndexOutOfRange { axis: 0, index: i64::MIN, dim: 2 });
    refused(matrix().index_axis(-3, 0), ShapeError::AxisOutOfRange { axis: -3, rank: 2 });
    refused(matrix().slice(&[Slice::ALL; 3]), RankMismatch { given: 3, rank: 2 });
    refused(matrix().slice_axis(1, Slice::ALL.step_by(0)), ZeroStep { axis: 1 });
    refused(matrix().slice(&[Slice::NewAxis; 31]), ShapeError::RankTooLarge { rank: 33, max: 32 });
    refused(matrix().permute(&[1, -1]), ShapeError::RepeatedAxis { axis: 1 });
    refused(matrix().reshape(&[4]), Reshape { from: brief(&[2, 3]), to: brief(&[4]) });
    refused(matrix().broadcast(&[4, 3]), Broadcast { from: brief(&[2, 3]), to: brief(&[4, 3]) });
    refused(matrix().sum_axes(&[0, 0]), ShapeError::RepeatedAxis { axis: 0 });

    let rows = TadPack::new(matrix().shape(), &[1]).unwrap();
    refused(matrix().tad(&rows, 2), TadOutOfRange { index: 2, count: 2 });
    refused(matrix().transpose().tad(&rows, 0), ForeignPack);
}

#[test]
fn operands_must_agree() {
    let mismatch = DTypeMismatch { expected: DType::F32, found: DType::I32 };
    let mut integers = matrix().cast(DType::I32).unwrap();
    refused(matrix().add(&integers), mismatch);
    refused(matrix().add_into(&matrix(), &mut integers), mismatch);
    refused(integers.as_slice::<f32>(), mismatch);
    refused(integers.fill_indexed(|_, _: &mut [f32]| {}), mismatch);
    refused(integers.count_at_least(1.0), UnsupportedDType { dtype: DType::I32 });
    refused(
        matrix().add(&matrix().transpose()),
        Broadcast { from: brief(&[3, 2]), to: brief(&[2, 3]) },
    );
    refused(matrix().transpose().as_slice::<f32>(), NotContiguous);

    let mut row = NdArray::zeros(DType::F32, &[3]).unwrap();
    refused(row.assign(&matrix()), Broadcast { from: brief(&[2, 3]), to: brief(&[3]) });
    refused(
        matrix().sum_axes_into(&[1], &mut row),
        OutputDims { expected: brief(&[2]), found: brief(&[3]) },
    );
    let flags = matrix().cast(DType::Bool).unwrap();
    refused(flags.add(&flags), UnsupportedDType { dtype: DType::Bool });
}

#[test]
fn a_buffer_copy_into_a_strided_array_is_refused_whoever_shares_it() {
    let (whole, pair) = (matrix(), NdArray::full(&[2], 1_f32).unwrap());
    let mut column = whole.clone().index_axis(1, 0).unwrap();
    refused(column.copy_buffer(&pair, 0..2, 0), NotContiguous);
    drop(whole);
    refused(column.copy_buffer(&pair, 0..2, 0), NotContiguous);
}
