"""Cases for resizing, boxes and colours."""

import colorsys

import numpy as np
from cases import case, refusal
from numpy.typing import NDArray
from shaping import counting, moved

Floats = NDArray[np.float64]


def positions(old: int, new: int, corners: bool, centres: bool) -> Floats:
    at = np.arange(new)
    return np.linspace(0, old - 1, new) if corners else (at + centres / 2) * old / new - centres / 2


def linear(old: int, new: int, corners: bool, centres: bool) -> Floats:
    at = positions(old, new, corners, centres)
    return np.stack([np.interp(at, np.arange(old), cell) for cell in np.eye(old)], 1)


def nearest(old: int, new: int, corners: bool, centres: bool) -> Floats:
    at = positions(old, new, corners, centres) + (corners or centres) / 2
    return np.eye(old)[np.minimum(at.astype(int), old - 1)]


def cubic(old: int, new: int, corners: bool, centres: bool) -> Floats:
    cells, a = np.arange(-2, old + 2), -0.5 if centres else -0.75
    d = abs(np.round(positions(old, new, corners, centres) * 1024)[:, None] / 1024 - cells)
    near, far = np.polyval([a + 2, -a - 3, 0, 1], d), a * np.polyval([1, -5, 8, -4], d)
    weights = np.where(d <= 1, near, far * (d < 2))
    weights = weights[:, 2:-2] if centres else weights @ np.eye(old)[cells.clip(0, old - 1)]
    return weights / weights.sum(1, keepdims=True)


def resizes() -> None:
    x, size = counting(1, 3, 5, 2) ** 2 % 11, np.int32([7, 3])
    for name, weigh in (("nearest_neighbor", nearest), ("bilinear", linear), ("bicubic", cubic)):
        for flags in ((False, False), (True, False), (False, True)):
            y = np.einsum("ih,jw,bhwc->bijc", weigh(3, 7, *flags), weigh(5, 3, *flags), x)
            case(f"resize_{name}", [x, size], y.astype(np.float32), bools=flags)
        dtype = np.float32 if name == "bicubic" else np.float64
        case(f"resize_{name}", [np.float64(x[0])], dtype(y[0]), ints=size, bools=flags, rtol=1e-5)
        refusal(f"resize_{name}", [x, size], "by corners or by centres", bools=[True, True])
        refusal(f"resize_{name}", [x, 0 * size], "from 1 to 2^20")
    fine = x.repeat(7, 1).repeat(3, 2).reshape(1, 7, 3, 3, 5, 2)
    case("resize_area", [np.int32(x), size], fine.mean((2, 4)))
    line, pairs = np.float32([1, 9, 3, 5, 4]), np.float32([[5, 4, 4]] * 2)
    case("resize_area", [line[None, :, None]], pairs[..., None], ints=[2, 3], bools=[True])


def boxes() -> None:
    image = counting(2, 3, 3, 1)
    frames, sources = np.float32([[0, 0.25, 1, 0.75], [0.5, 1, 1.5, 0]]), np.int32([1, 0])
    inputs = [image, frames, sources, np.int32([2, 2])]
    blended = np.float32([[[10.5, 11.5], [16.5, 17.5]], [[6, 4], [-1, -1]]])[..., None]
    case("crop_and_resize", inputs, blended, floats=[-1])
    case("crop_and_resize", inputs, np.ceil(blended), floats=[-1], ints=[1])
    middles = np.float32([14, 8]).reshape(2, 1, 1, 1)
    case("crop_and_resize", [*inputs[:3], np.int32([1, 1])], middles)
    refusal("crop_and_resize", [image, frames, sources + 1, inputs[3]], "index 2 is out of range")

    frames = np.float32([[[0, 0, 0.5, 0.75], [0.75, -1, 2, 0.5], [1, 0, 0, 1]]])
    drawn = [[7, 7, 7, 7, 0], [7, 0, 0, 7, 0], [7, 7, 7, 7, 0], [8, 8, 8, 0, 0], [0, 0, 8, 0, 0]]
    blank, colors = np.zeros((1, 5, 5, 1), np.float32), np.float32([[7, 1], [8, 1]])
    moved("draw_bounding_boxes", [blank, frames, colors], np.float32(drawn).reshape(blank.shape))
    refusal("draw_bounding_boxes", [blank, frames, colors[:0]], "a matrix of colours")

    # The second box, whose corners are exchanged, has half of the first. The third lies apart.
    frames = np.float32([[0, 0, 2, 2], [2, 1, 0, 0], [5, 5, 6, 6], [0, 0, 2, 1.9]])
    inputs = [frames, np.float32([0.9, 0.5, 0.25, 0.9])]
    moved("non_max_suppression", inputs, np.int32([0, 1, 2]), ints=[9])
    moved("non_max_suppression", inputs, np.int32([0, 2]), ints=[9], floats=[0.4, 0.25])
    moved("non_max_suppression", [*inputs, np.int32(2), np.float32(1)], np.int32([0, 3]))
    moved("non_max_suppression_v3", inputs, np.int32([0, 2]), ints=[9])
    limits = [np.int32(9), np.float32(0.6), np.float32(0.25)]
    moved("non_max_suppression_v3", [*inputs, *limits], np.int32([0, 1]))
    refusal("non_max_suppression", inputs, "from 0 to 1", ints=[1], floats=[2])


def colors() -> None:
    rgb = np.float64([[0.9, 0.2, 0.4], [0.1, 0.8, 0.3], [0.5, 0.2, 0.7], [0.3] * 3, [0] * 3])
    hsv = np.array([colorsys.rgb_to_hsv(*pixel) for pixel in rgb])
    case("rgb_to_hsv", [rgb], hsv)
    case("hsv_to_rgb", [np.float32(hsv.T)], np.float32(rgb.T), ints=[0])
    turned = np.array([colorsys.hsv_to_rgb((h - 0.4) % 1, s, v) for h, s, v in hsv])
    case("adjust_hue", [rgb, np.float64(-0.4)], turned)
    stronger = np.array([colorsys.hsv_to_rgb(h, min(1.2 * s, 1), v) for h, s, v in hsv])
    case("adjust_saturation", [rgb], stronger, floats=[1.2])
    refusal("rgb_to_hsv", [rgb.T], "three channels")
    x = counting(2, 2, 3, 2) ** 2
    means = x.mean((1, 2), keepdims=True)
    case("adjust_contrast_v2", [x, np.float32(2)], 2 * x - means)
    refusal("adjust_contrast_v2", [rgb], "expected images", floats=[2])


def generate() -> None:
    resizes()
    boxes()
    colors()
