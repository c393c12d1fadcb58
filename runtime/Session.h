// The device that this process runs on, and the state that goes with it.
#pragma once

#include "Allocations.h"

namespace axle::runtime {

struct Session {
  Session(const Driver &Api, int Ordinal);

  /// The GPU that AXLE_DEVICE selects, or null for the CPU. The first call decides; if it throws,
  /// the next tries again.
  static Session *get();

  Stream &streamOf(detail::stream_state *State) { return State ? *State->Queue : *DefaultStream; }

  Device Gpu;
  Allocations Arrays;
  std::shared_ptr<Stream> DefaultStream;
};

} // namespace axle::runtime
