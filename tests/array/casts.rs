//! Conversion between all pairs of dtypes.

use fastrand::Rng;
use shapetrie::{
    DType, NdArray, Order,
    array::{Conversion, Element, bf16, f16},
    match_dtype,
};

/// The edges of every integer type, the odd floats, and random values of every size.
fn samples() -> Vec<f64> {
    let mut rng = Rng::with_seed(1);
    let powers = (0..66).flat_map(|power| {
        let edge = 2_f64.powi(power);
        [edge, edge - 1.0, edge - 0.5, edge.next_down(), f64::from((edge as f32).next_down())]
    });
    let random = (0..300).map(|_| rng.f64() * 2_f64.powi(rng.i32(-30..70)));
    let sizes = powers.chain(random).chain([0.0, f64::MAX, f64::INFINITY, f64::NAN]);
    sizes.flat_map(|size| [size, -size]).collect()
}

macro_rules! check_pairs {
    ($($type:ty),*) => { check_pairs!(@from [$($type),*] $($type),*) };
    (@from $all:tt $($from:ty),*) => {$(
        let values: Vec<$from> = samples().into_iter().map(|value| value as $from).collect();
        let array = NdArray::from_slice(&[values.len() as i64], &values).unwrap();
        check_pairs!(@to values array $all);
    )*};
    (@to $values:ident $array:ident [$($to:ty),*]) => {$(
        let expected: Vec<$to> = $values.iter().map(|&value| value as $to).collect();
        let found = $array.cast(<$to>::DTYPE).unwrap().to_vec::<$to>().unwrap();
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "from {}", $array.dtype());
    )*};
}

#[test]
fn primitive_types_convert_as_rust_does() {
    check_pairs!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
}

#[test]
fn arrays_convert_as_their_elements_do() {
    let samples = samples();
    let samples = NdArray::from_slice(&[samples.len() as i64], &samples).unwrap();
    let converted = DType::ALL.iter().filter_map(|&dtype| samples.cast(dtype).ok());
    let arrays: Vec<NdArray> = converted.collect();
    assert_eq!(arrays.len(), 13);
    for (from, to) in arrays.iter().flat_map(|from| arrays.iter().map(move |to| (from, to.dtype())))
    {
        let expected = match_dtype!(from.dtype(), A => match_dtype!(to, B => {
            let elements: Vec<B> = from.as_slice::<A>().unwrap().iter().map(|x| x.cast()).collect();
            NdArray::from_vec(from.dims(), elements).unwrap()
        }, _ => unreachable!()), _ => unreachable!());
        let found = from.cast(to).unwrap();
        let bytes = |array: &NdArray| array.as_bytes(Order::RowMajor).unwrap().to_vec();
        assert!(bytes(&found) == bytes(&expected), "{} to {to}", from.dtype());
    }
}

#[test]
fn only_zero_is_false() {
    let values = NdArray::from_slice(&[5], &[0.0, -0.0, 1e-300, f64::NAN, 256.0]).unwrap();
    let flags = values.cast(DType::Bool).unwrap();
    assert_eq!(flags.as_slice::<bool>().unwrap(), [false, false, true, true, true]);
    assert_eq!(flags.cast(DType::BF16).unwrap().to_string(), "[0. 0. 1. 1. 1.]");
    assert!(256_i32.cast::<bool>());
}

/// Around the midpoint of every two neighbours, the nearer one wins, and at it the even one.
fn assert_rounds_once<T: Element>(from_bits: fn(u16) -> T, infinity: u16) {
    for bits in 0..infinity - 1 {
        let (low, high) = (from_bits(bits), from_bits(bits + 1));
        let middle = low.cast::<f64>().midpoint(high.cast());
        let even = if bits % 2 == 0 { low } else { high };
        let rounded = [middle.next_down(), middle, middle.next_up()].map(Element::cast::<T>);
        assert_eq!(rounded, [low, even, high]);
        assert_eq!((-middle.next_up()).cast::<T>().cast::<f64>(), -high.cast::<f64>());
        if (4096.0..9e18).contains(&middle) {
            let whole = middle as i64;
            assert_eq!([whole - 1, whole, whole + 1].map(Element::cast::<T>), [low, even, high]);
            assert_eq!((-whole - 1).cast::<T>().cast::<f64>(), -high.cast::<f64>());
        }
    }
    assert_eq!(f64::MAX.cast::<T>(), from_bits(infinity));
    assert!(f64::NAN.cast::<T>().cast::<f32>().is_nan());
}

