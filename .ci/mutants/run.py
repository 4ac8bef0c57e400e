"""Applies each mutant of the catalogue to a copy of the crate, and runs the check that it names."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from catalogue import MUTANTS, Mutant

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target" / "mutants"
COPY = WORK / "copy"
TIMEOUT_SECONDS = 900

MODELS = ["--manifest-path", "loom-tests/Cargo.toml", "--test"]
# The RUSTFLAGS and the cargo arguments of each suite.
SUITES: dict[str, tuple[str, list[str]]] = {
    "loom": ("--cfg loom", [*MODELS, "fixed"]),
    "crossbeam": ("--cfg loom --cfg crossbeam_loom --cfg crossbeam_sanitize", [*MODELS, "crossbeam"]),
    "unit": ("", ["-p", "shapetrie", "--lib"]),
}


def copy_crate() -> None:
    shutil.rmtree(COPY, ignore_errors=True)
    # Fresh times, so that cargo never takes an earlier run's mutant for the original.
    ignore = shutil.ignore_patterns(".*", "target")
    shutil.copytree(ROOT, COPY, ignore=ignore, copy_function=shutil.copy)


def mutate(source: str, mutant: Mutant) -> str:
    """Replaces the first match inside the mutant's item. Any white space matches any other."""
    item = re.search(rf"^( *)(?:pub\S* )?(?:fn|const) {mutant.item}\b", source, re.M)
    end = item and re.compile(rf"^{item[1]}(}}|\S.*;)$", re.M).search(source, item.start())
    pattern = re.compile(r"\s*".join(map(re.escape, mutant.old.split())))
    match = item and end and pattern.search(source, item.start(), end.end())
    if not match:
        sys.exit(f"{mutant.name}: `{mutant.old}` is no longer in {mutant.item} of {mutant.file}")
    return source[: match.start()] + mutant.new + source[match.end() :]


def build(suite: str, what: str) -> str:
    """Gives the path of the suite's test program."""
    flags, arguments = SUITES[suite]
    command = ["cargo", "test", "--locked", "--no-run", "--target-dir", str(WORK / suite)]
    command += ["--message-format=json-render-diagnostics", *arguments]
    env = {"RUSTFLAGS": flags, "CARGO_PROFILE_DEV_OPT_LEVEL": "0", "CARGO_PROFILE_DEV_DEBUG": "0"}
    done = subprocess.run(command, cwd=COPY, env=os.environ | env, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}\n{what} does not compile")
    messages = map(json.loads, done.stdout.splitlines())
    return next(message["executable"] for message in messages if message.get("executable"))


def failure(program: str, test: str) -> str | None:
    """Runs the tests with this in their names, and gives the first panic's message, if any."""
    done = subprocess.run(
        [program, "--nocapture", test],
        env=os.environ | {"RUST_BACKTRACE": "0"},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    if "running 0 tests" in done.stdout:
        sys.exit(f"no test is named {test}")
    if done.returncode == 0:
        return None
    panic = re.search(r"panicked at .*\n\s*(.*)", done.stderr)
    if not panic:
        sys.exit(f"{done.stderr}\n{test} ended with status {done.returncode}, but did not panic")
    return panic[1][:90]


def judge(mutant: Mutant) -> tuple[str, str]:
    """Gives the verdict, in capitals if it is not the one expected, and the grounds for it."""
    path = COPY / "src" / "interner" / mutant.file
    original = path.read_text()
    path.write_text(mutate(original, mutant))
    message = failure(build(mutant.suite, mutant.name), mutant.test)
    path.write_text(original)
    if message is not None:
        return "KILLED" if mutant.survives else "killed", f"{mutant.test}: {message}"
    return ("survived", mutant.survives) if mutant.survives else ("SURVIVED", mutant.test)


def main(name_filter: str) -> None:
    chosen = [mutant for mutant in MUTANTS if re.search(name_filter, mutant.name)]
    if not chosen:
        sys.exit(f"no mutant's name matches `{name_filter}`")
    copy_crate()
    for mutant in chosen:
        mutate((COPY / "src" / "interner" / mutant.file).read_text(), mutant)
    for suite, test in sorted({(mutant.suite, mutant.test) for mutant in chosen}):
        if (message := failure(build(suite, "the original"), test)) is not None:
            sys.exit(f"{test} fails without any mutant: {message}")

    tally: Counter[str] = Counter()
    for mutant in chosen:
        verdict, grounds = judge(mutant)
        tally[verdict] += 1
        print(f"{verdict:8} {mutant.name:30} {grounds}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in tally.items()))
    if any(verdict.isupper() for verdict in tally):
        sys.exit("the verdicts in capitals are not those that the catalogue expects")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
