//! The instructions of long calls, and the RAM of the whole program.

#![expect(unsafe_code)]

use core::arch::asm;

use cortex_m::register::msp;

const PAINT: u32 = 0xc5c5_c5c5;
const PAINTED_WORDS: usize = 8 << 10;

// SAFETY: cortex-m-rt's linker script defines these, and only their addresses are used.
unsafe extern "C" {
    static __sdata: u32;
    static __sheap: u32;
    static _stack_start: u32;
}

/// All of `.data`, `.bss` and `.uninit`, which hold the heap, the workspace and the interner.
pub fn static_bytes() -> usize {
    (&raw const __sheap).addr() - (&raw const __sdata).addr()
}

fn stack_floor() -> *mut u32 {
    core::ptr::with_exposed_provenance_mut((&raw const _stack_start).addr() - 4 * PAINTED_WORDS)
}

pub fn paint_stack() {
    for word in 0..(msp::read() as usize - stack_floor().addr()) / 4 {
        // SAFETY: RAM below the stack pointer is unused, and no interrupt is enabled yet.
        unsafe { stack_floor().add(word).write_volatile(PAINT) };
    }
}

/// The most stack that has been used since [`paint_stack`], by handlers too.
pub fn stack_bytes() -> usize {
    // SAFETY: these are words of the stack.
    let is_painted = |&word: &usize| unsafe { stack_floor().add(word).read_volatile() } == PAINT;
    4 * (PAINTED_WORDS - (0..PAINTED_WORDS).take_while(is_painted).count())
}

/// The registers of the board's first timer, which unlike SysTick has 32 bits.
const TIMER_CONTROL: *mut u32 = 0x4000_0000 as _;
const TIMER_VALUE: *mut u32 = 0x4000_0004 as _;
const TIMER_RELOAD: *mut u32 = 0x4000_0008 as _;

/// Counts instructions, under QEMU's `-icount`.
pub struct Stopwatch {
    ticks_per_million: u32,
}

/// Runs two instructions so many times.
fn spin(turns: u32) {
    // SAFETY: it changes only its own register, and the flags.
    unsafe { asm!("2: subs {0}, 1", "bne 2b", inout(reg) turns => _) };
}

fn ticks_of<T>(call: impl FnOnce() -> T) -> (T, u32) {
    // SAFETY: this board has the register, and reading it has no effect.
    let now = || unsafe { TIMER_VALUE.read_volatile() };
    let start = now();
    let result = call();
    (result, start.wrapping_sub(now()))
}

impl Stopwatch {
    /// Finds the timer's rate, and proves on known work that it reads true.
    pub fn calibrated() -> Self {
        // SAFETY: this board has these registers, and nothing else uses them.
        unsafe {
            TIMER_RELOAD.write_volatile(u32::MAX);
            TIMER_VALUE.write_volatile(u32::MAX);
            TIMER_CONTROL.write_volatile(1);
        }
        let clock = Self { ticks_per_million: ticks_of(|| spin(500_000)).1 };
        assert!(clock.time(|| spin(1500)).1.abs_diff(3000) < 8, "is -icount set?");
        clock
    }

    pub fn time<T>(&self, call: impl FnOnce() -> T) -> (T, u32) {
        let (result, ticks) = ticks_of(call);
        (result, (u64::from(ticks) * 1_000_000 / u64::from(self.ticks_per_million)) as u32)
    }
}
