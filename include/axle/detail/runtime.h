// The runtime library's entry points, which the host's types are thin wrappers of.
#pragma once

#include <axle/detail/binding.h>
#include <axle/detail/region.h>

struct CUstream_st; // what `cudaStream_t` and `CUstream` point to
struct CUevent_st;  // likewise for events

namespace axle::detail {

/// A null pointer to this means the default stream.
struct stream_state;
/// A null pointer to either of these means no work.
struct event_state;
struct graph_state;

/// Elements, and which side they are on.
struct memory {
  region elements;
  bool on_host = false;
};

/// What a launch passes for one parameter: an array's memory, or the address of a value.
struct argument {
  memory array;
  const void *value = nullptr;
  int alignment = 1;       // of an element
  index_t whole_rows = -1; // of a sharded array, of which `array` is this rank's part
};

/// Where a launch puts one result: a value at the given address, or else a new array.
struct result {
  void *value = nullptr;
  region array;
};

/// A returned selection is allocated at its full length. After its own results, the kernel then
/// returns one of these, by which the runtime shortens the array. Modules rely on its layout.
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

void fill_memory(const memory &to, const void *value);

/// Throws unless the elements are row-major, and as many as the extents say. One may be -1.
region reshape_memory(const region &elements, int rank, const index_t *extents);

/// Copies the elements to the host in row-major order, once those who write them are done.
void read_memory(const memory &from, void *to);

/// Like `read_memory`, but throws unless there is exactly one element.
void read_item(const memory &from, void *to);

int count_devices();

/// Changes the calling thread's GPU, and returns what `restore_device` needs to change it back.
void *select_device(int ordinal);
void restore_device(void *outer) noexcept;

/// The ordinal of the GPU that holds `data`, or -1 on the CPU. For a pointer that no GPU knows,
/// such as an empty array's, the calling thread's GPU.
int device_of(const void *data);

/// Makes later work on `consumer`, a stream of the GPU that holds `data`, wait for the work so far
/// on the array that `data` points into. For other memory, waits for the default stream.
void order_after_uses(const void *data, CUstream_st *consumer);

/// Says that other code uses the array that `data` points into, on `consumer`. Null stands for any
/// stream: freeing the array then waits for its whole GPU, as `cudaFree` does.
void lend_array(const void *data, CUstream_st *consumer);

stream_state *create_stream();
stream_state *borrow_stream(CUstream_st *handle);
void destroy_stream(stream_state *stream) noexcept;
void synchronize_stream(stream_state *stream);
int device_of_stream(stream_state *stream);
CUstream_st *native_stream(stream_state *stream);

event_state *record_event(stream_state *stream);
void destroy_event(event_state *event) noexcept;
void wait_for_event(stream_state *stream, event_state *event);
bool query_event(event_state *event);
void synchronize_event(event_state *event);
double milliseconds_between(event_state *from, event_state *to);
CUevent_st *native_event(event_state *event);

graph_state *capture_graph(stream_state *stream, void (*record_work)(void *), void *closure);
void destroy_graph(graph_state *graph) noexcept;
void launch_graph(stream_state *stream, graph_state *graph);

} // namespace axle::detail
