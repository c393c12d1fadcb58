"""The twins of UnseenFolds.cpp."""

from __future__ import annotations

from .catalog import Array, Made, Maker, Namespace, program


@program
def spatial_softmax(m: Maker) -> Made:
    s = m.n(512), 68, 64, 48

    def twin(xp: Namespace, x: Array) -> Array:
        planes = x.reshape(*s[:2], -1)
        powers = xp.exp(planes - xp.max_along(planes, 2))
        return (powers / powers.sum(2)[..., None]).reshape(s)

    return [m.normal("float32", *s), m.out("float32", *s)], twin


@program
def cosine_similarity(m: Maker) -> Made:
    s = m.n(1 << 19), 384

    def twin(xp: Namespace, a: Array, b: Array) -> Array:
        u, v = xp.f32(a), xp.f32(b)
        return (u * v).sum(1) / xp.sqrt((u * u).sum(1) * (v * v).sum(1))

    return [m.normal("float16", *s), m.normal("float16", *s), m.out("float32", s[0])], twin


@program
def channel_shuffle(m: Maker) -> Made:
    s = m.n(1024), 232, 28, 28

    def twin(xp: Namespace, x: Array) -> Array:
        return xp.permute(x.reshape(s[0], 4, -1, *s[2:]), (0, 2, 1, 3, 4)).reshape(s)

    return [m.normal("bfloat16", *s), m.out("bfloat16", *s)], twin


@program
def cross_products(m: Maker) -> Made:
    s = m.n(1 << 25), 3
    given = [m.normal("float32", *s), m.normal("float32", *s), m.out("float32", *s)]
    return given, lambda xp, a, b: xp.linalg.cross(a, b)


@program
def min_max_scale(m: Maker) -> Made:
    s = m.n(1_000_000), 200
    m.trips = 1.5

    def twin(xp: Namespace, x: Array) -> Array:
        low = xp.amin(x, axis=0)
        return (x - low) / (xp.amax(x, axis=0) - low)

    return [m.normal("float32", *s), m.out("float32", *s)], twin


@program
def class_totals(m: Maker) -> Made:
    n, width, classes = m.n(1 << 21), 64, 1000

    def twin(xp: Namespace, x: Array, labels: Array, totals: Array, counts: Array) -> Array:
        return xp.add_at(totals, labels, x), xp.add_at(counts, labels, xp.ones_like(x[:, 0]))

    sums = m.normal("float32", classes, width), m.normal("float32", classes)
    return [
        m.normal("float32", n, width),
        m.integers("int32", classes, n),
        *map(m.inout, sums),
    ], twin


@program
def discounted_returns(m: Maker) -> Made:
    s = m.n(100_000), 1000

    def twin(xp: Namespace, rewards: Array, discounts: Array) -> Array:
        return xp.flip(xp.recurrence(xp.flip(discounts, (1,)), xp.flip(rewards, (1,)), 1), (1,))

    return [m.normal("float32", *s), m.uniform("float32", *s), m.out("float32", *s)], twin


@program
def dice_scores(m: Maker) -> Made:
    s = m.n(128), 21, m.n(256, 33), 256

    def twin(xp: Namespace, guess: Array, truth: Array) -> Array:
        wanted, axes = xp.f32(truth), (0, 2, 3)
        return 2 * (guess * wanted).sum(axes) / (guess.sum(axes) + wanted.sum(axes))

    return [m.uniform("float32", *s), m.integers("uint8", 2, *s), m.out("float32", s[1])], twin


@program
def swiglu(m: Maker) -> Made:
    rows, columns = m.n(16384), 11008

    def twin(xp: Namespace, x: Array) -> Array:
        gate = xp.f32(x[:, ::2])
        return xp.like(gate / (1 + xp.exp(-gate)) * xp.f32(x[:, 1::2]), x)

    return [m.normal("bfloat16", rows, 2 * columns), m.out("bfloat16", rows, columns)], twin


@program
def tanh_backward(m: Maker) -> Made:
    s = m.n(32768), 3072

    def twin(xp: Namespace, y: Array, dy: Array) -> Array:
        inward = dy * (1 - y * y)
        return inward, inward.sum(0)

    read = m.uniform("float32", *s), m.normal("float32", *s)
    return [*read, m.out("float32", *s), m.out("float32", s[1])], twin


@program
def pixel_shuffle(m: Maker) -> Made:
    n, c, h, w = m.n(64), 16, m.n(180, 19), 320

    def twin(xp: Namespace, x: Array) -> Array:
        cells = x.reshape(n, c, 2, 2, h, w)
        return xp.permute(cells, (0, 1, 4, 2, 5, 3)).reshape(n, c, 2 * h, 2 * w)

    return [m.normal("float32", n, 4 * c, h, w), m.out("float32", n, c, 2 * h, 2 * w)], twin


@program
def blend_rotations(m: Maker) -> Made:
    s = m.n(30_000_000), 4

    def twin(xp: Namespace, a: Array, b: Array, share: Array) -> Array:
        t = share[:, None]
        mixed = (1 - t) * a + xp.where((a * b).sum(1)[:, None] < 0, -t, t) * b
        return mixed * xp.rsqrt((mixed * mixed).sum(1))[:, None]

    read = m.normal("float32", *s), m.normal("float32", *s), m.uniform("float32", s[0])
    return [*read, m.out("float32", *s)], twin


@program
def quantize_groups(m: Maker) -> Made:
    rows, groups = m.n(28672), 64
    s = rows, groups * 128

    def twin(xp: Namespace, x: Array) -> Array:
        parts = xp.f32(x).reshape(rows, groups, 128)
        steps = xp.max_along(abs(parts), 2) / 127
        return xp.like(xp.floor(parts / steps + 0.5) * steps, x).reshape(s), steps[..., 0]

    return [m.normal("bfloat16", *s), m.out("bfloat16", *s), m.out("float32", rows, groups)], twin
