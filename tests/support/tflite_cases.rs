//! Runs of TFLite models with the results that they must give, and the ways of making them.

use std::path::{Path, PathBuf};

use shapetrie::{
    NdArray, Order, ShapeBuf,
    array::Buffer,
    compile::{Compiler, DimRanges, ImageBuf},
    graph::{Graph, Model, Outputs, Request},
    ir::kernel,
    ops::{Registry, Target},
    runtime::{DimRange, Interpreter},
};

use crate::graph_cases::Case;

/// A model, and runs of it that follow each other from its reset state.
pub struct Runs {
    pub model: PathBuf,
    pub cases: Vec<Case>,
}

pub fn graph(model: &Path) -> Graph {
    let loaded = Model::open(model).unwrap_or_else(|error| panic!("{model:?}: {error}"));
    Graph::new(loaded, &Registry::standard()).unwrap()
}

fn check(case: &Case, outputs: &Outputs) {
    assert_eq!(outputs.len(), case.expected.len(), "{:?}", case.folder);
    outputs.iter().for_each(|output| case.check(&output.name, &output.array));
}

impl Runs {
    /// The runs that start from the reset state.
    fn independent(&self, graph: &Graph) -> &[Case] {
        if graph.model().states.is_empty() { &self.cases } else { &self.cases[..1] }
    }

    pub fn op_by_op(&self) {
        let graph = graph(&self.model);
        for case in self.independent(&graph) {
            let mut request = Request::new();
            request.resize = case.resize;
            case.inputs.iter().for_each(|(name, array)| _ = request.feed(name, array.clone()));
            check(case, &graph.run(&mut request).unwrap());
        }
    }

    pub fn by_plan(&self) {
        let graph = graph(&self.model);
        for target in [Target::Host, Target::Firmware] {
            let builder = graph.session().resize(self.cases[0].resize).target(target);
            let builder = self.cases[0].inputs.iter().fold(builder, |it, (name, _)| it.input(name));
            let mut runner = builder.build(shapetrie::global()).unwrap().runner();
            for _ in 0..2 {
                for case in &self.cases {
                    let inputs: Vec<_> =
                        case.inputs.iter().map(|it| NdArray::view(&it.1)).collect();
                    check(case, &runner.run(&inputs).unwrap().to_outputs().unwrap());
                }
                runner.reset();
            }
        }
    }

    /// An image that takes the inputs of every run.
    pub fn compile(&self) -> ImageBuf {
        let (first, last) = (&self.cases[0], &self.cases[self.cases.len() - 1]);
        let mut compiler = Compiler::new(&graph(&self.model)).resize(first.resize);
        for ((name, least), (_, greatest)) in first.inputs.iter().zip(&last.inputs) {
            let range = |(&a, &b): (&i64, &i64)| DimRange { least: a as u32, greatest: b as u32 };
            let ranges: Vec<_> = least.dims().iter().zip(greatest.dims()).map(range).collect();
            compiler = compiler.input(name, DimRanges::from(&ranges[..]));
        }
        compiler.compile().unwrap_or_else(|error| panic!("{:?}: {error}", self.model))
    }

    pub fn by_image(&self) {
        let compiled = self.compile();
        let (image, mut memory) =
            (compiled.image(), Buffer::zeroed(compiled.image().memory_bytes()).unwrap());
        let mut interpreter =
            Interpreter::new(image, kernel::ALL, memory.get_mut().unwrap()).unwrap();
        for _ in 0..2 {
            self.cases.iter().for_each(|case| interpret(&mut interpreter, case));
            interpreter.reset();
        }
    }
}

fn interpret(interpreter: &mut Interpreter<'_>, case: &Case) {
    let image = *interpreter.image();
    let given = |name: &str| &case.inputs.iter().find(|(own, _)| own == name).unwrap().1;
    let inputs: Vec<&NdArray> = image.inputs().map(|port| given(port.name())).collect();
    let mut run = interpreter.plan(&Vec::from_iter(inputs.iter().map(|it| it.dims()))).unwrap();
    for (index, input) in inputs.iter().enumerate() {
        let dense = input.to_contiguous(Order::RowMajor).unwrap();
        run.input_bytes(index).unwrap().copy_from_slice(dense.as_bytes(Order::RowMajor).unwrap());
    }
    let finished = run.run().unwrap();
    assert_eq!(image.outputs().len(), case.expected.len(), "{:?}", case.folder);
    for (index, port) in image.outputs().enumerate() {
        let output = finished.operand(index).unwrap();
        let (shape, bytes) =
            (ShapeBuf::new(output.dtype, output.dims), Buffer::copy_of(output.bytes));
        case.check(port.name(), &NdArray::from_buffer(&shape.unwrap(), bytes.unwrap(), 0).unwrap());
    }
}
