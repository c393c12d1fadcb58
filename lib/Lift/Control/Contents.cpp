#include "Contents.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace axlec {

Contents::Contents(const Kernel &K, const LiftedBlocks &Blocks)
    : K(K), Blocks(Blocks), Variables(K.Ops.size()), Needed(K.Ops.size()) {
  for (auto [Id, O] : enumerate(K.Ops))
    if (O.Kind == OpKind::Parameter)
      Variables[Id] = O.Index;
    else if (O.is(op::Writer))
      Variables[Id] = Variables[O.Operands[0]];
    else if (O.Kind == OpKind::Scratch && Blocks.Locals.contains(Id))
      Variables[Id] = Blocks.Locals.lookup(Id);
  findNeeded();
  shareVariables();
  dropIdleAssignments();
}

bool Contents::isAssignment(ValueId Id) const {
  return K[Id].is(op::Writer) && Variables[Id] && Blocks.Roles[*Variables[Id]] != Role::Place;
}

bool Contents::isCopy(ValueId Writer) const {
  const Op &O = K[Writer];
  return O.Kind == OpKind::Store && O.Map == identityMap(O.rank()) &&
         O.Extents == K[O.Operands[1]].Extents &&
         is_contained({Role::Place, Role::Carried}, Blocks.Roles[*Variables[Writer]]);
}

void Contents::findNeeded() {
  std::vector<bool> IsRead(Blocks.Roles.size());
  for (auto [Index, What] : enumerate(Blocks.Roles))
    IsRead[Index] = Index < K.Parameters.size() - K.Variables || What == Role::Signal;
  for (bool Grew = true; std::exchange(Grew, false);)
    for (size_t Id = K.Ops.size(); Id-- > 0;) {
      const Op &O = K[Id];
      // A scatter checks its indices even if nothing reads what it writes.
      if (is_contained({OpKind::Guard, OpKind::Result, OpKind::Scatter}, O.Kind) ||
          (O.is(op::Writer) && (!Variables[Id] || IsRead[*Variables[Id]])))
        Needed[Id] = true;
      if (!Needed[Id])
        continue;
      for (ValueId Operand : drop_begin(O.Operands, isAssignment(Id)))
        Needed[Operand] = true;
      if (O.Kind == OpKind::Parameter && !IsRead[O.Index])
        Grew = IsRead[O.Index] = true;
    }
}

/// Any two may share, unless one block assigns them different values. A value that is still needed
/// when its variable is assigned again is kept elsewhere, like any other.
void Contents::shareVariables() {
  IntEqClasses Classes(Blocks.Roles.size());
  std::vector<std::map<unsigned, ValueId>> Assigned(Blocks.Roles.size()); // by block
  SmallVector<ValueId> All;
  auto IsCarried = [&](ValueId Id) {
    return Variables[Id] && Blocks.Roles[*Variables[Id]] == Role::Carried;
  };
  for (ValueId Id : seq<ValueId>(K.Ops.size()))
    if (Needed[Id] && isAssignment(Id) && IsCarried(Id)) {
      All.push_back(Id);
      Assigned[*Variables[Id]][Blocks.blockOf(Id)] = K[Id].Operands[1];
    }
  auto Share = [&](ValueId First, ValueId Second) {
    const unsigned A = Classes.findLeader(*Variables[First]),
                   B = Classes.findLeader(*Variables[Second]);
    std::map Both = Assigned[A];
    for (auto [Block, Value] : Assigned[B])
      if (Both.try_emplace(Block, Value).first->second != Value)
        return;
    Assigned[Classes.join(A, B)] = std::move(Both);
  };
  // Backwards: what a loop ends with says more than what it starts with.
  std::map<std::pair<unsigned, ValueId>, ValueId> Seen;
  for (ValueId Id : reverse(All)) {
    const ValueId Value = K[Id].Operands[1];
    if (IsCarried(Value))
      Share(Id, Value);
    Share(Id, Seen.try_emplace({Blocks.blockOf(Id), Value}, Id).first->second);
  }
  for (std::optional<unsigned> &Each : Variables)
    if (Each)
      Each = Classes.findLeader(*Each);
}

/// All that might change nothing are taken to. Those that then do not find their value are put
/// back.
void Contents::dropIdleAssignments() {
  SmallVector<ValueId> Idle;
  std::set<std::pair<unsigned, unsigned>> Assigned;
  for (ValueId Id : seq<ValueId>(K.Ops.size())) {
    if (!Needed[Id] || !K[Id].is(op::Writer) || !Variables[Id])
      continue;
    const std::pair At(*Variables[Id], Blocks.blockOf(Id));
    const ValueId Value = K[Id].Operands[1];
    if (isCopy(Id))
      Copies.emplace(Value, Id);
    if (!isAssignment(Id))
      Writers[At].insert(Id);
    else if (Needed[Id] = false; Assigned.insert(At).second)
      Idle.push_back(Id);
  }
  auto Changes = [&](ValueId Id) {
    const ValueId Value = K[Id].Operands[1];
    const unsigned Block = Blocks.blockOf(Id);
    if (Blocks.blockOf(Value) == Block ? Variables[Value] == Variables[Id]
                                       : isCopy(Id) && holds(*Variables[Id], Value, Block))
      return false;
    Writers[{*Variables[Id], Block}].insert(Id);
    Needed[Id] = true;
    return true;
  };
  for (size_t Before = 0; std::exchange(Before, Idle.size()) != Idle.size();)
    erase_if(Idle, Changes);
}

bool Contents::holds(unsigned Variable, ValueId Value, unsigned Block) const {
  SmallSetVector<unsigned, 8> Before;
  Before.insert_range(Blocks.All[Block].Predecessors);
  for (size_t Next = 0; Next < Before.size(); ++Next) {
    const unsigned Each = Before[Next];
    if (const auto Found = Writers.find({Variable, Each}); Found != Writers.end()) {
      const ValueId Last = *Found->second.rbegin();
      if (Last != Value && (!isCopy(Last) || K[Last].Operands[1] != Value))
        return false;
    } else if (Each == Blocks.blockOf(Value)) {
      if (Variables[Value] != Variable)
        return false;
    } else if (Each == 0) {
      return false;
    } else {
      Before.insert_range(Blocks.All[Each].Predecessors);
    }
  }
  return true;
}

std::optional<unsigned> Contents::holderOf(ValueId Value, unsigned Block) const {
  if (Variables[Value] && holds(*Variables[Value], Value, Block))
    return Variables[Value];
  for (const auto &[Same, Writer] : make_range(Copies.equal_range(Value)))
    if (holds(*Variables[Writer], Value, Block))
      return Variables[Writer];
  return std::nullopt;
}

} // namespace axlec
