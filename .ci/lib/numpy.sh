# Source this for PYTHON, an interpreter that has NumPy.
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"
export PYTHON=$TOOLS/numpy/bin/python

install_numpy() {
  ! "$PYTHON" -c 'import numpy' 2>/dev/null || return 0
  python3 -m venv "$TOOLS/numpy"
  "$PYTHON" -m pip install --quiet --disable-pip-version-check 'numpy>=2,<3'
}

exclusively numpy install_numpy
