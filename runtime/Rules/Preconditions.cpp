#include "Preconditions.h"

#include "Errors/Faults.h"
#include "Memory/Overlap.h"
#include "Memory/Strides.h"

#include <algorithm>
#include <cstring>

using namespace axle::format;

namespace axle::runtime {
namespace {

bool matches(const Parameter &P, const detail::argument &Given) {
  if (P.Use == Access::value)
    return Given.value != nullptr;
  const region &Elements = Given.array.elements;
  return !Given.value && P.IsSplit == (Given.whole_rows >= 0) &&
         static_cast<std::uint32_t>(Elements.rank) == P.Rank &&
         static_cast<std::uint32_t>(Elements.element_size) == P.Element.Bytes;
}

void checkPointer(const Image &Plan, std::size_t Index, const detail::argument &Given) {
  const region &Elements = Given.array.elements;
  if (Elements.size() == 0)
    return;
  if (!Elements.data)
    throw error(errc::argument, nameOfArgument(Plan, Index) + " has shape " +
                                    formatShape(extentsOf(Elements)) + " but a null pointer");
  if ((addressOf(Elements.data) & (Given.alignment - 1)) != 0)
    throw error(errc::argument, nameOfArgument(Plan, Index) + " is not aligned to the " +
                                    std::to_string(Given.alignment) + " bytes that " +
                                    Plan.Parameters[Index].Element.Spelling + " needs");
}

void checkOutput(const Image &Plan, Arguments Given, std::size_t Index) {
  const region &Elements = Given[Index].array.elements;
  if (overlapsItself(Elements))
    throw error(errc::overlap, nameOfArgument(Plan, Index) + " is written, but shape " +
                                   formatShape(extentsOf(Elements)) + " with strides " +
                                   formatShape({Elements.strides, extentsOf(Elements).size()}) +
                                   " names an element twice");
  for (std::size_t Other = 0; Other < Index; ++Other)
    if (isWritten(Plan.Parameters[Other]) && overlap(Given[Other].array.elements, Elements))
      throw error(errc::overlap, nameOfArgument(Plan, Other) + " and " +
                                     nameOfArgument(Plan, Index) +
                                     " are both written, but share an element");
}

std::vector<index_t> valuesOf(const Shape &Ids, std::span<const std::int64_t> Sizes) {
  std::vector<index_t> Values;
  for (SizeId Id : Ids)
    Values.push_back(Sizes[Id]);
  return Values;
}

bool holds(const Check &Rule, std::span<const std::int64_t> Sizes) {
  if (Rule.What != Fault::too_many_elements)
    return Sizes[Rule.Holds] != 0;
  index_t Extents[detail::max_rank];
  std::ranges::transform(Rule.First, Extents, [&](SizeId Id) { return Sizes[Id]; });
  return !hasTooManyElements({Extents, Rule.First.size()});
}

} // namespace

std::string nameOfArgument(const Image &Plan, std::size_t Index) {
  const std::string &Name = Plan.Parameters[Index].Name;
  return Name.empty() ? "argument " + std::to_string(Index + 1) : "argument '" + Name + "'";
}

void checkArguments(const Image &Plan, Arguments Given) {
  if (!std::ranges::equal(Plan.Parameters, Given, matches))
    throw error(errc::load, "it was compiled with other parameters than this launch passes");
  for (std::size_t Index = 0; Index < Given.size(); ++Index) {
    if (Plan.Parameters[Index].Use != Access::value)
      checkPointer(Plan, Index, Given[Index]);
    if (isWritten(Plan.Parameters[Index]))
      checkOutput(Plan, Given, Index);
  }
}

bool needsCopy(const Image &Plan, Arguments Given, std::size_t In, bool TrustsPlan) {
  if (Plan.Parameters[In].Use != Access::in)
    return false;
  const region &Read = Given[In].array.elements;
  for (std::size_t Out = 0; Out < Given.size(); ++Out) {
    const region &Written = Given[Out].array.elements;
    if (!isWritten(Plan.Parameters[Out]) || !overlap(Read, Written))
      continue;
    auto IsThisPair = [&](const SafeAlias &Safe) { return Safe.In == In && Safe.Out == Out; };
    if (!TrustsPlan || !areIdentical(Read, Written) ||
        std::ranges::none_of(Plan.SafeAliases, IsThisPair))
      return true;
  }
  return false;
}

void evaluateSteps(std::span<const Size> Steps, SizeId First, Arguments Given,
                   std::span<const region> Arrays, std::int64_t *Values) {
  auto LeafValue = [&](SizeId Id, const Size &Leaf) {
    const auto &[Op, A, B, C] = Leaf;
    if (Op == SizeOp::Extent)
      return B == 0 && Given[A].whole_rows >= 0 ? Given[A].whole_rows : Arrays[A].extents[B];
    if (Op != SizeOp::Argument)
      return Op == SizeOp::Stride ? Arrays[A].strides[B] : Values[Id];
    std::int64_t Value = 0;
    std::memcpy(&Value, static_cast<const std::byte *>(Given[A].value) + B, C);
    return Value;
  };
  evaluate(Steps, Values, LeafValue, First);
}

void evaluateSizes(const Image &Plan, const Block &Part, Arguments Given,
                   std::span<const region> Arrays, std::vector<std::int64_t> &Sizes) {
  Sizes.resize(Plan.Sizes.size());
  evaluateSteps({Plan.Sizes.data() + Part.Sizes.First, Plan.Sizes.data() + Part.Sizes.End},
                Part.Sizes.First, Given, Arrays, Sizes.data());
  for (const std::uint32_t Index : Part.Checks.numbers())
    if (const Check &Rule = Plan.Checks[Index]; !holds(Rule, Sizes))
      throw makeFault(Rule.What, valuesOf(Rule.First, Sizes), valuesOf(Rule.Second, Sizes),
                      lineOf(Rule.Where));
}

} // namespace axle::runtime
