// What errors and profiles say about a kernel.
#pragma once

#include "Format/Image.h"
#include <axle/error.h>

namespace axle::runtime {

/// Lives as long as the process, since a fault may be reported after its module is gone. Equal ones
/// are shared, so loading a module again adds none.
class Origin {
public:
  static const Origin &of(const format::Image &Plan);

  /// For code that has no source line.
  static const Origin &of(const std::string &Name, const std::string &Title);

  /// The error for what some kernel recorded on the device.
  static error explainFault(const format::FaultRecord &Record);

  /// \p Cause with the title in front.
  error blame(const error &Cause) const { return {Cause.code(), Title + ": " + Cause.what()}; }

  template <typename Action> decltype(auto) blaming(Action Run) const {
    try {
      return Run();
    } catch (const error &Cause) {
      throw blame(Cause);
    }
  }

  const std::string Name;  // as in "saxpy"
  const std::string Title; // as in "kernel 'saxpy' (blas.cpp:12)"
  const std::vector<format::FaultSite> Sites;
  /// Numbers these sites apart from all others.
  const std::uint64_t FirstSite;
};

/// As in "blas.cpp:12".
std::string formatLine(const format::SourceLine &Where);

} // namespace axle::runtime
