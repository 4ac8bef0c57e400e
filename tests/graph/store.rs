//! Graphs under ids.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use shapetrie::{
    DType::I32,
    graph::{Graph, GraphStore, OutputMode, Request, RunError, VarId},
};

use crate::{graph, load, model, names, scalar};

/// Adds `version` to "x" and multiplies by it, so that a mixture of two versions shows.
fn versioned(version: i32) -> Graph {
    graph(I32, |builder, x| {
        let [first, second] = [version; 2].map(|value| builder.scalar(value));
        let sum = builder.op("add", [x, first]);
        builder.op("multiply", [sum, second])
    })
}

#[test]
fn ids_are_registered_once_and_unknown_ones_are_errors() {
    let (store, mut request) = (GraphStore::new(shapetrie::global()), Request::new());
    request.feed(VarId::new(1, 0), scalar(1));
    for id in [i64::MIN, 0, 256] {
        assert_eq!(store.execute(id, &mut request), Err(RunError::UnknownGraph(id)));
        store.register(id, versioned(2)).unwrap();
        assert_eq!(store.register(id, versioned(3)).unwrap_err().0, id);
        assert_eq!(store.execute(id, &mut request).unwrap()["y"], scalar(6));
    }
    assert!(
        store.unregister(0).is_some() && store.unregister(0).is_none() && store.get(0).is_none()
    );
    let mut ids = store.ids();
    ids.sort_unstable();
    assert_eq!(ids, [i64::MIN, 256]);
}

#[test]
fn the_files_output_mode_chooses_the_results() {
    let mut model = model(I32, |builder, x| {
        let hidden = builder.op("neg", [x]);
        builder.name(hidden, "hidden");
        builder.op("abs", [hidden])
    });
    model.outputs = vec![VarId::new(2, 0)];
    let store = GraphStore::new(shapetrie::global());
    for (mode, expected) in [
        (OutputMode::Implicit, &["y"][..]),
        (OutputMode::Explicit, &["hidden"]),
        (OutputMode::ExplicitAndImplicit, &["hidden", "y"]),
        (OutputMode::All, &["x", "hidden", "y"]),
    ] {
        model.output_mode = mode;
        store.replace(1, load(&model));
        assert_eq!(
            names(&store.execute(1, Request::new().feed("x", scalar(1))).unwrap()),
            expected
        );
    }
}

#[test]
fn runs_see_one_whole_version_while_graphs_are_replaced_and_removed() {
    let (store, is_done) = (GraphStore::new(shapetrie::global()), AtomicBool::new(false));
    store.register(1, versioned(1)).unwrap();
    let run = |id| {
        store
            .execute(id, Request::new().feed("x", scalar(0)))
            .map(|it| it["y"].get::<i32>(&[]).unwrap())
    };
    let read = || {
        let mut latest = 1;
        while !is_done.load(Relaxed) {
            let square = run(1).unwrap();
            assert!(square >= latest && square.isqrt().pow(2) == square);
            latest = square;
            assert!(matches!(run(2), Ok(49) | Err(RunError::UnknownGraph(2))));
        }
    };
    thread::scope(|scope| {
        (0..3).for_each(|_| _ = scope.spawn(read));
        for version in 2..=1000 {
            assert!(store.replace(1, versioned(version)).is_some());
            assert!(store.unregister(2).is_some() || store.register(2, versioned(7)).is_ok());
        }
        is_done.store(true, Relaxed);
    });
    assert_eq!(run(1), Ok(1_000_000));
}
