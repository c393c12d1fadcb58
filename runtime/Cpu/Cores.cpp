#include "Cores.h"
#include "Settings/Settings.h"

#include <axle/error.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sched.h>

using axle::format::InstructionSet;

namespace axle::runtime {
namespace {

/// Both versions of control groups give microseconds in a period. No limit reads as none here.
std::optional<unsigned> quotaIn(const std::string &Folder) {
  long long Time = 0, Period = 0;
  if (!(std::ifstream(Folder + "/cpu.max") >> Time >> Period)) {
    std::ifstream(Folder + "/cpu.cfs_quota_us") >> Time;
    std::ifstream(Folder + "/cpu.cfs_period_us") >> Period;
  }
  return Time > 0 && Period > 0 ? std::optional<unsigned>((Time + Period - 1) / Period)
                                : std::nullopt;
}

unsigned coresInMask() {
  constexpr std::size_t Sets = 16; // of 1024 cores each
  cpu_set_t Mask[Sets];
  return sched_getaffinity(0, sizeof Mask, Mask) == 0 ? CPU_COUNT_S(sizeof Mask, Mask) : 1;
}

std::optional<InstructionSet> detect() {
#ifdef __x86_64__
  __builtin_cpu_init();
  // No processor has these and lacks the rest of the level.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return InstructionSet::Baseline;
  return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                 __builtin_cpu_supports("avx512dq")
             ? InstructionSet::Avx512
             : InstructionSet::Avx2;
#else
  return std::nullopt;
#endif
}

} // namespace

std::optional<unsigned> quotaOf(const std::string &Membership, const std::string &Root) {
  std::optional<unsigned> Least;
  std::ifstream Groups(Membership);
  for (std::string Id, Controllers, Path; std::getline(Groups, Id, ':') &&
                                          std::getline(Groups, Controllers, ':') &&
                                          std::getline(Groups, Path);) {
    if (!Controllers.empty() && ("," + Controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const std::string Mount = Controllers.empty() ? Root : Root + "/cpu";
    // Each group above limits it too, and a container may see only one of those.
    for (Path += '/'; !Path.empty(); Path.erase(Path.rfind('/') + 1)) {
      if (const std::optional Own = quotaIn(Mount + Path))
        Least = std::min(*Own, Least.value_or(*Own));
      Path.pop_back();
    }
  }
  return Least;
}

unsigned countThreads() {
  unsigned Most = coresInMask();
  if (const char *Text = setting("AXLE_THREADS")) {
    unsigned Cap = 0;
    if (*std::from_chars(Text, Text + std::strlen(Text), Cap).ptr != '\0' || Cap == 0)
      throw error(errc::argument,
                  std::string("AXLE_THREADS is '") + Text + "'; it must be a number from 1 on");
    Most = std::min(Most, Cap);
  }
  return std::min(Most, quotaOf("/proc/self/cgroup", "/sys/fs/cgroup").value_or(Most));
}

std::optional<InstructionSet> instructionSet() {
  const std::optional<InstructionSet> Best = detect();
  const char *Name = setting("AXLE_CPU_ISA");
  if (!Name || !Best)
    return Best;
  const auto *Found = std::ranges::find(format::InstructionSetNames, Name);
  if (Found == std::end(format::InstructionSetNames))
    throw error(errc::argument,
                std::string("AXLE_CPU_ISA is '") + Name + "'; it must be baseline, avx2 or avx512");
  return std::min(*Best, static_cast<InstructionSet>(Found - format::InstructionSetNames));
}

StandardArithmetic::StandardArithmetic() {
#ifdef __x86_64__
  constexpr unsigned Standard = 0x1f80, RaisedFlags = 0x3f;
  if (const unsigned Now = __builtin_ia32_stmxcsr(); (Now & ~RaisedFlags) != Standard) {
    Outer = Now;
    __builtin_ia32_ldmxcsr(Standard);
  }
#endif
}

StandardArithmetic::~StandardArithmetic() {
#ifdef __x86_64__
  if (Outer)
    __builtin_ia32_ldmxcsr(*Outer);
#endif
}

} // namespace axle::runtime