#[test]
fn half_types_round_once() {
    assert_rounds_once(f16::from_bits, f16::INFINITY.to_bits());
    assert_rounds_once(bf16::from_bits, bf16::INFINITY.to_bits());
}

#[test]
fn half_conversions_give_the_bits_that_the_half_crate_gives() {
    let halves = NdArray::from_fn(&[1 << 16], |bits| f16::from_bits(bits as u16)).unwrap();
    let widened = halves.cast(DType::F32).unwrap();
    for (half, single) in halves.iter::<f16>().unwrap().zip(widened.iter::<f32>().unwrap()) {
        assert_eq!(single.to_bits(), half.to_f32().to_bits(), "{:#x}", half.to_bits());
    }
    // Every value of the upper 20 bits, with the rest at, just above and just below a tie.
    let bits = |place: usize| ((place / 3) << 12 | [0, 1, 0xfff][place % 3]) as u32;
    let singles = NdArray::from_fn(&[3 << 20], |place| f32::from_bits(bits(place))).unwrap();
    let narrowed = singles.cast(DType::F16).unwrap();
    for (single, half) in singles.iter::<f32>().unwrap().zip(narrowed.iter::<f16>().unwrap()) {
        assert_eq!(half.to_bits(), f16::from_f32(single).to_bits(), "{:#x}", single.to_bits());
    }
}

/// The value of an element that is a whole number.
fn whole<T: Element>(element: T) -> Option<i128> {
    let real = element.cast::<f64>();
    match T::DTYPE {
        DType::U64 => Some(element.cast::<u64>().into()),
        DType::I64 => Some(element.cast::<i64>().into()),
        _ => (real.fract() == 0.).then_some(real as i128),
    }
}

#[test]
fn a_checked_conversion_only_rounds_floats() {
    let is_float = |dtype| match_dtype!(dtype, float _T => true, _ => false);
    let limits = [65_504., 65_519.9, 65_520., 3.396e38, 3.397e38, 3.402_823_5e38, 3.402_823_6e38];
    let reals: Vec<f64> = samples().into_iter().chain(limits).collect();
    let ints: Vec<i64> = (0..63).flat_map(|power| [(1 << power) + 1, 1 - (1 << power)]).collect();
    let seeds =
        [NdArray::from_slice(&[reals.len() as i64], &reals), NdArray::from_vec(&[126], ints)];
    for (seed, &from) in seeds.iter().flatten().flat_map(|it| std::iter::repeat(it).zip(DType::ALL))
    {
        let Ok(source) = seed.cast(from) else { continue };
        for &to in DType::ALL {
            match_dtype!(from, A => match_dtype!(to, B => for element in source.iter::<A>().unwrap() {
                let cast = element.cast::<B>();
                let is_kept = match is_float(from) && is_float(to) {
                    true => cast.cast::<f64>().is_finite() == element.cast::<f64>().is_finite(),
                    false => whole(element).is_some() && whole(element) == whole(cast),
                };
                let checked = NdArray::scalar(element).unwrap().convert(to, Conversion::Checked);
                assert_eq!(checked.is_ok(), is_kept, "{element} from {from} to {to}");
            }, _ => {}), _ => {});
        }
    }
}

#[test]
fn a_refused_conversion_names_the_first_value_in_row_major_sequence() {
    let matrix = NdArray::from_slice(&[2, 2], &[1., f64::NAN, 2.5, 1e300]).unwrap();
    let refusal =
        |array: &NdArray, to| array.convert(to, Conversion::Checked).unwrap_err().to_string();
    assert_eq!(refusal(&matrix, DType::I32), "element 1 is NaN, which int32 cannot hold");
    assert_eq!(refusal(&matrix, DType::F32), "element 3 is 1e300, which float32 cannot hold");
    let turned = matrix.transpose();
    assert_eq!(refusal(&turned, DType::U8), "element 1 is 2.5, which uint8 cannot hold");
    assert_eq!(turned.convert(DType::U8, Conversion::Lossy), turned.cast(DType::U8));
}
