//! Stacking the buffers of a workspace, so that those that are not alive together share bytes.
//!
//! The result is not offsets, as sizes change with the inputs' shapes. It is which buffers each one
//! lies on top of. From that a board finds offsets for any sizes in one pass, and they are as good
//! as those found here for the greatest sizes.

use alloc::{vec, vec::Vec};
use core::{cmp::Reverse, ops::Range};

/// A buffer: its size at the greatest shapes, and the first and last step that need it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Life {
    pub bytes: u64,
    pub first: usize,
    pub last: usize,
}

impl Life {
    fn meets(&self, other: &Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

/// How the buffers are stacked.
#[derive(Debug)]
pub(super) struct Stacking {
    /// The buffers, from the bottom up.
    pub order: Vec<usize>,
    /// For each place in `order`, the earlier places that it lies on top of.
    pub below: Vec<Vec<u32>>,
}

/// How many pairs of buffers one search may compare before it gives up.
const SEARCH_WORK: usize = 1 << 21;

/// The bytes that are alive at each step.
pub(super) fn loads(lives: &[Life]) -> Vec<u64> {
    let steps = lives.iter().map(|life| life.last + 1).max().unwrap_or(0);
    let mut changes = vec![0_i64; steps + 1];
    for life in lives {
        changes[life.first] += life.bytes as i64;
        changes[life.last + 1] -= life.bytes as i64;
    }
    let running = changes[..steps].iter().scan(0, |load, change| {
        *load += change;
        Some(*load as u64)
    });
    running.collect()
}

/// The most bytes that are alive at once. No workspace is smaller.
pub(super) fn peak(lives: &[Life]) -> u64 {
    loads(lives).into_iter().max().unwrap_or(0)
}

pub(super) fn stack(lives: &[Life]) -> Stacking {
    let starts = starts(lives);
    let mut order: Vec<usize> = (0..lives.len()).collect();
    order.sort_by_key(|&buffer| (starts[buffer], lives[buffer].bytes));

    // The buffers that are alive at one step form a pile, and each lies on the tops of the piles.
    let mut tops: Vec<Option<u32>> = vec![None; loads(lives).len()];
    let below = (0..).zip(&order).map(|(place, &buffer)| {
        let piles = &mut tops[lives[buffer].first..=lives[buffer].last];
        let mut below: Vec<u32> = piles.iter_mut().filter_map(|top| top.replace(place)).collect();
        below.sort_unstable();
        below.dedup();
        below
    });
    Stacking { below: below.collect(), order }
}

/// Where each buffer starts. The largest-first rule sets a size to beat, and searches then try
/// for the peak itself and for sizes between the two.
fn starts(lives: &[Life]) -> Vec<u64> {
    let (greedy, peak) = (largest_first(lives), peak(lives));
    let excess = total(lives, &greedy) - peak;
    let mut sizes = (0..4).filter(|_| excess > 0).map(|quarters| peak + excess * quarters / 4);
    sizes.find_map(|size| search(lives, size)).unwrap_or(greedy)
}

fn total(lives: &[Life], starts: &[u64]) -> u64 {
    lives.iter().zip(starts).map(|(life, start)| start + life.bytes).max().unwrap_or(0)
}

/// The gaps that `life` fits into below `limit`, between the buffers that have been placed.
fn gaps(life: &Life, placed: &[(Life, u64)], limit: u64) -> Vec<Range<u64>> {
    let met = placed.iter().filter(|(other, _)| other.bytes != 0 && other.meets(life));
    let mut taken: Vec<_> = met.map(|&(other, start)| start..start + other.bytes).collect();
    taken.sort_unstable_by_key(|range| range.start);
    let (mut gaps, mut floor) = (Vec::new(), 0);
    for range in taken.into_iter().chain([Range { start: limit, end: limit }]) {
        if floor + life.bytes <= range.start {
            gaps.push(floor..range.start);
        }
        floor = floor.max(range.end);
    }
    gaps
}

/// The starts of `placed`, whose buffers are in this `order`, by buffer.
fn by_buffer(order: &[usize], placed: &[(Life, u64)]) -> Vec<u64> {
    let mut starts = vec![0; order.len()];
    for (&buffer, &(life, start)) in order.iter().zip(placed) {
        // A buffer with no bytes goes to the bottom, where it holds no other up.
        starts[buffer] = if life.bytes == 0 { 0 } else { start };
    }
    starts
}

/// Puts each buffer into its lowest gap.
fn largest_first(lives: &[Life]) -> Vec<u64> {
    let mut order: Vec<usize> = (0..lives.len()).collect();
    order.sort_by_key(|&buffer| Reverse(lives[buffer].bytes));
    let mut placed = Vec::new();
    for &buffer in &order {
        let start = gaps(&lives[buffer], &placed, u64::MAX)[0].start;
        placed.push((lives[buffer], start));
    }
    by_buffer(&order, &placed)
}

/// Goes through the buffers as they are born, puts each at one end of a gap, and goes back on a
/// choice when a later buffer has no room within `size`.
fn search(lives: &[Life], size: u64) -> Option<Vec<u64>> {
    let mut order: Vec<usize> = (0..lives.len()).collect();
    order.sort_by_key(|&buffer| (lives[buffer].first, Reverse(lives[buffer].last)));
    let (mut placed, mut untried) = (Vec::new(), Vec::<Vec<u64>>::new());
    let mut work = SEARCH_WORK;
    while let Some(&buffer) = order.get(placed.len()) {
        let life = lives[buffer];
        if untried.len() == placed.len() {
            work = work.checked_sub(placed.len() + 16)?;
            let gaps = gaps(&life, &placed, size).into_iter();
            let mut starts: Vec<u64> =
                gaps.flat_map(|gap| [gap.start, gap.end - life.bytes]).collect();
            starts.dedup();
            starts.truncate(if life.bytes == 0 { 1 } else { usize::MAX });
            // The ends of the workspace are tried first, as they leave the rest in one piece.
            starts.sort_by_key(|&start| Reverse((start.min(size - life.bytes - start), start)));
            untried.push(starts);
        }
        match untried.last_mut()?.pop() {
            Some(start) => placed.push((life, start)),
            None => drop((untried.pop(), placed.pop()?)),
        }
    }
    Some(by_buffer(&order, &placed))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The starts that a board would find for these sizes.
    fn settle(stacking: &Stacking, lives: &[Life]) -> Vec<u64> {
        let mut starts = vec![0; lives.len()];
        for (&buffer, below) in stacking.order.iter().zip(&stacking.below) {
            let under = below.iter().map(|&place| stacking.order[place as usize]);
            starts[buffer] = under.map(|it| starts[it] + lives[it].bytes).max().unwrap_or(0);
        }
        starts
    }

    #[test]
    fn a_chain_takes_no_more_than_its_peak() {
        let sizes = [27, 18, 18, 36, 9, 18, 18, 18, 4, 9];
        let life = |(first, &bytes)| Life { bytes, first, last: first + 1 };
        let lives: Vec<Life> = sizes.iter().enumerate().map(life).collect();
        assert!(total(&lives, &largest_first(&lives)) > 54);
        assert_eq!(total(&lives, &settle(&stack(&lives), &lives)), 54);
    }

    #[test]
    fn buffers_that_are_alive_together_never_overlap_at_any_sizes() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let life =
                |first| Life { bytes: random.u64(..50), first, last: first + random.usize(..5) };
            let mut lives: Vec<Life> = (0..12).map(|index| index / 2).map(life).collect();
            let stacking = stack(&lives);
            let greedy = total(&lives, &largest_first(&lives));
            assert!(total(&lives, &settle(&stacking, &lives)) <= greedy);

            lives.iter_mut().for_each(|life| life.bytes = random.u64(1..100));
            let placed: Vec<_> = lives.iter().zip(settle(&stacking, &lives)).collect();
            for (index, (life, start)) in placed.iter().enumerate() {
                for (other, its) in placed[..index].iter().filter(|it| it.0.meets(life)) {
                    assert!(start + life.bytes <= *its || its + other.bytes <= *start);
                }
            }
        }
    }
}
