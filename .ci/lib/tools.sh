# Source this for TOOLS, the folder that steps install into, and `exclusively NAME COMMAND...`, which
# lets one step at a time run commands under that name.
TOOLS=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/.tools

exclusively() {
  mkdir -p "$TOOLS"
  (flock 9; "${@:2}") 9> "$TOOLS/.$1.lock"
}
