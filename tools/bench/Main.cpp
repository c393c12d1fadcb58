// Checks and times the rows whose peers are in C++. bench.py runs this, and judges the times.

#include "harness/LaunchCost.h"
#include "harness/LoopCost.h"
#include "harness/Output.h"
#include "harness/Roster.h"
#include "harness/TransferCost.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fnmatch.h>
#include <set>
#include <span>

namespace {

constexpr char usage[] = R"(Usage: axle-bench [option...] [pattern...]
Checks and times the rows whose name or group matches a pattern, such as sum, 'sum/*' or sorting.
  --list               only list the rows and their contenders
  --check              only check the results, at a small size; needs no GPU
  --check=full         the same at full size
  --cpu                take the CPU's rows, such as cpu/sum, in place of the GPU's
  --peers=LIBRARY      also run its peers, such as CUB and Thrust from libaxle-bench-peers.so
  --omit=ROW:NAME      leave out one contender of one row
  --json               print a JSON object on each line
)";

struct usage_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct options {
  bool help = false, list = false, timed = true;
  scale size = scale::full;
  format style = format::text;
  std::string peers;
  std::set<std::string> omitted;
  std::vector<std::string> patterns;
};

options parse(std::span<char *> words) {
  options given;
  for (const std::string word : words) {
    const std::string value = word.substr(word.find('=') + 1);
    if (word == "--help") {
      given.help = true;
    } else if (word == "--list") {
      given.list = true;
    } else if (word == "--check" || word == "--check=full") {
      given.timed = false;
      given.size = value == "full" ? scale::full : scale::small;
    } else if (word == "--cpu") {
      given.size = scale::cpu;
    } else if (word == "--json") {
      given.style = format::json;
    } else if (word.starts_with("--peers=")) {
      given.peers = value;
    } else if (word.starts_with("--omit=")) {
      given.omitted.insert(value);
    } else if (word.starts_with("-")) {
      throw usage_error("unknown option " + word);
    } else {
      given.patterns.push_back(word);
    }
  }
  return given;
}

bool matches(const row &candidate, const std::string &pattern) {
  return pattern == candidate.group || fnmatch(pattern.c_str(), candidate.name.c_str(), 0) == 0;
}

std::vector<row> chosen_rows(const options &given) {
  std::vector<row> rows = all_rows(given.size);
  for (const std::string &pattern : given.patterns)
    if (std::ranges::none_of(rows, [&](const row &each) { return matches(each, pattern); }))
      throw usage_error("no row matches " + pattern);
  std::erase_if(rows, [&](const row &each) {
    const auto selects = [&](const std::string &pattern) { return matches(each, pattern); };
    return !(given.patterns.empty() || std::ranges::any_of(given.patterns, selects)) ||
           !(given.timed || each.make);
  });
  return rows;
}

measurement measure_cost(const row &chosen, const gpu *device) {
  measurement result;
  if (!device) {
    result.time = time_cpu_launches();
  } else if (chosen.side > 0) {
    result.time = time_rounds(*device, chosen.side, chosen.operation == "tested");
  } else {
    const launch_times times = chosen.operation == "launch"
                                   ? time_launches(*device)
                                   : time_transfer(*device, chosen.operation == "upload");
    result.time = times.axle;
    result.bare_time = times.bare;
  }
  return result;
}

/// Returns whether all were right. Throws if one left the GPU unusable.
bool run_row(const options &given, const row &chosen, const std::vector<entrant> &entrants,
             const gpu *device) {
  bool all_right = true;
  std::optional<problem> task;
  for (const entrant &who : entrants) {
    if (given.omitted.contains(chosen.name + ":" + who.name))
      continue;
    measurement result;
    try {
      if (chosen.make && !task)
        task = chosen.make();
      result = task ? measure(who, *task, device, given.timed) : measure_cost(chosen, device);
    } catch (const std::exception &error) {
      if (device && !device->is_usable())
        throw std::runtime_error(chosen.name + " by " + who.name + ": " + error.what());
      result.failure = error.what();
      all_right = false;
    }
    print_measurement(given.style, chosen, who, result);
  }
  return all_right;
}

int run(const options &given) {
  const std::vector<row> rows = chosen_rows(given);
  std::optional<gpu> device;
  std::string why_no_gpu;
  roster everyone;
  if (!given.peers.empty())
    everyone.add_library(given.peers);
  const bool needs_gpu = given.timed && given.size != scale::cpu;
  if (given.size == scale::cpu)
    setenv("AXLE_DEVICE", "cpu", /*replace=*/1);
  if (needs_gpu) {
    everyone.add_driver_copy(device);
    try {
      device.emplace();
    } catch (const std::runtime_error &error) {
      why_no_gpu = error.what();
    }
  }
  const gpu *const timed_on = device ? &*device : nullptr;

  if (given.list) {
    if (given.style == format::json)
      print_machine(timed_on, why_no_gpu, everyone.library_version());
    for (const row &each : rows)
      print_row(given.style, each, everyone.entrants(each));
    return 0;
  }
  if (needs_gpu && !device)
    throw std::runtime_error("timing needs a GPU, but " + why_no_gpu);
  bool all_right = true;
  for (const row &each : rows)
    all_right &= run_row(given, each, everyone.entrants(each), timed_on);
  return all_right ? 0 : 1;
}

} // namespace

int main(int argc, char **argv) try {
  const options given = parse(std::span(argv + 1, argv + argc));
  if (!given.help)
    return run(given);
  std::fputs(usage, stdout);
  return 0;
} catch (const usage_error &error) {
  std::fprintf(stderr, "axle-bench: %s\n%s", error.what(), usage);
  return 2;
} catch (const std::exception &error) {
  std::fprintf(stderr, "axle-bench: %s\n", error.what());
  return 1;
}
