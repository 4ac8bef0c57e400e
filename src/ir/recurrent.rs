//! One direction of an LSTM or a GRU layer.
//!
//! One [`Product`](super::Product) gives what the layer's input adds to its sums, for all times at
//! once. The ops here then go through time.

use super::{
    Dims, Direction, Element, Frame, Gate, OpFault, Operand, Operation,
    operand::{elements_mut, push, shared_dtype},
    operation::parameters,
};
use crate::{
    DType,
    kernels::{
        Float,
        product::{Factor, Loops},
        recurrence::{Feedback, GruLayer, Layer, LstmLayer},
        walk::Walk,
    },
};

parameters! {
    /// Where in the sequence the steps of a shorter row are.
    pub enum Anchor {
        /// They are the first.
        Start = 0,
        /// They are the last.
        End = 1,
    }
}

parameters! {
    /// What an [`Lstm`] and a [`Gru`] share. At the times that a row's length leaves out, its state
    /// stays and its result is zeros. A row of length 0 ends in a state of zeros.
    pub struct Recurrence {
        /// The activation of the gates.
        pub gate: Gate,
        /// That of the candidate.
        pub candidate: Gate,
        /// The greatest magnitude of a sum that those are given. It is infinite for no bound.
        pub clip: f64,
        /// The way through time.
        pub direction: Direction,
        /// Where the steps of a shorter row are.
        pub anchor: Anchor,
    }
}

parameters! {
    /// One direction of an LSTM layer over floats. Its gates are in the order input, forget,
    /// candidate, output.
    ///
    /// The inputs are `x·W + b`, `[time, batch, 4·units]`, and the recurrent weights,
    /// `[units, 4·units]`. Then may come the first `h` and `c`, `[batch, units]`; the peepholes of the
    /// input, forget and output gates, `[3·units]`; and the `i64` lengths, `[batch]`. One without
    /// elements counts as left out. The results are every `h`, the last `h` and the last `c`.
    pub struct Lstm {
        /// Its gates and its way through time.
        pub recurrence: Recurrence,
        /// What makes `h` of `c`.
        pub output: Gate,
        /// The greatest magnitude of `c`. It is infinite for no bound.
        pub cell_clip: f64,
    }
}

parameters! {
    /// When a [`Gru`] applies its reset gate.
    pub enum Reset as u64 {
        /// To the product of the state and the candidate's weights, with that product's bias.
        AfterProduct = 0,
        /// To the state, before that product.
        BeforeProduct = 1,
    }
}

parameters! {
    /// One direction of a GRU layer over floats. Its gates are in the order reset, update, candidate.
    ///
    /// The inputs are `x·W + b`, `[time, batch, 3·units]`, and the recurrent weights,
    /// `[units, 3·units]`. Then may come the first `h`, `[batch, units]`; a bias for the product of the
    /// state and the candidate's weights, `[units]`; and the `i64` lengths, `[batch]`. One without
    /// elements counts as left out. The results are every `h` and the last.
    pub struct Gru {
        /// Its gates and its way through time.
        pub recurrence: Recurrence,
        /// When it resets.
        pub reset: Reset,
    }
}

