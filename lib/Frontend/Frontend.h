// From a C++ source file to the array IR of its kernels.
#pragma once

#include "Reporter.h"

namespace axlec {

/// A launch of a lambda, as `detail::lambda_site` has it.
struct LambdaSite {
  std::string Key; // a type
  std::string File;
  unsigned FirstLine, LastLine;
  /// Those of the template around it that tell it from other instances: a parameter's declaration,
  /// and its argument.
  std::set<std::pair<std::string, std::string>> Instance{};
};

/// What the generated C++ file needs in order to attach an image to its kernel.
struct Binding {
  /// Declarations that `Address` relies on. Usually there are none.
  std::string Prelude;
  /// A constant expression for the kernel's address, valid at global scope after the source. A
  /// lambda has none, so this is null, and its launches find it.
  std::string Address;
  std::vector<LambdaSite> Sites;
  /// Whether the source marks the kernel for export from a shared library.
  bool IsExported = false;
  /// Whether other files may define it too, as with an inline function or a template's instance.
  bool MayHaveTwins = false;
  /// In bytes: each parameter and then each result; for an array, one element.
  std::vector<uint64_t> Sizes;
  /// For the image. The array IR has lost their C++ types.
  std::vector<format::ReturnValue> Results;
};

/// Something that the kernels rely on about a type whose values cross between host and device.
struct LayoutFact {
  /// A constant expression that is true if the host compiler agrees. It may name private members.
  std::string Test;
  std::string Complaint;
  Location Where;
  /// For an `#if`, unless every compiler can evaluate the test.
  std::string Condition;
};

struct Layouts {
  std::vector<LayoutFact> Facts;
  /// Names of fields that have since become macros.
  std::set<std::string> ShadowedNames;
};

/// One binding for each kernel of the program, in the same order. Without kernels,
/// `Program.Scalars` is an empty module.
struct Unit {
  Module Program;
  std::vector<Binding> Bindings;
  Layouts Assumed;
  std::string List; // if one is wanted
};

struct FrontendOptions {
  std::string Source;
  /// The user's flags that bear on parsing, as Clang's driver takes them.
  std::vector<std::string> Flags;
  /// Holds the folder `axle`.
  std::string IncludeDirectory{};
  std::string ResourceDirectory{};
  /// As in `liftKernels`.
  bool KeepLines = false;
  WarningFilter IsSilenced{};
  /// As for --list-kernels and --only-requested.
  bool WantsList = false, OnlyRequested = false;
  /// Of lambdas, and on sharded arrays. A module has no use for them.
  bool WantsLaunches = true;
};

/// Lifts the file's kernels and, if none is refused, calls `Continue` while the source is still at
/// hand for diagnostics. Returns false after an error; under `-verify`, after a failed expectation.
bool runFrontend(const FrontendOptions &Options,
                 llvm::function_ref<void(Unit &, Reporter &)> Continue);

struct Preprocessed {
  /// Of each token and its place.
  std::string Hash;
  /// Those that were read, except for the standard library's and Clang's own.
  std::set<std::string> Files;
};

/// Reads the source as `runFrontend` would, without parsing it. Returns nothing after an error.
std::optional<Preprocessed> preprocess(const FrontendOptions &Options);

} // namespace axlec
