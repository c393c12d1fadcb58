#include "FusedFunction.h"
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace axlec {

/// The one floating instruction that a map consists of, if its opcode is among those wanted.
static const Instruction *soleInstruction(const Op &O, ArrayRef<unsigned> Opcodes) {
  for (unsigned Opcode : O.Kind == OpKind::Map ? Opcodes : ArrayRef<unsigned>())
    if (const Instruction *Only = soleInstruction(*O.Function, Opcode))
      return Only;
  return nullptr;
}

Function *fusedFunction(llvm::Module &Scalars, Type *Float, bool NegateProduct, bool NegateAddend) {
  const std::string Name = formatv("axle.{0}.f{1}",
                                   NegateProduct  ? "fnma"
                                   : NegateAddend ? "fms"
                                                  : "fma",
                                   Float->getScalarSizeInBits());
  return helperFunction(
      Scalars, Name, Float, {Float, Float, Float}, [&](IRBuilderBase &Builder, Function &F) {
        Value *A = F.getArg(0), *C = F.getArg(2);
        return Builder.CreateFMA(NegateProduct ? Builder.CreateFNeg(A) : A, F.getArg(1),
                                 NegateAddend ? Builder.CreateFNeg(C) : C);
      });
}

bool isContracted(const Function &Function) {
  return any_of(std::array{"axle.fma.", "axle.fms.", "axle.fnma."},
                [&](StringRef Stem) { return Function.getName().starts_with(Stem); });
}

void contract(Kernel &K) {
  Rewriter New(K);
  const std::vector<unsigned> Uses = countUses(New.Old);
  auto OperandOf = [&](const Op &O, Value *Used) {
    if (auto *Parameter = dyn_cast<Argument>(Used))
      return O.Operands[Parameter->getArgNo()];
    return New.emit({.Kind = OpKind::Constant, .Type = O.Type, .Value = cast<Constant>(Used)});
  };

  New.rewriteEach([&](ValueId Id, Op O) {
    const Instruction *Sum = soleInstruction(O, {Instruction::FAdd, Instruction::FSub});
    if (!Sum || Sum->getOperand(0) == Sum->getOperand(1))
      return New.emit(O);
    for (unsigned Side : {0, 1}) {
      auto *Parameter = dyn_cast<Argument>(Sum->getOperand(Side));
      if (!Parameter || Uses[New.Old[Id].Operands[Parameter->getArgNo()]] != 1)
        continue;
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): emitting moves the operations
      const Op Factors = K[O.Operands[Parameter->getArgNo()]];
      const Instruction *Product = soleInstruction(Factors, {Instruction::FMul});
      if (!Product || Factors.rank() != O.rank())
        continue;
      const bool Subtracts = Sum->getOpcode() == Instruction::FSub;
      O.Operands = {OperandOf(Factors, Product->getOperand(0)),
                    OperandOf(Factors, Product->getOperand(1)),
                    OperandOf(O, Sum->getOperand(1 - Side))};
      O.Function = fusedFunction(*O.Function->getParent(), O.Type, Subtracts && Side == 1,
                                 Subtracts && Side == 0);
      break;
    }
    return New.emit(O);
  });
}

} // namespace axlec
