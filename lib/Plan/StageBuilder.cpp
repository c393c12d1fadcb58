#include "StageBuilder.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec {
namespace {

class StageBuilder {
public:
  StageBuilder(Kernel &K, const Schedule &S, const Homes &Memory, unsigned GroupIndex,
               Windows &Shards, const DataLayout &Layout)
      : K(K), S(S), Memory(Memory), G(S.Groups[GroupIndex]), Shards(Shards), Layout(Layout) {}

  Stage build() {
    for (ValueId Root : G.Roots)
      lowerRoot(Root);
    describe();
    for (unsigned Index : valueParameters())
      Result.Values.push_back({Index, K.Parameters[Index].Element.Bytes});
    return std::move(Result);
  }

private:
  bool isAlongAxis() const { return G.Axis && G.Axis != AllAxes; }

  NodeId add(Node N) {
    for (NodeId Operand : N.Operands) {
      const Node &Input = Result.Nodes[Operand];
      N.Varies = std::max(N.Varies, Input.Varies);
      N.Depth = std::max(N.Depth, Input.Depth);
    }
    if (N.is(node::Fold)) {
      N.Varies = N.Kind == NodeKind::Scan ? Scope::Element : Scope::Line;
      ++N.Depth;
    }
    if (N.Kind == NodeKind::Sweep || N.Kind == NodeKind::Sort)
      N.Varies = Scope::Element;
    Result.Nodes.push_back(std::move(N));
    return Result.Nodes.size() - 1;
  }

  NodeId size(SizeId Id, Type *Int) {
    if (auto Known = K.Sizes.asConstant(Id))
      return add({.Type = Int, .Value = ConstantInt::getSigned(Int, *Known)});
    const unsigned Index = find(Result.Sizes, Id) - Result.Sizes.begin();
    if (Index == Result.Sizes.size())
      Result.Sizes.push_back(Id);
    return add({.Kind = NodeKind::Size, .Type = Int, .Index = Index});
  }

  /// Elements of a buffer. The formula's indices are the stage's, or those of its lines.
  struct Address {
    uint32_t Buffer;
    Affine Formula;
  };

  /// Completes a node that reads or writes there.
  NodeId access(Node N, Type *Element, Address At) {
    auto &[Buffer, Formula] = At;
    const Shape &Strides = Formula.Steps;
    if (!Strides.empty() && Strides.size() < G.Domain.size())
      Formula.insertAxis(*G.Axis);
    Formula = Shards.inPiece(Formula);
    if (Formula.isFixed())
      Formula.Steps.clear();
    const bool IsAlongLine = !Strides.empty() && (!isAlongAxis() || Formula.dependsOn(*G.Axis));
    if (!Strides.empty())
      N.Varies = std::max(N.Varies, IsAlongLine ? Scope::Element : Scope::Line);

    auto &Operands = Result.Operands;
    const bool IsWritten = N.is(node::Writer);
    if (IsWritten)
      Shards.noteWritten(Buffer);
    const bool IsGathered = N.Kind == NodeKind::Gather;
    auto [It, IsNew] =
        OperandIds.try_emplace({Buffer, Formula, IsWritten, IsGathered}, Operands.size());
    N.Index = It->second;
    if (IsNew) {
      const bool IsMemory = Buffer != format::NoBuffer;
      const size_t Fastest = isAlongAxis() ? *G.Axis : G.Domain.size() - 1;
      Operands.push_back(
          {.Buffer = Buffer,
           .ElementBytes = IsMemory ? uint32_t(Layout.getTypeAllocSize(Element)) : 1,
           .Offset = Formula.Offset,
           .Strides = Strides,
           .Quotients = Formula.Quotients,
           .IsWritten = IsWritten,
           .IsGathered = IsGathered,
           .IsVector = IsMemory && !Strides.empty() && Strides[Fastest] != SizeTable::Zero,
           .IsSameForAllLines = isAlongAxis() && IsAlongLine && !IsGathered &&
                                count_if(seq(Strides.size()),
                                         [&](size_t Axis) { return Formula.dependsOn(Axis); }) == 1,
           .Position = IsMemory ? std::nullopt : asPosition(Formula)});
    }
    return add(std::move(N));
  }

