#!/usr/bin/env bash
# usage: seal.sh ARCHIVE
#
# Rewrites a static ELF library so that it exports `st_*` alone. Rust's archives also define memcpy,
# sqrtf and other names of the C library, and a program that links one would get those in place of
# its own. The linker and objcopy are the ones that come with Rust, and so suit every target.
set -euo pipefail
archive=$1
tools=$(rustc --print target-libdir)/../bin
export LD_LIBRARY_PATH=$(rustc --print sysroot)/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# One object with all that the C API reaches. Each function keeps a section of its own, so that the
# program's link can still drop what it does not call. Dropping it here would lose the unwind tables.
roots=$(readelf -sW "$archive" | awk '$5 == "GLOBAL" && $7 != "UND" && $8 ~ /^st_/ { print "-u" $8 }')
"$tools/rust-lld" -flavor gnu --relocatable --force-group-allocation \
  $roots "$archive" -o "$work/shapetrie.o"
"$tools/rust-objcopy" --wildcard --keep-global-symbol='st_*' \
  --remove-section=.llvmbc --remove-section=.llvmcmd "$work/shapetrie.o"
"${AR:-ar}" rcs "$work/sealed.a" "$work/shapetrie.o"
mv "$work/sealed.a" "$archive"
