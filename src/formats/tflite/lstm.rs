//! UNIDIRECTIONAL_SEQUENCE_LSTM. Its gates are in the order input, forget, cell, output.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{
    call::Call,
    filters::{fold_bias, is_symmetric, product_rescale},
    problem::{Result, invalid},
    schema::{LstmOptions, options},
    tensor::Tensor,
};
use crate::{
    DType, NdArray,
    formats::packing::{Layout, pack_filters},
    graph::{State, Stored, VarId, Variable, VariableKind},
    ir::{
        Clamp, Concat, Lstm, LstmScales, Product, Quantization, QuantizedLstm, Rescale, Transpose,
    },
};

// The places of the inputs.
const FORWARD: Range<usize> = 1..5;
const RECURRENT: Range<usize> = 5..9;
const BIASES: Range<usize> = 12..16;
const HIDDEN: usize = 18;
const CELL: usize = 19;
const EXTRAS: [(Range<usize>, &str); 3] =
    [(9..12, "peepholes"), (16..18, "a projection"), (20..24, "layer normalisation")];

/// The code of the only activation that is supported.
const TANH: i8 = 4;

/// What both the float and the int8 op are made from.
struct Settings {
    time_axis: u32,
    /// 0 if there is none.
    cell_clip: f32,
    units: usize,
    depth: usize,
    /// The input, the hidden state and the cell.
    values: [VarId; 3],
}

pub fn lstm(call: &mut Call) -> Result<()> {
    let it = call.required_options::<LstmOptions>(options::LSTM)?;
    let has = |places: &Range<usize>| places.clone().any(|place| call.optional(place).is_some());
    if let Some((_, extra)) = EXTRAS.iter().find(|(places, _)| has(places)) {
        return Err(call.with(extra));
    } else if call.optional(FORWARD.start).is_none() {
        return Err(call.with("coupled input and forget gates"));
    } else if it.activation() != Some(TANH) {
        return Err(call.with("an activation other than TANH"));
    } else if it.is_diagonal().is_some_and(|flag| flag != 0) {
        return Err(call.with("diagonal recurrent weights"));
    }
    let is_int8 = call.is_int8((0..RECURRENT.end).chain([HIDDEN]))?;
    let (hidden, cell) = (call.input(HIDDEN)?, call.input(CELL)?);
    if cell.dtype != if is_int8 { DType::I16 } else { DType::F32 } {
        return Err(call.other_types());
    }

    let [units, depth] = call.input(FORWARD.start)?.sizes()?;
    for (forward, recurrent) in FORWARD.zip(RECURRENT) {
        if [call.input(forward)?.sizes()?, call.input(recurrent)?.sizes()?]
            != [[units, depth], [units; 2]]
        {
            return Err(invalid("the weights of its gates differ in size"));
        }
    }
    let settings = Settings {
        time_axis: it.is_time_major().is_none_or(|flag| flag == 0).into(),
        cell_clip: it.cell_clip().unwrap_or(0.).max(0.),
        units,
        depth,
        values: [call.value(0)?, state(call, hidden, units)?, state(call, cell, units)?],
    };
    let [output, last @ ..] = if is_int8 { int8(call, &settings) } else { float(call, &settings) }?;
    for (&variable, next) in settings.values[1..].iter().zip(last) {
        call.assembly.model.variables.push(Variable::new(next, "", VariableKind::Computed));
        call.assembly.model.states.push(State { variable, next });
    }
    call.set(call.output()?, output)
}

/// Adds the constant that a state is reset to, as `[batch, units]`.
fn state(call: &mut Call, tensor: &Tensor, units: usize) -> Result<VarId> {
    let len = tensor.dims.iter().fold(1_usize, |len, &dim| len.saturating_mul(dim as usize));
    if !tensor.is_variable || len % units != 0 {
        return Err(invalid("its states must be variables, with a row for each sequence"));
    }
    call.assembly.spend(len.saturating_mul(tensor.dtype.size()))?;
    let dims = vec![(len / units) as i64, units as i64];
    let zeros = match tensor.dtype {
        DType::I8 => NdArray::from_slice(&dims, &vec![tensor.levels()?.zero_point as i8; len])?,
        dtype => NdArray::zeros(dtype, &dims)?,
    };
    let id = call.assembly.fresh_id();
    let variable = call.assembly.declare(tensor, id, VariableKind::Constant)?;
    (variable.dims, variable.value) = (Some(dims), Some(Stored::Array(zeros)));
    Ok(id)
}

