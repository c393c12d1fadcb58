"""The twins of NpOthers.cpp."""

from __future__ import annotations

import itertools
import math

from .catalog import ALL, HEAD, TAIL, Array, Made, Maker, Namespace, program


@program
def arc_distance(m: Maker) -> Made:
    def twin(xp: Namespace, lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
        h = (
            xp.sin((lat2 - lat1) / 2) ** 2
            + xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
        )
        return 2 * xp.arctan2(xp.sqrt(h), xp.sqrt(1 - h))

    return [m.uniform("float64", m.n(1 << 25, 50)) for _ in range(4)], twin


@program
def azimint_hist(m: Maker) -> Made:
    n, rings = m.n(1 << 26, 500), m.n(1000, 7)

    def twin(xp: Namespace, data: Array, radius: Array, _: Array) -> Array:
        return xp.histogram(radius, rings, weights=data)[0] / xp.histogram(radius, rings)[0]

    m.trips = 1.5
    return [m.uniform("float64", n), m.uniform("float64", n), rings], twin


@program
def azimint_naive(m: Maker) -> Made:
    n, rings = m.n(1_000_000, 500), m.n(1000, 7)

    def twin(xp: Namespace, data: Array, radius: Array, _: Array) -> Array:
        edges = (radius.max() * xp.iota(rings + 1) / rings)[:, None]
        inside = (edges[HEAD] <= radius) & (radius < edges[TAIL])
        return xp.where(inside, data, 0).sum(1) / inside.sum(1)

    m.least_operations, m.tolerance = 6 * n * rings, 1e-4
    return [m.uniform("float64", n), m.uniform("float64", n), rings], twin


@program
def compute(m: Maker) -> Made:
    n = m.n(12500, 9)
    return [
        m.integers("int64", 1000, n, n),
        m.integers("int64", 1000, n, n),
        4,
        3,
        9,
    ], lambda xp, x, y, a, b, c: xp.clip(x, 2, 10) * a + y * b + c


@program
def go_fast(m: Maker) -> Made:
    n = m.n(12500, 9)
    return [m.uniform("float64", n, n)], lambda xp, a: a + xp.tanh(a.diagonal()).sum()


@program
def crc16(m: Maker) -> Made:
    n = m.n(2000, 20)

    def twin(xp: Namespace, data: Array) -> Array:
        def take(i: Array, crc: Array) -> Array:
            crc = crc ^ data[i]
            for _ in range(8):
                crc = crc >> 1 ^ (crc & 1) * 0x8408
            return crc

        crc = xp.loop(0, n, take, xp.full((), 0xFFFF, "int32")) ^ 0xFFFF
        return (crc << 8 | crc >> 8) & 0xFFFF

    return [m.integers("uint8", 256, n)], twin


def plane(m: Maker) -> list[Array]:
    """The two axes, and the most steps. Rounding decides some orbits near the set's edge."""
    n = m.n(2000, 15)
    m.tolerance = 0.03
    return [3 * m.uniform("float64", n) - 2.25, 2.5 * m.uniform("float64", n) - 1.25, m.n(200, 20)]


def orbits(xp: Namespace, x: Array, y: Array, most: Array) -> Array:
    def step(_: Array, state: Array) -> Array:
        z, steps = state
        inside = z.real**2 + z.imag**2 < 4
        return xp.where(inside, z * z + c, z), steps + inside

    c = x + 1j * y[:, None]
    return xp.loop(0, most, step, (0 * c, xp.zeros(c.shape, "int32")))


@program
def mandelbrot1(m: Maker) -> Made:
    def twin(xp: Namespace, x: Array, y: Array, most: Array) -> Array:
        z, steps = orbits(xp, x, y, most)
        return z, xp.where(steps < most, steps - 1, 0)

    return plane(m), twin


@program
def mandelbrot2(m: Maker) -> Made:
    def twin(xp: Namespace, x: Array, y: Array, most: Array) -> Array:
        z, steps = orbits(xp, x, y, most)
        has_left = z.real**2 + z.imag**2 >= 4
        return xp.where(has_left, z, 0), xp.where(has_left, steps, 0)

    return plane(m), twin


@program
def nbody(m: Maker) -> Made:
    n, steps = m.n(4096, 11), m.n(10)

    def twin(
        xp: Namespace, dt: Array, softening: Array, mass: Array, position: Array, velocity: Array
    ) -> Array:
        def pull(position: Array) -> Array:
            gaps = position - position[:, None]
            near = 1 / xp.sqrt((gaps * gaps).sum(2) + softening**2)
            return (gaps * (near**3 * mass)[..., None]).sum(1)

        def step(t: Array, state: Array) -> Array:
            position, velocity, kinetic, potential, acceleration = state
            velocity = velocity + acceleration * dt / 2
            position = position + velocity * dt
            acceleration = pull(position)
            velocity = velocity + acceleration * dt / 2
            squares = ((position - position[:, None]) ** 2).sum(2)
            pairs = xp.where(
                squares > 0, mass[:, None] * mass / xp.sqrt(xp.where(squares > 0, squares, 1)), 0
            )
            kinetic = xp.put(kinetic, t, (mass[:, None] * velocity**2).sum() / 2)
            return position, velocity, kinetic, xp.put(potential, t, -pairs.sum() / 2), acceleration

        velocity = velocity - (mass[:, None] * velocity).mean(0) / mass.mean()
        return xp.loop(
            0, steps, step, (position, velocity, xp.zeros(steps), xp.zeros(steps), pull(position))
        )[:4]

    m.least_operations = 2 * 21 * steps * n * n
    bodies = (m.inout(m.normal("float64", n, 3)) for _ in range(2))
    return [
        0.01,
        0.1,
        m.uniform("float64", n) / n,
        *bodies,
        m.out("float64", steps),
        m.out("float64", steps),
    ], twin


@program
def scattering_self_energies(m: Maker) -> Made:
    momenta, energies, atoms, near, frequencies, orbitals = (
        m.n(4, 2),
        m.n(64, 5),
        m.n(512, 4),
        m.n(4, 2),
        3,
        4,
    )

    def twin(
        xp: Namespace,
        neighbours: Array,
        coupling: Array,
        green: Array,
        phonons: Array,
        sigma: Array,
    ) -> Array:
        modes = phonons.sum(0)
        for b, i in itertools.product(range(near), range(3)):
            scattered = green[:, :, neighbours[:, b]] @ coupling[:, b, i]
            for w in range(frequencies):
                weighted = (coupling[:, b] * modes[w, :, b, i, :, None, None]).sum(1)
                later = ALL, slice(w, None)
                sigma = xp.put(sigma, later, sigma[later] + scattered[:, : energies - w] @ weighted)
        return sigma

    shape = momenta, energies, atoms, orbitals, orbitals
    m.least_operations = 8 * math.prod(shape) * orbitals * near * 3 * (1 + frequencies)
    return [
        m.integers("int32", atoms, atoms, near),
        m.complex(atoms, near, 3, orbitals, orbitals),
        m.complex(*shape),
        m.complex(momenta, frequencies, atoms, near, 3, 3),
        m.inout(m.complex(*shape)),
    ], twin


@program
def spmv(m: Maker) -> Made:
    rows = m.n(1 << 21, 9)
    lengths = m.integers("int32", 32, rows + 1)
    starts = m.xp.cast(m.xp.cumsum(lengths, 0) - lengths[0], "int32")
    filled = int(starts[-1])

    def twin(xp: Namespace, starts: Array, columns: Array, values: Array, x: Array) -> Array:
        owners = xp.searchsorted(starts, xp.iota(filled), "right") - 1
        return xp.add_at(xp.zeros(rows), owners, values * x[columns])

    return [
        starts,
        m.integers("int32", rows, filled),
        m.normal("float64", filled),
        m.normal("float64", rows),
    ], twin


@program
def stockham_fft(m: Maker) -> Made:
    radix, stages = 4, m.n(12)

    def twin(xp: Namespace, y: Array) -> Array:
        def roots(rows: Array, columns: Array, order: Array) -> Array:
            return xp.exp(-2j * math.pi / order * xp.outer(xp.arange(rows), xp.arange(columns)))

        for done in (radix**k for k in range(stages)):
            turned = (
                y.reshape(done, radix, -1).transpose(1, 0, 2)
                * roots(radix, done, radix * done)[..., None]
            )
            y = (roots(radix, radix, radix) @ turned.reshape(radix, -1)).reshape(-1)
        return y

    return [m.complex(radix**stages)], twin
