//! LSTM and GRU layers, in one direction or both.

use alloc::{vec, vec::Vec};

use super::common::{expect_float, joined, widened};
use crate::{
    formats::onnx::{
        problem::quoted,
        site::Site,
        step::{Call, Outcome, Rule, Shared, several},
    },
    ir::{Binary, Direction, Gate, GateFunction, Gru, Lstm, Product, Recurrence, Reset},
    ops::{OpError, Program, Tensor, typed::list},
};

/// Each activation, with the defaults of the alpha and the beta that it takes.
const ACTIVATIONS: [(&str, GateFunction, &[f32]); 11] = [
    ("Relu", GateFunction::Relu, &[]),
    ("Tanh", GateFunction::Tanh, &[]),
    ("Sigmoid", GateFunction::Sigmoid, &[]),
    ("Affine", GateFunction::Affine, &[1., 0.]),
    ("LeakyRelu", GateFunction::LeakyRelu, &[0.01]),
    ("ThresholdedRelu", GateFunction::ThresholdedRelu, &[1.]),
    ("ScaledTanh", GateFunction::ScaledTanh, &[1., 1.]),
    ("HardSigmoid", GateFunction::HardSigmoid, &[0.2, 0.5]),
    ("Elu", GateFunction::Elu, &[1.]),
    ("Softsign", GateFunction::Softsign, &[]),
    ("Softplus", GateFunction::Softplus, &[]),
];

/// What both kinds of layer share.
struct Layer {
    /// For each direction, its way through time and its activations.
    passes: Vec<(Recurrence, Vec<Gate>)>,
    /// Where each gate of the typed op is among ONNX's.
    order: &'static [i64],
    units: Option<i64>,
    is_batch_first: bool,
}

/// The operands of one direction, as its typed op takes them. An empty one is left out.
struct Pass {
    recurrence: Recurrence,
    /// The last of the activations.
    last: Gate,
    /// The layer's input, `[time, batch, features]`, and the weights to multiply it by.
    factors: [Tensor; 2],
    weights: Tensor,
    /// The biases of the input's product and of the state's, if there are any.
    biases: Option<[Tensor; 2]>,
    /// The first `h` and `c`.
    states: [Tensor; 2],
    peepholes: Tensor,
    lengths: Tensor,
}

impl Layer {
    fn of(site: &mut Site<'_>, usual: &[Gate], order: &'static [i64]) -> Self {
        use Direction::{Backward, Forward};
        let directions: &[Direction] = site.choice(
            "direction",
            &[
                ("forward", &[Forward][..]),
                ("reverse", &[Backward]),
                ("bidirectional", &[Forward, Backward]),
            ],
        );
        let mut gates = activations(site).unwrap_or_else(|| usual.repeat(directions.len()));
        if gates.len() != usual.len() * directions.len() {
            site.invalid(format_args!("it needs {} activations for each direction", usual.len()));
            gates.clear();
        }
        let clip = site.float("clip").unwrap_or(f32::INFINITY);
        if clip <= 0. || clip.is_nan() {
            site.refuse(format_args!("clip = {clip}"));
        }
        let pass = |(&direction, own): (&Direction, &[Gate])| {
            let (gate, candidate, clip) = (own[0], own[1], clip.into());
            (Recurrence { gate, candidate, clip, direction, ..Recurrence::USUAL }, own.to_vec())
        };
        Self {
            passes: directions.iter().zip(gates.chunks(usual.len())).map(pass).collect(),
            order,
            units: site.int("hidden_size"),
            is_batch_first: site.flag("layout", false),
        }
    }

