//! The instructions of long calls, and the RAM of the whole program, on every board.

#![expect(unsafe_code)]

use core::{arch::asm, hint::black_box};

const PAINT: u32 = 0xc5c5_c5c5;
const PAINTED_BYTES: usize = 32 << 10;

// SAFETY: both runtimes' linker scripts define these, and only their addresses are used.
unsafe extern "C" {
    static __sdata: u32;
    static __sheap: u32;
    static _stack_start: u32;
}

/// All of `.data`, `.bss` and `.uninit`.
pub fn static_bytes() -> usize {
    (&raw const __sheap).addr() - (&raw const __sdata).addr()
}

fn stack_floor() -> *mut u32 {
    let floor = ((&raw const _stack_start).addr() - PAINTED_BYTES).max((&raw const __sheap).addr());
    core::ptr::with_exposed_provenance_mut(floor)
}

/// Fills the unused stack with a pattern. No interrupt may be enabled.
pub fn paint_stack() {
    // SAFETY: RAM between the statics and the stack pointer is unused. The loop is in assembly
    // because compiled code may push a frame after it has read the stack pointer.
    unsafe {
        core::cfg_select! {
            target_arch = "arm" => asm!(
                "2: str {paint}, [{word}]", "adds {word}, 4", "cmp {word}, sp", "blo 2b",
                word = inout(reg) stack_floor() => _, paint = in(reg) PAINT,
            ),
            _ => asm!(
                "2: sw {paint}, 0({word})", "addi {word}, {word}, 4", "bltu {word}, sp, 2b",
                word = inout(reg) stack_floor() => _, paint = in(reg) PAINT,
            ),
        }
    }
}

/// The most stack that has been used since [`paint_stack`], by handlers too.
pub fn stack_bytes() -> usize {
    let mut word = stack_floor();
    // SAFETY: these are words of the stack, whose top is not painted.
    while unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    (&raw const _stack_start).addr() - word.addr()
}

/// Runs two instructions so many times.
#[inline(always)]
pub fn spin(turns: u32) {
    // SAFETY: it changes only its own register, and the flags.
    unsafe {
        core::cfg_select! {
            target_arch = "arm" => asm!("2: subs {0}, 1", "bne 2b", inout(reg) turns => _),
            _ => asm!("2: addi {0}, {0}, -1", "bnez {0}, 2b", inout(reg) turns => _),
        }
    }
}

/// A 32-bit timer. Under QEMU's `-icount`, its ticks are in proportion to instructions.
pub struct Stopwatch(());

#[cfg(target_arch = "arm")]
fn set(register: usize, value: u32) {
    // SAFETY: callers name registers of a timer that nothing else uses.
    unsafe { core::ptr::with_exposed_provenance_mut::<u32>(register).write_volatile(value) }
}

#[cfg(target_arch = "arm")]
fn get(register: usize) -> u32 {
    // SAFETY: as above.
    unsafe { core::ptr::with_exposed_provenance::<u32>(register).read_volatile() }
}

core::cfg_select! {
    target_abi = "eabihf" => {
        /// The first timer of the MPS2 board, which counts down.
        const TIMER: usize = 0x4000_0000;

        fn start() {
            let [control, value, reload] = [TIMER, TIMER + 4, TIMER + 8];
            set(reload, u32::MAX);
            set(value, u32::MAX);
            set(control, 1);
        }

        #[inline(always)]
        fn now() -> u32 {
            !get(TIMER + 4)
        }
    }
    target_arch = "arm" => {
        /// The nRF51's TIMER0.
        const TIMER: usize = 0x4000_8000;

        fn start() {
            let [start, bit_mode, prescaler] = [TIMER, TIMER + 0x508, TIMER + 0x510];
            set(bit_mode, 3);
            set(prescaler, 0);
            set(start, 1);
        }

        #[inline(always)]
        fn now() -> u32 {
            let [capture, captured] = [TIMER + 0x40, TIMER + 0x540];
            set(capture, 1);
            get(captured)
        }
    }
    _ => {
        fn start() {}

        #[inline(always)]
        fn now() -> u32 {
            let count;
            // SAFETY: reads a register that machine mode always has.
            unsafe { asm!("csrr {}, minstret", out(reg) count, options(nostack)) };
            count
        }
    }
}

impl Stopwatch {
    pub fn start() -> Self {
        start();
        Self(())
    }

    /// The ticks so far, which wrap. No access to memory is moved across this.
    #[inline(always)]
    pub fn now(&self) -> u32 {
        black_box(now())
    }

    /// The result of `call`, and the ticks that it takes.
    #[inline(always)]
    pub fn ticks<T>(&self, call: impl FnOnce() -> T) -> (T, u32) {
        let start = self.now();
        let mut result = call();
        black_box(&mut result);
        (result, now().wrapping_sub(start))
    }

    /// As [`ticks`](Self::ticks), but in instructions, by the rate on a known loop.
    pub fn instructions<T>(&self, call: impl FnOnce() -> T) -> (T, u32) {
        let per_million = u64::from(self.ticks(|| spin(500_000)).1);
        let count = |ticks| (u64::from(ticks) * 1_000_000 / per_million) as u32;
        assert!(count(self.ticks(|| spin(1500)).1).abs_diff(3000) < 16, "is -icount set?");
        let (result, ticks) = self.ticks(call);
        (result, count(ticks))
    }
}
