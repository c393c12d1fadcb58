// A block gets a value of an earlier one from a variable that holds it anyway, or computes it again
// if that costs no more than reading it. Only otherwise does the earlier block store it.
#include "Contents.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace axlec {
namespace {

/// What it takes to compute one element of a value from memory.
struct Effort {
  uint64_t Bytes = 0, Instructions = 0;
  bool Repeats = false; // it is made of broadcasts, and so far larger than what it reads
};

class Splitter {
public:
  Splitter(Kernel &K, LiftedBlocks &Blocks)
      : K(K), Blocks(Blocks), Held(K, Blocks), Spills(Blocks.All.size()), Swaps(Blocks.All.size()) {
  }

  void run() {
    K.Blocks.resize(Blocks.All.size() - 1);
    // Backwards, so that a block knows what later ones want of it.
    for (Block = Blocks.All.size() - 1; Block > 0; --Block)
      makeBlock();
    addSwaps(K.Steps);
    K.Ops.clear();
    K.Checks = Blocks.All.front().Checks;
  }

private:
  Kernel &out() { return K.Blocks[Block - 1]; }

  void makeBlock() {
    out().Checks = Blocks.All[Block].Checks;
    out().Assumed = Blocks.All[Block].Assumed;
    Local.clear();
    Efforts.clear();
    Initial.clear();
    SmallMapVector<unsigned, ValueId, 8> Assigned;
    const ValueId End =
        Block + 1 < Blocks.All.size() ? Blocks.All[Block + 1].FirstOp : K.Ops.size();
    for (ValueId Id : seq(Blocks.All[Block].FirstOp, End))
      if (Held.isNeeded(Id) && Held.isAssignment(Id))
        Assigned[*Held.variableOf(Id)] = valueOf(K[Id].Operands[1]);
      else if (Held.isNeeded(Id) && K[Id].Kind != OpKind::Parameter)
        valueOf(Id);
    for (auto [Value, Variable] : Spills[Block])
      Assigned[Variable] = valueOf(Value);
    assign(Assigned);
  }

  /// One variable that takes over what another held gets its buffer.
  void assign(SmallMapVector<unsigned, ValueId, 8> &Assigned) {
    std::map<unsigned, unsigned> Buffers; // what each will have, by who has it now
    for (unsigned Variable : Assigned.keys())
      Buffers[Variable] = Variable;
    std::set<unsigned> Settled, Taken;
    for (auto [Variable, Value] : Assigned) {
      const Op &Source = out()[Value];
      if (Source.Kind != OpKind::Parameter || !Assigned.contains(Source.Index) ||
          Blocks.Roles[Variable] != Role::Carried || Blocks.Roles[Source.Index] != Role::Carried ||
          !Taken.insert(Source.Index).second)
        continue;
      const unsigned Other =
          find_if(Buffers, [&](auto &B) { return B.second == Source.Index; })->first;
      std::swap(Buffers[Variable], Buffers[Other]);
      if (Other != Variable)
        Swaps[Block].push_back({format::StepKind::Swap, Variable, Other});
      Settled.insert(Variable);
    }
    for (auto [Variable, Value] : Assigned)
      if (!Settled.contains(Variable)) {
        const ValueId Old = initial(Buffers[Variable], Op(out()[Value]));
        out().append({.Kind = OpKind::Store,
                      .Type = out()[Old].Type,
                      .Extents = out()[Old].Extents,
                      .Operands = {Old, Value},
                      .Map = identityMap(out()[Old].rank()),
                      .Where = out()[Value].Where});
      }
  }

  ValueId initial(unsigned Variable, const Op &Like) {
    const auto [Known, IsNew] = Initial.try_emplace(Variable, out().Ops.size());
    if (!IsNew)
      return Known->second;
    Op New{.Kind = OpKind::Parameter, .Type = Like.Type, .Extents = Like.Extents};
    New.Index = Variable;
    New.Where = Like.Where;
    Read.insert(Variable);
    return out().append(std::move(New));
  }

  /// With the very extents that the value had, of which the passes may know more.
  ValueId read(unsigned Variable, const Op &Value) {
    const ValueId Whole = initial(Variable, Value);
    if (out()[Whole].Extents == Value.Extents)
      return Whole;
    return out().append({.Kind = OpKind::View,
                         .Type = Value.Type,
                         .Extents = Value.Extents,
                         .Operands = {Whole},
                         .Map = identityMap(Value.rank()),
                         .Where = Value.Where});
  }

  ValueId valueOf(ValueId Id) {
    if (const auto Known = Local.find(Id); Known != Local.end())
      return Known->second;
    const ValueId Made = Blocks.blockOf(Id) == Block ? own(Id) : earlier(Id);
    return Local[Id] = Made;
  }

  ValueId own(ValueId Id) {
    const std::optional<unsigned> Variable = Held.variableOf(Id);
    if (K[Id].is(op::Leaf) && Variable &&
        (K[Id].Kind == OpKind::Parameter || Read.contains(*Variable)))
      return initial(*Variable, K[Id]);
    return copy(Id);
  }

