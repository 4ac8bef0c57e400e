"""Convolution, pooling and upsampling, from their definitions: one window and tap at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product

import numpy as np
from cases import case, refusal
from linear import Draws, Values

Index = tuple[int, ...]
GIVEN, SAME, CAUSAL = range(3)


@dataclass(frozen=True)
class Sliding:
    cells: Index
    kernel: Index
    strides: Index
    pads: Index
    dilations: Index
    mode: int = GIVEN

    def ints(self) -> list[int]:
        return [*self.kernel, *self.strides, *self.pads, *self.dilations, self.mode]

    def axes(self) -> Iterator[tuple[int, int]]:
        """The number of windows and the leading pad along each axis."""
        for n, k, s, p, d in zip(self.cells, self.kernel, self.strides, self.pads, self.dilations):
            extent, same = (k - 1) * d + 1, -(-n // s)
            if self.mode == GIVEN:
                yield int((n + 2 * p - extent) / s) + 1, p
            else:
                yield (
                    same,
                    int(((same - 1) * s + extent - n) / 2) if self.mode == SAME else extent - 1,
                )

    def windows(self) -> Index:
        return tuple(windows for windows, _ in self.axes())

    def visits(self) -> Iterator[tuple[Index, Index, Index]]:
        """Each window, tap and the cell inside the input that they meet on."""
        pads = np.array([pad for _, pad in self.axes()])
        for window, tap in product(np.ndindex(self.windows()), np.ndindex(self.kernel)):
            cell = np.multiply(window, self.strides) + np.multiply(tap, self.dilations) - pads
            if ((0 <= cell) & (cell < self.cells)).all():
                yield window, tap, tuple(cell)


ONE = [
    Sliding((6,), (3,), (1,), (0,), (1,)),
    Sliding((7,), (2,), (2,), (2,), (3,)),
    Sliding((6,), (3,), (2,), (9,), (1,), SAME),
    Sliding((6,), (3,), (2,), (0,), (2,), CAUSAL),
]
TWO = [
    Sliding((4, 5), (2, 3), (1, 1), (0, 0), (1, 1)),
    Sliding((4, 4), (2, 2), (2, 2), (0, 0), (1, 1)),
    Sliding((4, 5), (3, 2), (2, 1), (1, 1), (1, 2)),
    Sliding((3, 4), (2, 3), (1, 2), (5, 5), (1, 1), SAME),
    # A stride so long that the leading pad is negative.
    Sliding((5, 4), (1, 2), (5, 1), (0, 0), (1, 2), SAME),
    # A kernel that is mostly outside.
    Sliding((1, 2), (1, 9), (1, 4), (0, 8), (1, 1)),
    # A kernel that overhangs by less than a stride.
    Sliding((2, 3), (3, 2), (2, 1), (0, 0), (1, 1)),
]
THREE = [
    Sliding((3, 3, 3), (2, 2, 2), (1, 1, 1), (0, 0, 0), (1, 1, 1)),
    Sliding((3, 2, 4), (2, 1, 2), (2, 1, 1), (1, 0, 1), (1, 1, 2)),
    Sliding((2, 3, 3), (2, 2, 3), (1, 2, 2), (0, 0, 0), (1, 1, 1), SAME),
]

# Arrays here are `[spatial.., batch, channels]`, so that an index picks a matrix.


def arranged(array: Values, is_last: int) -> Values:
    return np.moveaxis(array, -2, 0) if is_last else np.moveaxis(array, (-2, -1), (0, 1))


def laid_out(weights: Values, layout: int) -> Values:
    return [weights, np.moveaxis(weights, (-1, -2), (0, 1)), np.moveaxis(weights, -1, 0)][layout]


def convolved(sliding: Sliding, x: Values, weights: Values) -> Values:
    y = np.zeros((*sliding.windows(), x.shape[-2], weights.shape[-1]), x.dtype)
    for window, tap, cell in sliding.visits():
        y[window] += x[cell] @ weights[tap]
    return y


def filtered(sliding: Sliding, x: Values, weights: Values) -> Values:
    y = np.zeros((*sliding.windows(), x.shape[-2], weights[0, 0].size), x.dtype)
    for window, tap, cell in sliding.visits():
        y[window] += (x[cell][:, :, None] * weights[tap]).reshape(y[window].shape)
    return y


def forms(slidings: list[Sliding]) -> Iterator[tuple[Sliding, int, int, str]]:
    """Each geometry in both formats, with the weight layouts and dtypes taken in turn."""
    dtypes = ("float32", "float32", "float64", "float32", "int32")
    for turn, (sliding, is_last) in zip(count(), product(slidings, (0, 1))):
        yield sliding, is_last, turn % 3, dtypes[turn % 5]


def dense(draw: Draws) -> None:
    for name, slidings in (("conv1d", ONE), ("conv2d", TWO), ("conv3dnew", THREE)):
        for sliding, is_last, layout, dtype in forms(slidings):
            x, weights = (
                draw(*sliding.cells, 2, 2, dtype=dtype),
                draw(*sliding.kernel, 2, 3, dtype=dtype),
            )
            biases = [draw(3, dtype=dtype)] * (layout != 1)
            y = convolved(sliding, x, weights) + sum(biases)
            inputs = [arranged(x, is_last), laid_out(weights, layout), *biases]
            case(name, inputs, arranged(y, is_last), ints=[*sliding.ints(), is_last, layout])

    sliding = TWO[0]
    x, weights, bias, ints = draw(4, 5, 1, 2), draw(2, 3, 2, 3), draw(3), sliding.ints()
    x, y = arranged(x, 0), arranged(convolved(sliding, x, weights), 0)
    case("conv2d", [x, weights], y, ints=[-1, 0, *ints[2:]])
    case("conv2d", [x.astype(np.float16), weights], y.astype(np.float16), ints=ints)
    case("conv2d", [x[:0], weights], y[:0], ints=ints)
    case("conv2d", [x[:, :0], weights[:, :, :0], bias], 0 * y + bias[:, None, None], ints=ints)
    refusal("conv2d", [x[0], weights], "rank 4", ints=ints)
    refusal("conv2d", [x, weights[0]], "weights of the input's rank", ints=ints)
    refusal("conv2d", [x[:, :1], weights], "the input's channels", ints=ints)
    refusal("conv2d", [x, weights, bias[1:]], "a bias", ints=ints)
    refusal("conv2d", [x[..., :2], weights], "room for the kernel", ints=ints)
    refusal("conv2d", [x, weights], "argument 8 is missing", ints=ints[:8])
    refusal("conv2d", [x, weights], "weight layout is 3", ints=[*ints, 0, 3])
    faults = [
        (0, 5, "size"),
        (2, 0, "stride"),
        (4, -1, "pad"),
        (7, 2**31, "dilation"),
        (8, 2, "mode"),
    ]
    for place, value, name in faults:
        wrong = [*ints[:place], value, *ints[place + 1 :]]
        refusal("conv2d", [x, weights], f"{name} is {value}", ints=wrong)


def depthwise(draw: Draws) -> None:
    for sliding, is_last, layout, dtype in forms(TWO):
        multiplier, ints = 1 + layout % 2, [*sliding.ints(), is_last, layout]
        x = draw(*sliding.cells, 2, 2, dtype=dtype)
        weights, bias = (
            draw(*sliding.kernel, 2, multiplier, dtype=dtype),
            draw(2 * multiplier, dtype=dtype),
        )
        inputs, y = [arranged(x, is_last), laid_out(weights, layout)], filtered(sliding, x, weights)
        biases = [bias] * is_last
        case("depthwise_conv2d", inputs + biases, arranged(y + sum(biases), is_last), ints=ints)
        if sliding in TWO[:3]:
            points, biases = (
                draw(1, 1, 2 * multiplier, 3, dtype=dtype),
                [draw(3, dtype=dtype)] * is_last,
            )
            mixed = arranged(y @ points[0, 0] + sum(biases), is_last)
            case("sconv2d", [*inputs, laid_out(points, layout), *biases], mixed, ints=ints)
    case("sconv2d", inputs, arranged(y, is_last), ints=ints)
    case("sconv2d", [*inputs, bias], arranged(y + bias, is_last), ints=ints)
    refusal("sconv2d", [*inputs, draw(3, 1, 1, 7)], "point weights", ints=ints)
    refusal("depthwise_conv2d", [*inputs, draw(7)], "a bias", ints=ints)


def transposed(draw: Draws) -> None:
    """The adjoint of a convolution whose windows cover its padded input exactly."""
    exact = [
        TWO[0],
        TWO[1],
        Sliding((5, 5), (3, 2), (2, 1), (1, 1), (1, 2)),
        Sliding((4, 6), (3, 2), (2, 3), (7, 7), (1, 1), SAME),
        Sliding((4, 2), (1, 3), (4, 1), (0, 0), (1, 2), SAME),
    ]
    for sliding, is_last, layout, dtype in forms(exact):
        x, weights = (
            draw(*sliding.windows(), 2, 3, dtype=dtype),
            draw(*sliding.kernel, 2, 3, dtype=dtype),
        )
        y, biases = np.zeros((*sliding.cells, 2, 2), dtype), [draw(2, dtype=dtype)] * is_last
        for window, tap, cell in sliding.visits():
            y[cell] += x[window] @ weights[tap].T
        inputs = [arranged(x, is_last), laid_out(weights, layout), *biases]
        ints = [*sliding.ints(), is_last, layout]
        case("deconv2d", inputs, arranged(y + sum(biases), is_last), ints=ints)
    refusal("deconv2d", [draw(1, 1, 1, 1)] * 2, "room", ints=[1, 1, 1, 1, 1, 1, 1, 1, 0])


def pooled(sliding: Sliding, x: Values) -> tuple[Values, Values, Values]:
    """The maxima, sums and counts of the windows."""
    dims = (*sliding.windows(), *x.shape[-2:])
    largest, sums, counts = np.full(dims, -np.inf), np.zeros(dims), np.zeros(dims)
    for window, _, cell in sliding.visits():
        largest[window] = np.maximum(largest[window], x[cell])
        sums[window] += x[cell]
        counts[window] += 1
    return largest, sums, counts


def pooling(draw: Draws) -> None:
    names = [("maxpool2d", "avgpool2d"), ("maxpool", "avgpool"), ("MaxPool", "AvgPool")]
    for sliding, is_last, turn, dtype in forms(TWO + THREE):
        maximum, mean = names[turn] if sliding in TWO else ("maxpool3dnew", "avgpool3dnew")
        x = draw(*sliding.cells, 1 + is_last, 2, dtype=dtype)
        largest, sums, counts = pooled(sliding, x)
        whole = np.prod(sliding.kernel)
        for name, divisor, y in (
            (maximum, 5, largest),
            (mean, 0, sums / counts),
            (mean, 1, sums / whole),
        ):
            ints = [*sliding.ints(), divisor, is_last]
            case(name, [arranged(x, is_last)], arranged(y.astype(dtype), is_last), ints=ints)

    wide, ints = draw(4, 4, 1, 13), [*TWO[1].ints(), 0, 1]
    wide[0, 0, 0, ::3], wide[3, 3, 0, ::4] = np.nan, np.nan
    case(
        "maxpool2d",
        [arranged(wide, 1)],
        arranged(pooled(TWO[1], wide)[0], 1).astype(np.float32),
        ints=ints,
    )
    x, outside = np.full((1, 1, 1, 1), -3, np.float32), [1, 1, 1, 1, 0, 1, 1, 1, 0]
    case("maxpool2d", [x], np.array([[[[-np.inf, -3, -np.inf]]]], np.float32), ints=outside)
    case("maxpool2d", [x.astype(np.int8)], np.array([[[[-128, -3, -128]]]], np.int8), ints=outside)
    case("avgpool2d", [x], np.array([[[[0, -3, 0]]]], np.float32), ints=outside)
    case("maxpool2d", [x], x, ints=[2**31 - 1, 2**31 - 1, 1, 1, 0, 0, 1, 1, SAME])
    case("avgpool2d", [x[:, :, :0]], x[:, :, :0], ints=[2, 2, 1, 1, 0, 0, 1, 1, SAME])
    refusal("maxpool2d", [x], "kernel size is 0", ints=[0, *outside[1:]])
    refusal("avgpool2d", [x], "divisor is 2", ints=[*outside, 2])
    refusal("maxpool3dnew", [x], "rank 5", ints=THREE[0].ints())


def upsampling(draw: Draws) -> None:
    for dtype, flags in (("float32", []), ("int8", [0]), ("float64", [1]), ("bool", [1])):
        x, is_last = draw(2, 3, 2, 2, dtype=dtype), flags != [1]
        y = arranged(x.repeat(2, 0).repeat(3, 1), is_last)
        case("upsampling2d", [arranged(x, is_last)], y, ints=[2, 3, *flags])
    case("upsampling2d", [x], x, ints=[1, 1])
    refusal("upsampling2d", [x], "factor is 0", ints=[0, 1])
    refusal("upsampling2d", [x[0]], "rank 4", ints=[2, 2])


def generate() -> None:
    for seed, part in enumerate((dense, depthwise, transposed, pooling, upsampling)):
        part(Draws(seed))