/// The time, the batch and the units of a layer with so many gates.
fn extents(inputs: &[Operand<'_>], gates: i64) -> Result<[i64; 3], OpFault> {
    let [inflow, weights, ..] = inputs else { return Err(OpFault::Malformed) };
    match (inflow.dims, weights.dims) {
        (&[times, batch, sums], &[units, width])
            if sums == width && units.checked_mul(gates) == Some(width) =>
        {
            Ok([times, batch, units])
        }
        _ => Err(OpFault::Shapes("a sequence and recurrent weights with a column for each sum")),
    }
}

/// The rest of the shape rule. `optional` has the dims of the inputs between weights and lengths.
fn infer(
    inputs: &[Operand<'_>],
    (all @ [_, batch, units], optional): ([i64; 3], &[&[i64]]),
    output: usize,
    dims: &mut Dims,
) -> Result<DType, OpFault> {
    let (required, given) = inputs.split_at_checked(2).ok_or(OpFault::Malformed)?;
    let dtype = shared_dtype(required)?;
    for (place, input) in given.iter().enumerate().filter(|(_, it)| !it.dims.contains(&0)) {
        let (own_dtype, own_dims) = match optional.get(place) {
            Some(&dims) => (dtype, dims),
            None if place == optional.len() => (DType::I64, core::slice::from_ref(&batch)),
            None => return Err(OpFault::Malformed),
        };
        if input.dims != own_dims {
            return Err(OpFault::Shapes("states, vectors and lengths for the batch and the units"));
        } else if input.dtype != own_dtype {
            let expected = "floats of one dtype, and lengths of int64";
            return Err(OpFault::DType { expected, found: input.dtype });
        }
    }
    let state = [batch, units];
    push(dims, if output == 0 { &all } else { &state }).map(|()| dtype)
}

/// Both layers work in four times their state.
fn scratch(inputs: &[Operand<'_>], gates: i64) -> Result<usize, OpFault> {
    let ([_, batch, units], dtype) = (extents(inputs, gates)?, inputs.first().map(|it| it.dtype));
    let row = (units as usize).checked_mul(4 * dtype.map_or(0, DType::size));
    row.and_then(|row| row.checked_mul(batch as usize)).ok_or(OpFault::TooLarge)
}

fn bounds<T: Element>(clip: f64) -> Option<[T; 2]> {
    clip.is_finite().then(|| [(-clip).cast(), clip.cast()])
}

/// The product of a state with `width` columns of the recurrent weights, from `start` on.
fn feedback<T: Float>(
    weights: &[T],
    [batch, units, gates]: [usize; 3],
    (start, width): (usize, usize),
) -> impl Fn(&[T], &mut [T]) {
    let mut loops = Loops { columns: Walk::new(), ..Loops::dense([batch, units, gates * units]) };
    loops.columns.nest(width, [0, 1]);
    move |state, sums| {
        let factors = [Factor::dense(state), Factor { memory: weights, start }];
        loops.multiply(factors, &[], (sums, width));
    }
}

impl Recurrence {
    /// Forwards, with sigmoid gates and a hyperbolic tangent for the candidate.
    pub const USUAL: Self = Self {
        gate: Gate::SIGMOID,
        candidate: Gate::TANH,
        clip: f64::INFINITY,
        direction: Direction::Forward,
        anchor: Anchor::Start,
    };

    fn layer<'a, T: Float>(
        &self,
        [times, _, units]: [i64; 3],
        inflow: &'a [T],
        lengths: &'a [i64],
    ) -> Result<Layer<'a, T>, OpFault> {
        if let Some(&value) = lengths.iter().find(|length| !(0..=times).contains(length)) {
            let expected = "from 0 to the number of steps";
            return Err(OpFault::Argument { name: "a length", value, expected });
        }
        Ok(Layer {
            times: times as usize,
            units: units as usize,
            inflow,
            lengths,
            is_backward: self.direction == Direction::Backward,
            is_end_aligned: self.anchor == Anchor::End,
            gate: self.gate,
            candidate: self.candidate,
            bounds: bounds(self.clip),
        })
    }
}

impl Lstm {
    /// With the [usual](Recurrence::USUAL) gates, and a hyperbolic tangent for the output.
    pub const USUAL: Self =
        Self { recurrence: Recurrence::USUAL, output: Gate::TANH, cell_clip: f64::INFINITY };

    /// The kernel, but for the product with the recurrent weights. `dims` are the first result's.
    pub(crate) fn unroll<T: Float>(
        &self,
        dims: [i64; 3],
        ([inflow, first_h, first_c, peepholes], lengths): ([&[T]; 4], &[i64]),
        [all, h, c, scratch]: [&mut [T]; 4],
        feedback: Feedback<'_, T>,
    ) -> Result<(), OpFault> {
        let layer = self.recurrence.layer(dims, inflow, lengths)?;
        layer.begin(h, first_h);
        layer.begin(c, first_c);
        let (output, cell_bounds) = (self.output, bounds(self.cell_clip));
        LstmLayer { layer, output, cell_bounds, peepholes }.run([all, h, c], scratch, feedback);
        Ok(())
    }

    pub(super) fn run<T: Float>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let dims @ [_, batch, units] = extents(frame.inputs, 4)?;
        let (batch, units) = (batch as usize, units as usize);
        let feedback = feedback::<T>(frame.input(1)?, [batch, units, 4], (0, 4 * units));
        let floats = [frame.input(0)?, frame.input(2)?, frame.input(3)?, frame.input(4)?];
        let lengths = frame.input(5)?;
        let [all, h, c] = frame.outputs else { return Err(OpFault::Malformed) };
        let (all, h, c) =
            (elements_mut(all.bytes)?, elements_mut(h.bytes)?, elements_mut(c.bytes)?);
        self.unroll(dims, (floats, lengths), [all, h, c, elements_mut(frame.scratch)?], &feedback)
    }
}

