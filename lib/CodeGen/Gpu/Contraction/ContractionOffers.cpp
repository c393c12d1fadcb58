// The variants of the skeleton in Contracted.cpp: a small tile for each warp, larger and narrow
// ones for each block, and large ones on tensor cores.
#include "CodeGen/Gpu/Skeletons/Skeletons.h"
#include "Contracted.h"

using namespace llvm;

namespace axlec {
namespace {

using Part = Contraction::Part;
using TileFolder = std::function<void(const TileWork &)>;

constexpr unsigned Vector = 4;

class ContractionOffers {
public:
  explicit ContractionOffers(Offers &Offered)
      : Offered(Offered), S(Offered.S), Tuned(Offered.Tuned),
        Space(S, Offered.Host, /*Rearranges=*/false), Form(S, Space), Rows(Form.extent(Part::Rows)),
        Columns(Form.extent(Part::Columns)), Batches(Form.extent(Part::Batches)),
        Length(Space.length()) {}

  void offer() {
    // A tile of a warp costs about as many instructions as so many single terms and results.
    constexpr unsigned TermsForEachStep = 40, TermsForEachTile = 800, TermsForEachResult = 3;
    const TileShape Small = fitted({{16, 16}, WarpSize, 16}, 8 << 10);
    const HostInt SmallTiles = tilesOf(Small);
    addInRegisters("small_tiles", Small, Tuned.WantedSmallTiles,
                   S.foldsAcross() || SmallTiles * (TermsForEachTile + TermsForEachStep * Length) <=
                                          Rows * Columns * (Length + TermsForEachResult),
                   {1, Vector});

    // A thread has a square of results, as far as its registers and the length of the code allow.
    const unsigned Results = Offered.copies(256 / Offered.FoldedBytes, 64);
    const TileShape Large = fitted({{Results == 64 ? 128u : 64u, Results > 16 ? 64u : 32u},
                                    128,
                                    Tuned.ContractionDepth / (S.foldsAcross() ? 2 : 1)},
                                   20 << 10);
    if (Results >= 16)
      addInRegisters("large_tiles", Large, Tuned.WantedLargeTiles, gains(Large, 9), {1, Vector});
    if (Results == 64 && !S.foldsAcross() && !tensorFormat(S, Form)) {
      const TileShape Square = fitted({{64, 64}, 128, Tuned.ContractionDepth}, 20 << 10);
      addInRegisters("square_tiles", Square, Tuned.WantedLargeTiles,
                     gains(Square, 9) && 4 * areaOf(Square) <= 3 * areaOf(Large), {Vector});
      // With one short side, the other operand must pass at the memory's speed.
      const TileShape Flat = fitted({{16, 128}, 128, Tuned.ContractionDepth}, 20 << 10);
      addInRegisters("flat_tiles", Flat, Tuned.WantedLargeTiles, Rows <= 16 && gains(Flat, 5),
                     {Vector});
      const TileShape Tall = fitted({{128, 16}, 128, Tuned.ContractionDepth}, 20 << 10);
      addInRegisters("tall_tiles", Tall, Tuned.WantedLargeTiles, Columns <= 16 && gains(Tall, 5),
                     {1, Vector});
      // Twice as many threads share a slab, which leaves each more registers.
      const TileShape Wide = fitted({{128, 128}, 256, Tuned.ContractionDepth}, 20 << 10);
      addInRegisters("wide_tiles", Wide, 1,
                     gains(Wide, 5) && tilesOf(Wide) * Batches >= Tuned.LeastWideTiles, {Vector});
    }
    if (const std::optional<factors> Format = tensorFormat(S, Form))
      addOnTensorCores(*Format);
  }

private:
  HostInt tilesOf(const TileShape &Shape) const {
    return ceilDiv(Rows, Shape.Sides[0]) * ceilDiv(Columns, Shape.Sides[1]);
  }

  HostInt areaOf(const TileShape &Shape) const {
    return tilesOf(Shape) * (Shape.Sides[0] * Shape.Sides[1]);
  }

  /// Whether there is enough work for such tiles, and they cover at most so many quarters of what
  /// the small ones do.
  HostInt gains(const TileShape &Shape, unsigned Quarters) const {
    const HostInt Tiles = tilesOf(Shape);
    const HostInt Parts = S.foldsAcross() ? Tiles.like(1) : max(Length / Tuned.LeastPartLength, 1);
    return 4 * areaOf(Shape) <= Quarters * roundUp(Rows, 16) * roundUp(Columns, 16) &&
           (Offered.Options.SmallTiles || Tiles * Batches * Parts >= Tuned.LeastLargeTiles);
  }

