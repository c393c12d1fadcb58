#include "Neighbourhoods.h"

#include "IR/IndexFunctions.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/IR/Constants.h"

#include <cmath>
#include <set>

using namespace llvm;

namespace axlec {
namespace {

constexpr SizeId Zero = SizeTable::Zero, One = SizeTable::One;
using Shifts = SmallVector<int64_t, 3>;

/// `Offset + sum of Strides[k] * index[k]`. Along an axis with a length, the place that stands for
/// `index[k] + Starts[k]` is read instead.
struct Access {
  uint32_t Buffer;
  SizeId Offset;
  Shape Strides, Lengths, Starts;
  SmallVector<beyond, 3> Edges;
};

struct Candidate {
  Neighbourhood Found;
  Access First;
  std::vector<bool> IsSliced; // along an axis, which then cannot have an edge
  std::vector<bool> IsPlain;  // some member knows of no edge there
  SizeId Holds = One;
};

class Finder {
public:
  Finder(Stage &S, SizeTable &Sizes, ArrayRef<format::Buffer> Buffers, const Trials &Tried)
      : S(S), Sizes(Sizes), Buffers(Buffers), Tried(Tried), Last(S.Extents.size() - 1) {}

  void run() {
    std::vector<Candidate> All;
    for (NodeId Id : seq<NodeId>(S.Nodes.size())) {
      const std::optional<Access> Read = accessOf(S.Nodes[Id]);
      if (!Read || any_of(All, [&](Candidate &Each) { return join(Each, Id, *Read); }))
        continue;
      Candidate New{{}, *Read, std::vector<bool>(Last + 1), std::vector<bool>(Last + 1)};
      New.Found.Origin = minus(Read->Offset, S.Operands[S.Nodes[Id].Index].Offset);
      New.Found.Strides = Read->Strides;
      New.Found.Lengths = Read->Lengths;
      New.Found.Edges = Read->Edges;
      New.Found.Pitch = Tried.First[Read->Strides[Last]];
      New.Found.Place = Tried.First[Read->Offset] & 15;
      if (join(New, Id, *Read))
        All.push_back(std::move(New));
    }

    erase_if(All, [&](const Candidate &Each) { return repeatsIn(Each.Found) == 0; });
    size_t Repeats = 0;
    for (const Candidate &Each : All)
      Repeats += repeatsIn(Each.Found);
    if (Repeats < (S.Kind == StageKind::Scan ? 1 : 2))
      return;
    S.NeighbourhoodsHold = One;
    for (Candidate &Each : All) {
      S.NeighbourhoodsHold = both(S.NeighbourhoodsHold, both(Each.Holds, isInBuffer(Each)));
      S.Neighbourhoods.push_back(std::move(Each.Found));
    }
  }

private:
  SizeId minus(SizeId A, SizeId B) { return Sizes.apply(SizeOp::Sub, A, B); }
  SizeId both(SizeId A, SizeId B) { return Sizes.apply(SizeOp::And, A, B); }
  SizeId equal(SizeId A, SizeId B) { return Sizes.apply(SizeOp::Equal, A, B); }
  SizeId atMost(SizeId A, SizeId B) { return equal(Sizes.apply(SizeOp::SLess, B, A), Zero); }

  /// The places along a short axis lie side by side, but are not read twice.
  size_t repeatsIn(const Neighbourhood &Found) const {
    std::set<int64_t> Places;
    std::set<Shifts> Distinct;
    for (const Neighbourhood::Member &M : Found.Members) {
      Places.insert(mod(M.Shift[Last], Found.Pitch));
      Distinct.insert(M.Shift);
    }
    return Distinct.size() - Places.size();
  }

  std::optional<SizeId> sizeOf(NodeId Id) {
    const Node &N = S.Nodes[Id];
    if (N.Kind == NodeKind::Size)
      return S.Sizes[N.Index];
    const auto *Number = dyn_cast_if_present<ConstantInt>(N.Value);
    return Number ? std::optional(Sizes.constant(Number->getSExtValue())) : std::nullopt;
  }

