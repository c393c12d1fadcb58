"""The twins of NpStencils.cpp."""

from __future__ import annotations

import math
from collections.abc import Callable

from .catalog import AFTER, ALL, BEFORE, HEAD, INNER, TAIL, Array, Made, Maker, Namespace, program


def there_and_back(
    m: Maker, steps: int, shape: tuple[int, ...], stencil: Callable[[Array], Array]
) -> Made:
    core = (INNER,) * len(shape)

    def twin(xp: Namespace, _: Array, a: Array, b: Array) -> Array:
        def step(_: Array, both: Array) -> Array:
            b = xp.put(both[1], core, stencil(both[0]))
            return xp.put(both[0], core, stencil(b)), b

        return xp.loop(0, steps, step, (a, b))

    m.trips = steps
    return [
        steps,
        m.inout(m.uniform("float64", *shape)),
        m.inout(m.uniform("float64", *shape)),
    ], twin


@program
def jacobi_1d(m: Maker) -> Made:
    return there_and_back(
        m, m.n(50), (m.n(1 << 24, 40),), lambda x: (x[BEFORE] + x[INNER] + x[AFTER]) / 3
    )


@program
def jacobi_2d(m: Maker) -> Made:
    def smooth(x: Array) -> Array:
        return 0.2 * (
            x[INNER, INNER]
            + x[INNER, BEFORE]
            + x[INNER, AFTER]
            + x[BEFORE, INNER]
            + x[AFTER, INNER]
        )

    return there_and_back(m, m.n(50), (m.n(4000, 13), m.n(4000, 11)), smooth)


@program
def heat_3d(m: Maker) -> Made:
    def spread(x: Array) -> Array:
        around = sum(
            x[(INNER,) * axis + (side,) + (INNER,) * (2 - axis)]
            for axis in range(3)
            for side in (BEFORE, AFTER)
        )
        return 0.125 * around + 0.25 * x[INNER, INNER, INNER]

    return there_and_back(m, m.n(25), (m.n(256, 7),) * 3, spread)


@program
def seidel_2d(m: Maker) -> Made:
    steps, rows, columns = 2, m.n(400, 9), m.n(1 << 16, 21)

    def twin(xp: Namespace, _: Array, a: Array) -> Array:
        def threes(row: Array) -> Array:
            return row[BEFORE] + row[INNER] + row[AFTER]

        def relax(count: Array, a: Array) -> Array:
            i = 1 + count % (rows - 2)
            known = (threes(a[i - 1]) + a[i, INNER] + a[i, AFTER] + threes(a[i + 1])) / 9
            terms = xp.concatenate([a[i, :1], known])
            return xp.put(a, (i, HEAD), xp.recurrence(xp.full_like(terms, 1 / 9), terms, 0))

        return xp.loop(0, steps * (rows - 2), relax, a)

    m.trips = steps
    return [steps, m.inout(m.uniform("float64", rows, columns))], twin


@program
def fdtd_2d(m: Maker) -> Made:
    steps, shape = m.n(50), (m.n(3000, 9), m.n(3200, 11))

    def twin(xp: Namespace, source: Array, *fields: Array) -> Array:
        def step(t: Array, fields: Array) -> Array:
            ex, ey, hz = fields
            ey = xp.put(xp.put(ey, 0, source[t]), TAIL, ey[TAIL] - 0.5 * xp.diff(hz, axis=0))
            ex = xp.put(ex, (ALL, TAIL), ex[:, TAIL] - 0.5 * xp.diff(hz, axis=1))
            curl = xp.diff(ex[HEAD], axis=1) + xp.diff(ey[:, HEAD], axis=0)
            return ex, ey, xp.put(hz, (HEAD, HEAD), hz[HEAD, HEAD] - 0.7 * curl)

        return xp.loop(0, steps, step, fields)

    m.trips = steps
    return [
        m.uniform("float64", steps),
        *(m.inout(m.uniform("float64", *shape)) for _ in range(3)),
    ], twin


@program
def hdiff(m: Maker) -> Made:
    rows, columns, levels = m.n(512), m.n(512, 5), m.n(160, 6)
    core = slice(2, -2)

    def twin(xp: Namespace, f: Array, rate: Array) -> Array:
        def limited(curve: Array, f: Array, axis: Array) -> Array:
            flux = xp.diff(curve, axis=axis)
            return xp.diff(xp.where(flux * xp.diff(f, axis=axis) > 0, 0, flux), axis=axis)

        curve = 4 * f[INNER, INNER] - (
            f[AFTER, INNER] + f[BEFORE, INNER] + f[INNER, AFTER] + f[INNER, BEFORE]
        )
        return f[core, core] - rate * (
            limited(curve[:, INNER], f[INNER, core], 0) + limited(curve[INNER], f[core, INNER], 1)
        )

    shape = rows, columns, levels
    return [
        m.normal("float64", rows + 4, columns + 4, levels),
        m.uniform("float64", *shape),
        m.out("float64", *shape),
    ], twin


