"""Writes what the GPU computes in tiles: stencils and contractions."""

from collections.abc import Callable
from math import isqrt

from model import (
    BF16,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    INPUT_BOUND,
    MAX_ELEMENTS,
    U8,
    U16,
    U32,
    Extent,
    Shape,
    Type,
    Value,
    shrunk,
    total,
    with_axis,
)
from pieces import MODES
from scope import Scope
from views import subscripted


class Tiles:
    def __init__(self, scope: Scope, any_value: Callable[[Type, Shape, int], Value]) -> None:
        self.scope = scope
        self.random = scope.random
        self.any = any_value

    def stencil(self, t: Type, shape: Shape, depth: int) -> Value | None:
        """A weighted sum of neighbours, or of such sums, by slices of any array or by rolls."""
        if len(self.scope.space) > 3:
            return None
        reaches = [self.random.choice([0, 1, 2, 2, 4]) * extent.plain for extent in shape]
        stages = self.random.choice([1, 1, 2])
        if self.scope.chance(0.35):
            reaches = [0] * len(shape)
        whole = shape
        for axis, reach in enumerate(reaches):
            if reach:
                whole = with_axis(whole, axis, Extent(shape[axis].dimension, trim=-reach * stages))
                self.scope.note_growth(whole[axis])
        t = t if t.bits > 1 else self.random.choice([U8, U16, I32, I64])
        if whole != shape and self.scope.chance(0.4):
            code = self.padded(self.operand(t, shape, depth).code, [r * stages for r in reaches])
        elif self.scope.chance(0.7):
            code = self.scope.parameter("in", t, whole, private=whole != shape).code
        else:
            code = self.any(t, whole, depth).code
        for _ in range(stages):
            name = f"near{len(self.scope.lines)}"
            self.scope.lines.append(f"const auto {name} = {code};")
            count = self.random.randint(2, 8)
            terms = (f"{2 * k + 1} * {self.neighbour(name, reaches)}" for k in range(count))
            code = f"ax::cast<{t.name}>({' + '.join(terms)})"
        return Value(code, t, shape)

    def padded(self, code: str, widths: list[int]) -> str:
        for axis, width in enumerate(widths):
            before, mode = self.random.randint(0, width), self.random.choice([*MODES, "3"])
            code = f"ax::pad({code}, {before}, {width - before}, {mode}, ax::axis<{axis}>)"
        return code

    def neighbour(self, code: str, reaches: list[int]) -> str:
        fronts = [self.random.randint(0, reach) for reach in reaches]
        slices = (
            f"slice{{.start = {front}{f', .stop = {front - reach}' if front < reach else ''}}}"
            for front, reach in zip(fronts, reaches, strict=True)
        )
        code = f"{code}({', '.join(slices)})"
        for axis in range(0 if any(reaches) else len(reaches)):
            if shift := self.random.randint(-2, 2):
                code = f"ax::roll({code}, {shift}, ax::axis<{axis}>)"
        return code

    def contraction(self, t: Type, shape: Shape, depth: int) -> Value | None:
        """A fold of two operands, each of which lacks one of the result's last two axes."""
        spare = self.scope.spare_axes(shape)
        if len(shape) < 2 or not spare:
            return None
        *batch, rows, columns = shape
        inner = self.random.choice(spare)
        left = (*batch, rows, inner)
        right = (*(batch if self.scope.chance(0.6) else []), inner, columns)
        if self.scope.chance(0.5):
            t = self.random.choice([F16, BF16, F32, F64, I8, I32])
            limit = isqrt(total(t).exact // MAX_ELEMENTS)
            a, b = (shrunk(self.operand(t, each, depth), limit) for each in (left, right))
            bound = a.bound * b.bound * MAX_ELEMENTS
            if len(left) < 5 and self.scope.chance(0.3):
                return self.convolution(shrunk(a, limit // 2), b, shape)
            return Value(f"ax::matmul({a.code}, {b.code})", total(t), shape, bound)
        first = subscripted(self.operand(U32, left, depth).code, len(left), "ax::newaxis")
        second = subscripted(self.operand(U32, right, depth).code, len(right) - 2, "ax::newaxis")
        terms, along = f"({first} {self.random.choice('+-*^')} {second})", "ax::axis<-2>"
        forms = [
            (f"ax::sum({terms}, {along})", total(U32)),
            (f"ax::min({terms}, {along})", U32),
            (f"ax::argmax({terms}, {along})", I64),
            (f"ax::reduce({terms}, 2u, last_odd{{}}, {along})", U32),
        ]
        return Value(*self.random.choice(forms), shape)

    def convolution(self, a: Value, b: Value, shape: Shape) -> Value:
        """A product whose folded axis is merged from that of `a` and a window down its rows."""
        rank = len(a.shape)
        x = f"ax::pad({a.code}, 1, 0, ax::axis<-2>)"
        if a.shape[-2].plain and self.scope.chance(0.7):
            taller = Extent(a.shape[-2].dimension, trim=-1)
            self.scope.note_growth(taller)
            whole = with_axis(a.shape, rank - 2, taller)
            x = self.scope.parameter("in", a.type, whole, private=True).code
        order = ", ".join(map(str, [*range(rank - 1), rank, rank - 1]))
        taps = f"taps{len(self.scope.lines)}"
        self.scope.lines.append(
            f"const auto {taps} = ax::permute<{order}>(ax::windows({x}, 2, ax::axis<-2>));"
        )
        kept = ", ".join(f"{taps}.extent({axis})" for axis in range(rank - 1))
        merged = f"ax::reshape({taps}, {kept}, 2 * {taps}.extent({rank}))"
        weights = f"ax::tile({b.code}, 2, 1)"
        bound = 2 * max(a.bound, INPUT_BOUND) * b.bound * MAX_ELEMENTS
        return Value(f"ax::matmul({merged}, {weights})", total(a.type), shape, bound)

    def operand(self, t: Type, shape: Shape, depth: int) -> Value:
        """Mostly plain memory, whose layouts decide how a tile is filled."""
        return self.any(t, shape, depth if self.scope.chance(0.3) else 0)
