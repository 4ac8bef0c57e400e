//! The choices of a compilation, its refusals, and the source that it writes.

use std::fs;

use shapetrie::{
    DType, NdArray,
    compile::{CompileError, Compiler, DimRanges, ImageBuf},
    graph::{Graph, GraphBuilder},
    ops::Args,
    runtime::DimRange,
};

use crate::{MODELS, REGISTRY, assert_agrees, assert_says, compile, graph, moons, wave};

#[test]
fn ranges_are_read_as_they_are_written() {
    for text in ["", "3", "1x20..100x10x1", "0..4x1..", "2147483646"] {
        assert_eq!(text.parse::<DimRanges>().unwrap().to_string(), text);
    }
    assert_eq!("1, 2..=3X4".parse::<DimRanges>().unwrap().to_string(), "1x2..3x4");
    for text in [
        "x",
        "1x",
        "-1",
        "5..2",
        "..3",
        "1...3",
        "1..2..3",
        "4294967296",
        "1.5",
        "١",
        &"1x".repeat(40),
    ] {
        assert_says(text.parse::<DimRanges>().unwrap_err(), &["dims are like"]);
    }
}

#[test]
fn an_open_axis_stays_open() {
    let compiled = Compiler::new(&moons()).compile().unwrap();
    let input = compiled.image().inputs().next().unwrap();
    assert_eq!(
        (input.ranges(), input.sized_for()),
        (&[DimRange::OPEN, DimRange::fixed(2)][..], &[1, 2][..])
    );
    assert!(compiled.image().outputs().next().unwrap().ranges()[0].is_open());
    assert_agrees(&moons(), &compiled, &[&[1000, 2]]);
}

#[test]
fn open_axes_that_cannot_be_short_are_found_a_length() {
    let graph = graph(&[-1, -1, -1, 1], |builder, x| {
        let weights = builder.constant(wave(&[7, 7, 1, 2]));
        builder.op_with(
            "conv2d",
            [x, weights],
            Args::new().with_ints([7, 7, 1, 1, 0, 0, 1, 1, 0, 1]),
        )
    });
    let compiled = Compiler::new(&graph).compile().unwrap();
    assert_agrees(&graph, &compiled, &[&[1, 7, 7, 1]]);
    assert_agrees(&graph, &compiled, &[&[2, 30, 9, 1]]);
}

#[test]
fn an_open_input_is_sized_like_the_one_that_it_must_match() {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let [x, mask] = ["x", "mask"].map(|name| builder.placeholder(name, DType::F32, &[-1, -1]));
    let y = builder.op("stack", [x, mask]);
    builder.name(y, "y");
    let graph = Graph::new(builder.finish().unwrap(), &REGISTRY).unwrap();
    let compiled = compile(&graph, "1..3x6..7");
    assert_eq!(compiled.image().inputs().nth(1).unwrap().sized_for(), [3, 7]);
    assert_agrees(&graph, &compiled, &[&[2, 6], &[2, 6]]);
}

#[test]
fn dims_of_one_name_share_a_range_and_must_agree() {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let x = builder.placeholder("x", DType::F32, &[1, -1, -1]);
    let mask = builder.placeholder("mask", DType::F32, &[-1]);
    let y = builder.op("multiply", [x, mask]);
    builder.name(y, "y");
    let mut model = builder.finish().unwrap();
    model.variables[0].dim_names = ["", "batch", "length"].map(Into::into).into();
    model.variables[1].dim_names = vec!["length".into()];
    let graph = Graph::new(model, &REGISTRY).unwrap();

    let compiled = compile(&graph, "1x1..3x1..7");
    assert_eq!(
        compiled.image().inputs().nth(1).unwrap().ranges(),
        [DimRange { least: 1, greatest: 7 }]
    );
    assert_agrees(&graph, &compiled, &[&[1, 2, 6], &[6]]);
    // The op would take these, by broadcasting.
    let inputs = [wave(&[1, 2, 6]), wave(&[1])];
    let refusal = compiled.run(&inputs.each_ref().map(|it| it.view())).unwrap_err();
    assert_says(refusal, &["axis 0 of input 1 is 1", "its name is 6"]);

    let apart = Compiler::new(&graph).input("x", "1x2x2..7".parse().unwrap());
    let apart = apart.input("mask", "1".parse().unwrap());
    assert_says(apart.compile().unwrap_err(), &["\"length\"", "2..7 and 1"]);
    apart.resize(true).compile().unwrap().run(&inputs.each_ref().map(|it| it.view())).unwrap();
}

