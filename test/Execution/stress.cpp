// Eight threads mix every way to launch, on streams, graphs and arrays of their own and shared.
// RUN: %on-cpu execution-stress
// RUN: %on-reference execution-stress
// RUN: %on-sm75 execution-stress
// RUN: %if gpu %{ %on-gpu execution-stress %}
// RUN: %on-sm90 AXLE_SIM_DEVICES=2 AXLE_PROFILE=1 AXLE_MAX_LAUNCH_MS=0.01 execution-stress-tsan
// RUN: %on-cpu AXLE_PROFILE=1 execution-stress-tsan

#include "Surroundings.h"

#include <atomic>
#include <cstdlib>
#include <thread>

AXLE_KERNEL void add(ax::in<long> x, long factor, ax::inout<long> y) { y += x * factor; }

AXLE_KERNEL ax::expr<long> running(ax::in<long> x) { return ax::cumsum(x); }

/// Adds 1 where `sums` is right for an array of ones.
AXLE_KERNEL void add_if_right(ax::in<long> sums, ax::inout<long> y) {
  y += ax::cast<long>(sums == ax::iota(sums.size()) + 1);
}

AXLE_KERNEL long total(ax::in<long> x) { return ax::sum(x); }

namespace {

struct shared_state {
  const index_t n = is_full_run() ? 50021 : 4500;
  const ax::array<long> ones{std::vector<long>(n, 1)};
  ax::array<long> counts{n};
  const ax::stream stream;
  const ax::graph count_once = stream.capture([this] { add_one(stream, counts); });
  std::atomic<long> replays = 0;

  void add_one(const ax::stream &s, ax::array<long> &y) const {
    s.launch<add_if_right>(s.launch<running>(ones), y);
  }
};

/// Every element of `sums` should be `wanted`.
class worker {
public:
  worker(shared_state &shared, long id) : shared_(shared), id_(id) { capture(); }

  /// Each step launches at least once.
  void step(int which) {
    switch (which % 10) {
    case 0:
      return add_on(own_);
    case 1:
      return check();
    case 2:
      shared_.add_one(own_, sums_); // its array dies with the work pending
      ++wanted_;
      return;
    case 3:
      return add_on(shared_.stream);
    case 4:
      own_.launch(graph_);
      ++wanted_;
      return;
    case 5:
      return add_from_the_default_stream();
    case 6:
      return which % 100 < 20 ? add_on(ax::stream()) : add_on(own_);
    case 7:
      own_.launch(shared_.count_once);
      ++shared_.replays;
      return;
    case 8:
      if (which % 200 < 20)
        capture();
      return own_.copy(ax::flip(sums_), sums_);
    default:
      return use_another_gpu();
    }
  }

  void check() { expect_same(own_.launch<total>(sums_), wanted_ * shared_.n); }

private:
  void capture() {
    graph_ = own_.capture([&] { shared_.add_one(own_, sums_); });
  }

  void add_on(const ax::stream &s) {
    s.wait(own_.record());
    s.launch<add>(shared_.ones, id_, sums_);
    own_.wait(s.record());
    wanted_ += id_;
  }

  void add_from_the_default_stream() {
    ax::array<long> terms(shared_.n);
    ax::launch<add>(shared_.ones, 3, terms);
    own_.wait(ax::stream::borrow(nullptr).record());
    own_.launch<add>(terms, 1, sums_);
    wanted_ += 3;
  }

  /// Or the same one, if there is only one.
  void use_another_gpu() {
    own_.synchronize();
    const ax::device_scope last(ax::device_count() - 1);
    ax::array<long> copy(shared_.n, ax::uninitialized);
    ax::copy(sums_, copy);
    expect_same(ax::launch<running>(copy)(-1).item(), wanted_ * shared_.n);
  }

  shared_state &shared_;
  const long id_;
  const ax::stream own_;
  ax::array<long> sums_{shared_.n};
  long wanted_ = 0;
  ax::graph graph_;
};

} // namespace

TEST(mixed_launches) {
  const int steps = is_full_run() ? 10000 : is_simulated() ? 10 : 100;
  const int thread_count = std::getenv("AXLE_TEST_ONE_THREAD") ? 1 : 8; // see run.sh
  shared_state shared;
  std::vector<std::string> failures(thread_count);
  {
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int id = 0; id < thread_count; ++id)
      threads.emplace_back([&, id] {
        try {
          worker own(shared, id + 1);
          for (int step = 0; step < steps; ++step)
            own.step(step + id);
          own.check();
        } catch (const std::exception &error) {
          failures[id] = error.what();
        }
      });
  }
  for (const std::string &failure : failures)
    if (!failure.empty())
      fail(failure, place::current());
  expect_each(shared.counts, shared.n, [&](index_t) { return shared.replays.load(); });
}
