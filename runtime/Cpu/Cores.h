// How many threads the CPU's work may take, and which instructions.
#pragma once

#include "Format/CpuCode.h"

#include <optional>

namespace axle::runtime {

/// The least of what the affinity mask, the container's quota and AXLE_THREADS allow.
unsigned countThreads();

/// In cores, rounded up. \p Membership is like /proc/self/cgroup, and \p Root like /sys/fs/cgroup.
std::optional<unsigned> quotaOf(const std::string &Membership, const std::string &Root);

/// The best that the processor has and AXLE_CPU_ISA allows. Nothing if it is no x86-64.
std::optional<format::InstructionSet> instructionSet();

/// While it lives the thread rounds to the nearest and keeps denormals, whatever the program has
/// set, so that all threads get the same bits.
class StandardArithmetic {
public:
  StandardArithmetic();
  ~StandardArithmetic();
  StandardArithmetic(const StandardArithmetic &) = delete;
  StandardArithmetic &operator=(const StandardArithmetic &) = delete;

private:
  std::optional<unsigned> Outer;
};

} // namespace axle::runtime
