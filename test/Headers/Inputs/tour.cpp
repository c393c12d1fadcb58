// Uses each part of the interface, so that its templates are instantiated. It is never run.

#include <axle/all.h>
#include <axle/complex.h>
#include <axle/graphics.h>

#include <cstdint>
#include <ostream>
#include <tuple>

namespace ax = axle;
using ax::axis, ax::slice;

struct point {
  float x, y;
};

template <class T> auto any_number(ax::in<T> x, ax::inout<T, 2> y, std::size_t n) {
  y += x * 2 - 1u;
  y(slice{1u, n}, short{0}) = ax::where(x == T{}, -x, x / x);
  return std::tuple{ax::sum(y, axis<0>, ax::keepdims),
                    ax::prod(x),
                    ax::mean(x),
                    ax::stddev(x, ax::ddof{n}),
                    ax::cumsum(x),
                    ax::recurrence(x, x, T{}),
                    ax::abs(x),
                    ax::sqrt(x),
                    ax::norm(x),
                    ax::cast<std::int16_t>(x),
                    ax::cast<ax::half>(x)};
}

template <class T> auto ordered(ax::in<T> x) {
  return std::tuple{ax::clamp(x, 0, 1.5), x < 1u,        ax::argmax(x),
                    ax::min(x),           ax::cummax(x), ax::histogram(x, 4u, 0, 1)};
}

template <class T> auto bitwise(ax::in<T> x) { return (~x << 1u ^ x >> x) % 3 | (x && !x); }

template <class T> auto floating(ax::in<T> x, std::size_t n) {
  return std::tuple{ax::random::uniform<T>(1, n),
                    ax::random::normal<T>(1, n),
                    ax::linspace(T{}, 1, n),
                    ax::rsqrt(x),
                    ax::ldexp(x, ax::iota(n)),
                    ax::assoc_legendre(n, 1, x),
                    ax::frexp(x),
                    ax::nexttoward(x, 1),
                    ax::isnormal(x)};
}

template <class T> auto pieces(ax::in<T> x, ax::inout<T, 2> y, ax::in<unsigned> at, std::size_t n) {
  auto own = ax::local<T, 2>(n, 2u);
  ax::diagonal(own, n) = ax::concat(x, T{}, ax::ones<T>(n));
  own(at, 1u) = y[at](0u);
  y[y == T{}] = 1;
  return std::tuple{ax::stack(x, 1, axis<1>),
                    ax::pad(y, n, 1u, ax::reflect),
                    ax::pad(y, 1, n, axis<0>),
                    ax::tile(ax::repeat(x, n), n, 2u),
                    ax::windows(x, n),
                    ax::tril(ax::eye<T>(n), n),
                    ax::take_along_axis(ax::take(x, at), at),
                    ax::nonzero(x),
                    ax::sign(ax::diff(ax::square(x))),
                    ax::sweep(std::minus<>{}, x, y),
                    ax::bincount(at, n, ax::weights{x}),
                    ax::interpolate(y, ax::iota(1u, n), 0.5f, 1),
                    ax::softmax(ax::matmul(ax::abs(y), ax::abs(x)))};
}

template <class T> auto rounded(ax::inout<T> x, ax::in<unsigned> at) {
  ax::scatter_max(x, at, 1);
  return std::tuple{ax::floor_divide(x, 2u), ax::mod(-3, x), ax::ipow(at, short{2})};
}

void numbers(ax::in<std::uint8_t> bytes, ax::inout<std::uint8_t, 2> byte_rows,
             ax::in<ax::half> halves, ax::inout<ax::half, 2> half_rows,
             ax::in<std::complex<float>> z, ax::inout<std::complex<float>, 2> z_rows,
             ax::in<std::int64_t> longs, ax::in<double> doubles, ax::in<unsigned> at) {
  any_number(bytes, byte_rows, 2);
  any_number(halves, half_rows, 2);
  any_number(z, z_rows, 2);
  pieces(bytes, byte_rows, at, 2);
  pieces(halves, half_rows, at, 2);
  pieces(z, z_rows, at, 2);
  rounded(byte_rows(0), at);
  rounded(half_rows(0), at);
  ordered(longs);
  ordered(halves);
  bitwise(bytes);
  bitwise(longs);
  floating(halves, 2);
  floating(doubles, 2);
  ax::proj(ax::conj(ax::polar(doubles, ax::arg(z))));
}

void positions(ax::in<point> p, ax::in<unsigned> at, ax::inout<float, 2> y, ax::out<float> kept,
               std::size_t n) {
  auto x = ax::map(&point::x, p);
  auto larger = [](float a, float b) { return a > b ? a : b; };
  ax::scatter_add(y, at, ax::roll(ax::reshape(x, n, -1), n)[at]);
  ax::scatter(kept, at, ax::exclusive_scan(x, 0.0f, larger, ax::segments{x > 0}));
  ax::copy_if(kept, ax::scan(x, larger), ax::random::bits(1, n) > 7);
  ax::flip(ax::transpose(y))(ax::newaxis) = ax::reduce(x[x > 0], 0.0f, larger, ax::commutative);
  kept(n) =
      ax::count(ax::bincount(at, n) > ax::iota(n)) + ax::any(x) + ax::all(ax::full(p(n).y, n));
}

AXLE_KERNEL std::tuple<float, ax::expr<float>> scale(const point &by, ax::in<float> x,
                                                     ax::out<float> y) {
  y = x * by.x;
  return {by.y, x};
}

void host(std::vector<float> &data, std::size_t n, std::ostream &log) {
  ax::array<float> x(data), y(n, ax::uninitialized);
  const ax::array<bool, 2> flags(std::vector<bool>(n), n, 1u);
  const ax::host_view<float, 2> grid(data.data(), {n, 1u}, {1u, n});
  ax::copy(ax::transpose(grid)(0u), ax::view<float>(x.data(), {n}));

  const ax::device_scope scope(ax::current_device());
  const ax::stream s;
  const ax::event start = s.record();
  s.launch(s.capture([&] { s.copy(x, y); }));
  log << std::get<1>(ax::launch<scale>(point{}, data, y))(n).item() << flags.to_vector().size()
      << ax::describe<scale>(point{}, x, y) << ax::elapsed(start, s.record()).count();

  const ax::module plugin = ax::module::load("plugin");
  plugin.launch<std::pair<int, ax::array<float>>>(s, "kernel", 1, x, data);
  plugin.launch("entry", ax::grid({n, 2u}, n), x, n);
  plugin.launch("entry", ax::grid::over(n), ax::texture<float>(x, ax::filter::linear, n));

  s.launch([](auto from, ax::out<float> to, auto by) { to = from * by; }, x,
           ax::gl_buffer(1).map<float>(s, n), 2);
  log << ax::launch([](ax::in<float> from) { return from; }, data) << flags
      << x(0u).extents().size();
  ax::array<float, 2>(grid.extents()).fill(1);
  ax::save("name", ax::reshape(ax::load<ax::half, 2>(std::string("name")), n).copy());
}
