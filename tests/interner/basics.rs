//! Identity, handles, eviction and statistics on one thread.

use std::collections::HashSet;

use shapetrie::{
    Config, DType, Flags, Handle, HeapInterner, InternError, ShapeBuf, ShapeError, Stale,
    interner::{DeriveError, Epochs, FixedEpochs, ShapeHasher, WordHasher},
};

use crate::{Colliding, assert_nothing_leaks, interner, shape};

for_each_kind!(
    every_word_counts,
    the_whole_capacity_is_usable,
    a_reused_slot_does_not_answer_to_old_handles,
    a_shape_in_use_outlasts_any_number_of_others,
    a_vacancy_is_filled_before_anything_is_evicted,
);

fn every_word_counts<E: Epochs, H: ShapeHasher>() {
    let base = [2, 2, 3, 3, 1, 8192, 1, 99];
    let mut variants = vec![base.to_vec(), vec![0, 8192, 1, 99], vec![0, 8200, 1, 99]];
    let edits = [
        (1, 5),
        (2, 1 << 32 | 3),
        (3, -3),
        (4, 0),
        (5, 16384),
        (5, 8192 | 1 << 37),
        (6, 0),
        (7, 102),
    ];
    for (index, word) in edits {
        variants.push(base.to_vec());
        variants.last_mut().unwrap()[index] = word;
    }
    let variants: Vec<_> =
        variants.iter().map(|words| ShapeBuf::from_words(words).unwrap()).collect();

    let shapes = interner::<E, H>(16, 2);
    let handles: Vec<_> = variants.iter().map(|shape| shapes.intern(shape).unwrap()).collect();
    assert_eq!(handles.iter().collect::<HashSet<_>>().len(), variants.len());
    for (shape, &handle) in variants.iter().zip(&handles) {
        assert_eq!((shapes.intern(shape), shapes.get(shape)), (Ok(handle), Some(handle)));
        assert_eq!(*shapes.resolve(handle).unwrap(), *shape);
    }
}

fn the_whole_capacity_is_usable<E: Epochs, H: ShapeHasher>() {
    for capacity in [1, 2, 15, 16, 17, 300] {
        let shapes = interner::<E, H>(capacity, 1);
        for round in 0..3 {
            let numbers = round * capacity..(round + 1) * capacity;
            let handles: Vec<_> = numbers.map(|n| shapes.try_intern(&shape(n)).unwrap()).collect();
            assert!(handles.iter().all(|&handle| shapes.contains(handle)));
            assert_eq!(shapes.stats().evictions, (round * capacity) as u64);
        }
        assert_nothing_leaks(&shapes);
    }
}

fn a_reused_slot_does_not_answer_to_old_handles<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(1, 1);
    let handles: Vec<_> = (0..500).map(|n| shapes.try_intern(&shape(n % 2)).unwrap()).collect();
    assert_eq!(handles.iter().collect::<HashSet<_>>().len(), 500);
    for &old in &handles[..499] {
        assert_eq!(shapes.resolve(old).err(), Some(Stale));
        assert!(!shapes.contains(old) && !shapes.touch(old));
    }
}

fn a_shape_in_use_outlasts_any_number_of_others<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(40, 4);
    let [interned, resolved, touched, checked] =
        [0, 1, 2, 3].map(|n| shapes.intern(&shape(n)).unwrap());
    for number in 4..1000 {
        assert_eq!(shapes.intern(&shape(0)), Ok(interned));
        assert!(shapes.resolve(resolved).is_ok() && shapes.touch(touched));
        shapes.contains(checked);
        shapes.intern(&shape(number)).unwrap();
    }
    assert!(!shapes.contains(checked), "`contains` is not a use");
}

