"""Draws nodes with random attributes and shapes, and has onnxruntime run them.

`python random_nodes.py FOLDER [SEED]` writes many cases of one node each, as `node_tests.py` does.
With `--merged`, a few of each kind go into one model for each opset, to be kept as fixtures.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from drawing import KINDS, Case
from onnx import helper

OPSETS = (11, 13, 18, 21, 23)
TOLERANCES = {"rtol": 1e-4, "atol": 2e-5}


Arrays = dict[str, np.ndarray]


def model_of(graph: onnx.GraphProto, opset: int) -> onnx.ModelProto:
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def drawn(kind: str, opset: int, seed: list[int]) -> tuple[onnx.GraphProto, Arrays, Arrays] | None:
    """A graph, its inputs and its results, unless onnxruntime refuses it."""
    case = Case(np.random.default_rng(seed), opset, f"{kind}/")
    KINDS[kind](case)
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(it.dtype), it.shape)
        for name, it in case.inputs.items()
    ]
    outputs = [onnx.ValueInfoProto(name=name) for name in case.nodes[-1].output]
    graph = helper.make_graph(case.nodes, kind, inputs, outputs, case.constants)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        results = onnxruntime.InferenceSession(
            model_of(graph, opset).SerializeToString(), options
        ).run(None, case.inputs)
    except Exception:  # Its errors share no narrower class.
        return None
    if not case.allows_empty and any(it.size == 0 for it in results):
        return None
    return graph, case.inputs, {info.name: array for info, array in zip(graph.output, results)}


def save(folder: Path, opset: int, parts: list[tuple[onnx.GraphProto, Arrays, Arrays]]) -> None:
    graph, inputs, expected = onnx.GraphProto(), {}, {}
    for part, fed, results in parts:
        graph.MergeFrom(part)
        inputs |= fed
        expected |= results
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model_of(graph, opset), folder / "model.onnx")
    np.savez_compressed(folder / "inputs-0.npz", **inputs)
    np.savez_compressed(folder / "expected-0.npz", **expected)
    operators = sorted({node.op_type for node in graph.node})
    (folder / "case.json").write_text(json.dumps({"operators": operators} | TOLERANCES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    parser.add_argument("--merged", action="store_true")
    options = parser.parse_args()
    for opset in OPSETS:
        names = [
            (kind, f"{kind}_{opset}_{turn}")
            for kind in KINDS
            for turn in range(1 if options.merged else 20)
        ]
        cases = {name: drawn(kind, opset, [options.seed, *name.encode()]) for kind, name in names}
        cases = {name: case for name, case in cases.items() if case is not None}
        if options.merged:
            save(options.folder / f"opset_{opset}", opset, list(cases.values()))
            continue
        for name, case in cases.items():
            save(options.folder / name, opset, [case])


if __name__ == "__main__":
    main()
