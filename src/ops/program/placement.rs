//! Giving slots their places in one workspace, so that those not alive together share bytes.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{Tensor, step::Kept, tensor::Place};

/// The steps from the one that writes a slot to the last that reads it.
#[derive(Clone, Copy)]
struct Life {
    slot: usize,
    first: usize,
    last: usize,
    bytes: u64,
}

/// Up to this many slots are placed largest first, which packs best but takes quadratic time.
const BY_SIZE: usize = 512;

/// Where each slot starts, as a multiple of `align`, and the size of the whole.
pub(super) fn place(
    steps: &[Kept],
    outputs: &[Tensor],
    sizes: &[usize],
    align: usize,
) -> (Vec<u64>, u64) {
    let mut last = vec![0; sizes.len()];
    let reads = steps.iter().map(|step| &step.reads[..]).chain([outputs]);
    for (index, reads) in reads.enumerate() {
        for read in reads {
            if let Place::Slot(slot) = read.place {
                last[slot] = index;
            }
        }
    }
    let mut lives = Vec::new();
    for (first, step) in steps.iter().enumerate() {
        for slot in step.writes.iter().map(|written| written.slot).filter(|&it| sizes[it] != 0) {
            let bytes = (sizes[slot] as u64).next_multiple_of(align as u64);
            lives.push(Life { slot, first, last: last[slot].max(first), bytes });
        }
    }
    let mut starts = vec![0; sizes.len()];
    let total = match lives.len() {
        ..=BY_SIZE => largest_first(lives, &mut starts),
        _ => in_sequence(&lives, steps.len(), &mut starts),
    };
    (starts, total)
}

/// Puts each slot into the lowest gap among those placed before that are alive with it.
fn largest_first(mut lives: Vec<Life>, starts: &mut [u64]) -> u64 {
    let (mut placed, mut total): (Vec<Life>, u64) = (Vec::new(), 0);
    while let Some(largest) = (0..lives.len()).rev().max_by_key(|&index| lives[index].bytes) {
        let life = lives.remove(largest);
        let mut start = 0_u64;
        for other in placed.iter().filter(|it| it.first <= life.last && life.first <= it.last) {
            if start.saturating_add(life.bytes) <= starts[other.slot] {
                break;
            }
            start = start.max(starts[other.slot].saturating_add(other.bytes));
        }
        starts[life.slot] = start;
        total = total.max(start.saturating_add(life.bytes));
        placed.insert(placed.partition_point(|other| starts[other.slot] <= start), life);
    }
    total
}

/// Goes through the steps, reusing a freed place of the same power of two. That takes linear time.
fn in_sequence(lives: &[Life], steps: usize, starts: &mut [u64]) -> u64 {
    let class = |life: &Life| life.bytes.ilog2() as usize;
    let mut free: Vec<Vec<Range<u64>>> = vec![Vec::new(); u64::BITS as usize];
    let mut ending: Vec<Vec<(usize, Range<u64>)>> = vec![Vec::new(); steps + 1];
    let (mut total, mut step) = (0_u64, 0);
    for life in lives {
        while step < life.first {
            ending[step].drain(..).for_each(|(class, place)| free[class].push(place));
            step += 1;
        }
        let fits = |place: &mut Range<u64>| place.end - place.start >= life.bytes;
        let place = free[class(life)].pop_if(fits).unwrap_or_else(|| {
            let start = total;
            total = total.saturating_add(life.bytes);
            start..total
        });
        starts[life.slot] = place.start;
        ending[life.last].push((class(life), place));
    }
    total
}
