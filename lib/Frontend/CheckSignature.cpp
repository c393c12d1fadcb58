#include "Kernels.h"

#include "IR/Limits.h"

#include "clang/AST/RecordLayout.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace clang;

namespace axlec {
namespace {

/// An `in`, `out`, `inout` or `expr`. An `expr` has the access `value`.
struct ArrayOf {
  format::Access Use;
  QualType Element;
  unsigned Rank;
};

const ClassTemplateSpecializationDecl *asInstance(QualType Type) {
  return dyn_cast_if_present<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl());
}

std::optional<ArrayOf> asArray(QualType Type) {
  constexpr std::pair<StringRef, format::Access> Names[] = {{"expr", format::Access::value},
                                                            {"in", format::Access::in},
                                                            {"out", format::Access::out},
                                                            {"inout", format::Access::inout}};
  if (const ClassTemplateSpecializationDecl *Instance = asInstance(Type))
    for (const auto &[Name, Use] : Names)
      if (isAxleName(*Instance, Name)) {
        const TemplateArgumentList &Arguments = Instance->getTemplateArgs();
        return ArrayOf{Use, Arguments[0].getAsType(),
                       static_cast<unsigned>(Arguments[1].getAsIntegral().getZExtValue())};
      }
  return std::nullopt;
}

/// An `out` is a small, trivially copyable handle, so a struct of them would pass for a value.
bool holdsArray(QualType Type) {
  const CXXRecordDecl *Record = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Record || !Record->hasDefinition())
    return false;
  return isKernelArray(Record) ||
         any_of(Record->bases(),
                [](const CXXBaseSpecifier &B) { return holdsArray(B.getType()); }) ||
         any_of(Record->fields(), [](const FieldDecl *F) { return holdsArray(F->getType()); });
}

bool isPointer(QualType Type) {
  return Type->isPointerType() || Type->isMemberPointerType() || Type->isFunctionType();
}

/// The parts of a `std::tuple` or `std::pair`, or else the type itself.
SmallVector<QualType> flatten(QualType Type) {
  const ClassTemplateSpecializationDecl *Instance = asInstance(Type);
  if (!Instance || !Instance->isInStdNamespace() ||
      (Instance->getName() != "tuple" && Instance->getName() != "pair"))
    return {Type};
  ArrayRef<TemplateArgument> Arguments = Instance->getTemplateArgs().asArray();
  if (Instance->getName() == "tuple")
    Arguments = Arguments.front().getPackAsArray();
  return llvm::map_to_vector(Arguments, [](const TemplateArgument &A) { return A.getAsType(); });
}

format::TypeCode codeOf(QualType Type) {
  using enum format::TypeCode;
  if (const ClassTemplateSpecializationDecl *Instance = asInstance(Type)) {
    const TemplateArgumentList &Arguments = Instance->getTemplateArgs();
    if (isAxleName(*Instance, "detail::floats::float16"))
      return Arguments[0].getAsIntegral() == 5 ? Float : BFloat;
    if (Instance->isInStdNamespace() && Instance->getName() == "complex" &&
        Arguments[0].getAsType()->isRealFloatingType())
      return Complex;
  }
  return Type->isBooleanType()                        ? Bool
         : Type->isSignedIntegerOrEnumerationType()   ? Signed
         : Type->isUnsignedIntegerOrEnumerationType() ? Unsigned
         : Type->isBFloat16Type()                     ? BFloat
         : Type->isRealFloatingType()                 ? Float
         : Type->isUnionType()                        ? Union
         : Type->isRecordType()                       ? Struct
         : Type->isPointerType()                      ? Pointer
                                                      : Opaque;
}

format::Type describeType(QualType Type, const ASTContext &Context);

void addFields(const CXXRecordDecl &Record, uint64_t StartBit, std::vector<format::Field> &Fields) {
  const ASTContext &Context = Record.getASTContext();
  const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Record);
  for (const CXXBaseSpecifier &Base : Record.bases())
    if (const CXXRecordDecl *Part = Base.getType()->getAsCXXRecordDecl(); !Base.isVirtual())
      addFields(*Part, StartBit + Context.toBits(Layout.getBaseClassOffset(Part)), Fields);
  for (const FieldDecl *Member : Record.fields()) {
    if (Member->isUnnamedBitField() || Member->isZeroSize(Context) ||
        Member->getType()->isIncompleteArrayType())
      continue;
    const uint64_t Bit = StartBit + Layout.getFieldOffset(Member->getFieldIndex());
    format::Field Described{Member->getName().str(), {}, uint32_t(Bit / 8)};
    QualType Element = Member->getType();
    while (const ConstantArrayType *Array = Context.getAsConstantArrayType(Element)) {
      Described.Extents.push_back(Array->getZExtSize());
      Element = Array->getElementType();
    }
    Described.Element = describeType(Element, Context);
    Described.Bits = Member->isBitField() ? Member->getBitWidthValue() : 0;
    Described.FirstBit = Bit % 8;
    Fields.push_back(std::move(Described));
  }
}