    /// The rule that runs each direction with `run`, and joins their results.
    fn rule(self, run: impl Fn(&mut Program<'_>, Pass) -> Outcome<Vec<Tensor>> + Shared) -> Rule {
        several(move |program, call| {
            let units = self.check(call)?;
            let mut passes = Vec::new();
            for index in 0..self.passes.len() {
                let pass = self.pass(program, call, (index, units))?;
                passes.push(run(program, pass).map_err(|error| error.about(call.given()))?);
            }
            let mut outputs = Vec::new();
            for output in 0..passes[0].len() {
                // The directions come after the time, if there is one, and before the batch.
                let axis = usize::from(output == 0);
                let parts = passes.iter().map(|pass| program.expand(&pass[output], axis..axis + 1));
                let parts = parts.collect::<Outcome<Vec<_>>>()?;
                let mut whole = joined(program, &parts, axis)?;
                if self.is_batch_first {
                    whole = program.move_axis(&whole, axis + 1, 0)?;
                }
                outputs.push(program.cast(&whole, call[0].dtype())?);
            }
            Ok(outputs)
        })
    }

    /// Checks the dims of the inputs, and gives the number of units.
    fn check(&self, call: &Call<'_>) -> Outcome<i64> {
        expect_float(&call[0])?;
        let misfit =
            || OpError::shapes("weights and states for each direction and unit", call.given());
        let (&[first, second, features], &[_, _, units]) = (call[0].dims(), call[2].dims()) else {
            return Err(misfit());
        };
        let (passes, gates) =
            (self.passes.len() as i64, units.saturating_mul(self.order.len() as i64));
        let (batch, state) = match self.is_batch_first {
            true => (first, [first, passes, units]),
            false => (second, [passes, second, units]),
        };
        let expected: [&[i64]; 7] = [
            &[passes, gates, features],
            &[passes, gates, units],
            &[passes, gates.saturating_mul(2)],
            &[batch],
            &state,
            &state,
            &[passes, units.saturating_mul(3)],
        ];
        let fits = (1..)
            .zip(expected)
            .all(|(input, dims)| call.get(input).is_none_or(|it| it.dims() == dims));
        if fits && self.units.is_none_or(|it| it == units) { Ok(units) } else { Err(misfit()) }
    }

    fn pass(
        &self,
        program: &mut Program<'_>,
        call: &Call<'_>,
        (index, units): (usize, i64),
    ) -> Outcome<Pass> {
        // The gates of this direction in another order and along the last axis, after `skipped`.
        let gates = |program: &mut Program<'_>, all: &Tensor, order: &[i64], skipped: i64| {
            let variant = order.iter().fold(index as i64 * 8 + skipped, |all, gate| all * 4 + gate);
            let recipe = ("gates", (variant * 8) as u64 + order.len() as u64);
            let made = program.derive(recipe, core::slice::from_ref(all), &mut |program| {
                let own = program.index(all, 0, index as i64)?;
                let own = program.move_axis(&own, 0, own.rank() - 1)?;
                let (own, last) = (widened(program, &own)?, own.rank() - 1);
                let range =
                    |gate: i64| ((skipped + gate) * units, Some((skipped + gate + 1) * units));
                let parts = order.iter().map(|&gate| program.narrow(&own, last, range(gate)));
                let parts = parts.collect::<Outcome<Vec<_>>>()?;
                Ok(vec![joined(program, &parts, last)?])
            });
            made.map(|mut made| made.swap_remove(0))
        };
        let state = |program: &mut Program<'_>, input: usize| {
            let Some(all) = call.get(input) else { return list(&[]) };
            let own = program.index(all, self.is_batch_first.into(), index as i64)?;
            widened(program, &own)
        };
        let x = widened(program, &call[0])?;
        let (recurrence, ref activations) = self.passes[index];
        Ok(Pass {
            recurrence,
            last: activations[activations.len() - 1],
            factors: [
                program.move_axis(&x, self.is_batch_first.into(), 0)?,
                gates(program, &call[1], self.order, 0)?,
            ],
            weights: gates(program, &call[2], self.order, 0)?,
            biases: match call.get(3) {
                Some(all) => Some([
                    gates(program, all, self.order, 0)?,
                    gates(program, all, self.order, self.order.len() as i64)?,
                ]),
                None => None,
            },
            states: [state(program, 5)?, state(program, 6)?],
            peepholes: call
                .get(7)
                .map_or_else(|| list(&[]), |all| gates(program, all, &[0, 2, 1], 0))?,
            lengths: call.get(4).map_or_else(|| list(&[]), |lengths| program.as_list(lengths))?,
        })
    }
}

/// Those that a node names. Each takes the next alpha and beta, if it has any.
fn activations(site: &mut Site<'_>) -> Option<Vec<Gate>> {
    let mut parameters =
        ["activation_alpha", "activation_beta"].map(|it| site.floats(it).into_iter().flatten());
    let mut gates = Vec::new();
    for name in site.texts("activations")? {
        let Some((_, function, defaults)) =
            ACTIVATIONS.iter().find(|it| it.0.eq_ignore_ascii_case(&name))
        else {
            site.refuse(format_args!("the activation {}", quoted(&name)));
            continue;
        };
        let [alpha, beta] = [0, 1].map(|which| {
            defaults.get(which).map_or(0., |&default| parameters[which].next().unwrap_or(default))
        });
        gates.push(Gate::new(*function, alpha.into(), beta.into()));
    }
    Some(gates)
}

impl Pass {
    /// The input's product with its weights, plus the sum of two biases.
    fn inflow(&self, program: &mut Program<'_>, biases: Option<&[Tensor; 2]>) -> Outcome {
        let bias =
            biases.map(|[own, other]| program.binary(Binary::Add, own, other)).transpose()?;
        program.emit(Product::MATRICES, &self.factors.iter().chain(&bias).collect::<Vec<_>>())
    }
}

/// ONNX has the gates in the order input, output, forget, candidate.
pub fn lstm(site: &mut Site<'_>) -> Rule {
    if site.flag("input_forget", false) {
        site.refuse("input_forget = 1");
    }
    Layer::of(site, &[Gate::SIGMOID, Gate::TANH, Gate::TANH], &[0, 2, 3, 1]).rule(
        |program, pass| {
            let inflow = pass.inflow(program, pass.biases.as_ref())?;
            let (op, [h, c]) = (
                Lstm { recurrence: pass.recurrence, output: pass.last, ..Lstm::USUAL },
                &pass.states,
            );
            program.emit_all(op, &[&inflow, &pass.weights, h, c, &pass.peepholes, &pass.lengths])
        },
    )
}

/// ONNX has the gates in the order update, reset, candidate.
pub fn gru(site: &mut Site<'_>) -> Rule {
    let is_after = site.int("linear_before_reset").is_some_and(|it| it != 0);
    let reset = if is_after { Reset::AfterProduct } else { Reset::BeforeProduct };
    Layer::of(site, &[Gate::SIGMOID, Gate::TANH], &[1, 0, 2]).rule(move |program, pass| {
        let (mut biases, mut inner_bias) = (pass.biases.clone(), list(&[])?);
        // The reset gate then scales the candidate's second bias too, so that is kept apart.
        if let Some([_, second]) = biases.as_mut().filter(|_| is_after) {
            let units = pass.weights.dims()[0];
            inner_bias = program.narrow(second, 0, (2 * units, None))?;
            let zero = program.cast(&Tensor::scalar(0_f32)?, second.dtype())?;
            let parts = [
                program.narrow(second, 0, (0, Some(2 * units)))?,
                program.broadcast_like(&zero, &inner_bias)?,
            ];
            *second = joined(program, &parts, 0)?;
        }
        let inflow = pass.inflow(program, biases.as_ref())?;
        let inputs = [&inflow, &pass.weights, &pass.states[0], &inner_bias, &pass.lengths];
        program.emit_all(Gru::new(pass.recurrence, reset), &inputs)
    })
}
