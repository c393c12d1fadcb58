"""Holds the benchmark's kernels to their stages, vector loads and registers, with no local memory.

Usage: budgets.py AXLEC PTXAS FOLDER
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Budget(NamedTuple):
    stages: int
    entry: str  # the GPU kernel that takes the time
    registers: int  # with more, a multiprocessor would hold fewer blocks
    instruction: str


VECTOR, PARKED = "ld.global.v4.b32", "cp.async.cg.shared.global"
BUDGETS = {
    "kernels/Vectors.cpp": {
        "saxpy_float": Budget(1, "stage0_vector", 32, VECTOR),
        "blackscholes_false": Budget(1, "stage0_vector", 32, VECTOR),
        "sum_float_float": Budget(1, "stage0_vector", 32, VECTOR),
        "dot": Budget(1, "stage0_vector", 32, VECTOR),
        "argmax": Budget(1, "stage0_vector", 40, VECTOR),
        "stats": Budget(1, "stage0_vector", 32, VECTOR),
        "standardize": Budget(2, "stage0_vector", 40, VECTOR),
        "cumsum_float": Budget(1, "stage0_vector", 40, PARKED),
        "recurrence": Budget(1, "stage0_vector", 40, PARKED),
        "drawdown": Budget(1, "stage0_vector", 40, "prefetch.global.L2"),
        "filter": Budget(1, "stage0_vector", 40, "vote.sync.ballot"),
        "histogram": Budget(3, "stage1_vector_bins", 32, VECTOR),
    },
    "programs/Blocks.cpp": {
        "stencil": Budget(1, "stage0_strided", 64, "prefetch.global.L2"),
        "add_transposed": Budget(1, "stage0_tiled", 48, "st.shared"),
        "column_sums": Budget(1, "stage0_columns", 64, VECTOR),
        "row_sums": Budget(1, "stage0_vector", 40, VECTOR),
        "column_cumsums": Budget(1, "stage0_long", 40, "cp.async.ca.shared.global"),
        "row_cumsums": Budget(1, "stage0_vector", 64, VECTOR),
        "softmax": Budget(1, "stage0_resident", 64, VECTOR),
        "layernorm": Budget(1, "stage0_resident", 64, VECTOR),
        "allpairs": Budget(1, "stage0_blocked", 128, "rsqrt.approx.ftz.f32"),
    },
}


def complaints(axlec: str, ptxas: str, source: Path) -> list[str]:
    command = [axlec, "--emit=ptx", "--arch=sm_90", str(source)]
    ptx = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    command = [ptxas, "-v", "-arch=sm_90", "-o", os.devnull, "-"]
    log = subprocess.run(command, input=ptx, capture_output=True, text=True, check=True).stderr
    code = {body.split("(")[0]: body for body in ptx.split(".entry ")[1:]}
    pattern = r"properties for (\w+)\s+(\d+) bytes stack frame.*?Used (\d+) registers"
    use = {name: (int(local), int(used)) for name, local, used in re.findall(pattern, log, re.S)}

    found = [f"{name} has {use[name][0]} bytes of local memory" for name in code if use[name][0]]
    prefix = "kernels_" if source.parent.name == "kernels" else ""
    for kernel, budget in BUDGETS[f"{source.parent.name}/{source.name}"].items():
        stages = len(set(re.findall(rf"\.entry {prefix}{kernel}_stage(\d+)", ptx)))
        name = f"{prefix}{kernel}_{budget.entry}"
        if stages != budget.stages:
            found.append(f"{kernel} has {stages} stages, not {budget.stages}")
        elif budget.instruction not in code[name]:
            found.append(f"{name} has no {budget.instruction}")
        elif use[name][1] > budget.registers:
            found.append(f"{name} has {use[name][1]} registers, over {budget.registers}")
    return found


def main() -> int:
    axlec, ptxas, folder = sys.argv[1:]
    found = [line for name in BUDGETS for line in complaints(axlec, ptxas, Path(folder, name))]
    print(*found, sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
