//! Running one op directly.

use alloc::vec::Vec;
use core::mem;

use super::{
    Args, ExecTrace, OpError, Program, Spelling, Target, Tensor,
    program::{Lists, Setting},
};
use crate::{NdArray, Order, Shape, ShapeBuf, array::Conversion, random::Generator};

/// The inputs, arguments and outputs of an op that is run by itself: libnd4j's `Context`.
///
/// ```
/// use shapetrie::{NdArray, ops::{Args, Op, OpContext}};
///
/// let mut context = OpContext::new();
/// context.set_inputs([NdArray::from_slice(&[3], &[-5_f32, 0.5, 5.])?]);
/// context.args = Args::new().with_floats([0., 1.]);
/// context.in_place = true;
/// context.run(Op::builtin("clipbyvalue").unwrap().spelling())?;
/// assert_eq!(context.inputs()[0].as_slice::<f32>()?, [0., 0.5, 1.]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct OpContext {
    /// A number for the trace to know this context by.
    pub node: i32,
    /// The op's arguments.
    pub args: Args,
    /// Whether each result is written into the input at its place, as well as being an output.
    pub in_place: bool,
    /// What writing a result into an array of another dtype may do to it.
    pub conversion: Conversion,
    /// What random ops draw from, and advance. With `std` it starts from the clock.
    pub generator: Generator,
    /// Where to record each run.
    pub trace: Option<ExecTrace>,
    /// The most bytes that one run may allocate.
    pub byte_limit: usize,
    /// The kind of machine to choose kernels for.
    pub target: Target,
    inputs: Vec<NdArray>,
    given_outputs: Vec<Option<NdArray>>,
    outputs: Vec<NdArray>,
    lists: Lists,
}

impl Default for OpContext {
    fn default() -> Self {
        Self::new()
    }
}

impl OpContext {
    /// A context with no inputs and no arguments.
    pub fn new() -> Self {
        Self {
            node: 0,
            args: Args::new(),
            in_place: false,
            conversion: Conversion::default(),
            generator: super::program::unseeded_generator(),
            trace: None,
            byte_limit: Setting::DEFAULT_BYTE_LIMIT,
            target: Target::default(),
            inputs: Vec::new(),
            given_outputs: Vec::new(),
            outputs: Vec::new(),
            lists: Lists::default(),
        }
    }

    /// Replaces the inputs.
    pub fn set_inputs(&mut self, inputs: impl IntoIterator<Item = NdArray>) {
        self.inputs = inputs.into_iter().collect();
    }

    /// The inputs.
    pub fn inputs(&self) -> &[NdArray] {
        &self.inputs
    }

    /// Gives the next run arrays to write its outputs into, keeping their strides and converting to
    /// their dtypes. Where there is none, the run makes one.
    pub fn set_outputs(&mut self, outputs: impl IntoIterator<Item = Option<NdArray>>) {
        self.given_outputs = outputs.into_iter().collect();
    }

    /// The outputs of the last run that succeeded.
    pub fn outputs(&self) -> &[NdArray] {
        &self.outputs
    }

    /// Takes those outputs, so that the context no longer shares their buffers.
    pub fn take_outputs(&mut self) -> Vec<NdArray> {
        mem::take(&mut self.outputs)
    }

    fn setting(&self) -> Setting<'static> {
        Setting { target: self.target, byte_limit: self.byte_limit, derived: None }
    }

    /// The shapes that `op` would give for inputs of these shapes and the context's arguments.
    ///
    /// # Errors
    /// As [`run`](Self::run), or [`OpError::DataDependent`] if that takes the inputs' values.
    pub fn infer(&self, op: Spelling, inputs: &[&Shape]) -> Result<Vec<ShapeBuf>, OpError> {
        let mut program = Program::planning(self.setting());
        let inputs: Result<Vec<_>, _> = inputs.iter().map(|shape| program.input(shape)).collect();
        let outputs = program.apply(&op, &inputs?, &self.args)?;
        Ok(outputs.iter().map(|it| it.shape().to_dense(it.dtype(), Order::RowMajor)).collect())
    }

    /// Runs `op`. An output may be a view of an input's buffer.
    ///
    /// # Errors
    /// If the op refuses the inputs or arguments, or a given output cannot take its result.
    /// Inputs and outputs are then as they were.
    pub fn run(&mut self, op: Spelling) -> Result<&[NdArray], OpError> {
        let results = self.evaluate(&op)?;
        for (index, result) in results.iter().enumerate() {
            let given = self.given_outputs.get(index).and_then(Option::as_ref);
            let overwritten = self.inputs.get(index).filter(|_| self.in_place);
            if self.in_place && overwritten.is_none() {
                return Err(OpError::output(index, result, None));
            }
            for output in given.into_iter().chain(overwritten) {
                OpError::check_output(index, result, output, self.conversion)?;
            }
        }
        self.outputs.clear();
        let mut given = mem::take(&mut self.given_outputs).into_iter();
        for (index, result) in results.into_iter().enumerate() {
            if self.in_place {
                self.inputs[index].assign(&result)?;
            }
            self.outputs.push(match given.next().flatten() {
                Some(mut output) => output.assign(&result).map(|()| output)?,
                None => result,
            });
        }
        Ok(&self.outputs)
    }

    fn evaluate(&mut self, op: &Spelling) -> Result<Vec<NdArray>, OpError> {
        let mut program = Program::immediate(self.setting(), self.generator.clone());
        let inputs: Vec<Tensor> = self.inputs.iter().cloned().map(Tensor::from).collect();
        let started = self.trace.as_ref().map(ExecTrace::now);
        mem::swap(&mut program.lists, &mut self.lists);
        let outputs = program.apply(op, &inputs, &self.args);
        mem::swap(&mut program.lists, &mut self.lists);
        let outputs = outputs?;
        if let (Some(trace), Some(started)) = (&mut self.trace, started) {
            trace.record((op.name(), self.node, &self.args), [&inputs, &outputs], started);
        }
        self.generator = program.into_generator();
        outputs.iter().map(Tensor::to_array).collect()
    }
}
