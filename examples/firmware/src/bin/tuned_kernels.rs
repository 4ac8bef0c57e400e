//! The Cortex-M4: the int8 kernels for the DSP instructions give the same bytes as the portable
//! ones, and write no others, for layers of random shapes, scales and alignments.

#![no_std]
#![no_main]

use bytemuck::{cast_slice, cast_slice_mut};
use semihosting::println;
use shapetrie::{
    DType,
    ir::{
        ConvForm, Destination, Dims, Frame, Levels, Operand, Operator, Padding, QuantizedConv,
        QuantizedDense, Rescale, Slide, Sliding,
    },
};

const LAYERS: usize = 3000;
const MAX_FILTERS: usize = 40;
/// What memory holds where no kernel may write.
const UNTOUCHED: i8 = 0x5a;

firmware::entry!(main);

struct Dice(u32);

impl Dice {
    /// From 0 up to `limit`, by Marsaglia's xorshift.
    fn below(&mut self, limit: u32) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0 % limit
    }

    fn count(&mut self, most: u32) -> u32 {
        1 + self.below(most)
    }

    fn level(&mut self) -> i32 {
        self.below(256) as i32 - 128
    }

    fn slide(&mut self) -> Slide {
        let (taps, stride, dilation) = (self.count(4), self.count(3), 1 + self.below(4) / 3);
        Slide { taps, stride, dilation, ..Slide::SINGLE }
    }
}

/// An op, the dims of its input, and its filters: their number, their groups, and the depth of each.
fn layer(dice: &mut Dice) -> (Operator, [i64; 4], [usize; 3]) {
    let levels = match dice.below(3) {
        0 => Levels { zero_point: dice.level(), low: -20, high: 90 },
        _ => Levels::around(dice.level()),
    };
    let form = [ConvForm::Plain, ConvForm::Transposed, ConvForm::Depthwise];
    let Some(&form) = form.get(dice.below(4) as usize) else {
        let (depth, filters) = (dice.count(70), dice.count(MAX_FILTERS as u32));
        let dims = [1, 1, dice.count(8).into(), depth.into()];
        return (
            QuantizedDense { depth, levels }.into(),
            dims,
            [filters as usize, 1, depth as usize],
        );
    };
    let (groups, width, count) = match form {
        ConvForm::Depthwise => (dice.count(21), 1, 1),
        _ => (1 + dice.below(4) / 3, dice.count(13), dice.count(7)),
    };
    let axes = [dice.slide(), dice.slide(), Slide::SINGLE];
    let sliding = Sliding { rank: 2, padding: Padding::Same, axes };
    let (channels, zero_point) = (groups * width, dice.level());
    let most = if form == ConvForm::Transposed { 3 } else { 8 };
    let dims = [dice.count(2), dice.count(most), dice.count(most), channels].map(i64::from);
    let filters =
        [groups * count, groups, axes[0].taps * axes[1].taps * width].map(|it| it as usize);
    (QuantizedConv { sliding, form, channels, groups, zero_point, levels }.into(), dims, filters)
}

/// Clears the lanes past the end of each filter. Those of a pair alternate, word by word.
fn clear_spare_lanes(weights: &mut [i32], [filters, groups, depth]: [usize; 3]) {
    let words = depth.div_ceil(4);
    let mask = (u32::MAX >> (8 * (4 * words - depth))).cast_signed();
    for group in weights.chunks_mut(filters / groups * words) {
        for pair in group.chunks_mut(2 * words) {
            let count = pair.len() / words;
            pair.iter_mut().rev().take(count).for_each(|word| *word &= mask);
        }
    }
}

/// Compares the kernels on one layer, and gives how many results were not at a bound.
fn compare(dice: &mut Dice) -> usize {
    let (operator, dims, sizes @ [filters, _, depth]) = layer(dice);
    let is_depthwise =
        matches!(operator, Operator::QuantizedConv(it) if it.form == ConvForm::Depthwise);
    let shape =
        if is_depthwise { [filters.div_ceil(4), depth] } else { [filters, depth.div_ceil(4)] };
    let weights = &mut [0; 1024][..shape[0] * shape[1]];
    weights.fill_with(|| dice.below(u32::MAX).cast_signed());
    if !is_depthwise {
        clear_spare_lanes(weights, sizes);
    }
    let x = &mut [0; 4096][dice.below(4) as usize..][..dims.iter().product::<i64>() as usize];
    x.fill_with(|| dice.level() as i8);

    // A dead channel has a huge bias and a tiny factor. A power of two makes ties to round.
    let channels = [(); MAX_FILTERS].map(|()| match dice.below(40) {
        0 => (dice.level() << 23, Rescale::new(f64::from(dice.count(99)) * 1e-9)),
        1 => (dice.level(), Rescale::new(f64::from(dice.count(99)) * 0.01)),
        2..10 => (dice.level(), Rescale::new(1. / f64::from(64 << dice.below(4)))),
        _ => (dice.level() << 6, Rescale::new(f64::from(dice.count(999)) * 5e-6)),
    });
    let (bias, rescales) = (channels.map(|it| it.0), channels.map(|it| it.1));
    let factors = if is_depthwise || dice.below(3) > 0 { filters } else { 1 };
    let constants = [shape.map(|dim| dim as i64), [filters as i64, 0], [factors as i64, 2]];
    let inputs = &[
        Operand::of(&dims, x),
        Operand::of(&constants[0], weights),
        Operand::of(&constants[1][..1], &bias[..filters]),
        Operand::of::<i32>(&constants[2], cast_slice(&rescales[..factors])),
    ];

    let (mut dims, start) = (Dims::new(), 4 + dice.below(4) as usize);
    operator.infer(inputs, 0, &mut dims).unwrap();
    let kernel = operator.kernel(&[DType::I8]).unwrap();
    let scratch_len = kernel.scratch(operator.parameters(), inputs).unwrap();
    let end = start + dims.iter().product::<i64>() as usize;
    let [tuned, portable] = [true, false].map(|is_tuned| {
        let (mut y, mut room) = ([UNTOUCHED; 4096], [0_u64; 256]);
        let (scratch, beyond) = cast_slice_mut(&mut room).split_at_mut(scratch_len);
        let frame =
            Frame { inputs, outputs: &mut [Destination::of(&dims, &mut y[start..end])], scratch };
        let outcome = match operator {
            Operator::QuantizedConv(it) if !is_tuned => it.run_portable(frame),
            Operator::QuantizedDense(it) if !is_tuned => it.run_portable(frame),
            _ => kernel.run(operator.parameters(), frame),
        };
        assert!(
            outcome.is_ok() && beyond.iter().all(|&byte| byte == 0),
            "{operator:?} to {dims:?}"
        );
        y
    });
    assert!(tuned == portable, "the kernels differ for {operator:?} to {dims:?}");
    tuned[start..end].iter().filter(|level| (-19..90).contains(*level)).count()
}

fn main() {
    let mut dice = Dice(1);
    let unsaturated: usize = (0..LAYERS).map(|_| compare(&mut dice)).sum();
    assert!(unsaturated > 20 * LAYERS, "most results are at a bound, which proves little");
    println!("the tuned and the portable kernels agree on {LAYERS} layers");
}
