//! An arena in memory that the caller supplies, which other processors may share.

use core::{marker::PhantomData, mem::MaybeUninit, ptr::NonNull};

use super::{Storage, sealed::Memory};
use crate::interner::{
    ArenaError, Config, FixedEpochs, Handle, Interner, ShapeHasher, ValueLayout, WordHasher,
    arena::{
        Arena, Block, Header, Layout,
        layout::{FIXED_BYTES, LINE, VERSION},
    },
    raw::{Dropper, Values},
    sync::{Acquire, AtomicU32, Relaxed, Release},
};

/// An interner in memory that the caller supplies: a linker section, a DMA region, or memory
/// shared with another processor.
///
/// ```
/// use core::mem::MaybeUninit;
/// use shapetrie::{BufferInterner, Config, DType, ShapeBuf};
///
/// const CONFIG: Config = Config::new(32, 4);
/// #[repr(align(8))]
/// struct Memory([MaybeUninit<u8>; CONFIG.arena_bytes()]);
///
/// let mut memory = Memory([MaybeUninit::uninit(); _]);
/// let shapes = BufferInterner::new(&mut memory.0, CONFIG)?;
/// assert!(shapes.try_intern(&ShapeBuf::scalar(DType::F32)).is_ok());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type BufferInterner<'a, H = WordHasher> = Interner<Lent<'a>, FixedEpochs, H>;

/// The storage of a [`BufferInterner`].
#[derive(Debug)]
pub struct Lent<'a> {
    base: NonNull<u8>,
    layout: Layout,
    values: ValuePart,
    borrow: PhantomData<&'a [AtomicU32]>,
}

// SAFETY: the memory is reached only through an `Arena`, which is `Send` and `Sync`.
unsafe impl Send for Lent<'_> {}
// SAFETY: as above.
unsafe impl Sync for Lent<'_> {}

const MAGIC: u32 = u32::from_le_bytes(*b"SHPT");

/// Where the values lie. Their cells come straight after the arena, and their places after those.
#[derive(Clone, Copy, Debug, Default)]
struct ValuePart {
    size: usize,
    places_at: usize,
    end: usize,
}

impl ValuePart {
    /// An offset that overflows becomes `usize::MAX`, which no buffer reaches.
    const fn new(layout: &Layout, values: ValueLayout) -> Self {
        let (ValueLayout { size, align, .. }, slots) = (values, layout.config().slots());
        if align == 0 {
            return Self { size, places_at: layout.bytes(), end: layout.bytes() };
        }
        // At least 8, so that the whole is a number of words.
        let mask = (align - 1) | (Lent::ALIGN - 1);
        let places_at = (layout.bytes() + slots * size_of::<u32>()).saturating_add(mask) & !mask;
        Self { size, places_at, end: places_at.saturating_add(slots.saturating_mul(size)) }
    }
}

impl<'a> Lent<'a> {
    /// The alignment that an arena's memory needs. 64, a cache line, is faster on hosts.
    pub const ALIGN: usize = 8;

    /// The size of an arena with these values; `usize::MAX` if there can be none.
    pub(crate) const fn bytes(config: Config, values: ValueLayout) -> usize {
        match Layout::new(config) {
            Ok(layout) => ValuePart::new(&layout, values).end,
            Err(_) => usize::MAX,
        }
    }

    fn check(memory: NonNull<[u8]>, needed: usize, align: usize) -> Result<(), ArenaError> {
        let available = 1 << memory.cast::<u8>().addr().trailing_zeros();
        if memory.len() < needed {
            Err(ArenaError::TooSmall { needed, available: memory.len() })
        } else if available < align.max(Self::ALIGN) {
            Err(ArenaError::Misaligned { needed: align.max(Self::ALIGN), available })
        } else {
            Ok(())
        }
    }

    fn over(
        memory: NonNull<[u8]>,
        layout: Layout,
        values: ValueLayout,
    ) -> Result<Self, ArenaError> {
        let part = ValuePart::new(&layout, values);
        Self::check(memory, part.end, values.align)?;
        Ok(Self { base: memory.cast(), layout, values: part, borrow: PhantomData })
    }

