// Converts between Axle's regions and DLPack's tensors. It works with DLPack's headers from 0.6 on.
#pragma once

#include <axle/error.h>
#include <axle/half.h>
#include <axle/view.h>

#include <memory>
#include <string>

// PyTorch and others carry a copy under a path of their own, which may have been included already.
#ifndef DLPACK_DLPACK_H_
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#else
#error                                                                                             \
    "<axle/dlpack.h> needs <dlpack/dlpack.h>: put it on the include path, or include a copy first"
#endif
#endif

struct DLManagedTensorVersioned; // defined from DLPack 1.0 on

namespace axle::detail {

template <class X> inline constexpr bool is_view_v = false;
template <class T, int R> inline constexpr bool is_view_v<view<T, R>> = true;
template <class T, int R> inline constexpr bool is_view_v<host_view<T, R>> = true;

template <class X>
concept any_view = is_view_v<X>;

template <class X>
inline constexpr bool is_on_host_v = decltype(detail::side_of(std::declval<X &>()))::value;

template <class Tensor>
concept managed_tensor =
    std::same_as<Tensor, DLManagedTensor> || std::same_as<Tensor, DLManagedTensorVersioned>;

inline constexpr std::uint8_t dlpack_bool = 6; // kDLBool, from DLPack 0.8 on

template <class T> constexpr DLDataType dlpack_type() {
  static_assert(number<T> && sizeof(real_t<T>) <= 8,
                "DLPack has types only for bools, and for integers, floats and complex numbers "
                "with parts of up to 64 bits");
  int code = kDLFloat;
  if (std::is_same_v<T, bool>)
    code = dlpack_bool;
  else if (std::is_integral_v<T>)
    code = std::is_signed_v<T> ? kDLInt : kDLUInt;
  else if (std::is_same_v<T, bfloat16>)
    code = kDLBfloat;
  else if (complex_number<T>)
    code = kDLComplex;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * sizeof(T)), 1};
}

/// As in "float32".
inline std::string dlpack_name(DLDataType type) {
  const char *const names[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const std::string bits = std::to_string(type.bits);
  const std::string lane = type.code <= dlpack_bool
                               ? names[type.code] + bits
                               : "type code " + std::to_string(type.code) + " of " + bits + " bits";
  return type.lanes == 1 ? lane : lane + " x " + std::to_string(type.lanes);
}

/// A tensor, and all that it points to.
template <class Tensor> struct exported_tensor {
  Tensor managed;
  region elements;
  std::shared_ptr<const void> owner;
};

/// Calls `take_owner` last, when nothing else can fail.
template <class Tensor, class T, class F>
Tensor *export_tensor(const memory &from, CUstream_st *consumer, F take_owner) {
  static_assert(managed_tensor<Tensor>,
                "a tensor is a DLManagedTensorVersioned or DLManagedTensor");
  static_assert(std::is_same_v<Tensor, DLManagedTensorVersioned> || !std::is_const_v<T>,
                "a DLManagedTensor cannot be read-only, so it cannot share const elements");
  auto whole = std::make_unique<exported_tensor<Tensor>>();
  region &elements = whole->elements = from.elements;
  const int gpu = from.on_host ? -1 : device_of(elements.data);
  if (gpu >= 0 && elements.size() > 0) {
    const bool is_ordered = reinterpret_cast<std::intptr_t>(consumer) != -1;
    if (is_ordered)
      order_after_uses(elements.data, consumer);
    lend_array(elements.data, is_ordered ? consumer : nullptr);
  }

  Tensor &managed = whole->managed;
  managed.dl_tensor = {.data = elements.size() > 0 ? elements.data : nullptr,
                       .device = gpu < 0 ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, gpu},
                       .ndim = elements.rank,
                       .dtype = dlpack_type<std::remove_const_t<T>>(),
                       .shape = elements.extents,
                       .strides = elements.strides,
                       .byte_offset = 0};
  if constexpr (std::is_same_v<Tensor, DLManagedTensorVersioned>) {
#ifdef DLPACK_MAJOR_VERSION
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed.flags = std::is_const_v<T> ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
#else
    static_assert(sizeof(T) == 0, "before DLPack 1.0 there is only to_dlpack<DLManagedTensor>");
#endif
  }
  managed.deleter = [](Tensor *self) {
    delete static_cast<exported_tensor<Tensor> *>(self->manager_ctx);
  };
  whole->owner = take_owner();
  managed.manager_ctx = whole.release();
  return &managed;
}

