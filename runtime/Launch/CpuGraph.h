// A graph on the CPU: launches and copies, with the arguments that they were recorded with.
#pragma once

#include "Kernel.h"
#include "Rules/Capture.h"

#include <functional>
#include <set>

namespace axle::runtime {

class CpuGraph : public Capture {
public:
  using Capture::record;

  /// Allocates the arrays among \p Results, which each replay fills. Keeps \p Module alive.
  void addLaunch(Kernel &Code, detail::cpu_call Call, Arguments Given,
                 std::span<detail::result> Results, const std::shared_ptr<void> &Module);
  void addCopy(const detail::memory &From, const region &To);

  void replay();

private:
  /// Where a replay finds the elements: host data is read now, and arrays are kept alive.
  region keep(const detail::memory &Array, bool Writes);

  std::mutex Lock;
  std::vector<std::function<void()>> Steps;
  std::set<std::shared_ptr<std::byte>> Memory;
};

} // namespace axle::runtime
