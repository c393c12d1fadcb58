#include "IR.h"
#include "Spelling.h"
#include "Steps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constant.h"
#include "llvm/IR/ModuleSlotTracker.h"

using namespace llvm;

namespace axlec {
namespace {

class KernelPrinter {
public:
  KernelPrinter(const Kernel &K, ModuleSlotTracker &Slots, raw_ostream &Out)
      : K(K), Slots(Slots), Out(Out), Names(K.Sizes.size(), Unnamed) {}

  void print() {
    Out << "kernel @" << K.Symbol << ' ';
    quoted(K.Name);
    location(K.Where);
    Out << " {\n";
    for (const format::Parameter &P : K.Parameters) {
      Out << "  takes " << AccessNames[size_t(P.Use)] << ' ';
      quoted(P.Name);
      Out << ' ';
      quoted(P.Element.Spelling);
      Out << " rank " << P.Rank << " bytes " << P.Element.Bytes << '\n';
    }
    for (format::BufferKind Kind : K.Results)
      Out << "  returns " << BufferKindNames[size_t(Kind)] << '\n';
    for (const format::Check &C : K.Checks)
      check(C);
    for (const format::FaultSite &Site : K.Sites) {
      Out << "  site " << FaultNames[size_t(Site.What)];
      location({Site.Where.File, Site.Where.Line});
      Out << '\n';
    }
    for (auto [Id, O] : enumerate(K.Ops))
      op(Id, O);
    printSteps(K.Steps, K.Parameters, "  ; ", Out, [&](unsigned Block, StringRef Indent) {
      Out << Indent << '@' << K.Blocks[Block - 1].Symbol << '\n';
    });
    Out << "}\n\n";
  }

private:
  static constexpr unsigned Unnamed = ~0u;

  void quoted(StringRef Text) {
    Out << '"';
    printEscapedString(Text, Out);
    Out << '"';
  }

  void location(const Location &Where) {
    if (Where.Line == 0)
      return;
    Out << " at ";
    if (Where.File != K.Where.File || &Where == &K.Where) {
      quoted(Where.File);
      Out << ':';
    }
    Out << Where.Line << ':' << Where.Column;
  }

  /// Prints a size's definition ahead of its first use.
  void define(SizeId Id) {
    if (K.Sizes.asConstant(Id) || Names[Id] != Unnamed)
      return;
    const format::Size &Entry = K.Sizes[Id];
    const auto Operands = K.Sizes.operands(Id);
    defineAll(Operands);
    Names[Id] = NextName++;
    Out << "  $" << Names[Id] << " = " << SizeOpNames[size_t(Entry.Op)] << ' ';
    if (!Operands.empty())
      sizes(Operands);
    else
      Out << Entry.A << ", " << Entry.B;
    if (Entry.Op == SizeOp::Argument)
      Out << ", " << Entry.C;
    Out << '\n';
  }

  void defineAll(ArrayRef<SizeId> Ids) {
    for (SizeId Id : Ids)
      define(Id);
  }

  void sizes(ArrayRef<SizeId> Ids) {
    interleaveComma(Ids, Out, [&](SizeId Id) {
      if (auto Value = K.Sizes.asConstant(Id))
        Out << *Value;
      else
        Out << '$' << Names[Id];
    });
  }

  void shape(ArrayRef<SizeId> Ids) {
    Out << " [";
    sizes(Ids);
    Out << ']';
  }

  void affine(const Affine &Index) {
    Out << " <";
    sizes(Index.Offset);
    Out << (Index.Steps.empty() ? "" : " + ");
    sizes(Index.Steps);
    for (const Quotient &Q : Index.Quotients) {
      Out << " and ";
      sizes(Q.Factor);
      Out << " *";
      affine(Q.Of);
      Out << " / ";
      sizes(Q.Divisor);
    }
    Out << '>';
  }

  void check(const format::Check &C) {
    defineAll(C.First);
    defineAll(C.Second);
    define(C.Holds);
    Out << "  check " << FaultNames[size_t(C.What)] << ' ';
    sizes(C.Holds);
    shape(C.First);
    shape(C.Second);
    location({C.Where.File, C.Where.Line});
    Out << '\n';
  }

  void attributes(const Op &O) {
    if (O.Kind == OpKind::Argument)
      Out << ' ' << O.Index << " offset " << O.Offset;
    if (O.Kind == OpKind::Parameter || O.Kind == OpKind::Result)
      Out << ' ' << O.Index;
    if (O.Kind == OpKind::Store && O.Index != 0)
      Out << " part " << O.Index;
    if (O.Kind == OpKind::Size || O.Kind == OpKind::Iota)
      affine(O.Formula);
    const bool IsScatter = O.Kind == OpKind::Scatter;
    if (!IsScatter || O.Target != O.Extents || O.Map != identityMap(O.rank())) {
      for (const Affine &Index : O.Map)
        affine(Index);
      if (IsScatter) {
        Out << " into";
        shape(O.Target);
      }
    }
    if (O.Axes)
      Out << " axes " << O.Axes;
    if (O.Axis != AllAxes)
      Out << " axis " << O.Axis;
    Out << (O.Commutative ? " commutative" : "") << (O.Exclusive ? " exclusive" : "")
        << (O.Masked ? " masked" : "");
    if (O.Merges != merge::replace)
      Out << ' ' << MergeWords[size_t(O.Merges)];
    if (O.Factors != factors::none)
      Out << ' ' << FactorWords[size_t(O.Factors)];
    if (O.Orders != ordering::none)
      Out << ' ' << OrderingWords[size_t(O.Orders)];
    if (!O.Reason.empty()) {
      Out << " because ";
      quoted(O.Reason);
    }
  }

  void op(ValueId Id, const Op &O) {
    Op(O).forEachSize([&](SizeId Size) { define(Size); });
    Out << "  %" << Id << " = " << OpNames[size_t(O.Kind)];
    if (O.Function) {
      Out << ' ';
      O.Function->printAsOperand(Out, false, Slots);
    }
    ListSeparator Separator(",");
    for (ValueId Operand : O.Operands)
      Out << Separator << " %" << Operand;
    attributes(O);
    location(O.Where);
    Out << " :";
    shape(O.Extents);
    Out << ' ';
    if (O.Value)
      O.Value->printAsOperand(Out, true, Slots);
    else
      O.Type->print(Out);
    Out << '\n';
  }

  const Kernel &K;
  ModuleSlotTracker &Slots;
  raw_ostream &Out;
  std::vector<unsigned> Names;
  unsigned NextName = 0;
};

} // namespace

void print(const Module &Program, raw_ostream &Out) {
  ModuleSlotTracker Slots(Program.Scalars.get());
  for (const Kernel *K : Program.allKernels())
    KernelPrinter(*K, Slots, Out).print();
  Out << ScalarsHeading << '\n' << *Program.Scalars;
}

} // namespace axlec
