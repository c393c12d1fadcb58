"""The results as Markdown tables, padded so that they read well in a terminal too."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from . import verdicts
from .results import AXLE, Results, Row
from .verdicts import MIB, Verdict

NO_FIGURE = "-"


@dataclass
class Table:
    header: list[str]
    body: list[list[str]]
    # Later columns are set to the right.
    text_columns: int = 1

    def without(self, is_dropped: Callable[[Sequence[str]], bool]) -> Table:
        """Each column comes with its title first."""
        kept = (each for each in zip(self.header, *self.body, strict=True) if not is_dropped(each))
        header, *body = map(list, zip(*kept, strict=True))
        return Table(header, body, self.text_columns)

    def without_bars(self) -> Table:
        """They are the project's own targets, and tell a reader of the manual nothing."""
        plain = [[cell.strip("*") for cell in line] for line in self.body]
        return Table(self.header, plain, self.text_columns).without(lambda each: each[0] == "Bar")

    def __str__(self) -> str:
        if not self.body:
            return ""
        lines = [[cell.replace("|", "\\|") for cell in line] for line in [self.header, *self.body]]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        rule = [
            "-" * (w - 1) + ("-" if k < self.text_columns else ":") for k, w in enumerate(widths)
        ]

        def padded(cells: list[str]) -> str:
            fitted = (
                cell.ljust(widths[k]) if k < self.text_columns else cell.rjust(widths[k])
                for k, cell in enumerate(cells)
            )
            return f"| {' | '.join(fitted)} |"

        return "\n".join(map(padded, [lines[0], rule, *lines[1:]]))


def microseconds(time: float) -> str:
    return f"{time:.1f}" if time < 100 else f"{time:.0f}"


def percent(share: Verdict) -> str:
    """Rounded down, so that no miss looks like its bar."""
    return f"{math.floor(share.value)}%"


def mebibytes(size: float) -> str:
    return f"{size / MIB:.1f}"


def marked(text: str, verdict: Verdict | None) -> str:
    return f"**{text}**" if verdict and not verdict.met else text


def absence(row: Row, contender: str = AXLE) -> str:
    return "FAILED" if contender in row.results and row.results[contender].failed else NO_FIGURE


def time_of(row: Row, who: str) -> str:
    time = row.figure(who, "us")
    return microseconds(time) if time else absence(row, who)


def peers_of(rows: list[Row]) -> list[str]:
    ran = (who for row in rows for who, each in row.results.items() if not each.skipped)
    return sorted(set(ran) - {AXLE}, key=lambda who: (who == "memcpy", who))


def against_peers(results: Results, *groups: str, title: str = "Microseconds") -> Table:
    rows = [row for row in results.group(*groups) if row.was_attempted()]
    peers = peers_of(rows)

    def line(row: Row) -> list[str]:
        run = results.runs[row.run]
        time, limit = verdicts.workload_time(row, run), verdicts.limit(row, run)
        ratio, memory = verdicts.speedup(row), verdicts.workload_memory(row)
        return [
            row.name.rpartition("/")[2],
            marked(time_of(row, AXLE), time),
            microseconds(time.bar) if time else NO_FIGURE,
            *(time_of(row, who) for who in peers),
            microseconds(limit) if limit else NO_FIGURE,
            f"{ratio:.2f}" if ratio else NO_FIGURE,
            marked(mebibytes(memory.value), memory if row.group != "sorting" else None)
            if memory
            else NO_FIGURE,
        ]

    header = [title, AXLE, "Bar", *peers, "Limit", "Fastest peer / Axle", "Extra MiB"]
    table = Table(header, [line(row) for row in rows])
    return table.without(lambda column: set(column[1:]) == {NO_FIGURE})


