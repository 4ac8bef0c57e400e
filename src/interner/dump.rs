//! The trie as text.

use core::fmt;

use super::raw::{Pinned, Walk};

/// Shows an interner's counts, phases and trie; made by [`Guard::dump`](super::Guard::dump).
///
/// ```
/// # use shapetrie::{DType, ShapeBuf, StaticInterner};
/// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
/// SHAPES.try_intern(&ShapeBuf::new(DType::F32, &[2, 3])?)?;
/// let text = SHAPES.pin().dump().max_entries(20).to_string();
/// assert!(text.contains("float32[2, 3] strides [3, 1] order c ews 1, 6 elements, 64 bytes"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Dump<'a> {
    pinned: Pinned<'a>,
    max_depth: usize,
    max_entries: usize,
}

impl<'a> Dump<'a> {
    pub(super) fn new(pinned: Pinned<'a>) -> Self {
        Self { pinned, max_depth: 10, max_entries: 100 }
    }

    /// Leaves out what lies under more branches than this; 10 unless set.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Stops after this many shapes; 100 unless set. `usize::MAX` lifts either limit.
    pub fn max_entries(self, max_entries: usize) -> Self {
        Self { max_entries, ..self }
    }

    fn write_summary(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arena = self.pinned.arena();
        let (config, stats) = (arena.config(), arena.stats());
        write!(
            f,
            "{} of {} entries (peak {}), ",
            stats.entries,
            config.capacity(),
            stats.peak_entries
        )?;
        writeln!(
            f,
            "{} resident, {} bytes (peak {})",
            stats.residents, stats.bytes, stats.peak_bytes
        )?;
        write!(f, "{} roots, ranks to {}, ", arena.roots().len(), config.max_rank())?;
        writeln!(f, "{} slots free, {} retired", stats.free_slots, stats.retired_slots)?;
        let mut names = arena.open_phases().filter_map(|phase| arena.phase_name(phase));
        names.try_for_each(|name| writeln!(f, "phase {:?}", &*name))
    }
}

impl fmt::Display for Dump<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Deeper nodes line up here, so that a long chain does not make long lines.
        const MAX_INDENT: usize = 32;

        self.write_summary(f)?;
        let (mut shown, mut left_out) = (0, 0);
        for visit in Walk::new(self.pinned) {
            let link = visit.link;
            let leaf = (!link.is_branch()).then(|| self.pinned.arena().leaf(link.id()));
            let entry = leaf.and_then(|leaf| self.pinned.live(leaf.handle(), false));
            if leaf.is_some() && entry.is_none() {
                continue;
            }
            if visit.depth > self.max_depth || shown == self.max_entries {
                left_out += usize::from(!link.is_branch());
                continue;
            }
            match visit.depth {
                0 => write!(f, "root {}: ", visit.root)?,
                depth => write!(f, "{:1$}", "", 2 * depth.min(MAX_INDENT))?,
            }
            match (entry, link.test()) {
                (None, Some(bit)) => writeln!(f, "branch on hash bit {bit}")?,
                (None, None) => writeln!(f, "branch on equal hashes")?,
                (Some(entry), _) => {
                    let (len, bytes) = (entry.shape.len(), size_of_val(entry.shape));
                    write!(f, "{} {}, {len} elements, {bytes} bytes", entry.handle, entry.shape)?;
                    writeln!(f, "{}", if entry.resident { ", resident" } else { "" })?;
                    shown += 1;
                }
            }
        }
        if left_out > 0 {
            let Self { max_depth, max_entries, .. } = self;
            writeln!(
                f,
                "{left_out} more beyond depth {max_depth} or the first {max_entries} entries"
            )?;
        }
        Ok(())
    }
}

impl fmt::Debug for Dump<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
