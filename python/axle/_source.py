"""C++ text, and the place that its messages should name."""

from __future__ import annotations

import linecache
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from axle._errors import CompileError

PRELUDE = "#include <axle/all.h>\nnamespace ax = axle;\n"


@dataclass(frozen=True)
class Source:
    text: str
    file: str
    line: int
    flags: tuple[str, ...]
    # Where relative paths start. Empty if there can be none, so that any folder hits the cache.
    folder: str

    @staticmethod
    def of(source: str | os.PathLike[str], flags: Sequence[str], caller: FrameType) -> Source:
        if isinstance(source, str):
            text, (file, line) = source, locate(source, caller)
        else:
            file, line = os.path.abspath(source), 1
            try:
                text = Path(file).read_text("utf-8-sig", "surrogateescape")
            except OSError as cause:
                raise CompileError(f"cannot read {file}: {cause.strerror}") from None
        return Source(
            text, file, line, tuple(flags), os.getcwd() if flags or "include" in text else ""
        )

    def whole(self, requests: Sequence[str]) -> bytes:
        """With the instances of templates that are wanted, each an expression."""
        complex_numbers = any("complex" in each for each in [self.text, *requests])
        name = "".join(f"\\{byte:03o}" for byte in os.fsencode(self.file))
        lines = [PRELUDE + "#include <axle/complex.h>" * complex_numbers]
        lines += [f'#line {self.line} "{name}"', self.text, "", '#line 1 "<call from Python>"']
        lines += [
            f'using axle_request{number} [[clang::annotate("axle.request")]] = decltype({each});'
            for number, each in enumerate(requests)
        ]
        return "\n".join([*lines, ""]).encode("utf-8", "surrogateescape")


def locate(text: str, caller: FrameType) -> tuple[str, int]:
    """The caller's line at which the text starts. Indentation and a few lines may differ."""
    file = caller.f_code.co_filename
    written = linecache.getlines(file, caller.f_globals)
    wanted = [
        (at, line.strip()) for at, line in enumerate(text.split("\n")) if re.search(r"\w", line)
    ]

    def agreement(start: int) -> tuple[int, bool, int]:
        near = written[start : start + wanted[-1][0] + 1]
        count = sum(at < len(near) and plain(line) in plain(near[at]) for at, line in wanted)
        end = start + len(near)
        return count, start < caller.f_lineno + 1, -abs(end - caller.f_lineno)

    starts = {
        number - at
        for at, line in wanted[:8]
        for number, each in enumerate(written)
        if plain(line) in plain(each) and number >= at
    }
    best = max(starts, key=agreement, default=None)
    if best is None or 2 * agreement(best)[0] < len(wanted):
        return "<source>", 1
    return file, best + 1


def plain(line: str) -> str:
    """An f-string doubles its braces."""
    return line.replace("{", "").replace("}", "")
