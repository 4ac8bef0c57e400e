"""Small networks of the kinds that people export, each with inputs at several shapes."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F


@dataclass
class Network:
    module: nn.Module
    # For each input, the names of the axes that change.
    axes: dict[str, dict[int, str]]
    outputs: list[str]
    # The first is what the exporter traces.
    runs: list[tuple[Tensor, ...]]


def convolved(
    channels: int, filters: int, size: int, activation: nn.Module, **options: int
) -> nn.Module:
    convolution = nn.Conv2d(channels, filters, size, padding=size // 2, bias=False, **options)
    norm = nn.BatchNorm2d(filters)
    norm.running_mean.normal_(std=0.1)
    norm.running_var.uniform_(0.1, 0.5)
    return nn.Sequential(convolution, norm, activation)


class Mobile(nn.Module):
    """An inverted residual with squeeze and excitation, and then a shuffled, grouped stage."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolved(3, 8, 3, nn.Hardswish(), stride=2)
        self.widen = nn.Sequential(
            convolved(8, 16, 1, nn.ReLU6()), convolved(16, 16, 3, nn.SiLU(), groups=16)
        )
        self.excite = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(16, 4, 1),
            nn.ReLU(),
            nn.Conv2d(4, 16, 1),
            nn.Hardsigmoid(),
        )
        self.narrow = convolved(16, 8, 1, nn.Identity())
        self.grouped = convolved(8, 12, 3, nn.ReLU(), groups=2)
        self.head = nn.Sequential(nn.Dropout(), nn.Linear(12, 5))

    def forward(self, image: Tensor) -> Tensor:
        x = self.stem(image)
        wide = self.widen(x)
        x = F.max_pool2d(x + self.narrow(wide * self.excite(wide)), 3, 2, 1)
        batch, _, height, width = x.shape
        x = x.view(batch, 2, 4, height, width).transpose(1, 2).reshape(batch, 8, height, width)
        return self.head(self.grouped(x).mean((2, 3)))


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.top = nn.Sequential(
            nn.Conv2d(1, 4, 3, padding=1, padding_mode="reflect"),
            nn.InstanceNorm2d(4, affine=True),
            nn.PReLU(4),
        )
        self.middle = nn.Sequential(
            nn.MaxPool2d(2), nn.Conv2d(4, 6, 3, padding=1), nn.GroupNorm(2, 6), nn.LeakyReLU(0.2)
        )
        self.bottom = nn.Sequential(nn.AvgPool2d(2), nn.Conv2d(6, 8, 3, padding=1), nn.ELU())
        self.up = nn.ConvTranspose2d(8, 4, 3, stride=2, padding=1, output_padding=1)
        self.mix = nn.Conv2d(10, 4, 1)
        self.last = nn.Conv2d(8, 4, 3, padding=1)

    def forward(self, image: Tensor) -> Tensor:
        top = self.top(image)
        middle = self.middle(top)
        x = self.up(self.bottom(middle))
        x = F.pad(x, (0, middle.shape[3] - x.shape[3], 0, middle.shape[2] - x.shape[2]))
        x = F.interpolate(self.mix(torch.cat([middle, x], 1)), size=top.shape[2:], mode="bilinear")
        x = F.pixel_shuffle(self.last(torch.cat([top, x], 1)), 2)
        return torch.sigmoid(x + F.interpolate(image, scale_factor=2.0, mode="nearest"))


class Causal(nn.Module):
    """Gated, dilated convolutions over sound that see no later sample."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv1d(1, 6, 4, stride=2)
        self.gates = nn.ModuleList(nn.Conv1d(6, 12, 3, dilation=2**layer) for layer in range(3))
        self.smooth = nn.Conv1d(6, 6, 5, padding=4, groups=6)
        self.last = nn.ConvTranspose1d(6, 1, 4, stride=2)

    def forward(self, sound: Tensor) -> Tensor:
        x = self.first(F.pad(sound, (2, 0), mode="replicate"))
        for gate in self.gates:
            value, share = gate(F.pad(x, (2 * gate.dilation[0], 0))).chunk(2, 1)
            x = x + torch.tanh(value) * torch.sigmoid(share)
        return self.last(self.smooth(x)[..., :-4])[..., :-2]


class Recurrent(nn.Module):
    def __init__(self, kind: type[nn.LSTM] | type[nn.GRU]) -> None:
        super().__init__()
        self.layers = kind(5, 6, num_layers=2, bidirectional=True, batch_first=True)
        self.head = nn.Linear(12, 3)

    def forward(self, steps: Tensor) -> tuple[Tensor, Tensor]:
        every, last = self.layers(steps)
        return F.log_softmax(self.head(every), -1), last[0] if isinstance(last, tuple) else last


class Encoder(nn.Module):
    """A transformer layer with its attention spelt out, as older models have it."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(20, 16), nn.Embedding(40, 16)
        self.query, self.key, self.value = (nn.Linear(16, 16) for _ in range(3))
        self.norm = nn.LayerNorm(16)
        nn.init.normal_(self.norm.weight), nn.init.normal_(self.norm.bias)
        self.layer = nn.Sequential(nn.Linear(16, 24), nn.GELU(), nn.Linear(24, 16))

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        batch, length = tokens.shape
        x = self.words(tokens) + self.places(torch.arange(length))
        q, k, v = (
            it(x).view(batch, length, 2, 8).transpose(1, 2)
            for it in (self.query, self.key, self.value)
        )
        penalty = (1.0 - mask[:, None, None, :].float()) * torch.finfo(torch.float32).min
        mixed = torch.softmax(q @ k.transpose(2, 3) / 8**0.5 + penalty, -1) @ v
        x = self.norm(x + mixed.transpose(1, 2).reshape(batch, length, 16))
        return x + self.layer(x)


