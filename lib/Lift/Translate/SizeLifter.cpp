#include "SizeLifter.h"

#include "Lift/Flatten/Prepare.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace axlec {
namespace {

constexpr SizeId Zero = SizeTable::Zero, One = SizeTable::One;

bool isNarrowInteger(const Value *V) {
  return V->getType()->isIntegerTy() && V->getType()->getIntegerBitWidth() <= 64;
}

} // namespace

SizeId SizeLifter::wrap(SizeId Size, Type *Integer) {
  unsigned Bits = Integer->getIntegerBitWidth();
  if (Bits == 64)
    return Size;
  if (Bits == 1)
    return Sizes.apply(SizeOp::And, Size, One);
  SizeId Spare = Sizes.constant(64 - Bits);
  return Sizes.apply(SizeOp::AShr, Sizes.apply(SizeOp::Shl, Size, Spare), Spare);
}

SizeId SizeLifter::asSigned(Value *V) {
  return V->getType()->isIntegerTy(1) ? Sizes.apply(SizeOp::Sub, Zero, held(V)) : held(V);
}

SizeId SizeLifter::asUnsigned(Value *V) {
  unsigned Bits = V->getType()->getIntegerBitWidth();
  if (Bits == 1 || Bits == 64)
    return held(V);
  return Sizes.apply(SizeOp::And, held(V), Sizes.constant(maskTrailingOnes<uint64_t>(Bits)));
}

SizeLifter::Maybe SizeLifter::liftBinary(BinaryOperator &I) {
  Value *A = I.getOperand(0), *B = I.getOperand(1);
  auto Plain = [&](SizeOp Op) { return Sizes.apply(Op, held(A), held(B)); };
  auto Wrapping = [&](SizeOp Op) {
    return I.hasNoSignedWrap() && !I.getType()->isIntegerTy(1) ? Plain(Op)
                                                               : wrap(Plain(Op), I.getType());
  };
  auto Unsigned = [&](SizeOp Op) {
    SizeId Left = asUnsigned(A);
    return wrap(Sizes.apply(Op, Left, asUnsigned(B)), I.getType());
  };
  // clang-format off
  switch (I.getOpcode()) {
  case Instruction::Add: return Wrapping(SizeOp::Add);
  case Instruction::Sub: return Wrapping(SizeOp::Sub);
  case Instruction::Mul: return Wrapping(SizeOp::Mul);
  case Instruction::Shl: return Wrapping(SizeOp::Shl);
  case Instruction::SDiv: return Plain(SizeOp::SDiv);
  case Instruction::SRem: return Plain(SizeOp::SRem);
  case Instruction::AShr: return Plain(SizeOp::AShr);
  case Instruction::And: return Plain(SizeOp::And);
  case Instruction::Or: return Plain(SizeOp::Or);
  case Instruction::Xor: return Plain(SizeOp::Xor);
  case Instruction::UDiv: return Unsigned(SizeOp::UDiv);
  case Instruction::URem: return Unsigned(SizeOp::URem);
  case Instruction::LShr: return Unsigned(SizeOp::LShr);
  default: return std::nullopt;
  }
  // clang-format on
}

SizeLifter::Maybe SizeLifter::liftCompare(ICmpInst &I) {
  // Sign extension keeps the unsigned order too.
  SizeId A = asSigned(I.getOperand(0)), B = asSigned(I.getOperand(1));
  if (I.isEquality()) {
    SizeId Equal = Sizes.apply(SizeOp::Equal, A, B);
    return I.getPredicate() == ICmpInst::ICMP_EQ ? Equal : negate(Equal);
  }
  if (ICmpInst::isGT(I.getPredicate()) || ICmpInst::isLE(I.getPredicate()))
    std::swap(A, B);
  SizeId Less = Sizes.apply(I.isSigned() ? SizeOp::SLess : SizeOp::ULess, A, B);
  return I.isStrictPredicate() ? Less : negate(Less);
}

