// Arrays go to DLPack and come from it without a copy.
// REQUIRES: dlpack
// RUN: %on-every-device interop-dlpack

#include "Check.h"
#include "Simulated.h"

#include <axle/dlpack.h>

#include <complex>
#include <numeric>

using ax::errc;
using ax::slice;
using ints = std::vector<int>;
using versioned = DLManagedTensorVersioned;

AXLE_KERNEL void increment(ax::inout<int, 2> x) { x += 1; }

namespace {

bool on_cpu() { return ax::stream().native() == nullptr; }
DLDevice this_device() { return {on_cpu() ? kDLCPU : kDLCUDA, 0}; }

ints counting(int n) {
  ints values(n);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// Another library's tensor of 2 by 3 ints, which counts how often it is deleted.
template <class Tensor = versioned> struct foreign {
  foreign() {
    tensor.dl_tensor = {memory.data(), this_device(), 2, {kDLInt, 32, 1}, shape, nullptr, 0};
    if constexpr (std::is_same_v<Tensor, versioned>)
      tensor.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    tensor.manager_ctx = &deletions;
    tensor.deleter = [](Tensor *self) { ++*static_cast<int *>(self->manager_ctx); };
  }

  ax::array<int> memory{counting(8)};
  std::int64_t shape[2] = {2, 3};
  Tensor tensor{}; // NOLINT(bugprone-invalid-enum-default-initialization): the constructor sets it
  int deletions = 0;
};

template <class View = ax::view<int, 2>, class F>
void expect_refusal(F spoil, const std::string &why, errc code = errc::argument,
                    place at = place::current()) {
  foreign other;
  spoil(other.tensor);
  const std::string said = expect_error(code, [&] { ax::from_dlpack<View>(&other.tensor); }, at);
  if (!mentions(said, why))
    fail("the message is: " + said, at);
  expect_same(other.deletions, 1, at);
}

template <class T> void expect_type(int code, int bits, place at = place::current()) {
  versioned *tensor = ax::to_dlpack(ax::array<T>(3));
  const DLDataType type = tensor->dl_tensor.dtype;
  expect(type.code == code && type.bits == bits && type.lanes == 1, at);
  expect(ax::from_dlpack<ax::view<T>>(tensor).size() == 3, at);
}

template <class Tensor> void give_and_take_back() {
  auto allocations = [] { return is_simulated() ? SIMULATOR(axleSimLiveAllocations)() : 0; };
  ax::array<int, 2> x(counting(6), 2, 3);
  const int *const data = x.data();
  Tensor *tensor = ax::to_dlpack<Tensor>(std::move(x));
  const DLTensor &t = tensor->dl_tensor;
  expect(t.data == data && t.byte_offset == 0 && t.ndim == 2);
  expect(t.device.device_type == this_device().device_type && t.device.device_id == 0);
  expect(t.shape[0] == 2 && t.shape[1] == 3 && t.strides[0] == 3 && t.strides[1] == 1);

  std::uint64_t held = 0;
  {
    const auto back = ax::from_dlpack<ax::view<int, 2>>(tensor);
    expect(back.data() == data);
    ax::launch<increment>(back);
    expect(back.to_vector() == ints{1, 2, 3, 4, 5, 6});
    held = allocations();
  }
  expect(allocations() == held - is_simulated());
}

template <class Tensor> void own_and_move() {
  foreign<Tensor> first, second;
  {
    auto a = ax::from_dlpack<ax::view<int, 2>>(&first.tensor);
    auto b = std::move(a);
    expect(ax::transpose(b).to_vector() == ints{0, 3, 1, 4, 2, 5} && first.deletions == 0);
    b = ax::from_dlpack<ax::view<int, 2>>(&second.tensor);
    expect(first.deletions == 1 && second.deletions == 0 && b.data() == second.memory.data());
  }
  expect(first.deletions == 1 && second.deletions == 1);
}

} // namespace

TEST(round_trip) {
  give_and_take_back<versioned>();
  give_and_take_back<DLManagedTensor>();
}

TEST(element_types) {
  expect_type<bool>(kDLBool, 8);
  expect_type<std::int8_t>(kDLInt, 8);
  expect_type<std::uint16_t>(kDLUInt, 16);
  expect_type<long long>(kDLInt, 64);
  expect_type<ax::half>(kDLFloat, 16);
  expect_type<ax::bfloat16>(kDLBfloat, 16);
  expect_type<double>(kDLFloat, 64);
  expect_type<std::complex<float>>(kDLComplex, 64);
  expect_type<std::complex<double>>(kDLComplex, 128);
}

TEST(no_axes_and_no_elements) {
  expect(ax::from_dlpack<ax::view<int, 0>>(ax::to_dlpack(ax::array<int, 0>())).item() == 0);
  versioned *empty = ax::to_dlpack(ax::array<int, 2>(0, 5));
  expect(!empty->dl_tensor.data &&
         empty->dl_tensor.device.device_type == this_device().device_type);
  expect(ax::from_dlpack<ax::view<int, 2>>(empty).extent(1) == 5);
}

TEST(shared_views) {
  auto x = std::make_shared<const ax::array<int>>(counting(6));
  const std::weak_ptr<const void> watched = x;
  versioned *tensor = ax::to_dlpack((*x)(slice{.start = 4, .step = -2}), x);
  x.reset();
  expect(tensor->version.major == DLPACK_MAJOR_VERSION);
  expect(tensor->flags == DLPACK_FLAG_BITMASK_READ_ONLY && !watched.expired());
  expect(ax::from_dlpack<ax::view<const int>>(tensor).to_vector() == ints{4, 2, 0});
  expect(watched.expired());
}

TEST(host_memory) {
  ints values = counting(6);
  versioned *tensor = ax::to_dlpack(ax::host_view<int, 2>(values.data(), {3, 2}), nullptr);
  expect(tensor->dl_tensor.device.device_type == kDLCPU && tensor->flags == 0);
  ax::launch<increment>(ax::from_dlpack<ax::host_view<int, 2>>(tensor));
  expect(values == ints{1, 2, 3, 4, 5, 6});
}

TEST(ownership) {
  own_and_move<versioned>();
  own_and_move<DLManagedTensor>();

  foreign other;
  expect(ax::from_dlpack<ax::view<int, 2>>(other.tensor.dl_tensor).size() == 6);
  other.tensor.deleter = nullptr;
  other.tensor.version.minor = 99;
  expect(ax::from_dlpack<ax::view<int, 2>>(&other.tensor).size() == 6 && other.deletions == 0);
}

TEST(offset_and_strides) {
  foreign other;
  DLTensor &t = other.tensor.dl_tensor;
  t.byte_offset = 2 * sizeof(int);
  expect(ax::from_dlpack<ax::view<int, 2>>(t).to_vector() == ints{2, 3, 4, 5, 6, 7});
  std::int64_t strides[] = {-1, 2};
  t.strides = strides;
  expect(ax::from_dlpack<ax::view<int, 2>>(t).to_vector() == ints{2, 4, 6, 1, 3, 5});
}

TEST(refusals) {
  expect_refusal([](versioned &t) { t.version = {2, 1}; }, "it has version 2.1");
  expect_refusal([](versioned &t) { t.flags = DLPACK_FLAG_BITMASK_READ_ONLY; }, "read-only");
  expect_refusal([](versioned &t) { t.dl_tensor.dtype.code = kDLFloat; }, "float32, not int32");
  expect_refusal([](versioned &t) { t.dl_tensor.dtype.bits = 64; }, "int64, not int32");
  expect_refusal([](versioned &t) { t.dl_tensor.dtype.lanes = 4; }, "int32 x 4, not int32");
  expect_refusal([](versioned &t) { t.dl_tensor.dtype.code = 200; }, "type code 200");
  expect_refusal([](versioned &t) { t.dl_tensor.ndim = 7; }, "rank 7, not 2");
  expect_refusal([](versioned &t) { t.dl_tensor.shape = nullptr; }, "no shape");
  expect_refusal([](versioned &t) { t.dl_tensor.shape[1] = -3; }, "-3", errc::shape);
  expect_refusal([](versioned &t) { t.dl_tensor.data = nullptr; }, "no data");
  expect_refusal([](versioned &t) { t.dl_tensor.byte_offset = 2; }, "not aligned to 4 bytes");
  expect_refusal([](versioned &t) { t.dl_tensor.device.device_type = kDLMetal; }, "of type 8");
  expect_error(errc::argument,
               [] { ax::from_dlpack<ax::view<int>>(static_cast<versioned *>(nullptr)); });
}

TEST(wrong_device) {
  auto on = [](DLDevice device) { return [=](versioned &t) { t.dl_tensor.device = device; }; };
  expect_refusal<ax::host_view<int, 2>>(on({kDLCUDA, 0}), "on GPU 0, which needs a view");
  expect_refusal(on({kDLCUDA, 5}), on_cpu() ? "Axle runs on the CPU" : "on GPU 5 by its own");
  if (!on_cpu())
    expect_refusal(on({kDLCPU, 0}), "needs a host_view");
}

// The simulated device runs a stream's work only when something waits for it.
TEST(consumer_waits_for_producer) {
  const ax::stream producer, consumer;
  ax::array<int, 2> x(1, 3);
  producer.launch<increment>(x);
  const auto taken =
      ax::from_dlpack<ax::view<int, 2>>(ax::to_dlpack(std::move(x), consumer.native()));
  ints got(3);
  if (on_cpu()) {
    got = taken.to_vector();
  } else {
    // Through the driver, since Axle would order its own copy in any case.
    void *driver = dlopen(is_simulated() ? std::getenv("AXLE_DRIVER") : "libcuda.so.1", RTLD_NOW);
    auto call = [&]<class... As>(const char *name, As... arguments) {
      expect(reinterpret_cast<int (*)(As...)>(dlsym(driver, name))(arguments...) == 0);
    };
    void *context = nullptr;
    call("cuDevicePrimaryCtxRetain", &context, 0);
    call("cuCtxPushCurrent_v2", context);
    call("cuMemcpyDtoHAsync_v2", got.data(), taken.data(), 3 * sizeof(int), consumer.native());
    call("cuStreamSynchronize", consumer.native());
    call("cuCtxPopCurrent_v2", &context);
  }
  expect(got == ints{1, 1, 1});
}

TEST(special_streams) {
  for (const std::intptr_t stream : {-1, 1, 2}) {
    versioned *tensor = ax::to_dlpack(ax::array<int>(2), reinterpret_cast<CUstream_st *>(stream));
    expect(ax::from_dlpack<ax::view<int>>(tensor).to_vector() == ints{0, 0});
  }
}
