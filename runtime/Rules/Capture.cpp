#include "Capture.h"

#include "Errors/Origin.h"
#include "Memory/Overlap.h"

#include <axle/error.h>

#include <algorithm>
#include <utility>

namespace axle::runtime {
namespace {

constinit thread_local Capture *Innermost = nullptr;

} // namespace

void Capture::record(Recorder Work) {
  Outer = std::exchange(Innermost, this);
  auto Close = [&] {
    Innermost = Outer;
    IsOpen = false;
    std::lock_guard Guard(WritesLock);
    Writes = {};
  };
  try {
    Work.Call(Work.Closure);
  } catch (...) {
    Close();
    throw;
  }
  Close();
}

void Capture::noteWrite(const region &Elements) {
  std::lock_guard Guard(WritesLock);
  Writes.push_back(Elements);
}

void Capture::checkReadable(const region &Elements) {
  for (Capture *Open = Innermost; Open; Open = Open->Outer)
    Open->checkUnwritten(Elements);
}

void Capture::checkUnwritten(const region &Elements) {
  std::lock_guard Guard(WritesLock);
  if (std::ranges::any_of(Writes, [&](const region &W) { return overlap(W, Elements); }))
    refuseInCapture("reading an array that the captured work writes");
}

void refuseInCapture(const std::string &What) {
  throw error(errc::argument, What + " is not possible during a capture, where nothing runs yet");
}

void checkCapturable(const format::Image &Plan, Arguments Given, bool ValuesStayOnDevice) {
  auto Refuse = [](const std::string &Why) {
    throw error(errc::argument,
                "this launch cannot be captured, since it waits to hand back " + Why);
  };
  for (std::size_t I = 0; I < Given.size(); ++I)
    if (isWritten(Plan.Parameters[I]) && Given[I].array.on_host)
      Refuse(nameOfArgument(Plan, I) + ", which is on the host; pass an array");
  format::forEachStep(Plan.Steps, [](const format::Step &S) {
    if (S.Kind == format::StepKind::Fetch)
      throw error(errc::argument, "this launch cannot be captured, since it waits at " +
                                      formatLine(S.Where) + " for a size that comes from the data");
  });
  const bool ReturnsValue =
      !ValuesStayOnDevice && std::ranges::any_of(Plan.Results, [](auto &R) { return !R.IsArray; });
  for (const format::Buffer &B : Plan.Buffers)
    if (B.Kind == format::BufferKind::ValueResult &&
        (ReturnsValue || B.Index >= Plan.Results.size()))
      Refuse(ReturnsValue ? "a value; write that to an out<T, 0>"
                          : "the length of a selection; use copy_if");
}

} // namespace axle::runtime
