// What only the syntax tree shows of the functions that kernels reach.
#include "Kernels.h"

#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace axlec {
namespace {

/// An array's element type, or a scalar's own.
QualType elementOf(const Expr &Operand) {
  const auto *Instance =
      dyn_cast_if_present<ClassTemplateSpecializationDecl>(Operand.getType()->getAsCXXRecordDecl());
  return isKernelArray(Instance) ? Instance->getTemplateArgs()[0].getAsType()
                                 : Operand.getType().getUnqualifiedType();
}

/// Whether its form shows that the integer's highest bit, in a type of this width, is clear.
bool isSmall(const Expr &Operand, unsigned Width, const ASTContext &Context) {
  const Expr &Bare = *Operand.IgnoreUnlessSpelledInSource()->IgnoreParens();
  auto IsSmall = [&](const Expr *Part) { return isSmall(*Part, Width, Context); };
  const QualType Type = elementOf(Bare);
  if (Type->isUnsignedIntegerType() && Context.getIntWidth(Type) < Width)
    return true;
  if (Expr::EvalResult Known; Bare.getType()->isIntegerType() && Bare.EvaluateAsInt(Known, Context))
    return Known.Val.getInt().isNonNegative() && Known.Val.getInt().getActiveBits() < Width;
  if (const auto *Choice = dyn_cast<ConditionalOperator>(&Bare))
    return IsSmall(Choice->getTrueExpr()) && IsSmall(Choice->getFalseExpr());
  if (const auto *Binary = dyn_cast<BinaryOperator>(&Bare))
    return Binary->getOpcode() == BO_And &&
           (IsSmall(Binary->getLHS()) || IsSmall(Binary->getRHS()));
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(&Bare);
  return Call && Call->getOperator() == OO_Amp && any_of(Call->arguments(), IsSmall);
}

/// The headers convert the operands explicitly, so no compiler's -Wsign-compare sees this.
void checkSigns(const CXXOperatorCallExpr &Call, const ASTContext &Context, Reporter &Report) {
  if (!Call.isComparisonOp() || Call.getNumArgs() != 2 ||
      none_of(Call.arguments(), [](const Expr *Operand) {
        return isKernelArray(Operand->getType()->getAsCXXRecordDecl());
      }))
    return;
  const Expr *Signed = Call.getArg(0), *Unsigned = Call.getArg(1);
  if (elementOf(*Signed)->isUnsignedIntegerType())
    std::swap(Signed, Unsigned);
  const QualType From = elementOf(*Signed), To = elementOf(*Unsigned);
  if (!From->isSignedIntegerType() || !To->isUnsignedIntegerType() || From->isEnumeralType() ||
      To->isEnumeralType())
    return;
  const unsigned Width = Context.getIntWidth(To);
  if (Width < Context.getIntWidth(Context.IntTy) || Width < Context.getIntWidth(From) ||
      isSmall(*Signed, Width, Context))
    return;
  // A negative number turns into a large one, which equals no small one.
  if (llvm::is_contained({OO_EqualEqual, OO_ExclaimEqual}, Call.getOperator()) &&
      isSmall(*Unsigned, Width, Context))
    return;
  Report.warn(WarningId::SignCompare, Call.getOperatorLoc(),
              {displayName(From, Context), displayName(To, Context)});
}

void inspect(const Stmt *Body, const GeneratedFunction &Function, SourceFacts &Facts,
             Reporter &Report) {
  const ASTContext &Context = Function.Source->getASTContext();
  auto PositionOf = [&](SourceLocation At) {
    const SourceManager &Sources = Context.getSourceManager();
    const PresumedLoc Place = Sources.getPresumedLoc(Sources.getExpansionLoc(At));
    return std::pair{Place.getLine(), Place.getColumn()};
  };
  SmallVector<const Stmt *> Pending{Body};
  while (!Pending.empty()) {
    const Stmt *Next = Pending.pop_back_val();
    // A lambda's body is a function of its own.
    if (!Next || isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(Next))
      continue;
    if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(Next))
      checkSigns(*Call, Context, Report);
    if (const auto *Try = dyn_cast<CXXTryStmt>(Next))
      Facts.TryBlocks.push_back({Function.Code->getSubprogram(), PositionOf(Try->getBeginLoc()),
                                 PositionOf(Try->getTryBlock()->getEndLoc())});
    const size_t First = Pending.size();
    append_range(Pending, Next->children());
    std::reverse(Pending.begin() + First, Pending.end());
  }
}

} // namespace

SourceFacts inspectFunctions(ArrayRef<GeneratedFunction> Functions, const SourceFiles &Files,
                             Reporter &Report) {
  SourceFacts Facts;
  for (const GeneratedFunction &Function : Functions) {
    const FunctionDecl *Definition = Function.Source->getDefinition();
    const Owner Whose = Files.ownerOf((Definition ? Definition : Function.Source)->getLocation());
    if (Function.Code->isDeclaration() && Whose == Owner::System)
      Facts.SystemFunctions.insert(Function.Code->getName());
    else if (Definition && Whose == Owner::User)
      inspect(Definition->getBody(), Function, Facts, Report);
  }
  return Facts;
}

} // namespace axlec
