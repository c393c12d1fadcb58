"""Element types, symbolic shapes and values, as far as the generator must know them."""

from dataclasses import dataclass, replace

# No array has more elements. Harness.cpp holds to it, and exact floating sums rely on it.
MAX_ELEMENTS = 1 << 17
# The harness fills floating arrays with whole numbers up to this magnitude.
INPUT_BOUND = 4
# What a kernel may store in a floating array that it can read again.
STORED_BOUND = 100


@dataclass(frozen=True)
class Type:
    name: str
    bits: int = 0  # of an integer
    signed: bool = False
    exact: int = 0  # a floating type holds every whole number up to this
    part: "Type | None" = None  # of a complex type

    @property
    def is_struct(self) -> bool:
        return not self.bits and not self.exact

    @property
    def is_ordered(self) -> bool:
        return not self.is_struct and not self.part


BOOL = Type("bool", 1)
I8, I16, I32, I64 = (Type(f"i{bits}", bits, True) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (Type(f"u{bits}", bits) for bits in (8, 16, 32, 64))
F32, F64 = Type("f32", exact=1 << 24), Type("f64", exact=1 << 53)
F16, BF16 = Type("f16", exact=1 << 11), Type("bf16", exact=1 << 8)
C32, C64 = Type("c32", exact=F32.exact, part=F32), Type("c64", exact=F64.exact, part=F64)
ROUNDED = Type("rounded")  # a double that is compared within a tolerance

INTEGERS = [I8, U8, I16, U16, I32, I32, I32, U32, U32, I64, I64, U64]
FLOATS = [F32, F32, F32, F32, F64, F64, F16, F16, BF16]
COMPLEX = [C32, C32, C64]
STRUCTS = [Type(name) for name in ("affine", "affine", "matrix", "shear3", "shear24")]


def promoted(a: Type, b: Type) -> Type:
    """C++'s usual arithmetic conversions, for integers."""
    return max(I32, a, b, key=lambda t: (t.bits, not t.signed))


def widened(t: Type) -> Type:
    return F32 if t in (F16, BF16) else t


def total(t: Type) -> Type:
    """What `sum` and `prod` return."""
    if t.exact:
        return widened(t)
    return I64 if t.signed or t == BOOL else U64


@dataclass(frozen=True, order=True)
class Extent:
    """ceil(max(scale * n - trim, 0) / step), where the harness picks n for each dimension.

    A negative dimension is the length of a selection, and names its mask.
    """

    dimension: int
    scale: int = 1
    trim: int = 0
    step: int = 1

    @property
    def plain(self) -> bool:
        return self == Extent(self.dimension)

    def spelling(self) -> str:
        return f"{{{self.dimension}, {self.scale}, {self.trim}, {self.step}}}"


Shape = tuple[Extent, ...]

# Room for the elements of all axes together: `flat_dimension` of Harness.h.
FLAT = Extent(6)


def fixed(length: int) -> Extent:
    return Extent(0, scale=0, trim=-length)


def is_selection(shape: Shape) -> bool:
    return bool(shape) and shape[0].dimension < 0


def with_axis(shape: Shape, axis: int, extent: Extent) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


@dataclass(frozen=True)
class Value:
    """A C++ expression that needs no parentheses. With an empty shape it is a plain scalar."""

    code: str
    type: Type
    shape: Shape = ()
    bound: int = 0  # on the magnitude of a floating type, or of each part of a complex one

    def spelled(self, code: str) -> "Value":
        return replace(self, code=code)


def shrunk(x: Value, limit: int) -> Value:
    """Wraps floating values so that the next operation on them is exact."""
    if not x.type.exact or x.bound <= limit:
        return x
    modulus = min(limit + 1, 13)
    if x.type.part:
        code = f"ax::map(wrapped{{{modulus}}}, {x.code})"
    else:
        whole = I32 if x.bound < 1 << 31 else I64
        code = f"ax::cast<{x.type.name}>(ax::cast<{whole.name}>({x.code}) % {modulus})"
    return replace(x, code=code, bound=modulus - 1)


def converted(x: Value, to: Type) -> Value:
    """Makes elements of any type from those of any other, keeping what it can of them."""
    if x.type == to:
        return x
    if x.type.is_struct or (x.type.part and not to.part):
        return converted(Value(f"ax::map(digest{{}}, {x.code})", U32, x.shape), to)
    if to.is_struct:
        return Value(f"ax::map({to.name}::of, {converted(x, U32).code})", to, x.shape)
    if to.part and not x.type.exact:
        code = f"ax::map(complex_of<{to.name}>, {converted(x, U32).code})"
        return Value(code, to, x.shape, INPUT_BOUND)
    code, bound = x.code, 0
    if to.exact and x.type.exact:
        x = shrunk(x, to.exact)
        code, bound = x.code, x.bound
    elif to.exact:
        code, bound = (code, 1 << x.type.bits) if x.type.bits <= 8 else (f"({code} % 11)", 10)
    elif to == BOOL and x.type.bits:
        return Value(f"({code} % 3 == 0)", BOOL, x.shape)
    return Value(f"ax::cast<{to.name}>({code})", to, x.shape, bound)
