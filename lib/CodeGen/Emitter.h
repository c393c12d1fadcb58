// Structured control flow and integer arithmetic over IRBuilder, so that a skeleton reads like the
// GPU code that it writes. A C++ loop in a skeleton is unrolled code; `Emitter::loop` is a real
// one.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace axlec {

using Values = llvm::SmallVector<llvm::Value *, 4>;

/// An integer or a truth value in the generated code. Division and `>>` are unsigned, and
/// comparisons signed. The narrower of two operands is zero-extended.
class Int {
public:
  Int(llvm::IRBuilderBase &Builder, llvm::Value *Value) : Builder(&Builder), Value(Value) {}
  operator llvm::Value *() const { return Value; }

  Int wide() const { return {*Builder, Builder->CreateZExt(Value, Builder->getInt64Ty())}; }
  Int narrow() const { return {*Builder, Builder->CreateTrunc(Value, Builder->getInt32Ty())}; }
  Int operator!() const { return {*Builder, Builder->CreateNot(Value)}; }
  Int like(int64_t Number) const {
    return {*Builder, llvm::ConstantInt::getSigned(Value->getType(), Number)};
  }

#define AXLE_INT_OPERATION(Name, Expression)                                                       \
  friend Int Name(Int A, Int B) {                                                                  \
    llvm::IRBuilderBase &IR = A.widenWith(B);                                                      \
    return {IR, Expression};                                                                       \
  }                                                                                                \
  friend Int Name(Int A, int64_t B) { return Name(A, A.like(B)); }
  AXLE_INT_OPERATION(operator+, IR.CreateAdd(A, B))
  AXLE_INT_OPERATION(operator-, IR.CreateSub(A, B))
  AXLE_INT_OPERATION(operator*, IR.CreateMul(A, B))
  AXLE_INT_OPERATION(operator/, IR.CreateUDiv(A, B))
  AXLE_INT_OPERATION(operator%, IR.CreateURem(A, B))
  AXLE_INT_OPERATION(operator&, IR.CreateAnd(A, B.Value))
  AXLE_INT_OPERATION(operator|, IR.CreateOr(A, B.Value))
  AXLE_INT_OPERATION(operator^, IR.CreateXor(A, B.Value))
  AXLE_INT_OPERATION(operator<<, IR.CreateShl(A, B.Value))
  AXLE_INT_OPERATION(operator>>, IR.CreateLShr(A, B.Value))
  AXLE_INT_OPERATION(operator==, IR.CreateICmpEQ(A, B))
  AXLE_INT_OPERATION(operator!=, IR.CreateICmpNE(A, B))
  AXLE_INT_OPERATION(operator<, IR.CreateICmpSLT(A, B))
  AXLE_INT_OPERATION(operator<=, IR.CreateICmpSLE(A, B))
  AXLE_INT_OPERATION(operator>, IR.CreateICmpSGT(A, B))
  AXLE_INT_OPERATION(operator>=, IR.CreateICmpSGE(A, B))
  AXLE_INT_OPERATION(min, IR.CreateBinaryIntrinsic(llvm::Intrinsic::smin, A, B))
  AXLE_INT_OPERATION(max, IR.CreateBinaryIntrinsic(llvm::Intrinsic::smax, A, B))
#undef AXLE_INT_OPERATION

  friend Int select(Int Condition, Int A, Int B) {
    llvm::IRBuilderBase &IR = A.widenWith(B);
    if (auto *Known = llvm::dyn_cast<llvm::ConstantInt>(Condition.Value))
      return Known->isOne() ? A : B;
    return {IR, IR.CreateSelect(Condition, A, B)};
  }
  friend Int ceilDiv(Int A, Int B) { return (A + B - 1) / B; }
  friend Int ceilDiv(Int A, int64_t B) { return (A + (B - 1)) / B; }
  /// `A` limited to the range from 0 to `Most`, as 32 bits.
  friend Int clampedCount(Int A, int64_t Most) { return max(min(A, Most), 0).narrow(); }

private:
  llvm::IRBuilderBase &widenWith(Int &Other);

  llvm::IRBuilderBase *Builder;
  llvm::Value *Value;
};

class Emitter : public llvm::IRBuilder<> {
public:
  using IRBuilder::IRBuilder;
  using Producer = llvm::function_ref<Values()>;

  Int wrap(llvm::Value *Value) { return {*this, Value}; }
  Int truth(bool Value) { return wrap(getInt1(Value)); }
  Int i32(int32_t Value) { return wrap(getInt32(Value)); }
  Int i64(int64_t Value) { return wrap(getInt64(Value)); }

  /// Of a number from 1 on.
  Int bitCeil(Int Number) {
    const Int Zeros = wrap(CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, Number - 1, getFalse()));
    const unsigned Bits = static_cast<llvm::Value *>(Number)->getType()->getIntegerBitWidth();
    return Number.like(1) << (Number.like(Bits) - Zeros);
  }

  void when(Int Condition, llvm::function_ref<void()> Then);
  Values choose(Int Condition, Producer Then, Producer Else);
  /// What `Then` yields if the condition holds, else `Old`.
  Values update(Int Condition, const Values &Old, Producer Then);

  /// Runs `Body` on the carried values for as long as `Continues` holds for them.
  Values repeat(const Values &Initial, llvm::function_ref<Int(const Values &)> Continues,
                llvm::function_ref<Values(const Values &)> Body);
  Values loop(Int Begin, Int End, Int Step, const Values &Initial,
              llvm::function_ref<Values(Int, const Values &)> Body);
  /// One that carries nothing.
  void forEach(Int Begin, Int End, Int Step, llvm::function_ref<void(Int)> Body);

  llvm::Value *offset(llvm::Value *Pointer, Int Bytes) {
    return CreatePtrAdd(Pointer, Bytes.wide());
  }
  llvm::Value *offset(llvm::Value *Pointer, int64_t Bytes) { return offset(Pointer, i64(Bytes)); }

private:
  llvm::BasicBlock *newBlock();
};

inline Values joined(Values First, llvm::ArrayRef<llvm::Value *> Second) {
  First.append(Second.begin(), Second.end());
  return First;
}

/// Removes the first values from the list, and returns them.
inline Values take(llvm::ArrayRef<llvm::Value *> &From, size_t Count) {
  return Values(std::exchange(From, From.drop_front(Count)).take_front(Count));
}

} // namespace axlec
