//! Counting the instructions and the stack of one call, under QEMU's `-icount`.

#![expect(unsafe_code)]

use core::{arch::asm, hint::black_box};

use cortex_m::{peripheral::SYST, register::msp};

use crate::board::{MAX_TICKS, count_down_from};

const PAINT: u32 = 0xc5c5_c5c5;
const PAINTED_WORDS: usize = 256;
/// The length of the run of instructions that gives the clock's rate.
const YARDSTICK: u32 = 1000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub instructions: u32,
    pub stack_bytes: u32,
}

impl Cost {
    /// The higher of each figure.
    pub fn max(self, other: Self) -> Self {
        Self {
            instructions: self.instructions.max(other.instructions),
            stack_bytes: self.stack_bytes.max(other.stack_bytes),
        }
    }
}

pub struct Meter {
    idle_ticks: u32,
    yardstick_ticks: u32,
}

/// Exactly `COUNT` instructions more than an empty function.
fn nops<const COUNT: u32>((): (), (): ()) {
    // SAFETY: they do nothing.
    unsafe { asm!(".rept {}", "nop", ".endr", const COUNT) };
}

impl Meter {
    /// Finds the clock's rate, and proves on known work that the meter reads true.
    pub fn calibrated() -> Self {
        let idle_ticks = observe(nops::<0>, (), ()).1;
        let yardstick_ticks = observe(nops::<YARDSTICK>, (), ()).1 - idle_ticks;
        assert!(yardstick_ticks >= 4 * YARDSTICK, "the clock is too coarse; is -icount set?");
        let meter = Self { idle_ticks, yardstick_ticks };

        let (_, cost) = meter.measure(nops::<337>, (), ());
        assert_eq!(cost.instructions, 337, "the clock does not count instructions");
        let (_, cost) = meter.measure(|(), ()| _ = black_box(&mut [0_u32; 100]), (), ());
        assert!((400..464).contains(&cost.stack_bytes), "400 bytes of stack read as {cost:?}");
        meter
    }

    /// What `call` costs beyond a call of an empty function.
    pub fn measure<A, B, T>(&self, call: fn(A, B) -> T, a: A, b: B) -> (T, Cost) {
        let (result, ticks, stack_bytes) = observe(call, a, b);
        (result, Cost { instructions: self.instructions(ticks), stack_bytes })
    }

    fn instructions(&self, ticks: u32) -> u32 {
        let (ticks, rate) = (u64::from(ticks - self.idle_ticks), u64::from(self.yardstick_ticks));
        ((ticks * u64::from(YARDSTICK) + rate / 2) / rate) as u32
    }
}

/// The result of `call`, the ticks that it takes, and how far below this frame it writes to the stack.
#[inline(never)]
fn observe<A, B, T>(call: fn(A, B) -> T, a: A, b: B) -> (T, u32, u32) {
    count_down_from(MAX_TICKS);
    let (call, a, b) = black_box((call, a, b));
    let floor = (msp::read() as *mut u32).wrapping_sub(PAINTED_WORDS);
    for word in 0..PAINTED_WORDS {
        // SAFETY: RAM below the stack pointer is unused, and no interrupt is enabled.
        unsafe { floor.add(word).write_volatile(PAINT) };
    }
    let start = SYST::get_current();
    let result = call(a, b);
    let ticks = start - SYST::get_current();
    let mut untouched = 0;
    // SAFETY: the words painted above.
    while untouched < PAINTED_WORDS && unsafe { floor.add(untouched).read_volatile() } == PAINT {
        untouched += 1;
    }
    (result, ticks, 4 * (PAINTED_WORDS - untouched) as u32)
}
