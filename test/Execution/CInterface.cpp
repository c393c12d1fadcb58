// <axle/c.h>: reflection, inference, and launches on the caller's memory and streams.
// RUN: %on-cpu execution-c-interface
// RUN: %on-sm90 execution-c-interface
// RUN: %on-sm75 execution-c-interface
// RUN: %if gpu %{ %on-gpu execution-c-interface %}
// RUN: clang -std=c99 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I %root/include \
// RUN:   -include axle/c.h -xc /dev/null

#include "Files.h"

#include <axle/c.h>

#include <deque>

using longs = std::vector<long>;

namespace {

void expect_ok(axle_status status, place at = place::current()) {
  if (status != axle_ok)
    fail(axle_message(), at);
}

void expect_status(axle_status got, axle_status want, const std::string &part,
                   place at = place::current()) {
  expect_same(int(got), int(want), at);
  expect_mention(axle_message(), part, at);
}

axle_array vector_at(const long *data, index_t n) {
  return {const_cast<long *>(data), sizeof(long), 1, {n}, {1}, false};
}
axle_array whole(const ax::array<long> &x) { return vector_at(x.data(), x.size()); }
axle_array value(const long &x) { return {const_cast<long *>(&x), sizeof x, 0, {}, {}, false}; }

longs elements_of(const axle_array &x) {
  expect_ok(axle_synchronize());
  return ax::view<long>(static_cast<long *>(x.data), {x.rank ? x.extents[0] : 1}).to_vector();
}

/// The module, and an allocator that keeps what it gives.
struct caller {
  caller() {
    expect_ok(axle_load(data_path("for-c.axm").c_str(), &loaded));
    here.device = ax::current_device();
    here.closure = this;
    here.allocate_result = [](void *self, size_t, size_t bytes) { return give(self, bytes); };
  }
  ~caller() { axle_unload(loaded); }
  caller(const caller &) = delete;

  static void *give(void *self, size_t bytes) {
    return static_cast<caller *>(self)->given.emplace_back(index_t(bytes)).data();
  }

  const axle_kernel *operator[](const std::string &name) const {
    for (size_t i = 0; const axle_kernel *each = axle_kernel_at(loaded, i); ++i)
      if (each->name == name)
        return each;
    fail("no kernel " + name, place::current());
  }

  axle_status launch(const std::string &name, const std::vector<axle_array> &arguments) {
    return axle_launch((*this)[name], &here, arguments.data(), results);
  }
  axle_status infer(const std::string &name, const std::vector<axle_array> &arguments) {
    return axle_infer((*this)[name], &here, arguments.data(), results, &scratch);
  }

  axle_module *loaded = nullptr;
  axle_place here{};
  axle_array results[2]{};
  int64_t scratch = 0;
  std::deque<ax::array<char>> given;
};

void need_gpu() {
  if (!on_gpu())
    skip("there are no streams on the CPU");
}

} // namespace

TEST(reflects_parameters_fields_and_results) {
  const caller c;
  const axle_kernel &k = *c["kinds"];
  expect_same<std::string>(k.signature, "kinds(in<sample, 2>)");
  const axle_parameter &all = k.parameters[0];
  expect(k.parameter_count == 1 && all.access == axle_in && all.rank == 2);
  expect(all.type.code == axle_type_struct && all.type.size == 12 && all.type.field_count == 3);
  const axle_field &first = all.type.fields[0], &last = all.type.fields[2];
  expect(first.rank == 1 && first.extents[0] == 2 && first.type.code == axle_type_float);
  expect_same<std::string>(last.name, "weight");
  expect(last.offset == 8 && last.first_bit == 3 && last.bits == 5);
  const axle_result &r = k.results[0];
  expect(r.is_array && r.rank == 2 && r.like_parameter[0] == 0 && r.like_axis[0] == 1);
  expect(c["positive"]->results[0].may_end_early && !r.may_end_early);
}

TEST(infers_shapes_without_data) {
  caller c;
  expect_ok(c.infer("running", {vector_at(nullptr, 7)}));
  expect(c.results[0].extents[0] == 7 && c.results[1].rank == 0 && !c.results[0].data);
  expect_ok(c.infer("shifted", {vector_at(nullptr, 7), value(3)}));
  expect_same<long>(c.results[0].extents[0], 4);
  expect_ok(c.infer("up_to_largest", {vector_at(nullptr, 7)}));
  expect_same<long>(c.results[0].extents[0], axle_unknown);
  expect_status(
      c.infer("pick", {vector_at(nullptr, 1), vector_at(nullptr, 2), vector_at(nullptr, 3)}),
      axle_error_shape, "do not match");
}

TEST(writes_results_where_the_caller_says) {
  caller c;
  const ax::array<long> x(longs{1, -2, 3}), sums(3);
  long total = 0;
  c.results[0] = whole(sums);
  c.results[1] = value(total);
  expect_ok(c.launch("running", {whole(x)}));
  expect(total == 2 && sums.to_vector() == longs{1, -1, 2} && c.given.empty());

  c.results[0].extents[0] = 2;
  expect_status(c.launch("running", {whole(x)}), axle_error_shape, "result 1 needs");
  c.results[0] = vector_at(sums.data() + 1, 3);
  expect_status(c.launch("running", {whole(x)}), axle_error_argument, "not aligned");
}

