#include "Buffers.h"

#include "Memory/Strides.h"

#include <axle/error.h>

#include <algorithm>

using namespace axle::format;

namespace axle::runtime {

static error otherResults() {
  return {errc::load, "it was compiled with other results than this launch expects"};
}

region layoutOf(const Buffer &B, std::span<const std::int64_t> Sizes) {
  index_t Extents[detail::max_rank];
  std::ranges::transform(B.Extents, Extents, [&](SizeId Id) { return Sizes[Id]; });
  return region::row_major(nullptr, static_cast<int>(B.ElementBytes),
                           static_cast<int>(B.Extents.size()), Extents);
}

void shorten(std::span<detail::result> Results, const detail::result_length &To) {
  if (To.result >= Results.size() || Results[To.result].array.rank != 1)
    throw otherResults();
  index_t &Extent = Results[To.result].array.extents[0];
  Extent = std::clamp<index_t>(To.length, 0, Extent);
}

std::optional<std::uint64_t> findSpareTemporary(const Image &Plan, std::uint32_t First,
                                                std::uint32_t New,
                                                std::span<const std::int64_t> Sizes,
                                                std::span<const std::uint64_t> Addresses) {
  const Buffer &Wanted = Plan.Buffers[New];
  auto BytesOf = [&](const Buffer &B) { return rangeOf(layoutOf(B, Sizes)).size(); };
  auto IsLiveAt = [&](std::uint64_t Address) {
    for (std::uint32_t I = First; I < New; ++I)
      if (Addresses[I] == Address && Plan.Buffers[I].FirstStage <= Wanted.LastStage &&
          Wanted.FirstStage <= Plan.Buffers[I].LastStage)
        return true;
    return false;
  };
  for (std::uint32_t I = First; I < New; ++I)
    if (Plan.Buffers[I].Kind == BufferKind::Temporary &&
        BytesOf(Plan.Buffers[I]) == BytesOf(Wanted) && !IsLiveAt(Addresses[I]))
      return Addresses[I];
  return std::nullopt;
}

detail::result &slotOf(const Buffer &B, std::span<detail::result> Results) {
  if (B.Index >= Results.size() ||
      (Results[B.Index].value != nullptr) != (B.Kind == BufferKind::ValueResult))
    throw otherResults();
  return Results[B.Index];
}

} // namespace axle::runtime
