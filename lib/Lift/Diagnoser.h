// Turns debug locations into the user's lines, and keeps a kernel's first problem.
#pragma once

#include "Lift.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"

namespace axlec {

class Diagnoser {
public:
  Diagnoser(const SourceFacts &Source, llvm::function_ref<void(const Warning &)> Warn,
            Location Kernel)
      : Source(Source), Warn(Warn), Kernel(std::move(Kernel)) {}

  const SourceFacts &source() const { return Source; }

  /// Records a problem at `At`, or with null at the kernel, unless there is one. Returns false.
  bool refuse(DiagId Id, const llvm::Instruction *At, std::vector<std::string> Arguments = {});
  bool refuseAt(DiagId Id, const Location &Where);
  bool refuseLimit(const llvm::Instruction *At, unsigned Limit, llvm::StringRef Unit);
  /// Records the problem that `deferRefusal` left.
  bool refuseDeferred(const llvm::CallInst &Refusal);

  void warn(WarningId Id, const llvm::Instruction &At, std::vector<std::string> Arguments);

  bool failed() const { return First.has_value(); }
  const Problem &problem() const { return *First; }

  /// The innermost frame in the user's code.
  Location locate(const llvm::Instruction &At);
  /// The same from `Frame` outwards, or null.
  const llvm::DILocation *userFrame(const llvm::DILocation *Frame);

  /// The function that the user's code calls, on the way to `At`.
  std::string calleeOfUser(const llvm::Instruction &At);

  /// The outermost of the user's functions that was inlined into the one holding `Outer` and holds
  /// `Inner`; empty if there is none.
  std::string userFunctionBetween(const llvm::Instruction &Outer, const llvm::Instruction &Inner);

private:
  struct File {
    std::string Name;
    bool IsUsers;
  };

  const File &fileOf(const llvm::DILocation &Frame);
  const llvm::DILocation *userFrameNear(const llvm::Instruction &At);
  Location locationOf(const llvm::DILocation &Frame);

  const SourceFacts &Source;
  llvm::function_ref<void(const Warning &)> Warn;
  Location Kernel;
  std::optional<Problem> First;
  llvm::DenseMap<const llvm::DIFile *, File> Files;
};

/// Leaves a marker before `At`. Inlining gives it the call chain, and drops it with dead code.
llvm::CallInst *deferRefusal(DiagId Id, llvm::Instruction &At,
                             llvm::ArrayRef<std::string> Arguments = {});

/// A symbol as the user would write it, without parameters or template arguments.
std::string readableName(llvm::StringRef Symbol);

} // namespace axlec
