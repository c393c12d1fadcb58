"""What each operation should give, and how far from that it may be."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .elements import WIDE, Array, Type, converted, whole, wide

# The rounding errors that one term of a fold may meet, in epsilons.
FOLD_DEPTH = 16


@dataclass(frozen=True)
class Expected:
    value: Any  # before it is rounded or wrapped to the result's type
    slack: Any = 0  # the error allowed besides that rounding
    is_open: Any = False  # where the manual promises nothing


def wrong_elements(got: Array, want: Expected, t: Type) -> Array:
    if t.fields:
        parts = [
            wrong_elements(got[name], Expected(want.value[name]), u) for name, _, u in t.fields
        ]
        return np.asarray(np.any(parts, axis=0))
    value, rounded = want.value, converted(want.value, t)
    right = np.asarray(got == rounded, bool)
    if t.digits:
        value = wide(value)
        allowed = want.slack + t.epsilon / 2 * abs(value) + t.smallest
        near = np.isfinite(value) & (abs(got - value) <= allowed)
        if t.part:
            near |= ~np.isfinite(got) & ~(abs(value) + allowed <= t.largest)
        else:
            near |= np.isinf(got) & (np.sign(got) * value + allowed > t.largest)
        right = right | np.isnan(got) & np.isnan(value) | near & (want.slack != 0)
    return np.asarray(~(right | want.is_open))


def within(epsilons: Any, value: Array, t: Type) -> Expected:
    return Expected(value, epsilons * (t.epsilon * abs(value) + t.smallest))


def elementwise(function: Callable[[int, int], int], a: Array, b: Array) -> Expected:
    return Expected(np.asarray(np.frompyfunc(function, 2, 1)(a, b), object))


def quotient(a: int, b: int) -> int:
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def rounded_away(x: Array) -> Array:
    return np.asarray(np.trunc(x) + np.where(abs(x - np.trunc(x)) >= 0.5, np.sign(x), 0))


def power(base: Array, exponent: Array, t: Type) -> Expected:
    """Exact where whole numbers give a whole number that `t` holds."""
    base, exponent = wide(base), wide(exponent)
    value = base**exponent
    is_whole = (base % 1 == 0) & (exponent % 1 == 0) & (exponent >= 0)
    exact = is_whole & (abs(value) <= 2 / t.epsilon)
    slack = within(4, value, t).slack
    return Expected(np.where(exact, np.rint(value), value), np.where(exact, 0, slack))


# The folds work along the last axis, and `t` is the type in which they accumulate.


def finite_size(x: Array) -> Array:
    return np.where(np.isfinite(x), abs(x), 0)


def running_sum(x: Array, t: Type) -> Expected:
    if t.bits:
        return Expected(np.cumsum(x, -1))
    size = np.cumsum(finite_size(x), -1)
    slack = FOLD_DEPTH * t.epsilon * size
    return Expected(np.cumsum(x, -1), slack, size + slack > t.largest)


def running_product(x: Array, t: Type) -> Expected:
    if t.bits:
        return Expected(np.cumprod((x % (1 << 64)).astype("u8"), -1))
    fractions, exponents = np.frexp(x)
    scale = np.cumsum(exponents, -1, dtype=np.int32)
    return within(1 + np.arange(x.shape[-1]), np.ldexp(np.cumprod(fractions, -1), scale), t)


def last(running: Expected, identity: int) -> Expected:
    if running.value.shape[-1] == 0:
        return Expected(np.full(running.value.shape[:-1], identity))
    parts = np.broadcast_arrays(running.value, running.slack, running.is_open)
    return Expected(*(part[..., -1] for part in parts))


def mean(x: Array, t: Type) -> Expected:
    x, count = wide(x), WIDE(x.shape[-1])
    slack = FOLD_DEPTH * t.epsilon * finite_size(x).sum(-1) / count
    is_open = np.iscomplexobj(x) & ~np.isfinite(x).all(-1)
    return Expected(x.sum(-1) / count, slack + t.smallest, is_open)


def variance(x: Array, t: Type, lost: int) -> Expected:
    """By two passes, after a shift that spares even a long double's digits."""
    x, count = wide(x), WIDE(x.shape[-1])
    x = x - x[..., :1]
    squares = abs(x - x.sum(-1, keepdims=True) / count) ** 2
    value = squares.sum(-1) / max(count - lost, WIDE(0))
    overflows = np.isfinite(x).all(-1) & (squares.max(-1, initial=0) * 1.001 > t.largest)
    return Expected(value, within(FOLD_DEPTH, value, t).slack, overflows)


