# Source this for `boot_c PROGRAM OPTION`, which links examples/c/firmware/PROGRAM.c against the
# library that `install.sh OPTION` builds for the Cortex-M4, and boots it.
source .ci/lib/bare-metal.sh
source .ci/lib/debian.sh
source .ci/lib/qemu.sh

if ! command -v arm-none-eabi-gcc > /dev/null; then
  if [ ! -f "$TOOLS/arm-gcc/.complete" ]; then
    unpack_debs "$TOOLS/arm-gcc" gcc-arm-none-eabi
    touch "$TOOLS/arm-gcc/.complete"
  fi
  export PATH=$TOOLS/arm-gcc/usr/bin:$PATH
fi

boot_c() {
  local prefix=target/c/$1 board=examples/c/firmware flags names
  examples/c/install.sh "$2" --target thumbv7em-none-eabihf "$prefix"
  flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs shapetrie)
  link() {
    arm-none-eabi-gcc -std=c11 -Os -Wall -Wextra -Werror -mcpu=cortex-m4 -mfloat-abi=hard \
      -ffreestanding -nostdlib -T $board/link.ld -Wl,--gc-sections,-z,noexecstack \
      $board/{board,$1}.c "${@:2}" $flags -o "$prefix/$1.elf"
  }
  # There is no C library, so this shows that no function needs more of one than the program has.
  names=$(cpp -C -P -ffreestanding $(grep -o -- '-DST_NO_[A-Z]*' <<< "$flags") include/shapetrie.h |
    python3 tests/c/probes.py /dev/stdin --names)
  link "$1" $(sed 's/^/-Wl,--require-defined=/' <<< "$names")
  echo "all $(wc -l <<< "$names") functions link"
  link "$1"
  size "$prefix/$1.elf"
  timeout 60 qemu-system-arm -M mps2-an386 -icount shift=8 -nographic -semihosting \
    -kernel "$prefix/$1.elf" < /dev/null
}
