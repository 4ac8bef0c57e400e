//! Cortex-M0: the `alloc` feature works with no compare-and-swap, in a heap of 6 KB.

#![no_std]
#![no_main]

use embedded_alloc::LlffHeap;
use firmware::println;
use shapetrie::{Config, DType, HeapInterner, NdArray, random::Generator};

const HEAP_BYTES: usize = 6 * 1024;

#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();

firmware::entry!(main);

fn main() {
    // SAFETY: this runs once, before the first allocation.
    #[expect(unsafe_code)]
    unsafe {
        embedded_alloc::init!(HEAP, HEAP_BYTES);
    }
    use_the_heap();
    assert_eq!(HEAP.used(), 0, "something leaked");
    println!("an interner and arrays work on the heap, and give it all back");
}

fn use_the_heap() {
    assert!(HeapInterner::new(Config::new(1024, 4)).is_err(), "that is more than the heap");
    let config = Config::new(8, 2).with_reserve(4).with_participants(1);
    let shapes = HeapInterner::new(config).expect("it fits");

    let mut dice = NdArray::zeros(DType::U8, &[4, 6]).expect("it fits");
    let blank = dice.clone();
    dice.fill_uniform(&mut Generator::seeded(119), 1_u8, 7).expect("the types agree");
    let mut expected = [0_u8; 24];
    Generator::seeded(119).fill_uniform(&mut expected, 1, 7);
    assert_eq!(dice.as_slice::<u8>().ok(), Some(&expected[..]));
    assert_eq!(blank.as_slice::<u8>().ok(), Some(&[0; 24][..]), "a write reached a clone");

    let handle = dice.handle(&shapes).expect("there is room");
    assert_eq!(blank.handle(&shapes), Ok(handle));
    assert_eq!(shapes.resolve(handle).expect("it is live").dims(), [4, 6]);
}
