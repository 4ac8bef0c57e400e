"""Writes the TFLite fixtures, with TensorFlow Lite Micro's results, or checks the stored ones.

A fixture is a folder with `model.tflite` and two runs, one after the other: `inputs-N.npz` and
`expected-N.npz`. The second has longer open axes, or else carries on from the first's state.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from builder import Value
from cases import FAMILIES, Case, conversions, residuals, ties, unsupported
from numpy.typing import NDArray

Arrays = dict[str, NDArray]
FIXTURES = Path(__file__).parents[2] / "fixtures/tflite"


def draw(value: Value, random: np.random.Generator) -> NDArray:
    if value.dtype == np.int32:
        return random.integers(0, 3, value.shape, np.int32)
    if value.dtype == np.float32:
        # Few bits, so that the files are small.
        return (random.integers(-256, 256, value.shape) / 64).astype(np.float32)
    # Every level comes up once before any comes up again.
    return np.resize(random.permutation(256) - 128, value.shape).astype(np.int8)


def make(family: Callable[[Case], None], dtype: str, seed: int) -> tuple[bytes, dict[str, Arrays]]:
    """The model's file, and its arrays by the name of their file."""
    key = [seed, *family.__name__.encode()]
    cases = [Case(dtype, key, size) for size in (0, 1)]
    random, runs = np.random.default_rng(key), []
    for case in cases:
        family(case)
        names = case.names(case.graph.inputs)
        runs.append({name: draw(value, random) for name, value in zip(names, case.inputs)})
    if cases[0].file() == cases[1].file():
        results = cases[0].run(runs)
    else:
        results = [case.run([inputs])[0] for case, inputs in zip(cases, runs)]
    arrays = {f"inputs-{index}.npz": inputs for index, inputs in enumerate(runs)}
    arrays |= {f"expected-{index}.npz": outputs for index, outputs in enumerate(results)}
    return cases[0].file(), arrays


def check(folder: Path, model: bytes, files: dict[str, Arrays]) -> None:
    assert (folder / "model.tflite").read_bytes() == model, folder
    for file, arrays in files.items():
        stored = np.load(folder / file)
        assert list(stored) == list(arrays), folder / file
        for name, array in arrays.items():
            slack = 1e-5 if array.dtype == np.float32 else 0
            np.testing.assert_allclose(stored[name], array, slack, slack, err_msg=f"{folder} {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    parser.add_argument("--seed", type=int, default=0, help="for other weights, scales and inputs")
    parser.add_argument("--folder", type=Path, default=FIXTURES)
    options = parser.parse_args()
    for family in FAMILIES:
        for dtype in ["int8"] if family in (conversions, residuals, ties) else ["int8", "float32"]:
            folder = options.folder / f"{family.__name__}_{dtype}"
            model, files = make(family, dtype, options.seed)
            if options.check:
                check(folder, model, files)
                continue
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "model.tflite").write_bytes(model)
            for file, arrays in files.items():
                np.savez_compressed(folder / file, **arrays)
    refused = options.folder / "unsupported.tflite"
    if options.check:
        assert refused.read_bytes() == unsupported().file(), refused
    else:
        refused.write_bytes(unsupported().file())


if __name__ == "__main__":
    main()