def by_threads(results: Results) -> Table:
    rows = {
        row.name: times for row in results.group("threads") if (times := row.results[AXLE].figures)
    }
    counts = sorted({count for times in rows.values() for count in times} - {"1"}, key=int)
    body = [
        [
            name.removeprefix("threads/"),
            microseconds(times["1"]),
            *(f"{times['1'] / times[n]:.1f}" if n in times else NO_FIGURE for n in counts),
        ]
        for name, times in rows.items()
    ]
    return Table(["Speed-up by threads", "Microseconds on 1", *counts], body)


def cliff_grid(results: Results, *groups: str) -> tuple[list[str], dict[str, dict[str, Row]]]:
    """The cases, and each operation's row for each. A row is named operation/case."""
    grid: dict[str, dict[str, Row]] = {}
    for row in results.group(*groups):
        if row.was_attempted():
            operation, case = row.name.split("/")
            grid.setdefault(operation, {})[case] = row
    return list(dict.fromkeys(case for cases in grid.values() for case in cases)), grid


def case_label(case: str) -> str:
    """Large powers of two are shorter as powers."""
    number = int(case) if case.isdigit() else 0
    return f"2^{number.bit_length() - 1}" if number > 9999 and not number & (number - 1) else case


def bars_of(rows: dict[str, Row]) -> str:
    return ", ".join(dict.fromkeys(f"{row.bar:g}%" for row in rows.values()))


def cliffs(results: Results, title: str, *groups: str) -> Table:
    def cell(row: Row | None) -> str:
        if not row:
            return NO_FIGURE
        share = verdicts.share_of_copy(row, results.runs[row.run])
        return marked(percent(share), share) if share else absence(row)

    cases, grid = cliff_grid(results, *groups)
    body = [
        [operation, *(cell(rows.get(case)) for case in cases), bars_of(rows)]
        for operation, rows in grid.items()
    ]
    return Table([title, *map(case_label, cases), "Bar"], body)


def python_line(row: Row) -> list[str]:
    ours = row.results[AXLE].figures
    if peer := row.figure("CuPy", "us"):
        _, kind, library = row.name.split("-")
        what = f"A call from Python that {kind} an array, against CuPy's `ElementwiseKernel`"
        outcome = marked(f"{ours['us']:.2f} us", verdicts.Verdict(ours["us"], peer))
        return [
            what,
            f"100 elements of {'CuPy' if library == 'cupy' else 'PyTorch'}; CuPy {peer:.2f} us",
            outcome,
            f"{peer:.2f} us",
        ]
    assert row.bar
    verdict = verdicts.Verdict(ours["seconds"], row.bar)
    source = "From the cache" if row.name == "python-cached" else "The first time"
    return [
        "One kernel from Python, to its first result",
        source,
        marked(f"{verdict.value:.3g} s", verdict),
        f"{row.bar:g} s",
    ]


