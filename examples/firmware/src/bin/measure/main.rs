//! Cortex-M4: the instructions and the stack that calls take, in ordinary and in hostile states.

#![no_std]
#![no_main]

mod bench;

use bench::Bench;
use firmware::{
    meter::{Cost, Meter},
    pattern::{activations, wide},
    print, println,
};
use shapetrie::{
    Interner, Shape, StaticInterner,
    interner::{ShapeHasher, Storage},
};

static SMALL: StaticInterner<64, 4> = StaticInterner::new();
static TARGET: StaticInterner<256, 4> = StaticInterner::new();
static LARGE: StaticInterner<1024, 4> = StaticInterner::new();
static COLLIDING: StaticInterner<256, 4, 32, 8, OneHash> = StaticInterner::new();

/// What someone who knows the key, and chooses the shapes, could make of the default hasher.
struct OneHash;

impl ShapeHasher for OneHash {
    fn hash(_: &Shape) -> u32 {
        0
    }
}

firmware::entry!(main);

fn main() {
    let meter = Meter::calibrated();
    // Without these the key would follow from addresses, and the figures would move with them.
    let keyed = [SMALL.set_key(1), TARGET.set_key(2), LARGE.set_key(3)];
    assert!(keyed.iter().all(Result::is_ok));
    println!(
        "{:<54}{:>7}{:>7}{:>7}",
        "instructions for the worst insert, at capacity", 64, 256, 1024
    );
    let single = table([single(&meter, &SMALL), single(&meter, &TARGET), single(&meter, &LARGE)]);
    let piled = table([piled(&meter, &SMALL), piled(&meter, &TARGET), piled(&meter, &LARGE)]);

    let colliding = Bench::new(&meter, &COLLIDING, 0).steady_misses();
    println!("insert when all 256 hashes are equal, instructions: {}", colliding.instructions);
    let [resolve, evict, reclaim] = Bench::new(&meter, &TARGET, 0).other_calls();
    for (call, cost) in [("resolve", resolve), ("evict", evict), ("reclaim", reclaim)] {
        println!("worst {call}, instructions: {}", cost.instructions);
    }
    let hits = |numbered, from_dims| Bench::new(&meter, &TARGET, 0).hits(numbered, from_dims);
    let [dims, words, wide] =
        [hits(activations, true), hits(activations, false), hits(wide, false)];
    let insert = single.max(piled);
    let others = [colliding, dims.1, words.1, wide.1, resolve, evict, reclaim];
    let deepest = others.into_iter().fold(insert, Cost::max);

    let within_limits = [
        within("rank-4 hit from dims, mean instructions", dims.0, 130),
        within("rank-4 hit from dims, most instructions", dims.1.instructions, 220),
        within("rank-4 hit from words, mean instructions", words.0, 360),
        within("rank-4 hit from words, most instructions", words.1.instructions, 415),
        within("the same with words beyond 32 bits, mean instructions", wide.0, 510),
        within("worst insert at any capacity, instructions", insert.instructions, 4000),
        within("most stack seen, bytes", deepest.stack_bytes, 512),
    ];
    assert!(!within_limits.contains(&false), "a figure is over its limit");
}

fn within(what: &str, figure: u32, limit: u32) -> bool {
    println!("{what}: {figure} (at most {limit})");
    figure <= limit
}

type Column<const ROWS: usize> = [(&'static str, Cost); ROWS];

/// Prints the rows, and gives the highest cost.
fn table<const ROWS: usize>(columns: [Column<ROWS>; 3]) -> Cost {
    for (row, (state, _)) in columns[0].iter().enumerate() {
        print!("  {state:<52}");
        columns.iter().for_each(|column| print!("{:>7}", column[row].1.instructions));
        println!();
    }
    columns.iter().flatten().fold(Cost::default(), |worst, &(_, cost)| worst.max(cost))
}

/// The dearest insert in each hostile state.
fn single<S: Storage>(meter: &Meter, shapes: &Interner<S>) -> Column<6> {
    let capacity = shapes.config().capacity();
    let with_residents = |residents| Bench::new(meter, shapes, residents);
    [
        ("steady misses", with_residents(0).steady_misses()),
        ("every reference bit set", with_residents(0).all_in_use()),
        ("one far vacancy", with_residents(0).far_vacancy()),
        ("a pinned reader, up to Busy and just after", with_residents(0).pinned_reader()),
        ("all resident, giving Full", with_residents(capacity).full()),
        ("all but one resident", with_residents(capacity - 1).steady_misses()),
    ]
}

/// The dearest insert when those states are piled on one another.
fn piled<S: Storage>(meter: &Meter, shapes: &Interner<S>) -> Column<4> {
    let capacity = shapes.config().capacity();
    let with_residents = |residents| Bench::new(meter, shapes, residents);
    let mixtures = [capacity / 2, capacity - 64, capacity - 2, capacity - 1]
        .map(|residents| with_residents(residents).mixtures());
    [
        ("all but 64 resident, and those in use", with_residents(capacity - 64).all_in_use()),
        ("all but one resident, and a pinned reader", with_residents(capacity - 1).pinned_reader()),
        ("random mixtures, no residents", with_residents(0).mixtures()),
        ("random mixtures, with residents", mixtures.into_iter().fold(Cost::default(), Cost::max)),
    ]
}