  /// Adds one of a gather's indices, if the host knows it or it is a position with an edge.
  bool addIndex(Access &Read, SizeId Stride, NodeId Index) {
    if (const std::optional<SizeId> Fixed = sizeOf(Index)) {
      Read.Offset = Sizes.add(Read.Offset, Sizes.mul(Stride, *Fixed));
      return true;
    }
    if (const Node &N = S.Nodes[Index]; isScaleFunction(N.Function)) {
      const std::optional<SizeId> Factor = sizeOf(N.Operands[1]);
      return Factor && addIndex(Read, Stride, N.Operands[2]) &&
             addIndex(Read, Sizes.mul(Stride, *Factor), N.Operands[0]);
    }
    SizeId Start = Zero, Length = Zero;
    beyond Edge = beyond::wrap;
    while (const std::optional<beyond> Rule = edgeRuleOf(S.Nodes[Index].Function)) {
      const auto Ahead = sizeOf(S.Nodes[Index].Operands[1]),
                 Own = sizeOf(S.Nodes[Index].Operands[2]);
      const bool Composes = Length == Own && Edge == beyond::wrap && Rule == beyond::wrap;
      if (!Ahead || !Own || Own == Zero || (Length != Zero && !Composes))
        return false;
      Start = Sizes.add(Start, *Ahead);
      Length = *Own;
      Edge = Rule == beyond::fill ? beyond::edge : *Rule; // any element will do under a mask
      Index = S.Nodes[Index].Operands[0];
    }
    if (Length == Zero || S.Nodes[Index].Kind != NodeKind::Index)
      return false;
    const Operand &Position = S.Operands[S.Nodes[Index].Index];
    const size_t Axis = find(Position.Strides, One) - Position.Strides.begin();
    if (!Position.Quotients.empty() || Axis >= Position.Strides.size() ||
        size_t(count(Position.Strides, Zero)) != Last || Read.Strides[Axis] != Zero)
      return false;
    Read.Strides[Axis] = Stride;
    Read.Lengths[Axis] = Length;
    Read.Edges[Axis] = Edge;
    Read.Starts[Axis] = Sizes.add(Start, Position.Offset);
    return true;
  }

  std::optional<Access> accessOf(const Node &N) {
    constexpr int64_t MostPitch = 4;
    if ((N.Kind != NodeKind::Load && N.Kind != NodeKind::Gather) || N.Varies != Scope::Element)
      return std::nullopt;
    const Operand &O = S.Operands[N.Index];
    const Shape Zeros(Last + 1, Zero);
    Access Read{O.Buffer, O.Offset, O.Strides.empty() ? Zeros : O.Strides,
                Zeros,    Zeros,    SmallVector<beyond, 3>(Last + 1, beyond::wrap)};
    for (size_t I = 0; I + 1 < N.Operands.size(); I += 2)
      if (const std::optional<SizeId> Stride = sizeOf(N.Operands[I]);
          !Stride || !addIndex(Read, *Stride, N.Operands[I + 1]))
        return std::nullopt;
    const int64_t Pitch = Tried.First[Read.Strides[Last]];
    const bool IsWritten = any_of(S.Operands, [&](const Operand &Other) {
      return Other.IsWritten && Other.Buffer == O.Buffer;
    });
    const bool Suits = !IsWritten && O.Quotients.empty() && has_single_bit(O.ElementBytes) &&
                       O.ElementBytes <= 16 && Pitch == Tried.Second[Read.Strides[Last]] &&
                       Pitch >= 1 && Pitch <= (Read.Lengths[Last] == Zero ? MostPitch : 1);
    return Suits ? std::optional(Read) : std::nullopt;
  }