def cost_lines(row: Row) -> list[list[str]]:
    ours = row.results[AXLE].figures
    if not ours:
        return [[row.name, absence(row), NO_FIGURE, NO_FIGURE]]
    if row.name.startswith("python-"):
        return [python_line(row)]
    if row.name.startswith("transfer-") and row.bar:
        way = "from pageable memory" if row.name == "transfer-up" else "back to pageable memory"
        share = verdicts.Verdict(ours["us"] / ours["bare_us"], row.bar)
        times = f"{ours['us'] / 1000:.0f} against {ours['bare_us'] / 1000:.0f} ms"
        outcome = marked(f"{share.value:.2f} of its time", share)
        return [[f"1 GiB {way}, against the driver's copy", times, outcome, f"{row.bar:g}"]]
    if overhead := verdicts.launch_overhead(row):
        what = "Host time of a launch, above a bare `cuLaunchKernel`"
        times = f"{ours['us']:.2f} against {ours['bare_us']:.2f} us"
        return [[what, times, marked(f"{overhead.value:.2f} us", overhead), f"{row.bar:g} us"]]
    if (time := verdicts.time_at_most(row)) and row.name == "cpu/launch":
        outcome = marked(f"{time.value:.2f} us", time)
        return [["A whole launch on the CPU", "100 elements", outcome, f"{row.bar:g} us"]]
    if time:
        _, kind, side = row.name.split("-")
        until = "for a given count" if kind == "counted" else "until its change is small"
        what = "A Jacobi step in a kernel's loop, " + until
        return [[what, f"{side} x {side}", marked(f"{time.value:.2f} us", time), f"{row.bar:g} us"]]
    growth, memory = verdicts.compile_growth(row), verdicts.compile_memory(row)
    if growth and memory:
        return [
            [
                "Compiling 1000 operations, against 100",
                f"{ours['seconds']:.2f} against {ours['small_seconds']:.2f} s",
                marked(f"{growth.value:.1f} times as long", growth),
                f"{growth.bar:g} times",
            ],
            [
                "Peak memory in compiling 1000 operations",
                NO_FIGURE,
                marked(f"{memory.value / MIB:.0f} MiB", memory),
                f"{memory.bar / MIB:.0f} MiB",
            ],
        ]
    what = {
        "compile-reduction": "Compiling one reduction to PTX, against `nvcc -c` on Thrust",
        "compile-vectors": "Compiling the vector workloads, against `nvcc -c` on CUB",
    }[row.name]
    times, outcome = f"{ours['seconds']:.2f} s", absence(row, "nvcc")
    if ratio := verdicts.compile_speedup(row):
        times = f"{ours['seconds']:.2f} against {row.figure('nvcc', 'seconds'):.1f} s"
        outcome = marked(f"{ratio.value:.1f} times as fast", ratio)
    return [[what, times, outcome, f"{row.bar:g} times"]]


def costs(results: Results) -> Table:
    attempted = [row for row in results.group("costs") if row.was_attempted()]
    body = [line for row in attempted for line in cost_lines(row)]
    if tightest := verdicts.tightest_memory(results):
        use, row = tightest
        what = "Device memory beyond the arguments, at worst among the building blocks"
        outcome = marked(f"{mebibytes(use.value)} MiB", use)
        body.append([what, row.name, outcome, f"{use.bar / MIB:.0f} MiB"])
    return Table(["Cost", "Measured", "Axle", "Bar"], body, text_columns=2)


def names_of(rows: list[Row], results: Results) -> str:
    """A long group is counted, not listed."""
    names: dict[str, None] = {}
    for row in rows:
        group = results.group(row.group)
        count = sum(each in rows for each in group)
        share = f"{count}" if count == len(group) else f"{count} of {len(group)}"
        is_counted = count > 4 and count + 1 >= len(group)
        names[f"{share} {row.group}" if is_counted else row.name] = None
    return ", ".join(names)


def gaps(results: Results) -> Table:
    """What was skipped or failed, and why."""
    reasons: dict[tuple[str, str], list[Row]] = {}
    for row in results.rows:
        for who, result in row.results.items():
            if (result.skipped or result.failed) and (who == AXLE or row.was_attempted()):
                reason = result.skipped or f"FAILED: {result.failed}"
                reasons.setdefault((who, reason), []).append(row)
    body = [[who, names_of(rows, results), reason] for (who, reason), rows in reasons.items()]
    return Table(["No figure for", "In", "Why"], body, text_columns=3)


def runs(results: Results) -> Table:
    body = []
    for number, run in enumerate(results.runs):
        if rows := [row for row in results.rows if row.run == number and row.was_attempted()]:
            machine = "; ".join(filter(None, [run.gpu, run.cpu]))
            software = ", ".join(f"{tool} {version}" for tool, version in run.software.items())
            body.append([names_of(rows, results), machine, software, run.date, f"`{run.command}`"])
    return Table(["Rows", "Machine", "Software", "Date", "Command"], body, text_columns=5)


