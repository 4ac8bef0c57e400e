//! Layers at sizes that fixtures are too small for: fused, packed once, and shared between threads.

use std::ops::RangeInclusive;

use shapetrie::{
    DType, NdArray,
    graph::{Graph, GraphBuilder},
    ops::{Args, OpContext, Registry, Target},
};

use crate::compare;

fn drawn(dims: &[i64]) -> NdArray {
    let mut rng = fastrand::Rng::with_seed(dims.iter().sum::<i64>() as u64);
    let values = (0..dims.iter().product()).map(|_| rng.f32() - 0.5).collect();
    NdArray::from_vec(dims, values).unwrap()
}

fn run(name: &str, inputs: &[NdArray], ints: &[i64], target: Target) -> Vec<NdArray> {
    let mut context = OpContext::new();
    (context.args, context.target) = (Args::new().with_ints(ints), target);
    context.set_inputs(inputs.to_vec());
    context.run(Registry::standard().find(name).unwrap()).unwrap().to_vec()
}

/// An op, the dims of its inputs, and its integer arguments.
type Call<'a> = (&'a str, &'a [&'a [i64]], &'a [i64]);

#[test]
fn threads_and_targets_agree() {
    let same = [3, 3, 1, 1, 0, 0, 1, 1, 1, 1, 1];
    let image = &[3, 37, 29, 21][..];
    let calls: [Call<'_>; 13] = [
        ("matmul", &[&[203, 170], &[170, 150]], &[]),
        ("matmul", &[&[1, 40], &[40, 40_003]], &[]),
        ("matmul", &[&[5, 100, 96], &[5, 100, 96]], &[0, 1]),
        ("conv2d", &[image, &[3, 3, 21, 10], &[10]], &same[..10]),
        ("depthwise_conv2d", &[image, &[3, 3, 21, 1], &[21]], &same[..10]),
        ("maxpool2d", &[image], &same),
        ("avgpool2d", &[image], &same),
        ("softmax", &[&[1501, 141]], &[]),
        ("log_softmax", &[&[30_001, 7]], &[]),
        ("standardize", &[&[71, 3001]], &[1]),
        ("layer_norm", &[&[1501, 141], &[141], &[141]], &[1]),
        ("tanh", &[&[200_003]], &[]),
        ("gru", &[&[2, 50, 8], &[50, 171], &[8, 513], &[171, 513], &[513]], &[]),
    ];
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let (one, three) = (pool(1), pool(3));
    for (name, dims, ints) in calls {
        let inputs: Vec<_> = dims.iter().map(|dims| drawn(dims)).collect();
        let alone = one.install(|| run(name, &inputs, ints, Target::Host));
        assert!(three.install(|| run(name, &inputs, ints, Target::Host)) == alone, "{name}");
        let portable = run(name, &inputs, ints, Target::Firmware);
        compare::outputs(&alone, &portable, None).unwrap_or_else(|fault| panic!("{name}: {fault}"));
    }
}

#[test]
fn a_row_does_not_depend_on_its_batch() {
    let (x, weights) = (drawn(&[17, 300]), drawn(&[300, 70]));
    let all = run("matmul", &[x.clone(), weights.clone()], &[], Target::Host).remove(0);
    for row in 0..17 {
        let inputs = [x.clone().index_axis(0, row).unwrap(), weights.clone()];
        assert_eq!(
            run("matmul", &inputs, &[], Target::Host),
            [all.clone().index_axis(0, row).unwrap()]
        );
    }
}

