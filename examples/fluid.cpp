// Hot smoke rises through a box, by Stam's stable fluids. Each frame is painted straight into an
// OpenGL pixel buffer, and the last is saved as a PPM image. Usage: fluid [file]

#include "headless_gl.h"

#include <axle/all.h>
#include <axle/graphics.h>

#include <cstdint>
#include <fstream>
#include <iostream>

namespace ax = axle;
using Field = ax::expr<float, 2>;

constexpr ax::slice all{}, before{0, -2}, inner{1, -1}, after{.start = 2};

// At the inner points. Rows go down, and the velocity is in cells for each frame.
Field along_x(Field f) { return (f(inner, after) - f(inner, before)) / 2; }
Field along_y(Field f) { return (f(after, inner) - f(before, inner)) / 2; }
Field around(Field f) {
  return f(before, inner) + f(after, inner) + f(inner, before) + f(inner, after);
}

AXLE_KERNEL void advance(ax::inout<float, 2> u, ax::inout<float, 2> v, ax::inout<float, 2> pressure,
                         ax::inout<float, 2> smoke, int frame) {
  const float side = static_cast<float>(smoke.extent(0));
  auto x = ax::cast<float>(ax::iota(smoke.extent(1)));
  auto y = ax::cast<float>(ax::iota(smoke.extent(0)))(all, ax::newaxis);
  const float sway = 0.04f * std::sin(0.08f * static_cast<float>(frame));
  auto in_source = ax::hypot(x / side - 0.5f - sway, y / side - 0.9f) < 0.04f;

  // Each cell takes what the flow brings to it.
  Field from_y = y - v, from_x = x - u;
  Field carried_u = ax::interpolate(u, from_y, from_x),
        carried_v = ax::interpolate(v, from_y, from_x);
  smoke = ax::where(in_source, 1, 0.997f * ax::interpolate(smoke, from_y, from_x));
  u(inner, inner) = carried_u(inner, inner);
  v(inner, inner) = (carried_v - 0.05f * smoke)(inner, inner);

  // The pressure keeps the fluid from being compressed.
  Field outflow = along_x(u) + along_y(v);
  for (int sweep = 0; sweep < 60; ++sweep)
    pressure(inner, inner) = (around(pressure) - outflow) / 4;
  u(inner, inner) -= along_x(pressure);
  v(inner, inner) -= along_y(pressure);
}

AXLE_KERNEL void paint(ax::in<float, 2> smoke, ax::out<std::uint8_t, 3> pixels) {
  auto glow = ax::stack(3 * smoke, 2 * smoke - 0.4f, 3 * smoke - 2, ax::axis<2>);
  pixels = ax::cast<std::uint8_t>(255 * ax::clamp(glow, 0, 1));
}

int main(int argc, char **argv) {
  const int side = 256, frames = 240;
  ax::array<float, 2> u(side, side), v(side, side), pressure(side, side), smoke(side, side);
  std::vector<std::uint8_t> image(std::size_t{3} * side * side);

  if (ax::device_count() > 0 && open_headless_context(ax::current_device())) {
    GLuint name = 0;
    glCreateBuffers(1, &name);
    glNamedBufferData(name, std::ssize(image), nullptr, GL_STREAM_DRAW);
    const ax::gl_buffer pixels(name);
    const ax::stream stream;
    for (int frame = 0; frame < frames; ++frame) {
      stream.launch<advance>(u, v, pressure, smoke, frame);
      stream.launch<paint>(smoke, pixels.map<std::uint8_t, 3>(stream, side, side, 3));
      // A program with a window would draw the buffer here.
    }
    glGetNamedBufferSubData(name, 0, std::ssize(image), image.data());
  } else {
    std::cout << "There is no GPU with OpenGL, so the frame goes to the host's memory.\n";
    for (int frame = 0; frame < frames; ++frame)
      ax::launch<advance>(u, v, pressure, smoke, frame);
    ax::launch<paint>(smoke, ax::host_view<std::uint8_t, 3>(image.data(), {side, side, 3}));
  }

  std::ofstream file(argc > 1 ? argv[1] : "fluid.ppm", std::ios::binary);
  file << "P6 " << side << ' ' << side << " 255\n" << std::string(image.begin(), image.end());
  const double lit = ax::launch(
      [](auto bytes) { return ax::mean(bytes(ax::slice{0, bytes.size() / 2, 3}) > 30); }, image);
  std::cout << "smoke covers " << std::lround(100 * lit) << "% of the upper half\n";
  return file.flush() && lit > 0.05 ? 0 : 1;
}
