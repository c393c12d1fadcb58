// Arrays in NumPy's .npy files, and as text. For the host's arrays and views.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/signature.h>
#include <axle/error.h>

#include <iosfwd>
#include <string>

namespace axle {

namespace detail {

/// A string or a `std::filesystem::path`, without the cost of parsing <filesystem>.
struct file_name {
  template <class Text> file_name(const Text &given) {
    if constexpr (requires { given.native(); })
      text = given.native();
    else
      text = given;
  }

  std::string_view text;
};

template <class T> constexpr type_tag stored_tag() {
  if constexpr (std::is_enum_v<T>)
    return tag_of<std::underlying_type_t<T>>();
  else
    return integer128<T> ? type_tag{type_kind::other, sizeof(T)} : tag_of<T>();
}

region load_array(std::string_view path, type_tag type, int rank);
void save_array(std::string_view path, const memory &from, type_tag type);

/// Takes an array's text from the runtime, which fetches the elements and lays them out.
class array_printer {
public:
  /// The text lasts until the next call.
  virtual std::string_view format(const void *element) = 0;
  virtual void write(std::string_view text) = 0;

protected:
  array_printer() = default;
  ~array_printer() = default;
};

void print_array(const memory &from, array_printer &printer);

template <class T, class Stream> void print_element(Stream &out, const T &value) {
  if constexpr (std::is_same_v<T, bool>)
    out << (value ? "true" : "false");
  else if constexpr (std::is_integral_v<T>)
    out << +value;
  else if constexpr (narrow_float<T>)
    out << static_cast<float>(value);
  else if constexpr (requires { out << value; })
    out << value;
  else if constexpr (std::is_enum_v<T>)
    out << +static_cast<std::underlying_type_t<T>>(value);
  else
    static_assert(sizeof(T) == 0, "to print an array of this type, define << for its elements");
}

/// Formats each element as `out` would.
template <class T, class Traits>
class stream_printer final : public array_printer, std::basic_streambuf<char, Traits> {
public:
  explicit stream_printer(std::basic_ostream<char, Traits> &out) : out_(out), width_(out.width(0)) {
    scratch_.copyfmt(out);
    scratch_.tie(nullptr);
  }

  std::string_view format(const void *element) override {
    text_.clear();
    scratch_.width(width_);
    detail::print_element(scratch_, *static_cast<const T *>(element));
    return text_;
  }

  void write(std::string_view text) override { out_ << text; }

private:
  typename Traits::int_type overflow(typename Traits::int_type next) override {
    text_ += Traits::to_char_type(next);
    return next;
  }

  std::basic_ostream<char, Traits> &out_, scratch_{this};
  std::streamsize width_;
  std::string text_;
};

namespace adl {

/// Nested as in NumPy. Of more than 1000 elements, it fetches and prints only the corners.
template <class Traits, class T, int R, bool OnHost>
std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &out,
                                             const host_array<T, R, OnHost> &x) {
  stream_printer<std::remove_const_t<T>, Traits> printer(out);
  print_array({internals::node(x), OnHost}, printer);
  return out;
}

} // namespace adl
} // namespace detail

/// Reads a .npy file of rank R. It converts the elements if every value of their type is one of T,
/// and else throws.
template <class T, int R = 1> array<T, R> load(detail::file_name path) {
  return detail::internals::make<array<T, R>>(
      detail::load_array(path.text, detail::stored_tag<T>(), R));
}

/// Writes an array, a view or a contiguous host range as a .npy file. If that fails, an old file of
/// that name stays whole.
template <detail::array_argument X> void save(detail::file_name path, const X &x) {
  detail::save_array(path.text, detail::memory_of(x),
                     detail::stored_tag<std::remove_const_t<detail::pointee_t<const X &>>>());
}

} // namespace axle

#include <axle/detail/restore_macros.h>
