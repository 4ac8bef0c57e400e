//! Writing down the typed ops that rules emit, in place of performing them.
//!
//! Whatever depends on an input is pending here, even its dims as a value, so a rule that needs such
//! elements fails. A pending tensor that no typed op made is a *stranger*: it comes of a view or a
//! step that has no typed form.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::refusal;
use crate::{
    DType, NdArray, Order,
    array::{Buffer, hashing::FixedState},
    ir::{Dims, Frame, Operand, Operator, Output},
    ops::{OpError, Program, Tensor},
};

type Record = fn(&mut Program<'_>, &Operator, &[&Tensor]) -> Result<Vec<Tensor>, OpError>;

/// The typed ops of a program, at one choice of input shapes.
#[derive(Debug)]
pub(crate) struct Recorder {
    /// Called through a pointer, so that only a program that records links every kernel.
    pub(super) record: Record,
    pub values: Vec<TracedValue>,
    pub steps: Vec<TracedStep>,
    /// Whether a step has read a stranger since this was last cleared.
    pub has_met_stranger: bool,
    by_identity: HashMap<usize, usize, FixedState>,
}

#[derive(Debug)]
pub(crate) struct TracedValue {
    /// Keeping it keeps its identity from being reused.
    pub tensor: Tensor,
    /// The row-major elements of a constant.
    pub constant: Option<NdArray>,
    /// The elements of a value that follows from shapes and constants alone.
    planned: Option<Buffer>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct TracedStep {
    pub operator: Operator,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
}

impl TracedValue {
    fn operand(&self) -> Operand<'_> {
        let bytes = match (&self.constant, &self.planned) {
            (Some(constant), _) => constant.source().run_of_bytes(),
            (_, Some(planned)) => planned,
            _ => &[],
        };
        Operand { bytes, ..self.tensor.unread_operand() }
    }

    fn is_planned(&self) -> bool {
        self.constant.is_some() || self.planned.is_some()
    }
}

impl Recorder {
    pub fn new() -> Self {
        let (values, steps, by_identity) = Default::default();
        Self { record, values, steps, has_met_stranger: false, by_identity }
    }

    /// Gives a tensor the next number.
    pub fn declare(&mut self, tensor: &Tensor) -> usize {
        self.by_identity.insert(tensor.identity(), self.values.len());
        self.values.push(TracedValue { tensor: tensor.clone(), constant: None, planned: None });
        self.values.len() - 1
    }

    /// The number of a tensor, if it has one.
    pub fn find(&self, tensor: &Tensor) -> Option<usize> {
        self.by_identity.get(&tensor.identity()).copied()
    }

    /// Notes a stranger, and then takes it for an input, so that it is reported only once.
    pub fn notice(&mut self, tensor: &Tensor) {
        if !tensor.is_known() && self.find(tensor).is_none() {
            self.has_met_stranger = true;
            self.declare(tensor);
        }
    }

    /// The number of a tensor.
    pub fn value_of(&mut self, tensor: &Tensor) -> Result<usize, OpError> {
        self.notice(tensor);
        if let Some(value) = self.find(tensor) {
            return Ok(value);
        }
        let array = tensor.to_array()?;
        let array = if tensor.is_dense() { array } else { array.to_contiguous(Order::RowMajor)? };
        let value = self.declare(tensor);
        self.values[value].constant = Some(array);
        Ok(value)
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
    let outputs = results.iter().zip(&mut buffers).map(|(result, buffer)| Output {
        dims: result.dims(),
        bytes: buffer.get_mut().unwrap_or_default(),
    });
    let outputs = &mut outputs.collect::<Vec<_>>();
    let frame = Frame { inputs, outputs, scratch: scratch.get_mut().unwrap_or_default() };
    kernel.run(operator.parameters(), frame)?;
    Ok(buffers)
}
