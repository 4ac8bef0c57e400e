"""Cases for the ops that rearrange, join and split arrays."""

import math
import random
from typing import Any

import numpy as np
from cases import DTYPES, case, refusal, typed
from numpy.typing import NDArray


def counting(*dims: int, start: int = 1) -> NDArray[np.float32]:
    return np.arange(start, start + math.prod(dims), dtype=np.float32).reshape(dims)


def moved(op: str, inputs: list[Any], expected: Any, **arguments: Any) -> None:
    """A case whose elements must come through unchanged."""
    case(op, inputs, expected, rtol=0, **arguments)


def joins() -> None:
    x, y, z = counting(2, 3, 2), counting(2, 3, 2, start=20), counting(2, 1, 2, start=40)
    for axis in range(-3, 3):
        moved("concat", [x, y], np.concatenate([x, y], axis), ints=[axis])
    moved("concat_v2", [x, z, y, np.int32(1)], np.concatenate([x, z, y], 1), ints=[0], bools=[True])
    moved("concatv2", [x], x, ints=[2])
    moved("concat", [np.int64(4), np.int64([5, 6]), np.int64(7)], np.int64([4, 5, 6, 7]), ints=[0])
    moved("concat", [counting(0), x, counting(2, 0, 2), z], np.concatenate([x, z], 1), ints=[1])
    moved("concat", [counting(0, 2), counting(0, 3)], counting(0, 5), ints=[1])
    moved("concat", [np.int32([1]), np.int64([2])], np.int32([1, 2]), ints=[0])
    refusal("concat", [x, z], "found [2, 3, 2] and [2, 1, 2]", ints=[0])
    refusal("concat", [x, counting(2, 3)], "differ only on the axis", ints=[0])
    refusal("concat", [x, y], "axis 3 is out of range for rank 3", ints=[3])
    refusal("concat", [x, y], "integer argument 0 is missing")
    refusal("concat", [], "1 or more inputs", ints=[0])
    refusal("concat", [np.int32(0)], "2 or more inputs", bools=[True])
    refusal("concat", [x, np.int32([0, 1])], "a single integer", bools=[True])

    for axis in range(-4, 4):
        moved("stack", [x, y], np.stack([x, y], axis), ints=[axis])
    moved("pack", [np.int32(3), np.int32(-1), np.int32(2)], np.int32([3, -1, 2]))
    moved("Pack", [x], x[None])
    moved("stack", [counting(0, 2)] * 3, counting(0, 3, 2), ints=[1])
    refusal("stack", [x, z], "equal dims, found [2, 3, 2] and [2, 1, 2]")
    refusal("stack", [x], "axis 4 is out of range for rank 4", ints=[4])
    refusal("stack", [], "1 or more inputs")

    a, b = counting(2, 2, start=0), counting(2, 1)
    for dtype in DTYPES:
        parts = [typed(a, dtype), typed(b, dtype)]
        moved("concat", parts, typed(np.hstack([a, b]), dtype), ints=[1])


def reshapes() -> None:
    x = counting(2, 3, 2)
    moved("reshape", [x, np.int32([4, -1])], x.reshape(4, 3))
    moved("reshape", [x, np.uint8([12])], x.ravel(), ints=[-99])
    moved("reshape", [x], x.reshape(3, 4), ints=[-99, 3, 4])
    moved("reshape", [x], x.reshape(6, 2), ints=[-1, 2])
    moved("reshape", [x], x.reshape(3, 4), ints=[-102, 3, -1])
    moved("reshape", [x, np.int64([4, 3])], x.reshape(4, 3), ints=[-102])
    moved("reshape", [counting(1, 1), np.int32([])], counting())
    moved("reshape", [counting(1)], counting(), ints=[-99])
    moved("reshape", [counting()], counting(1, 1), ints=[1, -1])
    moved("reshape", [counting(0, 6)], counting(0, 3), ints=[-1, 3])
    moved("reshape", [counting(0, 6)], counting(2, 0, 3), ints=[2, 0, -1])
    refusal("reshape", [x], "same number of elements, found [2, 3, 2] and [0, 6]", ints=[0, 6])
    refusal("reshape", [x], "found [2, 3, 2] and [5, -1]", ints=[5, -1])
    refusal("reshape", [x], "at most one -1", ints=[-1, -1])
    refusal("reshape", [x], "negative dim -2", ints=[-2, -6])
    refusal("reshape", [x], "overflows", ints=[2**40, 2**40])
    refusal("reshape", [x, np.float32([12])], "expected integers, found float32")

    for axis in range(-3, 4):
        moved("flatten_2d", [x], x.reshape(math.prod(x.shape[:axis]), -1), ints=[axis])
    moved("flatten_2d", [counting(2, 0, 3)], counting(0, 3), ints=[2])
    refusal("flatten_2d", [x], "axis 4 is out of range", ints=[4])


