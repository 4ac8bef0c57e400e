//! Array operations beside the `ndarray` crate and a plain copy. Each result is first checked
//! against `ndarray`'s.

use std::hint::black_box;

use anyhow::{Result, ensure};
use ndarray::{Array1, ArrayD, ArrayViewD, Axis, Dimension, IxDyn, SliceInfoElem, Zip};
use shapetrie::{
    NdArray, Order,
    array::{Buffer, Element, Slice, View},
};

use crate::race::{Options, Subject, subject};

/// The same small whole numbers for both libraries, so that every sum is exact.
fn pair<T: Element>(dims: &[i64], salt: usize) -> Result<(NdArray, ArrayD<T>)> {
    let ours = NdArray::from_fn(dims, |place| (((place * 31 + salt) % 101) as u8).cast::<T>())?;
    let dims: Vec<usize> = dims.iter().map(|&dim| dim as usize).collect();
    let theirs = ArrayD::from_shape_vec(dims, ours.to_vec()?)?;
    Ok((ours, theirs))
}

/// As [`pair`], with `ndarray`'s rank known at compile time, which is its fastest form.
fn vectors<T: Element>(len: i64, salt: usize) -> Result<(NdArray, Array1<T>)> {
    let (ours, theirs) = pair(&[len], salt)?;
    Ok((ours, theirs.into_dimensionality()?))
}

fn check<T: Element, D: Dimension>(ours: View<'_>, theirs: &ndarray::ArrayRef<T, D>) -> Result<()> {
    let dims = ours.dims().iter().map(|&dim| dim as usize);
    ensure!(dims.eq(theirs.shape().iter().copied()), "the dims differ from ndarray's");
    ensure!(ours.iter::<T>()?.eq(theirs.iter().copied()), "the elements differ from ndarray's");
    Ok(())
}

/// A copy that reads and writes so many bytes in all, in the same kind of memory as the arrays.
fn plain_copy(bytes: usize) -> Subject<'static> {
    let filled = |byte| Buffer::copy_of(&vec![byte; bytes / 2]).expect("there is memory");
    let (from, mut to) = (filled(1), filled(2));
    subject(move || black_box(to.get_mut().expect("not shared")).copy_from_slice(black_box(&from)))
}

/// For the largest size, a copy that moves as many bytes as the operation does.
fn largest_copy(len: i64, bytes_per_element: usize) -> Option<Subject<'static>> {
    (len == 1 << 24).then(|| plain_copy(len as usize * bytes_per_element))
}

fn contiguous_add(options: &Options, size: &str, len: i64) -> Result<()> {
    let ((a, their_a), (b, their_b)) = (vectors::<f32>(len, 1)?, vectors::<f32>(len, 2)?);
    let (mut out, mut their_out) = vectors::<f32>(len, 3)?;
    a.add_into(&b, &mut out)?;
    check(out.view(), &(&their_a + &their_b))?;
    check(a.add(&b)?.view(), &(&their_a + &their_b))?;

    let ours = subject(|| black_box(&a).add_into(&b, &mut out));
    let theirs = subject(|| {
        let zipped = Zip::from(&mut their_out).and(black_box(&their_a)).and(&their_b);
        zipped.for_each(|out, a, b| *out = a + b);
    });
    options
        .race(&format!("add {size} into"), [ours, theirs].into_iter().chain(largest_copy(len, 12)));
    let subjects = [subject(|| black_box(&a).add(&b)), subject(|| black_box(&their_a) + &their_b)];
    options.race(&format!("add {size} new"), subjects);
    Ok(())
}

fn contiguous_cast<A: Element, B: Element>(
    options: &Options,
    (size, len): (&str, i64),
    cast: impl Fn(A) -> B + Copy,
) -> Result<()> {
    let ((a, their_a), (mut out, mut their_out)) = (vectors::<A>(len, 1)?, vectors::<B>(len, 2)?);
    out.assign(&a)?;
    check(out.view(), &their_a.mapv(cast))?;
    check(a.cast(B::DTYPE)?.view(), &their_a.mapv(cast))?;

    let case = format!("cast {}>{} {size}", A::DTYPE, B::DTYPE);
    let ours = subject(|| out.assign(black_box(&a)));
    let theirs = subject(|| their_out.zip_mut_with(black_box(&their_a), |out, &a| *out = cast(a)));
    let copy = largest_copy(len, size_of::<A>() + size_of::<B>());
    options.race(&format!("{case} into"), [ours, theirs].into_iter().chain(copy));
    let ours = subject(|| black_box(&a).cast(B::DTYPE));
    options.race(&format!("{case} new"), [ours, subject(|| black_box(&their_a).mapv(cast))]);
    Ok(())
}

fn threshold_count(options: &Options, size: &str, len: i64) -> Result<()> {
    let (a, their_a) = vectors::<f32>(len, 1)?;
    let ours = || black_box(&a).estimate_threshold(a.len(), black_box(50.0));
    let theirs = || {
        let threshold = black_box(50.0);
        black_box(&their_a).fold(0_u32, |count, x| count + u32::from(x.abs() >= threshold))
    };
    ensure!(ours()? == theirs() as usize, "the count differs from ndarray's");
    let subjects = [subject(ours), subject(theirs)].into_iter().chain(largest_copy(len, 4));
    options.race(&format!("count {size}"), subjects);
    Ok(())
}

fn label(dims: &[i64]) -> String {
    dims.iter().map(i64::to_string).collect::<Vec<_>>().join("x")
}

