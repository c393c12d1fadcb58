"""The workloads for array libraries. On float64 inputs, each is its own reference."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Of NumPy, JAX or PyTorch.
Array = Any

# As in Constants.h.
SAXPY_FACTOR, BINS, RATE, VOLATILITY, EPSILON, SOFTENING = 2, 256, 0.02, 0.3, 1e-5, 1e-3
# As in Rows.cpp: a vector, a short one, the side of a square, and the extents of long rows.
SIZES = {
    "full": (1 << 28, 1 << 16, 16384, 65536, 4096),
    "cpu": (1 << 24, 1 << 13, 4096, 4096, 4096),
    "small": (30011, 211, 173, 692, 43),
}


@dataclass
class Library:
    """`xp` is its module. The others are functions that each spells in its own way."""

    xp: Any
    erf: Callable[[Array], Array]
    rsqrt: Callable[[Array], Array]
    cummax: Callable[[Array], Array]
    histogram: Callable[[Array], Array]


@dataclass
class Uniform:
    shape: tuple[int, ...]
    low: float = -1
    high: float = 1
    # What to make of the uniform floats.
    prepare: Callable[[Array], Array] = lambda x: x


def as_tuple(value: Any, length: int = 1) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,) * length


@dataclass
class Workload:
    # Returns an array, or a tuple of them.
    function: Callable[..., Any]
    inputs: list[Uniform]
    # The error allowed is `absolute + relative * |value|`. A tuple has one for each result.
    absolute: float | tuple[float, ...] = 0
    relative: float | tuple[float, ...] = 0
    # Only every so many elements of the result are checked, by `sampled(stride, *inputs)`.
    stride: int = 1
    sampled: Callable[..., Any] | None = None
    # For what the libraries' compilers do not take.
    is_eager: bool = False

    def verify(self, got: Any, exact: list[Array]) -> None:
        """`exact` are the inputs as they were before the call, in float64."""
        if self.sampled:
            results = tuple(x[:: self.stride] for x in as_tuple(got))
            wanted = as_tuple(self.sampled(self.stride, *exact))
        else:
            results, wanted = as_tuple(got), as_tuple(self.function(*exact))
        absolute, relative = (as_tuple(x, len(wanted)) for x in (self.absolute, self.relative))
        for k, want in enumerate(wanted):
            allowed = absolute[k] + relative[k] * abs(want)
            if results[k].shape != want.shape or not (abs(results[k] - want) <= allowed).all():
                raise ValueError(f"result {k} differs from the reference")


def workloads(library: Library, size: str) -> dict[str, Workload]:
    """The tolerances are those that axle-bench gives to peers."""
    xp, erf, rsqrt = library.xp, library.erf, library.rsqrt

    def saxpy(x: Array, y: Array) -> Array:
        y += SAXPY_FACTOR * x
        return y

    def normal_cdf(d: Array) -> Array:
        return 0.5 * (1 + erf(d * math.sqrt(0.5)))

    def blackscholes(spot: Array, strike: Array, years: Array) -> tuple[Array, Array]:
        spread = VOLATILITY * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + (RATE + VOLATILITY**2 / 2) * years) / spread
        discounted = strike * xp.exp(-RATE * years)
        call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
        return call, call - spot + discounted

    def stats(x: Array) -> tuple[Array, ...]:
        return xp.amin(x), xp.amax(x), x.sum(), (x * x).sum()

    def standardize(x: Array) -> Array:
        centre = x.mean()
        return (x - centre) * rsqrt((x * x).mean() - centre * centre)

    def stencil(a: Array) -> Array:
        before, inner, after = slice(0, -2), slice(1, -1), slice(2, None)
        return (a[before, inner] + a[after, inner] + a[inner, before] + a[inner, after]) / 4

    def softmax(x: Array) -> Array:
        powers = xp.exp(x - xp.amax(x, 1)[:, None])
        return powers / powers.sum(1)[:, None]

    def layernorm(x: Array, gain: Array, bias: Array) -> Array:
        centred = x - x.mean(1)[:, None]
        return centred * rsqrt((centred * centred).mean(1)[:, None] + EPSILON) * gain + bias

    def potentials(stride: int, x: Array, y: Array, z: Array, charge: Array) -> Array:
        dx, dy, dz = (axis[::stride, None] - axis for axis in (x, y, z))
        return (charge * rsqrt(dx * dx + dy * dy + dz * dz + SOFTENING)).sum(1)

    def of_sum(length: int) -> float:
        return 1e-4 * math.sqrt(length)

    n, short, side, height, width = SIZES[size]
    vector, square, rows = Uniform((n,)), Uniform((side, side)), Uniform((height, width))
    points = Uniform((short,))
    prices = Workload(
        blackscholes,
        [Uniform((n,), 5, 30), Uniform((n,), 1, 100), Uniform((n,), 0.25, 10)],
        absolute=2e-3,
        stride=61,
        sampled=lambda stride, *inputs: blackscholes(*(x[::stride] for x in inputs)),
    )
    return {
        "saxpy": Workload(saxpy, [vector, vector], 1e-7, 1e-6),
        "blackscholes": prices,
        "blackscholes-fast": prices,
        "sum": Workload(lambda x: x.sum(), [vector], of_sum(n)),
        "dot": Workload(lambda x, y: (x * y).sum(), [vector, vector], of_sum(n)),
        "argmax": Workload(lambda x: x.argmax(), [vector]),
        "stats": Workload(stats, [vector], (0, 0, of_sum(n), 0), (0, 0, 0, 1e-4)),
        "standardize": Workload(standardize, [Uniform((n,), 0, 1)], 2e-4),
        "cumsum": Workload(lambda x: x.cumsum(0), [vector], of_sum(n)),
        "drawdown": Workload(lambda x: (library.cummax(x) - x).max(), [vector], 1e-6),
        "filter": Workload(lambda x: x[x > 0], [vector], is_eager=True),
        # In `float`, a value at the edge of a bin may round into the next.
        "histogram": Workload(library.histogram, [vector], 16),
        "stencil": Workload(stencil, [square], 1e-5),
        "transpose": Workload(lambda a, b: a + b.T, [square, square], relative=1e-6),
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
