//! What must hold of any shape and all that is derived from it, by element-by-element arithmetic.
//! The seeded tests and the fuzzer both drive it.

use shapetrie::{DType, Order, Shape, ShapeBuf, shape::Descriptor};

/// Larger shapes are checked without listing their elements. A fuzzer traces every comparison made
/// for each element, and takes a longer list for new coverage, so it gets a low limit.
const LISTABLE: i64 = if cfg!(fuzzing) { 48 } else { 2000 };

/// Every element's offset, with the axes counted in `order`. Each is computed once, whatever the rank.
fn offsets(shape: &Shape, order: Order) -> Vec<i64> {
    if shape.is_empty() {
        return Vec::new();
    }
    let mut all = Vec::with_capacity(shape.len() as usize);
    all.push(0);
    let (dims, strides) = (shape.dims(), shape.strides());
    for step in 0..dims.len() {
        let axis = if order == Order::RowMajor { dims.len() - 1 - step } else { step };
        let inner = all.len();
        for place in inner..inner * dims[axis] as usize {
            all.push(all[place - inner] + strides[axis]);
        }
    }
    all
}

fn sorted(mut offsets: Vec<i64>) -> Vec<i64> {
    offsets.sort_unstable();
    offsets
}

fn check_alone(shape: &Shape) {
    assert_eq!(ShapeBuf::from_words(shape.words()).as_deref(), Ok(shape));
    assert_eq!(shape.len().signum(), i64::from(!shape.is_empty()));
    assert!(shape.span() >= 0 && shape.cmp(shape).is_eq());
    if (1..=LISTABLE).contains(&shape.len()) {
        let all = sorted(offsets(shape, Order::RowMajor));
        assert_eq!(
            (all.len() as i64, all[all.len() - 1] - all[0] + 1),
            (shape.len(), shape.span())
        );

        let normal = shape.to_buf().normalized();
        let steady = |order| {
            let all = offsets(shape, order);
            all.windows(3)
                .all(|run| run[1] - run[0] == run[2] - run[1])
                .then(|| all.get(1).copied().unwrap_or(1))
        };
        match normal.ews() {
            0 => assert!(
                [Order::RowMajor, Order::ColumnMajor]
                    .iter()
                    .all(|&order| steady(order).unwrap_or(0) == 0)
            ),
            ews => assert_eq!(steady(normal.order()), Some(ews)),
        }
    }
}

/// What a device may rely on if the strict reader accepts a shape.
fn check_strict(shape: &Shape, offset: i64) {
    let range = shape.byte_range(offset, usize::MAX);
    let Ok(strict) = ShapeBuf::from_strict_words(shape.words()) else {
        return assert!(range.is_err());
    };
    assert_eq!(strict, *shape);
    assert!(shape.rank() == 0 || shape.is_empty() == shape.dims().contains(&0));
    if (1..=LISTABLE).contains(&shape.len()) {
        let (all, ews) = (offsets(shape, shape.order()), shape.ews());
        assert!(ews == 0 || all.windows(2).all(|pair| pair[1] - pair[0] == ews));
        let byte = |at: i64| (i128::from(offset) + i128::from(at)) * shape.dtype().size() as i128;
        let (start, end) = (byte(*all.iter().min().unwrap()), byte(all.iter().max().unwrap() + 1));
        match range {
            Ok(range) => {
                assert_eq!((range.start as i128, range.end as i128), (start, end));
                assert!(shape.byte_range(offset, range.end - 1).is_err());
            }
            Err(_) => assert!(start < 0 || end > isize::MAX as i128),
        }
    }
}

/// Tries every derivation with these arguments, which may be nonsense.
pub fn check(shape: &Shape, axes: &[i64], rank: usize, dtype: DType) {
    check_alone(shape);
    check_strict(shape, axes.last().copied().unwrap_or(0));
    let listable = shape.len() <= LISTABLE;
    let same_elements = |derived: &Shape| {
        check_alone(derived);
        assert_eq!(derived.len(), shape.len());
        assert!(!listable || offsets(derived, Order::RowMajor) == offsets(shape, Order::RowMajor));
    };

    let cast = shape.cast(dtype);
    same_elements(&cast);
    assert_eq!((cast.dtype(), cast.flags()), (dtype, shape.flags()));
    let dense = shape.to_dense(dtype, shape.order());
    check_alone(&dense);
    assert_eq!((dense.len(), dense.span()), (shape.len(), shape.len()));
    if let Ok(raised) = shape.broadcast_to_rank(rank, axes) {
        same_elements(&raised);
        assert_eq!(raised.rank(), rank);
    }
    if let Ok(reduced) = shape.remove_unit_axes(axes) {
        same_elements(&reduced);
    }
    if let Ok(part) = shape.sub_array(axes) {
        check_alone(&part);
        let dim = |&axis: &i64| shape.dims()[axis.rem_euclid(shape.rank() as i64) as usize];
        assert_eq!(part.dims(), axes.iter().map(dim).collect::<Vec<_>>());
        assert_eq!(part.is_empty(), shape.is_empty());
    }
    for tad in [shape.tad(axes), shape.tad_keeping_rank(axes)].into_iter().flatten() {
        check_alone(tad.shape());
        assert_eq!(tad.count() * tad.shape().len(), shape.len());
        if listable && tad.count() <= LISTABLE {
            let inner = offsets(tad.shape(), Order::RowMajor);
            let all = tad.offsets().flat_map(|base| inner.iter().map(move |offset| base + offset));
            assert_eq!(sorted(all.collect()), sorted(offsets(shape, Order::RowMajor)));
        }
    }
    if let Ok(padded) = Descriptor::padded(dtype, shape.order(), shape.dims(), axes) {
        check_alone(&padded);
        assert!(padded.alloc_len() >= padded.span() && padded.span() >= padded.len());
    }
}
