"""Arguments that are hard on arithmetic: far from zero, mostly zero, huge, tiny or infinite."""

import numpy as np
from numpy.random import Generator

from .elements import BOOL, WIDE, Array, Type, converted, from_parts, whole


def integers(random: Generator, t: Type, size: int) -> Array:
    low, high = t.limits
    small = whole(random.integers(-4, 5, size))
    anything = whole(random.integers(0, 1 << 64, size, np.uint64))
    edges = np.array([low, high, 0, 1, -1, t.bits], object)[random.integers(0, 6, size)]
    kinds = [small, small, anything % 2001 - 1000, anything, edges, small + high - 4]
    return converted(kinds[random.integers(len(kinds))], t)


def floats(random: Generator, t: Type, size: int) -> Array:
    noise = random.normal(size=size).astype(WIDE)
    small = np.rint(2 * noise)
    offset = random.choice([-1, 1]) * random.uniform(0.1, 1) / t.epsilon
    kinds = [
        noise,
        small,
        np.rint(offset) + small,
        offset / 1000 + noise,
        1 + abs(noise) / 16,  # growth factors
        t.largest * random.uniform(random.choice([-1, 0.5]), 1, size),
        t.smallest * np.rint(noise * 2.0 ** random.integers(40)),
        np.ldexp(noise, random.integers(-t.max_exponent, t.max_exponent - 3, size)),
    ]
    x = kinds[random.integers(len(kinds))]
    match random.integers(8):
        case 0:
            x[: random.integers(size + 1)] = 0
        case 1:
            x[: -random.integers(1, 20)] = 0
        case 2:
            x[:1] = 0
        case 3 if size:
            x[random.integers(size, size=2)] = random.choice([np.inf, -np.inf, np.nan, -0.0], 2)
    return converted(x, t)


def array(random: Generator, t: Type, shape: tuple[int, ...]) -> Array:
    size = int(np.prod(shape))
    if t.fields:
        x = np.zeros(size, t.held_as)
        for name, _, values in t.fields:
            x[name] = array(random, values, (size,))
    elif t == BOOL:
        x = whole(random.random(size) < random.choice([0.02, 0.5, 0.98]))
    elif t.part:
        x = from_parts(floats(random, t.part, size), floats(random, t.part, size))
    else:
        x = integers(random, t, size) if t.bits else floats(random, t, size)
    return x.reshape(shape)


def extents(random: Generator, rank: int) -> list[int]:
    """At most 12,000 elements in all, and at least one."""
    size = int(random.choice([3, 40, 1000, 12000, 12000]) * random.uniform(0.3, 1)) + 1
    if rank == 1:
        return [size]
    short = min(size, int(random.choice([1, 2, 5, 32, 100])))
    return [short, size // short][:: random.choice([1, -1])]