using tensor_owner = std::unique_ptr<void, void (*)(void *)>;

template <class Tensor> tensor_owner own_tensor(Tensor *tensor) {
  return {tensor, [](void *owned) {
            if (auto *self = static_cast<Tensor *>(owned); self->deleter)
              self->deleter(self);
          }};
}

[[noreturn]] inline void refuse_tensor(const std::string &why) {
  throw error(errc::argument, "cannot view a DLPack tensor: " + why);
}

inline void check_envelope(const DLManagedTensor &, bool) {}

#ifdef DLPACK_MAJOR_VERSION
/// In another major version, only the version and the deleter are where this one has them.
inline void check_envelope(const DLManagedTensorVersioned &tensor, bool writes) {
  if (tensor.version.major != DLPACK_MAJOR_VERSION)
    refuse_tensor("it has version " + std::to_string(tensor.version.major) + "." +
                  std::to_string(tensor.version.minor) + ", and this program reads version " +
                  std::to_string(DLPACK_MAJOR_VERSION));
  if (writes && (tensor.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0)
    refuse_tensor("it is read-only, so the view's elements must be const");
}
#endif

inline void check_device(const DLTensor &tensor, bool on_host) {
  const auto [type, id] = tensor.device;
  if (type == kDLCUDAManaged) // both sides can reach it
    return;
  if (type != kDLCUDA && type != kDLCPU && type != kDLCUDAHost)
    refuse_tensor("it is on a device of type " + std::to_string(type) + ", not a CPU or CUDA's");
  const int gpu = on_host ? -1 : device_of(type == kDLCUDA ? tensor.data : nullptr);
  if (type != kDLCUDA) {
    if (gpu >= 0)
      refuse_tensor("it is in host memory, which needs a host_view");
    return;
  }
  const std::string where = "it is on GPU " + std::to_string(id);
  if (gpu < 0)
    refuse_tensor(where + (on_host ? ", which needs a view" : ", and Axle runs on the CPU"));
  if (tensor.data && gpu != id)
    refuse_tensor(where + " by its own account, but its memory is not");
}

inline region import_tensor(const DLTensor &tensor, DLDataType type, std::size_t alignment,
                            int rank, bool on_host) {
  if (tensor.dtype.code != type.code || tensor.dtype.bits != type.bits || tensor.dtype.lanes != 1)
    refuse_tensor("its elements are " + dlpack_name(tensor.dtype) + ", not " + dlpack_name(type));
  if (tensor.ndim != rank)
    refuse_tensor("it has rank " + std::to_string(tensor.ndim) + ", not " + std::to_string(rank));
  if (rank > 0 && !tensor.shape)
    refuse_tensor("it has no shape");
  check_device(tensor, on_host);

  const std::byte *first =
      tensor.data ? static_cast<const std::byte *>(tensor.data) + tensor.byte_offset : nullptr;
  const int size = type.bits / 8;
  const region elements = tensor.strides
                              ? region::strided(first, size, rank, tensor.shape, tensor.strides)
                              : region::row_major(first, size, rank, tensor.shape);
  if (elements.size() > 0 && !first)
    refuse_tensor("it has elements, but no data");
  if (elements.size() > 0 && reinterpret_cast<std::uintptr_t>(first) % alignment != 0)
    refuse_tensor("its data is not aligned to " + std::to_string(alignment) + " bytes");
  return elements;
}

} // namespace axle::detail
