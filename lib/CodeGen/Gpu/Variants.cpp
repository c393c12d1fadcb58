// The shapes of the GPU kernels: threads, vector widths and elements for each thread. They depend
// on the stage alone, never on the target, so that every GPU folds in the same order.
#include "CodeGen/Gpu/Parts/Parking.h"
#include "CodeGen/Gpu/Skeletons/Skeletons.h"
#include "Format/Geometry.h"

using namespace llvm;

namespace axlec {
namespace {

using format::Layout;

class VariantChooser {
public:
  VariantChooser(const Stage &S, const CodeGenOptions &Options)
      : S(S), Small(Options.SmallTiles), Result(S.Layout), Cost(elementCost(S)) {
    // A stencil's loads of one array fetch the same bytes from memory.
    std::set<std::pair<uint32_t, bool>> Counted;
    for (const format::Operand &O : S.Layout.Operands)
      if (O.IsVector && Counted.emplace(O.Buffer, O.IsWritten).second) {
        Widest = std::max(Widest, O.ElementBytes);
        (O.IsWritten ? WrittenBytes : ReadBytes) += O.ElementBytes;
      } else {
        RepeatedLoads += O.IsVector && !O.IsWritten;
      }
  }

  format::Stage choose() {
    switch (Result.Kind) {
    case format::Skeleton::Scalar:
      add(Layout::Strided, 1, 1, 1);
      break;
    case format::Skeleton::Map:
      map();
      break;
    case format::Skeleton::Reduce:
      reduce();
      break;
    case format::Skeleton::Scan:
      scan();
      break;
    case format::Skeleton::Axis:
      alongAxis();
      break;
    }
    return std::move(Result);
  }

private:
  void add(Layout Suits, unsigned Threads, unsigned Items, unsigned Width) {
    Result.Variants.push_back({.Suits = Suits,
                               .Entry = {},
                               .Threads = Small ? std::min(Threads, 2 * WarpSize) : Threads,
                               .Items = Items,
                               .VectorWidth = Width,
                               .Ptx = {}});
  }

  /// A power of two near `Wanted`, but no more copies of the element's code than are worth
  /// compiling.
  unsigned copies(unsigned Wanted, unsigned Most) const {
    constexpr unsigned MostUnrolledCost = 1024;
    return bit_floor(std::max(1u, std::min({Wanted, Most, MostUnrolledCost / Cost})));
  }

  /// As many elements as make the widest operand's vectors whole 16-byte pieces.
  unsigned vectorWidth() const {
    const unsigned Filling = 16 / format::vectorAlignment(Widest, 1);
    return copies(Filling, 64 / Widest);
  }

  unsigned accumulators(NodeKind Kind) const {
    return accumulatorBytes(S, selectNodes(S, [&](const Node &N) { return N.Kind == Kind; }));
  }

  /// Enough elements to have this many bytes in flight for each thread.
  unsigned itemsFor(unsigned Bytes, unsigned Width, unsigned Most) const {
    return std::max(Width,
                    copies(divideCeil(Bytes, std::max({ReadBytes, WrittenBytes, 1u})), Most));
  }

  /// Large blocks stream best, but only light work fits two of them on a multiprocessor.
  void map() {
    const unsigned Width = vectorWidth(), Threads = Cost <= 8 ? 1024 : 256;
    constexpr unsigned MostLoads = 40;
    const unsigned Operands = Result.Operands.size();
    Result.IsStencil = Result.Extents.size() > 1 && Result.Bins.empty() && RepeatedLoads >= 2;
    add(Layout::Strided, 256, itemsFor(32, 1, std::min(8u, MostLoads / Operands)), 1);
    if (Width > 1)
      add(Layout::Vector, Threads, itemsFor(16, Width, 16), Width);
    if (Result.Extents.size() > 1 && ReadBytes > 0 && Widest <= 32) {
      const bool IsLarge = Operands <= 3 && ReadBytes <= 8 && Cost <= 32;
      Result.Variants.push_back(
          {Layout::Tiled, {}, IsLarge ? 512u : 256u, 0, IsLarge ? 8u : 4u, 1, {}});
    }
  }

  void reduce() {
    Result.AccumulatorBytes = accumulators(NodeKind::Reduce);
    const unsigned Width = vectorWidth();
    const unsigned Threads = Result.AccumulatorBytes <= 32 ? 512 : 128;
    const bool IsLight = Result.AccumulatorBytes <= 4 && Cost <= 4 && Widest == 4;
    const unsigned Most = std::max(1u, 512 / Result.AccumulatorBytes);
    add(Layout::Strided, Threads, itemsFor(32, 1, std::min(Most, 8u)), 1);
    if (Width > 1)
      add(Layout::Vector, IsLight ? 1024 : Threads,
          itemsFor(Small ? 32 : 64, Width, std::min(Most, 64u)), Width);
  }

  void scan() {
    // Large tiles wait less often. This one, of 48 KiB, still fits on sm_75.
    constexpr unsigned RunBytes = 128, Threads = 384;
    Result.TreeRadixBits = radixBits();
    Result.AccumulatorBytes = format::slotBytes(accumulators(NodeKind::Scan)) +
                              format::slotBytes(accumulators(NodeKind::Reduce));
    const unsigned Fitting = RunBytes / std::max(Parking(S).BytesPerElement, 1u);
    const unsigned Items = bit_floor(std::clamp(Fitting, 1u, Small ? 8u : 64u));
    add(Layout::Strided, Threads, Items, 1);
    if (ReadBytes + WrittenBytes > 0 && Result.Extents.size() == 1)
      add(Layout::Vector, Threads, Items, 16); // copies move 16 bytes, whatever the element
  }

