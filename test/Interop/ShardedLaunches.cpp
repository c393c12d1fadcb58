// What a launch on sharded arrays takes, sends and throws.
// REQUIRES: openmpi
// RUN: %on-cpu %openmpi -n 1 interop-sharded-launches
// RUN: %on-cpu %openmpi -n 2 interop-sharded-launches
// RUN: %on-cpu %openmpi -n 5 interop-sharded-launches
// RUN: %on-reference %openmpi -n 3 interop-sharded-launches
// RUN: %on-sm75 %openmpi -n 3 interop-sharded-launches
// RUN: %on-sm90 AXLE_SIM_DEVICES=3 AXLE_NCCL=%nccl %openmpi -n 3 interop-sharded-launches
// RUN: %if gpu %{ %on-gpu %openmpi -n 3 interop-sharded-launches %}

#include "Sharding.h"

#include "Cuda/Session.h"
#include "Ranks/Link.h"

#include <cstdlib>

AXLE_KERNEL void diffuse(ax::inout<float, 2> u, int steps) {
  for (int step = 0; step < steps; ++step)
    u = (ax::roll(u, 1, ax::axis<0>) + ax::roll(u, -2, ax::axis<0>) + u) / 3;
}

AXLE_KERNEL void smooth(ax::inout<float, 2> u) { u(slice{1, -1}) = u(slice{0, -2}) + u(slice{2}); }

AXLE_KERNEL auto summaries(ax::in<float, 2> x) {
  return std::tuple(ax::sum(x), ax::cumsum(x, ax::axis<0>), ax::histogram(x, 8, 0.0f, 9.0f),
                    x[x > 4]);
}

template <class T> AXLE_KERNEL T total(ax::in<T> x) { return ax::sum(x); }

AXLE_KERNEL static void look_up(ax::in<int> keys, ax::in<int> table, ax::inout<int> x, int steps) {
  for (int step = 0; step < steps; ++step)
    x = ax::roll(x, 1) + table[keys];
}

AXLE_KERNEL float widen(ax::in<float> x, index_t columns) {
  const auto rows = ax::cumsum(x(slice{}, ax::newaxis) + ax::zeros<float>(columns), ax::axis<1>);
  return ax::sum(rows * ax::roll(rows, 1, ax::axis<0>));
}

AXLE_KERNEL void halve_evens(ax::inout<int> x) {
  for (int step = 0; step < 3; ++step)
    x = ax::map([](int n) { return n % 2 ? (std::abort(), 0) : n / 2; }, ax::roll(x, 1));
}

static index_t bytes_sent = 0, bytes_for_all = 0, collectives = 0;

// MPI's profiling interface lets a program see the calls.
int MPI_Isend(const void *from, int count, MPI_Datatype type, int to, int tag, MPI_Comm group,
              MPI_Request *request) {
  bytes_sent += count;
  return PMPI_Isend(from, count, type, to, tag, group, request);
}

int MPI_Allgather(const void *from, int count, MPI_Datatype type, void *to, int room,
                  MPI_Datatype room_type, MPI_Comm group) {
  bytes_for_all += count;
  ++collectives;
  return PMPI_Allgather(from, count, type, to, room, room_type, group);
}

