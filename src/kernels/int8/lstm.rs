//! An LSTM with int8 inputs and weights, and a 16-bit cell.

use bytemuck::{Pod, Zeroable};

use super::{Levels, Rescale, filters::stretch, products::products};

/// The logistic function at multiples of 1/24, in steps of 2^-16. The values are TensorFlow Lite's,
/// some of which are a step high so that the chords between them fit the curve better.
const LOGISTIC: [u16; 256] = [
    32768, 33451, 34133, 34813, 35493, 36169, 36843, 37513, 38180, 38841, 39498, 40149, 40794,
    41432, 42064, 42688, 43304, 43912, 44511, 45102, 45683, 46255, 46817, 47369, 47911, 48443,
    48964, 49475, 49975, 50464, 50942, 51409, 51865, 52311, 52745, 53169, 53581, 53983, 54374,
    54755, 55125, 55485, 55834, 56174, 56503, 56823, 57133, 57433, 57724, 58007, 58280, 58544,
    58800, 59048, 59288, 59519, 59743, 59959, 60168, 60370, 60565, 60753, 60935, 61110, 61279,
    61441, 61599, 61750, 61896, 62036, 62172, 62302, 62428, 62549, 62666, 62778, 62886, 62990,
    63090, 63186, 63279, 63368, 63454, 63536, 63615, 63691, 63765, 63835, 63903, 63968, 64030,
    64090, 64148, 64204, 64257, 64308, 64357, 64405, 64450, 64494, 64536, 64576, 64614, 64652,
    64687, 64721, 64754, 64786, 64816, 64845, 64873, 64900, 64926, 64950, 64974, 64997, 65019,
    65039, 65060, 65079, 65097, 65115, 65132, 65149, 65164, 65179, 65194, 65208, 65221, 65234,
    65246, 65258, 65269, 65280, 65291, 65301, 65310, 65319, 65328, 65337, 65345, 65352, 65360,
    65367, 65374, 65381, 65387, 65393, 65399, 65404, 65410, 65415, 65420, 65425, 65429, 65433,
    65438, 65442, 65445, 65449, 65453, 65456, 65459, 65462, 65465, 65468, 65471, 65474, 65476,
    65479, 65481, 65483, 65485, 65488, 65489, 65491, 65493, 65495, 65497, 65498, 65500, 65501,
    65503, 65504, 65505, 65507, 65508, 65509, 65510, 65511, 65512, 65513, 65514, 65515, 65516,
    65517, 65517, 65518, 65519, 65520, 65520, 65521, 65522, 65522, 65523, 65523, 65524, 65524,
    65525, 65525, 65526, 65526, 65526, 65527, 65527, 65528, 65528, 65528, 65529, 65529, 65529,
    65529, 65530, 65530, 65530, 65530, 65531, 65531, 65531, 65531, 65531, 65532, 65532, 65532,
    65532, 65532, 65532, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65534, 65534,
    65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65535,
];

/// The curve at `x / (24 * 2^bits)`, in steps of `2^-(16 + bits)`, or nothing past the table's end.
#[inline(always)]
fn interpolate(x: u32, bits: u32) -> Option<i32> {
    let &[from, to] = LOGISTIC.get((x >> bits) as usize..)?.first_chunk()?;
    let (from, to) = (i32::from(from), i32::from(to));
    Some((from << bits) + (x & ((1 << bits) - 1)) as i32 * (to - from))
}

/// The logistic function in steps of 2^-15, of `x` in steps of 2^-12.
fn logistic(x: i32) -> i32 {
    let upper = interpolate(3 * x.unsigned_abs(), 9).unwrap_or(0x7fff << 10);
    (if x >= 0 { upper } else { (1 << 25) - 1 - upper } + (1 << 9)) >> 10
}

