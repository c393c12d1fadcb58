// While a team folds one slab of each side from shared memory, the next is on its way to registers.
// The maps of a side run once for each of its elements, between there and shared memory.
#include "SlabStream.h"

#include "CodeGen/Packing.h"
#include "CodeGen/Scalars/LineTable.h"

using namespace llvm;

namespace axlec {

using Part = Contraction::Part;

void TileWork::leave(Int Row, Int Column, const Values &Sets) const {
  Machine &M = Code.M;
  Value *Address = M.offset(Memory, (Row * Shape.pitch() + Column) * Fold.bytes());
  storeVector(M, toWords(M, Sets), [&](unsigned At) { return M.offset(Address, At); });
}

/// A slab has a row for each step along the folded axis.
static unsigned slabPitch(const TileShape &Shape, Part Side) { return Shape.Sides[Side] + 4; }

static unsigned slabBytesOf(const Stage &S, const TileShape &Shape, Part Side, NodeId Id) {
  return alignTo(Shape.Depth * slabPitch(Shape, Side) * bytesOf(S, Id), 16);
}

unsigned slabBytes(const Stage &S, const Contraction &Form, const TileShape &Shape) {
  unsigned Bytes = 0;
  for (const Part Side : {Part::Rows, Part::Columns})
    for (NodeId Id : Form.Handed[Side])
      Bytes += slabBytesOf(S, Shape, Side, Id);
  return Bytes;
}

HostInt runsAlongFold(const Stage &S, const IndexSpace &Space, const Contraction &Form, Part Side) {
  if (Form.Streamed[Side].empty())
    return Space.size(SizeTable::Zero);
  const Operand &O = S.Operands[S.Nodes[Form.Streamed[Side].front()].Index];
  const HostInt Across = abs(Space.stride(O, Form.fastestAxis(Side)));
  return Across == 0 || abs(Space.stride(O, S.Extents.size() - 1)) < Across;
}

namespace {

/// The way of one side's elements to shared memory.
class SideSlabs {
public:
  SideSlabs(const TileWork &Work, Part Side, unsigned Width, unsigned &Offset)
      : Work(Work), Code(Work.Code), M(Code.M), Side(Side), Width(Width),
        Length(Work.Shape.Sides[Side]), Depth(Work.Shape.Depth), Handed(Work.Form.Handed[Side]),
        Streamed(Work.Form.Streamed[Side]),
        Along(M.fromHost(runsAlongFold(Code.S, Code.Space, Work.Form, Side)) != 0) {
    for (NodeId Id : Handed)
      Offsets.push_back(std::exchange(Offset, Offset + slabBytesOf(Code.S, Work.Shape, Side, Id)));
    for (NodeId Id : Streamed)
      Streams.emplace_back(Work, Id);
    // With more threads than runs, some repeat the work of others but store nothing.
    const unsigned Count = Length * Depth / Width, Threads = Work.Shape.Threads;
    for (unsigned First = 0; First < Count; First += Threads) {
      const Int Index = (Work.Thread + First) % Count;
      Runs.push_back({select(Along, Index / (Depth / Width), Index % (Length / Width) * Width),
                      select(Along, Index % (Depth / Width) * Width, Index / (Length / Width))});
      // What does not change along the folded axis would keep each slab waiting for its loads.
      for (unsigned Lane : seq(Width)) {
        Frame &F = Runs.back().Fixed.emplace_back(frameOf(Runs.back(), M.i64(0), Lane));
        for (NodeId Id : inputsOf(Code.S, Handed))
          if (Code.S.Nodes[Id].Varies == Scope::Line)
            Code.evaluate(Id, F);
      }
      for (SlabStream &Stream : Streams)
        Stream.add(frameOf(Runs.back(), M.i64(0), 0));
    }
    Stores = Count < Threads ? Work.Thread < Count : M.truth(true);
  }

  /// The slab must lie within the axis, or start at 0.
  Values fetch(Int Start) {
    Values Units;
    for (const SlabStream &Stream : Streams) {
      const Node &N = Code.S.Nodes[Stream.Id];
      const AtLine Line(M, N.Where);
      for (Value *Address : Stream.addressesFrom(Start))
        append_range(
            Units, loadUnits(M, N.Type, Width, [&](unsigned At) { return M.offset(Address, At); }));
    }
    return Units;
  }

