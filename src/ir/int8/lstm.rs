//! The quantised LSTM.

use super::{expect, expect_words};
use crate::{
    DType,
    ir::{
        Dims, Frame, LstmScales, OpFault, Operand, Operation,
        operand::{elements_mut, push},
        operation::parameters,
    },
    kernels::{
        int8::{Gates, lstm_scratch, lstm_step},
        runs::{copy, part, part_mut, rows_mut},
    },
};

parameters! {
    /// An LSTM over an int8 sequence, `[batch, time, depth]` or `[time, batch, depth]`.
    ///
    /// The other inputs are the int8 hidden state and the int16 cell, both `[batch, units]`; the
    /// packed weights over the input, `[4, units, words]`, and their biases, `[4, units]`; and the same
    /// over the hidden state, whose biases may be left out. The results are the hidden state at each
    /// step, the last hidden state, and the last cell.
    pub struct QuantizedLstm {
        /// The length of the input at each step.
        pub depth: u32,
        /// The axis of time: 0 or 1.
        pub time_axis: u32,
        /// What the scales come to.
        pub scales: LstmScales,
    }
}

impl Operation for QuantizedLstm {
    const OUTPUTS: usize = 3;

    fn infer(
        &self,
        inputs: &[Operand<'_>],
        output: usize,
        dims: &mut Dims,
    ) -> Result<DType, OpFault> {
        let [x, hidden, cell, forward, bias, recurrent, rest @ ..] = inputs else {
            return Err(OpFault::Malformed);
        };
        let (&[first, second, depth], &[batch, units @ (1..)]) = (x.dims, hidden.dims) else {
            return Err(OpFault::Shapes("a sequence of rank 3 and a state of rank 2"));
        };
        if depth != i64::from(self.depth) {
            return Err(OpFault::Shapes("weights for the input's last dim"));
        } else if batch != if self.time_axis == 0 { second } else { first }
            || cell.dims != hidden.dims
        {
            return Err(OpFault::Shapes("as many sequences as the state has rows"));
        }
        expect(x.dtype, DType::I8)?;
        expect(hidden.dtype, DType::I8)?;
        expect(cell.dtype, DType::I16)?;
        let filters = (units as usize).saturating_mul(4);
        expect_words(forward, filters, self.depth.div_ceil(4) as usize)?;
        expect_words(recurrent, filters, (units as usize).div_ceil(4))?;
        rest.iter().chain([bias]).try_for_each(|bias| expect_words(bias, filters, 1))?;
        match output {
            0 => push(dims, &[first, second, units]).map(|()| DType::I8),
            1 => push(dims, hidden.dims).map(|()| DType::I8),
            _ => push(dims, cell.dims).map(|()| DType::I16),
        }
    }

    fn scratch(&self, inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        let units = inputs.get(1).ok_or(OpFault::Malformed)?.dim(1)? as usize;
        lstm_scratch(self.depth as usize, units).checked_mul(4).ok_or(OpFault::TooLarge)
    }
}

impl QuantizedLstm {
    pub(in crate::ir) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let gates = [
            Gates { weights: frame.input(3)?, bias: frame.input(4)? },
            Gates { weights: frame.input(5)?, bias: frame.input(6)? },
        ];
        let ([x, first_hidden, first_cell, ..], [y, hidden, cell]) = (frame.inputs, frame.outputs)
        else {
            return Err(OpFault::Malformed);
        };
        let (batch, units) = (first_hidden.dim(0)? as usize, first_hidden.dim(1)? as usize);
        let (steps, depth) = (x.dim(self.time_axis.min(1))? as usize, self.depth as usize);
        copy(hidden.bytes, first_hidden.bytes);
        copy(cell.bytes, first_cell.bytes);
        let (x, y, scratch) = (x.elements()?, elements_mut(y.bytes)?, elements_mut(frame.scratch)?);
        let (hidden, cell) = (elements_mut(hidden.bytes)?, elements_mut(cell.bytes)?);
        for (row, (hidden, cell)) in rows_mut(hidden, units).zip(rows_mut(cell, units)).enumerate()
        {
            for step in 0..steps {
                let at = if self.time_axis == 0 { step * batch + row } else { row * steps + step };
                lstm_step(
                    &self.scales,
                    &gates,
                    part(x, at * depth, depth),
                    (hidden, cell),
                    scratch,
                )
                .ok_or(OpFault::Malformed)?;
                copy(part_mut(y, at * units, units), hidden);
            }
        }
        Ok(())
    }
}