/// The hyperbolic tangent in steps of 2^-15, of `x` in steps of `2^exponent`.
fn tanh(x: i32, exponent: i32) -> i32 {
    let x = match exponent.saturating_add(12).clamp(-30, 12) {
        left @ 0.. => (3 * x) << left,
        right => (3 * x + (1 << (-right - 1))) >> -right,
    };
    let upper = interpolate(x.unsigned_abs(), 8).unwrap_or(0xffff << 8) - (1 << 23);
    (if x >= 0 { upper } else { -upper - 1 } + (1 << 7)) >> 8
}

fn saturate(x: i32) -> i32 {
    x.clamp(i16::MIN.into(), i16::MAX.into())
}

/// The scales of an LSTM. Its gates are in the order input, forget, cell, output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct LstmScales {
    /// For each gate, from the sum over the input to steps of 2^-12.
    pub input: [Rescale; 4],
    /// The same for the sum over the hidden state.
    pub recurrent: [Rescale; 4],
    /// From the forget gate times the cell, to the cell.
    pub kept: Rescale,
    /// From the input gate times the cell gate, to the cell.
    pub added: Rescale,
    /// From the output gate times the cell's tangent, to the hidden state.
    pub hidden: Rescale,
    /// The hidden state's zero point.
    pub zero_point: i32,
    /// The cell's steps are 2 to this power.
    pub cell_exponent: i32,
    /// The least level of the cell.
    pub cell_low: i32,
    /// The greatest.
    pub cell_high: i32,
}

/// The four gates' filters over the input, or over the hidden state. Each gate's are packed apart.
#[derive(Clone, Copy, Debug)]
pub struct Gates<'a> {
    /// The packed weights.
    pub weights: &'a [i32],
    /// The biases, less what the zero point adds. If they are all 0 there need be none.
    pub bias: &'a [i32],
}

/// The words of scratch that [`lstm_step`] needs.
pub fn lstm_scratch(inputs: usize, units: usize) -> usize {
    units.saturating_mul(3).saturating_add(inputs.max(units).div_ceil(4))
}

/// Takes `hidden` and `cell` one step on.
pub fn lstm_step(
    scales: &LstmScales,
    [over_input, over_hidden]: &[Gates; 2],
    input: &[i8],
    (hidden, cell): (&mut [i8], &mut [i16]),
    scratch: &mut [i32],
) -> Option<()> {
    let units = hidden.len();
    let (sums, scratch) = scratch.split_at_mut_checked(units)?;
    let (gates, room) = scratch.split_at_mut_checked(2 * units)?;
    let gates = bytemuck::cast_slice_mut::<i32, i16>(gates).as_chunks_mut::<4>().0;
    gates.fill([0; 4]);
    let halves = [(input, over_input, &scales.input), (hidden, over_hidden, &scales.recurrent)];
    for (row, filters, rescales) in halves {
        let row = stretch(row, (0, row.len()), bytemuck::cast_slice_mut(room))?;
        for (gate, rescale) in rescales.iter().enumerate() {
            products::<true>(row, filters.weights.get(gate * units * row.len()..)?, sums)?;
            let mut bias = filters.bias.get(gate * units..).unwrap_or_default().iter();
            for (sum, unit) in sums.iter().zip(&mut *gates) {
                let part = saturate(rescale.apply(sum.wrapping_add(*bias.next().unwrap_or(&0))));
                let level = unit.get_mut(gate)?;
                *level = level.saturating_add(part as i16);
            }
        }
    }
    for ((hidden, cell), gates) in hidden.iter_mut().zip(cell).zip(gates) {
        let [input, forget, candidate, output] = gates.map(i32::from);
        let kept = saturate(scales.kept.apply(logistic(forget) * i32::from(*cell)));
        let added = saturate(scales.added.apply(logistic(input) * tanh(candidate, -12)));
        *cell = saturate(kept + added).max(scales.cell_low).min(scales.cell_high) as i16;
        let product = logistic(output) * tanh((*cell).into(), scales.cell_exponent);
        *hidden = Levels::around(scales.zero_point).at(scales.hidden.apply(product));
    }
    Some(())
}
