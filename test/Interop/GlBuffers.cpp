// Kernels on OpenGL's buffers: the simulated device's, or on a GPU those of EGL with no display.
// REQUIRES: opengl
// RUN: %on-sm90 interop-gl
// RUN: %on-sm75 AXLE_SIM_DEVICES=2 interop-gl
// RUN: %if gpu %{ %on-gpu interop-gl %}

#include "../../examples/headless_gl.h"
#include "Surroundings.h"

#include <axle/graphics.h>

#include <thread>

using ax::errc;
using floats = std::vector<float>;

namespace {

void use_context() {
  static const bool is_current = is_simulated() || open_headless_context(ax::current_device());
  expect(is_current);
  if (is_simulated())
    SIMULATOR(axleSimUseGlContext)(ax::current_device());
}

void use_context_wrongly() {
  if (!driver_calls_may_fail())
    skip("it makes driver calls that fail");
  use_context();
}

unsigned buffer_of(const floats &values) {
  const std::size_t bytes = values.size() * sizeof(float);
  if (is_simulated())
    return SIMULATOR(axleSimMakeGlBuffer)(values.data(), bytes);
  GLuint name = 0;
  glCreateBuffers(1, &name);
  glNamedBufferData(name, GLsizeiptr(bytes), values.data(), GL_DYNAMIC_DRAW);
  return name;
}

floats seen_by_opengl(unsigned name, std::size_t count) {
  floats values(count);
  if (is_simulated())
    expect(SIMULATOR(axleSimReadGlBuffer)(name, values.data()));
  else
    glGetNamedBufferSubData(name, 0, GLsizeiptr(count * sizeof(float)), values.data());
  return values;
}

TEST(a_kernel_writes_vertices) {
  use_context();
  const unsigned name = buffer_of({1, 2, 3, 4, 5, 6, 7});
  const ax::gl_buffer vertices(name);
  const ax::stream s;
  for (int frame = 0; frame < 3; ++frame) {
    const auto points = vertices.map<float, 2>(s, 2, 3);
    s.launch([](ax::inout<float> y) { y *= 2; }, points(ax::slice{}, 1));
  }
  expect(seen_by_opengl(name, 7) == floats{1, 16, 3, 4, 40, 6, 7});
  expect_same(ax::launch([](auto x) { return sum(x); }, vertices.map<const float>(7)), 77.f);
}

TEST(a_mapping_outlives_its_stream_and_its_buffer) {
  use_context();
  const std::size_t n = is_simulated() ? 1000 : 1 << 24;
  const unsigned name = buffer_of(floats(n));
  {
    auto s = std::make_unique<ax::stream>();
    const auto all = ax::gl_buffer(name).map<float>(*s, n);
    for (int i = 0; i < 50; ++i)
      s->launch([](ax::inout<float> y) { y += 1; }, all);
    s.reset();
  }
  expect(seen_by_opengl(name, n) == floats(n, 50));
  expect(!is_simulated() || SIMULATOR(axleSimLiveGraphics)() == 0);
}

TEST(mistakes) {
  use_context_wrongly();
  const unsigned name = buffer_of({1, 2});
  const ax::gl_buffer b(name);
  expect_refusal(errc::argument, "buffer 999: the context has no such", [] { ax::gl_buffer(999); });
  expect_refusal(errc::argument, "has no buffer", [] { return ax::gl_buffer().map<float>(1); });
  expect_refusal(errc::shape, "shape [3] takes 12 bytes, and it has 8",
                 [&] { return b.map<float>(3); });
  const ax::stream s;
  expect_refusal(errc::argument, "captur",
                 [&] { return s.capture([&] { return b.map<float>(s, 2); }); });
  const auto mapped = b.map<float>(2);
  expect_refusal(errc::argument, "mapped already", [&] { return b.map<float>(1); });
  expect(mapped.to_vector() == floats{1, 2});
}

TEST(no_context) {
  use_context_wrongly();
  const unsigned name = buffer_of({1});
  std::string message;
  std::thread([&] { message = expect_error(errc::argument, [&] { ax::gl_buffer{name}; }); }).join();
  expect_mention(message, "this thread has no current OpenGL context");
}

TEST(a_context_on_another_gpu) {
  use_context_wrongly();
  if (ax::device_count() < 2)
    skip("it needs two GPUs");
  const unsigned name = buffer_of({1});
  const ax::gl_buffer b(name);
  const ax::device_scope other(1);
  expect_refusal(errc::argument, "on another GPU than", [&] { ax::gl_buffer{name}; });
  expect_refusal(errc::argument, "; choose cuda:0", [&] { ax::gl_buffer{name}; });
  expect_refusal(errc::argument, "another GPU than the stream",
                 [&] { return b.map<float>(ax::stream(), 1); });
}

} // namespace