def axis_changes() -> None:
    x = counting(2, 3, 4)
    for op in ("permute", "transpose"):
        moved(op, [x], x.T)
        moved(op, [x], x.transpose(1, 2, 0), ints=[1, -1, 0])
        moved(op, [x, np.int64([2, 0, 1])], x.transpose(2, 0, 1), ints=[0, 1, 2])
        moved(op, [counting()], counting())
    refusal("permute", [x], "axis 1 is listed twice", ints=[1, 1, 0])
    refusal("permute", [x], "2 axes were given for an array of rank 3", ints=[1, 0])

    x = counting(2, 3)
    for axis in range(-3, 3):
        moved("expand_dims", [x], np.expand_dims(x, axis), ints=[axis])
    moved("expand_dims", [x, np.int32(1)], x[:, None])
    moved("expand_dims", [x, np.int32(1)], x[None], ints=[0])
    refusal("expand_dims", [x], "axis 3 is out of range", ints=[3])
    refusal("expand_dims", [x], "integer argument 0 is missing")

    x = counting(1, 2, 1, 3)
    moved("squeeze", [x], x.squeeze())
    moved("squeeze", [x, np.int32([-2])], x.squeeze(2))
    moved("squeeze", [x, np.int32([2])], x.squeeze(0), ints=[0])
    moved("squeeze", [x], x.squeeze(2), ints=[1, 2])
    moved("squeeze", [counting(1, 1)], counting())
    moved("squeeze", [counting(1, 0)], counting(0))
    refusal("squeeze", [x], "axis 4 is out of range", ints=[4])

    x = counting(2, 3, 2)
    moved("reverse", [x], x)
    moved("reverse", [x], np.flip(x, (0, 2)), ints=[0, -1])
    moved("reverse_v2", [x, np.int32([1])], np.flip(x, 1), ints=[0])
    moved("reverse", [counting(0, 2)], counting(0, 2), ints=[0, 1])
    refusal("reverse", [x], "listed twice", ints=[2, -1])


def splits() -> None:
    x = counting(2, 6)
    moved("unstack", [x], list(x), ints=[0])
    moved("unpack", [x], list(x.T), ints=[-1])
    moved("unstack", [np.int64([4, 5])], [np.int64(4), np.int64(5)], ints=[0])
    moved("unstack", [counting(0, 2)], [], ints=[0])
    refusal("unstack", [counting()], "out of range for rank 0", ints=[0])
    refusal("unstack", [counting(0, 2**21)], "at most 2^20", ints=[1])

    moved("split", [x], np.split(x, 2), ints=[2])
    moved("split", [x], np.split(x, 3, 1), ints=[3, -1])
    for data in (x, x.astype(np.int64), x.astype(np.int32)):
        moved("split", [data, np.int32(1)], np.split(data, 2, 1), ints=[2])
        moved("split", [np.int32(1), data], np.split(data, 2, 1), ints=[2])
    moved("split", [np.int32(1), x], np.split(x, 2), ints=[2, 0])
    moved("split", [counting(0)], [counting(0)] * 2, ints=[2])
    refusal("split", [x], "4 for a dim of 6", ints=[4, 1])
    refusal("split", [x], "0 for a dim of 2", ints=[0])
    refusal("split", [counting(0)], "at most 2^20", ints=[2**40])

    moved("split_v", [x, np.int32([1, 1])], np.split(x, 2))
    moved("split_v", [x, np.int64([1, 0, 5]), np.int32(1)], np.split(x, [1, 1], 1))
    moved("split_v", [x, np.int32([2, -1, 1]), np.int32(0)], np.split(x, [2, 5], 1), ints=[-1])
    for sizes in ([2, 3], [4, 3], [-1, -1], [7, -1], [8, -2]):
        refusal("split_v", [x, np.int32(sizes)], f"{sizes} for a dim of 6", ints=[1])


