"""Writes loops and branches around other statements, and the values that they carry."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from expressions import Expressions
from model import I32, STORED_BOUND, U32, Value, converted, shrunk
from scope import Scope

MOST_DEPTH = 3


class Control:
    def __init__(self, scope: Scope, expressions: Expressions, other: Callable[[], None]) -> None:
        self.scope = scope
        self.random = scope.random
        self.expressions = expressions
        self.other = other
        self.carried: list[Value] = []
        self.exits: list[str] = []
        self.depth = 0

    def statement(self) -> None:
        self.scope.has_flow = True
        if self.depth == MOST_DEPTH:
            return
        while len(self.carried) < 3 and self.scope.chance(0.6):
            self.declare()
        self.random.choices(
            [self.branch, self.counted, self.converging, self.function], [3, 3, 3, 0.6]
        )[0]()

    def declare(self) -> None:
        t, shape = self.scope.any_type(), () if self.scope.chance(0.3) else self.scope.any_shape()
        if self.carried and self.scope.chance(0.4):
            t, shape = self.carried[-1].type, self.carried[-1].shape
        first = shrunk(self.expressions.any(t, shape, 1), STORED_BOUND)
        declared = "" if shape else t.name
        self.carried.append(self.scope.name(replace(first, bound=STORED_BOUND), declared))

    def assign(self) -> None:
        v = self.random.choice(self.carried)
        alike = [w for w in self.carried if w != v and (w.type, w.shape) == (v.type, v.shape)]
        if alike and self.scope.chance(0.5):
            self.scope.lines.append(f"std::swap({v.code}, {self.random.choice(alike).code});")
            if self.scope.chance(0.5):
                return
        x = shrunk(self.expressions.any(v.type, v.shape, self.random.randint(0, 2)), STORED_BOUND)
        self.scope.lines.append(f"{v.code} = {x.code};")

    def from_data(self) -> Value:
        x = self.random.choice(self.carried) if self.carried else None
        if x and self.scope.chance(0.6):
            bits = converted(x, U32)
            return Value(f"u32(ax::sum({bits.code}))" if x.shape else bits.code, U32)
        return converted(self.expressions.whole_reduction(U32, 0), U32)

    def number(self, below: int) -> str:
        """From an argument, a counter or the data."""
        kind = self.random.choice(["argument", "data", "data", "counter"])
        if kind == "counter" and self.scope.counters:
            return f"({self.random.choice(self.scope.counters)} % {below})"
        if kind == "data":
            return f"int({self.from_data().code} % {below})"
        return f"int(u32({self.scope.parameter('value', I32, (), private=True).code}) % {below})"

    def condition(self) -> str:
        test = f"{self.number(3)} {self.random.choice(['==', '!='])} 0"
        if self.scope.chance(0.2):
            return f"{test} {self.random.choice(['&&', '||'])} {self.number(2)} == 0"
        return test

    @contextmanager
    def block(self, opening: str, closing: str = "}") -> Iterator[None]:
        scope = self.scope
        outer = list(scope.readable), list(scope.writable)
        masks, counters = dict(scope.masks), list(scope.counters)
        carried, exits = list(self.carried), list(self.exits)
        scope.lines.append(opening)
        self.depth += 1
        yield
        for _ in range(self.random.choice([1, 1, 2, 3])):
            kinds = [self.other, self.assign, self.leave, self.statement]
            weights = [3, 5 * bool(self.carried), 1.5 * bool(self.exits), 1.2]
            self.random.choices(kinds, weights)[0]()
        self.depth -= 1
        scope.lines.append(closing)
        scope.readable, scope.writable = outer
        scope.masks, scope.counters = masks, counters
        self.carried, self.exits = carried, exits

    def leave(self) -> None:
        self.scope.lines.append(f"if ({self.condition()}) {self.random.choice(self.exits)};")

    def branch(self) -> None:
        with self.block(f"if ({self.condition()}) {{"):
            pass
        if self.scope.chance(0.5):
            with self.block("else {"):
                pass

    def enter_loop(self, counter: str) -> None:
        self.exits += ["break", "continue"]
        if self.scope.chance(0.5):
            self.scope.counters.append(counter)
            self.scope.readable.append(Value(counter, I32))

    def counted(self) -> None:
        count = self.number(4)
        t = f"t{len(self.scope.lines)}"
        with self.block(f"for (int {t} = 0; {t} < {count}; ++{t}) {{"):
            self.enter_loop(t)

    def converging(self) -> None:
        test, t = self.condition(), f"t{len(self.scope.lines)}"
        self.scope.lines.append(f"int {t} = 0;")
        self.scope.readable.append(Value(t, I32))
        more = f"++{t} < {self.random.choice([3, 4, 11])} && ({test})"
        forms = [(f"while ({more}) {{", "}"), ("do {", f"}} while ({more});")]
        with self.block(*self.random.choice(forms)):
            self.enter_loop(t)

    def function(self) -> None:
        with self.block("[&] {", "}();"):
            self.exits = ["return"]
