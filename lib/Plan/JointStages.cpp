#include "JointStages.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace axlec {
namespace {

constexpr SizeId Zero = SizeTable::Zero, One = SizeTable::One;

class Joiner {
public:
  Joiner(Plan &P, Kernel &K, const Schedule &S, const Trials &Tried, SharesMemory MayShare)
      : P(P), K(K), Sizes(K.Sizes), S(S), Tried(Tried), MayShare(MayShare) {}

  std::vector<unsigned> run() {
    for (Stage &Each : P.Stages)
      Each.IsThin = isThin(Each);
    std::vector<Stage> Joined;
    std::vector<unsigned> Numbers;
    while (Numbers.size() < P.Stages.size()) {
      Stage Joint = longestFrom(Numbers.size());
      const size_t First = Numbers.size();
      Numbers.resize(First + std::max<size_t>(Joint.Parts.size(), 1), Joined.size());
      Joined.push_back(Joint.Parts.size() > 1 ? std::move(Joint) : std::move(P.Stages[First]));
    }
    P.Stages = std::move(Joined);
    return Numbers;
  }

private:
  bool isThin(const Stage &Each) const {
    constexpr double LeastRatio = 256;
    return any_of(Each.Operands, [&](const Operand &O) {
      return O.isInMemory() && (O.IsWritten || O.IsVector) &&
             Tried.First.product(Each.Extents) * LeastRatio <=
                 Tried.First.product(P.Outline.Buffers[O.Buffer].Extents);
    });
  }

  /// Whether no skeleton but the plainest would gain much on it.
  bool canBePart(unsigned Index) const {
    const Stage &Each = P.Stages[Index];
    if ((Each.Kind != StageKind::Map && Each.Kind != StageKind::Scalar) ||
        any_of(Each.Nodes, [](const Node &N) { return N.is(node::Indexed); }))
      return false;
    const bool WritesParts = all_of(S.Groups[Index].Roots, [&](ValueId Root) {
      return K[Root].Kind == OpKind::Store && !coversBuffer(K[Root], K[subjectOf(K[Root])]);
    });
    return Each.IsThin ||
           (WritesParts && Each.Neighbourhoods.empty() &&
            all_of(Each.Operands, [](const Operand &O) { return !O.IsVector || O.Usual.Pitch; }));
  }

  /// Whether the boxes around them meet, at the launch.
  SizeId meet(const Footprint &A, const Footprint &B) {
    if (!A.Map || !B.Map || A.Map->size() != B.Map->size() || depthOf(*A.Map) + depthOf(*B.Map) > 0)
      return One;
    if (!mayOverlap(Sizes, A, B))
      return Zero;
    SizeId Apart = Zero;
    for (auto [Left, Right] : zip_equal(*A.Map, *B.Map)) {
      const auto [From, To] = rangeOf(Sizes, Left, A.Domain);
      const auto [OtherFrom, OtherTo] = rangeOf(Sizes, Right, B.Domain);
      Apart = either(Apart, either(Sizes.apply(SizeOp::SLess, To, OtherFrom),
                                   Sizes.apply(SizeOp::SLess, OtherTo, From)));
    }
    return Sizes.apply(SizeOp::Equal, Apart, Zero);
  }

  SizeId either(SizeId A, SizeId B) { return Sizes.apply(SizeOp::Or, A, B); }

  /// Whether one group writes what the other reads or writes.
  SizeId disturbs(const Group &Writing, const Group &Other) {
    auto Target = [&](ValueId Root) {
      return K[Root].is(op::Writer) ? writtenBy(K, Root) : readAt(K, Root).Where;
    };
    SizeId Any = Zero;
    for (ValueId Writer : Writing.Roots)
      for (ValueId Root : Other.Roots) {
        if (MayShare(Root, Writer))
          Any = either(Any, meet(Target(Root), Target(Writer)));
        for (const Read &R : S.Reads.at(Root))
          if (MayShare(R.Source, Writer))
            Any = either(Any, meet(R.Where, Target(Writer)));
      }
    return Any;
  }

  static void addPart(Stage &Joint, Stage Part) {
    Part.FirstOperand = Joint.Operands.size();
    Part.FirstSize = Joint.Sizes.size();
    for (const Operand &O : Part.Operands)
      Joint.Operands.push_back({.Buffer = O.Buffer,
                                .ElementBytes = O.ElementBytes,
                                .Offset = O.Offset,
                                .Strides = {},
                                .Quotients = {},
                                .IsWritten = O.IsWritten});
    append_range(Joint.Sizes, Part.Sizes);
    for (const ValueParameter &Value : Part.Values)
      if (none_of(Joint.Values, [&](auto &Known) { return Known.Index == Value.Index; }))
        Joint.Values.push_back(Value);
    if (Part.Extents.size() > Joint.Extents.size())
      Joint.Extents = Part.Extents;
    Joint.Parts.push_back(std::move(Part));
  }

  Stage longestFrom(unsigned First) {
    constexpr unsigned MostParts = 16, MostRoots = 16, MostWords = 2048;
    Stage Joint;
    Joint.Kind = StageKind::Joint;
    Joint.Where = P.Stages[First].Where;
    Joint.Name = P.Stages[First].Name;
    Joint.Runs = P.Stages[First].Runs;
    for (unsigned Next :
         seq<unsigned>(First, std::min<size_t>(First + MostParts, P.Stages.size()))) {
      if (!canBePart(Next) || S.Groups[Next].Roots.size() > MostRoots ||
          Joint.mostWords() + 3 * P.Stages[Next].mostWords() > MostWords)
        break;
      SizeId Clash = Joint.Leading < Joint.Parts.size() ? One : Zero;
      for (unsigned Earlier = First; Earlier < Next && Clash != One; ++Earlier)
        Clash = either(Clash, either(disturbs(S.Groups[Earlier], S.Groups[Next]),
                                     disturbs(S.Groups[Next], S.Groups[Earlier])));
      if (Tried.First[Clash] == 0) {
        ++Joint.Leading;
        Joint.Clash = either(Joint.Clash, Clash);
      } else if (!P.Stages[Next].IsThin) {
        break;
      }
      addPart(Joint, P.Stages[Next]);
    }
    return Joint;
  }

  Plan &P;
  const Kernel &K;
  SizeTable &Sizes;
  const Schedule &S;
  const Trials &Tried;
  const SharesMemory MayShare;
};

} // namespace

std::vector<unsigned> joinStages(Plan &P, Kernel &K, const Schedule &S, const Trials &Tried,
                                 SharesMemory MayShare) {
  return Joiner(P, K, S, Tried, MayShare).run();
}

} // namespace axlec
