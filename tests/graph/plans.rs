//! What a plan holds, when it is found again, and the workspace that it runs in.

use std::{sync::Arc, thread};

use shapetrie::{
    Config,
    DType::{F32, F64, I16, I32},
    HeapInterner, NdArray, ShapeBuf,
    array::Slice,
    graph::{Graph, Request, RunError, Session, Var},
    ops::{Args, Target},
};

use crate::{Builder, assert_says, graph, scalar, try_run, vector, wave};

fn interner(capacity: usize) -> Arc<HeapInterner> {
    Arc::new(HeapInterner::new(Config::new(capacity, 4)).unwrap())
}

fn session(graph: &Graph, shapes: &Arc<HeapInterner>) -> Session {
    graph.session().input("x").output("y").build(shapes.clone()).unwrap()
}

fn dense(builder: &mut Builder, x: Var, bias_dims: &[i64]) -> Var {
    let [w, b] = [&[4, 4], bias_dims].map(|dims| builder.constant(wave(dims)));
    let product = builder.op("matmul", [x, w]);
    builder.op("add", [b, product])
}

fn layer() -> Graph {
    graph(F32, |builder, x| {
        let sums = dense(builder, x, &[1, 4]);
        builder.op("relu", [sums])
    })
}

#[track_caller]
fn assert_runs_as_unplanned(session: &Session, x: &NdArray) -> bool {
    let expected = session.graph().run(Request::new().feed("x", x.clone()).fetch("y")).unwrap();
    let (mut runner, inputs) = (session.runner(), [x.view()]);
    let results = runner.run(&inputs).unwrap();
    crate::random_graphs::assert_close(&results.to_outputs().unwrap(), &expected, "");
    results.is_planned()
}

/// How many kernels a run over `[3, 4]` calls.
fn steps(build: impl FnOnce(&mut Builder, Var) -> Var) -> usize {
    let (graph, x) = (graph(F32, build), wave(&[3, 4]));
    let session =
        graph.session().input("x").output("y").target(Target::Firmware).build(interner(4)).unwrap();
    assert!(assert_runs_as_unplanned(&session, &x));
    session.footprint(&[x.shape()]).unwrap().steps
}

#[test]
fn a_step_that_fails_is_run_though_only_its_shape_is_used() {
    for op in ["gather", "divide"] {
        let graph = graph(I32, |builder, x| {
            let table = builder.vector(&[10, 20, 30]);
            let values = builder.op(op, [table, x]);
            builder.op("zeros_as", [values])
        });
        assert!(try_run(&graph, vector(&[1, 1, 2])).is_ok());
        assert_says(try_run(&graph, vector(&[0, 7, 1])).unwrap_err(), &[op]);
    }
}

#[test]
fn measures_have_the_dtype_that_the_file_declares() {
    for op in ["size", "shape_of", "rank", "argmax"] {
        let graph = graph(F32, |builder, x| {
            let measure = builder.op(op, [x]);
            builder.declare_dtype(measure, I16)
        });
        assert_eq!(try_run(&graph, wave(&[3])).unwrap().dtype(), I16, "{op}");
    }
}

#[test]
fn a_bias_and_an_activation_are_fused_only_where_that_is_right() {
    let activated = |bias_dims: &'static [i64]| {
        steps(|builder, x| {
            let sums = dense(builder, x, bias_dims);
            builder.op("tanh", [sums])
        })
    };
    assert_eq!(
        [&[4][..], &[1, 1, 4], &[3, 1], &[3, 4], &[2, 1, 4]].map(activated),
        [1, 1, 3, 3, 3]
    );

    let read_twice = steps(|builder, x| {
        let sums = dense(builder, x, &[4]);
        let activated = builder.op("relu", [sums]);
        builder.op("multiply", [sums, activated])
    });
    assert_eq!(read_twice, 3);
}

