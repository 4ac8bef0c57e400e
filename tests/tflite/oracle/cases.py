"""Small models that between them use every op that is imported, each with many settings.

Each function below adds one family of ops to a `Case`, and is called for int8 and for float32.
`size` is 0 for the model that is stored, and 1 for a copy whose open axes are longer: TensorFlow
Lite Micro cannot resize, so the copy gives the results for the second run.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from builder import NONE, RELU, RELU6, RELU_N1_TO_1, SAME, TANH, VALID, Builder, Value


class Case(Builder):
    """A model whose weights and scales are drawn at random."""

    def __init__(self, dtype: str, seed: Sequence[int], size: int) -> None:
        super().__init__()
        self.dtype, self.size = np.dtype(dtype), size
        self.int8 = dtype == "int8"
        self.random = np.random.default_rng(seed)

    def real(self, shape: Sequence[int], reach: float) -> Value:
        """A value whose levels, if it has any, span about `-reach..reach`."""
        if not self.int8:
            return self.value(shape, self.dtype)
        scale = np.float32(reach / 128 * self.random.uniform(0.7, 1.4))
        return self.value(shape, self.dtype, scale, self.random.integers(-40, 40))

    def like(self, x: Value, shape: Sequence[int]) -> Value:
        return self.value(shape, x.dtype, x.scale, x.zero_point)

    def feed(self, shape: Sequence[int], open_axes: Sequence[int] = (), reach: float = 3) -> Value:
        dims = [dim + self.size * (axis + 1) * (axis in open_axes) for axis, dim in enumerate(shape)]
        return self.input(self.real(dims, reach), f"x{len(self.inputs)}", open_axes)

    def weights(self, shape: Sequence[int], depth: int, axis: int | None = None) -> Value:
        """Weights that keep a sum of `depth` terms at about the size of one."""
        levels = self.random.integers(-127, 128, shape)
        scale = 1.7 / 127 / np.sqrt(depth)
        if not self.int8:
            return self.constant((levels * scale).astype(np.float32))
        scales = scale * self.random.uniform(0.5, 1.5, () if axis is None else shape[axis])
        return self.constant(levels.astype(np.int8), np.float32(scales), axis=axis or 0)

    def bias(self, count: int, x: Value, weights: Value) -> Value:
        values = self.random.uniform(-1, 1, count)
        if not self.int8:
            return self.constant(values.astype(np.float32))
        scale = np.float32(x.scale * weights.scale)
        return self.constant((values / scale).astype(np.int32), scale)

    def check(
        self,
        name: str,
        inputs: Sequence[Value | None],
        outputs: Value | Sequence[Value],
        table: str | None = None,
        **options: Any,
    ) -> Value:
        """Adds an op whose results are the model's."""
        results = [outputs] if isinstance(outputs, Value) else outputs
        for result in results:
            self.output(result, f"{name.lower()}_{len(self.graph.outputs)}")
        return self.op(name, inputs, results, table, **options)