  void alongAxis() {
    const std::vector<NodeIds> Groups = foldGroups(S);
    const unsigned Largest = largestFoldGroup(S);
    Result.OnlyLinesHaveResults = effectsOf(S, true).empty();
    for (const NodeIds &Nodes : Groups)
      Result.AccumulatorBytes += alignTo(accumulatorBytes(S, Nodes), 16);
    // Each thread exchanges one accumulator for each of its rows, through 32 KiB in all.
    const unsigned Threads = Largest <= 128 ? 256 : WarpSize, Width = vectorWidth();
    const unsigned Rows = std::min(Small ? 2u : 8u, (32u << 10) / Threads / Largest);
    add(Layout::Strided, Threads, copies(128 / Widest, Rows), 1);
    const unsigned Items = std::max(Width, copies(Width * std::min(Rows, 4u), 64));
    if (Width > 1)
      add(Layout::Vector, Threads, Items, Width);
    if (Width > 1 &&
        any_of(planSweeps(S, true), [](const Sweep &Each) { return !Each.Kept.empty(); }))
      add(Layout::Resident, Threads, Items, Width);

    addParkedVariants(Largest);
    if (Groups.size() == 1 && !Result.KeepsOrder && Largest <= 16 && Result.OnlyLinesHaveResults)
      addVariantsOfSeveralLines(Largest);
  }

  /// In these a thread holds the accumulators of several lines.
  void addVariantsOfSeveralLines(unsigned Largest) {
    if (stretchOfSharedLoads(S) >= WarpSize)
      add(Layout::Blocked, 256, copies(8, 32 / Largest), 1);
    const unsigned Width = std::min(vectorWidth(), bit_floor(64 / Largest));
    const bool LinesDiffer = any_of(Result.Operands, [](const format::Operand &O) {
      return O.IsVector && !O.IsSameForAllLines;
    });
    if (Width > 1 && LinesDiffer && Result.Extents.size() > 1)
      add(Layout::Columns, 512, itemsFor(Small ? 32 : 128, Width, 32), Width);
  }

  /// Runs are of odd length, which spreads them over the banks of shared memory.
  void addParkedVariants(unsigned Largest) {
    constexpr unsigned RunBytes = 132;
    const unsigned Bytes = Parking(S).BytesPerElement;
    if (3 * Bytes > RunBytes || Largest > 64)
      return;
    const unsigned Fitting = RunBytes / std::max(Bytes, 4u);
    add(Layout::Short, 256, (Fitting - 1) | 1, 1);
    if (Bytes == 0 || Largest > 16 || !foldsInOnePass(S))
      return;
    Result.TreeRadixBits = radixBits();
    Result.LineSlotBytes =
        format::taggedBytes(accumulators(NodeKind::Scan) + accumulators(NodeKind::Reduce));
    add(Layout::Long, 384, Small ? 3 : 3 * ((Fitting / 3 - 1) | 1), 1);
  }

  unsigned radixBits() const { return Small ? 1 : 5; }

  const Stage &S;
  const bool Small;
  format::Stage Result;
  const unsigned Cost;
  unsigned Widest = 1, ReadBytes = 0, WrittenBytes = 0, RepeatedLoads = 0;
};

} // namespace

format::Stage chooseVariants(const Stage &S, const CodeGenOptions &Options) {
  return VariantChooser(S, Options).choose();
}

unsigned blocksToFit(const Stage &S, const format::Variant &Shape) {
  // Left to itself ptxas spills to fit more blocks, of which atomics have no need.
  if (any_of(S.Nodes, [](const Node &N) { return N.Adds; })) {
    const bool HasBins = Shape.Suits == Layout::StridedBins || Shape.Suits == Layout::VectorBins;
    return HasBins && S.Layout.Kind == format::Skeleton::Map && Shape.Threads == 1024 ? 2 : 1;
  }
  const unsigned Folded =
      accumulatorBytes(S, selectNodes(S, [](const Node &N) { return N.is(node::Fold); }));
  // It cannot see the dynamic shared memory, which decides how many parked tiles there are. Light
  // work fits in the registers that they leave.
  if (Shape.Suits == Layout::Long ||
      (S.Layout.Kind == format::Skeleton::Scan && Shape.Suits == Layout::Vector))
    return elementCost(S) <= 16 && Folded <= 16 ? 4 : 0;
  // Filters, and sweeps that store, would spill a few bytes for one more block.
  if (any_of(S.Nodes, [](const Node &N) { return N.Kind == NodeKind::Compact; }))
    return elementCost(S) <= 16 && Folded <= 16 ? 3 : 0;
  constexpr unsigned MostCost = 160, MostParkedBytes = 12;
  if (S.Layout.Kind == format::Skeleton::Axis && !effectsOf(S, true).empty() &&
      elementCost(S) <= MostCost && Folded <= 8 && Parking(S).BytesPerElement <= MostParkedBytes)
    return Shape.Suits == Layout::Vector ? 4 : Shape.Suits == Layout::Strided ? 3 : 0;
  return 0;
}

} // namespace axlec
