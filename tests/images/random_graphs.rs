//! Seeded random graphs give the same results from an image as op by op, at every batch.

use fastrand::Rng;
use shapetrie::{
    DType, NdArray,
    compile::{Compiler, RamUse},
    graph::{Graph, GraphBuilder, Var},
    ops::{Args, OpContext},
};

use crate::{Builder, REGISTRY, assert_agrees, wave};

/// The batches at which each value is worked out while the graph is made.
const BATCHES: [i64; 3] = [1, 2, 3];

type Value = (Var, [NdArray; BATCHES.len()]);

struct Maker {
    random: Rng,
    builder: Builder,
    values: Vec<Value>,
}

impl Maker {
    fn constant(&mut self, dims: &[i64]) -> Value {
        let array = NdArray::from_fn(dims, |_| self.random.f32() - 0.5).unwrap();
        (self.builder.constant(array.clone()), BATCHES.map(|_| array.clone()))
    }

    /// Mostly the latest value, so that there are chains to fuse.
    fn pick(&mut self) -> Value {
        let count = self.values.len();
        self.values[if self.random.u8(..3) == 0 { self.random.usize(..count) } else { count - 1 }]
            .clone()
    }

    /// Adds a node, unless its op refuses the inputs that chance has given it at some batch.
    fn add_node(&mut self) {
        let x = self.pick();
        let dims = x.1[0].dims().to_vec();
        let (axis, last) = (self.random.i64(0..dims.len() as i64), dims[dims.len() - 1]);
        let (width, format) = (self.random.i64(1..10), self.random.i64(0..2));
        let ints = |ints: &[i64]| Args::new().with_ints(ints);
        let arithmetic = ["add", "subtract", "multiply", "maximum"][self.random.usize(..4)];
        let unary = ["relu", "relu6", "tanh", "softmax", "identity"][self.random.usize(..5)];
        let (op, mut inputs, args) = match self.random.u8(..16) {
            0 | 1 => ("matmul", vec![self.constant(&[last, width])], Args::new()),
            2..=4 => {
                let some =
                    dims[axis as usize..].iter().map(|&it| if self.random.bool() { it } else { 1 });
                let some: Vec<i64> = some.collect();
                (arithmetic, vec![self.constant(&some)], Args::new())
            }
            5 | 6 => (unary, vec![], Args::new()),
            7 | 8 => (arithmetic, vec![self.pick()], Args::new()),
            9 => {
                let mut axes: Vec<i64> = (0..dims.len() as i64).collect();
                self.random.shuffle(&mut axes);
                ("permute", vec![], ints(&axes))
            }
            10 => ("reshape", vec![], ints(&[1, -1, last, 1])),
            11 => ("concat", vec![self.pick()], ints(&[axis])),
            12 => ("split", vec![], ints(&[2, axis])),
            13 => ("maxpool2d", vec![], ints(&[2, 2, 1, 1, 0, 0, 1, 1, 1, 0, format])),
            _ => {
                let weights =
                    self.constant(&[2, 2, if format == 0 { dims[1] } else { last }, width]);
                ("conv2d", vec![weights], ints(&[2, 2, 1, 1, 0, 0, 1, 1, 1, format]))
            }
        };
        inputs.insert(self.random.usize(..=usize::from(op == arithmetic)), x);
        let results = (0..BATCHES.len()).map(|batch| {
            let mut context = OpContext::new();
            context.set_inputs(inputs.iter().map(|(_, arrays)| arrays[batch].clone()));
            (context.args, context.byte_limit) = (args.clone(), 1 << 14);
            context.run(REGISTRY.find(op).unwrap()).ok().map(|arrays| arrays.to_vec())
        });
        let Some(results) = results.collect::<Option<Vec<_>>>() else { return };
        let vars =
            self.builder.op_with_outputs(op, inputs.iter().map(|it| it.0), args, results[0].len());
        for (index, var) in vars.into_iter().enumerate() {
            self.values.push((var, std::array::from_fn(|batch| results[batch][index].clone())));
        }
    }
}

fn check(seed: u64) {
    let (mut random, mut builder) = (Rng::with_seed(seed), GraphBuilder::new(&REGISTRY));
    let rest: Vec<i64> = (0..[1, 3][seed as usize % 2]).map(|_| random.i64(1..7)).collect();
    let dims = |batch| [&[batch], &rest[..]].concat();
    let x = (builder.placeholder("x", DType::F32, &dims(-1)), BATCHES.map(|it| wave(&dims(it))));
    let mut maker = Maker { random, builder, values: vec![x] };
    (0..maker.random.usize(3..30)).for_each(|_| maker.add_node());

    let picked = maker.values[1..].iter().rev().step_by(maker.random.usize(5..20));
    let names: Vec<String> = picked
        .enumerate()
        .map(|(index, (var, _))| {
            maker.builder.name(*var, &format!("y{index}"));
            format!("y{index}")
        })
        .collect();
    let graph = Graph::new(maker.builder.finish().unwrap(), &REGISTRY).unwrap();
    let ranges = rest.iter().fold("1..3".to_owned(), |text, dim| format!("{text}x{dim}"));
    let compiler = names.iter().fold(Compiler::new(&graph), Compiler::output);
    let compiled = compiler.input("x", ranges.parse().unwrap()).compile();
    let compiled = compiled.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    for batch in BATCHES {
        println!("seed {seed}, batch {batch}");
        assert_agrees(&graph, &compiled, &[&dims(batch)]);
        let needed = RamUse::at(&compiled.image(), vec![dims(batch)]).unwrap().memory();
        assert!(needed <= compiled.image().memory_bytes());
    }
}

#[test]
fn images_agree_with_unplanned_runs() {
    (0..400).for_each(check);
}
