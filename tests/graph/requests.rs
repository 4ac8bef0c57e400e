//! What is fed, what is run, and what comes back.

use shapetrie::{
    DType::{F32, I32},
    NdArray,
    graph::{Graph, GraphBuilder, Model, Request, RunError, Stored, VarId},
    ops::{Args, Call, ExecTrace, Op, OpError, Program, Registry, Tensor},
    random::Generator,
};

use crate::{REGISTRY, assert_says, graph, load, model, names, scalar, try_run, vector, wave};

/// "x" to "hidden" to "y", and with "label" to "loss".
fn trained() -> Model {
    let mut model = model(F32, |builder, x| {
        let hidden = builder.op("neg", [x]);
        builder.name(hidden, "hidden");
        let y = builder.op("sigmoid", [hidden]);
        let (weights, label) = (builder.scalar(1_f32), builder.placeholder("label", F32, &[]));
        let loss = builder.op_with(
            "log_loss",
            [y, weights, label],
            Args::new().with_ints([1]).with_floats([0.]),
        );
        builder.name(loss, "loss");
        y
    });
    model.losses.push("loss".into());
    model
}

fn ops_run(graph: &Graph, request: &mut Request) -> Vec<&'static str> {
    request.controls.trace = Some(ExecTrace::new(100));
    graph.run(request).unwrap();
    request.controls.trace.as_ref().unwrap().records().map(|record| record.op()).collect()
}

#[test]
fn only_ancestors_run() {
    let (graph, x) = (load(&trained()), scalar(0_f32));
    assert_eq!(ops_run(&graph, Request::new().feed("x", x.clone()).fetch("hidden")), ["neg"]);
    assert_eq!(ops_run(&graph, Request::new().feed("hidden", x.clone()).fetch("y")), ["sigmoid"]);
    assert_eq!(ops_run(&graph, Request::new().feed("x", x).fetch("x")), [""; 0]);
}

#[test]
fn results_carry_id_and_name_in_the_order_asked() {
    let mut request = Request::new();
    request.feed(VarId::new(1, 0), scalar(0_f32)).fetch("y").fetch(VarId::new(2, 0)).fetch("y");
    let outputs = load(&trained()).run(&mut request).unwrap();
    assert_eq!(names(&outputs), ["y", "hidden", "y"]);
    assert_eq!((outputs.first().unwrap().id, &outputs["y"]), (VarId::new(3, 0), &scalar(0.5_f32)));
}

#[test]
fn the_default_results_are_those_that_the_inputs_can_compute() {
    let graph = load(&trained());
    let results =
        |fed: &[&str]| graph.results(&fed.iter().map(|&name| name.into()).collect::<Vec<_>>());
    assert_eq!(results(&["x"]).unwrap(), ["y"]);
    assert_eq!(results(&["x", "label"]).unwrap(), ["loss"]);
    assert_says(results(&["label"]).unwrap_err(), &["missing inputs: \"x\";"]);

    // A value whose reader lacks another input is no result.
    let pair = crate::graph(F32, |builder, x| {
        let (negated, other) = (builder.op("neg", [x]), builder.placeholder("other", F32, &[]));
        builder.op("add", [negated, other])
    });
    assert_says(pair.results(&["x".into()]).unwrap_err(), &["missing inputs: \"other\";"]);
}

#[test]
fn the_default_results_run_assertions_and_leave_out_dead_values() {
    let graph = graph(I32, |builder, x| {
        let (limit, message) = (builder.scalar(5), builder.message("too large"));
        let is_small = builder.op("less", [x, limit]);
        builder.op("Assert", [is_small, message]);
        let with_aside = |builder: &mut GraphBuilder<'_>| {
            let aside = builder.op("square", [x]);
            builder.name(aside, "aside");
            [x]
        };
        builder.if_else(x, with_aside, |_| [limit])[0]
    });
    let run = |x: i32| graph.run(Request::new().feed("x", scalar(x)));
    assert_eq!(names(&run(2).unwrap()), ["aside", "y"]);
    assert_eq!(names(&run(0).unwrap()), ["y"]);
    assert_says(run(9).unwrap_err(), &["too large"]);
}

#[test]
fn wrong_names_list_the_right_ones() {
    let (graph, x) = (load(&trained()), scalar(0_f32));
    let error = |request: &mut Request| graph.run(request).unwrap_err();
    assert_says(error(Request::new().feed("X", x.clone())), &["\"X\"", "\"x\", \"label\""]);
    assert_says(error(Request::new().fetch("why")), &["\"why\"", "\"loss\", \"y\", \"hidden\""]);
    assert_says(error(Request::new().fetch("loss")), &["missing inputs: \"x\", \"label\""]);
    let twice = error(Request::new().feed("x", x.clone()).feed(VarId::new(1, 0), x));
    assert_eq!(twice, RunError::FedTwice("x".into()));
}

#[test]
fn inputs_take_their_declared_dtype_and_replace_a_default() {
    let mut model = model(F32, |builder, x| builder.op("neg", [x]));
    model.variables[0].value = Some(Stored::Array(scalar(1_f32)));
    let graph = load(&model);
    assert_eq!(graph.run(&mut Request::new()).unwrap()["y"], scalar(-1_f32));
    assert_eq!(try_run(&graph, vector(&[2_f64, 3.])), Ok(vector(&[-2_f32, -3.])));
}

