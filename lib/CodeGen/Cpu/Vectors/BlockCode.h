// The function that runs one block of a stage on a CPU's thread.
#pragma once

#include "Access.h"
#include "BlockModule.h"

#include "CodeGen/ElementCode.h"

namespace axlec::cpu {

/// What stands in for the target of a scatter, or for what a load reads. Strides count elements.
struct Redirection {
  llvm::Value *First;
  llvm::SmallVector<Int, 2> Strides;
};

/// Its base does the scalar work, and `Lanes` the rest.
class BlockCode final : public ElementCode {
public:
  BlockCode(BlockModule &Module, KernelWriter &M, const Stage &S, const IndexSpace &Space,
            FunctionImporter Import)
      : ElementCode(M, S, Space, NoVectors, /*FastMath=*/false, Import), Module(Module),
        Target(Module.Target) {}
  BlockCode(const BlockCode &Whole, const Stage &Part, const IndexSpace &Space)
      : ElementCode(Whole, Part, Space, NoVectors), Module(Whole.Module), Target(Whole.Target) {}

  BlockModule &Module;
  const Processor &Target;
  std::map<NodeId, Redirection> Redirected;

  Int block() { return M.wrap(M.GetInsertBlock()->getParent()->getArg(1)); }
  Int pass() { return M.word(format::PassWord); }
  llvm::Value *ownMemory() { return M.GetInsertBlock()->getParent()->getArg(2); }
  llvm::Value *scratch() { return M.pointerWord(format::ScratchWord); }

  /// For the values of these nodes.
  Table table(llvm::ArrayRef<NodeId> Nodes, llvm::Value *Base, Int Capacity) {
    return {M,
            llvm::SmallVector<llvm::Type *>(
                llvm::map_range(Nodes, [&](NodeId Id) { return S.Nodes[Id].Type; })),
            Base, Capacity};
  }

private:
  void commitIndexed(NodeId, llvm::MutableArrayRef<Frame>) override {
    llvm_unreachable("`Lanes` carries out the effects");
  }

  static inline const std::optional<VectorPlan> NoVectors;
};

} // namespace axlec::cpu
