// Axle's diagnostics, printed by Clang's engine so that they look and test like its own.
#pragma once

#include "Lift/Lift.h"

#include "clang/Basic/SourceLocation.h"

#include <set>

namespace clang {
class DiagnosticsEngine;
} // namespace clang

namespace axlec {

enum class Refusal : uint8_t {
#define AXLE_FRONTEND_DIAGNOSTIC(Id, Message, Hint) Id,
#include "Diagnostics.def"
};

/// Takes the name that follows `-Wno-axle-`.
using WarningFilter = std::function<bool(llvm::StringRef Name)>;
bool isWarningName(llvm::StringRef Name);

/// Each error or warning is followed by its notes, and last by its hint.
class Reporter {
public:
  Reporter(clang::DiagnosticsEngine &Engine, WarningFilter IsSilenced)
      : Engine(Engine), IsSilenced(std::move(IsSilenced)) {}

  void error(Refusal Id, clang::SourceLocation At, llvm::ArrayRef<std::string> Arguments = {});
  void error(Refusal Id, const Location &At, llvm::ArrayRef<std::string> Arguments = {});
  void error(const Problem &P);
  void warn(WarningId Id, clang::SourceLocation At, llvm::ArrayRef<std::string> Arguments);
  void warn(const Warning &W);
  void remark(const Location &At, llvm::StringRef Text);

  bool hasErrors() const;

private:
  void emit(llvm::StringRef Message, llvm::StringRef Hint, clang::SourceLocation At,
            llvm::ArrayRef<std::string> Arguments, llvm::ArrayRef<CallNote> Callers);
  clang::SourceLocation find(const Location &At) const;

  clang::DiagnosticsEngine &Engine;
  WarningFilter IsSilenced;
  /// The instances of a template, and kernels that share a helper, would repeat each other.
  std::set<std::pair<clang::SourceLocation, std::string>> Seen;
};

} // namespace axlec
