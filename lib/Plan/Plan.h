// A kernel as a list of stages, each one pass over memory.
#pragma once

#include "IR/IR.h"

namespace axlec {

/// How often a value of a stage changes.
enum class Scope : uint8_t { Uniform, Line, Element };

enum class NodeKind : uint8_t {
#define AXLE_NODE(Kind, Traits) Kind,
#include "Nodes.def"
};

namespace node {

enum Trait : uint8_t {
  Pure = 1 << 0, // any thread can compute it from its operands
  Fold = 1 << 1,
  Effect = 1 << 2, // yields nothing, and is what a stage runs for
  Writer = 1 << 3,
  Indexed = 1 << 4, // its operands are as in `IndexedOperand`
};

inline constexpr unsigned TraitsOfKind[] = {
#define AXLE_NODE(Kind, Traits) (Traits),
#include "Nodes.def"
};

} // namespace node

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

  bool is(node::Trait Wanted) const { return node::TraitsOfKind[size_t(Kind)] & Wanted; }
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