#[test]
fn declared_dims_bind_unless_the_model_is_resized() {
    let graph = graph(&[1, 3], |builder, x| builder.op("tanh", [x]));
    for dims in ["1..2x3", "2x3", "3", "1x3x1"] {
        let compiler = Compiler::new(&graph).input("x", dims.parse().unwrap());
        assert_says(compiler.compile().unwrap_err(), &["\"x\"", "[1x3]", dims]);
        let ranges: DimRanges = dims.parse().unwrap();
        let compiled = compiler.resize(true).compile().unwrap();
        assert_eq!(
            compiled.run(&[wave(&ranges.greatest()).view()]).unwrap()[0].dims(),
            ranges.greatest()
        );
    }
}

#[test]
fn only_the_inputs_that_are_needed_or_named_are_kept() {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let [a, b, _] = ["a", "b", "idle"].map(|name| builder.placeholder(name, DType::F32, &[2]));
    let shapeless = builder.open_placeholder("shapeless", DType::F32);
    let (sum, other) = (builder.op("add", [b, a]), builder.op("tanh", [shapeless]));
    let y = builder.op("tanh", [sum]);
    for (var, name) in [(sum, "sum"), (other, "other"), (y, "y")] {
        builder.name(var, name);
    }
    let graph = Graph::new(builder.finish().unwrap(), &REGISTRY).unwrap();
    let inputs = |compiler: Compiler| -> Vec<String> {
        compiler.compile().unwrap().image().inputs().map(|port| port.name().into()).collect()
    };
    let of_y = Compiler::new(&graph).output("y");
    assert_eq!(inputs(of_y.clone()), ["a", "b"]);
    assert_eq!(inputs(of_y.clone().input("idle", "2".parse().unwrap())), ["a", "b", "idle"]);
    assert_eq!(inputs(of_y.clone().input("sum", "1..5".parse().unwrap())), ["sum"]);
    assert_says(of_y.output("other").compile().unwrap_err(), &["dims", "\"shapeless\""]);
    // An output that needs it is not passed over in silence either.
    assert_says(Compiler::new(&graph).compile().unwrap_err(), &["dims", "\"shapeless\""]);
}

#[test]
fn an_output_may_be_an_input_a_constant_or_a_view() {
    let graph = graph(&[-1, 2], |builder, x| {
        builder.weight("w", wave(&[3]));
        builder.op_with("reshape", [x], Args::new().with_ints([1, -1]))
    });
    let compiled = Compiler::new(&graph).output("w").output("x").output("y").compile().unwrap();
    assert_agrees(&graph, &compiled, &[&[3, 2]]);
}

#[test]
fn wrong_choices_are_refused_by_name() {
    let (graph, dims) = (moons(), |text: &str| text.parse::<DimRanges>().unwrap());
    let error = |compiler: Compiler| compiler.compile().unwrap_err();
    let new = || Compiler::new(&graph);
    assert_says(error(new().input("z", dims("1x2"))), &["\"z\"", "\"x\""]);
    assert_says(error(new().output("z")), &["\"z\"", "\"probabilities\""]);
    assert_says(error(new().input("x", dims("1x2")).input("x", dims("2x2"))), &["\"x\""]);
    assert_says(error(new().input("x", dims("1x2..3")).resize(true)), &["[1, 3]", "matmul"]);
    assert_says(error(new().input("x", dims("1..2000000000x2"))), &["2 GiB"]);
    assert_says(error(new().input("x", dims("1..100000000x2"))), &["6400000000 bytes"]);
    assert_says(error(new().plans(0)), &["plans", "1 to 1024"]);
}

#[test]
fn every_node_that_cannot_run_is_refused_at_once() {
    let graph = graph(&[-1], |builder, x| {
        let dropped =
            builder.op_with("dropout", [x], Args::new().with_floats([0.5]).with_ints([0]));
        builder.name(dropped, "first");
        let dims = builder.op_with("cast", [x], Args::new().with_dtypes([DType::I64]));
        let reshaped = builder.op("reshape", [x, dims]);
        builder.name(reshaped, "second");
        builder.op("add", [dropped, reshaped])
    });
    let Err(error @ CompileError::Refused(_)) = Compiler::new(&graph).compile() else { panic!() };
    assert_says(error, &["2 nodes", "dropout", "reshape"]);
}

