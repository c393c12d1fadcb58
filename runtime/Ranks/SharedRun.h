// Runs a kernel's blocks on this rank's rows, in step with the other ranks.
#pragma once

#include "Errors/Origin.h"
#include "Link.h"
#include "Rules/Worker.h"
#include "Schedule.h"

#include <map>

/// All ranks make the same launches, so each finds here what the others do, or none does.
struct axle::detail::ranks_state {
  struct Remembered {
    std::vector<std::int64_t> Key;
    runtime::Schedule Work;
  };

  runtime::Stream *Queue = nullptr; // of the link; null on the CPU
  std::unique_ptr<runtime::Link> Mail;
  /// The last of each block, by its kernel and its first stage and buffer.
  std::map<std::tuple<const format::Image *, std::uint32_t, std::uint32_t>, Remembered> Schedules;
};

namespace axle::runtime {

struct SharedLaunch {
  const format::Image &Plan;
  const Origin &Source;
  Arguments Given;
  const Partitions &Layout;
  Agreement &All;
  Stream *Queue;
  /// Gets the array results that every rank has whole.
  std::vector<std::uint32_t> &WholeResults;
};

/// Begins with a vote, and must be followed by one. Throws only what every rank does at that point,
/// or where its next step would be a vote.
void runOnRanks(const SharedLaunch &Launch, Worker &Device);

/// A vote, which fails unless all ranks launch one kernel in one way, on the same arguments.
void agreeOnLaunch(const SharedLaunch &Launch, bool IsReference);

} // namespace axle::runtime
