// Code that was compiled apart from this program.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/signature.h>
#include <axle/stream.h>

#include <string>
#include <vector>

namespace axle {

namespace detail {
struct grid_access;
} // namespace detail

/// The blocks and threads that an entry from another compiler runs on.
class grid {
public:
  /// Up to three counts, like CUDA's `dim3`.
  struct extents {
    template <std::integral X, std::integral Y = int, std::integral Z = int>
    extents(X along_x, Y along_y = 1, Z along_z = 1)
        : x(detail::to_index(along_x)), y(detail::to_index(along_y)), z(detail::to_index(along_z)) {
    }

    index_t x; ///< The count along the fastest axis.
    index_t y; ///< By default 1.
    index_t z; ///< By default 1.
  };

  /// As in `<<<blocks, threads, shared_bytes>>>`.
  grid(extents blocks, extents threads, std::size_t shared_bytes = 0)
      : blocks_(blocks), threads_(threads), shared_bytes_(shared_bytes) {}

  /// At least `n` threads along x, in blocks of the size that fills the GPU best. The entry must
  /// ignore the threads beyond `n`.
  template <std::integral I> static grid over(I n, std::size_t shared_bytes = 0) {
    grid result(n, 1, shared_bytes);
    result.computed_ = true;
    return result;
  }

private:
  friend detail::grid_access;

  extents blocks_, threads_;
  std::size_t shared_bytes_;
  bool computed_ = false; // `blocks_.x` then counts threads
};

namespace detail {

struct module_state;

module_state *load_module(std::string_view path);
void destroy_module(module_state *loaded) noexcept;
/// Null past the last.
const char *signature_of_kernel(module_state *loaded, std::size_t index);
void run_named_kernel(module_state *loaded, stream_state *stream, std::string_view name,
                      const tagged_argument *arguments, int argument_count,
                      const result_type *types, result *results, int result_count);
void run_entry(module_state *loaded, stream_state *stream, std::string_view name, const grid &shape,
               const tagged_argument *arguments, int argument_count);

} // namespace detail

/// Kernels to launch by name. Any thread may use a module, on any device. It can be moved
/// but not copied. Destroying it waits for its launches, unless a graph still needs its code.
class module {
public:
  /// A module with no kernels.
  constexpr module() = default;

  /// Reads what `axlec --emit=module` wrote, or PTX, a cubin or a fatbin from another compiler.
  static module load(const std::string &path) { return module(detail::load_module(path)); }

  /// The signature of each kernel from axlec, as in "scale(float, inout<float, 1>)".
  std::vector<std::string> kernels() const {
    std::vector<std::string> all;
    while (const char *next = detail::signature_of_kernel(state_.get(), all.size()))
      all.emplace_back(next);
    return all;
  }

  /// Like `axle::launch`, for a kernel from axlec. `name` may also be a whole signature. `Result`
  /// is what the kernel returns, with an `array` for each `expr`.
  template <class Result = void, class... As>
  Result launch(std::string_view name, As &&...arguments) const {
    return run<Result>(nullptr, name, std::forward<As>(arguments)...);
  }

  /// The same on a stream.
  template <class Result = void, class... As>
  Result launch(const stream &on, std::string_view name, As &&...arguments) const {
    return run<Result>(on.state_.get(), name, std::forward<As>(arguments)...);
  }

  /// Runs an entry from another compiler. A row-major `array` or `view` passes as a pointer, and
  /// any other argument as its bytes.
  template <class... As> void launch(std::string_view name, grid shape, As &&...arguments) const {
    run_on_grid(nullptr, name, shape, std::forward<As>(arguments)...);
  }

  /// The same on a stream.
  template <class... As>
  void launch(const stream &on, std::string_view name, grid shape, As &&...arguments) const {
    run_on_grid(on.state_.get(), name, shape, std::forward<As>(arguments)...);
  }

private:
  explicit module(detail::module_state *state) : state_(state) {}

  template <class Result, class... As>
  Result run(detail::stream_state *on, std::string_view name, As &&...given) const {
    using results = detail::expected<Result>;
    const detail::tagged_argument arguments[] = {detail::tag_argument(std::forward<As>(given))...,
                                                 {}};
    detail::result_type types[results::count + 1];
    detail::result slots[results::count + 1];
    results room;
    results::list(types);
    room.expect(slots);
    detail::run_named_kernel(state_.get(), on, name, arguments, sizeof...(As), types, slots,
                             results::count);
    return room.take(slots);
  }

  template <class... As>
  void run_on_grid(detail::stream_state *on, std::string_view name, const grid &shape,
                   As &&...given) const {
    const detail::tagged_argument arguments[] = {detail::tag_argument(std::forward<As>(given))...,
                                                 {}};
    detail::run_entry(state_.get(), on, name, shape, arguments, sizeof...(As));
  }

  detail::owner<detail::module_state, detail::destroy_module> state_;
};

} // namespace axle

#include <axle/detail/restore_macros.h>
