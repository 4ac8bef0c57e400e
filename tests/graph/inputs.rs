//! Inputs against what a graph declares of them, and results against the arrays given for them.

use shapetrie::{
    DType::{F32, I32, U8},
    NdArray,
    array::Conversion,
    graph::{Graph, GraphBuilder, GraphStore, Request, RunError},
    ops::{Args, OpContext},
};

use crate::{REGISTRY, assert_says, graph, load, try_run, vector, wave};

fn declaring(dims: &[i64]) -> Graph {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let x = builder.placeholder("x", F32, dims);
    let y = builder.op("neg", [x]);
    builder.name(y, "y");
    load(&builder.finish().unwrap())
}

#[test]
fn dims_that_contradict_the_declared_ones_are_refused_unless_resized() {
    let graph = declaring(&[-1, 4, 0]);
    assert!(try_run(&graph, wave(&[7, 4, 2])).is_ok());
    let store = GraphStore::new(shapetrie::global());
    store.register(1, graph.clone()).unwrap();
    for dims in [&[4, 2, 1][..], &[1, 4], &[1, 4, 1, 1], &[]] {
        let x = wave(dims);
        let error = try_run(&graph, x.clone()).unwrap_err();
        assert_says(&error, &["\"x\"", &format!("{dims:?}"), "[-1, 4, 0]"]);

        let mut request = Request::new();
        assert_eq!(store.execute(1, request.feed("x", x.clone()).fetch("y")), Err(error));
        request.resize = true;
        assert_eq!(graph.run(&mut request).unwrap()["y"].dims(), dims);
        assert_eq!(store.execute(1, &mut request).unwrap()["y"].dims(), dims);
        let session = graph.session().input("x").resize(true).build(shapetrie::global()).unwrap();
        assert_eq!(session.runner().run(&[x.view()]).unwrap().get(0).unwrap().dims(), dims);
    }
    assert!(matches!(try_run(&declaring(&[]), wave(&[1])), Err(RunError::InputDims { .. })));
}

#[test]
fn feeding_refuses_to_change_a_value_unless_lossy() {
    let graph = graph(I32, |builder, x| builder.op("identity", [x]));
    assert_eq!(try_run(&graph, vector(&[1_f64, -2.])), Ok(vector(&[1, -2])));
    let lost = [
        (vector(&[0, (1_i64 << 32) + 1]), "4294967297", 1),
        (vector(&[0., f32::NAN]), "NaN", 0),
        (vector(&[0., 2.5]), "2.5", 2),
    ];
    for (x, value, cast) in lost {
        assert_says(
            try_run(&graph, x.clone()).unwrap_err(),
            &["\"x\"", "element 1", value, "int32"],
        );
        let mut request = Request::new();
        request.conversion = Conversion::Lossy;
        assert_eq!(graph.run(request.feed("x", x.clone())).unwrap()["y"], vector(&[0, cast]));
        let session = graph.session().input("x").conversion(Conversion::Lossy);
        let mut runner = session.build(shapetrie::global()).unwrap().runner();
        assert_eq!(runner.run(&[x.view()]).unwrap().get(0).unwrap(), vector(&[0, cast]));
    }
}

#[test]
fn a_given_output_is_left_alone_if_it_cannot_take_the_result() {
    let (graph, x) = (graph(I32, |builder, x| builder.op("square", [x])), vector(&[2, 20]));
    let run_into = |conversion, dims: &[i64]| {
        let session = graph.session().input("x").conversion(conversion).build(shapetrie::global());
        let mut y = NdArray::zeros(U8, dims).unwrap();
        let outcome = session.unwrap().runner().run_into(&[x.view()], &mut [y.view_mut().unwrap()]);
        (outcome, y)
    };
    let (outcome, y) = run_into(Conversion::Checked, &[2]);
    assert_says(outcome.unwrap_err(), &["\"y\"", "400", "uint8"]);
    assert_eq!(y, vector(&[0_u8, 0]));
    assert_eq!(run_into(Conversion::Lossy, &[2]), (Ok(()), vector(&[4_u8, 144])));
    assert_says(run_into(Conversion::Lossy, &[1, 2]).0.unwrap_err(), &["[2]", "[1, 2]"]);

    let (mut context, square) = (OpContext::new(), REGISTRY.find("square").unwrap());
    context.set_inputs([x]);
    context.set_outputs([Some(y)]);
    assert_says(context.run(square).unwrap_err(), &["400", "uint8"]);
    context.conversion = Conversion::Lossy;
    assert_eq!(context.run(square).unwrap(), [vector(&[4_u8, 144])]);
}

#[test]
fn shape_errors_give_both_shapes() {
    let cases = [
        ("reshape", Args::new().with_ints([2, 2]), None, "[2, 2]"),
        ("broadcast_to", Args::new(), Some(vector(&[5, 7])), "[5, 7]"),
        ("add", Args::new(), Some(wave(&[9])), "[9]"),
        ("biasadd", Args::new(), Some(wave(&[9])), "[9]"),
        ("dot_product_attention", Args::new().with_ints([1, 0]), Some(wave(&[9])), "[9]"),
    ];
    for (op, args, operand, other) in cases {
        let graph = graph(F32, |builder, x| {
            let operand = operand.map(|it| builder.constant(it));
            let third = operand.filter(|_| op == "dot_product_attention");
            builder.op_with(op, [x].into_iter().chain(operand).chain(third), args)
        });
        assert_says(try_run(&graph, wave(&[2, 3])).unwrap_err(), &["[2, 3]", other]);
    }
}