  TileShape fitted(TileShape Shape, unsigned MostSlabBytes) const {
    while (Shape.Depth > 4 &&
           (slabBytes(S, Form, Shape) > MostSlabBytes || Offered.Cost * Shape.Depth > 256))
      Shape.Depth /= 2;
    return Shape;
  }

  void addInRegisters(StringRef Name, const TileShape &InVectors, unsigned Wanted, HostInt Gains,
                      ArrayRef<unsigned> Widths) {
    HostInt HasVectors = Gains.like(1);
    for (const Part Side : {Part::Rows, Part::Columns}) {
      auto Along = [&](size_t Axis) {
        HostInt All = Form.Streamed[Side].empty() && Axis + 1 == S.Extents.size()
                          ? Gains.like(1)
                          : Space.extent(Axis) % Vector == 0;
        for (NodeId Id : Form.Streamed[Side])
          All = All && Space.hasVectors(S.Operands[S.Nodes[Id].Index], Axis, Vector);
        return All;
      };
      HasVectors = HasVectors && select(runsAlongFold(S, Space, Form, Side),
                                        Along(S.Extents.size() - 1), Along(Form.fastestAxis(Side)));
    }
    for (const unsigned Width : Widths) {
      // Each single load has an address of its own in registers.
      TileShape Shape = InVectors;
      if (Width == 1 && Shape.Threads > WarpSize)
        Shape.Depth = std::min(Shape.Depth, 8u);
      Variant &V =
          add(Width > 1 ? Name.str() + "_vector" : Name.str(), Shape, 2 * slabBytes(S, Form, Shape),
              Wanted, [=](const TileWork &Work) { foldInRegisters(Work, Width); });
      V.Applies = V.Applies && (Width == 1 || HasVectors);
      V.IsPreferred = Gains;
      // Only products spill little when few threads bring in a large slab.
      const bool IsLean = Width > 1 && !S.foldsAcross() &&
                          (Shape.Sides[0] == Shape.Sides[1] || foldsProducts(S, Form));
      if (Shape.Threads > WarpSize && Offered.Cost <= 16)
        V.BlocksToFit = std::max((IsLean ? Tuned.ResidentContractionThreads : 384) / V.Threads, 1u);
    }
  }

  void addOnTensorCores(factors Format) {
    const bool IsDouble = Format == factors::doubles;
    const TileShape Plain{{128, IsDouble ? 64u : 128u}, 128, IsDouble ? 16u : 32u};
    addOnTensorCores("tensor_tiles", Plain, IsDouble ? 3 : 4).IsPreferred =
        gains(Plain, IsDouble ? 12 : 40);
    if (IsDouble)
      return;
    // The smaller tiles ask more of the cache than it can deliver.
    auto WideGains = [&](const TileShape &Shape, unsigned LeastLength) {
      return gains(Shape, 5) && tilesOf(Shape) * Batches >= Tuned.LeastWideTensorTiles &&
             Length >= LeastLength;
    };
    const TileShape Wide{{256, 128}, 256, Tuned.WideTensorDepth};
    addOnTensorCores("wide_tensor_tiles", Wide, Tuned.WideTensorSlabs).IsPreferred =
        WideGains(Wide, 2 * Tuned.LeastWideLength);

    const TileShape Square{{128, 128}, 2 * GroupSize, 64, /*InGroups=*/true};
    addOnTensorCores("group_tiles", Square, 3).IsPreferred = gains(Square, 40);
    const TileShape Long{{128, 256}, 2 * GroupSize, 64, /*InGroups=*/true};
    addOnTensorCores("wide_group_tiles", Long, 4).IsPreferred =
        WideGains(Long, Tuned.LeastWideLength);
  }

  Variant &addOnTensorCores(StringRef Name, const TileShape &Shape, unsigned Slabs) {
    const unsigned Resident = 256 / (Shape.InGroups ? Shape.Sides[1] : Shape.Threads);
    Variant &V = add(Name, Shape, Slabs * tensorSlabBytes(S, Form, Shape),
                     Tuned.WantedTensorThreads / 256 * Resident, [=](const TileWork &Work) {
                       Machine &M = Work.Code.M;
                       if (Shape.InGroups ? M.hasGroupProducts() : M.hasTensorCores())
                         (Shape.InGroups ? foldInGroups : foldOnTensorCores)(Work, Slabs);
                     });
    const HostInt Target = Offered.Host.target();
    V.Applies = V.Applies &&
                (Shape.InGroups ? Target == TargetWithGroupProducts && Offered.Host.arch() == Target
                                : Target >= FirstTargetWithTensorCores);
    V.BlocksToFit = Resident;
    return V;
  }

