// An element that takes several store instructions could end up as a mixture when an index repeats.
// So the elements first scatter their own positions, and only those that find theirs there write.
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace axlec {

/// `i8 (table of winners, position, mask, indices...)`. Reads the table only where the mask is set.
static Function *hasWonFunction(llvm::Module &Scalars, size_t Rank) {
  const std::string Name = formatv("axle.has_won.{0}", Rank);
  if (Function *Known = Scalars.getFunction(Name))
    return Known;
  LLVMContext &Context = Scalars.getContext();
  IRBuilder<> Builder(Context);
  Type *Int = Builder.getInt64Ty(), *Bool = Builder.getInt8Ty();
  SmallVector<Type *> Parameters{tableType(Context, Rank), Int, Bool};
  Parameters.append(Rank, Int);
  Function *F = Function::Create(FunctionType::get(Bool, Parameters, false),
                                 GlobalValue::InternalLinkage, Name, Scalars);
  auto NewBlock = [&] { return BasicBlock::Create(Context, "", F); };
  BasicBlock *Entry = NewBlock(), *Clear = NewBlock(), *Set = NewBlock();
  Builder.SetInsertPoint(Entry);
  Builder.CreateCondBr(Builder.CreateIsNull(F->getArg(2)), Clear, Set);
  Builder.SetInsertPoint(Clear);
  Builder.CreateRet(Builder.getInt8(0));

  Builder.SetInsertPoint(Set);
  const SmallVector<Value *> Indices(make_pointer_range(drop_begin(F->args(), 3)));
  Value *Winner = Builder.CreateLoad(Int, addressInTable(Builder, F->getArg(0), Int, Indices));
  Builder.CreateRet(Builder.CreateZExt(Builder.CreateICmpEQ(Winner, F->getArg(1)), Bool));
  return F;
}

static bool mayTear(const Kernel &K, const Op &O, const DataLayout &Layout) {
  if (O.Kind != OpKind::Scatter || O.Merges != merge::replace)
    return false;
  const Op &Value = K[O.Operands[1]];
  const bool AllAgree = Value.rank() == 0 || (Value.Kind == OpKind::View && Value.Map.empty());
  const uint64_t Bytes = Layout.getTypeAllocSize(O.Type);
  return !AllAgree && (!has_single_bit(Bytes) || Bytes > 16);
}

void electWriters(Kernel &K, llvm::Module &Scalars) {
  LLVMContext &Context = Scalars.getContext();
  Type *Int = Type::getInt64Ty(Context);
  Rewriter New(K);
  New.rewriteEach([&](ValueId, Op O) {
    if (!mayTear(K, O, Scalars.getDataLayout()))
      return New.emit(O);
    const Shape Domain = K[O.Operands[1]].Extents;
    Op Election = O;
    Election.Type = Int;
    const size_t Rank = O.Target.size();
    Election.Extents = O.Target;
    Election.Map = identityMap(Rank);
    Election.Operands[0] = New.emit({.Kind = OpKind::Scratch, .Type = Int, .Extents = O.Target});
    Election.Operands[1] =
        New.emit({.Kind = OpKind::Iota,
                  .Type = Int,
                  .Extents = Domain,
                  .Formula = {SizeTable::Zero, K.Sizes.rowMajorStrides(Domain)}});

    Op HasWon{.Kind = OpKind::Map,
              .Type = Type::getInt8Ty(Context),
              .Extents = Domain,
              .Operands = Election.Operands,
              .Function = hasWonFunction(Scalars, Rank),
              .Where = O.Where};
    HasWon.Operands[0] = New.emit({.Kind = OpKind::Table,
                                   .Type = tableType(Context, Rank),
                                   .Operands = {New.emit(Election)},
                                   .Where = O.Where});
    O.Operands[2] = New.emit(HasWon);
    return New.emit(O);
  });
}

} // namespace axlec
