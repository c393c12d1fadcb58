// Cooperative threads of execution, for x86-64.

#pragma once

#include <cstddef>
#include <cstdint>

namespace axle::sim {

/// Holds a stack only from start() to release(), and stacks are reused newest first: threads that
/// never wait all run on the same warm one. Not thread-safe.
class Fiber {
public:
  Fiber() = default;
  Fiber(const Fiber &) = delete;
  Fiber &operator=(const Fiber &) = delete;
  ~Fiber() { release(); }

  /// Makes the next resume() call \p Entry, which must never return.
  void start(void (*Entry)());
  bool started() const { return StackTop != nullptr; }

  /// Runs the fiber until it calls suspend().
  void resume();
  void suspend();

  /// Gives the stack back without unwinding it.
  void release();

  bool stackHolds(uint64_t Address, uint64_t Size) const;

private:
  std::byte *StackTop = nullptr;
  void *OtherSide = nullptr; ///< The stack pointer of the fiber or its resumer, whichever waits.
};

} // namespace axle::sim
