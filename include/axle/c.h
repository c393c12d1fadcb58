// Kernels from module files, for C and for other languages. The caller owns all memory and streams.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using,performance-enum-size): this is C

/// All but the first are those of `axle::errc`. `axle_message` says more.
typedef enum axle_status {
  axle_ok,
  axle_error_shape,
  axle_error_index,
  axle_error_overlap,
  axle_error_empty,
  axle_error_out_of_memory,
  axle_error_out_of_resources,
  axle_error_no_device,
  axle_error_load,
  axle_error_argument,
  axle_error_driver
} axle_status;

/// Numbers with a meaning of their own.
enum axle_constant {
  axle_max_rank = 6,
  axle_cpu = -1,    ///< In place of a GPU's ordinal.
  axle_unknown = -1 ///< In place of a size that only running the kernel shows.
};

/// With its size, this tells what a type's bytes mean. An enumeration has its underlying type's.
typedef enum axle_type_code {
  axle_type_opaque,
  axle_type_bool,
  axle_type_signed,
  axle_type_unsigned,
  axle_type_float,
  axle_type_bfloat,
  axle_type_complex,
  axle_type_struct,
  axle_type_union,
  axle_type_pointer
} axle_type_code;

/// The type of a value, or of an array's elements.
typedef struct axle_type {
  const char *name; ///< As in "unsigned long" or "geo::point".
  axle_type_code code;
  size_t size, alignment;
  size_t field_count;
  const struct axle_field *fields; ///< Of a struct or a union, with those of its bases first.
} axle_type;

/// A member of a struct or a union.
typedef struct axle_field {
  const char *name;
  axle_type type;
  size_t offset;
  size_t rank; ///< Above 0 for a built-in array.
  const uint32_t *extents;
  uint32_t bits, first_bit; ///< Of a bit-field, from the byte at `offset` on.
} axle_field;

/// How a kernel uses a parameter.
typedef enum axle_access { axle_value, axle_in, axle_out, axle_inout } axle_access;

/// A kernel's parameter.
typedef struct axle_parameter {
  const char *name; ///< May be empty.
  axle_type type;
  axle_access access;
  int rank;
} axle_parameter;

/// What a kernel returns, or one part of its tuple or pair.
typedef struct axle_result {
  axle_type type;
  bool is_array;
  bool may_end_early; ///< A selection, which needs the room for all that it could hold.
  int rank;
  /// For each axis, the parameter and the axis of it whose extent it always has, or `axle_unknown`.
  int like_parameter[axle_max_rank], like_axis[axle_max_rank];
} axle_result;

/// A kernel of a module. It and all that it points to last until the module is unloaded.
typedef struct axle_kernel {
  const char *name;      ///< As in "geo::scale<float>".
  const char *signature; ///< As in "geo::scale<float>(float, inout<float, 1>)".
  size_t parameter_count;
  const axle_parameter *parameters;
  size_t result_count;
  const axle_result *results;
} axle_kernel;

/// An argument or a result. A value has rank 0, and its bytes at `data`.
typedef struct axle_array {
  void *data;
  int element_size;
  int rank;
  int64_t extents[axle_max_rank];
  int64_t strides[axle_max_rank]; ///< In elements.
  bool is_on_device; ///< Of an argument that is a value. The launch then waits to read it.
} axle_array;

/// Where a kernel runs, and where its memory comes from. All but `device` may be zero.
typedef struct axle_place {
  int device;   ///< A GPU's ordinal, or `axle_cpu`. All arrays must be there.
  void *stream; ///< A `CUstream` of the GPU's primary context. It need not outlast the call.
  /// Whether returned values go to the GPU's memory, so that the launch need not wait for them.
  bool values_on_device;
  /// Device memory for the launch's temporaries, which it may use in the order of the stream.
  void *scratch;
  size_t scratch_bytes;
  /// Gives the memory of a result that has none, once its extents are set, or null if it cannot.
  void *(*allocate_result)(void *closure, size_t result, size_t bytes);
  /// Likewise for more scratch. Without this, Axle takes that from its own pool.
  void *(*allocate_scratch)(void *closure, size_t bytes);
  void *closure; ///< For those two, which must not launch a kernel on a GPU.
} axle_place;

/// A loaded file. Any thread may launch its kernels, on any device.
typedef struct axle_module axle_module;

// NOLINTEND(modernize-use-using,performance-enum-size)

/// Why this thread's last failing call failed.
const char *axle_message(void);

/// Reads what `axlec --emit=module` wrote.
axle_status axle_load(const char *path, axle_module **loaded);

/// The same from memory, which is copied.
axle_status axle_load_bytes(const void *bytes, size_t size, axle_module **loaded);

/// Waits for the GPUs that have run its kernels. It may be null.
void axle_unload(axle_module *loaded);

/// Null past the last.
const axle_kernel *axle_kernel_at(const axle_module *loaded, size_t index);

/// Checks a launch and runs nothing. Sets each of `results` to its row-major layout, with no data,
/// and `scratch_bytes`, unless that is null. The arrays among the arguments need no data.
axle_status axle_infer(const axle_kernel *kernel, const axle_place *place,
                       const axle_array *arguments, axle_array *results, int64_t *scratch_bytes);

/// Takes one argument for each parameter. A result has either no data, or the layout from
/// `axle_infer`; an array's data is aligned to 16 bytes, and to its type. The launch sets the
/// results' extents. On a GPU it waits only for values and sizes that come back.
axle_status axle_launch(const axle_kernel *kernel, const axle_place *place,
                        const axle_array *arguments, axle_array *results);

/// What that launch would run, as text that lasts until this thread's next such call.
axle_status axle_describe(const axle_kernel *kernel, const axle_place *place,
                          const axle_array *arguments, const char **text);

/// Waits for all launches on GPUs, and reports a rule that one of them broke, such as an index out
/// of range. Without this call, a later launch on the same stream reports it.
axle_status axle_synchronize(void);

/// Makes later work on `waiter` wait for the work so far on `other`. Both are streams of one GPU.
axle_status axle_order_streams(int device, void *other, void *waiter);

/// The GPU of an address. Fails unless that GPU's primary context can reach it.
axle_status axle_device_of(const void *address, int *device);

#ifdef __cplusplus
}
#endif
