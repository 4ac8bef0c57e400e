"""Records the shapes that a PyTorch model produces, for `shapetrie replay` and `shapetrie size`.

Around your own code:

    from record_trace import record

    with record("model.jsonl"):
        model(batch)

Or around a whole script, unchanged:

    python record_trace.py model.jsonl infer.py --its --arguments

Only the calling thread is recorded. Kernels that `torch.compile` has fused are not seen into.
"""

import argparse
import json
import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TextIO

import torch
from torch._ops import HigherOrderOperator
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

DTYPES: set[str] = {"bool", "bfloat16", "float16", "float32", "float64"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
COMPOSITE = torch.DispatchKey.CompositeImplicitAutograd


def tensors(tree: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def is_composite(op: Any, inputs: list[torch.Tensor]) -> bool:
    """Whether `op` only calls other ops. Autograd unfolds those, but `inference_mode` skips it."""
    own_kernels = {torch._C._dispatch_key_for_device(tensor.device.type) for tensor in inputs}
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, op.name())
    return (
        torch._C._dispatch_has_kernel(op.name())
        and has_kernel(COMPOSITE)
        and not any(map(has_kernel, own_kernels))
        and not any(tensor.is_nested for tensor in inputs)
    )


def is_plain(tensor: torch.Tensor) -> bool:
    return tensor.layout == torch.strided and not tensor.is_nested


class ShapeRecorder(TorchDispatchMode):
    """Writes a line for each tensor that an ATen op returns."""

    supports_higher_order_operators = True

    def __init__(self, out: TextIO) -> None:
        super().__init__()
        self.out: TextIO = out
        self.skipped: int = 0

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """`torch.cond` compiles its branches, which PyTorch refuses to do under other modes."""
        return True

    def __torch_dispatch__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if isinstance(func, HigherOrderOperator):
            return func(*map(self.follow, args), **kwargs)
        inputs = tensors((args, kwargs))
        if is_composite(func, inputs):
            with self:
                return func._op_dk(COMPOSITE, *args, **kwargs)
        result = func(*args, **kwargs)
        # An op that writes to its input gives that back, and does not make a view of it.
        bases = [] if func._schema.is_mutable else list(filter(is_plain, inputs))
        for tensor in tensors(result):
            self.write(tensor, bases)
        return result

    def follow(self, argument: Any) -> Any:
        """Has a branch or a loop's body be recorded too."""
        if not isinstance(argument, torch.fx.GraphModule):
            return argument

        def recorded(*args: Any) -> Any:
            with self:
                return argument(*args)

        return recorded

    def write(self, tensor: torch.Tensor, bases: list[torch.Tensor]) -> None:
        dtype = str(tensor.dtype).removeprefix("torch.")
        if dtype not in DTYPES or not is_plain(tensor):
            self.skipped += 1
            return
        line = {"dtype": dtype, "shape": list(tensor.shape), "strides": list(tensor.stride())}
        # Symbolic dims belong to a model that is being traced, not to one that runs.
        if all(isinstance(number, int) for number in line["shape"] + line["strides"]):
            view = {"view": True} if any(torch._C._is_alias_of(tensor, base) for base in bases) else {}
            self.out.write(json.dumps(line | view, separators=(",", ":")) + "\n")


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
    if not os.path.isfile(args.script):
        parser.error("give the trace to write first, then an existing script")
    if os.path.splitext(args.trace)[1].lower() not in ("", ".jsonl", ".ndjson", ".json", ".trace", ".txt"):
        parser.error(f"the trace comes first and is JSON Lines, so {args.trace!r} cannot take it")
    inputs = filter(os.path.isfile, [args.script, *(it.rpartition("=")[2] for it in args.arguments)])
    if os.path.isfile(args.trace) and any(os.path.samefile(args.trace, it) for it in inputs):
        parser.error(f"{args.trace!r} is also an input; write the trace to another file")
    sys.argv = [args.script, *args.arguments]
    sys.path.insert(0, os.path.dirname(os.path.abspath(args.script)))
    with record(args.trace):
        runpy.run_path(args.script, run_name="__main__")


if __name__ == "__main__":
    main()