#[test]
fn constants_and_shape_arithmetic_are_folded_and_views_cost_nothing() {
    let count = steps(|builder, x| {
        let (dims, first) = (builder.op("shape_of", [x]), builder.vector(&[1_i64, 0]));
        let swapped = builder.op("gather", [dims, first]);
        let x = builder.op("reshape", [x, swapped]);
        let x = builder.op("transpose", [x]);
        let x = builder.op_with("expand_dims", [x], Args::new().with_ints([0]));
        let w = builder.constant(wave(&[4]));
        let w = builder.op("exp", [w]);
        builder.op("multiply", [x, w])
    });
    assert_eq!(count, 1);
}

#[test]
fn a_loop_of_known_length_is_unrolled_and_one_of_unknown_length_is_not() {
    let halving = |is_counted: bool| {
        graph(F32, |builder, x| {
            let [zero, one, three] = [0_f32, 1., 3.].map(|value| builder.scalar(value));
            let condition = |it: &mut Builder, [n, x]: [Var; 2]| match is_counted {
                true => it.op("less", [n, three]),
                false => it.op("greater", [x, one]),
            };
            builder.while_loop([zero, x], condition, |it, [n, x]| {
                [it.op("add", [n, one]), it.op("divide", [x, three])]
            })[1]
        })
    };
    let (shapes, x) = (interner(4), scalar(81_f32));
    assert!(assert_runs_as_unplanned(&session(&halving(true), &shapes), &x));
    let dependent = session(&halving(false), &shapes);
    for x in [81_f32, 2., 0.5] {
        assert!(!assert_runs_as_unplanned(&dependent, &scalar(x)));
    }
    assert_eq!(dependent.plan_stats().misses, 1);
    assert_says(
        dependent.footprint(&[x.shape()]).unwrap_err(),
        &["switch_", "depend on the values"],
    );
}

#[test]
fn shapes_that_come_from_values_are_never_taken_from_an_earlier_run() {
    let session = session(&graph(I32, |builder, x| builder.op("range", [x])), &interner(4));
    let mut runner = session.runner();
    for len in [2, 3] {
        let outputs = runner.run(&[scalar(len).view()]).unwrap().to_outputs().unwrap();
        assert_eq!(outputs[0], vector(&[0, 1, 2][..len as usize]));
    }
}

#[test]
fn a_stale_handle_is_a_miss_even_when_its_slot_is_reused() {
    let shapes = interner(1);
    let session = session(&layer(), &shapes);
    for rows in (0..200).map(|round| 1 + round % 3) {
        assert!(assert_runs_as_unplanned(&session, &wave(&[rows, 4])));
    }
    assert_eq!((session.plan_stats().hits, session.plan_stats().misses), (0, 200));
}

#[test]
fn strides_offsets_and_dtypes_of_inputs_are_honoured() {
    let session = session(&layer(), &interner(16));
    let whole = wave(&[8, 8]);
    let part = |slices: &[Slice]| whole.clone().slice(slices).unwrap();
    let backwards = part(&[Slice::from(3..).step_by(-1), Slice::ALL.step_by(-2)]);
    let corners = [part(&[(..4).into(), (..4).into()]), part(&[(4..).into(), (4..).into()])];
    let others =
        [backwards, wave(&[4, 4]).transpose(), wave(&[4, 4]).cast(F64).unwrap(), wave(&[0, 4])];
    for x in corners.iter().chain(&others) {
        assert!(assert_runs_as_unplanned(&session, x));
    }
    assert_eq!(session.plan_stats().hits, 1, "the corners differ only in their offset");
}

#[test]
fn an_interner_without_room_costs_only_the_cache() {
    let shapes = interner(1);
    let phase = shapes.open_phase("boot").unwrap();
    shapes.try_intern_in(phase, &ShapeBuf::scalar(I32)).unwrap();
    let session = session(&layer(), &shapes);
    for rows in [2, 3, 2] {
        assert!(assert_runs_as_unplanned(&session, &wave(&[rows, 4])));
    }
    assert_eq!((session.plan_stats().entries, session.plan_stats().misses), (0, 3));
}

