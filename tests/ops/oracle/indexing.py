"""Cases for the ops that pick or place elements by index."""

import numpy as np
from cases import DTYPES, refusal, typed
from shaping import counting, moved


def gathers() -> None:
    x = counting(3, 4, 2)
    for axis in range(-1, 3):
        for indices in (np.int32(1), np.int64([1, 0, 1]), np.uint8([[0], [1]]), np.int32([])):
            moved("gather", [x, indices], x.take(indices, axis), ints=[axis])
    moved("gather", [x, np.int32([2])], x[[2]], bools=[True])
    moved("gather", [x, np.int32([3, 0]), np.int32(1)], x[:, [3, 0]], ints=[0])
    moved("gather", [x], x[:, [3, 0]], ints=[1, 3, 0])
    moved("gather", [x], x[:, 3], ints=[1, 3])
    moved("gather", [counting(2, 0), np.int32([1, 1, 0])], counting(3, 0))
    refusal("gather", [x, np.int32([0, 3])], "index 3 is out of range for a dim of 3")
    refusal("gather", [x, np.int32(-1)], "index -1 is out of range for a dim of 4", ints=[1])
    refusal("gather", [counting(0, 2), np.int32([0])], "index 0 is out of range for a dim of 0")
    refusal("gather", [counting(2, 0), np.int32([2])], "index 2 is out of range for a dim of 2")
    refusal("gather", [x, np.float32([0])], "integer indices, found float32")
    refusal("gather", [x, np.int32([0])], "axis 3 is out of range", ints=[3])
    refusal("gather", [x], "integer argument 1 is missing", ints=[0])

    rows = np.int64([[2, 0], [1, 2]])
    moved("embedding_lookup", [x, rows], x[rows], ints=[0])
    moved("embedding_lookup", [x, np.int32(2)], x[2], ints=[1])
    refusal("embedding_lookup", [x, rows + 1], "index 3 is out of range", ints=[0])

    table = counting(3, 2, start=0)
    for dtype in DTYPES:
        moved("gather", [typed(table, dtype), np.int32([2, 0])], typed(table[[2, 0]], dtype))


def tuples() -> None:
    x = counting(3, 4, 2)
    for listed in ([2, 3, 1], [1], [[2], [0], [2]], [[[0, 3]], [[2, 1]]], [[0, 0, 1], [2, 3, 0]]):
        indices = np.int32(listed)
        picked = x[tuple(np.moveaxis(indices, -1, 0))]
        moved("gather_nd", [x, indices], picked)
        updates, expected = counting(*picked.shape, start=50), x.copy()
        for place in np.ndindex(indices.shape[:-1]):
            expected[tuple(indices[place])] = updates[place]
        moved("scatter_nd_update", [x, indices, updates], expected)

    small, no_tuples, whole = counting(2), np.zeros((0, 1), np.int64), np.zeros((2, 0), np.int64)
    moved("gather_nd", [x, no_tuples], x[:0], bools=[True])
    moved("gather_nd", [small, whole], np.stack([small, small]))
    moved("scatter_nd_update", [x, no_tuples, x[:0]], x)
    moved("scatter_nd_update", [small, whole, counting(2, 2)], counting(2, start=3))
    moved("scatter_nd_update", [small, np.int8([[1]]), np.int32([9])], np.float32([1, 9]))
    flags = np.array([True, False, True])
    moved("scatter_nd_update", [flags, np.int8([0]), np.False_], np.array([False, False, True]))

    outside = np.int32([[0, 0, 0], [1, 4, 0]])
    refusal("gather_nd", [x, outside], "index 4 is out of range for a dim of 4")
    refusal("gather_nd", [x, np.int32([0, 0, 0, 0])], "found [3, 4, 2] and [4]")
    refusal("gather_nd", [x, np.int32(0)], "at most the rank")
    refusal("scatter_nd_update", [x, outside, small], "index 4 is out of range for a dim of 4")
    refusal("scatter_nd_update", [x, outside, counting(3)], "[3, 4, 2] and [2, 3] and [3]")
    refusal("scatter_nd_update", [counting(0), np.int32([0]), counting()], "for a dim of 0")


def one_hots() -> None:
    indices = np.int32([[0, 2], [-1, 1], [3, 2]])
    hot = indices[..., None] == np.arange(3)
    for axis in range(-3, 3):
        moved("onehot", [indices], np.moveaxis(hot, -1, axis).astype(np.float32), ints=[axis, 3])
    plain, chosen = hot.astype(np.float32), np.where(hot, 5, -2)
    moved("onehot", [indices, np.int32(3)], plain)
    moved("onehot", [indices, np.int32(3)], plain, ints=[-1, 0])
    refusal("onehot", [indices], "which int8", ints=[0, 3], floats=[200], dtypes=["int8"])
    moved("onehot", [indices.astype(np.float32), np.int32(7)], plain, ints=[-1, 3])
    moved("onehot", [indices], chosen.astype(np.float32), ints=[-1, 3], floats=[5, -2])
    inputs = [indices, np.int32(3), np.float32(5), np.int64(-2)]
    moved("onehot", inputs, chosen.astype(np.int16), floats=[1, 0], dtypes=["int16"])
    moved("onehot", [indices], counting(3, 2, 0), ints=[-1, 0])
    for dtype in DTYPES:
        moved("onehot", [np.int64(1)], typed([0, 1, 0], dtype), ints=[0, 3], dtypes=[dtype])
    refusal("onehot", [indices], "integer argument 1 is missing", ints=[0])
    refusal("onehot", [indices], "the depth is -1", ints=[0, -1])
    refusal("onehot", [indices], "axis 3 is out of range", ints=[3, 3])
    refusal("onehot", [indices], "above its limit", ints=[0, 2**40])


def generate() -> None:
    gathers()
    tuples()
    one_hots()
