"""A compiled kernel's signature, and its C++ types as NumPy has them."""

from __future__ import annotations

import enum
import functools
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

DType = np.dtype[Any]

# NumPy has no bfloat16 of its own, so this stands for it, whichever library holds it.
BFLOAT16 = np.dtype([("bfloat16", "V2")])


class Code(enum.IntEnum):
    """As `axle_type_code`."""

    OPAQUE, BOOL, SIGNED, UNSIGNED, FLOAT, BFLOAT, COMPLEX, STRUCT, UNION, POINTER = range(10)


KINDS = {Code.BOOL: "b", Code.SIGNED: "i", Code.UNSIGNED: "u", Code.FLOAT: "f", Code.COMPLEX: "c"}
DLPACK_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
DLPACK_BFLOAT16 = 1 << 16 | 4 << 8 | 16
SPELLINGS = {
    np.dtype(name): spelling
    for name, spelling in {
        "bool": "bool",
        "int8": "signed char",
        "int16": "short",
        "int32": "int",
        "int64": "long",
        "uint8": "unsigned char",
        "uint16": "unsigned short",
        "uint32": "unsigned",
        "uint64": "unsigned long",
        "float16": "axle::half",
        "float32": "float",
        "float64": "double",
        "complex64": "std::complex<float>",
        "complex128": "std::complex<double>",
    }.items()
} | {BFLOAT16: "axle::bfloat16"}


def dtype_of(element: object) -> DType | None:
    """Takes a dtype, or DLPack's lanes, code and bits. None for a type that no kernel has."""
    if isinstance(element, np.dtype):
        return BFLOAT16 if element.name == "bfloat16" else element
    assert isinstance(element, int)
    lanes, kind, size = element >> 16, DLPACK_KINDS.get(element >> 8 & 255), element % 256 / 8
    known = (each for each in SPELLINGS if (1, each.kind, each.itemsize) == (lanes, kind, size))
    return BFLOAT16 if element == DLPACK_BFLOAT16 else next(known, None)


def name_of(dtype: DType | None) -> str:
    return "an unknown type" if dtype is None else "bfloat16" if dtype == BFLOAT16 else str(dtype)


def leaves(dtype: DType, offset: int = 0) -> Iterator[tuple[int, DType | None]]:
    """The numbers in a structured type, with their offsets."""
    if dtype.subdtype:
        for at in range(offset, offset + dtype.itemsize, dtype.base.itemsize):
            yield from leaves(dtype.base, at)
    elif dtype.fields and dtype != BFLOAT16:
        for name in dtype.names or ():
            yield from leaves(dtype[name], offset + dtype.fields[name][1])
    else:
        yield offset, dtype_of(dtype)


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    offset: int
    shape: tuple[int, ...]
    bits: int


@dataclass(frozen=True)
class Type:
    spelling: str
    code: int
    size: int
    fields: tuple[Field, ...]

    @functools.cached_property
    def dtype(self) -> DType:
        """With `BFLOAT16` for that. Bytes alone where NumPy cannot say more."""
        if self.code == Code.BFLOAT:
            return BFLOAT16
        if self.code in KINDS and (self.size <= 8 or self.code in {Code.FLOAT, Code.COMPLEX}):
            return np.dtype(f"{KINDS[Code(self.code)]}{self.size}")
        names = [each.name or f"f{place}" for place, each in enumerate(self.fields)]
        if not names or len(set(names)) < len(names) or any(each.bits for each in self.fields):
            return np.dtype(f"V{self.size}")
        layout = {
            "names": names,
            "formats": [(each.type.dtype, each.shape) for each in self.fields],
            "offsets": [each.offset for each in self.fields],
            "itemsize": self.size,
        }
        return np.dtype(layout)  # type: ignore[call-overload,no-any-return]

    @functools.cached_property
    def numpy_dtype(self) -> DType:
        if self.code != Code.BFLOAT:
            return self.dtype
        import ml_dtypes

        found: DType = np.dtype(ml_dtypes.bfloat16)
        return found

    @property
    def is_floating(self) -> bool:
        return self.code in {Code.FLOAT, Code.BFLOAT, Code.COMPLEX}

    @property
    def holds_pointer(self) -> bool:
        return self.code == Code.POINTER or any(each.type.holds_pointer for each in self.fields)

    def matches(self, given: DType | None) -> bool:
        """A struct's numbers must lie at the same offsets. Names that it shares must agree."""
        own = self.dtype
        if given is None or given.itemsize != self.size or given.hasobject:
            return False
        if own.kind != "V" or own == BFLOAT16 or given == BFLOAT16:
            return given == own
        if own.fields is None or given.fields is None:
            return given.kind == "V"
        shared = set(own.fields) & set(given.fields)
        return set(leaves(own)) == set(leaves(given)) and all(
            own.fields[name][1] == given.fields[name][1] for name in shared
        )

    def packer(self, given: type) -> Callable[[Any], bytes] | None:
        """What makes this type's bytes from a `given`. None if that does not convert."""
        if self.code == Code.BOOL:
            return struct.Struct("?").pack if issubclass(given, bool | np.bool_) else None
        if self.code in {Code.SIGNED, Code.UNSIGNED}:
            is_signed = self.code == Code.SIGNED
            if not issubclass(given, int | np.integer):
                return None
            return lambda value: int(value).to_bytes(self.size, "little", signed=is_signed)
        if not self.is_floating:
            return self._pack_struct if issubclass(given, tuple | dict | np.void) else None
        is_real = issubclass(given, int | float | np.integer | np.floating)
        if self.code == Code.COMPLEX:
            is_real |= issubclass(given, complex | np.complexfloating)
        if not is_real and given.__name__ != "bfloat16":
            return None
        if self.code == Code.BFLOAT:
            return pack_bfloat16
        if self.code == Code.FLOAT and self.size <= 8:
            return struct.Struct(f"<{self.dtype.char}").pack
        return lambda value: np.array(value, self.dtype).tobytes()

    def _pack_struct(self, value: tuple[Any, ...] | dict[str, Any] | np.void) -> bytes:
        if isinstance(value, np.void):
            if not self.matches(value.dtype):
                raise TypeError(f"it has the type {value.dtype}, and not {self.dtype}")
            return value.tobytes()
        names = [each.name for each in self.fields]
        if self.dtype.fields is None or self.code == Code.UNION:
            raise TypeError(f"give its {self.size} bytes as a numpy.void")
        if set(value) != set(names) if isinstance(value, dict) else len(value) != len(names):
            raise TypeError(f"its fields are {', '.join(names)}")
        whole = bytearray(self.size)
        for place, each in enumerate(self.fields):
            part = value[each.name] if isinstance(value, dict) else value[place]
            packed = pack_field(each, each.shape, part)
            whole[each.offset : each.offset + len(packed)] = packed
        return bytes(whole)

    def unpack(self, data: bytes) -> Any:
        if self.code == Code.BFLOAT:
            return struct.unpack("<f", bytes(2) + data)[0]
        value = np.frombuffer(bytearray(data), self.dtype)[0]
        return value if self.dtype.kind == "V" else value.item()


