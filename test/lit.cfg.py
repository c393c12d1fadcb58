"""What counts as a test, and what its RUN lines can use."""

import ctypes
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]  # lit provides it


def has_gpu() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int(0)
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return not failed and count.value > 0


def quoted(*parts: str) -> str:
    return shlex.quote(os.path.join(*parts))


config.name = "Axle"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".cpp", ".axir", ".test"]
config.excludes = ["Inputs", "Simulator"]

config.environment["PATH"] = os.pathsep.join(
    [config.bin_dir, *config.llvm_tools_dirs, config.environment["PATH"]]
)
for name in ["AXLE_TEST_DATA", "CUDA_VISIBLE_DEVICES", "CXX", "HOME"]:
    if name in os.environ:
        config.environment[name] = os.environ[name]

if has_gpu():
    config.available_features.add("gpu")
ptxas_version = subprocess.run([config.ptxas, "--version"], capture_output=True, text=True).stdout
config.available_features.update(
    f"ptxas-{v}" for v in re.findall(r"release ([\d.]+)", ptxas_version)
)
if config.dlpack:
    config.available_features.add("dlpack")
if Path(config.bin_dir, "execution-nested").exists():
    config.available_features.add("child-kernels")
if Path(config.bin_dir, "interop-gl").exists():
    config.available_features.add("opengl")
packages = f"{config.build_root}/python:{config.build_root}/deps/python"
with_numpy = ["env", f"PYTHONPATH={packages}", sys.executable]
if subprocess.run([*with_numpy, "-c", "import numpy"], capture_output=True).returncode == 0:
    config.available_features.add("numpy")
if Path(config.build_root, "python/axle/__init__.py").exists():
    config.available_features.add("python-package")
for name in ["nist", "philox"]:
    if "AXLE_TEST_DATA" in os.environ and Path(os.environ["AXLE_TEST_DATA"], name).is_dir():
        config.available_features.add(f"{name}-data")

sources = sorted(Path(config.project_root, "examples").glob("*.cpp"))
examples = [each for each in sources if Path(config.bin_dir, each.stem).exists()]
simulator = quoted(config.lib_dir, "libaxle-simulator.so")
simulated = f"env AXLE_DEVICE=cuda AXLE_DRIVER={simulator}"
config.substitutions += [
    ("%axlec", quoted(config.bin_dir, "axlec")),
    ("%axle-opt", quoted(config.bin_dir, "axle-opt")),
    ("%ptxas", quoted(config.ptxas)),
    ("%simulator", simulator),
    ("%numpy-python", shlex.join(with_numpy)),
    ("%python", quoted(sys.executable)),
    ("%cxx", quoted(config.host_compiler)),
    ("%bin", quoted(config.bin_dir)),
    ("%dlpack", quoted(config.dlpack)),
    ("%nccl", quoted(config.lib_dir, "libinterop-nccl.so")),
    ("%mpi-headers", quoted(config.mpi)),
    ("%examples", " ".join(source.stem for source in examples)),
    ("%root", quoted(config.project_root)),
]

# The ranks stay on this machine, and may outnumber its cores.
launchers = {
    "openmpi": "--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader",
    "mpich": "-launcher fork",
}
for name, options in launchers.items():
    if Path(config.bin_dir, f"interop-{name}").exists():
        config.available_features.add(name)
        # It must be the linked library's own. Debian installs both, under these names.
        folder = os.path.join(config.mpi_prefixes[name], "bin")
        launcher = shutil.which(f"mpiexec.{name}", path=folder) or quoted(folder, "mpiexec")
        config.substitutions.append((f"%{name}", f"timeout 300 {launcher} {options}"))

# Each of these goes before a program, and picks the device that it runs on.
devices = {
    "reference": "env AXLE_DEVICE=reference",
    "cpu": "env AXLE_DEVICE=cpu",
    "baseline": "env AXLE_DEVICE=cpu AXLE_CPU_ISA=baseline",
    "sm90": f"{simulated} AXLE_SIM_ARCH=90 AXLE_SIM_SEED=1",
    "sm75": f"{simulated} AXLE_SIM_ARCH=75 AXLE_SIM_SEED=2 AXLE_SIM_SMS=3",
}
if "avx512bw" in Path("/proc/cpuinfo").read_text("utf-8"):
    devices["avx2"] = "env AXLE_DEVICE=cpu AXLE_CPU_ISA=avx2"
if "gpu" in config.available_features:
    devices["gpu"] = "env AXLE_DEVICE=cuda"
config.substitutions += [(f"%on-{name}", prefix) for name, prefix in devices.items()]
in_turn = "; ".join(f'{prefix} "$@"' for prefix in devices.values())
config.substitutions.append(("%on-every-device", f"sh -exc {shlex.quote(in_turn)} sh"))