  void park(ArrayRef<Value *> &Units, Int Start, Value *Slabs) {
    std::vector<Frames> OfRuns;
    for (const Run &Own : Runs) {
      Frames &Elements = OfRuns.emplace_back();
      for (unsigned Lane : seq(Width))
        Elements.emplace_back(frameOf(Own, Start, Lane)).Shared = &Own.Fixed[Lane];
    }
    for (NodeId Id : Streamed)
      for (Frames &Elements : OfRuns) {
        const Values Raw =
            take(Units, Width * bytesOf(Code.S, Id) / byteSize(M, Units[0]->getType()));
        for (auto [F, Each] : zip_equal(Elements, fromUnits(M, Raw, Code.S.Nodes[Id].Type, Width)))
          F.Known[Id] = Each;
      }
    std::vector<std::vector<Values>> Computed; // for each run and node
    for (Frames &Elements : OfRuns) {
      std::vector<Values> &OfRun = Computed.emplace_back();
      for (NodeId Id : Handed)
        OfRun.emplace_back(map_range(Elements, [&](Frame &F) { return Code.evaluate(Id, F); }));
    }
    auto Store = [&](bool InVectors) {
      for (auto [Own, OfRun] : zip_equal(Runs, Computed))
        for (auto [Node, Elements] : enumerate(OfRun)) {
          auto At = [&](unsigned Lane, unsigned Byte) {
            return M.offset(addressOf(Slabs, Node, Own.Step, Own.Place),
                            Lane * slabPitch(Work.Shape, Side) * bytesOf(Code.S, Handed[Node]) +
                                Byte);
          };
          if (InVectors)
            storeVector(M, Elements, [&](unsigned Byte) { return At(0, Byte); });
          for (auto [Lane, Each] : enumerate(InVectors ? Values{} : Elements))
            M.CreateStore(Each, At(Lane, 0));
        }
      return Values{};
    };
    M.when(*Stores, [&] {
      M.choose(
          Width > 1 ? Along : M.truth(true), [&] { return Store(false); },
          [&] { return Store(true); });
    });
  }

  /// Gives some neighbouring frames their values at a step of the slab.
  void read(Value *Slabs, Int Step, Int Place, MutableArrayRef<Frame> Into) {
    for (auto [Node, Id] : enumerate(Handed)) {
      Value *Address = addressOf(Slabs, Node, Step, Place);
      for (auto [F, Each] :
           zip_equal(Into, loadVector(M, Code.S.Nodes[Id].Type, Into.size(),
                                      [&](unsigned At) { return M.offset(Address, At); })))
        F.Known[Id] = Each;
    }
  }

private:
  struct Run {
    Int Place, Step; // in the slab
    Frames Fixed{};
  };

  /// Past the ends a run repeats the last one, so that functions only ever see real elements.
  Frame frameOf(const Run &Own, Int Start, unsigned Lane) {
    const Int Across = select(Along, M.i64(1), M.i64(Width));
    const Int Step = min(Own.Step, Code.length() - select(Along, M.i64(Width), M.i64(1)));
    Frame F =
        Work.frameAt(Side, Own.Place, Start + Step + select(Along, M.i64(Lane), M.i64(0)), Across);
    Int &Fastest = F.Position[Work.Form.fastestAxis(Side)];
    Fastest = Fastest + select(Along, M.i64(0), M.i64(Lane));
    return F;
  }

  Value *addressOf(Value *Slabs, size_t Node, Int Step, Int Place) {
    return M.offset(Slabs,
                    (Step * slabPitch(Work.Shape, Side) + Place) * bytesOf(Code.S, Handed[Node]) +
                        Offsets[Node]);
  }

  const TileWork &Work;
  StageCode &Code;
  Machine &M;
  const Part Side;
  const unsigned Width, Length, Depth;
  const NodeIds &Handed, &Streamed;
  const Int Along;
  std::optional<Int> Stores;
  std::vector<Run> Runs;
  SmallVector<unsigned> Offsets;
  std::vector<SlabStream> Streams;
};

/// Most tiles have 16 threads down. A side of 16 takes fewer, so that each still has a run.
unsigned threadsAcross(const TileShape &Shape) {
  return Shape.Sides[1] == 16 ? 4 : Shape.Threads / (Shape.Sides[0] == 16 ? 4 : 16);
}

class RegisterTiles {
public:
  RegisterTiles(const TileWork &Work, unsigned Width)
      : Work(Work), M(Work.Code.M), Depth(Work.Shape.Depth), Across(threadsAcross(Work.Shape)),
        Threads{Work.Shape.Threads / Across, Across},
        Own{Work.Thread / Across, Work.Thread % Across},
        Sides{{Work, Part::Rows, Width, SlabBytes}, {Work, Part::Columns, Width, SlabBytes}} {}

