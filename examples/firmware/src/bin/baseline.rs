//! `footprint` without the interner: the vector table, the start-up code and one shape.

#![no_std]
#![no_main]

use shapetrie::{DType, shape::SmallShapeBuf};

firmware::entry_without_panics!(main);

fn main() {
    core::hint::black_box(SmallShapeBuf::scalar(DType::F32).as_shape());
}