    pub(super) fn new<H: ShapeHasher>(
        memory: &'a mut [MaybeUninit<u8>],
        config: Config,
        values: ValueLayout,
    ) -> Result<Self, ArenaError> {
        let len = memory.len();
        let memory = NonNull::slice_from_raw_parts(NonNull::from(memory).cast(), len);
        // SAFETY: the memory is ours alone for `'a`.
        unsafe { Self::format::<H>(memory, config, values) }
    }

    /// # Safety
    /// As [`BufferInterner::format`].
    pub(crate) unsafe fn format<H: ShapeHasher>(
        memory: NonNull<[u8]>,
        config: Config,
        values: ValueLayout,
    ) -> Result<Self, ArenaError> {
        let buffer = Self::over(memory, Layout::new(config)?, values)?;
        // SAFETY: in bounds, as checked. Until the magic number appears, others read nothing else,
        // and it is left to the atomic store below.
        unsafe { buffer.base.add(4).write_bytes(0, buffer.values.places_at - 4) };

        let header = |cell| buffer.arena().header(cell);
        for (cell, value) in [
            (Header::Version, VERSION),
            (Header::Capacity, config.capacity() as u32),
            (Header::MaxRank, config.max_rank() as u32),
            (Header::Reserve, config.reserve() as u32),
            (Header::Participants, config.participants() as u32),
            (Header::Lines, (buffer.layout.bytes() / LINE) as u32),
            (Header::HasherPrint, hasher_print::<H>()),
            (Header::ValueBytes, u32::try_from(values.size).unwrap_or(u32::MAX)),
            (Header::ValueAlign, values.align as u32),
            (Header::ValuesAreCopied, values.is_copied.into()),
        ] {
            header(cell).store(value, Relaxed);
        }
        // Release: publishes the zeros and the header to the load in `attach`.
        header(Header::Magic).store(MAGIC, Release);
        Ok(buffer)
    }

    /// # Safety
    /// As [`BufferInterner::attach`].
    pub(crate) unsafe fn attach<H: ShapeHasher>(
        memory: NonNull<[u8]>,
        values: ValueLayout,
    ) -> Result<Self, ArenaError> {
        Self::check(memory, FIXED_BYTES, Self::ALIGN)?;
        // SAFETY: the header is in bounds and aligned, as checked.
        let header =
            |cell: Header| unsafe { &Block::new(memory.cast()).cells(4 * cell as usize, 1)[0] };
        // Acquire: pairs with the store in `format`.
        let found = header(Header::Magic).load(Acquire);
        if found != MAGIC {
            return Err(ArenaError::NotFormatted { found });
        }
        let read = |cell: Header| header(cell).load(Relaxed);
        if read(Header::Version) != VERSION {
            return Err(ArenaError::Version { found: read(Header::Version), supported: VERSION });
        }
        let config = Config::new(read(Header::Capacity) as usize, read(Header::MaxRank) as usize)
            .with_reserve(read(Header::Reserve) as usize)
            .with_participants(read(Header::Participants) as usize);
        let layout = Layout::new(config)?;
        let (found, expected) =
            (u64::from(read(Header::Lines)) * LINE as u64, layout.bytes() as u64);
        if found != expected {
            return Err(ArenaError::Geometry { found, expected });
        }
        let [size, align] = [Header::ValueBytes, Header::ValueAlign].map(|it| read(it) as usize);
        let found = ValueLayout { size, align, is_copied: read(Header::ValuesAreCopied) != 0 };
        if found != values {
            return Err(ArenaError::Values { found, expected: values });
        }
        let buffer = Self::over(memory, layout, values)?;
        if read(Header::HasherPrint) != hasher_print::<H>() {
            return Err(ArenaError::Hasher);
        }
        Ok(buffer)
    }

    /// # Safety
    /// The buffer was made with values, which `dropper` is fit to drop.
    pub(crate) unsafe fn value_table<'v>(&'v self, dropper: Option<Dropper<'v>>) -> Values<'v> {
        // SAFETY: `over` checked that the cells and the places lie in the memory, and `format`
        // zeroed the cells.
        unsafe {
            let cells =
                Block::new(self.base).cells(self.layout.bytes(), self.arena().slots() as usize);
            Values::new(cells, self.base.add(self.values.places_at), self.values.size, dropper)
        }
    }
}

