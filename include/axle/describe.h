// What a launch would run, and how well that fills the GPU.
#pragma once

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

description describe_kernel(const image &code, const argument *arguments, int argument_count);

template <auto F, class Signature = decltype(F)> struct describer {
  template <class... As> static description run(As &&...) {
    static_assert(sizeof(Signature) == 0, "describe takes a function marked AXLE_KERNEL");
    return {};
  }
};

template <auto F, class Result, class... Ps, bool Noexcept>
struct describer<F, Result (*)(Ps...) noexcept(Noexcept)> {
  template <class... As> static description run([[maybe_unused]] As &&...arguments) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    static_assert(sizeof(kernel<F>) > 0); // axlec compiles the kernels that this is made for
    if constexpr (launcher<F>::template check<As...>()) {
#ifndef __AXLE_TRACE__
      return run_passed(passed<std::remove_cvref_t<Ps>>(std::forward<As>(arguments))...);
#endif
    }
    __builtin_trap();
  }

#ifndef __AXLE_TRACE__
  static description run_passed(const passed<std::remove_cvref_t<Ps>> &...given) {
    const argument arguments[sizeof...(Ps) > 0 ? sizeof...(Ps) : 1] = {given.describe()...};
    return describe_kernel(image_of(kernel<F>{}), arguments, sizeof...(Ps));
  }
#endif
};

} // namespace detail

/// What `launch<F>(arguments...)` would run on the current device. It checks the arguments and
/// loads the code as that launch would, but runs nothing and touches no element.
template <auto F, class... As> [[nodiscard]] description describe(As &&...arguments) {
  return detail::describer<F>::run(std::forward<As>(arguments)...);
}

} // namespace axle
