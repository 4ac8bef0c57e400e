//! Every tile size on every instruction set that this processor has, against the portable kernel.

use alloc::{vec, vec::Vec};

use pulp::Arch;

use super::Tiled;
use crate::{
    NdArray,
    ir::Product,
    kernels::product::{Factor, Loops},
    kernels::{Number, vector::instruction_sets},
    ops::{
        Program, Target, Tensor,
        program::{Activation, Setting},
        typed::Finish,
    },
};

/// Small whole numbers, whose sums are exact in any order.
fn drawn<T: Number>(rng: &mut fastrand::Rng, dims: &[i64]) -> NdArray {
    let values = (0..dims.iter().product()).map(|_| rng.i32(-8..=8)).collect();
    NdArray::from_vec(dims, values).unwrap().cast(T::DTYPE).unwrap()
}

fn operand<T: Number>(array: &NdArray) -> Factor<'_, T> {
    Factor::of(array.source()).unwrap()
}

fn check<T: Number>(rows: i64, columns: i64, activation: Option<Activation>) {
    let rng = &mut fastrand::Rng::with_seed((rows * 1000 + columns) as u64);
    let (batch, op) = (rng.i64(1..=2), Product { batch: 1, depth: 3, ..Product::MATRICES });
    // The depth's axes do not merge on the left, and do on the right.
    let left = drawn::<T>(rng, &[batch, 2, 2, 3, rows]).permute(&[0, 4, 3, 2, 1]).unwrap();
    let right = drawn::<T>(rng, &[batch, 3, 2, 2, columns]);
    let biases = [(); 2].map(|()| drawn::<T>(rng, &[columns]));
    let biases = biases.each_ref().map(|bias| bias.as_slice::<T>().ok().filter(|_| rng.bool()));
    let end = Finish { biases, activation };
    let [left_tensor, right_tensor] = [&left, &right].map(|it| Tensor::from(it.clone()));

    let mut expected = vec![T::HIGHEST; (batch * rows * columns) as usize];
    let portable = Loops::over(left_tensor.window(), right_tensor.window(), op);
    portable.run([operand(&left), operand(&right)], &mut expected, &end);
    for arch in instruction_sets() {
        let found = tiled_product(arch, [&left, &right], op, &end, expected.len());
        assert_eq!(found, expected, "{batch} x {rows} x {columns} on {arch:?}");
    }
}

fn prepared(arch: Arch, operands: [&NdArray; 2], op: Product) -> (Tiled, NdArray) {
    let [left, right] = operands.map(|it| Tensor::from(it.clone()));
    let setting = Setting { target: Target::Host, byte_limit: usize::MAX, derived: None };
    let program = &mut Program::planning(setting);
    let (tiled, packed) = Tiled::for_arch(arch, program, left.window(), &right, op).unwrap();
    (tiled, packed.to_array().unwrap())
}

fn tiled_product<T: Number>(
    arch: Arch,
    operands: [&NdArray; 2],
    op: Product,
    end: &Finish<'_, T>,
    len: usize,
) -> Vec<T> {
    let ((tiled, packed), mut found) = (prepared(arch, operands, op), vec![T::LOWEST; len]);
    tiled.run([operand(operands[0]), operand(&packed)], &mut found, end);
    found
}

#[test]
fn tiles_agree_with_plain_loops() {
    let clamp = Activation::Clamp { low: -20., high: 30. };
    let halve = Activation::InPlace(|run| run.iter_mut().for_each(|it| *it /= 2.));
    for rows in (1..=8).chain([11, 13, 97, 101]) {
        for columns in [1, 2, 7, 8, 16, 17, 32, 40, 48, 50, 64, 65, 96, 130, 256, 300] {
            check::<f64>(rows, columns, None);
            for activation in [None, Some(clamp), Some(halve), Some(Activation::Scale(0.25))] {
                check::<f32>(rows, columns, activation);
            }
        }
    }
}

#[test]
fn transposed_right_operands_are_packed() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for (depth, columns) in [(1, 5), (7, 3), (7, 4), (32, 7), (5, 66), (9, 131)] {
        let (left, turned) = (drawn::<f32>(rng, &[3, depth]), drawn::<f32>(rng, &[columns, depth]));
        let rows = |it: &'_ NdArray| -> Vec<Vec<f32>> {
            it.as_slice().unwrap().chunks(depth as usize).map(Vec::from).collect()
        };
        let mut expected = Vec::<f32>::new();
        for row in rows(&left) {
            let dot = |column: Vec<f32>| row.iter().zip(column).map(|(a, b)| a * b).sum::<f32>();
            expected.extend(rows(&turned).into_iter().map(dot));
        }
        let operands = [&left, &turned.permute(&[1, 0]).unwrap()];
        for arch in instruction_sets() {
            let (end, len) = (&Finish::NOTHING, expected.len());
            let found = tiled_product::<f32>(arch, operands, Product::MATRICES, end, len);
            assert_eq!(found, expected, "{depth} x {columns} on {arch:?}");
        }
    }
}

#[test]
fn a_clamp_keeps_nan() {
    let left = NdArray::from_slice(&[3, 1], &[f32::NAN, f32::INFINITY, -1.]).unwrap();
    let right = NdArray::from_slice(&[1, 2], &[1_f32; 2]).unwrap();
    let activation = Some(Activation::Clamp { low: 0., high: 6. });
    for arch in instruction_sets() {
        let end = Finish { activation, ..Finish::NOTHING };
        let found = tiled_product::<f32>(arch, [&left, &right], Product::MATRICES, &end, 6);
        assert!(found[..2].iter().all(|it| it.is_nan()), "{found:?} on {arch:?}");
        assert_eq!(found[2..], [6., 6., 0., 0.], "{arch:?}");
    }
}

/// Multiplies with the last element of one operand's memory missing.
fn run_short_of_memory(side: usize) {
    let rng = &mut fastrand::Rng::with_seed(1);
    let (left, right) = (drawn::<f32>(rng, &[7, 5]), drawn::<f32>(rng, &[5, 32]));
    let (tiled, packed) = prepared(Arch::new(), [&left, &right], Product::MATRICES);
    let mut operands = [operand::<f32>(&left), operand(&packed)];
    operands[side].memory.split_off_last();
    tiled.run(operands, &mut [0.; 7 * 32], &Finish::NOTHING);
}

#[test]
#[should_panic = "a row leaves its memory"]
fn a_short_left_operand_is_never_read() {
    run_short_of_memory(0);
}

#[test]
#[should_panic = "the panel leaves its memory"]
fn a_short_right_operand_is_never_read() {
    run_short_of_memory(1);
}
