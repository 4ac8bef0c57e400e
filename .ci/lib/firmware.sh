# Source this to go to examples/firmware, with the means to build and boot its programs.
source .ci/lib/bare-metal.sh
source .ci/lib/qemu.sh
cd examples/firmware
export CARGO_TARGET_DIR=$PWD/target RUST_BACKTRACE=0

M4=thumbv7em-none-eabihf
M0=thumbv6m-none-eabi
RISCV=riscv32imac-unknown-none-elf

# for_board TARGET COMMAND [ARGUMENT...] runs a cargo command.
for_board() { cargo "$2" --locked --quiet --release --target "$1" "${@:3}"; }

# boot TARGET BINARY [ARGUMENT...]. A deadlock only hangs, hence the timeout.
boot() {
  for_board "$1" build --bin "${@:2}"
  timeout 400 cargo run --locked --quiet --release --target "$1" --bin "${@:2}" < /dev/null
}

host() { target/debug/host "$@"; }
