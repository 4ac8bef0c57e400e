# Source this to make plain `cargo build --target T` work for each T in BARE_METAL. It uses
# rustup's targets if all are installed, and otherwise builds core and alloc once into .tools.
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"
BARE_METAL=(thumbv7em-none-eabihf thumbv6m-none-eabi riscv32imac-unknown-none-elf)

has_bare_metal_targets() {
  local target
  for target in "${BARE_METAL[@]}"; do
    [ -d "$1/lib/rustlib/$target/lib" ] || return 1
  done
}

# A subshell, so that the project itself is still built by the stable compiler alone.
build_sysroot() (
  ! has_bare_metal_targets "$1" || exit 0
  echo "Building core for the boards; 'rustup target add ${BARE_METAL[*]}' makes that needless."
  source "$TOOLS/../.ci/lib/rust-src.sh"
  seed=$1.build
  rm -rf "$1" "$seed"
  mkdir -p "$seed/src"
  echo '#![no_std]' > "$seed/src/lib.rs"
  printf '[package]\nname = "seed"\nedition = "2024"\n[workspace]\n' > "$seed/Cargo.toml"
  RUSTFLAGS="-Cembed-bitcode=yes -Zforce-unstable-if-unmarked" cargo build --quiet --release \
    --manifest-path "$seed/Cargo.toml" --target-dir "$seed/target" -Zbuild-std=core,alloc \
    "${BARE_METAL[@]/#/--target=}"
  for target in "${BARE_METAL[@]}"; do
    mkdir -p "$seed/sysroot/lib/rustlib/$target/lib"
    cp "$seed/target/$target"/release/deps/lib{core,alloc,compiler_builtins}-*.{rlib,rmeta} \
      "$seed/sysroot/lib/rustlib/$target/lib"
  done
  mv "$seed/sysroot" "$1"
  rm -rf "$seed"
)

if ! has_bare_metal_targets "$(rustc --print sysroot)"; then
  sysroot=$TOOLS/sysroot-$(rustc -vV | sed -n 's/^release: //p')
  exclusively sysroot build_sysroot "$sysroot"
  for target in "${BARE_METAL[@]}"; do
    export "CARGO_TARGET_$(tr 'a-z-' 'A-Z_' <<< "$target")_RUSTFLAGS=--sysroot=$sysroot"
  done
fi
