//! The forms of typed ops that no SameDiff op asks for, each on the host and from an image.

use shapetrie::{
    DType, NdArray,
    compile::Compiler,
    graph::{Graph, Model, Node, Request, Stored, VarId, Variable, VariableKind},
    ir::*,
    ops::Registry,
};

use crate::compare;

fn array<T: Element>(dims: &[i64], elements: &[T]) -> NdArray {
    NdArray::from_slice(dims, elements).unwrap()
}

fn counting(dims: &[i64]) -> NdArray {
    NdArray::from_fn(dims, |place| place as f32).unwrap()
}

/// The op's results both ways. The first `fed` inputs are placeholders, and the rest constants.
fn run(op: Operator, inputs: &[NdArray], fed: usize) -> [Result<Vec<NdArray>, String>; 2] {
    let (mut model, mut request) = (Model::default(), Request::new());
    for (index, input) in inputs.iter().enumerate() {
        let kind = if index < fed { VariableKind::Placeholder } else { VariableKind::Constant };
        let mut variable =
            Variable::new(VarId::new(-1 - index as i32, 0), format!("x{index}"), kind);
        (variable.dtype, variable.dims) = (Some(input.dtype()), Some(input.dims().into()));
        match index < fed {
            true => _ = request.feed(&variable.name, input.clone()),
            false => variable.value = Some(Stored::Array(input.clone())),
        }
        model.variables.push(variable);
    }
    let ids = model.variables.iter().map(|variable| variable.id).collect();
    model.nodes.push(Node::typed(1, "op", op, ids));
    let names = Vec::from_iter((0..op.output_count()).map(|index| format!("y{index}")));
    for (index, name) in (0..).zip(&names) {
        model.variables.push(Variable::new(VarId::new(1, index), name, VariableKind::Computed));
        request.fetch(name);
    }
    let graph = Graph::new(model, &Registry::new()).unwrap();
    let on_host = graph.run(&mut request).map_err(|error| error.to_string());
    let image = names.iter().fold(Compiler::new(&graph), Compiler::output).compile();
    let views = Vec::from_iter(inputs[..fed].iter().map(NdArray::view));
    [
        on_host.map(|outputs| outputs.into_iter().map(|output| output.array).collect()),
        image
            .map_err(|it| it.to_string())
            .and_then(|it| it.run(&views).map_err(|it| it.to_string())),
    ]
}

#[track_caller]
fn check(op: impl Into<Operator>, inputs: &[NdArray], fed: usize, expected: &[NdArray]) {
    for found in run(op.into(), inputs, fed) {
        compare::outputs(&found.unwrap(), expected, None).unwrap();
    }
}

#[track_caller]
fn check_refused(op: impl Into<Operator>, inputs: &[NdArray], fed: usize, fragment: &str) {
    for found in run(op.into(), inputs, fed) {
        let message = found.unwrap_err();
        assert!(message.contains(fragment), "{message}");
    }
}

#[test]
fn a_search_takes_the_first_or_the_last_of_equals() {
    let x = [array(&[4, 2], &[1., f32::NAN, 3., 0., 3., f32::NAN, 1., -1.])];
    for (kind, places) in [
        (Reduction::ArgMax, [1_i64, 0]),
        (Reduction::LastArgMax, [2, 2]),
        (Reduction::ArgMin, [0, 0]),
        (Reduction::LastArgMin, [3, 2]),
    ] {
        check(Reduce::new(kind, 0b01, true), &x, 1, &[array(&[1, 2], &places)]);
    }
}

#[test]
fn a_reduction_takes_any_set_of_axes() {
    let x = [counting(&[2, 3, 2])];
    let op = Reduce { kind: Reduction::Sum, axes: 0b101, kept: 0b100 };
    check(op, &x, 1, &[array(&[3, 1], &[14_f32, 22., 30.])]);
    check(Reduce::new(Reduction::Mean, 0, false), &x, 1, &x);
    check_refused(Reduce::new(Reduction::Max, 0b1000, false), &x, 1, "axis 3 is out of range");
}

#[test]
fn long_sums_of_an_image_do_not_drift() {
    let x = [NdArray::from_fn(&[200_000, 2], |_| 1000.1_f32).unwrap()];
    check(Reduce::new(Reduction::Sum, 1, false), &x, 1, &[array(&[2], &[1000.1_f32 * 2e5; 2])]);
    check(Reduce::new(Reduction::Mean, 1, false), &x, 1, &[array(&[2], &[1000.1_f32; 2])]);
}

