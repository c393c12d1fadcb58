// The plan as people read it: for each stage, its shape and the memory it moves.
#include "Plan.h"

#include "IR/Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace axlec {

static std::vector<format::Parameter> parametersOf(const format::Image &Outline) {
  std::vector All = Outline.Parameters;
  append_range(All, Outline.Variables);
  return All;
}

static std::string shapeText(const format::Image &Outline, const Shape &Extents) {
  auto Text = [&](SizeId Id) { return sizeText(Outline.Sizes, Id, parametersOf(Outline)); };
  return "[" + join(map_range(Extents, Text), ", ") + "]";
}

static std::string bufferName(const format::Image &Outline, uint32_t Index) {
  const format::Buffer &B = Outline.Buffers[Index];
  if (B.Kind == format::BufferKind::Window)
    return bufferName(Outline, B.Index);
  if (B.Kind == format::BufferKind::Parameter)
    return Outline.parameter(B.Index).Name;
  if (B.Kind != format::BufferKind::Temporary)
    return formatv("result{0}", B.Index);
  return formatv("temp{0}", count_if(ArrayRef(Outline.Buffers).take_front(Index),
                                     [&](const auto &Other) { return Other.Kind == B.Kind; }));
}

std::string summarize(const Stage &S) {
  auto Count = [&](NodeKind Kind, StringRef Noun) {
    size_t N = 0;
    for (const Stage &Part : S.Parts.empty() ? ArrayRef(S) : ArrayRef(S.Parts))
      N += count_if(Part.Nodes, [&](const Node &Each) {
        const bool Reduces = Each.Kind == NodeKind::Bands || Each.Kind == NodeKind::Across;
        const NodeKind Own = Each.Kind == NodeKind::Sweep ? NodeKind::Scan : Each.Kind;
        return (Reduces ? NodeKind::Reduce : Own) == Kind &&
               (Kind != NodeKind::Call || Each.Varies == Scope::Element);
      });
    return formatv("{0} {1}{2}", N, Noun, N == 1 ? "" : "s").str();
  };
  if (S.Kind == StageKind::Sort)
    return formatv("computes {0} and 1 sort", Count(NodeKind::Call, "map"));
  return formatv("computes {0}, {1} and {2}", Count(NodeKind::Call, "map"),
                 Count(NodeKind::Reduce, "reduction"), Count(NodeKind::Scan, "scan"));
}

static void printBuffers(const format::Image &Outline, StringRef Verb, ArrayRef<uint32_t> Buffers,
                         StringRef Indent, raw_ostream &Out) {
  SetVector<std::string, SmallVector<std::string>, std::set<std::string>> Names;
  for (const uint32_t Index : Buffers)
    Names.insert(bufferName(Outline, Index));
  if (!Names.empty())
    Out << Indent << "  " << Verb << ' ' << join(Names, ", ") << '\n';
}

static void printExchanges(const format::Image &Outline, const format::Split &S, StringRef Indent,
                           raw_ostream &Out) {
  auto IsOwn = [&](const format::Window &W) {
    const format::Buffer &B = Outline.Buffers[Outline.Buffers[W.Buffer].Index];
    if (B.Lies == format::Spread::ByExtent)
      return format::Owner{W.Reach, B.WholeRows} == S.DividedBy;
    return W.Reach == format::RowMap{.Step = SizeTable::One} &&
           Outline.Splits[B.FirstStage].DividedBy == S.DividedBy;
  };
  SmallVector<uint32_t> Foreign;
  for (const format::Window &W : S.Windows)
    if (!W.IsWritten && !IsOwn(W))
      Foreign.push_back(W.Buffer);
  printBuffers(Outline, "may need other ranks' rows of", Foreign, Indent, Out);
  printBuffers(Outline, "then gives every rank", S.Collected, Indent, Out);
}

static void printStages(const Plan &P, format::Range Stages, StringRef Indent, raw_ostream &Out) {
  constexpr StringLiteral SkeletonNames[] = {"scalar", "map",   "reduce", "scan",
                                             "fold",   "sweep", "sort",   "maps"};
  const format::Image &Outline = P.Outline;
  for (const uint32_t Index : Stages.numbers()) {
    const Stage &S = P.Stages[Index];
    Out << Indent << "stage " << Index << ": " << SkeletonNames[size_t(S.Kind)] << " over "
        << join(map_range(S.Parts.empty() ? ArrayRef(S) : ArrayRef(S.Parts),
                          [&](const Stage &Part) { return shapeText(Outline, Part.Extents); }),
                ", ");
    if (S.Axis != AllAxes)
      Out << " along axis " << S.Axis;
    if (S.Bands)
      Out << " in bands";
    if (S.Window)
      Out << " for " << shapeText(Outline, {*S.Window}) << " of each line";
    if (S.Contraction)
      Out << " in tiles";
    if (S.Runs != SizeTable::One)
      Out << " for some extents";
    printPlace(S.Where, Out);
    Out << '\n' << Indent << "  " << summarize(S) << '\n';
    for (bool Written : {false, true}) {
      SmallVector<uint32_t> Buffers;
      for (const Operand &O : S.Operands)
        if (O.IsWritten == Written && O.isInMemory())
          Buffers.push_back(O.Buffer);
      printBuffers(Outline, Written ? "writes" : "reads", Buffers, Indent, Out);
    }
    if (!Outline.Splits.empty())
      printExchanges(Outline, Outline.Splits[Index], Indent, Out);
  }
}

void print(const Plan &P, raw_ostream &Out) {
  const format::Image &Outline = P.Outline;
  Out << "kernel " << Outline.Name << '\n';
  std::set<uint32_t> Listed;
  for (auto [Index, B] : enumerate(Outline.Buffers))
    if (const bool IsTemporary = B.Kind == format::BufferKind::Temporary;
        IsTemporary || (B.Kind == format::BufferKind::Parameter &&
                        B.Index >= Outline.Parameters.size() && Listed.insert(B.Index).second))
      Out << (IsTemporary ? "temporary " : "variable ") << bufferName(Outline, Index) << ": "
          << shapeText(Outline, B.Extents) << " of " << B.ElementBytes << " bytes\n";

  if (Outline.Blocks.empty())
    printStages(P, {0, uint32_t(P.Stages.size())}, "", Out);
  printSteps(Outline.Steps, parametersOf(Outline), "", Out, [&](unsigned Block, StringRef Indent) {
    printStages(P, Outline.Blocks[Block].Stages, Indent, Out);
  });
}

} // namespace axlec
