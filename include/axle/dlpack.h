// Arrays to and from DLPack, without a copy. axle.h leaves this out, because it needs DLPack's own
// header.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/array.h>
#include <axle/detail/tensors.h>

namespace axle {

/// Gives the array away as a `DLManagedTensorVersioned`, or with `to_dlpack<DLManagedTensor>` in
/// the older form. Later work on `consumer` waits for the work so far on the array; the values 1, 2
/// and -1 mean what they do in Python's `__dlpack__`. If this throws, the array is left as it was.
template <class Tensor = DLManagedTensorVersioned, class T, int R>
[[nodiscard]] Tensor *to_dlpack(array<T, R> &&elements, CUstream_st *consumer = nullptr) {
  return detail::export_tensor<Tensor, T>(detail::memory_of(elements), consumer, [&] {
    return std::make_shared<array<T, R>>(std::move(elements));
  });
}

/// Shares an array, `view` or `host_view`, as read-only if its elements are const. The tensor holds
/// `owner` until it is deleted. That may be null if the elements outlive the tensor anyway.
template <class Tensor = DLManagedTensorVersioned, detail::own_array X>
[[nodiscard]] Tensor *to_dlpack(X &&elements, std::shared_ptr<const void> owner,
                                CUstream_st *consumer = nullptr) {
  static_assert(std::is_lvalue_reference_v<X> || std::is_trivially_destructible_v<X>,
                "this temporary would free the elements that the tensor shares");
  return detail::export_tensor<Tensor, detail::pointee_t<X>>(detail::memory_of(elements), consumer,
                                                             [&] { return std::move(owner); });
}

/// A `view` or `host_view` that owns the tensor it views. It can be moved but not copied.
///
/// The tensor is deleted with it, without waiting. So unless launches run on the stream on which
/// the producer orders its memory, keep this until they are done.
template <class View> class dlpack_view : public View {
  friend detail::internals;
  dlpack_view(detail::internals, const View &elements, detail::tensor_owner tensor)
      : View(elements), tensor_(std::move(tensor)) {}

  detail::tensor_owner tensor_;
};

/// Views a tensor that stays the caller's, as in `from_dlpack<view<const float, 2>>(tensor)`.
/// Throws unless its type, rank, device and alignment suit the `view` or `host_view`.
template <detail::any_view View> View from_dlpack(const DLTensor &tensor) {
  using T = typename View::value_type;
  return detail::internals::make<View>(detail::import_tensor(
      tensor, detail::dlpack_type<T>(), alignof(T), View::rank, detail::is_on_host_v<View>));
}

/// The same, but takes over the tensor, and deletes it at once if it throws. A read-only tensor
/// needs const elements.
template <detail::any_view View, detail::managed_tensor Tensor>
dlpack_view<View> from_dlpack(Tensor *tensor) {
  if (!tensor)
    detail::refuse_tensor("it is a null pointer");
  detail::tensor_owner owner = detail::own_tensor(tensor);
  detail::check_envelope(*tensor, /*writes=*/!std::is_const_v<detail::pointee_t<View>>);
  const View elements = axle::from_dlpack<View>(tensor->dl_tensor);
  return detail::internals::make<dlpack_view<View>>(elements, std::move(owner));
}

} // namespace axle

#include <axle/detail/restore_macros.h>
