"""PyTorch's spellings, and the sorts, in which it is the only array library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import twins
from .twins import Uniform, Workload

LIBRARY = twins.Library(
    torch,
    torch.erf,
    torch.rsqrt,
    lambda x: x.cummax(0).values,
    lambda x: x.histc(twins.BINS, -1, 1),
)


def sorting(small: bool) -> dict[str, Workload]:
    """PyTorch's median is the lower of the middle two, and its sorts give positions as well."""
    n = 1 << (18 if small else 26)

    def rows(function: Callable[..., Any], columns: int = n) -> Workload:
        return Workload(function, [Uniform((n // columns, columns))], is_eager=True)

    return {
        **{f"sort-rows-{k}": rows(lambda x: x.sort().values, k) for k in (16, 256, 4096, 65536)},
        "argsort": rows(lambda x: x[0].argsort(stable=True)),
        "top": rows(lambda x: x[0].topk(100).values),
        "top-rows-131072": rows(lambda x: x.topk(50).values, 131072),
        "top-rows-256": rows(lambda x: x.topk(8).values, 256),
        "median": rows(lambda x: x.median()),
        "median-rows-1024": rows(lambda x: x.median(1).values, 1024),
        "unique-counts": Workload(
            lambda x: x.unique(return_counts=True),
            [Uniform((n,), 0, n // 64, Tensor.int)],
            is_eager=True,
        ),
        "searchsorted": Workload(
            torch.searchsorted,
            [Uniform((n // 64,), prepare=lambda x: x.sort().values), Uniform((n,))],
            is_eager=True,
        ),
    }


def workloads(small: bool) -> dict[str, Workload]:
    return {**sorting(small), **twins.workloads(LIBRARY, "small" if small else "full")}