  /// It pays for its code only where the products take less time than their stores.
  HostInt allowsVectorsOfResults() const {
    const size_t Axis = Form.fastestAxis(Part::Columns);
    HostInt All = Space.extent(Axis) % ResultsInVector == 0;
    for (NodeId Id : effectsOf(S, false))
      All = S.Nodes[Id].Kind == NodeKind::Store
                ? All && Space.hasVectors(S.Nodes[Id].Index, Axis, ResultsInVector)
                : All.like(0);
    return All && inputsOf(S, effectsOf(S, false)).size() <= 48;
  }

  /// Scratch memory stays below twice the larger operand.
  HostInt partsFor(const TileShape &Shape, unsigned Wanted) const {
    constexpr unsigned LongestChain = 8192;
    const HostInt Tiles = tilesOf(Shape) * Batches;
    const unsigned Least =
        (Offered.Options.SmallTiles ? 16 : Tuned.LeastPartLength) * (Shape.InGroups ? 8 : 1);
    const HostInt ForSpeed =
        select(5 * Tiles <= 2 * Wanted, min(Wanted / Tiles, Length / Least), 1);
    const HostInt Most = 2 * Length * Offered.Widest / (min(Rows, Columns) * Offered.FoldedBytes);
    return max(min(max(ForSpeed, Length / LongestChain), Most), 1);
  }

  Variant &add(StringRef Name, const TileShape &Shape, unsigned SlabBytes, unsigned Wanted,
               const TileFolder &FoldTile) {
    constexpr unsigned MostRowsInGroup = 16, LeastForLane = 16, MostBlockBytes = 48 << 10;
    const unsigned TeamBytes =
        std::max(SlabBytes, Shape.Sides[0] * Shape.pitch() * Offered.FoldedBytes);
    const unsigned Teams = Shape.Threads == WarpSize ? std::min(4u, MostBlockBytes / TeamBytes) : 1;
    Variant &V = Offered.add(Name, 0, 1);
    V.Threads = Teams * Shape.Threads;
    V.Space = Space;

    const HostInt One = Rows.like(1), Down = ceilDiv(Rows, Shape.Sides[0]),
                  Across = ceilDiv(Columns, Shape.Sides[1]);
    const HostInt Groups = ceilDiv(Down, MostRowsInGroup), RowsInGroup = ceilDiv(Down, Groups);
    const HostInt InBand =
        S.foldsAcross() ? ceilDiv(Across, min(max(Wanted / (Down * Batches), 1), Across)) : One;
    const HostInt Bands = ceilDiv(Across, InBand);
    const HostInt PartLength = roundUp(
        ceilDiv(max(Length, 1), S.foldsAcross() ? One : partsFor(Shape, Wanted)), Shape.Depth);
    const HostInt Parts = S.foldsAcross() ? One : ceilDiv(max(Length, 1), PartLength);
    const HostInt Partials = S.foldsAcross() ? Bands : Parts;
    const HostInt Lanes = min(bitFloor(max(Partials / LeastForLane, 1)), WarpSize);
    const HostInt Results = Batches * Rows * (S.foldsAcross() ? One : Columns);

    V.Blocks = ceilDiv(RowsInGroup * Groups * Bands * Parts * Batches, Teams);
    V.Passes = select(Partials > 1, 2, 1);
    V.IdleInLastPass =
        select(Partials > 1, max(V.Blocks - ceilDiv(Results * Lanes, V.Threads), 0), 0);
    V.ScratchBytes = select(
        Partials > 1,
        Partials * Results *
            Offered.accumulatorBytesOf(S.foldsAcross() ? NodeKind::Across : NodeKind::Reduce),
        0);
    if (Teams * TeamBytes > MostBlockBytes)
      V.Applies = Teams * TeamBytes <= Offered.Host.sharedBytes();
    const ContractionGrid Grid{
        RowsInGroup, Groups,     Bands, InBand,
        Parts,       PartLength, Lanes, Shape.InGroups ? allowsVectorsOfResults() : One.like(0)};
    V.Emit = [=](StageCode &Code, const Variant &) {
      emitContraction(Code, Shape, Grid, TeamBytes, FoldTile);
    };
    return V;
  }

  Offers &Offered;
  const Stage &S;
  const Tuning &Tuned;
  const IndexSpace Space;
  const Contraction Form;
  const HostInt Rows, Columns, Batches, Length;
};

} // namespace

void offerContraction(Offers &Offered) {
  if (!Offered.S.Contraction)
    return;
  // Of the variants for single lines, only those are left that suit batches of tiny matrices.
  std::erase_if(Offered.All, [&](const Variant &V) {
    return Offered.S.foldsAcross() || (V.Name != "strided" && V.Name != "short");
  });
  ContractionOffers(Offered).offer();
}

} // namespace axlec
