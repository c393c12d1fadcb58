#include "Trial.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

namespace {

// These two are MAX_ELEMENTS and INPUT_BOUND of model.py.
constexpr index_t max_elements = 1 << 17;
constexpr int input_bound = 4;

constexpr index_t guard = 32;

template <class T> void put(void *to, T value) { std::memcpy(to, &value, sizeof value); }

void fill(void *to, kind type, u64 bits, bool small) {
  const int whole = static_cast<int>(bits % (2 * input_bound + 1)) - input_bound;
  switch (type) {
  case kind::boolean:
    return put(to, small ? bits % 500 == 0 : bits % 2 == 0);
  case kind::f16:
    return put<f16>(to, whole);
  case kind::bf16:
    return put<bf16>(to, whole);
  case kind::c32:
    return put(to, complex_of<c32>(static_cast<u32>(bits)));
  case kind::c64:
    return put(to, complex_of<c64>(static_cast<u32>(bits)));
  case kind::f32:
    return put<f32>(to, static_cast<float>(whole));
  case kind::f64:
  case kind::rounded:
    return put<f64>(to, whole);
  case kind::affine:
    return put(to, affine::of(static_cast<u32>(bits)));
  case kind::matrix:
    return put(to, matrix::of(static_cast<u32>(bits)));
  case kind::shear3:
    return put(to, shear3::of(static_cast<u32>(bits)));
  case kind::shear24:
    return put(to, shear24::of(static_cast<u32>(bits)));
  default:
    bits = small ? static_cast<u64>(whole) : bits; // small integers make ties and zeros
    std::memcpy(to, &bits, size_of(type));
  }
}

bool is_array(const parameter &p) { return p.use != role::value && p.use != role::extent; }
bool is_written(const parameter &p) { return p.use == role::out || p.use == role::inout; }

/// An error on the device is thrown by the next call that waits, as a copy to the host does.
void wait_for_errors() {
  std::vector<u8> byte(1);
  ax::copy(ax::array<u8>(1), byte);
}

std::string list(const std::vector<index_t> &numbers) {
  std::string text;
  for (index_t n : numbers)
    text += (text.empty() ? "" : ", ") + std::to_string(n);
  return "{" + text + "}";
}

} // namespace

std::size_t size_of(kind type) {
  constexpr std::size_t sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 8, 16, 8, 8, 16, 3, 24};
  return sizes[static_cast<int>(type)];
}

trial::trial(const test_kernel &kernel, int number)
    : kernel_(kernel), random_((u64(kernel.seed) << 32) + (u64(kernel.number) << 20) + number) {
  plain_ = number == 0 || one_in(5);
  pick_sizes(number);
  const bool tiny = *std::ranges::max_element(sizes_) < 10 && kernel.space.size() < 4;
  sizes_[flat_dimension] = 1;
  for (const extent &e : kernel.space)
    sizes_[flat_dimension] *= std::max<index_t>(sizes_[e.dimension], 1);
  for (const parameter &p : kernel.parameters) {
    placement at;
    for (const extent &e : p.shape) {
      const bool is_wrong = tiny && one_in(25); // now and then a shape error
      has_wrong_extent_ |= is_wrong;
      at.extents.push_back(evaluate(e) + is_wrong);
    }
    pick_strides(p, at);
    place(p, at);
    placements_.push_back(at);
  }
}

index_t trial::evaluate(const extent &e) const {
  return (std::max<index_t>(e.scale * sizes_[e.dimension] - e.trim, 0) + e.step - 1) / e.step;
}

index_t trial::pick_size(index_t limit, bool longest) {
  if (limit < 8)
    return longest ? limit : 1 + below(limit);
  if (!longest && one_in(2))
    return 1 + below(5);
  const index_t n = longest ? limit / 2 + below(limit / 2) : 1 + below(1 + (limit >> below(8)));
  if (one_in(3))
    return n;
  // Around a multiple of a vector, a warp or a tile.
  const index_t unit = std::min<index_t>(index_t{4} << below(11), std::bit_floor(u64(n)));
  return std::max<index_t>(n / unit * unit + (one_in(2) ? 0 : below(3) - 1), 1);
}

