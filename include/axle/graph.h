// Work that is recorded once and run many times.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/owner.h>
#include <axle/detail/runtime.h>

namespace axle {

class stream;

/// What `stream::capture` returns and `stream::launch` runs. It keeps alive the memory of the
/// arrays that it uses. It can be moved but not copied, and destroying it does not wait.
class graph {
public:
  /// A graph that does nothing.
  graph() = default;

private:
  friend stream;
  explicit graph(detail::graph_state *state) : state_(state) {}

  detail::owner<detail::graph_state, detail::destroy_graph> state_;
};

} // namespace axle

#include <axle/detail/restore_macros.h>
