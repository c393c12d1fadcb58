"""The twins of Learning.cpp."""

from __future__ import annotations

from .catalog import Array, Made, Maker, Namespace, program


@program
def layernorm_backward(m: Maker) -> Made:
    r, c = m.n(131072), 768

    def twin(xp: Namespace, dy: Array, x: Array, gain: Array, mu: Array, rstd: Array) -> Array:
        n, g = (x - mu[:, None]) * rstd[:, None], dy * gain
        return (
            (g - xp.mean_along(g, 1) - n * xp.mean_along(g * n, 1)) * rstd[:, None],
            (dy * n).sum(axis=0),
            dy.sum(axis=0),
        )

    return [
        m.normal("float32", r, c),
        m.normal("float32", r, c),
        m.normal("float32", c),
        m.normal("float32", r),
        m.uniform("float32", r),
        m.out("float32", r, c),
        m.out("float32", c),
        m.out("float32", c),
    ], twin


@program
def cross_entropy(m: Maker) -> Made:
    r, c = m.n(8192), 50257

    def twin(xp: Namespace, logits: Array, target: Array) -> Array:
        x = xp.f32(logits)
        t = xp.max_along(x, 1)
        total = t + xp.log(xp.exp(x - t).sum(axis=1, keepdims=True))
        hit = xp.iota(c) == target[:, None]
        return total[:, 0] - xp.where(hit, x, 0).sum(axis=1), xp.like(
            xp.exp(x - total) - xp.f32(hit), logits
        )

    return [
        m.normal("bfloat16", r, c),
        m.integers("int64", c, r),
        m.out("float32", r),
        m.out("bfloat16", r, c),
    ], twin


@program
def logsumexp(m: Maker) -> Made:
    r = m.n(2048)

    def twin(xp: Namespace, x: Array) -> Array:
        t = xp.max_along(x, 1)
        return (t[:, 0] + xp.log(xp.exp(x - t).sum(axis=1)),)

    return [m.normal("float32", r, 131072), m.out("float32", r)], twin


@program
def causal_softmax(m: Maker) -> Made:
    s = m.n(256), 1024, 1024

    def twin(xp: Namespace, scores: Array) -> Array:
        x = xp.where(xp.iota(1024) <= xp.iota(1024)[:, None], xp.f32(scores) * 0.125, -1e30)
        e = xp.exp(x - xp.max_along(x, 2))
        return (xp.like(e / e.sum(axis=2, keepdims=True), scores),)

    return [m.normal("float16", *s), m.out("float16", *s)], twin


@program
def adamw(m: Maker) -> Made:
    n = m.n(1 << 26)

    def twin(xp: Namespace, g: Array, w: Array, a: Array, v: Array) -> Array:
        a, v = 0.9 * a + 0.1 * g, 0.999 * v + 0.001 * g * g
        return w - 0.01 * (a / (xp.sqrt(v) + 1e-8) + 0.1 * w), a, v

    return [
        m.normal("float32", n),
        m.inout(m.normal("float32", n)),
        m.inout(m.normal("float32", n)),
        m.inout(m.uniform("float32", n)),
    ], twin


@program
def rope(m: Maker) -> Made:
    s = 16, m.n(4096), 32, 128

    def twin(xp: Namespace, x: Array, cos: Array, sin: Array) -> Array:
        a, b, c, d = xp.f32(x[..., 0::2]), xp.f32(x[..., 1::2]), cos[:, None], sin[:, None]
        return (xp.like(xp.stack([a * c - b * d, a * d + b * c], -1).reshape(s), x),)

    return [
        m.normal("bfloat16", *s),
        m.normal("float32", s[1], 64),
        m.normal("float32", s[1], 64),
        m.out("bfloat16", *s),
    ], twin


@program
def batchnorm(m: Maker) -> Made:
    s = m.n(256), 256, 56, 56

    def twin(xp: Namespace, x: Array, gain: Array) -> Array:
        return (
            (x - xp.mean_along(x, (0, 2, 3)))
            * xp.rsqrt(xp.var_along(x, (0, 2, 3)) + 1e-5)
            * gain[:, None, None],
        )

    m.trips = 1.5
    return [m.normal("float32", *s), m.normal("float32", 256), m.out("float32", *s)], twin


@program
def groupnorm(m: Maker) -> Made:
    s = m.n(256), 512, 32, 32

    def twin(xp: Namespace, x: Array, gain: Array) -> Array:
        g = x.reshape(s[0], 32, -1)
        return (
            ((g - xp.mean_along(g, 2)) * xp.rsqrt(xp.var_along(g, 2) + 1e-5)).reshape(s)
            * gain[:, None, None],
        )

    return [m.normal("float32", *s), m.normal("float32", 512), m.out("float32", *s)], twin


@program
def maxpool(m: Maker) -> Made:
    n = m.n(16384)

    def twin(xp: Namespace, x: Array) -> Array:
        return (xp.amax(x.reshape(n, 56, 2, 56, 2), axis=(2, 4)),)

    return [m.normal("float32", n, 112, 112), m.out("float32", n, 56, 56)], twin


@program
def embedding(m: Maker) -> Made:
    v, n, c = m.n(131072), m.n(65536), 4096
    m.least_bytes = 4 * n * c
    return [
        m.normal("bfloat16", v, c),
        m.integers("int64", v, n),
        m.out("bfloat16", n, c),
    ], lambda xp, table, token: (table[token],)


@program
def embedding_backward(m: Maker) -> Made:
    v, n, c = m.n(50257), m.n(131072), 768
    return (
        [m.normal("float32", n, c), m.integers("int64", v, n), m.inout(m.normal("float32", v, c))],
        lambda xp, dy, token, table: (xp.add_at(table, token, dy),),
    )


@program
def gated_recurrence(m: Maker) -> Made:
    s = 16, m.n(4096), 2048

    def twin(xp: Namespace, gate: Array, x: Array) -> Array:
        a = 1 / (1 + xp.exp(-gate))
        return (xp.recurrence(a, (1 - a) * x, 1),)

    return [m.normal("float32", *s), m.normal("float32", *s), m.out("float32", *s)], twin


@program
def channels_last(m: Maker) -> Made:
    n = m.n(256)
    return [m.normal("float16", n, 256, 56, 56), m.out("float16", n, 56, 56, 256)], lambda xp, x: (
        xp.permute(x, (0, 2, 3, 1)),
    )
