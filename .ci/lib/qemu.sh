# Source this to put qemu-system-arm and qemu-system-riscv32 on PATH. Where they are missing it
# unpacks Debian's packages into .tools, which changes nothing that is installed.
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

unpack_qemu() {
  [ ! -f "$TOOLS/qemu/.complete" ] || return 0
  source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"
  rm -rf "$TOOLS/qemu"
  unpack_debs "$TOOLS/qemu/root" qemu-system-arm qemu-system-misc

  # Wrappers keep the unpacked libraries away from every other program.
  local multiarch name
  multiarch=$(uname -m)-linux-gnu
  mkdir "$TOOLS/qemu/bin"
  for name in qemu-system-arm qemu-system-riscv32; do
    cat > "$TOOLS/qemu/bin/$name" <<WRAPPER
#!/bin/sh
root=\$(dirname "\$0")/../root
LD_LIBRARY_PATH=\$root/usr/lib/$multiarch:\$root/lib/$multiarch exec "\$root/usr/bin/$name" "\$@"
WRAPPER
    chmod +x "$TOOLS/qemu/bin/$name"
  done
  touch "$TOOLS/qemu/.complete"
}

if ! command -v qemu-system-arm > /dev/null || ! command -v qemu-system-riscv32 > /dev/null; then
  if [ ! -f "$TOOLS/qemu/.complete" ]; then
    if ! command -v apt-get > /dev/null; then
      echo "QEMU is needed: put qemu-system-arm and qemu-system-riscv32 on PATH." >&2
      exit 1
    fi
    exclusively qemu unpack_qemu
  fi
  export PATH=$TOOLS/qemu/bin:$PATH
fi