def pack_field(field: Field, shape: tuple[int, ...], value: Any) -> bytes:
    if shape:
        if len(value) != shape[0]:
            raise TypeError(f"'{field.name}' has the shape {field.shape}")
        return b"".join(pack_field(field, shape[1:], each) for each in value)
    if (pack := field.type.packer(type(value))) is None:
        raise TypeError(f"'{field.name}' must be {field.type.spelling}, not {type(value).__name__}")
    return pack(value)


def pack_bfloat16(value: float) -> bytes:
    """Rounds once: the step to 24 bits keeps a trace of what it drops."""
    exact = float(value)
    (bits,) = struct.unpack("<I", struct.pack("<f", exact))
    (near,) = struct.unpack("<f", struct.pack("<I", bits))
    if exact != exact:
        return struct.pack("<H", bits >> 16 | 0x40)
    if near != exact:
        bits = bits - (abs(near) > abs(exact)) | 1
    return struct.pack("<H", (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type
    access: str
    rank: int

    @property
    def is_array(self) -> bool:
        return self.access != "value"

    @property
    def is_written(self) -> bool:
        return self.access in {"out", "inout"}

    def __str__(self) -> str:
        array = f"ax::{self.access}<{self.type.spelling}, {self.rank}>"
        return f"{array if self.is_array else self.type.spelling} {self.name}".rstrip()


@dataclass(frozen=True)
class Result:
    type: Type
    is_array: bool
    may_end_early: bool
    # For each axis, the parameter and the axis whose extent it always has.
    like: tuple[tuple[int, int] | None, ...]

    def __str__(self) -> str:
        spelling = self.type.spelling
        return f"ax::expr<{spelling}, {len(self.like)}>" if self.is_array else spelling


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: tuple[Parameter, ...]
    results: tuple[Result, ...]

    def __str__(self) -> str:
        results = ", ".join(map(str, self.results)) or "void"
        returned = f"std::tuple<{results}>" if len(self.results) > 1 else results
        return f"{returned} {self.name}({', '.join(map(str, self.parameters))})"


@dataclass(frozen=True)
class Given:
    """What the choice of a kernel knows of an argument."""

    type: type
    is_array: bool
    dtype: DType | None = None
    rank: int = 0


def name_argument(name: str, index: int) -> str:
    return f"argument '{name}'" if name else f"argument {index + 1}"


def misfit(parameter: Parameter, given: Given) -> str | None:
    """Why an argument does not fit, in words that follow its name."""
    wanted = parameter.type
    if wanted.holds_pointer:
        return f"holds a pointer in its type {wanted.spelling}, which Python cannot pass"
    if not parameter.is_array:
        if not given.is_array and wanted.packer(given.type):
            return None
        found = "an array" if given.is_array else given.type.__name__
        return f"must be {wanted.spelling}, not {found}"
    if not given.is_array:
        return f"must be an array of {name_of(wanted.dtype)}, not {given.type.__name__}"
    if not wanted.matches(given.dtype):
        return f"must have elements of {name_of(wanted.dtype)}, not {name_of(given.dtype)}"
    if given.rank != parameter.rank:
        return f"must have rank {parameter.rank}, not {given.rank}"
    return None
