// The generator against Random123's known answers, read from the folder $AXLE_TEST_DATA/philox.
// REQUIRES: philox-data
// RUN: %on-every-device execution-philox

#include "Check.h"

#include <cstdlib>
#include <fstream>

using ax::detail::philox;
using ax::detail::philox_block;

AXLE_KERNEL philox_block encrypt(philox_block counter, std::uint64_t key) {
  return philox(counter, key);
}

TEST(known_answers) {
  const char *folder = std::getenv("AXLE_TEST_DATA");
  std::ifstream file(std::string(folder ? folder : ".") + "/philox/known_answers.txt");
  if (!file)
    skip("there is no $AXLE_TEST_DATA/philox/known_answers.txt");
  auto two_words = [&] {
    std::uint64_t low = 0, high = 0;
    file >> std::hex >> low >> high;
    return low | high << 32;
  };
  int rows = 0;
  for (std::string name, rounds; file >> name >> rounds; ++rows) {
    const philox_block counter{two_words(), two_words()};
    const philox_block got = ax::launch<encrypt>(counter, two_words());
    expect_same(got.low, two_words());
    expect_same(got.high, two_words());
  }
  expect(rows > 0);
}
