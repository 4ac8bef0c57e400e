//! Cortex-M4: the instructions and the stack that calls take, in ordinary and in hostile states.

#![no_std]
#![no_main]

mod bench;
mod budget;

use bench::Bench;
use budget::Budget;
use firmware::{
    meter::{Cost, Meter},
    print, println,
};
use shapetrie::{
    Interner, Shape, StaticInterner,
    interner::{ShapeHasher, Storage},
};

const HIT: Budget = Budget::new(300);
const INSERT: Budget = Budget::new(5000);
const STACK: Budget = Budget::new(512);

static SMALL: StaticInterner<64, 4> = StaticInterner::new();
static TARGET: StaticInterner<256, 4> = StaticInterner::new();
static LARGE: StaticInterner<1024, 4> = StaticInterner::new();
static COLLIDING: StaticInterner<256, 4, 32, 8, OneHash> = StaticInterner::new();

/// What someone who chooses the shapes could make of the default hasher.
struct OneHash;

impl ShapeHasher for OneHash {
    fn hash(_: &Shape) -> u32 {
        0
    }
}

firmware::entry!(main);

fn main() {
    let meter = Meter::calibrated();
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
    let (mean_hit, hit) = Bench::new(&meter, &TARGET, 0).hits();
    let deepest =
        [piled, colliding, hit, resolve, evict, reclaim].into_iter().fold(single, Cost::max);

    let within_limits = [
        HIT.report("rank-4 hit, mean instructions", mean_hit),
        HIT.tolerating(320).report("rank-4 hit, most instructions", hit.instructions),
        INSERT.report("worst insert at 256 in one hostile state", single.instructions),
        INSERT
            .tolerating(9000)
            .report("worst insert at 256 in several at once", piled.instructions),
        STACK.report("most stack seen, bytes", deepest.stack_bytes),
    ];
    assert!(!within_limits.contains(&false), "a figure is over its limit");
}

type Column<const ROWS: usize> = [(&'static str, Cost); ROWS];

/// Prints the rows, and gives the highest cost in the middle column.
fn table<const ROWS: usize>(columns: [Column<ROWS>; 3]) -> Cost {
    for (row, (state, _)) in columns[0].iter().enumerate() {
        print!("  {state:<52}");
        columns.iter().for_each(|column| print!("{:>7}", column[row].1.instructions));
        println!();
    }
    columns[1].iter().fold(Cost::default(), |worst, &(_, cost)| worst.max(cost))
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