  std::optional<std::pair<size_t, int64_t>> asPosition(const Affine &Formula) const {
    const std::optional<int64_t> Start = K.Sizes.asConstant(Formula.Offset);
    const IndexMap Positions = identityMap(Formula.Steps.size());
    const auto Found = find(Positions, Affine{SizeTable::Zero, Formula.Steps, Formula.Quotients});
    if (!Start || Found == Positions.end())
      return std::nullopt;
    return std::pair(Found - Positions.begin(), *Start);
  }

  Address address(ValueId Source, IndexMap Map, const Shape &Domain, bool IsWritten) {
    const Home &Own = Memory.at(Source);
    uint32_t Buffer = Own.Buffer;
    if (const std::optional<size_t> Axis = Own.SplitAxis)
      std::tie(Buffer, Map[*Axis]) =
          Shards.open(Own, *accessBy(K.Sizes, Map[*Axis], Domain), IsWritten);
    return {Buffer, compose(K.Sizes, {SizeTable::Zero, Own.Strides}, Map, Domain)};
  }

  NodeId load(const Read &R) {
    if (auto Here = Computed.find(producerOf(K, R)); Here != Computed.end())
      return Here->second;
    Type *Element = K[R.Source].Type;
    return access({.Kind = NodeKind::Load, .Type = Element}, Element,
                  address(R.Source, *R.Where.Map, R.Where.Domain, false));
  }

  /// A table or a gather: the address of the first element, and the strides as values. A gather's
  /// indices that do not depend on the data are part of its address.
  NodeId indexed(const Op &O) {
    const Read R = readAt(K, O.Operands[0]);
    const Home &Source = Memory.at(R.Source);
    const std::optional<size_t> Split =
        O.Kind == OpKind::Gather && R.Source == O.Operands[0] ? Source.SplitAxis : std::nullopt;
    auto [Buffer, Formula] = Split ? Address{0, {SizeTable::Zero, Source.Strides}}
                                   : address(R.Source, *R.Where.Map, R.Where.Domain, false);
    Node N{.Kind = O.Kind == OpKind::Table ? NodeKind::Table : NodeKind::Gather, .Type = O.Type};
    IndexMap Plain(Formula.Steps.size(), {SizeTable::Zero, Shape(O.rank(), SizeTable::Zero)});
    for (auto [Axis, Stride] : enumerate(Formula.Steps)) {
      if (Axis == Split) {
        std::tie(Buffer, Plain[Axis]) =
            Shards.open(Source, *accessBy(K, O.Operands[Axis + 1], O.Extents), false);
        continue;
      }
      if (O.Kind == OpKind::Gather && K[O.Operands[Axis + 1]].Kind == OpKind::Iota &&
          O.rank() > 0) {
        Plain[Axis] = K[O.Operands[Axis + 1]].Formula;
        continue;
      }
      N.Operands.push_back(size(Stride, Type::getInt64Ty(O.Type->getContext())));
      if (O.Kind == OpKind::Gather)
        N.Operands.push_back(lower(O.Operands[Axis + 1]));
    }
    if (O.Masked)
      N.Operands.push_back(lower(O.Operands.back()));
    if (Split && N.Operands.empty())
      N.Kind = NodeKind::Load;
    return access(N, K[R.Source].Type, {Buffer, compose(K.Sizes, Formula, Plain, O.Extents)});
  }

  NodeId call(NodeKind Kind, const Op &O) {
    Node N{.Kind = Kind, .Type = O.Type, .Function = O.Function};
    N.Commutative = O.Commutative;
    N.Exclusive = O.Exclusive;
    N.Factors = O.Factors;
    N.Orders = O.Orders;
    N.Where = O.Where;
    for (ValueId Operand : O.Operands)
      N.Operands.push_back(lower(Operand));
    return add(std::move(N));
  }

  NodeId lower(ValueId Id) {
    if (auto Known = Lowered.find(Id); Known != Lowered.end())
      return Known->second;
    const NodeId New = lowerAfresh(Id);
    return Lowered[Id] = New;
  }

