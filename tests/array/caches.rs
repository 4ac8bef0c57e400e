//! Handles, TAD packs and constants under eviction.

use shapetrie::{
    Config, DType, HeapInterner, InternError, NdArray, ShapeBuf,
    array::{ConstantCache, TadCache},
};

use crate::model::{Model, for_seeds, random_dims};

fn interner(capacity: usize) -> HeapInterner {
    HeapInterner::new(Config::new(capacity, 4)).unwrap()
}

fn zeros(dims: &[i64]) -> NdArray {
    NdArray::zeros(DType::F32, dims).unwrap()
}

#[test]
fn an_array_outlives_eviction_clearing_and_phases() {
    let (shapes, array) = (interner(2), NdArray::full(&[2, 2], 7_u8).unwrap());
    let phase = shapes.open_phase("load").unwrap();
    let mut previous = shapes.try_intern_in(phase, array.shape()).unwrap();
    assert_eq!(array.handle(&shapes), Ok(previous));
    shapes.close_phase(phase).unwrap();
    for round in 0..6 {
        if round % 2 == 0 {
            shapes.clear();
        } else {
            (0..8).for_each(|len| _ = zeros(&[len]).handle(&shapes).unwrap());
        }
        let handle = array.handle(&shapes).unwrap();
        assert_ne!(std::mem::replace(&mut previous, handle), handle);
        assert_eq!(&*shapes.resolve(handle).unwrap(), array.shape());
    }
    assert_eq!(array.to_vec::<u8>().unwrap(), [7; 4]);
}

#[test]
fn a_handle_from_another_interner_is_not_mistaken() {
    let (ours, theirs) = (interner(1), interner(1));
    let (wide, tall) = (zeros(&[2, 5]), zeros(&[3, 2]));
    let packs = TadCache::new(&ours, 4096);
    assert_eq!(packs.pack(&wide, &[1]).unwrap().offsets(), [0, 5]);
    // Both shapes are in the only slot of their interner.
    assert!(!ours.contains(tall.handle(&theirs).unwrap()));
    assert_eq!(packs.pack(&tall, &[1]).unwrap().offsets(), [0, 2, 4]);
}

#[test]
fn a_view_does_not_inherit_its_parents_handle() {
    let (shapes, array) = (interner(4), zeros(&[2, 3]));
    let handle = array.handle(&shapes).unwrap();
    assert_eq!(array.view().handle(&shapes), Ok(handle));
    assert_ne!(array.view().transpose().handle(&shapes), Ok(handle));
}

#[test]
fn without_a_handle_packs_are_made_uncached() {
    let shapes = interner(1);
    let phase = shapes.open_phase("boot").unwrap();
    shapes.try_intern_in(phase, &ShapeBuf::scalar(DType::I8)).unwrap();
    let packs = TadCache::new(&shapes, 4096);
    assert!(matches!(zeros(&[2, 3]).handle(&shapes), Err(InternError::Full { .. })));
    for array in [zeros(&[2, 3]), zeros(&[2, 3]), zeros(&[2, 3, 1, 1, 1])] {
        assert_eq!(packs.pack(&array, &[1]).unwrap().offsets(), [0, 3]);
    }
    let stats = packs.stats();
    assert_eq!((stats.hits, stats.misses, stats.entries), (0, 3, 0));
}

#[test]
fn packs_are_right_and_bounded_while_threads_evict() {
    const LIMIT: usize = 8192;
    let shapes = interner(8);
    let packs = TadCache::new(&shapes, LIMIT);
    let work = || {
        for_seeds(150, |rng| {
            let dims = random_dims(rng);
            let array = Model::random(rng, &dims).scattered::<u8>(rng);
            let axes: Vec<i64> = (0..dims.len() as i64).filter(|_| rng.bool()).collect();
            let plain = (array.shape().tad(&axes).unwrap(), packs.pack(&array, &axes).unwrap());
            let again = (plain.0.clone(), packs.pack(&array, &axes).unwrap());
            let tad = array.shape().tad_keeping_rank(&axes).unwrap();
            for (tad, pack) in
                [plain, again, (tad, packs.pack_keeping_rank(&array, &axes).unwrap())]
            {
                assert_eq!(pack.shape(), tad.shape());
                assert!(tad.offsets().eq(pack.offsets().iter().copied()));
            }
            assert!(packs.stats().bytes <= LIMIT);
        });
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    let stats = packs.stats();
    assert_eq!(stats.hits + stats.misses, 4 * 150 * 3);
    assert!(stats.hits > 0 && stats.evictions > 0, "{stats:?}");
}

#[test]
fn what_a_caller_holds_survives_eviction() {
    let (shapes, array) = (interner(64), NdArray::from_fn(&[3, 2], |place| place as u8).unwrap());
    let (packs, constants) = (TadCache::new(&shapes, 1024), ConstantCache::new(1024));
    let (rows, pair) =
        (packs.pack(&array, &[1]).unwrap(), constants.get(&[1, 2], DType::I8).unwrap());
    for len in 1..20 {
        packs.pack(&zeros(&[len, 2]), &[0]).unwrap();
        constants.get(&[len], DType::I8).unwrap();
    }
    for stats in [packs.stats(), constants.stats()] {
        assert!(stats.entries < 5);
        assert_eq!(stats.entries as u64 + stats.evictions, 20);
    }
    packs.clear();
    constants.clear();
    shapes.clear();
    assert_eq!((packs.stats().bytes, constants.stats().entries), (0, 0));
    assert_eq!(array.tad(&rows, 2).unwrap().to_vec::<u8>().unwrap(), [4, 5]);
    assert_eq!(pair.to_vec::<i8>().unwrap(), [1, 2]);
}

#[test]
fn a_constant_in_use_outlasts_a_stream_of_others() {
    let constants = ConstantCache::new(4096);
    for other in 0..200 {
        constants.get(&[-1_i64], DType::I64).unwrap();
        constants.get(&[other], DType::I64).unwrap();
    }
    assert_eq!(constants.stats().hits, 199);

    let before = constants.stats();
    assert_eq!(constants.get(&[0_i64; 600], DType::I64).unwrap().len(), 600);
    assert_eq!(
        (constants.stats().bytes, constants.stats().evictions),
        (before.bytes, before.evictions)
    );
}

#[test]
fn constants_are_keyed_by_bits_and_dtype() {
    let constants = ConstantCache::new(1 << 16);
    let lists = [&[0.0][..], &[-0.0], &[f64::NAN], &[0.0, 0.0], &[], &[0.1], &[0.1_f64.next_up()]];
    for values in lists.iter().chain(&lists) {
        let held = constants.get(values, DType::F64).unwrap();
        assert!(held.iter().unwrap().map(f64::to_bits).eq(values.iter().map(|x| x.to_bits())));
    }
    assert_eq!(constants.get(&[0.0], DType::I64).unwrap().dtype(), DType::I64);
    assert_eq!((constants.stats().misses, constants.stats().hits), (8, 7));

    constants.get(&[0.1], DType::F64).unwrap().fill(9).unwrap();
    assert_eq!(constants.get(&[0.1], DType::F64).unwrap().get(&[0]), Ok(0.1));
}
