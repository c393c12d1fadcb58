"""Fails if a page below a folder links to a file that is not there: links.py FOLDER."""

import re
import sys
from pathlib import Path

CODE = re.compile(r"```.*?```|<!--.*?-->|`[^`]*`", re.S)
LINK = re.compile(r"\]\(([^():#]+)(?:#[^()]*)?\)")

manual = Path(sys.argv[1]).resolve()
links = [
    (page, (page.parent / target).resolve())
    for page in manual.rglob("*.md")
    for target in LINK.findall(CODE.sub("", page.read_text(encoding="utf-8")))
]
dead = [f"{page}: {to}" for page, to in links if not (to.exists() and to.is_relative_to(manual))]
sys.exit("\n".join(dead) or (0 if links else "there are no links"))
