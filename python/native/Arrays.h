// Reads other libraries' arrays in place. What differs between them is in `_libraries.py`.
#pragma once

#include <axle/c.h>
#include <nanobind/nanobind.h>

#include <optional>
#include <string>

struct DLPackExchangeAPI;

namespace axle::python {

namespace nb = nanobind;

/// What is wrong with an argument, in words that follow its name.
struct Unfit {
  std::string Why;
  axle_status Code = axle_error_argument;
};

struct Operand {
  axle_array Array{};
  int Device = axle_cpu;
  bool IsReadOnly = false;
  /// The stream whose work the elements follow, unless they are ready.
  std::optional<std::uintptr_t> Stream;
  /// Stands for the element type: the library's own object, or DLPack's code and bits.
  nb::object Element;
  nb::object Keeper;
};

/// Serves one Python type.
class Library {
public:
  /// Null for a type that is no array.
  static const Library *of(nb::handle Object);

  /// Throws `Unfit`.
  void read(nb::handle Object, Operand &Into) const;

  nb::object Adaptor, Address, Caller, Empty, Scratch;

private:
  void readExchanged(nb::handle Object, Operand &Into) const;

  const DLPackExchangeAPI *Exchange = nullptr;
  nb::object Check, Export;
};

/// The package's module of that name.
nb::module_ sibling(const char *Name);

} // namespace axle::python
