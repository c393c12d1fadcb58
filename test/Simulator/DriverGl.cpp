// The entry points for OpenGL's buffers, and the little of OpenGL that a test needs around them.

#include "Control.h"
#include "Driver.h"

#include <Cuda/CudaApi.h>

#include <utility>

using namespace axle::sim;

namespace {

/// The device of this thread's OpenGL context, if it has one.
thread_local int GlDevice = -1;

template <typename Body> CUresult withBuffer(CUgraphicsResource Resource, Body Run) {
  const unsigned *Name = driver().GlResources.find(Resource);
  return GlDevice < 0 ? CUDA_ERROR_INVALID_GRAPHICS_CONTEXT
         : Name       ? Run(driver().GlBuffers[*Name - 1])
                      : CUDA_ERROR_INVALID_HANDLE;
}

} // namespace

void axleSimUseGlContext(int Device) { GlDevice = Device; }

unsigned axleSimMakeGlBuffer(const void *Bytes, uint64_t Size) {
  const DriverTurn Turn;
  const auto *First = static_cast<const std::byte *>(Bytes);
  driver().GlBuffers.push_back({{First, First + Size}});
  return driver().GlBuffers.size();
}

int axleSimReadGlBuffer(unsigned Name, void *To) {
  const DriverTurn Turn;
  const GlBuffer &Buffer = driver().GlBuffers.at(Name - 1);
  if (Buffer.MappedAt ||
      (Buffer.Unmapped.Where && driver().Contexts[GlDevice].Work.wait(Buffer.Unmapped)))
    return 0;
  std::ranges::copy(Buffer.Bytes, static_cast<std::byte *>(To));
  return 1;
}

CUresult cuGLGetDevices_v2(unsigned *Count, CUdevice *Devices, unsigned, int) {
  return callInitialized(__func__, [&] {
    if (GlDevice < 0)
      return CUDA_ERROR_INVALID_GRAPHICS_CONTEXT;
    *Count = driver().hasDevice(GlDevice);
    return *Count ? give(Devices, GlDevice) : CUDA_ERROR_NO_DEVICE;
  });
}

CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource *Resource, unsigned Name, unsigned) {
  return callInContext(__func__, [&](Context &) {
    if (GlDevice < 0)
      return CUDA_ERROR_INVALID_GRAPHICS_CONTEXT;
    if (Name == 0 || Name > driver().GlBuffers.size())
      return CUDA_ERROR_INVALID_VALUE;
    return give(Resource, driver().GlResources.add(Name));
  });
}

CUresult cuGraphicsUnregisterResource(CUgraphicsResource Resource) {
  return callInContext(__func__, [&](Context &) { return driver().GlResources.remove(Resource); });
}

CUresult cuGraphicsMapResources(unsigned, CUgraphicsResource *Resource, CUstream Stream) {
  return callOutsideCapture(__func__, Stream, [&](Context &Current, Queue &Target) {
    return withBuffer(*Resource, [&](GlBuffer &Buffer) {
      if (Buffer.MappedAt)
        return CUDA_ERROR_ALREADY_MAPPED;
      Allocation *Fresh =
          driver().Memory.reserve(MemoryKind::Device, Current.Device, Buffer.Bytes.size());
      if (!Fresh)
        return CUDA_ERROR_OUT_OF_MEMORY;
      Buffer.MappedAt = Fresh->Begin;
      auto Arrive = [Fresh, &Buffer] {
        driver().Memory.commit(Fresh->Begin);
        std::ranges::copy(Buffer.Bytes, Fresh->Bytes.get());
        return CUDA_SUCCESS;
      };
      Current.Work.enqueue(Target, Arrive, Buffer.Unmapped);
      return CUDA_SUCCESS;
    });
  });
}

CUresult cuGraphicsResourceGetMappedPointer_v2(CUdeviceptr *Address, size_t *Size,
                                               CUgraphicsResource Resource) {
  return callInContext(__func__, [&](Context &) {
    return withBuffer(Resource, [&](const GlBuffer &Buffer) {
      give(Size, Buffer.Bytes.size());
      return Buffer.MappedAt ? give(Address, Buffer.MappedAt) : CUDA_ERROR_NOT_MAPPED;
    });
  });
}

CUresult cuGraphicsUnmapResources(unsigned, CUgraphicsResource *Resource, CUstream Stream) {
  return callOutsideCapture(__func__, Stream, [&](Context &Current, Queue &Target) {
    return withBuffer(*Resource, [&](GlBuffer &Buffer) {
      if (!Buffer.MappedAt)
        return CUDA_ERROR_NOT_MAPPED;
      Current.Work.enqueue(Target, [Address = std::exchange(Buffer.MappedAt, 0), &Buffer] {
        const Allocation &Mapped = *driver().Memory.find(Address);
        if (!Mapped.Bytes)
          return CUDA_ERROR_ILLEGAL_ADDRESS;
        std::copy_n(Mapped.Bytes.get(), Mapped.Size, Buffer.Bytes.begin());
        driver().Memory.release(Address);
        return CUDA_SUCCESS;
      });
      Buffer.Unmapped = Target.end();
      return CUDA_SUCCESS;
    });
  });
}
