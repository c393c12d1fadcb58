"""What the benchmark stores: rows, each with the run that measured it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

AXLE = "Axle"
FORMAT = 1


@dataclass
class Result:
    """One contender's figures in one row, or why there are none."""

    figures: dict[str, float] = field(default_factory=dict)
    skipped: str | None = None
    failed: str | None = None

    @staticmethod
    def not_reached() -> Result:
        return Result(skipped="the run was cut short")


@dataclass
class Row:
    name: str
    group: str
    bar: float | None = None
    bar_over_peer: float | None = None
    results: dict[str, Result] = field(default_factory=dict)
    run: int = 0

    def figure(self, contender: str, key: str) -> float | None:
        return self.results.get(contender, Result()).figures.get(key)

    def was_attempted(self) -> bool:
        result = self.results[AXLE]
        return bool(result.figures or result.failed)


@dataclass
class Run:
    """One use of the command on one machine."""

    command: str
    date: str
    cpu: str
    gpu: str | None = None
    # From tool to version.
    software: dict[str, str] = field(default_factory=dict)
    # Bytes read and written in a microsecond by this run's device-to-device copy.
    copy_rate: float | None = None
    # Of the minute before the run.
    load_average: float = 0


@dataclass
class Results:
    runs: list[Run]
    rows: list[Row]

    def group(self, *names: str) -> list[Row]:
        return [row for row in self.rows if row.group in names]

    def save(self, path: Path) -> None:
        def without_blanks(items: list[tuple[str, Any]]) -> dict[str, Any]:
            return {key: value for key, value in items if value not in (None, {})}

        def lines(items: list[Any]) -> str:
            return ",\n".join(json.dumps(asdict(x, dict_factory=without_blanks)) for x in items)

        # A line for each row keeps the differences between two versions short.
        runs, rows = lines(self.runs), lines(self.rows)
        path.write_text(f'{{"format": {FORMAT}, "runs": [\n{runs}\n], "rows": [\n{rows}\n]}}\n')

    @staticmethod
    def load(path: Path) -> Results:
        try:
            stored = json.loads(path.read_text())
            if stored["format"] != FORMAT:
                raise ValueError(f"its format is {stored['format']}, not {FORMAT}")
            for row in stored["rows"]:
                row["results"] = {who: Result(**each) for who, each in row["results"].items()}
            return Results([Run(**x) for x in stored["runs"]], [Row(**x) for x in stored["rows"]])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} does not hold results: {error}") from error


def merge(parts: list[Results]) -> Results:
    """A later row replaces an earlier one, unless it was skipped. Rows stay whole, so Axle is
    only ever set against peers from the same run."""
    runs: list[Run] = []
    chosen: dict[str, Row] = {}
    for part in parts:
        for row in part.rows:
            if row.was_attempted() or row.name not in chosen:
                chosen[row.name] = Row(**{**vars(row), "run": len(runs) + row.run})
        runs += part.runs
    used = sorted({row.run for row in chosen.values()})
    for row in chosen.values():
        row.run = used.index(row.run)
    return Results([runs[number] for number in used], list(chosen.values()))
