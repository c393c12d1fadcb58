// The GPU kernels that can run a stage. Each skeleton offers its own, with all that a launch needs.
#pragma once

#include "CodeGen/CodeGen.h"
#include "Parts/StageCode.h"

#include <deque>

namespace axlec {

struct Variant {
  std::string Name;
  unsigned Threads;
  unsigned Items; // elements for each thread and tile
  unsigned Width; // elements in a vector
  IndexSpace Space;
  /// As in `format::Variant`, but that it is preferred to those that were offered before it.
  HostInt Applies, IsPreferred, Blocks, Passes, IdleInLastPass, ScratchBytes, ArenaBytes;
  HostInt MoreSharedBytes, ClusterBlocks;
  std::optional<VectorPlan> Vectors{};
  /// How many blocks ptxas should leave registers for on a multiprocessor, or 0 to let it choose.
  unsigned BlocksToFit = 0;
  std::function<void(StageCode &, const Variant &)> Emit{};

  /// Makes it a dense one, which applies only if the operands allow its vectors.
  void requireVectors(const VectorPlan &Plan) {
    Vectors = Plan;
    Applies = Applies && Space.allowsVectors(Plan, Width);
  }
};

/// A stage's variants, and what the skeletons know of the stage when they offer them.
class Offers {
public:
  /// Asks each skeleton for the stage's kind.
  Offers(const Stage &S, StageProgram &Host, const CodeGenOptions &Options);

  /// A variant that always applies, is preferred, and has one block and one pass.
  Variant &add(llvm::StringRef Name, unsigned Threads, unsigned Items, unsigned Width = 1);
  const Variant *find(llvm::StringRef Name) const;
  /// Of the variant that would run if no more were offered.
  HostInt soFar(HostInt Variant::*Member) const;

  /// A power of two near `Wanted`, but no more copies of the element's code than are worth
  /// compiling.
  unsigned copies(unsigned Wanted, unsigned Most, unsigned MostUnrolledCost = 1024) const;
  /// As many elements as make the widest operand's vectors whole 16-byte pieces.
  unsigned plainWidth() const;
  /// The same where operands lie as they usually do, and some share their vectors.
  unsigned vectorWidth() const;
  /// Enough elements to have this many bytes in flight for each thread.
  unsigned itemsFor(unsigned Bytes, unsigned Width, unsigned Most) const;
  unsigned accumulatorBytesOf(NodeKind Kind) const { return accumulatorBytes(S, nodesOf(S, Kind)); }
  unsigned treeRadixBits() const { return Options.SmallTiles ? 1 : 5; }
  HostInt prefetchBytes() const { return Host.cacheBytes() / Tuned.CachePartsAhead; }
  /// Whether one more launch would count for as much as the stage's own work.
  HostInt isBrief() const {
    return Space.count() * (S.Axis == AllAxes ? Host.number(1) : Space.length()) <=
           Tuned.MostBriefElements;
  }
  /// The fewest that a thread takes along a line. A brief stage waits for each of them.
  HostInt leastSteps() const { return select(isBrief(), 1, Tuned.LeastSteps); }
  /// Whether a map reads some array at several neighbouring places.
  bool isStencil() const { return S.Extents.size() > 1 && S.Bins.empty() && RepeatedLoads >= 2; }
  /// Whether a variant of this name is on offer, applies and is preferred to those before it.
  HostInt favours(llvm::StringRef Name) const {
    const Variant *Found = find(Name);
    return Found ? Found->Applies && Found->IsPreferred : Host.number(0);
  }
  /// Along an axis: whether any line has work.
  HostInt hasLines() const { return Space.count() > 0 && (Space.length() > 0 || S.HasEpilogue); }

  const Stage &S;
  StageProgram &Host;
  const CodeGenOptions &Options;
  const Tuning &Tuned;
  const IndexSpace Space;
  const VectorPlan Usual;
  const unsigned Cost, FoldedBytes;
  // For each element. A stencil's loads of one array count once, and interleaved ones each.
  unsigned Widest = 1, ReadBytes = 0, WrittenBytes = 0, RepeatedLoads = 0;
  std::deque<Variant> All;
};

} // namespace axlec
