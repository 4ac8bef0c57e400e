"""Writes `../fixtures/FAMILY.jsonl` from the cases that `generate()` in `FAMILY.py` states."""

import argparse
import importlib
import json
import sys
from itertools import zip_longest
from pathlib import Path
from typing import Any

import cases
import numpy as np

SCRIPTS = Path(__file__).resolve().parent
FIXTURES = SCRIPTS.parent / "fixtures"

# How far NumPy's own results may differ between versions and processors.
TOLERANCES = {"float64": 1e-11, "float32": 1e-5, "float16": 2e-3, "bfloat16": 1.6e-2}


def families() -> list[str]:
    """The scripts in this folder that have a `generate`."""
    names = sorted(path.stem for path in SCRIPTS.glob("*.py") if path.stem != "generate")
    return [name for name in names if hasattr(importlib.import_module(name), "generate")]


def lines_of(family: str) -> list[str]:
    cases.lines.clear()
    importlib.import_module(family).generate()
    return [json.dumps(line, separators=(",", ":")) for line in cases.lines]


def arrays_agree(left: list[Any], right: list[Any]) -> bool:
    tolerance = TOLERANCES.get(left[0])
    if tolerance is None or left[:2] != right[:2]:
        return left == right
    ours, theirs = (np.array(array[2].split(), np.float64) for array in (left, right))
    return bool(np.allclose(ours, theirs, rtol=tolerance, atol=tolerance, equal_nan=True))


def lines_agree(fresh: str, committed: str) -> bool:
    left, right = json.loads(fresh), json.loads(committed)
    for key in ("inputs", "outputs"):
        ours, theirs = left.pop(key, []), right.pop(key, [])
        if len(ours) != len(theirs) or not all(map(arrays_agree, ours, theirs)):
            return False
    return bool(left == right)


def faults_of(path: Path, fresh: list[str]) -> list[str]:
    committed = path.read_text().splitlines() if path.exists() else []
    return [
        f"{path.name}:{number} is not what {path.stem}.py gives"
        for number, pair in enumerate(zip_longest(fresh, committed, fillvalue="{}"), 1)
        if not lines_agree(*pair)
    ]


def main() -> None:
    known = families()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", nargs="*", help=f"default: {' '.join(known)}")
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    options = parser.parse_args()
    if unknown := set(options.family) - set(known):
        parser.error(f"there is no script for {', '.join(sorted(unknown))}")

    faults = [f"{it.name} has no script" for it in FIXTURES.glob("*.jsonl") if it.stem not in known]
    for family in options.family or known:
        path, lines = FIXTURES / f"{family}.jsonl", lines_of(family)
        if options.check:
            faults += faults_of(path, lines)
        else:
            path.write_text("".join(line + "\n" for line in lines))
        print(f"{family}: {len(lines)} cases")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
