//! LSTM and GRU layers, through time. The caller multiplies the state by the recurrent weights, so
//! that a host can do so with its own product.

use super::{
    Float,
    gate::Gate,
    product::{add_to, confine},
    runs::{copy, part, part_mut, rows, rows_mut},
};

/// What both kinds of layer take.
pub(crate) struct Layer<'a, T> {
    pub times: usize,
    pub units: usize,
    /// `[time, batch, gates · units]`: what the input and the bias give to each sum.
    pub inflow: &'a [T],
    /// How many steps each row takes. If it is empty they take all.
    pub lengths: &'a [i64],
    pub is_backward: bool,
    /// Whether a row's steps are the last of the sequence, and not the first.
    pub is_end_aligned: bool,
    pub gate: Gate,
    pub candidate: Gate,
    /// The bounds of the sums that those two are given.
    pub bounds: Option<[T; 2]>,
}

impl<T: Float> Layer<'_, T> {
    fn length(&self, row: usize) -> usize {
        self.lengths.get(row).map_or(self.times, |&length| length as usize)
    }

    /// Sets a state to its first value, which is zeros if empty or if the row takes no step.
    pub fn begin(&self, state: &mut [T], first: &[T]) {
        state.fill(T::ZERO);
        let pairs = rows_mut(state, self.units).zip(rows(first, self.units));
        for (row, (state, first)) in pairs.enumerate() {
            if self.length(row) > 0 {
                copy(state, first);
            }
        }
    }

    /// The times, in the sequence in which they are taken.
    fn times(&self) -> impl Iterator<Item = usize> {
        (0..self.times).map(|turn| if self.is_backward { self.times - 1 - turn } else { turn })
    }

    fn is_live(&self, time: usize, row: usize) -> bool {
        (if self.is_end_aligned { self.times - 1 - time } else { time }) < self.length(row)
    }

    #[inline(always)]
    fn activate(&self, gate: &Gate, sums: &mut [T]) {
        if self.bounds.is_some() {
            confine(sums, self.bounds);
        }
        gate.apply(sums);
    }

    /// Writes the state at a time into `all`, with zeros for the rows that took no step.
    fn record(&self, time: usize, h: &[T], all: &mut [T]) {
        let outs = rows_mut(part_mut(all, time * h.len(), h.len()), self.units);
        for (row, (out, h)) in outs.zip(rows(h, self.units)).enumerate() {
            if self.is_live(time, row) { copy(out, h) } else { out.fill(T::ZERO) }
        }
    }
}

/// Adds the products of `left` and `right` to `sums`, as far as all go.
#[inline(always)]
fn add_products<T: Float>(sums: &mut [T], left: &[T], right: &[T]) {
    for ((sum, &left), &right) in sums.iter_mut().zip(left).zip(right) {
        *sum += left * right;
    }
}

/// Multiplies a state by some columns of the recurrent weights.
pub(crate) type Feedback<'f, T> = &'f dyn Fn(&[T], &mut [T]);

/// An LSTM, whose sums are in the order input, forget, candidate, output.
pub(crate) struct LstmLayer<'a, T> {
    pub layer: Layer<'a, T>,
    pub output: Gate,
    pub cell_bounds: Option<[T; 2]>,
    /// For the input, forget and output gates, or nothing.
    pub peepholes: &'a [T],
}

