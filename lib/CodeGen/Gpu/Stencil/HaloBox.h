// What a block's tile of a stencil reads of one array, in shared memory. Copying it in deals with
// edges and alignment, so that the arithmetic reads aligned vectors at constant offsets.
#pragma once

#include "CodeGen/Gpu/Parts/StageCode.h"
#include "CodeGen/TileValues.h"

namespace axlec {

/// Where the box lies around a tile. Along the last axis it counts elements of memory.
struct HaloShape {
  /// The tiles start `Lead` places before multiples of their length.
  HaloShape(const Stage &S, const Neighbourhood &Around, const Place &Tile, int64_t Lead);

  int64_t rows() const { return llvm::product_of(llvm::drop_end(Extents), int64_t{1}); }
  unsigned bytes() const { return rows() * Extents.back() * ElementBytes; }

  Place Tile, Least, Extents;
  unsigned ElementBytes;
};

class HaloBox {
public:
  /// Starts to copy the box of the tile at `Corner`. It is there after `awaitCopies` and a barrier.
  HaloBox(StageCode &Code, const Neighbourhood &Around, const HaloShape &Shape,
          llvm::ArrayRef<Int> Corner);

  /// Names the place in the tile from which `read` counts. Along the last axis it must be a
  /// multiple of `Width`.
  void moveTo(llvm::ArrayRef<Int> InTile, unsigned Width);
  /// The element at this place and shift. Each vector is loaded once, where it is first wanted.
  llvm::Value *read(const Place &At, const Place &Shift);

private:
  struct Row {
    Int IsNeeded;
    llvm::Value *From, *To; // of the box's first column
  };

  Int inside(Int Index, size_t Axis);
  Row rowAt(Int Index);
  Int clampedColumn(Int Column);
  void copyPieces(Int Begin, Int End, unsigned Elements);
  void copyEdges(Int Begin, Int InnerBegin, Int InnerEnd, Int End);

  StageCode &Code;
  Machine &M;
  const Neighbourhood &Around;
  const HaloShape &Shape;
  const llvm::SmallVector<Int, 3> Corner;
  const size_t Last;
  llvm::Type *Element;
  llvm::Value *Memory, *Own = nullptr;
  const Int FirstColumn;
  unsigned PieceElements = 1;
  std::map<int64_t, Values> Pieces;
};

} // namespace axlec
