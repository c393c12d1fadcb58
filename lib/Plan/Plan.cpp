#include "Combine.h"
#include "IR/Limits.h"
#include "JointStages.h"
#include "Neighbourhoods.h"
#include "StageBuilder.h"
#include "UsualLayouts.h"

using namespace llvm;

namespace axlec {
namespace {

bool findsDataAtEnd(const Stage &Before, const Stage &Next) {
  auto WasStreamed = [&](const Operand &Read) {
    return Read.IsVector && !Read.IsWritten && any_of(Before.Operands, [&](const Operand &O) {
             return O.IsVector && O.Buffer == Read.Buffer;
           });
  };
  return Next.Kind == StageKind::Map && !Before.RunsBackward && any_of(Next.Operands, WasStreamed);
}

class Planner {
public:
  Planner(Kernel &K, const DataLayout &Layout)
      : K(K), Layout(Layout), S(schedule(K, Layout)), Shards(K) {}

  Expected<Plan> run() {
    if (S.Groups.size() > limits::Stages)
      return createStringError(
          formatv("it exceeds the limit of {0} stages, or passes over memory", limits::Stages));
    format::Image &Outline = Result.Outline;
    Outline.Name = K.Name;
    Outline.Where = K.Where.line();
    Outline.Parameters = K.Parameters;
    Outline.Checks = K.Checks;
    Outline.Sites = K.Sites;
    houseVersions();
    houseTemporaries();
    findScratchLifetimes();
    findOverwrittenParameters();
    if (!K.hasShards())
      findSafeAliases();
    const Trials Tried(K.Sizes, Outline.Buffers);
    for (unsigned Index = 0; Index < S.Groups.size(); ++Index) {
      Windows Seen(K, S, Memory, Index, Outline);
      Result.Stages.push_back(buildStage(K, S, Memory, Index, Seen, Layout));
      if (K.hasShards())
        Outline.Splits.push_back(Seen.take());
      guessLayouts(Result.Stages.back(), Tried);
      findNeighbourhoods(Result.Stages.back(), K.Sizes, Outline.Buffers, Tried);
      if (Result.Stages.back().Where.Line == 0)
        Result.Stages.back().Where = Outline.Where;
      if (const unsigned Words = Result.Stages.back().mostWords(); Words > format::MaxWords)
        return createStringError(
            formatv("one stage needs {0} bytes of addresses and arguments, and a GPU takes at most "
                    "{1}; split the kernel",
                    Words * 8, format::MaxWords * 8));
      Result.Stages.back().EndsByOverwriting = endsByOverwriting(Result.Stages.back());
      if (Index > 0)
        Result.Stages.back().RunsBackward =
            findsDataAtEnd(Result.Stages[Index - 1], Result.Stages.back());
    }
    shareLaunches(Tried);
    for (format::Buffer &B : Outline.Buffers)
      if (B.Kind == format::BufferKind::Temporary && !B.Extents.empty())
        B.Extents[0] = K.Sizes.mul(B.Extents[0], K.Runs);
    keepUsedSizes();
    resolveCuts(K, S, Outline.Sizes);
    return std::move(Result);
  }

private:
  Home addBuffer(format::BufferKind Kind, ValueId Id) {
    const Op &O = K[Id];
    Home New{uint32_t(Result.Outline.Buffers.size()), K.Sizes.rowMajorStrides(O.Extents)};
    Result.Outline.Buffers.push_back(
        {Kind, O.Index, uint32_t(Layout.getTypeAllocSize(O.Type)), O.Extents});
    if (const std::optional<size_t> Axis = K.hasShards() ? Shards.axisOf(Id) : std::nullopt)
      split(New, O, *Axis);
    else if (Kind == format::BufferKind::Parameter)
      for (auto [Axis, Stride] : enumerate(New.Strides))
        Stride = K.Sizes.leaf(SizeOp::Stride, O.Index, Axis);
    return New;
  }

  /// The split axis comes first in memory, so that rows can be sent as they are.
  void split(Home &Own, const Op &O, size_t Axis) {
    format::Buffer &B = Result.Outline.Buffers[Own.Buffer];
    B.Lies = O.is(op::Version) && !O.Cut ? format::Spread::ByExtent : format::Spread::AsWritten;
    if (O.Kind == OpKind::Result && O.Cut)
      return; // a filter's, which has no other rows than its own
    std::rotate(B.Extents.begin(), B.Extents.begin() + Axis, B.Extents.begin() + Axis + 1);
    const Shape Strides = K.Sizes.rowMajorStrides(B.Extents);
    Own.Strides = without(Strides, 0);
    Own.Strides.insert(Own.Strides.begin() + Axis, Strides[0]);
    Own.SplitAxis = Axis;
    B.WholeRows =
        std::exchange(B.Extents[0], shardFact(K.Sizes, Own.Buffer, format::ShardFact::Count));
  }

