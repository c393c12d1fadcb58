"""How each library shows its arrays, names its stream and makes new arrays.

Nothing here imports a library before one of its objects has been passed.
"""

from __future__ import annotations

import contextlib
import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from axle import _native
from axle._errors import Error
from axle._types import Code, Type, name_of

Shape = tuple[int, ...]

HOST = np.empty(0)  # leads a call that has no array
BYTE = Type("unsigned char", Code.UNSIGNED, 1, ())
LEGACY_STREAM = 1
DLPACK_ON_GPU = {2, 13}


class Library:
    """Any array that has DLPack. A `stream` is the caller's choice, or None for the current one."""

    # DLPack's table of C functions, which spares the call of `export`.
    exchange: object = None
    # Raises for an array whose memory does not tell the whole truth.
    check: Callable[[Any], None] | None = None
    # That of a new array, where reading it all would take longer.
    address: Callable[[Any], int] | None = None
    # Takes the calls that this library's arrays lead.
    caller: Callable[[Any, tuple[Any, ...]], Any] | None = None
    # The element of scratch, from an allocator that reuses memory in a stream's order.
    scratch: Type | None = None

    def export(self, array: Any) -> tuple[Any, ...]:
        """One of three forms, with strides in bytes:

        NumPy's capsule, dtype
        DLPack's capsule, stream, is_read_only
        address, stream, is_read_only, device, dtype, element size, shape, strides
        """
        stream = self.stream_of(array) if array.__dlpack_device__()[0] in DLPACK_ON_GPU else None
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # from before DLPack 1.0
            capsule = array.__dlpack__(stream=stream)
        return capsule, stream, False

    def stream_of(self, array: Any) -> int:
        return LEGACY_STREAM

    def empty(self, shape: Shape, element: Type, like: Any, stream: int | None) -> Any:
        if not hasattr(like, "__array_namespace__"):
            raise Error(f"cannot make a result like a {type(like).__name__}; write to an ax::out")
        names = like.__array_namespace__()
        return names.empty(shape, dtype=named_type(names, element), device=like.device)

    def shorten(self, array: Any, length: int) -> Any:
        return array[:length]


def named_type(library: Any, element: Type) -> Any:
    if (found := getattr(library, name_of(element.dtype), None)) is None:
        raise Error(f"{library.__name__} has no arrays of {element.spelling} for a result")
    return found


class NumPy(Library):
    def export(self, array: Any) -> tuple[Any, ...]:
        return array.__array_struct__, array.dtype

    def empty(self, shape: Shape, element: Type, like: Any, stream: int | None) -> Any:
        if not element.fields:
            return np.empty(shape, element.numpy_dtype)
        # A struct may ask for more alignment than NumPy gives, but never for more than its size.
        alignment = max(element.size & -element.size, 16)
        room = np.empty(math.prod(shape) * element.size + alignment, np.uint8)
        return np.ndarray(shape, element.numpy_dtype, room, -room.ctypes.data % alignment)


class MaskedNumPy(NumPy):
    def check(self, array: Any) -> None:
        raise Error("has a mask, which a kernel would not see; pass its .filled() or .data")


class Buffer(NumPy):
    def export(self, array: Any) -> tuple[Any, ...]:
        return super().export(np.asarray(memoryview(array)))


class Torch(Library):
    scratch = BYTE

    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.exchange = getattr(self.torch.Tensor, "__dlpack_c_exchange_api__", None)
        self.address = self.torch.Tensor.data_ptr
        self.types: dict[str, Any] = {}

    def check(self, tensor: Any) -> None:
        if tensor.requires_grad and self.torch.is_grad_enabled():
            raise Error("needs a gradient; call through axle.torch.op, or pass its .detach()")
        if tensor.is_conj() or tensor.is_neg():
            raise Error("is conjugated or negated lazily; pass its .resolve_conj().resolve_neg()")

    def export(self, array: Any) -> tuple[Any, ...]:
        return super().export(array.detach())

    def stream_of(self, array: Any) -> int:
        return self.torch.cuda.current_stream(array.device).cuda_stream or LEGACY_STREAM

    def empty(self, shape: Shape, element: Type, like: Any, stream: int | None) -> Any:
        """DLPack's table is faster, but its tensors can neither grow nor record a stream."""
        if (dtype := self.types.get(element.spelling)) is None:
            dtype = self.types[element.spelling] = named_type(self.torch, element)
        if stream is None:  # It parses separate extents faster than a tuple, and keywords slowly.
            if shape and dtype is like.dtype:
                return like.new_empty(*shape)
            return like.new_empty(*shape or [()], dtype=dtype)
        cuda = self.torch.cuda
        is_default = stream <= LEGACY_STREAM
        own = (
            cuda.default_stream(like.device)
            if is_default
            else cuda.ExternalStream(stream, like.device)
        )
        with cuda.stream(own):
            return like.new_empty(shape, dtype=dtype)


class CuPy(Library):
    scratch = BYTE

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]
        self.current_stream = self.cupy.cuda.get_current_stream
        self.address = operator.attrgetter("data.ptr")
        self.is_alone = self.cupy.cuda.runtime.getDeviceCount() == 1
        self.current_device = self.cupy.cuda.runtime.getDevice

    def export(self, array: Any) -> tuple[Any, ...]:
        data, dtype = array.data, array.dtype
        device = data.device_id
        stream = self.current_stream(device).ptr
        return data.ptr, stream, False, device, dtype, dtype.itemsize, array.shape, array.strides

    def empty(self, shape: Shape, element: Type, like: Any, stream: int | None) -> Any:
        dtype = element.numpy_dtype
        if stream is None and (self.is_alone or like.data.device_id == self.current_device()):
            return self.cupy.ndarray(shape, dtype)
        with like.device:
            is_current = stream is None or stream == self.current_stream().ptr
            with contextlib.nullcontext() if is_current else self.cupy.cuda.ExternalStream(stream):
                return self.cupy.ndarray(shape, dtype)


