//! The typed ops that rules have emitted, where they are written down and not performed.
//!
//! Whatever depends on an input is pending here, even its dims as a value, so a rule that needs such
//! elements fails. A pending tensor that no typed op made is a *stranger*: it comes of a view or a
//! step that has no typed form.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::{Program, Tensor};
use crate::{
    NdArray, Order,
    array::{Buffer, hashing::FixedState},
    ir::{Operand, Operator},
    ops::OpError,
};

type Record = fn(&mut Program<'_>, &Operator, &[&Tensor]) -> Result<Vec<Tensor>, OpError>;

/// The typed ops of a program, at one choice of input shapes.
#[derive(Debug)]
pub(crate) struct Recorder {
    /// Called through a pointer, so that only a program that records links every kernel.
    pub record: Record,
    pub values: Vec<TracedValue>,
    pub steps: Vec<TracedStep>,
    /// Whether a step has read a stranger since this was last cleared.
    pub has_met_stranger: bool,
    by_identity: HashMap<usize, usize, FixedState>,
}

#[derive(Debug)]
pub(crate) struct TracedValue {
    /// Tensors are found by identity, so this one is held to keep its identity from being reused.
    pub tensor: Tensor,
    /// The row-major elements of a constant.
    pub constant: Option<NdArray>,
    /// The elements of a value that follows from shapes and constants alone.
    pub planned: Option<Buffer>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct TracedStep {
    pub operator: Operator,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
}

impl TracedValue {
    pub fn operand(&self) -> Operand<'_> {
        let bytes = match (&self.constant, &self.planned) {
            (Some(constant), _) => constant.source().run_of_bytes(),
            (_, Some(planned)) => planned,
            _ => &[],
        };
        Operand { bytes, ..self.tensor.unread_operand() }
    }

    pub fn is_planned(&self) -> bool {
        self.constant.is_some() || self.planned.is_some()
    }
}

impl Recorder {
    pub fn with(record: Record) -> Self {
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

    /// A value that follows from shapes, as the constant that it is at these shapes.
    pub fn settled(&self, tensor: &Tensor) -> Result<Option<Tensor>, OpError> {
        let planned = self.find(tensor).and_then(|value| self.values[value].planned.clone());
        let Some(bytes) = planned else { return Ok(None) };
        Ok(Some(NdArray::from_buffer(tensor.shape(), bytes, 0)?.into()))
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
