"""The twins of Products.cpp. On a GPU they call cuBLAS."""

from __future__ import annotations

import math

from .catalog import Made, Maker, add

# How many of a type's multiply-adds the tensor cores do in the time of one on the plain lanes.
RATES = {"float32": 1, "float64": 1, "bfloat16": 16}


def product(m: Maker, kind: str, *batch_and_side: int) -> Made:
    *batch, side = (m.n(extent, min(extent, 19)) for extent in batch_and_side)
    shape = *batch, side, side
    m.least_operations = math.prod(shape) * side // RATES[kind]
    given = [m.normal(kind, *shape), m.normal(kind, *shape), m.out(kind, *shape)]
    return given, lambda xp, a, b: a @ b


for side in 4096, 3001:
    add(f"products/float-{side}", "products", "of_floats", product, "float32", side)
    add(f"products/double-{side}", "products", "of_doubles", product, "float64", side)
    add(f"products/bfloat16-{side}", "products", "of_bfloats", product, "bfloat16", side)
add("products/float-16-batched", "products", "in_batches", product, "float32", 65536, 16)
