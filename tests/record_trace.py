"""Tests examples/record_trace.py against PyTorch. `.ci/run torch` runs it."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import torch

EXAMPLES = Path(__file__).parent.parent / "examples"
sys.path.insert(0, str(EXAMPLES))
from record_trace import record  # noqa: E402


def trace_of(work):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.jsonl")
        with record(path):
            work()
        return [json.loads(line) for line in path.read_text().splitlines()]


def dims_of(work):
    return [line["shape"] for line in trace_of(work)]


class Recording(unittest.TestCase):
    def test_inference_mode_sees_the_shapes_that_no_grad_does(self):
        nn = torch.nn
        for model, dims in [
            (nn.TransformerDecoderLayer(16, 2, 32), [(5, 3, 16), (7, 3, 16)]),
            (nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Flatten(), nn.Linear(144, 2)), [(2, 3, 8, 8)]),
            (nn.GRU(4, 6), [(5, 2, 4)]),
        ]:
            inputs, seen = [torch.rand(it) for it in dims], []
            for mode in (torch.no_grad, torch.inference_mode):
                with mode():
                    seen.append({json.dumps(it) for it in trace_of(lambda: model.eval()(*inputs))})
            self.assertGreater(len(seen[0]), 4)
            self.assertEqual(seen[0], seen[1])

    def test_only_what_shares_memory_is_a_view(self):
        turned = torch.rand(2, 3).t()
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                for work, is_view in [
                    (lambda: turned[0], True),
                    (lambda: turned.contiguous(), False),
                    (lambda: turned.to(torch.float64), False),
                    (lambda: turned.add_(1), False),
                ]:
                    self.assertEqual([it.get("view", False) for it in trace_of(work)], [is_view])

    def test_the_branch_that_cond_takes_is_recorded(self):
        def choose(x):
            return torch.cond(x.sum() > 0, lambda x: x.repeat(7).sum(), lambda x: x.repeat(11).sum(), (x,))

        for mode in (torch.enable_grad, torch.inference_mode):
            for sign, taken, other in [(1.0, [21], [33]), (-1.0, [33], [21])]:
                with mode():
                    dims = dims_of(lambda: self.assertEqual(choose(torch.full((3,), sign)), sign * taken[0]))
                self.assertTrue(taken in dims and other not in dims, dims)

    def test_symbolic_dims_are_passed_over(self):
        def export_and_run():
            batch = ({0: torch.export.Dim("batch")},)
            program = torch.export.export(torch.nn.Linear(4, 9), (torch.rand(2, 4),), dynamic_shapes=batch)
            program.module()(torch.rand(13, 4))
            torch.compile(lambda x: x.repeat(2), dynamic=True, backend="eager")(torch.rand(17))

        dims = dims_of(export_and_run)
        self.assertTrue([13, 9] in dims and [34] in dims, dims)

    def test_the_command_replaces_neither_an_input_nor_another_format(self):
        with tempfile.TemporaryDirectory() as folder:
            for name in ("infer.py", "weights.npz", "prompts.jsonl"):
                Path(folder, name).write_text("import torch; torch.ones(5)")
            command = [sys.executable, EXAMPLES / "record_trace.py"]
            for trace, code in [("weights.npz", 2), ("prompts.jsonl", 2), ("new.jsonl", 0)]:
                done = subprocess.run([*command, trace, "infer.py", "prompts.jsonl"], cwd=folder, capture_output=True)
                self.assertEqual(done.returncode, code, done.stderr)
                self.assertEqual('"shape":[5]' in Path(folder, trace).read_text(), code == 0)


if __name__ == "__main__":
    unittest.main()
