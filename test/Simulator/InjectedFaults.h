// Counts driver calls, and fails those that a test has asked to fail.

#pragma once

#include <cstdint>
#include <cuda.h>
#include <map>
#include <string>
#include <string_view>

namespace axle::sim {

class InjectedFaults {
public:
  /// Takes its first rules from AXLE_SIM_FAIL.
  InjectedFaults();

  void set(std::string_view Name, CUresult Code, int Skip, int Count);

  /// Counts a call, and returns the error that it is to fail with, if any.
  CUresult onCall(std::string_view Name);
  uint64_t callCount(std::string_view Name) { return entry(Name).Calls; }

private:
  struct Entry {
    uint64_t Calls = 0;
    CUresult Code = CUDA_SUCCESS;
    int Skip = 0;
    int Count = 0;
  };

  Entry &entry(std::string_view Name);

  std::map<std::string, Entry> Entries;
};

} // namespace axle::sim
