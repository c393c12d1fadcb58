// A kernel's code for this processor, ready to run.
#pragma once

#include "Choice/Chooser.h"

namespace axle::runtime {

class MachineCode {
public:
  /// The image's best code that this processor runs, if it has any.
  static const format::CpuCode *bestOf(const format::Image &Plan);

  MachineCode(const format::Image &Plan, const format::CpuCode &Code);

  struct Choice {
    StageCall Call;
    format::BlockFunction Function;
  };
  /// As `Chooser::choose`.
  Choice choose(std::size_t Stage, const LaunchFacts &Facts, std::span<std::uint64_t> Words) const;

  const format::CpuCode &Code;

private:
  struct Unmapper {
    std::size_t Bytes;
    void operator()(char *Start) const;
  };

  const format::Image &Plan;
  std::unique_ptr<char, Unmapper> Pages;
  std::vector<std::unique_ptr<Chooser>> Choosers;
  std::vector<std::size_t> FirstEntries; // by stage
};

} // namespace axle::runtime