def deviation(x: Array, t: Type, lost: int) -> Expected:
    square = variance(x, t, lost)
    root = np.sqrt(square.value)
    slack = np.sqrt(square.value + square.slack) - np.sqrt(abs(square.value - square.slack))
    underflow = np.sqrt(square.slack) * (square.value < square.slack)
    return Expected(root, slack + underflow, square.is_open | (square.value > t.largest))


def below_top(x: Array) -> tuple[Array, Array]:
    """The largest element of each line, and how far each lies below it."""
    x = wide(x)
    top = x.max(-1, keepdims=True, initial=-np.inf)
    return top, np.where(x == top, 0, top - x)


def logsumexp(x: Array, t: Type) -> Expected:
    top, gaps = below_top(x)
    rest = np.log(np.exp(-gaps).sum(-1))
    slack = FOLD_DEPTH * t.epsilon * (1 + finite_size(rest) + finite_size(top[..., 0]))
    return Expected(top[..., 0] + rest, slack)


def softmax(x: Array, t: Type) -> Expected:
    top, gaps = below_top(x)
    value = np.exp(-gaps) / np.where(top == -np.inf, np.nan, np.exp(-gaps).sum(-1, keepdims=True))
    return within(2 * FOLD_DEPTH + finite_size(gaps).clip(0, 1000), value, t)


def recurrence(a: Array, b: Array, t: Type) -> Expected:
    """A plain loop, beside one that bounds all that a scan may compute on the way."""
    a, b = np.broadcast_arrays(a, b)
    value, size, reach = b.copy(), abs(b), np.zeros(b.shape, WIDE)
    for i in range(1, b.shape[-1]):
        value[..., i] += a[..., i] * value[..., i - 1]
        size[..., i] += abs(a[..., i]) * size[..., i - 1]
        # The largest product of a run of factors that ends here, and meets a state other than 0.
        reach[..., i] = abs(a[..., i]) * np.maximum(reach[..., i - 1], size[..., i - 1] != 0)
    most_size, most_reach = np.maximum.accumulate(size, -1), np.maximum.accumulate(reach, -1)
    underflow = t.smallest * (1 + most_size) * (1 + most_reach)
    slack = (2 + np.arange(b.shape[-1])) * (2 * t.epsilon * size + underflow)
    return Expected(value, slack, ~(2 * np.maximum(most_size, most_reach) < t.largest))


def linspace(low: Array, high: Array, count: int, t: Type) -> Expected:
    steps = max(count - 1, 1)
    i = np.arange(count).astype(WIDE)
    value = (low * (steps - i) + high * i) / steps
    cancelled = np.finfo(WIDE).eps * (abs(low) + abs(high)) * (value != 0)
    slack = t.epsilon / 64 * abs(value) + cancelled
    return Expected(value, slack, ~(np.isfinite(low) & np.isfinite(high)))


def histogram(x: Array, bins: int, low: float, high: float, t: Type) -> Expected:
    edges = converted(2 * wide(np.linspace(low / 2, high / 2, bins + 1)), t)
    x = converted(x, t).ravel()
    x = x[np.isfinite(x) & (x >= edges[0]) & (x <= edges[-1])]
    found = np.searchsorted(edges[1:-1], x, side="right")
    return Expected(whole(np.bincount(found, minlength=bins)))
