//! Converting between any two dtypes in one loop.
//!
//! A loop for each pair is faster, but all 169 of them would fill a microcontroller's flash.

#![expect(unsafe_code)]

use core::mem::MaybeUninit;

use super::{
    Byte, Cost, Sink, Source, Written,
    operand::{elements, elements_mut},
    runs::{self, Access},
};
use crate::{
    array::{ArrayError, Scalar},
    match_dtype,
};

/// Writes each element of a broadcast source, converted.
pub(crate) fn convert(target: Sink<'_>, source: Source<'_>) -> Result<Written, ArrayError> {
    let (from, to) = (source.layout.dtype(), target.layout.dtype());
    let load: fn(&[Byte]) -> Scalar = match_dtype!(from,
        // SAFETY: it is given one element of the source, which `runs` keeps aligned.
        T => |bytes| Scalar::of(unsafe { elements::<T>(bytes) }[0]),
        _ => return Err(ArrayError::Strings { dtype: from }));
    let store: fn(&mut [Byte], Scalar) = match_dtype!(to,
        // SAFETY: likewise of the target, which is not taken to be initialised.
        T => |bytes, wide| _ = unsafe { elements_mut::<MaybeUninit<T>>(bytes) }[0].write(wide.cast()),
        _ => return Err(ArrayError::Strings { dtype: to }));
    runs::apply(target, &[source], Access::Write, Cost::Light, &|out, inputs| {
        for (out, element) in out.chunks_exact_mut(to.size()).zip(inputs[0].chunks(from.size())) {
            store(out, load(element));
        }
    })
    .map(Written)
}

#[cfg(test)]
mod tests {
    use crate::{DType, NdArray, Order};

    #[test]
    fn it_gives_the_bits_of_the_loops_for_hosts() {
        let floats =
            [0., -0., -1.5, 255.9, 65_519.9, 1. + 2e-16, -3e38, 1e300, 1e-40, f64::INFINITY];
        let ints = [0, -1, 129, -40_000, 1 << 32, i64::MIN, i64::MAX, (1 << 60) + (1 << 36) + 1];
        let seeds = [NdArray::from_slice(&[2, 5], &floats), NdArray::from_slice(&[2, 4], &ints)];
        let dtypes =
            DType::ALL.iter().copied().filter(|&dtype| NdArray::zeros(dtype, &[0]).is_ok());
        assert_eq!(dtypes.clone().count(), 13);
        for seed in seeds.map(Result::unwrap) {
            for (from, to) in dtypes.clone().flat_map(|a| dtypes.clone().map(move |b| (a, b))) {
                let source = seed.cast(from).unwrap().transpose();
                let mut found = NdArray::zeros(to, source.dims()).unwrap();
                super::convert(found.target().unwrap().into(), source.source()).unwrap();
                let expected = source.cast(to).unwrap().to_contiguous(Order::RowMajor).unwrap();
                assert_eq!(found.buffer_bytes(), expected.buffer_bytes(), "{from} to {to}");
            }
        }
    }
}
