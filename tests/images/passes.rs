//! What the compiler makes of a graph, and that the results stay the same.

use shapetrie::{
    DType, NdArray,
    compile::{Compiler, RamUse},
    graph::{Graph, GraphBuilder, Var},
    ops::Args,
};

use crate::{Builder, REGISTRY, assert_agrees, compile, graph, moons, steps, wave};

fn ints(ints: &[i64]) -> Args {
    Args::new().with_ints(ints)
}

/// A 3 × 3 convolution that keeps the size, with the channels first.
fn conv(builder: &mut Builder, x: Var, channels: i64, filters: i64) -> Var {
    let weights = builder.constant(wave(&[3, 3, channels, filters]));
    builder.op_with("conv2d", [x, weights], ints(&[3, 3, 1, 1, 0, 0, 1, 1, 1, 0]))
}

fn with_constant(builder: &mut Builder, op: &str, x: Var, dims: &[i64]) -> Var {
    let constant = builder.constant(wave(dims));
    builder.op(op, [x, constant])
}

#[test]
fn a_bias_and_a_clamp_join_the_product_before_them() {
    let compiled = compile(&moons(), "1..8x2");
    assert_eq!(steps(&compiled), ["SMALL_PRODUCT_F32", "SMALL_PRODUCT_F32", "SOFTMAX_F32"]);
    (1..=8).for_each(|rows| assert_agrees(&moons(), &compiled, &[&[rows, 2]]));
}

#[test]
fn a_product_takes_tiles_once_its_ranges_give_it_enough_work() {
    let compiled = compile(&moons(), "1..17x2");
    assert_eq!(steps(&compiled), ["PRODUCT_F32", "PRODUCT_F32", "SOFTMAX_F32"]);
    assert_agrees(&moons(), &compiled, &[&[17, 2]]);
}

#[test]
fn a_value_that_is_an_output_is_not_fused_away() {
    let graph = graph(&[-1, 3], |builder, x| {
        let product = with_constant(builder, "matmul", x, &[3, 4]);
        builder.name(product, "product");
        builder.op("relu", [product])
    });
    let compiled = Compiler::new(&graph).output("y").output("product").compile().unwrap();
    assert_eq!(steps(&compiled).len(), 2);
    assert_agrees(&graph, &compiled, &[&[5, 3]]);
}

#[test]
fn channels_first_layers_are_transposed_only_at_the_ends() {
    let graph = graph(&[-1, 2, -1, -1], |builder, x| {
        let first = conv(builder, x, 2, 4);
        let scaled = with_constant(builder, "multiply", first, &[4, 1, 1]);
        let shifted = with_constant(builder, "subtract", scaled, &[1, 4, 1, 1]);
        let kept = builder.op("relu", [shifted]);
        let second = conv(builder, kept, 4, 4);
        let squashed = builder.op("tanh", [second]);
        let sum = builder.op("add", [squashed, kept]);
        let joined = builder.op_with("concat", [sum, kept], ints(&[1]));
        conv(builder, joined, 8, 3)
    });
    let compiled = compile(&graph, "1..3x2x4..9x5..6");
    let expected = "TRANSPOSE CONV_F32 CONV_F32 TANH_F32 ADD_F32 CONCAT CONV_F32 TRANSPOSE";
    assert_eq!(steps(&compiled).join(" "), expected);
    for dims in [[1, 2, 4, 5], [2, 2, 7, 6], [3, 2, 9, 5]] {
        assert_agrees(&graph, &compiled, &[&dims]);
    }
}

#[test]
fn a_scale_that_would_spoil_the_weights_stays_a_step() {
    for factor in [f32::INFINITY, f32::NAN, 1e-40] {
        let graph = graph(&[2, 3], |builder, x| {
            let (product, factor) =
                (with_constant(builder, "matmul", x, &[3, 4]), builder.scalar(factor));
            builder.op("multiply", [product, factor])
        });
        assert_eq!(steps(&compile(&graph, "2x3")), ["SMALL_PRODUCT_F32", "MULTIPLY_F32"]);
    }
}

/// Reshapes `[a, b, 6]` to `[b, a * 6]`, by way of its dims.
fn reshaped_by_its_dims() -> Graph {
    graph(&[-1, -1, 6], |builder, x| {
        let dims = builder.op("shape_of", [x]);
        let parts = builder.op_with_outputs("split", [dims], ints(&[3, 0]), 3);
        let columns = builder.op("multiply", [parts[0], parts[2]]);
        let new = builder.op_with("concat", [parts[1], columns], ints(&[0]));
        let reshaped = builder.op("reshape", [x, new]);
        let count = builder.op_with("cast", [columns], Args::new().with_dtypes([DType::F32]));
        builder.op("divide", [reshaped, count])
    })
}

#[test]
fn arithmetic_on_shapes_follows_the_inputs() {
    let graph = reshaped_by_its_dims();
    let compiled = compile(&graph, "1..4x1..9x6");
    for dims in [[1, 1, 6], [4, 2, 6], [3, 9, 6]] {
        assert_agrees(&graph, &compiled, &[&dims]);
    }
}

#[test]
fn arithmetic_on_fixed_shapes_is_done_by_the_compiler() {
    let graph = reshaped_by_its_dims();
    let compiled = compile(&graph, "4x2x6");
    assert_eq!(steps(&compiled), ["RESHAPE", "DIVIDE_F32"]);
    assert_agrees(&graph, &compiled, &[&[4, 2, 6]]);
}