  /// The places along each axis by which two offsets differ, and then those of the starts.
  std::pair<Shifts, Shifts> shiftsIn(const Trial &Values, const Access &First,
                                     const Access &Read) const {
    Shifts Sliced(Last + 1), Rolled(Last + 1);
    auto Rest = int64_t(uint64_t(Values[Read.Offset]) - uint64_t(Values[First.Offset]));
    SmallVector<size_t> Outer = to_vector(seq(Last));
    auto Stride = [&](size_t Axis) { return Values[Read.Strides[Axis]]; };
    sort(Outer,
         [&](size_t A, size_t B) { return AbsoluteValue(Stride(A)) > AbsoluteValue(Stride(B)); });
    for (size_t Axis : Outer)
      if (Stride(Axis) != 0) {
        Sliced[Axis] =
            std::clamp<double>(std::round(double(Rest) / double(Stride(Axis))), -1e6, 1e6);
        Rest = int64_t(uint64_t(Rest) - uint64_t(Sliced[Axis]) * uint64_t(Stride(Axis)));
      }
    Sliced[Last] = std::clamp<int64_t>(Rest, INT32_MIN, INT32_MAX);
    for (size_t Axis : seq(Last + 1))
      if (Read.Edges[Axis] != beyond::wrap)
        Rolled[Axis] = std::clamp<int64_t>(Values[Read.Starts[Axis]], INT32_MIN, INT32_MAX);
      else if (const int64_t Period = Values[Read.Lengths[Axis]]; Period > 0)
        Rolled[Axis] = mod(Values[Read.Starts[Axis]] % Period + Period / 2, Period) - Period / 2;
    return {Sliced, Rolled};
  }

  bool join(Candidate &To, NodeId Id, const Access &Read) {
    constexpr int64_t MostRows = 16, MostColumns = 512;
    if (Read.Buffer != To.First.Buffer || Read.Strides != To.First.Strides)
      return false;
    const auto [Sliced, Rolled] = shiftsIn(Tried.First, To.First, Read);
    if (std::pair(Sliced, Rolled) != shiftsIn(Tried.Second, To.First, Read))
      return false;

    Shifts Shift;
    for (size_t Axis : seq(Last + 1)) {
      Shift.push_back(Sliced[Axis] + Rolled[Axis]);
      const SizeId Own = Read.Lengths[Axis], Theirs = To.Found.Lengths[Axis];
      const auto [Least, Largest] =
          To.Found.Members.empty() ? std::pair<int64_t, int64_t>() : To.Found.reach(Axis);
      if (std::max(Largest, Shift[Axis]) - std::min(Least, Shift[Axis]) >
              (Axis == Last ? MostColumns : MostRows) ||
          (Own != Zero && Theirs != Zero &&
           (Own != Theirs || Read.Edges[Axis] != To.Found.Edges[Axis])) ||
          ((Own != Zero || Theirs != Zero) && (Sliced[Axis] != 0 || To.IsSliced[Axis])))
        return false;
    }

    SizeId Offset = To.First.Offset;
    for (size_t Axis : seq(Last + 1)) {
      To.IsSliced[Axis] = To.IsSliced[Axis] || Sliced[Axis] != 0;
      Offset = Sizes.add(
          Offset, Sizes.mul(Axis == Last ? One : Read.Strides[Axis], Sizes.constant(Sliced[Axis])));
      const SizeId Length = Read.Lengths[Axis];
      if (Length == Zero) {
        To.IsPlain[Axis] = true;
        continue;
      }
      To.Found.Lengths[Axis] = Length;
      To.Found.Edges[Axis] = Read.Edges[Axis];
      SizeId Error = minus(Read.Starts[Axis], Sizes.constant(Rolled[Axis]));
      if (Read.Edges[Axis] == beyond::wrap)
        Error = Sizes.apply(SizeOp::SRem, Error, Length);
      To.Holds = both(To.Holds, equal(Error, Zero));
    }
    To.Holds = both(To.Holds, equal(Offset, Read.Offset));
    To.Found.Members.push_back({Id, Shift});
    return true;
  }

