// Long rows with reductions in any order, and the maps between them, at any alignment.
//
// A team of whole warps takes a row, or the teams of several blocks take its vectors in turn.
// Vectors are aligned by address, and the first few threads also take one element each of the two
// ragged ends. The row is *held* in shared memory, where each thread keeps its own vectors, and its
// blocks form a cluster. Where a GPU has no room for that, it is *streamed* once for each phase,
// with a launch for each if it has several blocks. Both fold in the same order.
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

struct RowsGeometry {
  HostInt Size;       // of a team
  HostInt Parts;      // blocks that share a row
  HostInt LinesAhead; // of a prefetch
  NodeId Aligned;
};

bool isOwnVector(const Stage &S, const Node &N) {
  return (N.Kind == NodeKind::Load || N.Kind == NodeKind::Store) && N.Varies == Scope::Element &&
         S.Operands[N.Index].isOwnVector();
}

NodeIds ownLoads(const Stage &S) {
  return selectNodes(S,
                     [&](const Node &N) { return N.Kind == NodeKind::Load && isOwnVector(S, N); });
}

unsigned bytesOf(const Stage &S, ArrayRef<NodeId> Nodes) {
  unsigned Bytes = 0;
  for (NodeId Id : Nodes)
    Bytes += S.Operands[S.Nodes[Id].Index].ElementBytes;
  return Bytes;
}

class RowsSkeleton {
public:
  RowsSkeleton(StageCode &Code, const Variant &Shape, const RowsGeometry &Grid, bool Holds)
      : Code(Code), M(Code.M), S(Code.S), Width(Shape.Width), Batch(Shape.Items / Width),
        LinesAhead(Grid.LinesAhead), Effects(effectsOf(S, true)),
        Held(Holds ? ownLoads(S) : NodeIds{}), Lines(Code.count()),
        SizeBits(M.fromHost(bitWidth(Grid.Size - 1)).narrow()), Size(M.i32(1) << SizeBits),
        Place(M.thread() & (Size - 1)), Parts(M.fromHost(Grid.Parts).narrow()),
        Pass(M.word(format::PassWord).narrow()), InPasses(Holds ? M.truth(false) : Parts > 1),
        Part(Parts), Line(Lines), HasLine(InPasses), First(Parts), End(Parts), HasEdge(InPasses) {
    findLine();
    findVectors(Grid.Aligned);
  }

  void emit() {
    if (!Held.empty())
      hold();
    const std::vector<NodeIds> Groups = foldGroups(S);
    unsigned ScratchOffset = 0;
    for (auto [Phase, Nodes] : enumerate(Groups)) {
      Folds Fold(Code, Nodes, OfLine);
      const Int Runs = isPass(Phase);
      Values Total = M.update(Runs, Fold.blank(), [&] {
        return overTeam(Fold, M.update(HasLine, Fold.blank(), [&] { return sweep(Nodes, &Fold); }));
      });
      Total =
          M.update(Parts > 1, Total, [&] { return overParts(Fold, Total, Phase, ScratchOffset); });
      Fold.bind(Total, OfLine);
      ScratchOffset += alignTo(Fold.bytes(), 16);
    }
    M.when(isPass(S.Phases) & HasLine, [&] {
      if (!Effects.empty())
        sweep(Effects, nullptr);
      M.when((Part | Place) == 0, [&] { Code.commit(effectsOf(S, false), OfLine); });
    });
  }

private:
  Int isPass(unsigned Phase) { return select(InPasses, Pass == Phase, M.truth(true)); }

  void findLine() {
    const Int Block = M.block().narrow();
    const Values Where = M.update(Parts > 1, {Block, M.i32(0)}, [&] {
      // A pass starts where the one before it ended, whose rows are still in the cache.
      const Int Turned =
          select(Pass % 2 == 1, M.word(format::BlocksWord).narrow() - 1 - Block, Block);
      const Int OnlyEnds = Effects.empty() ? InPasses & (Pass == S.Phases) : M.truth(false);
      // In a single sweep the same parts of all rows run together, and share what they all read.
      const bool Shares = !sweepsAgain(S) && sharesVector(S);
      const Int Fast = Shares ? max(M.word(format::BlocksWord).narrow() / Parts, 1) : Parts;
      return Values{select(OnlyEnds, Block, Shares ? Turned % Fast : Turned / Fast),
                    select(OnlyEnds, M.i32(0), Shares ? Turned / Fast : Turned % Fast)};
    });
    Part = M.wrap(Where[1]);
    Line = M.wrap(Where[0]).wide() * (M.i32(M.Threads) >> SizeBits) + (M.thread() >> SizeBits);
    HasLine = Line < Lines;
    OfLine.Position = Code.unravel(min(Line, Lines - 1), S.Extents.size() - 1);
  }

