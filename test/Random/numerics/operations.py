"""The grammar. Each rule adds a step to a kernel: its C++, its type, and what to expect of it."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import expected
from .elements import (
    BOOL,
    COMPLEX,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    U64,
    Array,
    Type,
    converted,
    promoted,
    total,
    wide,
    widened,
)
from .expected import Expected, within
from .kernel import Kernel, Value

REALS = FLOATS * 2 + INTEGERS
NUMBERS = REALS + COMPLEX * 2
Function = Callable[..., Any]


def partner(k: Kernel, x: Value, types: list[Type]) -> Value:
    """An array like `x`, a row that broadcasts to it, or a scalar of one of `types`."""
    axes = k.random.choice([k.axes, k.axes[-1:], (), ()])
    return k.operand([x.type] if axes else types, axes)


def floating_arithmetic(k: Kernel) -> None:
    x = k.operand(FLOATS + COMPLEX)
    y, t = partner(k, x, REALS), widened(x.type)
    functions: dict[str, Function] = {
        "{} + {}": np.add,
        "{} - {}": np.subtract,
        "{} * {}": np.multiply,
        "{} / {}": np.divide,
    }
    if not t.part:
        functions |= {
            "ax::hypot({}, {})": np.hypot,
            "ax::fmod({}, {})": np.fmod,
            "ax::mod({}, {})": np.mod,
            "ax::maximum({}, {})": np.maximum,
        }
    spelling, function = k.random.choice(list(functions.items()))
    x, y, result = *k.random.sample([x, y], 2), x.type

    def expect(a: Array, b: Array) -> Expected:
        a, b = converted(a, t), converted(b, t)
        value = function(a, b)
        if "hypot" in spelling:
            return within(2, value, t)
        if t == F64:  # the long double was rounded too
            return Expected(value, np.finfo(value.dtype).eps * abs(value))
        if not t.part:
            return Expected(converted(value, t))
        finite = np.isfinite(a) & np.isfinite(b) & np.isfinite(value)
        return Expected(value, within(16, value, t).slack, ~finite)

    k.add(spelling.format(x.name, y.name), result, k.axes, expect, x, y)


def integer_arithmetic(k: Kernel) -> None:
    x = k.operand(INTEGERS)
    y = k.operand(INTEGERS, k.random.choice([k.axes, ()]))
    sign = k.random.choice(["+", "-", "*", "/", "%", "^", "<<", ">>"])
    shifts = sign in ("<<", ">>")
    t = promoted(x.type) if shifts else promoted(x.type, y.type)
    functions: dict[str, Callable[[int, int], int]] = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "^": operator.xor,
        "/": expected.quotient,
        "%": lambda a, b: b and a - b * expected.quotient(a, b),
        "<<": lambda a, b: a << (b if 0 <= b < t.bits else t.bits),
        ">>": lambda a, b: a >> (b if 0 <= b < t.bits else t.bits),
    }

    def expect(a: Array, b: Array) -> Expected:
        b = b if shifts else converted(b, t)
        return expected.elementwise(functions[sign], converted(a, t), b)

    k.add(f"{x.name} {sign} {y.name}", t, k.axes, expect, x, y)


def whole_numbers(k: Kernel) -> None:
    x = k.operand(INTEGERS)
    y = k.operand(INTEGERS, k.random.choice([k.axes, ()]))
    t, name = promoted(x.type, y.type), k.random.choice(["floor_divide", "mod", "ipow"])
    functions: dict[str, Callable[[int, int], int]] = {
        "floor_divide": lambda a, b: b and a // b,
        "mod": lambda a, b: b and a % b,
        "ipow": lambda a, b: pow(a, abs(b), 1 << t.bits) if b >= 0 or abs(a) == 1 else 0,
    }

    def expect(a: Array, b: Array) -> Expected:
        pair = (a, b) if name == "ipow" else (converted(a, t), converted(b, t))
        return expected.elementwise(functions[name], *pair)

    k.add(f"ax::{name}({x.name}, {y.name})", t, k.axes, expect, x, y)


def signs(k: Kernel) -> None:
    x = k.operand(REALS)
    k.add(f"ax::sign({x.name})", x.type, k.axes, lambda a: Expected(np.sign(a)), x)


def continued(k: Kernel) -> None:
    """Pads and cuts back, or interpolates half way to the next element."""
    x, axis = k.operand([F32, F64]), k.random.randrange(len(k.axes))
    mode, before = k.random.choice(["edge", "wrap", "reflect", "constant"]), k.random.randint(1, 9)
    option = "0" if mode == "constant" else f"ax::{mode}"
    whole = f"ax::pad({x.name}, 0, 1, 1)"  # never empty

    def shifted(a: Array, by: int) -> Array:
        widths = [(by * (each == axis), 0) for each in range(a.ndim)]
        padded = np.pad(np.pad(a, (0, 1), constant_values=1), widths, mode)  # type: ignore[call-overload]
        return np.asarray(padded[tuple(slice(n) for n in a.shape)])

    if k.random.random() < 0.5:
        cut = ", ".join(f"ax::slice{{0, {x.name}.extent({each})}}" for each in range(len(k.axes)))
        code = f"ax::pad({whole}, {before}, 0, {option}, ax::axis<{axis}>)({cut})"
        k.add(code, x.type, k.axes, lambda a: Expected(shifted(a, before)), x)
        return
    places = [f"ax::iota({x.name}.extent({each}))" for each in range(len(k.axes))]
    places[axis] = f"({places[axis]} - {before - 0.5})"
    places[0] += "(ax::slice{}, ax::newaxis)" * (len(places) - 1)

    def expect(a: Array) -> Expected:
        value = (wide(shifted(a, before)) + shifted(a, before - 1)) / 2
        return within(1, value, x.type)

    k.add(f"ax::interpolate({whole}, {', '.join(places)}, {option})", x.type, k.axes, expect, x)


def comparison(k: Kernel) -> None:
    x = k.operand(FLOATS)
    y = partner(k, x, REALS)
    sign, test = k.random.choice([("<", np.less), (">=", np.greater_equal), ("!=", np.not_equal)])

    def expect(a: Array, b: Array) -> Expected:
        return Expected(test(a, converted(b, x.type)))

    k.add(f"{x.name} {sign} {y.name}", BOOL, k.axes, expect, x, y)


def cast(k: Kernel) -> None:
    x, t = k.operand(REALS), k.random.choice([*REALS, BOOL])
    k.add(f"ax::cast<{t.name}>({x.name})", t, k.axes, Expected, x)


def math_function(k: Kernel) -> None:
    x = k.operand(FLOATS)
    exact: dict[str, Function] = {
        "floor": np.floor,
        "rint": np.rint,
        "round": expected.rounded_away,
    }
    close: dict[str, Function] = {"sqrt": np.sqrt, "exp": np.exp, "log": np.log, "tanh": np.tanh}
    name, function = k.random.choice(list((exact | close).items()))

    def expect(a: Array) -> Expected:
        return Expected(function(a)) if name in exact else within(4, function(a), widened(x.type))

    k.add(f"ax::{name}({x.name})", x.type, k.axes, expect, x)


def power(k: Kernel) -> None:
    x = k.operand(NUMBERS)
    t = x.type if x.type.digits else F64
    if t.part:
        n = k.random.choice([0, 1, 2, 3, 7, -1, -2])

        def expect(z: Array) -> Expected:
            # Where it leaves the range of normal numbers, the library's logarithm takes over.
            plain = (abs(z ** abs(n)) < t.largest / 2) & (abs(z ** abs(n)) > t.smallest / t.epsilon)
            return Expected(z**n, within(4 * abs(n), z**n, t).slack, ~plain & (n != 0))

        k.add(f"ax::pow({x.name}, {n})", t, k.axes, expect, x)
        return
    y = partner(k, x, INTEGERS)
    k.add(
        f"ax::pow({x.name}, {y.name})",
        t,
        k.axes,
        lambda a, b: expected.power(
            a, converted(b, widened(t)) if x.type.digits else b, widened(t)
        ),
        x,
        y,
    )


def reduction(k: Kernel) -> None:
    names = ["sum", "prod", "mean", "mean", "var", "var", "var", "stddev"]
    name = k.random.choice([*names, "min", "max", "argmin", "argmax"])
    is_extreme = name.endswith(("min", "max"))
    x = k.operand(REALS if is_extreme or name == "prod" else NUMBERS)
    summed, averaged = total(x.type), widened(x.type) if x.type.digits else F64
    spread, lost = averaged.part or averaged, k.random.choice([0, 0, 1])
    folds: dict[str, tuple[Type, Callable[[Array], Expected]]] = {
        "sum": (summed, lambda a: expected.last(expected.running_sum(a, summed), 0)),
        "prod": (summed, lambda a: expected.last(expected.running_product(a, summed), 1)),
        "mean": (averaged, lambda a: expected.mean(a, averaged)),
        "var": (spread, lambda a: expected.variance(a, spread, lost)),
        "stddev": (spread, lambda a: expected.deviation(a, spread, lost)),
        "min": (widened(x.type), lambda a: Expected(wide(a).min(-1))),
        "max": (widened(x.type), lambda a: Expected(wide(a).max(-1))),
        "argmin": (I64, lambda a: Expected(wide(a).argmin(-1))),
        "argmax": (I64, lambda a: Expected(wide(a).argmax(-1))),
    }
    t, fold = folds[name]
    options = f", ax::ddof{{{lost}}}" if name in ("var", "stddev") else ""
    if len(k.axes) == 2 and k.random.random() < 0.7:
        axis = k.random.randrange(2)
        code = f"ax::{name}({x.name}, ax::axis<{axis}>{options})"
        k.add(code, t, (1 - axis,), lambda a: fold(a if axis else a.T), x)
    elif not is_extreme and k.random.random() < 0.25:
        mask = k.operand([BOOL])
        code = f"ax::{name}({x.name}[{mask.name}]{options})"
        k.add(code, t, (), lambda a, chosen: fold(a[chosen != 0]), x, mask)
    else:
        k.add(f"ax::{name}({x.name}{options})", t, (), lambda a: fold(a.ravel()), x)


def add_scan(k: Kernel, call: str, t: Type, fold: Callable[..., Expected], *xs: Value) -> None:
    axis = k.random.randrange(len(k.axes))

    def expect(*operands: Array) -> Expected:
        along = fold(*(a.swapaxes(axis, -1) if a.ndim else a for a in operands))
        parts = np.broadcast_arrays(along.value, along.slack, along.is_open)
        return Expected(*(part.swapaxes(axis, -1) for part in parts))

    k.add(f"ax::{call}, ax::axis<{axis}>)", t, k.axes, expect, *xs)


def exponentials(k: Kernel) -> None:
    x = k.operand(FLOATS)
    t, kind = widened(x.type), k.random.choice(["softmax", "logsumexp", "logaddexp"])
    if kind == "softmax":
        add_scan(k, f"softmax({x.name}", x.type, lambda a: expected.softmax(a, t), x)
    elif kind == "logsumexp":
        k.add(f"ax::logsumexp({x.name})", t, (), lambda a: expected.logsumexp(a.ravel(), t), x)
    else:
        y = k.operand([x.type])
        code = f"ax::logaddexp({x.name}, {y.name})"
        k.add(code, x.type, k.axes, lambda *pair: expected.logsumexp(np.stack(pair, -1), t), x, y)


def scan(k: Kernel) -> None:
    name = k.random.choice(["cumsum", "cumprod", "cumprod", "cummax", "scan"])
    x = k.operand({"cumsum": NUMBERS, "scan": INTEGERS}.get(name, REALS))
    t, call = x.type if x.type.digits or name == "cummax" else total(x.type), f"{name}({x.name}"
    if name == "scan":
        t = k.random.choice([u for u in INTEGERS if not u.signed])
        call += f", []({t.name} a, {t.name} b) {{ return a + b; }}"
    if name == "cummax":
        add_scan(k, call, t, lambda a: Expected(np.maximum.accumulate(wide(a), -1)), x)
    else:
        fold = expected.running_product if name == "cumprod" else expected.running_sum
        add_scan(k, call, t, lambda a: fold(a, widened(t)), x)


def ordered(k: Kernel) -> None:
    x, axis = k.operand(REALS), k.random.randrange(len(k.axes))
    flat, option = f"ax::reshape({x.name}, -1)", f"ax::axis<{axis}>"
    forms: list[tuple[str, Type, Function]] = [
        (f"sort({x.name}, {option})", x.type, lambda a: np.sort(a, axis)),
        (f"argsort({x.name}, {option})", I64, lambda a: np.argsort(a, axis, kind="stable")),
        (
            f"searchsorted(ax::sort({flat}), {x.name})",
            I64,
            lambda a: np.sort(a, None).searchsorted(a),
        ),
        (
            f"unique_inverse({x.name}).second",
            I64,
            lambda a: np.unique(a, return_inverse=True)[1].reshape(a.shape),
        ),
    ]
    call, t, function = k.random.choice(forms)
    k.add(f"ax::{call}", t, k.axes, lambda a: Expected(function(wide(a))), x)


def recurrence(k: Kernel) -> None:
    terms = k.operand(FLOATS)
    factors = k.operand([terms.type]) if k.random.random() < 0.6 else k.operand([F32, F64], ())
    t = widened(terms.type)
    add_scan(
        k,
        f"recurrence({factors.name}, {terms.name}",
        terms.type,
        lambda a, b: expected.recurrence(converted(a, t), b, t),
        factors,
        terms,
    )


def rearranged(k: Kernel, x: Value | None = None) -> Value:
    x, axis = x or k.operand(NUMBERS), k.random.randrange(len(k.axes))
    if k.random.random() < 0.3:
        code = f"ax::flip({x.name}, ax::axis<{axis}>)"
        return k.add(code, x.type, k.axes, lambda a: Expected(np.flip(a, axis)), x)
    shift = k.operand([I32, I64, U64, U64], ())

    def expect(a: Array, places: Array) -> Expected:
        return Expected(np.roll(a, int(places) % a.shape[axis], axis))

    code = f"ax::roll({x.name}, {shift.name}, ax::axis<{axis}>)"
    return k.add(code, x.type, k.axes, expect, x, shift)


def linspace(k: Kernel) -> None:
    t = k.random.choice([F32, F64])
    low, high, like = k.operand([t], ()), k.operand([t], ()), k.operand(REALS)
    sign = k.random.choice([1, -1])
    k.add(
        f"ax::linspace({sign} * {low.name}, {high.name}, {like.name}.extent(0))",
        t,
        (0,),
        lambda a, b, c: expected.linspace(sign * a, b, len(c), t),
        low,
        high,
        like,
    )


def histogram(k: Kernel) -> None:
    x, bins = k.operand(REALS), k.random.choice([1, 7, 64, 1000])
    ranges = [(-3.0, 3.0), (0.1, 0.8), (-3e38, 3e38), (0.0, 1e-40), (8e5, 9e6), (-1.7e308, 1.7e308)]
    low, high = k.random.choice(ranges)
    t = F32 if widened(x.type) == F32 else F64
    code = f"ax::histogram({x.name}, {bins}, {low}, {high})"
    k.add(code, I64, (-1,), lambda a: expected.histogram(a, bins, low, high, t), x)


def struct(k: Kernel) -> None:
    """Changes a field of some structs, moves them, and reads a field."""
    t = k.struct()
    x = k.operand([t])
    field, declared, values = k.random.choice(t.fields)
    source = k.operand([declared], k.random.choice([k.axes, ()]))

    def changed(records: Array, new: Array) -> Expected:
        records = records.copy()
        records[field] = converted(new, values)
        return Expected(records)

    change = f"[]({t.name} s, {declared.name} v) {{ s.{field} = v; return s; }}"
    x = k.add(f"ax::map({change}, {x.name}, {source.name})", t, k.axes, changed, x, source)
    if k.random.random() < 0.5:
        x = rearranged(k, x)
    elif k.random.random() < 0.5:
        mask, other = k.operand([BOOL]), k.operand([t], ())
        code = f"ax::where({mask.name}, {x.name}, {other.name})"
        x = k.add(code, t, k.axes, lambda *xs: Expected(np.where(*xs)), mask, x, other)
    read, result, _ = k.random.choice(t.fields)
    code = f"ax::map([](const {t.name} &s) -> {result.name} {{ return s.{read}; }}, {x.name})"
    k.add(code, result, k.axes, lambda records: Expected(records[read]), x)


RULES: dict[Callable[[Kernel], object], float] = {
    floating_arithmetic: 5,
    integer_arithmetic: 2,
    whole_numbers: 1,
    signs: 0.3,
    continued: 1.2,
    comparison: 1,
    cast: 2,
    math_function: 1,
    power: 2,
    reduction: 7,
    exponentials: 2,
    scan: 2.5,
    recurrence: 1.5,
    ordered: 1.5,
    rearranged: 1,
    linspace: 0.7,
    histogram: 1,
    struct: 1.5,
}


def generate(seed: int, number: int) -> Kernel:
    k = Kernel(seed, number)
    for rule in k.random.choices(list(RULES), list(RULES.values()), k=k.random.randint(2, 4)):
        rule(k)
    return k