  /// Whether a tile finds each element after passing the edge once at most.
  SizeId suitsEdge(const Candidate &Each, size_t Axis) {
    const SizeId Length = Each.Found.Lengths[Axis];
    const SizeId Holds =
        both(atMost(One, Length), Each.IsPlain[Axis] ? atMost(S.Extents[Axis], Length) : One);
    if (Each.Found.Edges[Axis] == beyond::edge)
      return Holds;
    const auto [Least, Largest] = Each.Found.reach(Axis);
    const SizeId Room = Each.Found.Edges[Axis] == beyond::wrap ? Length : minus(Length, One);
    const SizeId End = Sizes.add(S.Extents[Axis], Sizes.constant(Largest));
    return both(Holds,
                both(atMost(Sizes.constant(-Least), Room), atMost(End, Sizes.add(Length, Room))));
  }

  /// A whole box around the members is read, with corners that none of them may reach.
  SizeId isInBuffer(const Candidate &Each) {
    const Neighbourhood &Found = Each.Found;
    SizeId Holds = equal(Found.Strides[Last], Sizes.constant(Found.Pitch));
    SizeId RoomBelow = Each.First.Offset, RoomAbove = minus(Zero, Each.First.Offset);
    auto Widen = [&](SizeId From, SizeId To, SizeOp Combine) {
      RoomBelow = Sizes.apply(Combine == SizeOp::Add ? SizeOp::Sub : SizeOp::Add, RoomBelow,
                              Sizes.apply(SizeOp::SMin, From, To));
      RoomAbove = Sizes.apply(Combine, RoomAbove, Sizes.apply(SizeOp::SMax, From, To));
    };
    for (size_t Axis : seq(Last + 1)) {
      const SizeId Stride = Found.Strides[Axis], Unit = Axis == Last ? One : Stride;
      const auto [Least, Largest] = Found.reach(Axis);
      if (const SizeId Length = Found.Lengths[Axis]; Length != Zero) {
        Holds = both(Holds, suitsEdge(Each, Axis));
        Widen(Zero, Sizes.mul(minus(Length, One), Stride), SizeOp::Sub);
      } else {
        Widen(Sizes.mul(Sizes.constant(Least), Unit),
              Sizes.add(Sizes.mul(minus(S.Extents[Axis], One), Stride),
                        Sizes.mul(Sizes.constant(Largest), Unit)),
              SizeOp::Sub);
      }
    }
    const format::Buffer &B = Buffers[Each.First.Buffer];
    Holds = both(Holds, atMost(One, Sizes.product(B.Extents)));
    for (auto [Axis, Stride] : enumerate(Sizes.rowMajorStrides(B.Extents)))
      Widen(Zero,
            Sizes.mul(minus(B.Extents[Axis], One), B.Kind == format::BufferKind::Parameter
                                                       ? Sizes.leaf(SizeOp::Stride, B.Index, Axis)
                                                       : Stride),
            SizeOp::Add);
    return both(Holds, both(atMost(Zero, RoomBelow), atMost(Zero, RoomAbove)));
  }

  Stage &S;
  SizeTable &Sizes;
  const ArrayRef<format::Buffer> Buffers;
  const Trials &Tried;
  const size_t Last;
};

} // namespace

void findNeighbourhoods(Stage &S, SizeTable &Sizes, ArrayRef<format::Buffer> Buffers,
                        const Trials &Tried) {
  const bool OnlyStores = all_of(S.Nodes, [&](const Node &N) {
    return !N.is(node::Effect) || (N.Kind == NodeKind::Store && S.Operands[N.Index].IsVector &&
                                   S.Operands[N.Index].Quotients.empty());
  });
  if (S.Kind == StageKind::Map ? OnlyStores : S.Kind == StageKind::Scan && S.Extents.size() == 1)
    Finder(S, Sizes, Buffers, Tried).run();
}

} // namespace axlec
