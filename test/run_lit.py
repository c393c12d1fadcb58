"""Runs lit, and ends with one line that counts the results.

Usage: run_lit.py LIT [lit's arguments]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path


def main(command: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "results.json")
        status = subprocess.run([*command, "--output", str(report)], check=False).returncode
        if not report.exists():
            return status or 1
        codes = [test["code"] for test in json.loads(report.read_text())["tests"]]
    passed = sum(code in ("PASS", "FLAKYPASS", "XFAIL") for code in codes)
    skipped = sum(code in ("UNSUPPORTED", "SKIPPED") for code in codes)
    failed = len(codes) - passed - skipped - codes.count("EXCLUDED")
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
