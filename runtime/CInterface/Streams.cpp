// A caller never says when it destroys a stream, so a handle is used only during a call that names
// it, and those that were named last are kept.

#include "Streams.h"

#include "Cuda/ForeignCaptures.h"
#include "Cuda/Session.h"
#include "Status.h"

#include <list>
#include <thread>
#include <utility>

using namespace axle::runtime;

namespace axle::runtime {
namespace {

constexpr std::size_t MostKeptStreams = 128;

struct KeptStream {
  std::shared_ptr<Stream> Queue;
  std::thread::id Thread; // for the handle that is another stream in each thread
  unsigned long long Id;  // a later stream may get the same handle
};

struct KeptStreams {
  std::mutex Lock;
  std::list<KeptStream> ByLastUse;
};

KeptStreams &keptStreams() {
  static auto *Instance = new KeptStreams; // the driver may be gone before any static object
  return *Instance;
}

/// 0 if the driver cannot say. To ask would ruin a capture, which uses nothing that is kept.
unsigned long long idOf(const Device &Gpu, CUstream Handle) {
  unsigned long long Id = 0;
  if (Handle == CU_STREAM_LEGACY || !Gpu.Api.cuStreamGetId)
    return 0;
  const ContextScope Scope(Gpu);
  if (isCapturing(Gpu, Handle))
    return 0;
  AXLE_CHECKED(Gpu.Api, cuStreamGetId, Handle, &Id);
  return Id + 1;
}

CUstream streamOf(void *Handle) {
  return Handle ? static_cast<CUstream>(Handle) : CU_STREAM_LEGACY;
}

} // namespace

std::shared_ptr<Stream> callersStream(Device &Gpu, CUstream Handle) {
  releaseForeignGraphs();
  Handle = streamOf(Handle);
  const unsigned long long Id = idOf(Gpu, Handle);
  const auto Thread =
      Handle == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id();
  auto &[Lock, All] = keptStreams();
  std::unique_lock Guard(Lock);
  for (auto Each = All.begin(); Each != All.end(); ++Each)
    if (Each->Queue->Handle == Handle && &Each->Queue->Gpu == &Gpu && Each->Thread == Thread &&
        (Id == 0 || Each->Id == 0 || Each->Id == Id)) {
      Each->Id = std::max(Each->Id, Id);
      All.splice(All.begin(), All, Each);
      return Each->Queue;
    }

  const ContextScope Scope(Gpu);
  Gpu.checkOwns(Handle);
  auto Fresh = std::make_shared<Stream>(Gpu, Handle);
  Fresh->IsFleeting = true;
  All.push_front({Fresh, Thread, Id});
  if (All.size() > MostKeptStreams) {
    const std::shared_ptr<Stream> Oldest = std::move(All.back().Queue);
    All.pop_back();
    Guard.unlock();
    const ContextScope Theirs(Oldest->Gpu);
    Oldest->join({});
  }
  return Fresh;
}

} // namespace axle::runtime

axle_status axle_synchronize() {
  return statusOf([] {
    auto &[Lock, All] = keptStreams();
    std::unique_lock Guard(Lock);
    const std::vector<KeptStream> Used(All.begin(), All.end());
    Guard.unlock();
    std::vector<Device *> Idle;
    for (const KeptStream &Each : Used) {
      Device &Gpu = Each.Queue->Gpu;
      const ContextScope Scope(Gpu);
      if (std::ranges::find(Idle, &Gpu) == Idle.end())
        Idle.emplace_back(&Gpu)->waitUntilIdle();
      if (Each.Queue->hasOwnOrSharedFault())
        Each.Queue->join({});
    }
  });
}

axle_status axle_order_streams(int Ordinal, void *Other, void *Waiter) {
  return statusOf([&] {
    Device &Gpu = Session::of(Ordinal).Gpu;
    if (streamOf(Other) == streamOf(Waiter))
      return;
    const std::shared_ptr<Stream> First = callersStream(Gpu, streamOf(Other));
    const Stream::Turn Turn(*First);
    First->precedeInTurn(streamOf(Waiter));
  });
}

axle_status axle_device_of(const void *Address, int *Ordinal) {
  return statusOf([&] {
    if (Session::count() == 0)
      throw axle::error(axle::errc::no_device, "there is no GPU to hold it");
    CUpointer_attribute Which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                   CU_POINTER_ATTRIBUTE_CONTEXT};
    unsigned Type = 0;
    CUcontext Context = nullptr;
    void *Answers[] = {&Type, &notNull(Ordinal, "device"), static_cast<void *>(&Context)};
    AXLE_CHECKED(Session::api(), cuPointerGetAttributes, 3, Which, Answers,
                 reinterpret_cast<CUdeviceptr>(Address));
    if (Type == 0)
      throw axle::error(axle::errc::argument, "no GPU knows its address");
    if (Type == CU_MEMORYTYPE_DEVICE && Context && Context != Session::of(*Ordinal).Gpu.Context)
      throw axle::error(axle::errc::argument,
                        "it is not in the primary context of cuda:" + std::to_string(*Ordinal));
  });
}
