//! Each result of the graphs that ND4J saved, from an image: at the saved dims against ND4J's own
//! values, and then along each axis that can change against a run op by op.

use std::{cell::RefCell, collections::BTreeSet, path::Path};

use shapetrie::{
    NdArray, Order, ShapeBuf,
    array::Buffer,
    compile::{CompileError, Compiler, DimRanges},
    graph::{Graph, Request},
    runtime::DimRange,
};

use crate::{
    REGISTRY, assert_close,
    graph_cases::{Case, for_each_case},
};

type Inputs = Vec<(String, NdArray)>;

/// The ops of feed-forward networks and LSTMs. Each must compile, with some dim that changes.
const FAMILIES: &str = "matmul tensordot xw_plus_b conv1d conv2d conv3dnew deconv2d \
    depthwise_conv2d sconv2d avgpool2d maxpool2d maxpool3dnew add multiply realdiv select relu relu6 \
    prelu sigmoid gelu softmax batchnorm layer_norm lrn reduce_mean reduce_max argmax cumsum reshape \
    flatten_2d permute slice strided_slice split concat stack tile pad gather gather_nd \
    embedding_lookup shape_of size_at lstmLayer gru";

#[derive(Default)]
struct Ops {
    changing: BTreeSet<String>,
    refused: BTreeSet<String>,
}

/// An array with another dim on one axis, and the same elements over and over.
fn resized(array: &NdArray, axis: usize, dim: i64) -> NdArray {
    let mut dims = array.dims().to_vec();
    dims[axis] = dim;
    let shape = ShapeBuf::new(array.dtype(), &dims).unwrap();
    let len = dims.iter().product::<i64>() as usize * array.dtype().size();
    let dense = array.to_contiguous(Order::RowMajor).unwrap();
    let bytes = dense.as_bytes(Order::RowMajor).unwrap().iter().copied().cycle().take(len);
    NdArray::from_buffer(&shape, Buffer::copy_of(&Vec::from_iter(bytes)).unwrap(), 0).unwrap()
}

fn op_by_op(graph: &Graph, inputs: &Inputs, name: &str) -> Option<NdArray> {
    let mut request = Request::new();
    request.resize = true;
    inputs.iter().for_each(|(name, array)| _ = request.feed(name, array.clone()));
    request.fetch(name);
    Some(graph.run(&mut request).ok()?.into_iter().next()?.array)
}

/// Runs an image for every dim between those of the two `ends`, on each of the `inputs`.
fn from_image(
    graph: &Graph,
    name: &str,
    ends: [&Inputs; 2],
    inputs: &[&Inputs],
) -> Result<(Vec<String>, Vec<NdArray>), CompileError> {
    let mut compiler = Compiler::new(graph).resize(true).output(name);
    for ((name, least), (_, greatest)) in ends[0].iter().zip(ends[1]) {
        let range = |(&a, &b): (&i64, &i64)| DimRange { least: a as u32, greatest: b as u32 };
        let ranges = Vec::from_iter(least.dims().iter().zip(greatest.dims()).map(range));
        compiler = compiler.input(name, DimRanges::from(&ranges[..]));
    }
    let compiled = compiler.compile()?;
    let image = compiled.image();
    let results = inputs.iter().map(|inputs| {
        let view = |name| inputs.iter().find(|input| input.0 == name).unwrap().1.view();
        compiled
            .run(&Vec::from_iter(image.inputs().map(|port| view(port.name()))))
            .unwrap()
            .remove(0)
    });
    let nodes = (0..image.kernel_ids().len()).filter_map(|step| image.step_name(step));
    Ok((nodes.map(String::from).collect(), results.collect()))
}

/// Those of the inputs without which there is no result.
fn needed(graph: &Graph, all: &Inputs, name: &str) -> Inputs {
    match graph.session().output(name).build(shapetrie::global()) {
        Err(shapetrie::graph::RunError::MissingInputs { missing, .. }) => {
            all.iter().filter(|input| missing.contains(&input.0)).cloned().collect()
        }
        _ => Vec::new(),
    }
}

fn check(case: &Case, ops: &mut Ops) {
    let graph = Graph::new(case.model(), &REGISTRY).unwrap();
    for name in case.names() {
        let saved = needed(&graph, &case.inputs, name);
        match from_image(&graph, name, [&saved; 2], &[&saved]) {
            Ok((_, results)) => case.check(name, &results[0]),
            Err(CompileError::Refused(nodes)) => {
                ops.refused.extend(nodes.into_iter().map(|node| node.op));
                continue;
            }
            Err(error) => panic!("{name}: {error}"),
        }

        let Some((_, widest)) = saved.iter().max_by_key(|(_, array)| array.rank()) else {
            continue;
        };
        for (axis, &dim) in widest.dims().iter().enumerate().filter(|(_, dim)| **dim != 0) {
            let [odd, double] = [dim + 1, 2 * dim + 2].map(|new| -> Inputs {
                let input = |(name, array): &(String, NdArray)| match array.dims().get(axis) {
                    Some(&own)
                        if own == dim && array.rank() == widest.rank() && !array.is_empty() =>
                    {
                        (name.clone(), resized(array, axis, new))
                    }
                    _ => (name.clone(), array.clone()),
                };
                saved.iter().map(input).collect()
            });
            let inputs = [&saved, &odd, &double];
            let expected = inputs.iter().map(|inputs| op_by_op(&graph, inputs, name));
            let Some(expected) = expected.collect::<Option<Vec<_>>>() else { continue };
            match from_image(&graph, name, [&saved, &double], &inputs) {
                Ok((nodes, found)) => {
                    found
                        .iter()
                        .zip(&expected)
                        .for_each(|(found, it)| assert_close(found, it, name));
                    let run = graph.model().nodes.iter().filter(|node| nodes.contains(&node.name));
                    ops.changing.extend(run.map(|node| node.op.name.clone()));
                }
                Err(CompileError::Refused(nodes)) => {
                    ops.refused.extend(nodes.into_iter().map(|node| node.op))
                }
                Err(error) => panic!("{name}, axis {axis}: {error}"),
            }
        }
    }
}

#[test]
fn every_family_of_ops_runs_at_changing_dims() {
    let (root, ops) = (Path::new(env!("CARGO_MANIFEST_DIR")), RefCell::new(Ops::default()));
    for_each_case(&root.join("tests/fixtures/nd4j/graphs"), |case| {
        check(case, &mut ops.borrow_mut())
    });
    let Ops { changing, refused } = ops.into_inner();
    let lacking = Vec::from_iter(FAMILIES.split_whitespace().filter(|op| !changing.contains(*op)));
    assert!(lacking.is_empty(), "{lacking:?} did not run; {refused:?} were refused");
}
