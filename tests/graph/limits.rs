//! Limits, cancellation and size.

use std::thread;

use shapetrie::{
    DType::{F32, I64},
    graph::{Cancel, Graph, Limits, Request, RunError},
    ops::Args,
};

use crate::{assert_says, graph, run, scalar, try_run, vector, wave};

fn endless() -> Graph {
    graph(F32, |builder, x| {
        builder.while_loop([x], |it, _| it.scalar(true), |it, [x]| [it.op("neg", [x])])[0]
    })
}

#[test]
fn the_iteration_limit_is_exact() {
    let counting = graph(I64, |builder, x| {
        let (zero, one) = (builder.scalar(0_i64), builder.scalar(1_i64));
        builder.while_loop(
            [zero],
            |it, [n]| it.op("less", [n, x]),
            |it, [n]| [it.op("add", [n, one])],
        )[0]
    });
    let mut request = Request::new();
    request.limits.iterations = 100;
    assert_eq!(counting.run(request.feed("x", scalar(100_i64))).unwrap()[0], scalar(100_i64));
    assert_says(
        counting.run(request.feed("x", scalar(101_i64))).unwrap_err(),
        &["enter_", "100 iterations"],
    );

    request.limits.nesting = 0;
    assert!(matches!(counting.run(&mut request), Err(RunError::NestingLimit { limit: 0, .. })));
}

#[test]
fn planning_gives_up_on_a_loop_that_it_cannot_unroll() {
    let mut limits = Limits::default();
    limits.iterations = 20_000;
    let session = endless().session().input("x").limits(limits).build(shapetrie::global()).unwrap();
    let outcome = session.runner().run(&[scalar(1_f32).view()]).map(drop);
    assert!(matches!(outcome, Err(RunError::IterationLimit { limit: 20_000, .. })));
    assert!(session.plan_stats().bytes < 1000);
}

#[test]
fn another_thread_cancels_a_run() {
    let (cancel, mut request) = (Cancel::new(), Request::new());
    request.feed("x", scalar(1_f32)).limits.iterations = u64::MAX;
    request.controls.cancel = Some(cancel.clone());
    let worker = thread::spawn(move || endless().run(&mut request));
    thread::sleep(std::time::Duration::from_millis(20));
    cancel.cancel();
    assert_eq!(worker.join().unwrap(), Err(RunError::Cancelled));
}

#[test]
fn a_plan_is_cancelled_too_and_runs_again_afterwards() {
    let session = graph(F32, |builder, x| builder.op("neg", [x])).session().input("x");
    let (mut runner, cancel, x) =
        (session.build(shapetrie::global()).unwrap().runner(), Cancel::new(), wave(&[2]));
    runner.controls.cancel = Some(cancel.clone());
    for is_cancelled in [true, false, true, false] {
        if is_cancelled {
            cancel.cancel()
        } else {
            cancel.reset()
        }
        assert_eq!(runner.run(&[x.view()]).err(), is_cancelled.then_some(RunError::Cancelled));
    }
}

#[test]
fn absurd_sizes_are_refused_whether_or_not_they_take_memory() {
    for op in ["fill", "broadcast_to"] {
        let graph = graph(I64, |builder, dims| {
            let one = builder.scalar(1_f32);
            let huge = builder.op(op, if op == "fill" { [dims, one] } else { [one, dims] });
            builder.op("reduce_sum", [huge])
        });
        assert_eq!(try_run(&graph, vector(&[2_i64, 3])), Ok(scalar(6_f32)));
        assert_says(
            try_run(&graph, vector(&[1_i64 << 25; 2])).unwrap_err(),
            &[op, "limit of 4294967296"],
        );
    }
}

#[test]
fn the_byte_limit_stops_a_value_that_grows() {
    let growing = graph(F32, |builder, x| {
        let double = |it: &mut crate::Builder, [x]: [_; 1]| {
            [it.op_with("concat", [x, x], Args::new().with_ints([0]))]
        };
        builder.while_loop([x], |it, _| it.scalar(true), double)[0]
    });
    let mut request = Request::new();
    request.feed("x", wave(&[1])).limits.bytes = 1 << 20;
    assert_says(growing.run(&mut request).unwrap_err(), &["concat_", "1572864 bytes", "1048576"]);
}

#[test]
fn a_chain_of_100_000_nodes_runs_on_a_small_stack() {
    let work = || {
        let graph = graph(I64, |builder, x| {
            let one = builder.scalar(1_i64);
            (0..100_000).fold(x, |sum, _| builder.op("add", [sum, one]))
        });
        assert_eq!(graph.results(&["x".into()]).unwrap(), ["y"]);
        run(&graph, 5_i64)
    };
    assert_eq!(
        thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap(),
        100_005
    );
}
