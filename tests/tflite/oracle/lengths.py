"""Writes a keyword spotter's inputs at many lengths, and TensorFlow Lite Micro's results for them.

It cannot resize, so for each length it runs a copy of the model whose shapes have been rewritten.
"""

import argparse
from pathlib import Path

import numpy as np
from builder import VALID, Builder, schema


def stretch(model: Builder, length: int) -> None:
    """Gives the shapes of a chain of layers another length of the input's axis 1."""
    tensors = model.graph.tensors
    for tensor in tensors:
        tensor.shape, tensor.shapeSignature = [int(dim) for dim in tensor.shape], None
    tensors[model.graph.inputs[0]].shape[1] = length
    for operator in model.graph.operators:
        x, y = tensors[operator.inputs[0]].shape, tensors[operator.outputs[0]].shape
        options = operator.builtinOptions
        if isinstance(options, schema.Pool2DOptionsT) and options.padding == VALID:
            y[1] = (x[1] - options.filterHeight) // options.strideH + 1
        elif len(y) == 4:
            y[1] = -(-x[1] // options.strideH)
        else:
            y[0] = int(np.prod(x[:-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("sample", type=Path, help="an npz file with an input, which is repeated")
    parser.add_argument("least", type=int)
    parser.add_argument("greatest", type=int)
    parser.add_argument("folder", type=Path, help="for inputs.bin and expected.bin")
    options = parser.parse_args()
    model, (sample,) = Builder(), np.load(options.sample).values()
    model.model = schema.ModelT.InitFromPackedBuf(options.model.read_bytes())
    model.graph = model.model.subgraphs[0]
    (name,), inputs, results = model.names(model.graph.inputs), [], []
    for length in range(options.least, options.greatest + 1):
        stretch(model, length)
        x = sample.take(np.arange(length) + 3 * length, axis=1, mode="wrap")
        x = (x + np.random.default_rng(length).integers(-8, 9, x.shape)).clip(-128, 127).astype(np.int8)
        (result,) = model.run([{name: x}])[0].values()
        inputs.append(x.tobytes())
        results.append(result.tobytes())
    assert len(set(results)) > len(results) / 2, "results that are mostly the same prove little"
    (options.folder / "inputs.bin").write_bytes(b"".join(inputs))
    (options.folder / "expected.bin").write_bytes(b"".join(results))


if __name__ == "__main__":
    main()
