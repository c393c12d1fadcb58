// `cumsum` of integers adds up in 64 bits. The low half of a sum needs only the low halves of its
// terms, so where nothing else is used, the scan and any temporary for it have 32 bits.
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace axlec {

static const Instruction *onlyInstruction(const Op &O) {
  return O.Function ? soleInstruction(*O.Function) : nullptr;
}

static bool addsLongs(const Op &O) {
  const Instruction *Only = onlyInstruction(O);
  return O.Kind == OpKind::Scan && O.Type->isIntegerTy(64) && O.Operands.size() == 1 && Only &&
         Only->getOpcode() == Instruction::Add && all_of(Only->operands(), IsaPred<Argument>) &&
         Only->getOperand(0) != Only->getOperand(1);
}

static bool truncates(const Op &O) {
  return O.Kind == OpKind::Map && isa_and_present<TruncInst>(onlyInstruction(O)) &&
         O.Type->getIntegerBitWidth() <= 32;
}

void narrowScans(Kernel &K, llvm::Module &Scalars) {
  std::vector<bool> NeedsAll(K.Ops.size());
  for (ValueId Id : reverse(seq<ValueId>(K.Ops.size())))
    if (const Op &O = K[Id];
        !truncates(O) && (NeedsAll[Id] || (!addsLongs(O) && O.Kind != OpKind::View)))
      for (ValueId Operand : O.Operands)
        NeedsAll[Operand] = true;
  if (none_of(seq<ValueId>(K.Ops.size()),
              [&](ValueId Id) { return addsLongs(K[Id]) && !NeedsAll[Id]; }))
    return;

  Type *Short = Type::getInt32Ty(Scalars.getContext()),
       *Long = Type::getInt64Ty(Scalars.getContext());
  Rewriter New(K);
  auto Convert = [&](ValueId Value, Type *To, const Location &Where) {
    return New.emit({.Kind = OpKind::Map,
                     .Type = To,
                     .Extents = K[Value].Extents,
                     .Operands = {Value},
                     .Function = helperFunction(Scalars, "axle.resize", To, K[Value].Type,
                                                [&](IRBuilderBase &B, Function &F) {
                                                  return B.CreateZExtOrTrunc(F.getArg(0), To);
                                                }),
                     .Where = Where});
  };
  New.rewriteEach([&](ValueId Id, Op O) {
    if (!addsLongs(O) || NeedsAll[Id])
      return New.emit(O);
    O.Type = Short;
    O.Operands[0] = Convert(O.Operands[0], Short, O.Where);
    O.Function = helperFunction(
        Scalars, "axle.add", Short, {Short, Short},
        [](IRBuilderBase &B, Function &F) { return B.CreateAdd(F.getArg(0), F.getArg(1)); });
    return Convert(New.emit(O), Long, O.Where);
  });
}

} // namespace axlec
