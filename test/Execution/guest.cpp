// Axle inside other code's CUDA work: its captures, its streams and its GPUs.
// RUN: %on-sm90 execution-guest
// RUN: %on-sm75 execution-guest
// RUN: %if gpu %{ %on-gpu execution-guest %}
// RUN: %on-sm90 AXLE_SIM_DEVICES=2 execution-guest two_gpus

#include "Surroundings.h"

#include <optional>
#include <thread>

using ax::errc;
using longs = std::vector<long>;

AXLE_KERNEL void add(long a, ax::inout<long> x) { x += a; }
AXLE_KERNEL void sum_into(ax::in<long> x, ax::out<long, 0> sum) { sum = ax::sum(x); }
AXLE_KERNEL auto running(ax::in<long> x) { return ax::cumsum(x - ax::min(x) + 1); }
AXLE_KERNEL long total(ax::in<long> x) { return ax::sum(x); }
AXLE_KERNEL void pick(ax::in<long> x, ax::in<long> at, ax::out<long> y) { y = x[at]; }
AXLE_KERNEL void slowly_add_one(long rounds, ax::inout<long> x) {
  x += ax::map(
      [=](long value) {
        auto state = static_cast<unsigned long>(value) | 1;
        for (long i = 0; i < rounds; ++i)
          state *= state + 2; // stays odd
        return static_cast<long>(state % 2);
      },
      x);
}

namespace {

constexpr index_t n = 50000;

long long_enough() { return is_full_run() && !is_simulated() ? 5'000'000 : 10; }

/// A stream and a capture that CUDA's own calls make.
class host_program {
public:
  host_program(CUstreamCaptureMode mode, unsigned flags) : mode_(mode) {
    DRIVER(cuStreamCreate, &handle, flags);
  }
  ~host_program() {
    DRIVER(cuStreamSynchronize, handle);
    if (executable_)
      DRIVER(cuGraphExecDestroy, executable_);
    DRIVER(cuStreamDestroy_v2, handle);
  }

  ax::stream borrow() const { return ax::stream::borrow(handle); }

  /// Like PyTorch, it keeps only the instance.
  template <class F> void capture(F work) {
    DRIVER(cuStreamBeginCapture_v2, handle, mode_);
    work();
    CUgraph graph = nullptr;
    DRIVER(cuStreamEndCapture, handle, &graph);
    DRIVER(cuGraphInstantiateWithFlags, &executable_, graph, 0);
    DRIVER(cuGraphDestroy, graph);
  }

  void replay() {
    DRIVER(cuGraphLaunch, executable_, handle);
    DRIVER(cuStreamSynchronize, handle);
  }

  CUstream handle = nullptr;

private:
  CUstreamCaptureMode mode_;
  CUgraphExec executable_ = nullptr;
};

template <class F> void in_each_mode(F test) {
  if (!on_gpu())
    skip("it needs a GPU");
  const context_scope context;
  for (const auto mode : {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                          CU_STREAM_CAPTURE_MODE_RELAXED})
    for (const unsigned flags : {CU_STREAM_NON_BLOCKING, CU_STREAM_DEFAULT}) {
      host_program host(mode, flags);
      test(host, flags == CU_STREAM_DEFAULT);
    }
}

/// Through the driver, since Axle would order its own copy in any case.
long first_of(const long *data, CUstream stream) {
  long value = 0;
  DRIVER(cuMemcpyDtoHAsync_v2, &value, reinterpret_cast<CUdeviceptr>(data), sizeof value, stream);
  DRIVER(cuStreamSynchronize, stream);
  return value;
}

} // namespace

TEST(folds_are_right_at_each_replay) {
  in_each_mode([](host_program &host, bool) {
    ax::array<long> x(longs(n, 1)), scanned;
    ax::array<long, 0> sum, sum_of_host_data;
    host.capture([&] {
      host.borrow().launch<add>(1, x);
      host.borrow().launch<sum_into>(x, sum);
      scanned = host.borrow().launch<running>(x);
      host.borrow().launch<sum_into>(longs(n, 3), sum_of_host_data);
      host.borrow().copy(ax::flip(scanned), x);
    });
    host.replay();
    expect_same(sum.item(), 2 * n);
    expect_each(scanned, n, [](index_t i) { return i + 1; });
    host.replay();
    expect_same(sum.item(), n * (n + 1) / 2 + n);
    expect_each(scanned, n, [](index_t i) { return (i + 1) * (2 * n - i) / 2; });
    expect_same(sum_of_host_data.item(), 3 * n);
    expect_same(ax::stream().launch<total>(longs(n, 2)), 2 * n);
  });
}

TEST(the_graph_keeps_memory_until_it_is_destroyed) {
  auto live = [] { return is_simulated() ? SIMULATOR(axleSimLiveAllocations)() : 0; };
  ax::stream().synchronize(); // what earlier graphs kept goes now
  const auto before = live();
  in_each_mode([](host_program &host, bool) {
    ax::array<long, 0> sum;
    std::optional<ax::array<long>> x(longs(n, 2));
    host.capture([&] {
      host.borrow().launch<sum_into>(host.borrow().launch<running>(*x), sum);
      x.reset();
    });
    const ax::array<long> would_reuse_it(n);
    host.replay();
    expect_same(sum.item(), n * (n + 1) / 2);
  });
  ax::stream().synchronize();
  expect_same(live(), before);
}