  void emit() {
    // The last slab reaches back to be whole, and skips what the one before it had.
    const Int Count = ceilDiv(Work.End - Work.Begin, Depth).narrow();
    const Int Overlap = select(Work.End < Depth, M.i32(0), (Work.End * -1).narrow() % Depth);
    const Int Skipped = select(Count == 1, Overlap, M.i32(0)), Start = Work.Begin - Skipped;
    park(fetch(Start), Start, Work.Memory);
    Work.synchronise();
    // No operator has an identity, so the first step stands apart.
    const Values Initial = joined(step(Work.Memory, Skipped, {}), {Start, Skipped + 1, M.i32(0)});
    const Values Sums =
        M.loop(M.i32(0) - Count, M.i32(0), M.i32(1), Initial, [&](Int Round, Values State) {
          const Int Offset = M.wrap(State.pop_back_val()), Other = Offset ^ SlabBytes;
          const Int First = M.wrap(State.pop_back_val()),
                    Skips = select(Round == -2, Overlap, M.i32(0));
          const Int Next = M.wrap(State.pop_back_val()) + (M.i32(Depth) - Skips),
                    GoesOn = Round < -1;
          Values Units;
          Units = M.choose(
              GoesOn, [&] { return Units = fetch(Next); },
              [&] {
                return Values(
                    map_range(Units, [](Value *Each) { return UndefValue::get(Each->getType()); }));
              });
          State = foldSlab(M.offset(Work.Memory, Offset), First, State);
          M.when(GoesOn, [&] { park(Units, Next, M.offset(Work.Memory, Other)); });
          Work.synchronise();
          return joined(State, {Next, Skips, Other});
        });

    const unsigned Run = runOf(Part::Columns), Folded = Work.Fold.Nodes.size();
    ArrayRef<Value *> Rest = Sums;
    for (unsigned Row : seq(countOf(Part::Rows)))
      for (unsigned Column = 0; Column < countOf(Part::Columns); Column += Run)
        Work.leave(placeOf(Part::Rows, Row), placeOf(Part::Columns, Column),
                   take(Rest, Run * Folded));
  }

private:
  unsigned countOf(Part Side) const { return Work.Shape.Sides[Side] / Threads[Side]; }
  unsigned runOf(Part Side) const { return std::min(countOf(Side), 4u); }

  /// A thread's runs lie far apart, so that those of its neighbours are neighbours.
  Int placeOf(Part Side, unsigned Index) const {
    const unsigned Run = runOf(Side);
    return Own[Side] * Run + (Index / Run * Run * Threads[Side] + Index % Run);
  }

  Values fetch(Int Start) {
    const Values Left = Sides[0].fetch(Start);
    return joined(Left, Sides[1].fetch(Start));
  }

  void park(ArrayRef<Value *> Units, Int Start, Value *Slabs) {
    for (SideSlabs &Side : Sides)
      Side.park(Units, Start, Slabs);
  }

  Values foldSlab(Value *Slabs, Int First, const Values &Sums) {
    const Int End = M.fromHost(min(Work.Code.Space.length(), Depth)).narrow();
    auto Step = [&](Int At, const Values &Before) { return step(Slabs, At, Before); };
    return M.choose((First <= 1) & (End == Depth),
                    [&] {
                      Values All = M.update(First == 0, Sums, [&] { return Step(M.i32(0), Sums); });
                      for (unsigned At : seq(1u, Depth))
                        All = Step(M.i32(At), All);
                      return All;
                    },
                    [&] { return M.loop(First, End, M.i32(1), Sums, Step); });
  }

  /// Each result's term there, on top of its total if there are any yet.
  Values step(Value *Slabs, Int At, const Values &Sums) {
    Frames Read[2];
    for (const Part Side : {Part::Rows, Part::Columns}) {
      Read[Side].resize(countOf(Side), Frame{&Work.Batch});
      for (unsigned First = 0; First < countOf(Side); First += runOf(Side))
        Sides[Side].read(Slabs, At, placeOf(Side, First),
                         MutableArrayRef(Read[Side]).slice(First, runOf(Side)));
    }
    Values All;
    for (const Frame &Row : Read[0])
      for (Frame F : Read[1]) {
        F.Shared = &Row;
        append_range(All, Sums.empty()
                              ? Work.Fold.overFrames(F)
                              : Work.Fold.accumulate(
                                    Work.Fold.setOf(Sums, All.size() / Work.Fold.Nodes.size()), F));
      }
    return All;
  }

  const TileWork &Work;
  Machine &M;
  const unsigned Depth, Across, Threads[2];
  const Int Own[2];
  unsigned SlabBytes = 0; // of both sides
  SideSlabs Sides[2];
};

} // namespace

void foldInRegisters(const TileWork &Work, unsigned Width) { RegisterTiles(Work, Width).emit(); }

} // namespace axlec