TEST(asks_for_results_whose_size_it_finds) {
  const ax::array<long> x(longs{1, -2, 3});
  auto result_of = [](const char *name, const std::vector<axle_array> &arguments) {
    caller c;
    expect_ok(c.launch(name, arguments));
    return elements_of(c.results[0]);
  };
  expect(result_of("positive", {whole(x)}) == longs{1, 3});
  expect(result_of("up_to_largest", {whole(x)}) == longs{0, 1, 2});
  expect(result_of("shifted", {whole(x), value(1)}) == longs{2, -1});

  caller c;
  c.here.allocate_result = [](void *, size_t, size_t) -> void * { return nullptr; };
  expect_status(c.launch("positive", {whole(x)}), axle_error_out_of_memory, "24 bytes");
}

TEST(refuses_bad_calls) {
  caller c;
  const ax::array<long> x(3);
  expect_status(c.launch("add", {whole(x), whole(x)}), axle_error_argument, "'a' must have rank 0");
  expect_status(c.launch("add", {value(1), vector_at(nullptr, 3)}), axle_error_argument, "null");
  expect_status(c.launch("add", {value(1), vector_at(x.data(), -1)}), axle_error_shape, "-1");
  expect_status(axle_launch(nullptr, &c.here, nullptr, nullptr), axle_error_argument, "'kernel'");
  c.here.device = 99;
  expect_status(c.launch("add", {value(1), whole(x)}), axle_error_no_device, "cuda:99");
  axle_module *none = nullptr;
  const std::string half = contents_of("for-c.axm").substr(0, 100);
  expect_status(axle_load_bytes(half.data(), half.size(), &none), axle_error_load, "truncated");
}

TEST(runs_on_the_cpu_beside_a_gpu) {
  caller c;
  c.here.device = axle_cpu;
  longs x{1, 2};
  const axle_array arguments[] = {value(1), vector_at(x.data(), 2)};
  expect_ok(c.launch("add", {value(5), arguments[1]}));
  expect(x == longs{6, 7});
  const char *text = nullptr;
  expect_ok(axle_describe(c["add"], &c.here, arguments, &text));
  expect_mention(text, "on the CPU");
}

TEST(takes_as_much_scratch_as_it_inferred) {
  need_gpu();
  caller c;
  longs values(100000);
  values.front() = 9;
  const ax::array<long> x(values);
  expect_ok(c.infer("turn", {whole(x)}));
  expect(c.scratch >= 800000);
  const ax::array<char> room(c.scratch);
  c.here.allocate_scratch = caller::give;
  expect_ok(c.launch("turn", {whole(x)}));
  expect(c.given.size() == 1 && elements_of(whole(x)).back() == 9);
  c.here.scratch = const_cast<char *>(room.data());
  c.here.scratch_bytes = c.scratch;
  expect_ok(c.launch("turn", {whole(x)}));
  expect(c.given.size() == 1 && elements_of(whole(x)).front() == 9);
}

TEST(a_later_launch_reports_a_bad_index) {
  need_gpu();
  caller c;
  const ax::array<long> x(longs{1, 2}), at(longs{5}), y(1);
  expect_ok(c.launch("pick", {whole(x), whole(at), whole(y)}));
  expect_status(axle_synchronize(), axle_error_index, "index 5");
  expect_ok(c.launch("pick", {whole(x), whole(at), whole(y)}));
  const context_scope current;
  DRIVER(cuStreamSynchronize, nullptr);
  expect_status(c.launch("add", {value(1), whole(x)}), axle_error_index, "'pick'");
  expect(elements_of(whole(x)) == longs{1, 2});
}

TEST(streams_may_end_after_a_call) {
  need_gpu();
  const context_scope current;
  const ax::array<long> x(longs{0, 0});
  {
    caller c;
    for (int i = 0; i < 150; ++i) {
      CUstream own = nullptr;
      DRIVER(cuStreamCreate, &own, CU_STREAM_NON_BLOCKING);
      c.here.stream = own;
      expect_ok(axle_order_streams(c.here.device, nullptr, own));
      expect_ok(c.launch("add", {value(1), whole(x)}));
      expect_ok(axle_order_streams(c.here.device, own, nullptr));
      DRIVER(cuStreamDestroy_v2, own);
    }
  }
  expect(x.to_vector() == longs{150, 150});
}

TEST(values_stay_on_the_device_in_a_graph_that_outlives_the_module) {
  need_gpu();
  const context_scope current;
  const ax::array<long> x(longs{1, 2, 3}), sums(3), total(1);
  CUstream own = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  DRIVER(cuStreamCreate, &own, CU_STREAM_NON_BLOCKING);
  {
    caller c;
    c.here.stream = own;
    c.here.values_on_device = true;
    c.results[0] = whole(sums);
    c.results[1] = whole(total);
    expect_ok(c.launch("running", {whole(x)}));
    axle_array amount = whole(total);
    amount.rank = 0;
    amount.is_on_device = true;
    expect_ok(c.launch("add", {amount, whole(x)}));
    DRIVER(cuStreamBeginCapture_v2, own, CU_STREAM_CAPTURE_MODE_GLOBAL);
    expect_ok(c.launch("running", {whole(x)}));
    DRIVER(cuStreamEndCapture, own, &graph);
  }
  DRIVER(cuGraphInstantiateWithFlags, &executable, graph, 0);
  DRIVER(cuGraphLaunch, executable, own);
  DRIVER(cuStreamSynchronize, own);
  expect(total.to_vector() == longs{24} && sums.to_vector() == longs{7, 15, 24});
  DRIVER(cuGraphExecDestroy, executable);
  DRIVER(cuGraphDestroy, graph);
  DRIVER(cuStreamDestroy_v2, own);
}

TEST(knows_which_gpu_holds_an_address) {
  need_gpu();
  const ax::array<long> x(3);
  int device = -1;
  expect_ok(axle_device_of(x.data() + 1, &device));
  expect_same(device, ax::current_device());
  expect_status(axle_device_of(&device, &device), axle_error_argument, "no GPU knows");
}
