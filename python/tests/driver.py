"""A small array library on the CUDA driver, which may be the simulated one."""

import ctypes
import functools
import os
import sys
import weakref

import numpy as np

float32, float64, int32, int64 = np.float32, np.float64, np.int32, np.int64


@functools.cache
def driver():
    library = ctypes.CDLL(os.environ.get("AXLE_DRIVER", "libcuda.so.1"))
    context = ctypes.c_void_p()
    if library.cuInit(0) or library.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0):
        raise OSError("no GPU")
    return library, context


def has_gpu():
    try:
        return bool(driver())
    except OSError:
        return False


def call(name, *arguments):
    library, context = driver()
    assert library.cuCtxPushCurrent_v2(context) == 0
    wide = [ctypes.c_uint64(each) if isinstance(each, int) else each for each in arguments]
    status = getattr(library, name)(*wide)
    library.cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p()))
    assert status == 0, f"{name} gave {status}"


class Stream:
    def __init__(self):
        handle = ctypes.c_void_p()
        call("cuStreamCreate", ctypes.byref(handle), 1)
        self.handle = handle.value
        weakref.finalize(self, call, "cuStreamDestroy_v2", self.handle)

    def __cuda_stream__(self):
        return 0, self.handle

    def wait(self):
        call("cuStreamSynchronize", self.handle)


class Memory:
    def __init__(self, size):
        address = ctypes.c_uint64()
        call("cuMemAlloc_v2", ctypes.byref(address), max(size, 1))
        self.address = address.value
        weakref.finalize(self, call, "cuMemFree_v2", self.address)


class DeviceArray:
    """A view of a host array of the same layout does the arithmetic of its strides."""

    device = 0

    def __init__(self, memory, base, view, stream=None):
        self.memory, self.base, self.view, self.stream = memory, base, view, stream
        self.shape, self.dtype = view.shape, view.dtype

    @staticmethod
    def of(values):
        base = np.array(values, order="C")
        array = DeviceArray(Memory(base.nbytes), base, base)
        call("cuMemcpyHtoDAsync_v2", array.memory.address, base.ctypes.data, base.nbytes, 0)
        call("cuStreamSynchronize", 0)
        return array

    def get(self):
        stream = self.stream.handle if self.stream else 0
        call(
            "cuMemcpyDtoHAsync_v2",
            self.base.ctypes.data,
            self.memory.address,
            self.base.nbytes,
            stream,
        )
        call("cuStreamSynchronize", stream)
        return self.view.copy()

    def __getitem__(self, subscripts):
        return DeviceArray(self.memory, self.base, self.view[subscripts], self.stream)

    @property
    def __cuda_array_interface__(self):
        address = self.memory.address + self.view.ctypes.data - self.base.ctypes.data
        return {
            **self.view.__array_interface__,
            "data": (address if self.view.size else 0, not self.view.flags.writeable),
            "stream": self.stream.handle if self.stream else 1,
        }

    def __array_namespace__(self):
        return sys.modules[__name__]


def empty(shape, dtype, device):
    return DeviceArray.of(np.zeros(shape, dtype))
