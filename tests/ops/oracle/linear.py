"""Matrix products and attention."""

from itertools import product
from typing import Any

import numpy as np
from cases import DTYPES, case, refusal, typed
from numpy.typing import NDArray

Values = NDArray[Any]


class Draws:
    """Seeded arrays of eighths: short to write, and their sums of products are exact."""

    def __init__(self, seed: int) -> None:
        self.stream = np.random.RandomState(seed)

    def __call__(self, *dims: int, dtype: str = "float32") -> Values:
        whole = np.asarray(self.stream.randint(-8, 9, dims))
        return np.asarray(whole / 8 if "float" in dtype else whole).astype(dtype)


def swapped(array: Values, is_asked: int = 1) -> Values:
    return array.swapaxes(-1, -2) if is_asked and array.ndim > 1 else array


def matmul(draw: Draws) -> None:
    for name in ("matmul", "mmul", "mMul", "gemm", "gemv", "dot"):
        x, y = draw(2, 3), draw(3, 2)
        case(name, [x, y], x @ y)
    for left, right in [
        *[((3,), (3,)), ((3,), (3, 2)), ((2, 3), (3,)), ((1, 1), (1, 1)), ((7, 2), (2, 19))],
        *[((2, 2, 3), (2, 3, 4)), ((2, 1, 2, 3), (2, 1, 3, 2)), ((2, 2, 3), (3, 2))],
        *[((2, 3), (2, 3, 2)), ((2, 1, 2, 3), (3, 3, 2)), ((3,), (2, 3, 2)), ((2, 2, 3), (3,))],
        *[
            ((0, 3), (3, 2)),
            ((2, 0), (0, 3)),
            ((2, 3), (3, 0)),
            ((0,), (0,)),
            ((0, 2, 3), (0, 3, 2)),
        ],
    ]:
        x, y = draw(*left), draw(*right)
        case("matmul", [x, y], np.asarray(x @ y))
    for flags, batch in product(product((0, 1), repeat=3), ((), (2,))):
        x, y = draw(*batch, 2, 3), draw(*batch, 3, 4)
        inputs = [swapped(x, flags[0]), swapped(y, flags[1])]
        case("matmul", inputs, swapped(x @ y, flags[2]), ints=flags)
    x, y = draw(2, 3), draw(3)
    case("matmul", [x.T, y], x @ y, ints=[1, 1, 1])
    case("matmul", [x, y], 2.5 * (x @ y), floats=[2.5, 7])

    x, y = np.abs(draw(2, 3, dtype="int64")), np.abs(draw(3, 2, dtype="int64"))
    for dtype in DTYPES:
        case("matmul", [typed(x, dtype), typed(y, dtype)], typed(x @ y, dtype))
    for first, second, higher in [("float32", "float64", "float64"), ("int32", "float32", "int32")]:
        case("matmul", [typed(x, first), typed(y, second)], typed(x @ y, higher))
    huge = np.full((1, 2), 2**30 + 1, np.int32)
    case("matmul", [huge, huge.T], huge @ huge.T)
    odd = np.array([[np.nan, 1], [np.inf, 1], [0, 1]], np.float32)
    case("matmul", [odd, np.ones((2, 2), np.float32)], odd.sum(1, keepdims=True).repeat(2, 1))

    refusal("matmul", [draw(2, 3), draw(2, 3)], "[2, 3] and [2, 3]")
    refusal("matmul", [draw(), draw(3)], "vectors or matrices")
    refusal("matmul", [draw(2, 1, 1), draw(3, 1, 1)], "batch dims")
    refusal("matmul", [draw(2)], "2 inputs")


