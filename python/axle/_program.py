"""What a module and its kernels share: the source, and the code that has been made of it."""

from __future__ import annotations

import hashlib
import os
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from axle import _compiler, _native
from axle._errors import Error
from axle._source import Source
from axle._types import Given, Signature

MOST_RESTORED = 32


class Part:
    """A module file: that of the source as it stands, or that of one request."""

    def __init__(self, file: bytes, request: str) -> None:
        self.file, self.request = file, request
        self.digest = hashlib.sha256(file).hexdigest()[:16]
        self.code = _native.Code(file)
        self.signatures = self.code.signatures()


class Instance(_native.Launcher):
    """A compiled kernel, for arguments of given types."""

    def __init__(self, part: Part, index: int, arguments: Sequence[Given]) -> None:
        self.part, self.index, self.signature = part, index, part.signatures[index]
        self.packers = [
            None if given.is_array else parameter.type.packer(given.type)
            for parameter, given in zip(self.signature.parameters, arguments, strict=True)
        ]
        types = [each.type for each in self.signature.results]
        super().__init__(part.code, index, self.packers, [each.unpack for each in types], types)


class Program:
    def __init__(self, source: Source | None, compiled: _compiler.Compiled) -> None:
        self.source, self.compiled = source, compiled
        self.parts = {"": Part(compiled.file, "")} if compiled.file else {}
        # The same for equal sources, and on every machine.
        self.digest = hashlib.sha256(repr(source).encode() + compiled.file).hexdigest()[:16]
        self.kernels: weakref.WeakValueDictionary[Any, Any] = weakref.WeakValueDictionary()

    @property
    def signatures(self) -> list[Signature]:
        return self.parts[""].signatures if "" in self.parts else []

    def instantiate(self, request: str, what: str) -> Part:
        assert self.source
        if request not in self.parts:
            file = _compiler.build(self.source, [request], what, only_requested=True).file
            if not file:
                raise Error(f"{what} is no kernel for these arguments")
            self.parts.setdefault(request, Part(file, request))
        return self.parts[request]

    def plan(self, instance: Instance) -> str:
        if not self.source:
            raise Error("a plan needs the source, and this module was loaded; use describe")
        requests = [instance.part.request] if instance.part.request else []
        return _compiler.plans(self.source, requests, instance.signature.name)[instance.index]

    def save(self, path: Path) -> None:
        file, requests = self.compiled.file, [each for each in self.parts if each]
        if self.source and requests:
            file = _compiler.build(self.source, requests, str(path), only_requested=False).file
        if not file:
            raise Error("there is no kernel to save; call each instance of a template first")
        partial = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
        try:
            partial.write_bytes(file)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def __reduce__(self) -> tuple[Any, ...]:
        instances = {request: part.file for request, part in list(self.parts.items()) if request}
        return restore, (self.digest, self.source, self.compiled, instances)


# A worker gets the same kernels with each task, and loads them once.
restored: dict[str, Program] = {}


def restore(
    digest: str, source: Source | None, compiled: _compiler.Compiled, instances: dict[str, bytes]
) -> Program:
    known = restored.pop(digest, None)
    program = restored[digest] = known or Program(source, compiled)
    for old in list(restored)[:-MOST_RESTORED]:
        restored.pop(old, None)
    for request, file in instances.items():
        if request not in program.parts or program.parts[request].file != file:
            program.parts[request] = Part(file, request)
            program.kernels.clear()
    return program