/// Of arguments and constants. Their bits give integers in the same order.
SizeLifter::Maybe SizeLifter::liftCompare(FCmpInst &I) {
  Type *Float = I.getOperand(0)->getType();
  if (!Float->isFloatTy() && !Float->isDoubleTy())
    return std::nullopt;
  auto BitsOf = [&](const APFloat &Number) {
    return Sizes.constant(Number.bitcastToAPInt().getSExtValue());
  };
  const unsigned Width = Float->getScalarSizeInBits();
  SizeId IsUnordered = Zero;
  Shape Keys;
  for (Value *Operand : I.operands()) {
    const std::optional<ArgumentBytes> Bytes = asArgumentLoad(Operand);
    if (!Bytes && !isa<ConstantFP>(Operand))
      return std::nullopt;
    const SizeId Bits =
        Bytes ? wrap(Sizes.leaf(SizeOp::Argument, Bytes->Index, Bytes->Offset, Width / 8),
                     Type::getIntNTy(I.getContext(), Width))
              : BitsOf(cast<ConstantFP>(Operand)->getValueAPF());
    const SizeId Magnitude = Sizes.apply(SizeOp::And, Bits, Sizes.constant(maxIntN(Width)));
    IsUnordered = Sizes.apply(
        SizeOp::Or, IsUnordered,
        Sizes.apply(SizeOp::SLess, BitsOf(APFloat::getInf(Float->getFltSemantics())), Magnitude));
    Keys.push_back(Sizes.apply(SizeOp::Select, Sizes.apply(SizeOp::SLess, Bits, Zero),
                               Sizes.apply(SizeOp::Sub, Zero, Magnitude), Magnitude));
  }
  auto If = [&](CmpInst::Predicate Case) { return I.getPredicate() & Case ? One : Zero; };
  auto Choose = [&](SizeId Holds, CmpInst::Predicate Case, SizeId Else) {
    return Sizes.apply(SizeOp::Select, Holds, If(Case), Else);
  };
  const SizeId NotLess = Choose(Sizes.apply(SizeOp::Equal, Keys[0], Keys[1]), CmpInst::FCMP_OEQ,
                                If(CmpInst::FCMP_OGT));
  return Choose(IsUnordered, CmpInst::FCMP_UNO,
                Choose(Sizes.apply(SizeOp::SLess, Keys[0], Keys[1]), CmpInst::FCMP_OLT, NotLess));
}

/// `std::bit_ceil` is a likely extent. The host has an operation only for the leading zeros.
SizeId SizeLifter::liftBitCount(IntrinsicInst &I) {
  SizeId Bits = asUnsigned(I.getArgOperand(0)), Count = Zero;
  unsigned Width = I.getType()->getIntegerBitWidth();
  if (I.getIntrinsicID() == Intrinsic::ctlz)
    return Sizes.apply(SizeOp::Sub, Sizes.constant(Width),
                       Sizes.apply(SizeOp::BitWidth, Bits, Zero));
  for (unsigned Position = 0; Position < Width; ++Position) {
    SizeId Above = Sizes.apply(SizeOp::LShr, Bits, Sizes.constant(Position)), Counts;
    if (I.getIntrinsicID() == Intrinsic::ctpop)
      Counts = Sizes.apply(SizeOp::And, Above, One);
    else
      Counts = negate(Sizes.apply(SizeOp::Shl, Bits, Sizes.constant(63 - Position)));
    Count = Sizes.add(Count, Counts);
  }
  return wrap(Count, I.getType());
}

SizeLifter::Maybe SizeLifter::liftIntrinsic(IntrinsicInst &I) {
  if (is_contained({Intrinsic::ctpop, Intrinsic::ctlz, Intrinsic::cttz}, I.getIntrinsicID()))
    return liftBitCount(I);
  if (I.arg_size() != 2 || I.getType()->isIntegerTy(1))
    return std::nullopt;
  SizeId A = held(I.getArgOperand(0)), B = held(I.getArgOperand(1));
  auto IfBelow = [&](SizeId Left, SizeId Right, SizeId Then, SizeId Else) {
    return Sizes.apply(SizeOp::Select, Sizes.apply(SizeOp::ULess, Left, Right), Then, Else);
  };
  switch (I.getIntrinsicID()) {
  case Intrinsic::smin:
    return Sizes.apply(SizeOp::SMin, A, B);
  case Intrinsic::smax:
    return Sizes.apply(SizeOp::SMax, A, B);
  case Intrinsic::umin:
    return IfBelow(A, B, A, B);
  case Intrinsic::umax:
    return IfBelow(A, B, B, A);
  case Intrinsic::abs:
    return wrap(Sizes.apply(SizeOp::SMax, A, Sizes.apply(SizeOp::Sub, Zero, A)), I.getType());
  case Intrinsic::usub_sat:
    return IfBelow(A, B, Zero, wrap(Sizes.apply(SizeOp::Sub, A, B), I.getType()));
  case Intrinsic::uadd_sat: {
    SizeId Sum = wrap(Sizes.add(A, B), I.getType());
    return IfBelow(Sum, A, Sizes.constant(-1), Sum);
  }
  case Intrinsic::scmp:
  case Intrinsic::ucmp: {
    SizeOp Less = I.getIntrinsicID() == Intrinsic::scmp ? SizeOp::SLess : SizeOp::ULess;
    SizeId Above = Sizes.apply(Less, B, A);
    return Sizes.apply(SizeOp::Sub, Above, Sizes.apply(Less, A, B));
  }
  default:
    return std::nullopt;
  }
}

