//! Interning from a dtype and dims.

use shapetrie::{
    Config, DType, Flags, HeapInterner, InternError, Order, ShapeBuf,
    interner::{DimsError, Epochs, ShapeHasher},
};

for_each_kind!(dims_give_the_handle_of_the_dense_shape, dims_find_no_shape_that_only_shares_them);

fn dims_give_the_handle_of_the_dense_shape<E: Epochs, H: ShapeHasher>() {
    const DIMS: [i64; 10] = [0, 1, 1, 2, 3, 77, 1 << 16, (1 << 32) + 2, i64::MAX, -1];
    let shapes = HeapInterner::<E, H>::with_config(Config::new(64, 7)).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..20_000 {
        let dtype = *rng.choice(DType::ALL).unwrap();
        let choices = rng.usize(4..=DIMS.len());
        let dims: Vec<_> = (0..rng.usize(..9)).map(|_| DIMS[rng.usize(..choices)]).collect();
        let from_words = || Ok(shapes.try_intern(&ShapeBuf::new(dtype, &dims)?)?);
        let first: Result<_, DimsError> =
            if round % 2 == 0 { from_words() } else { shapes.intern_dims(dtype, &dims) };
        assert_eq!((shapes.try_intern_dims(dtype, &dims), from_words()), (first, first));
    }
    shapes.audit().unwrap();
}

fn dims_find_no_shape_that_only_shares_them<E: Epochs, H: ShapeHasher>() {
    let dense = ShapeBuf::new(DType::F32, &[2, 3]).unwrap();
    let others = [
        ShapeBuf::dense(DType::F32, Order::ColumnMajor, &[2, 3]).unwrap(),
        ShapeBuf::new(DType::F32, &[2, 3, 1]).unwrap(),
        ShapeBuf::new(DType::F32, &[2, 3 + (1 << 32)]).unwrap(),
        ShapeBuf::from_words(&[2, 2, 3, 3 + (1 << 32), 1, 8192, 1, 99]).unwrap(),
        ShapeBuf::from_words(&[2, 2, 3, 3, 1, 8192, 1 + (1 << 32), 99]).unwrap(),
        ShapeBuf::from_words(&[2, 2, 3, 3, 1, 8192, 1, 102]).unwrap(),
        ShapeBuf::from_words(&[2, 2, 3, 4, 1, 8192, 1, 99]).unwrap(),
        ShapeBuf::from_words(&[2, 2, 3, 6, 2, 8192, 1, 99]).unwrap(),
        dense.clone().with_dtype(DType::I32),
        dense.clone().with_flags(Flags::VIEW),
        dense.clone().with_flags(Flags::copy_offset(10).unwrap()),
    ];
    // With one root, each search meets the other shape whatever their hashes.
    for other in others {
        let shapes = HeapInterner::<E, H>::with_config(Config::new(1, 4)).unwrap();
        shapes.try_intern(&other).unwrap();
        let handle = shapes.try_intern_dims(DType::F32, &[2, 3]).unwrap();
        assert_eq!(*shapes.resolve(handle).unwrap(), dense);
        for shape in [&other, &dense] {
            assert_eq!(*shapes.resolve(shapes.try_intern(shape).unwrap()).unwrap(), *shape);
        }
    }
}

#[test]
fn a_rank_beyond_the_interners_is_refused() {
    let shapes = HeapInterner::new(Config::new(4, 2)).unwrap();
    let refusal = InternError::RankTooLarge { rank: 3, max: 2 };
    assert_eq!(shapes.try_intern_dims(DType::U8, &[1; 3]), Err(refusal.into()));
    assert!(matches!(shapes.try_intern_dims(DType::U8, &[1; 40]), Err(DimsError::Shape(_))));
}
