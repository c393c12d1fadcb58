// What a caller that cannot parse C++ needs in order to show a kernel, or to ask for an instance.
#include "Kernels.h"

#include "clang/Sema/Sema.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/Support/JSON.h"

using namespace clang;
namespace json = llvm::json;

namespace axlec {
namespace {

std::string asUtf8(StringRef Text) { return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text); }

json::Array deducedBy(Sema &S, QualType Type, const TemplateParameterList &Parameters) {
  llvm::SmallBitVector Used(Parameters.size());
  S.MarkUsedTemplateParameters(
      *TemplateArgumentList::CreateCopy(S.Context, {TemplateArgument(Type)}),
      /*OnlyDeduced=*/true, Parameters.getDepth(), Used);
  return json::Array(Used.set_bits());
}

/// The template and its arguments, whether or not those depend on something.
std::pair<const TemplateDecl *, ArrayRef<TemplateArgument>> templateOf(QualType Type) {
  if (const auto *Instance =
          dyn_cast_if_present<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl()))
    return {Instance->getSpecializedTemplate(), Instance->getTemplateArgs().asArray()};
  if (const auto *Pattern = Type->getAs<TemplateSpecializationType>())
    return {Pattern->getTemplateName().getAsTemplateDecl(), Pattern->template_arguments()};
  return {};
}

json::Object describeParameter(Sema &S, const ParmVarDecl &Parameter,
                               const TemplateParameterList &Around) {
  const QualType Type =
      Parameter.getType().getNonPackExpansionType().getNonReferenceType().getCanonicalType();
  json::Object Described{{"name", Parameter.getName()},
                         {"is_pack", Parameter.isParameterPack()},
                         {"deduces", deducedBy(S, Type, Around)}};
  QualType Element = Type;
  const auto [Template, Arguments] = templateOf(Type);
  for (const StringRef Access : {"in", "out", "inout"})
    if (Template && isAxleName(*Template, Access)) {
      Described["access"] = Access;
      Element = Arguments[0].getAsType();
      if (Arguments[1].getKind() == TemplateArgument::Integral)
        Described["rank"] = Arguments[1].getAsIntegral().getExtValue();
      else if (!Arguments[1].isDependent())
        Described["rank"] =
            Arguments[1].getAsExpr()->EvaluateKnownConstInt(S.Context).getExtValue();
    }
  Described["element"] = displayName(Element.getUnqualifiedType(), S.Context);
  Described["is_fixed"] = !Element->isDependentType();
  return Described;
}

json::Object describeKernel(Sema &S, const FunctionDecl &Function) {
  const FunctionTemplateDecl *Template = Function.getDescribedFunctionTemplate();
  const NamedDecl &Whole = Template ? static_cast<const NamedDecl &>(*Template) : Function;
  std::string Declaration = displayName(Function.getDeclaredReturnType(), S.Context) + " " +
                            Function.getNameAsString() + "(";
  for (const ParmVarDecl *Each : Function.parameters())
    Declaration += (Each == Function.parameters().front() ? "" : ", ") +
                   displayName(Each->getType(), S.Context) +
                   (Each->getName().empty() ? "" : " " + Each->getName().str());
  const RawComment *Comment = S.Context.getRawCommentForAnyRedecl(&Whole);
  json::Object Described{
      {"name", displayName(Function)},
      {"declaration", Declaration + ")"},
      {"comment",
       Comment ? asUtf8(Comment->getFormattedText(S.getSourceManager(), S.getDiagnostics())) : ""}};
  if (!Template)
    return Described;

  const TemplateParameterList &Around = *Template->getTemplateParameters();
  json::Array Parameters, TakesType;
  for (const ParmVarDecl *Each : Function.parameters())
    Parameters.push_back(describeParameter(S, *Each, Around));
  for (const NamedDecl *Each : Around.asArray().take_front(Around.getMinRequiredArguments()))
    TakesType.push_back(isa<TemplateTypeParmDecl>(Each));
  Described["parameters"] = std::move(Parameters);
  Described["takes_type"] = std::move(TakesType);
  return Described;
}

} // namespace

std::string listKernels(Sema &S, ArrayRef<const FunctionDecl *> Declared) {
  json::Array Kernels;
  for (const FunctionDecl *Each : Declared)
    Kernels.push_back(describeKernel(S, *Each));
  std::set<std::string> Files;
  const SourceManager &Sources = S.getSourceManager();
  for (const auto &[File, Contents] : make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
    if (File != Sources.getFileEntryRefForID(Sources.getMainFileID()))
      Files.insert(asUtf8(File.getName()));
  return llvm::formatv("{0:2}\n", json::Value(json::Object{{"kernels", std::move(Kernels)},
                                                           {"files", json::Array(Files)}}));
}

} // namespace axlec
