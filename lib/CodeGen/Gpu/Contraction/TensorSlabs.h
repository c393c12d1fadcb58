// How the factors of a matrix product get to the tensor cores. Slabs lie in shared memory as they
// usually do in global memory, so that they can be copied without passing through registers. Steps
// past the end hold zeros.
#pragma once

#include "SlabStream.h"

namespace axlec {

/// How one side's slab lies in shared memory: in lines along its faster axis.
struct SlabLayout {
  /// `IsTurned` says that the operands lie the other way round than usual.
  SlabLayout(const Stage &S, const Contraction &Form, const TileShape &Shape,
             Contraction::Part Side, bool IsTurned = false);

  Int offsetOf(Int Place, Int Step) const;

  const factors Format;
  const unsigned Bytes;
  NodeId Source; // the factor, if possible before it was widened
  const bool IsAlongFold;
  const bool IsSwizzled; // as a `Machine::Factor` is; other lines are padded
  const unsigned Length, Lines, Pitch;
  bool IsLoaded = false;
};

class TensorSide {
public:
  /// Takes its room in each slab from `Offset` on.
  TensorSide(const TileWork &Work, Contraction::Part Side, bool IsTurned, unsigned &Offset);

  void copyVectors(Int From, llvm::Value *Slab);
  /// For what is computed, or lies otherwise than usual.
  void copyElements(Int From, llvm::Value *Slab);

  /// Whether even those need not pass through registers.
  bool copiesAhead() const { return Layout.IsLoaded && Layout.Bytes == 8; }

  const SlabLayout Layout;
  const unsigned Start;
  Int InVectors;

private:
  /// The place and the step of this thread's vector, when the team takes those from `First` on.
  std::pair<Int, Int> locate(unsigned First) const;

  /// The first so many elements of a vector, and then zeros.
  void store(Frames &Elements, Int Valid, llvm::Value *Address);

  const TileWork &Work;
  StageCode &Code;
  Machine &M;
  const Contraction::Part Side;
  const unsigned Vector;
  std::optional<SlabStream> Stream; // of the thread's vectors, if the factor is loaded
};

/// A ring of slabs, each with both sides.
class TensorSlabs {
  unsigned SlabBytes = 0;

public:
  /// `Turned` has a bit for each side.
  TensorSlabs(const TileWork &Work, unsigned Count, unsigned Turned = 0);

  llvm::Value *at(Int Slab) const { return M.offset(Work.Memory, Slab * SlabBytes); }
  Int after(Int Slab) const { return select(Slab == Count - 1, Slab.like(0), Slab + 1); }
  Int areInVectors() const { return Sides[0].InVectors & Sides[1].InVectors; }
  /// As one group of copies, if they are.
  void startCopies(Int From, Int Slab);
  /// Otherwise this fills two slabs in turn, and has each added to the sums.
  Values foldComputed(const Values &Zeros,
                      llvm::function_ref<Values(Int, const Values &)> FoldSlab);

  const unsigned Count;
  TensorSide Sides[2];

private:
  const TileWork &Work;
  Machine &M;
};

/// Ends the tile. The warp has the sums of a part of it, laid out as in `multiplyTiles`.
void leaveFragments(const TileWork &Work, std::array<unsigned, 2> Lengths,
                    std::array<Int, 2> Corner, llvm::ArrayRef<llvm::Value *> Sums);

} // namespace axlec
