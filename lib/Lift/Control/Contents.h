// Which variable holds which value when a block starts. Joins share a variable wherever they can,
// so that most assignments find their value in place.
#pragma once

#include "Blocks.h"

#include <set>

namespace axlec {

class Contents {
public:
  Contents(const Kernel &K, const LiftedBlocks &Blocks);

  /// Of a version.
  std::optional<unsigned> variableOf(ValueId Id) const { return Variables[Id]; }
  bool isAssignment(ValueId Id) const;
  /// False for what nothing needs, and for an assignment that changes nothing.
  bool isNeeded(ValueId Id) const { return Needed[Id]; }
  /// A variable from which a block can read a value of an earlier one.
  std::optional<unsigned> holderOf(ValueId Value, unsigned Block) const;

private:
  void findNeeded();
  void shareVariables();
  void dropIdleAssignments();
  bool holds(unsigned Variable, ValueId Value, unsigned Block) const;
  bool isCopy(ValueId Writer) const;

  const Kernel &K;
  const LiftedBlocks &Blocks;
  std::vector<std::optional<unsigned>> Variables;
  std::vector<bool> Needed;
  /// By variable and block.
  std::map<std::pair<unsigned, unsigned>, std::set<ValueId>> Writers;
  /// The stores that put a whole value in a variable.
  std::multimap<ValueId, ValueId> Copies;
};

} // namespace axlec
