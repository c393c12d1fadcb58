// A sorting stage's own work: computing the elements, ordering two, and using a sorted one.
#pragma once

#include "CodeGen/Gpu/Variants.h"

namespace axlec {

/// What the skeletons know of a stage's sort.
struct SortFacts {
  explicit SortFacts(const Stage &S);

  bool compares() const { return Orders == ordering::comparisons; }
  unsigned words() const { return llvm::divideCeil(Bytes, 4); }

  NodeId Id;
  ordering Orders;
  llvm::Type *Element;
  unsigned Bytes, KeyBits;
};

class SortCode : public SortFacts {
public:
  SortCode(StageCode &Code, unsigned Copies);

  StageCode &Code;
  Machine &M;
  const unsigned Copies; // of the element's code that are worth compiling

  Frame lineAt(Int Index) { return {&Uniform, Code.unravel(Index, Code.S.Extents.size() - 1)}; }
  Int keyOf(llvm::Value *Of);
  Int isLess(llvm::Value *A, llvm::Value *B);
  /// In the sorted line, of the first element that is wanted.
  Int firstWanted();

  /// An element as a line and a place along it.
  struct Spot {
    Int Line, Place;
  };
  /// The elements from each spot on, so many along the line. All their loads are in flight at once.
  Values elementsAt(llvm::ArrayRef<Spot> Spots, unsigned Width = 1);
  /// The block computes `Length` elements from a spot on, and hands each on with its distance.
  void forEachElement(const Spot &First, Int Length,
                      llvm::function_ref<void(Int, llvm::Value *)> Use);

  /// An element in order, and where it came from.
  struct Sorted {
    llvm::Value *Element;
    Int Origin;
  };
  /// Does what follows the sort for a vector of results. The spot counts from the first wanted.
  void emit(const Spot &At, llvm::ArrayRef<Sorted> Vector);
  /// The same for a spot in the whole line, if it is wanted.
  void emitIfWanted(const Spot &At, const Sorted &Result);
  /// How many are.
  Int wanted();

  llvm::Value *fromWords(llvm::ArrayRef<llvm::Value *> Words);

private:
  Frame frameAt(const Spot &At);
  llvm::Value *call(Values Arguments);

  Frame Uniform;
};

/// The first word is the lowest.
Int asInteger(Emitter &E, const Values &Words);

/// The sum of the terms of all threads before this one. All must call it.
Int sumBefore(Machine &M, Int Term);

/// Words in shared memory, so many for each slot. Threads that take neighbouring runs of slots meet
/// in no bank.
class Slots {
public:
  Slots(Machine &M, unsigned Count, unsigned Words, bool IsPadded = true);
  static constexpr unsigned bytesOf(unsigned Count, unsigned Words) {
    return 4 * Words * (Count + Count / WarpSize);
  }

  Values load(Int Slot) const;
  void store(Int Slot, const Values &Words) const;
  Int loadWord(Int Slot) const { return M.wrap(M.CreateLoad(M.getInt32Ty(), addressOf(Slot, 0))); }
  llvm::Value *addressOf(Int Slot, unsigned Word) const;

private:
  Machine &M;
  const bool IsPadded;
  const unsigned Pitch, Words;
  llvm::Value *Base;
};

/// The most shared memory that every GPU gives a block.
inline constexpr unsigned MostSortBytes = 64 << 10;

} // namespace axlec
