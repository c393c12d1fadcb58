// OpenGL's buffers as views, and CUDA's textures. This needs none of OpenGL's headers or libraries.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/signature.h>
#include <axle/modes.h>
#include <axle/stream.h>

namespace axle {

/// What a texture gives between its elements.
enum class filter {
  nearest, ///< The element that the point lies in.
  linear,  ///< A blend of those around it. Integers count as fractions of their greatest value.
};

/// How a texture's points are given.
enum class coordinates {
  elements,   ///< From 0 to the extent. The centre of the first element is at 0.5.
  normalized, ///< From 0 to 1.
};

namespace detail {

struct gl_state;
struct mapping_state;
struct texture_state;

gl_state *register_gl_buffer(unsigned name);
void unregister_gl_buffer(gl_state *buffer) noexcept;
/// Also gives `elements` their address.
mapping_state *map_gl_buffer(gl_state *buffer, stream_state *stream, region &elements);
void unmap_gl_buffer(mapping_state *mapping) noexcept;

struct texture_format {
  type_tag channel;
  int channels;
  filter between;
  beyond outside;
  double border;
  coordinates given;
};

texture_state *create_texture(const memory &from, const texture_format &format,
                              unsigned long long &handle);
void destroy_texture(texture_state *texture) noexcept;

/// A number is one channel, a complex one two, and a `std::array` its length.
template <class T> struct texel {
  using channel = real_t<T>;
};
template <class T, std::size_t N> struct texel<std::array<T, N>> {
  using channel = T;
};

} // namespace detail

/// An OpenGL buffer that kernels can use. It can be moved but not copied. Make, map and destroy it
/// on a thread whose OpenGL context has the buffer.
class gl_buffer {
public:
  /// A view of the buffer. When this ends, OpenGL gets the buffer back, after the stream's work.
  template <class T, int R> class mapped : public view<T, R> {
  public:
    /// Takes over the mapping.
    mapped(mapped &&) = default;

  private:
    friend gl_buffer;
    mapped(detail::mapping_state *state, const detail::region &elements)
        : view<T, R>(detail::internals::make<view<T, R>>(elements)), state_(state) {}

    detail::owner<detail::mapping_state, detail::unmap_gl_buffer> state_;
  };

  /// No buffer.
  gl_buffer() = default;

  /// Takes the buffer's name in OpenGL, once `glBufferData` has given it its size. The context must
  /// be on the current device.
  explicit gl_buffer(unsigned name) : state_(detail::register_gl_buffer(name)) {}

  /// The start of the buffer as row-major elements, for work on that stream.
  template <class T, int R = 1, std::integral... Is>
  [[nodiscard]] mapped<T, R> map(const stream &on, Is... extents) const {
    return map_on<T, R>(detail::internals::state(on), extents...);
  }

  /// The same for the default stream.
  template <class T, int R = 1, std::integral... Is>
  [[nodiscard]] mapped<T, R> map(Is... extents) const {
    return map_on<T, R>(nullptr, extents...);
  }

private:
  template <class T, int R, class... Is>
  mapped<T, R> map_on(detail::stream_state *on, Is... given) const {
    static_assert(sizeof...(Is) == R, "map takes one extent for each axis");
    const index_t extents[R + sizeof...(Is) + 1] = {detail::to_index(given)...};
    detail::region elements = detail::region::row_major(nullptr, sizeof(T), R, extents);
    detail::mapping_state *const state = detail::map_gl_buffer(state_.get(), on, elements);
    return {state, elements};
  }

  detail::owner<detail::gl_state, detail::unregister_gl_buffer> state_;
};

/// A copy of an array for the GPU's texture units. An entry of a `module` receives it as a
/// `cudaTextureObject_t`, whose x is the last axis. It can be moved but not copied, and destroying
/// it waits for the GPU.
template <class T, int R = 1> class texture {
  using channel = typename detail::texel<T>::channel;
  static constexpr int channels = sizeof(T) / sizeof(channel); // NOLINT(bugprone-sizeof-expression)
  static_assert(R >= 1 && R <= 3, "a texture has a rank of 1 to 3");
  static_assert(((std::is_integral_v<channel> && sizeof(channel) <= 4) ||
                 std::is_same_v<channel, float> || std::is_same_v<channel, half>) &&
                    (channels == 1 || channels == 2 || channels == 4),
                "a texture holds floats, halves or integers of up to 32 bits, alone or in a "
                "std::array of 2 or 4");

public:
  /// Copies an array or a view of any strides, and waits for that. `mode` is `edge`, `wrap`,
  /// `reflect`, or the value outside. The hardware wraps and reflects only normalized coordinates.
  template <detail::array_argument X, class Mode = std::remove_const_t<decltype(edge)>>
  explicit texture(const X &elements, filter between = filter::nearest, Mode mode = {},
                   coordinates given = is_periodic<Mode> ? coordinates::normalized
                                                         : coordinates::elements) {
    static_assert(std::is_same_v<const detail::pointee_t<const X &>, const T> &&
                      detail::argument_rank_v<X> == R,
                  "a texture is made from an array of its own element type and rank");
    double border = 0;
    if constexpr (detail::beyond_v<Mode> == detail::beyond::fill)
      border = static_cast<double>(mode);
    state_ = decltype(state_)(detail::create_texture(
        detail::memory_of(elements),
        {detail::tag_of<channel>(), channels, between, detail::beyond_v<Mode>, border, given},
        node_));
  }

  /// The `cudaTextureObject_t`.
  unsigned long long native() const { return node_; }

private:
  friend detail::internals;
  template <class Mode>
  static constexpr bool is_periodic = detail::beyond_v<Mode> == detail::beyond::wrap ||
                                      detail::beyond_v<Mode> == detail::beyond::reflect;

  unsigned long long node_ = 0;
  detail::owner<detail::texture_state, detail::destroy_texture> state_;
};

namespace detail {
template <class T, int R> inline constexpr bool passes_as_handle<texture<T, R>> = true;
} // namespace detail

} // namespace axle

#include <axle/detail/restore_macros.h>
