//! Gives the linker the memory map of the target's board.

use std::env;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let is_roomy = env::var_os("CARGO_FEATURE_ROOMY").is_some();
    let (board, scripts): (_, &[_]) = match env::var("TARGET")?.as_str() {
        "thumbv7em-none-eabihf" => ("mps2-an386", &["link.x"]),
        "thumbv6m-none-eabi" if is_roomy => ("microbit-roomy", &["link.x"]),
        "thumbv6m-none-eabi" => ("microbit", &["link.x"]),
        "riscv32imac-unknown-none-elf" => ("virt", &["memory.x", "link.x"]),
        other => {
            println!("cargo::error=no board for {other}; pass a --target from .cargo/config.toml");
            return Ok(());
        }
    };
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rustc-link-search={}/memory/{board}", env::var("CARGO_MANIFEST_DIR")?);
    for script in scripts {
        println!("cargo::rustc-link-arg=-T{script}");
    }
    // Functions with the same code share one copy.
    for binary in ["model", "trial"] {
        println!("cargo::rustc-link-arg-bin={binary}=--icf=all");
    }
    if env::var_os("CARGO_FEATURE_DEFMT").is_some() {
        println!("cargo::rustc-link-arg=-Tdefmt.x");
    }
    Ok(())
}
