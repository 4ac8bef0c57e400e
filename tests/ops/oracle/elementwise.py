"""Cases for the ops that work on each element by itself."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from cases import DTYPES, bfloat16, case, refusal, typed
from numpy.typing import NDArray

Values = NDArray[Any]
Unary = Callable[[Values], Values]
Binary = Callable[[Values, Values], Values]

FLOATS = ("float32", "float64")
WORKING = (*FLOATS, "int32", "int64", "uint64")
NUMBERS = DTYPES[1:]
NAN, INF = math.nan, math.inf

SPREAD = np.array([[-12.0, -2.5, -1.0, -0.25, 0.0], [0.125, 0.5, 1.5, 3.0, 9.0]])
SPECIAL = np.array([NAN, INF, -INF, 0.0, -1.0])


def sigmoid(x: Values) -> Values:
    return np.asarray(1 / (1 + np.exp(-x)))


def softplus(x: Values) -> Values:
    return np.asarray(np.logaddexp(0, x))


def selu(x: Values) -> Values:
    return 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(x))


def precise_gelu(x: Values) -> Values:
    return np.asarray(x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + (0.044715 * x) ** 3))) / 2)


# The legacy name, class and number, and any custom name.
OF_FLOATS: list[tuple[str, int, int, str | None, Unary]] = [
    ("sqrt", 0, 1, None, np.sqrt),
    ("rsqrt", 0, 3, None, lambda x: 1 / np.sqrt(x)),
    ("cos", 3, 22, None, np.cos),
    ("sin", 3, 27, None, np.sin),
    ("tan", 3, 41, None, np.tan),
    ("exp", 3, 23, None, np.exp),
    ("log", 3, 24, None, np.log),
    ("log1p", 3, 44, None, np.log1p),
    ("expm1", 3, 51, None, np.expm1),
    ("sigmoid", 3, 26, "sigmoid", sigmoid),
    ("softplus", 3, 28, "softplus", softplus),
    ("tanh", 3, 29, "tanh", np.tanh),
    ("hardtanh", 3, 33, "hardtanh", lambda x: np.clip(x, -1, 1)),
    ("softsign", 3, 34, "softsign", lambda x: x / (1 + abs(x))),
    ("hard_sigmoid", 3, 36, "hardsigmoid", lambda x: np.clip(0.2 * x + 0.5, 0, 1)),
    ("selu", 3, 42, "selu", selu),
    ("swish", 3, 43, None, lambda x: x * sigmoid(x)),
    ("erf", 3, 45, None, np.vectorize(math.erf)),
    ("erfc", 3, 50, None, np.vectorize(math.erfc)),
    ("logsigmoid", 3, 49, None, lambda x: -softplus(-x)),
    ("gelu", 3, 53, None, lambda x: x * sigmoid(1.702 * x)),
    ("precise_gelu", 3, 55, None, precise_gelu),
    ("mish", 3, 57, None, lambda x: x * np.tanh(softplus(x))),
]

OF_NUMBERS: list[tuple[str, int, Unary]] = [
    ("abs", 0, np.abs),
    ("sign", 1, np.sign),
    ("neg", 3, np.negative),
    ("cube", 6, lambda x: x * x * x),
    ("oneminus", 7, lambda x: 1 - x),
    ("square", 12, np.square),
]


def one_input() -> None:
    for name, cls, number, custom, function in OF_FLOATS:
        x = np.concatenate([SPREAD, [SPECIAL]])
        for dtype in FLOATS:
            case(name, [x.astype(dtype)], function(x).astype(dtype), legacy=(cls, number))
        whole = np.int16([1, 2])
        case(name, [whole], np.float32(function(np.float64(whole))), legacy=(cls, number))
        if custom:
            case(custom, [np.float16(SPREAD)], np.float16(function(SPREAD)))
    case("tanh", [bfloat16(SPREAD)], bfloat16(np.tanh(SPREAD)))
    case("tanh", [np.float32(0.5)], np.float32(math.tanh(0.5)))
    case("tanh", [np.zeros((2, 0), np.float32)], np.zeros((2, 0), np.float32))
    refusal("tanh", [SPREAD, SPREAD], "expected 1 input, found 2")

    for name, number, function in OF_NUMBERS:
        for dtype in (*WORKING, "int8", "uint8"):
            x = np.array([-128, -3, 0, 1, 20]).astype(dtype)
            case(name, [x], function(x), legacy=(1, number), rtol=0)
        case(name, [SPECIAL], function(SPECIAL), legacy=(1, number))
    case("square", [SPREAD], SPREAD**2)

    for dtype in FLOATS:
        x = np.array([-2.5, -1.5, -0.5, 0.49999997, 0.5, 1.4, 2.5, 8388609, NAN, -INF], dtype)
        away = np.array([-3, -2, -1, 0, 1, 1, 3, 8388609, NAN, -INF], dtype)
        case("round", [x], away, legacy=(1, 4), rtol=0)
        case("ceil", [x], np.ceil(x), legacy=(1, 17), rtol=0)
        case("floor", [x], np.floor(x), legacy=(1, 18), rtol=0)
        case("Reciprocal", [x], 1 / x, legacy=(1, 11))
    case("floor", [np.int64([2**60 + 1])], np.int64([2**60 + 1]), legacy=(1, 18))
    case("Reciprocal", [np.int32([1, -1, 2])], np.int32([1, -1, 0]), legacy=(1, 11))
    refusal("Reciprocal", [np.int32([0])], "division of 1 by zero", legacy=(1, 11))

    for name, number, test in [
        ("isinf", 1, np.isinf),
        ("isnan", 2, np.isnan),
        ("isfinite", 3, np.isfinite),
    ]:
        for x in (SPECIAL, np.float16(SPECIAL), np.float64([1e300]), np.uint64([2**64 - 1])):
            case(name, [x], test(x), legacy=(2, number))


def quotient(x: Values, y: Values) -> Values:
    exact = np.asarray(x / y)
    return exact if np.result_type(x, y).kind == "f" else np.trunc(exact)


WITH_SCALAR: list[tuple[str, int, int, Binary]] = [
    ("add_scalar", 10, 0, np.add),
    ("sub_scalar", 10, 1, np.subtract),
    ("mul_scalar", 10, 2, np.multiply),
    ("div_scalar", 10, 3, quotient),
    ("rdiv_scalar", 10, 4, lambda x, s: quotient(s, x)),
    ("rsub_scalar", 10, 5, lambda x, s: s - x),
    ("max_scalar", 10, 6, np.maximum),
    ("scalar_min", 10, 13, np.minimum),
    ("set_scalar", 10, 14, lambda x, s: np.full_like(x, s)),
    ("fmod_scalar", 10, 18, np.fmod),
    ("pow", 10, 31, np.power),
    ("leakyrelu", 10, 35, lambda x, s: np.where(x < 0, s * x, x)),
    ("relu", 10, 39, np.maximum),
    ("relu6", 10, 40, lambda x, s: np.minimum(np.maximum(x, s), 6)),
    ("step", 10, 41, np.greater),
    ("equals_scalar", 11, 0, np.equal),
    ("notequals_scalar", 11, 6, np.not_equal),
    ("greaterthan_scalar", 11, 1, np.greater),
    ("greaterthanorequal_scalar", 11, 4, np.greater_equal),
    ("lessthan_scalar", 11, 2, np.less),
    ("lessthanorequal_scalar", 11, 11, np.less_equal),
]


def with_scalar() -> None:
    for name, cls, number, function in WITH_SCALAR:
        # Each source of the operand wins over those after it.
        forms: list[tuple[str, int, bool, dict[str, Any]]] = [
            ("float32", 3, True, {"floats": [5], "scalar": np.float32(7)}),
            ("float64", 2, False, {"floats": [7], "scalar": np.float64(2)}),
            ("int32", 3, False, {"scalar": np.float64([3])}),
        ]
        for dtype, value, is_input, arguments in forms:
            x, s = np.array([[-7, -1, 2], [3, 4, 8]], dtype), np.array(value, dtype)
            expected = function(x, s).astype(bool if cls == 11 else dtype)
            inputs = [x, s.reshape(1, 1, 1)] if is_input else [x]
            case(name, inputs, expected, legacy=(cls, number), **arguments)
    tenths = np.float32([0.1, 0.2])
    case("equals_scalar", [tenths], np.array([True, False]), legacy=(11, 0), floats=[0.1])
    case("mul_scalar", [np.int32([3])], np.int32([6]), legacy=(10, 2), floats=[2.5])
    case("mul_scalar", [np.int32([3]), np.float32(2.5)], np.int32([7]), legacy=(10, 2))
    case("relu6", [tenths], np.float32([6, 6]), legacy=(10, 40), floats=[7])
    refusal("add_scalar", [tenths], "float argument 0 is missing", legacy=(10, 0))
    refusal("add_scalar", [tenths, tenths], "one element, found [2]", legacy=(10, 0))
    refusal("div_scalar", [np.int32([5])], "division of 5 by zero", legacy=(10, 3), floats=[0])


def floor_quotient(x: Values, y: Values) -> Values:
    return np.floor(quotient(x, y))


ARITHMETIC: list[tuple[tuple[str, ...], Binary]] = [
    (("add",), np.add),
    (("subtract", "sub", "Sub"), np.subtract),
    (("multiply", "Mul"), np.multiply),
    (("divide", "Div", "realdiv", "RealDiv"), quotient),
    (("reversesubtract", "RSub"), lambda x, y: y - x),
    (("reversedivide", "RDiv"), lambda x, y: quotient(y, x)),
    (("floordiv",), floor_quotient),
    (("floormod",), np.mod),
    (("mod",), lambda x, y: np.mod(x, y) if x.dtype.kind == "f" else np.fmod(x, y)),
    (("maximum",), np.maximum),
    (("minimum",), np.minimum),
    (("squaredsubtract", "squareddifference"), lambda x, y: (x - y) * (x - y)),
    (("assign", "set", "copy"), lambda x, y: y + np.zeros_like(x)),
]

COMPARISONS: list[tuple[tuple[str, ...], Binary]] = [
    (("equals", "equal"), np.equal),
    (("not_equals",), np.not_equal),
    (("greater",), np.greater),
    (("greater_equal",), np.greater_equal),
    (("less",), np.less),
    (("less_equal",), np.less_equal),
]


def two_inputs() -> None:
    for names, function in ARITHMETIC + COMPARISONS:
        is_test = (names, function) in COMPARISONS
        for turn, dtype in enumerate((*WORKING, "int8", "uint32", "float16")):
            x, y = np.array([[-7], [3], [12]]), np.array([3, -2, 5])
            x, y = (abs(it) if dtype[0] == "u" else it for it in (x, y))
            x, y = x.astype(dtype), y.astype(dtype)
            expected = function(x, y).astype(bool if is_test else dtype)
            case(names[turn % len(names)], [x, y], expected)
        x, y = np.float32([NAN, 1, INF, 0, -3]), np.float32([1, NAN, 2, 0, 0])
        case(names[0], [x, y], function(x, y))
        refusal(names[0], [np.zeros((2, 3)), np.zeros(2)], "broadcast, found [2, 3] and [2]")
    for dtype in NUMBERS:
        case("add", [typed([1, 2], dtype), typed(3, dtype)], typed([4, 5], dtype))
    case("add", [np.zeros((0, 1)), np.ones(3)], np.zeros((0, 3)))
    case("add", [np.int64([1, 2]), np.float64(1.75)], np.int64([2, 3]))
    case("add", [np.float32(1), np.float64([0.5])], np.float32([1.5]))
    case("add", [np.int32([2**31 - 1]), np.int32(1)], np.int32([-(2**31)]))
    case("less", [np.int32([1, 2]), np.float32(1.5)], np.array([True, False]))
    case("equals", [np.array([True, False]), np.array(True)], np.array([True, False]))
    case("assign", [np.int8([0, 0]), np.float32(2.5)], np.int8([2, 2]))
    for name in ("max_pairwise", "oneminus"):
        case(name, [SPREAD, -SPREAD], abs(SPREAD), legacy=(1, 7))

    lowest, huge = np.int64([-(2**63)]), np.uint64([2**64 - 1])
    case("divide", [lowest, np.int64(-1)], lowest)
    case("floormod", [lowest, np.int64(-1)], np.int64([0]))
    case("divide", [huge, np.uint64(2)], huge // np.uint64(2))
    case("divide", [np.int32([]), np.int32(0)], np.int32([]))
    for name in ("divide", "realdiv", "floordiv", "floormod", "mod"):
        refusal(name, [np.int32([4, -7]), np.int32([2, 0])], "division of -7 by zero")
    refusal("reversedivide", [np.uint64(0), huge], f"division of {2**64 - 1} by zero")

    for dtype in FLOATS:
        x, y = np.array([[2], [-2], [0]], dtype), np.array([3, 0.5, -1, 0], dtype)
        case("Pow", [x, y], x**y)
    x, y = np.int64([[3], [-2], [0]]), np.int64([0, 1, 5, 41])
    case("Pow", [x, y], x**y)
    case("Pow", [np.int32([1, -1, 2, -2]), np.int32(-3)], np.int32([1, -1, 0, 0]))
    refusal("Pow", [np.int32(0), np.int32(-1)], "division of 1 by zero")

    case("mergeadd", [SPREAD, SPREAD, SPREAD], 3 * SPREAD)
    case("add_n", [np.int8([100]), np.int8([100])], np.int8([-56]))
    case("mergesum", [SPREAD], SPREAD)
    refusal("mergeadd", [SPREAD, SPECIAL], "one shape, found [2, 5] and [5]")
    refusal("mergeadd", [], "1 or more inputs")


def logic() -> None:
    x, y = np.array([[False], [True]]), np.array([False, True])
    for name, number, function in [
        ("and", 7, np.logical_and),
        ("or", 8, np.logical_or),
        ("xor", 9, np.logical_xor),
    ]:
        case(f"boolean_{name}", [x, y], function(x, y))
        case(f"boolean_{name}", [np.int32(x) * 2, np.int32(y)], np.int32(function(x, y)))
        case(name, [x, y], function(x, y), legacy=(2, number))
        case(name, [np.float32(x) / 2, y], function(x, y), legacy=(15, number))
    case("bool_not", [x], ~x, legacy=(2, 7))
    case("bool_not", [x, y], x & y, legacy=(2, 7))
    case("boolean_not", [SPECIAL], SPECIAL == 0)


def activations() -> None:
    for dtype in ("float16", *FLOATS):
        x = np.concatenate([SPREAD, [SPECIAL]]).astype(dtype)
        case("relu", [x], np.maximum(x, 0))
        case("relu", [x], np.maximum(x, 1), floats=[1])
        case("relu6", [x], np.clip(x, 0, 6), floats=[0])
        case("clipbyvalue", [x], np.clip(x, -2, 1), floats=[-2, 1])
        case("lrelu", [x], np.where(x < 0, 0.01 * np.float64(x), x).astype(dtype))
        case("elu", [x], np.where(x < 0, np.expm1(x), x))
        case("thresholdedrelu", [x], np.where(x > 0, x, 0))
        case("crelu", [x], np.maximum(np.concatenate([x, -x], -1), 0))
    whole = np.int8([-128, -2, 1, 127])
    case("lrelu", [whole], np.float32([-64, -1, 1, 127]), floats=[0.5])
    case("elu", [SPREAD], np.where(SPREAD < 0, 3 * np.expm1(SPREAD), SPREAD), floats=[3])
    case("thresholdedrelu", [whole], np.int8([0, 0, 0, 127]), floats=[1])
    case("ClipByValue", [whole], np.int8([-2, -2, 1, 127]), floats=[-2, 1000])
    case("clipbyvalue", [SPREAD, np.float32(-1), np.float32(2)], np.clip(SPREAD, -1, 2))
    case("clipbyvalue", [whole, np.int8(-1), np.int8([9])], np.int8([-1, -1, 1, 9]))
    refusal("clipbyvalue", [whole, np.int8(-1), whole], "a single value")
    case("crelu", [np.uint8([3])], np.uint8([3, 0]))
    case("crelu", [np.zeros((0, 2))], np.zeros((0, 4)))
    refusal("relu6", [whole], "float argument 0 is missing")
    refusal("clipbyvalue", [whole], "[2.0, 1.0], but must be in ascending order", floats=[2, 1])
    refusal("clipbyvalue", [whole], "ascending order", floats=[NAN, 1])
    refusal("clipbyvalue", [whole], "float argument 1 is missing", floats=[0])
    refusal("crelu", [np.float32(1)], "an axis, found []")

    x = np.arange(-8, 4, dtype=np.float32).reshape(2, 2, 3)
    for shared, dims in [([], (2, 3)), ([1], (1, 3)), ([-1], (2, 1)), ([1, 2], (1, 1))]:
        alpha = np.arange(2, 2 + math.prod(dims), dtype=np.float32).reshape(dims)
        case("prelu", [x, alpha], np.where(x < 0, alpha * x, x), ints=shared)
    case("prelu", [x, np.float32([2, 3])], np.where(x < 0, x * np.float32([[2], [3]]), x), ints=[2])
    refusal("prelu", [x, np.ones((3, 2))], "found [2, 2, 3] and [3, 2]")
    refusal("prelu", [x, np.ones((2, 3))], "after the batch axis", ints=[0])
    refusal("prelu", [x, np.ones((2, 3))], "axis 3 is out of range", ints=[3])
    refusal("prelu", [np.float32(1), np.float32(1)], "a batch axis")


def choices() -> None:
    a, b, mask = np.arange(6).reshape(3, 2), np.arange(10, 16).reshape(3, 2), SPREAD > 0
    each, rows = np.array([[True, False], [False, False], [False, True]]), np.array([0, 2, 1])
    for dtype in DTYPES:
        case("select", [each, typed(a, dtype), typed(b, dtype)], typed(np.where(each, a, b), dtype))
    for name in ("select", "Where"):
        case(name, [rows, a, np.float32(b)], np.where(rows[:, None], a, b))
        case(name, [np.array(False), a, b], b)
        refusal(name, [rows[:2], a, b], "each row, found [2] and [3, 2]")
        refusal(name, [each, a, b.T], "one shape, found [3, 2] and [2, 3]")
        refusal(name, [each, a], "expected 3 inputs, found 2")
    for condition in (
        each,
        rows,
        mask.reshape(2, 1, 5),
        np.zeros(3),
        np.array(True),
        np.ones((0, 2)),
    ):
        case("Where", [condition], np.argwhere(condition).astype(np.int64))


def passing() -> None:
    for name in ("identity", "linear", "stop_gradient"):
        case(name, [SPREAD], SPREAD, rtol=0)
    case("identity_n", [SPREAD, np.int8(3)], [SPREAD, np.int8(3)], rtol=0)
    case("noop", [], np.array(False))
    case("noop", [SPREAD], np.array(False))

    for dtype, code in zip(DTYPES, (1, 7, 8, 9, 10, 11, 12, 13, 14, 3, 17, 5, 6), strict=True):
        x = np.float32([0, 0.75, 2.5, 100])
        case("cast", [x], typed(x, dtype), ints=[code], rtol=0)
    case("Cast", [np.float64([-2.9, 1e10, NAN])], np.int32([-2, 2**31 - 1, 0]), dtypes=["int32"])
    refusal("cast", [SPREAD], "integer argument 0 is missing")
    refusal("cast", [SPREAD], "the dtype is 4294967301", ints=[2**32 + 5])
    refusal("cast", [SPREAD], "string", ints=[50])

    case("Assert", [np.array([True, False]), SPREAD], np.array(False))
    shown = '"[0 1 2 3 4 5 6 7 ...] [1.5]"'
    refusal("Assert", [np.array(False), np.arange(12).reshape(3, 4), np.float32(1.5)], shown)
    refusal("Assert", [np.int32([0, 1])], "assertion failed")
    refusal("Assert", [np.zeros(0, bool)], "a condition with an element")


def generate() -> None:
    with np.errstate(all="ignore"):
        for group in (one_input, with_scalar, two_inputs, logic, activations, choices, passing):
            group()
