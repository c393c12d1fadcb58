#include "Conversion.h"

#include <algorithm>
#include <complex>
#include <cstring>

namespace axle::runtime {
namespace {

template <typename From, typename To> constexpr bool isLossless() {
  using Given = std::numeric_limits<detail::real_t<From>>;
  using Wanted = std::numeric_limits<detail::real_t<To>>;
  return Given::digits <= Wanted::digits && Given::max_exponent <= Wanted::max_exponent &&
         Given::is_signed <= Wanted::is_signed &&
         detail::complex_number<From> <= detail::complex_number<To>;
}

template <typename From, typename To>
void convertEach(const std::byte *Source, std::byte *Target, std::size_t Count) {
  // A file's bool may be any byte.
  using Stored = std::conditional_t<std::is_same_v<From, bool>, unsigned char, From>;
  for (std::size_t I = 0; I < Count; ++I) {
    Stored Value;
    std::memcpy(static_cast<void *>(&Value), Source + I * sizeof(From), sizeof(From));
    const To Result(detail::widen(static_cast<From>(Value)));
    std::memcpy(Target + I * sizeof(To), &Result, sizeof(To));
  }
}

template <typename... Numbers> struct ConverterTable {
  template <typename From, typename To> static constexpr Converter between() {
    if constexpr (isLossless<From, To>())
      return convertEach<From, To>;
    return nullptr;
  }
  template <typename From> static constexpr std::array Row{between<From, Numbers>()...};

  static Converter find(detail::type_tag From, detail::type_tag To) {
    static constexpr std::array Tags{detail::tag_of<Numbers>()...};
    static constexpr std::array Rows{Row<Numbers>...};
    const auto Given = std::ranges::find(Tags, From), Wanted = std::ranges::find(Tags, To);
    return Given == Tags.end() || Wanted == Tags.end()
               ? nullptr
               : Rows[Given - Tags.begin()][Wanted - Tags.begin()];
  }
};

} // namespace

Converter losslessConverter(detail::type_tag From, detail::type_tag To) {
  return ConverterTable<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                        std::uint16_t, std::uint32_t, std::uint64_t, half, bfloat16, float, double,
                        long double, std::complex<float>, std::complex<double>,
                        std::complex<long double>>::find(From, To);
}

void reverseBytes(std::span<std::byte> Elements, detail::type_tag Type) {
  const int Size = Type.kind == detail::type_kind::complex ? Type.size / 2 : Type.size;
  for (auto First = Elements.begin(); First != Elements.end(); First += Size)
    std::reverse(First, First + Size);
}

} // namespace axle::runtime
