#include "HostMath.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <dlfcn.h>
#include <string>

namespace axle::sim {
namespace {

template <typename T> T reciprocalRoot(T X) { return 1 / std::sqrt(static_cast<long double>(X)); }
template <typename T> T integerPower(T X, int N) { return std::pow(static_cast<double>(X), N); }
float divide(float X, float Y) { return X / Y; }

/// libgcc has no conversions to bfloat before version 13. The result travels in the low half of a
/// float's register.
float floatToBFloat(float X) {
  auto Bits = std::bit_cast<uint32_t>(X);
  Bits = std::isnan(X) ? Bits | 0x400000 : Bits + 0x7fff + (Bits >> 16 & 1);
  return std::bit_cast<float>(Bits >> 16);
}

/// Rounds to odd on the way, so that rounding twice gives what rounding once would.
float doubleToBFloat(double X) {
  auto Near = static_cast<float>(X);
  if (Near == X || std::isnan(X))
    return floatToBFloat(Near);
  uint32_t Truncated = std::bit_cast<uint32_t>(Near) - (std::abs(Near) > std::abs(X));
  return floatToBFloat(std::bit_cast<float>(Truncated | 1));
}

template <typename Function> void *address(Function *F) { return reinterpret_cast<void *>(F); }

void *findIn(void *Library, std::string_view Name) {
  return Library ? dlsym(Library, std::string(Name).c_str()) : nullptr;
}

void *findInLibm(std::string_view Name) {
  static void *Libm = dlopen("libm.so.6", RTLD_LAZY);
  return findIn(Libm, Name);
}

bool consumePrefix(std::string_view &Name, std::string_view Prefix) {
  if (!Name.starts_with(Prefix))
    return false;
  Name.remove_prefix(Prefix.size());
  return true;
}

} // namespace

void *findLibdeviceTwin(std::string_view Name) {
  if (!consumePrefix(Name, "__nv_"))
    return nullptr;
  consumePrefix(Name, "fast_");

  const std::pair<std::string_view, void *> NotInLibm[] = {
      {"rsqrt", address(reciprocalRoot<double>)},
      {"rsqrtf", address(reciprocalRoot<float>)},
      {"powi", address(integerPower<double>)},
      {"powif", address(integerPower<float>)},
      {"fdividef", address(divide)},
  };
  for (auto [Known, Address] : NotInLibm)
    if (Name == Known)
      return Address;

  constexpr std::pair<std::string_view, std::string_view> Respelled[] = {
      {"isnand", "isnan"},       {"isinfd", "isinf"},        {"isfinited", "finite"},
      {"signbitd", "__signbit"}, {"signbitf", "__signbitf"},
  };
  for (auto [Known, Twin] : Respelled)
    if (Name == Known)
      return findInLibm(Twin);
  return findInLibm(Name);
}

void *findCodegenHelper(std::string_view Name) {
  if (Name == "__truncsfbf2")
    return address(floatToBFloat);
  if (Name == "__truncdfbf2")
    return address(doubleToBFloat);
  static void *Libgcc = dlopen("libgcc_s.so.1", RTLD_LAZY);
  void *Found = findInLibm(Name);
  return Found ? Found : findIn(Libgcc, Name);
}

} // namespace axle::sim
