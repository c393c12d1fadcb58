// Which values the elements of a small tile of a stencil have in common. Reads of a neighbourhood
// are equal if they meet the same element, positions if they name it, and calls if their operands
// are.
#pragma once

#include "Nodes.h"

namespace axlec {

/// One number for each axis.
using Place = llvm::SmallVector<int64_t, 3>;

/// The place that comes at `Index` in row-major order.
Place placeAt(int64_t Index, llvm::ArrayRef<int64_t> Extents);

class TileValues {
public:
  TileValues(const Stage &S, const Place &Extents);

  /// The nodes that change with the element and may be computed for places where there is none, in
  /// order. The others, such as a checked gather, are not shared.
  NodeIds Early;

  /// Equal for equal values. Elements count in row-major order.
  unsigned numberOf(size_t Element, NodeId Id) const { return Numbers[Element][Id]; }
  /// A rough count of the instructions for the whole tile.
  unsigned cost() const { return Cost; }

  /// The neighbourhood in which a node reads, and its shift there.
  std::optional<std::pair<size_t, Place>> memberOf(NodeId Id) const;

private:
  void findEarly();

  const Stage &S;
  llvm::DenseMap<NodeId, std::pair<size_t, Place>> Members;
  std::vector<std::vector<unsigned>> Numbers;
  unsigned Cost = 0;
};

} // namespace axlec
