//! Whatever the strides, the element size and the number of threads, an operation gives what a
//! loop over indices gives, and writes nothing but its own elements.

use std::{collections::HashSet, sync::Mutex};

use fastrand::Rng;
use shapetrie::{
    DType, NdArray, Order,
    array::{Element, Thresholds, View, bf16, f16},
};

use crate::model::{GAP, Model, for_seeds, indices, narrowed, random_dims};

/// Runs `test` on a pool of so many threads, splitting all work that can be split.
fn on_threads<R: Send>(threads: usize, test: impl FnOnce() -> R + Send) -> R {
    Thresholds::set_elements(1);
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(test)
}

macro_rules! for_each_size {
    ($property:ident) => {
        for threads in [1, 5] {
            on_threads(threads, || {
                for_seeds(500, |rng| {
                    let typed =
                        [$property::<u8>, $property::<f16>, $property::<f32>, $property::<i64>];
                    typed[rng.usize(0..4)](rng);
                });
            });
        }
    };
}

/// Checks a target that was written in place.
#[track_caller]
fn assert_written<T: Element>(target: &NdArray, expected: &Model) {
    assert_eq!(&Model::of::<T>(target), expected, "{}", target.shape());
    let len = target.buffer().len() / size_of::<T>();
    let whole = shapetrie::ShapeBuf::vector(T::DTYPE, len as i64).unwrap();
    let whole = View::from_bytes(&whole, target.buffer(), 0).unwrap();
    let gaps = whole.iter::<T>().unwrap().filter(|value| value.cast::<i64>() == GAP);
    assert_eq!(gaps.count(), len - target.len(), "a gap was written: {}", target.shape());
}

/// A model, and a real array of it.
fn operand<T: Element>(rng: &mut Rng, dims: &[i64]) -> (Model, NdArray) {
    let model = Model::random(rng, dims);
    let array = model.scattered::<T>(rng);
    (model, array)
}

fn broadcast_operand<T: Element>(rng: &mut Rng, dims: &[i64]) -> (Model, NdArray) {
    let dims = narrowed(rng, dims);
    operand::<T>(rng, &dims)
}

#[test]
fn copies_match_a_loop() {
    fn property<T: Element>(rng: &mut Rng) {
        let dims = random_dims(rng);
        let (model, array) = operand::<T>(rng, &dims);
        for order in [Order::RowMajor, Order::ColumnMajor] {
            let copy = array.to_contiguous(order).unwrap();
            assert!(copy.is_contiguous(order));
            assert_eq!(Model::of::<T>(&copy), model);
        }
        assert_eq!(Model::of::<i16>(&array.cast(DType::I16).unwrap()), model);
        let values: Vec<T> = model.values.iter().map(|value| value.cast()).collect();
        assert_eq!(array.to_vec::<T>().unwrap(), values);
        assert!(array.iter::<T>().unwrap().eq(values));
    }
    for_each_size!(property);
}

#[test]
fn assignment_broadcasts_and_converts() {
    fn property<T: Element>(rng: &mut Rng) {
        let dims = random_dims(rng);
        let (_, mut target) = operand::<T>(rng, &dims);
        for source in [broadcast_operand::<T>, broadcast_operand::<f64>, broadcast_operand::<i8>] {
            let (model, source) = source(rng, &dims);
            target.assign(&source).unwrap();
            assert_written::<T>(&target, &Model::from_fn(&dims, |index| model.at(index)));
        }
        target.fill(7_u16).unwrap();
        assert_written::<T>(&target, &Model::from_fn(&dims, |_| 7));
    }
    for_each_size!(property);
}

#[test]
fn addition_matches_a_loop() {
    fn property<T: Element>(rng: &mut Rng) {
        let dims = random_dims(rng);
        let (left, a) = broadcast_operand::<T>(rng, &dims);
        let (right, b) = broadcast_operand::<T>(rng, &dims);
        let sum = |dims: &[i64]| Model::from_fn(dims, |index| left.at(index) + right.at(index));

        let (before, mut target) = operand::<T>(rng, &dims);
        target.add_assign(&a).unwrap();
        assert_written::<T>(&target, &Model::from_fn(&dims, |at| before.at(at) + left.at(at)));
        a.add_into(&b, &mut target).unwrap();
        assert_written::<T>(&target, &sum(&dims));

        let dim = |model: &Model, back| *model.dims.iter().nth_back(back).unwrap_or(&1);
        let joined = (0..a.rank().max(b.rank())).rev().map(|back| match dim(&left, back) {
            1 => dim(&right, back),
            dim => dim,
        });
        assert_eq!(Model::of::<T>(&a.add(&b).unwrap()), sum(&joined.collect::<Vec<_>>()));
    }
    for_each_size!(property);
}

#[test]
fn closures_see_each_element_with_its_partner() {
    fn property<T: Element>(rng: &mut Rng) {
        let dims = random_dims(rng);
        let (left, mut a) = operand::<T>(rng, &dims);
        let (right, b) = broadcast_operand::<u16>(rng, &dims);
        let mapped = a.map(|a: T| -a.cast::<i32>()).unwrap();
        assert_eq!(Model::of::<i32>(&mapped), Model::from_fn(&dims, |at| -left.at(at)));
        let zipped = a.zip_map(&b, |a: T, b: u16| a.cast::<f64>() - f64::from(b)).unwrap();
        assert_eq!(
            Model::of::<f64>(&zipped),
            Model::from_fn(&dims, |at| left.at(at) - right.at(at))
        );
        a.zip_assign(&b, |a: T, b: u16| (a.cast::<u16>() / 2 + b).cast()).unwrap();
        assert_written::<T>(&a, &Model::from_fn(&dims, |at| left.at(at) / 2 + right.at(at)));
    }
    for_each_size!(property);
}

