//! A user's own model: a mailbox that carries handles, with a tiny interner beside it.

use loom::{
    sync::{
        Arc,
        atomic::{
            AtomicU64,
            Ordering::{self, Acquire, Relaxed, Release},
        },
    },
    thread,
};
use shapetrie::{DType, Handle, ShapeBuf, StaticInterner};

#[derive(Default)]
struct Pipeline {
    shapes: StaticInterner<2, 2, 2, 2>,
    mailbox: AtomicU64,
}

fn pass_a_handle(collect: Ordering) {
    loom::model(move || {
        let pipeline = Arc::new(Pipeline::default());
        pipeline.shapes.set_key(1).unwrap();
        let producer = thread::spawn({
            let pipeline = pipeline.clone();
            move || {
                let shape = ShapeBuf::new(DType::F32, &[3, 4]).unwrap();
                let handle = pipeline.shapes.try_intern(&shape).unwrap();
                pipeline.mailbox.store(handle.to_bits(), Release);
            }
        });
        if let Some(handle) = Handle::from_bits(pipeline.mailbox.load(collect)) {
            assert!(pipeline.shapes.contains(handle), "the handle overtook its shape");
            assert_eq!(pipeline.shapes.resolve(handle).unwrap().dims(), [3, 4]);
        }
        producer.join().unwrap();
    });
}

#[test]
fn an_acquired_handle_resolves() {
    pass_a_handle(Acquire);
}

/// The interner's atomics are part of the user's model, so loom finds the user's bug through them.
#[test]
#[should_panic = "the handle overtook its shape"]
fn a_relaxed_handle_is_caught() {
    pass_a_handle(Relaxed);
}

/// The example of docs/verification.md.
#[test]
fn two_threads_get_one_handle() {
    let mut bounded = loom::model::Builder::new();
    bounded.preemption_bound.get_or_insert(2);
    bounded.check(|| {
        let shapes = std::sync::Arc::new(StaticInterner::<1, 0, 2, 2>::new());
        shapes.set_key(1).unwrap(); // Or loom explores the race for the key too.
        let intern = move || shapes.try_intern(&ShapeBuf::scalar(DType::F32)).unwrap();
        let other = thread::spawn(intern.clone());
        assert_eq!(intern(), other.join().unwrap());
    });
}
