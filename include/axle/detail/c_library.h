// Functions of the C library that kernels may call. axlec puts each in the place of its namesake.
#pragma once
#include <axle/detail/hide_macros.h>

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier)
#define AXLE_C_FUNCTION extern "C" [[gnu::used]] inline

namespace axle::detail::c_library {

AXLE_C_FUNCTION std::size_t __axle_c_strlen(const char *text) {
  std::size_t length = 0;
  while (text[length] != 0)
    ++length;
  return length;
}

AXLE_C_FUNCTION const void *__axle_c_memchr(const void *bytes, int wanted, std::size_t count) {
  const auto *first = static_cast<const unsigned char *>(bytes);
  for (std::size_t at = 0; at < count; ++at)
    if (first[at] == static_cast<unsigned char>(wanted))
      return first + at;
  return nullptr;
}

AXLE_C_FUNCTION const void *__axle_c_strchr(const char *text, int wanted) {
  return __axle_c_memchr(text, wanted, __axle_c_strlen(text) + 1);
}

AXLE_C_FUNCTION int __axle_c_strncmp(const char *left, const char *right, std::size_t count) {
  for (std::size_t at = 0; at < count; ++at)
    if (left[at] != right[at] || left[at] == 0)
      return static_cast<unsigned char>(left[at]) - static_cast<unsigned char>(right[at]);
  return 0;
}

AXLE_C_FUNCTION int __axle_c_strcmp(const char *left, const char *right) {
  return __axle_c_strncmp(left, right, ~std::size_t{0});
}

template <class T> struct division {
  T quotient, remainder;
};

AXLE_C_FUNCTION division<int> __axle_c_div(int top, int bottom) {
  return {top / bottom, top % bottom};
}
AXLE_C_FUNCTION division<long> __axle_c_ldiv(long top, long bottom) {
  return {top / bottom, top % bottom};
}
AXLE_C_FUNCTION division<long> __axle_c_lldiv(long top, long bottom) {
  return __axle_c_ldiv(top, bottom);
}

// Macros in an optimised build, and functions in any other.
AXLE_C_FUNCTION unsigned __axle_c_htonl(unsigned word) { return __builtin_bswap32(word); }
AXLE_C_FUNCTION unsigned __axle_c_ntohl(unsigned word) { return __builtin_bswap32(word); }
AXLE_C_FUNCTION unsigned short __axle_c_htons(unsigned short word) {
  return __builtin_bswap16(word);
}
AXLE_C_FUNCTION unsigned short __axle_c_ntohs(unsigned short word) {
  return __builtin_bswap16(word);
}

} // namespace axle::detail::c_library

#undef AXLE_C_FUNCTION
// NOLINTEND(bugprone-reserved-identifier)

#include <axle/detail/restore_macros.h>
