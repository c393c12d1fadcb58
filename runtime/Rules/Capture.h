// The rules of `stream::capture`, on the CPU and the GPU alike.
#pragma once

#include "Memory/Strides.h"
#include "Preconditions.h"

#include <atomic>
#include <mutex>

namespace axle::runtime {

/// What `stream::capture` was given.
struct Recorder {
  void (*Call)(void *);
  void *Closure;
};

/// A graph, as far as the rules are concerned.
class Capture {
public:
  /// Whether work is still being recorded.
  bool isOpen() const { return IsOpen; }

  /// Throws if this thread is recording a write to the elements, which has not happened yet.
  static void checkReadable(const region &Elements);

  /// Throws if this capture has recorded a write to the elements.
  void checkUnwritten(const region &Elements);

protected:
  /// Calls the user's function, and closes the capture even if that throws.
  void record(Recorder Work);
  void noteWrite(const region &Elements);

private:
  std::atomic<bool> IsOpen = true;
  Capture *Outer = nullptr; // that this thread began earlier, on another stream
  std::mutex WritesLock;
  std::vector<region> Writes;
};

/// \p What is as in "waiting for the stream".
[[noreturn]] void refuseInCapture(const std::string &What);

/// Throws if the launch would wait in order to hand something back.
void checkCapturable(const format::Image &Plan, Arguments Given, bool ValuesStayOnDevice = false);

} // namespace axle::runtime