impl Operation for Lstm {
    const OUTPUTS: usize = 3;

    fn can_fail(&self, _: DType) -> bool {
        true
    }

    fn infer(
        &self,
        inputs: &[Operand<'_>],
        output: usize,
        dims: &mut Dims,
    ) -> Result<DType, OpFault> {
        let all @ [_, batch, units] = extents(inputs, 4)?;
        infer(inputs, (all, &[&[batch, units], &[batch, units], &[3 * units]]), output, dims)
    }

    fn scratch(&self, inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        scratch(inputs, 4)
    }
}

impl Gru {
    /// The op with these fields.
    pub const fn new(recurrence: Recurrence, reset: Reset) -> Self {
        Self { recurrence, reset }
    }

    /// The kernel, but for the products with the weights of the gates and of the candidate. `dims`
    /// are the first result's.
    pub(crate) fn unroll<T: Float>(
        &self,
        dims: [i64; 3],
        ([inflow, first, bias], lengths): ([&[T]; 3], &[i64]),
        [all, h, scratch]: [&mut [T]; 3],
        feedback: [Feedback<'_, T>; 2],
    ) -> Result<(), OpFault> {
        let layer = self.recurrence.layer(dims, inflow, lengths)?;
        layer.begin(h, first);
        let gru = GruLayer { layer, resets_first: self.reset == Reset::BeforeProduct, bias };
        gru.run([all, h], scratch, feedback).ok_or(OpFault::Malformed)
    }

    pub(super) fn run<T: Float>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let dims @ [_, batch, units] = extents(frame.inputs, 3)?;
        let (weights, batch, units) = (frame.input(1)?, batch as usize, units as usize);
        let to_gates = feedback::<T>(weights, [batch, units, 3], (0, 2 * units));
        let to_candidate = feedback::<T>(weights, [batch, units, 3], (2 * units, units));
        let inputs = ([frame.input(0)?, frame.input(2)?, frame.input(3)?], frame.input(4)?);
        let [all, h] = frame.outputs else { return Err(OpFault::Malformed) };
        let written =
            [elements_mut(all.bytes)?, elements_mut(h.bytes)?, elements_mut(frame.scratch)?];
        self.unroll(dims, inputs, written, [&to_gates, &to_candidate])
    }
}

impl Operation for Gru {
    const OUTPUTS: usize = 2;

    fn can_fail(&self, _: DType) -> bool {
        true
    }

    fn infer(
        &self,
        inputs: &[Operand<'_>],
        output: usize,
        dims: &mut Dims,
    ) -> Result<DType, OpFault> {
        let all @ [_, batch, units] = extents(inputs, 3)?;
        infer(inputs, (all, &[&[batch, units], &[units]]), output, dims)
    }

    fn scratch(&self, inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        scratch(inputs, 3)
    }
}
