#include "ErrorFilter.h"

#include "Kernels.h"

#include "clang/AST/DeclCXX.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <set>

using namespace clang;

namespace axlec {
namespace {

/// The text of a failed `static_assert`, without Clang's account of the condition.
std::optional<std::string> assertionMessage(const Diagnostic &Info) {
  if (Info.getID() != diag::err_static_assert_failed &&
      Info.getID() != diag::err_static_assert_requirement_failed)
    return std::nullopt;
  const unsigned Last = Info.getNumArgs() - 1;
  if (Info.getArgKind(Last) != DiagnosticsEngine::ak_std_string || Info.getArgStdStr(Last).empty())
    return std::nullopt;
  return Info.getArgStdStr(Last);
}

SmallVector<QualType, 2> typesIn(const Diagnostic &Info) {
  SmallVector<QualType, 2> Types;
  for (unsigned Index = 0; Index < Info.getNumArgs(); ++Index)
    if (Info.getArgKind(Index) == DiagnosticsEngine::ak_qualtype)
      Types.push_back(QualType::getFromOpaquePtr(std::bit_cast<void *>(Info.getRawArg(Index))));
  return Types;
}

/// Whether a failed conversion is from an array to a number or a bool.
bool takesArrayForScalar(const Diagnostic &Info) {
  const SmallVector<QualType, 2> Types = typesIn(Info);
  return Types.size() == 2 && isKernelArray(Types[0]->getAsCXXRecordDecl()) &&
         Types[1]->isArithmeticType();
}

/// The header that a failed lookup asks for, if `<axle/axle.h>` leaves it out.
std::optional<StringRef> missingHeader(const Diagnostic &Info) {
  if (!llvm::is_contained({diag::err_no_member, diag::err_no_member_suggest,
                           diag::err_undeclared_var_use, diag::err_undeclared_var_use_suggest,
                           diag::err_no_member_template, diag::err_no_member_template_suggest,
                           diag::err_typename_nested_not_found},
                          Info.getID()))
    return std::nullopt;
  SmallString<128> Text;
  Info.FormatDiagnostic(Text);
  const auto [Name, Rest] = Text.str().split('\'').second.split('\'');
  if (Rest.contains(" in ") && !Rest.contains("in namespace 'axle'"))
    return std::nullopt;
  return llvm::StringSwitch<std::optional<StringRef>>(Name)
      .Cases(
          {"require",      "zeros",   "ones",     "eye",  "tabulate", "local",  "concat",
           "stack",        "pad",     "edge",     "wrap", "reflect",  "repeat", "tile",
           "broadcast_to", "windows", "diagonal", "tril", "triu",     "take",   "take_along_axis",
           "nonzero"},
          "shapes.h")
      .Cases({"matmul", "dot", "outer", "softmax", "logsumexp", "logaddexp", "sweep", "diff",
              "sign", "square", "floor_divide", "mod", "ipow", "scatter_min", "scatter_max",
              "weights", "interpolate"},
             "numeric.h")
      .Cases({"sort", "argsort", "sort_by_key", "descending", "top_k", "median", "quantile",
              "searchsorted", "isin", "merge", "unique", "unique_counts", "unique_inverse",
              "reduce_by_key"},
             "sort.h")
      .Cases({"load", "save"}, "io.h")
      .Cases({"gl_buffer", "texture"}, "graphics.h")
      .Case("sharded", "mpi.h")
      .Default(std::nullopt);
}

constexpr llvm::StringLiteral HostArrayAdvice =
    "array operations work only in a kernel; on the host launch one, as in "
    "axle::launch([](auto x) { return axle::sum(x * x); }, a), and inside one keep values in an "
    "axle::expr";

/// What to say if none of Axle's functions takes a call's arguments.
StringRef adviceForCall(const Diagnostic &Info) {
  if (Info.getID() != diag::err_ovl_no_viable_function_in_call)
    return "";
  SmallString<128> Text;
  Info.FormatDiagnostic(Text);
  return Text.ends_with("'launch'") ? "launch takes a kernel, as in launch<f>(x), or a lambda that "
                                      "captures nothing and up "
                                      "to 16 arguments; pass what it would capture as arguments"
                                    : "check the number, the order and the types of the arguments";
}

/// Whether an array of the host goes to a stream.
bool printsHostArray(const Diagnostic &Info) {
  const SmallVector<QualType, 2> Types = typesIn(Info);
  const CXXRecordDecl *Left = Types.size() == 2 ? Types[0]->getAsCXXRecordDecl() : nullptr;
  return Info.getID() == diag::err_typecheck_invalid_operands && Left && Left->isInStdNamespace() &&
         Left->getName().ends_with("stream") && isHostArray(Types[1]->getAsCXXRecordDecl());
}

bool isHostArrayType(QualType Type) {
  return isHostArray(Type.getNonReferenceType()->getAsCXXRecordDecl());
}

/// Whether an operator was applied to an array of the host, or a kernel's value converted to one.
bool computesWithHostArray(const Diagnostic &Info) {
  const SmallVector<QualType, 2> Types = typesIn(Info);
  const bool IsOperator = llvm::is_contained(
      {diag::err_typecheck_invalid_operands, diag::err_typecheck_unary_expr}, Info.getID());
  return any_of(Types, isHostArrayType) &&
         (IsOperator || any_of(Types, [](QualType Type) {
            return isKernelArray(Type.getNonReferenceType()->getAsCXXRecordDecl());
          }));
}

/// An array of the host that one of the language's functions has taken for a scalar. They take
/// operands as `const X &`, which the functions that are meant for such arrays never do.
std::optional<QualType> hostArrayOperand(const FunctionDecl &Function) {
  for (const ParmVarDecl *Parameter : Function.parameters()) {
    const QualType Type = Parameter->getType().getNonReferenceType();
    if (Type.isLocalConstQualified() && Type->getAs<SubstTemplateTypeParmType>() &&
        isHostArrayType(Type))
      return Type.getUnqualifiedType();
  }
  return std::nullopt;
}

/// What an assertion's fixed text cannot say about a launch's argument.
std::string describeArgument(const FunctionDecl &Check) {
  const TemplateArgumentList &Given = *Check.getTemplateSpecializationArgs();
  auto Name = [&](unsigned Index) {
    return displayName(Given[Index].getAsType().getNonReferenceType(), Check.getASTContext());
  };
  return llvm::formatv("argument {0} is '{1}', for a parameter '{2}': ",
                       Given[2].getAsIntegral().getZExtValue() + 1, Name(1), Name(0));
}

class ErrorFilter final : public DiagnosticConsumer {
public:
  ErrorFilter(DiagnosticsEngine &Engine, const SourceFiles &Files)
      : Files(Files), Next(*Engine.getClient()), OwnedNext(Engine.takeClient()) {}