#[test]
fn rows_are_scaled_by_their_squares_at_any_magnitude() {
    let x = array(&[4, 2], &[3_f32, 4., 3e30, 4e30, 3e-30, 4e-30, 0., 0.]);
    let rows = |row: [f32; 2]| array(&[4, 2], [row, row, row, [0.; 2]].as_flattened());
    let op = Normalize { epsilon: 0., kind: Normalization::Length, rank: 1 };
    check(op, std::slice::from_ref(&x), 1, &[rows([0.6, 0.8])]);
    let (root, gain) = (12.5_f32.sqrt(), array(&[2], &[2_f32, -1.]));
    let by_mean = Normalize { kind: Normalization::RootMeanSquare, ..op };
    check(by_mean, &[x, gain], 1, &[rows([6. / root, -4. / root])]);

    let x = [array(&[2], &[3_f32, 4.])];
    check(Normalize { epsilon: 10., ..op }, &x, 1, &[array(&[2], &[0.3_f32, 0.4])]);
    check(Normalize { epsilon: 3.5, ..by_mean }, &x, 1, &[array(&[2], &[0.75_f32, 1.])]);
    check_refused(Normalize { rank: 2, ..op }, &x, 1, "all the axes of a row");
}

#[test]
fn gathers_share_batch_axes_and_count_from_the_end() {
    let negatives = Negatives::FromEnd;
    let inputs = [counting(&[2, 2, 3]), array(&[2, 2], &[0_i32, -1, 1, -3])];
    let picked = array(&[2, 2, 2], &[0_f32, 2., 3., 5., 7., 6., 10., 9.]);
    check(Gather { axis: 2, batch: 1, negatives }, &inputs, 2, &[picked]);
    let strict = Gather { axis: 2, batch: 1, negatives: Negatives::Outside };
    check_refused(strict, &inputs, 2, "index -1 is out of range for a dim of 3");

    let inputs = [counting(&[2, 2, 3]), array(&[2, 2], &[1_i64, -1, -2, 1])];
    check(GatherNd { batch: 1, negatives }, &inputs, 2, &[array(&[2], &[5_f32, 7.])]);
    let inputs = [counting(&[2, 2]), array(&[1], &[i64::MIN])];
    check_refused(GatherNd { batch: 0, negatives }, &inputs, 2, "out of range");
}

#[test]
fn one_hot_leaves_an_index_that_is_out_of_range_cold() {
    let values = [array(&[], &[5_i16]), array(&[], &[-2_i16]), array(&[], &[2_i64])];
    let inputs = [&[array(&[3], &[-1_i32, 2, 0])][..], &values].concat();
    let op = OneHot { axis: 0, negatives: Negatives::FromEnd };
    check(op, &inputs, 1, &[array(&[2, 3], &[-2_i16, -2, 5, 5, -2, -2])]);
}

#[test]
fn a_range_ends_as_its_format_has_it() {
    let bounds = [-5_i64, -1, 3].map(|it| array(&[], &[it]));
    let op = Range { dtype: DType::I32, last: LastStep::Kept };
    check(op, &bounds, 0, &[array(&[2], &[-5_i32, -2])]);
    check(Range { last: LastStep::KeptNearerZero, ..op }, &bounds, 0, &[array(&[1], &[-5_i32])]);
    check_refused(Range { dtype: DType::U8, ..op }, &bounds, 0, "uint8 for the element -5");
}

#[test]
fn a_gru_resets_before_or_after_its_product() {
    const UNITS: usize = 2;
    let wave =
        |dims: &[i64]| NdArray::from_fn(dims, |place| (place as f64 * 1.7).sin() * 2.).unwrap();
    let (lengths, clip) = ([3_i64, 1], 1.5);
    let inputs =
        [wave(&[3, 2, 6]), wave(&[2, 6]), wave(&[2, 2]), wave(&[2]), array(&[2], &lengths)];
    let [inflow, weights, first, bias] = [0, 1, 2, 3].map(|it| inputs[it].to_vec::<f64>().unwrap());
    let recall = |h: &[f64], column: usize| h[0] * weights[column] + h[1] * weights[6 + column];
    for reset in [Reset::AfterProduct, Reset::BeforeProduct] {
        let (mut all, mut last) = ([0.; 12], first.clone());
        for (row, h) in last.chunks_mut(UNITS).enumerate() {
            for time in (0..lengths[row] as usize).rev() {
                let own = &inflow[(time * 2 + row) * 6..];
                let gate =
                    |at: usize| 1. / (1. + (-(own[at] + recall(h, at)).clamp(-clip, clip)).exp());
                let next = [0, 1].map(|unit| {
                    let recalled = match reset {
                        Reset::AfterProduct => gate(unit) * (recall(h, 4 + unit) + bias[unit]),
                        _ => recall(&[gate(0) * h[0], gate(1) * h[1]], 4 + unit) + bias[unit],
                    };
                    let candidate = (own[4 + unit] + recalled).clamp(-clip, clip).tanh();
                    gate(2 + unit) * h[unit] + (1. - gate(2 + unit)) * candidate
                });
                h.copy_from_slice(&next);
                all[(time * 2 + row) * UNITS..][..UNITS].copy_from_slice(&next);
            }
        }
        let recurrence = Recurrence { direction: Direction::Backward, clip, ..Recurrence::USUAL };
        let expected = [array(&[3, 2, 2], &all), array(&[2, 2], &last)];
        check(Gru { recurrence, reset }, &inputs, 1, &expected);
    }
}
