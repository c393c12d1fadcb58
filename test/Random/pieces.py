"""Writes arrays that are built from pieces. Each is cut back to the shape that was asked for."""

from collections.abc import Callable
from dataclasses import replace

from indexed import Indexed
from model import I32, I64, U32, Shape, Type, Value, with_axis
from scope import Scope
from views import axis_option, subscripted

MODES = ["ax::edge", "ax::wrap", "ax::reflect"]


class Pieces:
    def __init__(
        self, scope: Scope, indexed: Indexed, any_value: Callable[[Type, Shape, int], Value]
    ) -> None:
        self.scope = scope
        self.random = scope.random
        self.indexed = indexed
        self.any = any_value

    def axis_of(self, shape: Shape) -> tuple[int, str]:
        axis = self.random.randrange(len(shape))
        return axis, axis_option(self.scope, axis, len(shape))

    def padded(self, t: Type, shape: Shape, depth: int) -> Value:
        x, fill = self.any(t, shape, depth), self.any(t, (), 0)
        mode = self.random.choice([*MODES, fill.code, fill.code])
        before, after = self.random.randint(0, 4), self.random.randint(1, 4)
        start = self.random.randrange(before + after)
        part = f"slice{{{start}, {start - before - after}}}"
        axis, option = self.axis_of(shape)
        if len(shape) <= 2 and before + after <= 3:
            code = f"ax::pad({x.code}, {before}, {after}, {mode})({', '.join([part] * len(shape))})"
        else:
            code = subscripted(f"ax::pad({x.code}, {before}, {after}, {mode}{option})", axis, part)
        return Value(code, t, shape, max(x.bound, fill.bound))

    def joined(self, t: Type, shape: Shape, depth: int) -> Value:
        a, b = self.any(t, shape, depth), self.any(t, shape, depth - 1)
        axis, option = self.axis_of(shape)
        cut = self.random.choice(["0", "1", "8", "-3", f"{self.scope.extent(shape[axis])} / 2"])
        if self.scope.counters and self.scope.chance(0.5):
            cut = self.random.choice(self.scope.counters)
        elif self.scope.chance(0.1):
            cut = self.scope.name(Value(self.position("9"), I64)).code
            self.scope.has_flow = True
        parts = [
            subscripted(a.code, axis, f"slice{{.start = {cut}}}"),
            subscripted(b.code, axis, f"slice{{.stop = {cut}}}"),
        ]
        if self.scope.chance(0.7):
            return Value(f"ax::concat({', '.join(parts)}{option})", t, shape, max(a.bound, b.bound))
        extra = self.any(t, (), 0)
        parts.insert(self.random.randint(0, 2), extra.code)
        code = subscripted(f"ax::concat({', '.join(parts)}{option})", axis, "slice{.stop = -1}")
        return Value(code, t, shape, max(a.bound, b.bound, extra.bound))

    def compacted(self, t: Type, shape: Shape, depth: int) -> Value | None:
        """Rows that the data picks or repeats, and after them the others."""
        if len(shape) > 3:
            return None
        self.scope.has_flow = True
        x, length = self.any(t, shape, depth), self.scope.extent(shape[0])
        if self.scope.chance(0.7):
            front = f"{x.code}[{self.indexed.mask(shape[:1]).code}]"
        else:
            front = f"ax::repeat({x.code}, {self.any(U32, shape[:1], 0).code} % 3)"
        rest = self.any(t, shape, 0)
        code = subscripted(f"ax::concat({front}, {rest.code})", 0, f"slice{{0, {length}}}")
        return Value(code, t, shape, max(x.bound, rest.bound))

    def along_new_axis(self, _: Type, shape: Shape, depth: int) -> Value | None:
        """Stacks or takes windows, and then folds that axis away."""
        if len(shape) > 4:
            return None
        count = self.random.randint(2, 4)
        if self.scope.chance(0.5):
            new = self.random.randint(0, len(shape))
            parts = (self.any(U32, shape, depth - 1).code for _ in range(count))
            code = f"ax::stack({', '.join(parts)}, ax::axis<{new}>)"
        else:
            new, option = len(shape), self.axis_of(shape)[1]
            length = self.random.choice([str(count), self.unknown(count)])
            code = f"ax::pad({self.any(U32, shape, depth).code}, 1, {count - 2}{option})"
            code = f"ax::windows({code}, {length}{option})"
        forms = [
            f"ax::max({code}, ax::axis<{new}>)",
            f"ax::reduce({code}, 2u, last_odd{{}}, ax::axis<{new}>)",
            subscripted(code, new, "1"),
            subscripted(code, new, self.position(str(count))),
        ]
        return Value(self.random.choice(forms), U32, shape)

    def unknown(self, number: int) -> str:
        """The number, but not for the compiler."""
        return f"({number} + ({self.scope.extent(self.scope.space[0])} == 1 << 30))"

    def position(self, limit: str) -> str:
        return f"index_below<i64>{{{limit}}}({self.any(U32, (), 1).code})"

    def repeated(self, t: Type, shape: Shape, depth: int) -> Value:
        x, (axis, option) = self.any(t, shape, depth), self.axis_of(shape)
        count = self.random.choice(["2", "3", self.unknown(2)])
        if self.scope.chance(0.5):
            code = f"ax::repeat({x.code}, {count}{option})"
            return x.spelled(
                subscripted(code, axis, f"slice{{0, {self.scope.extent(shape[axis])}}}")
            )
        code = f"ax::tile({x.code}, {count}{', 1' * (len(shape) - 1 - axis)})"
        return x.spelled(subscripted(code, axis, f"slice{{.step = {count}}}"))

    def triangle(self, t: Type, shape: Shape, depth: int) -> Value | None:
        if len(shape) < 2:
            return None
        x, name = self.any(t, shape, depth), self.random.choice(["tril", "triu"])
        return x.spelled(f"ax::{name}({x.code}, {self.random.randint(-3, 3)})")

    def taken(self, t: Type, shape: Shape, depth: int) -> Value:
        axis, option = self.axis_of(shape)
        spare = self.scope.spare_axes(shape)
        if spare and self.scope.chance(0.6):
            x = self.scope.named(self.any(t, (*shape[:axis], spare[0], *shape[axis:]), depth))
            at = self.position(f"{x.code}.extent({axis})")
            return replace(x, code=subscripted(x.code, axis, at), shape=shape)
        whole = with_axis(shape, axis, self.random.choice([*spare, shape[axis]]))
        x = self.scope.named(self.any(t, whole, depth))
        name, along = self.random.choice(
            [("take", shape[axis : axis + 1]), ("take_along_axis", shape)]
        )
        indices = self.indexed.indices(f"{x.code}.extent({axis})", along, depth - 1)
        return replace(x, code=f"ax::{name}({x.code}, {indices.code}{option})", shape=shape)

    def swept(self, _: Type, shape: Shape, depth: int) -> Value:
        axis, option = self.axis_of(shape)
        others = shape[:axis] + shape[axis + 1 :]
        start = self.any(U32, others if self.scope.chance(0.5) else (), 0)
        a, b = self.any(U32, shape, depth), self.any(I32, self.random.choice([shape, ()]), 0)
        step = "[](u32 state, u32 a, i32 b) { return (state ^ state >> 3) * 5 + a + u32(b); }"
        return Value(f"ax::sweep({step}, {start.code}, {a.code}, {b.code}{option})", U32, shape)

    def weighed(self, _: Type, shape: Shape, depth: int) -> Value | None:
        if len(shape) > 1:
            return None
        bins, counted = self.scope.extent(shape[0]), self.indexed.shape_or_selection()
        indices = self.indexed.indices(f"{bins} + 1", counted, depth)
        each = f"ax::weights{{{self.any(I32, counted, depth).code}}}"
        return Value(f"ax::bincount({indices.code}, {bins} + 1, {each})(slice{{1}})", I64, shape)
