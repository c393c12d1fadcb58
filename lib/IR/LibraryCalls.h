// The external functions and intrinsics that scalar code may call. Anything else is refused before
// code generation, because LLVM's back ends abort on much of it.
#pragma once

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Intrinsics.h"

namespace axlec {

/// A function of <cmath>, by its name for double.
struct MathFunction {
  llvm::StringRef Name;
  /// The result, then the parameters: f is the floating type, i int, l long, p a pointer, v void.
  llvm::StringRef Signature;
  /// Set where the GPU has an exact instruction; otherwise libdevice has a function of this name.
  llvm::Intrinsic::ID Native = llvm::Intrinsic::not_intrinsic;
};

const MathFunction *findMath(llvm::StringRef Name);
llvm::FunctionType *typeOf(const MathFunction &Math, llvm::Type *Real);

bool callsDeclaration(const llvm::CallBase &Call);

// These take a call of a declaration.

/// What it computes, if it is a function of <cmath> or an intrinsic that stands for one.
const MathFunction *matchMath(const llvm::CallBase &Call);
/// An intrinsic that every target lowers exactly, or that vanishes before the back end.
bool isNativeIntrinsic(const llvm::CallBase &Call);
/// `==` on arrays of integers comes to this.
bool isByteComparison(const llvm::CallBase &Call);

/// Whether it is one of those three.
bool isSupportedLibraryCall(const llvm::CallBase &Call);

} // namespace axlec
