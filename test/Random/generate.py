"""Prints a C++ file of random kernels. Each depends only on the seed and its own number."""

import argparse
from collections.abc import Iterable

from model import BOOL, ROUNDED
from scope import Parameter, Scope
from statements import Statements

KERNELS_PER_FILE = 50


def element(p: Parameter) -> str:
    return "f64" if p.type == ROUNDED else p.type.name


def declaration(p: Parameter) -> str:
    if p.role in ("value", "extent"):
        return f"{element(p)} {p.name}"
    return f"ax::{p.role}<{element(p)}, {len(p.shape)}> {p.name}"


def is_split(p: Parameter, scope: Scope) -> bool:
    """Whether it is an array whose rows lie along the kernel's first axis."""
    is_array = p.role not in ("value", "extent") and not p.on_host
    rows = p.shape[0] if p.shape and p.shape[0].scale else None
    return is_array and rows is not None and rows.dimension == scope.space[0].dimension


def argument(p: Parameter, position: int) -> str:
    if p.role in ("value", "extent"):
        return f"a[{position}].value<{element(p)}>()"
    view = "ax::host_view" if p.on_host else "ax::view"
    return f"a[{position}].as<{view}, {element(p)}, {len(p.shape)}>()"


def description(p: Parameter) -> str:
    shape = ", ".join(extent.spelling() for extent in p.shape)
    on_host = str(p.on_host).lower()
    kind = "boolean" if p.type == BOOL else p.type.name
    return f'{{"{p.name}", role::{p.role}, kind::{kind}, {on_host}, {{{shape}}}}}'


def kernel(seed: int, number: int, sharded: bool = False) -> str:
    scope = Scope(seed, number, sharded)
    Statements(scope).write()
    parameters = scope.parameters
    name = f"kernel{number}"
    body = "".join(f"  {line}\n" for line in scope.lines)
    arguments = ", ".join(
        f"rows_of({argument(p, k)})" if sharded and is_split(p, scope) else argument(p, k)
        for k, p in enumerate(parameters)
    )
    launch = f"ax::launch<{name}>({arguments})"
    if sharded:
        launch = f"launch_either_way<{name}>(results, {arguments})"
    elif scope.lines[-1].startswith("return"):
        launch = f"keep(results, {launch})"
    space = ", ".join(scope.longest[extent.dimension].spelling() for extent in scope.space)
    return (
        f"AXLE_KERNEL auto {name}({', '.join(map(declaration, parameters))}) {{\n{body}}}\n"
        f"static const bool added{number} = add({{{seed}, {number}, {{{space}}}, "
        f"{str(bool(scope.late_error)).lower()}, {str(scope.has_flow).lower()},\n"
        f"  {{{', '.join(map(description, parameters))}}},\n"
        f"  [](const argument *a, outcome &results) {{ {launch}; }}}});\n"
    )


def program(seed: int, numbers: Iterable[int]) -> str:
    return "\n".join(['#include "Harness.h"\n', *(kernel(seed, k) for k in numbers)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("kernels", type=int, nargs="*", help="only these")
    options = parser.parse_args()
    print(program(options.seed, options.kernels or range(KERNELS_PER_FILE)), end="")
