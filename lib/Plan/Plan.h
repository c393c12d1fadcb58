// A kernel as a list of stages, each one pass over memory.
#pragma once

#include "IR/Contractions.h"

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
  bool Commutative = false, Exclusive = false;
  merge Merges = merge::replace;
  factors Factors = factors::none;
  ordering Orders = ordering::none;
  Scope Varies = Scope::Uniform;
  /// How many folds, one after another, it takes to compute this.
  unsigned Depth = 0;
  Location Where{};

  bool is(node::Trait Wanted) const { return node::TraitsOfKind[size_t(Kind)] & Wanted; }
  bool adds() const { return Merges == merge::add; }
  bool isMasked() const { return Kind == NodeKind::Gather && Operands.size() % 2 != 0; }
};

/// Whether the node adds each element by index. Those have the stage's `Bins`, in order.
inline bool addsToBins(const Node &N) { return N.adds() && N.Varies == Scope::Element; }

/// Where an operand's elements lie if all arrays are row-major and aligned. Code that builds on it
/// runs only after the host has checked it.
struct UsualLayout {
  /// Elements from one to the next along the last axis or the stage's own, if that is a constant.
  std::optional<int64_t> Pitch;
  /// Operands a constant distance apart move together. This is the first of them.
  uint32_t Leader = 0;
  /// Elements past an address that is aligned to 16 bytes, and the same for all of those.
  int64_t Place = 0;
  bool IsAlone = true;
  bool IsAffine = true; // the factors of its quotients are 0
};

/// `Offset + sum of Strides[k] * index[k]`, and any quotients: an element of a buffer, or with
/// `NoBuffer` that number.
struct Operand {
  uint32_t Buffer = format::NoBuffer;
  uint32_t ElementBytes = 1;
  SizeId Offset = 0;
  Shape Strides; // one for each axis of the stage, or none if all threads see one element
  std::vector<Quotient> Quotients;
  bool IsWritten = false;
  bool IsGathered = false;        // indices from the data move it further
  bool IsVector = false;          // in memory, and changing along the last axis or the stage's own
  bool IsSameForAllLines = false; // along an axis: it changes only along that axis
  UsualLayout Usual{};
  /// If it is no more than the position along an axis plus a constant: that axis and constant.
  std::optional<std::pair<size_t, int64_t>> Position{};

  bool isInMemory() const { return Buffer != format::NoBuffer; }
  /// Whether each line has a row of it to itself.
  bool isOwnVector() const { return IsVector && !IsSameForAllLines; }
  bool dependsOn(size_t Axis) const {
    return !Strides.empty() && Affine{Offset, Strides, Quotients}.dependsOn(Axis);
  }
};

/// The reads of one array that lie a constant number of places apart along each axis: a stencil.
struct Neighbourhood {
  struct Member {
    NodeId Id; // a load, or the gather of a `roll` or a `pad`
    /// From the origin's position. Along the last axis it counts elements of memory.
    llvm::SmallVector<int64_t, 3> Shift;
  };

  std::vector<Member> Members;
  SizeId Origin = 0; // elements from the address of the first member's operand
  Shape Strides;
  Shape Lengths;                      // after how many places an axis has an edge, or 0
  llvm::SmallVector<beyond, 3> Edges; // what lies beyond it
  /// As in `UsualLayout`, of the origin.
  int64_t Pitch = 1, Place = 0;

  /// The least and the largest shift along an axis.
  std::pair<int64_t, int64_t> reach(size_t Axis) const;
};

struct ValueParameter {
  uint32_t Index, Bytes;
};

enum class StageKind : uint8_t { Scalar, Map, Reduce, Scan, Axis, Sweep, Sort, Joint };

/// One pass over memory. Its sizes are steps of its plan's `Outline.Sizes`.
struct Stage {
  StageKind Kind = StageKind::Map;
  format::SourceLine Where;
  Shape Extents;
  int Axis = AllAxes;
  bool KeepsOrder = false;  // of the elements that it folds
  bool HasEpilogue = false; // it has results even when there are no elements
  /// What it stores for each line may be memory that its elements read.
  bool EndsByOverwriting = false;
  unsigned Phases = 0; // sweeps along the axis
  std::vector<Operand> Operands;
  Shape Sizes; // that its nodes use as values
  std::vector<ValueParameter> Values;
  std::vector<Shape> Bins;      // the extents of each view into which it adds by index
  std::optional<SizeId> Bands;  // how many there are, if it has such nodes
  std::optional<SizeId> Window; // how much of each sorted line is wanted, if not all
  SizeId Runs = SizeTable::One; // it is left out if this is 0
  bool IsGuarded = false;       // see `format::Stage::GuardWord`
  std::string Name;             // unique in the module
  /// Each after its operands.
  std::vector<Node> Nodes;
  /// A map that starts where the stage before it ended, whose last elements are still in the cache.
  bool RunsBackward = false;

  std::optional<Sides> Contraction;

  /// Of a map, or of a vector's scan. Like usual layouts they are guesses, and the size says
  /// whether all are right.
  std::vector<Neighbourhood> Neighbourhoods;
  SizeId NeighbourhoodsHold = SizeTable::Zero;

  /// A joint stage has no nodes, but runs these maps as if one after another. Its operands and
  /// sizes are all of theirs.
  std::vector<Stage> Parts;
  /// The first so many parts may run at once, unless `Clash` is set. Each of the others is a thin
  /// one that must wait for those before it.
  unsigned Leading = 0;
  SizeId Clash = SizeTable::Zero;
  // Of a part.
  unsigned FirstOperand = 0, FirstSize = 0;
  bool IsThin = false; // it covers little of its arrays, as an edge does

  /// Whether it folds the results of its contraction further.
  bool foldsAcross() const {
    return llvm::any_of(Nodes, [](const Node &N) { return N.Kind == NodeKind::Across; });
  }
  /// No variant's parameter block is longer.
  unsigned mostWords() const;
  void forEachSize(llvm::function_ref<void(SizeId &)> Visit);
};

struct Remark {
  bool IsMissed = false;
  Location Where;
  std::string Text; // with {0} for the stage
  unsigned Stage = 0;
};

struct Plan {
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
