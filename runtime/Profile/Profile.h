// AXLE_PROFILE: times every launch, and prints the totals at exit.
#pragma once

#include "Nvtx.h"
#include "Rules/Preconditions.h"

namespace axle::runtime {

class Stream;

bool readProfileSetting();

/// Times the work that is queued while it lives, without waiting for it.
class ProfileScope {
public:
  /// Needs a turn on \p Queue, which is null on the CPU. Calls \p CountBytes only when profiling.
  template <typename Counter> ProfileScope(Stream *Queue, const Origin &Code, Counter CountBytes) {
    if (isOn())
      Running = begin(Queue, Code, CountBytes());
  }
  ~ProfileScope() {
    if (Running)
      end(Running);
  }
  ProfileScope(const ProfileScope &) = delete;
  ProfileScope &operator=(const ProfileScope &) = delete;

  struct Sample;

private:
  static bool isOn() {
    static const bool Setting = readProfileSetting();
    return Setting;
  }
  static Sample *begin(Stream *Queue, const Origin &Code, std::uint64_t Bytes);
  static void end(Sample *Begun) noexcept;

  Sample *Running = nullptr;
};

/// The least traffic that a launch could cause if it uses all its elements: each array once, and an
/// `inout` twice.
std::uint64_t bytesMoved(const format::Image &Plan, Arguments Given,
                         std::span<const std::int64_t> Sizes);

} // namespace axle::runtime
