// Reads what Printer.cpp writes. The text is line-based, and `;` starts a comment line.
#include "IR.h"
#include "Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Constant.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace axlec {
namespace {

/// After the first error every method does nothing and returns a harmless value.
class LineParser {
public:
  explicit LineParser(Module &Program) : Program(Program) {}

  /// Returns what is wrong with the line, or nothing.
  std::string parse(StringRef Line) {
    Rest = Line.trim();
    if (Rest.empty() || Rest.starts_with(";"))
      return {};
    if (!K)
      kernel();
    else if (accept("}"))
      K = nullptr;
    else
      statement();
    if (!Rest.trim().empty())
      fail("unexpected '" + Rest.trim() + "'");
    return Problem;
  }

  bool isInKernel() const { return K != nullptr; }

private:
  void fail(const Twine &Message) {
    if (Problem.empty())
      Problem = Message.str();
    Rest = {};
  }

  bool next(StringRef Token) { return (Rest = Rest.ltrim()).starts_with(Token); }
  bool accept(StringRef Token) { return next(Token) && Rest.consume_front(Token); }
  void expect(StringRef Token) {
    if (!accept(Token))
      fail("expected '" + Token + "'");
  }

  StringRef word() {
    Rest = Rest.ltrim();
    StringRef Word = Rest.take_while([](char C) { return isAlnum(C) || C == '_' || C == '.'; });
    Rest = Rest.drop_front(Word.size());
    if (Word.empty())
      fail("expected a name");
    return Word;
  }

  template <class Integer = unsigned> Integer integer() {
    Integer Value = 0;
    Rest = Rest.ltrim();
    if (Rest.consumeInteger(10, Value))
      fail("expected an integer");
    return Value;
  }

  template <class Enum> Enum keyword(ArrayRef<StringLiteral> Names) {
    StringRef Word = word();
    const auto *Found = find(Names, Word);
    if (Found != Names.end())
      return Enum(Found - Names.begin());
    fail("unknown word '" + Word + "'");
    return {};
  }

  std::string quoted() {
    expect("\"");
    std::string Text;
    while (!Rest.empty() && Rest.front() != '"') {
      if (Rest.consume_front("\\\\")) {
        Text += '\\';
      } else if (Rest.size() > 2 && Rest.front() == '\\') {
        Text += char(hexFromNibbles(isHexDigit(Rest[1]) ? Rest[1] : '0',
                                    isHexDigit(Rest[2]) ? Rest[2] : '0'));
        Rest = Rest.drop_front(3);
      } else {
        Text += Rest.front();
        Rest = Rest.drop_front();
      }
    }
    expect("\"");
    return Text;
  }

  Location location() {
    if (!accept("at"))
      return {};
    Location Where{K->Where.File};
    if (next("\"")) {
      Where.File = quoted();
      expect(":");
    }
    Where.Line = integer();
    expect(":");
    Where.Column = integer();
    return Where;
  }

  uint32_t lookUp(const StringMap<uint32_t> &Known, char Sigil) {
    StringRef Name = word();
    if (!Known.contains(Name))
      fail(Twine(Sigil) + Name + " is not defined");
    return Known.lookup(Name);
  }

  void bind(StringMap<uint32_t> &Known, StringRef Name, uint32_t Id) {
    if (!Known.try_emplace(Name, Id).second)
      fail("'" + Name + "' is defined twice");
  }

  SizeId size() { return accept("$") ? lookUp(Sizes, '$') : K->Sizes.constant(integer<int64_t>()); }

  Shape sizes() {
    Shape All;
    do
      All.push_back(size());
    while (accept(","));
    return All;
  }

  Shape shape() {
    expect("[");
    Shape All = next("]") ? Shape{} : sizes();
    expect("]");
    return All;
  }

  Affine affine() {
    expect("<");
    Affine Index{size(), {}};
    if (accept("+"))
      Index.Steps = sizes();
    while (accept("and")) {
      const SizeId Factor = size();
      expect("*");
      Affine Of = affine();
      expect("/");
      Index.Quotients.push_back({std::move(Of), size(), Factor});
    }
    expect(">");
    return Index;
  }

  void kernel() {
    expect("kernel");
    expect("@");
    K = &Program.Kernels.emplace_back();
    Sizes.clear();
    Values.clear();
    K->Symbol = word();
    K->Name = next("\"") ? quoted() : K->Symbol;
    K->Where = location();
    expect("{");
  }

  void statement() {
    if (accept("takes")) {
      format::Parameter &P = K->Parameters.emplace_back();
      P.Use = keyword<format::Access>(AccessNames);
      P.Name = quoted();
      P.Element.Spelling = quoted();
      expect("rank");
      P.Rank = integer();
      expect("bytes");
      P.Element.Bytes = integer();
    } else if (accept("returns")) {
      K->Results.push_back(keyword<format::BufferKind>(BufferKindNames));
    } else if (accept("check")) {
      K->Checks.push_back(
          {keyword<format::Fault>(FaultNames), size(), shape(), shape(), location().line()});
    } else if (accept("site")) {
      K->Sites.push_back({keyword<format::Fault>(FaultNames), location().line()});
    } else if (accept("$")) {
      StringRef Name = word();
      bind(Sizes, Name, sizeDefinition());
    } else {
      expect("%");
      StringRef Name = word();
      bind(Values, Name, K->append(op()));
    }
  }