def tridiagonal(
    xp: Namespace, below: Array, middle: Array, above: Array, right: Array, ends: Array
) -> Array:
    """Along the first axis."""

    def eliminate(last: Array, a: Array, b: Array, c: Array, d: Array) -> Array:
        pivot = a * last[0] + b
        return -c / pivot, (d - a * last[1]) / pivot

    nothing = xp.zeros_like(right[0])
    gains, offsets = xp.sweep(eliminate, (nothing, nothing + ends), below, middle, above, right)
    (solved,) = xp.sweep(
        lambda x, gain, offset: (gain * x[0] + offset,),
        (nothing + ends,),
        gains[::-1],
        offsets[::-1],
    )
    return solved[::-1]


@program
def adi(m: Maker) -> Made:
    steps, rows, columns = 2, m.n(1000, 9), m.n(1000, 12)

    def twin(xp: Namespace, _: Array, down: Array, across: Array, u: Array) -> Array:
        def half_step(x: Array, implicit: Array, other: Array) -> Array:
            right = (1 - other) * x[:, INNER] + other / 2 * (x[:, BEFORE] + x[:, AFTER])
            side = xp.full(len(x), -implicit / 2)
            solved = tridiagonal(xp, side, 1 - 2 * side, side, right, 1)
            return xp.pad(solved, ((1, 1), (0, 0)), constant_values=1).T

        return xp.loop(
            0,
            steps,
            lambda _, u: xp.put(
                u, INNER, half_step(half_step(u[INNER], down, across), across, down)
            ),
            u,
        )

    m.trips = steps
    return [steps, 4.0, 2.0, m.inout(m.uniform("float64", rows, columns))], twin


@program
def vadv(m: Maker) -> Made:
    rows, columns, levels = m.n(512), m.n(512, 5), m.n(160, 6)

    def twin(
        xp: Namespace,
        rate: Array,
        stage: Array,
        wind: Array,
        position: Array,
        tendency: Array,
        stage_tendency: Array,
    ) -> Array:
        def padded(x: Array, widths: Array, mode: str = "constant") -> Array:
            return xp.pad(x, ((0, 0), (0, 0), widths), mode)

        faces = 0.125 * (wind[HEAD] + wind[TAIL])[..., TAIL]
        below, above, wide = (
            -padded(faces, (1, 0)),
            padded(faces, (0, 1)),
            padded(stage, (1, 1), "edge"),
        )
        right = (
            rate * position
            + tendency
            + stage_tendency
            - below * (wide[..., BEFORE] - stage)
            - above * (wide[..., AFTER] - stage)
        )
        a, b, c, d = (xp.moveaxis(x, 2, 0) for x in (below, rate - below - above, above, right))
        return rate * (xp.moveaxis(tridiagonal(xp, a, b, c, d, 0), 0, 2) - position)

    stage, position, tendency, updated = (
        m.uniform("float64", rows, columns, levels) for _ in range(4)
    )
    return [
        0.75,
        stage,
        m.uniform("float64", rows + 1, columns, levels),
        position,
        tendency,
        m.inout(updated),
    ], twin


@program
def deriche(m: Maker) -> Made:
    alpha = 0.25
    e, b1 = math.exp(-alpha), 2**-alpha
    k = (1 - e) ** 2 / (1 + alpha * e - 1 / e**2)

    def twin(xp: Namespace, _: Array, image: Array) -> Array:
        def run(x: Array, now: Array, last: Array, earlier: Array) -> Array:
            def step(h: Array, x: Array) -> Array:
                return (
                    now * x + last * h[2] + earlier * h[3] + b1 * h[0] - e * e * h[1],
                    h[0],
                    x,
                    h[2],
                )

            return xp.sweep(step, (xp.zeros_like(x[0]),) * 4, x, kept=1)[0]

        def down(x: Array) -> Array:
            return (
                run(x, k, k * e * (alpha - 1), 0)
                + run(x[::-1], 0, k * e * (alpha + 1), -k * e * e)[::-1]
            )

        return down(down(image.T).T)

    return [alpha, m.uniform("float64", m.n(4096, 9), m.n(2160, 12))], twin
