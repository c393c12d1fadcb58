#include "Rewriter.h"

#include "llvm/ADT/Hashing.h"

using namespace llvm;

namespace axlec {

static size_t hashOf(const Op &O) {
  hash_code Hash = hash_combine(O.Kind, O.Function, O.Value, O.Index, O.Offset, O.Formula.Offset,
                                hash_combine_range(O.Operands));
  for (const Affine &Index : O.Map)
    Hash = hash_combine(Hash, Index.Offset);
  return Hash;
}

void Rewriter::rewriteEach(function_ref<ValueId(ValueId, Op)> Rewrite) {
  for (auto [Id, Original] : enumerate(Old)) {
    Op Copy = Original;
    for (ValueId &Operand : Copy.Operands)
      Operand = Replacements[Operand];
    Replacements[Id] = Rewrite(Id, std::move(Copy));
  }
  removeDeadCode(K);
}

ValueId Rewriter::emit(Op New) {
  if (New.Kind == OpKind::Scratch) // each is a buffer of its own
    return K.append(std::move(New));
  const size_t Hash = hashOf(New);
  for (auto [Same, Id] : make_range(ByHash.equal_range(Hash)))
    if (K[Id].Operands == New.Operands && K[Id].attributes() == New.attributes())
      return Id;
  return ByHash.emplace(Hash, K.append(std::move(New)))->second;
}

ValueId Rewriter::view(ValueId Source, IndexMap Map, const Shape &Extents, const Location &Where) {
  if (K[Source].Kind == OpKind::View)
    if (IndexMap Both = compose(K.Sizes, K[Source].Map, Map, Extents); depthOf(Both) <= MostDepth) {
      Map = std::move(Both);
      Source = K[Source].Operands[0];
    }
  if (K[Source].Extents == Extents && Map == identityMap(Extents.size()))
    return Source;
  return emit({.Kind = OpKind::View,
               .Type = K[Source].Type,
               .Extents = Extents,
               .Operands = {Source},
               .Map = std::move(Map),
               .Where = Where});
}

ValueId Rewriter::broadcast(ValueId Value, const Shape &Extents) {
  if (K[Value].rank() == Extents.size())
    return Value;
  return emit({.Kind = OpKind::View,
               .Type = K[Value].Type,
               .Extents = Extents,
               .Operands = {Value},
               .Where = K[Value].Where});
}

ValueId Rewriter::materialize(ValueId Value, std::string Reason) {
  return emit({.Kind = OpKind::Materialize,
               .Type = K[Value].Type,
               .Extents = K[Value].Extents,
               .Operands = {Value},
               .Reason = std::move(Reason),
               .Where = K[Value].Where});
}

static bool reportsFaults(const Function &F) {
  const Function *Report = F.getParent()->getFunction(FaultFunction);
  return Report && any_of(Report->users(), [&](const User *Call) {
           return cast<Instruction>(Call)->getFunction() == &F;
         });
}

void removeDeadCode(Kernel &K) {
  std::vector<bool> IsScratch(K.Ops.size()), Checks(K.Ops.size());
  for (auto [Id, O] : enumerate(K.Ops)) {
    IsScratch[Id] = O.is(op::Writer) ? IsScratch[O.Operands[0]] : O.Kind == OpKind::Scratch;
    Checks[Id] = (O.is(op::Lazy) || O.Kind == OpKind::Materialize) &&
                 ((O.Function && reportsFaults(*O.Function)) ||
                  any_of(O.Operands, [&](ValueId From) { return Checks[From]; }));
  }
  K.keepOnly([&](ValueId Id) {
    const Op &O = K[Id];
    // Its mask checks the indices, and a bad one is an error even if nothing reads what is written.
    if (O.Kind == OpKind::Scatter && Checks[O.Operands[2]])
      return true;
    return O.is(op::Writer) ? !IsScratch[Id]
                            : is_contained({OpKind::Guard, OpKind::Result}, O.Kind);
  });
}

std::vector<unsigned> countUses(ArrayRef<Op> Ops) {
  std::vector<unsigned> Uses(Ops.size());
  for (const Op &O : Ops)
    for (ValueId Operand : O.Operands)
      ++Uses[Operand];
  return Uses;
}

} // namespace axlec
