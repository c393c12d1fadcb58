"""Spells the call that makes Clang choose a template's instance for some arguments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from axle._errors import Error
from axle._types import SPELLINGS, Given, dtype_of, name_argument, name_of

# As in NumPy, Python's own numbers take their type from the other arguments. The widest is first.
PLAIN_NUMBERS = {complex: "std::complex<double>", float: "double", int: "long", bool: "bool"}


@dataclass(frozen=True)
class Pattern:
    """A parameter of a kernel template."""

    name: str
    element: str
    is_fixed: bool
    is_pack: bool
    deduces: list[int]
    access: str = ""
    rank: int | None = None


class Template:
    def __init__(self, declared: dict[str, Any]) -> None:
        self.name: str = declared["name"]
        self.parameters = [Pattern(**each) for each in declared["parameters"]]
        # For each template parameter that has no default.
        self.takes_type: list[bool] = declared["takes_type"]

    def address(self, explicit: Sequence[str]) -> str:
        return f"&{self.name}<{', '.join(explicit)}>"

    def request(self, explicit: Sequence[str], arguments: Sequence[Given]) -> str:
        """Raises for an argument that is sure not to fit."""
        patterns = self.parameters
        if has_pack := bool(patterns) and patterns[-1].is_pack:
            patterns = patterns[:-1] + patterns[-1:] * (len(arguments) - len(patterns) + 1)
        if len(patterns) != len(arguments):
            raise Error(f"it takes {len(patterns)} arguments, not {len(arguments)}")
        if explicit and not has_pack and len(explicit) >= len(self.takes_type):
            return self.address(explicit)

        spelled = [""] * len(arguments)
        deduced = set(range(len(explicit)))
        first_with: dict[str, int] = {}
        for index in sorted(range(len(arguments)), key=lambda at: weakness(arguments[at])):
            pattern, given = patterns[index], arguments[index]
            follows = not pattern.is_pack and deduced.issuperset(pattern.deduces)
            try:
                spelled[index] = spell(pattern, given, follows)
                if given.is_array and not pattern.is_fixed and not pattern.is_pack:
                    first = first_with.setdefault(pattern.element, index)
                    check_alike(given, arguments[first], name_argument(patterns[first].name, first))
            except Error as cause:
                raise Error(f"{name_argument(pattern.name, index)} {cause}") from None
            deduced.update(pattern.deduces)
        chosen = f"<{', '.join(explicit)}>" if explicit else ""
        return f"::{self.name}{chosen}({', '.join(spelled)})"


def weakness(given: Given) -> int:
    if given.is_array:
        return 0
    return 2 + list(PLAIN_NUMBERS).index(given.type) if given.type in PLAIN_NUMBERS else 1


def check_alike(given: Given, first: Given, name: str) -> None:
    if given.dtype != first.dtype:
        wanted, found = name_of(first.dtype), name_of(given.dtype)
        raise Error(f"must have elements of {wanted}, as {name} has, not {found}")


def spell(pattern: Pattern, given: Given, follows: bool) -> str:
    """With `follows`, the other arguments say what the parameter's type is."""
    if pattern.access and not given.is_array:
        raise Error(f"must be an array, not {given.type.__name__}")
    if not pattern.access and pattern.is_fixed:
        return f"std::declval<{pattern.element}>()"
    if not pattern.access and follows:
        return "{}"
    if not given.is_array and given.type in PLAIN_NUMBERS:
        return f"std::declval<{PLAIN_NUMBERS[given.type]}>()"
    if pattern.rank not in {None, given.rank}:
        raise Error(f"must have rank {pattern.rank}, not {given.rank}")

    is_scalar = issubclass(given.type, np.generic)
    dtype = dtype_of(np.dtype(given.type)) if is_scalar else given.dtype
    element = (
        pattern.element if pattern.is_fixed else None if dtype is None else SPELLINGS.get(dtype)
    )
    if element is None:
        found = name_of(dtype) if given.is_array else given.type.__name__
        raise Error(f'is of {found}, which names no C++ type; give the type, as in f["point"]')
    array = f"axle::{pattern.access or 'in'}<{element}, {given.rank}>"
    return f"std::declval<{array if given.is_array else element}>()"
