// Sorts. The generated code computes a line's elements, has the runtime put them in order, and goes
// on from there. An element with a key becomes one unsigned number, with its place in the low
// words, which makes any sort stable.
//
// A block takes short lines whole. A long one has a pass for each of the three steps.
#include "Skeletons.h"

#include "CodeGen/Cpu/X86/Routines.h"

using namespace llvm;

namespace axlec::cpu {
namespace {

enum Step : uint8_t { Compute, Order, Use, Steps };

struct SortPlan {
  NodeId Id;
  int64_t ElementBytes;
  HostInt PlaceWords, Words; // in a number
  HostInt IsLong, LinesInBlock, Segment;
  HostInt SecondArray; // where the elements lie by place, or a comparison sort's spare memory
};

class SortSkeleton {
public:
  SortSkeleton(BlockCode &Code, const SortPlan &Plan)
      : Code(Code), M(Code.M), S(Code.S), Plan(Plan), Sort(S.Nodes[Plan.Id]),
        Element(S.Nodes[Sort.Operands[0]].Type), Width(widthFor(Code, false)),
        Along{S.Extents.size() - 1, unsigned(S.Axis), 1u << S.Axis, Width},
        IsLong(M.fromHost(Plan.IsLong) != 0),
        Sorted(M.CreateSelect(IsLong, Code.scratch(), Code.ownMemory())),
        Second(M.offset(Sorted, M.fromHost(Plan.SecondArray))),
        Stride(compares() ? M.i64(Plan.ElementBytes) : M.fromHost(Plan.Words * 4)) {}

  void emit() {
    const Int First =
        select(IsLong, Code.pass() / Steps, Code.block() * M.fromHost(Plan.LinesInBlock));
    const Int Last = First + M.fromHost(Plan.LinesInBlock);
    const Int Begin = select(IsLong, Code.block() * M.fromHost(Plan.Segment), M.i64(0));
    const Int End = Begin + M.fromHost(Plan.Segment);
    const Int Wanted = S.Window ? M.fromHost(Code.Space.size(*S.Window)) : Code.length();
    auto When = [&](Step Which, Int HasWork, function_ref<void()> Work) {
      M.when(((!IsLong) | (Code.pass() % Steps == Which)) & HasWork, Work);
    };
    M.forEach(First, min(Last, Code.count()), M.i64(1), [&](Int Index) {
      Lanes Line(Code, Code.unravel(Index, S.Extents.size() - 1));
      Line.Position.push_back(Begin);
      const Int Front = M.wrap(Line.evaluate(Sort.Operands[1]));
      When(Compute, M.truth(true), [&] {
        Line.walk(Along, Begin, min(End, Code.length()), Plan.Id, {},
                  [&](Lanes &At, const Values &) {
                    leave(At);
                    return Values{};
                  });
      });
      When(Order, Begin == 0, [&] { order(Front, Front + Wanted); });
      When(Use, Begin < Wanted, [&] {
        const NodeIds Effects = effectsOf(S, true);
        Line.walk(Along, Begin, min(End, Wanted), Effects, {}, [&](Lanes &At, const Values &) {
          At.bind(Plan.Id, {resultAt(At, Front + At.Position.back())});
          At.commit(Effects);
          return Values{};
        });
      });
    });
  }

private:
  bool compares() const { return Sort.Orders == ordering::comparisons; }

  Value *call(Lanes &At, Values Arguments) {
    for (NodeId Capture : drop_begin(Sort.Operands, 2))
      Arguments.push_back(At.evaluate(Capture));
    return At.call(Sort, Arguments, At.Mask);
  }

  /// The type in which a key or an element lies in a number.
  Type *padded(Type *Key) {
    return Key->isIntegerTy(8) || Key->isIntegerTy(16) ? M.getInt32Ty() : Key;
  }

  void leave(Lanes &At) {
    const Int Place = At.Position.back();
    Value *Own = At.subjects(Plan.Id).front(), *Number = M.offset(Sorted, Place * Stride);
    if (compares())
      return At.access(Element).store(Own, Number, Stride, At.Mask);
    if (Sort.Orders == ordering::keys)
      At.access(Element).store(Own, M.offset(Second, Place * Plan.ElementBytes),
                               M.i64(Plan.ElementBytes), At.Mask);
    const Int PlaceWords = M.fromHost(Plan.PlaceWords);
    Value *Places =
        M.CreateAdd(laneNumbers(M.getInt64Ty(), Width), widen(M, Place, M.getInt64Ty(), Width));
    for (unsigned Word : seq(Sort.Orders == ordering::bits ? 0 : 2))
      M.when(PlaceWords > Word, [&] {
        At.access(M.getInt32Ty())
            .store(M.CreateTrunc(M.CreateLShr(Places, 32 * Word), wideType(M.getInt32Ty(), Width)),
                   M.offset(Number, 4 * Word), Stride, At.Mask);
      });
    Type *Key = padded(Sort.Function->getReturnType());
    Value *Keys = M.CreateZExt(call(At, {Own}), wideType(Key, Width));
    At.access(Key).store(Keys, M.offset(Number, PlaceWords * 4), Stride, At.Mask);
  }