class Jax(Library):
    def caller(self, kernel: Any, arguments: tuple[Any, ...]) -> Any:
        from axle.jax import call

        return call(kernel, arguments)

    def export(self, array: Any) -> tuple[Any, ...]:
        capsule, stream, _ = super().export(array)
        return capsule, stream, True

    def empty(self, shape: Shape, element: Type, like: Any, stream: int | None) -> Any:
        """Only for sizes that the data decides, which XLA cannot allocate as it runs."""
        jax = sys.modules["jax"]
        with jax.enable_x64(True):
            dtype = named_type(jax.numpy, element)
            return jax.numpy.zeros(shape, dtype, device=like.device).block_until_ready()

    def shorten(self, array: Any, length: int) -> Any:
        with sys.modules["jax"].enable_x64(True):
            return array[:length]


class CudaInterface(Library):
    """Any array that has `__cuda_array_interface__`."""

    last_device = 0  # for an array without elements, which has no address

    def export(self, array: Any) -> tuple[Any, ...]:
        view = array.__cuda_array_interface__
        if view.get("mask") is not None:
            raise Error("has a mask, which a kernel would not see")
        address, is_read_only = view["data"]
        dtype = np.dtype(view["typestr"])
        if dtype.kind == "V" and isinstance(getattr(array, "dtype", None), np.dtype):
            dtype = array.dtype
        device = self.last_device = self.device_of(int(address)) if address else self.last_device
        layout = dtype, dtype.itemsize, tuple(view["shape"]), view.get("strides")
        return int(address or 0), view.get("stream"), bool(is_read_only), device, *layout

    def device_of(self, address: int) -> int:
        try:
            return _native.device_of(address)
        except Error as cause:
            raise Error(f"cannot be reached: {cause}{self.advice}") from None

    advice = ""


class PyCuda(CudaInterface):
    advice = "; import pycuda.autoprimaryctx in place of pycuda.autoinit"

    def empty(self, shape: Shape, element: Type, like: Any, stream: int | None) -> Any:
        arrays = sys.modules["pycuda.gpuarray"]
        return arrays.GPUArray(shape, element.numpy_dtype, allocator=like.allocator)


class Numba(CudaInterface):
    def empty(self, shape: Shape, element: Type, like: Any, stream: int | None) -> Any:
        cuda = sys.modules["numba.cuda"]
        own = like.stream if stream is None else cuda.external_stream(stream)
        return cuda.device_array(shape, element.numpy_dtype, stream=own)


def packages_of(thing: object) -> set[str]:
    return {str(each.__module__).partition(".")[0] for each in type(thing).__mro__}


def library_of(thing: object) -> Library | None:
    """Is asked once for each type. None for a value."""
    kind, packages = type(thing), packages_of(thing)
    if isinstance(thing, np.generic):
        return None
    if isinstance(thing, np.ndarray):
        return MaskedNumPy() if hasattr(kind, "filled") else NumPy()
    for package, name, library in [("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy)]:
        if package in packages and isinstance(thing, getattr(sys.modules[package], name)):
            return library()
    if packages & {"jax", "jaxlib"} and hasattr(kind, "shape"):
        return Jax()
    if hasattr(kind, "__cuda_array_interface__") and "pycuda" in packages:
        return PyCuda()
    if hasattr(kind, "__cuda_array_interface__") and "numba" in packages:
        return Numba()
    if hasattr(kind, "__dlpack__") and hasattr(kind, "__dlpack_device__"):
        return Library()
    if "__cuda_array_interface__" in dir(thing):
        return CudaInterface()
    try:
        memoryview(thing).release()  # type: ignore[arg-type]
    except TypeError:
        return None
    return Buffer()


def explain(cause: Exception) -> str:
    """Why an array could not be read, in words that follow its name."""
    return str(cause) if isinstance(cause, Error) else f"cannot be read: {cause!r}"


def handle_of(stream: Any) -> int:
    """A bare number could be anything, and the driver would follow it as a pointer."""
    if isinstance(stream, int) and stream in range(3):
        return stream
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    for package, attribute in STREAM_ATTRIBUTES.items():
        if package in packages_of(stream) and "Stream" in type(stream).__name__:
            handle = getattr(stream, attribute)
            return int(getattr(handle, "value", handle) or 0)
    raise Error(
        "'stream' must be a stream of CuPy, PyTorch, Numba or PyCUDA, have __cuda_stream__, or be "
        f"0, 1 or 2 for CUDA's default streams; not {type(stream).__name__}"
    )


STREAM_ATTRIBUTES = {"torch": "cuda_stream", "cupy": "ptr", "numba": "handle", "pycuda": "handle"}


def array_beside(stream: Any) -> Any:
    """Leads a call that has a stream and no array."""
    packages = packages_of(stream)
    if "torch" in packages:
        return sys.modules["torch"].empty(0, device=stream.device)
    if "cupy" in packages:
        cupy = sys.modules["cupy"]
        with cupy.cuda.Device(stream.device_id if stream.device_id >= 0 else None):
            return cupy.empty(1)
    if "numba" in packages:
        return sys.modules["numba.cuda"].device_array(1)
    if "pycuda" in packages:
        import pycuda.gpuarray

        return pycuda.gpuarray.empty(1, np.uint8)
    raise Error("a call with no array needs a stream of CuPy, PyTorch, Numba or PyCUDA")
