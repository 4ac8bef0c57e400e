//! Sequences of calls against a plain model, with values, holds, leaked borrows, and stale and
//! forged handles and phases, and an audit of the arena after each.

#![no_main]

#[path = "../../tests/support/reference.rs"]
mod reference;

use arbitrary::{Arbitrary, Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use reference::{Call, Reference};
use shapetrie::{
    Config, DType, HeapShapeMap, Shape, ShapeBuf,
    interner::{CrossbeamEpochs, Epochs, FixedEpochs, ShapeHasher, WordHasher},
};

const MAX_CALLS: usize = 300;

/// Keeps only these bits of the hash: few give deep branches, and none one long chain.
struct Masked<const MASK: u32>;

impl<const MASK: u32> ShapeHasher for Masked<MASK> {
    fn hash(shape: &Shape) -> u32 {
        WordHasher::hash(shape) & MASK
    }
}

/// Mostly one that was issued, counted from the latest; otherwise a forgery.
fn pick<'a, T: Arbitrary<'a> + Copy>(u: &mut Unstructured<'a>, issued: &[T]) -> Result<T> {
    match u.arbitrary::<u8>()? {
        back @ ..224 if !issued.is_empty() => {
            Ok(issued[issued.len() - 1 - usize::from(back) % issued.len()])
        }
        _ => u.arbitrary(),
    }
}

fn run<E: Epochs, H: ShapeHasher>(u: &mut Unstructured<'_>) -> Result<()> {
    let real = HeapShapeMap::<_, E, H>::with_config(Config::arbitrary(u)?).unwrap();
    let mut reference = Reference::new(&real);
    for _ in 0..MAX_CALLS {
        if u.is_empty() {
            break;
        }
        // One byte gives a shape that is likely to recur.
        let shape = match u.arbitrary::<u8>()? {
            len @ ..224 => ShapeBuf::vector(DType::F32, len.into()).unwrap(),
            _ => u.arbitrary()?,
        };
        let (handles, phases) = (&reference.handles, &reference.phases);
        let call = match u.int_in_range(0..=22)? {
            0..5 => Call::Intern(&shape, None),
            5 => Call::Intern(&shape, Some(pick(u, phases)?)),
            6 => Call::Get(&shape),
            7 => Call::Resolve(pick(u, handles)?),
            8 => Call::Evict(pick(u, handles)?),
            9 => Call::Claim(pick(u, phases)?, pick(u, handles)?),
            10 => Call::Open,
            11 => Call::Close(pick(u, phases)?),
            12 => Call::Clear,
            13 => Call::Reclaim,
            14 => Call::Borrow(pick(u, handles)?),
            15 => Call::Pin,
            16 => Call::Hold(pick(u, handles)?),
            17 => Call::Release(pick(u, handles)?),
            18 => Call::Value(&shape),
            19 => Call::Repair,
            _ => Call::LetGo,
        };
        reference.apply(&call);
    }
    Ok(())
}

fuzz_target!(|input: (u8, &[u8])| {
    let u = &mut Unstructured::new(input.1);
    // An error means only that the bytes ran out.
    let _ = match input.0 % 4 {
        0 => run::<FixedEpochs, WordHasher>(u),
        1 => run::<FixedEpochs, Masked<0x8000_0015>>(u),
        2 => run::<FixedEpochs, Masked<0>>(u),
        _ => run::<CrossbeamEpochs, WordHasher>(u),
    };
});
