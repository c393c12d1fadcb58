// NIST's reference sets for summary statistics, read from the folder $AXLE_TEST_DATA/nist. It holds
// NAME.values.txt, one value a line, for each row of certified.csv.
// REQUIRES: nist-data
// RUN: %on-every-device execution-nist

#include "Check.h"

#include <cstdio>
#include <cstdlib>
#include <fstream>

struct statistics {
  double mean, deviation, autocorrelation;
};

AXLE_KERNEL statistics summarize(ax::in<double> x) {
  const double mean = ax::mean(x);
  auto centred = x - mean;
  auto lagged = centred(ax::slice{.start = 1}) * centred(ax::slice{.stop = -1});
  return {mean, ax::stddev(x, ax::ddof{1}), ax::sum(lagged) / ax::sum(centred * centred)};
}

static std::ifstream open_data(const std::string &name) {
  const char *folder = std::getenv("AXLE_TEST_DATA");
  std::ifstream file(std::string(folder ? folder : ".") + "/nist/" + name);
  if (!file)
    fail("cannot read $AXLE_TEST_DATA/nist/" + name, place::current());
  return file;
}

TEST(certified_values) {
  std::ifstream certified = open_data("certified.csv");
  std::string name, row;
  std::getline(certified, row); // the heading
  int sets = 0;
  while (std::getline(certified, name, ',') && std::getline(certified, row)) {
    std::size_t n = 0;
    statistics want{};
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    expect_same(std::sscanf(row.c_str(), "%zu,%lf,%lf,%lf", &n, &want.mean, &want.deviation,
                            &want.autocorrelation),
                4);
    std::vector<double> x;
    std::ifstream values = open_data(name + ".values.txt");
    for (double value = 0; values >> value;)
      x.push_back(value);
    expect_same(x.size(), n);

    // Rounding NumAcc3's values to double already costs all but nine digits.
    const double tolerance = name == "NumAcc3" ? 1e-9 : 1e-12;
    const statistics got = ax::launch<summarize>(x);
    std::printf("%-9s %.15g %.15g %.15g\n", name.c_str(), got.mean, got.deviation,
                got.autocorrelation);
    expect_near(got.mean / want.mean, 1, 1e-12);
    expect_near(got.deviation / want.deviation, 1, tolerance);
    expect_near(got.autocorrelation / want.autocorrelation, 1, tolerance);
    ++sets;
  }
  expect(sets > 0);
}
