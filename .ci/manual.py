"""Checks the manual: its links, its index, its length, and that a test compiles each Rust snippet."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MAX_WORDS = 25_000
FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.M | re.S)

readme = Path("README.md")
pages = [readme, *sorted(Path("docs").rglob("*.md"))]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link within the repository."""
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", page.read_text()))
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / file if file else page).resolve(), anchor


def faults() -> Iterator[str]:
    for page in [*pages, Path("CHANGELOG.md"), Path("CONTRIBUTING.md")]:
        for file, anchor in links(page):
            if not file.exists() or anchor and anchor not in anchors(file):
                yield f"{page} has a dead link to {file.name}#{anchor}"

    # The pages of a subfolder may be listed by the page of the folder's name.
    indexes = [readme, *(page for page in pages if page.with_suffix("").is_dir())]
    indexed = {file for index in indexes for file, _ in links(index)}
    doctested = Path("src/manual.rs").read_text()
    files = subprocess.check_output(["git", "ls-files", "*.rs"], text=True).splitlines()
    sources = ["".join(Path(file).read_text().split()) for file in files]
    for page in pages:
        if page != readme and page.resolve() not in indexed:
            yield f"README.md does not link to {page}"
        for tag, code in FENCE.findall(page.read_text()):
            if tag == "rust,ignore":
                # It needs other flags, targets or crates than a doctest has.
                if not any("".join(code.split()) in source for source in sources):
                    yield f"{page} has an ignored snippet that is in no source file: {code[:40]!r}"
            elif tag.startswith("rust") and f'"../{page}"' not in doctested:
                yield f"src/manual.rs does not list {page}"

    words = sum(len(page.read_text().split()) for page in pages)
    if words >= MAX_WORDS:
        yield f"the manual has {words} words, and must have fewer than {MAX_WORDS}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