  void houseVersions() {
    for (auto [Id, O] : enumerate(K.Ops)) {
      if (!O.is(op::Version))
        continue;
      const Home Found = O.is(op::Writer)            ? Memory.at(O.Operands[0])
                         : O.Kind == OpKind::Scratch ? addBuffer(format::BufferKind::Temporary, Id)
                         : O.Kind == OpKind::Result  ? addBuffer(K.Results[O.Index], Id)
                                                     : addBuffer(format::BufferKind::Parameter, Id);
      Memory[Id] = Found;
      Stores.resize(Result.Outline.Buffers.size());
      if (O.is(op::Writer))
        Stores[Found.Buffer].push_back(Id);
      format::Buffer &B = Result.Outline.Buffers[Found.Buffer];
      B.MayEndEarly |= B.Kind == format::BufferKind::ArrayResult && O.Kind == OpKind::Compact;
    }
  }

  /// An output that receives a root's value in the root's own stage, and keeps it.
  std::optional<ValueId> lastingCopyOf(ValueId Root) const {
    for (ValueId Store : S.Groups[S.Places.at(Root).Group].Roots)
      if (const Op &O = K[Store]; O.Kind == OpKind::Store && O.Operands[1] == Root &&
                                  O.rank() > 0 && O.Map == identityMap(O.rank()) &&
                                  Stores[Memory.at(Store).Buffer].back() == Store)
        return Store;
    return std::nullopt;
  }

  void houseTemporaries() {
    for (auto [Index, G] : enumerate(S.Groups))
      for (ValueId Reader : G.Roots)
        for (const Read &R : S.Reads.at(Reader)) {
          const Op &Source = K[R.Source];
          if (Source.is(op::Version) || S.Places.at(R.Source).Group == Index)
            continue;
          if (!Memory.contains(R.Source))
            house(R.Source);
          Result.Outline.Buffers[Memory.at(R.Source).Buffer].LastStage = Index;
        }
  }

  void house(ValueId Root) {
    if (std::optional<ValueId> Copy = lastingCopyOf(Root)) {
      Memory[Root] = Home(Memory.at(*Copy));
      return;
    }
    const Op &O = K[Root];
    Memory[Root] = addBuffer(format::BufferKind::Temporary, Root);
    Memory[Root].NeedsStore = true;
    Result.Outline.Buffers.back().FirstStage = S.Places.at(Root).Group;
    if (O.rank() > 0 && O.Kind != OpKind::Reduce && O.Kind != OpKind::Bands)
      Result.Remarks.push_back(
          {true, O.Where,
           "this goes through a temporary array: " +
               (O.Kind == OpKind::Sort ? "a later stage reads the sorted elements"
                : O.Reason.empty()     ? "a later stage reads the scan"
                                       : O.Reason)});
  }

  void forEachRead(uint32_t Buffer, function_ref<void(ValueId, const Read &)> Visit) const {
    for (const auto &[Reader, Reads] : S.Reads)
      for (const Read &R : Reads)
        if (K[R.Source].is(op::Version) && Memory.at(R.Source).Buffer == Buffer)
          Visit(Reader, R);
  }

  void findScratchLifetimes() {
    for (auto [Index, Chain] : enumerate(Stores)) {
      format::Buffer &B = Result.Outline.Buffers[Index];
      if (B.Kind != format::BufferKind::Temporary)
        continue;
      auto Use = [&](ValueId Root) {
        B.LastStage = std::max(B.LastStage, S.Places.at(Root).Group);
      };
      for_each(Chain, Use);
      forEachRead(Index, [&](ValueId Reader, const Read &) { Use(Reader); });
      if (!Chain.empty())
        B.FirstStage = S.Places.at(Chain.front()).Group;
    }
  }

  void findOverwrittenParameters() {
    for (auto [Buffer, Chain] : enumerate(Stores)) {
      if (Chain.empty())
        continue;
      const Op &First = K[Chain.front()], &Initial = K[First.Operands[0]];
      bool IsRead = false;
      forEachRead(Buffer, [&](ValueId, const Read &R) { IsRead |= R.Source == First.Operands[0]; });
      if (Initial.Kind == OpKind::Parameter)
        Result.Outline.Parameters[Initial.Index].IsOverwritten |=
            !IsRead && coversBuffer(First, K[subjectOf(First)]);
    }
  }

  void findSafeAliases() {
    const auto &Buffers = Result.Outline.Buffers;
    for (auto [InIndex, In] : enumerate(Buffers)) {
      if (In.Kind != format::BufferKind::Parameter ||
          K.Parameters[In.Index].Use != format::Access::in)
        continue;
      SmallVector<std::pair<ValueId, const Read *>> Reads;
      forEachRead(InIndex, [&](ValueId Reader, const Read &R) { Reads.emplace_back(Reader, &R); });
      for (auto [Chain, Out] : zip_first(Stores, Buffers)) {
        auto ReadsComeFirst = [&](ValueId Store) {
          return all_of(Reads, [&](const auto &R) {
            return S.readsBeforeStore(K, R.first, *R.second, Store, S.Places.at(Store));
          });
        };
        if (!Chain.empty() && Out.Kind == format::BufferKind::Parameter &&
            Out.ElementBytes == In.ElementBytes && Out.Extents.size() == In.Extents.size() &&
            all_of(Chain, ReadsComeFirst))
          Result.Outline.SafeAliases.push_back({In.Index, Out.Index});
      }
    }
  }