impl Storage for Lent<'_> {}

impl Memory for Lent<'_> {
    fn arena(&self) -> Arena<'_> {
        // SAFETY: `format` or `attach` checked size and alignment, and their callers vouch for
        // the rest.
        unsafe { Arena::new(Block::new(self.base), &self.layout) }
    }
}

#[cfg(all(feature = "ffi", feature = "std"))]
impl<'a> Lent<'a> {
    pub(in crate::interner) fn view_of(heap: &'a super::Heap) -> Self {
        let (base, layout) = heap.parts();
        Self { base, layout, values: ValuePart::default(), borrow: PhantomData }
    }
}

/// Builds with a narrowed generation issue other handles, so they differ as hashers do.
fn hasher_print<H: ShapeHasher>() -> u32 {
    H::print() ^ Handle::GENERATION_BITS
}

impl<'a> BufferInterner<'a> {
    /// An empty interner in `memory`, with the default hasher.
    ///
    /// # Errors
    /// If the configuration is invalid, or `memory` is shorter than
    /// [`arena_bytes`](Config::arena_bytes) or not aligned to [`Lent::ALIGN`].
    pub fn new(memory: &'a mut [MaybeUninit<u8>], config: Config) -> Result<Self, ArenaError> {
        Self::with_config(memory, config)
    }
}

impl<'a, H: ShapeHasher> BufferInterner<'a, H> {
    /// An empty interner in `memory`, with the hasher that its type names.
    ///
    /// # Errors
    /// As [`new`](BufferInterner::new).
    pub fn with_config(
        memory: &'a mut [MaybeUninit<u8>],
        config: Config,
    ) -> Result<Self, ArenaError> {
        Ok(Self::from_parts(Lent::new::<H>(memory, config, ValueLayout::default())?, FixedEpochs))
    }

    /// Makes an empty arena in shared memory. The magic number is written last, so others may
    /// poll [`attach`](Self::attach) meanwhile, provided that it was not there to begin with.
    ///
    /// # Errors
    /// As [`new`](BufferInterner::new); the memory is then untouched.
    ///
    /// # Safety
    /// `memory` is valid for reads and writes for `'a`, and no interner is attached to it now.
    /// For `'a`, it is written only by interners that were formatted or attached there. Those on
    /// other processors need coherent memory and a hardware compare-and-swap.
    pub unsafe fn format(memory: NonNull<[u8]>, config: Config) -> Result<Self, ArenaError> {
        // SAFETY: by the caller's word.
        let buffer = unsafe { Lent::format::<H>(memory, config, ValueLayout::default()) }?;
        Ok(Self::from_parts(buffer, FixedEpochs))
    }

    /// Joins an arena that was [formatted](Self::format) elsewhere, perhaps at another address or
    /// by a processor of another width. Handles and phases mean the same to all who share it.
    ///
    /// # Errors
    /// If the memory is too small or misaligned, or its magic number, version, geometry or hasher
    /// is not as expected, or it has values.
    ///
    /// # Safety
    /// `memory` is initialised and valid for reads and writes for `'a`. If it starts with the magic
    /// number, it holds an arena, and for `'a` the rules of `format` hold for it and it is not
    /// formatted again. The checks catch mistakes; they do not protect against a peer.
    ///
    /// A 64-bit peer reads a word in one access that a 32-bit peer writes in two. Rust's memory
    /// model leaves such a race undefined, so peers of mixed width rest on the hardware: a torn
    /// word must be the worst outcome, and the generation check then discards it.
    pub unsafe fn attach(memory: NonNull<[u8]>) -> Result<Self, ArenaError> {
        // SAFETY: by the caller's word.
        let buffer = unsafe { Lent::attach::<H>(memory, ValueLayout::default()) }?;
        Ok(Self::from_parts(buffer, FixedEpochs))
    }
}
