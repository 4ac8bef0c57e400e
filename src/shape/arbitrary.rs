//! Valid shapes from a fuzzer's bytes.

use arbitrary::{Arbitrary, Error, Result, Unstructured};

use super::{DType, Descriptor, Flags, InlineShape, Order, PerAxis, ShapeBuf};

impl<'a> Arbitrary<'a> for Flags {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        Ok(Self::from_options(u.arbitrary()?))
    }
}

/// Mostly the small numbers of real shapes; one in sixteen takes up to 63 bits.
fn magnitude(u: &mut Unstructured<'_>) -> Result<i64> {
    match u.arbitrary::<u8>()? {
        byte @ ..240 => Ok((i64::from(byte) + 1) % 9),
        _ => Ok(u.int_in_range(0..=i64::MAX)? >> u.int_in_range(0..=62)?),
    }
}

/// Dense, strided and flagged shapes of every rank that fits. Axes are dropped from the end until
/// nothing overflows, so no input is rejected.
impl<'a, const WORDS: usize> Arbitrary<'a> for InlineShape<WORDS> {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        let (dtype, order, strided, flagged): (DType, Order, bool, bool) = u.arbitrary()?;
        let rank = u.int_in_range(0..=Self::MAX_RANK)?;
        let dims: PerAxis = (0..rank).map(|_| magnitude(u)).collect::<Result<_>>()?;
        let mut stride = || Ok(magnitude(u)? * if u.arbitrary()? { -1 } else { 1 });
        let strides: PerAxis =
            (0..rank).filter(|_| strided).map(|_| stride()).collect::<Result<_>>()?;
        let shape = (0..=rank).rev().find_map(|rank| match strided {
            true => Self::strided(dtype, &dims[..rank], &strides[..rank]).ok(),
            false => Self::dense(dtype, order, &dims[..rank]).ok(),
        });
        let flags = if flagged { u.arbitrary()? } else { Flags::NONE };
        Ok(shape.ok_or(Error::IncorrectFormat)?.with_flags(flags))
    }
}

impl<'a> Arbitrary<'a> for Descriptor {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        let shape: ShapeBuf = u.arbitrary()?;
        let padded_axes = u.int_in_range(0..=shape.rank())?;
        let paddings: PerAxis = (0..padded_axes).map(|_| magnitude(u)).collect::<Result<_>>()?;
        let descriptor = match Self::padded(shape.dtype(), shape.order(), shape.dims(), &paddings) {
            Ok(padded) if padded_axes > 0 => padded,
            _ => shape.into(),
        };
        Ok(descriptor.with_offset(magnitude(u)?))
    }
}