  /// Each thread has at least one.
  void findVectors(NodeId Aligned) {
    const Int Address = M.wrap(
        M.CreatePtrToInt(Code.addressOf(Aligned, frameAt(M.i32(0), OfLine)), M.getInt32Ty()));
    const Int Length = Code.length().narrow();
    const Int Head = (M.i32(0) - Address / Code.operandOf(Aligned).ElementBytes) % Width;
    const Int Whole = (Length - Head) / Width * Width;
    First = Head + (Part * Size + Place) * Width;
    End = Head + Whole;
    HasEdge = HasLine & (Part == 0) & (Place < Length - Whole);
    Edge = frameAt(select(Place < Head, Place, Place + Whole), OfLine);
  }

  Frame frameAt(Int Position, const Frame &Shared) const {
    Frame F{&Shared, OfLine.Position};
    F.Position.push_back(Position.wide());
    return F;
  }

  Int step() const { return Parts * Size * Width; }
  unsigned bytesOfStep() const { return M.Threads * Width * bytesOf(S, Held); }

  Value *heldAddress(NodeId Id, Int Step) {
    const unsigned Before =
        bytesOf(S, ArrayRef(Held).take_while([&](NodeId Other) { return Other != Id; }));
    return M.offset(Memory, Step * bytesOfStep() + M.Threads * Width * Before +
                                M.thread() * (Width * Code.operandOf(Id).ElementBytes));
  }

  /// No thread reads what another has copied, so this needs no barrier.
  void hold() {
    Memory = M.moreShared();
    auto Copy = [&](Int Position, const Values &Step) {
      for (NodeId Id : Held) {
        const Frame At = frameAt(Position, OfLine);
        const unsigned Bytes = Width * Code.operandOf(Id).ElementBytes;
        Value *From = Code.addressOf(Id, At), *To = heldAddress(Id, M.wrap(Step[0]));
        const Int IsDirect =
            Bytes >= 4 && M.hasAsyncCopy() ? Code.isWhole(Id, From, Width) : M.truth(false);
        M.when(IsDirect, [&] { M.startCopy(To, From, Bytes); });
        M.when(!IsDirect, [&] {
          storeVector(M,
                      Values(map_range(Code.fetch(Id, At, Width),
                                       [&](const Frame &F) { return F.Known.at(Id); })),
                      [&](unsigned) { return To; });
        });
      }
      return Values{M.wrap(Step[0]) + 1};
    };
    M.when(HasLine, [&] { M.loop(First, End, step(), {M.i32(0)}, Copy); });
    Edge = Code.fetch(Held, Edge, 1, HasEdge).front();
    prefetchLater();
    M.awaitCopies();
  }

  /// Memory stays busy while this block folds, and a later one finds its part in the cache.
  void prefetchLater() {
    const Int Later = Line + M.fromHost(LinesAhead);
    M.when(Later < Lines, [&] {
      for (NodeId Id : Held) {
        const unsigned Elements = CacheLineBytes / Code.operandOf(Id).ElementBytes;
        Frame At{nullptr, Code.unravel(Later, S.Extents.size() - 1)};
        At.Position.push_back(M.i64(0));
        M.forEach((Part * Size + Place) * Elements, End, Parts * Size * Elements,
                  [&](Int Position) {
                    At.Position.back() = Position.wide();
                    M.prefetch(Code.addressOf(Id, At));
                  });
      }
    });
  }

  /// Folds the thread's elements, or without a fold carries out the effects.
  Values sweep(const NodeIds &Consumers, Folds *Fold) {
    const NodeIds Inputs = inputsOf(S, Consumers);
    const NodeIds Streamed(
        make_filter_range(Inputs, [&](NodeId Id) { return !is_contained(Held, Id); }));
    Frame Shared{&OfLine, OfLine.Position};
    Code.hoist(Inputs, Shared);
    auto Visit = [&](MutableArrayRef<Frame> Vector, Int HasSum, const Values &Sum) {
      if (!Fold) {
        Code.commit(Consumers, Vector);
        return Sum;
      }
      Code.evaluateTogether(Consumers, Vector);
      return Fold->append(HasSum, Sum, Fold->overFrames(Vector));
    };

    Frame Last = Edge;
    Last.Shared = &Shared;
    Last = Code.fetch(Streamed, Last, 1, HasEdge).front();
    const Values Initial = joined(Fold ? Fold->blank() : Values{}, {M.i32(0)});
    Values Total = M.loop(First, End, step() * Batch, Initial, [&](Int Start, Values Sum) {
      const Int Step = M.wrap(Sum.pop_back_val());
      auto Exists = [&](unsigned Item) {
        return Item ? Start + step() * Item < End : M.truth(true);
      };
      std::vector<Frames> Vectors;
      for (unsigned Item : seq(Batch))
        Vectors.push_back(
            Code.fetch(Streamed, frameAt(Start + step() * Item, Shared), Width, Exists(Item)));
      for (auto [Item, Vector] : enumerate(Vectors))
        Sum = M.update(Exists(Item), Sum, [&] {
          readHeld(Inputs, Step + Item, Vector);
          return Visit(Vector, Item ? M.truth(true) : Step > 0, Sum);
        });
      return joined(Sum, {Step + Batch});
    });
    Total.pop_back();
    return M.update(HasEdge, Total, [&] { return Visit(Last, M.truth(true), Total); });
  }

