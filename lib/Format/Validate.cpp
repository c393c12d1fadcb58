#include "Validate.h"

#include "Geometry.h"
#include <axle/index.h>

#include <algorithm>

namespace axle::format {
namespace {

class Validator {
public:
  explicit Validator(const Image &Kernel) : Kernel(Kernel) {}

  const char *run() {
    require(std::ranges::is_sorted(Kernel.Targets), "the targets are out of order");
    checkEach(Kernel.Parameters);
    checkEach(Kernel.Results);
    checkEach(Kernel.Sizes);
    checkEach(Kernel.Checks);
    checkEach(Kernel.Sites);
    checkEach(Kernel.Buffers);
    checkEach(Kernel.SafeAliases);
    checkEach(Kernel.Stages);
    return Defect;
  }

private:
  void require(bool Holds, const char *Otherwise) {
    if (!Holds && !Defect)
      Defect = Otherwise;
  }

  template <typename T, typename... Context>
  void checkEach(const std::vector<T> &Items, const Context &...Within) {
    for (const T &Item : Items)
      check(Item, Within...);
  }

  bool isValue(std::uint64_t Index) const {
    return Index < Kernel.Parameters.size() && Kernel.Parameters[Index].Use == Access::value;
  }
  bool isArray(std::uint64_t Index) const {
    return Index < Kernel.Parameters.size() && !isValue(Index);
  }

  void check(SizeId Id) { require(Id < Kernel.Sizes.size(), "a size is not defined"); }
  void check(Fault What) { require(What <= Fault::empty_range, "a rule is unknown"); }
  void check(const FaultSite &Site) { check(Site.What); }

  void check(const Parameter &P) {
    require(P.Use <= Access::inout && P.Rank <= detail::max_rank, "a parameter is malformed");
  }

  void check(const ReturnValue &R) {
    require(R.Rank <= (R.IsArray ? detail::max_rank : 0), "a result is malformed");
  }

  void check(const Size &S) {
    const auto A = static_cast<std::uint64_t>(S.A), B = static_cast<std::uint64_t>(S.B),
               C = static_cast<std::uint64_t>(S.C);
    const auto Earlier = static_cast<std::uint64_t>(&S - Kernel.Sizes.data());
    switch (S.Op) {
    case SizeOp::Constant:
      return;
    case SizeOp::Argument:
      return require(isValue(A) && C <= sizeof(std::int64_t) && B <= Kernel.Parameters[A].Bytes &&
                         B + C <= Kernel.Parameters[A].Bytes,
                     "a size reads outside its argument");
    case SizeOp::Extent:
    case SizeOp::Stride:
      return require(isArray(A) && B < Kernel.Parameters[A].Rank, "a size reads a missing axis");
    default:
      require(S.Op <= SizeOp::Select, "a size has an unknown operation");
      require(A < Earlier && B < Earlier && (S.Op != SizeOp::Select || C < Earlier),
              "a size uses a later one");
    }
  }

  void check(const Check &C) {
    check(C.What);
    if (C.What != Fault::too_many_elements)
      check(C.Holds);
    require(C.First.size() <= detail::max_rank, "a check has too many axes");
    checkEach(C.First);
    checkEach(C.Second);
  }

  void check(const Buffer &B) {
    require(B.Kind <= BufferKind::ValueResult, "a buffer has an unknown kind");
    require(B.Kind != BufferKind::Parameter || isArray(B.Index), "a buffer has no parameter");
    require(B.Extents.size() <= detail::max_rank, "a buffer has too many axes");
    checkEach(B.Extents);
    if (B.Kind >= BufferKind::ArrayResult && B.Index < Kernel.Results.size()) {
      const ReturnValue &R = Kernel.Results[B.Index];
      require(R.IsArray == (B.Kind == BufferKind::ArrayResult) && R.Rank == B.Extents.size() &&
                  R.Bytes >= B.ElementBytes,
              "a buffer does not fit its result");
    }
  }

  void check(const SafeAlias &Alias) {
    require(isArray(Alias.In) && isArray(Alias.Out), "an alias names no array");
  }

  void check(const Stage &S) {
    require(S.Kind <= Skeleton::Axis, "a stage has an unknown kind");
    require(S.Axis >= detail::all_axes && S.Axis < std::ssize(S.Extents),
            "a stage runs along a missing axis");
    require(S.Words >= firstFreeWord(S.Extents.size()), "a parameter block is too small");
    require(!S.Variants.empty(), "a stage has no code");
    checkEach(S.Extents);
    checkEach(S.Bins);
    checkEach(S.Operands, S);
    checkEach(S.Sizes, S);
    checkEach(S.Values, S);
    checkEach(S.Variants);
  }

  void checkWords(const Stage &S, std::uint64_t First, std::uint64_t Count) {
    require(Count == 0 || First + Count <= S.Words, "a word lies outside its parameter block");
  }

  void check(const Operand &O, const Stage &S) {
    require(O.Buffer == NoBuffer || O.Buffer < Kernel.Buffers.size(), "an operand has no buffer");
    require(O.Strides.empty() || O.Strides.size() == S.Extents.size(),
            "an operand's rank is not its stage's");
    check(O.Offset);
    checkEach(O.Strides);
    checkWords(S, O.Word, 1);
    checkWords(S, O.StrideWord, O.Strides.size());
  }

  void check(const SizeWord &W, const Stage &S) {
    check(W.Size);
    checkWords(S, W.Word, 1);
  }

  void check(const ValueWords &W, const Stage &S) {
    require(isValue(W.Parameter), "a stage takes a missing value");
    if (isValue(W.Parameter))
      checkWords(S, W.Word, (std::uint64_t{Kernel.Parameters[W.Parameter].Bytes} + 7) / 8);
  }

  void check(const Variant &V) {
    require(V.Suits <= Layout::VectorBins && V.Threads > 0, "a variant is malformed");
    require(V.Ptx.size() == Kernel.Targets.size(), "a variant lacks code for a target");
    require(V.Cubins.size() == V.Ptx.size(), "a variant's cubins do not match its targets");
  }

  const Image &Kernel;
  const char *Defect = nullptr;
};

} // namespace

const char *findDefect(const Image &Kernel) { return Validator(Kernel).run(); }

} // namespace axle::format
