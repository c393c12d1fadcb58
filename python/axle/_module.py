"""A source's or a file's kernels, by name."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from axle import _compiler
from axle._errors import CompileError, Error, ErrorCode
from axle._kernel import Kernel, kernel_of, stem_of
from axle._program import Program
from axle._source import Source


class Module:
    """Has an attribute for each kernel and each namespace. `k["geo::f"]` works for any name."""

    __module__ = "axle"

    def __init__(self, program: Program, scope: str = "") -> None:
        self._program, self._scope = program, scope
        names = [each["name"] for each in program.compiled.declared]
        names += [stem_of(each.name) for each in program.signatures]
        self._names = sorted({each for each in names if each.startswith(scope)})
        for name in self._names:
            # An unnamed namespace adds nothing to a name.
            own = name.removeprefix(scope)
            hidden = own.removesuffix(re.sub(f"^({re.escape(UNNAMED)})+", "", own))
            first, is_inside, _ = own.removeprefix(hidden).partition("::")
            if not hasattr(Module, first) and first not in vars(self):
                inner = f"{scope}{hidden}{first}::"
                setattr(
                    self, first, Module(program, inner) if is_inside else kernel_of(program, name)
                )
        self.__doc__ = "\n\n".join(str(kernel_of(program, each).__doc__) for each in self._names)

    def __getattr__(self, name: str) -> Kernel:
        known = ", ".join(vars(self).get("_names", []))
        raise AttributeError(f"there is no kernel '{name}'; there is {known}")

    def __getitem__(self, name: str) -> Kernel:
        stem = stem_of(name)
        if self._scope + stem not in self._names:
            raise KeyError(name)
        kernel = kernel_of(self._program, self._scope + stem)
        return kernel if stem == name else kernel[name[len(stem) + 1 : -1]]

    __iter__ = None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file for `load`, with the instances of templates that have been used so far."""
        self._program.save(Path(path))

    def __repr__(self) -> str:
        return f"<axle.Module of {', '.join(self._names)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Module, (self._program, self._scope)


UNNAMED = "(anonymous namespace)::"


def compile(source: str | os.PathLike[str], flags: Sequence[str] = ()) -> Module:
    """Compiles C++ text, or the file at a `pathlib.Path`, with flags for axlec.

    `<axle/all.h>` and the alias `ax` come with it. The result is cached on disk.
    """
    if not isinstance(source, str | os.PathLike):
        raise Error(f"'source' must be text or a pathlib.Path, not {type(source).__name__}")
    if not isinstance(flags, list | tuple) or any(
        not isinstance(each, str) or "\0" in each for each in flags
    ):
        raise Error("'flags' must be a list of strings")
    if isinstance(source, str) and "\n" not in source and source.endswith((".cpp", ".cc", ".h")):
        raise Error(f"'source' is text; for a file, pass pathlib.Path({source!r})")
    own = Source.of(source, flags, sys._getframe(1))
    compiled = _compiler.build(
        own, [], f"the kernels at {own.file}:{own.line}", only_requested=False
    )
    if not compiled.file and not compiled.declared:
        raise CompileError(f"{own.file}:{own.line}:1: error: no function is marked AXLE_KERNEL")
    return Module(Program(own, compiled))


def load(path: str | os.PathLike[str]) -> Module:
    """Reads what `Module.save` or `axlec --emit=module` wrote. It needs no compiler."""
    try:
        if not (file := Path(path).read_bytes()):
            raise Error("it is empty")
        return Module(Program(None, _compiler.Compiled(file, [])))
    except (OSError, Error) as cause:
        why = cause.strerror if isinstance(cause, OSError) else str(cause).rpartition("module: ")[2]
        raise Error(f"cannot load {path}: {why}", ErrorCode.LOAD) from None
