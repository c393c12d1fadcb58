// The entry points of `gl_buffer`. The driver talks to OpenGL, so nothing here links it.

#include "Errors/Faults.h"
#include "Memory/Strides.h"
#include "Rules/Capture.h"
#include "StreamState.h"

#include <axle/graphics.h>

#include <algorithm>

using namespace axle::runtime;

namespace axle::detail {
namespace {

/// Lives until the buffer's object and its mapping have both ended.
struct RegisteredBuffer {
  ~RegisteredBuffer() {
    if (Resource)
      cleanUp(Gpu, [&] { Gpu.Api.cuGraphicsUnregisterResource(Resource); });
  }

  Device &Gpu;
  const std::string Title;
  CUgraphicsResource Resource = nullptr;
  std::atomic<bool> IsMapped = false;
};

/// The driver would take a context on another GPU, and copy the buffer through the host each time.
void checkGlContext(const Device &Gpu) {
  constexpr int AllDevices = 1; // CU_GL_DEVICE_LIST_ALL
  std::vector<CUdevice> Devices(Session::count());
  unsigned Count = 0;
  const CUresult Result =
      Gpu.Api.cuGLGetDevices_v2(&Count, Devices.data(), Devices.size(), AllDevices);
  if (Result != CUDA_SUCCESS && Result != CUDA_ERROR_NO_DEVICE)
    throw error(errc::argument,
                "this thread has no current OpenGL context, or it is on another maker's GPU (" +
                    Gpu.Api.explain(Result, "cuGLGetDevices") + ")");
  Devices.resize(std::min<std::size_t>(Count, Devices.size()));
  if (std::ranges::count(Devices, Gpu.Ordinal) == 0)
    throw error(errc::argument,
                "the OpenGL context is on another GPU than " + Gpu.title() +
                    (Devices.empty() ? ", which CUDA cannot see"
                                     : "; choose cuda:" + std::to_string(Devices[0]) +
                                           " with AXLE_DEVICE or a device_scope"));
}

} // namespace

struct gl_state {
  std::shared_ptr<RegisteredBuffer> Buffer;
};

struct mapping_state {
  /// The stream may have ended, or be another on this thread, so the runtime's own one follows it.
  ~mapping_state() {
    Device &Gpu = Buffer->Gpu;
    if (Queue)
      cleanUp(Gpu, [&] {
        Queue->precede(Gpu.reclaimer());
        Gpu.Api.cuGraphicsUnmapResources(1, &Buffer->Resource, Gpu.reclaimer());
      });
    Buffer->IsMapped = false;
  }

  std::shared_ptr<RegisteredBuffer> Buffer;
  std::shared_ptr<Stream> Queue = nullptr; // once it is mapped
};

gl_state *register_gl_buffer(unsigned Name) {
  const std::string Title = "OpenGL buffer " + std::to_string(Name);
  try {
    Session *Owner = Session::get();
    if (!Owner)
      throw error(errc::no_device,
                  "that needs a GPU with the OpenGL context, and the program runs on the CPU");
    const ContextScope Scope(Owner->Gpu);
    checkGlContext(Owner->Gpu);
    const std::shared_ptr<RegisteredBuffer> Buffer(new RegisteredBuffer{Owner->Gpu, Title});
    const CudaApi &Api = Owner->Gpu.Api;
    const CUresult Result =
        Api.cuGraphicsGLRegisterBuffer(&Buffer->Resource, Name, CU_GRAPHICS_REGISTER_FLAGS_NONE);
    if (Result == CUDA_ERROR_INVALID_VALUE || Result == CUDA_ERROR_INVALID_HANDLE)
      throw error(errc::argument,
                  "the context has no such buffer, or glBufferData has yet to give it a size");
    Api.check(Result, "cuGraphicsGLRegisterBuffer");
    return new gl_state{Buffer};
  } catch (const error &Cause) {
    throw within("cannot use " + Title, Cause);
  }
}

void unregister_gl_buffer(gl_state *State) noexcept { delete State; }

mapping_state *map_gl_buffer(gl_state *State, stream_state *On, region &Elements) {
  if (!State)
    throw error(errc::argument, "cannot map a gl_buffer that has no buffer");
  RegisteredBuffer &Buffer = *State->Buffer;
  const CudaApi &Api = Buffer.Gpu.Api;
  try {
    Stream &Queue = On ? *queueOf(On) : *Session::of(Buffer.Gpu.Ordinal).DefaultStream;
    if (&Queue.Gpu != &Buffer.Gpu)
      throw error(errc::argument, "it is on another GPU than the stream");
    if (Buffer.IsMapped.exchange(true))
      throw error(errc::argument, "it is mapped already");
    std::unique_ptr<mapping_state> Mapping(new mapping_state{State->Buffer});
    const Stream::Turn Turn(Queue);
    if (Queue.graph())
      refuseInCapture("mapping it");
    if (const CUresult Result = Api.cuGraphicsMapResources(1, &Buffer.Resource, Queue.Handle)) {
      checkGlContext(Buffer.Gpu);
      Api.fail(Result, "cuGraphicsMapResources");
    }
    Mapping->Queue = Queue.shared_from_this();

    CUdeviceptr Address = 0;
    std::size_t Bytes = 0;
    AXLE_CHECKED(Api, cuGraphicsResourceGetMappedPointer_v2, &Address, &Bytes, Buffer.Resource);
    if (rangeOf(Elements).size() > Bytes)
      throw error(errc::shape, "shape " + formatShape(extentsOf(Elements)) + " takes " +
                                   std::to_string(rangeOf(Elements).size()) +
                                   " bytes, and it has " + std::to_string(Bytes));
    Elements.data = pointerTo(Address);
    return Mapping.release();
  } catch (const error &Cause) {
    throw within("cannot map " + Buffer.Title, Cause);
  }
}

void unmap_gl_buffer(mapping_state *Mapping) noexcept { delete Mapping; }

} // namespace axle::detail
