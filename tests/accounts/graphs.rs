//! Plans and the life cycle.

use std::sync::Arc;

use shapetrie::{
    Config, DType, HeapInterner, NdArray, ShapeBuf,
    array::{Buffer, Live, View, ViewMut},
    graph::{Graph, GraphBuilder, GraphStore, Model, Request, Stored, Var, lifecycle::Lifecycle},
    ops::{Args, Registry, Target},
};

use crate::{
    counting::{allocated_by, held, with_blocks_up_to},
    take_turn,
};

fn wave(dims: &[i64]) -> NdArray {
    NdArray::from_fn(dims, |place| (place as f32).sin() / 4.0).unwrap()
}

fn model(
    registry: &Registry,
    dims: &[i64],
    build: impl FnOnce(&mut GraphBuilder<'_>, Var) -> Var,
) -> Model {
    let mut builder = GraphBuilder::new(registry);
    let x = builder.placeholder("x", DType::F32, dims);
    let y = build(&mut builder, x);
    builder.name(y, "y");
    builder.finish().unwrap()
}

/// From `[batch, 2, 6, 6]` to `[batch, 3]`, through most kinds of kernel.
fn network(builder: &mut GraphBuilder<'_>, x: Var) -> Var {
    let [kernel, wx, wr, wy] =
        [&[3, 3, 2, 4][..], &[4, 20], &[5, 20], &[10, 3]].map(|dims| builder.constant(wave(dims)));
    let x =
        builder.op_with("conv2d", [x, kernel], Args::new().with_ints([3, 3, 1, 1, 0, 0, 1, 1, 0]));
    let x = builder.op("relu", [x]);
    let x = builder.op_with("maxpool2d", [x], Args::new().with_ints([2, 2, 2, 2, 0, 0, 1, 1, 0]));
    let x = builder.op_with("reshape", [x], Args::new().with_ints([-1, 4, 4]));
    let sequence = [false, false, false, false, false, true, false, false];
    let lstm = Args::new().with_ints([1, 0, 2, 0, 0]).with_floats([0.0]).with_bools(sequence);
    let x = builder.op_with("lstmLayer", [x, wx, wr], lstm);
    let mean = builder.op_with("reduce_mean", [x], Args::new().with_ints([1]));
    let last = builder.scalar(3);
    let last = builder.op_with("gather", [x, last], Args::new().with_ints([1]));
    let x = builder.op_with("concat", [mean, last], Args::new().with_ints([1]));
    let x = builder.op("matmul", [x, wy]);
    builder.op("softmax", [x])
}

fn interner(capacity: usize) -> Arc<HeapInterner> {
    Arc::new(HeapInterner::new(Config::new(capacity, 4)).unwrap())
}

#[test]
fn repeated_runs_allocate_nothing_whichever_known_shape_comes() {
    let (_turn, registry) = (take_turn(), Registry::standard());
    let graph = Graph::new(model(&registry, &[-1, 2, 6, 6], network), &registry).unwrap();
    let batches = [5, 1, 3].map(|batch| wave(&[batch, 2, 6, 6]));
    for target in [Target::Host, Target::Firmware] {
        let session =
            graph.session().input("x").output("y").target(target).build(interner(16)).unwrap();
        let (mut runner, mut scores) = (session.runner(), [0_f32; 15]);
        let mut run_all = || {
            for batch in &batches {
                let rows = batch.dims()[0];
                let inputs =
                    [View::from_slice(batch.dims(), batch.as_slice::<f32>().unwrap()).unwrap()];
                assert_eq!(runner.run(&inputs).unwrap().get(0).unwrap().dims(), [rows, 3]);
                let output =
                    ViewMut::from_slice(&[rows, 3], &mut scores[..3 * rows as usize]).unwrap();
                runner.run_into(&inputs, &mut [output]).unwrap();
                assert!((scores[..3].iter().sum::<f32>() - 1.0).abs() < 1e-5);
            }
        };
        assert_ne!(allocated_by(&mut run_all), 0);
        assert_eq!(allocated_by(&mut run_all), 0, "{target:?}");
        assert_eq!(session.plan_stats().misses, 3);
    }
}

#[test]
fn memory_stays_under_a_known_bound_over_thousands_of_shapes() {
    const CACHE: usize = 256 << 10;
    let (_turn, registry) = (take_turn(), Registry::standard());
    let model = model(&registry, &[-1; 4], |builder, x| {
        let x = builder.op("multiply", [x, x]);
        builder.op_with("reduce_sum", [x], Args::new().with_ints([3]))
    });
    let graph = Graph::new(model, &registry).unwrap();
    let session =
        graph.session().input("x").output("y").plan_cache_bytes(CACHE).build(interner(64)).unwrap();
    let largest = wave(&[7; 4]);
    let workspace = session.footprint(&[largest.shape()]).unwrap().workspace_bytes;

    let (mut runner, before, mut most) = (session.runner(), held(), 0);
    for round in 0..10_000 {
        let dims = [1, 7, 49, 343].map(|period| 1 + round / period % 7);
        let elements = &largest.as_slice::<f32>().unwrap()[..dims.iter().product::<i64>() as usize];
        let inputs = [View::from_slice(&dims, elements).unwrap()];
        assert!(runner.run(&inputs).unwrap().is_planned());
        most = most.max(held() - before);
    }
    assert!(session.plan_stats().evictions > 9000);
    assert!(
        most as usize <= workspace + CACHE + CACHE / 4,
        "{most} bytes beside a workspace of {workspace}"
    );
}

#[test]
fn aligned_weights_are_used_in_place_and_shared_by_runs() {
    let (_turn, registry) = (take_turn(), Registry::standard());
    let model = model(&registry, &[1, 500], |builder, x| {
        let w = builder.weight("w", wave(&[500, 500]));
        builder.op("matmul", [x, w])
    });
    let flash: &'static [u8] =
        Box::leak(Box::new(Buffer::copy_of(&model.to_bytes().unwrap()).unwrap()));
    let x = wave(&[1, 500]);
    let bytes = allocated_by(|| {
        let graph = Graph::load(&Buffer::from_static(flash), &registry).unwrap();
        let Some(Stored::Array(w)) = &graph.model().variables[1].value else { panic!() };
        assert!(flash.as_ptr_range().contains(&w.buffer_bytes().as_ptr()));
        let session =
            graph.session().input("x").target(Target::Firmware).build(interner(1)).unwrap();
        session.runner().run(&[x.view()]).unwrap();
    });
    assert!(bytes < 64 << 10, "{bytes}");

    let graph = Graph::new(model, &registry).unwrap();
    let run = || graph.run(Request::new().feed("x", x.clone())).unwrap();
    run();
    assert!(allocated_by(run) < 64 << 10);
}

#[test]
fn a_long_chain_holds_few_values_at_once() {
    let (_turn, registry) = (take_turn(), Registry::standard());
    let chain =
        model(&registry, &[-1], |builder, x| (0..2000).fold(x, |x, _| builder.op("neg", [x])));
    let (graph, x) = (Graph::new(chain, &registry).unwrap(), wave(&[1024]));
    let mut request = Request::new();
    request.limits.bytes = 2 * 4096;
    assert_eq!(graph.run(request.feed("x", x.clone())).unwrap()["y"], x);
    let session = graph.session().input("x").build(interner(1)).unwrap();
    assert_eq!(session.footprint(&[x.shape()]).unwrap().workspace_bytes, 2 * 4096);
}

#[test]
fn ten_thousand_graphs_leave_nothing_behind() {
    let (_turn, registry, shapes) = (take_turn(), Registry::standard(), interner(256));
    let residents = || shapes.stats().residents;
    let before = (Graph::live(), Live::now());
    let (lifecycle, store) = (Lifecycle::new(shapes.clone()), GraphStore::new(shapes.clone()));
    let (mut failures, mut most_residents, mut early) = (0, 0, 0);
    for round in 0..10_000 {
        let width = 1 + round % 97;
        let file = model(&registry, &[1, width], |builder, x| {
            let w = builder.weight("w", wave(&[width, 2]));
            let product = builder.op("matmul", [x, w]);
            let index = builder.scalar(if round % 3 == 0 { 2 } else { 1 });
            builder.op_with("gather", [product, index], Args::new().with_ints([1]))
        });
        let mut file = file.to_bytes().unwrap();
        if round % 10 == 1 {
            file.truncate(file.len() / 2);
        }
        let Ok(graph) = Graph::load(&file.into(), &registry) else {
            failures += 1;
            continue;
        };

        lifecycle.set_phase(&format!("compilation {round}"));
        let function = lifecycle.function("inner", graph.session().input("x").output("y")).unwrap();
        let caller = model(&registry, &[1, width], |builder, x| {
            builder.call("next", &[x], &[DType::F32])[0]
        });
        let caller = Graph::new(caller, &registry).unwrap().session().input("x").output("y");
        let caller = lifecycle.function("outer", caller).unwrap();
        caller.link("next", function.id());
        function.link("back", caller.id());
        most_residents = most_residents.max(residents());

        store.replace(round % 2, graph);
        let x = wave(&[1, width]);
        let stored = store.execute(round % 2, Request::new().feed("x", x.clone()).fetch("y"));
        assert_eq!(caller.run(&[x]).is_ok(), stored.is_ok());
        failures += usize::from(stored.is_err());
        early = if round == 2000 { held() } else { early };
    }
    assert!(held() - early < 64 << 10, "{} bytes more than at round 2,000", held() - early);
    assert!(failures > 3500 && most_residents >= 2);
    assert_eq!((Graph::live() - before.0, lifecycle.len()), (2, 0));
    assert_eq!((residents(), shapes.phases().count()), (0, 0));
    drop(store);
    assert_eq!((Graph::live(), Live::now()), before);
}

#[test]
fn a_heap_too_small_for_a_plan_gives_an_error() {
    fn rows(builder: &mut GraphBuilder<'_>, x: Var) -> Var {
        builder.op_with("size_at", [x], Args::new().with_ints([0]))
    }
    let (_turn, registry) = (take_turn(), Registry::standard());
    let growing: [fn(&mut GraphBuilder<'_>, Var) -> Var; 4] = [
        |builder, x| builder.op_with("unstack", [x], Args::new().with_ints([0])),
        |builder, x| {
            let limit = rows(builder, x);
            let places = builder.op("range", [limit]);
            builder.op("add", [x, places])
        },
        |builder, x| {
            let (count, zero) = (rows(builder, x), builder.scalar(0_i64));
            let places = builder.op("range", [count]);
            let list = builder.op("create_list", [zero]);
            let list = builder.op("scatter_list", [list, places, x]);
            builder.op("stack_list", [list])
        },
        |builder, x| {
            let (count, zero, one) =
                (rows(builder, x), builder.scalar(0_i64), builder.scalar(1_i64));
            builder.while_loop(
                [zero, x],
                |builder, [turn, _]| builder.op("less", [turn, count]),
                |builder, [turn, x]| [builder.op("add", [turn, one]), builder.op("tanh", [x])],
            )[1]
        },
    ];
    let shape = ShapeBuf::new(DType::F32, &[3000]).unwrap();
    for (case, build) in growing.into_iter().enumerate() {
        let graph = Graph::new(model(&registry, &[-1], build), &registry).unwrap();
        let session = graph.session().input("x").output("y").build(interner(4)).unwrap();
        // Each larger heap lets planning get further, to another of its allocations.
        let outcomes = (12..23).flat_map(|power| [2 << power, 3 << power]);
        let outcomes: Vec<_> = outcomes
            .map(|bytes| with_blocks_up_to(bytes, || session.footprint(&[&shape])))
            .collect();
        assert!(outcomes[0].is_err(), "case {case}");
        assert!(outcomes[outcomes.len() - 1].is_ok(), "case {case}: {outcomes:?}");
        for error in outcomes.iter().filter_map(|outcome| outcome.as_ref().err()) {
            assert!(format!("{error:?}").contains("OutOfMemory"), "case {case}: {error}");
        }
    }
}
