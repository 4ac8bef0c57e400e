"""Prints NumPy's version and the seconds of its fastest Philox fill of float32 values.

The arguments are the number of values and the number of fills.
"""

import sys
import timeit

import numpy as np


def fastest_fill(length: int, rounds: int) -> float:
    generator = np.random.Generator(np.random.Philox(119))
    values = np.zeros(length, np.float32)
    seconds = timeit.repeat(lambda: generator.random(dtype=np.float32, out=values), number=1, repeat=rounds)
    return min(seconds)


if __name__ == "__main__":
    print(np.__version__, fastest_fill(int(sys.argv[1]), int(sys.argv[2])))