/// The other tests, the examples and the boards use these files, so they must be current.
#[test]
fn the_example_sources_are_what_the_compiler_writes() {
    let compiled = compile(&moons(), "1..8x2");
    let read = |name| fs::read_to_string(format!("{MODELS}/{name}")).unwrap();
    let how =
        "run `shapetrie compile moons.fb moons.rs --input x=1..8x2`, and the same for moons.c";
    assert!(
        read("moons.rs") == compiled.to_rust() && read("moons.c") == compiled.to_c("moons"),
        "{how}"
    );
}

/// This file is never made again: it is what users of the first format have stored.
#[test]
fn an_image_of_the_first_format_still_runs() {
    let stored = ImageBuf::from_bytes(include_bytes!("fixtures/moons-version-1.stm")).unwrap();
    (1..=8).for_each(|rows| assert_agrees(&moons(), &stored, &[&[rows, 2]]));
}

#[test]
fn names_never_become_code() {
    let name = "\"; */ evil() ??/\n#include <x>\\\n\u{1b}[2J\u{202e}<script>&";
    let mut builder = GraphBuilder::new(&REGISTRY);
    let x = builder.placeholder(name, DType::F32, &[200]);
    let y = builder.op("softmax", [x]);
    builder.name(y, &name.repeat(2));
    let graph = Graph::new(builder.finish().unwrap(), &REGISTRY).unwrap();
    let compiled = Compiler::new(&graph).compile().unwrap();
    let image = compiled.image();
    assert_eq!(image.inputs().next().unwrap().name(), name);

    for source in [compiled.to_rust(), compiled.to_c("m"), compiled.to_c_header("m")] {
        assert!(source.is_ascii() && !source.contains("evil(") && !source.contains("??"));
        assert!(
            source.lines().filter(|line| line.contains("evil")).all(|it| it.starts_with("// "))
        );
    }
    for (stem, symbol) in
        [("a b;c", "a_b_c"), ("1st", "model_1st"), ("st", "model_st"), ("", "model_")]
    {
        assert_says(compiled.to_c(stem), &[&format!("const st_image {symbol}_image = ")]);
    }
    let svg =
        shapetrie::compile::RamUse::at(&image, vec![vec![200]]).unwrap().to_svg(&image).unwrap();
    assert!(
        svg.is_ascii()
            && !svg.contains(['\u{1b}'])
            && !svg.contains("<script")
            && !svg.contains("<x>")
    );
    assert_says(svg, &["&lt;script&gt;&amp;", "peak: 1600 bytes"]);
}

#[test]
fn an_argument_may_follow_from_dims_that_never_change() {
    let spaced = |axis: i64| {
        graph(&[-1, 3], |builder, x| {
            let count = builder.op_with("size_at", [x], Args::new().with_ints([axis]));
            let [start, stop] =
                [0_f32, 1.].map(|it| builder.constant(NdArray::scalar(it).unwrap()));
            let ramp = builder.op("lin_space", [start, stop, count]);
            let total = builder.op("reduce_sum", [ramp]);
            builder.op("add", [x, total])
        })
    };
    assert_agrees(&spaced(1), &compile(&spaced(1), "1..5x3"), &[&[4, 3]]);
    let refused = Compiler::new(&spaced(0)).input("x", "1..5x3".parse().unwrap()).compile();
    assert!(refused.unwrap_err().to_string().contains("lin_space"));
}

#[test]
fn a_check_of_a_dim_that_changes_is_not_dropped() {
    let graph = graph(&[-1, 3], |builder, x| {
        let size = builder.op("size", [x]);
        builder.op("Assert", [size])
    });
    let refused = Compiler::new(&graph).input("x", "1..5x3".parse().unwrap()).compile();
    assert!(refused.unwrap_err().to_string().contains("Assert"));
}

#[test]
fn ranges_and_fills_follow_the_shape_of_each_run() {
    let graph = graph(&[-1, 3], |builder, x| {
        let (dims, size) = (builder.op("shape_of", [x]), builder.op("size", [x]));
        let places = builder.op("range", [size]);
        let places = builder.op("reshape", [places, dims]);
        let twos = builder.op_with("fill", [dims], Args::new().with_floats([2.]));
        let doubled = builder.op("multiply", [twos, places]);
        builder.op("add", [x, doubled])
    });
    let compiled = compile(&graph, "1..9x3");
    for rows in [1, 4, 7] {
        assert_agrees(&graph, &compiled, &[&[rows, 3]]);
    }
}