#[test]
fn element_wise_steps_write_over_their_inputs() {
    let graph = graph(&[-1, 1000], |builder, x| {
        let (half, squashed) = (builder.scalar(0.5_f32), builder.op("tanh", [x]));
        let halved = builder.op("multiply", [squashed, half]);
        builder.op("multiply", [halved, halved])
    });
    let compiled = compile(&graph, "1..3x1000");
    assert_eq!(compiled.image().workspace_bytes(), 3 * 4000);
    (1..=3).for_each(|rows| assert_agrees(&graph, &compiled, &[&[rows, 1000]]));
}

#[test]
fn a_step_that_turns_out_to_broadcast_does_not_write_over_its_input() {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let [a, b] = ["a", "b"].map(|name| builder.placeholder(name, DType::F32, &[-1, 300]));
    let sum = builder.op("add", [a, b]);
    let y = builder.op("tanh", [sum]);
    builder.name(y, "y");
    let graph = Graph::new(builder.finish().unwrap(), &REGISTRY).unwrap();
    // The compiler sees only equal batches here, as each axis starts at 2.
    let compiler = Compiler::new(&graph).input("a", "2..x300".parse().unwrap());
    let compiled = compiler.input("b", "2..x300".parse().unwrap()).compile().unwrap();
    assert_eq!(compiled.image().workspace_bytes(), 2 * 2 * 1200);
    assert_agrees(&graph, &compiled, &[&[5, 300], &[5, 300]]);

    // Here it sees a batch of 1 against others, and here only the first input's.
    for ranges in [["1..4x300", "1..4x300"], ["1..4x300", "1x300"]] {
        let compiler = Compiler::new(&graph).input("a", ranges[0].parse().unwrap());
        let compiled = compiler.input("b", ranges[1].parse().unwrap()).compile().unwrap();
        (1..=4).for_each(|rows| assert_agrees(&graph, &compiled, &[&[rows, 300], &[1, 300]]));
    }
}

#[test]
fn branches_are_finished_one_at_a_time() {
    let graph = graph(&[1, 4], |builder, x| {
        let wide: Vec<Var> =
            (0..4).map(|_| with_constant(builder, "matmul", x, &[4, 1000])).collect();
        let narrow: Vec<Var> = wide
            .into_iter()
            .map(|wide| with_constant(builder, "matmul", wide, &[1000, 2]))
            .collect();
        builder.op_with("concat", narrow, ints(&[1]))
    });
    let compiled = compile(&graph, "1x4");
    assert!(compiled.image().workspace_bytes() < 4100);
    // The four branches have equal weights, which are stored once.
    assert!(compiled.image().bytes().len() < 26_000);
    assert_agrees(&graph, &compiled, &[&[1, 4]]);
}

#[test]
fn a_join_may_have_any_number_of_inputs() {
    let graph = graph(&[-1, 2], |builder, x| {
        let scaled = |factor| {
            let factor = builder.scalar(factor as f32);
            builder.op("multiply", [x, factor])
        };
        let parts: Vec<Var> = (0..300).map(scaled).collect();
        builder.op_with("concat", parts, ints(&[1]))
    });
    assert_agrees(&graph, &compile(&graph, "1..3x2"), &[&[2, 2]]);
}

#[test]
fn the_memory_is_for_the_dims_that_need_most_even_if_they_are_not_the_greatest() {
    // It pads its input with 100 elements for each that it has fewer than 10.
    let graph = graph(&[-1], |builder, x| {
        let (dims, ten, hundred) =
            (builder.op("shape_of", [x]), builder.scalar(10_i64), builder.scalar(100_i64));
        let lacking = builder.op("subtract", [ten, dims]);
        let (width, zero) = (builder.op("multiply", [lacking, hundred]), builder.vector(&[0_i64]));
        let pair = builder.op_with("concat", [zero, width], ints(&[0]));
        let dims = builder.constant(NdArray::from_slice(&[2], &[1_i64, 2]).unwrap());
        let widths = builder.op("reshape", [pair, dims]);
        builder.op_with("pad", [x, widths], ints(&[0]))
    });
    let compiled = compile(&graph, "2..9");
    let image = compiled.image();
    assert_eq!(image.inputs().next().unwrap().sized_for(), [2]);
    for len in 2..=9 {
        assert!(RamUse::at(&image, vec![vec![len]]).unwrap().memory() <= image.memory_bytes());
        assert_agrees(&graph, &compiled, &[&[len]]);
    }
}

#[test]
fn a_clamp_follows_a_max_pool_unless_a_window_may_hold_only_padding() {
    for (pad, order) in [(1, ["MAX_POOL_F32", "CLAMP_F32"]), (2, ["CLAMP_F32", "MAX_POOL_F32"])] {
        let graph = graph(&[1, -1, 12, 3], |builder, x| {
            let kept = builder.op("relu", [x]);
            builder.op_with("maxpool2d", [kept], ints(&[2, 2, 2, 2, pad, pad, 1, 1, 0, 0, 1]))
        });
        let compiled = compile(&graph, "1x9..16x12x3");
        assert_eq!(steps(&compiled), order);
        assert_agrees(&graph, &compiled, &[&[1, 11, 12, 3]]);
    }
}
