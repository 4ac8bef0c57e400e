//! Graphs from [`GraphBuilder`], saved with our results for ND4J to check.

use std::fs;

use shapetrie::{
    DType, NdArray,
    graph::{Graph, GraphBuilder, Request, Var},
    npy,
    ops::{Args, Registry},
    random::Generator,
};

/// A graph being built, with its inputs and the names of its results.
struct Sketch<'r> {
    b: GraphBuilder<'r>,
    generator: Generator,
    inputs: Vec<(&'static str, NdArray)>,
    outputs: Vec<String>,
}

impl Sketch<'_> {
    fn random(&mut self, dims: &[i64]) -> NdArray {
        let mut values = vec![0_f32; dims.iter().product::<i64>() as usize];
        self.generator.fill_uniform(&mut values, -1., 1.);
        NdArray::from_vec(dims, values).unwrap()
    }

    fn fed(&mut self, name: &'static str, array: NdArray) -> Var {
        let var = self.b.placeholder(name, array.dtype(), array.dims());
        self.inputs.push((name, array));
        var
    }

    fn input(&mut self, dims: &[i64]) -> Var {
        let array = self.random(dims);
        self.fed("x", array)
    }

    fn count(&mut self, name: &'static str, count: i32) -> Var {
        self.fed(name, NdArray::scalar(count).unwrap())
    }

    fn weight(&mut self, dims: &[i64]) -> Var {
        let array = self.random(dims);
        self.b.weight("", array)
    }

    fn expose(&mut self, name: &str, var: Var) {
        let name = format!("is_{name}");
        self.b.name(var, &name);
        self.outputs.push(name);
    }

    /// Makes a result of one op.
    fn probe(&mut self, op: &str, inputs: &[Var], args: Args) {
        let var = self.b.op_with(op, inputs.iter().copied(), args);
        self.expose(op, var);
    }
}

fn ints(values: &[i64]) -> Args {
    Args::new().with_ints(values)
}

fn floats(values: &[f64]) -> Args {
    Args::new().with_floats(values)
}

fn mlp(g: &mut Sketch<'_>) {
    let x = g.input(&[2, 3]);
    let [w1, b1, w2, b2] = [&[3, 5][..], &[5], &[5, 4], &[4]].map(|dims| g.weight(dims));
    let product = g.b.op("matmul", [x, w1]);
    let sum = g.b.op("add", [product, b1]);
    let hidden = g.b.op("relu", [sum]);
    let logits = g.b.op("xw_plus_b", [hidden, w2, b2]);
    let normed = g.b.op_with("layer_norm", [logits, b2], ints(&[1]));
    g.probe("softmax", &[normed], Args::new());
    g.probe("argmax", &[logits], ints(&[1]));
}

fn convolution(g: &mut Sketch<'_>) {
    let (x, kernel, bias) = (g.input(&[1, 2, 6, 5]), g.weight(&[3, 2, 2, 3]), g.weight(&[3]));
    let same = ints(&[3, 2, 1, 1, 0, 0, 1, 1, 1, 0, 0]);
    let maps = g.b.op_with("conv2d", [x, kernel, bias], same.clone());
    g.probe("depthwise_conv2d", &[x, kernel], same);
    for op in ["maxpool2d", "avgpool2d"] {
        g.probe(op, &[maps], ints(&[2, 3, 2, 2, 1, 0, 1, 1, 0, 0, 0]));
    }
    g.probe("upsampling2d", &[maps], ints(&[2, 1, 1]));
    g.probe("reshape", &[maps], ints(&[-99, 3, -1]));
}

fn activations(g: &mut Sketch<'_>) {
    let x = g.input(&[2, 3]);
    let ops = "relu tanh sigmoid selu softplus softsign hardtanh hardsigmoid square elu gelu swish \
               exp abs neg zeros_as ones_as";
    ops.split(' ').for_each(|op| g.probe(op, &[x], Args::new()));
    g.probe("clipbyvalue", &[x], floats(&[-0.5, 0.25]));
}

