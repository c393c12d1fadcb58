// Writes a kernel's address as C++ that any compiler reads the same way. Clang's own printer will
// not do: it rounds floating-point arguments, and its names are for people.
#include "Kernels.h"

#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace axlec {
namespace {

PrintingPolicy displayPolicy(const ASTContext &Context) {
  PrintingPolicy Policy = Context.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  Policy.AnonymousTagLocations = false;
  return Policy;
}

/// Clang keeps no alias in a template's arguments. These names go into modules, which outlast
/// Axle's internal ones.
std::string withPublicNames(std::string Text) {
  constexpr std::pair<StringRef, StringRef> Aliases[] = {
      {"axle::detail::floats::float16<5>", "axle::half"},
      {"axle::detail::floats::float16<8>", "axle::bfloat16"}};
  for (const auto &[Internal, Public] : Aliases)
    Text = llvm::join(llvm::split(Text, Internal), Public);
  return Text;
}

bool isOverloaded(const NamedDecl &D) {
  const DeclContextLookupResult Found =
      D.getDeclContext()->getRedeclContext()->lookup(D.getDeclName());
  return !Found.isSingleResult();
}

/// Every type comes out in a form that `const`, `*` and `&` can follow.
class Speller {
public:
  explicit Speller(const ASTContext &Context) : Context(Context) {}

  /// What stood in the way, if anything did.
  const std::string &obstacle() const { return Obstacle; }

  std::string address(const ValueDecl &D, bool Qualified = true) {
    std::string Address = "&" + (Qualified ? scope(D) : "") + ownName(D);
    const auto *Method = dyn_cast<CXXMethodDecl>(&D);
    if (!isa<FunctionDecl>(D) || (Method && !Method->isStatic()) || !isOverloaded(D))
      return Address;
    return "static_cast<" + type(D.getType()) + " *>(" + Address + ")";
  }

  std::string name(const NamedDecl &D) {
    const std::string Own = ownName(D);
    return scope(D) + Own;
  }

  std::string nullOf(QualType Function) { return "static_cast<" + type(Function) + " *>(nullptr)"; }

  std::string argument(const TemplateArgument &A) {
    switch (A.getKind()) {
    case TemplateArgument::Type:
      return type(A.getAsType());
    case TemplateArgument::Integral:
      return integer(A.getIntegralType(), A.getAsIntegral());
    case TemplateArgument::StructuralValue:
      return value(A.getStructuralValueType(), A.getAsStructuralValue());
    case TemplateArgument::NullPtr:
      return castTo(A.getNullPtrType(), "nullptr");
    case TemplateArgument::Template:
      return name(*A.getAsTemplate().getAsTemplateDecl());
    case TemplateArgument::Pack:
      return arguments(A.getPackAsArray());
    case TemplateArgument::Declaration:
      if (const auto *Object = dyn_cast<TemplateParamObjectDecl>(A.getAsDecl()))
        return value(Object->getType(), Object->getValue());
      // A reference binds to the name, and an array decays by itself.
      if (A.getParamTypeForDecl()->isReferenceType() ||
          (A.getAsDecl()->getType()->isArrayType() &&
           !A.getParamTypeForDecl()->getPointeeType()->isArrayType()))
        return name(*A.getAsDecl());
      return address(*A.getAsDecl());
    default:
      return refuse("a template argument");
    }
  }

private:
  std::string refuse(const Twine &What) {
    if (Obstacle.empty())
      Obstacle = What.str();
    return "";
  }

  std::string scope(const NamedDecl &D) {
    const DeclContext *Parent = D.getDeclContext()->getRedeclContext();
    if (Parent->isTranslationUnit())
      return "::";
    if (const auto *Namespace = dyn_cast<NamespaceDecl>(Parent)) {
      // The standard library's inline namespaces depend on its configuration.
      const bool IsUnwritten = Namespace->isAnonymousNamespace() ||
                               (Namespace->isInline() && Namespace->getName().starts_with("_"));
      return scope(*Namespace) + (IsUnwritten ? "" : Namespace->getName().str() + "::");
    }
    if (const auto *Class = dyn_cast<TagDecl>(Parent))
      return name(*Class) + "::";
    return refuse("the local name '" + D.getNameAsString() + "'");
  }

