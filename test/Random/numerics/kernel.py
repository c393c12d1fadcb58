"""A kernel as a list of steps. It returns the value of each, so each is checked by itself."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from .elements import BOOL, F32, F64, INTEGERS, Type
from .expected import Expected

Axes = tuple[int, ...]  # indices into a trial's extents; negative for any other length


@dataclass(frozen=True)
class Value:
    name: str
    type: Type
    axes: Axes

    def declaration(self, kind: str) -> str:
        t = f"ax::{kind}<{self.type.name}, {len(self.axes)}>" if self.axes else self.type.name
        return f"{t} {self.name}"


@dataclass(frozen=True)
class Step:
    code: str
    operands: tuple[Value, ...]
    result: Value
    expect: Callable[..., Expected]  # of the operands' elements


class Kernel:
    def __init__(self, seed: int, number: int) -> None:
        self.random = random.Random(f"{seed}/{number}")
        self.number = number
        self.axes: Axes = (0, 1) if self.random.random() < 0.4 else (0,)
        self.definitions: list[str] = []
        self.parameters: list[Value] = []
        self.steps: list[Step] = []

    def operand(self, types: list[Type], axes: Axes | None = None) -> Value:
        """An earlier result, or a parameter. Without `axes`, an array that has the kernel's."""
        axes = self.axes if axes is None else axes
        values = [*self.parameters, *(step.result for step in self.steps)]
        known = [x for x in values if x.type in types and x.axes == axes]
        if known and self.random.random() < 0.6:
            return self.random.choice(known)
        self.parameters.append(Value(f"x{len(self.parameters)}", self.random.choice(types), axes))
        return self.parameters[-1]

    def add(
        self, code: str, t: Type, axes: Axes, expect: Callable[..., Expected], *operands: Value
    ) -> Value:
        self.steps.append(Step(code, operands, Value(f"v{len(self.steps)}", t, axes), expect))
        return self.steps[-1].result

    def struct(self) -> Type:
        """Defines one with bit-fields and up to two bases. It travels field by field, so only the
        two compilers have to agree on its layout."""
        name = f"record{self.number}_{len(self.definitions)}"
        bases = [f"{name}_base{k}" for k in range(self.random.randint(0, 2))]
        fields: list[tuple[str, Type, Type]] = []
        text = ""
        for head in [*bases, f"{name} : {', '.join(bases)}" if bases else name]:
            members = ""
            for _ in range(self.random.randint(0 if head in bases else 1, 3)):
                t = values = self.random.choice([*INTEGERS, BOOL, F32, F64])
                if t.bits > 1 and self.random.random() < 0.6:
                    values = replace(t, bits=self.random.randint(2, t.bits))
                width = f" : {values.bits}" if values != t else ""
                members += f" {t.name} m{len(fields)}{width};"
                fields.append((f"m{len(fields)}", t, values))
            text += f"struct {head} {{{members} }};\n"
        moves = "".join(f" s.{m} = c.pass<{t.name}>(s.{m});" for m, t, _ in fields)
        self.definitions.append(f"{text}void transfer(channel &c, {name} &s) {{{moves} }}\n")
        return Type(name, fields=tuple(fields))

    def source(self) -> str:
        name = f"kernel{self.number}"
        parameters = ", ".join(x.declaration("in") for x in self.parameters)
        body = "".join(f"  {s.result.declaration('expr')} = {s.code};\n" for s in self.steps)
        results = ", ".join(step.result.name for step in self.steps)
        return (
            f"{''.join(self.definitions)}AXLE_KERNEL auto {name}({parameters}) {{\n"
            f"{body}  return std::tuple({results});\n}}\n"
        )
