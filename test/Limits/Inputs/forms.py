"""Writes a large kernel of a given form: forms.py FORM COUNT."""

import sys
from collections.abc import Callable

SIGNATURE = "AXLE_KERNEL void large(in<float> x, out<float> y, inout<float> z, index_t k)"


def updates(count: int, step: Callable[[int], str]) -> str:
    lines = "".join(f"  v = {step(i)};\n" for i in range(count))
    return f"{SIGNATURE} {{\n  expr<float> v = x;\n{lines}  y = v;\n}}"


def statements(count: int, step: Callable[[int], str]) -> str:
    lines = "".join(f"  {step(i)};\n" for i in range(count))
    return f"{SIGNATURE} {{\n{lines}}}"


def window(start: int, count: int) -> str:
    return f"x(slice{{{start}, x.size() - {count - start}}})"


def taps(count: int, tap: Callable[[int], str]) -> str:
    lines = "".join(f"  v = v + {tap(i)} * {i}.5f;\n" for i in range(1, count))
    return f"{SIGNATURE} {{\n  expr<float> v = {tap(0)};\n{lines}  y = v;\n}}"


def branches(count: int) -> str:
    """The helper divides, so its branches cannot become selects."""
    helper = "float weight(index_t k, int i) { return k > i ? i / k : k < -i ? i % k : i; }\n"
    return helper + updates(count, lambda i: f"v * weight(k, {i + 1})")


def wide(count: int) -> str:
    lines = "".join(f"  v = map(Step{{{i}.5f}}, v);\n" for i in range(count))
    return f"""struct Wide {{ float f[64]; }};
struct Step {{
  float by;
  Wide operator()(Wide w) const {{
    w.f[0] = w.f[63] * by;
    return w;
  }}
}};
AXLE_KERNEL void large(in<Wide> x, out<Wide> y) {{
  expr<Wide> v = x;
{lines}  y = v;
}}"""


FORMS: dict[str, Callable[[int], str]] = {
    "chain": lambda n: updates(n, lambda i: f"v {'+*'[i % 2]} {i}.5f"),
    "twice": lambda n: updates(n, lambda _: "v * v"),
    "twice-slices": lambda n: updates(n, lambda _: "v(slice{1}) + v(slice{0, -1})"),
    "twice-roll": lambda n: updates(n, lambda i: f"v + roll(v, {i + 1})"),
    "centre": lambda n: updates(n, lambda _: "v - mean(v)"),
    "scans": lambda n: updates(n, lambda _: "cumsum(v)"),
    "reductions": lambda n: statements(n, lambda i: f"y({i}) = sum(x * {i}.5f)"),
    "flips": lambda n: statements(n, lambda _: "z = flip(z) + x"),
    "stores": lambda n: statements(
        n, lambda i: f"y(slice{{{i} * x.size(), {i + 1} * x.size()}}) = x * {i}.5f"
    ),
    "taps": lambda n: taps(n, lambda i: window(i, n)),
    "steps": lambda n: taps(n, lambda i: f"x(slice{{.start = {i}, .step = k}})"),
    "branches": branches,
    "wide": wide,
}

if __name__ == "__main__":
    print("#include <axle/axle.h>\nusing namespace axle;")
    print(FORMS[sys.argv[1]](int(sys.argv[2])))
