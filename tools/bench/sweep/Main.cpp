// Times kernels of Forms.cpp, for tune.py. Each line of input is a job: a module, a form, rows,
// columns, and "chosen" or "all". Each line of output has a job's variants and their microseconds,
// the chosen one first. It ends at a job that fails, which may have broken the context.
#include "../harness/Timer.h"

#include "Choice/ByProgram.h"
#include "Cuda/Session.h"
#include "Launch/Images.h"

#include <axle/axle.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <limits>
#include <sstream>

namespace ax = axle;

AXLE_KERNEL void randomise(ax::out<float> x) { x = ax::random::uniform<float>(1, x.size()); }

namespace {

constexpr ax::index_t most_elements = 1 << 28, longest = most_elements / 2;

constexpr double batch_microseconds = 300; // short, since a sweep has thousands of times
constexpr int rounds = 4;
constexpr double never = std::numeric_limits<double>::infinity();

struct trial {
  std::string forced, variant; // the chooser has its way where none is forced
  double time = never;
};

struct job {
  std::string path, form, which;
  ax::index_t rows = 0, columns = 0;
};

class bench {
public:
  bench() { ax::launch<randomise>(x); }

  void run(const job &wanted) {
    if (wanted.rows * wanted.columns > most_elements ||
        std::max(wanted.rows, wanted.columns) > longest)
      throw std::runtime_error("the shape is too large");
    load(wanted.path);
    ax::launch<randomise>(rows(ax::slice{0, wanted.rows})); // the last form may have written them
    ax::launch<randomise>(columns(ax::slice{0, wanted.columns}));
    const auto &variants = last_stage(wanted.form).Variants;
    auto launch = [&] {
      const ax::index_t r = wanted.rows, c = wanted.columns;
      code.launch(wanted.form, ax::view<float, 2>(x.data(), {r, c}),
                  ax::view<float, 2>(x.data(), {r, c}, {1, r}),
                  ax::view<float, 2>(y.data(), {r, c}), ax::view<float>(rows.data(), {r}),
                  ax::view<float>(columns.data(), {c}));
    };

    std::vector<std::string> forced{""};
    for (const ax::format::Variant &each : variants)
      if (wanted.which == "all")
        forced.push_back(each.Name);
    std::vector<trial> trials;
    for (const std::string &name : forced) {
      ax::runtime::forceVariant(name);
      launch();
      const auto &stages = ax::runtime::Session::get()->DefaultStream->Space.Stages;
      if (const std::string &ran = variants[stages.back().Call.Variant].Name;
          std::ranges::count(trials, ran, &trial::variant) == 0)
        trials.push_back({name, ran});
    }
    // A short launch is timed as much on the host, whose speed drifts. So the variants take turns,
    // and each keeps its best round.
    double best = never;
    for (int round = 0; round < rounds; ++round)
      for (trial &each : trials)
        if (round == 0 || each.time < 2 * best) {
          ax::runtime::forceVariant(each.forced);
          each.time = std::min(each.time,
                               time_on_stream(device, nullptr, launch, batch_microseconds).median);
          best = std::min(best, each.time);
        }
    for (const trial &each : trials)
      std::cout << each.variant << ' ' << each.time << ' ';
  }

private:
  void load(const std::string &wanted) {
    if (wanted == path)
      return;
    code = ax::module::load(wanted);
    std::ostringstream bytes;
    bytes << std::ifstream(wanted, std::ios::binary).rdbuf();
    kernels = ax::runtime::readModule(bytes.str());
    path = wanted;
  }

  const ax::format::Stage &last_stage(const std::string &form) const {
    for (const ax::runtime::Runnable &each : kernels)
      if (each.Plan.Name == form)
        return each.Plan.Stages.back();
    throw std::runtime_error(path + " has no form " + form);
  }

  gpu device;
  ax::array<float> x{most_elements}, y{most_elements}, rows{longest}, columns{longest};
  std::string path;
  ax::module code;
  std::vector<ax::runtime::Runnable> kernels;
};

} // namespace

int main() try {
  bench timer;
  for (job next; std::cin >> next.path >> next.form >> next.rows >> next.columns >> next.which;) {
    timer.run(next);
    std::cout << std::endl; // NOLINT(performance-avoid-endl): someone may be watching
  }
} catch (const std::exception &failure) {
  std::cerr << "axle-sweep: " << failure.what() << '\n';
  return 1;
}
