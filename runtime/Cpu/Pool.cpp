#include "Pool.h"

#include "Cores.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <dlfcn.h>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <utility>

namespace axle::runtime {
namespace {

struct Job {
  void drain(unsigned Seat) {
    for (std::int64_t First = Next.load(std::memory_order_relaxed); First < Count;) {
      // Long stretches first, which keep their neighbours in the cache, and short ones to end
      // level.
      const std::int64_t Length = Turn ? Turn : (Count - First - 1) / (2 * Seats) + 1;
      const std::int64_t End = First + std::min(Length, Count - First);
      if (Next.compare_exchange_weak(First, End, std::memory_order_relaxed)) {
        Work.run(First, End, Seat);
        First = End;
      }
    }
  }

  SharedWork &Work;
  const std::int64_t Count, Turn, Seats;
  std::atomic<std::int64_t> Next = 0;
  // These change under the pool's lock.
  unsigned Seated = 1;
  std::atomic<unsigned> Helpers = 0;
  Job *Older = nullptr;
};

/// Waking a thread takes as long as a small launch, so it watches for a while before it sleeps.
template <typename Condition> bool holdsSoon(Condition Holds) {
  using namespace std::chrono;
  const auto Limit = steady_clock::now() + 50us;
  while (!Holds()) {
    if (steady_clock::now() > Limit)
      return false;
    std::this_thread::yield();
  }
  return true;
}

class Pool {
public:
  explicit Pool(unsigned Threads) : Threads(Threads) {}

  void run(Job &Own) {
    {
      const std::lock_guard Guard(Lock);
      startHelpers(Own.Seats - 1);
      Own.Older = std::exchange(Newest, &Own);
    }
    ++Posted;
    for (std::int64_t Seat = 1; Seat < Own.Seats; ++Seat)
      HasWork.notify_one();
    Own.drain(0);

    std::unique_lock Guard(Lock);
    Job **Link = &Newest;
    while (*Link != &Own)
      Link = &(*Link)->Older;
    *Link = Own.Older;
    Guard.unlock();
    if (auto IsAlone = [&] { return Own.Helpers == 0; }; !holdsSoon(IsAlone)) {
      Guard.lock();
      HasLeft.wait(Guard, IsAlone);
    }
  }

  const unsigned Threads;

private:
  /// Where the system refuses more threads, those that there are do the work.
  void startHelpers(std::int64_t Wanted) {
    if (Started >= Wanted)
      return;
    // They run this code until the process ends, even if it is in a library that is closed.
    if (Dl_info Library; dladdr(reinterpret_cast<void *>(&threadCount), &Library))
      dlopen(Library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    // The program's signals are for its own threads.
    sigset_t Foreign, Outer;
    sigfillset(&Foreign);
    for (const int Own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF})
      sigdelset(&Foreign, Own);
    pthread_sigmask(SIG_BLOCK, &Foreign, &Outer);
    auto Help = [](void *Self) -> void * { static_cast<Pool *>(Self)->help(); };
    for (pthread_t Thread; Started < Wanted && pthread_create(&Thread, nullptr, Help, this) == 0;) {
      ++Started;
      pthread_setname_np(Thread, "axle");
      pthread_detach(Thread);
    }
    pthread_sigmask(SIG_SETMASK, &Outer, nullptr);
  }

  Job *findWork() const {
    Job *Open = Newest;
    while (Open && (Open->Seated == Open->Seats || Open->Next >= Open->Count))
      Open = Open->Older;
    return Open;
  }

  [[noreturn]] void help() {
    std::unique_lock Guard(Lock);
    while (true) {
      if (Job *Open = findWork()) {
        const unsigned Seat = Open->Seated++;
        ++Open->Helpers;
        Guard.unlock();
        Open->drain(Seat);
        Guard.lock();
        if (--Open->Helpers == 0)
          HasLeft.notify_all();
        continue;
      }
      const std::uint64_t Seen = Posted;
      Guard.unlock();
      const bool IsBusy = holdsSoon([&] { return Posted != Seen; });
      Guard.lock();
      if (!IsBusy && !findWork())
        HasWork.wait(Guard);
    }
  }

  std::mutex Lock;
  std::condition_variable HasWork, HasLeft;
  Job *Newest = nullptr;
  std::atomic<std::uint64_t> Posted = 0;
  std::int64_t Started = 0;
};

/// Never destroyed. The child of a `fork` has none of its threads, and makes its own.
constinit std::atomic<Pool *> Current = nullptr;
constinit std::atomic<Pool *> Orphan = nullptr; // where a leak checker still finds the parent's

Pool &pool() {
  if (Pool *Known = Current.load(std::memory_order_acquire))
    return *Known;
  [[maybe_unused]] static const int Registered =
      pthread_atfork(nullptr, nullptr, [] { Orphan = Current.exchange(nullptr); });
  auto Fresh = std::make_unique<Pool>(countThreads());
  Pool *Winner = nullptr;
  return Current.compare_exchange_strong(Winner, Fresh.get()) ? *Fresh.release() : *Winner;
}

} // namespace

unsigned threadCount() { return pool().Threads; }

void share(SharedWork &Work, std::int64_t Count, std::int64_t Turn) {
  const std::int64_t Turns = (Count - 1) / std::max<std::int64_t>(Turn, 1) + 1;
  if (Turns <= 1 || threadCount() == 1)
    return Work.run(0, Count, 0);
  Job Own{Work, Count, Turn, std::min<std::int64_t>(Turns, threadCount())};
  pool().run(Own);
}

} // namespace axle::runtime
