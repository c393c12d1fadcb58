"""Usage: layers.py ROOT... Fails if the folders in a root include each other in a circle."""

import graphlib
import re
import sys
from pathlib import Path

for root in map(Path, sys.argv[1:]):
    uses = {
        folder.name: {
            used
            for source in folder.rglob("*.*")
            for used in re.findall(r'^#include "(\w+)/', source.read_text("utf-8"), re.MULTILINE)
            if used != folder.name
        }
        for folder in root.iterdir()
        if folder.is_dir()
    }
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as circle:
        sys.exit(f"these folders of {root.name} include each other: {', '.join(circle.args[1])}")
