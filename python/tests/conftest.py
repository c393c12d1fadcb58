"""The libraries whose arrays the tests pass. Those that are missing are skipped."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from driver import DeviceArray, has_gpu

import axle

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@dataclass
class Arrays:
    name: str
    make: Callable
    read: Callable = np.asarray
    is_on_gpu: bool = False
    is_mutable: bool = True
    has_structs: bool = True


def on_real_gpu(name):
    if not has_gpu() or "AXLE_DRIVER" in os.environ:
        pytest.skip("needs a real GPU")
    return pytest.importorskip(name)


def arrays_of(name):
    if name == "numpy":
        return Arrays(name, np.array)
    if name == "driver":
        if not has_gpu():
            pytest.skip("needs a GPU, or the simulated one")
        return Arrays(name, DeviceArray.of, DeviceArray.get, is_on_gpu=True)
    if name == "cupy":
        cupy = on_real_gpu("cupy")
        return Arrays(name, cupy.array, cupy.asnumpy, is_on_gpu=True, has_structs=False)
    if name == "numba":
        cuda = on_real_gpu("numba.cuda")
        return Arrays(name, cuda.to_device, lambda x: x.copy_to_host(), is_on_gpu=True)
    if name == "pycuda":
        arrays = on_real_gpu("pycuda.gpuarray")
        importlib.import_module("pycuda.autoprimaryctx")
        return Arrays(name, arrays.to_gpu, lambda x: x.get(), is_on_gpu=True)
    package, device = name.split("-")
    library = on_real_gpu(package) if device == "cuda" else pytest.importorskip(package)
    traits = {"is_on_gpu": device == "cuda", "has_structs": False}
    if package == "torch":
        return Arrays(
            name,
            lambda x: library.tensor(x, device=device),
            lambda x: x.detach().cpu().numpy(),
            **traits,
        )
    return Arrays(
        name,
        lambda x: library.device_put(x, library.devices(device)[0]),
        is_mutable=False,
        **traits,
    )


LIBRARIES = ["numpy", "driver", "cupy", "numba", "pycuda"]
LIBRARIES += ["torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda"]


@pytest.fixture(params=LIBRARIES)
def arrays(request):
    return arrays_of(request.param)


@pytest.fixture(scope="session", autouse=True)
def settings(tmp_path_factory):
    """A cache of their own, and less code than the default, which they would wait for."""
    with pytest.MonkeyPatch.context() as patch:
        cache = os.environ.get("AXLE_TEST_CACHE") or str(tmp_path_factory.mktemp("cache"))
        patch.setenv("AXLE_CACHE_DIR", cache)
        patch.setenv("AXLEC_FLAGS", "--embed-ir --arch=sm_75 --cpu-isa=baseline")
        yield


@pytest.fixture(scope="session")
def k(settings):
    return axle.compile(Path(__file__).with_name("Inputs") / "kernels.cpp")
