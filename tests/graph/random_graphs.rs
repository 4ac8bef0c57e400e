//! Seeded random graphs give the same results by plan as op by op.

use fastrand::Rng;
use shapetrie::{
    DType, NdArray,
    graph::{GraphBuilder, Outputs, Request, Var},
    ops::{Args, OpContext, Target},
};

use crate::{Builder, REGISTRY, load};

#[track_caller]
pub fn assert_close(found: &Outputs, expected: &Outputs, place: &str) {
    assert_eq!(found.len(), expected.len(), "{place}");
    for (found, expected) in found.iter().zip(expected) {
        let kind = |array: &NdArray| (array.dtype(), array.dims().to_vec());
        assert_eq!(
            (&found.name, kind(&found.array)),
            (&expected.name, kind(&expected.array)),
            "{place}"
        );
        let values = |array: &NdArray| array.cast(DType::F64).unwrap().to_vec::<f64>().unwrap();
        let scale =
            values(&expected.array).iter().fold(1_f64, |scale, value| scale.max(value.abs()));
        for (a, b) in values(&found.array).into_iter().zip(values(&expected.array)) {
            assert!((a - b).abs() <= 1e-4 * scale, "{place} {}: {a}, not {b}", found.name);
        }
    }
}

/// A graph under construction, with each value that it has for one input.
struct Maker {
    random: Rng,
    builder: Builder,
    values: Vec<(Var, NdArray)>,
}

impl Maker {
    fn array(&mut self, dims: &[i64]) -> NdArray {
        NdArray::from_fn(dims, |_| self.random.f32() - 0.5).unwrap()
    }

    fn constant(&mut self, dims: &[i64]) -> (Var, NdArray) {
        let array = self.array(dims);
        (self.builder.constant(array.clone()), array)
    }

    /// Mostly the latest value, so that there are chains to fuse.
    fn pick(&mut self) -> (Var, NdArray) {
        let count = self.values.len();
        self.values[if self.random.u8(..3) == 0 { self.random.usize(..count) } else { count - 1 }]
            .clone()
    }

    /// Adds a node, unless its op refuses the inputs that chance has given it.
    fn add_node(&mut self) {
        let x = self.pick();
        let dims = x.1.dims().to_vec();
        let axis = self.random.i64(..).rem_euclid(dims.len().max(1) as i64);
        let (last, width) = (dims.last().copied().unwrap_or(1), self.random.i64(1..20));
        let ints = |ints: &[i64]| Args::new().with_ints(ints);
        let format = self.random.i64(0..2);
        let (op, mut inputs, args) = match self.random.u8(..15) {
            0 | 1 => ("matmul", vec![self.constant(&[last, width])], Args::new()),
            2 | 3 => {
                let keep = |&dim: &i64| if self.random.bool() { dim } else { 1 };
                let some: Vec<i64> = dims.iter().map(keep).collect();
                (
                    "add",
                    vec![self.constant(if format == 0 {
                        &some
                    } else {
                        &dims[dims.len().saturating_sub(1)..]
                    })],
                    Args::new(),
                )
            }
            4 | 5 => (
                ["relu", "tanh", "sigmoid", "softmax", "identity"][self.random.usize(..5)],
                vec![],
                Args::new(),
            ),
            6 => (
                ["add", "multiply", "maximum", "matmul"][self.random.usize(..4)],
                vec![self.pick()],
                Args::new(),
            ),
            7 => {
                let mut axes: Vec<i64> = (0..dims.len() as i64).collect();
                self.random.shuffle(&mut axes);
                ("permute", vec![], ints(&axes))
            }
            8 => (
                "reshape",
                vec![],
                if format == 0 { ints(&[-1, last]) } else { ints(&[1, -1, last, 1]) },
            ),
            9 => ("reverse", vec![], ints(&[axis])),
            10 => ("concat", vec![self.pick()], ints(&[axis])),
            11 => ("reduce_mean", vec![], ints(&[axis]).with_bools([true])),
            12 => ("split", vec![], ints(&[2, axis])),
            13 => ("maxpool2d", vec![], ints(&[2, 2, 1, 1, 0, 0, 1, 1, 1, 0, format])),
            _ => {
                let channels = if format == 0 { dims.get(1).copied().unwrap_or(1) } else { last };
                (
                    "conv2d",
                    vec![self.constant(&[2, 2, channels, width])],
                    ints(&[2, 2, 1, 1, 0, 0, 1, 1, 1, format]),
                )
            }
        };
        inputs.insert(0, x);
        let mut context = OpContext::new();
        context.set_inputs(inputs.iter().map(|(_, array)| array.clone()));
        (context.args, context.byte_limit) = (args.clone(), 1 << 16);
        if let Ok(arrays) = context.run(REGISTRY.find(op).unwrap()) {
            let vars =
                self.builder.op_with_outputs(op, inputs.iter().map(|it| it.0), args, arrays.len());
            self.values.extend(vars.into_iter().zip(arrays.iter().cloned()));
        }
    }
}

fn check(seed: u64) {
    let mut maker = Maker {
        random: Rng::with_seed(seed),
        builder: GraphBuilder::new(&REGISTRY),
        values: Vec::new(),
    };
    let dims: Vec<i64> = (0..[2, 4][seed as usize % 2]).map(|_| maker.random.i64(1..7)).collect();
    let x = maker.array(&dims);
    maker.values.push((maker.builder.placeholder("x", DType::F32, &dims), x));
    // Some are long enough for the linear-time placement.
    for _ in 0..if seed % 100 < 2 { 3000 } else { maker.random.usize(3..40) } {
        maker.add_node();
    }
    let step = if seed % 100 < 2 { 1 } else { maker.random.usize(4..20) };
    let picked = maker.values.iter().rev().step_by(step).take(if step == 1 { 600 } else { 4 });
    let wanted: Vec<_> = picked.map(|(var, _)| maker.builder.id(*var)).collect();
    let inputs = [maker.values[0].1.clone(), maker.array(&dims)];
    let graph = load(&maker.builder.finish().unwrap());

    for target in [Target::Host, Target::Firmware] {
        let builder = wanted.iter().fold(graph.session().input("x"), |it, &id| it.output(id));
        let session = builder.target(target).build(shapetrie::global()).unwrap();
        let mut workspace =
            vec![0xFF; session.footprint(&[inputs[0].shape()]).unwrap().workspace_bytes + 7];
        let mut runner = session.runner_in(&mut workspace);
        for x in &inputs {
            let mut request = Request::new();
            wanted.iter().for_each(|&id| _ = request.fetch(id));
            let expected = graph.run(request.feed("x", x.clone())).unwrap();
            let found = runner.run(&[x.view()]).unwrap().to_outputs().unwrap();
            assert_close(&found, &expected, &format!("seed {seed}, {target:?}"));
        }
    }
}

#[test]
fn plans_agree_with_unplanned_runs() {
    (0..400).for_each(check);
}
