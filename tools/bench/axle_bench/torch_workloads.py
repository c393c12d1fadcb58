"""The workloads in PyTorch. On float64 inputs, and not compiled, each is its own reference."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

# As in Constants.h.
SAXPY_FACTOR, RATE, VOLATILITY, EPSILON, SOFTENING = 2, 0.02, 0.3, 1e-5, 1e-3


@dataclass
class Uniform:
    shape: tuple[int, ...]
    low: float = -1
    high: float = 1
    # What to make of the uniform floats.
    prepare: Callable[[Tensor], Tensor] = lambda x: x


@dataclass
class Workload:
    # Returns a tensor, or a tuple of them.
    function: Callable[..., Any]
    inputs: list[Uniform]
    # The error allowed is `absolute + relative * |value|`. A tuple has one for each result.
    absolute: float | tuple[float, ...] = 0
    relative: float | tuple[float, ...] = 0
    # Only every so many elements of the result are checked, by `sampled(stride, *inputs)`.
    stride: int = 1
    sampled: Callable[..., Any] | None = None
    # Inductor generates no kernel for a long sort.
    is_eager: bool = False


def saxpy(x: Tensor, y: Tensor) -> Tensor:
    return y.add_(x, alpha=SAXPY_FACTOR)


def blackscholes(spot: Tensor, strike: Tensor, years: Tensor) -> tuple[Tensor, Tensor]:
    def normal_cdf(d: Tensor) -> Tensor:
        return 0.5 * (1 + torch.erf(d * math.sqrt(0.5)))

    spread = VOLATILITY * years.sqrt()
    d1 = ((spot / strike).log() + (RATE + VOLATILITY**2 / 2) * years) / spread
    discounted = strike * (-RATE * years).exp()
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return call, call - spot + discounted


def stats(x: Tensor) -> tuple[Tensor, ...]:
    return x.amin(), x.amax(), x.sum(), x.square().sum()


def standardize(x: Tensor) -> Tensor:
    centre = x.mean()
    return (x - centre) * (x.square().mean() - centre.square()).rsqrt()


def stencil(a: Tensor) -> Tensor:
    before, inner, after = slice(0, -2), slice(1, -1), slice(2, None)
    return (a[before, inner] + a[after, inner] + a[inner, before] + a[inner, after]) / 4


def softmax(x: Tensor) -> Tensor:
    powers = (x - x.amax(-1, keepdim=True)).exp()
    return powers / powers.sum(-1, keepdim=True)


def layernorm(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    centred = x - x.mean(-1, keepdim=True)
    return centred * (centred.square().mean(-1, keepdim=True) + EPSILON).rsqrt() * gain + bias


def potentials(stride: int, x: Tensor, y: Tensor, z: Tensor, charge: Tensor) -> Tensor:
    dx, dy, dz = (axis[::stride, None] - axis for axis in (x, y, z))
    return (charge * (dx * dx + dy * dy + dz * dz + SOFTENING).rsqrt()).sum(1)


def sorting(small: bool) -> dict[str, Workload]:
    """PyTorch's median is the lower of the middle two, and its sorts give positions as well."""
    n = 1 << (18 if small else 26)

    def rows(function: Callable[..., Any], columns: int = n) -> Workload:
        return Workload(function, [Uniform((n // columns, columns))], is_eager=True)

    return {
        **{f"sort-rows-{k}": rows(lambda x: x.sort().values, k) for k in (16, 256, 4096, 65536)},
        "argsort": rows(lambda x: x[0].argsort(stable=True)),
        "top": rows(lambda x: x[0].topk(100).values),
        "top-rows-131072": rows(lambda x: x.topk(50).values, 131072),
        "top-rows-256": rows(lambda x: x.topk(8).values, 256),
        "median": rows(lambda x: x.median()),
        "median-rows-1024": rows(lambda x: x.median(1).values, 1024),
        "unique-counts": Workload(
            lambda x: x.unique(return_counts=True),
            [Uniform((n,), 0, n // 64, Tensor.int)],
            is_eager=True,
        ),
        "searchsorted": Workload(
            torch.searchsorted,
            [Uniform((n // 64,), prepare=lambda x: x.sort().values), Uniform((n,))],
            is_eager=True,
        ),
    }


def workloads(small: bool) -> dict[str, Workload]:
    """The tolerances are those that axle-bench gives to peers."""
    n, short, side = (30011, 211, 173) if small else (1 << 28, 1 << 16, 16384)
    height, width = (692, 43) if small else (65536, 4096)
    vector, square, rows = Uniform((n,)), Uniform((side, side)), Uniform((height, width))
    points = Uniform((short,))
    market = [Uniform((n,), 5, 30), Uniform((n,), 1, 100), Uniform((n,), 0.25, 10)]

    def of_sum(length: int) -> float:
        return 1e-4 * math.sqrt(length)

    return {
        **sorting(small),
        "saxpy": Workload(saxpy, [vector, vector], relative=1e-6),
        "blackscholes-fast": Workload(
            blackscholes,
            market,
            absolute=2e-3,
            stride=61,
            sampled=lambda stride, *inputs: blackscholes(*(x[::stride] for x in inputs)),
        ),
        "sum": Workload(lambda x: x.sum(), [vector], of_sum(n)),
        "dot": Workload(lambda x, y: (x * y).sum(), [vector, vector], of_sum(n)),
        "argmax": Workload(lambda x: x.argmax(), [vector]),
        "stats": Workload(stats, [vector], (0, 0, of_sum(n), 0), (0, 0, 0, 1e-4)),
        "standardize": Workload(standardize, [Uniform((n,), 0, 1)], 2e-4),
        "cumsum": Workload(lambda x: x.cumsum(0), [vector], of_sum(n)),
        "stencil": Workload(stencil, [square], 1e-5),
        "transpose": Workload(lambda a, b: a + b.t(), [square, square], relative=1e-6),
        "colsum": Workload(lambda a: a.sum(0), [square], of_sum(side)),
        "softmax": Workload(softmax, [rows], relative=2e-4),
        "layernorm": Workload(layernorm, [rows, Uniform((width,), 0, 1), Uniform((width,))], 1e-4),
        "rowcumsum": Workload(lambda x: x.cumsum(1), [rows], of_sum(width)),
        "allpairs": Workload(
            lambda *inputs: potentials(1, *inputs),
            [points, points, points, Uniform((short,), 0, 1)],
            relative=2e-4,
            stride=257,
            sampled=potentials,
        ),
        "sum-small": Workload(lambda x: x.sum(), [points], of_sum(short)),
        "cumsum-small": Workload(lambda x: x.cumsum(0), [points], of_sum(short)),
    }
