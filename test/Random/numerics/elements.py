"""Element types, the manual's rules for them, and how their values reach a program."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Integers are Python's, floats are long doubles, and structs are records of those.
Array = NDArray[Any]
WIDE = np.longdouble


@dataclass(frozen=True)
class Type:
    name: str
    wire: str = ""  # the dtype in which values travel
    bits: int = 0  # of an integer
    signed: bool = False
    digits: int = 0  # of a floating type
    max_exponent: int = 0
    part: "Type | None" = None  # of a complex type
    fields: tuple[tuple[str, "Type", "Type"], ...] = ()  # name, declared type, range of values

    @property
    def is_real_float(self) -> bool:
        return self.digits > 0 and not self.part

    @property
    def epsilon(self) -> Any:
        return WIDE(2) ** (1 - self.digits)

    @property
    def largest(self) -> Any:
        return (2 - self.epsilon) * WIDE(2) ** (self.max_exponent - 1)

    @property
    def smallest(self) -> Any:
        return self.epsilon * WIDE(2) ** (2 - self.max_exponent)

    @property
    def limits(self) -> tuple[int, int]:
        low = -(1 << (self.bits - 1)) if self.signed else 0
        return low, low + (1 << self.bits) - 1

    @property
    def held_as(self) -> np.dtype[Any]:
        if self.fields:
            return np.dtype([(name, t.held_as) for name, t, _ in self.fields])
        return np.dtype(object if self.bits else np.clongdouble if self.part else WIDE)

    @property
    def sent_as(self) -> np.dtype[Any]:
        return np.dtype([(name, t.wire) for name, t, _ in self.fields] or self.wire)


BOOL = Type("bool", "u1", 1)
I8, I16, I32, I64 = (Type(f"i{8 * size}", f"i{size}", 8 * size, True) for size in (1, 2, 4, 8))
U8, U16, U32, U64 = (Type(f"u{8 * size}", f"u{size}", 8 * size) for size in (1, 2, 4, 8))
F16 = Type("f16", "f4", digits=11, max_exponent=16)
BF16 = Type("bf16", "f4", digits=8, max_exponent=128)
F32 = Type("f32", "f4", digits=24, max_exponent=128)
F64 = Type("f64", "f8", digits=53, max_exponent=1024)
C32 = Type("c32", "c8", digits=24, max_exponent=128, part=F32)
C64 = Type("c64", "c16", digits=53, max_exponent=1024, part=F64)

INTEGERS = [I8, U8, I16, U16, I32, I32, U32, I64, I64, U64]
FLOATS = [F32, F32, F32, F64, F64, F16, F16, BF16]
COMPLEX = [C32, C64]


def widened(t: Type) -> Type:
    return F32 if t in (F16, BF16) else t


def promoted(*types: Type) -> Type:
    """C++'s usual arithmetic conversions, for integers."""
    return max(I32, *types, key=lambda t: (t.bits, not t.signed))


def total(t: Type) -> Type:
    return widened(t) if t.digits else I64 if t.signed or t == BOOL else U64


def wide(x: Any) -> Array:
    """Exact: a long double holds every integer of 64 bits."""
    return np.asarray(x, np.clongdouble if np.iscomplexobj(x) else WIDE)


def whole(x: Any) -> Array:
    return np.asarray(np.frompyfunc(int, 1, 1)(x), object)


def from_parts(real: Array, imag: Array) -> Array:
    z = np.array(real, np.clongdouble)
    z.imag = imag
    return z


def converted(x: Any, t: Type) -> Array:
    """What `cast` gives: integers wrap, and floats saturate or round to the nearest even."""
    x = np.asarray(x)
    if t == BOOL:
        return whole(x != 0)
    if t.bits:
        low, high = t.limits
        if x.dtype.kind == "f":
            return whole(np.clip(np.where(np.isnan(x), 0, x), WIDE(low), WIDE(high)))
        return np.asarray((whole(x) - low) % (1 << t.bits) + low, object)
    x = wide(x)
    if t.part:
        return from_parts(converted(x.real, t.part), converted(x.imag, t.part))
    step = np.maximum(np.ldexp(WIDE(1), np.frexp(x)[1] - t.digits), t.smallest)
    near = np.rint(x / step) * step
    return np.where(abs(near) > t.largest, np.copysign(WIDE("inf"), x), near)


def encoded(x: Array, t: Type) -> bytes:
    return np.array(x.shape, "i8").tobytes() + x.astype(t.sent_as).tobytes()


class Decoder:
    """Reads what a program wrote. Raises EOFError past the end."""

    def __init__(self, data: bytes) -> None:
        self.data, self.position = data, 0

    def take(self, dtype: np.dtype[Any], count: int) -> Array:
        if self.position + dtype.itemsize * count > len(self.data):
            raise EOFError
        values = np.frombuffer(self.data, dtype, count, self.position)
        self.position += values.nbytes
        return values

    def array(self, t: Type, rank: int) -> Array:
        shape = self.take(np.dtype("i8"), rank)
        return self.take(t.sent_as, int(shape.prod())).astype(t.held_as).reshape(shape)
