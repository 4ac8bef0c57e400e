//! The Cortex-M4: the `f32` products, whose loops are in assembly, give the sums of the portable
//! `i32` ones and write nothing else. The factors are small integers, so every sum is exact.

#![no_std]
#![no_main]

use bytemuck::{Pod, cast_slice_mut};
use semihosting::println;
use shapetrie::ir::{
    Clamp, Conv, Destination, Dims, Element, Frame, Operand, Operator, Padding, Product, Slide,
    Sliding,
};

/// What memory holds where no kernel may write.
const UNTOUCHED: i32 = 77_777;
const MAX_RESULTS: usize = 512;

firmware::entry!(main);

/// The result, amid untouched elements, for inputs of these dims.
fn run<T: Element + Pod>(operator: Operator, dims: &[&[i64]]) -> [i32; MAX_RESULTS] {
    let mut factors = [T::default(); 12_000];
    let mut rest = &mut factors[..];
    let (mut inputs, mut state) = ([Operand::of::<T>(&[], &[]); 3], 1_u32);
    for (input, dims) in inputs.iter_mut().zip(dims) {
        let own = rest.split_off_mut(..dims.iter().product::<i64>() as usize).unwrap();
        own.fill_with(|| {
            state = state.wrapping_mul(747_796_405).wrapping_add(1);
            (state.cast_signed() >> 28).cast()
        });
        *input = Operand::of(dims, own);
    }
    let (inputs, mut dims) = (&inputs[..dims.len()], Dims::new());
    operator.infer(inputs, 0, &mut dims).unwrap();
    let (kernel, parameters) = (operator.kernel(&[T::DTYPE]).unwrap(), operator.parameters());
    let (mut y, mut room) = ([UNTOUCHED.cast::<T>(); MAX_RESULTS], [0_u64; 4096]);
    let scratch = &mut cast_slice_mut(&mut room)[..kernel.scratch(parameters, inputs).unwrap()];
    let own = &mut y[8..][..dims.iter().product::<i64>() as usize];
    let outputs = &mut [Destination::of(&dims, own)];
    kernel.run(parameters, Frame { inputs, outputs, scratch }).unwrap();
    y.map(T::cast)
}

/// Compares the two dtypes, with the bias and without it.
fn compare(operator: Operator, dims: [&[i64]; 3]) {
    for dims in [&dims[..], &dims[..2]] {
        let is_same = run::<f32>(operator, dims) == run::<i32>(operator, dims);
        assert!(is_same, "the kernels differ for {operator:?} on {dims:?}");
    }
}

fn main() {
    // These reach each kind of tile, each remainder of its unrolled loop, and a depth in pieces.
    for rows in [1, 4, 9] {
        for columns in [1, 2, 3, 4, 5, 7, 8, 13] {
            for depth in [1, 2, 3, 4, 7, 9, 515] {
                compare(Product::MATRICES.into(), [&[rows, depth], &[depth, columns], &[columns]]);
            }
        }
    }
    for padding in [Padding::Given, Padding::Same] {
        for (stride, dilation, groups) in [(1, 1, 1), (2, 1, 2), (1, 2, 1)] {
            let slide = Slide { taps: 3, stride, dilation, ..Slide::SINGLE };
            let sliding = Sliding { rank: 2, padding, axes: [slide, slide, Slide::SINGLE] };
            let (op, count) = (Conv { sliding, groups, clamp: Clamp::NONE }, i64::from(groups));
            for (channels, filters) in [(1, 2), (3, 5), (60, 9)] {
                let (x, bias) = ([1, 5, 7, channels * count], [filters * count]);
                if groups == 1 || channels < 60 {
                    compare(op.into(), [&x, &[3, 3, channels, bias[0]], &bias]);
                }
            }
        }
    }
    println!("the float kernels agree with the portable ones");
}
