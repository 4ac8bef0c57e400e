"""LSTM and GRU, one row and step at a time in double precision."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from cases import case, refusal
from linear import Draws, Values

STEPS, BATCH, FEATURES, UNITS = 3, 3, 4, 2
OPTIONAL = ("bias", "lengths", "h", "c", "peepholes")


def sigmoid(x: Values) -> Values:
    return np.asarray(1 / (1 + np.exp(-x)))


def activation(code: int, parameters: list[float]) -> Callable[[Values], Values]:
    """Takes those parameters that the code needs off the list."""
    alpha = parameters.pop(0) if code in (3, 4, 5, 6, 8) else 0
    beta = parameters.pop(0) if code in (3, 6) else 0
    functions: list[Callable[[Values], Values]] = [
        np.tanh,
        lambda x: np.maximum(x, 0),
        sigmoid,
        lambda x: alpha * x + beta,
        lambda x: np.where(x < 0, alpha * x, x),
        lambda x: np.where(x > alpha, x, 0),
        lambda x: alpha * np.tanh(beta * x),
        lambda x: np.clip(0.2 * x + 0.5, 0, 1),
        lambda x: np.where(x < 0, alpha * np.expm1(x), x),
        lambda x: x / (1 + np.abs(x)),
        lambda x: np.log1p(np.exp(x)),
    ]
    return functions[code]


def lstm_pass(
    x: Values,
    own: dict[str, Values],
    codes: Sequence[int],
    floats: Sequence[float],
    is_backward: bool,
    is_end_aligned: bool = False,
) -> list[Values]:
    clip, *parameters = floats
    gate, candidate, output = (activation(code, parameters) for code in codes)
    sequence, last = np.zeros((len(x), BATCH, UNITS)), np.zeros((2, BATCH, UNITS))
    pi, pf, po = np.split(own.get("peepholes", np.zeros(3 * UNITS)), 3)
    for row, length in enumerate(own.get("lengths", np.full(BATCH, len(x)))):
        h, c = (own.get(name, np.zeros((BATCH, UNITS)))[row].astype(np.float64) for name in "hc")
        times = range(len(x) - length, len(x)) if is_end_aligned else range(length)
        for time in times[:: -1 if is_backward else 1]:
            zi, zf, zg, zo = np.split(
                x[time, row] @ own["wx"] + h @ own["wr"] + own.get("bias", 0), 4
            )
            c = gate(zf + pf * c) * c + gate(zi + pi * c) * candidate(zg)
            c = np.clip(c, -clip, clip) if clip else c
            h = sequence[time, row] = gate(zo + po * c) * output(c)
            last[:, row] = h, c
    return [sequence, *last]


def lstm_case(
    draw: Draws,
    layout: int = 0,
    direction: int = 0,
    present: Sequence[str] = OPTIONAL,
    wanted: Sequence[bool] = (True, True, True),
    codes: Sequence[int] = (2, 0, 0),
    floats: Sequence[float] = (0,),
    dtype: str = "float32",
    steps: int = STEPS,
) -> None:
    both, x = (2,) * (direction >= 2), draw(steps, BATCH, FEATURES, dtype=dtype)
    dims = {"wx": (FEATURES, 4 * UNITS), "wr": (UNITS, 4 * UNITS), "bias": (4 * UNITS,)}
    dims |= {"h": (BATCH, UNITS), "c": (BATCH, UNITS), "peepholes": (3 * UNITS,)}
    given = {
        name: np.array([2, 0, 3], np.int32)
        if name == "lengths"
        else draw(*both, *dims[name], dtype=dtype)
        for name in ("wx", "wr", *present)
    }
    if both:
        sides = [{k: v if k == "lengths" else v[side] for k, v in given.items()} for side in (0, 1)]
        forward, backward = (lstm_pass(x, sides[side], codes, floats, side == 1) for side in (0, 1))
        outputs = [np.stack(pair) for pair in zip(forward, backward)]
        pair = outputs[0]
        outputs[0] = [pair.sum(0), np.concatenate(pair, -1), pair.swapaxes(0, 1)][direction - 2]
    else:
        outputs = lstm_pass(x, given, codes, floats, direction == 1, direction == 1)
    if layout in (1, 2):
        x, outputs[0] = (np.moveaxis(it, 0, layout) for it in (x, outputs[0]))
    case(
        "lstmLayer",
        [x, *given.values()],
        [output.astype(dtype) for output, is_wanted in zip(outputs, wanted) if is_wanted],
        ints=[layout, direction, *codes],
        floats=floats,
        bools=[*(name in present for name in OPTIONAL), *wanted],
    )


def lstm_layer(draw: Draws) -> None:
    for layout, direction in [*product(range(3), range(4)), (3, 4)]:
        lstm_case(draw, layout, direction)
    for turn, name in enumerate(OPTIONAL):
        lstm_case(draw, direction=turn % 4, present=[name])
    for wanted in list(product((False, True), repeat=3))[1:]:
        lstm_case(draw, present=[], wanted=wanted)
    for code in range(11):
        codes = [code, (code + 3) % 11, (code + 8) % 11]
        lstm_case(draw, codes=codes, floats=[0, 0.3, 0.7, -0.2, 0.6, 0.1, 0.9], dtype="float64")
    lstm_case(draw, floats=[0.25])
    lstm_case(draw, dtype="float16")
    lstm_case(draw, present=[], steps=0)

    x, wx, wr = draw(STEPS, BATCH, FEATURES), draw(FEATURES, 4 * UNITS), draw(UNITS, 4 * UNITS)
    plain, ints = [False] * 5 + [True], [0, 0, 2, 0, 0]
    empty = np.zeros((STEPS, 0, UNITS), np.float32)
    case("lstmLayer", [x[:, :0], wx, wr], empty, ints=ints, bools=plain)
    for inputs, message in [
        ([x[0], wx, wr], "rank 3"),
        ([x, wx[1:], wr], "input weights"),
        ([x, wx, wr[:, 1:]], "recurrent weights"),
        ([x, wx, wr, wr], "expected 3 inputs"),
        ([x.astype(np.int32), wx, wr], "floats"),
    ]:
        refusal("lstmLayer", inputs, message, ints=ints, bools=plain)
    for wrong, message in [
        ([3, 0, 2, 0, 0], "layout is 3"),
        ([0, 4, 2, 0, 0], "layout is 0"),
        ([0, 5, 2, 0, 0], "direction is 5"),
        ([0, 2, 2, 0, 0], "recurrent weights"),
        ([0, 0, 11, 0, 0], "activation is 11"),
        ([0, 0, 3, 0, 0], "float argument 1"),
    ]:
        refusal("lstmLayer", [x, wx, wr], message, ints=wrong, bools=plain)
    refusal("lstmLayer", [x, wx, wr], "choice of outputs", ints=ints)
    refusal("lstmLayer", [x, wx, wr], "clip is -1", ints=ints, floats=[-1], bools=plain)
    for length in (-1, STEPS + 1):
        inputs, bools = [x, wx, wr, np.array([1, length, 1])], [False, True, *plain[2:]]
        refusal("lstmLayer", inputs, f"length is {length}", ints=ints, bools=bools)


def lstm_cell(draw: Draws) -> None:
    for peeps, forget, clip, dtype in [
        (0, 0, 0, "float32"),
        (1, 1, 0.4, "float32"),
        (1, 0.5, -1, "float64"),
    ]:
        dims = [(BATCH, FEATURES), *[(BATCH, UNITS)] * 2, (FEATURES + UNITS, 4 * UNITS)]
        inputs = [draw(*it, dtype=dtype) for it in (*dims, *[(UNITS,)] * 3, (4 * UNITS,))]
        x, old, h, w, pi, pf, po, bias = (it.astype(np.float64) for it in inputs)
        zi, zg, zf, zo = np.split(np.hstack([x, h]) @ w + bias, 4, 1)
        i, f, g = (
            sigmoid(zi + peeps * pi * old),
            sigmoid(zf + peeps * pf * old + forget),
            np.tanh(zg),
        )
        c = np.clip(f * old + i * g, -clip, clip) if clip > 0 else f * old + i * g
        o = sigmoid(zo + peeps * po * c)
        outputs = [it.astype(dtype) for it in (i, c, f, o, g, np.tanh(c), o * np.tanh(c))]
        case("lstmBlockCell", inputs, outputs, ints=[peeps], floats=[forget, clip])
    for place, message in [(2, "a state"), (3, "weights"), (5, "peepholes"), (7, "a bias")]:
        refusal(
            "lstmBlockCell", [*inputs[:place], inputs[place][1:], *inputs[place + 1 :]], message
        )


def gru(draw: Draws) -> None:
    for dtype in ("float32", "float64"):
        joined = FEATURES + UNITS
        dims = [(BATCH, FEATURES), (BATCH, UNITS), (joined, 2 * UNITS), (joined, UNITS)]
        cell = [draw(*it, dtype=dtype) for it in (*dims, (2 * UNITS,), (UNITS,))]
        x, h, wru, wc, bru, bc = (it.astype(np.float64) for it in cell)
        r, u = np.split(sigmoid(np.hstack([x, h]) @ wru + bru), 2, 1)
        c = np.tanh(np.hstack([x, r * h]) @ wc + bc)
        case("gruCell", cell, [it.astype(dtype) for it in (r, u, c, u * h + (1 - u) * c)])

        weights = [(FEATURES, 3 * UNITS), (UNITS, 3 * UNITS), (3 * UNITS,)]
        layer = [
            draw(*it, dtype=dtype) for it in ((STEPS, BATCH, FEATURES), (BATCH, UNITS), *weights)
        ]
        x, h, wx, wh, bias = (it.astype(np.float64) for it in layer)
        states = []
        for now in x:
            (xr, xu, xc), (hr, hu, hc) = np.split(now @ wx + bias, 3, 1), np.split(h @ wh, 3, 1)
            r, u = sigmoid(xr + hr), sigmoid(xu + hu)
            h = u * h + (1 - u) * np.tanh(xc + r * hc)
            states.append(h)
        case("gru", layer, np.array(states, dtype))
    case("gru", [layer[0][:0], *layer[1:]], np.array(states)[:0])
    for name, inputs in (("gruCell", cell), ("gru", layer)):
        for place, message in [(1, "a state"), (2, "weights"), (3, "weights"), (4, "bias")]:
            refusal(name, [*inputs[:place], inputs[place][1:], *inputs[place + 1 :]], message)


def generate() -> None:
    for seed, part in enumerate((lstm_layer, lstm_cell, gru)):
        part(Draws(seed))
