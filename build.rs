//! Sets `cfg(arm_dsp)` for cores with the Arm DSP instructions, since stable Rust does not tell.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(arm_dsp)");
    let target = env::var("TARGET").unwrap_or_default();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    // Every Cortex-M4 and M7 has them. On a Cortex-M33 they are an option, which the build must name.
    let is_named = target.starts_with("thumbv8m.main-") && flags.contains("+dsp");
    // The kernels read words at any address.
    if (target.starts_with("thumbv7em-") || is_named) && !flags.contains("+strict-align") {
        println!("cargo::rustc-cfg=arm_dsp");
    }
}
