// What a kernel's blocks see as their arguments: the launch's own, and what they hand on.
#pragma once

#include "Rules/Preconditions.h"

#include <functional>

namespace axle::runtime {

class Variables {
public:
  using Allocator = std::function<std::uint64_t(std::uint64_t Bytes)>;
  /// For each array, the number of the one whose buffer it has.
  using Binding = std::vector<std::uint32_t>;

  /// \p Arrays starts with those of the launch, and gets the others.
  Variables(const format::Image &Plan, Arguments Given, std::vector<detail::region> &Arrays,
            Allocator Allocate);

  Arguments arguments() const { return All; }
  detail::region &array(std::uint32_t Index) { return Arrays[Index]; }
  std::int64_t &integer(std::uint32_t Index) { return Integers[Index]; }
  const Binding &binding() const { return Bound; }

  /// Evaluates a block's sizes and checks, and gives its arrays their extents and memory.
  void enter(const format::Block &Part, std::vector<std::int64_t> &Sizes);
  /// The values of a step's own sizes, until the next call.
  std::span<const std::int64_t> evaluate(const format::Step &S);
  void assign(std::span<const format::SizeWord> Changes, std::span<const std::int64_t> Values);

  /// Whether the host's condition of a branch or a loop holds. If so, a loop's counters move on.
  bool advance(const format::Step &S);

  /// Keeps a flag in this byte from now on.
  void lend(std::uint32_t Index, std::uint64_t Address);
  void swap(std::uint32_t A, std::uint32_t B);
  /// Gives an array the extents of \p Like. Says whether anything has changed.
  bool reshape(std::uint32_t Index, const detail::region &Like);

  /// Gives each array the buffer that it had, and has \p Copy take its elements there.
  void restore(const Binding &Wanted,
               const std::function<void(const detail::region &, const detail::region &)> &Copy);
  /// The same without copies, for when the device has not done what changed the binding.
  void rebind(const Binding &Wanted);
  /// Says that no later block reads the arrays that are not the launch's.
  void forgetOwn() { AreOwnNeeded = false; }

private:
  bool isNeeded(std::uint32_t Index) const;
  std::uint32_t holderOf(std::uint32_t Buffer) const;

  const format::Image &Plan;
  std::vector<detail::region> &Arrays; // with one more, through which a cycle is undone
  const Allocator Allocate;
  std::vector<detail::argument> All;
  std::vector<std::int64_t> Integers, OfStep;
  std::vector<std::uint64_t> Capacities;
  Binding Bound;
  bool AreOwnNeeded = true;
};

} // namespace axle::runtime