fn broadcast_add(options: &Options, dims: &[i64], smaller: &[i64]) -> Result<()> {
    let ((a, their_a), (b, their_b)) = (pair::<f32>(dims, 1)?, pair::<f32>(smaller, 2)?);
    check(a.add(&b)?.view(), &(&their_a + &their_b))?;
    let subjects = [subject(|| black_box(&a).add(&b)), subject(|| black_box(&their_a) + &their_b)];
    options.race(
        &format!("broadcast {} + {}", label(dims), label(smaller)),
        subjects.into_iter().chain([plain_copy(8 * a.len())]),
    );
    Ok(())
}

fn transposed_copy(options: &Options, dims: &[i64], axes: &[i64]) -> Result<()> {
    let (a, their_a) = pair::<f32>(dims, 1)?;
    let their_axes: Vec<usize> = axes.iter().map(|&axis| axis as usize).collect();
    let (a, their_a) = (a.permute(axes)?, their_a.permuted_axes(their_axes));
    let (mut out, mut their_out) = pair::<f32>(a.dims(), 2)?;
    out.assign(&a)?;
    check(out.view(), &their_a)?;
    check(a.to_contiguous(Order::RowMajor)?.view(), &their_a)?;
    let ours = subject(|| out.assign(black_box(&a)));
    let theirs = subject(|| their_out.assign(black_box(&their_a)));
    options.race(&format!("transpose {} {axes:?}", label(dims)), [ours, theirs]);
    Ok(())
}

fn sums(options: &Options, dims: &[i64]) -> Result<()> {
    let (a, their_a) = pair::<f32>(dims, 1)?;
    for axis in 0..dims.len() {
        let ours = || black_box(&a).sum_axes(&[axis as i64]);
        let theirs = || black_box(&their_a).sum_axis(Axis(axis));
        check(ours()?.view(), &theirs())?;
        options.race(&format!("sum {} axis {axis}", label(dims)), [subject(ours), subject(theirs)]);
    }
    Ok(())
}

fn views(options: &Options) -> Result<()> {
    fn race<'a>(
        options: &Options,
        case: &str,
        ours: impl Fn() -> Result<View<'a>, shapetrie::ArrayError>,
        theirs: impl Fn() -> ArrayViewD<'a, f32>,
    ) -> Result<()> {
        check(ours()?, &theirs())?;
        options.race(&format!("view {case}"), [subject(ours), subject(theirs)]);
        Ok(())
    }
    let (a, their_a) = pair::<f32>(&[8, 16, 1, 32], 1)?;
    let (ours, theirs) = (|| black_box(&a).view(), || black_box(&their_a));

    let slices = [Slice::from(1..7), Slice::ALL.step_by(2), Slice::ALL, Slice::from(4..)];
    let stepped = SliceInfoElem::Slice { start: 0, end: None, step: 2 };
    let their_slices = [(1..7).into(), stepped, (..).into(), (4..).into()];
    let their_slice = || theirs().slice(black_box(&their_slices[..]));
    race(options, "slice", || ours().slice(black_box(&slices)), their_slice)?;

    let their_index = || theirs().index_axis(Axis(black_box(1)), black_box(3));
    race(options, "index", || ours().index_axis(black_box(1), black_box(3)), their_index)?;

    let their_permute = || theirs().view().permuted_axes(black_box(&[0, 3, 1, 2][..]));
    race(options, "permute", || ours().permute(black_box(&[0, 3, 1, 2])), their_permute)?;
    race(options, "transpose", || Ok(ours().transpose()), || theirs().t())?;

    let their_reshape = || {
        let dims = IxDyn(black_box(&[128, 32]));
        theirs().view().into_shape_with_order(dims).expect("the array is contiguous")
    };
    race(options, "reshape", || ours().reshape(black_box(&[128, 32])), their_reshape)?;

    let their_broadcast =
        || theirs().broadcast(black_box(&[8, 16, 5, 32][..])).expect("the dims are compatible");
    race(options, "broadcast", || ours().broadcast(black_box(&[8, 16, 5, 32])), their_broadcast)
}

pub fn run(options: &Options) -> Result<()> {
    for (size, len) in [("1K", 1 << 10), ("1M", 1 << 20), ("16M", 1 << 24)] {
        contiguous_add(options, size, len)?;
        contiguous_cast(options, (size, len), |x: f32| f64::from(x))?;
        contiguous_cast(options, (size, len), |x: u8| f32::from(x))?;
        contiguous_cast(options, (size, len), |x: f32| x as i32)?;
        contiguous_cast(options, (size, len), shapetrie::array::f16::from_f32)?;
        threshold_count(options, size, len)?;
    }
    let (matrix, batch) = (&[1000, 1000], &[8, 64, 28, 28]);
    broadcast_add(options, matrix, &[1000])?;
    broadcast_add(options, matrix, &[1000, 1])?;
    broadcast_add(options, &[64, 256], &[256])?;
    broadcast_add(options, batch, &[64, 1, 1])?;
    broadcast_add(options, &[224, 224, 3], &[3])?;
    transposed_copy(options, matrix, &[1, 0])?;
    transposed_copy(options, &[1024, 1024], &[1, 0])?;
    transposed_copy(options, batch, &[0, 2, 3, 1])?;
    transposed_copy(options, &[224, 224, 3], &[2, 0, 1])?;
    sums(options, matrix)?;
    sums(options, batch)?;
    views(options)
}
