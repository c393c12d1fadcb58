// How large a kernel may be. Past these the compiler refuses quickly and in bounded memory.
#pragma once

namespace axlec::limits {

/// Maps, reductions, scans, gathers and stores in a kernel, once its loops are unrolled.
inline constexpr unsigned Operations = 10'000;

/// Iterations of one loop that holds array operations.
inline constexpr unsigned Iterations = 4096;

/// LLVM instructions in a kernel, with every call inlined and its loops unrolled.
inline constexpr unsigned Instructions = 250'000;

/// Instructions that are copied on the way there, through all levels of calls.
inline constexpr unsigned InlinedInstructions = 2'000'000;

/// Passes over memory in a kernel. Each is compiled to several GPU kernels.
inline constexpr unsigned Stages = 512;

inline constexpr unsigned CallDepth = 1024;

inline constexpr unsigned Parameters = 128;

/// Of all value parameters together. They share a GPU kernel's 4 KiB with addresses and sizes.
inline constexpr unsigned ArgumentBytes = 3072;

/// Of a local variable that is indexed at run time and lives across an array operation.
inline constexpr unsigned CapturedBytes = 4096;

/// An axis up to this long is unrolled, as long as one element's work is copied at most so often.
inline constexpr unsigned ShortAxis = 16, UnrolledCopies = 64;

/// No array has this many elements, so that counts of bytes cannot overflow.
inline constexpr long long Elements = 1LL << 55;

/// Passes recurse along chains of values. Only the pages that they touch cost memory.
inline constexpr unsigned StackBytes = 512U << 20;

} // namespace axlec::limits