  bool mayShareMemory(uint32_t Read, uint32_t Written) const {
    const format::Buffer &In = Result.Outline.Buffers[Read], &Out = Result.Outline.Buffers[Written];
    return Read == Written ||
           (In.Kind == format::BufferKind::Parameter && Out.Kind == format::BufferKind::Parameter &&
            any_of(Result.Outline.SafeAliases, [&](const format::SafeAlias &Pair) {
              return Pair.In == In.Index && Pair.Out == Out.Index;
            }));
  }

  bool endsByOverwriting(const Stage &Built) const {
    return any_of(Built.Nodes, [&](const Node &N) {
      return N.is(node::Writer) && N.Varies != Scope::Element &&
             any_of(Built.Operands, [&](const Operand &O) {
               return O.isInMemory() && !O.IsWritten &&
                      mayShareMemory(O.Buffer, Built.Operands[N.Index].Buffer);
             });
    });
  }

  void shareLaunches(const Trials &Tried) {
    auto MayShare = [&](ValueId A, ValueId B) {
      return Memory.contains(A) && Memory.contains(B) &&
             mayShareMemory(Memory.at(A).Buffer, Memory.at(B).Buffer);
    };
    const auto Unchanged = seq<unsigned>(Result.Stages.size());
    const std::vector<unsigned> Numbers = K.hasShards()
                                              ? std::vector(Unchanged.begin(), Unchanged.end())
                                              : joinStages(Result, K, S, Tried, MayShare);
    for (format::Buffer &B : Result.Outline.Buffers)
      if (B.Kind == format::BufferKind::Temporary && !Numbers.empty()) {
        B.FirstStage = Numbers[B.FirstStage];
        B.LastStage = Numbers[B.LastStage];
      }
    for (auto [Index, Each] : enumerate(Result.Stages))
      for (const Stage &Fused : Each.Parts.empty() ? ArrayRef(Each) : ArrayRef(Each.Parts))
        remarkOnFusion(Fused, Index);
    for (const auto &[Group, Why] : S.Missed)
      if (Numbers[Group] != Numbers[Group - 1])
        Result.Remarks.push_back(
            {true, Why.Where, "this starts stage {0}: " + Why.Text, Numbers[Group]});
  }

  void remarkOnFusion(const Stage &Fused, unsigned Index) {
    std::set<std::pair<std::string, unsigned>> Lines;
    for (const Node &N : Fused.Nodes) {
      const bool IsWork = N.Kind == NodeKind::Reduce || N.Varies == Scope::Element;
      if (IsWork && N.Where.Line && Lines.emplace(N.Where.File, N.Where.Line).second)
        Result.Remarks.push_back(
            {false, N.Where, "fused into stage {0}, which " + summarize(Fused), Index});
    }
  }

  /// The host evaluates every size at every launch, so only those that the plan uses remain.
  void keepUsedSizes() {
    format::Image &Outline = Result.Outline;
    std::vector<SizeId *> Uses;
    auto Use = [&](MutableArrayRef<SizeId> Ids) { append_range(Uses, make_pointer_range(Ids)); };
    for (format::Check &C : Outline.Checks) {
      Use(C.Holds);
      Use(C.First);
      Use(C.Second);
    }
    for (format::Buffer &B : Outline.Buffers) {
      Use(B.Extents);
      Use(B.WholeRows);
    }
    for (format::Split &Each : Outline.Splits)
      format::Split::forEachSize(Each, [&](SizeId &Id) { Uses.push_back(&Id); });
    for (Stage &Each : Result.Stages)
      Each.forEachSize([&](SizeId &Id) { Uses.push_back(&Id); });
    Outline.Sizes = K.Sizes.extract(Uses);
  }

  Kernel &K;
  const DataLayout &Layout;
  const Schedule S;
  Divisions Shards;
  Plan Result;
  Homes Memory;
  std::vector<std::vector<ValueId>> Stores; // for each buffer that has versions, in order
};

} // namespace

static Expected<Plan> planStraight(Kernel &K) {
  Expected<Plan> Whole = Planner(K, deviceLayout()).run();
  if (!Whole)
    return Whole;
  for (Kernel &Copy : K.Specialised) {
    Expected<Plan> Other = Planner(Copy, deviceLayout()).run();
    if (!Other)
      return Other;
    addAlternative(*Whole, std::move(*Other));
  }
  return Whole;
}

Expected<Plan> planKernel(Kernel K) {
  Expected<Plan> Whole = planStraight(K);
  if (!Whole || K.Blocks.empty())
    return Whole;
  addSteps(*Whole, K);
  for (Kernel &Block : K.Blocks) {
    Expected<Plan> Part = planStraight(Block);
    if (!Part)
      return Part;
    addBlock(*Whole, std::move(*Part));
  }
  if (!K.hasShards())
    guardStages(*Whole);
  return Whole;
}

} // namespace axlec
