"""The host's half of `.ci/run board`. The board's is examples/firmware/src/bin/trial.rs."""

import json
import os
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import numpy as np

Arrays = dict[str, np.ndarray]

FIRMWARE = Path(__file__).resolve().parents[2] / "examples/firmware"
TOLERANCE = 1e-4
# The instructions of the two loops that the board times first.
YARDSTICKS = (2_000_000, 3_000)


@dataclass
class Board:
    target: str
    qemu: str


BOARDS = {
    "m4": Board("thumbv7em-none-eabihf", "qemu-system-arm -M mps2-an386 -icount shift=6"),
    # A micro:bit with more memory than a real one, so that it can run the same models.
    "m0": Board(
        "thumbv6m-none-eabi",
        "qemu-system-arm -M microbit -icount shift=6"
        " -global nrf51-soc.flash-size=4194304 -global nrf51-soc.sram-size=4194304",
    ),
    "riscv": Board("riscv32imac-unknown-none-elf", "qemu-system-riscv32 -M virt -bios none -icount shift=0"),
}


@dataclass
class Case:
    inputs: Arrays
    expected: Arrays


def fail(message: str) -> NoReturn:
    sys.exit(f"error: {message}")


def shapetrie(*arguments: str | Path) -> str:
    done = subprocess.run([os.environ["SHAPETRIE"], *arguments], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        fail(f"`shapetrie {arguments[0]}` failed")
    return done.stdout


def given_file(variable: str) -> Path:
    if not os.environ.get(variable):
        fail("set MODEL to a model, and INPUTS and EXPECTED to npz files of arrays by name")
    path = Path(os.environ.get("CALLER_DIR", "."), os.environ[variable]).resolve()
    if not path.is_file():
        fail(f"{variable} is {str(path)!r}, which is not a file")
    return path


def load(path: Path) -> Arrays:
    try:
        with np.load(path) as archive:
            return dict(archive)
    except (OSError, ValueError, TypeError) as error:
        fail(f"{str(path)!r} is not an npz file: {error}")


def smaller_batches(model: Path, declared: dict[str, Any], given: Case, folder: Path) -> list[Case]:
    """The first rows of the inputs whose first axis is open, with the host's results for them."""
    batched = [name for name, array in given.inputs.items() if array.ndim and (declared.get(name) or [0])[0] < 0]
    lengths = {len(given.inputs[name]) for name in batched}
    cases = []
    for rows in range(1, min(lengths.pop(), 5) if len(lengths) == 1 else 0):
        inputs = {name: array[:rows] if name in batched else array for name, array in given.inputs.items()}
        np.savez(folder / "rows.npz", **inputs)
        command = [os.environ["SHAPETRIE"], "run", model, "--inputs", folder / "rows.npz"]
        command += ["--out", folder / "results.npz", *(f"--output={name}" for name in given.expected)]
        if subprocess.run(command, capture_output=True).returncode != 0:
            print("the model does not take a smaller batch, so its dims are fixed")
            return []
        cases.append(Case(inputs, load(folder / "results.npz")))
    return cases


def compile_model(model: Path, cases: list[Case], outs: list[Path]) -> None:
    options = [f"--output={name}" for name in cases[0].expected]
    for name in cases[0].inputs:
        ends = zip(cases[0].inputs[name].shape, cases[-1].inputs[name].shape)
        options.append(f"--input={name}={'x'.join(f'{least}..{most}' for least, most in ends)}")
    for out in outs:
        summary = shapetrie("compile", model, out, "--resize", *options)
    print(summary, end="")


def build(board: Board, source: Path) -> Path:
    """Links the program, which succeeds only if it has no allocator and no path to a panic."""
    command = f"cargo build --locked --quiet --release --bin trial -F roomy --target {board.target}"
    environment = os.environ | {"COMPILED_MODEL": str(source), "CARGO_TARGET_DIR": str(FIRMWARE / "target")}
    if subprocess.run(command.split(), cwd=FIRMWARE, env=environment).returncode != 0:
        fail("the program for the board does not build; the board has 4 MB each of flash and RAM")
    return FIRMWARE / "target" / board.target / "release/trial"


def write_inputs(file: BinaryIO, ports: list[dict[str, Any]], cases: list[Case]) -> None:
    file.write(struct.pack("<I", len(cases)))
    for case in cases:
        arrays = [case.inputs[port["name"]] for port in ports]
        file.write(np.array([dim for array in arrays for dim in array.shape], "<i8").tobytes())
        for port, array in zip(ports, arrays):
            if array.dtype.name != port["dtype"]:
                fail(f"the input {port['name']!r} is {array.dtype.name}, but the model takes {port['dtype']}")
            file.write(array.astype(array.dtype.newbyteorder("<")).tobytes(order="C"))


def read_words(file: BinaryIO, count: int) -> tuple[int, ...]:
    return struct.unpack(f"<{count}I", file.read(4 * count))


def check_output(file: BinaryIO, port: dict[str, Any], expected: np.ndarray) -> None:
    dims = tuple(np.frombuffer(file.read(8 * len(port["dims"])), "<i8").tolist())
    name = repr(port["name"])
    if (port["dtype"], dims) != (expected.dtype.name, expected.shape):
        fail(f"{name} is {port['dtype']} {dims}, not {expected.dtype.name} {expected.shape}")
    found = np.frombuffer(file.read(expected.nbytes), expected.dtype.newbyteorder("<")).reshape(dims)
    agrees = found == expected
    if expected.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            error = np.abs(found.astype(float) - expected)
            agrees |= np.isfinite(expected) & (error <= TOLERANCE * np.maximum(1, np.abs(expected)))
        agrees |= np.isnan(found) & np.isnan(expected)
    if not np.all(agrees):
        place = np.unravel_index(np.argmin(agrees), dims)
        fail(f"{name}{[int(it) for it in place]} is {found[place]} on the board, not {expected[place]}")


def check_results(file: BinaryIO, ports: list[dict[str, Any]], cases: list[Case]) -> dict[str, int]:
    """Checks what the board wrote, and gives its figures."""
    long, short = read_words(file, 2)
    per_tick = (YARDSTICKS[0] - YARDSTICKS[1]) / (long - short)
    if abs(short * per_tick - YARDSTICKS[1]) > 32:
        fail("the board's clock does not count instructions")
    plans = []
    for case in cases:
        plan, run = (round(ticks * per_tick) for ticks in read_words(file, 2))
        for port in ports:
            check_output(file, port, case.expected[port["name"]])
        shapes = " ".join("x".join(map(str, array.shape)) for array in case.inputs.values())
        print(f"{shapes}: the results agree; {plan} instructions to plan and {run} to run")
        plans.append(plan)
    static, stack = read_words(file, 2)
    print(f"RAM: {static} bytes of statics and {stack} of stack")
    return {"ram_bytes": static + stack, "instructions": run, "plan_instructions": max(plans)}


def measure(board: Board, model: Path, given: Case, folder: Path) -> dict[str, int]:
    facts = json.loads(shapetrie("inspect", model, "--json"))
    for name in facts.get("losses", []):
        if len(given.expected) > 1 and given.expected.pop(name, None) is not None:
            print(f"leaving out {name!r}, which is a training loss")
    if not given.expected:
        fail("EXPECTED holds no arrays")
    declared = {port["name"]: port["shape"] for port in facts.get("inputs", [])}
    cases = [*smaller_batches(model, declared, given, folder), given]

    compile_model(model, cases, [folder / "model.rs", folder / "model.stm"])
    image = json.loads(shapetrie("inspect", folder / "model.stm", "--json"))
    if missing := [port["name"] for port in image["inputs"] if port["name"] not in given.inputs]:
        fail(f"INPUTS lacks {missing}")
    with open(folder / "inputs.bin", "wb") as file:
        write_inputs(file, image["inputs"], cases)
    program = build(board, folder / "model.rs")
    command = [*board.qemu.split(), "-nographic", "-semihosting", "-kernel", program]
    if subprocess.run(["timeout", "600", *command], cwd=folder, stdin=subprocess.DEVNULL).returncode != 0:
        fail("the program failed on the board, or took over ten minutes")
    with open(folder / "results.bin", "rb") as file:
        figures = check_results(file, image["outputs"], cases)

    text, data = subprocess.check_output(["size", program], text=True).splitlines()[1].split()[:2]
    return {"flash_bytes": int(text) + int(data) - image["bytes"], "image_bytes": image["bytes"], **figures}


def main() -> None:
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    board = BOARDS.get(os.environ.get("BOARD") or "m4") or fail(f"BOARD is one of {list(BOARDS)}")
    model, given = given_file("MODEL"), Case(load(given_file("INPUTS")), load(given_file("EXPECTED")))
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(board, model, given, Path(folder))
    print(json.dumps(figures))
    for name, _, limit in (it.partition("=") for it in os.environ.get("LIMITS", "").split()):
        if name not in figures or not limit.isdigit():
            fail(f"LIMITS is like 'ram_bytes=8192 instructions=5000', with any of {list(figures)}")
        if figures[name] > int(limit):
            fail(f"{name} is {figures[name]}, which is more than {limit}")


if __name__ == "__main__":
    main()
