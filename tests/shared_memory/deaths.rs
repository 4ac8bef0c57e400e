//! What one process's death does to the other, and what a repair gets back.

use std::{thread, time::Duration};

use shapetrie::{BufferInterner, Config, InternError, Phase};

use crate::{
    CONFIG, Mapping, arena_file,
    peer::{Peer, as_peer},
    shape,
    sharing::{attach_when_formatted, handle},
};

/// Repairs the arena, and checks that every handle has stayed and every slot has come back.
///
/// # Safety
/// Every peer is dead, and this process has no borrow of the arena.
unsafe fn repair_and_audit(shapes: &BufferInterner) {
    let live: Vec<_> = shapes.pin().entries().map(|it| (it.handle, it.shape.to_buf())).collect();
    // SAFETY: by the caller's word.
    unsafe { shapes.repair() };
    for (handle, shape) in &live {
        assert_eq!(shapes.get(shape), Some(*handle));
        assert_eq!(*shapes.resolve(*handle).unwrap(), *shape);
    }
    let leaves = shapes.audit().unwrap().leaves;
    assert_eq!((leaves.live, leaves.free), (live.len(), CONFIG.slots() - live.len()));
    let stats = shapes.stats();
    assert_eq!(stats.misses, stats.entries as u64 + stats.evictions + stats.cleared);
}

#[test]
fn a_peer_killed_at_any_moment_costs_a_few_slots_until_a_repair() {
    if let Some((mut link, mapping)) = as_peer() {
        let shapes = attach_when_formatted(&mapping);
        link.swap(&[]);
        for key in (0..1000).cycle() {
            let handle = shapes.try_intern(&shape(key)).unwrap();
            drop(shapes.resolve(handle));
            if key % 7 == 0 {
                let _ = shapes.evict(handle);
            }
        }
    }
    let file = arena_file();
    let mapping = Mapping::of(file.path());
    // SAFETY: the file is new.
    let shapes = unsafe { mapping.format() };
    for trial in 0..12 {
        // More peers die than there are lanes.
        for deaths in 1..=4 {
            let mut peer = Peer::spawn(file.path(), &mapping);
            peer.link.swap(&[]);
            thread::sleep(Duration::from_micros(300 + 70 * trial));
            peer.kill();
            for key in 0..10 * CONFIG.capacity() as u64 {
                shapes.try_intern(&shape(5000 + key)).unwrap();
            }
            shapes.reclaim();
            let lost = CONFIG.reserve() - shapes.stats().free_slots;
            assert!(lost <= deaths * Config::SLOTS_PER_STALL, "{deaths} deaths cost {lost} slots");
        }
        // SAFETY: every peer has been killed.
        unsafe { repair_and_audit(&shapes) };
    }
}

#[test]
fn a_peer_killed_with_a_guard_stops_inserts_until_a_repair() {
    if let Some((mut link, mapping)) = as_peer() {
        let shapes = attach_when_formatted(&mapping);
        let phase = shapes.open_phase("doomed").unwrap();
        let resident = shapes.try_intern_in(phase, &shape(0)).unwrap();
        let _pin = shapes.pin();
        link.swap(&[phase.to_bits(), resident.to_bits()]);
        // Waits for an answer that never comes.
        link.swap(&[]);
        unreachable!();
    }
    let file = arena_file();
    let mapping = Mapping::of(file.path());
    // SAFETY: the file is new.
    let shapes = unsafe { mapping.format() };
    let mut peer = Peer::spawn(file.path(), &mapping);
    let message = peer.link.swap(&[]);
    peer.kill();

    // The vacant seats and the reserve are used up, and nothing comes back.
    let slots = CONFIG.slots() as u64;
    let issued: Vec<_> = (1..slots).map(|key| shapes.try_intern(&shape(key)).unwrap()).collect();
    let busy = Err(InternError::Busy { reserve: CONFIG.reserve() });
    assert_eq!((shapes.try_intern(&shape(slots)), shapes.reclaim()), (busy, false));
    assert_eq!(shapes.try_intern(&shape(slots - 1)).ok(), issued.last().copied());

    // SAFETY: the peer has been killed.
    unsafe { repair_and_audit(&shapes) };
    (0..1000).for_each(|key| assert!(shapes.try_intern(&shape(key)).is_ok()));
    assert!(shapes.is_resident(handle(message[1])), "a repair leaves phases open");
    shapes.close_phase(Phase::from_bits(message[0]).unwrap()).unwrap();
    assert_eq!(shapes.clear(), CONFIG.capacity());
}
