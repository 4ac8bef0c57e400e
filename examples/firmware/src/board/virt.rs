//! QEMU's RISC-V `virt` board, with two harts.

pub use riscv_rt::entry;

/// The second hart's software-interrupt register.
const WAKE_SECOND_HART: *mut u32 = 0x0200_0004 as _;
/// The low half of the machine timer.
const TIME: *const u32 = 0x0200_bff8 as _;
const TICKS_PER_SECOND: u32 = 10_000_000;

// riscv-rt asks this hook, before there is a stack frame, whether a hart is the one to set up RAM.
// The other sleeps here until its software interrupt is pending.
core::arch::global_asm!(
    ".section .init.mp_hook, \"ax\"",
    ".global _mp_hook",
    "_mp_hook:",
    "    seqz a0, a0",
    "    bnez a0, 2f",
    "    csrsi mie, 8",
    "1:  wfi",
    "    csrr t0, mip",
    "    andi t0, t0, 8",
    "    beqz t0, 1b",
    "    fence",
    "2:  ret",
);

/// Lets the second hart run the entry point too. Until then it sleeps.
pub fn wake_second_hart() {
    // SAFETY: the register exists on this board. The fence puts the set-up of RAM before the
    // write, and pairs with the one in `_mp_hook`.
    unsafe {
        core::arch::asm!("fence");
        WAKE_SECOND_HART.write_volatile(1);
    }
}

/// 0 on the first hart and 1 on the second.
pub fn hart() -> usize {
    let id;
    // SAFETY: reads a register that machine mode always has.
    unsafe { core::arch::asm!("csrr {}, mhartid", out(reg) id, options(nomem, nostack)) };
    id
}

/// The time since reset, which wraps after seven minutes.
pub fn seconds() -> u32 {
    // SAFETY: the register exists on this board, and reading it has no effect.
    unsafe { TIME.read_volatile() / TICKS_PER_SECOND }
}
