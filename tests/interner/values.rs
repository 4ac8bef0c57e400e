//! A value for each shape.

use std::{
    mem::MaybeUninit,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr::NonNull,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use shapetrie::{
    BufferInterner, BufferShapeMap, Config, DType, HeapShapeMap, Interner, StaticInterner,
    StaticShapeMap,
    interner::{ArenaError, Epochs, ShapeHasher, ValueError, ValueRef, ValueStorage},
};

use crate::{
    shape,
    stress::{SLOWDOWN, on_threads},
};

for_each_kind!(heap_values_live_as_long_as_their_shapes, racing_threads_share_one_value);

const CONFIG: Config = Config::new(8, 4).with_reserve(4).with_participants(3);

/// A shape's number, and a share in a count of the values that are alive.
type Counted = (usize, Arc<()>);

#[repr(align(128))]
struct Memory([MaybeUninit<u8>; 8192]);

fn live_as_long_as_their_shapes<E: Epochs, H: ShapeHasher>(
    map: Interner<impl ValueStorage<Value = Counted>, E, H>,
) {
    let token = Arc::new(());
    let alive = || Arc::strong_count(&token) - 1;
    let get = |n| map.get_or_insert_with(&shape(n), |_| (n, token.clone())).unwrap();
    for n in 0..100 {
        let made = get(n);
        let found = map.get_or_insert_with(&shape(n), |_| unreachable!()).unwrap();
        assert!(ValueRef::is_new(&made) && !ValueRef::is_new(&found));
        assert!(std::ptr::eq(&*made, &*found) && *ValueRef::shape(&found) == shape(n));
        assert_eq!((found.0, alive()), (n, map.len()));
    }

    let (first, second) = (get(99), get(99));
    let handle = ValueRef::handle(&first);
    map.evict(handle).unwrap();
    assert!(map.value(handle).is_none());
    // Shapes without values evict the rest.
    (200..300).for_each(|n| assert!(map.value(map.try_intern(&shape(n)).unwrap()).is_none()));
    drop(first);
    assert_eq!((second.0, alive()), (99, 1));
    drop(second);
    assert_eq!(alive(), 0);

    let known = map.get(&shape(299)).unwrap();
    assert_eq!((ValueRef::handle(&get(299)), map.value(known).unwrap().0), (known, 299));
    let resolved = map.resolve(known).unwrap();
    assert_eq!((map.clear(), alive()), (8, 0), "a resolved shape does not keep the value");
    drop(resolved);

    (0..5).for_each(|n| drop(get(n)));
    map.audit().unwrap();
    drop(map);
    assert_eq!(alive(), 0);
}

fn heap_values_live_as_long_as_their_shapes<E: Epochs, H: ShapeHasher>() {
    live_as_long_as_their_shapes(HeapShapeMap::<_, E, H>::with_config(CONFIG).unwrap());
}

#[test]
fn inline_and_buffer_values_live_as_long_as_their_shapes() {
    live_as_long_as_their_shapes(StaticShapeMap::<_, 8, 4, 4, 3>::new());
    let mut memory = Memory([MaybeUninit::new(0xa5); _]);
    let memory = &mut memory.0[..BufferShapeMap::<Counted>::bytes(CONFIG)];
    live_as_long_as_their_shapes(BufferShapeMap::<Counted>::new(memory, CONFIG).unwrap());
}

fn racing_threads_share_one_value<E: Epochs, H: ShapeHasher>() {
    struct Checked(Box<usize>, Arc<AtomicUsize>);
    impl Drop for Checked {
        fn drop(&mut self) {
            *self.0 = usize::MAX;
            self.1.fetch_add(1, Relaxed);
        }
    }

    // Too few lanes, so that both ways of reading are used.
    let map = HeapShapeMap::<_, E, H>::with_config(CONFIG.with_reserve(64)).unwrap();
    let (made, dropped) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = on_threads(8, |seed| {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        let mut one = || {
            let n = rng.usize(..20);
            let make = |_: &_| (made.fetch_add(1, Relaxed), Checked(Box::new(n), dropped.clone()));
            let value = map.get_or_insert_with(&shape(n), make).ok()?;
            match rng.u8(..) {
                0 => std::thread::yield_now(),
                1..16 => _ = map.evict(ValueRef::handle(&value)),
                _ => {}
            }
            assert_eq!(*value.1.0, n);
            Some((ValueRef::handle(&value), value.0))
        };
        (0..8000 / SLOWDOWN).filter_map(|_| one()).collect::<Vec<_>>()
    });
    let mut serials = std::collections::HashMap::new();
    for (handle, serial) in seen.into_iter().flatten() {
        assert_eq!(*serials.entry(handle).or_insert(serial), serial, "two values for one shape");
    }
    assert!(serials.len() > 100);
    map.audit().unwrap();
    map.clear();
    assert_eq!(dropped.load(Relaxed), made.load(Relaxed));
}

#[test]
fn a_maker_may_fail_panic_or_use_the_map() {
    let map = HeapShapeMap::<u32>::new(CONFIG).unwrap();
    for _ in 0..20 {
        let failed = map.get_or_try_insert_with(&shape(0), |_| Err("no"));
        assert_eq!(failed.err(), Some(ValueError::Make("no")));
        let unwinds = |_: &_| std::panic::resume_unwind(Box::new(()));
        assert!(
            catch_unwind(AssertUnwindSafe(|| map.get_or_insert_with(&shape(0), unwinds))).is_err()
        );
    }
    let inner = |shape: &_| *map.get_or_insert_with(shape, |_| 1).unwrap() + 1;
    let outer = map.get_or_insert_with(&shape(0), inner).unwrap();
    assert_eq!((*outer, ValueRef::is_new(&outer)), (1, false));
    assert_eq!(*map.get_or_insert_dims_with(DType::F32, &[1], |_| 3).unwrap(), 1);
    assert_eq!(map.audit().unwrap().leaves.free, CONFIG.slots() - 1);
}

#[test]
fn a_value_that_panics_is_not_dropped_again() {
    struct Bomb(#[expect(dead_code, reason = "counted")] Arc<()>);
    impl Drop for Bomb {
        fn drop(&mut self) {
            std::panic::resume_unwind(Box::new(()));
        }
    }

    let (map, token) = (HeapShapeMap::new(CONFIG).unwrap(), Arc::new(()));
    let made = map.get_or_insert_with(&shape(0), |_| Bomb(token.clone())).unwrap();
    let handle = ValueRef::handle(&made);
    drop(made);
    assert!(catch_unwind(AssertUnwindSafe(|| map.evict(handle))).is_err());
    (1..100).for_each(|n| _ = map.try_intern(&shape(n)).unwrap());
    assert_eq!((map.audit().unwrap().leaves.total(), Arc::strong_count(&token)), (12, 1));
}

#[test]
fn values_are_aligned_and_cost_nothing_when_there_are_none() {
    #[repr(align(128))]
    struct Wide(u8);

    let map = StaticShapeMap::<Wide, 3, 4, 2>::new();
    let mut memory = Memory([MaybeUninit::uninit(); _]);
    let tiny = CONFIG.with_reserve(1);
    let refusal = BufferShapeMap::<Wide>::new(&mut memory.0[8..], tiny).err();
    assert_eq!(refusal, Some(ArenaError::Misaligned { needed: 128, available: 8 }));
    let buffer = BufferShapeMap::<Wide>::new(&mut memory.0, tiny).unwrap();
    for n in 0..20 {
        let a = map.get_or_insert_with(&shape(n), |_| Wide(1)).unwrap();
        let b = buffer.get_or_insert_with(&shape(n), |_| Wide(2)).unwrap();
        assert!((&raw const *a).is_aligned() && (&raw const *b).is_aligned() && a.0 + b.0 == 3);
    }
    let plain = size_of::<StaticInterner<32, 4>>();
    assert_eq!(size_of::<StaticShapeMap<[u8; 32], 32, 4>>(), plain + 64 * 36);
}

#[test]
fn slices_are_filled_in_place_with_one_slot_to_spare() {
    type Plans<'a> = BufferShapeMap<'a, [u64]>;
    let config = Config::new(1, 4).with_reserve(1).with_participants(0);
    let mut memory = vec![u64::MAX; Plans::bytes(config, 5) / 8];
    let (needed, available) = (8 * memory.len(), 8 * memory.len() - 8);
    let refusal = Plans::in_words(&mut memory[1..], config, 5).err();
    assert_eq!(refusal, Some(ArenaError::TooSmall { needed, available }));
    let plans = Plans::in_words(&mut memory, config, 5).unwrap();
    for n in 0..20 {
        let plan = plans.get_or_fill_with(&shape(n), |_, plan| {
            assert_eq!(plan, [0; 5]);
            plan[n % 5] = 9;
            Ok::<_, ()>(())
        });
        assert_eq!(plan.unwrap()[n % 5], 9);
    }
}

#[test]
#[expect(unsafe_code)]
fn peers_share_values_and_must_agree_on_their_size() {
    let mut memory = vec![0_u64; 1024];
    let memory =
        NonNull::slice_from_raw_parts(NonNull::new(memory.as_mut_ptr().cast()).unwrap(), 8192);
    // SAFETY: the memory outlives them all, and only they touch it.
    let (ours, theirs, narrow, plain) = unsafe {
        (
            BufferShapeMap::<u64>::format(memory, CONFIG).unwrap(),
            BufferShapeMap::<u64>::attach(memory).unwrap(),
            BufferShapeMap::<u32>::attach(memory).unwrap_err(),
            <BufferInterner>::attach(memory).unwrap_err(),
        )
    };
    let handle = ValueRef::handle(&ours.get_or_insert_with(&shape(0), |_| 7).unwrap());
    assert_eq!(theirs.value(handle).as_deref(), Some(&7));
    let found = "the arena's values are 8 bytes aligned to 8, but this side's are";
    assert_eq!(narrow.to_string(), format!("{found} 4 bytes aligned to 4"));
    assert_eq!(plain.to_string(), format!("{found} absent"));
}
