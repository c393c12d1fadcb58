"""The twins of Blocks.cpp, as workloads and over many shapes."""

from __future__ import annotations

from .catalog import AFTER, BEFORE, INNER, Array, Made, Maker, Namespace, add

ELEMENTS = 1 << 28


def matrix(m: Maker, columns: int) -> Array:
    return m.normal("float32", m.n(ELEMENTS // columns), m.n(columns, min(columns, 43)))


def stencil(m: Maker, side: int) -> Made:
    def twin(xp: Namespace, a: Array) -> Array:
        return (a[BEFORE, INNER] + a[AFTER, INNER] + a[INNER, BEFORE] + a[INNER, AFTER]) / 4

    a = matrix(m, side)
    return [a, m.out("float32", a.shape[0] - 2, a.shape[1] - 2)], twin


def add_transposed(m: Maker, side: int) -> Made:
    a = matrix(m, side)
    given = [a, m.normal("float32", *a.shape[::-1]), m.out("float32", *a.shape)]
    return given, lambda xp, a, b: a + b.T


def sums(m: Maker, columns: int, axis: int) -> Made:
    x = matrix(m, columns)
    return [x, m.out("float32", x.shape[1 - axis])], lambda xp, x: x.sum(axis)


def cumsums(m: Maker, columns: int, axis: int) -> Made:
    x = matrix(m, columns)
    return [x, m.out("float32", *x.shape)], lambda xp, x: xp.running_sums(x, axis)


def softmax(m: Maker, columns: int) -> Made:
    def twin(xp: Namespace, x: Array) -> Array:
        powers = xp.exp(x - xp.max_along(x, 1))
        return powers / powers.sum(1)[:, None]

    x = matrix(m, columns)
    return [x, m.out("float32", *x.shape)], twin


def layernorm(m: Maker, columns: int) -> Made:
    def twin(xp: Namespace, x: Array, gain: Array, bias: Array) -> Array:
        centred = x - xp.mean_along(x, 1)
        return centred * xp.rsqrt(xp.mean_along(centred * centred, 1) + 1e-5) * gain + bias

    x = matrix(m, columns)
    gain, bias = (m.normal("float32", x.shape[1]) for _ in range(2))
    return [x, gain, bias, m.out("float32", *x.shape)], twin


def allpairs(m: Maker, points: int) -> Made:
    def twin(xp: Namespace, x: Array, y: Array, z: Array, charge: Array) -> Array:
        dx, dy, dz = (axis[:, None] - axis for axis in (x, y, z))
        return (charge * xp.rsqrt(dx * dx + dy * dy + dz * dz + 1e-3)).sum(1)

    n = m.n(points, 211)
    m.least_operations = 8 * n * n
    return [*(m.uniform("float32", n) for _ in range(4)), m.out("float32", n)], twin


add("stencil", "workloads", "stencil", stencil, 16384)
add("transpose", "workloads", "add_transposed", add_transposed, 16384)
add("colsum", "workloads", "column_sums", sums, 16384, 0)
add("softmax", "workloads", "softmax", softmax, 4096)
add("layernorm", "workloads", "layernorm", layernorm, 4096)
add("rowcumsum", "workloads", "row_cumsums", cumsums, 4096, 1)
add("allpairs", "workloads", "allpairs", allpairs, 1 << 16)

for width in 2, 5, 32, 100, 1000, 4096, 1 << 16, 1 << 18, 1 << 20, 1 << 24:
    for along, line in enumerate(("column", "row")):
        add(f"sum-axis{along}/{width}", "shapes", f"{line}_sums", sums, width, along)
        add(f"cumsum-axis{along}/{width}", "shapes", f"{line}_cumsums", cumsums, width, along)
    add(f"softmax/{width}", "shapes", "softmax", softmax, width)
    add(f"softmax-function/{width}", "shapes", "softmax_function", softmax, width)
