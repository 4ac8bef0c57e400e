"""Cases for the ops that choose elements by their order, or by whether they are equal."""

import numpy as np
from cases import refusal
from shaping import moved


def rankings() -> None:
    x = (np.arange(22).reshape(2, 11) ** 2 * 5 % 13).astype(np.float32)
    order = np.argsort(-x, kind="stable")
    for count in (0, 1, 2, 5, 6, 11):
        top = order[:, :count]
        moved("top_k", [x, np.int32(count)], [np.take_along_axis(x, top, 1), top], ints=[1, count])
    top = np.sort(order[:, :4])
    moved("top_k", [x], [np.take_along_axis(x, top, 1), top], ints=[4], bools=[False])
    moved("top_k", [np.uint8([3, 200, 7])], [np.uint8([200]), np.int32([1])], dtypes=["int32"])
    odd = np.float64([1, np.nan, np.inf, np.nan])
    moved("top_k", [odd], [odd[[1, 3, 2]], np.int64([1, 3, 2])], ints=[3])
    refusal("top_k", [x], "the count is 12", ints=[12])
    refusal("top_k", [x], "k alone", ints=[1, 3])
    refusal("top_k", [x], "holds every index, found int8", dtypes=["int8"])

    for nth in (0, 4, 10):
        moved("nth_element", [x, np.int32(nth)], np.sort(x)[:, nth])
        moved("nth_element", [x[1], np.int32(nth)], np.sort(x[1])[-1 - nth], ints=[1])
    refusal("nth_element", [x, np.int32(11)], "index 11 is out of range for a dim of 11")

    scores = np.float32([[1, 3, 2], [1, 3, 2], [5, 5, 5], [np.nan, 0, 0]])
    targets, verdicts = np.int32([2, 0, 2, 0]), np.array([True, False, True, False])
    moved("in_top_k", [scores, targets], verdicts, ints=[2])
    moved("in_top_k", [scores, targets, np.int64(2)], verdicts)
    refusal("in_top_k", [scores, targets + 1], "index 3 is out of range", ints=[2])

    moved("invert_permutation", [np.int32([2, 0, 3, 1])], np.int32([1, 3, 0, 2]))
    refusal("invert_permutation", [np.int32([1, 1])], "listed only once")


def sets() -> None:
    x = np.float32([4, np.nan, 0, 4, -0.0, np.nan, 4])
    values, groups = x[[0, 1, 2, 5]], np.int64([0, 1, 2, 0, 2, 3, 0])
    moved("unique", [x], [values, groups])
    moved("unique_with_counts", [x], [values, groups, np.bincount(groups)])
    moved("unique", [x[:0]], [x[:0], np.int32([])], dtypes=["int32"])
    large = np.int64([2**60 + 1, -1, 2**60, -1])
    moved("unique", [large], [large[:3], np.int64([0, 1, 2, 1])])
    refusal("unique", [x[None]], "a vector")
    moved("listdiff", [large, large[2:3]], [large[[0, 1, 3]], np.int64([0, 1, 3])])
    moved("listdiff", [x, x], [x[[1, 5]], np.int64([1, 5])])
    refusal("listdiff", [x, large], "one dtype")


def generate() -> None:
    rankings()
    sets()
