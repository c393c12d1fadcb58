// A launch on one device, for code that runs the stages itself and has more to do between them.
#pragma once

#include "Preconditions.h"

#include <functional>

namespace axle::runtime {

/// Has checked the arguments, and put them on the device. Work may run later, but in order.
class Worker {
public:
  /// Memory until the launch ends.
  virtual std::uint64_t allocate(std::uint64_t Bytes) = 0;
  /// Gives a block's buffers their `Addresses`, from `Sizes` and `Arrays`.
  virtual void place(const format::Block &Part) = 0;
  /// With the sizes and addresses as they are now.
  virtual void runStage(std::uint32_t Index, Arguments Given) = 0;
  virtual void copy(const detail::region &From, const detail::region &To) = 0;

  /// Each waits, and throws for a rule that was broken. The value has up to 8 bytes.
  virtual void wait() = 0;
  virtual std::int64_t read(const detail::region &Value) = 0;

  std::vector<detail::region> &Arrays; // by parameter
  std::vector<std::int64_t> &Sizes;
  std::vector<std::uint64_t> &Addresses; // by buffer

protected:
  Worker(std::vector<detail::region> &Arrays, std::vector<std::int64_t> &Sizes,
         std::vector<std::uint64_t> &Addresses)
      : Arrays(Arrays), Sizes(Sizes), Addresses(Addresses) {}
  ~Worker() = default;
};

/// Runs the kernel's blocks in place of the launch, which then hands back the results.
using Director = std::function<void(Worker &)>;

} // namespace axle::runtime
