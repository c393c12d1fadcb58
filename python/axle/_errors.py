"""What the package raises."""

import enum
import os
import re
from typing import Any


class ErrorCode(str, enum.Enum):
    """What kind of thing went wrong. Each equals its name in lower case."""

    SHAPE = "shape"
    INDEX = "index"
    OVERLAP = "overlap"
    EMPTY = "empty"
    OUT_OF_MEMORY = "out_of_memory"
    OUT_OF_RESOURCES = "out_of_resources"
    NO_DEVICE = "no_device"
    LOAD = "load"
    ARGUMENT = "argument"
    DRIVER = "driver"
    COMPILE = "compile"


class Error(Exception):
    """A kernel could not be compiled, loaded or run."""

    __module__ = "axle"

    def __init__(self, message: str, code: ErrorCode = ErrorCode.ARGUMENT) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, vars(self)


class CompileError(Error):
    """The compiler's messages. `filename` and `lineno` are those of the first error, if any."""

    __module__ = "axle"

    def __init__(self, message: str) -> None:
        super().__init__(message, ErrorCode.COMPILE)
        first = re.search(r"^(.+?):(\d+):\d+: (?:fatal )?error: ", message, re.MULTILINE)
        self.filename = first[1] if first else None
        self.lineno = int(first[2]) if first else None


class CompileWarning(UserWarning):
    """The compiler's warnings and remarks, or a cache that cannot be written."""

    __module__ = "axle"


def failure(status: int, message: bytes) -> Error:
    """For a status of the C interface."""
    return Error(os.fsdecode(message), list(ErrorCode)[status - 1])
