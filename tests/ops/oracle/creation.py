"""Cases for the ops that make new arrays."""

import numpy as np
from cases import DTYPES, case, refusal, typed
from shaping import counting


def constants() -> None:
    x = counting(2, 3)
    for dtype in DTYPES:
        case("zeros_as", [typed(x, dtype)], typed(np.zeros_like(x), dtype))
        case("ones_as", [x], typed(np.ones_like(x), dtype), dtypes=[dtype])
        case("fill", [np.int32([2]), typed(3, dtype)], typed([3, 3], dtype), floats=[1])
    case("zeroslike", [np.int8(4)], np.float64(0), dtypes=["float64"])
    case("zeros_like", [counting(0, 2)], counting(0, 2))
    case("ones_as", [np.int8([4])], np.int8([1]))
    refusal("zeros_as", [x], "cannot hold utf8", dtypes=["utf8"])

    case("fill", [np.int64([2, 1])], np.full((2, 1), 2.5, np.float32), floats=[2.5], ints=[1])
    case("fill", [np.int64([3])], np.full(3, -4, np.int32), ints=[-4])
    case("fill", [np.int32([]), np.float64([0.1])], np.float64(0.1))
    case("fill", [np.int32([2, 0])], counting(2, 0), floats=[1])
    case("fill", [np.int32([1])], np.float64([0.1]), floats=[0.1], dtypes=["float64"])
    case("fill", [np.int32([1])], np.int64([2**40]), ints=[2**40], dtypes=["int64"])
    case("fill", [np.int32([1]), np.float32(2.5)], np.int8([2]), dtypes=["int8"])
    refusal("fill", [np.int32([2])], "integer argument 0 is missing")
    refusal("fill", [np.int32([2])], "2147483648, which int32 cannot hold", ints=[2**31])
    refusal("fill", [np.int32([2])], "300, which int8 cannot hold", ints=[300], dtypes=["int8"])
    refusal("fill", [np.int32([2])], "-1.0, which uint8", floats=[-1], dtypes=["uint8"])
    refusal("fill", [np.int32([2])], "1e39, which float32", floats=[1e39])
    refusal("fill", [np.int32([2]), np.float32("nan")], "NaN, which int32", dtypes=["int32"])
    refusal("fill", [np.int32([2]), np.int32(70000)], "which float16", dtypes=["float16"])
    refusal("fill", [np.int32([-2])], "negative dim -2", ints=[1])
    refusal("fill", [np.int32([2]), x], "a single value")
    refusal("fill", [np.int64([2**40])], "above its limit", ints=[1])


def ranges() -> None:
    for bounds in ([4], [0], [2, 5], [1, 8, 3], [1, 7, 3], [5, -3, -2], [3, 3], [5, 1], [1, 5, -1]):
        expected = np.array(range(*bounds), np.int32)
        case("range", [], expected, ints=bounds, floats=[9])
        case("range", [], expected.astype(np.float32), floats=bounds)
        case("range", list(np.int64(bounds)), expected.astype(np.int64), ints=[9])
    for dtype in DTYPES[1:]:
        case("range", [typed(1, dtype), typed(4, dtype)], typed([1, 2, 3], dtype))
        case("range", [], typed([0, 1], dtype), ints=[2], dtypes=[dtype])
    case("range", [np.int32(2)], np.float64([0, 1]), dtypes=["float64"])
    case("range", list(np.float64([1, -0.5, -0.4])), np.arange(1, -0.5, -0.4))
    # ND4J leaves out a last element that is no nearer to zero than the limit.
    for bounds in ([5, 0, -2], [-5, 0, 2], [4, -1, -3], [5, 0, -9]):
        case("range", [], np.int32(range(*bounds)[:-1]), ints=bounds)
        case("range", [], np.float32(range(*bounds)[:-1]), floats=bounds)
    case("range", list(np.float32([0, 0.3, 0.1])), np.float32([0, 0.1, 0.2, 0.3]))
    case("range", [np.float32(0.5), np.int32(3)], np.float32([0.5, 1.5, 2.5]))
    widest = [-(2**63), 2**63 - 1, 2**63 - 1]
    case("range", [], np.int64(list(range(*widest))), ints=widest)
    case("range", [], np.int8([126, 127]), ints=[126, 128], dtypes=["int8"])
    refusal("range", [], "int8 for the element 128", ints=[126, 129], dtypes=["int8"])
    refusal("range", [], "uint8 for the element -1", ints=[-1, 2], dtypes=["uint8"])
    refusal("range", [np.int16(0), np.int32(40000)], "int16 for the element 39999")
    refusal("range", [], "float16 for the element", floats=[0, 1e5, 4e4], dtypes=["float16"])
    refusal("range", [], "the range is 0 numbers")
    refusal("range", [], "the delta is 0", ints=[0, 4, 0])
    refusal("range", [], "fewer than 2^63", ints=widest[:2])
    refusal("range", [], "above its limit", ints=[2**40])
    for limit in (np.inf, np.nan, 1e30):
        refusal("range", [], "a finite range", floats=[limit])
    refusal("range", [np.int32([1, 2])], "a single value")


def spaces() -> None:
    for count in (0, 1, 2, 7):
        expected = np.linspace(-1, 2.2, count)
        case("lin_space", [np.float64(-1), np.float64(2.2), np.int32(count)], expected)
        case("lin_space", [], expected.astype(np.float32), floats=[-1, 2.2, 5], ints=[count])
    for dtype in DTYPES[1:]:
        case("lin_space", [], typed([9, 6, 3], dtype), floats=[9, 3], ints=[3], dtypes=[dtype])
    inputs = [np.float32(1), np.float32(10), np.int64(4)]
    case("lin_space", inputs, np.float64([1, 4, 7, 10]), dtypes=["float64"])
    for name in ("linspace", "linspace_random"):
        case(name, inputs, np.float32([1, 4, 7, 10]), legacy=(20, 4), floats=[1, 10, 0])
        case(name, inputs, np.float32([1, 1.5, 2, 2.5]), legacy=(20, 4), floats=[1, 10, 0.5])
    refusal("lin_space", [], "300.0, which int8", floats=[0, 300], ints=[3], dtypes=["int8"])
    refusal("lin_space", [], "the count is -1", floats=[0, 1], ints=[-1])
    refusal("lin_space", [], "float argument 1 is missing", floats=[0], ints=[2])
    refusal("lin_space", [], "above its limit", floats=[0, 1], ints=[2**40])
    refusal("lin_space", inputs[:2], "expected 3 inputs")


def generate() -> None:
    constants()
    ranges()
    spaces()