#[test]
fn stripping_removes_the_loss_and_what_only_it_reads() {
    let mut model = trained();
    let finals = |model: &Model| {
        model.final_variables().iter().map(|it| it.name.clone()).collect::<Vec<_>>()
    };
    assert_eq!(finals(&model), ["y", "loss"]);
    model.strip_training();
    assert_eq!(model.variables.iter().map(|it| &it.name).collect::<Vec<_>>(), ["x", "hidden", "y"]);
    assert_eq!((model.nodes.len(), model.losses.len()), (2, 0));
}

#[test]
fn errors_name_the_node_and_the_values() {
    let failing = |op: &str, operand: NdArray, x: NdArray| {
        let graph = graph(x.dtype(), |builder, x| {
            let operand = builder.constant(operand);
            builder.op(op, [x, operand])
        });
        try_run(&graph, x).unwrap_err()
    };
    assert_says(failing("divide", scalar(0), scalar(42)), &["divide_3", "42", "zero"]);
    assert_says(failing("gather", scalar(7), vector(&[1, 2])), &["gather_3", "7", "2"]);
    assert_says(failing("matmul", wave(&[4, 5]), wave(&[2, 3])), &["matmul_3", "[2, 3]", "[4, 5]"]);
}

#[test]
fn a_trace_keeps_the_latest_ops_with_their_arguments_and_shapes() {
    let args = Args::new()
        .with_ints([1])
        .with_floats([2.])
        .with_bools([true])
        .with_dtypes([I32])
        .with_strings(["s"]);
    let graph = graph(F32, |builder, x| {
        let x = builder.op("neg", [x]);
        builder.op_with("argmax", [x], args.clone())
    });
    let shapes =
        std::sync::Arc::new(shapetrie::HeapInterner::new(shapetrie::Config::new(4, 4)).unwrap());
    let mut runner = graph.session().input("x").build(shapes.clone()).unwrap().runner();
    runner.controls.trace = Some(ExecTrace::new(1));
    runner.run(&[wave(&[2, 3]).view()]).unwrap();
    shapes.clear();

    let trace = runner.controls.trace.unwrap();
    let record = trace.records().next().unwrap();
    assert_eq!((trace.records().len(), trace.dropped()), (1, 1));
    assert_eq!((record.op(), record.node(), record.args()), ("argmax", 3, &args));
    let shapes: Vec<_> =
        record.inputs().chain(record.outputs()).map(|it| (it.dtype(), it.dims())).collect();
    assert_eq!(shapes, [(F32, &[2, 3][..]), (I32, &[2, 1])]);
    assert!(!record.time().is_zero());
}

#[test]
fn random_nodes_differ_from_each_other_and_between_runs_and_replay() {
    let graph = graph(F32, |builder, x| {
        let mut drop = |x| builder.op_with("dropout_inverted", [x], Args::new().with_floats([0.5]));
        let pair = [drop(x), drop(x)];
        builder.op("stack", pair)
    });
    let x = NdArray::full(&[64], 1_f32).unwrap();
    let mut request = Request::new();
    request.feed("x", x.clone()).controls.generator = Generator::seeded(5);
    let [first, second] = [(); 2].map(|()| graph.run(&mut request).unwrap()[0].clone());
    assert_ne!(first, second);
    assert_ne!(first.view().index_axis(0, 0).unwrap(), first.view().index_axis(0, 1).unwrap());

    let mut runner = graph.session().input("x").build(shapetrie::global()).unwrap().runner();
    runner.controls.generator = Generator::seeded(5);
    for expected in [first, second] {
        let inputs = [x.view()];
        let results = runner.run(&inputs).unwrap();
        assert!(results.is_planned() && results.get(0).unwrap() == expected);
    }
    let unseeded = || graph.run(Request::new().feed("x", x.clone())).unwrap();
    assert_ne!(unseeded(), unseeded());
}

#[test]
fn a_random_node_over_constants_is_not_folded() {
    let graph = graph(F32, |builder, _| {
        let ones = builder.constant(NdArray::full(&[64], 1_f32).unwrap());
        builder.op_with("dropout_inverted", [ones], Args::new().with_floats([0.5]))
    });
    let mut runner = graph.session().output("y").build(shapetrie::global()).unwrap().runner();
    let mut run = || runner.run(&[]).unwrap().to_outputs().unwrap();
    assert_ne!(run(), run());
}

#[test]
fn a_users_op_runs_in_graphs_and_plans() {
    fn twice(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
        let [x] = call.exactly()?;
        program.apply(&REGISTRY.find("add").unwrap(), &[x.clone(), x.clone()], &Args::new())
    }
    let mut registry = Registry::new();
    registry.add(Op::new(&["twice", "double"], twice)).unwrap();
    assert_eq!(registry.add(Op::new(&["double"], twice)).unwrap_err().name, "double");

    let mut builder = GraphBuilder::new(&registry);
    let x = builder.placeholder("x", I32, &[]);
    let y = builder.op("double", [x]);
    builder.name(y, "y");
    let file = builder.finish().unwrap().to_bytes().unwrap().into();
    assert_eq!(crate::run(&Graph::load(&file, &registry).unwrap(), 21), 42);
    assert_says(Graph::load(&file, &REGISTRY).unwrap_err(), &["twice"]);
}
