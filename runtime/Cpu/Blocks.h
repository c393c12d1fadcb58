// Runs generated code on the pool's threads, and ends it where it breaks a rule.
#pragma once

#include "Pool.h"

#include <atomic>
#include <mutex>
#include <optional>

namespace axle::runtime {

/// Why generated code has not returned.
struct Stop {
  static constexpr std::int32_t Trapped = -1;

  std::int32_t Site = Trapped; // among the kernel's
  std::int64_t A = 0, B = 0;
};

class Blocks : SharedWork {
public:
  /// Runs them as `share` does. Those after one that stops may be left out, and the first stop in
  /// their order comes back, so that it is the same on every run.
  std::optional<Stop> runAll(std::int64_t Count, std::int64_t Turn);

  // For the code that runs within a block.

  /// Jumps out of it, past all destructors.
  [[noreturn]] static void stop(const Stop &Why);
  static void awaitTurn(std::int64_t Block);
  static void endTurn(std::int64_t Block);

protected:
  ~Blocks() = default;

private:
  virtual void runBlock(std::int64_t Block, unsigned Seat) = 0;
  void run(std::int64_t First, std::int64_t End, unsigned Seat) noexcept final;

  std::atomic<std::int64_t> FirstStopped = INT64_MAX, WhoseTurn = 0;
  std::mutex Lock;
  std::optional<Stop> Reason;
};

/// Calls `Body(Block, Seat)` for each.
template <typename Callable>
std::optional<Stop> runBlocks(std::int64_t Count, std::int64_t Turn, const Callable &Body) {
  struct Calls final : Blocks {
    explicit Calls(const Callable &Body) : Body(Body) {}
    void runBlock(std::int64_t Block, unsigned Seat) override { Body(Block, Seat); }
    const Callable &Body;
  };
  return Calls(Body).runAll(Count, Turn);
}

} // namespace axle::runtime
