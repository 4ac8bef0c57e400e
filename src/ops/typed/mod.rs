//! Typed ops in a [`Program`].
//!
//! [`Program::emit`] applies an op's shape rule and then *performs* it: as a view, on the loop
//! engine, with a host's vector kernel or, by default, with its portable kernel.

mod contraction;
mod convolution;
mod elementwise;
mod finish;
mod gather;
mod helpers;
mod join;
#[cfg(feature = "onnx")]
mod narrow;
mod normalize;
mod portable;
mod product;
mod record;
mod recurrent;
mod reduce;
mod rows;
mod softmax;
#[cfg(not(target_os = "none"))]
mod tiled;
mod views;

use alloc::{vec, vec::Vec};

use contraction::Contraction;
use finish::Finish;
pub(crate) use helpers::working;
pub(crate) use rows::Rows;
#[cfg(feature = "onnx")]
pub(crate) use tiled::Attention;

pub(crate) use super::program::{Recorder, TracedStep, TracedValue, list};
use super::{Io, OpError, Program, Read, Step, Tensor};
use crate::{
    DType,
    ir::{self, Dims, Element, OpFault, Operand, Operation, Operator},
};

/// One use of an op that has passed its shape rule.
pub(crate) struct Job<'j> {
    pub inputs: &'j [&'j Tensor],
    /// The inputs as the shape rule saw them: only lists have their elements.
    pub operands: &'j [Operand<'j>],
    /// Those of the first result.
    pub dtype: DType,
    pub dims: &'j [i64],
}

impl Job<'_> {
    /// Has a step read the inputs at these places, of which some may be absent.
    fn read<T: Element, const N: usize>(
        &self,
        step: &mut Step<'_, '_>,
        places: [usize; N],
    ) -> Result<OptionalReads<T, N>, OpError> {
        let mut keys = [None; N];
        for (key, place) in keys.iter_mut().zip(places) {
            let input = self.inputs.get(place).filter(|input| !input.is_empty());
            *key = input.map(|input| step.read(input)).transpose()?;
        }
        Ok(OptionalReads(keys))
    }
}

/// The keys to inputs that may be absent, and then have no elements.
struct OptionalReads<T, const N: usize>([Option<Read<T>>; N]);

impl<T: Element, const N: usize> OptionalReads<T, N> {
    fn elements<'a>(&self, io: &Io<'a>) -> [&'a [T]; N] {
        self.0.map(|key| key.map_or(&[][..], |key| io.read(key)))
    }
}

type Performer<O> = fn(&O, &mut Program<'_>, &Job<'_>) -> Result<Tensor, OpError>;

/// How a program carries an op out. Results have the dims of the shape rule, and are then
/// converted to its dtype.
pub(crate) trait Perform: Operation + Into<Operator> {
    /// Gives the first result.
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        Ok(portable::perform((*self).into(), program, job)?.swap_remove(0))
    }

    /// What to call in place of [`perform`](Self::perform). An op with many functions chooses
    /// here, so that firmware links only those that its rules name.
    #[inline(always)]
    fn performer(&self) -> Performer<Self> {
        Self::perform
    }
}

/// As [`Perform`], for an op with several results.
pub(crate) trait PerformAll: Operation + Into<Operator> {
    /// Gives them all.
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Vec<Tensor>, OpError>;
}

impl Perform for ir::Band {}
impl Perform for ir::Reinterpret {}
impl Perform for ir::Resize {}
impl Perform for ir::ScatterNd {}

impl PerformAll for ir::TopK {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Vec<Tensor>, OpError> {
        portable::perform((*self).into(), program, job)
    }
}

type Infer<'f> = dyn Fn(&[Operand<'_>], &mut Dims) -> Result<DType, OpFault> + 'f;
type Performance<'f> = dyn Fn(&mut Program<'_>, &Job<'_>) -> Result<Vec<Tensor>, OpError> + 'f;

