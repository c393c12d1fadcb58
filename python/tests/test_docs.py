"""The manual's Python listings and the example."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import axle

ROOT = Path(__file__).parents[2]
SECTIONS = {
    section.partition("\n")[0]: "".join(listings)
    for page in ("README.md", "docs/python.md")
    for section in (ROOT / page).read_text("utf-8").split("\n## ")
    if (listings := re.findall(r"(?s)```python\n(.*?)```", section))
}


@pytest.mark.parametrize("title", SECTIONS)
def test_the_listings_hold(title):
    for library in re.findall(r"import (torch|jax)", SECTIONS[title]):
        pytest.importorskip(library)
    assert "assert " in SECTIONS[title]
    exec(SECTIONS[title], {"axle": axle, "np": np})


def test_the_example_plots(tmp_path, monkeypatch):
    pytest.importorskip("matplotlib").use("agg")
    monkeypatch.setattr(sys, "argv", ["julia.py", str(tmp_path / "julia.png")])
    image = runpy.run_path(str(ROOT / "examples/julia.py"))["image"]
    assert image[0, 0] == 0 and image.max() > 17
    assert (tmp_path / "julia.png").read_bytes().startswith(b"\x89PNG")
