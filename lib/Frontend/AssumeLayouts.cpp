// Compilers do not always lay a class out alike: g++ and Clang differ on when a base's tail padding
// is reused. The kernels have Clang's layout, so the host compiler is made to confirm it.
#include "Kernels.h"

#include "clang/AST/CXXInheritance.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using llvm::formatv;

namespace axlec {
namespace {

/// Its members' names are no part of its interface, and differ between versions.
bool isFromStandardLibrary(const Decl &D) {
  for (const DeclContext *Scope = D.getDeclContext(); Scope; Scope = Scope->getParent())
    if (const auto *Namespace = dyn_cast<NamespaceDecl>(Scope);
        Namespace && (Namespace->isStdNamespace() || Namespace->getName().starts_with("__")))
      return true;
  return false;
}

/// Whether a constant expression can make one from bytes.
bool allowsBitCast(QualType Type, const ASTContext &Context) {
  Type = Context.getBaseElementType(Type);
  if (Type.isVolatileQualified() || !Type->isLiteralType(Context))
    return false;
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class)
    return (Type->isIntegralOrEnumerationType() || Type->isRealFloatingType()) &&
           Context.getTypeSize(Type) <= 64;
  auto Allows = [&](QualType Part) { return allowsBitCast(Part, Context); };
  return !Class->isUnion() &&
         all_of(Class->bases(), [&](const CXXBaseSpecifier &B) { return Allows(B.getType()); }) &&
         all_of(Class->fields(), [&](const FieldDecl *F) { return Allows(F->getType()); });
}

/// A class, and how the generated file names it.
struct Named {
  const CXXRecordDecl &Class;
  std::string Spelling;
};

class Collector {
public:
  Collector(Sema &S, llvm::DenseSet<const Decl *> &Seen, Layouts &Assumed)
      : S(S), Context(S.Context), Seen(Seen), Assumed(Assumed) {}

  /// `Spelling` may be empty, or name an array of the type.
  void visit(QualType Type, const std::string &Spelling) {
    const CXXRecordDecl *Class = Context.getBaseElementType(Type)->getAsCXXRecordDecl();
    if (!Class || !Class->hasDefinition() || Class->isEmpty() || Class->isLambda() ||
        isAxleName(*Class, "detail::floats::float16"))
      return;
    Class = Class->getDefinition();
    if (isFromStandardLibrary(*Class)) {
      for (const CXXBaseSpecifier &Base : Class->bases())
        visit(Base.getType(), "");
      for (const FieldDecl *Field : Class->fields())
        visit(Field->getType(), "");
      return;
    }
    const std::optional<std::string> Name =
        Spelling.empty() ? spellClass(*Class) : "::axle::detail::bare_t<" + Spelling + ">";
    if (Name && Seen.insert(Class).second)
      visitClass({*Class, *Name});
  }

private:
  void visitClass(const Named &Whole) {
    const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Whole.Class);
    for (const CXXBaseSpecifier &Specifier : Whole.Class.bases()) {
      const CXXRecordDecl &Base = *Specifier.getType()->getAsCXXRecordDecl();
      if (Base.isEmpty() || isAmbiguous(Whole.Class, Specifier.getType()))
        continue;
      // A local class can still be named as a member of what derives from it.
      const std::string Name =
          spellClass(Base).value_or(formatv("struct {0}::{1}", Whole.Spelling, Base.getName()));
      const int64_t Offset = Layout.getBaseClassOffset(&Base).getQuantity();
      assume(formatv("::axle::detail::has_base_at<{0}, {1}>({2})", Whole.Spelling, Name, Offset),
             formatv("the base '{0}' of '{1}' at byte {2}", displayName(Base),
                     displayName(Whole.Class), Offset),
             Specifier.getBeginLoc());
      visit(Specifier.getType(), Name);
      checkBitFieldAfter(Whole, Base, Name);
    }
    visitFields(Whole, Whole.Class, 0);
    const int64_t Bytes = Layout.getSize().getQuantity();
    assume(formatv("sizeof({0}) == {1}", Whole.Spelling, Bytes),
           formatv("'{0}' in {1} bytes", displayName(Whole.Class), Bytes),
           Whole.Class.getLocation());
  }

  /// `Holder` is the class itself, or an anonymous struct or union at bit `Start` in it.
  void visitFields(const Named &Whole, const RecordDecl &Holder, uint64_t Start) {
    for (const FieldDecl *Field : Holder.fields()) {
      const uint64_t Bit = Start + Context.getFieldOffset(Field);
      if (Field->isAnonymousStructOrUnion()) {
        visitFields(Whole, *Field->getType()->getAsRecordDecl(), Bit);
        continue;
      }
      if (!Field->getIdentifier() || Field->isZeroSize(Context) ||
          Field->getType()->isReferenceType() || Field->getType()->isIncompleteType())
        continue;
      if (S.getPreprocessor().isMacroDefined(Field->getIdentifier()))
        Assumed.ShadowedNames.emplace(Field->getName());
      if (Field->isBitField()) {
        checkBitField(Whole, *Field, Bit);
        continue;
      }
      const std::string Type = formatv("decltype({0})", memberOf(Whole, *Field));
      const int64_t Bytes = Context.getTypeSizeInChars(Field->getType()).getQuantity();
      visit(Field->getType(), Type);
      assume(formatv("__builtin_offsetof({0}, {1}) == {2} && sizeof({3}) == {4}", Whole.Spelling,
                     Field->getName(), Bit / 8, Type, Bytes),
             formatv("'{0}' in {1} bytes at byte {2}", nameOf(Whole, *Field), Bytes, Bit / 8),
             Field->getLocation());
    }
  }

