//! Every case through an `OpContext`.

use shapetrie::{
    NdArray, Order,
    array::Slice,
    ops::{OpContext, OpError},
};

use crate::case::{Case, check_all};

fn run(case: &Case, inputs: impl IntoIterator<Item = NdArray>) -> Result<(), String> {
    let mut context = OpContext::new();
    context.args = case.args.clone();
    context.set_inputs(inputs);
    case.judge(context.run(case.op).map_err(|error| error.to_string()))
}

/// An equal array whose axes lie in memory in the sequence `order`, with these steps in turn,
/// among elements that are not its own.
fn relaid(array: &NdArray, order: &[i64], steps: &[i64]) -> NdArray {
    let steps = steps.iter().cycle();
    let spread = |(&axis, step): (&i64, &i64)| array.dims()[axis as usize] * step.abs();
    let dims: Vec<i64> =
        [2].into_iter().chain(order.iter().zip(steps.clone()).map(spread)).collect();
    let slices = steps.take(order.len()).map(|&step| Slice::ALL.step_by(step));
    let slices: Vec<Slice> = [Slice::Index(1)].into_iter().chain(slices).collect();
    let mut undo: Vec<i64> = (0..order.len() as i64).collect();
    undo.sort_by_key(|&place| order[place as usize]);

    let mut memory = NdArray::full(&dims, 77).unwrap().cast(array.dtype()).unwrap();
    let own = memory.view_mut().unwrap().slice(&slices).unwrap();
    own.permute(&undo).unwrap().assign(array).unwrap();
    memory.slice(&slices).unwrap().permute(&undo).unwrap()
}

/// Equal to `array` but laid out in one of [`LAYOUTS`] other ways.
pub fn with_layout(array: &NdArray, layout: usize) -> NdArray {
    let mut order: Vec<i64> = (0..array.rank() as i64).collect();
    match layout % LAYOUTS {
        0 => array.to_contiguous(Order::ColumnMajor).unwrap(),
        1 => relaid(array, &order, &[-1]),
        2 => {
            // Channels last.
            order.iter_mut().skip(1).for_each(|axis| *axis = *axis % (array.rank() as i64 - 1) + 1);
            relaid(array, &order, &[1])
        }
        _ => {
            order.reverse();
            relaid(array, &order, &[2, -1, -3, 1, 1, 1, 1, 1])
        }
    }
}

pub const LAYOUTS: usize = 4;

#[test]
fn inputs_as_given() {
    check_all(|case| run(case, case.inputs.clone()));
}

#[test]
fn inputs_with_other_strides() {
    check_all(|case| {
        (0..LAYOUTS).try_for_each(|layout| {
            let alike = case.inputs.iter().map(|input| with_layout(input, layout));
            run(case, alike).map_err(|fault| format!("in layout {layout}, {fault}"))?;
            let mixed = case.inputs.iter().zip(layout..).map(|(input, it)| with_layout(input, it));
            run(case, mixed).map_err(|fault| format!("in layouts from {layout} on, {fault}"))
        })
    });
}

#[test]
fn shapes_inferred_without_elements() {
    check_all(|case| {
        let mut context = OpContext::new();
        context.args = case.args.clone();
        let shapes: Vec<_> = case.inputs.iter().map(NdArray::shape).collect();
        match (context.infer(case.op, &shapes), &case.expected) {
            // Only a run can refuse elements.
            (Err(OpError::DataDependent), _) | (Ok(_), Err(_)) => Ok(()),
            (Err(error), _) => case.judge(Err(error.to_string())),
            (Ok(found), Ok(expected)) => {
                let found: Vec<_> = found.iter().map(|it| (it.dtype(), it.dims())).collect();
                let expected: Vec<_> = expected.iter().map(|it| (it.dtype(), it.dims())).collect();
                if found == expected { Ok(()) } else { Err(format!("{found:?}, not {expected:?}")) }
            }
        }
    });
}
