"""Checks that the layers of src/ depend one way, and that no files import each other in a circle.

Each path in the source is followed through re-exports to the file that defines it. A circle is
looked for among the entries of each folder, where a subfolder counts as one entry. A folder's own
mod.rs is exempt, since it declares those entries and they may extend its types. So are `pub use`,
which only says where users find an item, and tests.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# Each may use only those before it.
LAYERS = "shape interner random kernels ir runtime sync file array npy ops graph formats compile trace ffi".split()

Name = tuple[str, ...]

NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|\br(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.S)
TESTS = re.compile(r"#\[cfg\((?:all\()?test\b[^\]]*\]\s*mod \w+ \{.*", re.S)
USE = re.compile(r"\b(pub(?:\([^)]*\))?\s+)?use\s+([^;<]+);")
INLINE_PATH = re.compile(r"(?<![$\w])(?<!\(in )(?:crate|super)(?:::\w+)+")


@dataclass
class Module:
    file: Path
    # The path that each imported name stands for.
    imports: dict[str, Name] = field(default_factory=dict)
    uses: list[Name] = field(default_factory=list)


def leaves(tree: str) -> Iterator[tuple[str, Name]]:
    """Each name that a `use` brings in, with its path."""
    prefixes: list[Name] = [()]
    path: Name = ()
    alias = ""
    for token in re.findall(r"as \w+|\w+|[*{},]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in "},":
            if path:
                whole = prefixes[-1] + (() if path == ("self",) else path)
                yield alias or whole[-1], whole
            path, alias = (), ""
            if token == "}":
                prefixes.pop()
        elif token.startswith("as "):
            alias = token[3:]
        else:
            path += (token,)


def read(source: Path) -> dict[Name, Module]:
    modules: dict[Name, Module] = {}
    for file in sorted(source.rglob("*.rs")):
        name = file.relative_to(source).with_suffix("").parts
        if name[0] in ("bin", "manual") or "tests" in name:
            continue
        module = modules[name[:-1] if name[-1] in ("mod", "lib") else name] = Module(file)
        code = TESTS.sub("", NOT_CODE.sub("", file.read_text()))
        for visibility, tree in USE.findall(code):
            for alias, path in leaves(tree):
                module.imports[alias] = path
                if visibility.strip() != "pub":
                    module.uses.append(path)
        module.uses += [tuple(path.split("::")) for path in INLINE_PATH.findall(USE.sub("", code))]
    return modules


def home(modules: dict[Name, Module], start: Name, path: Name) -> Name:
    """The module that defines what `path` names in `start`. What other crates define counts as `start`'s."""
    at = start
    for step in path:
        if step == "crate":
            at = ()
        elif step == "super":
            at = at[:-1]
        elif at + (step,) in modules:
            at += (step,)
        elif step != "self":
            imported = modules[at].imports.get(step)
            if imported is None or (at, imported) == (start, path):
                break
            at = home(modules, at, imported)
            if at[-1:] != imported[-1:]:
                break
    return at


def faults(modules: dict[Name, Module]) -> Iterator[str]:
    # For each entry of a folder, the others that it uses, each with an example.
    needs: dict[Name, dict[Name, str]] = {}
    for name, module in modules.items():
        if len(name) == 1 and name[0] not in LAYERS:
            yield f"{module.file} is in no layer"
            return
        for path in module.uses:
            used = home(modules, name, path)
            depth = next((i for i, (a, b) in enumerate(zip(name, used)) if a != b), None)
            example = f"{module.file} uses {'::'.join(path)}"
            if depth == 0 and LAYERS.index(used[0]) > LAYERS.index(name[0]):
                yield f"{example}, of the later layer {used[0]}"
            elif depth:
                needs.setdefault(name[: depth + 1], {}).setdefault(used[: depth + 1], example)
    while True:
        try:
            return TopologicalSorter(needs).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            steps = [needs[user].pop(used) for user, used in zip(circle, circle[1:])]
            yield "\n  ".join(["a circle:", *steps])


if __name__ == "__main__":
    sys.exit("\n".join(faults(read(Path(sys.argv[1])))) or None)
