#include "Variants.h"
#include "Skeletons/Skeletons.h"

using namespace llvm;

namespace axlec {

Offers::Offers(const Stage &S, StageProgram &Host, const CodeGenOptions &Options)
    : S(S), Host(Host), Options(Options), Tuned(Options.Tuned), Space(S, Host),
      Usual(VectorPlan::usual(S)), Cost(elementCost(S)),
      FoldedBytes(accumulatorBytesOf(NodeKind::Reduce) + accumulatorBytesOf(NodeKind::Scan)) {
  std::set<std::tuple<uint32_t, bool, uint32_t, int64_t>> Counted;
  auto IsNew = [&](const Operand &O) {
    const int64_t Pitch = std::abs(O.Usual.Pitch.value_or(1));
    return Counted
        .emplace(O.Buffer, O.IsWritten, Pitch > 1 ? O.Usual.Leader : 0, O.Usual.Place % Pitch)
        .second;
  };
  for (const Operand &O : S.Operands)
    if (O.IsVector && IsNew(O)) {
      Widest = std::max(Widest, O.ElementBytes);
      (O.IsWritten ? WrittenBytes : ReadBytes) += O.ElementBytes;
    } else {
      RepeatedLoads += O.IsVector && !O.IsWritten;
    }

#define AXLE_SKELETON(ForKind, Name)                                                               \
  if (S.Kind == StageKind::ForKind)                                                                \
    offer##Name(*this);
#include "Skeletons/Skeletons.def"

  // Left to itself ptxas spills to fit more blocks, of which atomics have no need. Filters would
  // spill a few bytes for one more.
  const bool IsLightFilter =
      !nodesOf(S, NodeKind::Compact).empty() && Cost <= 16 && FoldedBytes <= 16;
  for (Variant &V : All)
    if (V.BlocksToFit == 0)
      V.BlocksToFit = addsToMemory(S) ? 1 : IsLightFilter ? 3 : 0;
}

Variant &Offers::add(StringRef Name, unsigned Threads, unsigned Items, unsigned Width) {
  const HostInt Zero = Host.number(0), One = Host.number(1);
  return All.emplace_back(
      Variant{Name.str(), Options.SmallTiles ? std::min(Threads, 2 * WarpSize) : Threads, Items,
              Width, Space, One, One, One, One, Zero, Zero, Zero, Zero, Zero});
}

const Variant *Offers::find(StringRef Name) const {
  const auto Found = find_if(All, [&](const Variant &V) { return V.Name == Name; });
  return Found == All.end() ? nullptr : &*Found;
}

HostInt Offers::soFar(HostInt Variant::*Member) const {
  HostInt Result = All.front().*Member;
  for (const Variant &V : drop_begin(All))
    Result = select(V.Applies && V.IsPreferred, V.*Member, Result);
  return Result;
}

unsigned Offers::copies(unsigned Wanted, unsigned Most, unsigned MostUnrolledCost) const {
  return bit_floor(std::max(1u, std::min({Wanted, Most, MostUnrolledCost / Cost})));
}

unsigned Offers::plainWidth() const { return copies(16 / vectorAlignment(Widest, 1), 64 / Widest); }

unsigned Offers::vectorWidth() const {
  unsigned Longest = 0, Most = 16;
  for (auto [Index, O] : enumerate(S.Operands))
    if (const unsigned Pitch = std::abs(Usual[Index].Pitch); Pitch > 1)
      Longest = std::max(Longest, Pitch * O.ElementBytes);
    else if (O.IsVector)
      Most = std::min(Most, 16 / vectorAlignment(O.ElementBytes, 1));
  // Even for one element, neighbouring operands share a piece.
  return Longest
             ? copies(std::max(16 / vectorAlignment(Longest, 1), 2u), std::min(Most, 256 / Longest))
             : plainWidth();
}

unsigned Offers::itemsFor(unsigned Bytes, unsigned Width, unsigned Most) const {
  return std::max(Width, copies(divideCeil(Bytes, std::max({ReadBytes, WrittenBytes, 1u})), Most));
}

} // namespace axlec
