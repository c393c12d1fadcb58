"""Kernels as JAX's functions."""

import numpy as np
import pytest
from conftest import arrays_of
from numpy.testing import assert_allclose, assert_array_equal

import axle

jax = pytest.importorskip("jax")
X = np.float32([0.5, 3, 2])


@pytest.fixture(params=["cpu", "cuda"])
def x(request):
    return arrays_of(f"jax-{request.param}").make(X)


def test_under_jit(k, x):
    sums, place = jax.jit(axle.jax.function(k.running))(x)
    assert_array_equal(sums, np.cumsum(X))
    assert (place, place.dtype, sums.device) == (1, np.int32, x.device)
    assert_array_equal(jax.jit(lambda x: k.shifted(x, 2))(x), np.roll(X, 2)[1:] + 2)


def test_what_is_written_is_returned(k, x):
    saxpy = axle.jax.function(k.saxpy)
    assert_array_equal(jax.jit(saxpy)(2.0, x, x), 3 * X)
    assert_array_equal(saxpy(2.0, x, y=x), 3 * X)
    assert_array_equal(x, X)


def test_gradients(k, x):
    wave = axle.jax.function(k.wave, backward=k.wave_back)
    energy = axle.jax.function(k.energy, backward=k.energy_back)
    got = jax.jit(jax.grad(lambda x: energy(wave(2.0, x + 1, x))))(x)
    want = jax.grad(lambda x: ((2 * (x + 1) * jax.numpy.sin(x)) ** 2).sum())(x)
    assert_allclose(got, want, rtol=1e-5)
    assert np.isnan(jax.grad(lambda a: wave(a, x, x).sum())(2.0))


def test_vmap(k, x):
    assert_allclose(jax.vmap(axle.jax.function(k.energy))(jax.numpy.stack([x, 2 * x])), [13.25, 53])


def test_what_tracing_cannot_know(k, x):
    with pytest.raises(axle.Error, match="the data decides"):
        jax.jit(axle.jax.function(k.positive))(x)
    with pytest.raises(axle.Error, match="'rounds' is traced"):
        jax.jit(axle.jax.function(k.shifted))(x, 2)
    with pytest.raises(axle.Error, match=r"'y' has shape \(2,\)"):
        jax.jit(axle.jax.function(k.add))(x, x[:2])