  NodeId lowerAfresh(ValueId Id) {
    const Op &O = K[Id];
    switch (O.Kind) {
    case OpKind::Constant:
      return add({.Type = O.Type, .Value = O.Value});
    case OpKind::Argument:
      return add(
          {.Kind = NodeKind::Argument, .Type = O.Type, .Index = O.Index, .Offset = O.Offset});
    case OpKind::Size:
      return size(O.Formula.Offset, O.Type);
    case OpKind::Iota:
      return access({.Kind = NodeKind::Index, .Type = O.Type}, O.Type,
                    {format::NoBuffer, O.Formula});
    case OpKind::Map:
      return call(NodeKind::Call, O);
    case OpKind::Gather:
    case OpKind::Table:
      return indexed(O);
    default:
      return O.Kind == OpKind::View && O.Map.empty() ? lower(O.Operands[0]) : load(readAt(K, Id));
    }
  }

  void lowerIndexedWriter(ValueId Root) {
    const Op &O = K[Root];
    Type *Int = Type::getInt64Ty(O.Type->getContext());
    const Home &Target = Memory.at(Root);
    Node N{.Kind = O.Kind == OpKind::Scatter ? NodeKind::Scatter : NodeKind::Compact,
           .Type = O.Type,
           .Operands = {lower(O.Operands[1]), lower(O.Operands[2]),
                        size(O.rank() ? O.Extents[0] : SizeTable::One, Int)},
           .Merges = O.Merges,
           .Varies = S.Places.at(Root).PerLine ? Scope::Line : Scope::Element,
           .Where = O.Where};
    const Affine First = O.Kind == OpKind::Scatter ? address(Root, O.Map, O.Target, true).Formula
                                                   : Affine{SizeTable::Zero, Target.Strides};
    for (auto [Axis, Stride] : enumerate(First.Steps)) {
      N.Operands.push_back(size(Stride, Int));
      N.Operands.push_back(O.Kind == OpKind::Scatter ? lower(O.Operands[Axis + 3])
                                                     : runningCount(N.Operands[MaskOperand], Int));
    }
    if (addsToBins(N))
      Result.Bins.push_back(O.Target);
    access(N, O.Type, {Target.Buffer, {First.Offset, {}}});
  }

  /// Its operand's first index counts the bands.
  void lowerBands(ValueId Root) {
    const Op &O = K[Root];
    Node N{.Kind = NodeKind::Bands,
           .Type = O.Type,
           .Function = O.Function,
           .Commutative = true,
           .Varies = Scope::Element,
           .Where = O.Where};
    for (ValueId Operand : O.Operands)
      N.Operands.push_back(lower(Operand));
    Result.Bands = O.Extents[0];
    access(N, O.Type, {Memory.at(Root).Buffer, {SizeTable::Zero, Memory.at(Root).Strides}});
  }

  void lowerAcross(ValueId Root) {
    const Op &O = K[Root];
    if (!Memory.contains(Root))
      return;
    Node N{.Kind = NodeKind::Across,
           .Type = O.Type,
           .Function = O.Function,
           .Varies = Scope::Line,
           .Where = O.Where};
    for (ValueId Operand : O.Operands)
      N.Operands.push_back(lower(Operand));
    const Shape Lines = G.lineShape();
    access(N, O.Type, address(Root, without(identityMap(Lines.size()), O.Axis), Lines, true));
  }

  NodeId runningCount(NodeId Mask, Type *Int) {
    if (!Counts.contains(Mask)) {
      const NodeId Flag = add({.Kind = NodeKind::Flag, .Type = Int, .Operands = {Mask}});
      Counts[Mask] = add({.Kind = NodeKind::Scan, .Type = Int, .Operands = {Flag}});
    }
    return Counts.at(Mask);
  }