TEST(dropping_things_leaves_the_capture_intact) {
  in_each_mode([](host_program &host, bool) {
    ax::array<long> x(1), used(n), unused(1), lent(1), lent_to_it(1);
    ax::array<long, 0> sum;
    std::optional<ax::stream> early(host.borrow()), own(std::in_place);
    ax::graph other = own->capture([&] { own->launch<sum_into>(used, sum); });
    own->launch(other);
    early->launch<sum_into>(used, sum);
    ax::detail::lend_array(lent.data(), nullptr);
    ax::detail::lend_array(lent_to_it.data(), host.handle);
    host.capture([&] {
      early->launch<add>(1, x);
      other = {};
      for (ax::array<long> *each : {&used, &unused, &lent, &lent_to_it})
        *each = {};
      early.reset();
      own.reset();
      std::thread([] { expect_same(ax::stream().launch<total>(longs{1, 2}), 3L); }).join();
    });
    host.replay();
    expect_same(x.item(), 1L);
  });
}

TEST(a_refusal_leaves_the_capture_intact) {
  in_each_mode([](host_program &host, bool blocks) {
    const ax::stream s = host.borrow(), other;
    ax::array<long> x(1), y(longs{7});
    const ax::graph nothing = other.capture([] {});
    const ax::event outside = other.record();
    longs on_host(1);
    host.capture([&] {
      s.launch<add>(1, x);
      expect_refusal(errc::argument, "cannot be captured", [&] { s.launch<total>(x); });
      expect_refusal(errc::argument, "cannot be captured", [&] { s.launch<add>(1, on_host); });
      expect_refusal(errc::argument, "during a capture", [&] { s.synchronize(); });
      expect_refusal(errc::argument, "during a capture", [&] { s.copy(y, on_host); });
      expect_refusal(errc::argument, "during a capture", [&] { return x.item(); });
      expect_refusal(errc::argument, "during a capture", [&] { s.launch(nothing); });
      expect_refusal(errc::argument, "outside its capture", [&] { s.wait(outside); });
      expect_refusal(errc::argument, "never happens", [&] { s.record().synchronize(); });
      expect_refusal(errc::argument, "already being", [&] { return s.capture([] {}); });
      outside.synchronize();
      if (blocks) {
        expect_refusal(errc::argument, "default stream", [&] { ax::launch<add>(1, y); });
        expect_refusal(errc::argument, "default stream", [] { return ax::array<long>(1); });
      } else {
        expect_same(y.item() + ax::array<long>(longs{1}).item(), 8L);
      }
    });
    host.replay();
    expect_same(x.item(), 1L);
  });
}

TEST(another_stream_joins_the_capture) {
  in_each_mode([](host_program &host, bool) {
    const ax::stream s = host.borrow(), side;
    ax::array<long> x(n);
    ax::array<long, 0> sum;
    host.capture([&] {
      s.launch<add>(1, x);
      side.wait(s.record());
      side.launch<sum_into>(x, sum);
      s.wait(side.record());
    });
    host.replay();
    host.replay();
    expect_same(sum.item(), 2 * n);
  });
}

TEST(a_replay_reports_its_faults) {
  in_each_mode([](host_program &host, bool) {
    ax::array<long> x(3), y(1), at(longs{5});
    host.capture([&] { host.borrow().launch<pick>(x, at, y); });
    host.replay();
    expect_refusal(errc::index, "index 5", [&] { host.borrow().synchronize(); });
    host.borrow().synchronize();
  });
}

TEST(lent_memory_outlasts_its_consumers_work) {
  in_each_mode([](host_program &host, bool) {
    for (CUstream known : {host.handle, CUstream{}}) {
      ax::array<long> lent(1), result(1);
      ax::detail::order_after_uses(lent.data(), host.handle);
      ax::detail::order_after_uses(result.data(), host.handle);
      ax::detail::lend_array(lent.data(), known);
      ax::array<long> busy(1);
      host.borrow().launch<slowly_add_one>(long_enough(), busy);
      DRIVER(cuMemcpyDtoDAsync_v2, reinterpret_cast<CUdeviceptr>(result.data()),
             reinterpret_cast<CUdeviceptr>(lent.data()), sizeof(long), host.handle);
      lent = {};
      const auto query = reinterpret_cast<decltype(&cuStreamQuery)>(driver_symbol("cuStreamQuery"));
      if (!known || is_simulated())
        expect_same(query(host.handle), known ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS);
      const ax::array<long> would_reuse_it(longs{9});
      expect_same(first_of(result.data(), host.handle), 0L);
    }
  });
}

TEST(each_thread_has_its_own_default_stream) {
  if (!on_gpu())
    skip("it needs a GPU");
  const ax::stream s = ax::stream::borrow(CU_STREAM_PER_THREAD);
  const ax::array<long> x(longs(4 * n, 1));
  ax::array<long, 0> first;
  s.launch<sum_into>(x, first);
  for (int round = 0; round < 3; ++round)
    std::thread([&] { expect_same(s.launch<total>(x), 4 * n); }).join();
  expect_same(first.item(), 4 * n);
}

TEST(two_gpus) {
  if (ax::device_count() < 2 || !is_simulated())
    skip("it needs two simulated GPUs");
  expect_same(ax::current_device(), 0);
  ax::array<long> there;
  {
    const ax::device_scope on(1);
    there = ax::array<long>(longs{1, 2});
    ax::stream().launch<add>(1, there);
  }
  expect_elements(there, {2, 3});
  expect(SIMULATOR(axleSimCallCount)("cuDevicePrimaryCtxRetain") == 1);

  const context_scope context(1);
  CUdeviceptr foreign = 0;
  DRIVER(cuMemAlloc_v2, &foreign, sizeof(long));
  const ax::view<long> elements(reinterpret_cast<long *>(foreign), {1});
  expect_refusal(errc::argument, "is on cuda:1, but the stream is on cuda:0",
                 [&] { ax::launch<add>(1, elements); });
  expect_same(ax::launch<total>(longs{4}), 4L);
}
