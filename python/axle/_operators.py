"""What PyTorch's and JAX's operators share: shapes without data, and a backward kernel's form."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from axle._errors import Error, ErrorCode
from axle._kernel import Kernel
from axle._program import Instance
from axle._types import Signature

UNKNOWN = -1


def check_kernels(kernel: object, backward: object) -> None:
    if not isinstance(kernel, Kernel) or not isinstance(backward, Kernel | None):
        raise Error("an operator is made of kernels, as in (k.f, backward=k.g)")


def pack(kernel: Kernel, instance: Instance, index: int, value: Any) -> bytes:
    packer = instance.packers[index]
    assert packer
    try:
        return packer(value)
    except Exception as cause:
        spelling = instance.signature.parameters[index].type.spelling
        raise Error(f"{kernel._name_of(index)} does not fit in {spelling}: {cause}") from None


def infer(kernel: Kernel, instance: Instance, arguments: list[Any]) -> list[tuple[int, ...]]:
    """Takes a shape for each array, and bytes for each value."""
    try:
        return instance.infer(arguments)
    except Error as cause:
        if cause.code != ErrorCode.SHAPE:
            raise
        shapes = [each if isinstance(each, tuple) else None for each in arguments]
        raise Error(f"{cause}{kernel._list_shapes(shapes)}", cause.code) from None


def as_tuple(results: Any) -> tuple[Any, ...]:
    return (
        ()
        if results is None
        else tuple(results)
        if isinstance(results, tuple | list)
        else (results,)
    )


def as_returned(results: Sequence[Any]) -> Any:
    return tuple(results) if len(results) > 1 else results[0] if results else None


class Backward:
    """Which results' gradients a backward kernel takes, and which parameters' it returns."""

    def __init__(self, forward: Signature, backward: Signature) -> None:
        if any(each.is_written for each in (*forward.parameters, *backward.parameters)):
            raise Error(f"for gradients, {forward.name} and {backward.name} must write no argument")
        results, parameters = forward.results, forward.parameters

        def choose(count: int, choices: list[list[int]], rule: str) -> list[int]:
            for each in choices:
                if len(each) == count:
                    return each
            raise Error(f"{backward.name} must {rule} of {forward.name}; it is\n  {backward}")

        self.taken = choose(
            len(backward.parameters) - len(parameters),
            [
                [at for at, each in enumerate(results) if each.type.is_floating],
                list(range(len(results))),
            ],
            "take a gradient for each floating result, and then the parameters,",
        )
        floating = [at for at, each in enumerate(parameters) if each.type.is_floating]
        self.returned = choose(
            len(backward.results),
            [[at for at in floating if parameters[at].is_array], floating],
            "return a gradient for each floating array, or each floating parameter,",
        )
