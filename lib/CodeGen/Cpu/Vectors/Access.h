// Loads and stores of wide values whose elements are evenly spaced.
#pragma once

#include "CodeGen/Cpu/X86/Processor.h"
#include "CodeGen/Cpu/X86/Wide.h"

namespace axlec::cpu {

class Access {
public:
  Access(Emitter &E, const Processor &Target, llvm::Type *Element, unsigned Width);

  /// The stride counts bytes. If it is a small constant and the mask is all lanes, these are whole
  /// vectors and shuffles.
  llvm::Value *load(llvm::Value *First, Int Stride, llvm::Value *Mask);
  void store(llvm::Value *Wide, llvm::Value *First, Int Stride, llvm::Value *Mask);

  llvm::Value *gather(llvm::Value *Base, llvm::Value *ByteOffsets, llvm::Value *Mask);
  /// Leaves no gaps for the lanes outside the mask.
  void pack(llvm::Value *Wide, llvm::Value *First, Int Stride, llvm::Value *Mask);
  /// Stores the first lane of each, then the second of each, and so on.
  void interleave(llvm::ArrayRef<llvm::Value *> Wides, llvm::Value *First);

  /// In leaves: wider gaps hold too little to be worth loading.
  static constexpr int64_t MostPitch = 8;

private:
  /// `Inline` if the elements are neighbours and the processor can mask them, else `Otherwise`.
  Values tryMasked(Int Stride, Emitter::Producer Inline, Emitter::Producer Otherwise);

  Emitter &E;
  const Processor &Target;
  llvm::Type *const Element;
  const unsigned Width;
  const llvm::SmallVector<Leaf> Leaves;
  const int64_t Bytes;
};

/// Arrays of some values, each leaf in an array of its own. Whole vectors go in and out, so the
/// capacity must leave room for the last.
class Table {
public:
  Table(Emitter &E, llvm::SmallVector<llvm::Type *> Types, llvm::Value *Base, Int Capacity)
      : E(&E), Types(std::move(Types)), Base(Base), Capacity(Capacity) {}

  Values load(Int Index, unsigned Width) const;
  void store(Int Index, const Values &Wides) const;

private:
  Emitter *E;
  llvm::SmallVector<llvm::Type *> Types;
  llvm::Value *Base;
  Int Capacity;
};

} // namespace axlec::cpu
