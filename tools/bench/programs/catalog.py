"""How a program states its arguments and its twin.

A program takes a `Maker`, and returns its kernel's arguments and the twin. The twin takes a
namespace (see `axle_bench.namespaces`) and the arguments that are read. It returns those that are
written, and then what the kernel returns, with None for what may rightly differ. Its loops keep
their shapes, for JAX to compile them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Of NumPy, CuPy, JAX or PyTorch, or else a number.
Array = Any
Namespace = Any
Made = tuple[list[Any], Callable[..., Any]]

ALL, INNER, BEFORE, AFTER = slice(None), slice(1, -1), slice(0, -2), slice(2, None)
HEAD, TAIL = slice(0, -1), slice(1, None)


@dataclass
class Argument:
    """A plain array or number in a program's list is only read."""

    data: Array
    is_read: bool = True
    is_written: bool = False


class Maker:
    """Makes random arguments in one library, and hears what no machine could do without."""

    def __init__(self, xp: Namespace, shrink: int) -> None:
        self.xp, self.shrink = xp, shrink
        # The least traffic, as trips of each argument or else in bytes.
        self.trips, self.least_bytes = 1.0, 0
        # Each is one of the machine's multiply-adds, or takes as long.
        self.least_operations = 0
        # Of the results' norm, where the elements' type does not tell.
        self.tolerance: float | None = None

    def n(self, extent: int, least: int = 3) -> int:
        return max(extent // self.shrink, least)

    def normal(self, kind: str, *shape: int) -> Array:
        return self.xp.cast(self.xp.random_normal(shape), kind)

    def uniform(self, kind: str, *shape: int) -> Array:
        return self.xp.cast(self.xp.random_uniform(shape), kind)

    def complex(self, *shape: int) -> Array:
        return self.normal("float64", *shape) + 1j * self.normal("float64", *shape)

    def integers(self, kind: str, below: int, *shape: int) -> Array:
        return self.xp.cast(self.xp.random_integers(below, shape), kind)

    def zeros(self, *shape: int) -> Array:
        return 0 * self.uniform("float64", *shape)

    def out(self, kind: str, *shape: int) -> Argument:
        return Argument(self.xp.cast(77 + self.xp.random_uniform(shape), kind), False, True)

    def inout(self, array: Array) -> Argument:
        return Argument(array, True, True)


@dataclass
class Program:
    group: str
    kernel: str
    source: str  # the C++ file's name, without its ending
    make: Callable[[Maker], Made]


PROGRAMS: dict[str, Program] = {}


def source_of(make: Callable[..., Made]) -> str:
    """A kernel's file has the name of its twin's module."""
    return make.__module__.rpartition(".")[2].title().replace("_", "")


def add(name: str, group: str, kernel: str, make: Callable[..., Made], *shape: Any) -> None:
    PROGRAMS[name] = Program(group, kernel, source_of(make), lambda m: make(m, *shape))


def program(make: Callable[[Maker], Made]) -> Callable[[Maker], Made]:
    """For a kernel that has the function's name."""
    family = make.__module__.rpartition(".")[2].partition("_")[0]
    group = {"np": "npbench", "unseen": "unseen"}.get(family, "programs")
    add(f"{group}/{make.__name__}", group, make.__name__, make)
    return make
