#include "ForeignCaptures.h"

#include "Graph.h"

#include <list>

namespace axle::runtime {
namespace {

struct Adopted {
  cuuint64_t Capture;
  std::shared_ptr<Graph> Owner;
  std::atomic<bool> IsDestroyed = false;
};

struct AdoptedGraphs {
  std::mutex Lock;
  std::list<Adopted> All;
};

AdoptedGraphs &adoptedGraphs() {
  static auto *Instance = new AdoptedGraphs; // CUDA may destroy graphs after any static object
  return *Instance;
}

constinit std::atomic<bool> AnyIsDestroyed = false;

/// CUDA calls this on a thread of its own, which may not call CUDA.
void noteDestruction(void *Entry) {
  static_cast<Adopted *>(Entry)->IsDestroyed = true;
  AnyIsDestroyed = true;
}

} // namespace

std::shared_ptr<Graph> adoptCapture(Device &Gpu, CUstream Captured) {
  const CudaApi &Api = Gpu.Api;
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t Capture = 0;
  CUgraph Theirs = nullptr;
  AXLE_CHECKED(Api, cuStreamGetCaptureInfo_v2, Captured, &Status, &Capture, &Theirs, nullptr,
               nullptr);
  if (Status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    Api.fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "the stream's capture");

  auto &[Lock, All] = adoptedGraphs();
  std::lock_guard Guard(Lock);
  for (const Adopted &Known : All)
    if (Known.Capture == Capture && !Known.IsDestroyed)
      return Known.Owner;

  Adopted &Fresh = All.emplace_back(Capture, std::make_shared<Graph>(Gpu, /*IsForeign=*/true));
  CUuserObject Tie = nullptr;
  if (const CUresult Result = Api.cuUserObjectCreate(&Tie, &Fresh, noteDestruction, 1,
                                                     CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)) {
    noteDestruction(&Fresh);
    Api.fail(Result, "cuUserObjectCreate");
  }
  if (const CUresult Result =
          Api.cuGraphRetainUserObject(Theirs, Tie, 1, CU_GRAPH_USER_OBJECT_MOVE)) {
    Fresh.Capture = ~Capture; // its destructor may come late
    Api.cuUserObjectRelease(Tie, 1);
    Api.fail(Result, "cuGraphRetainUserObject");
  }
  return Fresh.Owner;
}

void releaseForeignGraphs() noexcept {
  if (!AnyIsDestroyed.load(std::memory_order_relaxed) || !AnyIsDestroyed.exchange(false))
    return;
  std::list<Adopted> Ended; // destroyed outside the lock, since that may wait for a stream
  auto &[Lock, All] = adoptedGraphs();
  std::lock_guard Guard(Lock);
  for (auto Next = All.begin(); Next != All.end();)
    if (const auto Each = Next++; Each->IsDestroyed)
      Ended.splice(Ended.end(), All, Each);
}

} // namespace axle::runtime
