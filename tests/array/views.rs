//! Views against loops over indices.

use fastrand::Rng;
use shapetrie::{
    ArrayError, DType, NdArray, Order, ShapeBuf,
    array::{Slice, TadPack, View},
};

use crate::model::{Model, for_seeds, indices, narrowed, random_dims};

/// An array in a random layout whose values are their own places.
fn numbered(rng: &mut Rng) -> (Model, NdArray) {
    let dims = random_dims(rng);
    let model = Model { values: (0..dims.iter().product()).collect(), dims };
    let array = model.scattered::<i32>(rng);
    (model, array)
}

/// Checks the elements, and that the view's words are those that the shape module would write.
#[track_caller]
fn assert_shows(view: &View<'_>, expected: &Model) {
    assert_eq!(&Model::of::<i32>(view), expected);
    if !view.is_empty() {
        assert_eq!(view.shape(), &view.shape().to_buf().normalized());
    }
    assert_eq!(view.shape(), &ShapeBuf::from_words(view.shape().words()).unwrap());
    let position =
        |index: Vec<i64>| index.iter().zip(view.strides()).map(|(a, b)| a * b).sum::<i64>();
    let in_sequence = indices(view.dims()).map(position).eq(0..view.len() as i64);
    assert_eq!(view.is_contiguous(Order::RowMajor), in_sequence);
    assert_eq!(view.clone().transpose().is_contiguous(Order::ColumnMajor), in_sequence);
}

/// The positions that Python's `range(dim)[start:end:step]` has, found by testing each.
fn python_range(dim: i64, start: Option<i64>, end: Option<i64>, step: i64) -> Vec<i64> {
    let [start, end] = [start, end].map(|bound| bound.map(|at| if at < 0 { at + dim } else { at }));
    let sign = step.signum();
    let is_inside = |&at: &i64| {
        start.is_none_or(|start| (at - start) * sign >= 0)
            && end.is_none_or(|end| (end - at) * sign > 0)
    };
    let mut positions: Vec<i64> = (0..dim).filter(is_inside).collect();
    positions.sort_by_key(|at| at * sign);
    positions.into_iter().step_by(step.unsigned_abs() as usize).collect()
}

#[test]
fn slices_pick_what_python_picks() {
    for_seeds(2000, |rng| {
        let (model, array) = numbered(rng);
        let (mut slices, mut dims) = (Vec::new(), Vec::new());
        // For each old axis, the new one that indexes it, if any, and the positions taken.
        let mut picks = Vec::new();
        let sliced = rng.usize(0..=model.dims.len());
        for (axis, &dim) in model.dims.iter().enumerate() {
            if axis < sliced && rng.u8(0..8) == 0 {
                slices.push(Slice::NewAxis);
                dims.push(1);
            }
            if axis < sliced && dim > 0 && rng.u8(0..4) == 0 {
                let index = rng.i64(-dim..dim);
                slices.push(index.into());
                picks.push((None, vec![index.rem_euclid(dim)]));
                continue;
            }
            let mut range = (None, None, 1);
            if axis < sliced {
                let mut bound = || (rng.u8(0..3) == 0).then(|| rng.i64(-dim - 2..dim + 2));
                range = (bound(), bound(), [1, 1, -1, 2, -3, i64::MAX, i64::MIN][rng.usize(0..7)]);
                slices.push(Slice::Range { start: range.0, end: range.1, step: range.2 });
            }
            let positions = python_range(dim, range.0, range.1, range.2);
            dims.push(positions.len() as i64);
            picks.push((Some(dims.len() - 1), positions));
        }
        let expected = Model::from_fn(&dims, |index| {
            let old =
                picks.iter().map(|(new, taken)| taken[new.map_or(0, |new| index[new] as usize)]);
            model.at(&old.collect::<Vec<_>>())
        });
        assert_shows(&array.view().slice(&slices).unwrap(), &expected);
    });
}

#[test]
fn permuting_moves_the_indices() {
    for_seeds(400, |rng| {
        let (model, array) = numbered(rng);
        let rank = model.dims.len() as i64;
        let mut axes: Vec<i64> = (0..rank).collect();
        rng.shuffle(&mut axes);
        let dims: Vec<i64> = axes.iter().map(|&axis| model.dims[axis as usize]).collect();
        let expected = Model::from_fn(&dims, |index| {
            let mut old = index.to_vec();
            axes.iter().zip(index).for_each(|(&axis, &at)| old[axis as usize] = at);
            model.at(&old)
        });
        let given: Vec<i64> = axes.iter().map(|axis| axis - rank * rng.i64(0..2)).collect();
        assert_shows(&array.view().permute(&given).unwrap(), &expected);
    });
}

