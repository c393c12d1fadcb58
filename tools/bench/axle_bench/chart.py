"""Draws the results as SVG: the programs against their peers, and the rest against a copy."""

from __future__ import annotations

import math
from html import escape

from . import verdicts
from .results import AXLE, Results, Row
from .tables import absence, case_label, cliff_grid, microseconds, percent

WIDTH, MARGIN, LINE = 900, 20, 18
# The plot of ratios spans these x, between the names and the times.
PLOT_LEFT, PLOT_RIGHT = 205, 560
# The chart brings its own background, so it is legible even where the page's theme is not the
# reader's. Blue and orange stay apart with any colour blindness.
STYLE = """
text { font: 13px Helvetica, Arial, sans-serif; fill: #1f2328 }
.page { fill: #ffffff } .title { font-size: 15px; font-weight: bold } 
.note { fill: #59636e } .grid { stroke: #d8dee4 } .even { stroke: #59636e }
.win { fill: #2f7ed8 } .loss { fill: #e0670f }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .note { fill: #9ea7b3 }
  .grid { stroke: #30363d } .even { stroke: #9ea7b3 }
}
"""


class Canvas:
    """Draws from the top down. `y` is the middle of the current line."""

    def __init__(self) -> None:
        self.shapes: list[str] = []
        self.y: float = MARGIN

    def text(self, x: float, words: str, anchor: str = "start", style: str = "") -> None:
        place = f'x="{x:.1f}" y="{self.y + 4.5:.1f}" text-anchor="{anchor}"'
        self.shapes.append(f'<text {place} class="{style}">{escape(words)}</text>')

    def box(self, x: float, width: float, style: str, height: int = 14, opacity: float = 1) -> None:
        place = f'x="{x:.1f}" y="{self.y - height / 2:.1f}" width="{width:.1f}" height="{height}"'
        self.shapes.append(f'<rect {place} class="{style}" fill-opacity="{opacity:g}"/>')

    def rule(self, x: float, lines: int, style: str) -> None:
        """From below the current line, past so many more."""
        top = self.y + LINE / 2
        self.shapes.append(f'<path d="M{x:.1f} {top:.1f}v{lines * LINE}" class="{style}"/>')

    def heading(self, title: str, note: str) -> None:
        self.y += 8
        self.text(MARGIN, title, style="title")
        self.y += 20
        self.text(MARGIN, note, style="note")
        self.y += 28

    def svg(self) -> str:
        size = f'width="{WIDTH}" height="{self.y:.0f}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {self.y:.0f}" '
            f'role="img">\n<title>Axle against its peers</title>\n<style>{STYLE}</style>\n'
            f'<rect {size} rx="6" class="page"/>\n' + "\n".join(self.shapes) + "\n</svg>\n"
        )


def cards_of(rows: list[Row], results: Results) -> str:
    return ", ".join(dict.fromkeys(results.runs[row.run].gpu or "" for row in rows))


def draw_group(canvas: Canvas, results: Results, group: str) -> None:
    rows = [row for row in results.group(group) if row.was_attempted()]
    if not rows:
        return
    rows.sort(key=lambda row: -(verdicts.speedup(row) or 0))
    # On a logarithmic scale, half the speed is as long a bar as twice the speed.
    powers = [math.log2(ratio) for row in rows if (ratio := verdicts.speedup(row))]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))

    def x_of(power: float) -> float:
        return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * (power - low) / (high - low)

    canvas.heading(
        f"{verdicts.COMPARED_GROUPS[group]}: Axle's speed over that of the fastest peer",
        f"{cards_of(rows, results)}. Blue is faster and orange slower; the scale is logarithmic.",
    )
    for power in range(low, high + 1):
        canvas.text(
            x_of(power), f"{2**power}×" if power >= 0 else f"1/{2**-power}", "middle", "note"
        )
        canvas.rule(x_of(power), len(rows), "grid" if power else "even")
    canvas.text(670, "Axle, µs", "end", "note")
    canvas.text(735, "Peer, µs", "end", "note")
    for row in rows:
        canvas.y += LINE
        canvas.text(MARGIN, row.name.rpartition("/")[2])
        time, ratio, peer = (
            row.figure(AXLE, "us"),
            verdicts.speedup(row),
            verdicts.fastest_peer(row),
        )
        canvas.text(670, microseconds(time) if time else absence(row), "end")
        if peer:
            canvas.text(735, microseconds(peer[0]), "end")
            canvas.text(745, peer[1], style="note")
        if not ratio:
            canvas.text(x_of(0) + 6, "no peer ran" if time else "failed", style="note")
            continue
        length = max(abs(x_of(math.log2(ratio)) - x_of(0)), 2)
        label = f"{ratio:.3f}×" if abs(ratio - 1) < 0.01 else f"{ratio:.2f}×"
        if ratio >= 1:
            canvas.box(x_of(0), length, "win")
            canvas.text(x_of(0) + length + 6, label)
        else:
            canvas.box(x_of(0) - length, length, "loss")
            canvas.text(x_of(0) - length - 6, label, "end")
    canvas.y += 32


def draw_grid(canvas: Canvas, results: Results, corner: str, *groups: str) -> None:
    cases, grid = cliff_grid(results, *groups)
    if not grid:
        return
    left, width = 130, 70
    canvas.text(MARGIN, corner, style="note")
    for k, case in enumerate(cases):
        canvas.text(left + (k + 0.5) * width, case_label(case), "middle", "note")
    for operation, rows in grid.items():
        canvas.y += LINE
        canvas.text(MARGIN, operation)
        for case, row in rows.items():
            share = verdicts.share_of_copy(row, results.runs[row.run])
            x = left + cases.index(case) * width
            canvas.box(
                x + 1,
                width - 2,
                "loss",
                LINE - 2,
                round(max(1 - share.value / 100, 0), 2) if share else 1,
            )
            canvas.text(x + width / 2, percent(share) if share else absence(row), "middle")
    canvas.y += 32


def draw(results: Results) -> str:
    canvas = Canvas()
    for group in verdicts.COMPARED_GROUPS:
        draw_group(canvas, results, group)
    if rows := [row for row in results.group(*verdicts.CLIFF_GROUPS) if row.was_attempted()]:
        canvas.heading(
            "Share of a device-to-device copy's bandwidth",
            f"{cards_of(rows, results)}. The darker a cell, the further it is from a copy.",
        )
        draw_grid(canvas, results, "Input", "slices", "elements")
        draw_grid(canvas, results, "Columns", "shapes")
    if not canvas.shapes:
        raise ValueError("there is nothing to draw: no row ran on a GPU")
    return canvas.svg()
