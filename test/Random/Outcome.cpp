// An outcome is a row of records: a header, a label and the elements.

#include "Trial.h"

#include <cmath>
#include <cstring>
#include <string_view>

namespace {

struct header {
  std::size_t type, label_bytes, data_bytes;
};

struct record {
  kind type;
  std::string label;
  std::string_view data;
};

template <class T> T load(const char *from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

record take(std::string_view &from) {
  const auto h = load<header>(&from.front());
  from.remove_prefix(sizeof h);
  record result{static_cast<kind>(h.type), std::string(from.substr(0, h.label_bytes)),
                from.substr(h.label_bytes, h.data_bytes)};
  from.remove_prefix(h.label_bytes + h.data_bytes);
  return result;
}

bool is_floating(kind type) { return type >= kind::f16 && type <= kind::rounded; }

double number(kind type, const char *from) {
  switch (type) {
  case kind::f16:
    return load<f16>(from);
  case kind::bf16:
    return load<bf16>(from);
  case kind::f32:
    return load<f32>(from);
  default:
    return load<f64>(from);
  }
}

kind part_of(kind type) {
  return type == kind::c32 ? kind::f32 : type == kind::c64 ? kind::f64 : type;
}

// The sign of a zero may depend on the order of a fold, so it is ignored.
bool same(kind type, const char *got, const char *want) {
  if (!is_floating(type))
    return std::memcmp(got, want, size_of(type)) == 0;
  const double a = number(type, got), b = number(type, want);
  return a == b || (std::isnan(a) && std::isnan(b)) ||
         (type == kind::rounded && std::abs(a - b) <= 1e-9 * (1 + std::abs(b)));
}

std::string show(kind type, const char *element) {
  if (is_floating(type))
    return std::to_string(number(type, element));
  std::string text = "0x";
  for (std::size_t i = size_of(type); i-- > 0;)
    for (int shift : {4, 0})
      text += "0123456789abcdef"[element[i] >> shift & 15];
  return text;
}

} // namespace

void outcome::add(const std::string &label, kind type, const void *data, std::size_t bytes) {
  const header h{static_cast<std::size_t>(type), label.size(), bytes};
  encoded.append(reinterpret_cast<const char *>(&h), sizeof h);
  encoded.append(label).append(static_cast<const char *>(data), bytes);
}

void outcome::add_from_device(const std::string &label, kind type, const void *data,
                              std::size_t bytes) {
  std::string copy(bytes, 0);
  ax::copy(ax::view<const char>(static_cast<const char *>(data), {bytes}), copy);
  add(label, type, copy.data(), bytes);
}

std::string outcome::difference_from(const outcome &wanted) const {
  std::string_view mine = encoded, theirs = wanted.encoded;
  while (!mine.empty() && !theirs.empty()) {
    const record got = take(mine), want = take(theirs);
    if (got.label != want.label || got.data.size() != want.data.size())
      return "got " + got.label + ", want " + want.label;
    const kind part = part_of(got.type);
    for (std::size_t at = 0; at < got.data.size(); at += size_of(part))
      if (!same(part, &got.data[at], &want.data[at]))
        return got.label + ", element " + std::to_string(at / size_of(got.type)) + ": got " +
               show(part, &got.data[at]) + ", want " + show(part, &want.data[at]);
  }
  return "";
}
