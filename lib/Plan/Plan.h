// A kernel as a list of stages, each one pass over memory.
#pragma once

#include "IR/IR.h"

namespace axlec {

/// How often a value of a stage changes.
enum class Scope : uint8_t { Uniform, Line, Element };

enum class NodeKind : uint8_t {
  Constant, // Value
  Argument, // the bytes at Offset in value parameter Index
  Size,     // the stage's size word Index
  Index,    // the number that operand Index computes
  Load,     // from operand Index
  Table,    // (strides...) of operand Index
  Gather,   // (a stride and an index for each axis) from operand Index
  Call,     // (arguments...) Function
  Flag,     // (mask) 1 if it is set, else 0
  Reduce,   // (value, captures...) Function
  Scan,     // (value, captures...) Function, or without one a sum of integers
  Store,    // (value) to operand Index
  Guard,    // (value)
  Scatter,  // (value, mask, length, a stride and an index for each axis) to operand Index
  Compact,  // (value, mask, length, stride, the scan of the mask's flags) to operand Index
};

/// Where the operands of a Scatter or a Compact lie. The length is that of the target's first axis.
enum IndexedOperand : uint8_t {
  ValueOperand,
  MaskOperand,
  LengthOperand,
  StrideOperand,
  IndexOperand
};

using NodeId = uint32_t;

/// One step of a stage's work on a single element or line.
struct Node {
  NodeKind Kind = NodeKind::Constant;
  llvm::Type *Type = nullptr;
  llvm::SmallVector<NodeId, 3> Operands{};
  llvm::Function *Function = nullptr;
  llvm::Constant *Value = nullptr;
  unsigned Index = 0, Offset = 0;
  bool Commutative = false, Exclusive = false, Adds = false;
  Scope Varies = Scope::Uniform;
  /// How many folds, one after another, it takes to compute this.
  unsigned Depth = 0;
  Location Where{};
};

/// Whether the node adds each element into a vector. Those are the stage's `Bins`, in order.
inline bool addsToBins(const Node &N) {
  return N.Adds && N.Varies == Scope::Element && N.Operands.size() == IndexOperand + 1;
}

struct Stage {
  /// All but the variants, which code generation adds.
  format::Stage Layout;
  /// Each after its operands.
  std::vector<Node> Nodes;
  /// A map that starts where the stage before it ended, whose last elements are still in the cache.
  bool RunsBackward = false;
};

struct Remark {
  bool IsMissed = false;
  Location Where;
  std::string Text;
};

struct Plan {
  std::string Symbol;
  /// All but the targets and the stages.
  format::Image Outline;
  std::vector<Stage> Stages;
  std::vector<Remark> Remarks;
};

/// Requires `optimize`. An error is a limit that the kernel exceeds, worded for the user.
llvm::Expected<Plan> planKernel(Kernel K);

/// As in "computes 2 maps, 1 reduction and 0 scans".
std::string summarize(const Stage &S);

void print(const Plan &P, llvm::raw_ostream &Out);

} // namespace axlec
