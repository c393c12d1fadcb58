// From a C++ source file to the array IR of its kernels.
#pragma once

#include "Reporter.h"

namespace axlec {

/// What the generated C++ file needs in order to attach an image to its kernel.
struct Binding {
  /// Declarations that `Address` relies on. Usually there are none.
  std::string Prelude;
  /// A constant expression for the kernel's address, valid at global scope after the source.
  std::string Address;
  /// Whether the source marks the kernel for export from a shared library.
  bool IsExported = false;
  /// In bytes: each parameter and then each result; for an array, one element.
  std::vector<uint64_t> Sizes;
  /// For the image. The array IR has lost their C++ types.
  std::vector<format::ReturnValue> Results;
};

/// One binding for each kernel of the program, in the same order. Without kernels,
/// `Program.Scalars` is an empty module.
struct Unit {
  Module Program;
  std::vector<Binding> Bindings;
};

struct FrontendOptions {
  std::string Source;
  /// The user's flags that bear on parsing, as Clang's driver takes them.
  std::vector<std::string> Flags;
  /// Holds the folder `axle`.
  std::string IncludeDirectory;
  std::string ResourceDirectory;
  /// As in `liftKernels`.
  bool KeepLines = false;
};

/// Lifts the file's kernels and, if none is refused, calls `Continue` while the source is still at
/// hand for diagnostics. Returns false after an error; under `-verify`, after a failed expectation.
bool runFrontend(const FrontendOptions &Options,
                 llvm::function_ref<void(Unit &, Reporter &)> Continue);

} // namespace axlec
