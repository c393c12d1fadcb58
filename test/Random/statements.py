"""Writes the statements of one kernel."""

from control import Control
from expressions import UNBOUNDED, Expressions
from indexed_stores import IndexedStores
from model import F64, I16, ROUNDED, STORED_BOUND, Shape, Value, converted, shrunk
from scope import Scope
from views import axis_option, part_of, subscripted


class Statements:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.random = scope.random
        self.expressions = Expressions(scope)
        self.indexed = self.expressions.indexed
        self.stores = IndexedStores(scope, self.expressions, self.memory)
        self.control = Control(scope, self.expressions, self.statement)

    def write(self) -> None:
        for _ in range(self.random.randint(1, 4)):
            (self.control.statement if self.scope.chance(0.15) else self.statement)()
        self.random.choice([self.results, self.results, self.output, self.update])()

    def statement(self) -> None:
        kinds = {
            self.named_array: 4,
            self.named_scalar: 2,
            self.output: 3,
            self.update: 5,
            self.swap: 0.6,
            self.edges: 0.8,
            self.product: 6 * (len(self.scope.space) > 2),
            self.held_view: 0.7,
            self.loop: 0.5,
            self.variance: 0.3,
            self.local: 1,
            self.picked_update: 1.3 * self.scope.anywhere,
            self.masked_update: 0.8,
            self.diagonal_update: 0.5,
            self.stores.scatter_extreme: 0.8,
            self.stores.scatter: 1.3 * self.scope.anywhere,
            self.stores.scatter_add: 1.3,
            self.stores.copy_if: 1.2 * self.scope.anywhere,
            self.stores.counts: 0.6,
            self.stores.stray_index: 0.6 * self.scope.anywhere,
        }
        self.random.choices(list(kinds), list(kinds.values()))[0]()

    def depth(self) -> int:
        return self.random.choice([1, 1, 2, 2, 3])

    def value(self, shape: Shape) -> Value:
        return self.expressions.near(self.scope.any_type(), shape, self.depth())

    def named_array(self) -> None:
        self.scope.name(self.value(self.indexed.shape_or_selection()))

    def named_scalar(self) -> None:
        self.scope.name(self.expressions.whole_reduction(self.scope.any_type(), self.depth() - 1))

    def store(self, place: Value, limit: int) -> None:
        if self.scope.chance(0.1):
            x = self.expressions.operand(place.type, place.shape, self.depth())
        else:
            x = self.expressions.near(place.type, place.shape, self.depth())
        if not (x.type.bits and place.type.bits > 1):  # the store converts between integers
            x = shrunk(converted(x, place.type), limit)
        self.scope.lines.append(f"{place.code} = {x.code};")

    def output(self) -> None:
        shape = () if self.scope.chance(0.12) else self.scope.any_shape()
        y = self.scope.parameter("out", self.scope.any_type(), shape)
        for _ in range(self.random.choice([1, 1, 1, 1, 2])):
            self.store(part_of(self.scope, y) if self.scope.chance(0.3) else y, UNBOUNDED)

    def memory(self) -> Value:
        if self.scope.writable and self.scope.chance(0.7):
            return self.random.choice(self.scope.writable)
        shape = () if self.scope.chance(0.06) else self.scope.any_shape()
        return self.scope.parameter("inout", self.scope.any_type(), shape)

    def update(self) -> None:
        place = self.memory()
        while self.scope.chance(0.4):
            place = part_of(self.scope, place)
        if place.type.bits > 1 and self.scope.chance(0.35):
            x = self.expressions.operand(place.type, place.shape, self.depth())
            self.scope.lines.append(f"{place.code} {self.random.choice('++-*^')}= {x.code};")
        else:
            self.store(place, STORED_BOUND)

    def local(self) -> None:
        t, shape = self.scope.any_type(), self.scope.any_shape()
        given = ", ".join(map(self.scope.extent, shape))
        if self.scope.chance(0.6):
            given = shrunk(self.expressions.any(t, shape, 1), STORED_BOUND).code
        made = Value(f"ax::local<{t.name}, {len(shape)}>({given})", t, shape, STORED_BOUND)
        self.scope.writable.append(self.scope.name(made, "auto"))
        self.update()

    def picked_update(self) -> None:
        """A store to a view whose position comes from the data."""
        place = self.memory()
        while place.shape:
            axis = self.random.randrange(len(place.shape))
            at = self.expressions.pieces.position(f"{place.code}.extent({axis})")
            rest = place.shape[:axis] + place.shape[axis + 1 :]
            place = Value(subscripted(place.code, axis, at), place.type, rest, place.bound)
            place = part_of(self.scope, place) if self.scope.chance(0.3) else place
            if self.scope.chance(0.7):
                break
        if place.shape and self.scope.chance(0.4):
            self.scope.name(place)
        self.store(place, STORED_BOUND)

    def masked_update(self) -> None:
        y = self.memory()
        if y.shape:
            selection = self.indexed.selection_from(y.shape)
            mask = self.scope.masks[selection]
            if mask.shape == y.shape:
                x = self.expressions.any(y.type, self.random.choice([(), selection]), 1)
                self.scope.lines.append(f"{y.code}[{mask.code}] = {shrunk(x, STORED_BOUND).code};")

    def diagonal_update(self) -> None:
        y = self.memory()
        if len(y.shape) >= 2:
            one, other = (
                f"ax::diagonal({y.code}, {k})" for k in self.random.sample(range(-2, 3), 2)
            )
            value = self.random.choice(
                [f"ax::flip({one})", f"ax::pad({other}, 0, 4, ax::wrap, ax::axis<-1>)"]
            )
            part = subscripted(value, len(y.shape) - 2, f"slice{{0, {one}.extent(-1)}}")
            self.scope.lines.append(f"{one} = {part};")

    def swap(self) -> None:
        a = self.memory()
        if all(extent.plain for extent in a.shape):
            b = self.scope.parameter("inout", a.type, a.shape)
            old = self.scope.name(a)
            self.scope.lines += [f"{a.code} = {b.code};", f"{b.code} = {old.code};"]

    def edges(self) -> None:
        """Boundary conditions: lines at the ends of axes, from their neighbours or from nothing."""
        y = self.scope.parameter("inout", self.scope.integer_type(), self.scope.space)
        if self.scope.chance(0.5):
            self.store(part_of(self.scope, y), STORED_BOUND)
        for _ in range(self.random.randint(2, 4)):
            axis = self.random.randrange(len(y.shape))
            edge, beside = self.random.choice([("0", "1"), ("-1", "-2"), ("0", "-2"), ("-1", "0")])
            value = "3" if self.scope.chance(0.2) else f"{subscripted(y.code, axis, beside)} + 1"
            self.scope.lines.append(f"{subscripted(y.code, axis, edge)} = {value};")

    def product(self) -> None:
        """A shape is seldom short of an axis by chance, as a contraction's must be."""
        rank = self.random.randint(2, len(self.scope.space) - 1)
        shape = tuple(self.random.sample(self.scope.space, rank))
        x = self.expressions.tiles.contraction(self.scope.any_type(), shape, self.depth() - 1)
        assert x
        self.scope.lines.append(f"{self.scope.parameter('out', x.type, shape).code} = {x.code};")
        self.scope.name(x)

    def held_view(self) -> None:
        view = part_of(self.scope, self.memory())
        if view.shape:
            self.scope.writable.append(self.scope.name(view, "auto"))
        self.update()

    def loop(self) -> None:
        t, shape = self.scope.integer_type(), self.scope.any_shape()
        state = self.scope.name(self.expressions.any(t, shape, 0))
        step = self.expressions.any(t, shape, 1)
        self.scope.lines += [
            f"for (int pass = 0; pass < {self.random.randint(2, 3)}; ++pass)",
            f"  {state.code} = ax::cast<{t.name}>({state.code} * 3 + {step.code} + pass);",
        ]

    def variance(self) -> None:
        shape = self.indexed.shape_or_selection()
        x = converted(converted(self.value(shape), I16), F64)
        axis = self.random.randrange(len(shape))
        options = axis_option(self.scope, axis, len(shape))
        options += self.random.choice(["", ", ax::ddof{1}"])
        y = self.scope.parameter("out", ROUNDED, shape[:axis] + shape[axis + 1 :])
        name = self.random.choice(["var", "stddev"])
        self.scope.lines.append(f"{y.code} = ax::{name}({x.code}{options});")

    def results(self) -> None:
        values = []
        for _ in range(self.random.choice([1, 1, 2, 3])):
            named = [x for x in self.scope.readable if x.code.startswith("v")]
            if named and self.scope.chance(0.4):
                x = self.random.choice(named)
            elif self.scope.chance(0.4):
                x = self.expressions.whole_reduction(self.scope.any_type(), self.depth() - 1)
            else:
                x = self.value(self.indexed.shape_or_selection())
            kind = f"ax::expr<{x.type.name}, {len(x.shape)}>" if x.shape else x.type.name
            values.append(f"{kind}({x.code})")
        result = values[0] if len(values) == 1 else f"std::tuple{{{', '.join(values)}}}"
        self.scope.lines.append(f"return {result};")
