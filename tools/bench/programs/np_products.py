"""The twins of NpProducts.cpp."""

from __future__ import annotations

from .catalog import Array, Made, Maker, Namespace, program

ALPHA, BETA = 1.5, 1.2


def matrices(m: Maker, count: int, n: int) -> list[Array]:
    return [m.normal("float64", n, n) for _ in range(count)]


def vectors(m: Maker, count: int, n: int) -> list[Array]:
    return [m.normal("float64", n) for _ in range(count)]


@program
def atax(m: Maker) -> Made:
    n = m.n(16384, 19)
    return matrices(m, 1, n) + vectors(m, 1, n), lambda xp, a, x: (a @ x) @ a


@program
def bicg(m: Maker) -> Made:
    n = m.n(16384, 19)
    return matrices(m, 1, n) + vectors(m, 2, n), lambda xp, a, p, r: (r @ a, a @ p)


@program
def gesummv(m: Maker) -> Made:
    n = m.n(11200, 19)
    return [
        ALPHA,
        BETA,
        *matrices(m, 2, n),
        *vectors(m, 1, n),
    ], lambda xp, s, t, a, b, x: s * (a @ x) + t * (b @ x)


@program
def mvt(m: Maker) -> Made:
    n = m.n(16000, 19)
    given = [*matrices(m, 1, n), *vectors(m, 2, n), *map(m.inout, vectors(m, 2, n))]
    return given, lambda xp, a, y1, y2, x1, x2: (x1 + a @ y1, x2 + y2 @ a)


@program
def gemver(m: Maker) -> Made:
    n = m.n(10000, 19)

    def twin(
        xp: Namespace,
        alpha: Array,
        beta: Array,
        u: Array,
        v: Array,
        y: Array,
        z: Array,
        a: Array,
        x: Array,
        w: Array,
    ) -> Array:
        a = a + xp.outer(u[0], v[0]) + xp.outer(u[1], v[1])
        x = x + beta * (y @ a) + z
        return a, x, w + alpha * (a @ x)

    pairs = [m.normal("float64", 2, n) for _ in range(2)]
    return [
        ALPHA,
        BETA,
        *pairs,
        *vectors(m, 2, n),
        *map(m.inout, matrices(m, 1, n) + vectors(m, 2, n)),
    ], twin


def updated(m: Maker, factors: int, products: float) -> list[Array]:
    """Two numbers, some square factors, and the matrix that their products go to."""
    n = m.n(4000, 19)
    m.least_operations = int(products * n**3)
    return [ALPHA, BETA, *matrices(m, factors, n), m.inout(m.normal("float64", n, n))]


@program
def gemm(m: Maker) -> Made:
    return updated(m, 2, 1), lambda xp, s, t, a, b, c: s * (a @ b) + t * c


@program
def k2mm(m: Maker) -> Made:
    return updated(m, 3, 2), lambda xp, s, t, a, b, c, d: s * (a @ b @ c) + t * d


@program
def k3mm(m: Maker) -> Made:
    n = m.n(4000, 19)
    m.least_operations = 3 * n**3
    return matrices(m, 4, n), lambda xp, a, b, c, d: a @ b @ c @ d


@program
def doitgen(m: Maker) -> Made:
    rows, n = m.n(512), m.n(512, 19)
    m.least_operations = rows * 250 * n * n
    return [
        m.normal("float64", n, n) / n**0.5,
        m.inout(m.normal("float64", rows, 250, n)),
    ], lambda xp, c, a: (a.reshape(-1, n) @ c).reshape(a.shape)


@program
def symm(m: Maker) -> Made:
    return updated(
        m, 2, 1
    ), lambda xp, s, t, a, b, c: s * ((xp.tril(a) + xp.tril(a, -1).T) @ b) + t * c


@program
def syrk(m: Maker) -> Made:
    return updated(m, 1, 0.5), lambda xp, s, t, a, c: xp.tril(s * (a @ a.T) + t * c) + xp.triu(c, 1)


@program
def syr2k(m: Maker) -> Made:
    def twin(xp: Namespace, alpha: Array, beta: Array, a: Array, b: Array, c: Array) -> Array:
        product = a @ b.T
        return xp.tril(alpha * (product + product.T) + beta * c) + xp.triu(c, 1)

    return updated(m, 2, 1), twin


@program
def trmm(m: Maker) -> Made:
    return updated(m, 1, 0.5)[1:], lambda xp, s, a, b: s * (b + xp.tril(a, -1).T @ b)


def samples(m: Maker) -> Array:
    count, variables = m.n(8000, 31), m.n(3200, 7)
    m.least_operations = count * variables**2 // 2
    return m.uniform("float64", count, variables)


@program
def covariance(m: Maker) -> Made:
    def twin(xp: Namespace, x: Array) -> Array:
        centred = x - x.mean(0)
        return centred.T @ centred / (len(x) - 1)

    return [samples(m)], twin


@program
def covariance2(m: Maker) -> Made:
    return [samples(m).T], lambda xp, x: xp.cov(x)


@program
def correlation(m: Maker) -> Made:
    def twin(xp: Namespace, x: Array) -> Array:
        spread = x.std(0)
        scores = (x - x.mean(0)) / xp.where(spread > 0.1, spread, 1)
        return xp.where(xp.eye(x.shape[1], dtype=bool), 1, scores.T @ scores / len(x))

    return [samples(m)], twin
