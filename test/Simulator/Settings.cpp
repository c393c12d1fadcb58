#include "Settings.h"

#include <algorithm>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace axle::sim {
namespace {

constexpr unsigned KiB = 1024;

struct Multiprocessor {
  unsigned Threads, Blocks, OptInSharedBytes;
};

Multiprocessor multiprocessorOf(unsigned Arch) {
  if (Arch < 75)
    return {2048, 32, 96 * KiB};
  if (Arch < 80)
    return {1024, 16, 64 * KiB};
  if (Arch == 80)
    return {2048, 32, 163 * KiB};
  if (Arch < 90 || Arch >= 120)
    return {1536, 16, 99 * KiB};
  return {2048, 32, 227 * KiB};
}

uint64_t read(const char *Name, uint64_t Default, uint64_t Min, uint64_t Max = INT32_MAX) {
  const char *Text = std::getenv(Name);
  return Text && *Text ? parseSetting(Name, Text, Min, Max) : Default;
}

Settings readSettings() {
  constexpr unsigned MaxThreads = WarpSize * MaxWarpsPerBlock;
  Settings S{};
  S.Seed = read("AXLE_SIM_SEED", 1, 0, UINT64_MAX);
  S.MemoryBytes = read("AXLE_SIM_MEMORY", uint64_t{4} << 30, 0, uint64_t{1} << 46);
  S.Arch = read("AXLE_SIM_ARCH", 90, 10);
  S.DriverVersion = read("AXLE_SIM_DRIVER_VERSION", 13000, 1000);
  S.Devices = read("AXLE_SIM_DEVICES", 1, 0, 64);
  S.Multiprocessors = read("AXLE_SIM_SMS", 4, 1, 1024);
  S.MaxGrid = read("AXLE_SIM_MAX_GRID", INT32_MAX, 1);
  S.MaxThreadsPerBlock = read("AXLE_SIM_MAX_THREADS", MaxThreads, 1, MaxThreads);
  S.Registers = read("AXLE_SIM_REGISTERS", 32, 1, 255);
  S.BlockNanoseconds = read("AXLE_SIM_BLOCK_NS", 1000, 0);
  S.Watchdog = read("AXLE_SIM_WATCHDOG", 0, 0, 1);

  Multiprocessor Typical = multiprocessorOf(S.Arch);
  S.ThreadsPerMultiprocessor = Typical.Threads;
  S.BlocksPerMultiprocessor = Typical.Blocks;
  S.OptInSharedBytes = read("AXLE_SIM_SHARED", Typical.OptInSharedBytes, 0, 1024 * KiB);
  S.DefaultSharedBytes = std::min(S.OptInSharedBytes, 48 * KiB);
  S.ReservedSharedBytes = S.Arch >= 80 ? KiB : 0;
  return S;
}

} // namespace

unsigned Settings::occupancy(unsigned Threads, uint64_t SharedBytes) const {
  if (Threads > MaxThreadsPerBlock || SharedBytes > OptInSharedBytes)
    return 0;
  unsigned Warps = (Threads + WarpSize - 1) / WarpSize;
  unsigned Blocks = std::min(BlocksPerMultiprocessor, ThreadsPerMultiprocessor / WarpSize / Warps);
  Blocks = std::min(Blocks, RegistersPerMultiprocessor / (Registers * WarpSize * Warps));
  if (unsigned Footprint = SharedBytes + ReservedSharedBytes)
    Blocks = std::min(Blocks, sharedBytesPerMultiprocessor() / Footprint);
  return Blocks;
}

const Settings &settings() {
  static const Settings Current = readSettings();
  return Current;
}

uint64_t parseSetting(const char *Name, std::string_view Text, uint64_t Min, uint64_t Max) {
  uint64_t Value = 0;
  auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Value);
  if (Error == std::errc() && End == Text.end() && Min <= Value && Value <= Max)
    return Value;
  std::fprintf(stderr,
               "axle-sim: %s: expected a number from %" PRIu64 " to %" PRIu64 ", not '%.*s'\n",
               Name, Min, Max, static_cast<int>(Text.size()), Text.begin());
  std::abort();
}

} // namespace axle::sim
