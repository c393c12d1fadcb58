"""Writes sorts, ranks, searches and groups. Each is brought to the shape that was asked for."""

from collections.abc import Callable

from model import BOOL, F64, I16, I32, I64, U32, Shape, Type, Value
from scope import Scope
from views import axis_option, subscripted

BY_REMAINDER = "[](u32 a, u32 b) { return a % 11 < b % 11; }"


class Sorting:
    def __init__(self, scope: Scope, any_value: Callable[[Type, Shape, int], Value]) -> None:
        self.scope = scope
        self.random = scope.random
        self.any = any_value

    def keys(self, t: Type, shape: Shape, depth: int) -> tuple[Value, str]:
        """With the comparator that follows them, if any."""
        if t.is_ordered and self.scope.chance(0.75):
            return self.any(t, shape, depth), ""
        return self.any(U32, shape, depth), f", {BY_REMAINDER}"

    def sorted(self, t: Type, shape: Shape, depth: int) -> Value:
        axis = self.random.randrange(len(shape))
        options = axis_option(self.scope, axis, len(shape), optional=True)
        options += self.random.choice(["", "", ", ax::descending"])
        kind = self.random.choice(["sort", "sort", "argsort", "sort_by_key"])
        keys, less = self.keys(self.scope.any_type() if kind != "sort" else t, shape, depth)
        if kind == "sort_by_key":
            x = self.any(t, shape, depth - 1)
            return x.spelled(f"ax::sort_by_key({keys.code}, {x.code}{less}{options}).second")
        code = f"ax::{kind}({keys.code}{less}{options})"
        return keys.spelled(code) if kind == "sort" else Value(code, I64, shape)

    def ranked(self, t: Type, shape: Shape, depth: int) -> Value | None:
        """Takes a few of each line along a further axis, and folds that away."""
        spare = self.scope.spare_axes(shape)
        if not spare or len(shape) > 4:
            return None
        axis = self.random.randint(0, len(shape))
        whole = (*shape[:axis], self.random.choice(spare), *shape[axis:])
        option = f"ax::axis<{axis}>"
        if self.scope.chance(0.4):
            # Quarters of 16-bit integers are exact, and the NaN of an empty line becomes 0.
            if len(whole) < 4 and (more := self.scope.spare_axes(whole)) and self.scope.chance(0.4):
                whole, option = (*whole, self.random.choice(more)), f"ax::axis<{axis}, -1>"
            q, x = self.random.choice([0, 0.25, 0.5, 1]), self.any(I16, whole, depth)
            code = f"ax::cast<i32>(4 * ax::quantile({x.code}, {q}, {option}))"
            return Value(code, I32, shape)
        keys, less = self.keys(t, whole, depth)
        keys, most = self.scope.named(keys), self.random.choice([1, 3, 8, 40, 300])
        k = f"std::min<ax::index_t>({most}, {keys.code}.extent({axis}))"
        places = f"ax::cast<u32>(ax::top_k({keys.code}, {k}{less}, {option}).second)"
        return Value(f"ax::reduce({places}, 2u, last_odd{{}}, {option})", U32, shape)

    def searched(self, t: Type, shape: Shape, depth: int) -> Value:
        t = t if t.is_ordered else F64
        x, others = self.any(t, shape, depth), self.any(t, self.scope.any_shape()[:1], depth - 1)
        if self.scope.chance(0.3):
            return Value(f"ax::isin({x.code}, {others.code})", BOOL, shape)
        side = self.random.choice(["", ", ax::right"])
        return Value(f"ax::searchsorted(ax::sort({others.code}), {x.code}{side})", I64, shape)

    def grouped(self, t: Type, shape: Shape, depth: int) -> Value | None:
        """Vectors of other lengths are followed by zeros, and cut off."""
        x = self.any(t if t.is_ordered else I32, shape, depth)
        if len(shape) > 1:
            return Value(f"ax::unique_inverse({x.code}).second", I64, shape)
        self.scope.has_flow = True
        y, values = self.any(x.type, shape, 0), self.any(U32, shape, 0).code
        code, result = self.random.choice(
            [
                (f"ax::unique({x.code})", x.type),
                (f"ax::unique_counts({x.code}).second", I64),
                (f"ax::reduce_by_key({x.code}, {values}).first", x.type),
                (f"ax::reduce_by_key({x.code}, {values}, last_odd{{}}).second", U32),
                (f"ax::merge(ax::sort({x.code}), ax::sort({y.code}))", x.type),
            ]
        )
        length = self.scope.extent(shape[0])
        code = subscripted(f"ax::pad({code}, 0, {length})", 0, f"slice{{0, {length}}}")
        return Value(code, result, shape, max(x.bound, y.bound))
