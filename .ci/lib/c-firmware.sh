# Source this for `boot_c OPTION PROGRAM...`, which links each examples/c/firmware/PROGRAM.c against
# the library that `install.sh OPTION` builds for the Cortex-M4, and boots it.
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
  local prefix=target/c/${1#--} board=examples/c/firmware flags names program heap=
  [ "$1" = --no-heap ] || heap=$board/heap.c
  examples/c/install.sh "$1" --target thumbv7em-none-eabihf "$prefix"
  if readelf -sW "$prefix/lib/libshapetrie.a" | awk '$5 ~ /GLOBAL|WEAK/ && $7 != "UND" && $8 !~ /^st_/' | grep .; then
    echo "the library should export st_* alone" >&2
    return 1
  fi
  flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs shapetrie)
  link() {
    arm-none-eabi-gcc -std=c11 -Os -Wall -Wextra -Werror -mcpu=cortex-m4 -mfloat-abi=hard \
      -ffreestanding -nostdlib -T $board/link.ld -Wl,--gc-sections,-z,noexecstack \
      $board/{board,$1}.c $heap "${@:2}" $flags -o "$prefix/$1.elf"
  }
  # There is no C library, so this shows that no function needs more of one than the program has.
  names=$(cpp -C -P -ffreestanding $(grep -o -- '-DST_NO_[A-Z]*' <<< "$flags") include/shapetrie.h |
    python3 tests/c/probes.py /dev/stdin --names)
  link "$2" $(sed 's/^/-Wl,--require-defined=/' <<< "$names")
  echo "all $(wc -l <<< "$names") functions link"
  for program in "${@:2}"; do
    link "$program"
    size "$prefix/$program.elf"
    timeout 120 qemu-system-arm -M mps2-an386 -icount shift=8 -nographic -semihosting \
      -kernel "$prefix/$program.elf" < /dev/null
  done
}
