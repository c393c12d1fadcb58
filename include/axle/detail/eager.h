// The primitives as eager loops: the reference, which generated code is tested against.
#pragma once

#include <axle/detail/operators.h>
#include <axle/detail/region.h>
#include <axle/detail/traits.h>

#include <initializer_list>
#include <utility>

namespace axle::detail {

/// An array without its static type. A kernel copies many, and with these members inlined at each
/// copy the host compiler takes much longer.
struct node : region {
  explicit node(const region &elements, bool is_place = false) noexcept;
  node(const node &other) noexcept;
  node &operator=(const node &other) noexcept;
  ~node();

  struct block;
  block *storage = nullptr; // shared with the copies; null for a kernel's argument
  bool names_memory;        // a later store may change the elements
};

/// Zeroed, row-major storage with the extents of `shape`.
node allocate_node(const region &shape, int element_size);

/// Gives all operands their common shape, and returns it.
region broadcast_together(std::initializer_list<region *> operands);

/// The elements' values now, safe from later stores.
node snapshot(const node &x);

/// Each element's position along an axis, or in row-major order.
node position_node(const node &x, int axis);

void store_node(const node &place, const node &value);

node gather_node(const node &x, std::initializer_list<node *> indices);

/// Writes to where the elements lie, which `gather_node` or `select_node` has taken from a place.
void assign_node(const node &elements, const node &value);

/// `widths` has the places before and after for each axis.
node extend_node(const node &x, beyond how, node fill, std::initializer_list<index_t> widths);

node stack_node(int axis, std::initializer_list<node *> parts);

node reshape_node(const node &x, std::initializer_list<index_t> extents);

inline node rolled_node(const node &, int, index_t, const node &indices) { return indices; }

/// The elements whose mask is set, in row-major order.
node select_node(node x, node mask);

/// The most elements that `x` can have, as far as is known before a selection is made.
inline index_t capacity(const node &x) { return x.size(); }

/// Writes a selection, which must fit, to the front of the place.
void compact_node(node place, const node &selection);

/// New memory that starts out with the elements of `x`.
node scratch_node(const node &x);

inline bool check_index(index_t index, index_t extent, source_line where) {
  region::require(index >= 0 && index < extent, fault::element_index, index, extent, where);
  return true;
}

const std::byte *element_address(const region &x, std::initializer_list<index_t> indices,
                                 source_line where);

/// While one exists, this thread is inside a function given to `map`, `reduce` or `scan`, where a
/// negative index is out of range.
struct element_scope {
  element_scope();
  ~element_scope();
  element_scope(const element_scope &) = delete;
  element_scope &operator=(const element_scope &) = delete;
};

/// An array seen as `count` lines along an axis, or along several.
struct lines {
  lines(const region &x, int axis);

  std::byte *at(index_t line, index_t step) const { return ordered.at(line * length + step); }

