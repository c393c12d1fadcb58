// Usage: mpiexec -n RANKS program [trials of each kernel]
//
// Each rank runs every trial on whole arrays by itself, and then with the others on sharded ones.

#include "ShardedHarness.h"
#include "Trial.h"

#include <cstdio>

namespace {

int own_rank = 0, rank_count = 0;
// NOLINTNEXTLINE(bugprone-random-generator-seed): every rank must draw the same splits
std::mt19937_64 splitter;

/// Whether it passed on all ranks.
bool passes(const test_kernel &kernel, int number) {
  splitter.seed(kernel.number * 100 + number);
  splits_rows = false;
  const outcome want = trial(kernel, number).run();
  splits_rows = true;
  const std::string problem = trial(kernel, number).run().difference_from(want);
  int first_to_fail = problem.empty() ? rank_count : own_rank;
  MPI_Allreduce(MPI_IN_PLACE, &first_to_fail, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (first_to_fail == own_rank)
    std::printf("FAIL seed %d kernel %d trial %d on rank %d: %s\n%s", kernel.seed, kernel.number,
                number, own_rank, problem.c_str(), trial(kernel, number).describe().c_str());
  return first_to_fail == rank_count;
}

} // namespace

slice pick_own_rows(index_t rows) {
  const bool is_even = splitter() % 3 != 0;
  std::vector<index_t> starts(rank_count + 1, 0);
  for (int rank = 1; rank <= rank_count; ++rank)
    starts[rank] =
        is_even || rank == rank_count ? rows * rank / rank_count : index_t(splitter() % (rows + 1));
  std::ranges::sort(starts);
  return {starts[own_rank], starts[own_rank + 1]};
}

int main(int argc, char **argv) {
  const int trials = argc > 1 ? std::stoi(argv[1]) : 8;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  const ax::sharded<int> takes_the_gpu(MPI_COMM_WORLD, 0);
  std::size_t passed = 0;
  for (const test_kernel &kernel : kernels()) {
    int number = 0;
    while (number < trials && passes(kernel, number))
      ++number;
    passed += number == trials;
  }
  if (own_rank == 0)
    std::printf("%zu of %zu kernels passed\n", passed, kernels().size());
  MPI_Finalize();
  return passed == kernels().size() && passed > 0 && trials > 0 ? 0 : 1;
}
