"""Finds the listings of a Markdown page, with the markers that README.md here describes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# Each kind of marker, with a pattern for the words that may follow it.
KINDS = {
    "program": r"(\S+\.cpp)?",
    "file": r"\S+",
    "declarations": r"(\S+\.cpp)?",
    "statements": r"(gpu)?",
    "output": r"(gpu)?",
    "commands": r"",
    "skip": r".+",
}
MARKER = re.compile(r"<!-- test: (\S+) *(.*?) *(-->)?")
MUST_BE_MARKED = {"cpp", "c++", "cuda", "console"}
AXLEC_OUTPUT = re.compile(r"^stage \d+:|: (remark|error): ")

Line = tuple[int, str]  # its number on the page, and its text


class PageError(Exception):
    """Something on a page is wrong."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Listing:
    line: int
    kind: str
    argument: str = ""
    shown: list[Line] = field(default_factory=list)
    before: list[Line] = field(default_factory=list)  # hidden in the marker
    after: list[Line] = field(default_factory=list)

    @property
    def lines(self) -> list[Line]:
        return self.before + self.shown + self.after


def take_until(lines: list[Line], end: str, opened_at: int) -> list[Line]:
    """Removes the lines up to and including `end`, and returns those before it."""
    taken: list[Line] = []
    while lines:
        line = lines.pop(0)
        if line[1].strip() == end:
            return taken
        taken.append(line)
    raise PageError(opened_at, f"this is never closed by {end}")


def take_table(lines: list[Line]) -> list[Line]:
    """Removes a table, and returns each piece of code in its last column as a statement."""
    rows = []
    while lines and lines[0][1].startswith("|"):
        rows.append(lines.pop(0))
    return [
        (number, "{ " + code.replace("\\|", "|") + "; }")
        for number, row in rows[2:]
        for code in re.findall(r"`(.+?)`", re.split(r"(?<!\\)\|", row)[-2])
    ]


def take_marked(lines: list[Line]) -> Listing:
    number, text = lines.pop(0)
    marker = MARKER.fullmatch(text.strip())
    if not marker or marker[1] not in KINDS or not re.fullmatch(KINDS[marker[1]], marker[2]):
        raise PageError(number, "this marker is not one of those in test/Docs/README.md")
    listing = Listing(number, marker[1], marker[2])

    if not marker[3]:
        hidden = take_until(lines, "-->", number)
        if all(text.strip() != "..." for _, text in hidden):
            listing.before = hidden
            return listing
        listing.before, listing.after = take_until(hidden, "...", number), hidden

    while lines and not lines[0][1].strip():
        lines.pop(0)
    if lines and lines[0][1].lstrip().startswith("```"):
        listing.shown = take_until(lines, "```", lines.pop(0)[0])
    else:
        listing.shown = take_table(lines)
    if not listing.shown:
        raise PageError(number, "no code follows this marker")
    return listing


def read_listings(page: Path) -> Iterator[Listing]:
    lines = list(enumerate(page.read_text(encoding="utf-8").splitlines(), start=1))
    while lines:
        if re.match(r"\s*<!--\s*test", lines[0][1]):
            yield take_marked(lines)
            continue
        number, text = lines.pop(0)
        if not text.lstrip().startswith("```"):
            continue
        language, body = text.strip(" `"), take_until(lines, "```", number)
        if language == "cpp" and any(code.startswith("int main(") for _, code in body):
            yield Listing(number, "program", shown=body)
        elif language in MUST_BE_MARKED or any(AXLEC_OUTPUT.search(code) for _, code in body):
            raise PageError(number, "nothing checks this block; see test/Docs/README.md")
