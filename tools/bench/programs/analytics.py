"""The twins of Analytics.cpp."""

from __future__ import annotations

from .catalog import Array, Made, Maker, Namespace, program


@program
def revenue(m: Maker) -> Made:
    n = m.n(1 << 27)

    def twin(xp: Namespace, date: Array, discount: Array, quantity: Array, price: Array) -> Array:
        wanted = (
            (date >= 365) & (date < 730) & (discount >= 0.5) & (discount <= 0.7) & (quantity < 0.5)
        )
        return (xp.where(wanted, xp.cast(price * discount, "float64"), 0).sum(),)

    return [m.integers("int32", 2555, n)] + [m.uniform("float32", n) for _ in range(3)] + [
        m.out("float64")
    ], twin


@program
def few_groups(m: Maker) -> Made:
    n = m.n(1 << 26)

    def twin(
        xp: Namespace, group: Array, quantity: Array, price: Array, discount: Array, sums: Array
    ) -> Array:
        hit = group == xp.iota(6)[:, None]
        terms = quantity, price, price * (1 - discount), 1 + 0 * price
        return (
            sums + xp.stack([xp.where(hit, xp.cast(t, "float64"), 0).sum(axis=1) for t in terms]),
        )

    return [m.integers("int32", 6, n)] + [m.uniform("float32", n) for _ in range(3)] + [
        m.inout(m.uniform("float64", 4, 6))
    ], twin


@program
def standardize_columns(m: Maker) -> Made:
    s = m.n(1 << 23), 20
    m.trips = 1.5
    return [m.normal("float32", *s), m.out("float32", *s)], lambda xp, x: (
        (x - xp.mean_along(x, 0)) / xp.sqrt(xp.var_along(x, 0)),
    )


@program
def covariance(m: Maker) -> Made:
    n, c = m.n(1 << 22), 16

    def twin(xp: Namespace, x: Array) -> Array:
        d = x - xp.mean_along(x, 0)
        return (d.T @ d / n,)

    m.trips = 2
    return [m.normal("float32", n, c), m.out("float32", c, c)], twin


@program
def nearest_centre(m: Maker) -> Made:
    n, k, d = m.n(1 << 20), 64, 32
    m.least_operations = 2 * n * k * d
    return (
        [m.normal("float32", n, d), m.normal("float32", k, d), m.out("float32", n)],
        lambda xp, p, c: (xp.amin(((p[:, None] - c) ** 2).sum(axis=2), axis=1),),
    )


@program
def moving_average(m: Maker) -> Made:
    n = 100 + m.n(1 << 27)

    def twin(xp: Namespace, x: Array) -> Array:
        c = xp.cumsum(xp.cast(x, "float64"), 0)
        return (xp.f32((c[100:] - c[:-100]) / 100),)

    return [m.normal("float32", n), m.out("float32", n - 100)], twin


@program
def fir(m: Maker) -> Made:
    n = m.n(1 << 26)
    m.least_operations = 64 * n
    return (
        [m.normal("float32", n + 63), m.normal("float32", 64), m.out("float32", n)],
        lambda xp, x, taps: (sum(taps[k] * x[k : k + n] for k in range(64)),),
    )


@program
def blur(m: Maker) -> Made:
    r, c = m.n(8192), 16384
    w = [v / 64 for v in (1, 6, 15, 20, 15, 6, 1)]

    def twin(xp: Namespace, x: Array) -> Array:
        across: Array = sum(w[k] * x[:, k : k + c] for k in range(7))
        return (sum(w[k] * across[k : k + r] for k in range(7)),)

    return [m.normal("float32", r + 6, c + 6), m.out("float32", r, c)], twin


@program
def image_to_tensor(m: Maker) -> Made:
    n = m.n(2048)
    return (
        [
            m.integers("uint8", 256, n, 224, 224, 3),
            m.uniform("float32", 3),
            50 + m.uniform("float32", 3),
            m.out("float16", n, 3, 224, 224),
        ],
        lambda xp, rgb, mu, spread: (
            xp.permute(xp.cast((xp.f32(rgb) - mu) / spread, "float16"), (0, 3, 1, 2)),
        ),
    )


@program
def summed_area(m: Maker) -> Made:
    s = m.n(8192), 16384
    return [m.integers("int32", 8, *s), m.out("int32", *s)], lambda xp, x: (
        xp.cumsum(xp.cumsum(x, 1, dtype=x.dtype), 0, dtype=x.dtype),
    )


@program
def row_and_column_max(m: Maker) -> Made:
    r, c = m.n(16384), 16384
    return [m.normal("float32", r, c), m.out("float32", r), m.out("float32", c)], lambda xp, x: (
        xp.amax(x, axis=1),
        xp.amax(x, axis=0),
    )