  std::string ownName(const NamedDecl &D) {
    if (const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(&D))
      return D.getNameAsString() + "<" + arguments(Instance->getTemplateArgs().asArray()) + ">";
    if (const auto *Function = dyn_cast<FunctionDecl>(&D)) {
      if (all_of(Function->redecls(), [](const Decl *R) { return R->getFriendObjectKind(); }))
        return refuse("the hidden friend '" + D.getNameAsString() + "'");
      if (const TemplateArgumentList *Arguments = Function->getTemplateSpecializationArgs())
        return D.getNameAsString() + "<" + arguments(Arguments->asArray()) + ">";
    }
    if (const auto *Tag = dyn_cast<TagDecl>(&D); Tag && !Tag->getIdentifier()) {
      if (const TypedefNameDecl *Alias = Tag->getTypedefNameForAnonDecl())
        return Alias->getNameAsString();
      const auto *Record = dyn_cast<CXXRecordDecl>(Tag);
      return refuse(Record && Record->isLambda() ? "a lambda's type" : "an unnamed type");
    }
    return D.getNameAsString();
  }

  std::string type(QualType T) {
    T = T.getCanonicalType();
    return unqualifiedType(*T) + (T.isLocalConstQualified() ? " const" : "") +
           (T.isLocalVolatileQualified() ? " volatile" : "");
  }

  std::string unqualifiedType(const Type &T) {
    auto Wrap = [](const std::string &Id) { return "::std::type_identity_t<" + Id + ">"; };
    if (T.isNullPtrType())
      return "decltype(nullptr)";
    if (isa<BuiltinType, ComplexType>(T))
      return QualType(&T, 0).getAsString(Context.getPrintingPolicy());
    if (const TagDecl *Tag = T.getAsTagDecl())
      return name(*Tag);
    if (T.isPointerType() || T.isReferenceType())
      return type(T.getPointeeType()) + (T.isPointerType()           ? " *"
                                         : T.isLValueReferenceType() ? " &"
                                                                     : " &&");
    if (const auto *Member = dyn_cast<MemberPointerType>(&T))
      return Wrap(type(T.getPointeeType()) + " (" + name(*Member->getMostRecentCXXRecordDecl()) +
                  "::*)");
    if (const auto *Array = dyn_cast<ConstantArrayType>(&T))
      return Wrap(type(Array->getElementType()) + "[" + std::to_string(Array->getZExtSize()) + "]");
    if (const auto *Function = dyn_cast<FunctionProtoType>(&T)) {
      const auto Parameters =
          llvm::map_to_vector(Function->param_types(), [&](QualType P) { return type(P); });
      return Wrap(type(Function->getReturnType()) + "(" + llvm::join(Parameters, ", ") + ")" +
                  (Function->isConst() ? " const" : "") +
                  (Function->isNothrow() ? " noexcept" : ""));
    }
    return refuse("the type '" + displayName(QualType(&T, 0), Context) + "'");
  }

  std::string castTo(QualType T, const std::string &Value) {
    return "static_cast<" + type(T.getUnqualifiedType()) + ">(" + Value + ")";
  }

  std::string integer(QualType T, const llvm::APSInt &Value) {
    if (!Value.isRepresentableByInt64() && Value.getActiveBits() > 64)
      return refuse("an integer of more than 64 bits");
    if (Context.hasSameType(T, Context.IntTy) && !Value.isMinSignedValue())
      return toString(Value, 10);
    // The most negative number has no literal.
    return castTo(T, Value.isNegative() ? "-" + toString(~Value, 10) + "LL - 1"
                                        : toString(Value, 10) + "ULL");
  }

  std::string floating(QualType T, const llvm::APFloat &Value) {
    if (Value.isNaN())
      return refuse("a NaN");
    if (Value.isInfinity())
      return castTo(T, Value.isNegative() ? "-__builtin_inf()" : "__builtin_inf()");
    char Digits[64];
    Value.convertToHexString(Digits, 0, false, llvm::APFloat::rmNearestTiesToEven);
    return castTo(T, Digits + std::string("L"));
  }

  /// The braced elements of an array or of an aggregate.
  std::string elements(QualType T, const APValue &Value) {
    SmallVector<std::string> Parts;
    if (Value.isArray()) {
      const QualType Element = Context.getAsArrayType(T)->getElementType();
      for (unsigned I = 0; I < Value.getArraySize(); ++I)
        Parts.push_back(value(Element, I < Value.getArrayInitializedElts()
                                           ? Value.getArrayInitializedElt(I)
                                           : Value.getArrayFiller()));
    } else {
      const CXXRecordDecl &Record = *T->getAsCXXRecordDecl();
      if (!Record.isAggregate() && !Record.isEmpty())
        return refuse("a value of the non-aggregate type '" + displayName(T, Context) + "'");
      if (Record.isEmpty())
        return "{}";
      for (const auto &[I, Base] : enumerate(Record.bases()))
        Parts.push_back(value(Base.getType(), Value.getStructBase(I)));
      for (const FieldDecl *Field : Record.fields())
        if (!Field->isUnnamedBitField())
          Parts.push_back(value(Field->getType(), Value.getStructField(Field->getFieldIndex())));
    }
    return "{" + llvm::join(Parts, ", ") + "}";
  }

