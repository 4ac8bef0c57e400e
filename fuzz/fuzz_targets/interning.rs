//! The manual's example: whatever is interned resolves to itself.

#![no_main]
use shapetrie::{Config, HeapInterner, ShapeBuf};

libfuzzer_sys::fuzz_target!(|input: (Config, Vec<ShapeBuf>)| {
    let shapes = HeapInterner::new(input.0).unwrap();
    for shape in &input.1 {
        if let Ok(handle) = shapes.try_intern(shape) {
            assert_eq!(*shapes.resolve(handle).unwrap(), *shape);
        }
    }
    shapes.audit().unwrap();
});
