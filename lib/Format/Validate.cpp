#include "Validate.h"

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
    checkEach(Kernel.Variables);
    for (const Parameter &P : Kernel.Variables)
      require(P.Use != Access::value || P.Element.Bytes == sizeof(std::int64_t),
              "a variable is malformed");
    checkEach(Kernel.Results);
    checkProgram(Kernel.Sizes, nullptr);
    checkEach(Kernel.Checks);
    checkEach(Kernel.Sites);
    checkEach(Kernel.Buffers);
    checkEach(Kernel.SafeAliases);
    checkEach(Kernel.Stages, MaxWords, Kernel.Targets.size());
    checkEach(Kernel.CpuStages, MaxCpuWords, std::size_t{0});
    checkEach(Kernel.CpuCodes);
    require(Kernel.Splits.empty() || Kernel.Splits.size() == Kernel.Stages.size(),
            "a stage is not split");
    checkEach(Kernel.Splits);
    require(!Kernel.Blocks.empty() || Kernel.Variables.empty(), "variables belong to no block");
    if (!Defect)
      checkEach(Kernel.Blocks);
    forEachStep(Kernel.Steps, [&](const Step &S) { check(S); });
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
    return Index < Kernel.parameterCount() && Kernel.parameter(Index).Use == Access::value;
  }
  bool isArray(std::uint64_t Index) const {
    return Index < Kernel.parameterCount() && !isValue(Index);
  }

  std::uint64_t valueBytes(std::uint64_t Index) const {
    return Kernel.parameter(Index).Element.Bytes;
  }

  void check(SizeId Id) { require(Id < Kernel.Sizes.size(), "a size is not defined"); }
  void check(Fault What) { require(What <= Fault::quantile_range, "a rule is unknown"); }
  void check(const FaultSite &Site) { check(Site.What); }

  void check(const Parameter &P) {
    require(P.Use <= Access::inout && P.Rank <= detail::max_rank, "a parameter is malformed");
    check(P.Element);
  }

  void check(const ReturnValue &R) {
    require(R.Rank <= (R.IsArray ? detail::max_rank : 0), "a result is malformed");
    check(R.Element);
  }

  void check(const Type &T) {
    require(T.Code <= TypeCode::Pointer, "a type has an unknown code");
    for (const Field &F : T.Fields) {
      double Bytes = F.Bits > 0 ? (static_cast<double>(F.FirstBit) + F.Bits) / 8 : F.Element.Bytes;
      for (const std::uint32_t Extent : F.Extents)
        Bytes *= Extent;
      require(F.Offset + Bytes <= T.Bytes, "a field lies outside its struct");
      check(F.Element);
    }
  }

  /// `Within` is null for the kernel's own program.
  void checkProgram(const SizeProgram &Steps, const Stage *Within) {
    for (const Size &S : Steps) {
      const auto Earlier = static_cast<std::uint64_t>(&S - Steps.data());
      if (static_cast<std::size_t>(S.Op) >= std::size(TraitsOfSizeOps))
        return require(false, "a size has an unknown operation");
      if (S.isLeaf())
        checkLeaf(S, Within);
      else
        require(std::max<std::uint64_t>(
                    {std::uint64_t(S.A), std::uint64_t(S.B), std::uint64_t(S.C)}) < Earlier,
                "a size uses a later one");
    }
  }

  void checkLeaf(const Size &S, const Stage *Within) {
    const auto A = static_cast<std::uint64_t>(S.A), B = static_cast<std::uint64_t>(S.B),
               C = static_cast<std::uint64_t>(S.C);
    switch (S.Op) {
    case SizeOp::Argument:
      return require(!Within && isValue(A) && C <= sizeof(std::int64_t) && B <= valueBytes(A) &&
                         B + C <= valueBytes(A),
                     "a size reads outside its argument");
    case SizeOp::Extent:
    case SizeOp::Stride:
      return require(!Within && isArray(A) && B < Kernel.parameter(A).Rank,
                     "a size reads a missing axis");
    case SizeOp::OfPiece:
      return require(!Within && A < Kernel.Splits.size(), "a size reads a missing stage");
    case SizeOp::OfShard:
      return require(!Within && A < Kernel.Buffers.size(), "a size reads a missing buffer");
    case SizeOp::OfKernel:
      return require(Within && A < Kernel.Sizes.size(), "a size is not defined");
    case SizeOp::AddressBits:
      return require(Within && A < Within->Addresses.size(), "a size reads a missing address");
    case SizeOp::CacheBytes:
    case SizeOp::SharedBytes:
    case SizeOp::ClusterBlocks:
    case SizeOp::Target:
    case SizeOp::Arch:
      return require(Within, "a kernel's size depends on the device");
    default:
      return;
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
    require(B.Kind <= BufferKind::Window, "a buffer has an unknown kind");
    require(B.Kind != BufferKind::Window || B.Index < Kernel.Buffers.size(),
            "a window has no buffer");
    check(B.WholeRows);
    require(B.Kind != BufferKind::Parameter || isArray(B.Index), "a buffer has no parameter");
    require(B.Extents.size() <= detail::max_rank, "a buffer has too many axes");
    require(B.Kind != BufferKind::ArrayResult || B.Index < Kernel.Results.size(),
            "a buffer has no result");
    checkEach(B.Extents);
    if (B.isResult() && B.Index < Kernel.Results.size()) {
      const ReturnValue &R = Kernel.Results[B.Index];
      require(R.IsArray == (B.Kind == BufferKind::ArrayResult) && R.Rank == B.Extents.size() &&
                  R.Element.Bytes >= B.ElementBytes,
              "a buffer does not fit its result");
    }
  }

  void check(const Split &S) {
    Split::forEachSize(S, [&](SizeId Id) { check(Id); });
    for (const Window &W : S.Windows)
      require(W.Buffer < Kernel.Buffers.size(), "a window has no buffer");
    for (const std::uint32_t Index : S.Collected)
      require(Index < Kernel.Buffers.size(), "a missing buffer is collected");
  }

  void check(const SafeAlias &Alias) {
    require(isArray(Alias.In) && isArray(Alias.Out), "an alias names no array");
  }

  void check(const Block &B) {
    auto Fits = [](Range Part, const auto &List) {
      return Part.First <= Part.End && Part.End <= List.size();
    };
    require(Fits(B.Sizes, Kernel.Sizes) && Fits(B.Checks, Kernel.Checks) &&
                Fits(B.Buffers, Kernel.Buffers) && Fits(B.Stages, Kernel.Stages),
            "a block lies outside its kernel");
  }

  void check(const Step &S) {
    auto IsInteger = [&](std::uint32_t Index) {
      return Index >= Kernel.Parameters.size() && isValue(Index);
    };
    auto IsScalar = [&](std::uint32_t Index, std::uint32_t Bytes) {
      return isArray(Index) && Kernel.parameter(Index).Rank == 0 && valueBytes(Index) == Bytes;
    };
    checkProgram(S.Sizes, nullptr);
    for (const auto *Changes : {&S.Starts, &S.Advances})
      for (const SizeWord &W : *Changes)
        require(W.Size < S.Sizes.size() && IsInteger(W.Word), "a loop counts with no integer");
    switch (S.Kind) {
    case StepKind::Run:
      return require(S.Subject < Kernel.Blocks.size(), "a step runs a missing block");
    case StepKind::Swap:
    case StepKind::Copy:
      return require(isArray(S.Subject) && isArray(S.Other) &&
                         valueBytes(S.Subject) == valueBytes(S.Other),
                     "a step moves unlike arrays");
    case StepKind::Fetch:
      return require(IsScalar(S.Subject, sizeof(std::int64_t)) && IsInteger(S.Other),
                     "a step fetches no integer");
    case StepKind::If:
    case StepKind::Loop:
      return require(S.IsOnDevice ? IsScalar(S.Subject, 1) : S.Condition < S.Sizes.size(),
                     "a step has no condition");
    }
    require(false, "a step has an unknown kind");
  }

  void check(const CpuCode &Code) {
    std::size_t Variants = 0;
    for (const Stage &S : Kernel.CpuStages) {
      Variants += S.Variants.size();
      require(S.Words % 2 == 0, "a parameter block has a wrong size");
    }
    require(Kernel.CpuStages.size() == Kernel.Stages.size() && Code.Entries.size() == Variants,
            "a stage has no code for the CPU");
    for (const std::uint32_t Entry : Code.Entries)
      require(Entry < Code.Bytes.size(), "an entry lies outside its code");
    for (const Fixup &Each : Code.Fixups)
      require(Each.Offset + sizeof(std::uint64_t) <= Code.Bytes.size(),
              "an address lies outside its code");
  }

  void check(const Stage &S, std::uint32_t MostWords, std::size_t Targets) {
    require(S.Words >= FirstFreeWord && S.Words <= MostWords, "a parameter block has a wrong size");
    require(!S.Variants.empty(), "a stage has no code");
    checkWords(S, S.GuardWord, 1);
    checkProgram(S.Program, &S);
    checkEach(S.Extents);
    checkEach(S.Addresses, S);
    checkEach(S.Sizes, S);
    checkEach(S.Values, S);
    checkEach(S.Variants, S, Targets);
  }

  void checkWords(const Stage &S, std::uint64_t First, std::uint64_t Count) {
    require(Count == 0 || First + Count <= S.Words, "a word lies outside its parameter block");
  }

  void check(const AddressWord &W, const Stage &S) {
    require(W.Buffer == NoBuffer || W.Buffer < Kernel.Buffers.size(), "an operand has no buffer");
    check(W.Offset);
    checkWords(S, W.Word, 1);
  }

  void check(const SizeWord &W, const Stage &S) {
    check(W.Size);
    checkWords(S, W.Word, 1);
  }

  void check(const ValueWords &W, const Stage &S) {
    require(isValue(W.Parameter), "a stage takes a missing value");
    if (isValue(W.Parameter))
      checkWords(S, W.Word, (valueBytes(W.Parameter) + 7) / 8);
  }

  void check(const Variant &V, const Stage &S, std::size_t Targets) {
    require(V.Threads > 0, "a variant has no threads");
    require(std::max({V.Applies, V.IsPreferred, V.Blocks, V.Passes, V.IdleInLastPass,
                      V.ScratchBytes, V.ArenaBytes, V.MoreSharedBytes, V.ClusterBlocks,
                      V.ThreadBytes, V.Turn}) < S.Program.size(),
            "a size is not defined");
    for (const SizeWord &W : V.Geometry) {
      require(W.Size < S.Program.size(), "a size is not defined");
      checkWords(S, W.Word, 1);
    }
    require(V.Ptx.size() == Targets, "a variant lacks code for a target");
    require(V.Cubins.size() == V.Ptx.size(), "a variant's cubins do not match its targets");
  }

  const Image &Kernel;
  const char *Defect = nullptr;
};

} // namespace

const char *findDefect(const Image &Kernel) { return Validator(Kernel).run(); }

} // namespace axle::format
