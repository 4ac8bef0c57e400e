//! What differs from board to board.

#![expect(unsafe_code)]

#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "virt.rs")]
mod chip;

pub use chip::*;

/// Whether the linker put `value` in `.bss`, where it costs no flash.
pub fn is_in_bss<T>(value: &T) -> bool {
    // SAFETY: both runtimes' linker scripts define these, and only their addresses are used.
    unsafe extern "C" {
        static __sbss: u8;
        static __ebss: u8;
    }
    let start = core::ptr::from_ref(value).addr();
    (&raw const __sbss).addr() <= start && start + size_of::<T>() <= (&raw const __ebss).addr()
}
