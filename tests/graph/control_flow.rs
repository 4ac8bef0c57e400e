//! Switches, merges, loop frames, control dependencies and tensor arrays.

use shapetrie::{
    DType::{Bool, F32, I32},
    graph::{Logic, Model, Node, Request, RunError, Var, VarId},
    ops::Args,
};

use crate::{Builder, assert_says, graph, load, model, run, scalar, try_run, vector};

/// Repeats `body` on `state` for each index below `count`.
fn repeat(
    builder: &mut Builder,
    count: Var,
    state: Var,
    body: impl FnOnce(&mut Builder, Var, Var) -> Var,
) -> Var {
    let (zero, one) = (builder.scalar(0), builder.scalar(1));
    let condition =
        |builder: &mut Builder, [index, _]: [Var; 2]| builder.op("less", [index, count]);
    builder.while_loop([zero, state], condition, |builder, [index, state]| {
        [builder.op("add", [index, one]), body(builder, index, state)]
    })[1]
}

fn nodes(model: &mut Model, logic: Logic) -> impl Iterator<Item = &mut Node> {
    model.nodes.iter_mut().filter(move |node| node.op == logic.into())
}

/// The sum of `i * j` over `j < i < x`.
fn nested_sums(builder: &mut Builder, x: Var) -> Var {
    let zero = builder.scalar(0);
    repeat(builder, x, zero, |builder, i, sum| {
        repeat(builder, i, sum, |builder, j, sum| {
            let product = builder.op("multiply", [i, j]);
            builder.op("add", [sum, product])
        })
    })
}

#[test]
fn inner_loops_start_afresh_and_may_run_no_times() {
    let graph = graph(I32, nested_sums);
    for x in [0, 1, 2, 7] {
        assert_eq!(run(&graph, x), (0..x).flat_map(|i| (0..i).map(move |j| i * j)).sum::<i32>());
    }
}

#[test]
fn the_order_of_nodes_in_a_file_does_not_matter() {
    let mut model = model(I32, nested_sums);
    for seed in 0..20 {
        fastrand::Rng::with_seed(seed).shuffle(&mut model.nodes);
        assert_eq!(run(&load(&model), 5), 35);
    }
}

#[test]
fn all_next_values_are_computed_before_any_is_taken() {
    let graph = graph(I32, |builder, x| {
        let [zero, one] = [0, 1].map(|value| builder.scalar(value));
        let condition = |builder: &mut Builder, [n, ..]: [Var; 3]| builder.op("less", [n, x]);
        builder.while_loop([zero, zero, one], condition, |builder, [n, a, b]| {
            [builder.op("add", [n, one]), b, builder.op("add", [a, b])]
        })[1]
    });
    assert_eq!([0, 1, 2, 10].map(|n| run(&graph, n)), [0, 1, 1, 55]);
}

#[test]
fn constants_are_read_without_an_enter_and_do_not_keep_a_loop_going() {
    let mut model = model(I32, |builder, x| {
        let [zero, nine] = [0, 9].map(|value| builder.scalar(value));
        repeat(builder, x, zero, |_, _, _| nine)
    });
    let is_constant = |node: &&mut Node| node.properties[1].bools == [true];
    let ways_in: Vec<_> = nodes(&mut model, Logic::Enter)
        .filter(is_constant)
        .map(|it| (it.id, it.inputs[0]))
        .collect();
    for input in model.nodes.iter_mut().flat_map(|node| &mut node.inputs) {
        *input =
            ways_in.iter().find(|(id, _)| *id == input.node).map_or(*input, |&(_, outer)| outer);
    }
    assert_eq!([0, 3].map(|x| run(&load(&model), x)), [0, 9]);
}

#[test]
fn branches_within_loops_count_collatz_steps() {
    let graph = graph(I32, |builder, x| {
        let [zero, one, two, three] = [0, 1, 2, 3].map(|value| builder.scalar(value));
        let condition = |builder: &mut Builder, [n, _]: [Var; 2]| builder.op("greater", [n, one]);
        builder.while_loop([x, zero], condition, |builder, [n, steps]| {
            let remainder = builder.op("floormod", [n, two]);
            let is_even = builder.op("equals", [remainder, zero]);
            let [next] = builder.if_else(
                is_even,
                |it| [it.op("divide", [n, two])],
                |it| {
                    let tripled = it.op("multiply", [n, three]);
                    [it.op("add", [tripled, one])]
                },
            );
            [next, builder.op("add", [steps, one])]
        })[1]
    });
    assert_eq!([1, 6, 27].map(|x| run(&graph, x)), [0, 8, 111]);
}

