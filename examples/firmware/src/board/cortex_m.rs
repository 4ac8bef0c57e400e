//! The two Cortex-M boards.

use cortex_m::peripheral::{SYST, syst::SystClkSource};
pub use cortex_m_rt::entry;

// SAFETY: cortex-m-rt's linker script defines it as a handler.
unsafe extern "C" {
    fn DefaultHandler();
}

/// Both boards have 32 interrupts. Without this, cortex-m-rt would make a table for 240.
#[unsafe(no_mangle)]
#[unsafe(link_section = ".vector_table.interrupts")]
static __INTERRUPTS: [unsafe extern "C" fn(); 32] = [DefaultHandler; 32];

/// The most ticks that SysTick can count.
pub const MAX_TICKS: u32 = (1 << 24) - 1;

fn systick() -> SYST {
    // SAFETY: only this module uses SysTick, and a handler that reprograms it under the main
    // loop changes nothing but the time of the next interrupt.
    unsafe { cortex_m::Peripherals::steal() }.SYST
}

/// Starts SysTick counting down from `ticks`, over and over.
pub fn count_down_from(ticks: u32) {
    let mut timer = systick();
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(ticks);
    timer.clear_current();
    timer.enable_counter();
}

/// Asks for the next SysTick interrupt `ticks` from now, and for none sooner.
pub fn interrupt_after(ticks: u32) {
    stop_interrupts();
    count_down_from(ticks);
    systick().enable_interrupt();
}

pub fn stop_interrupts() {
    systick().disable_interrupt();
    cortex_m::peripheral::SCB::clear_pendst();
}
