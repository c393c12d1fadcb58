"""Each library's arrays as arguments and results."""

import array
import subprocess
import sys
import threading

import driver
import numpy as np
import pytest
from conftest import arrays_of
from numpy.testing import assert_array_equal

import axle

PRICES = np.float32([100, 120, 90, 130])


def test_results_are_of_the_first_arrays_library(k, arrays):
    x = arrays.make(PRICES)
    sums, place = k.running(x)
    assert type(sums) is type(x)
    assert_array_equal(arrays.read(sums), np.cumsum(PRICES), strict=True)
    assert (place, type(place)) == (3, int)
    assert k.deepest_fall(x) == 30.0


def test_writes_in_place(k, arrays):
    x, y = arrays.make(PRICES), arrays.make(np.ones(4, "f"))
    if not arrays.is_mutable:
        with pytest.raises(axle.Error, match="'y' is written"):
            k.saxpy(2, x, y)
        return
    assert k.saxpy(2, y=y, x=x) is None
    assert_array_equal(arrays.read(y), 2 * PRICES + 1)


def test_any_strides(k, arrays):
    table = np.arange(60, dtype="i").reshape(6, 10)
    step = 2 if arrays.name.startswith(("torch", "numba")) else -2
    view = np.s_[::step, 1::3]
    assert_array_equal(arrays.read(k.row_sums(arrays.make(table)[view])), table[view].sum(1))


def test_sizes_from_the_data(k, arrays):
    assert_array_equal(arrays.read(k.positive(arrays.make(PRICES - 100))), [20, 30])
    assert_array_equal(arrays.read(k.up_to_largest(arrays.make(np.int32([1, 3])))), [0, 1, 2])


def test_a_loop_and_a_temporary(k, arrays):
    x = np.arange(3000, dtype="f")
    assert_array_equal(arrays.read(k.shifted(arrays.make(x), 5)), np.roll(x, 5)[1:] + 5)
    if arrays.is_mutable:
        k.turn(y := arrays.make(x))
        assert_array_equal(arrays.read(y), x[::-1])


def test_no_elements(k, arrays):
    assert k.row_sums(arrays.make(np.zeros((0, 3), "i"))).shape == (0,)


def test_structs(k, arrays):
    if not arrays.has_structs:
        pytest.skip("it has no structured types")
    particles = np.zeros(2, np.dtype([("place", "f", 2), ("mass", "d"), ("kind", "h")], align=True))
    particles["place"], particles["mass"] = [[0, 1], [0, 4]], 2
    for limits in [(0, 5), {"high": 5, "low": 0}, np.array((0, 5), k.spread.dtypes["limits"])[()]]:
        found = k.spread(arrays.make(particles), limits)
        assert (found["low"], found["high"]) == (2, 5)
    if arrays.name != "driver":
        assert_array_equal(arrays.read(k.ranges(arrays.make(PRICES)))["high"], PRICES + 1)


def test_a_bad_index_is_reported_with_its_line(k, arrays):
    # JAX wraps the error in one of its own.
    with pytest.raises(Exception, match=r"index 7 .*kernels\.cpp:\d+") as caught:
        arrays.read(k.pick(arrays.make(PRICES), arrays.make(np.int32([7]))))
        axle.synchronize()
    assert not arrays.is_mutable or caught.value.code == "index"


def test_every_element_type(k):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    inputs = [np.array([1, 0, 0], each) for each in [*"?bhilBHILefdFD", ml_dtypes.bfloat16]]
    for got, given in zip(k.flipped(*inputs), inputs, strict=True):
        assert_array_equal(got, given[::-1], strict=True)


def test_read_only_and_repeated_elements(k):
    ones = np.broadcast_to(np.float32(1), 4)
    k.saxpy(1, ones, y := PRICES.copy())
    assert_array_equal(y, PRICES + 1)
    with pytest.raises(axle.Error, match="'y' is written, but it is read-only"):
        k.saxpy(1, y, ones)


def test_buffers_and_plain_dlpack(k):
    class Tensor:
        __dlpack__, __dlpack_device__ = PRICES.__dlpack__, PRICES.__dlpack_device__

    k.saxpy(1, Tensor(), y := array.array("f", [1, 1, 1, 1]))
    assert list(y) == list(PRICES + 1)


def test_without_arrays_it_runs_on_the_cpu(k):
    assert_array_equal(k.count(3), np.arange(3), strict=True)


def test_threads_share_a_kernel(k, arrays):
    x, results = arrays.make(PRICES), []
    if arrays.name in {"numba", "pycuda"}:
        pytest.skip("its context is one thread's")

    def work():
        results.extend(arrays.read(k.running(x)[0])[-1] for _ in range(20))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert results == [440] * 80


def test_other_threads_run_during_a_launch(k):
    x, rounds, seen = np.zeros(1000, "f"), 2_000_000, set()
    worker = threading.Thread(target=k.count_up, args=(x, rounds))
    worker.start()
    while worker.is_alive():
        seen.add(float(x[0]))
    assert x[0] == rounds and seen - {0, rounds}


def test_pycudas_own_context_is_explained():
    arrays_of("pycuda")
    program = """if True:
        import axle, numpy, pycuda.autoinit, pycuda.gpuarray
        k = axle.compile("AXLE_KERNEL double f(ax::in<double> x) { return ax::sum(x); }")
        k.f(pycuda.gpuarray.to_gpu(numpy.ones(3)))"""
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "argument 'x' cannot be reached" in errors and "import pycuda.autoprimaryctx" in errors


def test_arrays_on_two_streams_are_ordered(k):
    make = arrays_of("driver").make
    x, y = make(np.ones(5000, "f")), make(np.ones(5000, "f"))
    x.stream, y.stream = driver.Stream(), driver.Stream()
    for _ in range(3):
        k.geo.scale(2, x)
        k.saxpy(1, y, x)
        k.saxpy(1, x, y)
    assert_array_equal(y.get(), np.full(5000, 48))


def test_a_stream_by_name(k):
    x, stream = arrays_of("driver").make(PRICES), driver.Stream()
    k.geo.scale(2, x, stream=stream)
    stream.wait()
    assert_array_equal(x.get(), 2 * PRICES)


@pytest.mark.parametrize("name", ["cupy", "torch-cuda"])
def test_the_current_stream_and_allocator(k, name):
    arrays = arrays_of(name)
    cuda = pytest.importorskip(name.partition("-")[0]).cuda
    stream = cuda.Stream(non_blocking=True) if name == "cupy" else cuda.Stream()
    with stream if name == "cupy" else cuda.stream(stream):
        x = arrays.make(np.zeros(1 << 26, "f"))
        for _ in range(20):
            x += 1
            k.turn(x)
            x = k.add(x, x) / 2
        assert (arrays.read(x) == 20).all()
    counted = k.count(4, stream=stream)
    stream.synchronize()
    assert type(counted) is type(x) and list(arrays.read(counted)) == [0, 1, 2, 3]
