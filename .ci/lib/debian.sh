# Source this for `unpack_debs DIRECTORY PACKAGE...`, which unpacks Debian's packages, and those that
# they need and the machine lacks, under DIRECTORY. It needs no root, and installs nothing.
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

unpack_debs() { exclusively apt download_and_unpack "$@"; }

download_and_unpack() (
  root=$1 wanted=("${@:2}") debs=$(mktemp -d)
  trap 'rm -rf "$debs"' EXIT
  mkdir -p "$root" "$TOOLS"/apt/{lists/partial,cache}
  apt=(apt-get -qq -o "Dir::State::Lists=$TOOLS/apt/lists" -o "Dir::Cache=$TOOLS/apt/cache"
    -o Dir::Cache::pkgcache=pkgcache.bin -o "APT::Sandbox::User=$(id -un)")
  download() {
    missing=$("${apt[@]}" install -s --no-install-recommends "${wanted[@]}" | awk '/^Inst/ { print $2 }')
    (cd "$debs" && "${apt[@]}" download $missing "${wanted[@]}")
  }
  # The package lists are kept, and fetched again only if they no longer serve.
  download 2> /dev/null || { "${apt[@]}" update && download; } || exit
  for deb in "$debs"/*.deb; do dpkg -x "$deb" "$root" || exit; done
)
