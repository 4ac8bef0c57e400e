"""Checks the names that the manual cites against the header and the source."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[2]


def faults() -> Iterator[str]:
    header = re.sub("//.*", "", (ROOT / "include/shapetrie.h").read_text())
    declared = set(re.findall(r"\w+", header))
    for page in ROOT / "docs/c-api.md", ROOT / "docs/upstream-names.md":
        for name in sorted(set(re.findall(r"\b(?:st|ST)_\w+", page.read_text())) - declared):
            yield f"{page.name}: the header has no {name}"

    # Items, fields and variants. Each part of a path must be one, though not of the part before it.
    paths = set(ROOT.glob("src/**/*.rs")) - set(ROOT.glob("src/ffi/**/*.rs"))
    source = "".join(path.read_text() for path in paths)
    item = r"\bpub (?:const |unsafe )*(?:fn|struct|enum|type|trait|const|mod) (\w+)"
    rust = {"".join(it) for it in re.findall(rf"{item}|\bpub (\w+):|^    ([A-Z]\w*)\b", source, re.MULTILINE)}
    for row in (ROOT / "docs/upstream-names.md").read_text().splitlines():
        if not row.startswith("| "):
            continue
        _, in_rust, in_c = row.strip("|").split("|")
        for cell, known in (in_rust, rust | {"Clone", "Display", "Drop", "Eq", "Hash", "Ord"}), (in_c, declared):
            for name in re.findall(r"\w+", " ".join(re.findall("`([^`]*)`", cell))):
                if name not in known:
                    yield f"upstream-names.md: there is no {name}, in {cell}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)