#[test]
fn broadcasting_repeats() {
    for_seeds(400, |rng| {
        let dims = random_dims(rng);
        let own = narrowed(rng, &dims);
        let model = Model::random(rng, &own);
        let array = model.scattered::<i32>(rng);
        let expected = Model::from_fn(&dims, |index| model.at(index));
        assert_shows(&array.view().broadcast(&dims).unwrap(), &expected);
    });
}

#[test]
fn reshaping_succeeds_exactly_when_strides_exist() {
    let refused = std::cell::Cell::new(0);
    for_seeds(2000, |rng| {
        let (model, array) = numbered(rng);
        let (mut dims, mut left) = (Vec::new(), array.len() as i64);
        for _ in 0..rng.usize(0..5) {
            let divisors: Vec<i64> = (1..=left.max(1)).filter(|dim| left % dim == 0).collect();
            dims.push(divisors[rng.usize(..divisors.len())]);
            left /= dims[dims.len() - 1];
        }
        dims.push(left);

        // Strides exist if the positions are a linear function of the new indices.
        let dot =
            |index: &[i64], strides: &[i64]| index.iter().zip(strides).map(|(a, b)| a * b).sum();
        let positions = Model::from_fn(array.dims(), |index| dot(index, array.strides()));
        let positions = Model { dims: dims.clone(), ..positions };
        let unit = |axis| (0..dims.len()).map(|other| i64::from(other == axis)).collect::<Vec<_>>();
        let possible = array.is_empty() || {
            let strides: Vec<i64> = (0..dims.len()).map(|axis| positions.at(&unit(axis))).collect();
            positions == Model::from_fn(&dims, |index| dot(index, &strides))
        };
        match array.view().reshape(&dims) {
            Ok(view) => assert_shows(&view, &Model { dims, ..model }),
            Err(error) => {
                assert!(!possible && matches!(error, ArrayError::NeedsCopy { .. }), "{error}");
                refused.set(refused.get() + 1);
            }
        }
    });
    assert!((100..1900).contains(&refused.get()), "both outcomes are exercised");
}

#[test]
fn tads_follow_the_outer_axes_in_row_major_sequence() {
    for_seeds(300, |rng| {
        let (model, mut array) = numbered(rng);
        let mut axes: Vec<i64> = (0..array.rank() as i64).filter(|_| rng.bool()).collect();
        let is_inner: Vec<bool> =
            (0..array.rank() as i64).map(|axis| axes.is_empty() || axes.contains(&axis)).collect();
        rng.shuffle(&mut axes);
        let dims = |inner| -> Vec<i64> {
            let axes = model.dims.iter().zip(&is_inner);
            axes.filter(|axis| *axis.1 == inner).map(|axis| *axis.0).collect()
        };
        let tad_at = |outer: Vec<i64>| {
            Model::from_fn(&dims(true), |inner| {
                let mut parts = [outer.iter(), inner.iter()];
                let index = is_inner.iter().filter_map(|&inner| parts[usize::from(inner)].next());
                model.at(&index.copied().collect::<Vec<_>>())
            })
        };
        let expected: Vec<Model> = indices(&dims(false)).map(tad_at).collect();

        let tads = array.tads(&axes).unwrap();
        assert_eq!(tads.map(|tad| Model::of::<i32>(&tad)).collect::<Vec<_>>(), expected);
        let pack = TadPack::new(array.shape(), &axes).unwrap();
        assert_eq!(pack.offsets().len(), expected.len());
        for (index, expected) in expected.iter().enumerate() {
            assert_eq!(&Model::of::<i32>(&array.view().tad(&pack, index).unwrap()), expected);
        }
        array.try_for_each_tad(&axes, |index, mut tad| tad.fill(index as i32)).unwrap();
        for (index, tad) in (0..).zip(array.tads(&axes).unwrap()) {
            assert!(tad.iter::<i32>().unwrap().all(|value| value == index));
        }
    });
}

