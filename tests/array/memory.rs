//! Sharing, copying on write, and memory that belongs to others.

use std::sync::Arc;

use shapetrie::{
    DType, NdArray, Order, ShapeBuf,
    array::{Buffer, Slice, View, ViewMut},
    shape::Descriptor,
};

fn counting(dims: &[i64]) -> NdArray {
    NdArray::from_fn(dims, |place| place as i32).unwrap()
}

#[test]
fn allocated_buffers_are_aligned_and_zero() {
    for len in 0..200 {
        let buffer = Buffer::zeroed(len).unwrap();
        assert_eq!(buffer.as_ptr().addr() % Buffer::ALIGN, 0);
        assert_eq!(*buffer, vec![0; len]);
    }
}

#[test]
fn a_vector_is_taken_over_and_written_in_place() {
    let elements = vec![true, false, false];
    let address = elements.as_ptr();
    let mut array = NdArray::from_vec(&[3], elements).unwrap();
    array.set(&[-1], true).unwrap();
    assert_eq!(array.as_slice::<bool>().unwrap(), [true, false, true]);
    assert_eq!(array.as_slice::<bool>().unwrap().as_ptr(), address);
}

#[test]
fn writing_to_a_shared_array_leaves_the_others_alone() {
    let original = counting(&[2, 3]).with_device_base(0x100).unwrap();
    let mut column = original.clone().index_axis(1, 2).unwrap();
    assert!(!column.is_writable());
    assert_eq!(column.device_address(), Some(0x108));

    column.set(&[1], -1).unwrap();
    assert_eq!(column.to_vec::<i32>().unwrap(), [2, -1]);
    assert_eq!(original, counting(&[2, 3]));
    assert!(column.is_writable());
    assert_eq!((column.device_address(), column.buffer().len()), (None, 8));
}

#[test]
fn writing_to_a_broadcast_array_changes_one_element() {
    let mut repeated = counting(&[2]).broadcast(&[2, 2]).unwrap();
    repeated.set(&[1, 0], 9).unwrap();
    assert_eq!(repeated.to_vec::<i32>().unwrap(), [0, 1, 9, 1]);
}

#[test]
fn overlapping_assignment_reads_the_old_values() {
    let mut line = counting(&[5]);
    let head = line.clone().slice_axis(0, ..4).unwrap();
    line.view_mut().unwrap().slice_axis(0, 1..).unwrap().assign(&head).unwrap();
    assert_eq!(line.to_vec::<i32>().unwrap(), [0, 0, 1, 2, 3]);
}

#[test]
fn static_memory_is_used_in_place_and_never_written() {
    static FLASH: [u8; 4] = [1, 2, 3, 4];
    let shape = ShapeBuf::vector(DType::U8, 3).unwrap();
    let mut array = NdArray::from_buffer(&shape, Buffer::from_static(&FLASH), 1).unwrap();
    assert_eq!(array.as_slice::<u8>().unwrap().as_ptr(), FLASH[1..].as_ptr());
    array.fill(0_u8).unwrap();
    assert_eq!((array.as_bytes(Order::RowMajor).unwrap(), FLASH), (&[0; 3][..], [1, 2, 3, 4]));
}

#[test]
fn a_foreign_owner_lives_as_long_as_any_array() {
    let owner: Arc<[u8]> = Arc::new([9, 1, 0, 1]);
    let bools = Buffer::from_owner(Arc::clone(&owner)).slice(1..4).unwrap();
    let array = NdArray::from_buffer(&ShapeBuf::vector(DType::Bool, 3).unwrap(), bools, 0).unwrap();
    let mut tail = array.slice_axis(0, 1..).unwrap();
    assert_eq!(tail.as_bytes(Order::RowMajor).unwrap().as_ptr(), owner[2..].as_ptr());
    assert_eq!((tail.is_writable(), Arc::strong_count(&owner)), (false, 2));
    drop(tail);
    assert_eq!(Arc::strong_count(&owner), 1);
}

#[test]
fn a_mutable_view_writes_through_to_borrowed_memory() {
    let mut memory = [0_i16; 6];
    let view = ViewMut::from_slice(&[2, 3], &mut memory).unwrap();
    let mut ends = view.slice(&[Slice::ALL, Slice::ALL.step_by(-2)]).unwrap();
    ends.assign(&View::from_slice(&[2], &[1.0, 2.0]).unwrap()).unwrap();
    assert_eq!(memory, [2, 0, 1, 2, 0, 1]);
}

#[test]
fn zeros_can_have_padded_and_reversed_strides() {
    let padded = Descriptor::padded(DType::I32, Order::RowMajor, &[2, 3], &[0, 2]).unwrap();
    let reversed = ShapeBuf::strided(DType::I32, &[2, 3], &[-5, -1]).unwrap();
    for (shape, offset) in [(padded.shape(), 0), (&reversed, 7)] {
        let mut array = NdArray::from_shape(shape).unwrap();
        array.assign(&counting(&[2, 3])).unwrap();
        assert_eq!((array.shape(), array.offset(), array.buffer().len()), (shape, offset, 32));
        assert_eq!(array, counting(&[2, 3]));
    }
}

#[test]
fn buffer_copies_match_slices_for_every_range() {
    let source = counting(&[2, 6]).index_axis(0, 1).unwrap();
    let values = source.to_vec::<i32>().unwrap();
    for (from, count, to) in (0..8 * 8 * 8).map(|case| (case % 8, case / 8 % 8, case / 64)) {
        let (range, fits) = (from..from + count, from.max(to) + count <= 6);
        let mut across = NdArray::zeros(DType::F64, &[2, 3]).unwrap();
        let mut within = source.clone();
        assert_eq!(across.copy_buffer(&source, range.clone(), to).is_ok(), fits);
        assert_eq!(within.copy_buffer_within(range.clone(), to).is_ok(), fits);

        let (mut expected_across, mut expected_within) = (vec![0.0; 6], values.clone());
        for (at, from) in (to..).zip(range).filter(|_| fits) {
            (expected_across[at], expected_within[at]) = (values[from].into(), values[from]);
        }
        assert_eq!(across.to_vec::<f64>().unwrap(), expected_across);
        assert_eq!(within.to_vec::<i32>().unwrap(), expected_within);
    }
}

#[test]
fn equality_needs_the_same_dtype_dims_and_values() {
    let array = counting(&[2, 3]);
    assert_eq!(array, array.to_contiguous(Order::ColumnMajor).unwrap());
    assert_ne!(array, counting(&[3, 2]));
    assert_ne!(array, array.cast(DType::U32).unwrap());
    assert_ne!(array, array.add(&array).unwrap());
}
