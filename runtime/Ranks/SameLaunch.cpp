// Ranks that disagree on an extent or a count would wait for messages that never come.
#include "SharedRun.h"

#include "Errors/Faults.h"
#include "Format/Envelope.h"

#include <algorithm>
#include <numeric>
#include <utility>

using namespace axle::format;

namespace axle::runtime {
namespace {

struct Hash {
  void add(const void *Data, std::size_t Bytes) {
    Value = checksum({static_cast<const char *>(Data), Bytes}, Value);
  }

  /// Without padding, and without what may hold an address or unused bits.
  void add(const Type &T, const std::byte *Data) {
    if (T.Code > TypeCode::Opaque && T.Code < TypeCode::Struct)
      add(Data, T.Bytes);
    for (const Field &F : T.Fields)
      if (T.Code == TypeCode::Struct && F.Bits == 0) {
        const std::size_t Count =
            std::accumulate(F.Extents.begin(), F.Extents.end(), std::size_t{1}, std::multiplies());
        for (std::size_t I = 0; I < Count; ++I)
          add(F.Element, Data + F.Offset + I * F.Element.Bytes);
      }
  }

  std::uint64_t Value = checksum();
};

std::int64_t hashOf(const SharedLaunch &Launch, std::size_t Index) {
  const detail::argument &Given = Launch.Given[Index];
  Hash Result;
  if (Given.value) {
    Result.add(Launch.Plan.Parameters[Index].Element, static_cast<const std::byte *>(Given.value));
    for (const Size &Each : Launch.Plan.Sizes)
      if (Each.Op == SizeOp::Argument && std::cmp_equal(Each.A, Index))
        Result.add(static_cast<const std::byte *>(Given.value) + Each.B, Each.C);
  } else if (Given.whole_rows < 0) {
    const std::span Extents = extentsOf(Given.array.elements);
    Result.add(Extents.data(), Extents.size_bytes());
  } else {
    const std::span Extents = extentsOf(Given.array.elements).subspan(1);
    Result.add(Extents.data(), Extents.size_bytes());
    const std::span Starts = Launch.Layout.startsOf(Index);
    Result.add(Starts.data(), Starts.size_bytes());
  }
  return static_cast<std::int64_t>(Result.Value);
}

/// The first rank whose number is not that of rank 0, or else 0.
std::size_t dissenter(Agreement &All, std::uint64_t Own) {
  const std::vector Numbers = All.vote(static_cast<std::int64_t>(Own));
  return (std::ranges::find_if(Numbers, [&](std::int64_t N) { return N != Numbers.front(); }) -
          Numbers.begin()) %
         Numbers.size();
}

} // namespace

void agreeOnLaunch(const SharedLaunch &Launch, bool IsReference) {
  Hash OfKernel;
  OfKernel.add(Launch.Plan.Name.data(), Launch.Plan.Name.size());
  OfKernel.add(&Launch.Plan.Where.Line, sizeof Launch.Plan.Where.Line);
  OfKernel.add(&IsReference, sizeof IsReference);
  for (const Parameter &P : Launch.Plan.Parameters)
    OfKernel.add(&P.IsSplit, sizeof P.IsSplit);
  Hash OfAll = OfKernel;
  for (std::size_t I = 0; I < Launch.Given.size(); ++I) {
    const std::int64_t Own = hashOf(Launch, I);
    OfAll.add(&Own, sizeof Own);
  }
  if (dissenter(Launch.All, OfAll.Value) == 0)
    return;

  auto Refuse = [&](std::size_t Rank, const std::string &What) {
    if (Rank != 0)
      throw SharedFailure(Launch.Source.blame(
          {errc::argument, "ranks 0 and " + std::to_string(Rank) + " differ in " + What}));
  };
  Refuse(dissenter(Launch.All, OfKernel.Value),
         "the kernel that they launch, or in whether they run the reference");
  for (std::size_t I = 0; I < Launch.Given.size(); ++I)
    Refuse(dissenter(Launch.All, hashOf(Launch, I)),
           nameOfArgument(Launch.Plan, I) + ", which must be the same on every rank");
}

} // namespace axle::runtime
