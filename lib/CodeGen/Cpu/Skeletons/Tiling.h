// Cuts a line into tiles, which are short runs or, of a stage over all axes, rectangles.
#pragma once

#include "Skeletons.h"

namespace axlec::cpu {

class Tiling {
public:
  /// May reorder the space's axes.
  Tiling(const Offers &Offered, IndexSpace &Space);

  HostInt Length, Height; // of a tile
  HostInt Tiles;          // in a line

  struct Tile {
    llvm::SmallVector<Int, 3> Corner;
    Int EndOfRow, Rows;
  };
  /// `Line` is its position, which is empty for a stage over all axes.
  Tile tileAt(BlockCode &Code, llvm::ArrayRef<Int> Line, Int Index) const;

  /// Has the tile's loads read copies in the thread's memory, where their arrays lie across the
  /// rows.
  void turnOperands(BlockCode &Code, const Tile &Box) const;
  HostInt ThreadBytes;

private:
  std::vector<std::pair<NodeId, HostInt>> Turned; // and whether each is
  HostInt Across, Down, Planes;
  /// Whether the tiles of different planes take turns, since they share cache lines.
  HostInt PlanesFirst;
};

} // namespace axlec::cpu
