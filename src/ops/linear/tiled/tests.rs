//! Every tile size on every instruction set that this processor has, against the portable kernel.

use alloc::{vec, vec::Vec};

use pulp::Arch;

use super::Tiled;
use crate::{
    NdArray,
    ops::{
        Program, Target, Tensor,
        linear::{Finish, Operand, Shared, portable::Portable},
        math::Number,
        program::{Activation, Setting},
    },
};

fn instruction_sets() -> Vec<Arch> {
    let between = core::cfg_select! {
        any(target_arch = "x86", target_arch = "x86_64") => pulp::x86::V3::try_new().map(Arch::V3),
        _ => None,
    };
    [Arch::Scalar, Arch::new()].into_iter().chain(between).collect()
}

/// Small whole numbers, whose sums are exact in any order.
fn drawn<T: Number>(rng: &mut fastrand::Rng, dims: &[i64]) -> NdArray {
    let values = (0..dims.iter().product()).map(|_| rng.i32(-8..=8)).collect();
    NdArray::from_vec(dims, values).unwrap().cast(T::DTYPE).unwrap()
}

fn operand<T: Number>(array: &NdArray) -> Operand<'_, T> {
    Operand::of(array.source()).unwrap()
}

fn check<T: Number>(rows: i64, columns: i64, activation: Option<Activation>) {
    let rng = &mut fastrand::Rng::with_seed((rows * 1000 + columns) as u64);
    let (batch, shared) = (rng.i64(1..=2), Shared { batch: 1, depth: 3 });
    // The depth's axes do not merge on the left, and do on the right.
    let left = drawn::<T>(rng, &[batch, 2, 2, 3, rows]).permute(&[0, 4, 3, 2, 1]).unwrap();
    let right = drawn::<T>(rng, &[batch, 3, 2, 2, columns]);
    let biases = [(); 2].map(|()| drawn::<T>(rng, &[columns]));
    let biases = biases.each_ref().map(|bias| bias.as_slice::<T>().ok().filter(|_| rng.bool()));
    let end = Finish { biases, activation };
    let [left_tensor, right_tensor] = [&left, &right].map(|it| Tensor::from(it.clone()));

    let mut expected = vec![T::HIGHEST; (batch * rows * columns) as usize];
    let portable = Portable::new(left_tensor.window(), right_tensor.window(), shared);
    portable.run([operand(&left), operand(&right)], &mut expected, &end);
    for arch in instruction_sets() {
        let setting = Setting { target: Target::Host, byte_limit: usize::MAX, derived: None };
        let program = &mut Program::planning(setting);
        let (tiled, packed) =
            Tiled::for_arch(arch, program, left_tensor.window(), &right_tensor, shared).unwrap();
        let mut found = vec![T::LOWEST; expected.len()];
        tiled.run([operand(&left), operand(&packed.to_array().unwrap())], &mut found, &end);
        assert_eq!(found, expected, "{batch} x {rows} x {columns} on {arch:?}");
    }
}

#[test]
fn tiles_agree_with_plain_loops() {
    let clamp = Activation::Clamp { low: -20., high: 30. };
    let halve = Activation::InPlace(|run| run.iter_mut().for_each(|it| *it /= 2.));
    for rows in (1..=8).chain([11, 13, 101]) {
        for columns in [1, 2, 7, 8, 16, 17, 32, 40, 48, 50, 64, 65, 96, 130] {
            check::<f64>(rows, columns, None);
            for activation in [None, Some(clamp), Some(halve)] {
                check::<f32>(rows, columns, activation);
            }
        }
    }
}
