// `u = step(u)` would go through a temporary and be copied back. Instead it writes a second buffer,
// which is u's from then on.
//
// A store to a part of an array can do that if the two buffers agree elsewhere. So they are made
// equal before the loop, and the edges that other stores write are taken along at each change.
#include "Blocks.h"

#include "llvm/ADT/MapVector.h"

#include <set>

using namespace llvm;

namespace axlec {
namespace {

using format::Step, format::StepKind;

struct Part {
  IndexMap Map;
  Shape Extents;

  bool operator==(const Part &) const = default;
};

std::optional<unsigned> variableOf(const Kernel &K, ValueId Version) {
  Version = K.firstVersion(Version);
  return K[Version].Kind == OpKind::Parameter ? std::optional(K[Version].Index) : std::nullopt;
}

Part partOf(const Kernel &K, const Op &Store) { return {Store.Map, K[Store.Operands[1]].Extents}; }

ValueId copyPart(Kernel &K, const Part &Which, ValueId From, ValueId To) {
  Op New{.Kind = OpKind::View,
         .Type = K[From].Type,
         .Extents = Which.Extents,
         .Operands = {From},
         .Map = Which.Map,
         .Where = K[From].Where};
  New.Operands = {To, K.append(New)};
  New.Kind = OpKind::Store;
  New.Extents = K[To].Extents;
  return K.append(std::move(New));
}

/// Whether something reads what the store overwrites, at other places than it writes.
bool isInTheWay(const Kernel &K, ValueId Id, bool AlsoEarlier) {
  enum Reading : uint8_t { Nothing, InPlace, Elsewhere };
  const Op &Store = K[Id];
  const ValueId Old = Store.Operands[0];
  // A fold's last thread stores scalars, when all others are done.
  if (Store.rank() == 0 && any_of(K.Ops, [](const Op &O) { return O.is(op::Fold); }))
    return false;
  std::vector<Reading> Reads(K.Ops.size());
  Reads[Old] = InPlace;
  for (auto [User, O] : drop_begin(enumerate(K.Ops), Old + 1)) {
    Reading Own = Nothing;
    for (auto [Position, Operand] : drop_begin(enumerate(O.Operands), O.is(op::Writer))) {
      const bool IsSamePart = O.Kind == OpKind::View && Operand == Old && O.Map == Store.Map;
      const bool Moves = (O.is(op::Rearranges) && Position == 0 && !IsSamePart) ||
                         (Store.rank() == 0 && O.rank() > 0);
      if (Reads[Operand] != Nothing)
        Own = std::max(Own, Moves ? Elsewhere : Reads[Operand]);
    }
    if (Own == Elsewhere && O.is(op::Writer) && (AlsoEarlier || User >= Id))
      return true;
    if (!O.is(op::Writer) && (O.rank() > 0 || O.Kind == OpKind::Table || Store.rank() == 0))
      Reads[User] = Own;
  }
  return false;
}

class Alternator {
public:
  Alternator(Kernel &K, LiftedBlocks &Blocks) : K(K), Blocks(Blocks) {}

  void visit(std::vector<Step> &Steps, bool IsInLoop) {
    for (Step &S : std::exchange(Steps, {})) {
      if (S.Kind == StepKind::Loop) {
        Round Outer = std::exchange(Current, inspect(S));
        visit(S.Body, true);
        for (unsigned Variable : std::exchange(Current, std::move(Outer)).MadeEqual)
          Steps.push_back({StepKind::Copy, Variable, Partners.at(Variable)});
      } else {
        // The host could not tell where the array is after a branch of the device's.
        visit(S.Body, IsInLoop && !S.IsOnDevice);
      }
      const unsigned Block = S.Kind == StepKind::Run && IsInLoop ? S.Subject : 0;
      Steps.push_back(std::move(S));
      if (Block > 0)
        for (unsigned Variable : rewrite(K.Blocks[Block - 1]))
          Steps.push_back({StepKind::Swap, Variable, Partners.at(Variable)});
    }
  }

private:
  struct Round {
    /// What it writes of each variable, unless that is not the same in each round.
    std::map<unsigned, std::optional<std::vector<Part>>> Written;
    std::set<unsigned> MadeEqual;
  };

