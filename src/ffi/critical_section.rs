//! How a static library without `std` keeps tasks out of its tables.

use core::{
    mem,
    ptr,
    // Not portable-atomic's, whose loads may themselves enter a critical section.
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

use super::{
    boundary::{call, fail},
    status::{ST_NULL_POINTER, st_status},
};

/// Keeps other tasks, and the interrupt handlers that use the library, from running. It gives
/// whatever is needed to undo that.
pub type st_critical_enter = Option<unsafe extern "C" fn() -> u32>;
/// Undoes the `st_critical_enter` that gave `state`.
pub type st_critical_leave = Option<unsafe extern "C" fn(state: u32)>;

// Relaxed throughout: they are set before any other task uses the library.
static ENTER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());
static LEAVE: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

/// Gives the library your system's critical section, such as Zephyr's `irq_lock` and `irq_unlock`.
/// Call it before a second task uses the library. Sections nest, and nothing allocates inside one.
///
/// Without it, a Cortex-M masks interrupts with PRIMASK and a RISC-V with `mstatus`, which need
/// privileged and machine mode. Other bare-metal processors mask nothing, and must have this call
/// if their tasks preempt each other.
#[unsafe(no_mangle)]
pub extern "C" fn st_critical_section_set(
    enter: st_critical_enter,
    leave: st_critical_leave,
) -> st_status {
    call(|| {
        let missing = || fail(ST_NULL_POINTER, "a critical section needs both functions");
        let (enter, leave) = enter.zip(leave).ok_or_else(missing)?;
        LEAVE.store(leave as *mut (), Relaxed);
        ENTER.store(enter as *mut (), Relaxed);
        Ok(())
    })
}

struct Section;
critical_section::set_impl!(Section);

// SAFETY: the caller's functions, or else the interrupt mask, exclude the other users of this core.
// `Lock` has a flag of its own against other cores, and against threads where nothing is masked.
unsafe impl critical_section::Impl for Section {
    unsafe fn acquire() -> u32 {
        // SAFETY: `ENTER` is null or holds such a function.
        let enter = unsafe { mem::transmute::<*mut (), st_critical_enter>(ENTER.load(Relaxed)) };
        // SAFETY: the caller gave it for this.
        enter.map_or_else(interrupts::mask, |enter| unsafe { enter() })
    }

    unsafe fn release(state: u32) {
        // SAFETY: `LEAVE` is null or holds such a function, and `state` came from `acquire`.
        unsafe {
            match mem::transmute::<*mut (), st_critical_leave>(LEAVE.load(Relaxed)) {
                Some(leave) => leave(state),
                None => interrupts::restore(state),
            }
        }
    }
}

/// No `asm!` here is `nomem`, so the compiler moves no access across one.
mod interrupts {
    core::cfg_select! {
        // Of Arm's profiles, only M lacks 64-bit atomics.
        all(target_os = "none", target_arch = "arm", not(target_has_atomic = "64")) => {
            pub fn mask() -> u32 {
                let state;
                // SAFETY: it only masks interrupts.
                unsafe { core::arch::asm!("mrs {}, PRIMASK", "cpsid i", out(reg) state) };
                state
            }

            pub unsafe fn restore(state: u32) {
                // SAFETY: the caller passes what `mask` found.
                unsafe { core::arch::asm!("msr PRIMASK, {}", in(reg) state) };
            }
        }
        all(target_os = "none", any(target_arch = "riscv32", target_arch = "riscv64")) => {
            /// The bit of `mstatus` that enables interrupts in machine mode.
            const MIE: u32 = 8;

            pub fn mask() -> u32 {
                let status: usize;
                // SAFETY: it only masks interrupts.
                unsafe { core::arch::asm!("csrrci {}, mstatus, {}", out(reg) status, const MIE) };
                status as u32 & MIE
            }

            pub unsafe fn restore(state: u32) {
                // SAFETY: the caller passes what `mask` found.
                unsafe { core::arch::asm!("csrs mstatus, {}", in(reg) state as usize) };
            }
        }
        _ => {
            pub fn mask() -> u32 {
                0
            }

            pub unsafe fn restore(_: u32) {}
        }
    }
}
