#include "Signature.h"

#include <cmath>
#include <cstring>

using axle::detail::type_kind;
using axle::detail::type_tag;

namespace axle::runtime {
namespace {

type_kind kindOf(const format::Type &Type) {
  switch (Type.IsEnum ? format::TypeCode::Opaque : Type.Code) {
  case format::TypeCode::Bool:
    return type_kind::boolean;
  case format::TypeCode::Signed:
    return type_kind::signed_integer;
  case format::TypeCode::Unsigned:
    return type_kind::unsigned_integer;
  case format::TypeCode::Float:
    return Type.Bytes == 2 ? type_kind::half : type_kind::floating;
  case format::TypeCode::BFloat:
    return type_kind::bfloat16;
  case format::TypeCode::Complex:
    return type_kind::complex;
  default:
    return type_kind::other;
  }
}

type_tag tagOf(const format::Type &Type) { return {kindOf(Type), static_cast<int>(Type.Bytes)}; }

bool isInteger(type_tag Type) {
  return (Type.kind == type_kind::signed_integer || Type.kind == type_kind::unsigned_integer) &&
         Type.size <= 8;
}

bool isReal(type_tag Type) {
  return (Type.kind == type_kind::floating && Type.size <= 8) || Type.kind == type_kind::half ||
         Type.kind == type_kind::bfloat16;
}

template <typename T> T readAs(const void *Bytes) {
  T Value;
  std::memcpy(&Value, Bytes, sizeof Value);
  return Value;
}

template <typename T> std::uint64_t bitsOf(T Value) {
  std::uint64_t Bits = 0;
  std::memcpy(&Bits, &Value, sizeof Value);
  return Bits;
}

/// A `long double` holds every integer and real that `isInteger` and `isReal` allow.
long double numberAt(const void *Bytes, type_tag Type) {
  if (Type.kind == type_kind::half)
    return static_cast<float>(readAs<half>(Bytes));
  if (Type.kind == type_kind::bfloat16)
    return static_cast<float>(readAs<bfloat16>(Bytes));
  if (Type.kind == type_kind::floating)
    return Type.size == 4 ? readAs<float>(Bytes) : readAs<double>(Bytes);
  std::uint64_t Bits = 0;
  std::memcpy(&Bits, Bytes, Type.size);
  if (Type.kind == type_kind::unsigned_integer)
    return Bits;
  const int Unused = 64 - 8 * Type.size;
  return static_cast<std::int64_t>(Bits << Unused) >> Unused;
}

bool fitsInteger(long double Number, type_tag Type) {
  const bool IsSigned = Type.kind == type_kind::signed_integer;
  const long double End = std::ldexp(1.0L, 8 * Type.size - IsSigned);
  return Number < End && Number >= (IsSigned ? -End : 0);
}

std::uint64_t encodeAs(long double Number, type_tag Type) {
  if (isInteger(Type))
    return Number < 0 ? bitsOf(static_cast<std::int64_t>(Number))
                      : static_cast<std::uint64_t>(Number);
  if (Type.kind == type_kind::half)
    return bitsOf(half(static_cast<double>(Number)));
  if (Type.kind == type_kind::bfloat16)
    return bitsOf(bfloat16(static_cast<double>(Number)));
  return Type.size == 4 ? bitsOf(static_cast<float>(Number)) : bitsOf(static_cast<double>(Number));
}

std::string checkResults(const format::Image &Plan, std::span<const detail::result_type> Wanted) {
  bool Match = Plan.Results.size() == Wanted.size();
  for (std::size_t I = 0; Match && I < Wanted.size(); ++I) {
    const format::ReturnValue &R = Plan.Results[I];
    Match = tagOf(R.Element) == Wanted[I].type &&
            Wanted[I].rank == (R.IsArray ? static_cast<int>(R.Rank) : -1);
  }
  if (Match)
    return "";
  std::string Type;
  for (const format::ReturnValue &R : Plan.Results)
    Type += (Type.empty() ? "" : ", ") +
            (R.IsArray ? "axle::array<" + R.Element.Spelling + ", " + std::to_string(R.Rank) + ">"
                       : R.Element.Spelling);
  if (Plan.Results.size() != 1)
    Type = Type.empty() ? "void" : "std::tuple<" + Type + ">";
  return "it returns another type than this launch expects; use launch<" + Type + ">";
}

} // namespace

std::string nameOfType(type_tag Type) {
  const std::string Bits = std::to_string(8 * Type.size) + "-bit ";
  switch (Type.kind) {
  case type_kind::boolean:
    return "bool";
  case type_kind::signed_integer:
    return Bits + "signed integer";
  case type_kind::unsigned_integer:
    return Bits + "unsigned integer";
  case type_kind::floating:
    return Type.size == 4 ? "float" : Type.size == 8 ? "double" : "long double";
  case type_kind::half:
    return "axle::half";
  case type_kind::bfloat16:
    return "axle::bfloat16";
  case type_kind::complex:
    return "std::complex<" + nameOfType({type_kind::floating, Type.size / 2}) + ">";
  case type_kind::other:
    break;
  }
  return std::to_string(Type.size) + "-byte struct or enum";
}

BoundArguments::BoundArguments(const format::Image &Plan, TaggedArguments Given,
                               std::span<const detail::result_type> Results)
    : Converted(Given.size()) {
  if (Given.size() != Plan.Parameters.size()) {
    Problem = "it takes " + std::to_string(Plan.Parameters.size()) + " arguments, not " +
              std::to_string(Given.size());
    return;
  }
  Bound.reserve(Given.size());
  for (std::size_t I = 0; I < Given.size(); ++I) {
    const format::Parameter &P = Plan.Parameters[I];
    Problem = P.Use == format::Access::value ? bindValue(P, Given[I]) : bindArray(P, Given[I]);
    if (!Problem.empty()) {
      Problem = nameOfArgument(Plan, I) + " " + Problem;
      return;
    }
  }
  Problem = checkResults(Plan, Results);
}

std::string BoundArguments::bindValue(const format::Parameter &P,
                                      const detail::tagged_argument &Given) {
  const type_tag From = Given.value_type, To = tagOf(P.Element);
  const void *Value = Given.passed.value;
  if (!Value || Given.is_pointer)
    return "must be " + P.Element.Spelling + ", not " + (Value ? "a pointer" : "an array");
  if (From != To) {
    if (!(isInteger(From) && isInteger(To)) && !((isInteger(From) || isReal(From)) && isReal(To)))
      return "must be " + P.Element.Spelling + ", not " + nameOfType(From);
    const long double Number = numberAt(Value, From);
    if (isInteger(To) && !fitsInteger(Number, To))
      return "is out of the range of " + P.Element.Spelling;
    Value = &(Converted[Bound.size()] = encodeAs(Number, To));
    Converts = true;
  }
  Bound.push_back({.array = {}, .value = Value});
  return "";
}

std::string BoundArguments::bindArray(const format::Parameter &P,
                                      const detail::tagged_argument &Given) {
  const detail::memory &Array = Given.passed.array;
  if (Given.element_type.size == 0)
    return "must be an array of " + P.Element.Spelling +
           (Given.is_pointer ? "; a pointer needs a view" : ", not a value");
  if (Given.element_type != tagOf(P.Element))
    return "must have elements of type " + P.Element.Spelling + ", not " +
           nameOfType(Given.element_type);
  if (static_cast<std::uint32_t>(Array.elements.rank) != P.Rank)
    return "must have rank " + std::to_string(P.Rank) + ", not " +
           std::to_string(Array.elements.rank);
  if (isWritten(P) && !Given.writable)
    return "is written, so it cannot be const or a temporary";
  Bound.push_back({Array, nullptr, Given.passed.alignment});
  return "";
}

} // namespace axle::runtime
