// Sharded arrays, on several ranks of this machine.
// REQUIRES: openmpi
// RUN: %on-cpu %openmpi -n 1 interop-openmpi
// RUN: %on-reference %openmpi -n 2 interop-openmpi
// RUN: %on-cpu %openmpi -n 3 interop-openmpi
// RUN: %on-cpu %openmpi -n 5 interop-openmpi
// RUN: %on-sm90 AXLE_SIM_DEVICES=2 %openmpi -n 3 interop-openmpi
// RUN: %on-sm75 AXLE_SIM_DEVICES=2 AXLE_DEVICE=cuda:1 %openmpi -n 2 interop-openmpi
// RUN: %if mpich %{ %on-cpu %mpich -n 2 interop-mpich %}
// RUN: %if gpu %{ %on-gpu %openmpi -n 3 interop-openmpi %}

#include "Surroundings.h"

#include <axle/mpi.h>

#include <numeric>

using ax::errc;
using ints = std::vector<int>;

AXLE_KERNEL void number_from(index_t first, ax::out<int, 2> x) {
  x = ax::cast<int>(ax::reshape(ax::iota(x.size()), x.extent(0), x.extent(1)) + first);
}

AXLE_KERNEL index_t ups_and_downs(ax::in<int, 2> x) {
  return ax::sum(ax::abs(x - ax::roll(x, 1, ax::axis<0>)));
}

namespace {

int own_rank = 0, rank_count = 0;

ints counting(index_t n) {
  ints all(n);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void check_gather(ax::sharded<int, 2> &u) {
  ax::launch<number_from>(u.first_row() * u.extent(1), u.local());
  const ax::array<int, 2> whole = u.gather();
  expect(whole.extent(0) == u.extent(0) && whole.extent(1) == u.extent(-1));
  expect(whole.to_vector() == counting(u.size()));
  expect_same(ax::launch<ups_and_downs>(u),
              u.size() > 0 ? 2 * u.extent(1) * (u.size() - u.extent(1)) : 0);
}

TEST(mpi_must_have_begun) {
  expect_refusal(errc::argument, "MPI_Init", [] { ax::sharded<int>(MPI_COMM_WORLD, 1); });
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  expect_refusal(errc::argument, "MPI_COMM_NULL", [] { ax::sharded<int>(MPI_COMM_NULL, 1); });
}

TEST(each_rank_takes_a_gpu) {
  const ax::sharded<int> u(MPI_COMM_WORLD, 10), alone(MPI_COMM_SELF, 10);
  const char *setting = std::getenv("AXLE_DEVICE");
  const bool is_named = setting && std::string(setting) == "cuda:1";
  const int expected = !on_gpu() ? -1 : is_named ? 1 : own_rank % ax::device_count();
  expect_same(ax::current_device(), expected);
  expect_same(u.gather().device(), expected);
}

TEST(even_shards) {
  for (const index_t rows : {0, 1, 2, 7, 30})
    for (const index_t columns : {0, 3}) {
      ax::sharded<int, 2> u(MPI_COMM_WORLD, rows, columns);
      expect(u.extent(0) == rows && u.size() == rows * columns);
      expect_same(u.local().extent(0), (rows + rank_count - 1 - own_rank) / rank_count);
      expect(u.local().to_vector() == ints(u.local().size()));
      check_gather(u);
    }
}

TEST(uneven_and_empty_shards) {
  constexpr index_t rows[] = {0, 9, 1, 0, 4};
  ax::sharded<int, 2> u(MPI_COMM_WORLD, ax::array<int, 2>(rows[own_rank], 5));
  expect_same(u.first_row(), std::reduce(rows, rows + own_rank));
  expect_same(u.extent(0), std::reduce(rows, rows + rank_count));
  check_gather(u);

  ax::sharded<int, 2> taken = std::move(u);
  check_gather(taken);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  expect_refusal(errc::argument, "moved from", [&] { u.gather(); });
}

TEST(a_shard_of_several_pieces) {
  const ints all = counting((1 << 22) + 5);
  const ax::sharded<int> u(MPI_COMM_WORLD,
                           ax::array<int>(own_rank == rank_count - 1 ? all : ints()));
  expect(u.gather().to_vector() == all);
}

TEST(an_array_outlives_its_communicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, own_rank % 2, 0, &half);
  ax::sharded<int, 2> u(half, 4 + own_rank % 2, 2);
  MPI_Comm_free(&half);
  check_gather(u);
}

TEST(every_rank_throws) {
  const bool is_last = own_rank == rank_count - 1;
  const std::string last = "rank " + std::to_string(rank_count - 1);
  expect_refusal(errc::shape, "on " + last,
                 [&] { ax::sharded<int>(MPI_COMM_WORLD, is_last ? -1 : 1); });
  if (rank_count > 1) {
    expect_refusal(errc::shape, last + " has [9] of 4-byte",
                   [&] { ax::sharded<int>(MPI_COMM_WORLD, is_last ? 9 : 8); });
    ax::array<int, 2> kept(1, is_last ? 3 : 2);
    expect_refusal(errc::shape, last + " has [1, 3]",
                   [&] { ax::sharded<int, 2>(MPI_COMM_WORLD, std::move(kept)); });
    expect(kept.size() > 0); // NOLINT(bugprone-use-after-move)
  }
  // Only the first rank gets a row.
  expect_refusal(errc::out_of_memory, "on rank 0",
                 [] { ax::sharded<int, 2>(MPI_COMM_WORLD, 1, index_t{1} << 50); });

  ax::sharded<int, 2> u(MPI_COMM_WORLD, 11, 2);
  if (is_simulated()) {
    if (is_last)
      SIMULATOR(axleSimFail)("cuMemcpyDtoHAsync", CUDA_ERROR_INVALID_VALUE, 0, 1);
    expect_refusal(errc::driver, "on " + last, [&] { u.gather(); });
  }
  check_gather(u);
}

TEST(an_array_outlives_mpi) {
  const ax::sharded<int> u(MPI_COMM_WORLD, 3);
  MPI_Finalize();
  expect_refusal(errc::argument, "MPI_Finalize", [&] { u.gather(); });
}

} // namespace
