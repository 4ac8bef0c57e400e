//! Interns, resolves, evicts and reclaims. Its flash, less that of `baseline`, is what those cost.

#![no_std]
#![no_main]

use core::hint::black_box;

use firmware::calls;
use shapetrie::{DType, StaticInterner, shape::SmallShapeBuf};

static SHAPES: StaticInterner<256, 4> = StaticInterner::new();

firmware::entry_without_panics!(main);

fn main() {
    let shape = SmallShapeBuf::scalar(DType::F32);
    let (shapes, shape) = black_box((&SHAPES, shape.as_shape()));
    let Ok(handle) = black_box(calls::intern(shapes, shape)) else { firmware::exit(1) };
    let resolved = calls::resolve(shapes, handle).is_ok_and(|shape| black_box(&*shape).rank() == 0);
    if !(resolved && black_box(calls::evict(shapes, handle)).is_ok() && calls::reclaim(shapes)) {
        firmware::exit(1);
    }
}
