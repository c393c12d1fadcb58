// The functions that exchange.py calls. Those that can fail return the error's message, or null.

#include <axle/axle.h>
#include <axle/dlpack.h>

namespace ax = axle;

AXLE_KERNEL void negate(ax::inout<float, 2> x) { x = -x; }

AXLE_KERNEL ax::expr<float, 2> table(int rows, int columns) {
  return ax::reshape(ax::cast<float>(ax::iota(rows * columns)), rows, columns);
}

AXLE_KERNEL void shares(ax::inout<float> x) { x = ax::cumsum(x) / ax::max(x); }

namespace {

int live_tables = 0;

template <class F> const char *attempt(F action) {
  static std::string message;
  try {
    action();
    return nullptr;
  } catch (const ax::error &error) {
    return (message = error.what()).c_str();
  }
}

template <class Tensor> const char *negate_tensor(Tensor *tensor, CUstream_st *stream) {
  return attempt([&] {
    const auto x = ax::from_dlpack<ax::view<float, 2>>(tensor);
    ax::stream::borrow(stream).launch<negate>(x);
  });
}

struct counted_table {
  explicit counted_table(ax::array<float, 2> made) : elements(std::move(made)) { ++live_tables; }
  ~counted_table() { --live_tables; }
  ax::array<float, 2> elements;
};

} // namespace

extern "C" {

const char *negate_versioned(DLManagedTensorVersioned *tensor, CUstream_st *stream) {
  return negate_tensor(tensor, stream);
}

const char *negate_legacy(DLManagedTensor *tensor, CUstream_st *stream) {
  return negate_tensor(tensor, stream);
}

/// Gives away an array that is written on a stream of its own.
const char *table_legacy(int rows, int columns, CUstream_st *consumer, void **tensor, void **data) {
  return attempt([&] {
    const ax::stream producer;
    ax::array<float, 2> made = producer.launch<table>(rows, columns);
    *data = made.data();
    *tensor = ax::to_dlpack<DLManagedTensor>(std::move(made), consumer);
  });
}

/// Shares the transpose of such an array.
const char *table_versioned(int rows, int columns, CUstream_st *consumer, void **tensor,
                            void **data) {
  return attempt([&] {
    const ax::stream producer;
    const auto made = std::make_shared<counted_table>(producer.launch<table>(rows, columns));
    *data = made->elements.data();
    *tensor = ax::to_dlpack(ax::transpose(made->elements), made, consumer);
  });
}

const char *accumulate(float *data, long size, CUstream_st *stream) {
  return attempt([&] { ax::stream::borrow(stream).launch<shares>(ax::view<float>(data, {size})); });
}

int count_tables() { return live_tables; }

} // extern "C"
