//! Short chains of any ops, with any arguments, on any arrays: an error or results, by plan or not.

#![no_main]

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use shapetrie::{
    DType, NdArray,
    graph::{Graph, GraphBuilder, Var},
    ops::{Args, Target},
};

#[path = "../graph_file.rs"]
mod graph_file;
#[path = "../graph_runs.rs"]
mod graph_runs;

use graph_file::{REGISTRY, printable};

/// Mostly the small numbers that ops accept.
#[derive(Arbitrary, Clone, Copy, Debug)]
struct Int(u8);

impl From<&Int> for i64 {
    fn from(&Int(code): &Int) -> Self {
        const EXTREMES: [i64; 8] =
            [i64::MIN, i64::MAX, i32::MIN as _, i32::MAX as _, 1 << 32, 1 << 62, 1000, 33];
        match code {
            ..160 => Self::from(code % 3),
            160..248 => Self::from(code % 11) - 4,
            _ => EXTREMES[usize::from(code % 8)],
        }
    }
}

#[derive(Arbitrary, Debug)]
enum Operand {
    Earlier(u8),
    Input(NdArray),
    Constant(NdArray),
    Floats { dims: [u8; 4], rank: u8, is_fed: bool },
    Ints(Vec<Int>),
    Scalar(Int),
}

#[derive(Arbitrary, Debug)]
struct Use {
    op: u16,
    operands: Vec<Operand>,
    ints: Vec<Int>,
    axes: Vec<Int>,
    floats: Vec<f32>,
    bools: Vec<bool>,
    dtype: Option<DType>,
    scalar: Option<f32>,
}

fn ints(ints: &[Int]) -> Vec<i64> {
    ints.iter().map(i64::from).collect()
}

fuzz_target!(|input: (bool, Vec<Use>)| {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let (mut fed, mut values) = (Vec::new(), Vec::<Var>::new());
    for node in input.1.iter().take(3) {
        let operand = |operand: &Operand| {
            let (array, is_fed) = match operand {
                &Operand::Earlier(back) => {
                    return values.iter().nth_back(back as usize % 4).copied();
                }
                Operand::Input(array) => (array.clone(), true),
                Operand::Constant(array) => (array.clone(), false),
                Operand::Floats { dims, rank, is_fed } => {
                    let dims = dims.map(|dim| i64::from(dim % 5));
                    let element = |place: usize| (place % 7) as f32 - 2.5;
                    (NdArray::from_fn(&dims[..*rank as usize % 5], element).ok()?, *is_fed)
                }
                Operand::Ints(list) => return Some(builder.vector(&ints(list))),
                Operand::Scalar(int) => return Some(builder.scalar(i64::from(int))),
            };
            if !is_fed {
                return Some(builder.constant(array));
            }
            let var = builder.placeholder(&format!("x{}", fed.len()), array.dtype(), array.dims());
            fed.push(array);
            Some(var)
        };
        let operands: Vec<Var> = node.operands.iter().take(9).filter_map(operand).collect();
        let mut args = Args::new().with_ints(ints(&node.ints)).with_axes(ints(&node.axes));
        args.floats.extend(node.floats.iter().map(|&float| f64::from(float)));
        args.bools.clone_from(&node.bools);
        args.dtypes.extend(node.dtype);
        args.scalar = node.scalar.and_then(|scalar| NdArray::scalar(scalar).ok());
        let op = REGISTRY.iter().nth(usize::from(node.op) % REGISTRY.iter().len()).unwrap();
        let outputs = builder.apply(op, &operands, args, 1);
        values.extend(operands.into_iter().chain(outputs));
    }
    let graph = builder.finish().and_then(|model| Graph::new(model, &REGISTRY));
    let Some(graph) = printable(graph) else { return };
    graph_runs::check(&graph, &fed, if input.0 { Target::Host } else { Target::Firmware });
});
