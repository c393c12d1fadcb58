// The primitives of the tensor cores.
#include "CodeGen/Gpu/Ptx/PtxCompiler.h"
#include "Machine.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace axlec {

bool Machine::hasTensorCores() { return isAtLeast(FirstTargetWithTensorCores); }

void Machine::startCopyOrClear(Value *To, Value *From, unsigned Bytes, Int Exists) {
  CreateIntrinsic(Bytes == 8 ? Intrinsic::nvvm_cp_async_ca_shared_global_8_s
                             : Intrinsic::nvvm_cp_async_cg_shared_global_16_s,
                  {To, From, select(Exists, i32(Bytes), i32(0))});
}

void Machine::commitCopies() { CreateIntrinsic(Intrinsic::nvvm_cp_async_commit_group, {}); }

void Machine::awaitGroups(unsigned Pending) {
  CreateIntrinsic(Intrinsic::nvvm_cp_async_wait_group, {getInt32(Pending)});
}

Values Machine::fieldsOf(Value *Record) {
  return Values(map_range(seq(Record->getType()->getStructNumElements()),
                          [&](unsigned Index) { return CreateExtractValue(Record, Index); }));
}

Values Machine::loadMatrices(Value *Row, bool Turned) {
  return fieldsOf(CreateIntrinsic(Turned ? Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_trans_b16
                                         : Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_b16,
                                  {Row->getType()}, {Row}));
}

Values Machine::multiplyTiles(factors Format, const Values &A, const Values &B,
                              const Values &Sums) {
  constexpr unsigned FirstTargetWithLargeDoubleTiles = 90;
  if (Format == factors::doubles && !isAtLeast(FirstTargetWithLargeDoubleTiles)) {
    Values All;
    for (unsigned Half : {0, 1}) {
      Values Own{Sums[2 * Half], Sums[2 * Half + 1]};
      for (unsigned Step : {0, 1})
        Own = fieldsOf(CreateIntrinsic(Intrinsic::nvvm_mma_m8n8k4_row_col_f64,
                                       joined({A[Half + 2 * Step], B[Step]}, Own)));
      append_range(All, Own);
    }
    return All;
  }
  Values Operands = joined(A, B);
  if (Format == factors::halves)
    for (Value *&Pair : Operands)
      Pair = CreateBitCast(Pair, FixedVectorType::get(getHalfTy(), 2));
  return fieldsOf(
      CreateIntrinsic(Format == factors::halves    ? Intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32
                      : Format == factors::bfloats ? Intrinsic::nvvm_mma_m16n8k16_row_col_bf16
                                                   : Intrinsic::nvvm_mma_m16n8k8_row_col_f64,
                      joined(Operands, Sums)));
}

bool Machine::hasGroupProducts() {
  return isAtLeast(TargetWithGroupProducts) && !isAtLeast(TargetWithGroupProducts + 1);
}

void Machine::offerToProducts() {
  CreateIntrinsic(Intrinsic::nvvm_fence_proxy_async_shared_cta, {});
}

/// Eight lines make one round of the swizzle, and start at a multiple of their size.
static constexpr unsigned RoundBytes = 1024;

static Int descriptorOf(Machine &M, const Machine::Factor &F) {
  constexpr uint64_t SwizzlesLinesOf128 = uint64_t{1} << 62;
  const Int Address = M.wrap(M.CreatePtrToInt(F.First, M.getInt32Ty()));
  return (Address % (1 << 18) / 16).wide() |
         (SwizzlesLinesOf128 | uint64_t{RoundBytes / 16} << 32 | F.PanelBytes / 16 << 16);
}

Values Machine::startProducts(factors Format, ArrayRef<std::array<Factor, 2>> Steps, Values Sums) {
  requireExactTarget(*Kernel.getParent());
  sharedMemory()->setAlignment(Align(RoundBytes));

  // LLVM has no intrinsic for it.
  const size_t Count = Sums.size();
  std::string Registers, Outputs, Tied;
  for (size_t Index : seq(Count)) {
    Registers += formatv("{0}${1}", Index ? ", " : "", Index);
    Outputs += "=f,";
    Tied += formatv(",{0}", Index);
  }
  const std::string Text = formatv("wgmma.mma_async.sync.aligned.m64n${{{4}}k16.f32.{0}.{0} "
                                   "{{{1}}, ${2}, ${3}, 1, 1, 1, ${5}, ${6};",
                                   Format == factors::halves ? "f16" : "bf16", Registers, Count,
                                   Count + 1, Count + 2, Count + 3, Count + 4);
  const std::string Constraints = Outputs + "l,l,n,n,n" + Tied;
  auto TypesOf = [](const Values &All) {
    return to_vector(map_range(All, [](Value *Each) { return Each->getType(); }));
  };

  CreateIntrinsic(Intrinsic::nvvm_wgmma_fence_sync_aligned, {});
  for (const auto &[Rows, Columns] : Steps) {
    const Values Operands = joined({descriptorOf(*this, Rows), descriptorOf(*this, Columns),
                                    i32(2 * Count), i32(Rows.IsTurned), i32(Columns.IsTurned)},
                                   Sums);
    CallInst *Call =
        CreateCall(InlineAsm::get(FunctionType::get(StructType::get(getContext(), TypesOf(Sums)),
                                                    TypesOf(Operands), false),
                                  Text, Constraints, /*hasSideEffects=*/true),
                   Operands);
    Call->setConvergent();
    Sums = fieldsOf(Call);
  }
  CreateIntrinsic(Intrinsic::nvvm_wgmma_commit_group_sync_aligned, {});
  return Sums;
}

Values Machine::awaitProducts(unsigned Pending, Values Sums) {
  CreateIntrinsic(Intrinsic::nvvm_wgmma_wait_group_sync_aligned, {getInt64(Pending)});
  // LLVM takes the sums for ready as soon as they are started, and could use them before the wait.
  if (Pending == 0)
    for (Value *&Sum : Sums)
      Sum = CreateCall(InlineAsm::get(FunctionType::get(getFloatTy(), getFloatTy(), false), "",
                                      "=f,0", /*hasSideEffects=*/true),
                       Sum);
  return Sums;
}

} // namespace axlec
