"""Sets measured figures against their bars."""

from __future__ import annotations

from dataclasses import dataclass

from .results import AXLE, Results, Row, Run

# The card that the workloads' bars are for.
BARS_CARD = "H100 80GB HBM3"
CLIFF_GROUPS = ("slices", "elements", "shapes")
COMPARED_GROUPS = {
    "npbench": "NPBench",
    "programs": "Ordinary programs",
    "unseen": "Programs not tuned for",
    "products": "Matrix products",
    "workloads": "Building blocks",
    "sorting": "Sorts and selections",
}
# What that card does in a microsecond: a copy's bytes, and multiply-adds on all its lanes.
BYTES_PER_US, OPERATIONS_PER_US = 3.05e6, 132 * 128 * 1.75e3
MIB = 1 << 20
COMPILER_MEMORY_BAR = 1024 * MIB


@dataclass
class Verdict:
    value: float
    bar: float
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.value >= self.bar if self.at_least else self.value <= self.bar


def fastest_peer(row: Row) -> tuple[float, str] | None:
    timed = [(row.figure(who, "us"), who) for who in row.results if who != AXLE]
    return min(((time, who) for time, who in timed if time), default=None)


def speedup(row: Row) -> float | None:
    """How many times as fast as the fastest peer Axle is."""
    time, peer = row.figure(AXLE, "us"), fastest_peer(row)
    return peer[0] / time if time and peer else None


def limit(row: Row, run: Run) -> float | None:
    """The microseconds that the row's least traffic takes, or else its least arithmetic."""
    moved = row.figure(AXLE, "bytes_moved")
    if not moved or row.group.startswith("cpu") or BARS_CARD not in (run.gpu or ""):
        return None
    return max(
        moved / BYTES_PER_US, (row.figure(AXLE, "least_operations") or 0) / OPERATIONS_PER_US
    )


def workload_time(row: Row, run: Run) -> Verdict | None:
    """On another card, the bar keeps its ratio to the fastest peer."""
    time, peer = row.figure(AXLE, "us"), fastest_peer(row)
    if time and row.bar and BARS_CARD in (run.gpu or ""):
        return Verdict(time, row.bar)
    if time and row.bar_over_peer and peer:
        return Verdict(time, row.bar_over_peer * peer[0])
    return None


def workload_memory(row: Row) -> Verdict | None:
    extra, inputs = row.figure(AXLE, "extra_bytes"), row.figure(AXLE, "input_bytes")
    if extra is None or inputs is None:
        return None
    return Verdict(extra, max(inputs / 100, 32 * MIB))


def share_of_copy(row: Row, run: Run) -> Verdict | None:
    """In percent of the copy's bandwidth."""
    time, moved = row.figure(AXLE, "us"), row.figure(AXLE, "bytes_moved")
    if not (time and moved and run.copy_rate and row.bar):
        return None
    return Verdict(100 * moved / time / run.copy_rate, row.bar, at_least=True)


def launch_overhead(row: Row) -> Verdict | None:
    time, bare = row.figure(AXLE, "us"), row.figure(AXLE, "bare_us")
    return Verdict(time - bare, row.bar) if time and bare and row.bar else None


def time_at_most(row: Row) -> Verdict | None:
    time = row.figure(AXLE, "us")
    return Verdict(time, row.bar) if time and row.bar else None


def compile_speedup(row: Row) -> Verdict | None:
    ours, theirs = row.figure(AXLE, "seconds"), row.figure("nvcc", "seconds")
    return Verdict(theirs / ours, row.bar, at_least=True) if ours and theirs and row.bar else None


def compile_growth(row: Row) -> Verdict | None:
    large, small = row.figure(AXLE, "seconds"), row.figure(AXLE, "small_seconds")
    return Verdict(large / small, row.bar) if large and small and row.bar else None


def compile_memory(row: Row) -> Verdict | None:
    peak = row.figure(AXLE, "peak_bytes")
    return Verdict(peak, COMPILER_MEMORY_BAR) if peak else None


def tightest_memory(results: Results) -> tuple[Verdict, Row] | None:
    """The workload whose memory beyond the arguments is nearest its bar, or furthest over it."""
    judged = [(use, row) for row in results.group("workloads") if (use := workload_memory(row))]
    return max(judged, key=lambda each: each[0].value / each[0].bar, default=None)
