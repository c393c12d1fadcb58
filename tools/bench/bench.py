#!/usr/bin/env python3
"""Runs Axle's benchmark beside its peers, and turns the results into tables and a chart."""

from __future__ import annotations

import argparse
import shlex
import sys
from pathlib import Path

from axle_bench import chart, session, tables
from axle_bench.results import Results, merge

HERE = Path(__file__).resolve().parent


def peer_list(text: str) -> list[str]:
    peers = [] if text == "none" else text.split(",")
    if not set(peers) <= set(session.PEERS):
        raise argparse.ArgumentTypeError(f"give none, or some of {','.join(session.PEERS)}")
    return peers


def run(options: argparse.Namespace) -> int:
    # Paths are left out, since they mean nothing on another machine.
    words = ["bench.py", "run", *options.patterns]
    if set(options.peers) != set(session.PEERS):
        words.append(f"--peers={','.join(options.peers) or 'none'}")
    results = session.run_rows(
        options.build.resolve(), options.patterns, options.peers, shlex.join(words), options.json
    )
    print(tables.everything(results))
    return int(any(each.failed for row in results.rows for each in row.results.values()))


def report(options: argparse.Namespace) -> int:
    results = merge([Results.load(path) for path in options.results])
    # Write nothing unless all can be written.
    files = {page: tables.fill_in(page.read_text("utf-8"), results) for page in options.update}
    if options.chart:
        files[options.chart] = chart.draw(results)
    for path, text in files.items():
        path.write_text(text, "utf-8")
    if options.json:
        results.save(options.json)
    print(tables.everything(results))
    return 0


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(description=__doc__)
    commands = top.add_subparsers(required=True, dest="command")

    running = commands.add_parser("run", help="check and time rows; fails if a contender does")
    running.set_defaults(action=run)
    running.add_argument(
        "patterns",
        nargs="*",
        help="rows such as sum or 'softmax/*', or the groups npbench, programs, unseen, products, "
        "workloads, sorting, slices, elements, shapes, cpu, cpu-vectors, threads and costs; "
        "all by default",
    )
    running.add_argument("--json", type=Path, metavar="FILE", help="store the results")
    running.add_argument(
        "--peers",
        type=peer_list,
        default=session.PEERS,
        metavar="LIST",
        help="none, or some of cub (with Thrust), torch, nvcc, loops, numpy, jax and cupy; "
        "default: all",
    )
    running.add_argument(
        "--build",
        type=Path,
        default=HERE if (HERE / "bin").is_dir() else HERE.parent.parent / "build",
        metavar="FOLDER",
        help="the folder that holds bin/axle-bench",
    )

    reporting = commands.add_parser("report", help="merge stored results, and present them")
    reporting.set_defaults(action=report)
    reporting.add_argument(
        "results", nargs="+", type=Path, help="of two rows with one name, the later that ran counts"
    )
    reporting.add_argument("--json", type=Path, metavar="FILE", help="store the merged results")
    reporting.add_argument("--chart", type=Path, metavar="FILE", help="draw them as SVG")
    reporting.add_argument(
        "--update",
        type=Path,
        action="append",
        default=[],
        metavar="PAGE",
        help="rewrite what stands between <!-- bench:SECTION --> and <!-- /bench --> in a Markdown "
        f"page; the sections are {', '.join(tables.SECTIONS)}",
    )
    return top


if __name__ == "__main__":
    arguments = parser().parse_args()
    try:
        sys.exit(arguments.action(arguments))
    except (OSError, ValueError) as error:
        sys.exit(f"bench.py: {error}")
