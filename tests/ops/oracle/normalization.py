"""Cases for softmax, normalisation and losses."""

import math
from typing import Any

import numpy as np
from cases import case, refusal
from numpy.typing import NDArray

Values = NDArray[Any]

FLOATS = ("float32", "float64")


def scattered(*dims: int, start: int = 0) -> Values:
    """Quarters from -4 to 5, which every float dtype holds exactly."""
    places = np.arange(start, start + math.prod(dims))
    return np.asarray(((places * places * 7 + places * 5) % 37 - 16).reshape(dims) / 4)


def singles(*arrays: Values) -> list[Values]:
    return [np.asarray(array, np.float32) for array in arrays]


def log_softmax(x: Values, axis: int = -1) -> Values:
    return np.asarray(x - np.logaddexp.reduce(x, axis, keepdims=True))


def softmaxes() -> None:
    for name, finish in [("softmax", np.exp), ("log_softmax", np.positive)]:
        x = scattered(2, 3, 4)
        for axis in (0, 1, -1):
            case(name, singles(x), singles(finish(log_softmax(x, axis))), ints=[axis])
        for dtype in ("float16", "float64"):
            case(name, [x.astype(dtype)], finish(log_softmax(x)).astype(dtype))
        for width in (1, 2, 7, 8, 10, 16, 27, 70):
            x = scattered(2, width)
            case(name, singles(x), singles(finish(log_softmax(x))))
        x = np.array([[1000, 999, -1e9], [-1000, -math.inf, -1001], [0, math.nan, 1]])
        case(name, singles(x), singles(finish(log_softmax(x))))
        case(name, [np.int32([1, 1])], singles(finish(np.log([0.5, 0.5]))))
        case(name, [np.float32(3)], singles(finish(np.array(0.0))))
        case(name, [np.zeros((2, 0))], np.zeros((2, 0)))
        refusal(name, [x], "axis 2 is out of range for rank 2", ints=[2])


def standardized(x: Values, axes: tuple[int, ...] | None) -> Values:
    return np.asarray((x - x.mean(axes, keepdims=True)) / x.std(axes, keepdims=True))


def layers() -> None:
    x = scattered(2, 3, 4)
    for axes in [(2,), (0,), (1, -1), (0, 2)]:
        case("standardize", singles(x), singles(standardized(x, axes)), ints=axes)
    case("standardize", [x, np.int32([1])], standardized(x, (1,)), ints=[2])
    case("standardize", [x], standardized(x, None))
    case("standardize", [np.full(21, 0.1, np.float32)], np.zeros(21, np.float32))
    for special in (math.nan, math.inf):
        case("standardize", [np.float32([1, special])], np.float32([math.nan] * 2))
    case("standardize", [np.float32([1e6, 1e6 + 2])], np.float32([-1, 1]))

    gain, bias = scattered(4, start=3), scattered(4, start=9)
    for dtype in FLOATS:
        inputs = [it.astype(dtype) for it in (x, gain, bias)]
        for axes in [(2,), (1, 2)]:
            expected = (standardized(x, axes) * gain + bias).astype(dtype)
            case("layer_norm", inputs, expected, ints=axes, bools=[False])
    for axes in [(1,), (2,), (1, 2)]:
        scaled = standardized(x, axes) * gain[:3, None]
        case("layer_norm", [x, gain[:3]], scaled, ints=axes)
        case("layer_norm", [x, gain[:3], bias[:3]], scaled + bias[:3, None], ints=axes)
    wide, gain = scattered(2, 43), scattered(43, start=5)
    case("layer_norm", singles(wide, gain), singles(standardized(wide, (1,)) * gain), ints=[1])
    refusal("layer_norm", [x, bias], "each channel, found [2, 3, 4] and [4]", ints=[2])
    refusal("layer_norm", [x], "2 to 3 inputs")


