// Elements as runs of bits: how any type goes through shuffles and wide loads and stores.
#pragma once

#include "Emitter.h"

namespace axlec {

/// The bytes that a vector of `Width` elements moves at a time, to which its address is aligned.
constexpr unsigned vectorAlignment(unsigned ElementBytes, unsigned Width) {
  const unsigned Bytes = ElementBytes * Width | 16;
  return Bytes & (0 - Bytes);
}

unsigned byteSize(Emitter &E, llvm::Type *Element);

/// Each value in 32-bit words of its own.
Values toWords(Emitter &E, const Values &Elements);
/// Takes the types from `Like`.
Values fromWords(Emitter &E, llvm::ArrayRef<llvm::Value *> Words, const Values &Like);

/// The address of a piece, from its distance in bytes to the first element.
using PieceAddress = llvm::function_ref<llvm::Value *(unsigned)>;

/// A vector's bytes in integers. A branch should yield these and not the elements, since taking
/// them apart waits for the load.
Values toUnits(Emitter &E, const Values &Elements);
Values fromUnits(Emitter &E, llvm::ArrayRef<llvm::Value *> Units, llvm::Type *Element,
                 unsigned Width);
Values loadUnits(Emitter &E, llvm::Type *Element, unsigned Width, PieceAddress AddressOf);

/// Moves neighbouring elements in the largest pieces that `vectorAlignment` allows.
Values loadVector(Emitter &E, llvm::Type *Element, unsigned Width, PieceAddress AddressOf);
void storeVector(Emitter &E, const Values &Elements, PieceAddress AddressOf);

} // namespace axlec