  Round inspect(const Step &Loop) const {
    std::set<unsigned> Set;
    SmallVector<const Kernel *> Inside;
    format::forEachStep(ArrayRef(Loop), [&](const Step &S) {
      for (const format::SizeWord &Each : S.Starts)
        Set.insert(Each.Word);
      if (S.Kind == StepKind::Fetch)
        Set.insert(S.Other);
      if (S.Kind == StepKind::Run)
        Inside.push_back(&K.Blocks[S.Subject - 1]);
    });
    std::vector<bool> Varies(K.Sizes.size());
    for (SizeId Id : seq(K.Sizes.size()))
      Varies[Id] = (K.Sizes[Id].Op == SizeOp::Argument && Set.contains(K.Sizes[Id].A)) ||
                   any_of(K.Sizes.operands(Id), [&](SizeId Operand) { return Varies[Operand]; });

    Round Found;
    for (const Kernel &Block : make_pointee_range(Inside))
      for (auto [Id, O] : enumerate(Block.Ops)) {
        const std::optional<unsigned> Variable = variableOf(Block, Id);
        if (!O.is(op::Writer) || !Variable)
          continue;
        bool IsFixed = O.Kind == OpKind::Store && !covers(Block, O, *Variable);
        for (Op Each : {O, Op{.Extents = Block[O.Operands[1]].Extents}})
          Each.forEachSize([&](SizeId Size) { IsFixed &= !Varies[Size]; });
        auto &Parts = Found.Written.try_emplace(*Variable, std::in_place).first->second;
        if (!IsFixed)
          Parts.reset();
        else if (Parts && !is_contained(*Parts, partOf(Block, O)))
          Parts->push_back(partOf(Block, O));
      }
    return Found;
  }

  bool covers(const Kernel &Block, const Op &Store, unsigned Variable) const {
    return Blocks.Roles[Variable] != Role::Place || coversBuffer(Store, Block[Store.Operands[1]]);
  }

  /// What must be taken along if the store changes buffers. Nothing if it should not.
  std::optional<std::vector<Part>> alongWith(const Kernel &Block, ValueId Id, unsigned Variable) {
    const Op &Store = Block[Id];
    if (Store.Kind != OpKind::Store ||
        !is_contained({Role::Place, Role::Carried}, Blocks.Roles[Variable]) ||
        !isInTheWay(Block, Id, Blocks.Roles[Variable] == Role::Carried))
      return std::nullopt;
    if (covers(Block, Store, Variable))
      return std::vector<Part>();
    std::optional<std::vector<Part>> Others = Current.Written.at(Variable);
    if (!Others || Block[Store.Operands[1]].rank() < Store.rank())
      return std::nullopt;
    erase(*Others, partOf(Block, Store));
    if (any_of(*Others, [&](const Part &P) { return P.Extents.size() >= Store.rank(); }))
      return std::nullopt;
    Current.MadeEqual.insert(Variable);
    return Others;
  }

  /// Returns the variables that end up in their partner's buffer.
  std::set<unsigned> rewrite(Kernel &Block) {
    const Kernel Old = Block;
    std::map<ValueId, std::vector<Part>> Leaving; // by the last version in a buffer
    for (auto [Id, O] : enumerate(Old.Ops))
      if (const std::optional<unsigned> Variable = variableOf(Old, Id))
        if (std::optional<std::vector<Part>> Along = alongWith(Old, Id, *Variable))
          Leaving[O.Operands[0]] = std::move(*Along);

    Block.Ops.clear();
    std::vector<ValueId> NewIds;
    std::map<unsigned, ValueId> Idle; // the last version of the buffer that a variable lacks
    std::set<unsigned> Changed;
    for (auto [Id, O] : enumerate(Old.Ops)) {
      Op New = O;
      for (ValueId &Operand : New.Operands)
        Operand = NewIds[Operand];
      const std::optional<unsigned> Variable = variableOf(Old, Id);
      if (Variable && O.is(op::Writer) && Leaving.contains(O.Operands[0])) {
        std::swap(New.Operands[0], Idle[*Variable]);
        if (!Changed.insert(*Variable).second)
          Changed.erase(*Variable);
      }
      NewIds.push_back(Block.append(std::move(New)));
      if (!Variable || !Leaving.contains(Id))
        continue;
      // At once, so that the edges do not come between stages that could fuse.
      if (!Idle.contains(*Variable))
        Idle[*Variable] = Block.append({.Kind = OpKind::Parameter,
                                        .Type = O.Type,
                                        .Extents = O.Extents,
                                        .Index = partnerOf(*Variable, O),
                                        .Where = O.Where});
      for (const Part &Edge : Leaving[Id])
        Idle[*Variable] = copyPart(Block, Edge, NewIds.back(), Idle[*Variable]);
    }
    return Changed;
  }

  unsigned partnerOf(unsigned Variable, const Op &Like) {
    const auto [Known, IsNew] = Partners.try_emplace(Variable);
    if (IsNew) {
      Known->second =
          addVariable(K, Blocks, Role::Place, format::Access::out, Like.Type, Like.rank());
      K.Parameters.back().Name = K.Parameters[Variable].Name + "'";
    }
    return Known->second;
  }

  Kernel &K;
  LiftedBlocks &Blocks;
  std::map<unsigned, unsigned> Partners;
  Round Current;
};

} // namespace

void alternateBuffers(Kernel &K, LiftedBlocks &Blocks) {
  Alternator(K, Blocks).visit(K.Steps, false);
}

} // namespace axlec
