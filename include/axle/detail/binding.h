// How `launch<f>` finds the code that axlec made for `f`. Mangled names differ between compilers
// and registration objects get dropped from static libraries, so the generated file defines a
// friend.
#pragma once
#include <axle/detail/hide_macros.h>

#include <cstddef>

namespace axle::detail {

/// A compiled kernel, encoded.
struct image {
  const char *bytes;
  std::size_t size;
  mutable void *loaded = nullptr; // the runtime's
  bool prefers_reference = false;
};

/// A sanitizer cannot see into generated code.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#elif defined(__has_feature)
// NOLINTNEXTLINE(misc-redundant-expression): all are 0 without a sanitizer
constexpr bool is_sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ||
                              __has_feature(memory_sanitizer) ||
                              __has_feature(undefined_behavior_sanitizer);
#else
constexpr bool is_sanitized = false;
#endif

#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

/// If the linker cannot find `image_of`, the file that defines the kernel did not go through axlec.
template <auto F> struct kernel {
  friend const image &image_of(kernel);
};

/// The generated file instantiates this explicitly, once for each kernel.
template <auto F, const image *I> struct bind {
  [[gnu::used]] friend const image &image_of(kernel<F>) { return *I; }
  static const image &force() { return image_of(kernel<F>{}); }
};

/// Several files may compile one inline kernel, each with its own flags, and the linker keeps one
/// `image_of`. A file's launches take the image that is here, if it has one.
template <auto F> static const image *image_here = nullptr;

/// The generated file instantiates this too, for a kernel that other files may define.
template <auto F, const image *I> struct prefer_here {
  // Ahead of the program's own initialisers, which may launch.
  [[gnu::constructor(101), gnu::used]] static void attach() {
    const image &linked = image_of(kernel<F>{});
    // Equal images are loaded once.
    if (&linked != I &&
        (linked.size != I->size || __builtin_memcmp(linked.bytes, I->bytes, I->size) != 0))
      image_here<F> = I;
  }
};

#pragma GCC diagnostic pop

} // namespace axle::detail

#include <axle/detail/restore_macros.h>
