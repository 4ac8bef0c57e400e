"""Fetches all-MiniLM-L6-v2 and runs the benchmark on it: `python run.py FOLDER [PART..]`.

The parts are `check`, `time`, `threads` and `memory`, and all run by default. Models that are made
from the downloaded one are kept in the folder.
"""

import subprocess
import sys
from pathlib import Path

import onnx
import onnx.utils
from huggingface_hub import hf_hub_download
from onnxruntime.transformers import optimizer

BENCHES = Path(__file__).resolve().parents[1]
sys.path.append(str(BENCHES / "graphs"))
from with_onnxruntime import library  # noqa: E402


def bench(model: Path | str, *arguments: Path | str) -> None:
    command = [
        "cargo",
        "bench",
        "--locked",
        "--quiet",
        "-p",
        "shapetrie-minilm-bench",
        "--bench",
        "minilm",
        "--",
    ]
    command += ["--onnxruntime", library(), "--model", model, *arguments]
    if subprocess.run(command, cwd=BENCHES.parent, check=False).returncode != 0:
        sys.exit("the benchmark failed")


def optimised(model: str, path: Path) -> Path:
    """The model with the fusions that onnxruntime makes only offline."""
    if not path.exists():
        optimizer.optimize_model(
            model, "bert", num_heads=12, hidden_size=384, opt_level=0
        ).save_model_to_file(str(path))
    return path


def first_layer(model: str, path: Path) -> Path:
    """The model up to the end of its first layer, which takes a sixth of the time."""
    if not path.exists():
        whole = onnx.load(model)
        graph, result = whole.graph, whole.graph.output[0].name
        graph.node[-1].input[0] = "/encoder/layer.0/output/LayerNorm/Mul_output_0"
        onnx.save(
            onnx.utils.Extractor(whole).extract_model([it.name for it in graph.input], [result]),
            path,
        )
    return path


def main(folder: Path, parts: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model, quantized = (
        hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{it}.onnx")
        for it in ("model", "model_quantized")
    )
    peer = ["--optimised", optimised(model, folder / "optimised.onnx")]
    if "check" in parts:
        bench(model, "check")
        # A last bit's difference can move an activation to the next level, and that spreads.
        bench(quantized, "check", "--cosine", "0.98", "--difference", "0.5")
    if "time" in parts:
        bench(model, "time", "short", "mixed", "load", *peer)
    if "threads" in parts:
        bench(model, "--threads", "2", "time", "short", "mixed", *peer)
    if "memory" in parts:
        for subject in ("shapetrie", "onnxruntime"):
            bench(first_layer(model, folder / "first-layer.onnx"), "memory", subject)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["check", "time", "threads", "memory"])
