"""Runs a command and fails if its peak memory is too high: bounded.py MEBIBYTES COMMAND..."""

import resource
import subprocess
import sys

print("exit status", subprocess.run(sys.argv[2:], check=False).returncode)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
if peak > int(sys.argv[1]):
    sys.exit(f"the command took {peak} MiB")