class Decoder(nn.Module):
    """Rotary attention in which two heads share each key, over a cache of earlier keys and values."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(20, 16)
        self.gain = nn.Parameter(torch.randn(16))
        self.project, self.up, self.down = nn.Linear(16, 32), nn.Linear(16, 24), nn.Linear(24, 16)
        self.register_buffer("rates", 0.1 ** torch.arange(2.0))

    def forward(
        self, tokens: Tensor, past_keys: Tensor, past_values: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        (batch, length), past = tokens.shape, past_keys.shape[2]
        x = self.words(tokens)
        normal = self.gain * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6))
        q, k, v = (
            it.view(batch, length, -1, 4).transpose(1, 2)
            for it in self.project(normal).split([16, 8, 8], -1)
        )
        places = torch.arange(past, past + length)
        angles = (places[:, None] * self.rates).repeat(1, 2)
        q, k = (
            it * angles.cos() + torch.cat([-it[..., 2:], it[..., :2]], -1) * angles.sin()
            for it in (q, k)
        )
        keys, values = torch.cat([past_keys, k], 2), torch.cat([past_values, v], 2)
        k, v = (it[:, :, None].expand(-1, -1, 2, -1, -1).flatten(1, 2) for it in (keys, values))
        mixed = F.scaled_dot_product_attention(
            q, k, v, torch.arange(past + length) <= places[:, None]
        )
        x = x + mixed.transpose(1, 2).reshape(batch, length, 16)
        x = x + self.down(F.gelu(self.up(x), approximate="tanh"))
        return x @ self.words.weight.T, keys, values


def floats(
    module: nn.Module, name: str, axes: dict[int, str], outputs: list[str], *shapes: tuple[int, ...]
) -> Network:
    return Network(module, {name: axes}, outputs, [(torch.randn(shape),) for shape in shapes])


def encoder() -> Network:
    def run(batch: int, length: int) -> tuple[Tensor, Tensor]:
        mask = torch.arange(length) < torch.randint(1, length + 1, (batch, 1))
        return torch.randint(20, (batch, length)), mask.long()

    axes = {0: "batch", 1: "length"}
    return Network(
        Encoder(), {"tokens": axes, "mask": axes}, ["states"], [run(2, 7), run(1, 1), run(3, 19)]
    )


def decoder() -> Network:
    module, cache = Decoder(), (torch.zeros(1, 2, 0, 4),) * 2
    runs = [(torch.randint(20, (2, 3)), torch.randn(2, 2, 5, 4), torch.randn(2, 2, 5, 4))]
    for length in (4, 1, 1):
        runs.append((torch.randint(20, (1, length)), *cache))
        cache = tuple(it.detach() for it in module(*runs[-1])[1:])
    past = {0: "batch", 2: "past"}
    axes = {"tokens": {0: "batch", 1: "length"}, "past_keys": past, "past_values": past}
    return Network(module, axes, ["logits", "keys", "values"], runs)


IMAGES = {0: "batch", 2: "height", 3: "width"}
STEPS = {0: "batch", 1: "length"}

NETWORKS: dict[str, Callable[[], Network]] = {
    "mobile": lambda: floats(
        Mobile(), "image", IMAGES, ["scores"], (2, 3, 12, 10), (1, 3, 7, 9), (1, 3, 16, 17)
    ),
    "unet": lambda: floats(
        UNet(), "image", IMAGES, ["shares"], (2, 1, 10, 14), (1, 1, 8, 8), (1, 1, 13, 9)
    ),
    "causal": lambda: floats(
        Causal(), "sound", {0: "batch", 2: "length"}, ["clean"], (2, 1, 40), (1, 1, 6), (1, 1, 101)
    ),
    "lstm": lambda: floats(
        Recurrent(nn.LSTM), "steps", STEPS, ["scores", "last"], (2, 4, 5), (1, 1, 5), (3, 9, 5)
    ),
    "gru": lambda: floats(
        Recurrent(nn.GRU), "steps", STEPS, ["scores", "last"], (2, 4, 5), (1, 1, 5), (3, 9, 5)
    ),
    "encoder": encoder,
    "decoder": decoder,
}
