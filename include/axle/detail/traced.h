// The primitives as axlec sees them: calls to opaque markers. An array is an integer handle.
#pragma once

#include <axle/detail/region.h>
#include <axle/detail/traits.h>

#include <utility>

// It fills a word, or calls and copies would pack it with other bytes and hide it from the
// compiler.
using __axle_handle = long; // NOLINT(bugprone-reserved-identifier)

// The compiler's Markers.def says what each of these means.
extern "C" {
__axle_handle __axle_put(const void *box, int alignment) noexcept;
void __axle_get(__axle_handle scalar, void *box, int alignment) noexcept;
const void *__axle_argument(int index, int size, int alignment) noexcept;
__axle_handle __axle_parameter(int index, int access, int rank, __axle_handle prototype) noexcept;
void __axle_open() noexcept;
__axle_handle __axle_operand(int index) noexcept;
__axle_handle __axle_close(__axle_handle result) noexcept;
axle::index_t __axle_extent(__axle_handle array, int axis) noexcept;
axle::index_t __axle_size(__axle_handle array) noexcept;
__axle_handle __axle_snapshot(__axle_handle place) noexcept;
__axle_handle __axle_read(__axle_handle array, ...) noexcept;
__axle_handle __axle_slice(__axle_handle array, int axis, axle::index_t first, axle::index_t step,
                           axle::index_t count) noexcept;
__axle_handle __axle_pick(__axle_handle array, int axis, axle::index_t index) noexcept;
__axle_handle __axle_insert_axis(__axle_handle array, int axis) noexcept;
__axle_handle __axle_permute(__axle_handle array, ...) noexcept;
__axle_handle __axle_slide(__axle_handle array, int axes, axle::index_t count, int drops) noexcept;
__axle_handle __axle_iota(int rank, ...) noexcept;
__axle_handle __axle_position(__axle_handle array, int axis) noexcept;
__axle_handle __axle_map(__axle_handle function, ...) noexcept;
__axle_handle __axle_gather(__axle_handle array, ...) noexcept;
__axle_handle __axle_rolled(__axle_handle array, int axis, axle::index_t shift,
                            __axle_handle indices) noexcept;
__axle_handle __axle_reshape(__axle_handle array, ...) noexcept;
__axle_handle __axle_extend(__axle_handle array, int how, __axle_handle fill, ...) noexcept;
__axle_handle __axle_stack(int axis, ...) noexcept;
__axle_handle __axle_reduce(__axle_handle function, __axle_handle array, int axis,
                            int commutative) noexcept;
__axle_handle __axle_product(__axle_handle sums, int factors) noexcept;
__axle_handle __axle_summary(__axle_handle function, __axle_handle terms, int axis,
                             __axle_handle finish, __axle_handle count, int kind,
                             __axle_handle array) noexcept;
__axle_handle __axle_scan(__axle_handle function, __axle_handle array, int axis,
                          int exclusive) noexcept;
__axle_handle __axle_sweep(__axle_handle function, int axis, __axle_handle start, ...) noexcept;
__axle_handle __axle_sort(__axle_handle function, __axle_handle array, int axis, int ordering,
                          __axle_handle first, axle::index_t count) noexcept;
void __axle_store(__axle_handle place, __axle_handle value) noexcept;
void __axle_require(int holds, int fault, axle::index_t a, axle::index_t b) noexcept;
void __axle_fault(int fault, axle::index_t a, axle::index_t b) noexcept;
int __axle_in_function() noexcept;
__axle_handle __axle_select(__axle_handle array, __axle_handle mask) noexcept;
axle::index_t __axle_capacity(__axle_handle array) noexcept;
void __axle_compact(__axle_handle place, __axle_handle selection) noexcept;
void __axle_scatter(__axle_handle place, int merge, __axle_handle value, __axle_handle mask,
                    ...) noexcept;
void __axle_assign(__axle_handle elements, __axle_handle value) noexcept;
__axle_handle __axle_scratch(__axle_handle array) noexcept;
void __axle_return(__axle_handle value, int is_array) noexcept;
}

namespace axle::detail {

/// An array without its static type.
struct node {
  __axle_handle handle;
  bool names_memory = false;

  index_t extent(int axis) const { return __axle_extent(handle, axis); }
  index_t size() const { return __axle_size(handle); }

  void slice(int axis, index_t first, index_t step, index_t count) {
    handle = __axle_slice(handle, axis, first, step, count);
  }
  void pick(int axis, index_t index) { handle = __axle_pick(handle, axis, index); }
  void insert_axis(int axis) { handle = __axle_insert_axis(handle, axis); }
  void slide(unsigned axes, index_t count, bool drops) {
    handle = __axle_slide(handle, static_cast<int>(axes), count, drops);
  }
  template <int... Order> void permute() { handle = __axle_permute(handle, Order...); }

