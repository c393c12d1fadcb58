// Recognising and making the calls that Markers.def lists.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace axlec {

enum class Marker : uint8_t {
  None,
#define AXLE_MARKER(Id, Name, Placement) Id,
#include "Markers.def"
};

Marker markerOf(const llvm::Function &Callee);

/// The marker that `V` is a call to, if any.
Marker markerOf(const llvm::Value *V);

/// Whether the marker has no place in scalar code.
bool isSpineMarker(Marker Kind);

/// Whether it counts towards `limits::Operations`.
bool isArrayOperation(Marker Kind);

/// Whether the marker's first operand is an array that it only looks at.
bool isQuery(Marker Kind);

/// The array that a handle is a view of.
const llvm::Value *viewedArray(const llvm::Value *Handle);

/// Whether the handle is known to name an `out` or an `inout`, or a view of one.
bool isPlace(const llvm::Value *Handle);

/// Keeps LLVM from moving, merging or dropping calls, and tells it that they touch no variable.
void makeOpaque(llvm::Function &Callee);

/// The marker's overload of that type.
llvm::Function *declareMarker(llvm::Module &Code, Marker Kind, llvm::FunctionType *Type);

/// Calls the overload that takes exactly these operands.
llvm::CallInst *createMarker(llvm::IRBuilderBase &Builder, Marker Kind, llvm::Type *Result,
                             llvm::ArrayRef<llvm::Value *> Operands);

} // namespace axlec
