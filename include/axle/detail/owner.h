// Sole ownership of one of the runtime's objects, without the cost of parsing <memory>.
#pragma once

#include <utility>

namespace axle::detail {

template <class State, void (*Destroy)(State *) noexcept> class owner {
public:
  owner() = default;
  explicit owner(State *state) : state_(state) {}
  owner(owner &&other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  owner &operator=(owner &&other) noexcept {
    Destroy(std::exchange(state_, std::exchange(other.state_, nullptr)));
    return *this;
  }
  ~owner() { Destroy(state_); }

  State *get() const { return state_; }
  State *release() { return std::exchange(state_, nullptr); }

private:
  State *state_ = nullptr;
};

} // namespace axle::detail
