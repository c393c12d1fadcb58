"""Fails if a registered diagnostic has no hint, or if no test expects it."""

import pathlib
import re
import sys

STRING = r'"(?:[^"\\]|\\.)*"'
ENTRY = re.compile(
    rf"^AXLE_\w+\((\w+),(?: {STRING},)?\s*((?:{STRING}\s*)+),\s*((?:{STRING}\s*)+)\)", re.M
)
EXPECTED = re.compile(r"expected-(?:error|warning)[^{\n]*\{\{(.*)\}\}|CHECK[\w-]*:.*error: (.*)")

# No input is meant to reach these.
COMPILER_BUGS = {"CompilerBug", "Internal"}
# A test must quote so many characters in a row of a message's fixed text, or all of a shorter part.
QUOTED = 16


def text_of(literals: str) -> str:
    return "".join(part[1:-1] for part in re.findall(STRING, literals)).replace('\\"', '"')


def quotations(message: str) -> set[str]:
    parts = re.split(r"%\d", message)
    length = min(QUOTED, max(map(len, parts)))
    return {part[i : i + length] for part in parts for i in range(len(part) - length + 1)}


def is_tested(message: str, others: list[str], expected: list[str]) -> bool:
    """Words that other messages share count only in an expectation that none of those holds."""
    quotes = quotations(message)
    if own := [quote for quote in quotes if not any(quote in other for other in others)]:
        return any(quote in text for quote in own for text in expected)
    unclaimed = [text for text in expected if not any(text in other for other in others)]
    return any(quote in text for quote in quotes for text in unclaimed)


def main(root: pathlib.Path) -> int:
    entries = []
    problems = []
    for path in sorted([*root.glob("lib/*/Diagnostics.def"), *root.glob("lib/*/Warnings.def")]):
        source = path.read_text(encoding="utf-8")
        found = ENTRY.findall(source)
        if len(found) != len(re.findall(r"^AXLE_", source, re.M)):
            problems.append(f"{path}: an entry lacks its message or its hint")
        entries += [(name, text_of(message), text_of(hint)) for name, message, hint in found]

    expected = [
        verify or check
        for path in root.glob("test/**/*")
        if path.suffix in {".cpp", ".test"}
        for verify, check in EXPECTED.findall(path.read_text(encoding="utf-8"))
    ]
    for name, message, hint in entries:
        if not hint.strip():
            problems.append(f"{name} has no hint")
        others = [text for other, text, _ in entries if other != name]
        if name not in COMPILER_BUGS and not is_tested(message, others, expected):
            problems.append(f"{name} has no test: {message}")

    print("\n".join(problems) or f"{len(entries)} diagnostics are covered")
    return 1 if problems or not entries else 0


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])))
