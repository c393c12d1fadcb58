"""The twins of NpFlows.cpp."""

from __future__ import annotations

from typing import NamedTuple

from .catalog import AFTER, ALL, BEFORE, INNER, Array, Made, Maker, Namespace, program

VISCOSITY, SPACING, TIME_STEP = 0.1, 0.02, 1e-4


class Around(NamedTuple):
    here: Array
    west: Array
    east: Array
    south: Array
    north: Array

    def along_x(self) -> Array:
        return (self.east - self.west) / (2 * SPACING)

    def along_y(self) -> Array:
        return (self.north - self.south) / (2 * SPACING)

    def neighbours(self) -> Array:
        return self.west + self.east + self.south + self.north


def pressure_source(u: Around, v: Around) -> Array:
    ux, vy = u.along_x(), v.along_y()
    return (ux + vy) / TIME_STEP - ux * ux - 2 * u.along_y() * v.along_x() - vy * vy


def advanced(f: Around, u: Around, v: Around, force: Array) -> Array:
    carried = (u.here * (f.here - f.west) + v.here * (f.here - f.south)) / SPACING
    return f.here + TIME_STEP * (
        force - carried + VISCOSITY * (f.neighbours() - 4 * f.here) / SPACING**2
    )


@program
def cavity_flow(m: Maker) -> Made:
    steps, sweeps, n = m.n(10), m.n(30), m.n(2000, 11)
    core = INNER, INNER

    def around(f: Array) -> Around:
        return Around(f[core], f[INNER, BEFORE], f[INNER, AFTER], f[BEFORE, INNER], f[AFTER, INNER])

    def twin(xp: Namespace, *given: Array) -> Array:
        def step(_: Array, fields: Array) -> Array:
            def relax(_: Array, p: Array) -> Array:
                p = xp.put(p, core, (around(p).neighbours() - SPACING**2 * source) / 4)
                p = xp.put(p, (ALL, -1), p[:, -2])
                p = xp.put(p, 0, p[1])
                return xp.put(xp.put(p, (ALL, 0), p[:, 1]), -1, 0)

            u, v, p = fields
            at_u, at_v = around(u), around(v)
            source = pressure_source(at_u, at_v)
            p = xp.loop(0, sweeps, relax, p)
            new_u, new_v = (
                advanced(at_u, at_u, at_v, -around(p).along_x()),
                advanced(at_v, at_u, at_v, -around(p).along_y()),
            )
            return xp.put(xp.put(u, core, new_u), -1, 1), xp.put(v, core, new_v), p

        return xp.loop(0, steps, step, given[4:])

    m.trips = steps * (1 + sweeps / 2)
    return [steps, sweeps, SPACING, TIME_STEP, *(m.inout(m.zeros(n, n)) for _ in range(3))], twin


@program
def channel_flow(m: Maker) -> Made:
    steps, sweeps, n = 10, m.n(30), m.n(2000, 11)
    tolerance = 1 / (steps - 0.5)  # the flow grows about evenly at first

    def twin(xp: Namespace, *given: Array) -> Array:
        def around(f: Array) -> Around:
            return Around(
                f[INNER], xp.roll(f[INNER], 1, 1), xp.roll(f[INNER], -1, 1), f[BEFORE], f[AFTER]
            )

        def step(state: Array) -> Array:
            def relax(_: Array, p: Array) -> Array:
                p = xp.put(p, INNER, (around(p).neighbours() - SPACING**2 * source) / 4)
                p = xp.put(p, 0, p[1])
                return xp.put(p, -1, p[-2])

            u, v, p, total, _ = state
            at_u, at_v = around(u), around(v)
            source = pressure_source(at_u, at_v)
            p = xp.loop(0, sweeps, relax, p)
            new_u, new_v = (
                advanced(at_u, at_u, at_v, 1 - around(p).along_x()),
                advanced(at_v, at_u, at_v, -around(p).along_y()),
            )
            u = xp.put(u, INNER, new_u)
            return u, xp.put(v, INNER, new_v), p, u.sum(), total

        p = given[-1]
        first = xp.zeros_like(p), xp.zeros_like(p), p.copy(), xp.zeros(()), xp.full((), -1.0)
        u, _, p, _, _ = xp.repeat_while(lambda s: s[3] - s[4] > tolerance * s[3], step, first)
        return u, p

    m.trips = steps * (2 + sweeps)
    return [n, sweeps, SPACING, TIME_STEP, tolerance, m.uniform("float64", n, n) / 100], twin