  void lowerRoot(ValueId Root) {
    const Op &O = K[Root];
    if (O.is(op::Indexed))
      return lowerIndexedWriter(Root);
    if (O.Kind == OpKind::Bands)
      return lowerBands(Root);
    if (O.Kind == OpKind::Reduce && S.Places.at(Root).PerLine)
      return lowerAcross(Root);
    const NodeId Value = O.Kind == OpKind::Reduce  ? call(NodeKind::Reduce, O)
                         : O.Kind == OpKind::Scan  ? call(NodeKind::Scan, O)
                         : O.Kind == OpKind::Sweep ? call(NodeKind::Sweep, O)
                         : O.Kind == OpKind::Sort  ? call(NodeKind::Sort, O)
                                                   : lower(subjectOf(O));
    Computed[Root] = Value;

    const bool PerLine = S.Places.at(Root).PerLine || O.Kind == OpKind::Reduce;
    Node Effect{.Kind = O.Kind == OpKind::Guard ? NodeKind::Guard : NodeKind::Store,
                .Type = Result.Nodes[Value].Type,
                .Operands = {Value},
                .Varies = PerLine ? Scope::Line : Scope::Element,
                .Where = O.Where};
    if (O.Kind == OpKind::Guard) {
      add(Effect);
    } else if (O.Kind == OpKind::Store || Memory.lookup(Root).NeedsStore) {
      const Footprint Written =
          O.Kind == OpKind::Store ? writtenBy(K, Root) : readAt(K, Root).Where;
      access(Effect, O.Type, address(Root, *Written.Map, Written.Domain, true));
    }
  }

  void describe() {
    Result.Where = K[G.Roots.front()].Where.line();
    Result.Name = formatv("{0}_stage{1}", K.Symbol, &G - S.Groups.data());
    Result.Runs = K.Runs;
    Result.Extents = Shards.pieceExtents();
    Result.Axis = G.Axis.value_or(AllAxes);
    Result.HasEpilogue = G.HasReduction;
    Result.Contraction = G.Contraction;
    Result.Window = G.Window;
    bool HasScan = false;
    for (const Node &N : Result.Nodes) {
      HasScan |= N.Kind == NodeKind::Scan;
      if (!N.is(node::Fold))
        continue;
      Result.KeepsOrder |= !N.Commutative;
      Result.Phases = std::max(Result.Phases, N.Depth);
    }
    Result.Kind = G.Domain.empty()           ? StageKind::Scalar
                  : !G.Axis                  ? StageKind::Map
                  : G.Along == OpKind::Sweep ? StageKind::Sweep
                  : G.Along == OpKind::Sort  ? StageKind::Sort
                  : isAlongAxis()            ? StageKind::Axis
                  : HasScan                  ? StageKind::Scan
                                             : StageKind::Reduce;
  }

  static void findArguments(const Value *Used, std::set<unsigned> &Found) {
    if (const std::optional<unsigned> Index = argumentIndex(Used))
      Found.insert(*Index);
    else if (isa<ConstantExpr, ConstantAggregate, Instruction>(Used))
      for (const Value *Operand : cast<User>(Used)->operands())
        if (isa<Constant>(Operand))
          findArguments(Operand, Found);
  }

  std::set<unsigned> valueParameters() const {
    std::set<unsigned> Found;
    SmallPtrSet<const Function *, 16> Searched;
    for (const Node &N : Result.Nodes) {
      if (N.Kind == NodeKind::Argument)
        Found.insert(N.Index);
      if (N.Function && Searched.insert(N.Function).second)
        for (const Instruction &I : instructions(N.Function))
          findArguments(&I, Found);
    }
    return Found;
  }

  Kernel &K;
  const Schedule &S;
  const Homes &Memory;
  const Group &G;
  Windows &Shards;
  const DataLayout &Layout;
  Stage Result;
  DenseMap<ValueId, NodeId> Lowered, Computed;
  DenseMap<NodeId, NodeId> Counts; // by mask
  std::map<std::tuple<uint32_t, Affine, bool, bool>, unsigned> OperandIds;
};

} // namespace

Stage buildStage(Kernel &K, const Schedule &S, const Homes &Memory, unsigned GroupIndex,
                 Windows &Shards, const DataLayout &Layout) {
  return StageBuilder(K, S, Memory, GroupIndex, Shards, Layout).build();
}

} // namespace axlec