  ValueId copy(ValueId Id) {
    Op New = K[Id];
    for (ValueId &Operand : New.Operands)
      Operand = valueOf(Operand);
    return out().append(std::move(New));
  }

  ValueId earlier(ValueId Id) {
    if (effortOf(Id))
      return copy(Id);
    if (const std::optional<unsigned> Holder = Held.holderOf(Id, Block))
      return read(*Holder, K[Id]);
    const auto [Known, IsNew] = Spills[Blocks.blockOf(Id)].try_emplace(Id);
    if (IsNew)
      Known->second =
          addVariable(K, Blocks, Role::Reshaped, format::Access::inout, K[Id].Type, K[Id].rank());
    return read(Known->second, K[Id]);
  }

  /// Nothing if the value is better read from memory.
  std::optional<Effort> effortOf(ValueId Id) {
    constexpr uint64_t MostInstructions = 40;
    const Op &O = K[Id];
    if (const auto Known = Efforts.find(Id); Known != Efforts.end())
      return Known->second;
    if (!O.is(op::Lazy) || (!O.is(op::Leaf) && Held.holderOf(Id, Block)))
      return std::nullopt;
    Effort Sum{.Instructions = O.Function ? estimateCost(*O.Function) : 0};
    bool IsSmaller = false; // than what would have to be stored for it
    for (ValueId Operand : O.Operands) {
      const std::optional<Effort> Part = effortOf(Operand);
      IsSmaller |= !Part && O.rank() < K[Operand].rank() && !Held.holderOf(Operand, Block);
      if (K[Operand].Kind == OpKind::Table)
        Sum.Instructions += MostInstructions;
      if (K[Operand].rank() == 0 && O.rank() > 0)
        continue;
      Sum.Bytes += Part ? Part->Bytes : bytesOnDevice(K[Operand].Type);
      Sum.Instructions += Part ? Part->Instructions : 0;
      Sum.Repeats |= Part && Part->Repeats;
    }
    if (O.Kind == OpKind::View && any_of(seq(O.rank()), [&](size_t Axis) {
          return O.Extents[Axis] != SizeTable::One && !dependsOn(O.Map, Axis);
        }))
      Sum = {.Repeats = true};
    const bool IsCheap = !IsSmaller && Sum.Instructions <= MostInstructions &&
                         (O.rank() == 0 || Sum.Bytes <= bytesOnDevice(O.Type));
    return Efforts[Id] = IsCheap || O.Kind == OpKind::Table || (Sum.Repeats && Sum.Bytes == 0)
                             ? std::optional(Sum)
                             : std::nullopt;
  }

  /// Also drops the steps that would do nothing.
  void addSwaps(std::vector<format::Step> &Steps) {
    for (format::Step &S : std::exchange(Steps, {})) {
      addSwaps(S.Body);
      const bool Runs = S.Kind == format::StepKind::Run;
      const unsigned Subject = S.Subject;
      if (Runs ? !isIdle(K.Blocks[Subject - 1]) : S.Kind != format::StepKind::If || !S.Body.empty())
        Steps.push_back(std::move(S));
      if (Runs)
        append_range(Steps, Swaps[Subject]);
    }
  }

  static bool isIdle(const Kernel &Part) {
    return Part.Checks.empty() && all_of(Part.Ops, [](const Op &O) {
             return !O.is(op::Writer) && O.Kind != OpKind::Guard;
           });
  }

  Kernel &K;
  LiftedBlocks &Blocks;
  const Contents Held;
  std::vector<SmallMapVector<ValueId, unsigned, 4>> Spills;
  std::vector<std::vector<format::Step>> Swaps;
  std::set<unsigned> Read; // the variables that any block so far has named

  unsigned Block = 0;
  DenseMap<ValueId, ValueId> Local;
  DenseMap<ValueId, std::optional<Effort>> Efforts;
  DenseMap<unsigned, ValueId> Initial;
};

} // namespace

unsigned addVariable(Kernel &K, LiftedBlocks &Blocks, Role What, format::Access Use, Type *Element,
                     size_t Rank) {
  format::Parameter &New = K.Parameters.emplace_back();
  New.Name = formatv("{0}{1}", Use == format::Access::value ? "count" : "var", K.Variables++);
  New.Element.Bytes = bytesOnDevice(Element);
  New.Use = Use;
  New.Rank = Rank;
  Blocks.Roles.push_back(What);
  return K.Parameters.size() - 1;
}

void splitBlocks(Kernel &K, LiftedBlocks Blocks) {
  Splitter(K, Blocks).run();
  alternateBuffers(K, Blocks);
  for (auto [Index, Part] : enumerate(K.Blocks)) {
    Part.Name = K.Name;
    Part.Symbol = formatv("{0}_block{1}", K.Symbol, Index + 1);
    Part.Where = K.Where;
    Part.Parameters = K.Parameters;
    Part.Results = K.Results;
    Part.Sizes = K.Sizes;
    Part.Sites = K.Sites;
  }
}

} // namespace axlec
