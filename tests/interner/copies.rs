//! Values that are copied out.

use std::{array, mem::MaybeUninit, ptr::NonNull};

use shapetrie::{
    BufferShapeMap, Config, DType, HeapShapeMap, Interner, StaticShapeMap,
    interner::{Copied, Epochs, ShapeHasher, ValueStorage},
};

use crate::{
    shape,
    stress::{SLOWDOWN, on_threads},
};

for_each_kind!(no_copy_is_torn_or_another_shapes);

const CONFIG: Config = Config::new(8, 4).with_reserve(4).with_participants(3);

fn live_as_long_as_their_shapes<const BYTES: usize, E: Epochs, H: ShapeHasher>(
    map: Interner<impl ValueStorage<Value = Copied<[u8; BYTES]>>, E, H>,
) {
    let value = |n: usize| array::from_fn(|index| (n + index) as u8);
    for n in 0..100 {
        let handle = map.try_intern(&shape(n)).unwrap();
        assert_eq!(map.copy(handle), None, "the slot's last value has come back");
        assert_eq!(map.copy_or_insert_with(&shape(n), |_| value(n)), Ok(value(n)));
        assert_eq!(map.copy_or_insert_with(&shape(n), |_| unreachable!()), Ok(value(n)));
        assert_eq!(map.copy(handle), Some(value(n)));
        if n % 3 == 0 {
            map.evict(handle).unwrap();
            assert_eq!(map.copy(handle), None);
        }
    }
    for n in [1, 2] {
        assert_eq!(map.copy_or_insert_dims_with(DType::I8, &[4, 5], |_| value(n)), Ok(value(1)));
    }
    assert!(map.copy_or_insert_dims_with(DType::I8, &[-1], |_| unreachable!()).is_err());
    map.audit().unwrap();
}

#[test]
fn values_of_any_size_live_as_long_as_their_shapes_in_each_storage() {
    fn of_size<const BYTES: usize>() {
        #[repr(align(8))]
        struct Memory([MaybeUninit<u8>; 8192]);
        type Bytes<const BYTES: usize> = Copied<[u8; BYTES]>;

        let memory = &mut Memory([MaybeUninit::new(0xa5); _]).0;
        live_as_long_as_their_shapes(BufferShapeMap::<Bytes<BYTES>>::new(memory, CONFIG).unwrap());
        live_as_long_as_their_shapes(HeapShapeMap::<Bytes<BYTES>>::new(CONFIG).unwrap());
        live_as_long_as_their_shapes(StaticShapeMap::<Bytes<BYTES>, 8, 4, 4, 3>::new());
    }
    of_size::<0>();
    of_size::<8>();
    of_size::<24>();
}

fn no_copy_is_torn_or_another_shapes<E: Epochs, H: ShapeHasher>() {
    let map = HeapShapeMap::<Copied<[usize; 32]>, E, H>::with_config(CONFIG.with_reserve(32));
    let map = map.unwrap();
    let copied = on_threads(8, |seed| {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        let one = |_: &usize| {
            let n = rng.usize(..12);
            let copy = map.copy_or_insert_with(&shape(n), |_| [n; 32]);
            copy.inspect(|copy| assert_eq!(*copy, [n; 32])).is_ok()
        };
        (0..8000 / SLOWDOWN).filter(one).count()
    });
    assert!(copied.iter().sum::<usize>() > 100);
    map.audit().unwrap();
}

#[test]
#[expect(unsafe_code)]
fn peers_copy_each_others_values_and_none_may_borrow_them() {
    type Map<'a> = BufferShapeMap<'a, Copied<[u64; 3]>>;
    let mut memory = vec![0_u64; 1024];
    let memory =
        NonNull::slice_from_raw_parts(NonNull::new(memory.as_mut_ptr().cast()).unwrap(), 8192);
    // SAFETY: the memory outlives both, and only they touch it.
    let (ours, theirs) =
        unsafe { (Map::format(memory, CONFIG).unwrap(), Map::attach(memory).unwrap()) };
    ours.copy_or_insert_with(&shape(0), |_| [1, 2, 3]).unwrap();
    assert_eq!(theirs.copy_or_insert_with(&shape(0), |_| unreachable!()), Ok([1, 2, 3]));

    // SAFETY: as above.
    let refusal = unsafe { BufferShapeMap::<[u64; 3]>::attach(memory) }.unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "the arena's values are 24 bytes that are copied, but this side's are 24 bytes aligned to 8"
    );
}
