// The CPU's threads. The second run is under ThreadSanitizer.
// RUN: %on-cpu runtime-pool
// RUN: %on-cpu TSAN_OPTIONS=die_after_fork=0 runtime-pool-tsan
// RUN: %on-cpu AXLE_THREADS=1 runtime-pool one_thread_does_all
// RUN: not %on-cpu AXLE_THREADS=two runtime-pool every_block | FileCheck %s
// CHECK: AXLE_THREADS is 'two'; it must be a number from 1 on

#include "Cpu/Blocks.h"
#include "Cpu/Cores.h"
#include "Surroundings.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <sched.h>
#include <sys/wait.h>
#include <thread>

using namespace axle::runtime;
namespace fs = std::filesystem;

namespace {

/// The state of each of the pool's threads, as a letter.
std::string helpers() {
  std::string states;
  for (const fs::directory_entry &task : fs::directory_iterator("/proc/self/task"))
    if (std::string id, name, state;
        std::ifstream(task.path() / "stat") >> id >> name >> state && name == "(axle)")
      states += state;
  return states;
}

void need_two_threads() {
  if (threadCount() < 2)
    skip("it needs two cores");
}

/// Returns only if two threads are in it at once.
void meet() {
  std::atomic<int> arrived = 0;
  runBlocks(2, 1, [&](std::int64_t, unsigned) {
    for (++arrived; arrived < 2;)
      std::this_thread::yield();
  });
}

void check_launch(const ax::module &m, index_t n) {
  const auto [sum, kept, running] = m.launch<std::tuple<long, ax::array<int>, ax::array<long>>>(
      "survey", std::vector<int>(n, 2), short{1});
  expect(sum == 2 * n && kept.size() == n && running.to_vector().back() == 2 * n);
}

ax::module plugin() { return ax::module::load(data_path("plugin.axm")); }

} // namespace

TEST(small_work_starts_no_thread) {
  check_launch(plugin(), 5000);
  expect_same(helpers(), std::string());
}

TEST(one_thread_does_all) {
  if (threadCount() > 1)
    skip("it needs AXLE_THREADS=1");
  check_launch(plugin(), 500000);
  expect_same(helpers(), std::string());
}

TEST(every_block_runs_once_in_a_seat_of_its_own) {
  for (const std::int64_t turn : {0, 1, 7, 5000}) {
    std::vector<int> runs(1001), by_seat(threadCount());
    runBlocks(1001, turn, [&](std::int64_t block, unsigned seat) {
      ++runs[block];
      ++by_seat.at(seat);
    });
    expect(runs == std::vector<int>(1001, 1) &&
           std::reduce(by_seat.begin(), by_seat.end()) == 1001);
  }
}

TEST(turns_go_in_order_until_one_stops) {
  std::vector<std::int64_t> order;
  const std::optional<Stop> why = runBlocks(500, 1, [&](std::int64_t block, unsigned) {
    if (block >= 300)
      Blocks::stop({0, block});
    Blocks::awaitTurn(block);
    order.push_back(block);
    Blocks::endTurn(block);
  });
  expect(why && why->A == 300 && order.size() == 300 && std::ranges::is_sorted(order));
}

TEST(idle_threads_sleep_and_wake) {
  need_two_threads();
  for (int round = 0; round < 3; ++round) {
    meet();
    expect(!helpers().empty());
    for (int patience = 0; helpers().find_first_not_of('S') != std::string::npos; ++patience) {
      expect(patience < 10000);
      usleep(1000);
    }
  }
}

TEST(many_threads_launch_at_once) {
  const ax::module m = plugin();
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int k = 0; k < 6; ++k)
    threads.emplace_back([&m, k] {
      for (int round = 0; round < 10; ++round)
        check_launch(m, 1000 + 40000 * ((k + round) % 4));
    });
}

TEST(a_child_has_threads_of_its_own) {
  need_two_threads();
  const ax::module m = plugin();
  const std::jthread busy([&](const std::stop_token &done) {
    while (!done.stop_requested())
      check_launch(m, 70000);
  });
  for (int round = 0; round < 20; ++round) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      meet();
      check_launch(m, 70000);
      _exit(0);
    }
    int status = -1;
    expect(waitpid(child, &status, 0) == child && status == 0);
  }
}

TEST(the_affinity_mask_counts) {
  unsigned allowed = 0;
  std::jthread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    allowed = sched_setaffinity(0, sizeof one, &one) == 0 ? countThreads() : 0;
  }).join();
  expect_same(allowed, 1U);
}

TEST(the_least_quota_above_counts) {
  const fs::path root = fs::temp_directory_path() / ("axle-groups-" + show(getpid()));
  auto write = [&](const std::string &name, const char *text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  auto quota = [&](const char *membership) {
    write("self", membership);
    return quotaOf(root / "self", root).value_or(0);
  };
  write("a/cpu.max", "250000 100000\n");
  write("a/b/cpu.max", "max 100000\n");
  write("a/b/c/cpu.max", "800000 100000\n");
  write("cpu/cpu.cfs_quota_us", "50000\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  const std::vector found{quota("0::/a/b/c\n"), quota("0::/other\n"), quota("0::/\n"),
                          quota("5:cpuset:/a\n4:cpu,cpuacct:/docker/unseen\n"),
                          quota("5:cpuset:/a\n")};
  fs::remove_all(root);
  expect(found == std::vector<unsigned>{3, 0, 0, 1, 0});
}
