// Integers that the host works out at each launch. Arithmetic on them writes a stage's program.
#pragma once

#include "Plan/Plan.h"

namespace axlec {

/// As in `Int`, division and `>>` are unsigned and comparisons signed. A truth value is 0 or 1.
class HostInt {
public:
  HostInt(SizeTable &Table, SizeId Id) : Table(&Table), Id(Id) {}

  SizeId id() const { return Id; }
  std::optional<int64_t> asConstant() const { return Table->asConstant(Id); }
  HostInt like(int64_t Number) const { return {*Table, Table->constant(Number)}; }

#define AXLE_HOST_OPERATION(Name, Expression)                                                      \
  friend HostInt Name(HostInt A, HostInt B) { return Expression; }                                 \
  friend HostInt Name(HostInt A, int64_t B) { return Name(A, A.like(B)); }                         \
  friend HostInt Name(int64_t A, HostInt B) { return Name(B.like(A), B); }
  AXLE_HOST_OPERATION(operator+, A.apply(SizeOp::Add, B))
  AXLE_HOST_OPERATION(operator-, A.apply(SizeOp::Sub, B))
  AXLE_HOST_OPERATION(operator*, A.apply(SizeOp::Mul, B))
  AXLE_HOST_OPERATION(operator/, A.apply(SizeOp::UDiv, B))
  AXLE_HOST_OPERATION(operator%, A.apply(SizeOp::URem, B))
  AXLE_HOST_OPERATION(operator|, A.apply(SizeOp::Or, B))
  AXLE_HOST_OPERATION(operator<<, A.apply(SizeOp::Shl, B))
  AXLE_HOST_OPERATION(operator>>, A.apply(SizeOp::LShr, B))
  AXLE_HOST_OPERATION(operator==, A.apply(SizeOp::Equal, B))
  AXLE_HOST_OPERATION(operator<, A.apply(SizeOp::SLess, B))
  AXLE_HOST_OPERATION(operator!=, !(A == B))
  AXLE_HOST_OPERATION(operator>, B < A)
  AXLE_HOST_OPERATION(operator<=, !(B < A))
  AXLE_HOST_OPERATION(operator>=, !(A < B))
  AXLE_HOST_OPERATION(operator&&, B.asConstant() ? select(B, A, 0) : select(A, B, 0))
  AXLE_HOST_OPERATION(operator||, B.asConstant() ? select(B, 1, A) : select(A, 1, B))
  AXLE_HOST_OPERATION(min, A.apply(SizeOp::SMin, B))
  AXLE_HOST_OPERATION(max, A.apply(SizeOp::SMax, B))
  AXLE_HOST_OPERATION(ceilDiv, (A + B - 1) / B)
  AXLE_HOST_OPERATION(roundUp, ceilDiv(A, B) * B)
#undef AXLE_HOST_OPERATION

  HostInt operator!() const { return apply(SizeOp::Equal, like(0)); }
  friend HostInt abs(HostInt A) { return max(A, 0 - A); }
  friend HostInt bitWidth(HostInt A) { return A.apply(SizeOp::BitWidth, A.like(0)); }
  /// Both for numbers from 1 on.
  friend HostInt bitCeil(HostInt A) { return 1 << bitWidth(A - 1); }
  friend HostInt bitFloor(HostInt A) { return 1 << (bitWidth(A) - 1); }
  /// The low word of `2^Power / Divisor`, rounded up.
  friend HostInt reciprocal(HostInt Divisor, HostInt Power) {
    return Divisor.apply(SizeOp::Reciprocal, Power);
  }
  template <typename Then, typename Else> friend HostInt select(HostInt If, Then A, Else B) {
    return {*If.Table, If.Table->apply(SizeOp::Select, If.Id, If.like(A).Id, If.like(B).Id)};
  }

private:
  static HostInt like(HostInt Same) { return Same; }
  HostInt apply(SizeOp Op, HostInt Other) const { return {*Table, Table->apply(Op, Id, Other.Id)}; }

  SizeTable *Table;
  SizeId Id;
};

/// Where a stage's host integers come from, and what they end up in.
class StageProgram {
public:
  explicit StageProgram(const format::SizeProgram &OfKernel) : OfKernel(OfKernel) {}
  StageProgram(const StageProgram &) = delete;
  StageProgram &operator=(const StageProgram &) = delete;

  HostInt number(int64_t Value) { return {Table, Table.constant(Value)}; }
  HostInt size(SizeId Id) {
    return OfKernel[Id].Op == SizeOp::Constant ? number(OfKernel[Id].A)
                                               : leaf(SizeOp::OfKernel, Id);
  }
  /// Of an operand's first element, from a multiple of a power of two.
  HostInt misalignment(unsigned Operand, unsigned Alignment) {
    return leaf(SizeOp::AddressBits, Operand, Alignment - 1);
  }
  /// Results must not depend on these, which differ between devices.
  HostInt cacheBytes() { return leaf(SizeOp::CacheBytes, 0); }
  HostInt sharedBytes() { return leaf(SizeOp::SharedBytes, 0); }
  HostInt clusterBlocks() { return leaf(SizeOp::ClusterBlocks, 0); }
  /// Only a `matmul` may round by these.
  HostInt target() { return leaf(SizeOp::Target, 0); }
  HostInt arch() { return leaf(SizeOp::Arch, 0); }

  format::SizeProgram extract(llvm::ArrayRef<SizeId *> Uses) const { return Table.extract(Uses); }

private:
  HostInt leaf(SizeOp Op, unsigned A, unsigned B = 0) { return {Table, Table.leaf(Op, A, B)}; }

  const format::SizeProgram &OfKernel;
  SizeTable Table;
};

} // namespace axlec
