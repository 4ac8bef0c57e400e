"""Exports the networks with both of PyTorch's exporters: `python exports.py FOLDER [NETWORK..]`.

Each network gets a folder with `torchscript.onnx`, `dynamo.onnx`, and PyTorch's own results in
`expected-N.npz` for `inputs-N.npz`. Some are also quantised by onnxruntime, whose results are then
the expected ones.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from networks import NETWORKS, Network
from onnxruntime import quantization

Arrays = dict[str, np.ndarray]


def strip(path: Path) -> None:
    """Takes out the stack traces and the types of inner values, which are most of a small file."""
    model = onnx.load(path)
    graph = model.graph
    del graph.value_info[:]
    for part in [graph, *graph.node, *graph.input, *graph.output, *graph.initializer]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    onnx.save(model, path)


def save(folder: Path, runs: Iterable[tuple[Arrays, Arrays]]) -> None:
    for index, (inputs, expected) in enumerate(runs):
        np.savez_compressed(folder / f"inputs-{index}.npz", **inputs)
        np.savez_compressed(folder / f"expected-{index}.npz", **expected)


def export(network: Network, folder: Path) -> list[Arrays]:
    folder.mkdir(parents=True, exist_ok=True)
    module, names = (
        network.module.eval(),
        {"input_names": list(network.axes), "output_names": network.outputs},
    )
    path = folder / "torchscript.onnx"
    torch.onnx.export(
        module,
        network.runs[0],
        path,
        dynamo=False,
        opset_version=14,
        dynamic_axes=network.axes,
        **names,
    )
    strip(path)
    path = folder / "dynamo.onnx"
    shapes = tuple(network.axes.values())
    torch.onnx.export(
        module,
        network.runs[0],
        path,
        dynamo=True,
        dynamic_shapes=shapes,
        external_data=False,
        verbose=False,
        **names,
    )
    strip(path)

    def arrays(names: Iterable[str], tensors: torch.Tensor | tuple[torch.Tensor, ...]) -> Arrays:
        tensors = tensors if isinstance(tensors, tuple) else (tensors,)
        return {name: tensor.detach().contiguous().numpy() for name, tensor in zip(names, tensors)}

    runs = [
        (arrays(network.axes, run), arrays(network.outputs, module(*run))) for run in network.runs
    ]
    save(folder, runs)
    return [inputs for inputs, _ in runs]


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, runs: list[Arrays]) -> None:
        self.runs = iter(runs)

    def get_next(self) -> Arrays | None:
        return next(self.runs, None)


def quantize(
    source: Path, folder: Path, runs: list[Arrays], options: dict[str, object] | None
) -> None:
    """Quantises with these options from the ranges of the runs, or without any as the model runs."""
    folder.mkdir(exist_ok=True)
    path = folder / "model.onnx"
    if options is None:
        quantization.quantize_dynamic(source, path, per_channel=True)
    else:
        quantization.quantize_static(source, path, Calibration(runs), **options)
    strip(path)
    plain = onnxruntime.SessionOptions()
    plain.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, plain)
    names = [output.name for output in session.get_outputs()]
    save(folder, ((inputs, dict(zip(names, session.run(names, inputs)))) for inputs in runs))


UNSIGNED = {"activation_type": quantization.QuantType.QUInt8}
OPERATORS = {
    "quant_format": quantization.QuantFormat.QOperator,
    "op_types_to_quantize": ["Conv", "MatMul"],
}
QUANTIZED = {
    "mobile": {"pairs": {"per_channel": True}, "operators": UNSIGNED | OPERATORS},
    "encoder": {"pairs": UNSIGNED | {"op_types_to_quantize": ["MatMul", "Gemm"]}, "dynamic": None},
}


def main(root: Path, names: list[str]) -> None:
    for name in names or NETWORKS:
        torch.manual_seed(1)
        runs = export(NETWORKS[name](), root / "exports" / name)
        for form, options in QUANTIZED.get(name, {}).items():
            (root / "quantized").mkdir(exist_ok=True)
            quantize(
                root / "exports" / name / "torchscript.onnx",
                root / "quantized" / f"{name}_{form}",
                runs,
                options,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
