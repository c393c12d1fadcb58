"""Kernels as PyTorch operators, for autograd, `torch.compile` and CUDA graphs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import torch

from axle import _cache, _libraries
from axle._errors import Error
from axle._kernel import Kernel, Purpose
from axle._operators import UNKNOWN, Backward, as_returned, as_tuple, check_kernels, infer, pack
from axle._types import SPELLINGS, Code, Given, Parameter, Signature, name_of

__all__ = ["op"]

LIBRARY = torch.library.Library("axle", "FRAGMENT")
DTYPES = {getattr(torch, name_of(each), None): each for each in SPELLINGS}
SYMBOLS = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}
defined: dict[str, Any] = {}


def op(kernel: Kernel, backward: Kernel | None = None) -> Any:
    """An operator with the kernel's parameters. A returned value is a tensor of rank 0.

    `backward` takes the gradients of the floating results and then the kernel's arguments, and
    returns the gradients of its floating arrays.
    """
    check_kernels(kernel, backward)
    return define(kernel, backward, gradients=0)


def define(kernel: Kernel, backward: Kernel | None, gradients: int) -> Any:
    """Its first `gradients` arguments are tensors, also where the kernel takes a value."""
    # PyTorch caches compiled graphs by the name.
    identities = [each and each.__dask_tokenize__() for each in (kernel, backward)]
    name = re.sub(r"\W+", "_", kernel.__name__, flags=re.ASCII).strip("_")
    name = f"{name}_{_cache.key_of(identities, gradients)[:12]}"
    if name in defined:
        return defined[name]

    sample = kernel._sample()
    form = Backward(sample, backward._sample()) if backward else None
    LIBRARY.define(name + schema_of(sample, gradients))
    operator = defined[name] = getattr(torch.ops.axle, name).default
    implementation = Implementation(kernel, sample)
    LIBRARY.impl(name, implementation.run, "CompositeExplicitAutograd")
    torch.library.register_fake(operator, implementation.pretend, lib=LIBRARY)
    if not implementation.written:
        reverse = define(backward, None, len(form.taken)) if backward and form else None
        derivative = Derivative(kernel, form, reverse)
        torch.library.register_autograd(
            operator, derivative.apply, setup_context=derivative.save, lib=LIBRARY
        )
    return operator


def schema_of(signature: Signature, gradients: int) -> str:
    def type_of(index: int, parameter: Parameter) -> str:
        if parameter.type.dtype not in SPELLINGS:
            raise Error(f"PyTorch has no type for the parameter '{parameter}' of {signature.name}")
        if parameter.is_array or index < gradients:
            return f"Tensor(a{index}!)" if parameter.is_written else "Tensor"
        return (
            "Scalar"
            if parameter.type.is_floating
            else "bool"
            if parameter.type.code == Code.BOOL
            else "SymInt"
        )

    parameters = [
        f"{type_of(index, each)} {each.name or f'argument{index + 1}'}"
        for index, each in enumerate(signature.parameters)
    ]
    results = ", ".join("Tensor" for _ in signature.results)
    return (
        f"({', '.join(parameters)}) -> {results if len(signature.results) == 1 else f'({results})'}"
    )


class Implementation:
    def __init__(self, kernel: Kernel, sample: Signature) -> None:
        self.kernel = kernel
        self.is_array = [each.is_array for each in sample.parameters]
        self.written = [at for at, each in enumerate(sample.parameters) if each.is_written]

    def run(self, *arguments: Any) -> Any:
        passed = tuple(
            each
            if not isinstance(each, torch.Tensor)
            else each.resolve_conj().resolve_neg()
            if is_array
            else each.item()
            for each, is_array in zip(arguments, self.is_array, strict=True)
        )
        like = next((each for each in arguments if isinstance(each, torch.Tensor)), None)
        results = self.kernel._run(
            passed, Purpose.CALL_KEEPING_VALUES, None, torch.empty(0) if like is None else like
        )
        for index in self.written:
            torch.autograd.graph.increment_version(arguments[index])
        return results

    def pretend(self, *arguments: Any) -> Any:
        """Keeps a symbolic extent where each of the results' extents is one of the arguments'."""
        instance = self.kernel._choose(list(map(describe, arguments, self.is_array)))
        results = instance.signature.results
        if all(None not in each.like or each.may_end_early for each in results):
            shapes: Sequence[Sequence[Any]] = [
                [arguments[like[0]].shape[like[1]] if like else UNKNOWN for like in each.like]
                for each in results
            ]
        else:
            concrete = [
                tuple(map(int, each.shape))
                if is_array
                else pack(self.kernel, instance, at, number_of(each))
                for at, (each, is_array) in enumerate(zip(arguments, self.is_array, strict=True))
            ]
            shapes = infer(self.kernel, instance, concrete)
        like = next((each for each in arguments if isinstance(each, torch.Tensor)), None)
        fresh = torch.library.get_ctx().new_dynamic_size
        tensors = []
        for result, shape in zip(results, shapes, strict=True):
            is_open = [
                result.may_end_early or (isinstance(each, int) and each == UNKNOWN)
                for each in shape
            ]
            extents = [
                fresh() if unknown else each for each, unknown in zip(shape, is_open, strict=True)
            ]
            dtype = _libraries.named_type(torch, result.type)
            tensors.append(
                torch.empty(extents, dtype=dtype, device=None if like is None else like.device)
            )
        return as_returned(tensors)


def number_of(argument: Any) -> Any:
    """No shape depends on a floating value, so a gradient's need not be known."""
    if isinstance(argument, torch.Tensor):
        return 0j if argument.is_complex() else 0.0 if argument.is_floating_point() else 0
    return SYMBOLS.get(type(argument), type(argument))(argument)


def describe(argument: Any, is_array: bool) -> Given:
    if is_array:
        return Given(torch.Tensor, True, DTYPES.get(argument.dtype), argument.ndim)
    kind = type(number_of(argument) if isinstance(argument, torch.Tensor) else argument)
    return Given(SYMBOLS.get(kind, kind), False)


class Derivative:
    def __init__(self, kernel: Kernel, form: Backward | None, reverse: Any) -> None:
        self.kernel, self.form, self.reverse = kernel, form, reverse

    def save(self, ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.save_for_backward(
            *(each if isinstance(each, torch.Tensor) else None for each in inputs)
        )
        ctx.numbers = [None if isinstance(each, torch.Tensor) else each for each in inputs]

    def apply(self, ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        if not self.form:
            raise Error(
                f"kernel '{self.kernel.__name__}' has no gradient; give axle.torch.op a backward"
            )
        inputs = [
            number if tensor is None else tensor
            for tensor, number in zip(ctx.saved_tensors, ctx.numbers, strict=True)
        ]
        results = as_tuple(self.reverse(*(gradients[at] for at in self.form.taken), *inputs))
        found = dict(zip(self.form.returned, results, strict=True))
        return tuple(
            found.get(at) if isinstance(each, torch.Tensor) else None
            for at, each in enumerate(inputs)
        )