namespace {

bool uses_nccl() {
  const char *library = std::getenv("AXLE_NCCL");
  return library && std::string(library) != "off";
}
std::string on_last() { return "on rank " + std::to_string(rank_count - 1); }
bool is_last() { return own_rank == rank_count - 1; }

struct traffic {
  index_t sent, for_all, collectives;
};

/// Of its second run, when the ranks have met.
template <class F> traffic traffic_of(F work) {
  if (is_reference() || uses_nccl())
    skip("only MPI's messages are counted");
  work();
  bytes_sent = bytes_for_all = collectives = 0;
  work();
  return {bytes_sent, bytes_for_all, collectives};
}

void expect_ranks_in_step() {
  const ax::array<int> x = numbers<int>(50);
  expect_same(ax::launch<total<int>>(shard(x, split::at_random)), ax::launch<total<int>>(x));
}

TEST(begin) { begin_mpi(); }

TEST(lambdas_and_host_arguments) {
  const ax::array<int, 2> x = numbers<int>(11, 3);
  const ax::sharded<int, 2> parts = shard(x, split::at_random);
  std::vector<index_t> sums(3);
  const auto [doubled, size] = ax::launch(
      [](auto a, ax::out<index_t> to) {
        to = ax::sum(a, ax::axis<0>);
        return std::pair(a * 2, a.size());
      },
      parts, sums);
  expect_same(size, x.size());
  expect_same(doubled.first_row(), parts.first_row());
  expect_same(std::reduce(sums.begin(), sums.end()) * 2,
              ax::launch([](auto a) { return ax::sum(a); }, doubled.gather()));
}

TEST(an_input_may_be_the_output) {
  const ax::array<int> x = numbers<int>(23);
  ax::sharded<int> parts = shard(x, split::evenly);
  ax::launch([](auto from, ax::out<int> to) { to = ax::flip(from); }, parts, parts);
  std::vector<int> want = x.to_vector();
  std::ranges::reverse(want);
  expect(parts.gather().to_vector() == want);
}

TEST(floating_sums_repeat) {
  const ax::sharded<float> x = shard(upload(uniform<float>(5000, -1, 1)), split::at_random);
  const float first = ax::launch<total<float>>(x);
  float of_rank_0 = first;
  MPI_Bcast(&of_rank_0, 1, MPI_FLOAT, 0, MPI_COMM_WORLD);
  expect_same(first, of_rank_0);
  expect_same(ax::launch<total<float>>(x), first);
}

TEST(only_halos_are_sent) {
  constexpr index_t columns = 6, row_bytes = columns * sizeof(float);
  const index_t neighbours = (own_rank > 0) + !is_last();
  for (const index_t rows : {60, 600}) {
    ax::sharded<float, 2> u(MPI_COMM_WORLD, rows, columns);
    expect_same(traffic_of([&] { ax::launch<smooth>(u); }).sent, neighbours * row_bytes);
    const traffic rounds = traffic_of([&] { ax::launch<diffuse>(u, 20); });
    expect_same(rounds.sent, rank_count > 1 ? 20 * 3 * row_bytes : 0);
    expect_same(rounds.collectives, index_t{2}); // at the start and at the end
  }
}

TEST(only_partial_results_are_gathered) {
  auto for_rows = [](index_t rows) {
    const ax::sharded<float, 2> x = shard(numbers<float>(rows, 6), split::evenly);
    return traffic_of([&] { ax::launch<summaries>(x); });
  };
  const traffic small = for_rows(30), large = for_rows(3000);
  expect_same(large.sent, index_t{0});
  expect_same(large.for_all, small.for_all);
  expect(large.for_all < 1000);
}

struct line {
  float terms[2];
};

AXLE_KERNEL void follow(line by, ax::inout<float, 2> u) { u = by.terms[0] * u + by.terms[1]; }

TEST(ranks_must_agree_on_the_launch) {
  if (rank_count == 1)
    skip("one rank always does");
  ax::sharded<float, 2> u(MPI_COMM_WORLD, 9, 2), longer(MPI_COMM_WORLD, 10, 2);
  expect_refusal(errc::argument, "differ in argument 'steps'",
                 [&] { ax::launch<diffuse>(u, is_last() ? 1 : 2); });
  expect_refusal(errc::argument, "differ in argument 'u'",
                 [&] { ax::launch<smooth>(is_last() ? u : longer); });
  expect_refusal(errc::argument, "differ in argument 'by'",
                 [&] { ax::launch<follow>(line{{1, is_last() ? 2.0f : 3.0f}}, u); });
  expect_refusal(errc::argument, "differ in the kernel",
                 [&] { is_last() ? ax::launch<smooth>(u) : ax::launch<diffuse>(u, 1); });
  expect_ranks_in_step();
}

TEST(arguments_are_checked_on_every_rank) {
  const ax::sharded<int> keys(MPI_COMM_WORLD, 8);
  ax::sharded<int> x(MPI_COMM_WORLD, 9), alone(MPI_COMM_SELF, 8);
  const std::vector table{1};
  expect_refusal(errc::shape, "[9]", [&] { ax::launch<look_up>(keys, table, x, 1); });
  expect_refusal(errc::argument, "one communicator",
                 [&] { ax::launch<look_up>(keys, table, alone, 1); });
  x = ax::sharded<int>(MPI_COMM_WORLD, 8);
  const ax::view<int> nowhere(is_last() ? nullptr : x.local().data(), {1});
  expect_refusal(errc::argument, on_last(), [&] { ax::launch<look_up>(keys, nowhere, x, 0); });
  expect_ranks_in_step();
}

TEST(a_fault_on_one_rank_ends_the_loop_on_all) {
  std::vector<int> indices(20);
  indices.back() = 5;
  const ax::sharded<int> keys = shard(ax::array<int>(indices), split::evenly);
  ax::sharded<int> x(MPI_COMM_WORLD, 20);
  for (const int steps : {1, 1'000'000'000})
    expect_refusal(errc::index, is_reference() ? "index 5" : on_last(),
                   [&] { ax::launch<look_up>(keys, std::vector{1, 2}, x, steps); });
  expect_ranks_in_step();
}

TEST(one_rank_runs_out_of_memory) {
  if (!driver_calls_may_fail())
    skip("the sanitizer would count it");
  const ax::sharded<float> x = shard(numbers<float>(2), split::to_last);
  expect_refusal(errc::out_of_memory, is_reference() ? "on rank 0" : on_last(),
                 [&] { ax::launch<widen>(x, index_t{1} << 46); });
  expect_ranks_in_step();
}

TEST(the_driver_fails_on_one_rank_at_any_point) {
  if (!is_simulated())
    skip("only the simulated driver can be made to");
  ax::sharded<float, 2> u(MPI_COMM_WORLD, 30, 4);
  for (const char *call :
       {"cuLaunchKernel", "cuMemcpyDtoDAsync", "cuEventRecord", "cuMemAllocFromPoolAsync"})
    for (const int after : {0, 1, 5}) {
      ax::launch<diffuse>(u, 9);
      const auto before = SIMULATOR(axleSimCallCount)(call);
      ax::launch<diffuse>(u, 9);
      int is_reached = SIMULATOR(axleSimCallCount)(call) - before > unsigned(after);
      MPI_Bcast(&is_reached, 1, MPI_INT, rank_count - 1, MPI_COMM_WORLD);
      if (!is_reached)
        continue;
      SIMULATOR(axleSimFail)(call, CUDA_ERROR_INVALID_VALUE, after, is_last());
      expect_refusal(errc::driver, on_last(), [&] { ax::launch<diffuse>(u, 9); });
    }
  expect_ranks_in_step();
}

TEST(nccl_carries_a_message) {
  if (!uses_nccl())
    skip("AXLE_NCCL is not set");
  using namespace ax::runtime;
  const auto group = ax::detail::mpi_ranks::of(MPI_COMM_WORLD);
  Stream &queue = *Session::get()->DefaultStream;
  const context_scope context;
  Agreement all(*group);
  const std::unique_ptr<Link> link = linkByNccl(all, &queue);
  link->reserve(8);
  const ax::view<int> mail(reinterpret_cast<int *>(link->Mail), {2});
  ax::copy(std::vector{own_rank + 10, 0}, mail);
  const int before = (own_rank + rank_count - 1) % rank_count;
  Exchange ring;
  ring.Sends = {{(own_rank + 1) % rank_count, 0, 4}};
  ring.Receives = {{before, 4, 4}};
  link->start(ring);
  link->finish(ring);
  expect_same(mail.to_vector()[1], before + 10);
}

// Last, since it ruins a GPU's context.
TEST(a_trap_on_one_rank_is_thrown_on_all) {
  if (is_reference() || !driver_calls_may_fail())
    skip("it would abort");
  std::vector<int> values(20 * rank_count, 8);
  ax::sharded<int> x = shard(ax::array<int>(values), split::evenly);
  ax::launch<halve_evens>(x);
  values[values.size() - 9] = 3;
  x = shard(ax::array<int>(values), split::evenly);
  expect_refusal(errc::driver, "halve_evens", [&] { ax::launch<halve_evens>(x); });
}

TEST(end) { MPI_Finalize(); }

} // namespace
