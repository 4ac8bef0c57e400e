"""Cases for the ops that rearrange, join and split arrays."""

import math
from typing import Any

import numpy as np
from cases import DTYPES, case, refusal, typed
from numpy.typing import NDArray


def counting(*dims: int, start: int = 1) -> NDArray[np.float32]:
    return np.arange(start, start + math.prod(dims), dtype=np.float32).reshape(dims)


def moved(op: str, inputs: list[Any], expected: Any, **arguments: Any) -> None:
    """A case whose elements must come through unchanged."""
    case(op, inputs, expected, rtol=0, **arguments)


def joins() -> None:
    x, y, z = counting(2, 3, 2), counting(2, 3, 2, start=20), counting(2, 1, 2, start=40)
    for axis in range(-3, 3):
        moved("concat", [x, y], np.concatenate([x, y], axis), ints=[axis])
    moved("concat_v2", [x, z, y, np.int32(1)], np.concatenate([x, z, y], 1), ints=[0], bools=[True])
    moved("concatv2", [x], x, ints=[2])
    moved("concat", [np.int64(4), np.int64([5, 6]), np.int64(7)], np.int64([4, 5, 6, 7]), ints=[0])
    moved("concat", [counting(0), x, counting(2, 0, 2), z], np.concatenate([x, z], 1), ints=[1])
    moved("concat", [counting(0, 2), counting(0, 3)], counting(0, 5), ints=[1])
    moved("concat", [np.int32([1]), np.int64([2])], np.int32([1, 2]), ints=[0])
    refusal("concat", [x, z], "found [2, 3, 2] and [2, 1, 2]", ints=[0])
    refusal("concat", [x, counting(2, 3)], "differ only on the axis", ints=[0])
    refusal("concat", [x, y], "axis 3 is out of range for rank 3", ints=[3])
    refusal("concat", [x, y], "integer argument 0 is missing")
    refusal("concat", [], "1 or more inputs", ints=[0])
    refusal("concat", [np.int32(0)], "2 or more inputs", bools=[True])
    refusal("concat", [x, np.int32([0, 1])], "a single integer", bools=[True])

    for axis in range(-4, 4):
        moved("stack", [x, y], np.stack([x, y], axis), ints=[axis])
    moved("pack", [np.int32(3), np.int32(-1), np.int32(2)], np.int32([3, -1, 2]))
    moved("Pack", [x], x[None])
    moved("stack", [counting(0, 2)] * 3, counting(0, 3, 2), ints=[1])
    refusal("stack", [x, z], "equal dims, found [2, 3, 2] and [2, 1, 2]")
    refusal("stack", [x], "axis 4 is out of range for rank 4", ints=[4])
    refusal("stack", [], "1 or more inputs")

    a, b = counting(2, 2, start=0), counting(2, 1)
    for dtype in DTYPES:
        moved("concat", [typed(a, dtype), typed(b, dtype)], typed(np.hstack([a, b]), dtype), ints=[1])


def generate() -> None:
    joins()
