//! Readers that stay pinned, and threads that go away.

use std::{sync::mpsc, thread, time::Duration};

use shapetrie::{
    Config, HeapInterner, InternError,
    interner::{Epochs, ShapeHasher},
};

use crate::{assert_nothing_leaks, interner, shape};

for_each_kind!(
    a_parked_guard_costs_only_the_reserve,
    a_resolved_shape_costs_one_slot,
    earlier_removals_leave_a_stalled_reader_the_reserve,
    residents_give_full_even_behind_a_reader,
    capacity_returns_at_once_after_threads_exit_in_a_stall,
    intern_outwaits_a_reader,
    intern_does_not_wait_behind_its_own_guard,
    guards_beyond_the_table_protect_too,
    threads_that_exit_leave_nothing_behind,
    interning_works_while_a_thread_is_torn_down,
);

fn a_parked_guard_costs_only_the_reserve<E: Epochs, H: ShapeHasher>() {
    let shapes = &interner::<E, H>(16, 5);
    let first = shapes.intern(&shape(0)).unwrap();
    (1..16).for_each(|n| _ = shapes.intern(&shape(n)).unwrap());
    thread::scope(|scope| {
        let ((parked, is_parked), (wake, woken)) = (mpsc::channel(), mpsc::channel::<()>());
        let reader = scope.spawn(move || {
            let guard = shapes.pin();
            let borrowed = guard.resolve(first).unwrap();
            parked.send(()).unwrap();
            woken.recv().unwrap_err();
            assert_eq!(*borrowed, shape(0));
        });
        is_parked.recv().unwrap();
        shapes.evict(first).unwrap();
        // The vacancy and the reserve's five slots, less the one that the reader still sees.
        let stored: Vec<_> = (16..).map_while(|n| shapes.try_intern(&shape(n)).ok()).collect();
        assert_eq!(stored.len(), 5);
        let before = shapes.stats();
        shapes.set_retry_deadline(Duration::from_millis(2));
        for number in 100..120 {
            assert_eq!(shapes.intern(&shape(number)), Err(InternError::Busy { reserve: 5 }));
        }
        assert_eq!(shapes.stats(), before, "a refusal evicts nothing");
        assert_eq!((before.entries, before.retired_slots, before.free_slots), (16, 5, 0));
        assert_eq!(shapes.try_intern(&shape(20)), Ok(stored[4]));
        assert!(!shapes.reclaim());
        shapes.audit().unwrap();
        drop(wake);
        // The scope alone does not wait for the thread's exit, at which crossbeam pins once more.
        reader.join().unwrap();
    });
    (200..400).for_each(|n| _ = shapes.try_intern(&shape(n)).unwrap());
    assert_eq!(shapes.len(), 16);
    assert_nothing_leaks(shapes);
}

/// Whether it is kept or leaked, and whether or not it has a lane.
fn a_resolved_shape_costs_one_slot<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(16, 21);
    let (mut kept, mut next) = (Vec::new(), 0);
    for stalled in 1..=20 {
        let resolved = shapes.resolve(shapes.try_intern(&shape(next)).unwrap()).unwrap();
        if stalled % 2 == 0 {
            kept.push((resolved, next))
        } else {
            std::mem::forget(resolved)
        }
        (next + 1..next + 500).for_each(|n| _ = shapes.try_intern(&shape(n)).unwrap());
        next += 500;
        shapes.reclaim();
        assert_eq!(shapes.audit().unwrap().leaves.retired, stalled);
        assert!(kept.iter().all(|(resolved, number)| **resolved == shape(*number)));
    }
    drop(kept);
    // SAFETY: nobody else has the interner, and the other borrows were leaked.
    #[expect(unsafe_code)]
    unsafe {
        shapes.repair()
    };
    assert_nothing_leaks(&shapes);
}

#[test]
fn nobody_is_refused_however_threads_are_descheduled() {
    for threads in [2, 8, 64] {
        // The configuration of `global()`.
        let shapes = &HeapInterner::new(Config::new(4096, 32).with_participants(64)).unwrap();
        let calls = 640_000 / crate::stress::SLOWDOWN.pow(2) / threads;
        crate::stress::on_threads(threads, |thread| {
            for shape in (thread * calls..).take(calls).map(shape) {
                let resolved = shapes.resolve(shapes.try_intern(&shape).unwrap());
                assert!(resolved.ok().is_none_or(|resolved| *resolved == shape));
            }
        });
        assert_eq!(shapes.stats().misses, (threads * calls) as u64);
        assert_nothing_leaks(shapes);
    }
}

fn earlier_removals_leave_a_stalled_reader_the_reserve<E: Epochs, H: ShapeHasher>() {
    for by_clearing in [true, false] {
        let shapes = interner::<E, H>(64, 16);
        let handles: Vec<_> = (0..64).map(|n| shapes.intern(&shape(n)).unwrap()).collect();
        for (n, &handle) in handles[..16].iter().enumerate() {
            match by_clearing {
                true if n == 0 => assert_eq!(shapes.clear(), 64),
                true => {}
                false => shapes.evict(handle).unwrap(),
            }
            shapes.intern(&shape(100 + n)).unwrap();
        }
        let _reader = shapes.pin();
        let stored = (200..).map_while(|n| shapes.try_intern(&shape(n)).ok()).count();
        assert!(stored >= if by_clearing { 64 } else { 14 }, "only {stored} inserts");
    }
}

