"""Runs axle-bench: Axle, the driver's copy, and a library of peers in C++."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .process import last_words, lines_of
from .results import Result, Row, Run

NATIVE_PEERS = "CUB and Thrust"
# No measurement takes this long unless its kernel hangs.
SILENCE_SECONDS = 30


class NativeBench:
    def __init__(
        self,
        folder: Path,
        peers: Path | None = None,
        on_cpu: bool = False,
        settings: dict[str, str] | None = None,
    ) -> None:
        self.command = [str(folder / "bin" / "axle-bench"), "--json", *["--cpu"] * on_cpu]
        self.environment = {**os.environ, **(settings or {})}
        if not Path(self.command[0]).exists():
            raise ValueError(f"{self.command[0]} is missing: build the target axle-bench")
        # What stands in each workload for the peers, if they cannot run.
        self.absent_peers: Result | None = None
        if not peers:
            self.absent_peers = Result(skipped="left out by --peers")
        elif not peers.exists():
            self.absent_peers = Result(skipped="the target axle-bench-peers is not built")
        else:
            self.command.append(f"--peers={peers}")
        self.machine, *self.catalog = self._list()

    def _list(self) -> list[dict[str, Any]]:
        done = subprocess.run([*self.command, "--list"], capture_output=True, text=True)
        if done.returncode == 0:
            return [json.loads(line) for line in done.stdout.splitlines()]
        if self.absent_peers:
            raise ValueError(done.stderr.strip())
        self.absent_peers = Result(failed=done.stderr.strip())
        self.command.pop()
        return self._list()

    def rows(self) -> list[Row]:
        """Every row, with its contenders."""
        return [
            Row(
                listed["name"],
                listed["group"],
                listed.get("bar"),
                listed.get("bar_over_peer"),
                {who: Result.not_reached() for who in listed["contenders"]},
            )
            for listed in self.catalog
        ]

    def measure_on_gpu(self, rows: list[Row], run: Run) -> Iterator[tuple[Row, str]]:
        """Fills in the results, and yields each as it comes."""
        run.gpu = self.machine.get("gpu")
        if not run.gpu:
            skipped = Result(skipped=f"needs a GPU, but {self.machine['no_gpu']}")
            for row in rows:
                row.results = dict.fromkeys(row.results, skipped)
            return
        if "peers" in self.machine:
            run.software["CCCL"] = self.machine["peers"]
        for row in rows:
            if self.absent_peers and row.group in ("workloads", "sorting"):
                row.results[NATIVE_PEERS] = self.absent_peers
        for row, who in self.measure_all(rows):
            if who == "memcpy" and (time := row.figure(who, "us")):
                run.copy_rate = row.results[who].figures["bytes_moved"] / time
            yield row, who

    def measure_all(self, rows: list[Row]) -> Iterator[tuple[Row, str]]:
        pending = [(row, who) for row in rows for who in row.results if who != NATIVE_PEERS]
        # A fault ends the process. Another takes up after the contender that caused it.
        omitted: list[str] = []
        while pending:
            for row, who in self._measure_until_fault(pending, omitted):
                omitted.append(f"--omit={row.name}:{who}")
                yield row, who

    def _measure_until_fault(
        self, pending: list[tuple[Row, str]], omitted: list[str]
    ) -> Iterator[tuple[Row, str]]:
        names = dict.fromkeys(row.name for row, _ in pending)
        with tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                [*self.command, *omitted, *names],
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                env=self.environment,
            )
            with process:
                for line in lines_of(process, SILENCE_SECONDS):
                    fields = json.loads(line)
                    row, who = pending.pop(0)
                    if (fields.pop("row"), fields.pop("contender")) != (row.name, who):
                        raise ValueError(f"expected {row.name} by {who}, but got {line}")
                    failure = fields.get("failed")
                    row.results[who] = Result(failed=failure) if failure else Result(fields)
                    yield row, who
            if pending:
                errors.seek(0)
                row, who = pending.pop(0)
                row.results[who] = Result(failed=last_words(process, errors.read()))
                yield row, who