def batches() -> None:
    x = scattered(2, 3, 4)
    case("biasadd", [x, scattered(4)], x + scattered(4))
    case("biasadd", [x, scattered(1, 4)], x + scattered(4))
    case("bias_add", [x, scattered(3)], x + scattered(3, 1), bools=[True])
    case("biasadd", [np.int32([[1, 2]]), np.int32([3, 4])], np.int32([[4, 6]]))
    refusal("biasadd", [x, scattered(3)], "found [2, 3, 4] and [3]")
    refusal("biasadd", [scattered(3), scattered(3)], "axis 1 is out of range", bools=[True])

    layouts: list[tuple[list[int], tuple[int, ...]]] = [
        ([], (4,)),
        ([1], (3, 1)),
        ([0, 2], (2, 1, 4)),
    ]
    for axes, dims in layouts:
        mean, root, gamma, beta = (scattered(*dims, start=start) for start in (1, 5, 9, 13))
        for has_gamma, has_beta in [(0, 0), (1, 0), (0, 1), (1, 1)]:
            given = [mean, root**2, *[gamma] * has_gamma, *[beta] * has_beta]
            given = [it if len(axes) > 1 else it.ravel() for it in given]
            y = (x - mean) / np.sqrt(root**2 + 0.5) * gamma**has_gamma + beta * has_beta
            arguments: dict[str, Any] = {"ints": [has_gamma, has_beta, *axes], "floats": [0.5]}
            case("batchnorm", singles(x, *given), singles(y), **arguments)
    four = np.ones(4)
    case("batchnorm", [x, four, four], (x - 1) / 2, ints=[0, 0], floats=[3])
    refusal("batchnorm", [x, four, four], "expected 4 inputs, found 3", ints=[1, 0], floats=[1])
    refusal("batchnorm", [x, four, four], "found [2, 3, 4] and [4]", ints=[0, 0, 1], floats=[1])
    refusal("batchnorm", [x, four, four], "the channel axes", ints=[0, 0, 1, 2], floats=[1])
    refusal("batchnorm", [x, four, four], "float argument 0 is missing", ints=[0, 0])

    x, (scale, offset, mean, variance) = scattered(2, 2, 2, 3), abs(scattered(4, 3, start=2))
    for layout, order in enumerate([(0, 1, 2, 3), (0, 3, 1, 2)]):
        inputs = singles(x.transpose(order), scale, offset, mean, variance)
        y = (x - mean) / np.sqrt(variance + 0.001) * scale + offset
        expected = singles(y.transpose(order), np.zeros(3), np.zeros(3))
        case("fused_batch_norm", inputs, expected, ints=[layout, 0])
        rows = x.reshape(-1, 3)
        y = (x - rows.mean(0)) / np.sqrt(rows.var(0) + 0.25) * scale + offset
        expected = singles(y.transpose(order), rows.mean(0), rows.var(0, ddof=1))
        case("fused_batch_norm", inputs[:3], expected, ints=[layout, 1], floats=[0.25])
    one, zero = np.ones(1), np.zeros(1)
    floored = [np.full((1, 1, 1, 1), 1.001e-5**-0.5), zero, zero]
    inputs = [np.ones((1, 1, 1, 1)), one, zero, zero, zero]
    case("fused_batch_norm", inputs, floored, ints=[0, 0], floats=[0])
    refusal("fused_batch_norm", inputs[:3], "expected 5 inputs, found 3", ints=[0, 0])
    refusal("fused_batch_norm", [one, one, one], "rank 4, found [1]", ints=[0, 1])


def local_responses() -> None:
    x = scattered(1, 2, 1, 8)
    for radius in (0, 1, 2, 3, 5, 2**62):
        windows = [x[..., max(at - radius, 0) : at + radius + 1] for at in range(8)]
        sums = np.stack([(window**2).sum(-1) for window in windows], -1)
        for dtype in FLOATS:
            y = (x / (2 + 0.5 * sums) ** 0.75).astype(dtype)
            case("lrn", [x.astype(dtype)], y, floats=[2, 0.5, 0.75], ints=[radius])
    case("lrn", [x], x, floats=[0, 0, 0], ints=[1])
    refusal("lrn", [x], "the radius is -1", floats=[1, 1, 1], ints=[-1])
    refusal("lrn", [x[0]], "rank 4", floats=[1, 1, 1], ints=[1])
    refusal("lrn", [x], "float argument 2 is missing", floats=[1, 1], ints=[1])


def losses() -> None:
    p, labels = np.array([[0.125, 0.5, 0], [0.75, 0.25, 0.875]]), np.array([[0, 1, 1], [1, 0, 0.5]])
    each = -(labels * np.log(p + 1e-3) + (1 - labels) * np.log(1 + 1e-3 - p))
    for weights in (np.array(2.0), np.array([[0.5, 0, 3]]), np.array([[1.0], [0]]), p):
        spread = np.broadcast_to(weights, p.shape)
        total = (each * spread).sum()
        results = [each * spread, total, total / spread.sum(), total / np.count_nonzero(spread)]
        for mode, result in enumerate(results):
            inputs = singles(p, weights, labels)
            case("log_loss", inputs, singles(result), floats=[1e-3], ints=[mode])
    case("log_loss", [p, np.int32([1]), labels], each.mean(), floats=[1e-3], ints=[3])
    for mode in (2, 3):
        case("log_loss", [p, np.zeros(3), labels], np.float64(0), floats=[1e-3], ints=[mode])
    refusal("log_loss", [p, p, labels], "the reduction is 4", floats=[1e-3], ints=[4])
    refusal("log_loss", [p, p.T, labels], "weights that broadcast", floats=[1e-3], ints=[0])
    refusal("log_loss", [p, p, labels.T], "labels of one shape", floats=[1e-3], ints=[0])


def generate() -> None:
    with np.errstate(all="ignore"):
        for group in (softmaxes, layers, batches, local_responses, losses):
            group()