impl<T: Float> LstmLayer<'_, T> {
    /// Takes `h` and `c` from their first values to their last. `sums` is four times as long.
    pub fn run(&self, [all, h, c]: [&mut [T]; 3], sums: &mut [T], feedback: Feedback<'_, T>) {
        let (layer, units) = (&self.layer, self.layer.units);
        for time in layer.times() {
            feedback(h, sums);
            let inflow = part(layer.inflow, time * sums.len(), sums.len());
            T::vectorized(
                #[inline(always)]
                || {
                    add_to(sums, inflow);
                    let states = rows_mut(h, units).zip(rows_mut(c, units));
                    for (row, (sums, (h, c))) in rows_mut(sums, 4 * units).zip(states).enumerate() {
                        if layer.is_live(time, row) {
                            self.advance(sums, h, c);
                        }
                    }
                },
            );
            layer.record(time, h, all);
        }
    }

    /// One step of one row. The sums are used up.
    #[inline(always)]
    fn advance(&self, sums: &mut [T], h: &mut [T], c: &mut [T]) -> Option<()> {
        let (layer, units) = (&self.layer, c.len());
        let peephole = |gate: usize| part(self.peepholes, gate * units, units);
        let (admitting, rest) = sums.split_at_mut_checked(2 * units)?;
        let (candidate, output) = rest.split_at_mut_checked(units)?;
        add_products(admitting, peephole(0), c);
        add_products(admitting.get_mut(units..)?, peephole(1), c);
        layer.activate(&layer.gate, admitting);
        layer.activate(&layer.candidate, candidate);
        let (input, forget) = admitting.split_at_checked(units)?;
        for (((c, &input), &forget), &new) in c.iter_mut().zip(input).zip(forget).zip(&*candidate) {
            *c = forget * *c + input * new;
        }
        if self.cell_bounds.is_some() {
            confine(c, self.cell_bounds);
        }
        add_products(output, peephole(2), c);
        layer.activate(&layer.gate, output);
        copy(h, c);
        self.output.apply(h);
        for (h, &output) in h.iter_mut().zip(&*output) {
            *h *= output;
        }
        Some(())
    }
}

/// A GRU, whose sums are in the order reset, update, candidate.
pub(crate) struct GruLayer<'a, T> {
    pub layer: Layer<'a, T>,
    /// Whether the state is reset before its product with the candidate's weights, and not after.
    pub resets_first: bool,
    /// What is added to that product, or nothing.
    pub bias: &'a [T],
}

impl<T: Float> GruLayer<'_, T> {
    /// Takes `h` from its first value to its last. `scratch` is four times as long. The products are
    /// with the weights of the two gates, and with those of the candidate.
    pub fn run(
        &self,
        [all, h]: [&mut [T]; 2],
        scratch: &mut [T],
        [to_gates, to_candidate]: [Feedback<'_, T>; 2],
    ) -> Option<()> {
        let (layer, units, len) = (&self.layer, self.layer.units, h.len());
        let (gates, rest) = scratch.split_at_mut_checked(2 * len)?;
        let (candidates, recalled) = rest.split_at_mut_checked(len)?;
        for time in layer.times() {
            let inflow = || rows(part(layer.inflow, time * 3 * len, 3 * len), 3 * units);
            to_gates(h, gates);
            rows_mut(gates, 2 * units).zip(inflow()).for_each(|(sums, own)| add_to(sums, own));
            layer.activate(&layer.gate, gates);
            if self.resets_first {
                copy(recalled, h);
                self.reset(recalled, gates);
            }
            to_candidate(if self.resets_first { recalled } else { h }, candidates);
            rows_mut(candidates, units).for_each(|sums| add_to(sums, self.bias));
            if !self.resets_first {
                self.reset(candidates, gates);
            }
            for (sums, own) in rows_mut(candidates, units).zip(inflow()) {
                add_to(sums, part(own, 2 * units, units));
            }
            layer.activate(&layer.candidate, candidates);
            let news = rows(candidates, units).zip(rows(gates, 2 * units));
            for (row, (h, (new, gates))) in rows_mut(h, units).zip(news).enumerate() {
                let updates = part(gates, units, if layer.is_live(time, row) { units } else { 0 });
                for ((h, &new), &update) in h.iter_mut().zip(new).zip(updates) {
                    *h = update * *h + (T::ONE - update) * new;
                }
            }
            layer.record(time, h, all);
        }
        Some(())
    }

    /// Multiplies each row by its reset gate.
    fn reset(&self, values: &mut [T], gates: &[T]) {
        let units = self.layer.units;
        for (values, gates) in rows_mut(values, units).zip(rows(gates, 2 * units)) {
            values.iter_mut().zip(gates).for_each(|(value, &reset)| *value *= reset);
        }
    }
}
