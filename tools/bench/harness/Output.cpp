#include "Output.h"

#include <cstdio>

namespace {

std::string quoted(const std::string &text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\')
      result += '\\';
    result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return result + '"';
}

/// Prints one object, on one line.
class json_line {
public:
  json_line &raw(const char *key, const std::string &value) {
    text_ += (text_.empty() ? "" : ", ") + quoted(key) + ": " + value;
    return *this;
  }
  json_line &field(const char *key, const std::string &value) { return raw(key, quoted(value)); }
  template <class T>
    requires std::is_arithmetic_v<T>
  json_line &field(const char *key, T value) {
    return raw(key, std::to_string(value));
  }
  void print() const { std::printf("{%s}\n", text_.c_str()); }

private:
  std::string text_;
};

void print_json(const row &measured, const entrant &who, const measurement &result) {
  json_line line;
  line.field("row", measured.name).field("contender", who.name);
  if (!result.failure.empty())
    return line.field("failed", result.failure).print();
  if (result.time)
    line.field("us", result.time->median)
        .field("fastest_us", result.time->fastest)
        .field("slowest_us", result.time->slowest);
  if (result.bare_time)
    line.field("bare_us", result.bare_time->median);
  if (result.bytes_moved > 0)
    line.field("bytes_moved", result.bytes_moved).field("input_bytes", result.input_bytes);
  if (result.extra_bytes)
    line.field("extra_bytes", *result.extra_bytes);
  line.print();
}

void print_text(const row &measured, const entrant &who, const measurement &result) {
  std::printf("%-22s %-7s", measured.name.c_str(), who.name.c_str());
  if (!result.failure.empty())
    std::printf(" FAILED: %s\n", result.failure.c_str());
  else if (!result.time)
    std::printf(" ok\n");
  else if (result.bare_time)
    std::printf(" %9.2f us, bare %.2f us\n", result.time->median, result.bare_time->median);
  else
    std::printf(" %9.1f us %6.0f GB/s\n", result.time->median,
                static_cast<double>(result.bytes_moved) / result.time->median / 1e3);
}

} // namespace

void print_machine(const gpu *device, const std::string &reason, const std::string &peers_version) {
  json_line line;
  if (device)
    line.field("gpu", device->name()).field("gpu_bytes", device->memory_bytes());
  else
    line.field("no_gpu", reason);
  if (!peers_version.empty())
    line.field("peers", peers_version);
  line.print();
}

void print_row(format style, const row &listed, const std::vector<entrant> &entrants) {
  std::string names;
  for (const entrant &who : entrants)
    names += (names.empty() ? "" : ", ") + (style == format::json ? quoted(who.name) : who.name);
  if (style == format::text) {
    std::printf("%-22s %-10s %s\n", listed.name.c_str(), listed.group.c_str(), names.c_str());
    return;
  }
  json_line line;
  line.field("name", listed.name).field("group", listed.group);
  if (listed.bar > 0)
    line.field("bar", listed.bar);
  if (listed.peer_time > 0)
    line.field("bar_over_peer", listed.bar / listed.peer_time);
  line.raw("contenders", "[" + names + "]").print();
}

void print_measurement(format style, const row &measured, const entrant &who,
                       const measurement &result) {
  (style == format::json ? print_json : print_text)(measured, who, result);
  std::fflush(stdout);
}
