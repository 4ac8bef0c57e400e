//! One direction of an LSTM layer.

use super::{
    activation::{Activation, add_products, add_to},
    feedback::Feedback,
};
use crate::{
    NdArray,
    formats::samediff::rules::linear::product,
    ir::Product,
    kernels::Float,
    ops::{OpError, Program, Tensor},
};

/// How gate sums become a new state.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub gate: Activation,
    pub candidate: Activation,
    pub output: Activation,
    /// Infinite for none.
    pub clip: f64,
}

/// The inputs of one direction, whose dims have been checked.
pub(super) struct Pass<'a> {
    /// `[time, batch, inputs]`.
    pub x: &'a Tensor,
    pub input_weights: Tensor,
    pub recurrent_weights: Tensor,
    pub bias: Option<Tensor>,
    pub lengths: Option<&'a Tensor>,
    /// The first h and c.
    pub states: [Option<Tensor>; 2],
    pub peepholes: Option<Tensor>,
    pub is_backward: bool,
    /// Whether a row's steps are the last of the sequence, and not the first.
    pub is_end_aligned: bool,
}

impl Pass<'_> {
    /// Every h, and the last h and c.
    pub fn run<T: Float>(
        &self,
        program: &mut Program<'_>,
        cell: Cell,
    ) -> Result<[Tensor; 3], OpError> {
        let (times, batch) = (self.x.dims()[0], self.x.dims()[1]);
        let units = self.recurrent_weights.dims()[0];
        let dims = [times, batch, units];
        if batch == 0 || units == 0 {
            let empty = |dims| NdArray::zeros(T::DTYPE, dims).map(Tensor::from);
            return Ok([empty(&dims)?, empty(&dims[1..])?, empty(&dims[1..])?]);
        }
        let operands = [self.x, &self.input_weights];
        let inflow = product(program, operands, Product::MATRICES, self.bias.as_ref())?;
        let feedback = Feedback::new::<T>(program, batch, &self.recurrent_weights)?;

        let mut step = program.step();
        let all = step.write::<T>(&dims)?;
        let states = [step.write::<T>(&dims[1..])?, step.write::<T>(&dims[1..])?];
        let (inflow, feedback) = (step.read::<T>(&inflow)?, feedback.add_to::<T>(&mut step)?);
        let lengths = self.lengths.map(|lengths| step.read::<i64>(lengths)).transpose()?;
        let mut read = |it: &Option<Tensor>| it.as_ref().map(|it| step.read::<T>(it)).transpose();
        let (firsts, peepholes) =
            ([read(&self.states[0])?, read(&self.states[1])?], read(&self.peepholes)?);
        let (is_backward, is_end_aligned) = (self.is_backward, self.is_end_aligned);
        let units = units as usize;

        step.run(move |io| {
            let lengths = lengths.map(|lengths| io.read(lengths));
            if let Some(bad) = lengths.into_iter().flatten().find(|it| !(0..=times).contains(it)) {
                return Err(OpError::argument("a length", bad, "from 0 to the number of steps"));
            }
            let length = |row: usize| lengths.map_or(times, |lengths| lengths[row]) as usize;
            let [h, c] = [0, 1].map(|which| {
                let state = io.write(states[which]);
                state.fill(T::ZERO);
                if let Some(first) = firsts[which] {
                    let rows =
                        state.chunks_exact_mut(units).zip(io.read(first).chunks_exact(units));
                    let begun = rows.enumerate().filter(|&(row, _)| length(row) > 0);
                    begun.for_each(|(_, (state, first))| state.copy_from_slice(first));
                }
                state
            });
            let (all, sums, inflow) = (io.write(all), io.write(feedback.sums), io.read(inflow));
            let (peepholes, times) = (peepholes.map(|it| io.read(it)), times as usize);
            for turn in 0..times {
                let time = if is_backward { times - 1 - turn } else { turn };
                let place = if is_end_aligned { times - 1 - time } else { time };
                feedback.multiply(io, h, sums)?;
                let inflow = inflow[time * sums.len()..].chunks_exact(4 * units);
                let outs = all[time * h.len()..].chunks_exact_mut(units);
                let states = h.chunks_exact_mut(units).zip(c.chunks_exact_mut(units));
                let rows = sums.chunks_exact_mut(4 * units).zip(inflow).zip(states).zip(outs);
                for (row, (((sums, inflow), (h, c)), out)) in rows.enumerate() {
                    if place < length(row) {
                        T::vectorized(
                            #[inline(always)]
                            || {
                                add_to(sums, inflow);
                                cell.advance(sums, peepholes, h, c);
                            },
                        );
                        out.copy_from_slice(h);
                    } else {
                        out.fill(T::ZERO);
                    }
                }
            }
            Ok(())
        })
    }
}

impl Cell {
    /// One step of one row. The sums are in the order i, f, g, o, and are used up.
    #[inline(always)]
    fn advance<T: Float>(&self, sums: &mut [T], peepholes: Option<&[T]>, h: &mut [T], c: &mut [T]) {
        let units = c.len();
        let (admitting, rest) = sums.split_at_mut(2 * units);
        let (candidate, output) = rest.split_at_mut(units);
        if let Some(peepholes) = peepholes {
            add_products(admitting, peepholes, c);
            add_products(&mut admitting[units..], &peepholes[units..], c);
        }
        self.gate.apply(admitting);
        self.candidate.apply(candidate);
        let ((input, forget), clip) = (admitting.split_at(units), T::from_f64(self.clip));
        for (((c, &input), &forget), &candidate) in
            c.iter_mut().zip(input).zip(forget).zip(&*candidate)
        {
            *c = (forget * *c + input * candidate).clamped(-clip, clip);
        }
        if let Some(peepholes) = peepholes {
            add_products(output, &peepholes[2 * units..], c);
        }
        self.gate.apply(output);
        h.copy_from_slice(c);
        self.output.apply(h);
        for (h, &output) in h.iter_mut().zip(&*output) {
            *h *= output;
        }
    }
}
