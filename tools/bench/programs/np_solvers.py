"""The twins of NpSolvers.cpp."""

from __future__ import annotations

from .catalog import ALL, Array, Made, Maker, Namespace, program


def dominant(m: Maker, n: int) -> Array:
    """Symmetric and positive definite."""
    noise = m.uniform("float64", n, n)
    return noise + noise.T + 2 * n * m.xp.cast(m.xp.iota(n)[:, None] == m.xp.iota(n), "float64")


@program
def cholesky(m: Maker) -> Made:
    n = m.n(2000, 19)

    def twin(xp: Namespace, a: Array) -> Array:
        at = xp.iota(n)

        def step(j: Array, a: Array) -> Array:
            column = a[:, j] - a @ xp.where(at < j, a[j], 0)
            return xp.put(a, (ALL, j), xp.where(at < j, a[:, j], column / xp.sqrt(column[j])))

        return xp.loop(0, n, step, a)

    m.least_operations = n**3 // 6
    return [m.inout(dominant(m, n))], twin


def factored(xp: Namespace, a: Array) -> Array:
    at = xp.iota(len(a))

    def step(k: Array, a: Array) -> Array:
        factors = xp.where(at > k, a[:, k] / a[k, k], 0)
        a = a - xp.outer(factors, xp.where(at > k, a[k], 0))
        return xp.put(a, (ALL, k), xp.where(at > k, factors, a[:, k]))

    return xp.loop(0, len(a), step, a)


@program
def lu(m: Maker) -> Made:
    n = m.n(2000, 19)
    m.least_operations = n**3 // 3
    return [m.inout(dominant(m, n))], factored


@program
def ludcmp(m: Maker) -> Made:
    n = m.n(2000, 19)

    def twin(xp: Namespace, a: Array, b: Array) -> Array:
        # Unknowns are 0 until they are found, so whole rows can be multiplied.
        def forwards(i: Array, y: Array) -> Array:
            return xp.put(y, i, b[i] - a[i] @ y)

        def backwards(left: Array, x: Array) -> Array:
            i = n - 1 - left
            return xp.put(x, i, (y[i] - a[i] @ x) / a[i, i])

        a = factored(xp, a)
        y = xp.loop(0, n, forwards, xp.zeros_like(b))
        return a, xp.loop(0, n, backwards, xp.zeros_like(b)), y

    m.least_operations = n**3 // 3
    return [m.inout(dominant(m, n)), m.normal("float64", n)], twin


@program
def trisolv(m: Maker) -> Made:
    n = m.n(8000, 19)

    def twin(xp: Namespace, lower: Array, b: Array) -> Array:
        return xp.loop(
            0, n, lambda i, x: xp.put(x, i, (b[i] - lower[i] @ x) / lower[i, i]), xp.zeros_like(b)
        )

    m.trips = 0.5
    return [dominant(m, n), m.normal("float64", n), m.out("float64", n)], twin


@program
def gramschmidt(m: Maker) -> Made:
    rows, n = m.n(4000, 31), m.n(1000, 9)

    def twin(xp: Namespace, q: Array, r: Array) -> Array:
        def step(k: Array, both: Array) -> Array:
            q, r = both
            length = xp.sqrt(q[:, k] @ q[:, k])
            unit = q[:, k] / length
            shares = xp.where(at > k, unit @ q, 0)
            return xp.put(q - xp.outer(unit, shares), (ALL, k), unit), xp.put(
                r, k, xp.where(at == k, length, shares)
            )

        at = xp.iota(n)
        return xp.loop(0, n, step, (q, r))

    m.least_operations = rows * n * n
    return [m.inout(m.normal("float64", rows, n)), m.inout(m.zeros(n, n))], twin


@program
def durbin(m: Maker) -> Made:
    n = m.n(4000, 19)

    def twin(xp: Namespace, r: Array) -> Array:
        def step(k: Array, state: Array) -> Array:
            y, alpha, beta = state
            mirrored = xp.roll(y[::-1], k)
            beta = beta * (1 - alpha * alpha)
            alpha = -(r[k] + r @ mirrored) / beta
            return xp.put(y + alpha * mirrored, k, alpha), alpha, beta

        return xp.loop(1, n, step, (xp.put(xp.zeros_like(r), 0, -r[0]), -r[0], xp.ones_like(r[0])))[
            0
        ]

    return [m.uniform("float64", n) / (2 * n)], twin


@program
def floyd_warshall(m: Maker) -> Made:
    n = m.n(2800, 19)
    m.least_operations = 2 * n**3
    return [m.inout(m.integers("int32", 999, n, n))], lambda xp, paths: xp.loop(
        0, n, lambda k, p: xp.minimum(p, p[:, k, None] + p[k]), paths
    )


@program
def nussinov(m: Maker) -> Made:
    n = m.n(1500, 19)

    def twin(xp: Namespace, bases: Array) -> Array:
        # Row k of `backwards` holds the stretches that have k bases fewer than the longest so far.
        def step(span: Array, tables: Array) -> Array:
            by_start, backwards = tables
            paired = xp.roll(by_start[span - 2], -1) + (bases + xp.roll(bases, -span) == 3)
            parted = xp.where(at[:, None] < span, by_start + xp.roll(backwards, -span, 1), 0).max(0)
            best = xp.cast(xp.where(at < n - span, xp.maximum(paired, parted), 0), "int32")
            return xp.put(by_start, span, best), xp.put(
                xp.roll(backwards, 1, 0), 0, xp.roll(best, span)
            )

        at = xp.iota(n)
        return xp.loop(2, n, step, (xp.zeros((n, n), "int32"), xp.zeros((n, n), "int32")))[0]

    m.least_operations = n**3 // 3
    return [m.integers("int32", 4, n)], twin
