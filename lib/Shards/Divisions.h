// Which values the ranks hold in parts, and how they would share the work of each root. Requires
// `sinkViews`.
#pragma once

#include "RowAccess.h"

namespace axlec {

/// What cannot be done unless one rank has all of a sharded array.
struct Misfit {
  Location Where;
  std::string Reason;
};

/// Of a root's domain, or a stage's.
struct Division {
  bool IsDivided = false;
  /// Without one, the owner of one row does all.
  std::optional<size_t> Axis{};
  /// A store must run where its target is, and anything else had better run where it reads.
  std::optional<format::Owner> Required{}, Preferred{};
  bool IsInOnePiece = false;
  bool IsRefused = false; // or follows from what is

  /// Whether a place can write rows of two ranks, which then both compute it.
  bool overlaps() const { return Required && Required->Reach.Low != Required->Reach.High; }
  /// Whether one stage can serve both, whose axes are numbered alike.
  bool suits(const Division &Other) const;
  void add(const Division &Other);
};

class Divisions {
public:
  explicit Divisions(Kernel &K) : K(K) {}

  /// The axis along which the ranks hold, or would compute, different elements of a value.
  std::optional<size_t> axisOf(ValueId Id) { return ofValue(Id).Axis; }
  Division ofRoot(ValueId Root);

  /// Among what has been asked about.
  std::optional<Misfit> FirstMisfit;

private:
  Division ofValue(ValueId Id);
  Division ofNewValue(ValueId Id);
  Division ofOperands(const Op &O, llvm::ArrayRef<ValueId> Operands);
  Division ofRead(const Op &Reader, ValueId Source, const std::optional<RowAccess> &Rows);
  Division ofGather(const Op &O);
  Division ofStore(const Op &O);
  Division refuse(const Op &O, llvm::StringRef Reason);
  void locateMisfit(const Division &Of, const Op &O);

  Kernel &K;
  llvm::DenseMap<ValueId, Division> Known;
};

/// Place by place, as the rows of an array with so many are.
inline format::Owner ownerOfRows(SizeId Rows) { return {{.Step = SizeTable::One}, Rows}; }

} // namespace axlec