/// What the block branches on; null if, traps aside, it has one way to go.
Value *SizeLifter::decidingValue(BasicBlock *Block) {
  auto Returns = [&](BasicBlock *Next) { return Control.canReturn(Next); };
  return count_if(successors(Block), Returns) > 1 ? Block->getTerminator()->getOperand(0) : nullptr;
}

SizeId SizeLifter::edgeCondition(BasicBlock *From, BasicBlock *To) {
  Value *Decides = decidingValue(From);
  if (!Decides)
    return One;
  SizeId Taken = Zero, Matched = Zero;
  auto Add = [&](BasicBlock *Target, SizeId Key) {
    SizeId Equal = Sizes.apply(SizeOp::Equal, held(Decides), Key);
    Matched = Sizes.apply(SizeOp::Or, Matched, Equal);
    if (Target == To)
      Taken = Sizes.apply(SizeOp::Or, Taken, Equal);
  };
  BasicBlock *Default = From->getTerminator()->getSuccessor(0);
  if (auto *Switch = dyn_cast<SwitchInst>(From->getTerminator()))
    for (auto Case : Switch->cases())
      Add(Case.getCaseSuccessor(), *compute(Case.getCaseValue()));
  else
    Add(From->getTerminator()->getSuccessor(1), Zero);
  return Default == To ? Sizes.apply(SizeOp::Or, Taken, negate(Matched)) : Taken;
}

/// From the dominator of `Join` up to `Join` itself, each block after its predecessors.
SmallVector<BasicBlock *> SizeLifter::blocksBetween(BasicBlock *Join) {
  BasicBlock *Fork = Control.dominator(Join);
  SmallPtrSet<BasicBlock *, 8> Seen{Fork};
  SmallVector<BasicBlock *> Blocks{Fork};
  for (BasicBlock *Block : inverse_post_order_ext(Join, Seen))
    Blocks.push_back(Block);
  return Blocks;
}

SizeId SizeLifter::liftPhi(PHINode &Phi) {
  SmallVector<BasicBlock *> Blocks = blocksBetween(Phi.getParent());
  DenseMap<BasicBlock *, SizeId> Reached{{Blocks.front(), One}};
  auto Taken = [&](BasicBlock *From, BasicBlock *To) {
    return Sizes.apply(SizeOp::And, Reached.lookup(From), edgeCondition(From, To));
  };
  for (BasicBlock *Block : drop_end(drop_begin(Blocks))) {
    SizeId Any = Zero;
    for (BasicBlock *From : predecessors(Block))
      Any = Sizes.apply(SizeOp::Or, Any, Taken(From, Block));
    Reached[Block] = Any;
  }
  SizeId Chosen = held(Phi.getIncomingValue(0));
  for (unsigned Index = 1; Index < Phi.getNumIncomingValues(); ++Index)
    Chosen = Sizes.apply(SizeOp::Select, Taken(Phi.getIncomingBlock(Index), Phi.getParent()),
                         held(Phi.getIncomingValue(Index)), Chosen);
  return Chosen;
}

SmallVector<Value *> SizeLifter::dependencies(Value *V) {
  if (auto *Call = dyn_cast<IntrinsicInst>(V))
    return SmallVector<Value *>(Call->args());
  if (!isa<BinaryOperator, ICmpInst, CastInst, SelectInst, FreezeInst, PHINode>(V))
    return {};
  SmallVector<Value *> Needed(cast<Instruction>(V)->operands());
  if (auto *Phi = dyn_cast<PHINode>(V); Phi && Phi->getNumIncomingValues() > 1) {
    SmallVector<BasicBlock *> Blocks = blocksBetween(Phi->getParent());
    for (BasicBlock *Block : drop_end(Blocks))
      if (Value *Decides = decidingValue(Block))
        Needed.push_back(Decides);
    // It then depends on itself, and so is never lifted.
    if (any_of(Blocks, [&](BasicBlock *Block) { return Control.isInLoop(Block); }))
      Needed.push_back(Phi);
  }
  return Needed;
}

