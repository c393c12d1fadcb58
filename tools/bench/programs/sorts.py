"""The twins of Sorts.cpp."""

from __future__ import annotations

from .catalog import Array, Made, Maker, add

ELEMENTS = 1 << 26


def lines(m: Maker, length: int) -> Array:
    return m.normal("float32", m.n(ELEMENTS // length, 1), m.n(length, min(length, 1001)))


def sort_rows(m: Maker, length: int) -> Made:
    m.tolerance = 1e-12
    x = lines(m, length)
    return [x, m.out("float32", *x.shape)], lambda xp, x: xp.sort_rows(x)


def argsort(m: Maker) -> Made:
    x = lines(m, ELEMENTS)[0]
    return [x, m.out("int64", len(x))], lambda xp, x: xp.argsort(x, stable=True)


def top(m: Maker, length: int, k: int) -> Made:
    """Of equal elements the peers may name any."""
    m.tolerance = 1e-12
    x = lines(m, length)
    given = [x, m.out("float32", len(x), k), m.out("int64", len(x), k)]
    return given, lambda xp, x: (xp.largest_of_rows(x, k), None)


def median(m: Maker, length: int) -> Made:
    """PyTorch's is the lower of the middle two."""
    m.tolerance = 100 / length + 1e-3
    x = lines(m, length)
    return [x, m.out("float32", len(x))], lambda xp, x: xp.median_of_rows(x)


def searchsorted(m: Maker) -> Made:
    edges, x = m.xp.sort_rows(m.normal("float32", m.n(1 << 20, 99))), lines(m, ELEMENTS)[0]
    return [edges, x, m.out("int64", len(x))], lambda xp, edges, x: xp.searchsorted(edges, x)


for columns in 16, 256, 4096, 65536:
    add(f"sort-rows-{columns}", "sorting", "sort_rows", sort_rows, columns)
add("argsort", "sorting", "argsort", argsort)
add("top", "sorting", "top", top, ELEMENTS, 100)
add("top-rows-131072", "sorting", "top", top, 131072, 50)
add("top-rows-256", "sorting", "top", top, 256, 8)
add("median", "sorting", "median", median, ELEMENTS)
add("median-rows-1024", "sorting", "median", median, 1024)
add("searchsorted", "sorting", "searchsorted", searchsorted)