format::Type describeType(QualType Type, const ASTContext &Context) {
  Type = Type.getCanonicalType().getUnqualifiedType();
  format::Type Described{displayName(Type, Context),
                         uint32_t(Context.getTypeSizeInChars(Type).getQuantity()),
                         codeOf(Type),
                         Type->isEnumeralType(),
                         uint32_t(Context.getTypeAlignInChars(Type).getQuantity()),
                         {}};
  if (Described.Code == format::TypeCode::Struct || Described.Code == format::TypeCode::Union)
    addFields(*Type->getAsCXXRecordDecl()->getDefinition(), 0, Described.Fields);
  return Described;
}

class Checker {
public:
  Checker(Sema &S, Reporter &Report) : S(S), Report(Report) {}

  std::optional<Signature> check(const FunctionDecl &Function, const FunctionDecl &Written) {
    const SourceLocation At = Written.getLocation();
    const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
    if (Method && !Method->isStatic())
      return refuse(Refusal::MemberKernel, At);
    if (Written.isVariadic())
      return refuse(Refusal::VariadicKernel, At);
    if (Function.isConsteval())
      return refuse(Refusal::ConstevalKernel, At);
    if (Function.getNumParams() > limits::Parameters)
      return refuse(Refusal::TooManyParameters, At,
                    {std::to_string(Function.getNumParams()), std::to_string(limits::Parameters)});

    for (auto [Parameter, Shown] : zip(Function.parameters(), Written.parameters()))
      if (const std::optional<Refusal> Why = addParameter(Parameter->getType(), *Shown))
        return refuse(*Why, Shown->getLocation(), {displayName(Parameter->getType(), S.Context)});
    if (ValueBytes > limits::ArgumentBytes)
      return refuse(Refusal::ValuesTooLarge, At,
                    {std::to_string(ValueBytes), std::to_string(limits::ArgumentBytes)});

    if (!Function.getReturnType()->isVoidType())
      for (const QualType Part : flatten(Function.getReturnType()))
        if (!addResult(Part, At))
          return refuse(Refusal::BadResult, At, {displayName(Part, S.Context)});
    return std::move(Result);
  }

private:
  std::nullopt_t refuse(Refusal Why, SourceLocation At, ArrayRef<std::string> Arguments = {}) {
    Report.error(Why, At, Arguments);
    return std::nullopt;
  }

  uint64_t sizeOf(QualType Type) const { return S.Context.getTypeSizeInChars(Type).getQuantity(); }

  bool isCopyable(QualType Type, SourceLocation At) {
    return S.isCompleteType(At, Type) && Type.isTriviallyCopyableType(S.Context);
  }

  std::optional<Refusal> addParameter(QualType Declared, const ParmVarDecl &Parameter) {
    QualType Type = Declared.getNonReferenceType();
    if (isPointer(Type))
      return Refusal::PointerParameter;
    if (Declared->isRValueReferenceType() ||
        (Declared->isReferenceType() && !Type.isConstant(S.Context)))
      return Refusal::ReferenceParameter;

    // A reference does not instantiate its class, and so has not yet checked the element type.
    const bool IsCopyable = isCopyable(Type, Parameter.getLocation());
    format::Parameter Described;
    const std::optional<ArrayOf> Array = asArray(Type);
    if (Array && Array->Use != format::Access::value) {
      Type = Array->Element;
      if (!isCopyable(Type, Parameter.getLocation()))
        return Refusal::NonTrivialParameter;
      Described.Use = Array->Use;
      Described.Rank = Array->Rank;
    } else if (holdsArray(Type)) {
      return Refusal::ExprParameter;
    } else if (!IsCopyable) {
      return Refusal::NonTrivialParameter;
    } else {
      ValueBytes += sizeOf(Type);
    }
    Described.Name = Parameter.getName();
    Described.Element = describeType(Type, S.Context);
    Result.Sizes.push_back(sizeOf(Type));
    Result.Parameters.push_back(std::move(Described));
    return std::nullopt;
  }

  bool addResult(QualType Type, SourceLocation At) {
    if (Type->isReferenceType() || isPointer(Type) || flatten(Type) != SmallVector<QualType>{Type})
      return false;
    const std::optional<ArrayOf> Array = asArray(Type);
    if (Array ? Array->Use == format::Access::out : !isCopyable(Type, At) || holdsArray(Type))
      return false;
    const QualType Element = Array ? Array->Element : Type;
    Result.Sizes.push_back(sizeOf(Element));
    Result.Results.push_back(
        {describeType(Element, S.Context), Array.has_value(), Array ? Array->Rank : 0});
    return true;
  }

  Sema &S;
  Reporter &Report;
  Signature Result;
  uint64_t ValueBytes = 0;
};

} // namespace

std::optional<Signature> checkSignature(Sema &S, const SourceKernel &K, Reporter &Report) {
  return Checker(S, Report).check(*K.Function, K.written());
}

} // namespace axlec
