"""The twins of UnseenTiles.cpp."""

from __future__ import annotations

import functools

from .catalog import AFTER, BEFORE, INNER, Array, Made, Maker, Namespace, program


@program
def nine_points(m: Maker) -> Made:
    rows, columns = m.n(8002), 8002

    def twin(xp: Namespace, u: Array) -> Array:
        sides = u[BEFORE, INNER] + u[AFTER, INNER] + u[INNER, BEFORE] + u[INNER, AFTER]
        corners = u[BEFORE, BEFORE] + u[BEFORE, AFTER] + u[AFTER, BEFORE] + u[AFTER, AFTER]
        return (4 * sides + corners - 20 * u[INNER, INNER]) / 6

    return [m.normal("float64", rows, columns), m.out("float64", rows - 2, columns - 2)], twin


@program
def dilate(m: Maker) -> Made:
    rows, columns = m.n(16000), 16000

    def twin(xp: Namespace, image: Array) -> Array:
        down = functools.reduce(xp.maximum, [image[i : i + rows] for i in range(5)])
        return functools.reduce(xp.maximum, [down[:, j : j + columns] for j in range(5)])

    return [m.integers("uint8", 256, rows + 4, columns + 4), m.out("uint8", rows, columns)], twin


@program
def upwind(m: Maker) -> Made:
    s = m.n(400), 400, 400

    def twin(xp: Namespace, q: Array, speed: Array) -> Array:
        slopes = [
            xp.where(speed > 0, q - xp.roll(q, 1, axis), xp.roll(q, -1, axis) - q)
            for axis in range(3)
        ]
        return q - 0.1 * speed * (slopes[0] + slopes[1] + slopes[2])

    return [m.normal("float32", *s), m.normal("float32", *s), m.out("float32", *s)], twin


@program
def depthwise(m: Maker) -> Made:
    n, side, channels = m.n(256), 56, 144

    def twin(xp: Namespace, x: Array, w: Array) -> Array:
        return sum(x[:, i : i + side, j : j + side] * w[i, j] for i in range(3) for j in range(3))

    return [
        m.normal("float32", n, side + 2, side + 2, channels),
        m.normal("float32", 3, 3, channels),
        m.out("float32", n, side, side, channels),
    ], twin


@program
def harris(m: Maker) -> Made:
    rows, columns = m.n(8640, 7), 15360

    def twin(xp: Namespace, image: Array) -> Array:
        def box(x: Array) -> Array:
            down = x[BEFORE] + x[INNER] + x[AFTER]
            return down[:, BEFORE] + down[:, INNER] + down[:, AFTER]

        dx = image[INNER, AFTER] - image[INNER, BEFORE]
        dy = image[AFTER, INNER] - image[BEFORE, INNER]
        xx, yy, xy = box(dx * dx), box(dy * dy), box(dx * dy)
        return xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)

    return [m.uniform("float32", rows, columns), m.out("float32", rows - 4, columns - 4)], twin


@program
def chebyshev(m: Maker) -> Made:
    n, k, d = m.n(6000), m.n(3000, 70), 100
    m.least_operations = 2 * n * k * d
    given = [m.normal("float32", n, d), m.normal("float32", k, d), m.out("float32", n, k)]
    return given, lambda xp, a, b: xp.amax(abs(a[:, None] - b), axis=2)


@program
def hausdorff(m: Maker) -> Made:
    n, k, d = m.n(20000), m.n(10000, 70), 8
    m.least_operations = 2 * n * k * d

    def twin(xp: Namespace, a: Array, b: Array) -> Array:
        return xp.sqrt(xp.amin(((a[:, None] - b) ** 2).sum(2), axis=1).max())

    return [m.normal("float32", n, d), m.normal("float32", k, d), m.out("float32")], twin


@program
def attention_scores(m: Maker) -> Made:
    heads, n, d = m.n(256), m.n(1024, 40), 64
    given = [*(m.normal("bfloat16", heads, n, d) for _ in range(2)), m.out("bfloat16", heads, n, n)]
    return given, lambda xp, q, k: (q * 0.125) @ xp.swapaxes(k, 1, 2)


@program
def linear_silu(m: Maker) -> Made:
    rows, inward, outward = m.n(8192), m.n(2048, 40), m.n(5632, 24)
    m.least_operations = rows * inward * outward // 16

    def twin(xp: Namespace, x: Array, w: Array, bias: Array) -> Array:
        z = xp.f32(x @ w.T) + bias
        return xp.like(z / (1 + xp.exp(-z)), x)

    return [
        m.normal("float16", rows, inward),
        m.normal("float16", outward, inward) / 45,
        m.normal("float32", outward),
        m.out("float16", rows, outward),
    ], twin


@program
def logistic_gradient(m: Maker) -> Made:
    n, features, classes = m.n(300_000), 784, 10
    m.trips = 2

    def twin(xp: Namespace, x: Array, w: Array, wanted: Array) -> Array:
        return x.T @ (1 / (1 + xp.exp(-(x @ w))) - wanted)

    return [
        m.normal("float32", n, features),
        m.normal("float32", features, classes) / 28,
        m.uniform("float32", n, classes),
        m.out("float32", features, classes),
    ], twin