  region ordered; // with the axis last
  region others;  // without the axis
  index_t count, length;
};

template <class T> const T &load(const std::byte *from) {
  // NOLINTNEXTLINE(bugprone-casting-through-void): a direct cast trips -Wcast-align
  return *static_cast<const T *>(static_cast<const void *>(from));
}
template <class T> void put(std::byte *to, const T &value) {
  __builtin_memcpy(to, __builtin_addressof(value), sizeof(T));
}

template <class T> node scalar_node(const T &value) {
  node result = allocate_node(region{}, sizeof(T));
  detail::put(result.data, value);
  return result;
}

template <class T> T item_of(const node &scalar) { return load<T>(scalar.data); }

template <class T, class... Is> T read_element(const node &x, located_index first, Is... rest) {
  return load<T>(element_address(x, {first.value, rest...}, {first.file, first.line}));
}

template <class... Is> region shape_of(Is... extents) {
  return region::row_major(nullptr, 1, sizeof...(Is), index_list<sizeof...(Is)>(extents...).values);
}

template <class... Is> node iota_node(Is... extents) {
  return position_node(node(shape_of(extents...)), all_axes);
}

template <integer... Is> node reshape_node(const node &x, Is... extents) {
  return reshape_node(x, std::initializer_list<index_t>{extents...});
}

template <std::same_as<node>... Nodes> node gather_node(const node &x, Nodes... indices) {
  return gather_node(x, {&indices...});
}

template <integer... Is>
node extend_node(const node &x, beyond how, const node &fill, Is... widths) {
  return extend_node(x, how, fill, std::initializer_list<index_t>{widths...});
}

template <std::same_as<node>... Nodes> node stack_node(int axis, Nodes... parts) {
  return stack_node(axis, {&parts...});
}

template <class U, class... Ts, class F, class... Nodes> node map_node(F &f, Nodes... xs) {
  node result = allocate_node(broadcast_together({&xs...}), sizeof(U));
  element_scope inside;
  for (index_t i = 0, size = result.size(); i < size; ++i)
    detail::put<U>(result.data + i * index_t{sizeof(U)}, detail::call(f, load<Ts>(xs.at(i))...));
  return result;
}

template <class S, class... Ts, class F, class... Nodes>
node sweep_node(F &step, int axis, node start, Nodes... xs) {
  node result = allocate_node(broadcast_together({&start, &xs...}), sizeof(S));
  const index_t apart = result.strides[axis], length = result.extents[axis];
  element_scope inside;
  for (index_t i = 0, size = result.size(); i < size; ++i) {
    const std::byte *before = i / apart % length == 0 ? start.at(i) : result.at(i - apart);
    detail::put<S>(result.at(i), detail::call(step, load<S>(before), load<Ts>(xs.at(i))...));
  }
  return result;
}

using comparison = bool (*)(void *context, const std::byte *a, const std::byte *b);

/// Of each line in stable order, `count` elements from `first` on, or where those were.
node sort_lines(const node &x, int axis, index_t first, index_t count, bool gives_positions,
                comparison is_before, void *context);

template <ordering How, class T, class F>
node sort_node(const node &x, F &f, int axis, index_t first, index_t count) {
  const comparison is_before = [](void *context, const std::byte *a, const std::byte *b) -> bool {
    F &own = *static_cast<F *>(context);
    if constexpr (How == ordering::comparisons)
      return own(load<T>(a), load<T>(b));
    else
      return own(load<T>(a)) < own(load<T>(b));
  };
  return sort_lines(x, axis, first, count, How == ordering::positions, is_before, &f);
}

template <class T, merge How, class... Nodes>
void scatter_node(const node &place, const node &given, node mask, Nodes... indices) {
  node value = snapshot(given);
  const index_t size = broadcast_together({&mask, &value, &indices...}).size();
  for (index_t i = 0; i < size; ++i) {
    if (!load<bool>(mask.at(i)))
      continue;
    index_t offset = 0;
    for (int axis = 0; index_t index : {load<index_t>(indices.at(i))...})
      offset += index * place.strides[axis++];
    std::byte *to = place.data + offset * index_t{sizeof(T)};
    const T &sent = load<T>(value.at(i));
    if constexpr (How == merge::replace)
      detail::put<T>(to, sent);
    else if constexpr (How == merge::add)
      detail::put<T>(to, static_cast<T>(add{}(load<T>(to), sent)));
    else
      detail::put<T>(to, extreme < How == merge::largest ||
                             How == merge::largest_unsigned > {}(load<T>(to), sent));
  }
}

/// Folds by halves, so that rounding errors grow with the logarithm of the length.
template <class A, class Op>
A fold_line(const lines &x, index_t line, index_t begin, index_t end, Op &op) {
  if (end - begin == 1)
    return load<A>(x.at(line, begin));
  index_t middle = begin + (end - begin) / 2;
  return detail::call(op, fold_line<A>(x, line, begin, middle, op),
                      fold_line<A>(x, line, middle, end, op));
}

/// The result for an empty line is unspecified.
template <class A, class Op> node reduce_node(const node &x, Op &op, int axis, bool) {
  lines from(x, axis);
  node result = allocate_node(from.others, sizeof(A));
  element_scope inside;
  for (index_t line = 0; from.length > 0 && line < from.count; ++line)
    detail::put<A>(result.at(line), fold_line<A>(from, line, 0, from.length, op));
  return result;
}

template <class U, class A, class Op, class Finish>
node summary_node(summary, const node &, const node &terms, Op &op, int axis, Finish &finish,
                  index_t count) {
  return map_node<U, A, index_t>(finish, reduce_node<A>(terms, op, axis, true), scalar_node(count));
}

/// Folds `term(i)` by halves down to short runs.
template <class A, class Term, class Op>
A fold_terms(index_t begin, index_t end, Term &term, Op &op) {
  if (const index_t middle = begin + (end - begin) / 2; end - begin > 32)
    return op(fold_terms<A>(begin, middle, term, op), fold_terms<A>(middle, end, term, op));
  A total = term(begin);
  for (index_t i = begin + 1; i < end; ++i)
    total = op(total, term(i));
  return total;
}

/// As a `reduce_node` of a `map_node`, but with no storage for the terms.
template <class A, class T, class Times, class Op>
node product_node(node a, node b, Times &times, Op &op, int axis, factors) {
  broadcast_together({&a, &b});
  const lines left(a, axis), right(b, axis);
  node result = allocate_node(left.others, sizeof(A));
  const index_t a_step = a.strides[axis] * index_t{sizeof(T)};
  const index_t b_step = b.strides[axis] * index_t{sizeof(T)};
  for (index_t line = 0; left.length > 0 && line < left.count; ++line) {
    auto term = [&, x = left.at(line, 0), y = right.at(line, 0)](index_t i) {
      return times(load<T>(x + i * a_step), load<T>(y + i * b_step));
    };
    detail::put<A>(result.at(line), fold_terms<A>(0, left.length, term, op));
  }
  return result;
}

/// Scans by halves on top of `before`, if there is one, and returns the range's own total.
template <class A, class Op>
A scan_line(const lines &from, const lines &to, index_t line, index_t begin, index_t end,
            const A *before, bool exclusive, Op &op) {
  if (end - begin == 1) {
    const A &element = load<A>(from.at(line, begin));
    if (!exclusive)
      detail::put<A>(to.at(line, begin), before ? A(detail::call(op, *before, element)) : element);
    else if (before)
      detail::put<A>(to.at(line, begin), *before);
    return element;
  }
  index_t middle = begin + (end - begin) / 2;
  const A left = scan_line(from, to, line, begin, middle, before, exclusive, op);
  const A carry = before ? A(detail::call(op, *before, left)) : left;
  return detail::call(op, left, scan_line(from, to, line, middle, end, &carry, exclusive, op));
}

/// The first element of an exclusive scan is unspecified.
template <class A, class Op> node scan_node(const node &x, Op &op, int axis, bool exclusive) {
  node result = allocate_node(x, sizeof(A));
  lines from(x, axis), to(result, axis);
  element_scope inside;
  for (index_t line = 0; from.length > 0 && line < from.count; ++line)
    scan_line<A>(from, to, line, 0, from.length, nullptr, exclusive, op);
  return result;
}

} // namespace axle::detail
