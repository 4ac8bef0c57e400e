//! Seeded histories against a plain model, with an audit after every call.

#[path = "../support/reference.rs"]
mod reference;

use reference::{Call, Reference};
use shapetrie::{
    Config, Handle, HeapShapeMap, Phase,
    interner::{Epochs, ShapeHasher},
};

use crate::{assert_nothing_leaks, shape};

for_each_kind!(histories_match_the_model);

/// One of the latest few that were issued, or now and then a forgery.
fn recent<T: Copy>(rng: &mut fastrand::Rng, issued: &[T], window: usize, forged: T) -> T {
    issued
        .iter()
        .rev()
        .nth(rng.usize(..window))
        .copied()
        .filter(|_| rng.u8(..16) != 0)
        .unwrap_or(forged)
}

fn histories_match_the_model<E: Epochs, H: ShapeHasher>() {
    for seed in 0..150 {
        println!("seed {seed}");
        let rng = &mut fastrand::Rng::with_seed(seed);
        let capacity = rng.usize(1..=[3, 40][seed as usize % 2]);
        let config = Config::new(capacity, rng.usize(3..=4));
        let config = config.with_reserve(rng.usize(1..=9)).with_participants(rng.usize(..3));
        let real = HeapShapeMap::<_, E, H>::with_config(config).unwrap();
        let mut reference = Reference::new(&real);
        for _ in 0..400 {
            let shape = shape(rng.usize(..3 * capacity));
            let forged = Handle::from_bits(rng.u64(..4) << 24 | rng.u64(1..60)).unwrap();
            let handle = recent(rng, &reference.handles, 2 * capacity, forged);
            let forged = Phase::from_bits(rng.u64(..3) << 32 | rng.u64(..16)).unwrap();
            let phase = recent(rng, &reference.phases, 3, forged);
            reference.apply(&match rng.u8(..100) {
                0..30 => Call::Intern(&shape, None),
                30..36 => Call::Value(&shape),
                36..39 => Call::Hold(handle),
                39..45 => Call::Release(handle),
                45..55 => Call::Intern(&shape, Some(phase)),
                55..60 => Call::Get(&shape),
                60..63 => Call::Resolve(handle),
                63..67 => Call::Borrow(handle),
                67 => Call::Pin,
                68..74 => Call::Evict(handle),
                74..79 => Call::Claim(phase, handle),
                79..82 => Call::Open,
                82..89 => Call::Close(phase),
                89 => Call::Clear,
                90 => Call::Reclaim,
                91 if seed % 3 == 0 => Call::Repair,
                _ => Call::LetGo,
            });
        }
        drop(reference);
        assert_nothing_leaks(&real);
    }
}
