// The path of a call that has been made with the same types before. All else is in `_kernel.py`.
#pragma once

#include "Arrays.h"

#include <vector>

namespace axle::python {

/// Throws `axle.Error` unless all went well.
void check(axle_status Status);

/// A launch may wait for one on another thread, whose allocator needs the interpreter.
template <typename Action> axle_status unlocked(Action Run) {
  const nb::gil_scoped_release Released;
  return Run();
}

/// A loaded module file.
class Code {
public:
  explicit Code(const nb::bytes &File);
  ~Code();
  Code(const Code &) = delete;
  Code &operator=(const Code &) = delete;

  axle_module *Loaded = nullptr;
};

/// One compiled kernel, and how its values and results cross.
struct Launcher {
  Launcher(nb::handle Owner, std::size_t Index, const nb::list &Packers, const nb::list &Unpackers,
           const nb::list &Elements);

  /// Takes a shape for each array and bytes for each value, and gives the results' shapes.
  nb::list infer(const nb::list &Arguments) const;

  nb::object Owner;
  const axle_kernel *Kernel;
  std::vector<nb::object> Packers;             // by parameter
  std::vector<nb::object> Unpackers, Elements; // by result
};

/// A plain call may go through the first array's library, and one in place does not. One that keeps
/// values returns them as arrays.
enum class Purpose : std::uint8_t { Call, CallInPlace, CallKeepingValues, Describe, Resolve };

/// The base of `axle.Kernel`.
struct Dispatcher {
  /// \p Stream is a handle or None. \p Like stands in for the first array, or is None.
  nb::object run(nb::handle Self, const nb::tuple &Arguments, Purpose Wanted, nb::handle Stream,
                 nb::handle Like);

  /// From the arguments' types, element types and ranks to a `Launcher`.
  nb::dict Known;
};

} // namespace axle::python