def repeats() -> None:
    x = counting(2, 1, 3)
    moved("tile", [x], np.tile(x, (2, 3, 1)), ints=[2, 3, 1])
    moved("tile", [x, np.int32([1, 1, 2])], np.tile(x, (1, 1, 2)), ints=[5])
    moved("tile", [x, np.int32([1, 1, 2])], np.tile(x, (2, 1, 1)), ints=[2, 1, 1])
    moved("tile", [x], np.tile(x, (1, 0, 2)), ints=[1, 0, 2])
    moved("tile", [counting()], counting())
    tall = counting(*[1] * 19, 2)
    moved("tile", [tall], np.tile(tall, [2, *[1] * 18, 2]), ints=[2, *[1] * 18, 2])
    refusal("tile", [x], "found [2, 1, 3] and [2, 2]", ints=[2, 2])
    refusal("tile", [x], "a count of repeats is -1", ints=[1, -1, 1])
    refusal("tile", [x], "above its limit", ints=[2**20, 2**20, 1])

    moved("broadcast_to", [x, np.int32([2, 2, 2, 3])], np.broadcast_to(x, (2, 2, 2, 3)))
    moved("broadcast_to", [x, np.int64([2, 0, 3])], counting(2, 0, 3))
    moved("broadcast_to", [np.True_, np.int64([2])], np.ones(2, np.bool_))
    refusal("broadcast_to", [x, np.int32([2, 2, 4])], "broadcast to, found [2, 1, 3] and [2, 2, 4]")
    refusal("broadcast_to", [x, np.int32([3])], "broadcast to, found [2, 1, 3] and [3]")


def slices() -> None:
    x = counting(3, 4)
    moved("slice", [x, np.int32([1, 1]), np.int64([2, -1])], x[1:, 1:])
    moved("slice", [x], x[:1, 2:4], ints=[0, 2, 1, 2])
    moved("slice", [x], x[3:, :0], ints=[3, 0, -1, 0])
    moved("slice", [counting()], counting())
    refusal("slice", [x], "found [3, 4] and [0, 2] and [1, 3]", ints=[0, 2, 1, 3])
    for ints in ([-1, 0, 1, 1], [4, 0, -1, 1], [1, 1, -2, 1], [0, 1], [1, 1, 2**63 - 1, 1]):
        refusal("slice", [x], "a range within each axis", ints=ints)
    refusal("slice", [x, np.int32([0, 0])], "expected 3 inputs")


def encode_index(index: list[Any]) -> tuple[list[int], list[list[int]]]:
    """The masks, and the begins, ends and strides, for an index expression. Unread values are 9."""
    masks, rows = [0] * 5, []
    for place, entry in enumerate(index):
        if isinstance(entry, slice):
            masks[0] |= (entry.start is None) << place
            masks[2] |= (entry.stop is None) << place
            rows.append([9 if it is None else it for it in (entry.start, entry.stop, entry.step)])
        else:
            masks[1 if entry is ... else 3 if entry is None else 4] |= 1 << place
            rows.append([entry if isinstance(entry, int) else 9, 9, 1])
    return masks, [list(column) for column in zip(*rows)]


def strided_slices() -> None:
    x, generator = counting(3, 2, 4), random.Random(1)

    def draw(choices: list[Any]) -> Any:
        return choices[int(generator.random() * len(choices))]

    bounds = [None] * 8 + [-7, -3, -1, 0, 1, 2, 3, 7]
    for trial in range(60):
        ranges = (slice(draw(bounds), draw(bounds), draw([1, 1, 2, -1, -2])) for _ in range(3))
        index = [draw([it, it, draw([-2, -1, 0, 1])]) for it in ranges][: draw([1, 2, 3])]
        for extra in draw([[], [None], [...], [None, ..., None]]):
            index.insert(draw(list(range(len(index) + 1))), extra)
        masks, lists = encode_index(index)
        if trial % 2:
            moved("strided_slice", [x, *np.int32(lists)], x[tuple(index)], ints=masks)
        else:
            moved("stridedslice", [x], x[tuple(index)], ints=[*masks, *np.ravel(lists)])

    plain, one = [0] * 5, np.int64([1])
    moved("strided_slice", [x, one, np.int64([3])], x[1:3], ints=plain)
    moved("strided_slice", [x, one, one, one], x[0:2], ints=[*plain, 0, 2, 1])
    moved("strided_slice", [x], x[2:], ints=[*plain, 2**63 - 1, -(2**63), -(2**63)])
    refusal("strided_slice", [x], "a step is 0", ints=[*plain, 0, 2, 0])
    refusal("strided_slice", [x], "index 3 is out of range", ints=[0, 0, 0, 0, 1, 3, 4, 1])
    refusal("strided_slice", [x], "ellipsis mask is 3", ints=[0, 3, 0, 0, 0, *[1] * 6])
    refusal("strided_slice", [x], "no more entries than axes", ints=[*plain, *[1] * 12])
    refusal("strided_slice", [x], "as many begins", ints=[*plain, 0, 1, 1, 1])
    refusal("strided_slice", [x], "expected 3 to 4 inputs", ints=plain)