fn a_vacancy_is_filled_before_anything_is_evicted<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(50, 2);
    let mut handles: Vec<_> = (0..50).map(|n| shapes.intern(&shape(n)).unwrap()).collect();
    for (number, index) in (50..).zip([31, 7, 49, 0]) {
        shapes.evict(handles[index]).unwrap();
        handles[index] = shapes.intern(&shape(number)).unwrap();
        assert!(handles.iter().all(|&handle| shapes.contains(handle)));
    }
}

#[test]
fn an_insert_says_whether_it_stored_and_live_shapes_have_their_own_slots() {
    let shapes = interner::<FixedEpochs, WordHasher>(20, 3);
    for number in 0..200 {
        let first = shapes.try_insert(&shape(number)).unwrap();
        let again = shapes.try_insert(&shape(number)).unwrap();
        assert_eq!((first.stored, again.stored, again.handle), (true, false, first.handle));
        let slots: HashSet<_> = shapes.pin().entries().map(|entry| entry.handle.slot()).collect();
        assert_eq!(slots.len(), shapes.len());
        assert!(slots.iter().all(|&slot| slot < shapes.config().slots()));
    }
}

#[test]
fn lookups_insert_nothing() {
    let shapes = interner::<FixedEpochs, WordHasher>(4, 1);
    let too_deep = ShapeBuf::new(DType::U8, &[1; 5]).unwrap();
    assert_eq!((shapes.get(&shape(0)), shapes.get(&too_deep)), (None, None));
    assert!(shapes.is_empty());
    assert_eq!(shapes.stats().misses, 0);
}

#[test]
fn each_rank_limit_holds_its_ranks_and_refuses_the_next() {
    for max in 0..=32 {
        let shapes =
            HeapInterner::<FixedEpochs, Colliding>::with_config(Config::new(40, max)).unwrap();
        let plain = HeapInterner::new(Config::new(40, max)).unwrap();
        for rank in 0..=32 {
            let shape = ShapeBuf::new(DType::I8, &[2; 32][..rank]).unwrap();
            if rank > max {
                let refused = Err(InternError::RankTooLarge { rank, max });
                assert_eq!((shapes.intern(&shape), plain.intern(&shape)), (refused, refused));
                continue;
            }
            let (chained, handle) = (shapes.intern(&shape).unwrap(), plain.intern(&shape).unwrap());
            assert_eq!((shapes.get(&shape), plain.get(&shape)), (Some(chained), Some(handle)));
            let stored = plain.resolve(handle).unwrap();
            assert!(*stored == shape && stored.words().as_ptr().is_aligned());
        }
    }
}

