"""The twins of NpNetworks.cpp."""

from __future__ import annotations

import math

from .catalog import Array, Made, Maker, Namespace, program


def weights(m: Maker, *shape: int) -> Array:
    return m.normal("float32", *shape) / math.prod(shape[:-1]) ** 0.5


def layers(m: Maker, *shapes: tuple[int, ...]) -> list[Array]:
    return [
        each for shape in shapes for each in (weights(m, *shape), m.normal("float32", shape[-1]))
    ]


def normalised_powers(xp: Namespace, x: Array) -> Array:
    powers = xp.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def convolve(xp: Namespace, x: Array, w: Array) -> Array:
    rows, columns = x.shape[1] - w.shape[0] + 1, x.shape[2] - w.shape[1] + 1
    taps = [
        x[:, i : i + rows, j : j + columns] for i in range(w.shape[0]) for j in range(w.shape[1])
    ]
    return xp.tensordot(xp.concatenate(taps, 3), w.reshape(-1, w.shape[3]), 1)


@program
def softmax(m: Maker) -> Made:
    return [m.normal("float32", m.n(64), 16, m.n(512), m.n(512, 21))], normalised_powers


@program
def mlp(m: Maker) -> Made:
    batch, first, second, last = 8, m.n(30000, 17), m.n(10000, 13), m.n(1000, 5)

    def twin(
        xp: Namespace, x: Array, w1: Array, b1: Array, w2: Array, b2: Array, w3: Array, b3: Array
    ) -> Array:
        return normalised_powers(xp, xp.maximum(xp.maximum(x @ w1 + b1, 0) @ w2 + b2, 0) @ w3 + b3)

    return [
        m.normal("float32", batch, 3),
        *layers(m, (3, first), (first, second), (second, last)),
    ], twin


@program
def conv2d_bias(m: Maker) -> Made:
    batch, side, size = m.n(32, 2), m.n(256, 9), 5
    m.least_operations = batch * (side - size + 1) ** 2 * size * size * 3 * 16
    return [
        m.normal("float32", batch, side, side, 3),
        *layers(m, (size, size, 3, 16)),
    ], lambda xp, x, w, bias: convolve(xp, x, w) + bias


@program
def lenet(m: Maker) -> Made:
    batch, side = m.n(64, 2), m.n(256, 20)
    pooled = ((side - 4) // 2 - 4) // 2

    def twin(
        xp: Namespace,
        x: Array,
        c1: Array,
        c1_bias: Array,
        c2: Array,
        c2_bias: Array,
        w1: Array,
        b1: Array,
        w2: Array,
        b2: Array,
        w3: Array,
        b3: Array,
    ) -> Array:
        for w, bias in (c1, c1_bias), (c2, c2_bias):
            x = xp.maximum(convolve(xp, x, w) + bias, 0)
            half = x.shape[1] // 2
            x = x[:, : 2 * half, : 2 * half].reshape(batch, half, 2, half, 2, -1).max((2, 4))
        return xp.maximum(xp.maximum(x.reshape(batch, -1) @ w1 + b1, 0) @ w2 + b2, 0) @ w3 + b3

    m.least_operations = batch * side * side * 25 * (6 + 6 * 16 // 4)
    shapes = (5, 5, 1, 6), (5, 5, 6, 16), (16 * pooled**2, 120), (120, 84), (84, 10)
    return [m.normal("float32", batch, side, side, 1), *layers(m, *shapes)], twin


@program
def resnet(m: Maker) -> Made:
    batch, side, wide, narrow = m.n(64, 4), m.n(56, 5), m.n(256, 12), m.n(64, 4)

    def twin(xp: Namespace, x: Array, first: Array, middle: Array, last: Array) -> Array:
        def normalize(x: Array) -> Array:
            return (x - x.mean(0)) / xp.sqrt(x.std(0) + 1e-5)

        y = xp.maximum(
            normalize(xp.pad(xp.tensordot(x, first, 1), ((0, 0), (1, 1), (1, 1), (0, 0)))), 0
        )
        y = xp.maximum(normalize(convolve(xp, y, middle)), 0)
        return xp.maximum(normalize(xp.tensordot(y, last, 1)) + x, 0)

    m.least_operations = batch * side * side * narrow * (2 * wide + 9 * narrow)
    shapes = (wide, narrow), (3, 3, narrow, narrow), (narrow, wide)
    return [
        m.normal("float32", batch, side, side, wide),
        *(weights(m, *shape) for shape in shapes),
    ], twin