  /// A bit-field has no address, but g++ can read it from an object in which only its bits are set.
  void checkBitField(const Named &Whole, const FieldDecl &Field, uint64_t Bit) {
    const unsigned Width = Field.getBitWidthValue();
    if (!allowsBitCast(Context.getCanonicalTagType(&Whole.Class), Context) ||
        Width > Context.getIntWidth(Field.getType()))
      return;
    const bool IsSigned = Field.getType()->isSignedIntegerOrEnumerationType();
    assume(formatv("::axle::detail::is_all_ones(::axle::detail::with_bits<{0}>({1}, {2}).{3}, {4})",
                   Whole.Spelling, Bit, Width, Field.getName(), IsSigned ? 64 : Width),
           describeBits(Whole, Field, Bit), Field.getLocation(), "!defined __clang__");
  }

  /// Where that cannot be done, any compiler still shows where a like field would follow the base.
  void checkBitFieldAfter(const Named &Whole, const CXXRecordDecl &Base, StringRef BaseName) {
    if (Whole.Class.getNumBases() != 1 || Whole.Class.field_empty() || Base.isPolymorphic() ||
        Whole.Class.hasAttr<PackedAttr>() || Whole.Class.hasAttr<MaxFieldAlignmentAttr>() ||
        Whole.Class.isMsStruct(Context))
      return;
    const FieldDecl &First = **Whole.Class.field_begin();
    if (!First.isBitField() || !First.getIdentifier() || First.hasAttrs() ||
        First.getBitWidthValue() > Context.getIntWidth(First.getType()))
      return;
    const uint64_t Bit = Context.getFieldOffset(&First), Width = First.getBitWidthValue();
    assume(formatv("::axle::detail::bit_field_end<{0}, decltype({1}), {2}>() == {3}", BaseName,
                   memberOf(Whole, First), Width, llvm::divideCeil(Bit + Width, 8)),
           describeBits(Whole, First, Bit), First.getLocation());
  }

  bool isAmbiguous(const CXXRecordDecl &Class, QualType Base) const {
    CXXBasePaths Paths;
    Class.isDerivedFrom(Base->getAsCXXRecordDecl(), Paths);
    return Paths.isAmbiguous(Context.getCanonicalType(Base).getUnqualifiedType());
  }

  static std::string memberOf(const Named &Whole, const FieldDecl &Field) {
    return formatv("::std::declval<{0} &>().{1}", Whole.Spelling, Field.getName());
  }

  static std::string nameOf(const Named &Whole, const FieldDecl &Field) {
    return formatv("{0}::{1}", displayName(Whole.Class), Field.getName());
  }

  static std::string describeBits(const Named &Whole, const FieldDecl &Field, uint64_t Bit) {
    return formatv("'{0}' in {1} bits at bit {2}", nameOf(Whole, Field), Field.getBitWidthValue(),
                   Bit);
  }

  void assume(std::string Test, const std::string &What, SourceLocation At,
              std::string Condition = "") {
    const PresumedLoc Place = Context.getSourceManager().getPresumedLoc(At);
    Assumed.Facts.push_back(
        {std::move(Test),
         "kernels have " + What +
             ", and the host compiler does not; give both the same flags, and fill the end of a "
             "base with explicit padding or make the base a member",
         {Place.getFilename(), Place.getLine(), Place.getColumn()},
         std::move(Condition)});
  }

  Sema &S;
  ASTContext &Context;
  llvm::DenseSet<const Decl *> &Seen;
  Layouts &Assumed;
};

/// The types whose values cross for a parameter or a result, in the order of `crossing_t`.
void addCrossing(QualType Type, SmallVectorImpl<QualType> &All) {
  Type = Type.getNonReferenceType();
  const auto *Instance =
      dyn_cast_if_present<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl());
  if (isKernelArray(Instance)) {
    All.push_back(Instance->getTemplateArgs()[0].getAsType());
  } else if (Instance && Instance->isInStdNamespace() &&
             is_contained({"tuple", "pair"}, Instance->getName())) {
    ArrayRef<TemplateArgument> Parts = Instance->getTemplateArgs().asArray();
    for (const TemplateArgument &Part :
         Instance->getName() == "tuple" ? Parts.front().getPackAsArray() : Parts)
      addCrossing(Part.getAsType(), All);
  } else if (!Type->isVoidType()) {
    All.push_back(Type);
  }
}

} // namespace

void assumeLayouts(Sema &S, const FunctionDecl &Kernel, StringRef Address,
                   llvm::DenseSet<const Decl *> &Seen, Layouts &Assumed) {
  SmallVector<QualType> Crossing;
  for (const ParmVarDecl *Parameter : Kernel.parameters())
    addCrossing(Parameter->getType(), Crossing);
  addCrossing(Kernel.getReturnType(), Crossing);
  Collector Facts(S, Seen, Assumed);
  for (const auto [Index, Type] : enumerate(Crossing))
    Facts.visit(Type, formatv("::axle::detail::crossing_t<{0}, {1}>", Address, Index));
}

} // namespace axlec
