"""The twins of Science.cpp."""

from __future__ import annotations

from .catalog import AFTER, ALL, BEFORE, HEAD, INNER, TAIL, Array, Made, Maker, Namespace, program


@program
def wave25(m: Maker) -> Made:
    s = 8 + m.n(504), 512, 512
    w = -8.54, 1.6, -0.2, 0.025, -0.0018

    def at(k: int, d: int) -> tuple[slice, ...]:
        return tuple(slice(4 + k * (e == d), s[e] - 4 + k * (e == d)) for e in range(3))

    def twin(xp: Namespace, u: Array, speed: Array, previous: Array) -> Array:
        core = at(0, 0)
        laplacian = w[0] * u[core]
        for k in range(1, 5):
            laplacian = laplacian + w[k] * sum(u[at(j, d)] for d in range(3) for j in (k, -k))
        return (xp.put(previous, core, 2 * u[core] - previous[core] + speed[core] * laplacian),)

    return [
        m.normal("float32", *s),
        m.uniform("float32", *s),
        m.inout(m.normal("float32", *s)),
    ], twin


@program
def diffusion4(m: Maker) -> Made:
    i, j, k = m.n(512), 512, 160
    core = slice(2, -2)

    def twin(xp: Namespace, f: Array, c: Array) -> Array:
        lap = 4 * f[INNER, INNER] - (
            f[AFTER, INNER] + f[BEFORE, INNER] + f[INNER, AFTER] + f[INNER, BEFORE]
        )
        dx, dy = lap[TAIL, INNER] - lap[HEAD, INNER], lap[INNER, TAIL] - lap[INNER, HEAD]
        fx = xp.where(dx * (f[2:-1, core] - f[1:-2, core]) > 0, 0, dx)
        fy = xp.where(dy * (f[core, 2:-1] - f[core, 1:-2]) > 0, 0, dy)
        return (f[core, core] - c * (fx[TAIL] - fx[HEAD] + fy[ALL, TAIL] - fy[ALL, HEAD]),)

    return [
        m.normal("float64", i + 4, j + 4, k),
        m.uniform("float64", i, j, k),
        m.out("float64", i, j, k),
    ], twin


@program
def fdtd2d(m: Maker) -> Made:
    s = m.n(8192), 8192

    def twin(xp: Namespace, ex: Array, ey: Array, hz: Array) -> Array:
        ey = xp.put(xp.put(ey, 0, 1), TAIL, ey[TAIL] - 0.5 * (hz[TAIL] - hz[HEAD]))
        ex = xp.put(ex, (ALL, TAIL), ex[ALL, TAIL] - 0.5 * (hz[ALL, TAIL] - hz[ALL, HEAD]))
        curl = ex[HEAD, TAIL] - ex[HEAD, HEAD] + ey[TAIL, HEAD] - ey[HEAD, HEAD]
        return ex, ey, xp.put(hz, (HEAD, HEAD), hz[HEAD, HEAD] - 0.7 * curl)

    m.trips = 1.5
    return [m.inout(m.normal("float32", *s)) for _ in range(3)], twin


@program
def lattice_boltzmann(m: Maker) -> Made:
    s = 9, m.n(4096), 4096
    cx, cy = (0, 1, 0, -1, 0, 1, -1, -1, 1), (0, 0, 1, 0, -1, 1, 1, -1, -1)
    w = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4

    def twin(xp: Namespace, f: Array) -> Array:
        g = [xp.roll(f[q], (cy[q], cx[q]), (0, 1)) for q in range(9)]
        rho = sum(g)
        ux, uy = (sum(c[q] * g[q] for q in range(9)) / rho for c in (cx, cy))
        cu = [cx[q] * ux + cy[q] * uy for q in range(9)]
        rest = 1 - 1.5 * (ux * ux + uy * uy)
        return (
            xp.stack(
                [
                    g[q] + 0.6 * (w[q] * rho * (rest + 3 * cu[q] + 4.5 * cu[q] * cu[q]) - g[q])
                    for q in range(9)
                ]
            ),
        )

    return [m.uniform("float32", *s), m.out("float32", *s)], twin


@program
def life(m: Maker) -> Made:
    s = m.n(16384), 32768

    def twin(xp: Namespace, now: Array) -> Array:
        column = xp.roll(now, 1, 0) + now + xp.roll(now, -1, 0)
        n = xp.roll(column, 1, 1) + column + xp.roll(column, -1, 1) - now
        return (xp.like((n == 3) | ((now != 0) & (n == 2)), now),)

    return [m.integers("uint8", 2, *s), m.out("uint8", *s)], twin


@program
def nbody(m: Maker) -> Made:
    n = m.n(16384)

    def twin(xp: Namespace, p: Array, mass: Array) -> Array:
        d = p - p[:, None]
        r = xp.rsqrt((d * d).sum(axis=2, keepdims=True) + 0.01)
        return ((d * (r * r * r * mass[:, None])).sum(axis=1),)

    m.least_operations = 13 * n * n
    return [m.normal("float32", n, 3), m.uniform("float32", n), m.out("float32", n, 3)], twin


@program
def gemv(m: Maker) -> Made:
    r, c = m.n(16384), 16384
    return [
        m.normal("float32", r, c),
        m.normal("float32", c),
        m.out("float32", r),
    ], lambda xp, a, x: (a @ x,)


@program
def matmul(m: Maker) -> Made:
    r, n = m.n(2048), 2048
    m.least_operations = r * n * n
    return [
        m.normal("float32", r, n),
        m.normal("float32", n, n),
        m.out("float32", r, n),
    ], lambda xp, a, b: (a @ b,)


@program
def shortest_paths(m: Maker) -> Made:
    n = m.n(1536)
    m.least_operations = 2 * n**3
    return [m.uniform("float32", n, n), m.out("float32", n, n)], lambda xp, d: (
        xp.amin(d[:, :, None] + d, axis=1),
    )


@program
def small_matvec(m: Maker) -> Made:
    n = m.n(1 << 24)
    return [
        m.normal("float32", n, 3, 3),
        m.normal("float32", n, 3),
        m.out("float32", n, 3),
    ], lambda xp, a, v: ((a * v[:, None]).sum(axis=2),)


@program
def barrier_paths(m: Maker) -> Made:
    n = m.n(1 << 20)

    def twin(xp: Namespace, noise: Array) -> Array:
        path = xp.cumsum(0.0001 + 0.02 * noise, 1)
        return (
            xp.where(xp.amin(path, axis=1) > -0.2, xp.clip(xp.exp(path[:, -1]) - 1, 0, None), 0),
        )

    return [m.normal("float32", n, 252), m.out("float32", n)], twin


@program
def deposit_charge(m: Maker) -> Made:
    n, cells = m.n(1 << 26), 1 << 16

    def twin(xp: Namespace, x: Array, charge: Array, grid: Array) -> Array:
        at = x * float(cells - 2)
        cell = xp.cast(at, "int32")
        right = (at - xp.f32(cell)) * charge
        return (xp.add_at(xp.add_at(grid, cell, charge - right), cell + 1, right),)

    return [
        m.uniform("float32", n),
        m.uniform("float32", n),
        m.inout(m.uniform("float32", cells)),
    ], twin
