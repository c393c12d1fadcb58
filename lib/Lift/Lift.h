// From Clang's LLVM IR, in which the array primitives are calls to markers, to the array IR.
#pragma once

#include "IR/IR.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace axlec {

enum class DiagId : uint8_t {
#define AXLE_LIFT_DIAGNOSTIC(Id, Message, Hint) Id,
#include "Diagnostics.def"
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

/// Whether a file, named as in the line tables, is neither one of Axle's nor a system header.
using UserFileFilter = llvm::function_ref<bool(llvm::StringRef File)>;

/// Lifts every entry, or reports one problem for each that is refused and returns nothing.
///
/// `Code` is for the host's triple, as Clang emits it at -O2 before any pass has run, with line
/// tables and without exception handling. Its context must outlive the result. A file's name is its
/// `DIFile`'s, joined to the directory unless that is empty or ".".
///
/// With `KeepLines`, an instruction of a scalar function may keep its innermost location in the
/// user's code. The functions have no subprogram, and are otherwise the same as without it.
std::optional<Module> liftKernels(std::unique_ptr<llvm::Module> Code, std::vector<Entry> Entries,
                                  bool KeepLines, UserFileFilter IsUserFile,
                                  llvm::function_ref<void(const Problem &)> Report);

} // namespace axlec