void trial::pick_any_sizes(index_t budget) {
  std::vector<int> order;
  for (const extent &e : kernel_.space)
    order.insert(order.begin() + below(static_cast<index_t>(order.size()) + 1), e.dimension);
  index_t left = budget;
  for (std::size_t k = 0; k < order.size(); ++k) {
    sizes_[order[k]] = pick_size(std::max<index_t>(left, 1), k + 1 == order.size());
    left /= sizes_[order[k]];
  }
  if (budget < 50 && one_in(3))
    sizes_[order[0]] = below(2);
}

void trial::pick_oblong_sizes(index_t budget, oblong form) {
  const auto last = static_cast<index_t>(kernel_.space.size()) - 1;
  const index_t longest = form == oblong::long_rows ? last : below(last);
  for (index_t k = 0; k <= last; ++k) {
    if (k == longest)
      continue;
    if (k == last)
      sizes_[k] = 2 + below(form == oblong::tall ? 7 : 32);
    else
      sizes_[k] = 1 + below(last == 1 ? 6 : 2);
    budget /= sizes_[k];
  }
  const index_t n = budget / 2 + below(budget / 2 + 1);
  sizes_[longest] = std::max<index_t>(one_in(2) ? n : n / 16 * 16, 1); // so that rows stay aligned
}

void trial::pick_sizes(int number) {
  constexpr index_t budgets[] = {9000, 6, 700, 20000, 40, 3000, 200, 5000};
  index_t budget = one_in(25) ? 100000 : budgets[number % std::size(budgets)];
  const bool has_rows = kernel_.space.size() > 1 && kernel_.space[1].dimension != 0;
  const oblong form = has_rows && one_in(4) ? static_cast<oblong>(1 + below(3)) : oblong::no;
  if (form != oblong::no) {
    budget = one_in(8) ? 100000 : 6000 << below(3);
    plain_ = plain_ || one_in(2);
  }
  for (;; budget = std::max<index_t>(budget * 3 / 4, 1)) {
    if (form == oblong::no || budget == 1)
      pick_any_sizes(budget);
    else
      pick_oblong_sizes(budget, form);
    double elements = 1;
    for (const extent &e : kernel_.space)
      elements *= static_cast<double>(std::max<index_t>(evaluate(e), 1));
    if (elements <=
        static_cast<double>(budget == 1 ? max_elements : std::min(max_elements, 4 * budget + 500)))
      return;
  }
}

void trial::pick_strides(const parameter &p, placement &at) {
  const auto rank = static_cast<index_t>(at.extents.size());
  const bool dense = plain_ || one_in(2);
  std::vector<index_t> fastest_first(rank);
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  if (!dense && one_in(3))
    std::reverse(fastest_first.begin(), fastest_first.end());
  else if (!dense && rank > 2 && one_in(3))
    std::swap(fastest_first[0], fastest_first[below(rank)]);

  at.strides.resize(rank);
  index_t stride = !dense && one_in(3) ? 2 + below(2) : 1;
  for (index_t axis : fastest_first) {
    at.strides[axis] = !dense && one_in(4) ? -stride : stride;
    if (!dense && one_in(is_written(p) ? 100 : 8))
      at.strides[axis] = 0;
    stride *= std::max<index_t>(at.extents[axis], 1);
    if (!dense && one_in(4))
      stride += 1 + below(4);
  }
}

void trial::place(const parameter &p, placement &at) {
  // Overlapping outputs are only an error, so they are kept rare.
  const placement *partner = nullptr;
  for (std::size_t k = 0; k < placements_.size() && is_array(p); ++k)
    if (const parameter &other = kernel_.parameters[k];
        is_array(other) && other.type == p.type && other.on_host == p.on_host &&
        one_in(is_written(p) && is_written(other) ? 30 : 4))
      partner = &placements_[k];
  if (partner && partner->extents == at.extents && one_in(2)) {
    at.strides = partner->strides;
    at.first = partner->first + (one_in(2) ? 0 : below(5) - 2);
  }

  index_t before = 0, after = 0;
  for (std::size_t k = 0; k < at.extents.size() && is_array(p); ++k)
    (at.strides[k] < 0 ? before : after) +=
        std::abs(at.strides[k]) * std::max<index_t>(at.extents[k] - 1, 0);
  if (at.first < before + guard / 2)
    at.first = before + guard + (plain_ || one_in(2) ? 0 : below(8));

  at.buffer = partner ? partner->buffer : buffers_.size();
  if (!partner)
    buffers_.push_back({p.type, p.on_host || !is_array(p), 0});
  index_t &elements = buffers_[at.buffer].elements;
  elements = std::max(elements, at.first + after + 1 + guard);
}