def summary(results: Results) -> Table:
    body = []
    for group, title in verdicts.COMPARED_GROUPS.items():
        rows = [row for row in results.group(group) if row.was_attempted()]
        ratios = sorted((ratio, row.name) for row in rows if (ratio := verdicts.speedup(row)))
        if not ratios:
            continue
        speeds = [ratio for ratio, _ in ratios]
        shares = [
            limit / time
            for row in rows
            if (time := row.figure(AXLE, "us"))
            and (limit := verdicts.limit(row, results.runs[row.run]))
        ]
        body.append(
            [
                f"{title}: {len(rows)}",
                ", ".join(who for who in peers_of(rows) if who != "memcpy"),
                f"{statistics.geometric_mean(speeds):.2f}",
                f"{statistics.median(speeds):.2f}",
                str(sum(speed < 0.95 for speed in speeds)),
                f"{speeds[0]:.2f} ({ratios[0][1].rpartition('/')[2]})",
                f"{statistics.median(shares):.0%}" if shares else NO_FIGURE,
            ]
        )
    header = [
        "Programs",
        "Peers",
        "Geometric mean",
        "Median",
        "Under 0.95",
        "Worst",
        "Median share of the limit",
    ]
    return Table(header, body, text_columns=2)


def bars_met(results: Results) -> str:
    def tally(judged: list[Verdict | None]) -> str:
        return f"{sum(bool(each and each.met) for each in judged)} of {len(judged)}"

    sentences = []
    timed = [row for row in results.group(*verdicts.COMPARED_GROUPS) if row.bar]
    if rows := [row for row in timed if row.was_attempted()]:
        times = [verdicts.workload_time(row, results.runs[row.run]) for row in rows]
        if any(times):
            sentences.append(f"Axle meets the bar in {tally(times)} workloads.")
    if rows := [row for row in results.group(*verdicts.CLIFF_GROUPS) if row.was_attempted()]:
        shares = [verdicts.share_of_copy(row, results.runs[row.run]) for row in rows]
        sentences.append(f"{tally(shares)} slices, element types and shapes meet their bars.")
    return "\n".join(sentences)


SECTIONS: dict[str, Callable[[Results], Table]] = {
    "runs": runs,
    "npbench": lambda results: against_peers(results, "npbench"),
    "programs": lambda results: against_peers(results, "programs"),
    "unseen": lambda results: against_peers(results, "unseen"),
    "products": lambda results: against_peers(results, "products"),
    "workloads": lambda results: against_peers(results, "baseline", "workloads"),
    "sorting": lambda results: against_peers(results, "sorting"),
    "cliffs": lambda results: cliffs(results, "Share of a copy", "slices", "elements"),
    "shapes": lambda results: cliffs(results, "Share of a copy, by columns", "shapes"),
    "cpu": lambda results: against_peers(results, "cpu", title="Microseconds on the CPU"),
    "cpu-vectors": lambda results: against_peers(
        results, "cpu-vectors", title="Microseconds on the CPU"
    ),
    "threads": by_threads,
    "costs": costs,
    "gaps": gaps,
    "summary": summary,
}


def everything(results: Results) -> str:
    parts = [*(str(section(results)) for section in SECTIONS.values()), bars_met(results)]
    text = "\n\n".join(filter(None, parts))
    return f"{text}\nFigures in **bold** miss their bars." if "**" in text else text


def fill_in(page: str, results: Results) -> str:
    """Replaces what stands between each `<!-- bench:SECTION -->` and the next `<!-- /bench -->`."""

    def filled(found: re.Match[str]) -> str:
        if found[1] not in SECTIONS:
            raise ValueError(f"there is no section {found[1]}, only {', '.join(SECTIONS)}")
        shown = SECTIONS[found[1]](results).without_bars()
        return f"<!-- bench:{found[1]} -->\n\n{shown}\n\n<!-- /bench -->"

    marks = r"<!-- bench:(\S+) -->(?:(?!<!-- bench:).)*?<!-- /bench -->"
    text, count = re.subn(marks, filled, page, flags=re.DOTALL)
    if count == 0 or count != page.count("<!-- bench:"):
        raise ValueError("the page needs pairs of <!-- bench:SECTION --> and <!-- /bench -->")
    return text