#[test]
fn fresh_arrays_have_the_words_of_dense_shapes() {
    for_seeds(300, |rng| {
        let dims = random_dims(rng);
        let zeros = NdArray::zeros(DType::U16, &dims).unwrap();
        assert_eq!(zeros.shape(), &ShapeBuf::new(DType::U16, &dims).unwrap());
        let columns = zeros.to_contiguous(Order::ColumnMajor).unwrap();
        assert_eq!(
            columns.shape(),
            &ShapeBuf::dense(DType::U16, Order::ColumnMajor, &dims).unwrap()
        );
    });
}

#[test]
fn rank_32_works() {
    let mut dims = [1; 32];
    (dims[0], dims[17], dims[31]) = (2, 3, 2);
    let array = NdArray::from_fn(&dims, |place| place as i16).unwrap().transpose();
    let doubled = array.add(&array).unwrap().sum_axes(&[14]).unwrap();
    assert_eq!(doubled.to_vec::<i16>().unwrap(), [12, 48, 18, 54]);
}

#[test]
fn a_foreign_ews_is_kept_but_not_trusted() {
    let every_other = ShapeBuf::from_words(&[1, 3, 2, 32768, 1, 99]).unwrap();
    let view = View::from_bytes(&every_other, &[1, 9, 2, 9, 3], 0).unwrap();
    assert_eq!(view.shape(), &every_other);
    assert_eq!(view.as_slice::<i8>(), Err(ArrayError::NotContiguous));
    assert_eq!(view.add(&view).unwrap().to_vec::<i8>().unwrap(), [2, 4, 6]);
}

#[test]
fn shapes_that_are_only_flagged_empty_stay_empty() {
    let flagged = ShapeBuf::new(DType::F32, &[2, 3]).unwrap().with_flags(shapetrie::Flags::EMPTY);
    for shape in [flagged, ShapeBuf::empty(DType::F32)] {
        let array = NdArray::from_shape(&shape).unwrap();
        let one = NdArray::scalar(1_f32).unwrap();
        assert_eq!(array.get::<f32>(&[0, 0][..shape.rank()]), Err(ArrayError::Empty));
        assert_eq!(array.clone().transpose().to_vec::<f32>().unwrap(), [0_f32; 0]);
        assert!(array.cast(DType::I8).unwrap().is_empty() && one.add(&array).unwrap().is_empty());
        assert!(array.view().broadcast(&[4, 2, 3]).unwrap().is_empty());
        let mut full = NdArray::zeros(DType::F32, &[2, 3]).unwrap();
        assert_eq!(full.assign(&array), Err(ArrayError::Empty));
    }
}

#[test]
fn transposed_copies_are_right_around_every_square_and_strip() {
    let sides = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33];
    let pairs = sides.iter().flat_map(|&a| sides.map(|b| [a, b]));
    for dims in pairs.chain([[1025, 17], [17, 1025], [1030, 3], [3, 1030], [1030, 2], [2, 1030]]) {
        let numbers = NdArray::from_fn(&dims, |place| (place % 251) as u8).unwrap();
        for dtype in [DType::U8, DType::I16, DType::F32, DType::U64] {
            let array = numbers.cast(dtype).unwrap();
            for step in [1, -1] {
                let rows = Slice::ALL.step_by(step);
                let turned = array.view().slice_axis(0, rows).unwrap().transpose();
                assert!(turned.to_contiguous(Order::RowMajor).unwrap() == turned, "{dims:?}");
            }
        }
    }
}

#[test]
fn shortcuts_for_contiguous_arrays_write_the_same_words() {
    for_seeds(400, |rng| {
        let (model, array) = numbered(rng);
        let order = if rng.bool() { Order::RowMajor } else { Order::ColumnMajor };
        let array = if rng.bool() { array } else { array.to_contiguous(order).unwrap() };
        let reversed: Vec<i64> = (0..array.rank() as i64).rev().collect();
        let (turned, permuted) = (array.view().transpose(), array.view().permute(&reversed));
        assert_eq!(turned.shape(), permuted.unwrap().shape());
        assert_shows(&turned.transpose(), &model);
        if let Some(dim @ 1..) = array.dims().last().copied() {
            let indexed = array.view().index_axis(-1, dim - 1).unwrap();
            let sliced = array.view().slice_axis(-1, dim - 1).unwrap();
            assert_eq!((indexed.shape(), indexed.offset()), (sliced.shape(), sliced.offset()));
        }
    });
}
