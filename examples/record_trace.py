"""Records the shapes that a PyTorch model produces, for `shapetrie replay` and `shapetrie size`.

Around your own code:

    from record_trace import record

    with record("model.jsonl"):
        model(batch)

Or around a whole script, unchanged:

    python record_trace.py model.jsonl infer.py --its --arguments

Only the calling thread is recorded.
"""

import argparse
import json
import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

DTYPES: set[str] = {"bool", "bfloat16", "float16", "float32", "float64"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


class ShapeRecorder(TorchDispatchMode):
    """Writes a line for each tensor that an ATen op returns."""

    def __init__(self, out: TextIO) -> None:
        super().__init__()
        self.out: TextIO = out
        self.skipped: int = 0

    def __torch_dispatch__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        for tensor in tree_leaves(result):
            if not isinstance(tensor, torch.Tensor):
                continue
            dtype = str(tensor.dtype).removeprefix("torch.")
            if dtype not in DTYPES or tensor.layout != torch.strided or tensor.is_nested:
                self.skipped += 1
                continue
            line = {"dtype": dtype, "shape": list(tensor.shape), "strides": list(tensor.stride())}
            view = {"view": True} if func.is_view else {}
            self.out.write(json.dumps(line | view, separators=(",", ":")) + "\n")
        return result


@contextmanager
def record(path: str | os.PathLike[str]) -> Iterator[None]:
    """Writes the shapes made inside the `with` block to `path`."""
    with open(path, "w", encoding="utf-8") as out, ShapeRecorder(out) as recorder:
        try:
            yield
        finally:
            if recorder.skipped:
                print(f"left out {recorder.skipped} tensors of other dtypes or layouts", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description="Record the shapes that a PyTorch script produces.")
    parser.add_argument("trace", help="the JSON Lines file to write")
    parser.add_argument("script", help="the Python script to run")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to the script")
    args = parser.parse_args()
    if args.trace.endswith(".py") or not os.path.isfile(args.script):
        parser.error("give the trace to write first, then an existing script")
    sys.argv = [args.script, *args.arguments]
    sys.path.insert(0, os.path.dirname(os.path.abspath(args.script)))
    with record(args.trace):
        runpy.run_path(args.script, run_name="__main__")


if __name__ == "__main__":
    main()