  void BeginSourceFile(const LangOptions &Language, const Preprocessor *PP) override {
    Next.BeginSourceFile(Language, PP);
  }
  void EndSourceFile() override {
    Next.EndSourceFile();
    NumErrors = Next.getNumErrors();
  }

  void HandleDiagnostic(DiagnosticsEngine::Level Level, const Diagnostic &Info) override {
    if (Level == DiagnosticsEngine::Note)
      handleNote(Info);
    else if (Level == DiagnosticsEngine::Error && Info.getLocation().isValid())
      handleError(Info);
    else
      pass(Level, Info);
    NumErrors = Next.getNumErrors();
  }

private:
  using Line = std::pair<FileID, unsigned>;
  enum class Notes : uint8_t { Keep, KeepUsers, Drop };

  void pass(DiagnosticsEngine::Level Level, const Diagnostic &Info) {
    Following = Notes::Keep;
    Next.HandleDiagnostic(Level, Info);
  }

  void say(DiagnosticsEngine::Level Level, const Diagnostic &Like, SourceLocation At,
           StringRef Text) {
    const DiagnosticStorage NoArguments{};
    Next.HandleDiagnostic(Level, Diagnostic(Like.getDiags(), At, Like.getID(), NoArguments, Text));
  }

  void sayHint(const Diagnostic &Like, const Twine &Text) {
    Following = Notes::Drop;
    say(DiagnosticsEngine::Note, Like, LastError, ("hint: " + Text).str());
  }

