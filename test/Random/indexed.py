"""Writes the expressions whose positions depend on the data: selections, gathers and counts."""

from collections.abc import Callable

from model import (
    BOOL,
    I8,
    I64,
    U32,
    Extent,
    Shape,
    Type,
    Value,
    is_selection,
)
from scope import Scope


class Indexed:
    def __init__(self, scope: Scope, any_value: Callable[[Type, Shape, int], Value]) -> None:
        self.scope = scope
        self.random = scope.random
        self.any = any_value

    def shape_or_selection(self) -> Shape:
        shape = self.scope.any_shape()
        return self.selection_from(shape) if self.scope.chance(0.18) else shape

    def mask(self, shape: Shape) -> Value:
        depth = self.random.choice([0, 0, 1, 2])
        if self.scope.chance(0.7):
            return self.any(BOOL, shape, depth)
        test = self.random.choice(["% 1021 == 1", "% 1021 != 1", "% 16 > 0"])
        return Value(f"({self.any(U32, shape, depth).code} {test})", BOOL, shape)

    def selection_from(self, shape: Shape) -> Shape:
        """The shape of `x[mask]`, for an `x` of this shape."""
        known = [selection for selection, mask in self.scope.masks.items() if mask.shape == shape]
        if known and self.scope.chance(0.6):
            return self.random.choice(known)
        if not is_selection(shape) and self.scope.chance(0.25):
            # Written out at each use. An `in` cannot change in between.
            x = self.scope.parameter("in", self.scope.integer_type(), shape)
            mask = Value(f"({x.code} % 3 != 0)", BOOL, shape)
        else:
            mask = self.scope.name(self.mask(shape))
        selection = (Extent(-1 - len(self.scope.masks)),)
        self.scope.masks[selection] = mask
        return self.selection_from(selection) if self.scope.chance(0.1) else selection

    def selected(self, t: Type, selection: Shape) -> Value:
        mask = self.scope.masks[selection]
        x = self.any(t, mask.shape, self.random.choice([0, 0, 0, 1]))
        return Value(f"{x.code}[{mask.code}]", t, selection, x.bound)

    def indices(self, limit: str, shape: Shape, depth: int) -> Value:
        """They are in range unless the limit is 0."""
        t, bits = self.scope.integer_type(), self.any(U32, shape, depth)
        return Value(f"ax::map(index_below<{t.name}>{{{limit}}}, {bits.code})", t, shape)

    def gather(self, t: Type, shape: Shape, depth: int) -> Value:
        split = self.random.randint(1, len(shape))
        row = shape[split:]
        known = [x for x in self.scope.readable if x.shape and x.shape[1:] == row]
        known = [x for x in known if not is_selection(x.shape)]
        if known and self.scope.chance(0.4):
            x = self.random.choice(known)
        else:
            first = self.random.choice(self.scope.spare_axes(row))
            x = self.scope.named(self.any(t, (first, *row), depth))
        indices = self.indices(f"{x.code}.extent(0)", shape[:split], depth)
        return Value(f"{x.code}[{indices.code}]", x.type, shape, x.bound)

    def counts(self, t: Type, shape: Shape, depth: int) -> Value | None:
        if len(shape) > 1:
            return None
        bins, counted = self.scope.extent(shape[0]), self.shape_or_selection()
        if self.scope.chance(0.5):
            return Value(self.histogram(bins, counted, depth), I64, shape)
        # With a spare bin, since the GPU need not check indices for counts that are never used.
        indices = self.indices(f"{bins} + 1", counted, depth)
        return Value(f"ax::bincount({indices.code}, {bins} + 1)(slice{{1}})", I64, shape)

    def histogram(self, bins: str, counted: Shape, depth: int) -> str:
        t = self.scope.any_type()
        x = self.any(t if t.is_ordered else I8, counted, depth)
        limits = self.random.choice(["-4, 4", "0, 1", "-2.5, 7.1", "-100, 300", "-1e9, 3e9"])
        return f"ax::histogram({x.code}, {bins}, {limits})"
