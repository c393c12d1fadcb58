#include "Variables.h"

#include "Errors/Faults.h"
#include "Memory/Strides.h"

#include <algorithm>
#include <numeric>

using namespace axle::format;

namespace axle::runtime {

Variables::Variables(const Image &Plan, Arguments Given, std::vector<region> &Arrays,
                     Allocator Allocate)
    : Plan(Plan), Arrays(Arrays), Allocate(std::move(Allocate)), All(Given.begin(), Given.end()),
      Integers(Plan.parameterCount()), Capacities(Plan.parameterCount() + 1),
      Bound(Plan.parameterCount() + 1) {
  Arrays.resize(Given.size());
  Arrays.resize(Bound.size());
  All.resize(Plan.parameterCount());
  for (std::size_t I = Given.size(); I < All.size(); ++I)
    if (Plan.parameter(I).Use == Access::value)
      All[I].value = &Integers[I];
  std::iota(Bound.begin(), Bound.end(), 0);
}

void Variables::enter(const Block &Part, std::vector<std::int64_t> &Sizes) {
  evaluateSizes(Plan, Part, All, Arrays, Sizes);
  bool HasNewStrides = false;
  for (const std::uint32_t I : Part.Buffers.numbers())
    if (const Buffer &B = Plan.Buffers[I];
        B.Kind == BufferKind::Parameter && B.Index >= Plan.Parameters.size()) {
      region Like{nullptr, static_cast<int>(B.ElementBytes), static_cast<int>(B.Extents.size())};
      // They were not checked if a branch that would have given it elements was not taken.
      std::ranges::transform(B.Extents, Like.extents,
                             [&](SizeId Id) { return std::max<index_t>(Sizes[Id], 0); });
      HasNewStrides |= reshape(B.Index, Like);
    }
  if (HasNewStrides)
    evaluateSizes(Plan, Part, All, Arrays, Sizes);
}

std::span<const std::int64_t> Variables::evaluate(const Step &S) {
  OfStep.resize(S.Sizes.size());
  evaluateSteps(S.Sizes, 0, All, Arrays, OfStep.data());
  return OfStep;
}

void Variables::assign(std::span<const SizeWord> Changes, std::span<const std::int64_t> Values) {
  for (const auto &[Size, Index] : Changes)
    Integers[Index] = Values[Size];
}

bool Variables::advance(const Step &S) {
  const std::span Values = evaluate(S);
  if (Values[S.Condition])
    assign(S.Advances, Values);
  return Values[S.Condition] != 0;
}

void Variables::lend(std::uint32_t Index, std::uint64_t Address) {
  Arrays[Index] = {pointerTo(Address), 1};
}

void Variables::swap(std::uint32_t A, std::uint32_t B) {
  std::swap(Arrays[A], Arrays[B]);
  std::swap(Capacities[A], Capacities[B]);
  std::swap(Bound[A], Bound[B]);
}

bool Variables::reshape(std::uint32_t Index, const region &Like) {
  region &Own = Arrays[Index];
  if (Own.element_size == Like.element_size && std::ranges::equal(extentsOf(Own), extentsOf(Like)))
    return false;
  constexpr std::uint64_t LeastBytes = 256;
  Own = region::row_major(Own.data, Like.element_size, Like.rank, Like.extents);
  if (const std::uint64_t Bytes = rangeOf(Own).size(); Bytes > Capacities[Index]) {
    const std::uint64_t Wanted = std::max({Bytes, 2 * Capacities[Index], LeastBytes});
    Own.data = pointerTo(Allocate(Wanted));
    Capacities[Index] = Wanted;
  }
  return true;
}

bool Variables::isNeeded(std::uint32_t Index) const {
  return Index < Plan.Parameters.size() ||
         (AreOwnNeeded && Index < Plan.parameterCount() &&
          Plan.parameter(Index).Use != Access::out && Arrays[Index].element_size > 0);
}

std::uint32_t Variables::holderOf(std::uint32_t Buffer) const {
  return std::ranges::find(Bound, Buffer) - Bound.begin();
}

void Variables::restore(const Binding &Wanted,
                        const std::function<void(const region &, const region &)> &Copy) {
  const std::uint32_t Extra = Bound.size() - 1;
  auto Move = [&](std::uint32_t From, std::uint32_t To) {
    reshape(To, Arrays[From]);
    Copy(Arrays[From], Arrays[To]);
    swap(From, To);
  };
  auto IsAway = [&](std::uint32_t I) { return Bound[I] != Wanted[I] && isNeeded(I); };
  const auto Numbers = std::views::iota(0U, Extra);
  while (std::ranges::any_of(Numbers, IsAway)) {
    const auto Free = std::ranges::find_if(
        Numbers, [&](std::uint32_t I) { return IsAway(I) && !isNeeded(holderOf(Wanted[I])); });
    if (Free != Numbers.end())
      Move(*Free, holderOf(Wanted[*Free]));
    else
      Move(*std::ranges::find_if(Numbers, IsAway), Extra);
  }
  rebind(Wanted);
}

void Variables::rebind(const Binding &Wanted) {
  for (std::uint32_t I = 0; I < Bound.size(); ++I)
    if (Bound[I] != Wanted[I])
      swap(I, holderOf(Wanted[I]));
}

} // namespace axle::runtime
