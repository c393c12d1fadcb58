"""Writes folds along an extra axis of a few elements."""

from collections.abc import Callable

from model import I32, I64, U8, U16, Extent, Shape, Type, Value, fixed, with_axis
from scope import Scope
from views import subscripted


class ShortAxes:
    def __init__(self, scope: Scope, any_value: Callable[[Type, Shape, int], Value]) -> None:
        self.scope = scope
        self.random = scope.random
        self.any = any_value

    def given(self, shape: Shape, axis: int, length: int) -> str:
        """An argument, whose short extent the kernel may state."""
        whole = (*shape[:axis], fixed(length), *shape[axis:])
        x = self.scope.parameter("in", self.random.choice([U8, U16, I32]), whole, private=True)
        if self.scope.chance(0.7):
            self.scope.lines.append(f"ax::require({x.code}.extent({axis}) == {length});")
        return x.code

    def split(self, shape: Shape, axis: int, length: int, depth: int) -> str:
        """Cut from the axis before it by a reshape."""
        longer = Extent(shape[axis - 1].dimension, length)
        self.scope.note_growth(longer)
        x = self.any(I32, with_axis(shape, axis - 1, longer), depth)
        extents = [self.scope.extent(extent) for extent in shape]
        extents.insert(axis, str(length))
        return f"ax::reshape({x.code}, {', '.join(extents)})"

    def fold(self, t: Type, shape: Shape, depth: int) -> Value | None:
        if len(self.scope.space) > 3:
            return None
        axis, length = self.random.randint(0, len(shape)), self.random.randint(2, 5)
        if axis > 0 and shape[axis - 1].plain and self.scope.chance(0.5):
            x = self.split(shape, axis, length, depth)
        else:
            x = self.given(shape, axis, length)
        if self.scope.chance(0.25):
            x = f"ax::roll({x}, {self.random.randint(-6, 6)}, ax::axis<{axis}>)"
        other = subscripted(self.any(I32, shape, depth).code, axis, "ax::newaxis")
        terms, along = f"({x} ^ {other})", f"ax::axis<{axis}>"
        forms = [
            (f"ax::sum({terms}, {along})", I64),
            (f"ax::min({terms}, {along})", I32),
            (f"ax::argmax({terms}, {along})", I64),
            (subscripted(f"ax::cumsum({terms}, {along})", axis, "1"), I64),
        ]
        return Value(*self.random.choice(forms), shape)
