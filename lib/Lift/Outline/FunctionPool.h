// The scalar functions of all kernels: optimised, named, and each held once.
#pragma once

#include "Lift/Diagnoser.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"

#include <map>
#include <set>

namespace axlec {

class FunctionPool {
public:
  FunctionPool(llvm::Module &Code, bool KeepLines) : Code(Code), KeepLines(KeepLines) {}

  /// Takes over a function that was made for `At`, and returns the one to use in its place. If it
  /// is refused, the result has the right type and nothing more can be said of it.
  llvm::Function *add(llvm::Function *Made, llvm::StringRef Name, const llvm::Instruction &At,
                      Diagnoser &Problems);

  using BodyBuilder =
      llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::ArrayRef<llvm::Value *>)>;

  /// A function of the lifter's own, whose result `Build` computes from its parameters.
  llvm::Function *build(llvm::StringRef Name, llvm::Type *Result,
                        llvm::ArrayRef<llvm::Type *> Parameters, BodyBuilder Build);

private:
  struct StructuralOrder {
    bool operator()(const llvm::Function *A, const llvm::Function *B) const;
    llvm::GlobalNumberState *Numbers;
  };

  llvm::Function *intern(llvm::Function *Made, llvm::StringRef Name);

  llvm::Module &Code;
  const bool KeepLines;
  llvm::GlobalNumberState Numbers;
  /// Most of a long kernel's functions are alike before optimisation too, which then runs once.
  std::map<llvm::Function *, llvm::Function *, StructuralOrder> Optimized{{&Numbers}};
  std::set<llvm::Function *, StructuralOrder> Finished{{&Numbers}};
  llvm::StringMap<unsigned> NameCounts;
};

} // namespace axlec