impl Program<'_> {
    /// Applies a typed op, and gives its first result.
    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) fn emit<O: Perform>(
        &mut self,
        op: O,
        inputs: &[&Tensor],
    ) -> Result<Tensor, OpError> {
        self.emit_by(&op, op.performer(), inputs)
    }

    #[inline(never)]
    fn emit_by<O: Operation + Into<Operator>>(
        &mut self,
        op: &O,
        perform: Performer<O>,
        inputs: &[&Tensor],
    ) -> Result<Tensor, OpError> {
        let mut results = self.emit_with(
            (&(*op).into(), inputs),
            &|operands, dims| op.infer_valid(operands, 0, dims),
            &|program, job| Ok(vec![perform(op, program, job)?]),
        )?;
        Ok(results.swap_remove(0))
    }

    /// Applies a typed op, and gives all its results.
    pub(crate) fn emit_all<O: PerformAll>(
        &mut self,
        op: O,
        inputs: &[&Tensor],
    ) -> Result<Vec<Tensor>, OpError> {
        self.emit_with(
            (&op.into(), inputs),
            &|operands, dims| op.infer_valid(operands, 0, dims),
            &|program, job| op.perform(program, job),
        )
    }

    /// Applies a typed op by its portable kernel, as the last part of performing it.
    #[cfg_attr(target_os = "none", inline(always))]
    fn emit_portable<O: Operation + Into<Operator>>(
        &mut self,
        op: O,
        inputs: &[&Tensor],
    ) -> Result<Tensor, OpError> {
        let perform: Performer<O> =
            |&op, program, job| Ok(portable::perform(op.into(), program, job)?.swap_remove(0));
        self.emit_by(&op, perform, inputs)
    }

    /// Applies any typed op. A program that calls this links them all.
    pub(crate) fn emit_any(
        &mut self,
        operator: Operator,
        inputs: &[&Tensor],
    ) -> Result<Vec<Tensor>, OpError> {
        macro_rules! performed {
            ($($name:ident)*) => {
                $(if let Operator::$name(op) = operator {
                    return Ok(vec![self.emit::<ir::$name>(op, inputs)?]);
                })*
            };
        }
        performed! {
            Unary Binary Clamp Select Cast Product Conv DepthwiseConv TransposedConv Pool Softmax
            Reshape Flatten Squeeze ExpandDims ShapeOf Transpose Broadcast Repeat StridedSlice Crop
            Split Concat Pad
            Reduce Scan Normalize Gather GatherNd
            DepthToSpace SpaceToDepth SpaceToBatch BatchToSpace
        }
        match operator {
            Operator::Lstm(op) => self.emit_all(op, inputs),
            Operator::Gru(op) => self.emit_all(op, inputs),
            _ => self.emit_with(
                (&operator, inputs),
                &|operands, dims| operator.infer(operands, 0, dims),
                &|program, job| portable::perform(operator, program, job),
            ),
        }
    }

    fn emit_with(
        &mut self,
        (operator, inputs): (&Operator, &[&Tensor]),
        infer: &Infer<'_>,
        perform: &Performance<'_>,
    ) -> Result<Vec<Tensor>, OpError> {
        if let Some(recorder) = &self.recorder
            && !inputs.iter().all(|input| input.is_known())
        {
            return (recorder.record)(self, operator, inputs);
        }
        // What follows from constants alone is folded, and leaves no record.
        let recorder = self.recorder.take();
        let results = self.infer_and_perform((operator.planned_from(), inputs), infer, perform);
        self.recorder = recorder;
        results
    }

    fn infer_and_perform(
        &mut self,
        (planned_from, inputs): (usize, &[&Tensor]),
        infer: &Infer<'_>,
        perform: &Performance<'_>,
    ) -> Result<Vec<Tensor>, OpError> {
        let lists = inputs.iter().skip(planned_from).map(|list| self.dense(list, list.dtype()));
        let lists = lists.collect::<Result<Vec<_>, _>>()?;
        let mut operands: Vec<Operand<'_>> = inputs.iter().map(|it| it.unread_operand()).collect();
        for (operand, list) in operands.iter_mut().skip(planned_from).zip(&lists) {
            operand.bytes = list.dense_bytes();
        }
        let mut dims = Dims::new();
        let dtype = infer(&operands, &mut dims);
        let dtype = dtype.map_err(|fault| refusal(fault, &operands, planned_from))?;
        let mut results = perform(self, &Job { inputs, operands: &operands, dtype, dims: &dims })?;
        debug_assert_eq!(results[0].dims(), &dims[..]);
        if results[0].dtype() != dtype {
            results[0] = self.cast(&results[0], dtype)?;
        }
        Ok(results)
    }
}

/// A fault of a shape rule, with the dims of its inputs and the elements of its lists.
#[cold]
fn refusal(fault: OpFault, operands: &[Operand<'_>], planned_from: usize) -> OpError {
    /// Longer lists are shown by their dims.
    const SHOWN: usize = 64;
    let OpFault::Shapes(expected) = fault else { return fault.into() };
    let show = |(index, operand): (usize, &Operand<'_>)| match operand.ints() {
        Ok(list) if index >= planned_from && list.len() <= SHOWN => list.to_vec(),
        _ => operand.dims.to_vec(),
    };
    OpError::Shapes { expected, found: operands.iter().enumerate().map(show).collect() }
}
