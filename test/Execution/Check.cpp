// Usage: program [--few-sizes] [part of a test's name]

#include "Check.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace {

struct test {
  const char *name;
  void (*body)();
};

struct skipping {
  std::string reason;
};

std::vector<test> &tests() {
  static std::vector<test> all;
  return all;
}

bool few_sizes = false;
std::uint64_t random_state = 0;

std::vector<index_t> at_least(index_t smallest, std::vector<index_t> all) {
  std::erase_if(all, [=](index_t n) { return n < smallest; });
  return all;
}

} // namespace

bool register_test(const char *name, void (*body)()) {
  tests().push_back({name, body});
  return true;
}

void fail(const std::string &message, place at) {
  throw std::logic_error(at.file_name() + (":" + std::to_string(at.line())) + ": " + message);
}

void skip(const std::string &reason) { throw skipping{reason}; }

std::vector<index_t> sizes(index_t smallest) {
  if (few_sizes)
    return at_least(smallest, {0,    1,    2,    3,    31,   32,   33,   127,  128,  129,   513,
                               1023, 1024, 1025, 2048, 4095, 4096, 4097, 8192, 8193, 16383, 33001});
  std::vector<index_t> all{0, 1, 2};
  for (index_t power = 4; power <= 1 << 18; power *= 2)
    all.insert(all.end(), {power - 1, power, power + 1});
  all.insert(all.end(), {3 << 12, 100003, 600011});
  return at_least(smallest, all);
}

std::vector<index_t> some_sizes(index_t smallest) {
  if (few_sizes)
    return at_least(smallest, {0, 1, 5, 257, 9001});
  return at_least(smallest, {0, 1, 2, 5, 33, 257, 4096, 9001, 16384, 70001});
}

// SplitMix64.
std::uint64_t random_bits() {
  std::uint64_t z = random_state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

std::string show_bytes(const void *value, std::size_t size) {
  std::string text = "bytes ";
  for (std::size_t i = 0; i < size; ++i) {
    const unsigned byte = static_cast<const unsigned char *>(value)[i];
    text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return text;
}

std::string show_float(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.17g", value);
  return text;
}

void expect(bool condition, place at) {
  if (!condition)
    fail("the condition is false", at);
}

void expect_near(double got, double want, double tolerance, place at) {
  const bool near =
      std::isfinite(want) && std::abs(got - want) <= tolerance * std::max(1.0, std::abs(want));
  if (!near && !same(got, want))
    fail("got " + show(got) + ", want about " + show(want), at);
}

int main(int argc, char **argv) {
  few_sizes = std::getenv("AXLE_DRIVER") != nullptr; // The simulated device is slow.
  std::string_view filter;
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]) == "--few-sizes")
      few_sizes = true;
    else
      filter = argv[i];
  }

  int ran = 0, failed = 0, skipped = 0;
  for (const auto &[name, body] : tests()) {
    if (std::string_view(name).find(filter) == std::string_view::npos)
      continue;
    ++ran;
    random_state = 0;
    try {
      body();
    } catch (const skipping &why) {
      --ran, ++skipped;
      std::printf("SKIP %s: %s\n", name, why.reason.c_str());
    } catch (const std::exception &error) {
      ++failed;
      std::printf("FAIL %s: %s\n", name, error.what());
      std::fflush(stdout);
    }
  }
  std::printf("%d of %d tests passed, %d skipped\n", ran - failed, ran, skipped);
  constexpr int all_skipped = 77;
  return ran == 0 && skipped > 0 ? all_skipped : failed > 0 || ran == 0;
}
