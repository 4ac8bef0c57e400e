//! Giving slots their places in one workspace, so that those not alive together share bytes.

use alloc::{collections::BinaryHeap, vec::Vec};

use super::{Tensor, io::Kept, tensor::Place};
use crate::array::{ArrayError, room};

/// The steps from the one that writes a slot to the last that reads it.
#[derive(Clone, Copy)]
struct Life {
    slot: usize,
    first: usize,
    last: usize,
    bytes: u64,
}

/// The most slots that one is fitted among. This is what keeps the time close to linear.
const NEIGHBOURS: usize = 512;

/// Where each slot starts, as a multiple of `align`, and the size of the whole.
pub(super) fn place(
    steps: &[Kept],
    outputs: &[Tensor],
    sizes: &[usize],
    align: usize,
) -> Result<(Vec<u64>, u64), ArrayError> {
    let mut last = room::filled(0, sizes.len())?;
    let reads = steps.iter().map(|step| &step.reads[..]).chain([outputs]);
    for (index, reads) in reads.enumerate() {
        for read in reads {
            if let Place::Slot(slot) = read.place {
                last[slot] = index;
            }
        }
    }
    let mut lives = room::with_capacity(sizes.len())?;
    for (first, step) in steps.iter().enumerate() {
        for slot in step.writes.iter().map(|written| written.slot).filter(|&it| sizes[it] != 0) {
            let bytes = (sizes[slot] as u64).next_multiple_of(align as u64);
            lives.push(Life { slot, first, last: last[slot].max(first), bytes });
        }
    }
    let mut starts = room::filled(0, sizes.len())?;
    let total = arrange(lives, &mut starts)?;
    Ok((starts, total))
}

/// Places lives that are in the order of their first steps, and gives the size of the whole.
///
/// The largest go first, each into the lowest gap among those placed before that are alive with it.
/// One that is alive with too many of them is left for [`in_sequence`] to place above them all.
fn arrange(mut lives: Vec<Life>, starts: &mut [u64]) -> Result<u64, ArrayError> {
    // Of equal ones, the earliest is on top.
    let by_size = lives.iter().enumerate().map(|(index, life)| (life.bytes, !index));
    let mut waiting = BinaryHeap::from(room::collect(by_size)?);
    let mut neighbours = BinaryHeap::from(room::with_capacity(lives.len().min(NEIGHBOURS))?);
    let (mut placed, mut total) = (Placed::new(lives.len())?, 0);
    while let Some((_, index)) = waiting.pop() {
        let (index, life) = (!index, lives[!index]);
        neighbours.clear();
        let mut found = placed.alive_with(&lives, life);
        // The lowest is on top.
        let lowest_first = |other: usize| (!starts[lives[other].slot], other);
        found.by_ref().take(NEIGHBOURS).for_each(|other| neighbours.push(lowest_first(other)));
        if found.next().is_some() {
            continue;
        }
        drop(found);
        let mut start = 0_u64;
        while let Some((other_start, other)) = neighbours.pop()
            && start.saturating_add(life.bytes) > !other_start
        {
            start = start.max((!other_start).saturating_add(lives[other].bytes));
        }
        starts[life.slot] = start;
        total = total.max(start.saturating_add(life.bytes));
        placed.insert(index, life);
    }
    let mut is_placed = (0..).map(|index| placed.contains(index));
    lives.retain(|_| is_placed.next() == Some(false));
    if lives.is_empty() { Ok(total) } else { in_sequence(&lives, total, starts) }
}

/// The lives that have their places, as the leaves of a complete binary tree whose root is node 1.
/// Each node holds one more than the last step of any life below it, or 0 if there is none.
struct Placed(Vec<usize>);

impl Placed {
    fn new(lives: usize) -> Result<Self, ArrayError> {
        room::filled(0, 2 * lives.next_power_of_two()).map(Self)
    }

    fn leaves(&self) -> usize {
        self.0.len() / 2
    }

    fn contains(&self, index: usize) -> bool {
        self.0[self.leaves() + index] != 0
    }

    fn insert(&mut self, index: usize, life: Life) {
        let mut node = self.leaves() + index;
        while node != 0 {
            self.0[node] = self.0[node].max(life.last + 1);
            node /= 2;
        }
    }

