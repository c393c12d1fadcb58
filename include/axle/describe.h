// What a launch would run, and how well that fills the GPU.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/launch.h>

#include <string>
#include <vector>

namespace axle {

/// What keeps a multiprocessor from holding one more block.
enum class occupancy_limit {
  threads,       ///< The threads that it can hold.
  blocks,        ///< The blocks that it can hold.
  registers,     ///< Its registers.
  shared_memory, ///< Its shared memory.
};

/// What `describe` returns. Print it with `<<` or `to_string`.
struct description {
  /// One GPU kernel.
  struct stage {
    std::string entry;        ///< Its name in a profiler.
    std::string source;       ///< The file and line that it comes from.
    int arch = 0;             ///< The target whose code runs, as in 90 for sm_90.
    bool precompiled = false; ///< Whether that code is a cubin, and not PTX.
    index_t blocks = 0;       ///< In the grid.
    int threads = 0;          ///< In a block.
    int passes = 0;           ///< How often the grid runs.
    int registers = 0;        ///< For each thread.
    int local_bytes = 0;      ///< For each thread, spilled registers included.
    int shared_bytes = 0;     ///< For each block.
    int resident_blocks = 0;  ///< On one multiprocessor at a time.
    double occupancy = 0;     ///< Their share of its threads, from 0 to 1.
    occupancy_limit limit = occupancy_limit::threads; ///< What bounds that.
  };

  std::string kernel;              ///< Its name and source line.
  std::string device;              ///< The GPU's name, or "the CPU".
  int multiprocessors = 0;         ///< 0 on the CPU.
  std::vector<std::string> copied; ///< The arguments that the kernel gets a copy of.
  std::vector<stage> stages;       ///< In order. There are none on the CPU.

  /// On the CPU: "baseline", "avx2" or "avx512", or empty if the reference runs.
  std::string instructions{};
  int threads = 0; ///< The most that such code runs on.

  /// A few lines of text, with no newline at the end.
  std::string to_string() const;

  /// Prints `to_string()`.
  template <class Traits>
  friend std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &out,
                                                      const description &what) {
    return out << what.to_string();
  }
};

namespace detail {

/// Takes the runtime's findings. No container crosses between the two, since flags such as
/// `_GLIBCXX_DEBUG` change their layout.
class description_reader {
public:
  struct stage_figures {
    int arch;
    bool precompiled;
    index_t blocks;
    int threads, passes, registers, local_bytes, shared_bytes, resident_blocks;
    double occupancy;
    occupancy_limit limit;
  };

  virtual void launch(const char *kernel, const char *device, int multiprocessors) = 0;
  virtual void generated(const char *instructions, int threads) = 0;
  virtual void copy(const char *argument) = 0;
  virtual void stage(const char *entry, const char *source, const stage_figures &figures) = 0;

protected:
  description_reader() = default;
  ~description_reader() = default;
};

void describe_kernel(const image &code, const argument *arguments, int argument_count,
                     description_reader &reader);

struct description_builder final : description_reader {
  void launch(const char *kernel, const char *device, int multiprocessors) override {
    result = {kernel, device, multiprocessors, {}, {}};
  }
  void generated(const char *instructions, int threads) override {
    result.instructions = instructions;
    result.threads = threads;
  }
  void copy(const char *argument) override { result.copied.emplace_back(argument); }
  void stage(const char *entry, const char *source, const stage_figures &it) override {
    result.stages.push_back({entry, source, it.arch, it.precompiled, it.blocks, it.threads,
                             it.passes, it.registers, it.local_bytes, it.shared_bytes,
                             it.resident_blocks, it.occupancy, it.limit});
  }

  description result;
};

inline std::string count_of(index_t count, const char *noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

inline std::string text_of(const description::stage &stage, int multiprocessors) {
  constexpr const char *limits[] = {"threads", "the number of blocks", "registers",
                                    "shared memory"};
  std::string text = "\n  " + stage.entry + " (" + stage.source + "), from " +
                     (stage.precompiled ? "a cubin" : "PTX") + " for sm_" +
                     std::to_string(stage.arch);
  text +=
      "\n    grid: " + count_of(stage.blocks, "block") + " of " + count_of(stage.threads, "thread");
  if (stage.passes > 1)
    text += ", " + count_of(stage.passes, "time");
  text += "\n    uses: " + count_of(stage.registers, "register") + ", " +
          count_of(stage.shared_bytes, "byte") + " of shared memory";
  if (stage.local_bytes > 0)
    text += ", " + count_of(stage.local_bytes, "byte") + " of local memory";
  text += "\n    occupancy: " + std::to_string((static_cast<int>(200 * stage.occupancy) + 1) / 2) +
          "%, " + count_of(stage.resident_blocks, "block") +
          " on each multiprocessor, limited by " + limits[static_cast<int>(stage.limit)];
  if (const index_t room = index_t{multiprocessors} * stage.resident_blocks; stage.blocks < room)
    text += "\n    the grid does not fill the GPU, which holds " + count_of(room, "block");
  return text;
}

template <auto F, class Signature = decltype(F)> struct describer {
  template <const image **, class... As> static description run(As &&...) {
    static_assert(sizeof(Signature) == 0, "describe takes a function marked AXLE_KERNEL");
    return {};
  }
};

template <auto F, class Result, class... Ps, bool Noexcept>
struct describer<F, Result (*)(Ps...) noexcept(Noexcept)> {
  template <const image **Here, class... As>
  static description run([[maybe_unused]] As &&...arguments) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    static_assert(sizeof(kernel<F>) > 0); // axlec compiles the kernels that this is made for
    if constexpr (launcher<F>::template check<As...>()) {
#ifndef __AXLE_TRACE__
      return run_passed(*Here ? **Here : image_of(kernel<F>{}),
                        passed<std::remove_cvref_t<Ps>>(std::forward<As>(arguments))...);
#endif
    }
    __builtin_trap();
  }

#ifndef __AXLE_TRACE__
  static description run_passed(const image &code,
                                const passed<std::remove_cvref_t<Ps>> &...given) {
    const argument arguments[sizeof...(Ps) > 0 ? sizeof...(Ps) : 1] = {given.describe()...};
    description_builder builder;
    describe_kernel(code, arguments, sizeof...(Ps), builder);
    return std::move(builder.result);
  }
#endif
};

} // namespace detail

inline std::string description::to_string() const {
  std::string text = kernel + " on " + device;
  for (const std::string &argument : copied)
    text += "\n  gets a copy of " + argument;
  if (!instructions.empty())
    text += "\n  runs generated code for " + instructions + ", on up to " +
            detail::count_of(threads, "thread") + ", with no GPU kernel";
  else if (multiprocessors == 0)
    text += "\n  runs as the host compiler built it, with no GPU kernel";
  else if (stages.empty())
    text += "\n  has nothing to run";
  for (const stage &each : stages)
    text += detail::text_of(each, multiprocessors);
  return text;
}

/// What `launch<F>(arguments...)` would run on the current device. It checks the arguments and
/// loads the code as that launch would, but runs nothing and touches no element.
template <auto F, class... As, const detail::image **Here = &detail::image_here<F>>
[[nodiscard]] description describe(As &&...arguments) {
  return detail::describer<F>::template run<Here>(std::forward<As>(arguments)...);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
