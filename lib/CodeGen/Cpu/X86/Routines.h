// Small functions that generated code calls where inline code would be long. Each is compiled once,
// and linked into the kernels that name it.
#pragma once

#include "Processor.h"
#include "Wide.h"

namespace axlec::cpu {

// These move the vector of a leaf, in the lanes of the mask. Strides and offsets count bytes, and
// lanes that are not loaded are 0.

llvm::Value *loadLanes(Emitter &E, llvm::Type *Vector, llvm::Value *First, Int Stride,
                       llvm::Value *Mask);
llvm::Value *gatherLanes(Emitter &E, llvm::Type *Vector, llvm::Value *Base, llvm::Value *Offsets,
                         llvm::Value *Mask);
void storeLanes(Emitter &E, llvm::Value *Vector, llvm::Value *First, Int Stride, llvm::Value *Mask);
/// Leaves no gaps for the other lanes.
void packLanes(Emitter &E, llvm::Value *Vector, llvm::Value *First, Int Stride, llvm::Value *Mask);

inline constexpr unsigned LeastTransposed = 8;
/// Copies a rectangle of at least so many rows and columns. It lies by columns, and will by rows.
void transpose(Emitter &E, unsigned ElementBytes, llvm::Value *From, Int FromStride,
               llvm::Value *To, Int ToStride, Int Rows, Int Columns);

/// Calls a function of the C library or a service, of which LLVM assumes nothing.
llvm::CallInst *callExternal(llvm::IRBuilderBase &B, llvm::StringRef Name, llvm::Type *Result,
                             llvm::ArrayRef<llvm::Value *> Arguments);

/// Whether glibc has vector forms of this function, by its name for double.
bool isInLibmvec(llvm::StringRef Name);
/// Calls one, on scalars or on vectors of any width. An element's result is the same in both.
llvm::Value *callLibmvec(llvm::IRBuilderBase &B, const Processor &Target, llvm::StringRef Name,
                         llvm::ArrayRef<llvm::Value *> Arguments);
/// The name that made this scalar call, if that did.
std::optional<llvm::StringRef> libmvecNameOf(const llvm::CallInst &Call);

/// Writes the routine of this name, or what LLVM's back end means by it. False if there is none.
bool defineRoutine(llvm::Module &Into, const Processor &Target, llvm::StringRef Name);

} // namespace axlec::cpu
