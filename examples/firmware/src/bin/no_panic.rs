//! Calls all that needs no heap, with arguments that the optimiser cannot see. This links only if
//! none of it can panic or allocate, and its call graph is searched for recursion.
//!
//! Text formatting is left out, as `core::fmt` has panic paths of its own.

#![no_std]
#![no_main]

use core::{hint::black_box as opaque, mem::MaybeUninit};

use firmware::memory::Region;
use shapetrie::{
    BufferInterner, BufferShapeMap, Config, DType, Flags, Handle, Interner, Order, Phase, Shape,
    ShapeBuf, StaticInterner, StaticShapeMap,
    interner::{Storage, ValueRef},
    shape::{Descriptor, SmallShapeBuf},
};

const CONFIG: Config = Config::new(4, 2).with_reserve(2).with_participants(1);

static SHAPES: StaticInterner<4, 2, 2, 1> = StaticInterner::new();
static MAP: StaticShapeMap<Counted, 4, 2, 2, 1> = StaticShapeMap::new();
static SHARED: Region<{ CONFIG.arena_bytes() }> = Region::zeroed();

/// Evaluates each expression, and keeps the optimiser from dropping it.
macro_rules! keep {
    ($($value:expr),+ $(,)?) => { $(opaque(&$value);)+ };
}

/// A value whose drop does something.
struct Counted(u32);

impl Drop for Counted {
    fn drop(&mut self) {
        keep!(self.0);
    }
}

firmware::entry_without_panics!(main);

fn main() {
    let Ok(shape) = SmallShapeBuf::new(opaque(DType::F32), opaque(&[2, 3][..])) else {
        firmware::exit(1)
    };
    build_shapes();
    derive_shapes(opaque(&shape));
    use_interner(opaque(&SHAPES), opaque(&shape));
    use_buffers(opaque(&shape));
    if !cfg!(feature = "no-values") {
        use_values(opaque(&shape));
    }

    #[cfg(feature = "seed-panic")]
    keep!(shape.dims()[opaque(0)]);
    #[cfg(feature = "seed-recursion")]
    keep!(seeded_recursion(opaque(3)));
}

#[cfg(feature = "seed-recursion")]
#[inline(never)]
fn seeded_recursion(depth: u32) -> u32 {
    depth.checked_sub(1).map_or(0, |depth| opaque(seeded_recursion(depth)))
}

#[inline(never)]
fn build_shapes() {
    let (dtype, order, dims) = opaque((DType::I8, Order::ColumnMajor, &[2, 3][..]));
    keep!(
        ShapeBuf::dense(dtype, order, dims),
        ShapeBuf::strided(dtype, dims, opaque(dims)),
        ShapeBuf::from_words(opaque(dims)),
        SmallShapeBuf::from_strict_words(opaque(dims)),
        ShapeBuf::vector(dtype, opaque(7)),
        ShapeBuf::empty(dtype).without_flags(opaque(Flags::EMPTY)).normalized(),
        Descriptor::new(dtype, order, dims, opaque(dims), opaque(1)).map(|it| it.validate()),
        Descriptor::padded(dtype, order, dims, opaque(dims)).map(|it| it.alloc_len()),
    );
}

#[inline(never)]
fn derive_shapes(shape: &Shape) {
    let (dtype, order, axes) = opaque((DType::I8, Order::ColumnMajor, &[1][..]));
    keep!(
        (shape.len(), shape.span(), shape.is_scalar(), shape.six_word_form()),
        shape.cmp(opaque(shape)),
        shape.byte_range(opaque(1), opaque(64)),
        shape.cast(dtype),
        shape.to_dense(dtype, order),
        shape.broadcast_to_rank(opaque(3), axes),
        shape.remove_unit_axes(axes),
        shape.sub_array(axes),
        shape.tad(axes).map(|tad| tad.offsets().map(opaque).last()),
        shape.tad_keeping_rank(axes),
    );
}

#[inline(never)]
fn use_interner(shapes: &Interner<impl Storage>, shape: &Shape) {
    keep!(shapes.set_key(opaque(7)));
    let (Ok(phase), Ok(handle)) = (shapes.open_phase(opaque("boot")), shapes.try_intern(shape))
    else {
        firmware::exit(1)
    };
    let phase = Phase::from_bits(opaque(phase.to_bits())).unwrap_or(phase);
    let handle = Handle::from_bits(opaque(handle.to_bits())).unwrap_or(handle);
    keep!(
        shapes.get(shape),
        shapes.try_insert(shape).map(|interned| interned.handle.slot()),
        shapes.try_intern_dims(opaque(DType::I8), opaque(shape.dims())),
        shapes.hold(handle).map(|hold| (hold.device_address(opaque(0)), hold.keep())),
        (shapes.release(handle), shapes.hold(handle)),
        (shapes.contains(handle), shapes.touch(handle), shapes.is_resident(handle)),
        shapes.resolve(handle).map(|shape| shape.to_buf()),
        shapes.pin().resolve(handle),
        shapes.pin().entries().map(opaque).count(),
        shapes.try_derive(handle, |shape| shape.sub_array(opaque(&[1]))),
        shapes.try_intern_in(phase, shape),
        shapes.claim(phase, handle),
        shapes.device_address(handle, opaque(0x4000_0000)),
        shapes.phases().filter_map(|phase| opaque(shapes.phase_name(phase))).count(),
        shapes.phase_scope(opaque("scope")),
        shapes.close_phase(phase),
        shapes.evict(handle),
        (shapes.clear(), shapes.reclaim()),
        (shapes.stats(), shapes.len(), shapes.audit()),
    );
    // SAFETY: no other call is under way, and nothing is borrowed.
    #[expect(unsafe_code)]
    unsafe {
        shapes.repair();
    }
}

#[inline(never)]
fn use_values(shape: &Shape) {
    let (map, make) = (opaque(&MAP), |shape: &Shape| Counted(shape.rank() as u32));
    keep!(
        map.get_or_insert_with(shape, make).map(|value| map.value(ValueRef::handle(&value))),
        map.get_or_try_insert_with(shape, |shape| opaque(Ok::<_, ()>(make(shape)))),
        map.get_or_insert_dims_with(opaque(DType::I8), opaque(shape.dims()), make),
    );
    use_interner(map, shape);

    let mut words = [0; 1];
    if let Ok(slices) =
        BufferShapeMap::<[u32]>::in_words(opaque(&mut words[..]), opaque(CONFIG), opaque(3))
    {
        keep!(
            slices.get_or_fill_with(shape, |_, values| opaque(values).first().map(drop).ok_or(()))
        );
    }
}

#[inline(never)]
fn use_buffers(shape: &Shape) {
    keep!(BufferInterner::new(opaque(&mut [MaybeUninit::uninit(); 8][..]), opaque(CONFIG)));
    // SAFETY: nothing else uses the region, and it is formatted once, before it is attached.
    #[expect(unsafe_code)]
    let attached: Result<BufferInterner, _> = unsafe {
        <BufferInterner>::format(opaque(SHARED.as_ptr()), opaque(CONFIG))
            .and_then(|_| BufferInterner::attach(opaque(SHARED.as_ptr())))
    };
    let Ok(shapes) = attached else { firmware::exit(1) };
    use_interner(opaque(&shapes), shape);
}
