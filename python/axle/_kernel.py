"""Finds the overload or the instance for a call's arguments. The extension remembers the answer."""

from __future__ import annotations

import inspect
import keyword
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from axle import _libraries, _native
from axle._errors import CompileError, Error
from axle._program import Instance, Part, Program
from axle._templates import Template
from axle._types import SPELLINGS, DType, Given, Signature, dtype_of, misfit, name_argument

Purpose = _native.Purpose


def stem_of(name: str) -> str:
    """Without the template arguments at its end."""
    depth = 0
    for place in reversed(range(len(name))):
        depth += (name[place] == ">") - (name[place] == "<")
        if depth == 0:
            return name[:place] if name.endswith(">") else name
    return name


def split_arguments(text: str) -> list[str]:
    parts, depth = [""], 0
    for character in text:
        depth += (character in "<({") - (character in ">)}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [each.strip() for each in parts]


def spell_argument(argument: Any) -> str:
    if isinstance(argument, str):
        return argument
    if isinstance(argument, int):
        return str(argument).lower()
    try:
        return SPELLINGS[dtype_of(np.dtype(argument))]  # type: ignore[index]
    except (KeyError, TypeError):
        raise Error(f"{argument!r} is no template argument; give its C++ text") from None


def plainly(name: str) -> str:
    return re.sub(r"\s+|\b(?:axle|ax)::", "", name.replace("unsigned int", "unsigned"))


def problem_with(signature: Signature, arguments: Sequence[Given]) -> str | None:
    if len(arguments) != len(signature.parameters):
        return f"it takes {len(signature.parameters)} arguments, not {len(arguments)}"
    for index, (parameter, given) in enumerate(zip(signature.parameters, arguments, strict=True)):
        if why := misfit(parameter, given):
            return f"{name_argument(parameter.name, index)} {why}"
    return None


def conversions(signature: Signature, arguments: Sequence[Given]) -> int:
    """Grows with how far the numbers are from the parameters' types."""
    cost = 0
    for parameter, given in zip(signature.parameters, arguments, strict=True):
        if not given.is_array and not parameter.type.fields:
            own, wanted = np.dtype(given.type), parameter.type.dtype
            cost += (own != wanted) + (own.kind != wanted.kind)
    return cost


def kernel_of(program: Program, name: str, explicit: tuple[str, ...] = ()) -> Kernel:
    kernel: Kernel = program.kernels.get((name, explicit)) or Kernel(program, name, explicit)
    program.kernels[name, explicit] = kernel
    return kernel


class Kernel(_native.Dispatcher):
    """A kernel, with its overloads and instances. Call it with arrays and numbers."""

    __module__ = "axle"

    def __init__(self, program: Program, name: str, explicit: tuple[str, ...]) -> None:
        super().__init__()
        self._program, self._stem, self._explicit = program, name, explicit
        self.__name__ = f"{name}<{', '.join(explicit)}>" if explicit else name
        self._chosen: dict[tuple[str, ...], Kernel] = {}
        declared = [each for each in program.compiled.declared if each["name"] == name]
        self._templates = [Template(each) for each in declared if "parameters" in each]
        self._compiled = [
            (index, signature)
            for index, signature in enumerate(program.signatures)
            if plainly(signature.name if explicit else stem_of(signature.name))
            == plainly(self.__name__)
        ]
        # The names of the parameters, once for each way to call it.
        lists = [[each.name for each in signature.parameters] for _, signature in self._compiled]
        lists += [[each.name for each in template.parameters] for template in self._templates]
        self._names = list(dict.fromkeys(map(tuple, lists)))
        declarations = [f"{each['declaration']}\n{each['comment']}".strip() for each in declared]
        declarations = declarations or [str(each) for _, each in self._compiled]
        self.__doc__ = "\n\n".join(each.replace("\n", "\n    ") for each in declarations)

    def __getitem__(self, arguments: Any) -> Kernel:
        """An instance, as in `f["float"]` or `f[numpy.float32, 3]`. The rest is deduced."""
        listed = arguments if isinstance(arguments, tuple) else (arguments,)
        explicit = tuple(split_arguments(", ".join(map(spell_argument, listed))))
        if explicit not in self._chosen:
            kernel = kernel_of(self._program, self._stem, explicit)
            if not kernel._names:
                raise Error(f"there is no kernel '{kernel.__name__}'; there is:\n{self.__doc__}")
            self._chosen[explicit] = kernel
        return self._chosen[explicit]

    __iter__ = None

    def plan(self, *arguments: Any, **named: Any) -> str:
        """The stages that a call would run, each a pass over memory, and its temporaries."""
        return self._program.plan(self._run(self._in_order(arguments, named), Purpose.RESOLVE))

    def describe(self, *arguments: Any, **named: Any) -> str:
        """Checks a call, runs nothing, and says which code would run and how it fills the GPU."""
        return str(self._call_with_keywords(arguments, named, Purpose.DESCRIBE))

    @property
    def dtypes(self) -> dict[str, DType]:
        """For each parameter, NumPy's type of it or of its elements."""
        return {each.name: each.type.numpy_dtype for each in self._sample().parameters}

    @property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter
        names = self._names[0] if len(self._names) == 1 else [""]
        has_pack = any(each.is_pack for template in self._templates for each in template.parameters)
        if has_pack or any(
            not each or keyword.iskeyword(each) or each == "stream" for each in names
        ):
            parameters = [kind("arguments", kind.VAR_POSITIONAL)]
        else:
            parameters = [kind(each, kind.POSITIONAL_OR_KEYWORD) for each in names]
        return inspect.Signature([*parameters, kind("stream", kind.KEYWORD_ONLY, default=None)])

    def __get__(self, instance: object, owner: type | None = None) -> Kernel:
        """Makes `help` show it as a function. Like a built-in one, it does not bind."""
        return self

    def __repr__(self) -> str:
        return f"<axle.Kernel {self.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return kernel_of, (self._program, self._stem, self._explicit)

    def __dask_tokenize__(self) -> tuple[str, str]:
        return self._program.digest, self.__name__

    def _error(self, problem: str) -> Error:
        return Error(f"kernel '{self.__name__}': {problem}")

    def _in_order(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        if not named:
            return arguments
        orders = {names[len(arguments) :] for names in self._names}
        fitting = [rest for rest in orders if sorted(rest) == sorted(named)]
        if len(fitting) == 1:
            return *arguments, *(named[each] for each in fitting[0])
        if len(self._names) > 1:
            raise self._error(f"no one overload takes {', '.join(named)} by name:\n{self.__doc__}")
        names, rest = self._names[0], orders.pop()
        for each in named:
            if each not in rest:
                raise self._error(
                    f"'{each}' is given twice" if each in names else f"it has no parameter '{each}'"
                )
        missing = next(at for at, each in enumerate(names) if each in rest and each not in named)
        raise self._error(f"{name_argument(names[missing], missing)} is missing")

    def _call_with_keywords(
        self, arguments: tuple[Any, ...], named: dict[str, Any], purpose: Purpose = Purpose.CALL
    ) -> Any:
        stream = named.pop("stream", None)
        arguments = self._in_order(arguments, named)
        if stream is None:
            return self._run(arguments, purpose)
        handle = _libraries.handle_of(stream)
        has_array = any(
            hasattr(each, "shape") and not isinstance(each, np.generic) for each in arguments
        )
        return self._run(
            arguments, purpose, handle, None if has_array else _libraries.array_beside(stream)
        )

    def _argument(self, index: int) -> str:
        names = {each[index] if index < len(each) else "" for each in self._names}
        return name_argument(names.pop() if len(names) == 1 else "", index)

    def _name_of(self, index: int) -> str:
        return f"kernel '{self.__name__}': {self._argument(index)}"

    def _value_positions(self, count: int) -> set[int]:
        """Where no overload with that many parameters takes an array."""
        forms = [
            [each.is_array for each in signature.parameters] for _, signature in self._compiled
        ]
        forms += [
            [bool(each.access) for each in template.parameters] for template in self._templates
        ]
        forms = [each for each in forms if len(each) == count]
        return {index for index in range(count) if forms and not any(each[index] for each in forms)}

    def _list_shapes(self, shapes: Sequence[tuple[int, ...] | None]) -> str:
        listed = [
            f"{self._argument(index)} has shape {shape}"
            for index, shape in enumerate(shapes)
            if shape is not None
        ]
        return f" ({', '.join(listed)})" if listed else ""

    def _resolve(self, key: tuple[Any, ...]) -> Instance:
        """The key has each argument's type, the type of its elements or None, and its rank."""
        return self._choose(
            [
                Given(kind, False)
                if element is None
                else Given(kind, True, dtype_of(element), rank)
                for kind, element, rank in zip(key[::3], key[1::3], key[2::3], strict=True)
            ]
        )

    def _choose(self, arguments: Sequence[Given]) -> Instance:
        """As in C++, a template yields to a function that fits as well."""
        verdicts = {str(each): problem_with(each, arguments) for _, each in self._compiled}
        costs = {
            index: conversions(each, arguments)
            for index, each in self._compiled
            if not verdicts[str(each)]
        }
        best = [index for index, cost in costs.items() if cost == min(costs.values())]
        if len(best) == 1:
            return Instance(self._program.parts[""], best[0], arguments)
        if best:
            listed = "".join(f"\n  {self._program.signatures[index]}" for index in best)
            raise self._error(f"several overloads fit; give numbers NumPy's types:{listed}")

        for number, template in enumerate(self._templates):
            title = f"template {number + 1}"
            try:
                part = self._instantiate(template.request(self._explicit, arguments))
            except CompileError:
                if template is self._templates[-1]:
                    raise
                continue
            except Error as cause:
                verdicts[title] = str(cause)
                continue
            if not (problem := problem_with(part.signatures[0], arguments)):
                return Instance(part, 0, arguments)
            verdicts[title] = problem
        if len(set(verdicts.values())) == 1:
            raise self._error(str(verdicts.popitem()[1]))
        listed = "".join(f"\n  {title}: {problem}" for title, problem in verdicts.items())
        raise self._error(f"no overload fits:{listed}")

    def _instantiate(self, request: str) -> Part:
        return self._program.instantiate(request, f"'{self.__name__}'")

    def _sample(self) -> Signature:
        """Its one signature. For a template, that with `float` and 1 for what is not given."""
        if len(self._names) == 1 and self._compiled:
            return self._compiled[0][1]
        if len(self._names) == len(self._templates) == 1:
            template = self._templates[0]
            rest = ["float" if each else "1" for each in template.takes_type[len(self._explicit) :]]
            try:
                return self._instantiate(template.address([*self._explicit, *rest])).signatures[0]
            except CompileError as cause:
                if not rest:
                    raise
                raise self._error('name one of its instances, as in f["int"]') from cause
        raise self._error(f"its overloads have different parameters:\n{self.__doc__}")
