//! What two processes can do with one arena.

use std::{thread, time::Duration};

use shapetrie::{
    BufferInterner, Handle, InternError, Phase,
    interner::{AddressError, ArenaError, Stale},
};

use crate::{
    CONFIG, Mapping, arena_file,
    peer::{Link, Peer, as_peer},
    shape,
};

const ROUNDS: u64 = 50;
const RESIDENTS: u64 = 8;
const CHURN_KEYS: u64 = 3 * CONFIG.capacity() as u64;

pub fn handle(bits: u64) -> Handle {
    Handle::from_bits(bits).unwrap()
}

pub fn attach_when_formatted(mapping: &Mapping) -> BufferInterner<'_> {
    for _ in 0..60_000 {
        match mapping.attach() {
            Err(ArenaError::NotFormatted { .. }) => thread::sleep(Duration::from_millis(1)),
            attached => return attached.unwrap(),
        }
    }
    panic!("the arena was never formatted");
}

/// Interns `count` random shapes, and gives each key and handle.
fn churn(shapes: &BufferInterner, rng: &mut fastrand::Rng, count: usize) -> Vec<u64> {
    let mut issued = Vec::new();
    while issued.len() < 2 * count {
        let key = rng.u64(..CHURN_KEYS);
        match shapes.try_intern(&shape(key)) {
            Err(InternError::Busy { .. }) => thread::yield_now(),
            interned => issued.extend([key, interned.unwrap().to_bits()]),
        }
    }
    issued
}

/// One side's part, which mirrors the other's.
fn take_part(shapes: &BufferInterner, link: &mut Link, side: u64) {
    let mut rng = fastrand::Rng::with_seed(side);
    let name = |side, round| format!("side {side}, round {round}");
    let residents = |side, round| (0..RESIDENTS).map(move |n| 1000 * (2 * round + side + 1) + n);
    let mut live_handles = 0;
    for round in 0..ROUNDS {
        let ours = shapes.open_phase(&name(side, round)).unwrap();
        let mut message = vec![ours.to_bits()];
        for key in residents(side, round) {
            message.push(loop {
                match shapes.try_intern_in(ours, &shape(key)) {
                    Err(InternError::Busy { .. }) => thread::yield_now(),
                    interned => break interned.unwrap().to_bits(),
                }
            });
        }
        let message = link.swap(&message);

        // Both churn at once, and then each checks what the other was given.
        let issued = link.swap(&churn(shapes, &mut rng, 1000));
        for &[key, bits] in issued.as_chunks().0 {
            if let Ok(resolved) = shapes.resolve(handle(bits)) {
                assert_eq!(*resolved, shape(key));
                assert_eq!(shapes.get(&shape(key)), Some(handle(bits)));
                live_handles += 1;
            }
        }
        let theirs = Phase::from_bits(message[0]).unwrap();
        assert_eq!(*shapes.phase_name(theirs).unwrap(), name(1 - side, round));
        for (key, &bits) in residents(1 - side, round).zip(&message[1..]) {
            assert_eq!(*shapes.resolve(handle(bits)).unwrap(), shape(key));
            assert_eq!(shapes.try_intern_in(theirs, &shape(key)), Ok(handle(bits)));
        }
        shapes.close_phase(theirs).unwrap();
        link.swap(&[]);
        assert_eq!(shapes.phase_name(ours), None);
    }
    // Whoever stops churning last has live handles, so one side or the other saw some each round.
    assert!(live_handles + link.swap(&[live_handles])[0] >= ROUNDS);
}

#[test]
fn two_processes_use_each_others_handles_and_phases() {
    if let Some((mut link, mapping)) = as_peer() {
        return take_part(&attach_when_formatted(&mapping), &mut link, 1);
    }
    let file = arena_file();
    let mapping = Mapping::of(file.path());
    let mut peer = Peer::spawn(file.path(), &mapping);
    // SAFETY: the peer is polling, and cannot attach until this has finished.
    let shapes = unsafe { mapping.format() };
    take_part(&shapes, &mut peer.link, 0);
    peer.expect_success();

    assert!(shapes.reclaim());
    assert_eq!(shapes.audit().unwrap().leaves.retired, 0);
    let stats = shapes.stats();
    assert_eq!(stats.residents, 0);
    assert!(stats.evictions > 100 * CONFIG.capacity() as u64, "{stats:?}");
}

#[test]
fn a_device_address_is_where_the_words_lie() {
    if let Some((mut link, mapping)) = as_peer() {
        // This process is the device: it is given an address, and only reads what lies there.
        link.swap(&[mapping.address()]);
        let [address, len] = link.swap(&[]).try_into().unwrap();
        let offset = (address - mapping.address()) as usize;
        assert!(offset + 8 * len as usize <= CONFIG.arena_bytes() && offset.is_multiple_of(8));
        // SAFETY: aligned and inside the mapping, as checked; nothing writes a resident's words.
        let words = unsafe {
            std::slice::from_raw_parts(mapping.0.as_ptr().add(offset).cast::<u64>(), len as usize)
        };
        link.swap(words);
        return;
    }
    let file = arena_file();
    let mapping = Mapping::of(file.path());
    // SAFETY: the file is new.
    let shapes = unsafe { mapping.format() };
    let mut device = Peer::spawn(file.path(), &mapping);
    let base = device.link.swap(&[])[0];

    let mut rng = fastrand::Rng::with_seed(0);
    churn(&shapes, &mut rng, 100);
    let (phase, weights) = (shapes.open_phase("model").unwrap(), shape(1003));
    let resident = shapes.try_intern_in(phase, &weights).unwrap();
    let address = shapes.device_address(resident, base).unwrap();
    churn(&shapes, &mut rng, 10_000);
    assert_eq!(shapes.device_address(resident, base), Ok(address));

    device.link.swap(&[address, weights.words().len() as u64]);
    let seen = device.link.swap(&[]);
    assert!(seen.iter().map(|word| word.cast_signed()).eq(weights.words().iter().copied()));
    device.expect_success();

    let in_place = shapes.resolve(resident).unwrap().words().as_ptr().addr() as u64;
    assert_eq!(shapes.device_address(resident, mapping.address()), Ok(in_place));
    let base = u64::MAX - 100;
    assert_eq!(shapes.device_address(resident, base), Err(AddressError::BaseTooHigh { base }));
    shapes.close_phase(phase).unwrap();
    assert_eq!(shapes.device_address(resident, 0), Err(AddressError::NotResident));
    shapes.clear();
    assert_eq!(shapes.device_address(resident, 0), Err(Stale.into()));
}
