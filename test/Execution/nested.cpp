// Code from nvcc that launches child kernels, which only a real GPU can run.
// REQUIRES: gpu, child-kernels
// RUN: %on-gpu execution-nested

#include "Surroundings.h"

namespace {

void check_rows(const std::string &file) {
  if (!driver_calls_may_fail())
    skip("it makes driver calls that fail");
  setenv("CUDA_HOME", data_path("").c_str(), 1);
  const ax::module m = ax::module::load(data_path(file));
  const int rows = 37, columns = 1000;
  ax::array<int> matrix(rows * columns);
  m.launch("number_rows", ax::grid::over(rows), matrix, rows, columns);
  expect_each(matrix, matrix.size(), [](index_t i) { return static_cast<int>(i); });

  ax::array<int> numbers(2 * 3 * 4 * 8 * 4 * 2);
  m.launch("number_threads", ax::grid({2, 3, 4}, {8, 4, 2}, 64000), numbers);
  expect_each(numbers, numbers.size(), [](index_t i) { return static_cast<int>(i); });
}

} // namespace

TEST(ptx) { check_rows("nested.ptx"); }

TEST(relocatable_cubin) {
  if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) != 9)
    skip("the cubin is for sm_90");
  check_rows("nested.cubin");
}

TEST(missing_device_runtime) {
  setenv("CUDA_HOME", "/no/such/toolkit", 1);
  for (const char *file : {"nested.ptx", "nested.cubin"})
    expect_refusal(ax::errc::load, "libcudadevrt.a, and that is in none of /no/such/toolkit/lib64",
                   [&] { ax::module::load(data_path(file)); });
}
