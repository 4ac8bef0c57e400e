"""Has NumPy check what shapetrie writes and reports.

`numpy_reads_back_what_we_write` runs this in a scratch folder, with the command as its argument.
"""

import json
import subprocess
import sys
import zipfile
from collections.abc import Iterator

import numpy as np

DTYPES = ["bool"] + [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
DTYPES += ["float16", "float32", "float64"]
SHAPES = [(), (0,), (7,), (2, 0, 3), (1, 5), (3, 4, 5), (2,) + (1,) * 30 + (3,), (130, 257)]


def shapetrie(*arguments: str) -> str:
    return subprocess.run([sys.argv[1], *arguments], check=True, stdout=subprocess.PIPE).stdout.decode()


def samples(dtype: str) -> Iterator[np.ndarray]:
    """Random bits, NaN payloads included, in each shape, byte order and memory order."""
    random = np.random.default_rng(1)
    for shape in SHAPES:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        raw = random.integers(0, 2 if dtype == "bool" else 256, size, dtype=np.uint8)
        for byte_order in "<>":
            for order in "CF":
                yield raw.view(np.dtype(dtype).newbyteorder(byte_order)).reshape(shape, order=order)


def assert_same(found: np.ndarray, original: np.ndarray) -> None:
    expected = original.astype(original.dtype.newbyteorder("<"))
    assert (found.dtype.str, found.shape) == (expected.dtype.str, expected.shape), (found, expected)
    assert found.flags.c_contiguous and found.tobytes() == expected.tobytes(), (found, expected)


def check_npz(dtype: str) -> None:
    arrays = {f"層/{index} x.npy": array for index, array in enumerate(samples(dtype))}
    np.savez_compressed("in.npz", **arrays)
    shapetrie("convert", "in.npz", "out.npz")
    with zipfile.ZipFile("out.npz") as archive:
        assert all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist())
    with np.load("out.npz") as converted:
        assert converted.files == list(arrays)
        for name, array in arrays.items():
            assert_same(converted[name], array)

    report = json.loads(shapetrie("inspect", "out.npz", "--json"))["arrays"]
    for shown, array in zip(report, arrays.values(), strict=True):
        assert shown["offset"] % 64 == 0
        in_place = np.fromfile("out.npz", np.dtype(dtype), array.size, offset=shown["offset"])
        assert_same(in_place.reshape(shown["shape"]), array)


def check_npy(dtype: str) -> None:
    for array in samples(dtype):
        np.save("in.npy", array)
        shapetrie("convert", "in.npy", "out.npy")
        assert_same(np.load("out.npy"), array)
    assert np.load("out.npy", mmap_mode="r").offset % 64 == 0


def check_casts_and_summaries(dtype: str) -> None:
    levels = np.asfortranarray(np.random.default_rng(2).uniform(0, 100, (9, 11)))
    sources = {name: (levels > 50 if name == "bool" else levels).astype(name) for name in DTYPES}
    np.savez("in.npz", **sources)
    command = [sys.argv[1], "convert", "in.npz", "out.npz", "--dtype", dtype, "--lossy"]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    report = json.loads(shapetrie("inspect", "out.npz", "--json"))["arrays"]
    with np.load("out.npz") as converted:
        for shown, (name, source) in zip(report, sources.items(), strict=True):
            expected = source.astype(dtype)
            assert_same(converted[name], expected)
            assert (shown["min"], shown["max"]) == (expected.min().item(), expected.max().item())
            assert shown["first"] == expected.ravel()[:8].tolist()
            np.testing.assert_allclose(shown["mean"], expected.mean(dtype=np.float64), rtol=1e-12)


def check_views() -> None:
    block = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    with np.load("views.npz") as views:
        assert_same(views["reversed"], block[:, :, ::-2])
        assert_same(views["broadcast"], np.broadcast_to(block, (2, 2, 3, 4)))
        assert_same(views["permuted"], block.transpose(1, 2, 0))


def main() -> None:
    check_views()
    for dtype in DTYPES:
        check_npz(dtype)
        check_npy(dtype)
        check_casts_and_summaries(dtype)
    print(f"NumPy {np.__version__} read back all {len(DTYPES)} dtypes")


if __name__ == "__main__":
    main()
