"""Trains the example model, which tells a sine, a square and a sawtooth wave from noise.

It has two convolutions, a mean over time and a dense layer, so it takes a wave of any length. This
writes examples/models/waves.tflite, a square wave for it, and TensorFlow Lite Micro's result.
"""

from pathlib import Path

import numpy as np
from builder import RELU, VALID, Builder, Value
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

MODELS = Path(__file__).parents[3] / "examples/models"
LENGTH, STRIDE = 128, 2
# The filters, taps and channels of each layer.
LAYERS = [(8, 8, 1), (16, 4, 8), (4, 1, 16)]
INPUT_SCALE = 1 / 100
random = np.random.default_rng(0)


def waves(count: int) -> tuple[NDArray, NDArray]:
    """Waves of random period, phase and height, as `[count, LENGTH, 1]`, and the kind of each."""
    period, start = random.uniform(12, 40, (count, 1)), random.uniform(0, 1, (count, 1))
    phase = (np.arange(LENGTH) / period + start) % 1
    noise = random.uniform(-1, 1, phase.shape)
    kinds = np.stack([np.sin(2 * np.pi * phase), np.sign(0.5 - phase), 2 * phase - 1, noise])
    labels = random.integers(0, 4, count)
    chosen = kinds[labels, np.arange(count)] * random.uniform(0.5, 1.1, (count, 1))
    return (chosen + random.normal(0, 0.03, phase.shape))[..., None], labels


def patches(x: NDArray, taps: int) -> NDArray:
    """The windows of `[batch, time, channels]`, as `[batch, windows, taps, channels]`."""
    return sliding_window_view(x, taps, 1)[:, ::STRIDE].swapaxes(2, 3)


def forward(weights: list[NDArray], biases: list[NDArray], x: NDArray) -> list[NDArray]:
    """The input, both convolutions' results, the mean and the scores."""
    values = [x]
    for layer, bias in zip(weights[:2], biases):
        sums = np.tensordot(patches(values[-1], layer.shape[1]), layer, ([2, 3], [1, 2]))
        values.append(np.maximum(sums + bias, 0))
    mean = values[-1].mean(1)
    return [*values, mean, mean @ weights[2][:, 0].T + biases[2]]


def gradients(weights: list[NDArray], values: list[NDArray], labels: NDArray) -> list[NDArray]:
    """Those of the cross-entropy, for each layer's weights and then for each bias."""
    shares = np.exp(values[4] - values[4].max(1, keepdims=True))
    error = (shares / shares.sum(1, keepdims=True) - np.eye(4)[labels]) / len(labels)
    of_weights, of_biases = [(error.T @ values[3])[:, None]], [error.sum(0)]
    error = (error @ weights[2][:, 0])[:, None] / values[2].shape[1]
    for layer in (1, 0):
        sums, taps = error * (values[layer + 1] > 0), weights[layer].shape[1]
        of_weights.insert(0, np.tensordot(sums, patches(values[layer], taps), ([0, 1], [0, 1])))
        of_biases.insert(0, sums.sum((0, 1)))
        error = np.zeros_like(values[layer])
        for tap in range(taps):
            error[:, tap::STRIDE][:, : sums.shape[1]] += sums @ weights[layer][:, tap]
    return of_weights + of_biases


def train() -> tuple[list[NDArray], list[NDArray]]:
    """By Adam."""
    weights = [random.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape) for shape in LAYERS]
    biases = [np.zeros(shape[0]) for shape in LAYERS]
    means, squares = ([np.zeros_like(it) for it in weights + biases] for _ in range(2))
    for _ in range(1500):
        x, labels = waves(32)
        slopes = gradients(weights, forward(weights, biases, x), labels)
        for parameter, slope, mean, square in zip(weights + biases, slopes, means, squares):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            parameter -= 0.005 * mean / (np.sqrt(square) + 1e-8)
    return weights, biases


def quantize(weights: list[NDArray], biases: list[NDArray]) -> Builder:
    model, samples = Builder(), forward(weights, biases, waves(500)[0])

    def spanning(sample: NDArray, shape: list[int]) -> Value:
        low = min(sample.min(), 0)
        scale = (sample.max() - low) / 255
        return model.value(shape, "int8", scale, round(-128 - low / scale))

    def stored(layer: NDArray, bias: NDArray, x: Value) -> list[Value]:
        scale = np.abs(layer).max() / 127
        levels, steps = np.round(layer / scale), np.round(bias / scale / x.scale)
        return [model.constant(levels.astype(np.int8), scale), model.constant(steps.astype(np.int32), scale * x.scale)]

    x = model.input(model.value([1, LENGTH, 1, 1], "int8", INPUT_SCALE), "wave", [0, 1])
    for layer, bias, sample in zip(weights[:2], biases, samples[1:]):
        inputs = [x, *stored(layer[:, :, None], bias, x)]
        y = spanning(sample, [1, sample.shape[1], 1, len(layer)])
        options = dict(padding=VALID, strideH=STRIDE, strideW=1, fusedActivationFunction=RELU)
        x = model.op("CONV_2D", inputs, [y], "Conv2D", **options)
    x = model.op("MEAN", [x, model.constant([1, 2])], [spanning(samples[3], [1, 16])], "Reducer")
    inputs = [x, *stored(weights[2][:, 0], biases[2], x)]
    x = model.op("FULLY_CONNECTED", inputs, [spanning(samples[4], [1, 4])], "FullyConnected")
    shares = model.value([1, 4], "int8", 1 / 256, -128)
    model.output(model.op("SOFTMAX", [x], [shares], "Softmax", beta=1), "kind")
    return model


def levels(wave: NDArray) -> dict[str, NDArray]:
    return {"wave": np.round(wave / INPUT_SCALE).astype(np.int8).reshape(1, -1, 1, 1)}


def main() -> None:
    model = quantize(*train())
    tests, labels = waves(1000)
    answers = [result["kind"].argmax() for result in model.run([levels(wave) for wave in tests])]
    print(f"{np.sum(answers == labels)} of {len(labels)} new waves are told right")
    square = levels(np.where(np.arange(LENGTH) % 20 < 10, 0.8, -0.8))
    (MODELS / "waves.tflite").write_bytes(model.file())
    np.savez(MODELS / "square.npz", **square)
    np.savez(MODELS / "square-kind.npz", **model.run([square])[0])


if __name__ == "__main__":
    main()