void trial::blank_outputs(std::vector<std::vector<u8>> &contents) const {
  for (std::size_t k = 0; k < placements_.size(); ++k) {
    if (!is_written(kernel_.parameters[k]))
      continue;
    const placement &at = placements_[k];
    const std::size_t size = size_of(buffers_[at.buffer].type);
    const index_t count =
        std::reduce(at.extents.begin(), at.extents.end(), index_t{1}, std::multiplies{});
    for (index_t i = 0; i < count; ++i) {
      index_t offset = at.first, rest = i;
      for (std::size_t axis = 0; axis < at.extents.size(); rest /= at.extents[axis++])
        offset += rest % at.extents[axis] * at.strides[axis];
      std::memset(&contents[at.buffer][offset * size], 0, size);
    }
  }
}

outcome trial::run() const {
  std::mt19937_64 random = random_;
  std::vector<std::vector<u8>> host;
  std::vector<ax::array<u8>> device;
  for (const buffer &b : buffers_) {
    const std::size_t size = size_of(b.type);
    const bool small = random() % 3 == 0;
    std::vector<u8> &bytes = host.emplace_back(b.elements * size);
    for (index_t i = 0; i < b.elements; ++i)
      fill(&bytes[i * size], b.type, random(), small);
    device.push_back(b.on_host ? ax::array<u8>() : ax::array<u8>(bytes));
  }

  std::vector<argument> arguments(placements_.size());
  for (std::size_t k = 0; k < placements_.size(); ++k) {
    const placement &at = placements_[k];
    const buffer &b = buffers_[at.buffer];
    u8 *start = b.on_host ? host[at.buffer].data() : device[at.buffer].data();
    arguments[k].data = start + at.first * size_of(b.type);
    std::ranges::copy(at.extents, arguments[k].extents);
    std::ranges::copy(at.strides, arguments[k].strides);
    if (kernel_.parameters[k].use == role::extent)
      put(arguments[k].data, at.extents[0]);
  }

  outcome results;
  std::string ending = "no error";
  bool are_outputs_defined = true;
  try {
    kernel_.launch(arguments.data(), results);
    wait_for_errors();
  } catch (const ax::error &error) {
    if (error.code() > ax::errc::empty) // not the arguments' fault
      throw;
    ending = "error " + std::to_string(static_cast<int>(error.code()));
    results = {};
    are_outputs_defined = !kernel_.may_fail_late || error.code() == ax::errc::shape ||
                          error.code() == ax::errc::overlap;
  }
  // The reference lets a carried array change its shape.
  if (kernel_.has_flow && (ending != "no error" || has_wrong_extent_)) {
    ending = has_wrong_extent_ ? "any ending" : "some error";
    results = {};
    are_outputs_defined = false;
  }
  results.add(ending, kind::u8, "", 0);
  for (std::size_t k = 0; k < buffers_.size(); ++k)
    if (!buffers_[k].on_host)
      ax::copy(device[k], host[k]);
  if (!are_outputs_defined)
    blank_outputs(host);
  for (std::size_t k = 0; k < buffers_.size(); ++k)
    results.add("buffer " + std::to_string(k), buffers_[k].type, host[k].data(), host[k].size());
  return results;
}

std::string trial::describe() const {
  std::string text;
  for (std::size_t k = 0; k < placements_.size(); ++k) {
    const parameter &p = kernel_.parameters[k];
    const placement &at = placements_[k];
    if (p.use == role::extent)
      text += std::string("  ") + p.name + " = " + std::to_string(at.extents[0]) + "\n";
    else if (is_array(p))
      text += std::string("  ") + p.name + ": extents " + list(at.extents) + ", strides " +
              list(at.strides) + ", at " + std::to_string(at.first) + " in " +
              (p.on_host ? "host " : "") + "buffer " + std::to_string(at.buffer) + "\n";
  }
  return text;
}
