"""The kinds of random case. Each adds its nodes to a `Case`, and the last one gives the results."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

Dims = Sequence[int]


class Case:
    def __init__(self, rng: np.random.Generator, opset: int, stem: str) -> None:
        self.rng, self.opset, self.stem, self.allows_empty = rng, opset, stem, False
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: dict[str, np.ndarray] = {}

    def pick(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def between(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most + 1))

    def ints(self, count: int, least: int, most: int) -> list[int]:
        return [self.between(least, most) for _ in range(count)]

    def dims(self, least_rank: int = 1, most_rank: int = 4) -> list[int]:
        return self.ints(self.between(least_rank, most_rank), 1, 4)

    def axes(self, rank: int) -> list[int]:
        """Some distinct axes in any order, of which some count from the end."""
        return [
            int(it) - self.pick(0, rank)
            for it in self.rng.permutation(rank)[: self.between(1, rank)]
        ]

    def values(self, dims: Dims, dtype: type = np.float32) -> np.ndarray:
        if np.issubdtype(dtype, np.floating):
            return np.asarray(self.rng.integers(-64, 65, dims) / 32, dtype)
        return np.asarray(
            self.rng.integers(-9 if np.issubdtype(dtype, np.signedinteger) else 0, 10, dims), dtype
        )

    def fed(self, array: np.ndarray) -> str:
        self.inputs[name := f"{self.stem}x{len(self.inputs)}"] = array
        return name

    def input(self, dims: Dims, dtype: type = np.float32) -> str:
        return self.fed(self.values(dims, dtype))

    def constant(self, value: Any, dtype: type | None = None) -> str:
        self.constants.append(
            numpy_helper.from_array(
                np.asarray(value, dtype), name := f"{self.stem}c{len(self.constants)}"
            )
        )
        return name

    def real(self, value: Any) -> str:
        return self.constant(value, np.float32)

    def weights(self, *dims: int) -> str:
        return self.constant(self.values(dims))

    def node(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> str:
        names = [f"{self.stem}y{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names[0]

    def with_list(
        self, operator: str, x: str, name: str, since: int, entries: Dims | None, **attributes: Any
    ) -> str:
        """A node whose list is an attribute before an opset, and an input from then on."""
        if entries is None or self.opset < since:
            return self.node(operator, x, **{name: entries}, **attributes)
        return self.node(operator, x, self.constant(entries, np.int64), **attributes)


KINDS: dict[str, Callable[[Case], object]] = {}


def kind(draw: Callable[[Case], object]) -> None:
    KINDS[draw.__name__] = draw


def window(c: Case, rank: int, may_dilate: bool = True) -> dict[str, Any]:
    taps = c.ints(rank, 1, 3)
    attributes = {"kernel_shape": taps, "strides": c.ints(rank, 1, 3)}
    if c.pick(True, False, False):
        # onnxruntime mishandles dilations with these, and windows that need less than the input.
        return attributes | {
            "auto_pad": c.pick("SAME_UPPER", "SAME_LOWER", "VALID"),
            "strides": [c.between(1, it) for it in taps],
        }
    return attributes | {
        "pads": [c.between(0, it - 1) for it in taps * 2],
        "dilations": c.ints(rank, 1, 2) if may_dilate else None,
    }


@kind
def conv(c: Case) -> None:
    rank, groups, width, each = c.between(1, 3), c.between(1, 3), c.between(1, 2), c.between(1, 2)
    attributes = window(c, rank)
    x = c.input([c.between(1, 2), groups * width, *c.ints(rank, 3, 8 - rank)])
    bias = c.pick([], [c.weights(groups * each)])
    c.node(
        "Conv",
        x,
        c.weights(groups * each, width, *attributes["kernel_shape"]),
        *bias,
        group=groups,
        **attributes,
    )


@kind
def transposed(c: Case) -> None:
    rank, groups, width, each = c.between(1, 2), c.between(1, 2), c.between(1, 2), c.between(1, 2)
    attributes, sizes = window(c, rank), c.ints(rank, 2, 4)
    if "pads" in attributes and c.pick(True, False, False):
        del attributes["pads"], attributes["dilations"]
        spans = zip(sizes, attributes["strides"], attributes["kernel_shape"])
        attributes["output_shape"] = [
            (size - 1) * stride + taps - c.between(0, taps - 1) for size, stride, taps in spans
        ]
    elif "pads" in attributes:
        attributes["output_padding"] = [c.between(0, it - 1) for it in attributes["strides"]]
    x, weights = (
        c.input([c.between(1, 2), groups * width, *sizes]),
        c.weights(groups * width, each, *attributes["kernel_shape"]),
    )
    c.node(
        "ConvTranspose",
        x,
        weights,
        *c.pick([], [c.weights(groups * each)]),
        group=groups,
        **attributes,
    )


def pool(c: Case, operator: str, may_dilate: bool, **own: Any) -> None:
    rank = c.between(1, 3)
    attributes = window(c, rank, may_dilate)
    x = c.input([c.between(1, 2), c.between(1, 2), *c.ints(rank, 5, 9 - rank)])
    c.node(
        operator, x, ceil_mode=c.between(0, 1) if "pads" in attributes else 0, **attributes, **own
    )


KINDS["max_pool"] = lambda c: pool(
    c, "MaxPool", True, outputs=c.between(1, 2), storage_order=c.between(0, 1)
)
KINDS["average_pool"] = lambda c: pool(
    c, "AveragePool", c.opset >= 19, count_include_pad=c.between(0, 1)
)
KINDS["global_pool"] = lambda c: c.node(
    c.pick("GlobalAveragePool", "GlobalMaxPool"), c.input(c.dims(3, 5))
)


@kind
def resize(c: Case) -> None:
    dims, mode = (
        [c.between(1, 2), c.between(1, 2), *c.ints(2, 2, 7)],
        c.pick("nearest", "nearest", "linear", "cubic"),
    )
    mappings = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"] + [
        "half_pixel_symmetric"
    ] * (c.opset >= 19)
    attributes = {"mode": mode, "coordinate_transformation_mode": c.pick(*mappings)}
    attributes["nearest_mode"] = c.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    if mode == "cubic":
        attributes |= {"cubic_coeff_a": c.pick(-0.5, -0.75), "exclude_outside": c.between(0, 1)}
    nothing = c.real([]) if c.opset < 13 else ""
    if c.pick(True, False):
        target = [c.real([1, 1, c.pick(0.5, 0.7, 1.5, 2, 3), c.pick(0.6, 1, 2, 2.5)])]
    else:
        # Only with these is onnxruntime's scale exact, and so its pick at a position on a cell.
        dims[2:] = [c.pick(2, 4, 8) for _ in range(2)] if mode == "nearest" else dims[2:]
        target = [nothing, c.constant(dims[:2] + c.ints(2, 1, 11))]
    c.node("Resize", c.input(dims), nothing, *target, **attributes)


@kind
def recurrent(c: Case) -> None:
    (operator, gates, states), direction = (
        c.pick(("LSTM", 4, 2), ("GRU", 3, 1)),
        c.pick("forward", "reverse", "bidirectional"),
    )
    (time, batch, features, units), passes = c.ints(4, 1, 3), 1 + (direction == "bidirectional")
    attributes = {"hidden_size": units, "direction": direction, "clip": c.pick(None, None, 1.5)}
    if operator == "GRU":
        attributes["linear_before_reset"] = c.between(0, 1)
    if c.pick(True, False, False):
        names = ["HardSigmoid", "Softsign", "Tanh"][: states + 1] * passes
        attributes |= {
            "activations": names,
            "activation_alpha": [0.3] * passes,
            "activation_beta": [0.4] * passes,
        }
    inputs = [
        c.input([time, batch, features]),
        c.weights(passes, gates * units, features),
        c.weights(passes, gates * units, units),
    ]
    inputs += [c.pick("", c.weights(passes, 2 * gates * units))]
    inputs += [c.fed(np.int32(c.ints(batch, 1, time))) if c.pick(True, False) else ""]
    inputs += [
        c.input([passes, batch, units]) if c.pick(True, False) else "" for _ in range(states)
    ]
    inputs += [c.pick("", c.weights(passes, 3 * units))] * (operator == "LSTM")
    c.node(operator, *inputs, outputs=states + 1, **attributes)


@kind
def reduce(c: Case) -> None:
    name = c.pick("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp")
    dims, dtype = (
        c.dims(1, 3),
        c.pick(
            np.float32, np.float64, np.int32 if name in ("Sum", "Mean", "Max", "L1") else np.float32
        ),
    )
    axes = c.pick(None, c.axes(len(dims)), c.axes(len(dims)))
    c.with_list(
        f"Reduce{name}",
        c.input(dims, dtype),
        "axes",
        13 if name == "Sum" else 18,
        axes,
        keepdims=c.between(0, 1),
    )


@kind
def along_axis(c: Case) -> None:
    dims = c.dims()
    x, axis = c.input(dims), c.axes(len(dims))[0]
    c.pick(
        lambda: c.node(c.pick("Softmax", "LogSoftmax", "Flatten"), x, axis=axis),
        lambda: c.node(
            c.pick("ArgMax", "ArgMin"),
            x,
            axis=axis,
            keepdims=c.between(0, 1),
            select_last_index=c.between(0, 1) if c.opset > 11 else None,
        ),
        lambda: c.node(
            "CumSum", x, c.constant(axis), exclusive=c.between(0, 1), reverse=c.between(0, 1)
        ),
        lambda: c.node(
            "TopK",
            x,
            c.constant([c.between(1, dims[axis])]),
            outputs=2,
            axis=axis,
            largest=c.between(0, 1),
        ),
    )()


@kind
def product(c: Case) -> None:
    rows, depth, columns = c.ints(3, 1, 5)
    if c.pick(True, False):
        batch = c.dims(0, 2)
        left = c.pick([depth], [c.pick(1, it) for it in batch] + [rows, depth])
        c.node(
            "MatMul",
            c.input(left),
            c.input(c.pick([depth], batch[c.between(0, 1) :] + [depth, columns])),
        )
        return
    a, b = c.ints(2, 0, 1)
    x, weights = c.input([rows, depth][:: 1 - 2 * a]), c.weights(*[depth, columns][:: 1 - 2 * b])
    addend = c.weights(*c.pick([], [columns], [rows, 1], [rows, columns]))
    c.node(
        "Gemm",
        x,
        weights,
        addend,
        transA=a,
        transB=b,
        alpha=c.pick(1.0, 0.5),
        beta=c.pick(1.0, 2.0),
    )


@kind
def slicing(c: Case) -> None:
    dims, c.allows_empty = c.dims(), True
    axes = c.axes(len(dims))
    starts, ends = (
        [c.pick(c.between(-6, 6), c.between(-2, 2), far) for _ in axes]
        for far in (0, c.pick(2**62, -(2**63)))
    )
    lists = [starts, ends, axes, [c.pick(1, 1, 2, -1, -2) for _ in axes]]
    c.node("Slice", c.input(dims), *(c.constant(it, np.int64) for it in lists))


@kind
def pad(c: Case) -> None:
    dims, mode = (
        c.ints(c.between(1, 3), 4, 5),
        c.pick("constant", "reflect", "edge", "wrap" if c.opset >= 19 else "edge"),
    )
    c.node(
        "Pad",
        c.input(dims),
        c.constant(c.ints(2 * len(dims), -1, 1 + (mode != "reflect"))),
        c.weights(),
        mode=mode,
    )


@kind
def shaping(c: Case) -> None:
    dims = c.dims(2, 3)
    x, axis = c.input(dims, c.pick(np.float32, np.int64, np.bool_)), c.axes(len(dims))[0]
    cut = c.between(0, dims[axis])
    c.pick(
        lambda: c.node("Reshape", x, c.constant(c.pick([0, -1], [-1], [0, 1, -1], dims[::-1]))),
        lambda: c.with_list(
            "Squeeze",
            c.with_list("Unsqueeze", x, "axes", 13, c.axes(len(dims) + 1)[:1]),
            "axes",
            13,
            None,
        ),
        lambda: c.node("Transpose", x, perm=c.pick(None, c.rng.permutation(len(dims)).tolist())),
        lambda: c.node(
            "Expand",
            x,
            c.constant(
                c.pick([], [2]) + [c.between(1, 3) if it == 1 else c.pick(1, it) for it in dims]
            ),
        ),
        lambda: c.node("Tile", x, c.constant(c.ints(len(dims), 1, 2))),
        lambda: c.node("Concat", x, c.node("Identity", x), axis=axis),
        lambda: c.with_list("Split", x, "split", 13, [cut, dims[axis] - cut], outputs=2, axis=axis),
        lambda: c.node("Trilu", x, c.constant(c.between(-2, 2)), upper=c.between(0, 1)),
        lambda: c.node("NonZero", x),
    )()


@kind
def indexing(c: Case) -> None:
    dims = c.dims(1, 3)
    x, axis = c.input(dims), c.axes(len(dims))[0]
    smaller = [c.between(1, it) for it in dims]

    def indices(shape: Dims) -> str:
        return c.fed(
            np.asarray(c.rng.integers(-dims[axis], dims[axis], shape), c.pick(np.int32, np.int64))
        )

    def tuples(length: int) -> str:
        return c.fed(np.int64([[c.between(-it, it - 1) for it in dims[:length]] for _ in range(3)]))

    length, reduction = c.between(1, len(dims)), c.pick("add", "mul", "max", "min")
    c.pick(
        lambda: c.node("Gather", x, indices(c.dims(0, 2)), axis=axis),
        lambda: c.node("GatherElements", x, indices(smaller), axis=axis),
        lambda: c.node("GatherND", x, tuples(length)),
        lambda: c.node(
            "ScatterElements", x, indices(smaller), c.input(smaller), axis=axis, reduction=reduction
        ),
        lambda: c.node(
            "ScatterND", x, tuples(length), c.input([3, *dims[length:]]), reduction=reduction
        ),
        lambda: c.node("OneHot", c.input(dims, np.int64), c.constant(5), c.weights(2), axis=axis),
    )()


@kind
def normalization(c: Case) -> None:
    dims = [c.between(1, 2), 4, *c.dims(1, 2)]
    x, axis, each = c.input(dims), c.axes(len(dims))[0], [c.weights(4) for _ in range(3)]
    c.pick(
        lambda: c.node("BatchNormalization", x, *each, c.real(c.ints(4, 1, 4)), epsilon=0.1),
        lambda: c.node("InstanceNormalization", x, *each[:2], epsilon=0.01),
        lambda: c.node(
            "GroupNormalization", x, *each[:2], num_groups=2 if c.opset >= 21 else 4, epsilon=0.01
        ),
        lambda: c.node(
            "LayerNormalization",
            x,
            c.weights(*dims[axis:]),
            c.weights(*dims[axis:]),
            outputs=c.pick(1, 3),
            axis=axis,
            epsilon=0.01,
        ),
        lambda: c.node("RMSNormalization", x, c.weights(dims[-1]), axis=axis, epsilon=0.01),
    )()


@kind
def elementwise(c: Case) -> None:
    dims, dtype = (
        c.dims(0, 3),
        c.pick(np.float32, np.float32, np.float64, np.int32, np.int64, np.uint8, np.int8),
    )
    x, y = c.input(dims, dtype), c.values([c.pick(1, it) for it in dims[c.between(0, 1) :]], dtype)
    c.pick(
        lambda: c.node(
            c.pick(
                "Add", "Sub", "Mul", "Div", "Min", "Max", "Less", "Equal", "GreaterOrEqual", "PRelu"
            ),
            x,
            c.fed(np.where(y == 0, dtype(1), y)),
        ),
        lambda: c.node("Mod", x, c.fed(np.where(y == 0, dtype(1), y)), fmod=c.between(0, 1)),
        lambda: c.node(
            c.pick(
                "Abs",
                "Neg",
                "Sign",
                "Round",
                "Relu",
                "Erf",
                "Softplus",
                "Mish",
                "HardSwish",
                "Gelu",
                "Selu",
            ),
            x,
        ),
        lambda: c.node(
            c.pick("Celu", "Elu", "LeakyRelu", "HardSigmoid"), x, alpha=c.pick(0.3, 2.0)
        ),
        lambda: c.node(
            "Clip", x, c.pick("", c.constant(1, dtype)), c.constant(c.between(0, 3), dtype)
        ),
        lambda: c.node(
            "Where", c.node("Cast", c.fed(y), to=TensorProto.BOOL), x, c.constant(7, dtype)
        ),
    )()


@kind
def attention(c: Case) -> None:
    outer, (queries, keys, features, width) = (
        c.ints(c.between(1, 2), 1, 2),
        (c.pick(1, 3, 17, 70), c.pick(1, 5, 19), *c.ints(2, 1, 3)),
    )
    order = [*range(len(outer)), len(outer) + 1, len(outer)]
    scores = c.node(
        "MatMul",
        c.input([*outer, queries, features]),
        c.node("Transpose", c.input([*outer, keys, features]), perm=order),
    )
    scores = c.pick(lambda: scores, lambda: c.node(c.pick("Div", "Mul"), scores, c.real(1.7)))()
    mask = c.values(
        c.pick([keys], [queries, keys], [outer[0], *[1] * len(outer), keys], [2, 1, 1, 1, keys])
    )
    if c.pick(True, True, False):
        scores = c.node(
            "Add",
            *[scores, c.fed(np.where(mask < -1, np.float32(-np.inf), mask))][:: c.pick(1, -1)],
        )
    weights = c.node("Softmax", scores, axis=-1)
    weights = c.node("Where", c.node("IsNaN", weights), c.real(0), weights)
    c.node("MatMul", weights, c.input([*outer, keys, width]))


@kind
def spelt_out(c: Case) -> None:
    """Normalisations and GELU as exporters write them, and near misses that must not be fused."""
    dims = c.dims(2, 3)
    x, axes = c.input(dims), c.pick([-1], [-1], [-2, -1], [0])
    d = c.pick(
        lambda: x,
        lambda: c.node("Sub", x, c.with_list("ReduceMean", x, "axes", 18, c.pick(axes, axes, [1]))),
    )()
    variance = c.with_list(
        "ReduceMean", c.node("Pow", d, c.real(c.pick(2, 2, 4))), "axes", 18, axes
    )
    y = c.node("Div", d, c.node("Sqrt", c.node("Add", variance, c.real(0.01))))
    y = c.node(
        "Add", c.node("Mul", c.weights(*c.pick([dims[-1]], [dims[-2], 1])), y), c.weights(dims[-1])
    )
    gate = c.node(
        "Add", c.node("Erf", c.node("Div", y, c.real(c.pick(2**0.5, 2**0.5, 1.4)))), c.real(1)
    )
    c.node("Mul", c.node("Mul", gate, y), c.real(c.pick(0.5, 0.5, 0.6)))


@kind
def quantized(c: Case) -> None:
    (rows, depth, columns), dtype = c.ints(3, 1, 5), c.pick(np.uint8, np.int8)
    scale, scales, axis = c.real(0.02), c.real(c.ints(depth, 1, 9)), c.pick(1, -1)
    points = c.constant(c.values([depth], dtype))
    c.pick(
        lambda: c.node(
            "QuantizeLinear",
            c.input([rows, depth]),
            c.real(1 / 16),
            c.constant(c.values([], dtype)),
        ),
        lambda: c.node(
            "DequantizeLinear", c.input([rows, depth], dtype), scales, points, axis=axis
        ),
        lambda: c.node(
            "DequantizeLinear", c.node("QuantizeLinear", c.input([rows, depth]), scale), scale
        ),
        lambda: c.node("DynamicQuantizeLinear", c.input([rows, depth]), outputs=3),
        lambda: c.node(
            "MatMulInteger",
            c.input([2, rows, columns], np.uint8),
            c.constant(c.values([columns, depth], dtype)),
            c.input([], np.uint8),
            points,
        ),
    )()


@kind
def pairs(c: Case) -> None:
    """A quantised layer. A level of its result is scaled to just within the absolute tolerance."""
    dtype, rank, groups, width, each = (
        c.pick(np.uint8, np.int8),
        c.between(0, 2),
        c.between(1, 3),
        *c.ints(2, 1, 3),
    )
    attributes = window(c, rank) | {"group": groups} if rank else {"transB": 1}
    dims = [groups * each, width, *attributes["kernel_shape"]] if rank else [each, groups * width]
    kind, point = c.pick((np.int8, 0), (np.int8, 0), (np.uint8, 128), (np.uint8, 120))
    shape = c.pick([], dims[:1]) if c.opset >= 13 else []
    levels = c.rng.integers(0, 256, [2, groups * width, *c.ints(rank, 5, 6)]).astype(dtype)
    x = [c.fed(levels), c.real(0.02), c.constant(c.values([], dtype))]
    weights = [
        c.constant(c.rng.integers(0, 256, dims).astype(kind)),
        c.real(c.rng.uniform(0.001, 0.01, shape)),
    ]
    weights.append(c.constant(np.full(shape, point, kind)))
    result = [c.real(0.03), c.constant(c.values([], dtype))]
    if rank and c.pick(True, False):
        y = c.node(
            "QLinearConv",
            *x,
            *weights,
            *result,
            c.constant(c.ints(dims[0], -999, 999), np.int32),
            **attributes,
        )
    else:
        factors = [
            c.node("DequantizeLinear", *x),
            c.node("DequantizeLinear", *weights, axis=0 if shape else None),
        ]
        y = c.node("Conv" if rank else "Gemm", *factors, c.weights(dims[0]), **attributes)
        y = c.pick(
            lambda: y, lambda: c.node("Relu", y), lambda: c.node("Clip", y, c.real(-0.5), c.real(1))
        )()
        y = c.node("QuantizeLinear", y, *result)
    c.node("DequantizeLinear", y, c.real(1.5e-5), result[1])


@kind
def control(c: Case) -> None:
    """A loop with a branch in it, which both read values from outside."""
    x, inner = c.input([2]), Case(c.rng, c.opset, "inner")

    def declared(
        name: str, dtype: int = TensorProto.FLOAT, dims: Dims = (2,)
    ) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, dtype, dims)

    def branch(operator: str) -> onnx.GraphProto:
        return helper.make_graph(
            [helper.make_node(operator, ["sum", x], [operator])], operator, [], [declared(operator)]
        )

    is_early = inner.node("Less", "turn", c.constant(c.between(0, 3)))
    total = inner.node("If", is_early, then_branch=branch("Add"), else_branch=branch("Mul"))
    goes_on, row = inner.node("Less", "turn", c.constant(c.between(0, 4))), inner.node("Neg", total)
    inputs = [
        declared("turn", TensorProto.INT64, ()),
        declared("is_on", TensorProto.BOOL, ()),
        declared("sum"),
    ]
    body = helper.make_graph(
        inner.nodes,
        "body",
        inputs,
        [declared(goes_on, TensorProto.BOOL, ()), declared(total), declared(row)],
    )
    c.allows_empty = True
    c.node(
        "Loop", c.pick("", c.constant(c.between(0, 3))), c.constant(True), x, outputs=2, body=body
    )
