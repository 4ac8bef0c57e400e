"""Cases for reductions, searches and scans."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from cases import case, refusal
from numpy.typing import NDArray

Values = NDArray[Any]
Fold = Callable[..., Any]

EVERY_AXIS = 2**31 - 1
X = np.array([[[3, -1], [4, 1], [-5, 2]], [[2, 6], [0, 3], [-5, 6]]])
X32 = X.astype(np.float32)
NONE = np.zeros((2, 0), np.float32)


def of(change: Callable[[Values], Values], fold: Fold) -> Fold:
    return lambda x, **where: fold(change(x), **where)


# The name, class and number, the dtype given unless it is the input's, and NumPy's function.
FOLDS: list[tuple[str, int, int, str | None, Fold]] = [
    ("reduce_mean", 5, 0, "float", np.mean),
    ("reduce_norm1", 5, 2, "float", of(np.abs, np.sum)),
    ("reduce_norm2", 5, 3, "float", lambda x, **where: np.sqrt(np.sum(x * x, **where))),
    ("reduce_normmax", 5, 4, "float", of(np.abs, np.max)),
    ("reduce_sqnorm", 5, 7, "float", of(np.square, np.sum)),
    ("reduce_sum", 6, 0, None, np.sum),
    ("reduce_max", 6, 1, None, np.max),
    ("reduce_min", 6, 2, None, np.min),
    ("reduce_prod", 6, 3, None, np.prod),
    ("countNonZero", 7, 0, "int64", np.count_nonzero),
    ("any", 8, 0, "bool", np.any),
    ("all", 8, 1, "bool", np.all),
    ("var", 17, 0, "float", lambda x, **where: np.var(x, ddof=1, **where)),
    ("std", 17, 1, "float", lambda x, **where: np.std(x, ddof=1, **where)),
]
CUSTOM = ("reduce_mean", "reduce_sum", "reduce_max", "reduce_min", "reduce_prod")


def folded(fold: Fold, yields: str | None, x: Values, **where: Any) -> Values:
    floating = x.dtype if x.dtype.kind == "f" else np.dtype(np.float32)
    dtype = floating if yields == "float" else np.dtype(yields or x.dtype)
    return np.asarray(fold(x.astype(np.float64) if yields else x, **where)).astype(dtype)


def folds() -> None:
    for name, cls, number, yields, fold in FOLDS:
        legacy = (cls, number)
        whole = folded(fold, yields, X32)
        case(name, [X32], whole, legacy=legacy)
        case(name, [X32], whole, legacy=legacy, axes=[EVERY_AXIS], bools=[False, True])
        kept = folded(fold, yields, X32, axis=(0, 2), keepdims=True)
        case(name, [X32], kept, legacy=legacy, axes=[-1, 0], bools=[True])
        by_input = folded(fold, yields, X32, axis=1)
        case(name, [X32, np.int32(1)], by_input, legacy=legacy, axes=[0])
        case(name, [X32, np.int32([])], X32.astype(whole.dtype), legacy=legacy)
        for dtype in ("float64", "float16", "int8", "int64", "uint64"):
            x = (abs(X) if dtype == "uint64" else X).astype(dtype)
            case(name, [x], folded(fold, yields, x, axis=1), legacy=legacy, axes=[1])
        x = np.float32([[1, math.nan, 2], [1, math.inf, 2]])
        case(name, [x], folded(fold, yields, x, axis=1), legacy=legacy, axes=[1])
        case(name, [NONE], np.zeros(0, whole.dtype), legacy=legacy, axes=[0])
        refusal(name, [X32], "axis 3 is out of range for rank 3", legacy=legacy, axes=[3])
        if name in CUSTOM:
            case(name, [X32], whole, axes=[1])
            case(name, [X32, np.int32([])], whole)
            case(name, [X32], kept, ints=[0, 2, 2], bools=[True])
            case(name, [X32], kept, ints=[0, 2], floats=[1])
            case(name, [X32, np.int64([1])], by_input, ints=[0], bools=[False], floats=[1])
            case(name, [np.float32(3)], np.float32(3), ints=[0])
    long = np.arange(150, dtype=np.int32).reshape(2, 75) % 11
    case("reduce_sum", [long], long.sum(1, dtype=np.int32), ints=[1])
    refusal("reduce_sum", [X32, np.float32([1])], "expected integers")

    for name, value in [
        ("sum", 0),
        ("prod", 1),
        ("max", -math.inf),
        ("min", math.inf),
        ("mean", math.nan),
    ]:
        case(f"reduce_{name}", [NONE], np.float32([value] * 2), ints=[1])
    case("reduce_max", [np.int8([])], np.int8(-128))
    case("reduce_min", [np.uint16([])], np.uint16(65535))
    case("reduce_max", [np.zeros(0, bool)], np.array(False))
    case("reduce_normmax", [NONE], np.float32(0), legacy=(5, 4))
    case("all", [NONE], np.array(True), legacy=(8, 1))
    case("any", [NONE], np.array(False), legacy=(8, 0))


def statistics() -> None:
    for name, legacy, number, fold in [
        ("reduce_variance", "var", 0, np.var),
        ("reduce_stdev", "std", 1, np.std),
    ]:
        plain, corrected = fold(X32, axis=1), fold(X32, axis=1, ddof=1)
        case(name, [X32], plain, ints=[1])
        case(name, [X32], corrected, ints=[1], bools=[False, True])
        case(name, [X32, np.int32([1])], corrected[:, None], floats=[1, 1])
        case(name, [np.float32([5])], np.float32(0), bools=[False, True])
        case(legacy, [X32], plain, legacy=(17, number), axes=[1], bools=[False, False], ints=[1])
        case(legacy, [X32], plain, legacy=(17, number), axes=[1], ints=[0])
    case("reduce_variance", [np.float32([1e6, 1e6 + 2])], np.float32(1))

    case("moments", [X32], [X32.mean(), X32.var()])
    case("moments", [X32, np.int32([0])], [X32.mean(1), X32.var(1)], ints=[1])
    kept = [X32.mean((0, 1), keepdims=True), X32.var((0, 1), keepdims=True)]
    case("moments", [X, np.int32([0, 1])], kept, floats=[1])


def searches() -> None:
    for name, legacy, number, find in [
        ("argmax", "imax", 0, np.argmax),
        ("argmin", "imin", 1, np.argmin),
    ]:
        for dtype in ("float32", "float64", "int8", "int64", "uint64", "bool"):
            x = X.astype(dtype)
            case(name, [x], find(x, 1), ints=[1])
        case(name, [X32], find(X32))
        case(name, [X32], find(X32), ints=[EVERY_AXIS])
        case(name, [X32], find(X32.transpose(1, 0, 2).reshape(3, 4), 1), ints=[2, 0])
        narrow = np.int32(find(X32, -1, keepdims=True))
        case(name, [X32, np.int32(-1)], narrow, bools=[True], dtypes=["int32"])
        case(name, [np.float32([1, math.nan, 5, math.nan, 0])], np.int64(1))
        case(name, [NONE], np.int64([]), ints=[0])
        case(legacy, [X32], find(X32, 0), legacy=(9, number), axes=[0])
        case(legacy, [X32], find(X32), legacy=(9, number))
        refusal(name, [NONE], "an element to find along the axes, found [2, 0]", ints=[1])
        refusal(name, [X32], "an integer dtype", dtypes=["float32"])


def running_sums() -> None:
    for axis in range(-1, 3):
        forward, backward = X32.cumsum(axis), np.flip(np.flip(X32, axis).cumsum(axis), axis)
        case("cumsum", [X32], forward, ints=[0, 0, axis])
        case("cumsum", [X32], forward - X32, ints=[1, 0, axis])
        case("cumsum", [X32, np.int32(axis)], backward, ints=[0, 1])
        case("cumsum", [X32], backward - X32, ints=[1, 1, axis])
    for dtype in ("float64", "int8", "int64", "uint64"):
        x = (X * 20).astype(dtype)
        case("cumsum", [x], x.cumsum(dtype=dtype).reshape(X.shape), ints=[0, 0])
    case("cumsum", [X], X.reshape(2, 6).cumsum(1).reshape(X.shape), ints=[0, 0, 1, 2])
    case("cumsum", [NONE], NONE, ints=[0, 0, 1])
    case("cumsum", [np.float32(2)], np.float32(0), ints=[1, 0])
    refusal("cumsum", [X32], "axis -4 is out of range", ints=[0, 0, -4])


def generate() -> None:
    with np.errstate(all="ignore"):
        for group in (folds, statistics, searches, running_sums):
            group()