#[test]
fn forged_handles_give_an_error_or_a_live_shape() {
    let (shapes, other) =
        (interner::<FixedEpochs, WordHasher>(8, 2), interner::<FixedEpochs, WordHasher>(64, 2));
    let mut forged: Vec<_> = (0..200).map(|n| other.intern(&shape(n)).unwrap().to_bits()).collect();
    (1000..1025).for_each(|n| _ = shapes.intern(&shape(n)).unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    forged.extend((0..5000).map(|_| rng.u64(..) >> rng.u32(..64)));
    let first = shapes.get(&shape(1024)).unwrap().to_bits() >> 24;
    let near = (0..12).map(|offset| (first + offset).wrapping_sub(6) << 24);
    forged.extend(near.flat_map(|generation| (0..16).map(move |slot| generation | slot)));
    forged.extend([u64::MAX, (1 << 24) - 1]);

    let guard = shapes.pin();
    let live: HashSet<_> = guard.entries().map(|entry| entry.handle).collect();
    let mut accepted = HashSet::new();
    for handle in forged.into_iter().filter_map(Handle::from_bits) {
        let is_live = live.contains(&handle);
        assert_eq!((guard.resolve(handle).is_ok(), shapes.contains(handle)), (is_live, is_live));
        if is_live {
            accepted.insert(handle);
        } else {
            assert_eq!(shapes.evict(handle), Err(Stale.into()));
        }
    }
    assert_eq!(accepted, live, "the forgeries cover every live handle");
}

#[test]
fn statistics_keep_their_peaks_through_a_clear() {
    let shapes = interner::<FixedEpochs, WordHasher>(3, 2);
    // Ranks 4, 4, 4 and then 1, 1, which replace two of them.
    for number in [3, 7, 11, 0, 4] {
        shapes.intern(&shape(number)).unwrap();
    }
    let stats = shapes.stats();
    assert_eq!((stats.entries, stats.bytes, stats.misses, stats.evictions), (3, 96 + 2 * 48, 5, 2));
    assert_eq!(shapes.clear(), 3);
    let stats = shapes.stats();
    assert_eq!((stats.entries, stats.bytes, stats.cleared, stats.evictions), (0, 0, 3, 2));
    assert_eq!((stats.peak_entries, stats.peak_bytes), (3, 3 * 96));
}

#[test]
fn deriving_interns_the_result_even_if_that_evicts_the_source() {
    let shapes = interner::<FixedEpochs, WordHasher>(1, 1);
    let mut handle = shapes.intern(&shape(1)).unwrap();
    assert_eq!(shapes.derive(handle, |shape| Ok(shape.cast(DType::F32))), Ok(handle));
    let bad_axis = ShapeError::AxisOutOfRange { axis: 2, rank: 2 };
    assert_eq!(shapes.try_derive(handle, |shape| shape.sub_array(&[2])), Err(bad_axis.into()));

    let source = handle;
    for input in 0..=10 {
        let flag = Flags::copy_offset(input).unwrap();
        handle = shapes.try_derive(handle, |shape| Ok(shape.to_buf().with_flags(flag))).unwrap();
    }
    assert_eq!(*shapes.resolve(handle).unwrap(), shape(1).with_flags(Flags::ALL_COPY_OFFSETS));
    assert_eq!(shapes.derive(source, |shape| Ok(shape.to_buf())), Err(DeriveError::Stale(Stale)));
}

#[test]
fn the_dump_is_bounded_and_says_what_it_left_out() {
    let shapes = interner::<FixedEpochs, Colliding>(8, 2);
    let phase = shapes.open_phase("boot\x1b[2J").unwrap();
    let first = shapes.intern_in(phase, &shape(0)).unwrap();
    let second = shapes.intern(&shape(1)).unwrap();
    (2..4).for_each(|n| _ = shapes.intern(&shape(n)).unwrap());
    let guard = shapes.pin();
    let expected = format!(
        r#"4 of 8 entries (peak 4), 1 resident, 288 bytes (peak 288)
22 roots, ranks to 4, 6 slots free, 0 retired
phase "boot\u{{1b}}[2J"
root 0: branch on equal hashes
  {first} float32[1] strides [1] order c ews 1, 1 elements, 48 bytes, resident
  branch on equal hashes
    {second} float32[2, 3] strides [3, 1] order c ews 1, 6 elements, 64 bytes
2 more beyond depth 10 or the first 2 entries
"#
    );
    assert_eq!(guard.dump().max_entries(2).to_string(), expected);
    assert!(
        guard
            .dump()
            .max_depth(1)
            .to_string()
            .ends_with("3 more beyond depth 1 or the first 100 entries\n")
    );
    assert_eq!(guard.dump().to_string().matches("float32").count(), 4);
}

#[test]
fn origins_are_opt_in_and_name_the_first_caller() {
    #[inline(never)]
    fn first_caller(shapes: &HeapInterner) -> Handle {
        std::hint::black_box(shapes.intern(&shape(1)).unwrap())
    }

    let shapes: HeapInterner = interner(4, 1);
    let before = shapes.intern(&shape(0)).unwrap();
    shapes.record_origins();
    let handle = first_caller(&shapes);
    assert_eq!(shapes.intern(&shape(1)), Ok(handle));
    assert!(shapes.origin(before).is_none());
    assert!(shapes.origin(handle).unwrap().to_string().contains("first_caller"));
    shapes.evict(handle).unwrap();
    assert!(shapes.origin(handle).is_none());
}