  void handleError(const Diagnostic &Info) {
    const auto [Place, IsInsideAxle] = Files.originOf(Info.getLocation());
    if (Place.isInvalid()) {
      // Without a place of the user's, an error in Axle's headers matters only if it is the first.
      if (IsInsideAxle && NumErrors > 0)
        Following = Notes::Drop;
      else
        pass(DiagnosticsEngine::Error, Info);
      return;
    }

    const SourceManager &Sources = Info.getSourceManager();
    auto LineOf = [&](SourceLocation At) {
      return Line{Sources.getFileID(Sources.getExpansionLoc(At)),
                  Sources.getExpansionLineNumber(At)};
    };
    const Line Where = LineOf(Place);
    Following = Notes::Drop;
    if (Settled.contains(Where))
      return;
    if (!IsInsideAxle) {
      LastError = Place;
      Advice = adviceForCall(Info);
      pass(DiagnosticsEngine::Error, Info);
      if (Info.getID() == diag::err_typecheck_nonviable_condition && takesArrayForScalar(Info))
        say(DiagnosticsEngine::Note, Info, Place,
            "hint: one value is needed here; choose by element with axle::where, reduce with "
            "axle::any or axle::sum, or read one element of an in or inout as x(i)");
      if (const std::optional<StringRef> Header = missingHeader(Info))
        say(DiagnosticsEngine::Note, Info, Place,
            ("hint: Axle declares it in <axle/" + *Header + ">").str());
      if (printsHostArray(Info))
        return sayHint(Info, "Axle declares the printing of arrays in <axle/io.h>");
      if (computesWithHostArray(Info))
        return sayHint(Info, HostArrayAdvice);
      // A mistake in a generic lambda also makes the operation that calls it fail.
      if (const SourceLocation Call = Files.callIntoAxle(); Call.isValid()) {
        Settled.insert(LineOf(Call));
        Following = Notes::KeepUsers;
      }
      return;
    }

    // Only Axle's own assertions are sure to be mistakes in their own right.
    const bool IsAxles = Files.ownerOf(Info.getLocation()) == Owner::Axle;
    const std::optional<std::string> Assertion = IsAxles ? assertionMessage(Info) : std::nullopt;
    if (!Assertion && NumErrors > 0)
      return;
    Settled.insert(Where);
    SmallString<256> Text;
    for (const FunctionDecl *Function : Files.functionsInProgress()) {
      if (isAxleName(*Function, "detail::check_argument"))
        Text = describeArgument(*Function);
      if (const std::optional<QualType> Array = hostArrayOperand(*Function);
          Array && Files.ownerOf(Function->getLocation()) == Owner::Axle) {
        LastError = Place;
        say(DiagnosticsEngine::Error, Info, Place,
            "an array operation cannot take '" + displayName(*Array, Function->getASTContext()) +
                "', which belongs to host code");
        return sayHint(Info, HostArrayAdvice);
      }
    }
    if (Assertion) {
      Text += *Assertion;
    } else {
      Text = "this operation does not apply to these types: ";
      Info.FormatDiagnostic(Text);
    }
    say(DiagnosticsEngine::Error, Info, Place, Text);
  }

  void handleNote(const Diagnostic &Info) {
    if (Following == Notes::Drop)
      return;
    const Owner Whose = Files.ownerOf(Info.getLocation());
    if (Whose == Owner::Axle && LastError.isValid() && computesWithHostArray(Info))
      return sayHint(Info, HostArrayAdvice);
    if (!Advice.empty() && Info.getID() == diag::note_ovl_candidate_bad_conv &&
        Whose == Owner::System && takesArrayForScalar(Info)) {
      Following = Notes::Drop;
      return say(DiagnosticsEngine::Note, Info, LastError,
                 "hint: this function takes scalars; call its namesake in axle::, or axle::map");
    }
    // A deleted function's line says why it is deleted.
    const bool ShowsDeletion = Info.getID() == diag::note_ovl_candidate_deleted ||
                               Info.getID() == diag::note_availability_specified_here;
    if (Whose == Owner::Axle && !ShowsDeletion) {
      Following = Notes::KeepUsers;
      if (!Advice.empty())
        say(DiagnosticsEngine::Note, Info, LastError, ("hint: " + std::exchange(Advice, "")).str());
    } else if (Whose != Owner::System || Following == Notes::Keep) {
      Next.HandleDiagnostic(DiagnosticsEngine::Note, Info);
    }
  }

  const SourceFiles &Files;
  DiagnosticConsumer &Next;
  std::unique_ptr<DiagnosticConsumer> OwnedNext;
  /// Lines that already have an error from inside Axle.
  std::set<Line> Settled;
  Notes Following = Notes::Keep;
  SourceLocation LastError;
  StringRef Advice;
};

} // namespace

void installErrorFilter(DiagnosticsEngine &Engine, const SourceFiles &Files) {
  Engine.setClient(new ErrorFilter(Engine, Files), /*ShouldOwnClient=*/true);
}

} // namespace axlec
