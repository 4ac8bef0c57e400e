"""Runs a model on NumPy arrays through the C API, without copying them in or out.

python examples/zero_copy.py PREFIX/lib/libshapetrie.so examples/models/moons.fb
"""

import ctypes
import sys
from ctypes import POINTER, byref, c_bool, c_char_p, c_int64, c_size_t, c_uint64, c_void_p

import numpy as np

Handle = c_uint64
Release = ctypes.CFUNCTYPE(None, c_void_p)
ST_MAX_WORDS = 68
DTYPES = {np.dtype(np.float32): 5, np.dtype(np.float64): 6, np.dtype(np.int32): 9, np.dtype(np.int64): 10}


class Memory(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t), ("release", Release), ("context", c_void_p)]


class Signature(ctypes.Structure):
    _fields_ = [
        ("inputs", POINTER(c_char_p)), ("input_count", c_size_t),
        ("outputs", POINTER(c_char_p)), ("output_count", c_size_t),
        ("iterations", c_uint64), ("nesting", c_size_t), ("bytes", c_size_t),
        ("plan_cache_bytes", c_size_t), ("is_for_firmware", c_bool),
    ]  # fmt: skip


library = ctypes.CDLL(sys.argv[1])
library.st_error_message.restype = c_char_p
# Each array stays here, and so alive, until the library lets go of its memory.
lent: dict[int, np.ndarray] = {}


def call(name: str, *arguments: object) -> None:
    if getattr(library, name)(*arguments) != 0:
        raise RuntimeError(f"{name}: {library.st_error_message().decode()}")


def make(name: str, *arguments: object) -> Handle:
    handle = Handle()
    call(name, *arguments, byref(handle))
    return handle


@Release
def release(key: int) -> None:
    del lent[key]


def wrap(array: np.ndarray) -> Handle:
    """An st_array over the memory of a NumPy array, with the same strides."""
    array = array.view()
    ints, words = c_int64 * array.ndim, (c_int64 * ST_MAX_WORDS)()
    if any(stride % array.itemsize for stride in array.strides):
        raise ValueError("strides must be whole elements")
    strides = ints(*(stride // array.itemsize for stride in array.strides))
    dtype, rank = DTYPES[array.dtype], c_size_t(array.ndim)
    call("st_shape_strided", dtype, ints(*array.shape), strides, rank, words, c_size_t(len(words)))

    start, end = np.lib.array_utils.byte_bounds(array)
    offset = c_size_t((array.ctypes.data - start) // array.itemsize)
    lent[id(array)] = array
    memory = Memory(start, end - start, release, id(array))
    return make("st_array_wrap", byref(memory), words, offset, c_bool(array.flags.writeable))


def main() -> None:
    inputs, outputs = (c_char_p * 1)(b"x"), (c_char_p * 2)(b"logits", b"probabilities")
    graph, interner = make("st_graph_open", sys.argv[2].encode()), make("st_interner_global", None)
    session = make("st_session_create", graph, interner, byref(Signature(inputs, 1, outputs, 2)))
    runner = make("st_runner_create", session)

    # Any strides will do: these points run backwards, and the logits are column-major.
    points = np.zeros((2, 2), np.float32)[::-1]
    logits, probabilities = np.zeros((2, 2), np.float32, order="F"), np.zeros((2, 2), np.float64)
    sources, targets = (Handle * 1)(wrap(points)), (Handle * 2)(wrap(logits), wrap(probabilities))

    # The memory is shared, so it can be filled after it is wrapped, and again for each run.
    upper_moon, lower_moon = [0, 1], [1, -0.5]
    for points[:], classes in ([upper_moon, lower_moon], [0, 1]), ([lower_moon, upper_moon], [1, 0]):
        call("st_runner_run_into", runner, sources, c_size_t(1), targets, c_size_t(2))
        print(points.tolist(), "->", probabilities.round(3).tolist())
        assert probabilities.argmax(axis=1).tolist() == classes
        assert np.allclose(probabilities, np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True))

    call("st_destroy_all")
    assert not lent


if __name__ == "__main__":
    main()