SizeLifter::Maybe SizeLifter::compute(Value *V) {
  if (auto *Number = dyn_cast<ConstantInt>(V))
    return Sizes.constant(Number->getBitWidth() == 1 ? Number->isOne() : Number->getSExtValue());
  if (isa<UndefValue>(V))
    return Zero;
  if (std::optional<ArgumentBytes> Bytes = asArgumentLoad(V)) {
    unsigned Count = divideCeil(V->getType()->getIntegerBitWidth(), 8);
    return wrap(Sizes.leaf(SizeOp::Argument, Bytes->Index, Bytes->Offset, Count), V->getType());
  }
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return std::nullopt;
  if (auto *Binary = dyn_cast<BinaryOperator>(I))
    return liftBinary(*Binary);
  if (auto *Call = dyn_cast<IntrinsicInst>(I))
    return liftIntrinsic(*Call);
  switch (I->getOpcode()) {
  case Instruction::ICmp:
    return liftCompare(cast<ICmpInst>(*I));
  case Instruction::FCmp:
    return liftCompare(cast<FCmpInst>(*I));
  case Instruction::PHI:
    return I->getNumOperands() == 1 ? held(I->getOperand(0)) : liftPhi(cast<PHINode>(*I));
  case Instruction::Select:
    return Sizes.apply(SizeOp::Select, held(I->getOperand(0)), held(I->getOperand(1)),
                       held(I->getOperand(2)));
  case Instruction::Freeze:
    return held(I->getOperand(0));
  case Instruction::SExt:
    return asSigned(I->getOperand(0));
  case Instruction::ZExt:
    return asUnsigned(I->getOperand(0));
  case Instruction::Trunc:
    return wrap(held(I->getOperand(0)), I->getType());
  default:
    return std::nullopt;
  }
}

std::optional<SizeId> SizeLifter::lift(Value *V) {
  // A chain of values can be as long as the kernel, so this does not recurse.
  SmallVector<std::pair<Value *, bool>> Pending{{V, false}};
  while (!Pending.empty()) {
    auto [Next, IsReady] = Pending.pop_back_val();
    if (IsReady) {
      if (all_of(dependencies(Next),
                 [&](Value *Needed) { return Known.lookup(Needed).has_value(); }))
        Known[Next] = compute(Next);
    } else if (Known.try_emplace(Next).second && isNarrowInteger(Next)) {
      Pending.push_back({Next, true});
      for (Value *Needed : dependencies(Next))
        Pending.push_back({Needed, false});
    }
  }
  return Known.lookup(V);
}

SmallVector<Value *> SizeLifter::missing(Value *V, function_ref<bool(Value *)> IsOnDevice) {
  constexpr unsigned MostDepth = 64;
  SmallSetVector<Value *, 4> Found;
  DenseMap<Value *, bool> CanLearn;
  auto Visit = [&](auto &Self, Value *Each, unsigned Depth) -> bool {
    if (lift(Each) || !isNarrowInteger(Each) || !CanLearn.try_emplace(Each).second)
      return lift(Each) || CanLearn.lookup(Each);
    const SmallVector<Value *> Needed = dependencies(Each);
    const size_t Before = Found.size();
    const bool Follows = Depth < MostDepth &&
                         !all_of(
                             Needed, [&](Value *Part) { return lift(Part); }) &&
                         all_of(Needed, [&](Value *Part) { return Self(Self, Part, Depth + 1); });
    while (!Follows && Found.size() > Before)
      CanLearn.erase(Found.pop_back_val());
    if (!Follows && IsOnDevice(Each))
      Found.insert(Each);
    return CanLearn[Each] = Follows || IsOnDevice(Each);
  };
  Visit(Visit, V, 0);
  return SmallVector<Value *>(Found.getArrayRef());
}

void SizeLifter::learn(Value *V, SizeId Size) {
  for (auto &Entry : make_early_inc_range(Known))
    if (!Entry.second)
      Known.erase(Entry.first);
  define(V, Size);
}

} // namespace axlec
