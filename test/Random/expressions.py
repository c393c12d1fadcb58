"""Writes an expression of a given type and shape, whose result does not depend on rounding."""

import re
from collections.abc import Callable
from dataclasses import replace
from math import isqrt

from indexed import Indexed
from model import (
    BOOL,
    F64,
    I32,
    I64,
    MAX_ELEMENTS,
    STRUCTS,
    U32,
    U64,
    Extent,
    Shape,
    Type,
    Value,
    converted,
    fixed,
    is_selection,
    promoted,
    shrunk,
    total,
    widened,
    with_axis,
)
from pieces import Pieces
from scope import Scope
from short_axes import ShortAxes
from sorting import Sorting
from tiles import Tiles
from views import axis_option, flipped, permuted, sliced, subscripted

TABLE = fixed(16)
# The bound of a value that may have been rounded, or be infinite. Its next use wraps it.
UNBOUNDED = 1 << 60

# A rule returns None where it does not apply. Its result may have any type.
Rule = Callable[[Type, Shape, int], Value | None]


class Expressions:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.random = scope.random
        self.indexed = Indexed(scope, self.any)
        self.tiles = Tiles(scope, self.any)
        self.pieces = Pieces(scope, self.indexed, self.any)
        sorting = Sorting(scope, self.any)
        self.selection_rules: dict[Rule, float] = {
            self.binary: 9,
            self.unary: 1.5,
            self.where: 2,
            self.mapped: 2,
            self.other_type: 1.5,
            self.complex_part: 1.5,
            self.scan: 3.5,
            self.indexed.gather: 2.5 * scope.anywhere,
        }
        self.rules = self.selection_rules | {
            self.source: 1,
            self.random_source: 1,
            self.indexed.counts: 1.2,
            self.axis_reduction: 8,
            self.axes_reduction: 3,
            ShortAxes(scope, self.any).fold: 2,
            self.tiles.stencil: 2.5,
            self.tiles.contraction: 6,
            self.slice: 2.5,
            self.rearranged: 3,
            self.pieces.padded: 2,
            self.pieces.joined: 2,
            self.pieces.compacted: 0.6 * scope.anywhere,
            self.pieces.along_new_axis: 1.5,
            self.pieces.repeated: 0.7,
            self.pieces.triangle: 0.4,
            self.pieces.taken: 1.5 * scope.anywhere,
            self.pieces.swept: 1.5 * scope.anywhere,
            self.pieces.weighed: 0.3,
            sorting.sorted: 1.2 * scope.anywhere,
            sorting.ranked: 0.5 * scope.anywhere,
            sorting.searched: 0.3 * scope.anywhere,
            sorting.grouped: 0.3 * scope.anywhere,
        }

    def any(self, t: Type, shape: Shape, depth: int) -> Value:
        return converted(self.near(t, shape, depth), t)

    def near(self, t: Type, shape: Shape, depth: int) -> Value:
        """Like `any`, but the type is only a wish."""
        if not shape:
            return self.scalar(t, depth)
        rules = self.selection_rules if is_selection(shape) else self.rules
        while depth > 0:
            rule = self.random.choices(list(rules), list(rules.values()))[0]
            if value := rule(t, shape, depth - self.random.choice([1, 1, 2])):
                return value
        return self.leaf(t, shape)

    def leaf(self, t: Type, shape: Shape) -> Value:
        # Reuse is what makes shared subexpressions, and statements that read what they write.
        axes = sorted(shape)
        known = [x for x in self.scope.readable if sorted(x.shape) == axes]
        if known and self.scope.chance(0.8):
            x = self.random.choices(known, [4 if x.type == t else 1 for x in known])[0]
            return permuted(self.scope, x, shape)
        if is_selection(shape):
            return self.indexed.selected(t, shape)
        shortened = [k for k, extent in enumerate(shape) if extent.trim > 0 or extent.step > 1]
        if shortened and shape[shortened[0]].scale == 1 and self.scope.chance(0.85):
            axis, extent = shortened[0], shape[shortened[0]]
            whole = self.leaf(t, with_axis(shape, axis, Extent(extent.dimension)))
            return sliced(self.scope, whole, axis, extent.trim, extent.step, extent)
        return self.scope.parameter("in", t, shape)

    def literal(self, t: Type) -> Value:
        if t.is_struct:
            return Value(f"{t.name}::of({self.random.randrange(100)})", t)
        number = self.random.choice([0, 1, 2, 3, 5, -1, -3] + ([] if t.exact else [37, 1000003]))
        if t.part:
            return Value(f"{t.name}({number}, {self.random.randint(-2, 2)})", t, bound=5)
        return Value(f"{t.name}({number})", t, bound=abs(number))

    def scalar(self, t: Type, depth: int) -> Value:
        known = [x for x in self.scope.readable if not x.shape]
        kind = self.random.choices(
            ["known", "literal", "value", "in", "reduction", "element", "branch"],
            [8 * bool(known), 3, 2, 0.7, 5 * (depth > 0), 0.7, depth > 0],
        )[0]
        if kind == "known":
            return self.random.choice(known)
        if kind == "literal":
            return self.literal(t)
        if kind == "reduction":
            return self.whole_reduction(t, depth - 1)
        if kind == "element":
            x = self.near(t, self.scope.any_shape(), depth - 1)
            indices = ", ".join(str(self.random.choice([0, -1])) for _ in x.shape)
            return Value(f"value_of<{x.type.name}>({x.code}({indices}))", x.type, (), x.bound)
        if kind == "branch":
            # Named first, since array operations may not stand under a condition.
            test, a, b = (self.scope.name(self.any(u, (), depth - 1)) for u in (BOOL, t, t))
            return Value(f"({test.code} ? {a.code} : {b.code})", t, (), max(a.bound, b.bound))
        self.scope.parameter(kind, t, ())
        return self.scope.readable[-1]

    def operand(self, t: Type, shape: Shape, depth: int) -> Value:
        """Something that broadcasts to `shape`."""
        rank = len(shape)
        if not shape or self.scope.chance(0.25):
            return self.any(t, (), depth)
        if rank == 1 or self.scope.chance(0.45):
            return self.any(t, shape, depth)
        axis = self.random.randrange(rank)
        kind = self.random.choices(["suffix", "newaxis", "keepdims", "all"], [2, 3, 4, 0.5])[0]
        if kind == "suffix":
            return self.any(t, shape[max(axis, 1) :], depth)
        if kind == "newaxis":
            x = self.any(t, shape[:axis] + shape[axis + 1 :], depth)
            x = x.spelled(subscripted(x.code, axis, "ax::newaxis"))
        else:
            option = axis_option(self.scope, axis, rank) if kind == "keepdims" else ""
            x = converted(self.reduction(t, shape, option + ", ax::keepdims", depth - 1), t)
        return flipped(self.scope, replace(x, shape=shape)) if self.scope.chance(0.15) else x

    def pair(self, t: Type, u: Type, shape: Shape, depth: int) -> tuple[Value, Value]:
        a, b = self.any(t, shape, depth), self.operand(u, shape, depth)
        return (a, b) if self.scope.chance(0.65) else (b, a)

    def binary(self, t: Type, shape: Shape, depth: int) -> Value:
        if t.is_struct:
            a, b = self.pair(t, t, shape, depth)
            return Value(f"ax::map(then{{}}, {a.code}, {b.code})", t, shape)
        if t == BOOL:
            logical = self.scope.chance(0.3)
            u = BOOL if logical else self.scope.number_type()
            a, b = self.pair(u, u, shape, depth)
            ops = "& | ^ && ||" if logical else "== !=" if u.part else "< <= > >= == !="
            op = self.random.choice(ops.split())
            return Value(f"({a.code} {op} {b.code})", BOOL, shape)
        if t.exact:
            op = self.random.choice([*"++-**", *(["minimum", "maximum"] if t.is_ordered else [])])
            u = t.part if t.part and self.scope.chance(0.3) else t
            terms = 2 if t.part else 1  # in a part of a product
            limit = isqrt(t.exact // terms) if op == "*" else t.exact // 2
            a, b = (shrunk(x, limit) for x in self.pair(t, u, shape, depth))
            bound = terms * a.bound * b.bound if op == "*" else a.bound + b.bound
        else:
            op = self.random.choice([*"+++--**^^&|/%", "<<", ">>", "minimum", "maximum"])
            u = t if op.isalpha() else self.scope.integer_type()
            a, b = self.pair(t, u, shape, depth)
            if op in ("<<", ">>"):
                b, u = b.spelled(f"({b.code} & 7)"), a.type
                t = a.type
            t, bound = t if op.isalpha() else promoted(t, u), 0
        code = f"ax::{op}({a.code}, {b.code})" if op.isalpha() else f"({a.code} {op} {b.code})"
        return Value(code, t, shape, bound)

    def unary(self, t: Type, shape: Shape, depth: int) -> Value | None:
        if t.is_struct:
            return None
        x = self.any(t, shape, depth)
        if t == BOOL:
            return x.spelled(f"(!{x.code})")
        if t.exact:
            functions = ["ax::conj", "-"] if t.part else ["ax::abs", "ax::floor", "-"]
            return x.spelled(f"{self.random.choice(functions)}({x.code})")
        return Value(f"({self.random.choice('-~')}{x.code})", promoted(t, t), shape)

    def complex_part(self, t: Type, shape: Shape, depth: int) -> Value | None:
        u = self.scope.any_type()
        if not u.part:
            return None
        x, name = self.any(u, shape, depth), self.random.choice(["real", "imag", "norm"])
        if name == "norm":
            x = shrunk(x, isqrt(u.exact // 2))
            x = replace(x, bound=2 * x.bound**2)
        return Value(f"ax::{name}({x.code})", u.part, shape, x.bound)

    def where(self, t: Type, shape: Shape, depth: int) -> Value:
        test = self.operand(BOOL, shape, depth)
        a, b = self.pair(t, t, shape, depth - 1)
        return Value(f"ax::where({test.code}, {a.code}, {b.code})", t, shape, max(a.bound, b.bound))

    def mapped(self, t: Type, shape: Shape, depth: int) -> Value:
        x = self.any(U32, shape, depth)
        s = self.scope.name(self.any(U32, (), depth)).code
        bodies = [
            f"return e * 2654435761u + {s};",
            f"if (e % 3 == 1) return {s}; return e >> 1;",
            f"for (u32 k = e & 3; k > 0; --k) e = e * 5 + {s}; return e;",
            f"const u32 local[] = {{{s}, 7, e, e ^ {s}}}; return local[e & 3];",
            f"return primes[e & 7] ^ {s};",
        ]
        if self.scope.chance(0.4):
            table = self.scope.parameter("in", self.scope.integer_type(), (TABLE,))
            if self.scope.chance(0.4):
                table = self.scope.name(flipped(self.scope, table), "auto")
            bodies = [f"return u32({table.code}(e & 15)) + {s};"]
        function = f"[{self.random.choice('=&')}](u32 e) -> u32 {{ {self.random.choice(bodies)} }}"
        return Value(f"ax::map({function}, {x.code})", U32, shape)

    def other_type(self, t: Type, shape: Shape, depth: int) -> Value:
        return self.any(self.random.choice([*self.scope.types, *STRUCTS[:2]]), shape, depth + 1)

    def source(self, t: Type, shape: Shape, depth: int) -> Value:
        extents = [self.scope.extent(extent) for extent in shape]
        if self.scope.chance(0.25):
            x = self.any(t, (), depth)
            return Value(f"ax::full({x.code}, {', '.join(extents)})", t, shape, x.bound)
        code = f"ax::iota({' * '.join(extents)})"
        if len(shape) > 1:
            code = f"ax::reshape({code}, {', '.join(extents)})"
        return Value(code, I64, shape)

    def random_source(self, t: Type, shape: Shape, depth: int) -> Value:
        seed = self.any(U64, (), depth).code
        arguments = ", ".join([seed, *(self.scope.extent(extent) for extent in shape)])
        if not t.exact:
            return Value(f"ax::random::bits({arguments})", U32, shape)
        t = t.part or t
        scale = self.random.choice([8, t.exact])  # the second keeps every bit
        code = f"ax::floor(ax::random::uniform<{t.name}>({arguments}) * {scale}.0)"
        return Value(code, t, shape, scale)

    def factors(self, t: Type, shape: Shape, depth: int) -> Value:
        """Elements whose product is exact, and forgets none of them."""
        if t.exact:
            return Value(
                f"ax::map(unit<{t.name}>, {self.any(U32, shape, depth).code})", t, shape, 1
            )
        x = self.any(t, shape, depth)
        return Value(f"({x.code} | 1)", promoted(t, I32), shape)

    def whole_reduction(self, t: Type, depth: int) -> Value:
        shape = self.indexed.shape_or_selection()
        if is_selection(shape) and self.scope.chance(0.1):
            return Value(f"{self.near(t, shape, depth).code}.size()", I64)
        return self.reduction(t, shape, "", depth)

    def reduction(self, t: Type, shape: Shape, options: str, depth: int) -> Value:
        """Reduces an array of this shape. The caller knows the shape of the result."""
        if t.is_struct or self.scope.chance(0.15):
            t = t if t.is_struct else self.random.choice(STRUCTS)
            x, first = self.any(t, shape, depth), self.any(t, (), 0)
            return Value(f"ax::reduce({x.code}, {first.code}, then{{}}{options})", t)
        names = ["sum"] * 5 + ["prod", "reduce"]
        if t.is_ordered:
            names += ["min", "max", "argmin", "argmax", "count", "mean"]
        name = self.random.choice(["any", "all", "count", "sum"] if t == BOOL else names)
        if name.endswith(("min", "max")) and is_selection(shape) and not self.scope.risk("empty"):
            name = "sum"
        if re.search(r"axis<\d+,", options):
            name = name.removeprefix("arg")
        if name == "reduce":
            x, first = self.any(U32, shape, depth), self.any(U32, (), 0)
            op = self.random.choice(["last_odd{}", "exclusive_or{}, ax::commutative"])
            return Value(f"ax::reduce({x.code}, {first.code}, {op}{options})", U32)
        x = self.factors(t, shape, depth) if name == "prod" else self.any(t, shape, depth)
        result, bound = total(x.type), x.bound
        if name in ("sum", "mean"):
            x = converted(x, F64) if name == "mean" and x.type.bits > 32 else x
            x = shrunk(x, result.exact // MAX_ELEMENTS)
            bound = x.bound * MAX_ELEMENTS
        elif name in ("min", "max"):
            result = widened(t)
        elif name != "prod":
            result = BOOL if name in ("any", "all") else I64
        code = f"ax::{name}({x.code}{options})"
        if name == "mean":  # an exact sum and one division
            return Value(f"ax::cast<i32>({code} * 16)", I32)
        return Value(code, result, (), bound)

    def axis_reduction(self, t: Type, shape: Shape, depth: int) -> Value | None:
        spare = self.scope.spare_axes(shape)
        if not spare:
            return None
        axis = self.random.randint(0, len(shape))
        whole = (*shape[:axis], self.random.choice(spare), *shape[axis:])
        if self.scope.chance(0.12):
            x = self.near(t, whole, depth)
            x = x.spelled(subscripted(x.code, axis, str(self.random.choice([0, -1]))))
        else:
            x = self.reduction(t, whole, axis_option(self.scope, axis, len(whole)), depth)
        return replace(x, shape=shape)

    def axes_reduction(self, t: Type, shape: Shape, depth: int) -> Value | None:
        """Over several axes at once, or over one after another."""
        spare = self.scope.spare_axes(shape)
        if len(spare) < 2:
            return None
        added = self.random.sample(spare, self.random.randint(2, len(spare)))
        axes = sorted(self.random.sample(range(len(shape) + len(added)), len(added)))
        whole = list(shape)
        for axis, extent in zip(axes, added, strict=True):
            whole.insert(axis, extent)
        if self.scope.chance(0.6):
            option = f", ax::axis<{', '.join(map(str, axes))}>"
            return replace(self.reduction(t, tuple(whole), option, depth), shape=shape)
        name, code = self.random.choice(["sum", "max"]), self.any(I32, tuple(whole), depth).code
        for axis in reversed(axes):
            code = f"ax::{name}({code}, ax::axis<{axis}>)"
        return Value(code, I64 if name == "sum" else I32, shape)

    def scan(self, t: Type, shape: Shape, depth: int) -> Value:
        options = axis_option(self.scope, self.random.randrange(len(shape)), len(shape), True)
        if self.scope.chance(0.2):
            starts = self.any(U32, shape[self.random.randrange(len(shape)) :], 0)
            options += f", ax::segments{{{starts.code} % {self.random.choice([3, 1021])} == 1}}"
        names = ["cumsum"] * 4 + ["cumprod", "recurrence"] + ["user"] * 4
        names += ["cummin", "cummax"] if t.is_ordered else []
        name = "user" if t.is_struct else self.random.choice(names)
        if name == "user":
            t = t if t.is_struct else self.random.choice([*STRUCTS, U32])
            x, op = self.any(t, shape, depth), "then{}" if t.is_struct else "last_odd{}"
            if self.scope.chance(0.6):
                return x.spelled(f"ax::scan({x.code}, {op}{options})")
            first = self.any(t, (), 0)
            return x.spelled(f"ax::exclusive_scan({x.code}, {first.code}, {op}{options})")
        if name == "recurrence" and t.exact:
            t = widened(t)
            a = self.factors(t, shape, depth)
            b = shrunk(self.operand(t, shape, depth), t.exact // MAX_ELEMENTS)
            code = f"ax::recurrence({a.code}, {b.code}{options})"
            return Value(code, t, shape, b.bound * MAX_ELEMENTS)
        if name == "recurrence":
            a, b = self.pair(U32, U32, shape, depth)
            first_text = f", {self.any(U32, (), 0).code}" if self.scope.chance(0.5) else ""
            return Value(f"ax::recurrence({a.code} | 1, {b.code}{first_text}{options})", U32, shape)
        if name == "cumprod":
            x = self.factors(t, shape, depth)
            result = t if t.exact else total(x.type)
            return Value(f"ax::cumprod({x.code}{options})", result, shape, x.bound)
        x = self.any(t, shape, depth)
        if name == "cumsum":
            x = shrunk(x, total(t).exact // MAX_ELEMENTS)
            if widened(t) == t:
                x = replace(x, type=total(t), bound=x.bound * MAX_ELEMENTS)
            else:  # exact sums, each rounded once
                x = replace(x, bound=UNBOUNDED)
        return x.spelled(f"ax::{name}({x.code}{options})")

    def slice(self, t: Type, shape: Shape, depth: int) -> Value | None:
        axis = self.random.randrange(len(shape))
        extent = shape[axis]
        if extent.scale == 1 and (extent.trim > 0 or extent.step > 1):
            whole, dropped, step = Extent(extent.dimension), extent.trim, extent.step
        elif extent.plain and len(self.scope.space) <= 3:
            dropped, step = self.random.choice([(1, 1), (2, 1), (2, 1), (0, 2), (0, 3)])
            whole = Extent(extent.dimension, step, -dropped)
            self.scope.note_growth(whole)
        else:
            return None
        x = self.near(t, with_axis(shape, axis, whole), depth)
        return sliced(self.scope, x, axis, dropped, step, extent)

    def rearranged(self, t: Type, shape: Shape, depth: int) -> Value:
        rank = len(shape)
        kinds = ["flip", "roll", "permute", "reshape", "flat scan"]
        kind = self.random.choices(kinds, [2, 2, 4 * (rank > 1), 1, rank > 1])[0]
        if kind == "flip":
            return flipped(self.scope, self.near(t, shape, depth))
        if kind == "roll":
            x = self.near(t, shape, depth)
            shift = self.random.choice(["1", "-1", "4", "-1001", "given"])
            if shift == "given":
                shift = self.scope.parameter("value", I32, ()).code
            option = axis_option(self.scope, self.random.randrange(rank), rank, optional=True)
            return x.spelled(f"ax::roll({x.code}, {shift}{option})")
        x = self.near(t, tuple(self.random.sample(shape, rank)), depth)
        if kind == "permute":
            return permuted(self.scope, x, shape)
        if kind == "flat scan":
            x = Value(f"ax::cumsum(ax::reshape({converted(x, I32).code}, -1))", I64, shape)
        extents = [self.scope.extent(extent) for extent in shape]
        if self.scope.chance(0.3):
            extents[self.random.randrange(rank)] = "-1"
        return Value(f"ax::reshape({x.code}, {', '.join(extents)})", x.type, shape, x.bound)