def windows(x: Value, taps: Sequence[int], strides: Sequence[int], padding: int) -> list[int]:
    """The batch, height and width of a sliding op's result. `taps` counts dilation."""
    axes = zip(x.shape[1:3], taps, strides)
    return [x.shape[0]] + [-(-(n - (t - 1) * (padding == VALID)) // s) for n, t, s in axes]


def sliding(strides: Sequence[int], padding: int, activation: int) -> dict[str, int]:
    return dict(
        padding=padding, strideH=strides[0], strideW=strides[1], fusedActivationFunction=activation
    )


def convolutions(case: Case) -> None:
    x = case.feed([1, 7, 6, 6], [0, 1, 2] if case.int8 else [1])
    for count, taps, strides, dilations, padding, activation, groups, axis, reach in [
        (8, (3, 3), (1, 1), (1, 1), SAME, NONE, 1, 0, 4),
        (5, (1, 1), (1, 1), (1, 1), VALID, RELU, 1, 0, 4),
        (4, (1, 1), (2, 3), (1, 1), SAME, NONE, 1, None, 4),
        (3, (4, 2), (2, 2), (1, 1), SAME, RELU6, 1, 0, 9),
        (2, (2, 3), (1, 1), (3, 2), SAME, RELU_N1_TO_1, 1, 0, 3),
        (1, (3, 2), (2, 1), (2, 3), VALID, NONE, 1, None, 4),
        (6, (2, 2), (1, 2), (1, 1), SAME, NONE, 2, 0, 4),
        (2, (9, 1), (3, 1), (1, 1), SAME, NONE, 1, 0, 4),
        # The factor from sums to results is above 1 here.
        (2, (1, 1), (1, 1), (1, 1), SAME, NONE, 1, 0, 0.01),
    ]:
        shape = [count, *taps, x.shape[3] // groups]
        weights = case.weights(shape, int(np.prod(shape[1:])), axis)
        spans = [(tap - 1) * dilation + 1 for tap, dilation in zip(taps, dilations)]
        y = case.real([*windows(x, spans, strides, padding), count], reach)
        options = sliding(strides, padding, activation)
        options |= dict(dilationHFactor=dilations[0], dilationWFactor=dilations[1])
        case.check("CONV_2D", [x, weights, case.bias(count, x, weights)], y, "Conv2D", **options)


def depthwise(case: Case) -> None:
    x, grey = case.feed([1, 6, 7, 9], [0, 1, 2] if case.int8 else [2]), case.feed([1, 6, 5, 1])
    for x, multiplier, taps, strides, dilations, padding, activation, axis in [
        (x, 1, (3, 3), (1, 1), (1, 1), SAME, RELU, 3),
        (x, 1, (3, 3), (2, 2), (1, 1), SAME, NONE, None),
        (x, 1, (5, 1), (1, 1), (1, 1), VALID, RELU6, 3),
        (x, 1, (2, 2), (1, 2), (2, 3), SAME, RELU_N1_TO_1, 3),
        (x, 3, (2, 3), (2, 1), (1, 2), VALID, NONE, 3),
        (grey, 8, (4, 3), (2, 2), (1, 1), SAME, RELU, 3),
    ]:
        count = x.shape[3] * multiplier
        weights = case.weights([1, *taps, count], taps[0] * taps[1], axis)
        spans = [(tap - 1) * dilation + 1 for tap, dilation in zip(taps, dilations)]
        y = case.real([*windows(x, spans, strides, padding), count], 7)
        options = sliding(strides, padding, activation) | dict(depthMultiplier=multiplier)
        options |= dict(dilationHFactor=dilations[0], dilationWFactor=dilations[1])
        inputs = [x, weights, case.bias(count, x, weights)]
        case.check("DEPTHWISE_CONV_2D", inputs, y, "DepthwiseConv2D", **options)


def transposed(case: Case) -> None:
    x = case.feed([1, 3, 4, 3])
    for count, taps, strides, padding, size, activation, has_bias in [
        (4, (3, 3), (2, 2), SAME, (6, 8), NONE, True),
        (3, (3, 3), (2, 2), SAME, (5, 7), NONE, False),
        (2, (2, 3), (2, 1), VALID, (6, 6), RELU, True),
        (2, (3, 3), (2, 2), VALID, (8, 10), NONE, True),
        (1, (2, 1), (3, 2), SAME, (9, 8), RELU6, True),
        (2, (4, 4), (1, 1), SAME, (3, 4), NONE, False),
    ]:
        weights = case.weights([count, *taps, 3], 6, 0)
        y = case.real([1, *size, count], 5)
        inputs = [case.constant(y.shape), weights, x] + [case.bias(count, x, weights)] * has_bias
        options = sliding(strides, padding, activation)
        case.check("TRANSPOSE_CONV", inputs, y, "TransposeConv", **options)


def pools(case: Case) -> None:
    x = case.feed([1, 7, 6, 3], [0, 1, 2], 8)
    for name in ["AVERAGE_POOL_2D", "MAX_POOL_2D"]:
        for taps, strides, padding, activation in [
            ((2, 2), (2, 2), VALID, NONE),
            ((3, 3), (1, 1), SAME, RELU),
            ((4, 3), (3, 2), SAME, RELU6),
            ((1, 2), (4, 3), SAME, NONE),
            ((7, 6), (7, 6), VALID, RELU_N1_TO_1),
        ]:
            y = case.like(x, [*windows(x, taps, strides, padding), 3])
            options = sliding(strides, padding, activation)
            case.check(name, [x], y, "Pool2D", filterHeight=taps[0], filterWidth=taps[1], **options)


def products(case: Case) -> None:
    x = case.feed([2, 2, 11], [0])
    for count, depth, keep, activation, axis, has_bias in [
        (7, 11, False, NONE, None, True),
        (38, 22, False, RELU, None, True),
        (4, 11, True, RELU6, 0, True),
        (1, 22, False, NONE, None, False),
    ]:
        weights = case.weights([count, depth], depth, axis)
        rows = x.shape[:-1] if keep else [np.prod(x.shape) // depth]
        inputs = [x, weights, case.bias(count, x, weights) if has_bias else None]
        options = dict(fusedActivationFunction=activation, keepNumDims=keep)
        case.check("FULLY_CONNECTED", inputs, case.real([*rows, count], 7), "FullyConnected", **options)
    fed = case.feed([3, 11])
    case.check("FULLY_CONNECTED", [x, fed, None], case.real([2 * x.shape[0], 3], 20), "FullyConnected")

    left, right = case.feed([2, 1, 3, 4]), case.feed([3, 4, 3])
    for a, b, adjoints, shape in [
        (left, right, (False, False), [2, 3, 3, 3]),
        (left, right, (True, True), [2, 3, 4, 4]),
        (right, fed, (False, False), [3, 4, 11]),
        (x, fed, (False, True), [*x.shape[:2], 3]),
        (x, case.weights([11, 5], 11), (False, False), [*x.shape[:2], 5]),
        (left, case.weights([2, 1, 3, 2], 3), (True, False), [2, 1, 4, 2]),
    ]:
        options = dict(adjX=adjoints[0], adjY=adjoints[1])
        case.check("BATCH_MATMUL", [a, b], case.real(shape, 12), "BatchMatMul", **options)


def arithmetic(case: Case) -> None:
    x, same = case.feed([2, 3, 4, 5], [0]), case.feed([2, 3, 4, 5], [0], 5)
    column, stored = case.feed([3, 1, 1], reach=1), case.weights([5], 1)
    for name in ["Add", "Sub", "Mul"]:
        for a, b, activation in [(x, same, NONE), (column, x, RELU), (x, stored, RELU_N1_TO_1)]:
            y = case.real(x.shape, 6)
            case.check(name.upper(), [a, b], y, name, fusedActivationFunction=activation)
    other = case.input(case.like(x, [4, 1]), "other")
    for name in ["MINIMUM", "MAXIMUM"]:
        case.check(name, [x, other], case.like(x, x.shape))


def activations(case: Case) -> None:
    for reach in [0.4, 3, 20]:
        # For int8 there is an element of every level.
        x = case.feed([8 if case.int8 else 1, 32], [0], reach)
        share = case.value(x.shape, "int8", 1 / 256, -128) if case.int8 else case.like(x, x.shape)
        case.check("LOGISTIC", [x], share)
        case.check("SOFTMAX", [x], case.like(share, x.shape), "Softmax", beta=1 if reach > 1 else 2.5)
        signed = case.value(x.shape, "int8", 1 / 128, 0) if case.int8 else case.like(x, x.shape)
        case.check("TANH", [x], signed)
        case.check("RELU", [x], case.real(x.shape, reach))
        case.check("RELU6", [x], case.real(x.shape, reach))
        case.check("LEAKY_RELU", [x], case.real(x.shape, reach), "LeakyRelu", alpha=0.2)
        case.check("HARD_SWISH", [x], case.real(x.shape, reach))


def conversions(case: Case) -> None:
    x, floats = case.feed([8, 32], [0]), case.input(case.value([200], "float32"), "floats")
    case.check("QUANTIZE", [floats], case.real(floats.shape, 2))
    case.check("QUANTIZE", [x], case.real(x.shape, 5))
    case.check("QUANTIZE", [x], case.real(x.shape, 1))
    unsigned = case.check("QUANTIZE", [x], case.value(x.shape, "uint8", 0.02, 140))
    case.check("QUANTIZE", [unsigned], case.real(x.shape, 2))
    case.check("DEQUANTIZE", [x], case.value(x.shape, "float32"))
    case.check("SOFTMAX", [x], case.value(x.shape, "int16", 2**-16, -32768), "Softmax", beta=1)


def reductions(case: Case) -> None:
    x = case.feed([1, 3, 4, 5], [0, 1])
    for axes, keep in [([1, 2], True), ([1, 2], False), ([-1], False), ([0, 2], True), ([3, 1, 1], False)]:
        shape = np.zeros(x.shape).sum(tuple({axis % 4 for axis in axes}), keepdims=keep).shape
        mean = case.real(shape, 2) if keep else case.like(x, shape)
        extremes = [(name, case.like(x, shape)) for name in ("REDUCE_MAX", "REDUCE_MIN")]
        for name, y in [("MEAN", mean), ("SUM", case.real(shape, 15)), *extremes]:
            case.check(name, [x, case.constant(axes)], y, "Reducer", keepDims=keep)
    for name, table, axis in [("ARG_MAX", "ArgMax", 1), ("ARG_MAX", "ArgMax", 3), ("ARG_MIN", "ArgMin", -2)]:
        y = case.value(np.delete(x.shape, axis), "int32")
        case.check(name, [x, case.constant(axis)], y, table, outputType=2)


def layout(case: Case) -> None:
    x = case.feed([2, 4, 1, 6], [0])
    like = np.zeros(x.shape)

    def check(name: str, inputs: Sequence[Any], result: Any, table: str | None = None, **options: Any) -> None:
        values = [it if isinstance(it, Value) else case.constant(it) for it in inputs]
        results = result if isinstance(result, list) else [result]
        case.check(name, values, [case.like(x, it.shape) for it in results], table, **options)

    check("RESHAPE", [x, [-1, 8]], like.reshape(-1, 8))
    check("RESHAPE", [x], like.reshape(3, -1), "Reshape", newShape=[3, -1])
    check("SQUEEZE", [x], like[:, :, 0], "Squeeze", squeezeDims=[-2])
    check("SQUEEZE", [x], like[:, :, 0], "Squeeze", squeezeDims=[])
    check("EXPAND_DIMS", [x, -1], like[..., None])
    check("TRANSPOSE", [x, [3, 0, 2, 1]], like.transpose(3, 0, 2, 1))
    pads = [[0, 0], [1, 2], [2, 0], [0, 1]]
    check("PAD", [x, pads], np.pad(like, pads))
    fill = case.constant(np.array([7], case.dtype), x.scale, x.zero_point)
    check("PADV2", [x, pads, fill], np.pad(like, pads))
    check("CONCATENATION", [x, x, x], np.tile(like, [1, 3, 1, 1]), "Concatenation", axis=-3)
    check("SPLIT", [3, x], np.split(like, 3, 3), "Split", numSplits=3)
    check("SPLIT_V", [x, [1, -1, 2], 3], np.split(like, [1, 4], 3), "SplitV", numSplits=3)
    check("SLICE", [x, [1, 1, 0, 2], [-1, 2, 1, -1]], like[1:, 1:3, :, 2:])
    for begin, end, steps, masks, result in [
        ([0, 1, 0, -5], [0, 9, 1, -1], [1, 2, 1, 3], dict(beginMask=1, endMask=1), like[:, 1::2, :, -5:-1:3]),
        ([0, 3, 0, 0], [0, 0, 0, 0], [-1, -2, 1, -1], dict(beginMask=13, endMask=13), like[:, 3:0:-2]),
        ([-1, 0, 0, 2], [0, 3, 1, 3], [1, 1, 1, 1], dict(shrinkAxisMask=9), like[-1, :3, :, 2]),
    ]:
        check("STRIDED_SLICE", [x, begin, end, steps], result, "StridedSlice", **masks)
    check("GATHER", [x, [[5, 0], [2, 2]]], like[..., [[5, 0], [2, 2]]], "Gather", axis=-1)
    check("GATHER", [x, 1], like[:, 1], "Gather", axis=1)
    check("PACK", [x, x], np.stack([like, like], 2), "Pack", valuesCount=2, axis=2)
    check("UNPACK", [x], [like[:, 0]] * 4, "Unpack", num=4, axis=1)

    # The converter flattens a batch of unknown size like this.
    dims = case.check("SHAPE", [x], case.value([4], "int32"), "Shape", outType=2)
    bounds = [case.constant([it]) for it in (0, 1, 1)]
    batch = case.op("STRIDED_SLICE", [dims, *bounds], [case.value([], "int32")], "StridedSlice", shrinkAxisMask=1)
    rows = case.op("MUL", [batch, case.constant(2)], [case.value([], "int32")], "Mul")
    target = case.op("PACK", [rows, case.constant(12)], [case.value([2], "int32")], "Pack", valuesCount=2)
    check("RESHAPE", [x, target], like.reshape(-1, 12))


def gathers(case: Case) -> None:
    table = case.feed([2, 3, 4, 2])
    indices = case.input(case.value([2, 3], "int32"), "indices")
    for axis, batch, shape in [(1, 0, [2, 2, 3, 4, 2]), (1, 1, [2, 3, 4, 2]), (2, 1, [2, 3, 3, 2])]:
        case.check("GATHER", [table, indices], case.like(table, shape), "Gather", axis=axis, batchDims=batch)


def resizes(case: Case) -> None:
    x = case.feed([1, 4, 5, 2], [0, 1])
    for name, table in [("BILINEAR", "Bilinear"), ("NEAREST_NEIGHBOR", "NearestNeighbor")]:
        for size in [(8, 10), (7, 3), (1, 11)]:
            for corners, centres in [(False, False), (True, False), (False, True)]:
                y = case.like(x, [x.shape[0], *size, 2])
                options = dict(alignCorners=corners, halfPixelCenters=centres)
                case.check(f"RESIZE_{name}", [x, case.constant(size)], y, f"Resize{table}", **options)


def lstm(case: Case) -> None:
    x = case.feed([2, 5, 7])
    for units, time_major, clip, cell_scale in [(6, False, 10, 2**-11), (3, True, 0, 2**-13), (4, False, 0.5, 2**-15)]:
        state = [x.shape[time_major], units]
        forward = [case.weights([units, 7], 7) for _ in range(4)]
        recurrent = [case.weights([units, units], units) for _ in range(4)]
        biases = [case.bias(units, x, weights) for weights in forward]
        hidden = case.state(case.real(state, 1))
        cell = case.value(state, "int16", cell_scale) if case.int8 else case.value(state, "float32")
        inputs = [x, *forward, *recurrent, *[None] * 3, *biases, None, None, hidden, case.state(cell), *[None] * 4]
        options = dict(fusedActivationFunction=TANH, cellClip=clip, timeMajor=time_major)
        y = case.like(hidden, [*x.shape[:2], units])
        case.check("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, y, "UnidirectionalSequenceLSTM", **options)


def residuals(case: Case) -> None:
    """Sums of a convolution and a term that is used later, is its input, or is needed no more."""

    def conv(x: Value, taps: int) -> Value:
        weights = case.weights([5, taps, taps, 5], 5 * taps * taps, 0)
        inputs, options = [x, weights, case.bias(5, x, weights)], sliding((1, 1), SAME, NONE)
        return case.op("CONV_2D", inputs, [case.real(x.shape, 5)], "Conv2D", **options)

    def add(a: Value, b: Value, activation: int = NONE) -> Value:
        return case.op("ADD", [a, b], [case.real(a.shape, 7)], "Add", fusedActivationFunction=activation)

    x = case.feed([1, 5, 4, 5], [0, 1])
    y = add(conv(conv(x, 1), 3), x)
    y = add(y, conv(y, 1), RELU)
    y = add(y, conv(conv(y, 3), 1))
    y = add(conv(conv(y, 1), 2), y, RELU6)
    case.output(add(conv(y, 1), x), "y")


def ties(case: Case) -> None:
    """Factors that are a decimal but for rounding, so that many results are all but halves.

    Which way those go shows whether the scales were multiplied in 32 bits or in 64.
    """
    x = case.feed([1, 1, 64, 1])

    def one(shape: Sequence[int], axis: int | None = None) -> Value:
        scale = np.float32(case.random.uniform(0.5, 1.5, () if axis is None else shape[axis]))
        return case.constant(np.ones(shape, np.int8), scale, axis=axis or 0)

    def result(scale: Any = 1, shape: Sequence[int] = x.shape) -> Value:
        return case.value(shape, "int8", np.float32(float(x.scale) * float(np.ravel(scale)[0]) / factor))

    def layer(name: str, weights: Value, shape: Sequence[int], table: str, **options: Any) -> None:
        inputs = [x, weights] + [case.bias(weights.shape[0], x, weights)] * (name != "BATCH_MATMUL")
        if name == "TRANSPOSE_CONV":
            inputs[:2] = [case.constant(shape), weights, x]
        case.check(name, inputs, result(weights.scale, shape), table, **options)

    for factor in [0.7, 0.9]:
        for name, table in [("CONV_2D", "Conv2D"), ("DEPTHWISE_CONV_2D", "DepthwiseConv2D"), ("TRANSPOSE_CONV", "TransposeConv")]:
            options = sliding((1, 1), VALID, NONE) | (dict(depthMultiplier=1) if "DEPTH" in name else {})
            layer(name, one([1] * 4), x.shape, table, **options)
        layer("FULLY_CONNECTED", one([1, 1]), [64, 1], "FullyConnected")
        layer("FULLY_CONNECTED", one([2, 1], 0), [64, 2], "FullyConnected")
        layer("BATCH_MATMUL", one([1, 1]), x.shape, "BatchMatMul")
        other = one([1])
        case.check("MUL", [x, other], result(other.scale), "Mul")
        nothing = case.constant(np.zeros(1, np.int8), np.float32(x.scale * case.random.uniform(0.5, 2)))
        case.check("ADD", [x, nothing], result(), "Add")
        case.check("SUB", [nothing, x], result(), "Sub")
        for name in ["MEAN", "SUM"]:
            case.check(name, [x, case.constant([3])], result(), "Reducer", keepDims=True)
        for name in ["RELU", "QUANTIZE"]:
            case.check(name, [x], result())
        case.check("LEAKY_RELU", [x], result(), "LeakyRelu", alpha=0.2)
        case.check("LEAKY_RELU", [x], result(np.float32(0.9)), "LeakyRelu", alpha=0.9)

    # The floats are multiples of 1/64, and the bound of a RELU6 is between two levels.
    floats = case.input(case.value([64], "float32"), "floats")
    for factor in [0.1, 0.3, 0.7]:
        case.check("QUANTIZE", [floats], case.value(floats.shape, "int8", np.float32(1 / 64 / factor)))
        bounded = np.float32(6 / (case.random.integers(8, 40) + 0.5))
        y = case.value(x.shape, "int8", bounded)
        case.check("MUL", [x, case.constant(np.array([99], np.int8), 1.0)], y, "Mul", fusedActivationFunction=RELU6)
        case.check("RELU6", [case.input(case.like(y, [64]), f"x{len(case.inputs)}")], case.like(y, [64]))

    # HARD_SWISH keeps 16 bits of its factor, and here the 17th is all but a half.
    x = case.input(case.value([256], "int8", np.float32(0.026774688), 15), "levels")
    case.check("HARD_SWISH", [x], case.value(x.shape, "int8", np.float32(0.0212357), 39))


def unsupported() -> Builder:
    """A model with one of each thing that is refused."""
    model = Builder()
    x = model.input(model.value([1, 4], "float32"), "x")
    model.op("Whiten\x1b[2J", [x], [model.value([1, 4], "float32")])
    model.op("L2_NORMALIZATION", [x], [model.value([1, 4], "float32")])
    hybrid = model.constant(np.ones([2, 4], np.int8), 0.1)
    model.op("FULLY_CONNECTED", [x, hybrid, None], [model.value([1, 2], "float32")])
    sparse = model.constant(np.ones([2, 4], np.float32))
    model.make_sparse(sparse)
    model.op("FULLY_CONNECTED", [x, sparse, None], [model.value([1, 2], "float32")])
    for dtype in ["uint8", "int16"]:
        levels = model.input(model.value([1, 4], dtype, 0.1), dtype)
        model.op("ADD", [levels, levels], [model.value([1, 4], dtype, 0.2)])
    model.output(model.op("TANH", [x], [model.value([1, 4], "float32")]), "y")
    return model


FAMILIES: list[Callable[[Case], None]] = [
    convolutions, depthwise, transposed, pools, products, arithmetic, activations, conversions,
    reductions, layout, gathers, resizes, lstm, residuals, ties,
]
