// Integer arithmetic without loops, which the host runs for a launch.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace axle::format {

enum class SizeOp : std::uint8_t {
#define AXLE_SIZE_OP(Name, Word, Operands, Commutes) Name,
#include "SizeOps.def"
};

struct SizeOpTraits {
  unsigned Operands; // how many of A, B and C are earlier steps
  bool Commutes;
};

inline constexpr SizeOpTraits TraitsOfSizeOps[] = {
#define AXLE_SIZE_OP(Name, Word, Operands, Commutes) {Operands, Commutes},
#include "SizeOps.def"
};

constexpr SizeOpTraits traitsOf(SizeOp Op) { return TraitsOfSizeOps[static_cast<std::size_t>(Op)]; }

struct Size {
  SizeOp Op = SizeOp::Constant;
  std::int64_t A = 0, B = 0, C = 0;

  bool isLeaf() const { return traitsOf(Op).Operands == 0; }
  bool operator==(const Size &) const = default;
};

using SizeProgram = std::vector<Size>;
/// The number of a step in a program.
using SizeId = std::uint32_t;
/// Every program begins with the constants 0 and 1.
inline constexpr SizeId ZeroSize = 0, OneSize = 1;
using Shape = std::vector<SizeId>;

/// Applies an operation that is no leaf. It is total: overflow wraps, and dividing by 0 gives 0.
constexpr std::int64_t applySizeOp(SizeOp Op, std::int64_t A, std::int64_t B, std::int64_t C) {
  __extension__ using Wide = unsigned __int128;
  const auto UA = static_cast<std::uint64_t>(A), UB = static_cast<std::uint64_t>(B);
  auto Signed = [](std::uint64_t Bits) { return static_cast<std::int64_t>(Bits); };
  // clang-format off
  switch (Op) {
  case SizeOp::Add: return Signed(UA + UB);
  case SizeOp::Sub: return Signed(UA - UB);
  case SizeOp::Mul: return Signed(UA * UB);
  case SizeOp::SDiv: return B == 0 ? 0 : B == -1 ? Signed(0 - UA) : A / B;
  case SizeOp::UDiv: return B == 0 ? 0 : Signed(UA / UB);
  case SizeOp::SRem: return B == 0 || B == -1 ? 0 : A % B;
  case SizeOp::URem: return B == 0 ? 0 : Signed(UA % UB);
  case SizeOp::And: return A & B;
  case SizeOp::Or: return A | B;
  case SizeOp::Xor: return A ^ B;
  case SizeOp::Shl: return Signed(UA << (UB & 63));
  case SizeOp::LShr: return Signed(UA >> (UB & 63));
  case SizeOp::AShr: return A >> (UB & 63);
  case SizeOp::SMin: return A < B ? A : B;
  case SizeOp::SMax: return A < B ? B : A;
  case SizeOp::Equal: return A == B;
  case SizeOp::SLess: return A < B;
  case SizeOp::ULess: return UA < UB;
  case SizeOp::Select: return A != 0 ? B : C;
  case SizeOp::BitWidth: return 64 - std::countl_zero(UA);
  case SizeOp::Reciprocal: return A == 0 ? 0 : Signed(((Wide{1} << (UB & 127)) + UA - 1) / UA);
  default: return 0;
  }
  // clang-format on
}

/// Runs a program. `Leaf` gives the value of each leaf but the constants, from its number and step.
/// The steps may be a stretch of a longer program, from the one numbered `Id` on.
template <typename LeafValue>
void evaluate(std::span<const Size> Steps, std::int64_t *Values, LeafValue Leaf, SizeId Id = 0) {
  for (const Size &Step : Steps) {
    Values[Id] = Step.Op == SizeOp::Constant ? Step.A
                 : Step.isLeaf()
                     ? Leaf(Id, Step)
                     : applySizeOp(Step.Op, Values[Step.A], Values[Step.B], Values[Step.C]);
    ++Id;
  }
}

} // namespace axle::format
