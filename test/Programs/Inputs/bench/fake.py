#!/usr/bin/env python3
"""Stands in for axle-bench in the test of bench.py. Every figure here is made up."""

from __future__ import annotations

import json
import os
import sys

BYTES = {"bytes_moved": 1 << 30, "input_bytes": 1 << 30}
# Each row's group, its bar, and each contender's microseconds. None is a fault on the GPU.
ROWS: dict[str, tuple[str, int, dict[str, int | None]]] = {
    "copy": ("baseline", 0, {"Axle": 110, "memcpy": 100}),
    "wins": ("workloads", 200, {"Axle": 150, "CUB": 300, "Thrust": 400}),
    "loses": ("workloads", 200, {"Axle": 500, "CUB": None, "Thrust": 250}),
    "sum/2": ("shapes", 70, {"Axle": 125}),
    "sum/65536": ("shapes", 70, {"Axle": 200}),
}

words = sys.argv[1:]
if "--cpu" in words:
    ROWS = {
        "cpu/saxpy": ("cpu-vectors", 0, {"Axle": 600 // int(os.environ.get("AXLE_THREADS", "4"))})
    }
if "--list" in words:
    print(json.dumps({"gpu": os.environ["FAKE_CARD"], "gpu_bytes": 1 << 30}))
for name, (group, bar, times) in ROWS.items():
    if "--list" in words:
        listed = {"name": name, "group": group, "contenders": list(times)}
        print(json.dumps({**listed, "bar": bar, "bar_over_peer": 0.9} if bar else listed))
    for who, time in times.items():
        if name in words and f"--omit={name}:{who}" not in words:
            if time is None:
                sys.exit("an illegal address")
            extra = {"extra_bytes": 40 << 20 if name == "loses" else 0}
            print(json.dumps({"row": name, "contender": who, "us": time, **BYTES, **extra}))
