//! The bound on a handle's life, under `--cfg shapetrie_narrow_generation`.

use shapetrie::{DType, Handle, ShapeBuf, StaticInterner};

#[test]
fn the_generation_comes_round_after_16_reuses() {
    const { assert!(Handle::GENERATION_BITS == 4, "build with `--cfg shapetrie_narrow_generation`") };

    // Two slots, so every second shape reuses the first one's.
    let shapes = StaticInterner::<1, 1, 1>::new();
    let put = |len| shapes.try_intern(&ShapeBuf::vector(DType::U8, len).unwrap()).unwrap();
    let first = put(0);
    for len in 1..2 * 16 {
        assert_ne!(put(len), first);
        assert!(!shapes.contains(first) && shapes.resolve(first).is_err());
    }
    assert_eq!(put(2 * 16), first);
    assert_eq!(shapes.resolve(first).unwrap().dims(), [2 * 16]);
    shapes.audit().unwrap();
}
