"""Kernels as JAX functions, for `jax.jit`, `jax.grad` and `jax.vmap`."""

from __future__ import annotations

import ctypes
import functools
import importlib.metadata
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from axle import _cache, _compiler, _libraries, _native
from axle._errors import Error
from axle._kernel import Kernel, Purpose
from axle._operators import UNKNOWN, Backward, as_returned, as_tuple, check_kernels, infer, pack
from axle._program import Instance
from axle._types import Given, dtype_of

__all__ = ["function"]

HANDLER = Path(__file__).with_name("XlaHandler.cpp")
TARGET = "axle_launch"
registered: dict[str, Instance] = {}  # A compiled function may run them at any time.


def function(kernel: Kernel, backward: Kernel | None = None) -> Callable[..., Any]:
    """A function of the kernel's parameters. It returns the results, and then what is written.

    A returned value is an array of rank 0. `backward` takes the gradients of the floating results
    and then the kernel's arguments, and returns the gradients of its floating arrays.
    """
    check_kernels(kernel, backward)

    @functools.wraps(kernel, assigned=("__name__", "__doc__"), updated=())
    def wrapper(*arguments: Any, **named: Any) -> Any:
        arguments = kernel._in_order(arguments, named)
        if backward is None:
            return as_returned(narrowed(Call(kernel, arguments).trace()))
        return differentiable(kernel, backward, arguments)

    return wrapper


def call(kernel: Kernel, arguments: tuple[Any, ...]) -> Any:
    """A plain call that a JAX array leads."""
    own = Call(kernel, arguments)
    for index, each in enumerate(own.signature.parameters):
        if each.is_written:
            raise Error(
                f"{kernel._name_of(index)} is written, but JAX's arrays cannot change; "
                "use axle.jax.function"
            )
    is_traced = any(isinstance(each, jax.core.Tracer) for each in arguments)
    if not is_traced and not own.has_fixed_shapes():
        results = as_tuple(kernel._run(arguments, Purpose.CALL_IN_PLACE))
        _native.synchronize()  # XLA does not know of that launch.
        return as_returned(
            [narrowed([each])[0] if isinstance(each, jax.Array) else each for each in results]
        )
    return as_returned(
        [
            narrowed([each])[0]
            if result.is_array or isinstance(each, jax.core.Tracer)
            else each.item()
            for each, result in zip(own.trace(), own.signature.results, strict=True)
        ]
    )


def narrowed(arrays: Iterable[Any]) -> list[Any]:
    """Unless it is told otherwise, JAX computes with no type of 64 bits."""
    return [
        jax.lax.convert_element_type(each, jax.dtypes.canonicalize_dtype(each.dtype))
        for each in arrays
    ]


def is_array(argument: Any) -> bool:
    return isinstance(argument, jax.Array | np.ndarray)


class Call:
    """Arrays and traced numbers are XLA's operands. Other numbers are constants of the call."""

    def __init__(self, kernel: Kernel, arguments: Sequence[Any]) -> None:
        self.kernel, self.arguments = kernel, arguments
        values = kernel._value_positions(len(arguments))
        self.instance = kernel._choose(
            [describe(each, index in values) for index, each in enumerate(arguments)]
        )
        self.signature = self.instance.signature
        self.concrete: list[Any] = []
        for index, (each, parameter) in enumerate(
            zip(arguments, self.signature.parameters, strict=True)
        ):
            if parameter.is_array:
                self.concrete.append(tuple(each.shape))
            elif not isinstance(each, jax.core.Tracer):
                self.concrete.append(
                    pack(kernel, self.instance, index, each.item() if is_array(each) else each)
                )
            elif parameter.type.is_floating:
                self.concrete.append(None)
            else:  # It could decide a shape.
                raise Error(
                    f"{kernel._name_of(index)} is traced; make it static, or an ax::in<T, 0>"
                )
        known = [
            bytes(parameter.type.size) if each is None else each
            for each, parameter in zip(self.concrete, self.signature.parameters, strict=True)
        ]
        self.shapes = infer(kernel, self.instance, known)

    def has_fixed_shapes(self) -> bool:
        ends_early = any(each.may_end_early for each in self.signature.results)
        return not ends_early and all(UNKNOWN not in each for each in self.shapes)

    def trace(self) -> list[Any]:
        if not self.has_fixed_shapes():
            raise self.kernel._error(
                "the data decides a result's shape, which JAX must know; write to an ax::out"
            )
        types = [_libraries.named_type(jax.numpy, each.type) for each in self.signature.results]
        with jax.enable_x64(True):
            results = list(map(jax.ShapeDtypeStruct, self.shapes, types))
            operands: list[Any] = []
            aliases = {}
            for each, known, parameter in zip(
                self.arguments, self.concrete, self.signature.parameters, strict=True
            ):
                if parameter.is_written:
                    aliases[len(operands)] = len(results)
                    results.append(jax.ShapeDtypeStruct(each.shape, each.dtype))
                if not isinstance(known, bytes):
                    operands.append(jax.numpy.asarray(each, parameter.type.numpy_dtype))
            launch = jax.ffi.ffi_call(
                TARGET, results, input_output_aliases=aliases, vmap_method="sequential"
            )
            # For each value, whether it is here, and then its bytes.
            values = b"".join(
                b"\0" if each is None else b"\1" + each
                for each in self.concrete
                if not isinstance(each, tuple)
            )
            return list(launch(*operands, kernel=register(self.instance), values=values.hex()))


