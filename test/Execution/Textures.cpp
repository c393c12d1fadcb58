// Textures, as another compiler's entries sample them.
// RUN: %on-sm90 execution-textures
// RUN: %on-sm75 AXLE_SIM_DEVICES=2 execution-textures
// RUN: %on-cpu execution-textures the_cpu
// RUN: %if gpu %{ %on-gpu execution-textures %}

#include "Surroundings.h"

#include <axle/graphics.h>

using ax::errc, ax::filter, ax::slice;
using floats = std::vector<float>;

namespace {

const ax::module &entries() {
  if (!on_gpu() || !driver_calls_may_fail())
    skip("it needs a GPU, and makes driver calls that fail");
  static const ax::module loaded = ax::module::load(data_path("foreign.ptx"));
  return loaded;
}

floats sampled(const ax::texture<float, 3> &volume, const floats &points) {
  const int n = int(points.size() / 3);
  ax::array<float> y(n);
  entries().launch(ax::stream(), "sample3", ax::grid(1, n), volume, n, ax::array<float>(points), y);
  return y.to_vector();
}

template <class T, int R, class... Point> floats texel(const ax::texture<T, R> &t, Point... at) {
  ax::array<float> y(4);
  entries().launch(R == 1 ? "sample1" : "sample2", ax::grid(1, 1), t, float(at)..., y);
  return y.to_vector();
}

template <class X> void check_every_element(const X &volume) {
  floats centres;
  for (index_t z = 0; z < volume.extent(0); ++z)
    for (index_t y = 0; y < volume.extent(1); ++y)
      for (index_t x = 0; x < volume.extent(2); ++x)
        centres.insert(centres.end(), {float(x) + .5f, float(y) + .5f, float(z) + .5f});
  expect(sampled(ax::texture<float, 3>(volume), centres) == volume.to_vector());
}

TEST(a_volume_of_any_layout) {
  entries();
  const auto values = uniform<float>(index_t{3} * 5 * 7, -1, 1);
  const ax::array<float, 3> a(values, 3, 5, 7);
  check_every_element(a);
  check_every_element(transpose(a));
  check_every_element(ax::permute<1, 0, 2>(flip(a))(slice{.step = 2}, slice{1}, slice{2, 3}));
  check_every_element(ax::host_view<const float, 3>(values.data(), {7, 1, 4}, {1, 0, 7}));
  const ax::device_scope last(ax::device_count() - 1);
  check_every_element(a);
}

TEST(blending_and_edges) {
  entries();
  const ax::array<float, 3> cube(floats{0, 1, 2, 3, 4, 5, 6, 7}, 2, 2, 2);
  expect(sampled(ax::texture<float, 3>(cube, filter::linear),
                 {1, 1, 1, .75, .5, .5, .5, .5, 1, -9, 9, -9}) == floats{3.5, .25, 2, 2});

  const floats line{1, 2, 3, 4};
  auto first = [](const ax::texture<float> &t, float at) { return texel(t, at)[0]; };
  expect_same(first(ax::texture<float>(line, filter::nearest, 9), 4.5f), 9.f);
  expect_same(first(ax::texture<float>(line, filter::linear, 0), 0), .5f);
  expect_same(first(ax::texture<float>(line, filter::nearest, ax::wrap), 1.375f), 2.f);
  expect_same(first(ax::texture<float>(line, filter::nearest, ax::reflect), 1.375f), 3.f);
  expect_same(
      first(ax::texture<float>(line, filter::linear, ax::edge, ax::coordinates::normalized), .5f),
      2.5f);
}

TEST(channels) {
  entries();
  using pixel = std::array<std::uint8_t, 4>;
  const ax::array<pixel, 2> image(std::vector<pixel>{{0, 0, 0, 0}, {255, 0, 255, 255}}, 2, 1);
  expect(texel(ax::texture<pixel, 2>(image, filter::linear), .5, 1.5) == floats{1, 0, 1, 1});
  using pair = std::array<ax::half, 2>;
  const floats both =
      texel(ax::texture<pair>(std::vector<pair>{{1, 2}, {3, 6}}, filter::linear), 1);
  expect(both[0] == 2 && both[1] == 4);
}

TEST(what_the_hardware_cannot_do) {
  entries();
  expect_refusal(errc::shape, "no elements", [] { ax::texture<float>(floats{}); });
  expect_refusal(errc::shape, "[1, 1, 70000]: this GPU allows at most [16384, 16384, 16384]",
                 [] { ax::texture<float, 3>(ax::array<float, 3>(1, 1, 70000)); });
  expect_refusal(errc::argument, "cannot blend",
                 [] { ax::texture<int>(std::vector{1}, filter::linear); });
  expect_refusal(errc::argument, "only normalized", [] {
    ax::texture<float>(floats{1}, filter::nearest, ax::wrap, ax::coordinates::elements);
  });
  if (!is_simulated())
    return;
  for (const char *call : {"cuArray3DCreate", "cuMemcpy3DAsync", "cuTexObjectCreate"}) {
    SIMULATOR(axleSimFail)(call, CUDA_ERROR_OUT_OF_MEMORY, 0, 1);
    expect_refusal(errc::out_of_memory, call, [] { ax::texture<float>(floats{1}); });
  }
  expect(SIMULATOR(axleSimLiveGraphics)() == 0);
}

TEST(the_cpu_has_neither) {
  if (on_gpu())
    skip("it is about the CPU");
  expect_refusal(errc::no_device, "needs a GPU", [] { ax::texture<float>(floats{1}); });
  expect_refusal(errc::no_device, "needs a GPU", [] { ax::gl_buffer(1); });
}

} // namespace