fn residents_give_full_even_behind_a_reader<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(2, 2);
    let (phase, _reader) = (shapes.open_phase("p").unwrap(), shapes.pin());
    (0..2).for_each(|n| _ = shapes.try_intern(&shape(n)).unwrap());
    (2..4).for_each(|n| _ = shapes.try_intern_in(phase, &shape(n)).unwrap());
    assert_eq!(shapes.try_intern(&shape(4)), Err(InternError::Full { needed: 3, available: 2 }));
    shapes.close_phase(phase).unwrap();
    assert_eq!(shapes.try_intern(&shape(4)), Err(InternError::Busy { reserve: 2 }));
}

fn capacity_returns_at_once_after_threads_exit_in_a_stall<E: Epochs, H: ShapeHasher>() {
    let shapes = &interner::<E, H>(2, 2);
    let reader = shapes.pin();
    assert!((0..5).any(|n| shapes.try_intern(&shape(n)).is_err()));
    for _ in 0..256 {
        thread::scope(|scope| scope.spawn(|| drop(shapes.pin())).join().unwrap());
    }
    drop(reader);
    (10..20).for_each(|n| _ = shapes.try_intern(&shape(n)).unwrap());
    assert_nothing_leaks(shapes);
}

fn intern_outwaits_a_reader<E: Epochs, H: ShapeHasher>() {
    let shapes = &interner::<E, H>(1, 1);
    shapes.set_retry_deadline(Duration::MAX);
    let guard = shapes.pin();
    (0..2).for_each(|n| _ = shapes.intern(&shape(n)).unwrap());
    thread::scope(|scope| {
        let waiter = scope.spawn(|| shapes.intern(&shape(2)));
        thread::sleep(Duration::from_millis(20));
        assert!(!waiter.is_finished());
        drop(guard);
        assert!(shapes.contains(waiter.join().unwrap().unwrap()));
    });
}

fn intern_does_not_wait_behind_its_own_guard<E: Epochs, H: ShapeHasher>() {
    let (shapes, other) = (interner::<E, H>(1, 1), interner::<E, H>(1, 1));
    assert_eq!(shapes.retry_deadline(), Duration::from_secs(10));
    // With this deadline, waiting would hang the test.
    shapes.set_retry_deadline(Duration::MAX);
    let _others_first = other.pin();
    let held = shapes.resolve(shapes.intern(&shape(0)).unwrap()).unwrap();
    shapes.intern(&shape(1)).unwrap();
    assert_eq!(shapes.intern(&shape(2)), Err(InternError::Busy { reserve: 1 }));
    drop(held);
    shapes.intern(&shape(2)).unwrap();
}

fn guards_beyond_the_table_protect_too<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(2, 2);
    // Both parities of the epoch.
    for _ in 0..2 {
        let handle = shapes.intern(&shape(0)).unwrap();
        let mut guards: Vec<_> = (0..100).map(|_| shapes.pin()).collect();
        let last = guards.pop().unwrap();
        drop(guards);
        let borrowed = last.resolve(handle).unwrap();
        shapes.clear();
        assert!((1..50).any(|n| shapes.try_intern(&shape(n)).is_err()));
        assert_eq!(*borrowed, shape(0));
        drop(last);
        assert_nothing_leaks(&shapes);
    }
}

fn threads_that_exit_leave_nothing_behind<E: Epochs, H: ShapeHasher>() {
    let shapes = &interner::<E, H>(8, 4);
    for thread in 0..100 {
        thread::scope(|scope| {
            let outcome = scope.spawn(move || {
                let handles: Vec<_> =
                    (0..3).map(|n| shapes.intern(&shape(3 * thread + n)).unwrap()).collect();
                let _held = shapes.resolve(handles[2]);
                if thread % 2 == 1 {
                    std::panic::resume_unwind(Box::new("unwinds while pinned"));
                }
            });
            assert_eq!(outcome.join().is_err(), thread % 2 == 1);
        });
    }
    assert_eq!((shapes.stats().misses, shapes.stats().evictions), (300, 292));
    assert_nothing_leaks(shapes);
}

fn interning_works_while_a_thread_is_torn_down<E: Epochs + 'static, H: ShapeHasher + 'static>() {
    struct AtExit(Box<dyn Fn()>);
    impl Drop for AtExit {
        fn drop(&mut self) {
            self.0();
        }
    }
    thread_local!(static AT_EXIT: std::cell::Cell<Option<AtExit>> = const { std::cell::Cell::new(None) });

    let shapes: std::sync::Arc<HeapInterner<E, H>> = interner(2, 1).into();
    let own = shapes.clone();
    let work =
        move || (0..10).for_each(|n| _ = own.resolve(own.intern(&shape(n)).unwrap()).unwrap());
    let thread = thread::spawn(move || {
        // Set first, so that it is dropped after the interner's own thread-locals.
        AT_EXIT.set(Some(AtExit(Box::new(work.clone()))));
        work();
    });
    thread.join().unwrap();
    assert_eq!(shapes.stats().misses, 20);
    assert_nothing_leaks(&shapes);
}
