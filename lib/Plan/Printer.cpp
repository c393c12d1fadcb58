// The plan as people read it: for each stage, its shape and the memory it moves.
#include "Plan.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace axlec {

/// The size's value if the one extent that it depends on is `Length`, and that extent.
static std::optional<std::pair<int64_t, SizeId>> probe(const format::Image &Outline, SizeId Id,
                                                       int64_t Length) {
  std::vector<bool> IsNeeded(Id + 1);
  IsNeeded[Id] = true;
  for (SizeId Each = Id + 1; Each-- > 0;)
    if (const format::Size &S = Outline.Sizes[Each]; IsNeeded[Each] && !S.isLeaf())
      IsNeeded[S.A] = IsNeeded[S.B] = IsNeeded[S.C] = true;

  std::vector<int64_t> Known(Id + 1);
  std::optional<SizeId> Extent;
  for (SizeId Each = 0; Each <= Id; ++Each) {
    const format::Size &S = Outline.Sizes[Each];
    if (!IsNeeded[Each])
      continue;
    if (!S.isLeaf())
      Known[Each] = format::applySizeOp(S.Op, Known[S.A], Known[S.B], Known[S.C]);
    else if (S.Op == SizeOp::Constant)
      Known[Each] = S.A;
    else if (S.Op == SizeOp::Extent && !std::exchange(Extent, Each))
      Known[Each] = Length;
    else
      return std::nullopt;
  }
  return Extent ? std::optional(std::pair(Known[Id], *Extent)) : std::nullopt;
}

static std::string sizeText(const format::Image &Outline, SizeId Id, unsigned Depth = 3) {
  const format::Size &S = Outline.Sizes[Id];
  auto Operand = [&](int64_t Other) { return sizeText(Outline, Other, Depth - 1); };
  if (S.Op == SizeOp::Constant)
    return std::to_string(S.A);
  if (S.Op == SizeOp::Argument)
    return Outline.Parameters[S.A].Name;
  if (S.Op == SizeOp::Extent)
    return formatv("{0}.extent({1})", Outline.Parameters[S.A].Name, S.B);
  if (Depth == 0 || S.Op == SizeOp::Stride)
    return "...";
  switch (S.Op) {
  case SizeOp::Add:
    return formatv("({0} + {1})", Operand(S.A), Operand(S.B));
  case SizeOp::Sub:
    return formatv("({0} - {1})", Operand(S.A), Operand(S.B));
  case SizeOp::Mul:
    return formatv("({0} * {1})", Operand(S.A), Operand(S.B));
  case SizeOp::SMin:
    return formatv("min({0}, {1})", Operand(S.A), Operand(S.B));
  case SizeOp::SMax:
    return formatv("max({0}, {1})", Operand(S.A), Operand(S.B));
  case SizeOp::Shl: // half of a sign extension
  case SizeOp::AShr:
    if (Outline.Sizes[S.B].Op == SizeOp::Constant && Outline.Sizes[S.B].A == 32)
      return sizeText(Outline, S.A, Depth);
    [[fallthrough]];
  default:
    return "...";
  }
}

/// A slice's length is shown as it is for long arrays, without the clamping of its bounds.
static std::string extentText(const format::Image &Outline, SizeId Id) {
  constexpr int64_t Long = int64_t{1} << 30, Longer = 5 * Long + 7;
  const auto First = probe(Outline, Id, Long), Second = probe(Outline, Id, Longer);
  if (!First || Long - First->first != Longer - Second->first || First->first == Long)
    return sizeText(Outline, Id);
  const int64_t Added = First->first - Long;
  return formatv("{0} {1} {2}", sizeText(Outline, First->second), Added < 0 ? '-' : '+',
                 std::abs(Added));
}

static std::string shapeText(const format::Image &Outline, const Shape &Extents) {
  return "[" + join(map_range(Extents, [&](SizeId Id) { return extentText(Outline, Id); }), ", ") +
         "]";
}

static std::string bufferName(const format::Image &Outline, uint32_t Index) {
  const format::Buffer &B = Outline.Buffers[Index];
  if (B.Kind == format::BufferKind::Parameter)
    return Outline.Parameters[B.Index].Name;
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
  return formatv("computes {0}, {1} and {2}", Count(NodeKind::Call, "map"),
                 Count(NodeKind::Reduce, "reduction"), Count(NodeKind::Scan, "scan"));
}

void print(const Plan &P, raw_ostream &Out) {
  constexpr StringLiteral SkeletonNames[] = {"scalar", "map",   "reduce", "scan",
                                             "fold",   "sweep", "maps"};
  const format::Image &Outline = P.Outline;
  Out << "kernel " << Outline.Name << '\n';
  for (auto [Index, B] : enumerate(Outline.Buffers))
    if (B.Kind == format::BufferKind::Temporary)
      Out << "temporary " << bufferName(Outline, Index) << ": " << shapeText(Outline, B.Extents)
          << " of " << B.ElementBytes << " bytes\n";

  for (auto [Index, S] : enumerate(P.Stages)) {
    Out << "stage " << Index << ": " << SkeletonNames[size_t(S.Kind)] << " over "
        << join(map_range(S.Parts.empty() ? ArrayRef(S) : ArrayRef(S.Parts),
                          [&](const Stage &Part) { return shapeText(Outline, Part.Extents); }),
                ", ");
    if (S.Axis != AllAxes)
      Out << " along axis " << S.Axis;
    if (S.Bands)
      Out << " in bands";
    if (S.Contraction)
      Out << " in tiles";
    if (S.Runs != SizeTable::One)
      Out << " for some extents";
    if (S.Where.Line)
      printEscapedString(
          formatv(" at {0}:{1}", sys::path::filename(S.Where.File), S.Where.Line).str(), Out);
    Out << "\n  " << summarize(S) << '\n';
    for (bool Written : {false, true}) {
      SetVector<uint32_t> Buffers;
      for (const Operand &O : S.Operands)
        if (O.IsWritten == Written && O.isInMemory())
          Buffers.insert(O.Buffer);
      if (!Buffers.empty())
        Out << (Written ? "  writes " : "  reads ")
            << join(map_range(Buffers, [&](uint32_t B) { return bufferName(Outline, B); }), ", ")
            << '\n';
    }
  }
}

} // namespace axlec