  void readHeld(ArrayRef<NodeId> Inputs, Int Step, Frames &Vector) {
    for (NodeId Id : Held)
      if (is_contained(Inputs, Id))
        for (auto [F, Element] :
             zip_equal(Vector, loadVector(M, S.Nodes[Id].Type, Width,
                                          [&](unsigned) { return heldAddress(Id, Step); })))
          F.Known[Id] = Element;
  }

  Int lanesWithData(Int Count) { return select(HasLine, Count, M.i32(0)); }

  /// Every member gets the total.
  Values overTeam(Folds &Fold, const Values &Own) {
    const Values OfWarp = Fold.overWarp(Own, lanesWithData(M.i32(WarpSize)));
    Value *Totals = M.allocateShared(M.warps() * Fold.bytes());
    const Values OfTeam = M.update(Size > WarpSize, OfWarp, [&] {
      M.when(M.lane() == 0, [&] { Fold.store(OfWarp, Totals, M.warp()); });
      M.barrier();
      const Int Warps = Size / WarpSize;
      return Fold.overWarp(
          Fold.load(Totals, M.warp() - Place / WarpSize + (M.lane() & (Warps - 1))),
          lanesWithData(Warps), M.warps());
    });
    return M.shuffleFrom(OfTeam, M.i32(0));
  }

  /// Leaves the part's total in scratch memory. Once all have, each warp folds them for itself.
  Values overParts(Folds &Fold, const Values &Total, unsigned Phase, unsigned Offset) {
    Value *Totals = M.offset(M.pointerWord(format::ScratchWord), Lines * Parts * Offset);
    M.when(isPass(Phase) & HasLine & (Place == 0),
           [&] { Fold.store(Total, Totals, Line * Parts + Part); });
    const Int IsWanted = Effects.empty() && Phase + 1 == S.Phases ? Part == 0 : M.truth(true);
    if (!Held.empty())
      M.clusterBarrier(IsWanted);
    const Int Count =
        lanesWithData(select((InPasses & (Pass <= Phase)) | !IsWanted, M.i32(0), Parts));
    const unsigned InFlight = Held.empty() && Fold.isSmall() ? 8 : 1;
    const Values Own = Fold.overLoaded(M.lane(), Count, WarpSize, InFlight, [&](Int At) {
      return Fold.load(Totals, Line * Parts + At);
    });
    return M.shuffleFrom(Fold.overWarp(Own, min(Count, WarpSize)), M.i32(0));
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const unsigned Width, Batch;
  const HostInt LinesAhead;
  const NodeIds Effects, Held;
  const Int Lines, SizeBits, Size, Place, Parts, Pass, InPasses;
  Int Part, Line, HasLine;
  Int First, End; // the positions of the thread's first vector, and of the row's last end
  Int HasEdge;
  Frame OfLine, Edge;
  Value *Memory = nullptr;
};

/// The widest operand of a row's own, which is best one that is read.
std::optional<NodeId> nodeToAlign(const Stage &S) {
  const NodeIds Own = selectNodes(S, [&](const Node &N) { return isOwnVector(S, N); });
  auto Bytes = [&](NodeId Id) { return S.Operands[S.Nodes[Id].Index].ElementBytes; };
  if (Own.empty() || any_of(Own, [&](NodeId Id) { return !has_single_bit(Bytes(Id)); }))
    return std::nullopt;
  return *max_element(Own, [&](NodeId A, NodeId B) { return Bytes(A) < Bytes(B); });
}

} // namespace

