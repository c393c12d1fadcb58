// The threads that help with launches on the CPU. They start when first needed, and sleep when
// idle.
#pragma once

#include <cstdint>

namespace axle::runtime {

/// How many threads may share some work, with the one that asks.
unsigned threadCount();

class SharedWork {
public:
  /// \p Seat is below `threadCount`, and no other thread has it for this work.
  virtual void run(std::int64_t First, std::int64_t End, unsigned Seat) noexcept = 0;

protected:
  ~SharedWork() = default;
};

/// Hands out the numbers below \p Count in order, \p Turn at a time or with 0 as suits the threads,
/// and returns when all have run. The caller takes part, so any thread may call, even from within.
void share(SharedWork &Work, std::int64_t Count, std::int64_t Turn);

} // namespace axle::runtime
