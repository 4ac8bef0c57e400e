"""What the oracle scripts call to state a case, and its form as a line of a fixture.

An array is written as `[dtype, dims, elements]`. Elements and float arguments are text, separated
by spaces, which keeps NaN, the infinities and every bit of a 64-bit number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Line = dict[str, Any]

DTYPES: tuple[str, ...] = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64"),
)

# The cases stated since `generate.py` last emptied this.
lines: list[Line] = []


@dataclass(frozen=True)
class BFloat16:
    """An array of the one dtype that NumPy lacks. Make it with `bfloat16`."""

    values: NDArray[np.float32]


Array = ArrayLike | BFloat16


def bfloat16(values: ArrayLike) -> BFloat16:
    """Rounds to the nearest bfloat16, ties to even."""
    singles = np.asarray(values, np.float32)
    bits = singles.view(np.uint32).astype(np.uint64)
    rounded = np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).astype(np.uint32)
    return BFloat16(np.where(np.isnan(singles), singles, rounded.view(np.float32)))


def typed(values: ArrayLike, dtype: str) -> Array:
    """The values in one of `DTYPES`."""
    return bfloat16(values) if dtype == "bfloat16" else np.asarray(values).astype(dtype)


def _encode(array: Array) -> list[Any]:
    if isinstance(array, BFloat16):
        return ["bfloat16", *_encode(array.values)[1:]]
    values = np.asarray(array)
    if values.dtype.name not in DTYPES:
        raise TypeError(f"arrays cannot hold {values.dtype}")
    elements = values.astype(np.uint8) if values.dtype == np.bool_ else values
    text = " ".join(str(element).removesuffix(".0") for element in elements.flat)
    return [values.dtype.name, list(values.shape), text]


def _call(
    op: str,
    inputs: Sequence[Array],
    *,
    legacy: tuple[int | str, int] | None = None,
    ints: Sequence[int] = (),
    floats: Sequence[float] = (),
    bools: Sequence[bool] = (),
    dtypes: Sequence[DTypeLike] = (),
    axes: Sequence[int] = (),
    scalar: Array | None = None,
) -> Line:
    arguments = {
        "legacy": legacy and list(legacy),
        "ints": [int(value) for value in ints],
        "floats": " ".join(repr(float(value)) for value in floats),
        "bools": [bool(value) for value in bools],
        "dtypes": [it if isinstance(it, str) else np.dtype(it).name for it in dtypes],
        "axes": [int(axis) for axis in axes],
        "scalar": None if scalar is None else _encode(scalar),
    }
    given = {name: value for name, value in arguments.items() if value}
    return {"op": op, **given, "inputs": [_encode(array) for array in inputs]}


def case(
    op: str,
    inputs: Sequence[Array],
    expected: Array | Sequence[Array],
    *,
    rtol: float | None = None,
    **arguments: Any,
) -> None:
    """States that `op` gives `expected`: one array, or a list or tuple with one for each output.

    The arguments are those of `_call`. The class in `legacy` is a number or a name such as
    "SCALAR". `rtol` replaces the tolerance of the output's dtype, and 0 asks for equality.
    """
    outputs = expected if isinstance(expected, (list, tuple)) else [expected]
    tolerance = {} if rtol is None else {"rtol": rtol}
    encoded = [_encode(output) for output in outputs]
    lines.append({**_call(op, inputs, **arguments), "outputs": encoded, **tolerance})


def refusal(op: str, inputs: Sequence[Array], message_fragment: str, **arguments: Any) -> None:
    """States that `op` fails with a message that contains `message_fragment`."""
    lines.append({**_call(op, inputs, **arguments), "error": message_fragment})
