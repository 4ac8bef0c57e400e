//! Slices and small arrays from a fuzzer's bytes.

use arbitrary::{Arbitrary, Error, Result, Unstructured};

use super::{Buffer, NdArray, Slice};
use crate::{DType, Order, ShapeBuf};

/// Mostly within reach of a small axis; one in sixteen is any number.
fn position(u: &mut Unstructured<'_>) -> Result<i64> {
    match u.arbitrary::<u8>()? {
        byte @ ..240 => Ok((i64::from(byte) + 8) % 15 - 7),
        _ => u.arbitrary(),
    }
}

/// Any slice, valid or not.
impl<'a> Arbitrary<'a> for Slice {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        let bound =
            |u: &mut Unstructured<'_>| u.arbitrary::<bool>()?.then(|| position(u)).transpose();
        Ok(match u.int_in_range(0..=5)? {
            4 => Self::Index(position(u)?),
            5 => Self::NewAxis,
            _ => Self::Range { start: bound(u)?, end: bound(u)?, step: position(u)? },
        })
    }
}

/// Dense arrays of every dtype and either order, up to rank 6 and 4096 elements, with any bits.
impl<'a> Arbitrary<'a> for NdArray {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        let (dtype, order): (DType, Order) = u.arbitrary()?;
        let dtype = if Self::zeros(dtype, &[0]).is_ok() { dtype } else { DType::F32 };
        let (mut dims, mut room) = ([0; 6], 4096);
        let dims = &mut dims[..u.int_in_range(0..=6)?];
        for dim in dims.iter_mut() {
            *dim = u.int_in_range(0..=room.min(40))?;
            room /= (*dim).max(1);
        }
        let shape = ShapeBuf::dense(dtype, order, dims).or(Err(Error::IncorrectFormat))?;

        // A few input bytes are repeated over the buffer, so that the fuzzer's input is not used up
        // here.
        let (seed, mask): ([u8; 7], u8) =
            (u.arbitrary()?, if dtype == DType::Bool { 1 } else { !0 });
        let buffer = Buffer::zeroed(shape.len() as usize * dtype.size());
        let mut buffer = buffer.or(Err(Error::IncorrectFormat))?;
        for (at, byte) in buffer.get_mut().unwrap_or_default().iter_mut().enumerate() {
            *byte = seed[at % 7].wrapping_add((at / 7) as u8) & mask;
        }
        Self::from_buffer(&shape, buffer, 0).or(Err(Error::IncorrectFormat))
    }
}