/// The four gates' inputs at these places, one after another.
fn joined(call: &mut Call, places: Range<usize>) -> Result<VarId> {
    let parts = places.map(|place| call.value(place)).collect::<Result<Vec<_>>>()?;
    Ok(call.node(Concat { axis: 0 }, &parts))
}

fn float(call: &mut Call, settings: &Settings) -> Result<[VarId; 3]> {
    let &Settings { time_axis, cell_clip, values: [x, first_hidden, first_cell], .. } = settings;
    call.dtype(BIASES, &[DType::F32])?;
    let [forward, recurrent] = [joined(call, FORWARD)?, joined(call, RECURRENT)?]
        .map(|weights| call.node(Transpose::new([1, 0]), &[weights]));
    // The typed op has time as its first axis.
    let turn = |call: &mut Call, sequence| match time_axis {
        0 => sequence,
        _ => call.node(Transpose::new([1, 0, 2]), &[sequence]),
    };
    let inputs = [turn(call, x), forward, joined(call, BIASES)?];
    let inflow = call.node(Product { batch: 0, depth: 1, clamp: Clamp::NONE }, &inputs);
    let cell_clip = if cell_clip > 0. { cell_clip.into() } else { f64::INFINITY };
    let inputs = [inflow, recurrent, first_hidden, first_cell];
    let all = call.node(Lstm { cell_clip, ..Lstm::USUAL }, &inputs);
    Ok([turn(call, all), VarId::new(all.node, 1), VarId::new(all.node, 2)])
}

/// The four gates' packed weights, their biases and their factors, for inputs of this quantisation.
fn gates(
    call: &mut Call,
    (places, biases): (Range<usize>, Option<Range<usize>>),
    from: Quantization,
    units: usize,
) -> Result<(VarId, Vec<i32>, [Rescale; 4])> {
    let (mut words, mut bias, mut rescales) = (Vec::new(), Vec::new(), [Rescale::new(1.); 4]);
    for (gate, place) in places.enumerate() {
        let weights = call.input(place)?;
        if !is_symmetric(weights) || weights.quantization.len() > 1 {
            return Err(call.with("weights that have a zero point or a scale for each channel"));
        }
        rescales[gate] = product_rescale(from, weights.levels()?, 1. / 4096.);
        let (_, packed, sums) =
            pack_filters(call.elements(place)?, units, Layout::Rows { groups: 1 });
        words.extend(packed);
        bias.extend(fold_bias(
            call,
            biases.as_ref().map(|it| it.start + gate),
            &sums,
            from.zero_point,
        )?);
    }
    let dims = [4, units, words.len() / (4 * units)].map(|dim| dim as i64);
    Ok((call.constant(&dims, &words)?, bias, rescales))
}

fn int8(call: &mut Call, settings: &Settings) -> Result<[VarId; 3]> {
    let &Settings { time_axis, cell_clip, units, depth, values: [x, first_hidden, first_cell] } =
        settings;
    let (from, hidden) = (call.input(0)?.levels()?, call.input(HIDDEN)?.levels()?);
    let cell_scale = f64::from(call.input(CELL)?.levels()?.scale);
    let (forward_weights, forward_bias, input) = gates(call, (FORWARD, Some(BIASES)), from, units)?;
    let (recurrent_weights, recurrent_bias, recurrent) =
        gates(call, (RECURRENT, None), hidden, units)?;
    let bias_dims = [4, units as i64];
    let forward_bias = call.constant(&bias_dims, &forward_bias)?;
    let mut inputs =
        vec![x, first_hidden, first_cell, forward_weights, forward_bias, recurrent_weights];
    if hidden.zero_point != 0 {
        inputs.push(call.constant(&bias_dims, &recurrent_bias)?);
    }

    let gate_scale = 1. / 32768.;
    let clip = i32::from((f64::from(cell_clip) / cell_scale) as i16);
    let (cell_low, cell_high) = if cell_clip > 0. { (-clip, clip) } else { (i32::MIN, i32::MAX) };
    let scales = LstmScales {
        input,
        recurrent,
        kept: Rescale::new(gate_scale),
        added: Rescale::new(gate_scale * gate_scale / cell_scale),
        hidden: Rescale::new(gate_scale * gate_scale / f64::from(hidden.scale)),
        zero_point: hidden.zero_point,
        cell_exponent: libm::round(libm::log2(cell_scale)) as i32,
        cell_low,
        cell_high,
    };
    let node = call.node(QuantizedLstm { depth: depth as u32, time_axis, scales }, &inputs).node;
    Ok([0, 1, 2].map(|index| VarId::new(node, index)))
}
