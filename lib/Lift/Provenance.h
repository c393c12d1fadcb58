// Which objects an instruction's pointers may point into.
#pragma once

#include "llvm/IR/Instructions.h"

namespace axlec {

struct Access {
  llvm::Value *Pointer;
  bool Writes;
};

/// Of a call to anything but a supported library function, nothing is known and nothing is listed.
llvm::SmallVector<Access, 2> accessesOf(llvm::Instruction &I);

/// Marks the casts that turn an integer back into an address inside constant data.
inline constexpr llvm::StringLiteral IntoConstantsMark = "axle.into_constants";

/// Answers for one function, which must not change meanwhile. It ignores the order of instructions.
class Provenance {
public:
  explicit Provenance(llvm::Function &F);

  /// Allocas, globals, and for a pointer of unknown origin the value where the trail ends. It
  /// follows pointers that pass through the function's own variables or through constant tables.
  llvm::SmallVector<llvm::Value *, 2> roots(llvm::Value *Pointer);

  bool isLocal(llvm::Value *Pointer);

  /// Such an address is the same in every function, so it can be passed between them.
  bool leadsIntoConstants(llvm::Value *Pointer);

private:
  /// Returns false if some of what the pointer may lead to is unknown.
  bool addHeld(llvm::Value *Pointer, std::optional<int64_t> Displacement,
               llvm::SmallVectorImpl<llvm::Value *> &Pending, unsigned Depth);

  const llvm::DataLayout &Layout;
  llvm::DenseMap<llvm::Value *, llvm::SmallVector<llvm::Instruction *, 2>> Writers;
  /// Some write goes through a loaded pointer, and may put an address into any variable.
  bool HasUntrackedAddresses = false;
};

} // namespace axlec