#[test]
fn packed_weights_are_shared_by_all_plans() {
    let graph = graph(F32, |builder, x| {
        let w = builder.constant(wave(&[96, 200]).cast(F64).unwrap());
        let w = builder.op_with("cast", [w], Args::new().with_ints([F32.code().into()]));
        builder.op("matmul", [x, w])
    });
    let session = session(&graph, &interner(64));
    for rows in 1..=40 {
        let x = wave(&[rows, 96]);
        assert_runs_as_unplanned(&session, &x);
        assert_eq!(session.footprint(&[x.shape()]).unwrap().constant_bytes, 0);
    }
    assert!(
        (96 * 200 * 4..4 * 96 * 200 * 4).contains(&graph.derived_bytes()),
        "{}",
        graph.derived_bytes()
    );
}

#[test]
fn a_callers_workspace_must_be_as_large_as_the_footprint_says() {
    #[repr(align(8))]
    struct Aligned([u8; 4096]);

    let (session, x) = (session(&layer(), &interner(4)), wave(&[5, 4]));
    let needed = session.footprint(&[x.shape()]).unwrap().workspace_bytes;
    let Aligned(memory) = &mut Aligned([0xFF; 4096]);
    let mut outcome = |range: std::ops::Range<usize>| {
        session.runner_in(&mut memory[range]).run(&[x.view()]).err()
    };
    assert_eq!(outcome(0..needed), None);
    assert_eq!(outcome(0..needed - 1), Some(RunError::Workspace { needed, available: needed - 1 }));
    assert_eq!(outcome(3..needed + 3), Some(RunError::Workspace { needed, available: needed - 5 }));
    assert_eq!(outcome(3..needed + 8), None);
}

#[test]
fn arrays_that_do_not_fit_are_refused_untouched() {
    let (mut runner, x) = (session(&layer(), &interner(4)).runner(), wave(&[2, 4]));
    assert_eq!(runner.run(&[]).err(), Some(RunError::ArrayCount { expected: 1, found: 0 }));
    let mut wrong = wave(&[4, 2]);
    let error = runner.run_into(&[x.view()], &mut [wrong.view_mut().unwrap()]).unwrap_err();
    assert_says(error, &["\"y\"", "[2, 4]"]);
    assert_eq!(wrong, wave(&[4, 2]));
}

#[test]
fn threads_share_a_session_while_its_plans_and_shapes_are_evicted() {
    let shapes = interner(4);
    let builder = layer().session().input("x").output("y").plan_cache_bytes(4096);
    let session = builder.build(shapes.clone()).unwrap();
    thread::scope(|scope| {
        for worker in 0..4 {
            let (session, shapes) = (&session, &shapes);
            scope.spawn(move || {
                for round in 0..300 {
                    assert_runs_as_unplanned(session, &wave(&[1 + (round + worker) % 7, 4]));
                    if round % 50 == worker {
                        shapes.clear();
                        session.clear_plans();
                    }
                }
            });
        }
    });
    assert!(session.plan_stats().bytes <= 4096 && session.plan_stats().evictions > 0);
}

#[test]
fn a_runner_keeps_its_plan_whatever_the_interner_and_the_cache_do() {
    let shapes = interner(1);
    let session = session(&layer(), &shapes);
    let (mut runner, x) = (session.runner(), wave(&[3, 4]));
    let mut run = |x: &NdArray| runner.run(&[x.view()]).unwrap().to_outputs().unwrap()[0].clone();
    let first = run(&x);

    // The shape is evicted, and then cannot come back.
    let phase = shapes.open_phase("boot").unwrap();
    shapes.try_intern_in(phase, &ShapeBuf::scalar(I32)).unwrap();
    session.clear_plans();
    let before = shapes.stats();
    assert_eq!([run(&x), run(&wave(&[3, 4]))], [first.clone(), first]);
    assert_eq!((session.plan_stats().hits, session.plan_stats().misses), (2, 1));
    assert_eq!(shapes.stats(), before);

    // The same dims with other strides, or another dtype, are another shape.
    run(&wave(&[4, 3]).transpose());
    run(&wave(&[4, 3]).cast(F64).unwrap().transpose());
    assert_eq!(session.plan_stats().misses, 3);
}
