//! What the binaries share. A new one is a file in `src/bin` like this, and its name in
//! `.ci/steps/firmware`:
//!
//! ```ignore
//! #![no_std]
//! #![no_main]
//!
//! firmware::entry!(main);
//!
//! fn main() {
//!     firmware::println!("returning is exit code 0, and a panic is 1");
//! }
//! ```

#![no_std]

pub mod board;
pub mod calls;
pub mod churn;
pub mod draws;
pub mod gauges;
pub mod host_file;
#[cfg(all(feature = "alloc", target_abi = "eabihf"))]
pub mod inference;
pub mod memory;
#[cfg(target_arch = "arm")]
pub mod meter;
pub mod pattern;
pub mod script;

pub use semihosting::{eprintln, print, println, process::exit};

/// Prints a line without linking the code that formats.
pub fn say(line: &str) {
    if let Some(out) = host_file::HostFile::stdout() {
        let _ = [line, "\n"].map(|part| out.write(part.as_bytes()));
    }
}

/// As `assert!`, but the message outlasts [`entry_without_texts!`].
pub fn check(holds: bool, otherwise: &str) {
    if !holds {
        say(otherwise);
        exit(1)
    }
}

/// As `expect`, but with no path to a panic.
#[inline(always)]
pub fn or_say<T>(value: Option<T>, otherwise: &str) -> T {
    value.unwrap_or_else(|| {
        say(otherwise);
        exit(1)
    })
}

/// As `unwrap`, but without linking the texts of all errors.
#[track_caller]
pub fn or_exit<T, E>(result: Result<T, E>) -> T {
    result.unwrap_or_else(|_| panic!("a call failed"))
}

/// Runs `$main` on the first core. QEMU exits with 0 if it returns and with 1 if it panics.
#[macro_export]
macro_rules! entry {
    ($main:path) => {
        $crate::entry!(@start $main);

        #[panic_handler]
        fn panic(info: &core::panic::PanicInfo) -> ! {
            $crate::eprintln!("{info}");
            $crate::exit(1)
        }
    };
    (@start $main:path) => {
        #[$crate::board::entry]
        fn start() -> ! {
            $main();
            $crate::exit(0)
        }
    };
}

/// As [`entry!`], but a panic does not say why, which lets the linker drop its text.
#[macro_export]
macro_rules! entry_without_texts {
    ($main:path) => {
        $crate::entry!(@start $main);

        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            $crate::say("a call failed, or the heap ran out");
            $crate::exit(1)
        }
    };
}

/// As [`entry!`], but the binary links only if the optimiser has removed every path to a panic.
#[macro_export]
macro_rules! entry_without_panics {
    ($main:path) => {
        $crate::entry!(@start $main);

        #[panic_handler]
        #[allow(unsafe_code)]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            // SAFETY: nothing defines this symbol, so no program that could call it exists.
            unsafe extern "C" {
                safe fn a_panic_is_reachable() -> !;
            }
            a_panic_is_reachable()
        }
    };
}