void offerRows(Offers &Offered) {
  constexpr unsigned MostClusterBlocks = 16, MostParts = 512, RoomForTotals = 4096;
  const Stage &S = Offered.S;
  const Tuning &Tuned = Offered.Tuned;
  const IndexSpace &Space = Offered.Space;
  const unsigned Width = Offered.plainWidth(), Shrink = Offered.Options.SmallTiles ? 64 : 1;
  const std::optional<NodeId> Aligned = nodeToAlign(S);
  if (!onlyReducesLightly(S) || !Aligned || Width == 1 || Offered.Widest > 8)
    return;
  // Each thread takes part in folding across its team, which for large accumulators is much work.
  const unsigned Fewer = largestFoldGroup(S) > 8 ? 2 : 1;
  Variant &V = Offered.add(
      "streamed", Tuned.RowThreads / Fewer,
      Offered.itemsFor(Tuned.StreamedBytes / (sweepsAgain(S) && Fewer == 1 ? 2 : 1), Width, 32),
      Width);

  const size_t Last = S.Extents.size() - 1;
  const uint32_t Leader = S.Nodes[*Aligned].Index;
  const HostInt Lines = Space.count(), Length = Space.length(),
                Vectors = max(Length - (Width - 1), 0) / Width;
  V.Vectors = VectorPlan::ragged(S, Leader, Space.hasVectors(S.Operands[Leader], Last, Width));
  V.Applies =
      Vectors >= WarpSize && Length <= 1 << 30 && Space.stride(S.Operands[Leader], Last) == 1 &&
      Offered.Host.misalignment(Leader, S.Operands[Leader].ElementBytes) == 0 &&
      Space.staysInVector(S.Operands[Leader].Quotients, Last, Width, V.Vectors->StartsAligned);

  // The geometry follows from the shape alone, and suits holding wherever some GPU could.
  const unsigned HeldBytes = sweepsAgain(S) ? bytesOf(S, ownLoads(S)) : 0;
  const unsigned PartBytes = Tuned.HeldPartBytes / Shrink, MostBytes = Tuned.MostHeldBytes / Shrink;
  const HostInt LineBytes = Length * HeldBytes;
  const HostInt MayHold = HeldBytes > 0 && LineBytes <= MostClusterBlocks * MostBytes;
  const HostInt Wanted = select(MayHold, bitCeil(ceilDiv(LineBytes * V.Threads, PartBytes)),
                                Vectors / (2 * Offered.leastSteps()));
  const HostInt Size = bitFloor(max(min(min(Wanted, V.Threads), Vectors), WarpSize));
  const HostInt LineBlocks = ceilDiv(Lines, V.Threads / Size), Steps = max(Vectors / Size, 1);
  const HostInt ForSpeed =
      select(LineBlocks >= Tuned.EnoughTeamBlocks, 1,
             min(min(ceilDiv(Tuned.WantedTeamBlocks / (Fewer * Fewer * (sweepsAgain(S) ? 2 : 1)),
                             LineBlocks),
                     Steps / (4 * Tuned.LeastSteps)),
                 MostParts));
  const HostInt Parts = select(
      MayHold,
      select(LineBytes <= MostBytes, 1, min(ceilDiv(LineBytes, PartBytes), MostClusterBlocks)),
      max(ForSpeed, ceilDiv(Steps, 4 * MostSteps)));

  V.Blocks = LineBlocks * Parts;
  V.Applies = V.Applies && V.Blocks <= INT32_MAX && Size * Parts <= Vectors;
  V.ScratchBytes = select(Parts > 1, Lines * Parts * bytesOfPartials(S), 0);
  // A few rows that teams can take in vectors are no faster here, and some are slower.
  const HostInt HasRival = sweepsAgain(S)
                               ? Offered.favours("resident") ||
                                     (Offered.favours("vector") && !MayHold && Offered.isBrief())
                               : (Offered.favours("vector") && Lines < Tuned.LeastStreamedRows) ||
                                     (Offered.favours("long") && Steps > 4 * Tuned.LeastSteps);
  V.IsPreferred =
      Space.hasRows() && Length * Offered.Widest >= Tuned.LeastRowBytes / Shrink && !HasRival;
  const RowsGeometry Grid{Size, Parts, ceilDiv(Offered.prefetchBytes(), LineBytes), *Aligned};
  V.Emit = [=](StageCode &Code, const Variant &Shape) {
    RowsSkeleton(Code, Shape, Grid, /*Holds=*/false).emit();
  };

  if (HeldBytes > 0) {
    Variant &Holding = Offered.All.emplace_back(V);
    Holding.Name = "held";
    Holding.Items = Width;
    Holding.MoreSharedBytes =
        ceilDiv(Length / Width, Size * Parts) * (V.Threads * Width * HeldBytes);
    Holding.ClusterBlocks = Parts;
    Holding.Applies = V.Applies && MayHold && Parts <= Offered.Host.clusterBlocks() &&
                      Holding.MoreSharedBytes + RoomForTotals <= Offered.Host.sharedBytes();
    // What is loaded beside the row takes the registers of one block.
    Holding.BlocksToFit = Offered.Cost <= 256 ? Tuned.HeldBlocks - sharesVector(S) : 0;
    Holding.Emit = [=](StageCode &Code, const Variant &Shape) {
      RowsSkeleton(Code, Shape, Grid, /*Holds=*/true).emit();
    };
  }
  V.Passes = select(Parts > 1, S.Phases + 1, 1);
  if (effectsOf(S, true).empty())
    V.IdleInLastPass = LineBlocks * (Parts - 1);
}

} // namespace axlec