    /// The indices of those that share a step with `life`, in order.
    fn alive_with(&self, lives: &[Life], life: Life) -> impl Iterator<Item = usize> {
        let mut node = 1_usize;
        core::iter::from_fn(move || {
            while node != 0 {
                let (here, is_alive) = (node, self.0[node] > life.first);
                if is_alive && here < self.leaves() {
                    node *= 2;
                    continue;
                }
                // On to the next subtree to the right, or to 0 after the last.
                node >>= node.trailing_ones();
                node += usize::from(node != 0);
                if is_alive {
                    return Some(here - self.leaves());
                }
            }
            None
        })
        .take_while(move |&index| lives[index].first <= life.last)
    }
}

/// Goes through the steps, from `total` up. Slots within a factor of two of each other get places of
/// one size, so that any which is freed can be used again.
fn in_sequence(lives: &[Life], mut total: u64, starts: &mut [u64]) -> Result<u64, ArrayError> {
    /// The size of a class's places, and the latest life to have left one that is still free.
    type Class = (u64, Option<usize>);
    let class_of = |life: &Life| life.bytes.ilog2() as usize;
    let mut classes: Vec<Class> = room::filled((0, None), u64::BITS as usize)?;
    for life in lives {
        classes[class_of(life)].0 = classes[class_of(life)].0.max(life.bytes);
    }
    // Chains the free places of a class: for each life that has left one, the life that left the
    // one before.
    let mut earlier = room::filled(None, lives.len())?;
    // The first to end is on top.
    let mut alive: BinaryHeap<(u64, usize)> = room::with_capacity(lives.len())?.into();
    let last_birth = lives.last().map_or(0, |life| life.first);
    for (index, life) in lives.iter().enumerate() {
        while let Some(&(_, ended)) = alive.peek().filter(|it| lives[it.1].last < life.first) {
            earlier[ended] = classes[class_of(&lives[ended])].1.replace(ended);
            alive.pop();
        }
        let (size, free) = &mut classes[class_of(life)];
        if let Some(left) = *free {
            (starts[life.slot], *free) = (starts[lives[left].slot], earlier[left]);
        } else {
            starts[life.slot] = total;
            // A place that no other life will get need not suit any other.
            total = total.saturating_add(if life.last >= last_birth { life.bytes } else { *size });
        }
        alive.push((!(life.last as u64), index));
    }
    Ok(total)
}

#[cfg(test)]
mod tests {
    use alloc::{vec, vec::Vec};

    use super::{Life, arrange};

    /// Places a slot for each step, checks that none overlap, and gives the size of the whole as a
    /// multiple of the most that is alive at once.
    fn waste(steps: usize, mut span_and_bytes: impl FnMut(usize) -> (usize, u64)) -> f64 {
        let life = |first| {
            let (span, bytes) = span_and_bytes(first);
            Life { slot: first, first, last: first + span, bytes }
        };
        let (lives, mut starts): (Vec<Life>, _) = ((0..steps).map(life).collect(), vec![0; steps]);
        let total = arrange(lives.clone(), &mut starts).unwrap();
        let (mut alive, mut peak) = (Vec::<Life>::new(), 0);
        for life in lives {
            let end = |life: &Life| starts[life.slot] + life.bytes;
            let is_apart =
                |it: &Life| end(it) <= starts[life.slot] || end(&life) <= starts[it.slot];
            alive.retain(|other| other.last >= life.first);
            assert!(end(&life) <= total && alive.iter().all(is_apart));
            alive.push(life);
            peak = alive.iter().map(|life| life.bytes).sum::<u64>().max(peak);
        }
        total as f64 / peak as f64
    }

    #[test]
    fn values_that_grow_or_shrink_take_what_two_of_them_do() {
        assert_eq!(waste(3000, |step| (1, 8 * (step as u64 + 1))), 1.);
        assert_eq!(waste(3000, |step| (1, 8 * (3000 - step as u64))), 1.);
    }

    #[test]
    fn crowds_of_values_still_share() {
        assert_eq!(waste(2000, |step| (2000, 8 + step as u64)), 1.);
        assert!(
            waste(4000, |step| if step < 700 { (4000, 5000) } else { (1, step as u64) }) < 1.01
        );
        assert!(waste(6000, |step| if step % 600 == 0 { (599, 900) } else { (1, 1000) }) < 1.01);
        let mut rng = fastrand::Rng::with_seed(1);
        for longest in [3, 300, 1500] {
            assert!(waste(3000, |_| (rng.usize(..longest), rng.u64(1..5000))) < 1.6);
        }
    }
}