fn reductions(g: &mut Sketch<'_>) {
    let x = g.input(&[2, 3, 4]);
    g.probe("reduce_sum", &[x], ints(&[0, 2]));
    g.probe("reduce_mean", &[x], ints(&[-1]).with_bools([true]));
    g.probe("reduce_max", &[x], Args::new());
    g.probe("reduce_min", &[x], ints(&[1]).with_floats([1.]));
    g.probe("reduce_prod", &[x], ints(&[1]));
    g.probe("reduce_norm2", &[x], Args::new().with_axes([1]));
    g.probe("var", &[x], Args::new().with_axes([-2]).with_bools([true]));
    g.probe("std", &[x], Args::new().with_axes([2]).with_bools([false, false]));
    g.probe("cumsum", &[x], ints(&[0, 0, 1]));
}

fn scalars(g: &mut Sketch<'_>) {
    let x = g.input(&[2, 3]);
    let ops = "add_scalar sub_scalar mul_scalar div_scalar rsub_scalar rdiv_scalar max_scalar \
               scalar_min leakyrelu relu6 step lessthan_scalar";
    ops.split(' ').for_each(|op| g.probe(op, &[x], floats(&[0.25])));
    g.probe("pow", &[x], Args::new().with_scalar(NdArray::scalar(3_f32).unwrap()));
}

/// With parameters that leave nothing to chance.
fn distributions(g: &mut Sketch<'_>) {
    let dims = g.b.vector(&[2, 3]);
    g.probe("randomuniform", &[dims], floats(&[2., 2.]));
    g.probe("random_bernoulli", &[dims], floats(&[1.]));
    g.probe("random_normal", &[dims], floats(&[3., 0.]));
    g.probe("distribution_uniform", &[], floats(&[2., 2.]).with_ints([2, 3]));
}

/// Repeats `body` on `x`, with a counter that goes from `count` down to 1.
fn repeat<'r>(
    b: &mut GraphBuilder<'r>,
    [count, x]: [Var; 2],
    body: impl FnOnce(&mut GraphBuilder<'r>, [Var; 2]) -> Var,
) -> Var {
    let (zero, one) = (b.scalar(0), b.scalar(1));
    b.while_loop(
        [count, x],
        |b, [count, _]| b.op("greater", [count, zero]),
        |b, [count, x]| [b.op("subtract", [count, one]), body(b, [count, x])],
    )[1]
}

fn while_loop(g: &mut Sketch<'_>) {
    let (x, weight) = (g.input(&[3]), g.weight(&[3]));
    for (name, count) in [("thrice", 3), ("never", 0)] {
        let count = g.count(name, count);
        let result = repeat(&mut g.b, [count, x], |b, [_, x]| b.op("multiply", [x, weight]));
        g.expose(name, result);
    }
}

fn while_nested(g: &mut Sketch<'_>) {
    let (x, weight, count) = (g.input(&[3]), g.weight(&[3]), g.count("count", 3));
    let result = repeat(&mut g.b, [count, x], |b, outer| {
        repeat(b, outer, |b, [_, x]| b.op("add", [x, weight]))
    });
    g.expose("sum", result);
}

fn while_with_if(g: &mut Sketch<'_>) {
    let (x, count, two) = (g.input(&[3]), g.count("count", 3), g.b.scalar(2));
    let result = repeat(&mut g.b, [count, x], |b, [count, x]| {
        let is_two = b.op("equals", [count, two]);
        b.if_else(is_two, |b| [b.op("exp", [x])], |b| [b.op("add", [x, x])])[0]
    });
    g.expose("result", result);
}

fn if_else(g: &mut Sketch<'_>) {
    let (x, weight, one) = (g.input(&[3]), g.weight(&[3]), g.b.scalar(1));
    for (name, count) in [("taken", 3), ("not_taken", 0)] {
        let count = g.count(name, count);
        let holds = g.b.op("greater", [count, one]);
        let [result] = g.b.if_else(holds, |b| [b.op("add", [x, weight])], |b| [b.op("neg", [x])]);
        g.expose(name, result);
    }
}

