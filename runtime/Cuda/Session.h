// The GPUs that this process has opened, and the one that each thread works on.
#pragma once

#include "Stream.h"

namespace axle::runtime {

/// An open GPU. It is never closed, since global arrays may outlive any static object.
struct Session {
  Session(const CudaApi &Api, int Ordinal);

  /// The calling thread's GPU, or null for the CPU. The first call decides between the two; if it
  /// throws, the next tries again.
  static Session *get();

  /// Makes `get` return \p Chosen on this thread, or with null what AXLE_DEVICE selects. Returns
  /// the last such choice.
  static Session *select(Session *Chosen) noexcept;

  /// For one of several processes on a machine. The first call picks the default GPU, unless
  /// AXLE_DEVICE names one.
  static void takePlaceOnMachine(int Place);

  /// Opens a GPU on first use. Throws `errc::no_device` if there is no such GPU.
  static Session &of(int Ordinal);

  /// The GPU whose memory \p Data points into, or else the same as `get`.
  static Session *holding(const void *Data);

  // These open no GPU.

  /// Of `holding`, or -1 on the CPU.
  static int ordinalHolding(const void *Data);
  static int count();
  /// Whether AXLE_DEVICE asks for kernels as the host compiler built them.
  static bool isReference();
  /// Not on the CPU.
  static const CudaApi &api();

  Device Gpu;
  std::shared_ptr<Stream> DefaultStream;
};

} // namespace axle::runtime
