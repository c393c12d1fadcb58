// The runtime library's entry points, which the host's types are thin wrappers of.
#pragma once

#include <axle/detail/binding.h>
#include <axle/detail/region.h>

struct CUstream_st; // what `cudaStream_t` and `CUstream` point to

namespace axle::detail {

/// A null pointer to this means the default stream.
struct stream_state;

/// Elements, and which side they are on.
struct memory {
  region elements;
  bool on_host = false;
};

/// What a launch passes for one parameter: an array's memory, or the address of a value.
struct argument {
  memory array;
  const void *value = nullptr;
  int alignment = 1; // of an element
};

/// Where a launch puts one result: a value at the given address, or else a new array.
struct result {
  void *value = nullptr;
  region array;
};

/// A returned selection is allocated at its full length. After its own results, the kernel then
/// returns one of these, by which the runtime shortens the array.
struct result_length {
  std::uint64_t result;
  index_t length;
};

/// Calls a kernel as the host compiler built it.
using cpu_call = void (*)(const argument *, result *);

void run_kernel(stream_state *stream, const image &code, cpu_call on_cpu, argument *arguments,
                int argument_count, result *results, int result_count);

/// Row-major device memory. It is null if there are no elements.
region allocate_array(int element_size, int rank, const index_t *extents, bool zeroed);

/// Row-major device memory that holds `count` elements copied from the host.
region upload_array(int element_size, int rank, const index_t *extents, const void *from,
                    std::size_t count);

/// A row-major copy of what a kernel returned on the CPU.
region keep_array(const region &value);

void free_array(void *data) noexcept;

void copy_memory(stream_state *stream, const memory &from, const memory &to);

/// Copies the elements to the host in row-major order, once those who write them are done.
void read_memory(const memory &from, void *to);

/// Like `read_memory`, but throws unless there is exactly one element.
void read_item(const memory &from, void *to);

stream_state *create_stream();
stream_state *borrow_stream(CUstream_st *handle);
void destroy_stream(stream_state *stream) noexcept;
void synchronize_stream(stream_state *stream);
CUstream_st *native_stream(stream_state *stream);

} // namespace axle::detail
