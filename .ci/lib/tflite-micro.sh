# Source this for TFLITE_PYTHON, an interpreter that has TensorFlow Lite Micro's package.
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"
export TFLITE_PYTHON=$TOOLS/tflite-micro/bin/python
if ! "$TFLITE_PYTHON" -c 'import tflite_micro' 2> /dev/null; then
  python3 -m venv "$TOOLS/tflite-micro"
  "$TFLITE_PYTHON" -m pip install --quiet --disable-pip-version-check --no-compile \
    tflite-micro==0.dev20261023182759 'numpy>=2,<3'
fi
