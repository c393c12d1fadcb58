// The size and limits of the simulated machine.

#pragma once

#include <cstdint>
#include <string_view>

namespace axle::sim {

inline constexpr unsigned WarpSize = 32;
inline constexpr unsigned RegistersPerMultiprocessor = 65536;
inline constexpr unsigned MaxWarpsPerBlock = 32;

struct Settings {
  uint64_t Seed;
  uint64_t MemoryBytes;
  unsigned Arch; ///< Compute capability, as in sm_90.
  unsigned DriverVersion;
  unsigned Devices;
  unsigned Multiprocessors;
  unsigned MaxGrid;
  unsigned MaxThreadsPerBlock;
  unsigned ThreadsPerMultiprocessor;
  unsigned BlocksPerMultiprocessor;
  unsigned DefaultSharedBytes;
  unsigned OptInSharedBytes;
  unsigned ReservedSharedBytes; ///< What each resident block costs beyond its own.
  unsigned Registers;           ///< That each thread is said to use.
  uint64_t BlockNanoseconds;
  bool Watchdog;

  unsigned sharedBytesPerMultiprocessor() const { return OptInSharedBytes + ReservedSharedBytes; }

  /// How many blocks of this shape one multiprocessor holds at once.
  unsigned occupancy(unsigned Threads, uint64_t SharedBytes) const;
};

/// Read from the environment on first use.
const Settings &settings();

/// Parses the decimal \p Text of the setting \p Name. A bad one ends the process: a test that ran
/// on the default instead would pass for the wrong reason.
uint64_t parseSetting(const char *Name, std::string_view Text, uint64_t Min, uint64_t Max);

} // namespace axle::sim
