// From Clang's LLVM IR, in which the array primitives are calls to markers, to the array IR.
#pragma once

#include "IR/IR.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringSet.h"

#include <optional>

namespace axlec {

enum class DiagId : uint8_t {
#define AXLE_LIFT_DIAGNOSTIC(Id, Message, Hint) Id,
#include "Diagnostics.def"
};

enum class WarningId : uint8_t {
#define AXLE_WARNING(Id, Name, Message, Hint) Id,
#include "Warnings.def"
};

struct Warning {
  WarningId Id;
  std::vector<std::string> Arguments;
  Location Where;
};

/// "in call to `Callee`", at the call.
struct CallNote {
  std::string Callee;
  Location Where;
};

/// Why a kernel is refused. Every location is in the user's own code.
struct Problem {
  DiagId Id = DiagId::Internal;
  std::vector<std::string> Arguments{};
  /// The innermost frame, or the kernel's own location if none is known.
  Location Where{};
  /// The calls that lead there, innermost first.
  std::vector<CallNote> Callers{};
};

/// A `void()` function that makes a kernel's parameters, calls it and returns its results, all
/// through the markers of Markers.def.
struct Entry {
  llvm::Function *Function = nullptr;
  /// With Name, Symbol, Where and Parameters filled in.
  Kernel Signature;
};

struct TryBlock {
  const llvm::DISubprogram *Function;
  /// A line and a column.
  std::pair<unsigned, unsigned> First, Last;
};

/// What Clang's IR does not tell about the source.
struct SourceFacts {
  /// Whether a file, named as in the line tables, is neither one of Axle's nor a system header.
  std::function<bool(llvm::StringRef File)> IsUserFile;
  /// The user's. The IR has only the code inside them.
  std::vector<TryBlock> TryBlocks;
  /// The symbols of functions that a system header declares and nothing defines.
  llvm::StringSet<> SystemFunctions;
};

/// Lifts every entry, or reports one problem for each that is refused and returns nothing.
///
/// `Code` is for the host's triple, as Clang emits it at -O2 before any pass has run, with line
/// tables and without exception handling. Its context must outlive the result. A file's name is its
/// `DIFile`'s, joined to the directory unless that is empty or ".".
///
/// With `KeepLines`, an instruction of a scalar function may keep its innermost location in the
/// user's code. The functions have no subprogram, and are otherwise the same as without it.
std::optional<Module> liftKernels(std::unique_ptr<llvm::Module> Code, std::vector<Entry> Entries,
                                  bool KeepLines, const SourceFacts &Source,
                                  llvm::function_ref<void(const Problem &)> Report,
                                  llvm::function_ref<void(const Warning &)> Warn);

} // namespace axlec