def describe(argument: Any, is_value: bool) -> Given:
    if not is_array(argument):
        return Given(type(argument), False)
    if is_value and argument.ndim == 0:
        return Given(type(np.zeros((), argument.dtype).item()), False)
    return Given(type(argument), True, dtype_of(np.dtype(argument.dtype)), argument.ndim)


def differentiable(kernel: Kernel, backward: Kernel, arguments: tuple[Any, ...]) -> Any:
    signature = Call(kernel, arguments).signature
    form = Backward(signature, backward._sample())
    moving = [
        index
        for index, (each, parameter) in enumerate(zip(arguments, signature.parameters, strict=True))
        if parameter.is_array or (parameter.type.is_floating and isinstance(each, jax.core.Tracer))
    ]
    constants = [None if index in moving else each for index, each in enumerate(arguments)]

    def whole(operands: Sequence[Any]) -> list[Any]:
        found = dict(zip(moving, operands, strict=True))
        return [found.get(index, each) for index, each in enumerate(constants)]

    def forward(*operands: Any) -> list[Any]:
        return narrowed(Call(kernel, whole(operands)).trace())

    def reverse(operands: tuple[Any, ...], gradients: Sequence[Any]) -> tuple[Any, ...]:
        taken = [
            np.zeros(each.shape, signature.results[at].type.numpy_dtype)
            if each.dtype == jax.dtypes.float0
            else each
            for at in form.taken
            for each in [gradients[at]]
        ]
        found = dict(
            zip(form.returned, Call(backward, [*taken, *whole(operands)]).trace(), strict=True)
        )
        # A number that the backward kernel says nothing of has no gradient of zero.
        return tuple(
            jax.numpy.asarray(found.get(index, np.nan), each.dtype)
            if signature.parameters[index].type.is_floating
            else None
            for index, each in zip(moving, operands, strict=True)
        )

    ruled = jax.custom_vjp(forward)
    ruled.defvjp(lambda *operands: (forward(*operands), operands), reverse)
    return as_returned(ruled(*(jax.numpy.asarray(arguments[index]) for index in moving)))


def register(instance: Instance) -> str:
    """XLA may cache a compiled function on disk, so that holds a name and not an address."""
    name = f"{instance.part.digest}.{instance.index}"
    if registered.setdefault(name, instance) is instance:
        handler().axleRegister(name.encode(), ctypes.c_void_p(instance.address))
    return name


@functools.cache
def handler() -> ctypes.CDLL:
    """XLA takes only a handler that was built with headers close to its own release's."""

    def make(work: Path) -> tuple[None, bytes, list[str]]:
        include = _compiler.TOOLCHAIN / "lib/axle/include"
        flags: list[str | Path] = [
            "-std=c++20",
            "-O1",
            "-w",
            "-shared",
            "-fPIC",
            "-fvisibility=hidden",
        ]
        flags += ["-I", include, "-I", jax.ffi.include_dir(), HANDLER, "-o", work / "handler.so"]
        _compiler.run([*_compiler.host_compiler(), *flags], "Axle's handler for XLA")
        return None, (work / "handler.so").read_bytes(), [str(HANDLER), str(include / "axle/c.h")]

    _, code = _compiler.cached(
        _cache.key_of(str(HANDLER), importlib.metadata.version("jaxlib")), make
    )
    with tempfile.NamedTemporaryFile(suffix=".so") as file:
        file.write(code)
        file.flush()
        library = ctypes.CDLL(file.name)
    library.axleConnect(*map(ctypes.c_void_p, [_native.launch_address, _native.message_address]))
    jax.ffi.register_ffi_target(TARGET, jax.ffi.pycapsule(library.axleOnCpu), platform="cpu")
    jax.ffi.register_ffi_target(TARGET, jax.ffi.pycapsule(library.axleOnGpu), platform="CUDA")
    return library