  static void require(bool holds, fault what, index_t a = 0, index_t b = 0, source_line = {}) {
    __axle_require(holds, static_cast<int>(what), a, b);
  }
};

template <class T> node scalar_node(const T &value) {
  box<T> copy;
  __builtin_memcpy(static_cast<void *>(&copy), __builtin_addressof(value), sizeof(T));
  return {__axle_put(&copy, alignof(T))};
}

template <class T> T item_of(const node &scalar) {
  box<T> copy;
  __axle_get(scalar.handle, &copy, alignof(T));
  return copy.value;
}

/// Runs `f` between two fences. The compiler cuts that code out as a function.
template <class U, class... Ts, class F, int... I>
__axle_handle trace(F &f, std::integer_sequence<int, I...>) {
  __axle_open();
  return __axle_close(scalar_node<U>(detail::call(f, item_of<Ts>({__axle_operand(I)})...)).handle);
}
template <class U, class... Ts, class F> __axle_handle trace(F &f) {
  return detail::trace<U, Ts...>(f, std::make_integer_sequence<int, sizeof...(Ts)>{});
}

inline node snapshot(const node &x) {
  return {x.names_memory ? __axle_snapshot(x.handle) : x.handle};
}

/// For element functions. The GPU goes on, so the caller must not use an index that fails.
inline bool check_index(index_t index, index_t extent, source_line) {
  if (static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(extent))
    return true;
  __axle_fault(static_cast<int>(fault::element_index), index, extent);
  return false;
}

template <class T, class... Is> T read_element(const node &x, located_index first, Is... rest) {
#ifdef __AXLE_CHECK_BOUNDS__
  const bool fails = __axle_in_function() && ![&]<int... K>(std::integer_sequence<int, K...>) {
    return check_index(first.value, x.extent(0), {}) &&
           (check_index(rest, x.extent(K + 1), {}) && ...);
  }(std::make_integer_sequence<int, sizeof...(Is)>{});
  if (fails) {
    box<T> zero;
    __builtin_memset(static_cast<void *>(&zero), 0, sizeof zero);
    return zero.value;
  }
#endif
  return item_of<T>({__axle_read(x.handle, first.value, rest...)});
}

template <class... Is> node iota_node(Is... extents) {
  return {__axle_iota(sizeof...(Is), extents...)};
}

inline node position_node(const node &x, int axis) { return {__axle_position(x.handle, axis)}; }

template <class U, class... Ts, class F, class... Nodes> node map_node(F &f, const Nodes &...xs) {
  return {__axle_map(detail::trace<U, Ts...>(f), xs.handle...)};
}

template <class... Nodes> node gather_node(const node &x, const Nodes &...indices) {
  return {__axle_gather(x.handle, indices.handle...)};
}

inline node rolled_node(const node &x, int axis, index_t shift, const node &indices) {
  return {__axle_rolled(x.handle, axis, shift, indices.handle)};
}

template <class... Is> node reshape_node(const node &x, Is... extents) {
  return {__axle_reshape(x.handle, extents...)};
}

template <class... Is> node extend_node(const node &x, beyond how, const node &fill, Is... widths) {
  return {__axle_extend(x.handle, static_cast<int>(how), fill.handle, widths...)};
}

template <class... Nodes> node stack_node(int axis, const Nodes &...xs) {
  return {__axle_stack(axis, xs.handle...)};
}

template <class A, class Op> node reduce_node(const node &x, Op &op, int axis, bool commutative) {
  return {__axle_reduce(detail::trace<A, A, A>(op), x.handle, axis, commutative)};
}

template <class U, class A, class Op, class Finish>
node summary_node(summary kind, const node &x, const node &terms, Op &op, int axis, Finish &finish,
                  index_t count) {
  const __axle_handle folds = detail::trace<A, A, A>(op),
                      finishes = detail::trace<U, A, index_t>(finish);
  return {__axle_summary(folds, terms.handle, axis, finishes, scalar_node(count).handle,
                         static_cast<int>(kind), x.handle)};
}

template <class A, class T, class Times, class Op>
node product_node(const node &a, const node &b, Times &times, Op &op, int axis, factors kind) {
  const node sums = reduce_node<A>(map_node<A, T, T>(times, a, b), op, axis, true);
  return {__axle_product(sums.handle, static_cast<int>(kind))};
}

template <class A, class Op> node scan_node(const node &x, Op &op, int axis, bool exclusive) {
  return {__axle_scan(detail::trace<A, A, A>(op), x.handle, axis, exclusive)};
}

template <class S, class... Ts, class F, class... Nodes>
node sweep_node(F &step, int axis, const node &start, const Nodes &...xs) {
  return {__axle_sweep(detail::trace<S, S, Ts...>(step), axis, start.handle, xs.handle...)};
}

template <ordering How, class T, class F>
node sort_node(const node &x, F &f, int axis, index_t first, index_t count) {
  __axle_handle function = 0;
  if constexpr (How == ordering::comparisons)
    function = detail::trace<bool, T, T>(f);
  else
    function = detail::trace<std::invoke_result_t<F &, const T &>, T>(f);
  return {__axle_sort(function, x.handle, axis, static_cast<int>(How), scalar_node(first).handle,
                      count)};
}

inline void assign_node(const node &elements, const node &value) {
  __axle_assign(elements.handle, value.handle);
}

inline void store_node(const node &place, const node &value) {
  __axle_store(place.handle, value.handle);
}

inline node select_node(const node &x, const node &mask) {
  return {__axle_select(x.handle, mask.handle)};
}

inline index_t capacity(const node &x) { return __axle_capacity(x.handle); }

inline void compact_node(const node &place, const node &selection) {
  __axle_compact(place.handle, selection.handle);
}

template <class T, merge How, class... Nodes>
void scatter_node(const node &place, const node &value, const node &mask, const Nodes &...indices) {
  __axle_scatter(place.handle, static_cast<int>(How), value.handle, mask.handle, indices.handle...);
}

inline node scratch_node(const node &x) { return {__axle_scratch(x.handle), true}; }

} // namespace axle::detail