def tensordot(draw: Draws) -> None:
    x, y = draw(2, 3, 4), draw(4, 2, 3)
    pairs: list[tuple[list[int], list[int]]]
    pairs = [([2], [0]), ([0, 1], [1, 2]), ([-1, 1], [0, -1]), ([2, 0, 1], [0, 1, 2])]
    for name, (left, right) in zip(("tensormmul", "tensordot") * 2, pairs):
        ints = [len(left), *left, len(right), *right]
        case(name, [x, y], np.tensordot(x, y, (left, right)), ints=ints)
    case("tensormmul", [x[0, 0], y[0]], np.tensordot(x[0, 0], y[0], 0), ints=[0, 0])
    refusal("tensormmul", [x, y], "equal dims", ints=[1, 0, 1, 0])
    refusal("tensormmul", [x, y], "equally long", ints=[1, 2, 2, 0, 1])
    refusal("tensormmul", [x, y], "equally long", ints=[-1])
    refusal("tensormmul", [x, y], "axis", ints=[1, 3, 1, 0])


def affine(draw: Draws) -> None:
    for dtype in ("float32", "float64", "int32"):
        x, w, bias = draw(3, 4, dtype=dtype), draw(4, 5, dtype=dtype), draw(5, dtype=dtype)
        case("xw_plus_b", [x, w, bias], x @ w + bias)
        case("xw_plus_b", [x, w.T, bias], x @ w + bias, ints=[1])
        case("relu_layer", [x, w, bias], np.maximum(x @ w + bias, 0))
        case("relu_layer", [x, w, bias], np.maximum(x @ w + bias, 1), floats=[1])
    case("xw_plus_b", [x[:, :0], w[:0], bias], np.tile(bias, (3, 1)))
    refusal("xw_plus_b", [x, w, bias[1:]], "bias [out]")
    refusal("relu_layer", [x, w.T, bias], "weights [in, out]")


def attend(q: Values, k: Values, v: Values, mask: Values | None, scales: int) -> list[Values]:
    scores = swapped(k).astype(np.float64) @ q / (np.sqrt(q.shape[-2]) if scales else 1)
    if mask is not None:
        scores += (mask.reshape(len(mask), *[1] * (q.ndim - 3), -1, 1) - 1.0) * 1e9
    weights = np.exp(scores - scores.max(-2, keepdims=True))
    weights /= weights.sum(-2, keepdims=True)
    return [v @ weights, weights]


def attention(draw: Draws) -> None:
    mask = np.array([[1, 0, 1, 1], [0, 1, 1, 0]], np.float32)
    forms = [(0, 0, None, "float32"), (1, 1, mask, "float32"), (1, 0, mask > 0, "float64")]
    for scales, shows, keep, dtype in forms:
        masks, ints = [] if keep is None else [keep], [scales, shows]
        for batch in ((2,), (2, 2)):
            q, k, v = (draw(*batch, *dims, dtype=dtype) for dims in ((3, 2), (3, 4), (2, 4)))
            outputs = [it.astype(dtype) for it in attend(q, k, v, keep, scales)]
            case("dot_product_attention", [q, k, v, *masks], outputs[: 1 + shows], ints=ints)

        all_dims = ((2, 3, 2), (2, 4, 4), (2, 2, 4), (2, 3, 3), (2, 3, 4), (2, 3, 2), (6, 5))
        inputs = [draw(*dims, dtype=dtype) for dims in all_dims]
        q, k, v = (np.einsum("hpi,bit->bhpt", w, x) for x, w in zip(inputs[:3], inputs[3:]))
        heads, weights = attend(q, k, v, keep, scales)
        joined = np.einsum("bjt,jo->bot", heads.reshape(2, 6, 2), inputs[6])
        outputs = [joined.astype(dtype), weights.astype(dtype)][: 1 + shows]
        case("multi_head_dot_product_attention", inputs + masks, outputs, ints=ints)

    refusal("dot_product_attention", [q, k, v[..., 1:]], "values [b, (h), fv, Tk]")
    refusal("dot_product_attention", [q, k, v, mask.T], "a mask [b, Tk]")
    refusal("dot_product_attention", [q.astype(np.int32), k, v], "floats")
    refusal("multi_head_dot_product_attention", [*inputs[:6], draw(5, 5)], "output weights")


def generate() -> None:
    for seed, part in enumerate((matmul, tensordot, affine, attention)):
        part(Draws(seed))
