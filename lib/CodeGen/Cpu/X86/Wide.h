// Values with one element in each lane. A wide number is a vector, and a wide struct is a struct of
// vectors. 16-bit floats lie in integers, on which LLVM does nothing behind our back. With a width
// of 1 a wide value is the scalar itself.
#pragma once

#include "CodeGen/Emitter.h"

namespace axlec::cpu {

/// A number or a pointer within a type.
struct Leaf {
  llvm::Type *Type;
  uint64_t Offset, Bytes;
};

llvm::SmallVector<Leaf> leavesOf(const llvm::DataLayout &Layout, llvm::Type *Whole);
Values takeApart(Emitter &E, llvm::Value *Whole);
llvm::Value *putTogether(Emitter &E, llvm::Type *Whole, llvm::ArrayRef<llvm::Value *> Leaves);

llvm::Type *wideType(llvm::Type *Scalar, unsigned Width);
/// Repeats the value in each lane, unless it is wide already.
llvm::Value *widen(Emitter &E, llvm::Value *Any, llvm::Type *Scalar, unsigned Width);
llvm::Value *laneOf(Emitter &E, llvm::Value *Wide, llvm::Type *Scalar, Int Lane);
/// Picks lanes from two wide values, as `shufflevector` does.
llvm::Value *shuffle(Emitter &E, llvm::Value *A, llvm::Value *B, llvm::ArrayRef<int> Picks);
llvm::Value *blend(Emitter &E, llvm::Value *Mask, llvm::Value *Then, llvm::Value *Else);

/// A vector of every `Pitch`th number, or of one field of structs that have so many. It takes two
/// loads, of which neither reaches past the first or the last element.
llvm::Value *loadShuffled(Emitter &E, llvm::Type *Vector, llvm::Value *First, int64_t Pitch,
                          int64_t Field = 0, int64_t Fields = 1);

/// 0, 1, 2 and so on.
llvm::Constant *laneNumbers(llvm::Type *Integer, unsigned Width);
/// Of the first so many lanes, which are at most all.
llvm::Value *firstLanes(Emitter &E, Int Count, unsigned Width);
/// A mask in the low bits of an i64.
Int bitsOf(Emitter &E, llvm::Value *Mask);

/// A wide value, or a scalar that stands for all lanes.
struct Typed {
  llvm::Value *Value;
  llvm::Type *Scalar;
};

/// Runs scalar code for each lane of the mask, in order. What it returns, which is null if `Result`
/// is void, comes back as a wide value with zeros in the other lanes.
llvm::Value *forEachLane(Emitter &E, llvm::Value *Mask, llvm::ArrayRef<Typed> Inputs,
                         llvm::Type *Result,
                         llvm::function_ref<llvm::Value *(const Values &)> Body);

/// Memory on the stack, for as long as the function runs.
llvm::AllocaInst *stackSlot(Emitter &E, llvm::Type *Contents);

} // namespace axlec::cpu
