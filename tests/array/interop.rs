//! Conversion to and from the `ndarray` crate keeps the elements and their addresses.

use ndarray::{Array2, ArrayViewD, ArrayViewMutD, s};
use shapetrie::{
    ArrayError, DType, NdArray, ShapeBuf,
    array::{View, ViewMut},
};

use crate::model::{Model, for_seeds, random_dims};

fn matrix() -> Array2<i32> {
    Array2::from_shape_fn((3, 4), |(row, column)| (10 * row + column) as i32)
}

#[test]
fn any_layout_goes_to_ndarray() {
    for_seeds(400, |rng| {
        let dims = random_dims(rng);
        let mut model = Model::random(rng, &dims);
        let mut array = model.scattered::<i64>(rng);
        let theirs = ArrayViewD::<i64>::try_from(array.view()).unwrap();
        assert!(theirs.shape().iter().map(|&dim| dim as i64).eq(dims));
        assert!(theirs.iter().eq(&model.values));

        ArrayViewMutD::<i64>::try_from(array.view_mut().unwrap()).unwrap().mapv_inplace(|x| -x);
        model.values.iter_mut().for_each(|value| *value = -*value);
        assert_eq!(Model::of::<i64>(&array), model);
    });
}

#[test]
fn views_without_gaps_come_from_ndarray() {
    let (matrix, row) = (matrix(), ndarray::array![1, 2]);
    let views = [
        matrix.view(),
        matrix.t(),
        matrix.slice(s![1..;-1, ..;-1]),
        matrix.slice(s![..0, ..;2]),
        row.broadcast((3, 2)).unwrap(),
    ];
    for theirs in views {
        let ours = View::try_from(theirs).unwrap();
        assert!(ours.iter::<i32>().unwrap().eq(theirs.iter().copied()));
        let back = ArrayViewD::<i32>::try_from(ours).unwrap();
        assert!(back.iter().map(std::ptr::from_ref).eq(theirs.iter().map(std::ptr::from_ref)));
    }
}

#[test]
fn writes_reach_ndarray() {
    let mut matrix = matrix();
    let reversed = ViewMut::try_from(matrix.slice_mut(s![..;-1, ..])).unwrap();
    reversed.index_axis(0, 0).unwrap().fill(-1).unwrap();
    assert_eq!(matrix.column(1), ndarray::array![1, 11, -1]);
}

#[test]
fn an_owned_array_is_taken_over_with_its_gaps() {
    let theirs = matrix().slice_move(s![1.., ..;-2]);
    let address = theirs.as_ptr().addr();
    let ours = NdArray::try_from(theirs).unwrap();
    assert_eq!(ours.to_vec::<i32>().unwrap(), [13, 11, 23, 21]);
    assert_eq!(ours.buffer().as_ptr().addr() + 4 * ours.offset(), address);
}

#[test]
fn what_cannot_be_lent_is_refused() {
    assert_eq!(View::try_from(matrix().column(0)).err(), Some(ArrayError::NotContiguous));
    let nothing = NdArray::from_shape(&ShapeBuf::empty(DType::I32)).unwrap();
    assert_eq!(ArrayViewD::<i32>::try_from(nothing.view()), Err(ArrayError::Empty));
    let mismatch = ArrayError::DTypeMismatch { expected: DType::U8, found: DType::I32 };
    assert_eq!(ArrayViewD::<u8>::try_from(nothing.view()), Err(mismatch));
}