  SizeId sizeDefinition() {
    expect("=");
    const auto Op = keyword<SizeOp>(SizeOpNames);
    Shape Operands = sizes();
    const size_t Used = format::traitsOf(Op).Operands;
    const size_t Wanted = Used > 0 ? Used : Op == SizeOp::Argument ? 3 : 2;
    if (Op == SizeOp::Constant || Operands.size() != Wanted)
      fail("wrong number of operands");
    Operands.resize(3, SizeTable::Zero);
    if (Used > 0)
      return K->Sizes.apply(Op, Operands[0], Operands[1], Operands[2]);
    auto Number = [&](unsigned I) { return K->Sizes.asConstant(Operands[I]).value_or(-1); };
    return K->Sizes.leaf(Op, Number(0), Number(1), Number(2));
  }

  /// Returns whether they name a scatter's target.
  bool attributes(Op &O) {
    if (is_contained({OpKind::Argument, OpKind::Parameter, OpKind::Result}, O.Kind) ||
        accept("part"))
      O.Index = integer();
    if (accept("offset"))
      O.Offset = integer();
    if (O.Kind == OpKind::Size || O.Kind == OpKind::Iota)
      O.Formula = affine();
    while (next("<"))
      O.Map.push_back(affine());
    const bool HasTarget = accept("into");
    if (HasTarget)
      O.Target = shape();
    if (accept("axes"))
      O.Axes = integer();
    if (accept("axis"))
      O.Axis = integer<int>();
    O.Commutative = accept("commutative");
    O.Exclusive = accept("exclusive");
    O.Masked = accept("masked");
    for (auto [Number, Word] : drop_begin(enumerate(MergeWords)))
      if (accept(Word))
        O.Merges = merge(Number);
    for (auto [Number, Word] : drop_begin(enumerate(FactorWords)))
      if (accept(Word))
        O.Factors = factors(Number);
    if (O.Kind == OpKind::Sort)
      O.Orders = keyword<ordering>(OrderingWords);
    if (accept("because"))
      O.Reason = quoted();
    return HasTarget;
  }

  Op op() {
    expect("=");
    Op O{keyword<OpKind>(OpNames)};
    if (accept("@")) {
      const std::string Name = next("\"") ? quoted() : word().str();
      O.Function = Program.Scalars->getFunction(Name);
      if (!O.Function)
        fail("@" + Name + " is not defined");
    }
    for (; accept("%"); accept(","))
      O.Operands.push_back(lookUp(Values, '%'));
    const bool HasTarget = attributes(O);
    O.Where = location();
    expect(":");
    O.Extents = shape();
    if (O.Kind == OpKind::Scatter && !HasTarget) {
      O.Target = O.Extents;
      O.Map = identityMap(O.rank());
    }

    SMDiagnostic Diagnostic;
    const std::string Text = std::exchange(Rest, {}).trim().str();
    if (O.Kind == OpKind::Constant) {
      O.Value = parseConstantValue(Text, Diagnostic, *Program.Scalars);
      O.Type = O.Value ? O.Value->getType() : nullptr;
    } else {
      O.Type = Text == "void" ? Type::getVoidTy(Program.Scalars->getContext())
                              : parseType(Text, Diagnostic, *Program.Scalars);
    }
    if (!O.Type)
      fail(Diagnostic.getMessage());
    return O;
  }

  Module &Program;
  Kernel *K = nullptr;
  StringMap<uint32_t> Sizes, Values;
  StringRef Rest;
  std::string Problem;
};

} // namespace

Expected<Module> parse(MemoryBufferRef Text, LLVMContext &Context) {
  SmallVector<StringRef> Lines;
  Text.getBuffer().split(Lines, '\n');
  const size_t Heading =
      find_if(Lines, [](StringRef Line) { return Line.trim() == ScalarsHeading; }) - Lines.begin();
  auto Failure = [&](size_t Line, const Twine &Message) {
    return createStringError(Text.getBufferIdentifier() + ":" + Twine(Line) + ": " + Message);
  };

  SMDiagnostic Diagnostic;
  Module Program;
  Program.Scalars = parseAssemblyString(
      join(ArrayRef(Lines).drop_front(std::min(Heading + 1, Lines.size())), "\n"), Diagnostic,
      Context);
  if (!Program.Scalars)
    return Failure(Heading + 1 + Diagnostic.getLineNo(), Diagnostic.getMessage());
  Program.Scalars->setModuleIdentifier("");
  retargetToDevice(*Program.Scalars);

  LineParser Parser(Program);
  for (size_t Line = 0; Line < Heading; ++Line)
    if (std::string Problem = Parser.parse(Lines[Line]); !Problem.empty())
      return Failure(Line + 1, Problem);
  if (Parser.isInKernel())
    return Failure(Heading, "expected '}'");
  return Program;
}

} // namespace axlec
