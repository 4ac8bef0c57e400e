# Source this for PYTHON, an interpreter that has the packages of ONNX and onnxruntime.
source .ci/lib/tools.sh
export PYTHON=$TOOLS/onnx/bin/python
if ! "$PYTHON" -c 'import onnx, onnxruntime, huggingface_hub, sympy' 2> /dev/null; then
  python3 -m venv "$TOOLS/onnx"
  "$PYTHON" -m pip install --quiet --disable-pip-version-check 'onnx==1.24.*' 'onnxruntime==1.32.*' huggingface_hub sympy
fi
