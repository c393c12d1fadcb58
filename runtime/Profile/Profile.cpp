#include "Profile.h"

#include "Cuda/Event.h"
#include "Memory/Strides.h"
#include "Rules/Buffers.h"
#include "Settings/Settings.h"

#include <axle/detail/duration.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <exception>
#include <map>
#include <optional>

namespace axle::runtime {

struct ProfileScope::Sample {
  const Origin *Code = nullptr;
  std::uint64_t Bytes = 0;
  std::uint64_t Grids = 0;
  int Exceptions = std::uncaught_exceptions();
  // On a GPU:
  Stream *Queue = nullptr; // until the scope ends
  std::optional<Event> Start, Stop;
  // On the CPU:
  std::chrono::steady_clock::time_point Began;
};

namespace {

using Sample = ProfileScope::Sample;

struct Total {
  std::uint64_t Calls = 0, Grids = 0, Bytes = 0;
  double Milliseconds = 0;
};

class Profile {
public:
  /// It is first used after the driver has started, so it reports before that shuts down.
  static Profile &get() {
    static Profile *const Instance = [] {
      std::atexit([] { get().report(); });
      return new Profile; // static destructors may still launch
    }();
    return *Instance;
  }

  void add(std::unique_ptr<Sample> Ended) {
    std::lock_guard Guard(Lock);
    if (!Ended->Stop) {
      const auto Time = std::chrono::steady_clock::now() - Ended->Began;
      return count(*Ended, std::chrono::duration<double, std::milli>(Time).count());
    }
    Pending.push_back(std::move(Ended));
    collect(/*Waits=*/false);
  }

private:
  void count(const Sample &Done, double Milliseconds) {
    Total &Sum = Totals[Done.Code];
    ++Sum.Calls;
    Sum.Grids += Done.Grids;
    Sum.Bytes += Done.Bytes;
    Sum.Milliseconds += Milliseconds;
  }

  /// Drops the samples of a GPU that has failed.
  void collect(bool Waits) {
    for (; !Pending.empty(); Pending.pop_front()) {
      const Sample &Oldest = *Pending.front();
      bool IsRunning = false;
      cleanUp(Oldest.Stop->Gpu, [&] {
        IsRunning = !Waits && !Oldest.Stop->hasHappened();
        if (!IsRunning)
          count(Oldest, Oldest.Stop->millisecondsSince(*Oldest.Start));
      });
      if (IsRunning)
        return;
    }
  }

  void report() {
    std::lock_guard Guard(Lock);
    collect(/*Waits=*/true);
    std::vector<std::pair<const Origin *, Total>> Rows(Totals.begin(), Totals.end());
    std::sort(Rows.begin(), Rows.end(), [](const auto &A, const auto &B) {
      return std::tie(B.second.Milliseconds, A.first->Title) <
             std::tie(A.second.Milliseconds, B.first->Title);
    });
    std::fprintf(stderr, "axle: profile\n%10s %10s %12s %12s %10s  %s\n", "calls", "grids",
                 "total ms", "mean us", "GB/s", "what");
    for (const auto &[Code, Sum] : Rows) {
      char Bandwidth[32] = "-";
      if (Sum.Bytes > 0 && Sum.Milliseconds > 0)
        std::snprintf(Bandwidth, sizeof Bandwidth, "%.1f", Sum.Bytes / Sum.Milliseconds / 1e6);
      std::fprintf(stderr, "%10" PRIu64 " %10" PRIu64 " %12.3f %12.1f %10s  %s\n", Sum.Calls,
                   Sum.Grids, Sum.Milliseconds, 1000 * Sum.Milliseconds / Sum.Calls, Bandwidth,
                   Code->Title.c_str());
    }
  }

  std::mutex Lock;
  std::deque<std::unique_ptr<Sample>> Pending;
  std::map<const Origin *, Total> Totals;
};

} // namespace

bool readProfileSetting() {
  const std::string_view Choice = setting("AXLE_PROFILE", "");
  if (!Choice.empty() && Choice != "0" && Choice != "1")
    throw error(errc::argument, "AXLE_PROFILE is '" + std::string(Choice) + "'; it must be 0 or 1");
  return Choice == "1";
}

Sample *ProfileScope::begin(Stream *Queue, const Origin &Code, std::uint64_t Bytes) {
  if (Queue && Queue->graph())
    return nullptr;
  auto Fresh = std::make_unique<Sample>();
  Fresh->Code = &Code;
  Fresh->Bytes = Bytes;
  Fresh->Queue = Queue;
  if (Queue) {
    Fresh->Grids = Queue->Grids;
    Fresh->Start.emplace(*Queue);
  } else {
    Fresh->Began = std::chrono::steady_clock::now();
  }
  return Fresh.release();
}

void ProfileScope::end(Sample *Begun) noexcept {
  std::unique_ptr<Sample> Ended(Begun);
  if (std::uncaught_exceptions() > Ended->Exceptions)
    return;
  if (Stream *Queue = Ended->Queue) {
    Ended->Grids = Queue->Grids - Ended->Grids;
    cleanUp(Queue->Gpu, [&] { Ended->Stop.emplace(*Queue); });
    if (!Ended->Stop)
      return;
  }
  Profile::get().add(std::move(Ended));
}

std::uint64_t bytesMoved(const format::Image &Plan, Arguments Given,
                         std::span<const std::int64_t> Sizes) {
  if (!Plan.Steps.empty())
    return 0; // it depends on how often each block runs
  std::uint64_t Bytes = 0;
  for (std::size_t I = 0; I < Given.size(); ++I) {
    if (Given[I].value)
      continue;
    const region &Elements = Given[I].array.elements;
    const std::uint64_t Distinct =
        std::min(rangeOf(packedLike(Elements)).size(), rangeOf(Elements).size());
    Bytes += Distinct * (Plan.Parameters[I].Use == format::Access::inout ? 2 : 1);
  }
  for (const format::Buffer &B : Plan.Buffers)
    if (B.Kind == format::BufferKind::ArrayResult)
      Bytes += rangeOf(layoutOf(B, Sizes)).size();
  return Bytes;
}

} // namespace axle::runtime
