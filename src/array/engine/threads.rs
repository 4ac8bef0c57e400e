//! When and how work is shared between threads.

use portable_atomic::{AtomicUsize, Ordering::Relaxed};

use super::{
    Byte,
    nest::{Loop, LoopNest},
};

// Relaxed throughout: each is a setting by itself, and any value gives the same results.
static ELEMENTS: AtomicUsize = AtomicUsize::new(1024);
static TADS: AtomicUsize = AtomicUsize::new(1);

/// How much work each thread must get before an operation is split: libnd4j's process-wide
/// element and TAD thresholds. They change only the speed, and without `std` nothing.
///
/// The threads are those of the current rayon pool. If they cannot be started, all work stays on
/// the calling thread.
///
/// ```
/// use shapetrie::array::Thresholds;
///
/// assert_eq!((Thresholds::elements(), Thresholds::tads()), (1024, 1));
/// Thresholds::set_elements(usize::MAX); // stay on the calling thread
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Thresholds;

impl Thresholds {
    /// How many elements of a copy, cast, add, sum or count weigh as much as one of any other
    /// operation. A thousand of them take less time than waking a thread.
    pub const LIGHT_ELEMENTS: usize = 256;

    /// The elements that each thread must get.
    #[inline]
    pub fn elements() -> usize {
        ELEMENTS.load(Relaxed)
    }

    /// The TADs that each thread must get in an operation along axes, besides its elements.
    pub fn tads() -> usize {
        TADS.load(Relaxed)
    }

    /// Sets [`elements`](Self::elements). As in libnd4j, 0 is ignored.
    pub fn set_elements(elements: usize) {
        if elements != 0 {
            ELEMENTS.store(elements, Relaxed);
        }
    }

    /// Sets [`tads`](Self::tads). As in libnd4j, 0 is ignored.
    pub fn set_tads(tads: usize) {
        if tads != 0 {
            TADS.store(tads, Relaxed);
        }
    }
}

/// What one element costs a kernel.
#[derive(Clone, Copy)]
pub(crate) enum Cost {
    /// An element costs a fraction of an instruction; see [`Thresholds::LIGHT_ELEMENTS`].
    Light,
    Full,
}

impl Cost {
    #[inline]
    fn weigh(self, elements: usize) -> usize {
        match self {
            Self::Light => elements / Thresholds::LIGHT_ELEMENTS,
            Self::Full => elements,
        }
    }
}

#[inline]
pub(super) fn may_split(elements: usize, cost: Cost) -> bool {
    cfg!(feature = "std") && cost.weigh(elements) / 2 >= Thresholds::elements()
}

/// How many threads are worth using for this many elements. Small work never starts the pool.
pub(super) fn parts(elements: usize, cost: Cost) -> usize {
    match may_split(elements, cost) {
        #[cfg(feature = "std")]
        true => available().min(cost.weigh(elements) / Thresholds::elements()),
        _ => 1,
    }
}

/// The threads of the current pool, or 1 if the system refuses to start them.
#[cfg(feature = "std")]
fn available() -> usize {
    use core::error::Error;

    static HAS_GLOBAL_POOL: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        match rayon::ThreadPoolBuilder::new().build_global() {
            Ok(()) => true,
            // Only a thread that did not start gives an error with a source.
            Err(error) if error.source().is_some() => false,
            // The program has tried before us. If that failed, rayon only says so by panicking.
            Err(_) => std::panic::catch_unwind(rayon::current_num_threads).is_ok(),
        }
    });
    match rayon::current_thread_index().is_some() || *HAS_GLOBAL_POOL {
        true => rayon::current_num_threads(),
        false => 1,
    }
}

pub(super) fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    core::cfg_select! {
        feature = "std" => rayon::join(a, b),
        _ => (a(), b()),
    }
}

/// Runs `work` on pieces of `out` that begin at multiples of `unit`, each with the place of its first
/// element. All of it takes as long as `weight` elements of [`Cost::Full`].
#[inline]
pub(crate) fn share<T: Send>(
    out: &mut [T],
    unit: usize,
    weight: usize,
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    share_coarsely(out, unit, (weight, usize::MAX), work);
}

