//! Plans and results that must not outgrow their job.

use shapetrie::{
    DType::F32,
    NdArray,
    graph::{Footprint, Graph, GraphBuilder, GraphStore, Request, Var},
    ops::{Args, Target},
};

use crate::{Builder, REGISTRY, assert_says, graph, load, wave};

/// A loop of so many turns, whose body is given the turn as a float.
fn repeat(
    builder: &mut Builder,
    x: Var,
    turns: f32,
    body: impl FnOnce(&mut Builder, Var, Var) -> Var,
) -> Var {
    let [zero, one, turns] = [0., 1., turns].map(|it| builder.scalar(it));
    builder.while_loop(
        [zero, x],
        |builder, [turn, _]| builder.op("less", [turn, turns]),
        |builder, [turn, value]| [builder.op("add", [turn, one]), body(builder, turn, value)],
    )[1]
}

/// The footprint, once the plan has given what a run without one does.
fn footprint(graph: &Graph, x: NdArray, target: Target) -> Footprint {
    let session = graph.session().input("x").output("y").target(target);
    let session = session.build(shapetrie::global()).unwrap();
    let footprint = session.footprint(&[x.shape()]).unwrap();
    let planned = session.runner().run(&[x.view()]).unwrap().to_outputs().unwrap();
    let direct = graph.run(Request::new().feed("x", x).fetch("y")).unwrap();
    let [planned, direct] = [planned, direct].map(|it| it[0].to_vec::<f32>().unwrap());
    assert!(planned.iter().zip(direct).all(|(a, b)| (a - b).abs() <= 1e-4 * b.abs().max(1.)));
    footprint
}

#[test]
fn a_growing_value_takes_room_for_two_of_it() {
    let graph = graph(F32, |builder, x| {
        repeat(builder, x, 700., |it, _, all| {
            it.op_with("concat", [all, x], Args::new().with_ints([0]))
        })
    });
    assert_eq!(footprint(&graph, wave(&[16]), Target::Firmware).workspace_bytes, (701 + 700) * 64);
}

#[test]
fn an_unrolled_loop_does_not_keep_a_constant_for_each_turn() {
    for (target, width) in [(Target::Firmware, 100), (Target::Firmware, 5000), (Target::Host, 5000)]
    {
        let graph = graph(F32, |builder, x| {
            let weight = builder.constant(wave(&[width]));
            repeat(builder, x, 100., |builder, turn, sum| {
                let term = builder.op("multiply", [weight, turn]);
                builder.op("add", [sum, term])
            })
        });
        let Footprint { constant_bytes, workspace_bytes, .. } =
            footprint(&graph, wave(&[width]), target);
        assert!(
            constant_bytes + workspace_bytes < 6000 + 5 * 4 * width as usize,
            "{constant_bytes}"
        );
    }
}

#[test]
fn nor_does_a_loop_that_was_written_out() {
    let graph = graph(F32, |builder, x| {
        let weight = builder.constant(wave(&[50_000]));
        (0..60).fold(x, |sum, turn| {
            let turn = builder.scalar(turn as f32);
            let term = builder.op("multiply", [weight, turn]);
            builder.op("add", [sum, term])
        })
    });
    for target in [Target::Firmware, Target::Host] {
        assert!(footprint(&graph, wave(&[50_000]), target).constant_bytes < 2 << 20);
    }
}

#[test]
fn a_store_charges_its_copies_of_the_results() {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let x = builder.placeholder("x", F32, &[-1]);
    let square = builder.op("square", [x]);
    for index in 0..8 {
        let alias = builder.op("identity", [square]);
        builder.name(alias, &format!("y{index}"));
    }
    let store = GraphStore::new(shapetrie::global());
    store.register(1, load(&builder.finish().unwrap())).unwrap();
    let execute = |results: usize, limit: usize| {
        let mut request = Request::new();
        request.limits.bytes = limit;
        (0..results).for_each(|index| _ = request.fetch(format!("y{index}")));
        store.execute(1, request.feed("x", wave(&[1024])))
    };
    let roomy = execute(8, 1 << 20).unwrap();
    assert_says(execute(8, 8 * 4096 - 1).unwrap_err(), &["32768", "limit of 32767"]);
    // With no room for the workspace as well, it runs without a plan.
    assert_eq!(execute(8, 8 * 4096), Ok(roomy.clone()));
    assert_eq!(execute(1, 4096).unwrap()[0], roomy[0]);
}
