#include "library.h"
#include <array>
#include <hundreds.h>
#include <made.h>

// Both compilers must agree on these.
static_assert(__cplusplus > 202002 && char(-1) > 0 && sizeof(TEXT) == 6 && LIST{}.size() == 2);
static_assert(IN_FOLDER && LATE && OF_CONFIGURATION);
#ifdef ONLY_HERE
#error "FLAGS are for the sources of one call"
#endif

// g++ would warn of this in a header.
namespace {
struct Hidden {};
} // namespace
struct Holder {
  Hidden part;
};

int digits() { return 1000 * THOUSANDS + 100 * hundreds + 10 * TENS + ONES; }
