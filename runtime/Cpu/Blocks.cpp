// Generated code has no unwind tables and holds nothing, so it is left by `longjmp`.
#include "Blocks.h"

#include "Cores.h"

#include <csetjmp>
#include <thread>
#include <utility>

namespace axle::runtime {
namespace {

struct Running {
  Blocks *All;
  std::int64_t Block;
  std::jmp_buf Exit;
};

constinit thread_local Running *OnThisThread = nullptr;

} // namespace

std::optional<Stop> Blocks::runAll(std::int64_t Count, std::int64_t Turn) {
  share(*this, Count, Turn);
  return Reason;
}

void Blocks::run(std::int64_t First, std::int64_t End, unsigned Seat) noexcept {
  const StandardArithmetic Rules;
  Running Own;
  Own.All = this;
  Own.Block = First;
  Running *const Outer = std::exchange(OnThisThread, &Own);
  if (setjmp(Own.Exit) == 0) // NOLINT(modernize-avoid-setjmp-longjmp)
    for (; Own.Block < std::min(End, FirstStopped.load(std::memory_order_relaxed)); ++Own.Block)
      runBlock(Own.Block, Seat);
  OnThisThread = Outer;
}

void Blocks::stop(const Stop &Why) {
  Running &Own = *OnThisThread;
  if (const std::lock_guard Guard(Own.All->Lock); Own.Block < Own.All->FirstStopped) {
    Own.All->Reason = Why;
    Own.All->FirstStopped = Own.Block;
  }
  std::longjmp(Own.Exit, 1); // NOLINT(modernize-avoid-setjmp-longjmp)
}

/// The block before was handed out earlier, so its thread is at work on it.
void Blocks::awaitTurn(std::int64_t Block) {
  Blocks &All = *OnThisThread->All;
  while (All.WhoseTurn.load(std::memory_order_acquire) != Block) {
    if (All.FirstStopped < Block)
      stop({});
    std::this_thread::yield();
  }
}

void Blocks::endTurn(std::int64_t Block) {
  OnThisThread->All->WhoseTurn.store(Block + 1, std::memory_order_release);
}

} // namespace axle::runtime
