# Source this for PYTHON, an interpreter that has NumPy.
export PYTHON=$PWD/.tools/numpy/bin/python
if ! "$PYTHON" -c 'import numpy' 2>/dev/null; then
  python3 -m venv .tools/numpy
  "$PYTHON" -m pip install --quiet --disable-pip-version-check 'numpy>=2,<3'
fi
