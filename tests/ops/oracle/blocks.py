"""Cases for the ops that move blocks, windows and stretches of cells."""

import numpy as np
from cases import case, refusal
from numpy.lib.stride_tricks import sliding_window_view
from shaping import counting, moved

FIRST = (0, 3, 1, 2)


def blocks() -> None:
    x = counting(2, 2, 4, 2)
    deep = x.reshape(2, 1, 2, 2, 2, 2).transpose(0, 1, 3, 2, 4, 5).reshape(2, 1, 2, 8)
    moved("space_to_depth", [x], deep, ints=[2, 1])
    moved("depth_to_space", [deep], x, ints=[2, 1])
    moved("space_to_depth", [x.transpose(FIRST)], deep.transpose(FIRST), ints=[2, 0])
    moved("depth_to_space", [deep.transpose(FIRST)], x.transpose(FIRST), ints=[2, 0])
    refusal("space_to_depth", [x], "that a block with cells divides", ints=[3, 1])

    sides, margins = np.int32([2, 3]), np.int32([[0, 2], [1, 1]])
    padded = np.pad(x, [(0, 0), *margins, (0, 0)])
    batches = np.concatenate([padded[:, i::2, j::3] for i in range(2) for j in range(3)])
    moved("space_to_batch_nd", [x, sides, margins], batches)
    moved("batch_to_space_nd", [batches, sides, margins], x)
    refusal("space_to_batch_nd", [x, sides, 0 * margins], "that a block with cells divides")
    refusal("space_to_batch_nd", [x, 0 * sides, margins], "a side of a block is 0")
    refusal("batch_to_space_nd", [batches, sides, 3 * margins], "within the axis")


def stretches() -> None:
    x = counting(3, 4)
    moved("roll", [x, np.int32([1, -6, 4]), np.int32([0, -1, 0])], np.roll(x, (5, -6), (0, 1)))
    moved("roll", [x], np.roll(x, 5), ints=[5])
    moved("roll", [x], np.roll(x, -1, (0, 1)), ints=[-1, 0, 1])
    moved("roll", [x[:0], np.int32(2), np.int32(0)], x[:0])
    refusal("roll", [x, np.int32([1, 2]), np.int32(0)], "a shift for each axis")

    lengths = np.int32([3, 0, 4])
    turned = np.stack([np.concatenate([row[:n][::-1], row[n:]]) for row, n in zip(x, lengths)])
    moved("reverse_sequence", [x, lengths], turned, ints=[1])
    moved("reverse_sequence", [x.T[:, None], lengths], turned.T[:, None], ints=[0, 2])
    refusal("reverse_sequence", [x, lengths + 1], "a length is 5", ints=[1, 0])

    widths = np.int32([[1, 2], [0, 3]])
    for mode, name in enumerate(("reflect", "symmetric")):
        moved("mirror_pad", [x, widths], np.pad(x, widths, name), ints=[mode])
        moved("mirror_pad", [x[0], widths[0]], np.pad(x[0], widths[0], name), ints=[mode])
    refusal("mirror_pad", [x, widths + 1], "no more than there is to mirror", ints=[0])

    moved("cumprod", [x, np.int32(1)], x.cumprod(1), ints=[0, 0])
    moved("cumprod", [np.int32([2, 3, 4])], np.int32([12, 4, 1]), ints=[1, 1, 0])


def dims() -> None:
    moved("shapes_of", [counting(2, 0), counting()], [np.int64([2, 0]), np.int64([])])
    moved("shapes_of", [counting(3)], np.int32([3]), dtypes=["int32"])
    moved("broadcast_dynamic_shape", [np.int32([2, 1, 0]), np.int32([3, 1])], np.int32([2, 3, 0]))
    refusal("broadcast_dynamic_shape", [np.int32([2]), np.int32([3])], "found [2] and [3]")
    moved("create", [np.int32([2, 1])], np.zeros((2, 1), np.int16), ints=[99, 8], bools=[False])
    refusal("create", [np.int32([2])], "the number of a dtype", ints=[99, 77])


