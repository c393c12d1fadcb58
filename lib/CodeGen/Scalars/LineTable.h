// The user's lines in a module of GPU kernels, which become PTX's `.file` and `.loc`.
#pragma once

#include "CodeGen/CodeGen.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/IRBuilder.h"

namespace axlec {

/// A copy in which each node has a line. Loads and the like have none of their own, and take that
/// of the first operation to use them.
Stage withLines(const Stage &S);

/// While it lives, new instructions belong to this line. Without line info it does nothing.
class AtLine {
public:
  AtLine(llvm::IRBuilderBase &Builder, const Location &Where);
  AtLine(const AtLine &) = delete;
  ~AtLine() { Builder.SetCurrentDebugLocation(Outer); }

private:
  llvm::IRBuilderBase &Builder;
  const llvm::DebugLoc Outer;
};

class LineTable {
public:
  LineTable(llvm::Module &Code, const CodeGenOptions &Options);

  /// Call this before writing the kernel. The skeleton's own code will count as the stage's first
  /// fold if there is one, and else as `Where`.
  void add(llvm::Function &Kernel, const Stage &S, const format::SourceLine &Where);

  /// Once all is inlined, leaves each instruction of a kernel with its innermost line alone.
  void finish();

private:
  llvm::DIFile *absolute(const llvm::DIFile &File);
  void flatten(llvm::Function &Kernel);

  llvm::Module &Code;
  const CodeGenOptions &Options;
  llvm::DIBuilder Builder;
  llvm::DICompileUnit *Unit = nullptr;
  llvm::DenseMap<const llvm::DIFile *, llvm::DIFile *> Files;
};

} // namespace axlec
