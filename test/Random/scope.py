"""The parameters, names and statements of the kernel that is being written."""

import random
from dataclasses import dataclass, replace

from model import (
    BOOL,
    COMPLEX,
    FLOATS,
    INPUT_BOUND,
    INTEGERS,
    STORED_BOUND,
    STRUCTS,
    Extent,
    Shape,
    Type,
    Value,
)


@dataclass(frozen=True)
class Parameter:
    name: str
    role: str  # in, out, inout, value or extent
    type: Type
    shape: Shape
    on_host: bool


class Scope:
    def __init__(self, seed: int, number: int, sharded: bool = False) -> None:
        # Weighs the rules that mostly need all rows of a sharded array, and are then refused.
        self.anywhere = 0.2 if sharded else 1
        self.random = random.Random(f"{seed}/{number}")
        rank = self.random.choices([1, 2, 3, 4, 6], [50, 31, 12, 5, 2])[0]
        dimensions = list(range(rank))
        if rank > 1 and self.chance(0.15):
            dimensions[1] = 0  # square, so that an array can meet its own transpose
        # Every shape takes its axes from these, each at most once. That bounds all sizes.
        self.space: Shape = tuple(Extent(d) for d in dimensions)
        self.longest = {d: Extent(d) for d in dimensions}
        # Few types in a kernel make its arguments alike, so that they can overlap.
        self.types = [self.random.choice(INTEGERS + FLOATS + COMPLEX[1:])]
        self.types += self.random.choices([*INTEGERS, *FLOATS, *COMPLEX, *STRUCTS, BOOL, BOOL], k=2)
        self.uses_host = self.chance(0.12)
        self.parameters: list[Parameter] = []
        self.readable: list[Value] = []
        self.writable: list[Value] = []
        self.masks: dict[Shape, Value] = {}  # by the shape of their selections
        self.late_error = ""  # the `errc` that the data can cause while the kernel runs
        self.counters: list[str] = []  # of the loops around the next statement
        self.has_flow = False  # so that a check on the host may come after a store
        self.lines: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def risk(self, error: str) -> bool:
        """Allows a kernel one kind of late error, since either of two could be noticed first."""
        self.late_error = self.late_error or error
        return self.late_error == error

    def any_type(self) -> Type:
        return self.random.choices(self.types, [3, 2, 1])[0]

    def number_type(self) -> Type:
        t = self.any_type()
        return self.types[0] if t.is_struct else t

    def integer_type(self) -> Type:
        t = self.any_type()
        return t if t.bits > 1 else self.random.choice(INTEGERS)

    def any_shape(self) -> Shape:
        if self.chance(0.65):
            return self.space
        return tuple(self.random.sample(self.space, self.random.randint(1, len(self.space))))

    def spare_axes(self, shape: Shape) -> list[Extent]:
        spare = list(self.space)
        for extent in shape:
            spare.remove(Extent(extent.dimension))
        return spare

    def note_growth(self, extent: Extent) -> None:
        old = self.longest[extent.dimension]
        self.longest[extent.dimension] = Extent(
            extent.dimension, max(old.scale, extent.scale), min(old.trim, extent.trim)
        )

    def parameter(self, role: str, t: Type, shape: Shape, private: bool = False) -> Value:
        """Other statements never come upon a private one."""
        name = f"{'x' if role == 'in' else 'y' if 'out' in role else 's'}{len(self.parameters)}"
        on_host = self.uses_host and self.chance(0.7)
        self.parameters.append(Parameter(name, role, t, shape, on_host))
        value = Value(name, t, shape, STORED_BOUND if role == "inout" else INPUT_BOUND)
        if private:
            return value
        if role in ("in", "inout", "value"):
            self.readable.append(value if shape else value.spelled(f"value_of<{t.name}>({name})"))
        if role == "inout":
            self.writable.append(value)
        return value

    def extent(self, extent: Extent) -> str:
        """Spells an extent, by asking an array that has it or else as an integer parameter."""
        known = [
            f"{p.name}.extent({p.shape.index(extent)})" if p.role != "extent" else p.name
            for p in self.parameters
            if extent in p.shape
        ]
        if known and self.chance(0.8):
            return self.random.choice(known)
        return self.parameter("extent", Type("i64"), (extent,)).code

    def name(self, value: Value, declared: str = "") -> Value:
        if not declared:
            t = value.type.name
            declared = f"ax::expr<{t}, {len(value.shape)}>" if value.shape else f"const {t}"
        named = replace(value, code=f"v{len(self.lines)}")
        self.lines.append(f"{declared} {named.code} = {value.code};")
        self.readable.append(named)
        return named

    def named(self, value: Value) -> Value:
        """For a value that is spelled more than once in a statement."""
        return value if value.code.isidentifier() else self.name(value)
