"""Runs the graph benchmark with onnxruntime in it too, and prints the ratios that have targets.

Needs the `onnxruntime` package, for its shared library. Exits with 1 if a ratio misses its target.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from statistics import median

Case = tuple[str, int]
# For each subject, its microseconds in each round.
Times = dict[str, list[float]]

ROOT = Path(__file__).resolve().parents[2]
SUBJECTS = ("shapetrie", "tract", "onnxruntime")

# The most that we may take of the faster peer's time.
TARGETS: dict[Case, float] = {
    ("mlp_moon", 1): 0.33,
    ("mlp_mnist", 1): 1.0,
    ("lenet", 1): 1.0,
    ("mlp_mnist", 64): 0.9,
    ("lenet", 64): 1.25,
    ("transformer", 1): 1.25,
}


def library() -> Path:
    package = find_spec("onnxruntime")
    if package is None or package.origin is None:
        sys.exit("onnxruntime is not installed: pip install onnxruntime")
    folder = Path(package.origin).parent / "capi"
    for pattern in ("libonnxruntime.so*", "libonnxruntime.*dylib", "onnxruntime.dll"):
        for path in folder.glob(pattern):
            return path
    sys.exit(f"there is no shared library in {folder}")


def benchmark(name_filter: str) -> list[str]:
    """The lines of JSON from one run."""
    command = ["cargo", "bench", "--quiet", "--bench", "graphs", "--", name_filter, "--json"]
    command += ["--onnxruntime", str(library())]
    finished = subprocess.run(command, cwd=ROOT, check=False, stdout=subprocess.PIPE, text=True)
    if finished.returncode != 0:
        sys.exit("the benchmark failed")
    return finished.stdout.splitlines()


def print_table(lines: list[str]) -> bool:
    """Gives whether every target that was measured is met."""
    cases: dict[Case, Times] = defaultdict(lambda: defaultdict(list))
    for row in map(json.loads, lines):
        cases[row["model"], row["batch"]][row["subject"]].append(row["us"])
    print(f"{'model':20} batch", *(f"{it:>12}" for it in SUBJECTS), " ratio target")
    are_met = True
    for (model, batch), times in cases.items():
        cells = [f"{median(times[it]):12.3f}" for it in SUBJECTS if it in times]
        if (target := TARGETS.get((model, batch))) is not None:
            rounds = zip(*(times[it] for it in SUBJECTS))
            ratio = median(ours / min(peers) for ours, *peers in rounds)
            are_met &= ratio <= target
            cells.append(f"{ratio:6.2f} {target:6.2f} {'met' if ratio <= target else 'MISSED'}")
        print(f"{model:20} {batch:5}", *cells)
    return are_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="part of the models' names")
    parser.add_argument("--rounds", type=int, default=1, help="how often to time everything")
    parser.add_argument("--json", action="store_true", help="print a line for each result instead")
    options = parser.parse_args()
    lines = [line for _ in range(options.rounds) for line in benchmark(options.filter)]
    if options.json:
        print(*lines, sep="\n")
    elif not print_table(lines):
        sys.exit(1)


if __name__ == "__main__":
    main()
