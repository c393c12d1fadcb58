// Checks a launch by name against a kernel's signature, as the compiler does for `launch<f>`.
#pragma once

#include "Preconditions.h"

#include <axle/detail/signature.h>

namespace axle::runtime {

using TaggedArguments = std::span<const detail::tagged_argument>;

/// As in "32-bit signed integer".
std::string nameOfType(detail::type_tag Type);

/// The arguments of one launch, as a kernel takes them.
class BoundArguments {
public:
  /// An integer converts to any integer type that holds it, and any number to a floating type.
  BoundArguments(const format::Image &Plan, TaggedArguments Given,
                 std::span<const detail::result_type> Results);
  BoundArguments(const BoundArguments &) = delete;
  BoundArguments &operator=(const BoundArguments &) = delete;

  /// Why the kernel cannot take them, or nothing.
  const std::string &problem() const { return Problem; }
  bool convertsNumbers() const { return Converts; }
  Arguments arguments() const { return Bound; }

private:
  std::string bindValue(const format::Parameter &P, const detail::tagged_argument &Given);
  std::string bindArray(const format::Parameter &P, const detail::tagged_argument &Given);

  std::string Problem;
  bool Converts = false;
  std::vector<detail::argument> Bound;
  std::vector<std::uint64_t> Converted; // by parameter
};

} // namespace axle::runtime
