"""Spells views, for reading and for assigning alike."""

from model import Extent, Shape, Value, with_axis
from scope import Scope


def axis_option(scope: Scope, axis: int, rank: int, optional: bool = False) -> str:
    if optional and axis == rank - 1 and scope.chance(0.7):
        return ""
    return f", ax::axis<{axis - rank if scope.chance(0.3) else axis}>"


def subscripted(code: str, axis: int, subscript: str) -> str:
    return f"{code}({'slice{}, ' * axis}{subscript})"


def sliced(scope: Scope, x: Value, axis: int, dropped: int, step: int, result: Extent) -> Value:
    """Drops some elements from the two ends of an axis, then steps either way."""
    front = scope.random.randint(0, dropped)
    back = dropped - front
    if scope.chance(0.7):
        start, stop = front or None, -back or None
    else:
        start, stop, step = -1 - back if back else None, front - 1 if front else None, -step
    fields = {"start": start, "stop": stop, "step": None if step == 1 else step}
    text = ", ".join(f".{name} = {value}" for name, value in fields.items() if value is not None)
    code = subscripted(x.code, axis, f"slice{{{text}}}")
    return Value(code, x.type, with_axis(x.shape, axis, result), x.bound)


def permuted(scope: Scope, x: Value, shape: Shape) -> Value:
    """Puts the axes of `x` in the order of `shape`."""
    left = scope.random.sample(range(len(shape)), len(shape))
    order = []
    for extent in shape:
        order.append(next(k for k in left if x.shape[k] == extent))
        left.remove(order[-1])
    if order == sorted(order):
        return x
    reverses = order == sorted(order, reverse=True)
    function = "transpose" if reverses else f"permute<{', '.join(map(str, order))}>"
    return Value(f"ax::{function}({x.code})", x.type, shape, x.bound)


def flipped(scope: Scope, x: Value) -> Value:
    rank = len(x.shape)
    option = axis_option(scope, scope.random.randrange(rank), rank, optional=True)
    return x.spelled(f"ax::flip({x.code}{option})")


def part_of(scope: Scope, x: Value) -> Value:
    """Any view of `x` that can be assigned to."""
    rank = len(x.shape)
    if not rank:
        return x
    axis = scope.random.randrange(rank)
    kind = scope.random.choices(["slice", "flip", "permute", "pick"], [6, 2, rank - 1, 1])[0]
    if kind == "slice" and x.shape[axis].plain:
        dropped, step = scope.random.choice([(1, 1), (1, 1), (2, 1), (5, 1), (0, 2), (1, 3)])
        result = Extent(x.shape[axis].dimension, 1, dropped, step)
        return sliced(scope, x, axis, dropped, step, result)
    if kind == "permute":
        return permuted(scope, x, tuple(scope.random.sample(x.shape, rank)))
    if kind == "pick":
        code = subscripted(x.code, axis, str(scope.random.choice([0, -1, 1])))
        return Value(code, x.type, x.shape[:axis] + x.shape[axis + 1 :], x.bound)
    return flipped(scope, x)