def windows() -> None:
    x = counting(2, 4, 5, 2) ** 2 % 17
    for mode, pads in enumerate(([(0, 0), (0, 0)], [(0, 1), (1, 1)])):
        padded = np.pad(x[:1], [(0, 0), *pads, (0, 0)])
        seen = sliding_window_view(padded, (2, 3), (1, 2))[:, :, ::2, :, :, ::2]
        patches = np.moveaxis(seen, 3, -1).reshape(*seen.shape[:3], -1)
        moved("extract_image_patches", [x[:1]], patches, ints=[2, 2, 1, 2, 1, 2, mode])

    places = np.broadcast_to(np.arange(40).reshape(4, 5, 2), x.shape)
    pads = [(0, 0), (0, 1), (0, 1), (0, 0)]
    values, places = (
        sliding_window_view(np.pad(it, pads, constant_values=-1), (3, 2), (1, 2))[:, ::2, ::2]
        .reshape(2, 2, 3, 2, 6)
        for it in (x, places)
    )
    largest = values.max(-1)
    places = np.take_along_axis(places, values.argmax(-1)[..., None], -1)[..., 0]
    window = [3, 2, 2, 2, 0, 0, 1, 1, 1, 0]
    moved("max_pool_with_argmax", [x], [largest, places], ints=[*window, 1])
    expected = [largest.transpose(FIRST), (places % 2 * 20 + places // 2).transpose(FIRST)]
    moved("max_pool_with_argmax", [x.transpose(FIRST)], expected, ints=[*window, 0])


def transposed_convolutions() -> None:
    weights = counting(3, 1, 2, 3, start=-8)
    for mode, stride, height, width in ((0, 1, 4, 2), (0, 2, 6, 4), (1, 2, 3, 3), (1, 2, 4, 4)):
        lines, cells = (-(-n // stride) for n in ((height, width) if mode else (height - 2, width)))
        x = counting(1, lines, cells, 3) % 5
        full = np.zeros((1, lines * stride + 3, cells * stride, 2), np.float32)
        for line, cell, tap in np.ndindex(lines, cells, 3):
            full[0, line * stride + tap, cell * stride] += weights[tap, 0] @ x[0, line, cell]
        top = ((lines - 1) * stride + 3 - height) // 2 if mode else 0
        y, ints = full[:, top : top + height, :width], [3, 1, stride, stride, 0, 0, 1, 1, mode]
        case("deconv2d_tf", [np.int32(y.shape), weights, x], y, ints=[*ints, 1])
    x, y = x.transpose(FIRST), y.transpose(FIRST)
    case("deconv2d_tf", [np.int32(y.shape), weights, x], y, ints=[*ints, 0])
    wrong = np.int32([1, 2, 2, 4])
    refusal("deconv2d_tf", [wrong, weights, x], "the convolution takes", ints=[*ints, 0])


def lstm_blocks() -> None:
    x, weights = np.sin(counting(3, 2, 1)), np.cos(counting(3, 8))
    start, peepholes, bias = np.sin(counting(2, 2, 2)), np.cos(counting(3, 2)), np.sin(counting(8))
    (c, h), steps = start, []
    for row in x:
        i, g, f, o = np.split(np.concatenate([row, h], 1) @ weights + bias, 4, 1)
        i, f = (1 / (1 + np.exp(-it)) for it in (i + peepholes[0] * c, f + peepholes[1] * c + 1))
        c = np.clip(f * c + i * np.tanh(g), -0.5, 0.5)
        o = 1 / (1 + np.exp(-o - peepholes[2] * c))
        h = o * np.tanh(c)
        steps.append([i, c, f, o, np.tanh(g), np.tanh(c), h])
    results = np.stack(steps, 1)
    for layout, order in enumerate(((0, 1, 2), (1, 2, 0), (1, 0, 2))):
        inputs = [np.int64(3), x.transpose(order), *start, weights, *peepholes, bias]
        expected = [result.transpose(order) for result in results]
        case("lstmBlock", inputs, expected, ints=[1, layout], floats=[1, 0.5])
    refusal("lstmBlock", inputs, "the layout is 3", ints=[1, 3], floats=[1, 0.5])


def generate() -> None:
    blocks()
    stretches()
    dims()
    windows()
    transposed_convolutions()
    lstm_blocks()
