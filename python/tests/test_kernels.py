"""Values, overloads, templates, and what a kernel says about itself."""

import inspect
import pydoc

import numpy as np
import pytest
from conftest import arrays_of
from numpy.testing import assert_array_equal

import axle

X = np.float32([1, 2, 3, 4])


def test_values_cross_whole(k):
    values = (True, -128, 2**64 - 1, 0.5, 3.0, 1 + 2j, -1)
    assert k.echo(*values) == values
    assert list(map(type, k.echo(*values))) == list(map(type, values))


def test_bfloat16_rounds_once(k):
    tie = 1 + 2**-8
    rounded = [k.echo(True, 0, 0, 0, each, 0, 1)[4] for each in (tie, tie + 2**-40)]
    assert rounded == [1, 1 + 2**-7]


def test_overloads(k):
    assert [k.which(each) for each in (X, X.reshape(2, 2), 1.0, 1)] == [1, 2, 3, 4]
    with pytest.raises(axle.Error, match=r"(?s)no overload fits.*must be double, not str"):
        k.which("text")


def test_a_plain_number_takes_the_arrays_type(k):
    table = np.ones((2, 2), np.int16)
    k.geo.scale(3, table)
    assert (table == 3).all()
    with pytest.raises(axle.Error, match="'by' must be short, not float"):
        k.geo.scale(2.5, table)


def test_unnamed_namespaces_add_nothing_to_a_name():
    inner = "namespace { AXLE_KERNEL int seven() { return 7; } }"
    k = axle.compile(f"namespace {{ namespace geo {{ {inner} }} }}")
    assert k.geo.seven() == 7


def test_template_arguments_by_hand(k):
    assert k.deepest_fall["float"] is k.deepest_fall[np.float32] is k["deepest_fall<float>"]
    assert k.deepest_fall["float"](X[::-1]) == 3
    assert_array_equal(k.every[3](X), [1, 4])
    with pytest.raises(axle.Error, match="'prices' must have elements of float32, not float64"):
        k.deepest_fall["float"](np.ones(2))


def test_a_pack(k):
    assert k.total(X, np.int32([5])) == 15


def test_help(k):
    assert str(inspect.signature(k.saxpy)) == "(a, x, y, *, stream=None)"
    text = pydoc.plain(pydoc.render_doc(k.saxpy))
    assert "saxpy(a, x, y, *, stream=None)" in text
    assert "void saxpy(float a, ax::in<float> x" in text and "Adds a multiple" in text
    assert "scale" in dir(k.geo)


def test_plan_and_describe(k):
    assert k.running.plan(X).startswith("kernel running\n")
    assert k.deepest_fall.plan(X).count("stage ") == 1
    y = X.copy()
    assert "on the CPU" in k.saxpy.describe(2, X, y=y)
    assert_array_equal(y, X)
    assert "occupancy" in k.running.describe(arrays_of("driver").make(X))


def interface(**changes):
    class Foreign:
        __cuda_array_interface__ = {"shape": (4,), "typestr": "<f4", "data": (64, False), **changes}

    return Foreign()


class Unexportable:
    def __dlpack__(self, **options):
        return 5

    def __dlpack_device__(self):
        return 1, 0


@pytest.mark.parametrize(
    ("x", "words"),
    [
        (X.astype("d"), "must have elements of float32, not float64"),
        (X.astype(">f"), "must have elements of float32, not >f4"),
        (X.astype(object), "must have elements of float32, not object"),
        (np.array(["a"]), "must have elements of float32"),
        (X.reshape(2, 2), "must have rank 1, not 2"),
        (X.reshape([1] * 6 + [4]), "has 7 axes"),
        (X[:3], r"has shape \(3,\)"),
        ([1.0, 2.0], "must be an array of float32, not list"),
        (None, "must be an array of float32, not NoneType"),
        (np.ma.masked_array(X), "has a mask"),
        (np.zeros(4, "f,h")["f0"], "has a stride of 6 bytes"),
        (np.zeros(17, "B")[1:].view("f"), "is not aligned"),
        (Unexportable(), "gave no tensor"),
        (interface(), "cannot be reached"),
        (interface(data=None), "cannot be read"),
        (interface(data=(0, False), shape=("a",)), "does not describe"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_wrong_array_is_named(k, x, words):
    y = X.copy()
    with pytest.raises(axle.Error, match=f"kernel 'saxpy'.*argument 'x' {words}"):
        k.saxpy(1, x, y)
    assert_array_equal(y, X)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda k: k.saxpy(1, X), "takes 3 arguments, not 2"),
        (lambda k: k.saxpy(1, X, z=X), "no parameter 'z'"),
        (lambda k: k.saxpy(1, X, a=1), "'a' is given twice"),
        (lambda k: k.saxpy(1, y=X), "'x' is missing"),
        (lambda k: k.saxpy(X, X, X), "'a' must be float, not an array"),
        (lambda k: k.saxpy(1e300, X, X.copy()), "'a' does not fit in float"),
        (lambda k: k.count(2**31), "'n' does not fit in int"),
        (lambda k: k.count(1.0), "'n' must be int, not float"),
        (lambda k: k.count(-1), "negative"),
        (lambda k: k.count(1, stream=12345), "'stream' must be"),
        (lambda k: k.running(X, stream=0), "'x' is on the CPU"),
        (lambda k: k.add(X, X.astype("d")), "'y' must have elements of float32, as argument 'x'"),
        (lambda k: k.add(X, 1), "'y' must be an array"),
        (lambda k: k.deepest_fall(X.reshape(2, 2)), "'prices' must have rank 1, not 2"),
        (lambda k: k.deepest_fall(np.zeros(1, "f,f")), "'prices' .* names no C.. type"),
        (lambda k: k.spread(np.zeros(1, "d,d,d"), (0, 1)), "'all' must have elements of"),
        (lambda k: k.spread(np.zeros(1, k.spread.dtypes["all"]), (0,)), "fields are low, high"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_wrong_call(k, call, words):
    with pytest.raises(axle.Error, match=words):
        call(k)


def test_arrays_on_two_devices(k):
    with pytest.raises(axle.Error, match="'y' is on cuda:0, but the first array is on the CPU"):
        k.saxpy(1, X, arrays_of("driver").make(X))


def test_a_failure_to_allocate_leaves_it_usable(k):
    with pytest.raises(MemoryError):
        k.running(np.broadcast_to(np.float32(1), 2**50))
    assert k.running(X)[1] == 3
