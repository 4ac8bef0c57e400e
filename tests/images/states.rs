//! Values that last from run to run.

use shapetrie::{
    DType, NdArray,
    compile::{Compiler, ImageBuf, RamUse},
    graph::{Graph, GraphBuilder, Model, State},
    ir::kernel,
    ops::Args,
    runtime::{Aligned, Interpreter},
};

use crate::{Builder, REGISTRY, assert_says};

/// The graph in which each of these constants is replaced by a result after each run.
fn carrying(builder: Builder, states: &[[&str; 2]]) -> Graph {
    let mut model: Model = builder.finish().unwrap();
    let id = |name: &str| model.variables.iter().find(|it| it.name == name).unwrap().id;
    model.states = states.iter().map(|it| State { variable: id(it[0]), next: id(it[1]) }).collect();
    Graph::new(model, &REGISTRY).unwrap()
}

/// Fibonacci's pair, and a view of the older number as it was before the run.
fn fibonacci() -> ImageBuf {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let x = builder.placeholder("x", DType::F32, &[-1]);
    let [a, b] =
        ["a", "b"].map(|name| builder.weight(name, NdArray::full(&[1, 1], 1_f32).unwrap()));
    let view = |builder: &mut Builder, of, name| {
        let view = builder.op_with("reshape", [of], Args::new().with_ints([1, 1]));
        builder.name(view, name);
    };
    let (sum, y) = (builder.op("add", [a, b]), builder.op("multiply", [x, b]));
    builder.name(sum, "sum");
    builder.name(y, "y");
    view(&mut builder, a, "old a");
    view(&mut builder, b, "old b");
    let graph = carrying(builder, &[["b", "sum"], ["a", "old b"]]);
    let compiler = Compiler::new(&graph).input("x", "1..4".parse().unwrap());
    compiler.output("y").output("old a").output("old b").output("sum").compile().unwrap()
}

#[test]
fn states_go_on_across_shapes_until_they_are_reset() {
    let (compiled, mut memory) = (fibonacci(), Box::new(Aligned([0xa5; 1 << 13])));
    let image = compiled.image();
    assert_eq!(RamUse::at(&image, vec![vec![4]]).unwrap().state, 16);
    let memory = &mut memory.0[..image.memory_bytes()];
    let mut interpreter = Interpreter::new(image, kernel::ALL, memory).unwrap();
    for _ in 0..2 {
        for (len, [a, b]) in (1..=4).cycle().zip([[1., 1.], [1., 2.], [2., 3.], [3., 5.], [5., 8.]])
        {
            assert!(interpreter.plan(&[[5]]).is_err());
            let mut run = interpreter.plan(&[[len]]).unwrap();
            run.input::<f32>(0).unwrap().fill(10.);
            let finished = run.run().unwrap();
            assert_eq!(finished.output::<f32>(0).unwrap(), vec![10. * b; len as usize]);
            assert_eq!(finished.output::<f32>(1).unwrap(), [a]);
        }
        interpreter.reset();
    }
}

#[test]
fn a_state_that_grows_is_refused() {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let x = builder.placeholder("x", DType::F32, &[1]);
    let seen = builder.weight("seen", NdArray::full(&[1], 0_f32).unwrap());
    let all = builder.op_with("concat", [seen, x], Args::new().with_ints([0]));
    builder.name(all, "all");
    let graph = carrying(builder, &[["seen", "all"]]);
    assert_says(Compiler::new(&graph).compile().unwrap_err(), &["\"seen\"", "shape changes"]);
}
