// What `launch` does when an argument is sharded.
#pragma once

#include <axle/detail/mpi_ranks.h>
#include <axle/launch.h>

namespace axle::detail {

/// A kernel of its own for each choice of parameters that are split. axlec reads its arguments.
template <auto F, class Signature, bool... AreSplit> struct on_shards;
template <auto F, class Result, class... Ps, bool Noexcept, bool... AreSplit>
struct on_shards<F, Result (*)(Ps...) noexcept(Noexcept), AreSplit...> {
  static auto run(Ps... parameters) { return F(static_cast<Ps &&>(parameters)...); }
};

struct shard_access {
  template <class A> static decltype(auto) own_part_of(A &&given) {
    if constexpr (any_sharded<A>)
      return typename own_part<A>::type(given.local());
    else
      return std::forward<A>(given);
  }

  /// Also finds the communicator.
  template <class A>
  static const index_t *starts_of([[maybe_unused]] const A &given,
                                  [[maybe_unused]] mpi_ranks::handle &group) {
    if constexpr (any_sharded<A>) {
      if (!given.group_)
        throw error(errc::argument, "cannot launch on a sharded array that was moved from");
      if (group && group != given.group_)
        throw error(errc::argument, "a launch's sharded arrays must have one communicator");
      group = given.group_;
      return given.starts_.data();
    } else {
      return nullptr;
    }
  }

  template <class T> static T join(const mpi_ranks::handle &, T value) { return value; }
  template <class T, int R> static auto join(const mpi_ranks::handle &group, array<T, R> own) {
    return sharded<T, R>(group, std::move(own));
  }
  // Braces keep the order, in which all ranks must go.
  template <class A, class B>
  static auto join(const mpi_ranks::handle &group, std::pair<A, B> both) {
    return std::pair{join(group, std::move(both.first)), join(group, std::move(both.second))};
  }
  template <class... Ts>
  static auto join([[maybe_unused]] const mpi_ranks::handle &group, std::tuple<Ts...> all) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple{join(group, std::move(get<I>(all)))...};
    }(std::index_sequence_for<Ts...>{});
  }
};

template <auto F, class... As> struct sharded_launcher {
  static constexpr auto function = &on_shards<F, decltype(F), any_sharded<As>...>::run;

  template <class Launcher, class Finder> static auto run(Finder find_image, As &&...arguments) {
    mpi_ranks::handle group;
    const index_t *const starts[] = {shard_access::starts_of(arguments, group)...};
    auto on_own_rows = [&] {
      return Launcher::run_found(on_ranks{*group, starts}, find_image,
                                 shard_access::own_part_of(std::forward<As>(arguments))...);
    };
    if constexpr (Launcher::results::count == 0)
      return on_own_rows();
    else
      return shard_access::join(group, on_own_rows());
  }
};

} // namespace axle::detail