/// An LSTM as a loop over `lstmBlockCell`, since ND4J can load no `lstmLayer`, not even its own.
fn lstm_loop(g: &mut Sketch<'_>) {
    let x = g.input(&[4, 2, 3]);
    let [state, w, peephole, bias] = [&[2, 2][..], &[5, 8], &[2], &[8]].map(|dims| g.weight(dims));
    let [zero, one, steps] = [0, 1, 4].map(|it| g.b.scalar(it));
    let [_, _, h] = g.b.while_loop(
        [zero, state, state],
        |b, [time, ..]| b.op("less", [time, steps]),
        |b, [time, c, h]| {
            let row = b.op_with("gather", [x, time], ints(&[0]));
            let inputs = [row, c, h, w, peephole, peephole, peephole, bias];
            let cell =
                b.op_with_outputs("lstmBlockCell", inputs, ints(&[1]).with_floats([1., 0.]), 7);
            [b.op("add", [time, one]), cell[1], cell[6]]
        },
    );
    g.expose("h", h);
}

fn tensor_array(g: &mut Sketch<'_>) {
    let x = g.input(&[3]);
    let [handle, mut flow] = g.b.op_with_outputs("create_list", [], Args::new(), 2)[..] else {
        unreachable!()
    };
    for (index, op) in (0..).zip(["exp", "neg"]) {
        let (index, element) = (g.b.scalar::<i32>(index), g.b.op(op, [x]));
        flow = g.b.op("write_list", [handle, index, element, flow]);
    }
    let (one, both) = (g.b.scalar(1), g.b.vector(&[1, 0]));
    g.probe("read_list", &[handle, one, flow], Args::new());
    g.probe("gather_list", &[handle, both, flow], Args::new());
}

/// How arrays are stored: each is read from the file and widened.
fn constants(g: &mut Sketch<'_>) {
    use DType::*;
    let values = NdArray::from_slice(&[2, 3], &[0, 1, 2, 3, 100, 127]).unwrap();
    for dtype in [Bool, I8, I16, I32, I64, U8, U16, F16, BF16, F32, F64] {
        let constant = g.b.constant(values.cast(dtype).unwrap());
        let widened = g.b.op_with("cast", [constant], ints(&[F32.code().into()]));
        g.expose(&dtype.to_string(), widened);
    }
}

fn save(name: &str, build: fn(&mut Sketch<'_>)) {
    let (folder, registry) = (crate::exchange("built").join(name), Registry::standard());
    let (b, generator) = (GraphBuilder::new(&registry), Generator::seeded(1));
    let mut sketch = Sketch { b, generator, inputs: Vec::new(), outputs: Vec::new() };
    build(&mut sketch);

    let file = sketch.b.finish().unwrap().to_bytes().unwrap();
    let mut request = Request::new();
    sketch.inputs.iter().for_each(|(name, array)| _ = request.feed(*name, array.clone()));
    sketch.outputs.iter().for_each(|name| _ = request.fetch(name));
    let outputs = Graph::load(&file.clone().into(), &registry).unwrap().run(&mut request).unwrap();
    assert_eq!(outputs.len(), sketch.outputs.len(), "{name}");

    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("graph.fb"), file).unwrap();
    let inputs = sketch.inputs.iter().map(|(name, array)| (*name, array));
    npy::save_npz(folder.join("inputs.npz"), inputs).unwrap();
    let expected = outputs.iter().map(|output| (&*output.name, &output.array));
    npy::save_npz(folder.join("expected.npz"), expected).unwrap();
}

#[test]
#[ignore = "writes graphs for `.ci/run nd4j`"]
fn built_graphs_run_and_are_saved() {
    save("mlp", mlp);
    save("convolution", convolution);
    save("activations", activations);
    save("reductions", reductions);
    save("scalars", scalars);
    save("distributions", distributions);
    save("while_loop", while_loop);
    save("while_nested", while_nested);
    save("while_with_if", while_with_if);
    save("if_else", if_else);
    save("lstm_loop", lstm_loop);
    save("tensor_array", tensor_array);
    save("constants", constants);
}