#[test]
fn indexed_fills_visit_each_place_once() {
    fn property<T: Element>(rng: &mut Rng) {
        let dims = random_dims(rng);
        let (mut model, mut array) = operand::<T>(rng, &dims);
        let add_place = |first: u64, run: &mut [T]| {
            for (place, element) in (first..).zip(run) {
                *element = (element.cast::<u64>() + place % 61).cast();
            }
        };
        array.fill_indexed(add_place).unwrap();
        model.values.iter_mut().zip(0..).for_each(|(value, place)| *value += place % 61);
        assert_written::<T>(&array, &model);
    }
    for_each_size!(property);
}

#[test]
fn sums_match_a_loop() {
    fn property<T: Element>(rng: &mut Rng) {
        let dims = random_dims(rng);
        let (model, array) = broadcast_operand::<T>(rng, &dims);
        let array = array.broadcast(&dims).unwrap();
        let axes: Vec<i64> = (0..dims.len() as i64).filter(|_| rng.u8(0..3) == 0).collect();
        let kept = |all: &[i64]| -> Vec<i64> {
            (0..).zip(all).filter(|(axis, _)| !axes.contains(axis)).map(|(_, &it)| it).collect()
        };
        let mut totals = std::collections::HashMap::<_, i64>::new();
        indices(&dims)
            .for_each(|index| *totals.entry(kept(&index)).or_default() += model.at(&index));
        let total = |index: &[i64]| totals.get(index).unwrap_or(&0).cast::<T>().cast();
        let expected = Model::from_fn(&kept(&dims), total);

        assert_eq!(Model::of::<T>(&array.sum_axes(&axes).unwrap()), expected);
        let (_, mut target) = operand::<T>(rng, &expected.dims);
        array.sum_axes_into(&axes, &mut target).unwrap();
        assert_eq!(Model::of::<T>(&target), expected);
    }
    for_each_size!(property);
}

#[test]
fn counts_match_a_loop() {
    on_threads(3, || {
        for_seeds(400, |rng| {
            let typed = [operand::<f16>, operand::<bf16>, operand::<f32>, operand::<f64>];
            let dims = random_dims(rng);
            let (model, array) = typed[rng.usize(0..4)](rng, &dims);
            let expected = model.values.iter().filter(|&&value| value >= 20).count();
            assert_eq!(array.count_at_least(20.0), Ok(expected));
        });
    });
}

#[test]
fn float_sums_do_not_depend_on_the_threads() {
    for_seeds(150, |rng| {
        let dims = [random_dims(rng), vec![rng.i64(1..12)]].concat();
        let mut array = operand::<f32>(rng, &dims).1;
        let noise = NdArray::from_fn(&dims, |_| rng.f32() * 1e3).unwrap();
        array.assign(&noise).unwrap();
        let axes = [rng.i64(0..dims.len() as i64)];
        let [alone, shared] = [1, 7].map(|threads| on_threads(threads, || array.sum_axes(&axes)));
        assert_eq!(alone.unwrap(), shared.unwrap());
    });
}

#[test]
fn long_sums_stay_accurate() {
    let tenths = NdArray::full(&[1 << 22], 0.1_f32).unwrap();
    let sum = f64::from(tenths.sum_axes(&[0]).unwrap().get::<f32>(&[]).unwrap());
    assert!((sum / 419_430.4 - 1.0).abs() < 2e-5, "{sum}");

    // In `f16` itself, adding ones would stall at 2048.
    let ones = NdArray::full(&[5000, 9], f16::ONE).unwrap();
    assert_eq!(ones.sum_axes(&[0]), NdArray::full(&[9], f16::from_f32(5000.0)));
}

#[cfg(feature = "std")]
#[test]
fn work_is_cut_into_one_piece_a_thread() {
    let pieces = |threads| {
        let firsts = Mutex::new(HashSet::new());
        let mut array = NdArray::zeros(DType::U8, &[1200]).unwrap();
        let note = |first, _: &mut [u8]| assert!(firsts.lock().unwrap().insert(first));
        on_threads(threads, || array.fill_indexed(note)).unwrap();
        firsts.into_inner().unwrap()
    };
    assert_eq!(pieces(1), HashSet::from([0]));
    assert_eq!(pieces(3), HashSet::from([0, 400, 800]));
}

#[test]
fn the_threshold_is_converted_and_strides_are_ignored() {
    let values = [0.1_f32, -0.3, f32::NAN, f32::NEG_INFINITY, 0.0, 0.2];
    let singles = NdArray::from_slice(&[2, 3], &values).unwrap();
    // 0.1 rounds down in `f16`, so it counts only if the threshold is rounded too.
    assert_eq!(singles.cast(DType::F16).unwrap().estimate_threshold(6, 0.1), Ok(4));
    assert_eq!(singles.estimate_threshold(6, 0.0), Ok(5));
    assert_eq!(singles.estimate_threshold(6, f32::NAN), Ok(0));
    assert_eq!(singles.view().transpose().estimate_threshold(2, 0.25), Ok(1));
    assert_eq!(singles.view().index_axis(1, 1).unwrap().estimate_threshold(3, 0.25), Ok(2));
}
