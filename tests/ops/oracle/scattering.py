"""Cases for the ops that send slices or counts to the places that indices name."""

import numpy as np
from cases import case, refusal
from shaping import counting, moved

FOLDS = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}


def scatters() -> None:
    x, rows, updates = counting(4, 2) * 12, np.int32([[3, 0, 3]]), counting(1, 3, 2, start=2)
    ufuncs = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
    for name, ufunc in {**ufuncs, "max": np.maximum, "min": np.minimum}.items():
        expected = x.copy()
        ufunc.at(expected, rows, updates * 9)
        case(f"scatter_{name}", [x, rows, updates * 9], expected)
        moved(f"scatter_{name}", [x, rows[:, :0], updates[:, :0]], x)
    moved("scatter_upd", [x[0], np.int8([1, 1]), counting(2)], np.float32([12, 2]))
    moved("scatter_sub", [np.uint8([5, 5]), np.int64(1), np.uint8(7)], np.uint8([5, 254]))
    moved("scatter_div", [np.int32([-45]), np.int32([0, 0]), np.int32([2, 4])], np.int32([-5]))
    refusal("scatter_add", [x, rows + 1, updates], "index 4 is out of range for a dim of 4")
    refusal("scatter_add", [x, rows, updates[0]], "[4, 2] and [1, 3] and [3, 2]")

    pairs = np.int64([[1, 1], [2, 0], [1, 1]])
    for tuples, updates in ((rows.T, updates[0]), (pairs, counting(3))):
        sums = np.zeros_like(x)
        np.add.at(sums, tuple(tuples.T), updates)
        moved("scatter_nd", [tuples, updates, np.int32(x.shape)], sums)
        moved("scatter_nd_add", [x, tuples, updates], x + sums, bools=[True])
        moved("scatter_nd_sub", [x, tuples, updates], x - sums)
    refusal("scatter_nd", [np.int32([[-1]]), counting(1), np.int32([3])], "index -1 is out")


def segments() -> None:
    ids, mixed = np.int32([0, 0, 2, 2, 2]), [3, 0, 4, 1, 2]
    for x in (counting(5, 2, start=-7), np.int16([-4, -3, 9, 2, 5])):
        ends = np.finfo(x.dtype) if x.dtype.kind == "f" else np.iinfo(x.dtype)
        for name, ufunc in FOLDS.items():
            first, last = (ufunc.reduce(part, dtype=x.dtype) for part in (x[:2], x[2:]))
            gap = np.full_like(first, name == "prod")
            moved(f"segment_{name}", [x, ids], np.stack([first, gap, last]))
            gap = np.full_like(first, {"sum": 0, "prod": 1, "max": ends.min, "min": ends.max}[name])
            expected = np.stack([first, gap, last, gap])
            moved(f"unsorted_segment_{name}", [x[mixed], ids[mixed], np.int32(4)], expected)
    x = counting(5, 2)
    moved("segment_mean", [x, ids], np.float32([[2, 3], [0, 0], [7, 8]]))
    moved("segment_sum", [x[:0], ids[:0]], x[:0])
    moved("unsorted_segment_sum", [x[:2], np.int64([[1, 0], [1, 1]])], np.float32([2, 8]), ints=[2])
    moved("unsorted_segment_sum", [np.float32(3), np.int32(1)], np.float32([0, 3]), ints=[2])
    refusal("segment_sum", [x, ids[mixed]], "in ascending order")
    refusal("segment_sum", [x, ids - 1], "index -1 is out of range")
    refusal("segment_sum", [x, ids[:4]], "an id for each row")
    refusal("unsorted_segment_sum", [x, ids], "index 2 is out of range for a dim of 2", ints=[2])


def partitions() -> None:
    x, parts = counting(2, 2, 3), np.int32([[2, 0], [2, 2]])
    moved("dynamic_partition", [x, parts], [x[parts == part] for part in range(3)], ints=[3])
    refusal("dynamic_partition", [x, parts], "index 2 is out of range for a dim of 2", ints=[2])
    inputs = [np.int32([3, 0]), np.int32(0), np.int32([]), x[0], x[1, 1], x[0, :0]]
    moved("dynamic_stitch", inputs, np.stack([x[1, 1], 0 * x[0, 0], 0 * x[0, 0], x[0, 0]]))
    refusal("dynamic_stitch", inputs[:5], "as many parts")


def counts() -> None:
    values, weights = np.int32([4, 1, 1, 0]), np.float32([0.5, 1, 2, 4])
    plain = np.bincount(values, minlength=7).astype(np.int32)
    moved("bincount", [values], plain[:5])
    moved("bincount", [values], plain, ints=[7])
    moved("bincount", [values], plain[:2], ints=[0, 2])
    for size in (0, 3, 7):
        moved("bincount", [values.reshape(2, 2), np.int32(size), np.int32([])], plain[:size])
    moved("bincount", [values, np.int32(6), np.int32(9)], plain[:6])
    moved("bincount", [values, weights], np.float32([4, 3, 0, 0, 0.5]))
    moved("bincount", [values, weights, np.int32(0), np.int32(2)], np.float32([4, 3]))
    refusal("bincount", [values - 1], "index -1 is out of range")

    x, ends = np.float32([-9, 0, 0.99, 1, 3.5, 4, np.inf]), np.float32([0, 4])
    moved("histogram_fixed_width", [x, ends, np.int32(4)], np.int32([3, 1, 0, 3]))
    moved("histogram_fixed_width", [x, ends], np.int64([4, 3]), ints=[2], dtypes=["int64"])
    refusal("histogram_fixed_width", [x, ends[::-1]], "finite and ascending")
    refusal("histogram_fixed_width", [x * np.nan, ends], "an element is NaN")


def generate() -> None:
    scatters()
    segments()
    partitions()
    counts()
