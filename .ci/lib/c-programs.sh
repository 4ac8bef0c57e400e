# Source this for `test_c PREFIX`, which runs the C and Python programs against the libraries there.
source .ci/lib/numpy.sh
for tool in valgrind pkg-config; do
  command -v $tool > /dev/null || { apt-get -qq update && apt-get -qq install --no-remove $tool; }
done

# must_report MESSAGE COMMAND... passes only if the command fails, and for that reason.
must_report() {
  local output
  if output=$("${@:2}" 2>&1) || ! grep -qF -- "$1" <<< "$output"; then
    echo "$output"$'\n'"'${*:2}' should have reported '$1'" >&2
    return 1
  fi
  echo "reports the seeded fault: $1"
}

test_c() {
  local out=$1/bin names version
  mkdir -p "$out"
  export PKG_CONFIG_PATH=$1/lib/pkgconfig LD_LIBRARY_PATH=$1/lib
  version=$(pkg-config --modversion shapetrie)
  local cc=(cc -std=c11 -D_DEFAULT_SOURCE -g -Wall -Wextra -Wpedantic -Werror -pthread -Itests/c)
  local shared=($(pkg-config --cflags --libs shapetrie) -lm)
  # Valgrind sees the library's own reads and writes. ASan sees the callers', lets threads run at
  # once, and knows the bounds of their stack arrays.
  local valgrind=(timeout 300 valgrind -q --error-exitcode=1 --fair-sched=yes --leak-check=full
    --errors-for-leak-kinds=definite,indirect --show-leak-kinds=definite,indirect --read-inline-info=no)
  local asan=(-fsanitize=address,undefined -fno-sanitize-recover=all)

  echo "--- the library exports what the header declares"
  names=$(python3 tests/c/probes.py include/shapetrie.h --names | sort)
  diff <(echo "$names") <(nm -D --defined-only "$1/lib/libshapetrie.so" | awk '$3 !~ /^st_kernel_/ { print $3 }' | sort)
  diff <(echo "$names") <(nm -g --defined-only "$1/lib/libshapetrie.a" | awk 'NF == 3 && $3 !~ /^st_kernel_/ { print $3 }' | sort)

  echo "--- a model, linked statically, and from C++"
  local static=($(pkg-config --cflags --libs --static shapetrie | sed 's/-lshapetrie/-l:libshapetrie.a/'))
  "${cc[@]}" examples/c/classify.c "${static[@]}" -Wl,--gc-sections,--strip-debug -o "$out/classify"
  "${valgrind[@]}" "$out/classify" examples/models/{moons.fb,points.npy} > "$out/classes"
  diff tests/c/classes.txt "$out/classes"
  c++ -std=c++20 -x c++ examples/c/classify.c "${shared[@]}" -o "$out/classify++"
  "$out/classify++" examples/models/{moons.fb,points.npy} | diff tests/c/classes.txt -

  echo "--- every function, and its misuse"
  python3 tests/c/probes.py include/shapetrie.h > "$out/probes.c"
  "${cc[@]}" -DVERSION="\"$version\"" tests/c/{check.c,api/*.c} "$out/probes.c" \
    $(sed 's/^/-Wl,--wrap=/' <<< "$names") "${shared[@]}" -o "$out/api"
  "${valgrind[@]}" "$out/api" "$out"

  echo "--- teardown"
  "${cc[@]}" tests/c/{check,teardown}.c "${shared[@]}" -o "$out/teardown"
  "${cc[@]}" "${asan[@]}" tests/c/{check,teardown}.c "${shared[@]}" -o "$out/teardown-asan"
  "${valgrind[@]}" "$out/teardown" 3 | grep -x "torn down"
  timeout 300 "$out/teardown-asan" 100 | grep -x "torn down"
  must_report "Invalid read" "${valgrind[@]}" "$out/teardown" use-after-destroy
  must_report "definitely lost" "${valgrind[@]}" "$out/teardown" leak
  must_report "heap-use-after-free" "$out/teardown-asan" use-after-destroy
  must_report "detected memory leaks" "$out/teardown-asan" leak

  echo "--- Python"
  "$PYTHON" examples/zero_copy.py "$1/lib/libshapetrie.so" examples/models/moons.fb
}
