"""Writes the node tests of the `onnx` package as cases: `python node_tests.py FOLDER`.

Each case is a folder with `model.onnx` and, if its inputs and outputs are plain numeric tensors,
`inputs-N.npz` and `expected-N.npz`. `case.json` has its operators and tolerances.
"""

import json
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases


def operators(graph: onnx.GraphProto) -> Iterator[str]:
    for node in graph.node:
        yield f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from operators(attribute.g)


def plain(value: object) -> np.ndarray | None:
    """The value as an array that an npz file can hold. Bfloat16 is widened, which is exact."""
    if isinstance(value, onnx.TensorProto):
        value = onnx.numpy_helper.to_array(value)
    if not isinstance(value, np.ndarray | np.generic):
        return None
    array = np.asarray(value)
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    return array if array.dtype.isbuiltin == 1 and array.dtype.kind in "biuf" else None


def named(infos: Sequence[onnx.ValueInfoProto], values: Sequence[object]) -> dict | None:
    arrays = {info.name: plain(value) for info, value in zip(infos, values)}
    are_tensors = all(info.type.HasField("tensor_type") for info in infos)
    return arrays if are_tensors and all(it is not None for it in arrays.values()) else None


def main(root: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)
    for case in cases:
        folder, graph = root / case.name, case.model.graph
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(case.model, folder / "model.onnx")
        sets = [(named(graph.input, x), named(graph.output, y)) for x, y in case.data_sets]
        is_plain = all(x is not None and y is not None for x, y in sets)
        for index, (inputs, expected) in enumerate(sets if is_plain else []):
            np.savez(folder / f"inputs-{index}.npz", **inputs)
            np.savez(folder / f"expected-{index}.npz", **expected)
        about = {"operators": sorted(set(operators(graph))), "rtol": case.rtol, "atol": case.atol}
        (folder / "case.json").write_text(json.dumps(about))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