#[test]
fn a_channels_first_chain_is_fused_and_never_transposed() {
    let (conv, pool) = ([3, 3, 1, 1, 0, 0, 1, 1, 0], [2, 2, 2, 2, 0, 0, 1, 1, 0]);
    let (first, second) = (drawn(&[3, 3, 1, 20]), drawn(&[3, 3, 20, 5]));
    let (bias, late_bias) = (drawn(&[20]), drawn(&[5, 1, 1]));
    let registry = Registry::standard();
    let mut builder = GraphBuilder::new(&registry);
    let x = builder.placeholder("x", DType::F32, &[-1, 1, 12, 12]);
    let [w1, b1, w2, b2] =
        [&first, &bias, &second, &late_bias].map(|it| builder.constant(it.clone()));
    let y = builder.op_with("conv2d", [x, w1, b1], Args::new().with_ints(conv));
    let y = builder.op("relu", [y]);
    let y = builder.op_with("maxpool2d", [y], Args::new().with_ints(pool));
    let y = builder.op_with("conv2d", [y, w2], Args::new().with_ints(conv));
    let y = builder.op("add", [y, b2]);
    let y = builder.op("tanh", [y]);
    builder.name(y, "y");
    let graph = Graph::new(builder.finish().unwrap(), &registry).unwrap();

    for target in [Target::Host, Target::Firmware] {
        let x = drawn(&[2, 1, 12, 12]);
        let mut expected = vec![x.clone()];
        for (name, more, ints) in [
            ("conv2d", &[first.clone(), bias.clone()][..], &conv[..]),
            ("relu", &[], &[]),
            ("maxpool2d", &[], &pool),
            ("conv2d", std::slice::from_ref(&second), &conv),
            ("add", std::slice::from_ref(&late_bias), &[]),
            ("tanh", &[], &[]),
        ] {
            expected = run(name, &[&expected, more].concat(), ints, target);
        }
        let session = graph.session().input("x").output("y").target(target);
        let session = session.build(shapetrie::global()).unwrap();
        let footprint = session.footprint(&[x.shape()]).unwrap();
        // Packed weights belong to the graph, and not to each plan.
        assert_eq!((footprint.steps, footprint.constant_bytes), (3, 0), "{target:?}");
        let (mut runner, inputs) = (session.runner(), [x.view()]);
        assert_eq!(runner.run(&inputs).unwrap().get(0).unwrap(), expected[0], "{target:?}");
    }
}

#[test]
fn pools_in_registers_give_the_bits_of_plain_loops() {
    let mut rng = fastrand::Rng::with_seed(1);
    for channels in [3, 4, 7, 8, 13, 16, 20, 50] {
        for round in 0..24 {
            let spatial = 2 + round % 2;
            let mut draw = |range: RangeInclusive<i64>| -> Vec<i64> {
                (0..spatial).map(|_| rng.i64(range.clone())).collect()
            };
            // Sizes, strides, pads and dilations. Some windows are all padding.
            let window = [draw(1..=3), draw(1..=3), draw(0..=3), draw(1..=2)].concat();
            let mut x = drawn(&[&[2], &draw(5..=8)[..], &[channels]].concat());
            let values = x.as_slice_mut::<f32>().unwrap();
            values[rng.usize(..values.len())] = f32::NAN;
            let ints = [&window[..], &[rng.i64(0..=1), rng.i64(0..=1), 1]].concat();
            for name in [["maxpool2d", "avgpool2d"], ["maxpool3dnew", "avgpool3dnew"]][spatial - 2]
            {
                let [host, firmware] = [Target::Host, Target::Firmware].map(|target| {
                    let y = run(name, std::slice::from_ref(&x), &ints, target).remove(0);
                    y.iter::<f32>()
                        .unwrap()
                        .map(|it| (!it.is_nan()).then(|| it.to_bits()))
                        .collect::<Vec<_>>()
                });
                assert!(host == firmware, "{name} {ints:?} of {:?}", x.dims());
            }
        }
    }
}

#[test]
fn the_scale_of_a_product_takes_no_step() {
    let (x, weights) = (drawn(&[9, 20]), drawn(&[20, 21]));
    let registry = Registry::standard();
    let mut builder = GraphBuilder::new(&registry);
    let operands =
        [builder.placeholder("x", DType::F32, &[9, 20]), builder.constant(weights.clone())];
    let y = builder.op_with("matmul", operands, Args::new().with_floats([0.3]));
    builder.name(y, "y");
    let graph = Graph::new(builder.finish().unwrap(), &registry).unwrap();
    for target in [Target::Host, Target::Firmware] {
        let unscaled = run("matmul", &[x.clone(), weights.clone()], &[], target).remove(0);
        let expected: Vec<_> = unscaled.iter::<f32>().unwrap().map(|sum| sum * 0.3).collect();
        let session = graph.session().input("x").output("y").target(target);
        let session = session.build(shapetrie::global()).unwrap();
        assert_eq!(session.footprint(&[x.shape()]).unwrap().steps, 1, "{target:?}");
        let (mut runner, inputs) = (session.runner(), [x.view()]);
        let found = runner.run(&inputs).unwrap().get(0).unwrap().to_vec::<f32>().unwrap();
        assert_eq!(found, expected, "{target:?}");
    }
}
