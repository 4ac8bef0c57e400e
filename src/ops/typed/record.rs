//! Writing down a typed op, in place of performing it.

use alloc::vec::Vec;

use super::refusal;
use crate::{
    DType,
    array::Buffer,
    ir::{Destination, Dims, Frame, Operand, Operator},
    ops::{
        OpError, Program, Tensor,
        program::{Recorder, TracedStep},
    },
};

impl Recorder {
    pub fn new() -> Self {
        Self::with(record)
    }
}

fn record(
    program: &mut Program<'_>,
    &operator: &Operator,
    inputs: &[&Tensor],
) -> Result<Vec<Tensor>, OpError> {
    let mut recorder = program.recorder.take().expect("it is called through the recorder");
    let results = record_in(&mut recorder, program, operator, inputs);
    program.recorder = Some(recorder);
    results
}

fn record_in(
    recorder: &mut Recorder,
    program: &mut Program<'_>,
    operator: Operator,
    inputs: &[&Tensor],
) -> Result<Vec<Tensor>, OpError> {
    inputs.iter().try_for_each(|input| program.check_room::<u8>(input.byte_len() as u64))?;
    let values = inputs.iter().map(|it| recorder.value_of(it)).collect::<Result<Vec<_>, _>>()?;
    let operands: Vec<_> = values.iter().map(|&value| recorder.values[value].operand()).collect();
    let mut results = Vec::new();
    for output in 0..operator.output_count() {
        let mut dims = Dims::new();
        let dtype = operator.infer(&operands, output, &mut dims);
        let dtype = dtype.map_err(|fault| refusal(fault, &operands, operator.planned_from()))?;
        results.push(program.pending(dtype, &dims)?);
    }
    let is_planned = matches!(operator, Operator::ShapeOf(_))
        || values.iter().all(|&value| recorder.values[value].is_planned());
    let elements = if is_planned { evaluate(operator, &operands, &results)? } else { Vec::new() };
    let outputs: Vec<usize> = results.iter().map(|result| recorder.declare(result)).collect();
    for (&output, elements) in outputs.iter().zip(elements) {
        recorder.values[output].planned = Some(elements);
    }
    recorder.steps.push(TracedStep { operator, inputs: values, outputs });
    Ok(results)
}

/// Does what a board does while it plans.
fn evaluate(
    operator: Operator,
    inputs: &[Operand<'_>],
    results: &[Tensor],
) -> Result<Vec<Buffer>, OpError> {
    let dtypes: Vec<DType> = inputs.iter().map(|input| input.dtype).collect();
    let expected = "a dtype that the op has a kernel for";
    let kernel = operator.kernel(&dtypes).ok_or(OpError::DType { expected, found: dtypes[0] })?;
    let scratch = match results.iter().all(Tensor::is_empty) {
        true => 0,
        false => kernel.scratch(operator.parameters(), inputs)?,
    };
    let mut scratch = Buffer::zeroed(scratch)?;
    let buffers = results.iter().map(|result| Buffer::zeroed(result.byte_len()));
    let mut buffers = buffers.collect::<Result<Vec<_>, _>>()?;
    let outputs = results.iter().zip(&mut buffers).map(|(result, buffer)| Destination {
        dims: result.dims(),
        bytes: buffer.get_mut().unwrap_or_default(),
    });
    let outputs = &mut outputs.collect::<Vec<_>>();
    let frame = Frame { inputs, outputs, scratch: scratch.get_mut().unwrap_or_default() };
    kernel.run(operator.parameters(), frame)?;
    Ok(buffers)
}
