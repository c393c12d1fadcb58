"""Writes the statements that store at positions which depend on the data."""

from collections.abc import Callable
from dataclasses import replace

from expressions import Expressions
from model import (
    BF16,
    C32,
    F32,
    F64,
    FLAT,
    I8,
    I32,
    I64,
    MAX_ELEMENTS,
    STORED_BOUND,
    U16,
    U32,
    U64,
    Shape,
    Type,
    Value,
    fixed,
    shrunk,
)
from scope import Scope
from views import part_of

ADDABLE = [I32, U32, I64, U64, F32, F64, I8, U16, BF16, C32]  # a half would overflow
# On both sides of what a block can count in bins of its own.
BIN_COUNTS = [1, 3, 16, 16, 257, 3000, 20000]
PRIME = 1000003  # above every extent, so that its multiples visit each remainder once


class IndexedStores:
    def __init__(self, scope: Scope, expressions: Expressions, memory: Callable[[], Value]) -> None:
        self.scope = scope
        self.random = scope.random
        self.expressions = expressions
        self.indexed = expressions.indexed
        self.memory = memory

    def depth(self) -> int:
        return self.random.choice([0, 1, 1, 2])

    def stored(self, t: Type, shape: Shape, may_broadcast: bool = False) -> Value:
        write = self.expressions.operand if may_broadcast else self.expressions.any
        return shrunk(write(t, shape, self.depth()), STORED_BOUND)

    def place(self, types: list[Type] | None = None) -> Value:
        """An `inout` or a view of one, with at least one axis."""
        y = self.memory()
        if self.scope.chance(0.3):
            y = part_of(self.scope, y)
        if y.shape and (not types or y.type in types):
            return y
        t = self.random.choice(types or self.scope.types)
        return self.scope.parameter("inout", t, self.scope.any_shape())

    def index_shape(self, row: Shape) -> Shape:
        if not row:
            return self.indexed.shape_or_selection()
        spare = self.scope.spare_axes(row)
        return tuple(self.random.sample(spare, self.random.randint(1, len(spare))))

    def scatter(self) -> None:
        if not self.scope.risk("index"):  # the output may be empty
            return
        if self.scope.chance(0.3):
            y = self.scope.parameter("out", self.scope.any_type(), self.scope.any_shape())
        else:
            y = self.place()
        n, row = f"{y.code}.extent(0)", y.shape[1:]
        kind = self.random.choice(["distinct", "distinct", "same row", "looked up"])
        if kind == "distinct":
            indices = f"((ax::iota({n}) * {PRIME} + {self.random.randrange(9)}) % {n})"
            values = self.stored(y.type, y.shape, may_broadcast=bool(row)).code
            if not row and self.scope.chance(0.4):
                mask = self.scope.named(self.indexed.mask(y.shape)).code
                indices, values = f"{indices}[{mask}]", f"{values}[{mask}]"
        else:
            at = self.indexed.indices(n, self.index_shape(row), self.depth())
            if kind == "same row":
                indices, values = at.code, self.stored(y.type, row).code
            else:
                indices = self.scope.name(at).code
                values = f"{self.stored(y.type, y.shape).code}[{indices}]"
        form = self.random.choice(["ax::scatter({}, {}, {});", "{}[{}] = {};"])
        self.scope.lines.append(form.format(y.code, indices, values))

    def scatter_extreme(self) -> None:
        if not self.scope.risk("index"):
            return
        y = self.place([t for t in ADDABLE if t.is_ordered])
        row = y.shape[1:]
        for _ in range(self.random.choice([1, 1, 2])):
            at = self.indexed.indices(f"{y.code}.extent(0)", self.index_shape(row), self.depth())
            values = self.stored(y.type, at.shape + row, may_broadcast=True)
            name = self.random.choice(["min", "max"])
            self.scope.lines.append(f"ax::scatter_{name}({y.code}, {at.code}, {values.code});")

    def scatter_add(self) -> None:
        if not self.scope.risk("index"):
            return
        is_table = self.scope.chance(0.35)
        if is_table:
            shape = (fixed(self.random.choice(BIN_COUNTS)),)
            y = self.scope.parameter("inout", self.random.choice(ADDABLE), shape, private=True)
        else:
            y = self.place(ADDABLE)
        row = y.shape[1:]
        indices = self.indexed.indices(f"{y.code}.extent(0)", self.index_shape(row), self.depth())
        sums = replace(y, bound=STORED_BOUND)
        for _ in range(self.random.choice([1, 1, 2]) if is_table or not y.type.exact else 1):
            values = self.stored(y.type, indices.shape + row, may_broadcast=True)
            values = shrunk(values, STORED_BOUND // 2)
            self.scope.lines.append(f"ax::scatter_add({y.code}, {indices.code}, {values.code});")
            sums = replace(y, bound=sums.bound + values.bound * MAX_ELEMENTS)
        if is_table:
            self.scope.readable.append(sums)  # only a gather matches its shape
        elif y.type.exact:
            self.scope.lines.append(f"{y.code} = {shrunk(sums, STORED_BOUND).code};")

    def copy_if(self) -> None:
        if not self.scope.risk("index"):
            return
        y = self.place() if self.scope.chance(0.4) else None
        shape: Shape
        if y and len(y.shape) == 1:
            shape = y.shape
        else:
            shape = self.indexed.shape_or_selection()
            y = self.scope.parameter("out", self.scope.any_type(), (FLAT,))
            if self.scope.chance(0.3):  # now and then too short
                y = part_of(self.scope, y)
                y = y if y.shape else self.scope.parameter("out", y.type, (fixed(40),))
        x, mask = self.stored(y.type, shape), self.indexed.mask(shape)
        self.scope.name(Value(f"ax::copy_if({y.code}, {x.code}, {mask.code})", I64))

    def counts(self) -> None:
        bins, counted = self.random.choice(BIN_COUNTS), self.indexed.shape_or_selection()
        if self.scope.chance(0.5):
            code = self.indexed.histogram(str(bins), counted, self.depth())
        else:
            indices = self.indexed.indices(str(bins), counted, self.depth())
            code = f"ax::bincount({indices.code}, {bins})"
        y = self.scope.parameter("out", self.random.choice([I64, I64, I32]), (fixed(bins),))
        self.scope.lines.append(f"{y.code} = {code};")

    def stray_index(self) -> None:
        """Every result is stored, since the GPU need not check an index that is never used."""
        if not self.scope.risk("index"):
            return
        kind = self.random.choice(["gather", "gather", "scatter", "scatter_add", "bincount"])
        t = self.random.choice(ADDABLE[:4]) if kind == "scatter_add" else self.scope.any_type()
        shape = self.scope.any_shape()
        if kind == "bincount":
            x = self.scope.parameter("out", I64, (fixed(self.random.choice(BIN_COUNTS)),))
        elif kind == "gather":
            x = self.scope.named(self.expressions.any(t, shape, self.depth()))
        else:
            x = self.scope.parameter("inout", t, shape)
        n, row = f"{x.code}.extent(0)", x.shape[1:]
        along = (self.random.choice(self.scope.spare_axes(row)),)
        good = self.scope.name(self.indexed.indices(n, along, self.depth())).code
        count = f"({x.code}.size() > 0) * {good}.size()"
        luck = self.scope.parameter("value", U32, ()).code
        indices = f"ax::map(astray{{{n}, {count}, {luck}}}, {good}, ax::iota({good}.size()))"
        if kind == "bincount":
            line = f"{x.code} = ax::bincount({indices}, {n});"
        elif kind == "gather":
            line = f"{self.scope.parameter('out', t, along + row).code} = {x.code}[{indices}];"
        else:
            line = f"ax::{kind}({x.code}, {indices}, {self.stored(t, row).code});"
        self.scope.lines.append(line)
