"""Cases for random ops whose result is certain: by an op's own seed, or by its parameters.

`../sampling.rs` covers what depends on the context's generator.
"""

import numpy as np
from cases import case, refusal, typed
from numpy.typing import NDArray

WORD = 2**32
X = np.arange(1, 13, dtype=np.float32).reshape(3, 4)
DIMS = np.int32(X.shape)


def draws(root: int, node: int, count: int) -> NDArray[np.float32]:
    """The first floats of libnd4j's released generator."""

    def mixed(index: int) -> int:
        a = (root | (index + 2) * (node + 24243287)) % WORD
        b = (node ^ (index + 2) * (a + 723829)) % WORD
        product = (a ^ b) * 0x9E3779BB % WORD
        return 5 * (product << 5 | product >> 27) % WORD

    return np.array([(mixed(index) >> 9) / 2**23 for index in range(count)], np.float32)


def distributions() -> None:
    unit = draws(119, 119 ^ 0xDEADBEEF, X.size).reshape(X.shape)
    case("randomuniform", [DIMS], unit * 4 - 1, floats=[-1, 3], ints=[5, 119], rtol=0)
    bounds = [np.int32(0), np.int32([100])]
    case("randomuniform", [DIMS, *bounds], np.int32(unit * 100), ints=[9, 119])
    case("randomuniform", [np.int64([])], np.float32(2), floats=[2, 2])
    case("randomuniform", [np.int64([0, 2])], np.zeros((0, 2)), floats=[0, 1], dtypes=["float64"])
    refusal("randomuniform", [DIMS], "the dtype is 99", floats=[0, 1], ints=[99])
    refusal("randomuniform", [DIMS], "a numeric dtype", floats=[0, 1], ints=[1])
    refusal("randomuniform", [DIMS], "float argument 1 is missing", floats=[0])
    refusal("randomuniform", [DIMS, X], "expected 3 inputs, found 2")
    refusal("randomuniform", [DIMS, X, X], "one element, found [3, 4]")
    refusal("randomuniform", [], "1 or more inputs", floats=[0, 1])

    certain: list[tuple[str, int, list[float]]] = [
        ("distribution_uniform", 0, [1, 1]),
        ("distribution_bernoulli", 7, [1]),
        ("distribution_gaussian", 6, [1, 0]),
    ]
    for name, number, floats in certain:
        ones, legacy = np.ones_like(X), (20, number)
        case(name, [DIMS], ones, legacy=legacy, floats=floats)
        case(name, [DIMS, *map(np.float64, floats)], ones, legacy=legacy)
        case(name, [np.float64(X)], np.float64(ones), legacy=legacy, floats=floats)
        half = typed(ones, "float16")
        case(name, [], half, legacy=legacy, floats=floats, ints=X.shape, dtypes=["float16"])
    case("random_bernoulli", [DIMS], np.zeros_like(X), floats=[-1])
    case("random_bernoulli", [DIMS, X % 2 * 2 - 1], X % 2)
    case("random_normal", [DIMS], np.full(X.shape, 3.0), floats=[3, 0], dtypes=["float64"])
    case("randomnormal", [DIMS, X[0], np.float32(0)], np.broadcast_to(X[0], X.shape))
    refusal("random_normal", [DIMS], "a float dtype", floats=[0, 1], dtypes=["int32"])
    refusal("random_normal", [X], "expected integers", floats=[0, 1])
    refusal("random_normal", [np.int32([-2])], "-2", floats=[0, 1])


def dropouts() -> None:
    is_kept = draws(3019, 7, X.size).reshape(X.shape) < 0.5
    case("dropout", [X], X * is_kept * 2, floats=[0.5], ints=[7])
    case("dropout", [X, np.int32([1, 4])], X * is_kept[0] * 2, floats=[0.5], ints=[7])
    case("dropout", [X], X, floats=[1], ints=[0])
    refusal("dropout", [X], "the probability is 0.0", floats=[0], ints=[7])
    refusal("dropout", [X, np.int32([3])], "found [3, 4] and [3]", floats=[0.5], ints=[7])

    for name, number in [("dropout", 1), ("dropout_inverted", 2)]:
        case(name, [np.float16(X)], np.float16(X), legacy=(20, number), floats=[1])
        case(name, [np.int32(X), np.float32(0)], np.zeros_like(X), legacy=(20, number))
        refusal(name, [X], "float argument 0 is missing", legacy=(20, number))
    case("alpha_dropout", [X], 2 * X + 3, legacy=(20, 12), floats=[1, 2, 3, 4])
    case("alpha_dropout", [X, *np.float32([0, 2, 3, 4])], np.full_like(X, 11), legacy=(20, 12))


def generate() -> None:
    distributions()
    dropouts()