#[test]
fn a_branch_not_taken_runs_neither_its_ops_nor_its_loops() {
    let graph = graph(I32, |builder, x| {
        let [zero, sixty] = [0, 60].map(|value| builder.scalar(value));
        let is_zero = builder.op("equals", [x, zero]);
        builder.if_else(
            is_zero,
            |_| [zero],
            |builder| {
                let share = builder.op("divide", [sixty, x]);
                builder.name(share, "share");
                [repeat(builder, share, zero, |builder, index, sum| {
                    builder.op("add", [sum, index])
                })]
            },
        )[0]
    });
    assert_eq!([0, 15].map(|x| run(&graph, x)), [0, 6]);
    let dead = graph.run(Request::new().feed("x", scalar(0)).fetch("share"));
    assert_eq!(dead, Err(RunError::NotComputed("share".into())));
}

#[test]
fn control_dependencies_kill_a_branch_of_constants() {
    let mut model = model(Bool, |builder, x| {
        let [yes, no] =
            [("yes", 1), ("no", 2)].map(|(name, value)| builder.weight(name, scalar(value)));
        let marks = builder.if_else(
            x,
            |it| [it.op("identity", [x]), yes],
            |it| [it.op("identity", [x]), no],
        );
        marks[1]
    });
    let marks: Vec<_> = model
        .nodes
        .iter()
        .filter(|it| it.op.name == "identity")
        .map(|it| it.name.clone())
        .collect();
    nodes(&mut model, Logic::Merge).last().unwrap().inputs = [1, 2].map(model_id).into();
    let first = |model: &Model, x: bool| try_run(&load(model), scalar(x)).unwrap();
    assert_eq!(first(&model, false), scalar(1), "with both live, the first is taken");

    for (variable, mark) in model.variables[1..3].iter_mut().zip(marks) {
        variable.control_deps = vec![mark];
    }
    assert_eq!([first(&model, true), first(&model, false)], [scalar(1), scalar(2)]);
}

/// The builder numbers its variables from 1.
fn model_id(place: i32) -> VarId {
    VarId::new(place + 1, 0)
}

#[test]
fn an_assertion_runs_when_something_waits_on_it() {
    let graph = graph(I32, |builder, x| {
        let (zero, message) = (builder.scalar(0), builder.message("x must be positive"));
        let is_positive = builder.op("greater", [x, zero]);
        let check = builder.op("Assert", [is_positive, message, x]);
        builder.after(check, x)
    });
    assert_eq!(run(&graph, 4), 4);
    assert_says(
        try_run(&graph, scalar(-17)).unwrap_err(),
        &["Assert", "x must be positive", "-17"],
    );
}

#[test]
fn a_tensor_array_collects_what_a_loop_makes() {
    let squares = |count: Option<i32>| {
        graph(F32, |builder, x| {
            let count = match count {
                Some(count) => builder.scalar(count),
                None => builder.op_with("cast", [x], Args::new().with_ints([I32.code().into()])),
            };
            let list = builder.op_with_outputs("create_list", [count], Args::new(), 2);
            let flow = repeat(builder, count, list[1], |builder, index, flow| {
                let value = builder.op("multiply", [x, index]);
                builder.op("write_list", [list[0], index, value, flow])
            });
            let indices = builder.op("range", [count]);
            builder.op("gather_list", [list[0], indices, flow])
        })
    };
    for graph in [squares(Some(3)), squares(None)] {
        assert_eq!(try_run(&graph, scalar(3_f32)).unwrap(), vector(&[0_f32, 3., 6.]));
    }
}

#[test]
fn values_inside_a_loop_can_be_neither_fed_nor_asked_for() {
    let graph = graph(I32, |builder, x| {
        repeat(builder, x, x, |builder, index, _| {
            let inner = builder.op("neg", [index]);
            builder.name(inner, "inner")
        })
    });
    let inside = Err(RunError::InsideLoop("inner".into()));
    assert_eq!(graph.run(Request::new().feed("x", scalar(2)).fetch("inner")), inside);
    assert_eq!(graph.run(Request::new().feed("inner", scalar(2))), inside);
}
