"""Cases for the ops on bits, and for those that round or check elements."""

import numpy as np
from cases import case, refusal
from shaping import moved


def logic() -> None:
    for dtype in ("int8", "uint16", "int32", "uint32", "int64", "uint64"):
        x, y = np.int64([[-3], [0], [100]]).astype(dtype), np.array([1, 6], dtype)
        moved("bitwise_and", [x, y], x & y)
        moved("bitwise_or", [x, y], x | y)
        moved("bitwise_xor", [x, y], x ^ y)
        moved("toggle_bits", [x], ~x)
        moved("shift_bits", [x, y], x << y)
        moved("rshift_bits", [x, y], x >> y)
    x, far = np.int32([[-5], [5]]), np.int32([32, 1000, -1])
    moved("shift_bits", [x, far], np.zeros((2, 3), np.int32))
    moved("rshift_bits", [x, far], np.int32([[-1] * 3, [0] * 3]))
    refusal("bitwise_or", [np.float32([1]), np.int32([1])], "expected integers, found float32")
    refusal("toggle_bits", [np.float64([1])], "expected integers, found float64")


def packing() -> None:
    x = np.float32([[1.5, -2], [0, 3e-5]])
    moved("bitcast", [x], x.view(np.int32), ints=[9])
    moved("bitcast", [x], x[..., None].view(np.uint8), ints=[11])
    moved("bitcast", [x], x.view(np.float64)[..., 0], ints=[6])
    moved("bitcast", [np.float64(1)], np.float16([0, 0, 0, 1.984375]), dtypes=["float16"])
    moved("bitcast", [x[:0]], np.int64([]), ints=[10])
    refusal("bitcast", [np.int16([1, 2, 3])], "one number of the new dtype", ints=[9])
    refusal("bitcast", [np.uint8([2])], "a numeric dtype, found bool", ints=[1])

    x = np.arange(32).reshape(2, 16) * 7 % 5
    for dtype in ("float16", "float64", "int8"):
        inputs = [x.astype(dtype), np.array(2, dtype)]
        moved("compare_and_bitpack", inputs, np.packbits(x > 2, axis=-1))
    moved("compare_and_bitpack", [x > 2, np.True_], np.packbits(x > 2, axis=-1))
    refusal("compare_and_bitpack", [x[:, :7], np.int64(0)], "a last dim that 8 divides")


def rounding() -> None:
    halves = np.float32([-2.5, -1.5, -0.4, 0.5, 1.5, 2.6, np.inf])
    moved("rint", [halves], np.rint(halves))
    moved("rint", [halves.astype("f8")], np.rint(halves.astype("f8")), legacy=(3, 48))
    x, y = np.int32([7, -7, 7, 3]), np.int32([2, 2, -2, 0])
    moved("truncatediv", [x[:3], y[:3]], np.int32([3, -3, -3]))
    refusal("truncatediv", [x, y], "integer division of 3 by zero")
    refusal("truncatediv", [halves, halves], "expected integers, found float32")
    moved("divide_no_nan", [x, y], np.int32([3, -3, -3, 0]))
    x, y = np.float32([[np.inf], [3]]), np.float32([0, -2])
    moved("divide_no_nan", [x, y], np.float32([[0, -np.inf], [0, -1.5]]))

    moved("check_numerics", [halves[:-1]], halves[:-1])
    refusal("check_numerics", [halves], "element 6 is not finite")

    # From -0.1 to 1.4 in 15 steps has zero on a level. From -0.13 to 1.37 is nudged to the same.
    x = np.float32([-1, -0.04, 0.06, 0.77, 2])
    levels = np.float32([-0.1, 0, 0.1, 0.8, 1.4])
    case("fake_quant_with_min_max_args", [x], levels, floats=[-0.1, 1.4], ints=[4])
    case("fake_quant_with_min_max_vars", [x, np.float32(-0.13), np.float32(1.37)], levels, ints=[4])
    narrow = np.float32([0, 0, 0, 1, 2])
    case("fake_quant_with_min_max_vars", [x], narrow, floats=[0, 2], ints=[2], bools=[True])
    inputs = [np.float64([[0.4, 0.4], [9, -9]]), np.float64([0, -6]), np.float64([1.5, 0])]
    levels = np.array([[0.5, 0], [1.5, -6]])
    case("fake_quant_with_min_max_vars_per_channel", inputs, levels, ints=[2])
    refusal("fake_quant_with_min_max_vars", [x, x[:2], x[:2]], "one for each channel")
    refusal("fake_quant_with_min_max_vars", [x], "from 2 to 16", floats=[0, 1], ints=[17])


def generate() -> None:
    logic()
    packing()
    rounding()
