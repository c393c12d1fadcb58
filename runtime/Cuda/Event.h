// A CUDA event that is recorded once.
#pragma once

#include "Stream.h"

namespace axle::runtime {

class Event {
public:
  /// Records it at the end of the work so far. Needs a turn on \p Queue.
  explicit Event(Stream &Queue) : Event(Queue.Gpu, Queue.Handle) {}
  Event(const Device &Gpu, CUstream Queue) : Gpu(Gpu) {
    AXLE_CHECKED(Gpu.Api, cuEventCreate, &Handle, CU_EVENT_DEFAULT);
    if (const CUresult Result = Gpu.Api.cuEventRecord(Handle, Queue)) {
      Gpu.Api.cuEventDestroy_v2(Handle);
      Gpu.Api.fail(Result, "cuEventRecord");
    }
  }
  ~Event() {
    cleanUp(Gpu, [&] { Gpu.Api.cuEventDestroy_v2(Handle); });
  }
  Event(const Event &) = delete;
  Event &operator=(const Event &) = delete;

  // These need a `ContextScope`.

  bool hasHappened() const {
    const CUresult State = Gpu.Api.cuEventQuery(Handle);
    if (State != CUDA_ERROR_NOT_READY)
      Gpu.Api.check(State, "cuEventQuery");
    return State == CUDA_SUCCESS;
  }

  /// Waits for this event. \p Earlier must have happened by then.
  double millisecondsSince(const Event &Earlier) const {
    AXLE_CHECKED(Gpu.Api, cuEventSynchronize, Handle);
    float Time = 0;
    AXLE_CHECKED(Gpu.Api, cuEventElapsedTime, &Time, Earlier.Handle, Handle);
    return Time;
  }

  const Device &Gpu;
  CUevent Handle = nullptr;
};

} // namespace axle::runtime
