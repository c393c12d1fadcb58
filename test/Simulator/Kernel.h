// A kernel compiled for the host, and one launch of it.

#pragma once

#include "Access.h"

#include <cstddef>
#include <cuda.h>
#include <memory>
#include <string>
#include <vector>

namespace axle::sim {

class Heap;

struct Kernel {
  std::string Name;
  /// Runs one thread. Null for the kernel that `steer` stands in for.
  void (*Entry)(const std::byte *Arguments) = nullptr;
  /// Where Entry expects each argument.
  std::vector<Extent> Parameters;
  /// The constant globals of the kernel's module.
  std::vector<Extent> Constants;
  unsigned MaxThreads = 0;
  unsigned RequiredThreads = 0; ///< 0 if any number will do.
  /// Its first instruction waits for the grid before it.
  bool WaitsAtStart = false;
};

struct Launch {
  std::shared_ptr<const Kernel> Code;
  std::vector<std::byte> Arguments;
  unsigned Blocks;
  unsigned Threads;
  unsigned SharedBytes;
  int Device;
  uint64_t Seed;
  unsigned ClusterBlocks = 1;
};

/// Runs \p Work to its end or to its first fault, which it reports on stderr. Not thread-safe.
CUresult execute(const Launch &Work, Heap &Memory);

} // namespace axle::sim
