# Source this to export what `cargo -Zbuild-std` needs on the stable toolchain. It uses rustup's
# rust-src component if that is installed, and otherwise fetches conda-forge's into .tools.
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"
export RUSTC_BOOTSTRAP=1

fetch_rust_src() {
  [ ! -f "$rust_src/.complete" ] || return 0
  rm -rf "$rust_src"
  micromamba create -q -y -p "$rust_src" -c conda-forge --no-deps "rust-src=$rust_release"
  touch "$rust_src/.complete"
}

if [ ! -d "$(rustc --print sysroot)/lib/rustlib/src/rust/library" ]; then
  rust_release=$(rustc -vV | sed -n 's/^release: //p')
  rust_src=$TOOLS/rust-src-$rust_release
  if [ ! -f "$rust_src/.complete" ]; then
    if ! command -v micromamba > /dev/null; then
      echo "The standard library's source is needed: run 'rustup component add rust-src'," \
        "or put micromamba on PATH." >&2
      exit 1
    fi
    exclusively rust-src fetch_rust_src
  fi
  # Internal to cargo: check that it still works when the toolchain changes.
  export __CARGO_TESTS_ONLY_SRC_ROOT=$rust_src/lib/rustlib/src/rust/library
fi