  std::string value(QualType T, const APValue &Value) {
    if (Value.isInt())
      return integer(T, Value.getInt());
    if (Value.isFloat())
      return floating(T, Value.getFloat());
    if (Value.isArray())
      return elements(T, Value);
    if (Value.isStruct()) {
      const std::string Name = type(T.getUnqualifiedType());
      return Name + elements(T, Value);
    }
    return refuse("a value of the type '" + displayName(T, Context) + "'");
  }

  std::string arguments(ArrayRef<TemplateArgument> Arguments) {
    SmallVector<std::string> Parts;
    for (const TemplateArgument &A : Arguments)
      if (std::string Part = argument(A); !Part.empty())
        Parts.push_back(std::move(Part));
    return llvm::join(Parts, ", ");
  }

  const ASTContext &Context;
  std::string Obstacle;
};

/// Whether an unnamed namespace holds the function, and the name means something else outside it.
bool isHidden(const FunctionDecl &Function) {
  const auto *Namespace = dyn_cast<NamespaceDecl>(Function.getDeclContext()->getRedeclContext());
  return Namespace && Namespace->isAnonymousNamespace() &&
         !Namespace->getParent()->getRedeclContext()->lookup(Function.getDeclName()).empty();
}

/// Whether others may name the function, and it or a scope around it asks for default visibility.
bool isExported(const FunctionDecl &Function) {
  std::optional<Visibility> Asked;
  for (const NamedDecl *Named = &Function; Named;
       Named = dyn_cast<NamedDecl>(Named->getDeclContext()->getRedeclContext())) {
    if (Named->getAccess() == AS_private || Named->getAccess() == AS_protected)
      return false;
    if (!Asked)
      Asked = Named->getExplicitVisibility(NamedDecl::VisibilityForValue);
  }
  return Asked == DefaultVisibility && Function.isExternallyVisible();
}

/// Reopens the function's namespaces and takes its address there.
Binding spellFromInside(const FunctionDecl &Function, StringRef Unique, Speller &Spell) {
  Binding Result;
  Result.Prelude = "constexpr auto " + Unique.str() + " = " + Spell.address(Function, false) + ";";
  Result.Address = "::" + Unique.str();
  for (const DeclContext *Scope = Function.getDeclContext(); Scope; Scope = Scope->getParent())
    if (const auto *Namespace = dyn_cast<NamespaceDecl>(Scope)) {
      const std::string Name = Namespace->getName().str();
      Result.Prelude = (Namespace->isInline() ? "inline namespace " : "namespace ") + Name + " { " +
                       Result.Prelude + " }";
      if (!Name.empty())
        Result.Address = "::" + Name + Result.Address;
    }
  return Result;
}

} // namespace

std::optional<Binding> spellAddress(const SourceKernel &K, StringRef Unique, Reporter &Report) {
  Speller Spell(K.Function->getASTContext());
  Binding Result;
  if (K.Lambda) {
    Result.Address = Spell.nullOf(K.Function->getType());
    Result.Sites = K.Sites;
    return Result;
  }
  if (isHidden(*K.Function))
    Result = spellFromInside(*K.Function, Unique, Spell);
  else
    Result.Address = Spell.address(*K.Function);
  Result.IsExported = isExported(*K.Function);
  Result.MayHaveTwins = K.Function->isExternallyVisible() &&
                        (K.Function->isInlined() || K.Function->isTemplateInstantiation());
  if (Spell.obstacle().empty())
    return Result;
  Report.error(Refusal::Unspellable, K.Request, {Spell.obstacle()});
  return std::nullopt;
}

std::string spellArgument(const TemplateArgument &Argument, const ASTContext &Context,
                          std::string &Obstacle) {
  Speller Spell(Context);
  std::string Text = Spell.argument(Argument);
  Obstacle = Spell.obstacle();
  return Text;
}

std::optional<std::string> spellClass(const CXXRecordDecl &Class) {
  Speller Spell(Class.getASTContext());
  const std::string Name = Spell.name(Class);
  if (!Spell.obstacle().empty())
    return std::nullopt;
  // A function may have the same name.
  return Class.getIdentifier() ? (Class.getKindName() + " " + Name).str() : Name;
}

std::string displayName(QualType Type, const ASTContext &Context) {
  return withPublicNames(Type.getAsString(displayPolicy(Context)));
}

std::string displayName(const NamedDecl &Decl) {
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Decl.getNameForDiagnostic(Out, displayPolicy(Decl.getASTContext()), /*Qualified=*/true);
  return withPublicNames(Name);
}

} // namespace axlec