  Value *resultAt(Lanes &At, Int Place) {
    Value *Number = M.offset(Sorted, Place * Stride);
    if (compares())
      return At.access(Element).load(Number, Stride, At.Mask);
    if (Sort.Orders == ordering::bits)
      return M.CreateTrunc(At.access(padded(Element)).load(Number, Stride, At.Mask),
                           wideType(Element, Width));
    auto Word = [&](unsigned Index) {
      return M.CreateZExt(
          At.access(M.getInt32Ty()).load(M.offset(Number, 4 * Index), Stride, At.Mask),
          wideType(M.getInt64Ty(), Width));
    };
    Value *Low = Word(0);
    Value *Origins = M.update(M.fromHost(Plan.PlaceWords) > 1, {Low},
                              [&] { return Values{M.CreateOr(Low, M.CreateShl(Word(1), 32))}; })[0];
    if (Sort.Orders == ordering::positions)
      return Origins;
    return At.access(Element).gather(
        Second, M.CreateMul(Origins, ConstantInt::get(Origins->getType(), Plan.ElementBytes)),
        At.Mask);
  }

  Function *comparator() {
    Function *F =
        Code.Module.declare("", M.getInt32Ty(), {M.getPtrTy(), M.getPtrTy()}, M.Parameters.Values);
    KernelWriter Own(*F, M.Parameters, 0);
    auto Import = [&](Function *Foreign) { return Code.Module.scalar(Foreign); };
    BlockCode Inner(Code.Module, Own, S, Code.Space, Import);
    Lanes Any(Inner, {});
    const Values Both(map_range(drop_begin(F->args()), [&](Argument &Address) {
      return Own.CreateAlignedLoad(Element, &Address, Align(1));
    }));
    Own.CreateRet(Own.CreateZExt(Own.CreateIsNotNull(call(Any, Both)), Own.getInt32Ty()));
    return F;
  }

  void order(Int First, Int End) {
    if (compares())
      callExternal(M, format::service::SortBy, M.getVoidTy(),
                   {Sorted, Second, Code.length(), Stride, comparator(), M.parameterAddress(0)});
    else
      callExternal(M, format::service::Sort, M.getVoidTy(),
                   {Sorted, Code.length(), M.fromHost(Plan.Words), First, End});
  }

  BlockCode &Code;
  KernelWriter &M;
  const Stage &S;
  const SortPlan &Plan;
  const Node &Sort;
  Type *const Element;
  const unsigned Width;
  const Course Along;
  const Int IsLong;
  Value *const Sorted, *const Second;
  const Int Stride; // bytes from one sorted thing to the next
};

} // namespace

void offerSort(Offers &Offered) {
  const Stage &S = Offered.S;
  Variant &V = Offered.add("sort", IndexSpace(S, Offered.Host));
  const NodeId Id = nodesOf(S, NodeKind::Sort).front();
  const Node &Sort = S.Nodes[Id];
  const HostInt Lines = V.Space.count(), Length = V.Space.length();
  const int64_t Bytes = Offered.bytesOf(Sort.Operands[0]);
  const int64_t KeyWords =
      divideCeil(Offered.Layout.getTypeAllocSize(Sort.Function->getReturnType()), 4);
  const HostInt PlaceWords = Sort.Orders == ordering::bits
                                 ? Length.like(0)
                                 : (Length > Offered.sized(int64_t{1} << 32, 1000)) + 1;
  const bool Compares = Sort.Orders == ordering::comparisons;
  const HostInt IsLong = Length > Offered.sized(1 << 16, 500);
  // Ordering an element costs more than most maps.
  const int64_t Block = Offered.BlockElements / 4;
  const SortPlan Plan{
      Id,
      Bytes,
      PlaceWords,
      PlaceWords + KeyWords,
      IsLong,
      select(IsLong, 1, max(Block / max(Length, 1), 1)),
      select(IsLong, Offered.BlockElements, Length),
      roundUp(Length * (Compares ? Length.like(Bytes) : (PlaceWords + KeyWords) * 4), MostLanes)};

  const HostInt Memory =
      Plan.SecondArray + Length * (Compares || Sort.Orders == ordering::keys ? Bytes : 0);
  const HostInt Wanted = S.Window ? V.Space.size(*S.Window) : Length;
  V.Blocks =
      select(Lines > 0 && Wanted > 0,
             select(IsLong, ceilDiv(Length, Plan.Segment), ceilDiv(Lines, Plan.LinesInBlock)), 0);
  V.Passes = select(IsLong, Lines * Steps, 1);
  V.ScratchBytes = select(IsLong, Memory, 0);
  V.ThreadBytes = select(IsLong, 0, Memory);
  V.Emit = [Plan](BlockCode &Code) { SortSkeleton(Code, Plan).emit(); };
}

} // namespace axlec::cpu
