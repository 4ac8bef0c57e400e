//! An arena in memory that the caller supplies, which other processors may share.

use core::{marker::PhantomData, mem::MaybeUninit, ptr::NonNull};

use super::{Storage, sealed::Memory};
use crate::{
    DType, Shape,
    interner::{
        ArenaError, Config, FixedEpochs, Handle, Interner, ShapeHasher, WordHasher,
        arena::{
            Arena, Block, Header, Layout,
            layout::{FIXED_BYTES, LINE, VERSION},
        },
        sync::{Acquire, AtomicU32, Relaxed, Release},
    },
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
pub type BufferInterner<'a, H = WordHasher> = Interner<Buffer<'a>, FixedEpochs, H>;

/// The storage of a [`BufferInterner`].
#[derive(Debug)]
pub struct Buffer<'a> {
    base: NonNull<u8>,
    layout: Layout,
    borrow: PhantomData<&'a [AtomicU32]>,
}

// SAFETY: the memory is reached only through an `Arena`, which is `Send` and `Sync`.
unsafe impl Send for Buffer<'_> {}
// SAFETY: as above.
unsafe impl Sync for Buffer<'_> {}

const MAGIC: u32 = u32::from_le_bytes(*b"SHPT");

impl Buffer<'_> {
    /// The alignment that an arena's memory needs. 64, a cache line, is faster on hosts.
    pub const ALIGN: usize = 8;

    fn check(memory: NonNull<[u8]>, needed: usize) -> Result<(), ArenaError> {
        let alignment = 1 << memory.cast::<u8>().addr().trailing_zeros();
        if memory.len() < needed {
            Err(ArenaError::TooSmall { needed, available: memory.len() })
        } else if alignment < Self::ALIGN {
            Err(ArenaError::Misaligned { needed: Self::ALIGN, available: alignment })
        } else {
            Ok(())
        }
    }
}

impl Storage for Buffer<'_> {}

impl Memory for Buffer<'_> {
    #[inline(always)]
    fn arena(&self) -> Arena<'_> {
        // SAFETY: `format` or `attach` checked size and alignment, and their callers vouch for
        // the rest.
        unsafe { Arena::new(Block::new(self.base), &self.layout) }
    }
}

#[cfg(all(feature = "ffi", feature = "alloc"))]
impl crate::HeapInterner {
    /// The same arena under the type that the C API has for all of them.
    ///
    /// # Safety
    /// The result is not used once this interner is dropped.
    pub(crate) unsafe fn unbound_view(&self) -> BufferInterner<'static> {
        let (base, layout) = self.storage.parts();
        Interner::from_parts(Buffer { base, layout, borrow: PhantomData }, FixedEpochs)
    }
}

/// Tells hashers apart by what they make of a scalar and of a shape with wide and negative words.
/// Builds with a narrowed generation issue other handles, so they differ too.
fn hasher_print<H: ShapeHasher>() -> u32 {
    const F32: i64 = DType::F32.option_bits();
    let hash = |words: &[i64]| H::hash(Shape::from_valid_words(words));
    let wide = hash(&[2, 3, 1 << 33, -(1 << 33), 1, F32 | 1 << 37, 0, 102]);
    hash(&[0, F32, 1, 99]).rotate_left(16).wrapping_add(wide) ^ Handle::GENERATION_BITS
}

impl<'a> BufferInterner<'a> {
    /// An empty interner in `memory`, with the default hasher.
    ///
    /// # Errors
    /// If the configuration is invalid, or `memory` is shorter than
    /// [`arena_bytes`](Config::arena_bytes) or not aligned to [`Buffer::ALIGN`].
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
        let len = memory.len();
        // SAFETY: the memory is ours alone for `'a`.
        unsafe {
            Self::format(NonNull::slice_from_raw_parts(NonNull::from(memory).cast(), len), config)
        }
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
        let layout = Layout::new(config)?;
        Buffer::check(memory, layout.bytes())?;
        let buffer = Buffer { base: memory.cast(), layout, borrow: PhantomData };
        // SAFETY: in bounds, as checked. Until the magic number appears, others read nothing else,
        // and it is left to the atomic store below.
        unsafe { buffer.base.add(4).write_bytes(0, layout.bytes() - 4) };

        let header = |cell| buffer.arena().header(cell);
        for (cell, value) in [
            (Header::Version, VERSION),
            (Header::Capacity, config.capacity() as u32),
            (Header::MaxRank, config.max_rank() as u32),
            (Header::Reserve, config.reserve() as u32),
            (Header::Participants, config.participants() as u32),
            (Header::Lines, (layout.bytes() / LINE) as u32),
            (Header::HasherPrint, hasher_print::<H>()),
        ] {
            header(cell).store(value, Relaxed);
        }
        // Release: publishes the zeros and the header to the load in `attach`.
        header(Header::Magic).store(MAGIC, Release);
        Ok(Self::from_parts(buffer, FixedEpochs))
    }

    /// Joins an arena that was [formatted](Self::format) elsewhere, perhaps at another address or
    /// by a processor of another width. Handles and phases mean the same to all who share it.
    ///
    /// # Errors
    /// If the memory is too small or misaligned, or its magic number, version, geometry or hasher
    /// is not as expected.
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
        Buffer::check(memory, FIXED_BYTES)?;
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
        Buffer::check(memory, layout.bytes())?;
        if read(Header::HasherPrint) != hasher_print::<H>() {
            return Err(ArenaError::Hasher);
        }
        Ok(Self::from_parts(
            Buffer { base: memory.cast(), layout, borrow: PhantomData },
            FixedEpochs,
        ))
    }
}