def pads() -> None:
    x, widths = counting(2, 3), np.int32([[1, 0], [2, 1]])
    moved("pad", [x, widths], np.pad(x, widths), ints=[0])
    moved("pad", [x, widths], np.pad(x, widths, constant_values=2.5), ints=[0], floats=[2.5])
    moved("pad", [x, widths, np.int32(-7)], np.pad(x, widths, constant_values=-7), floats=[2.5])
    moved("pad", [counting(0, 3), widths], np.zeros((1, 6), np.float32), ints=[0])
    moved("pad", [counting(), np.zeros((0, 2), np.int32)], counting(), ints=[0])
    modes: list[Any] = ["constant", "reflect", "symmetric"]
    for code, mode in enumerate(modes):
        for sizes in ([[0, 0], [0, 0]], [[1, 1], [2, 2]], [[0, 1], [1, 0]]):
            moved("pad", [x, np.int64(sizes)], np.pad(x, sizes, mode), ints=[code])
        cube, sizes = counting(2, 2, 2), [[1, 0], [0, 1], [1, 1]]
        moved("pad", [cube, np.int64(sizes)], np.pad(cube, sizes, mode), ints=[code])
    widest = np.int32([[2, 2], [3, 0]])
    moved("pad", [x, widest], np.pad(x, widest, "symmetric"), ints=[2])
    refusal("pad", [x, widest], "is 2, but must be no more than there is", ints=[1])
    refusal("pad", [x, widest + 1], "is 3, but must be no more than there is", ints=[2])
    refusal("pad", [x, -widths], "a padding is -1", ints=[0])
    refusal("pad", [x, widths[:1]], "two paddings for each axis", ints=[0])
    refusal("pad", [x, widths], "the padding mode is 3", ints=[3])
    refusal("pad", [x, widths, counting(2)], "a single value", ints=[0])

    x = counting(2, start=0)
    for dtype in DTYPES:
        expected = typed(np.pad(x, (1, 2), constant_values=1), dtype)
        moved("pad", [typed(x, dtype), np.int32([[1, 2]])], expected, ints=[0], floats=[1])


def measures() -> None:
    for x in (counting(2, 3), counting(), counting(4, 0, 1)):
        case("shape_of", [x], np.array(x.shape, np.int64))
        case("shape", [x], np.array(x.shape, np.int32), ints=[9])
        case("size", [x], np.int64(x.size))
        case("rank", [x], np.int32(x.ndim))
    case("size", [counting(2, 3)], np.int32(6), dtypes=["int32"])
    case("shape_of", [counting(2, 3)], np.int16([2, 3]), ints=[10], dtypes=["int16"])
    refusal("size", [counting(2, 64)], "128, which int8 cannot hold", dtypes=["int8"])
    case("size_at", [counting(2, 3)], np.int64(2), ints=[0])
    case("size_at", [counting(2, 3)], np.int64(3), ints=[-1])
    refusal("size_at", [counting(2, 3)], "axis 2 is out of range", ints=[2])
    refusal("shape_of", [counting(2)], "the dtype is 99", ints=[99])
    refusal("shape_of", [counting(0, 300)], "int8 for [0, 300]", ints=[7])


def generate() -> None:
    reshapes()
    axis_changes()
    joins()
    splits()
    repeats()
    slices()
    strided_slices()
    pads()
    measures()
