"""Cases for inverse and hyperbolic functions, the gamma function's relatives, and losses."""

import math

import numpy as np
from cases import case, refusal

EULER = 0.5772156649015329


def angles() -> None:
    numbers = {"acos": 30, "asin": 31, "atan": 32, "sinh": 39, "cosh": 40}
    for name, number in {**numbers, "acosh": 46, "asinh": 47, "atanh": 52}.items():
        for dtype in ("float32", "float64"):
            x = np.array([-1, -0.3, 0, 0.9, 1, 7], dtype)
            with np.errstate(all="ignore"):
                case(name, [x], getattr(np, name)(x), legacy=("TRANSFORM_STRICT", number))
    y, x = np.float32([[1], [-2], [0]]), np.float32([3, -1, 0])
    case("tf_atan2", [y, x], np.atan2(y, x))


def gammas() -> None:
    """The expected values are closed forms, which share nothing with the series under test."""
    x = np.array([-1.5, 0.01, 1, 3.5, 200])
    case("lgamma", [x], np.array([math.lgamma(it) for it in x]))
    half = -EULER - 2 * math.log(2)
    harmonic = sum(1 / k for k in range(1, 40))
    x, expected = [1, 0.5, -0.5, 40, -3], [-EULER, half, half + 2, harmonic - EULER, np.nan]
    case("digamma", [np.array(x)], np.array(expected))
    case("digamma", [np.float32(x)], np.float32(expected))

    basel, apery = math.pi**2 / 6, 1.2020569031595942
    s, q = np.array([2, 2, 4, 3, 2, 60, 1, 0.5]), np.array([1, 0.5, 1, 2, 40, 1, 1, 1])
    tail = basel - sum(1 / k**2 for k in range(1, 40))
    expected = [basel, 3 * basel, math.pi**4 / 90, apery - 1, tail, 1, np.inf, np.nan]
    case("zeta", [s, q], np.array(expected))
    expected = [-EULER, basel, -2 * apery, np.nan]
    case("polygamma", [np.array([0, 1, 2, 1.5]), np.float64(1)], np.array(expected))

    x = np.array([0, 0.2, 2.9, 4.5, 30, 55])
    terms = [np.exp(-x) * x**k / float(math.factorial(k)) for k in range(50)]
    poisson = [sum(terms[:n]) for n in (1, 3, 50)]
    above = np.array([[math.erfc(math.sqrt(it)) for it in x], *poisson])
    a = np.array([[0.5], [1], [3], [50]])
    case("igammac", [a, x], above)
    case("igamma", [a, x], 1 - above)
    edges = [np.float32([1, -1, 1]), np.float32([np.inf, 1, -1])]
    case("igamma", edges, np.float32([1, np.nan, np.nan]))

    x = np.array([0, 0.05, 0.4, 0.8, 1])
    binomial = sum(math.comb(11, k) * x**k * (1 - x) ** (11 - k) for k in range(4, 12))
    case("betainc", [np.full(5, 4.0), np.full(5, 8.0), x], binomial)
    case("betainc", [np.full(5, 0.5), np.full(5, 0.5), x], 2 / np.pi * np.asin(np.sqrt(x)))
    refusal("betainc", [x, x, x[:2]], "inputs of one shape")


def losses() -> None:
    logits = np.float32([[1, 2, -3], [500, 0, 499]])
    shifted = logits - logits.max(1, keepdims=True)
    surprise = np.log(np.exp(shifted).sum(1, keepdims=True)) - shifted
    labels = np.float32([[0.2, 0.8, 0], [0, 0.5, 0.5]])
    name = "softmax_cross_entropy_loss_with_logits"
    case(name, [logits, labels], (labels * surprise).sum(1))
    case(name, [logits.T, labels.T], (labels * surprise).sum(1), ints=[0])
    refusal(name, [logits, labels[0]], "of one shape")
    case(f"sparse_{name}", [np.int32([2, 1]), logits], surprise[[0, 1], [2, 1]])
    case(f"sparse_{name}", [np.uint8(0), logits[0]], surprise[0, 0])
    refusal(f"sparse_{name}", [np.int32([0, 3]), logits], "index 3 is out of range for a dim of 3")
    refusal(f"sparse_{name}", [np.int32([0]), logits], "a label for each row")
    case("l2_loss", [labels], (labels**2).sum() / 2)
    case("l2_loss", [np.float64(3)], np.float64(4.5))


def generate() -> None:
    angles()
    gammas()
    losses()
