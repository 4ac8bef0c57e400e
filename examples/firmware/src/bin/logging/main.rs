//! Logs shapetrie's types through defmt. Decoded, the frames must read as `expected.txt`.

#![no_std]
#![no_main]

use defmt::println;
use defmt_semihosting as _;
use shapetrie::{Config, DType, Flags, Handle, Phase, StaticInterner, shape::SmallShapeBuf};

static SHAPES: StaticInterner<1, 2, 2, 1> = StaticInterner::new();

firmware::entry!(main);

fn main() {
    let matrix = SmallShapeBuf::new(DType::F32, &[2, 3]).expect("the dims are valid");
    let view = matrix.clone().with_dtype(DType::I8).with_flags(Flags::VIEW);
    println!("{}", view);
    println!("{}", SmallShapeBuf::new(DType::F32, &[2, -3]));

    let boot = SHAPES.open_phase("boot").expect("no phase is open");
    let handle = SHAPES.try_intern_in(boot, &matrix).expect("there is room");
    println!("{}", *SHAPES.resolve(handle).expect("it is resident"));
    // Made up, since real generations start at a number that depends on the arena's address.
    println!("{} in {}", Handle::from_bits(7 << 24 | 3), Phase::from_bits(5 << 32));
    println!("{}", SHAPES.try_intern(&view));
    println!("{}", SHAPES.evict(handle));
    println!("{}", SHAPES.device_address(handle, u64::MAX));
    println!("{}", SHAPES.stats());
    println!("{}", SHAPES.audit());
    println!("{}", SHAPES.config());
    println!("{}", Config::new(0, 4).validate());
}