/// As [`share`], for work of which each piece has a cost of its own. There are more pieces than
/// `limit` only so that each thread has one.
#[inline]
pub(crate) fn share_coarsely<T: Send>(
    out: &mut [T],
    unit: usize,
    (weight, limit): (usize, usize),
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    /// With many pieces each, threads end together even if one wakes late or is slower. None then
    /// waits long enough to fall asleep before the next step.
    const PIECES_PER_THREAD: usize = 16;

    let pieces = match parts(weight, Cost::Full) {
        1 => 1,
        threads => {
            let fine = (threads * PIECES_PER_THREAD).min(weight / Thresholds::elements());
            (fine.min(limit) / threads).max(1) * threads
        }
    };
    if pieces == 1 { work(0, out) } else { share_pieces((0, out), unit, pieces, &work) }
}

fn share_pieces<T: Send>(
    (first, out): (usize, &mut [T]),
    unit: usize,
    pieces: usize,
    work: &(dyn Fn(usize, &mut [T]) + Sync),
) {
    let units = out.len().div_ceil(unit);
    let pieces = pieces.min(units);
    if pieces <= 1 {
        return work(first, out);
    }
    let cut = (units as u64 * (pieces / 2) as u64 / pieces as u64) as usize * unit;
    let (low, high) = out.split_at_mut(cut);
    join(
        || share_pieces((first, low), unit, pieces / 2, work),
        || share_pieces((first + cut, high), unit, pieces - pieces / 2, work),
    );
}

/// Runs `work` on about `parts` pieces of a nest, each with its own piece of the leading
/// operand's memory. That operand's axes must nest, and its elements have `size` bytes.
pub(super) fn split(
    nest: &LoopNest,
    out: &mut [Byte],
    size: usize,
    parts: usize,
    work: &(dyn Fn(&LoopNest, &mut [Byte]) + Sync),
) {
    if nest.is_divisible(parts) {
        split_in_two(nest, out, size, parts, work);
    } else {
        work(nest, out);
    }
}

#[inline(never)]
fn split_in_two(
    nest: &LoopNest,
    out: &mut [Byte],
    size: usize,
    parts: usize,
    work: &(dyn Fn(&LoopNest, &mut [Byte]) + Sync),
) {
    let mut halves = nest.divide(parts);
    halves.sort_unstable_by_key(|(half, _)| half.starts[0]);
    let [(low, low_parts), (mut high, high_parts)] = halves;
    let back: isize =
        high.axes.iter().map(|axis| axis.steps[0].min(0) * (axis.len - 1) as isize).sum();
    let cut = high.starts[0].wrapping_add_signed(back);
    high.starts[0] -= cut;
    let (low_out, high_out) = out.split_at_mut(cut * size);
    join(
        || split(&low, low_out, size, low_parts, work),
        || split(&high, high_out, size, high_parts, work),
    );
}

impl LoopNest {
    #[inline]
    pub(super) fn is_divisible(&self, parts: usize) -> bool {
        cfg!(feature = "std") && parts > 1 && !self.axes.is_empty()
    }

    /// Cuts the coarsest axis in two, and shares `parts`, at least 2, between the pieces.
    pub(super) fn divide(&self, parts: usize) -> [(Self, usize); 2] {
        let mut inner = self.clone();
        let Some(axis) = inner.axes.pop() else { unreachable!("one element is never divided") };
        let head = (axis.len as u128 * (parts / 2) as u128 / parts as u128).max(1) as usize;
        [(0..head, parts / 2), (head..axis.len, parts - parts / 2)].map(|(turns, parts)| {
            let mut piece = inner.clone();
            for (start, step) in piece.starts.iter_mut().zip(axis.steps) {
                *start = start.wrapping_add_signed(turns.start as isize * step);
            }
            piece.axes.extend((turns.len() > 1).then_some(Loop { len: turns.len(), ..axis }));
            (piece, parts)
        })
    }
}
