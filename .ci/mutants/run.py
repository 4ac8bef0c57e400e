"""Builds every mutant into one copy of the crate, and runs the check that each names.

A mutated function holds its body once for each of its mutants, and once unchanged. The variable
MUTANT chooses among them at run time, so that each suite is compiled only once.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from catalogue import MUTANTS, Mutant

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "target" / "mutants"
TIMEOUT_SECONDS = 1800

SWITCH = """
static MUTANT: std::sync::LazyLock<usize> =
    std::sync::LazyLock::new(|| std::env::var("MUTANT").unwrap().parse().unwrap());
"""

# The RUSTFLAGS and the cargo arguments of each suite: those of the step `loom`, so that its
# dependencies are reused.
LOOM = "--cfg loom --cfg crossbeam_loom --cfg crossbeam_sanitize"
MODELS = ["--manifest-path", "loom-tests/Cargo.toml", "--target", "host-tuple", "--test"]
SUITES: dict[str, tuple[str, list[str]]] = {
    "loom": (LOOM, [*MODELS, "fixed"]),
    "crossbeam": (LOOM, [*MODELS, "crossbeam", "-F", "crossbeam-loom"]),
    "unit": ("", ["-p", "shapetrie", "--lib", "--no-default-features", "-F", "interner-std"]),
}


def mutate(body: str, mutant: Mutant) -> str:
    """Replaces the first match. Any white space matches any other."""
    match = re.search(r"\s*".join(map(re.escape, mutant.old.split())), body)
    if not match:
        sys.exit(f"{mutant.name}: `{mutant.old}` is no longer in {mutant.function} of {mutant.file}")
    return body[: match.start()] + mutant.new + body[match.end() :]


def plant(source: str, function: str, mutants: list[Mutant]) -> str:
    found = re.search(rf"^( *)(?:pub\S* )?(?:unsafe )?fn {function}\b[^;]*?({{$.*?^\1}})$", source, re.M | re.S)
    if not found:
        sys.exit(f"{mutants[0].name}: {mutants[0].file} has no function {function}")
    arms = "".join(f"{MUTANTS.index(mutant)} => {mutate(found[2], mutant)}\n" for mutant in mutants)
    body = f"{{ match *crate::interner::MUTANT {{\n{arms}_ => {found[2]} }} }}"
    return source[: found.start(2)] + body + source[found.end(2) :]


def copy_crate() -> None:
    shutil.rmtree(COPY, ignore_errors=True)
    shutil.copytree(ROOT, COPY, ignore=shutil.ignore_patterns(".*", "target", "fuzz"))
    interner = COPY / "src" / "interner"
    by_place: dict[tuple[str, str], list[Mutant]] = defaultdict(list)
    for mutant in MUTANTS:
        by_place[mutant.file, mutant.function].append(mutant)
    for (file, function), mutants in by_place.items():
        (interner / file).write_text(plant((interner / file).read_text(), function, mutants))
    # Inlined, the copies would overflow the small stacks of loom's threads.
    for path in interner.rglob("*.rs"):
        path.write_text(path.read_text().replace("inline(always)", "inline"))
    (interner / "mod.rs").write_text((interner / "mod.rs").read_text() + SWITCH)


@cache
def build(suite: str) -> str:
    """Gives the path of the suite's test program."""
    flags, arguments = SUITES[suite]
    command = ["cargo", "test", "--locked", "--no-run", "--message-format=json-render-diagnostics"]
    env = os.environ | {"RUSTFLAGS": flags}
    done = subprocess.run(command + arguments, cwd=COPY, env=env, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}\nthe mutants do not compile")
    messages = map(json.loads, done.stdout.splitlines())
    return next(message["executable"] for message in messages if message.get("executable"))


def failure(mutant: Mutant) -> str | None:
    """Runs the mutant's tests as far as the first panic, and gives its message."""
    command = ["timeout", str(TIMEOUT_SECONDS), build(mutant.suite), "--nocapture", "--test-threads=1"]
    env = os.environ | {"MUTANT": str(MUTANTS.index(mutant))}
    with subprocess.Popen(
        [*command, mutant.test], env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        assert run.stdout is not None
        for line in run.stdout:
            if "running 0 tests" in line:
                sys.exit(f"no test is named {mutant.test}")
            if "panicked at" in line:
                message = next(run.stdout).strip()[:90]
                run.terminate()
                return message
    if run.returncode != 0:
        sys.exit(f"{mutant.name}: {mutant.test} ended with status {run.returncode}, but did not panic")
    return None


def main(name_filter: str) -> None:
    chosen = [mutant for mutant in MUTANTS if re.search(name_filter, mutant.name)]
    if not chosen:
        sys.exit(f"no mutant's name matches `{name_filter}`")
    copy_crate()

    survivors: list[str] = []
    for mutant in sorted(chosen, key=lambda mutant: list(SUITES).index(mutant.suite)):
        message = failure(mutant)
        if message is None:
            survivors.append(mutant.name)
        print(f"{'killed' if message else 'SURVIVED':8} {mutant.name:26} {mutant.test}: {message}", flush=True)
    if survivors:
        sys.exit(f"{len(survivors)} of {len(chosen)} survived: {' '.join(survivors)}")
    print(f"all {len(chosen)} were killed")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
