#include "Steps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace axlec {
namespace {

class SizePrinter {
public:
  SizePrinter(const format::SizeProgram &Sizes, ArrayRef<format::Parameter> Parameters)
      : Sizes(Sizes), Parameters(Parameters) {}

  std::string text(SizeId Id, unsigned Depth) const {
    const format::Size &S = Sizes[Id];
    auto Operand = [&](int64_t Other) { return text(Other, Depth - 1); };
    if (S.Op == SizeOp::Constant)
      return std::to_string(S.A);
    if (S.Op == SizeOp::Argument)
      return Parameters[S.A].Name;
    if (S.Op == SizeOp::OfPiece || S.Op == SizeOp::OfShard)
      return S.B == int64_t(format::PieceFact::Total) ? "pieces" : "own rows";
    if (S.Op == SizeOp::Extent)
      return formatv("{0}.extent({1})", Parameters[S.A].Name, S.B);
    if (const std::optional<std::string> Sum = asSum(Id))
      return Depth == MostDepth || !StringRef(*Sum).contains(' ') ? *Sum : "(" + *Sum + ")";
    if (Depth == 0 || S.Op == SizeOp::Stride)
      return "...";
    if (S.Op == SizeOp::Equal && S.B == SizeTable::Zero)
      return "!" + text(S.A, Depth);
    if (S.Op == SizeOp::And && S.B == SizeTable::One && Sizes[S.A].Op == SizeOp::Argument)
      return text(S.A, Depth); // a bool
    if (S.Op == SizeOp::Select && S.C == SizeTable::Zero)
      return formatv("({0} && {1})", Operand(S.A), Operand(S.B));
    if (S.Op == SizeOp::Xor && S.B == SizeTable::One)
      return "!" + text(S.A, Depth);
    const std::pair<SizeOp, const char *> Forms[] = {
        {SizeOp::Add, "({0} + {1})"},    {SizeOp::Sub, "({0} - {1})"},
        {SizeOp::Mul, "({0} * {1})"},    {SizeOp::SDiv, "({0} / {1})"},
        {SizeOp::SRem, "({0} % {1})"},   {SizeOp::SMin, "min({0}, {1})"},
        {SizeOp::SMax, "max({0}, {1})"}, {SizeOp::Equal, "({0} == {1})"},
        {SizeOp::SLess, "({0} < {1})"},  {SizeOp::ULess, "({0} < {1})"},
        {SizeOp::And, "({0} & {1})"},    {SizeOp::Or, "({0} | {1})"}};
    for (const auto &[Op, Form] : Forms)
      if (Op == S.Op)
        return formatv(Form, Operand(S.A), Operand(S.B));
    return "...";
  }

  static constexpr unsigned MostDepth = 3;

private:
  /// As a sum of extents and integers, if it is one while those are in their usual order: extents
  /// are far larger than arguments, and those than counters.
  std::optional<std::string> asSum(SizeId Id) const {
    std::vector<bool> IsNeeded(Id + 1);
    IsNeeded[Id] = true;
    SmallVector<SizeId> Leaves;
    for (SizeId Each = Id + 1; Each-- > 0;)
      if (const format::Size &S = Sizes[Each]; IsNeeded[Each] && !S.isLeaf())
        IsNeeded[S.A] = IsNeeded[S.B] = IsNeeded[S.C] = true;
      else if (IsNeeded[Each] && S.Op != SizeOp::Constant)
        Leaves.insert(Leaves.begin(), Each);

    std::vector<int64_t> Values(Id + 1);
    auto ValueWith = [&](function_ref<int64_t(SizeId)> Change) {
      format::evaluate(
          {Sizes.data(), Id + 1}, Values.data(), [&](SizeId Leaf, const format::Size &S) {
            return (S.Op == SizeOp::Extent ? 1 << 28 : (1 << 24) / (S.A + 2)) + Change(Leaf);
          });
      return Values[Id];
    };
    std::string Added, Taken;
    const int64_t Usual = ValueWith([](SizeId) { return 0; });
    int64_t Rest = Usual, Slopes = 0;
    for (SizeId Leaf : Leaves) {
      const int64_t Slope = ValueWith([&](SizeId Each) { return Each == Leaf; }) - Usual;
      if (Slope < -1 || Slope > 1 || Sizes[Leaf].Op == SizeOp::Stride)
        return std::nullopt;
      Rest -= Slope * (Values[Leaf] - 1);
      Slopes += Slope;
      if (Slope != 0)
        (Slope > 0 ? Added : Taken) += (Slope > 0 ? " + " : " - ") + text(Leaf, 0);
    }
    constexpr int64_t Far = 99991;
    if (Added.empty() || Rest < -Far || Rest > Far ||
        ValueWith([](SizeId) { return Far; }) != Usual + Slopes * Far)
      return std::nullopt;
    return Added.substr(3) + Taken +
           (Rest == 0 ? "" : formatv(" {0} {1}", Rest < 0 ? '-' : '+', std::abs(Rest)).str());
  }

  const format::SizeProgram &Sizes;
  const ArrayRef<format::Parameter> Parameters;
};

} // namespace

std::string sizeText(const format::SizeProgram &Sizes, SizeId Id,
                     ArrayRef<format::Parameter> Parameters) {
  return SizePrinter(Sizes, Parameters).text(Id, SizePrinter::MostDepth);
}

void printPlace(const format::SourceLine &Where, raw_ostream &Out) {
  if (Where.Line)
    printEscapedString(formatv(" at {0}:{1}", sys::path::filename(Where.File), Where.Line).str(),
                       Out);
}

void printSteps(ArrayRef<format::Step> Steps, ArrayRef<format::Parameter> Parameters,
                const std::string &Indent, raw_ostream &Out,
                function_ref<void(unsigned, StringRef)> PrintBlock) {
  using format::StepKind;
  for (const format::Step &S : Steps) {
    if (S.Kind == StepKind::Run) {
      PrintBlock(S.Subject, Indent);
      continue;
    }
    auto Name = [&](uint32_t Index) { return Parameters[Index].Name; };
    Out << Indent;
    if (S.Kind == StepKind::Swap)
      Out << Name(S.Subject) << " and " << Name(S.Other) << " change buffers";
    else if (S.Kind == StepKind::Copy)
      Out << "copy " << Name(S.Subject) << " to " << Name(S.Other);
    else if (S.Kind == StepKind::Fetch)
      Out << "wait for " << Name(S.Other) << " = " << Name(S.Subject);
    else if (S.IsOnDevice)
      Out << (S.Kind == StepKind::If ? "if " : "loop while ") << Name(S.Subject)
          << " on the device";
    else
      Out << (S.Kind == StepKind::If ? "if " : "loop while ")
          << sizeText(S.Sizes, S.Condition, Parameters) << " on the host";
    for (const auto &[Size, Counter] : S.Starts)
      Out << ", " << Name(Counter) << " from " << sizeText(S.Sizes, Size, Parameters);
    printPlace(S.Where, Out);
    Out << '\n';
    printSteps(S.Body, Parameters, Indent + "  ", Out, PrintBlock);
  }
}

} // namespace axlec
