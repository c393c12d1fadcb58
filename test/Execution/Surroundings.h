// For tests that look around the runtime: at the driver, at files, and at other runs of themselves.
#pragma once

#include "../Runtime/Simulated.h"
#include "Check.h"

#include <cstdio>
#include <cuda.h>
#include <unistd.h>

inline bool on_gpu() { return ax::device_count() > 0; }

inline bool has_few_sizes() { return some_sizes().back() < 10000; }

/// On a real GPU, at its full speed.
inline bool is_full_run() { return on_gpu() && !has_few_sizes(); }

/// compute-sanitizer, which is what `--few-sizes` is for, counts a failed driver call as an error.
inline bool driver_calls_may_fail() { return is_simulated() || !has_few_sizes(); }

/// Calls the real or the simulated driver, and expects success.
#define DRIVER(name, ...)                                                                          \
  expect(reinterpret_cast<decltype(&(name))>(driver_symbol(#name))(__VA_ARGS__) == CUDA_SUCCESS)

inline void *driver_symbol(const char *name) {
  return is_simulated() ? simulator_symbol(name) : dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

inline int attribute(CUdevice_attribute which) {
  int value = 0;
  DRIVER(cuDeviceGetAttribute, &value, which, ax::current_device());
  return value;
}

/// Makes a GPU's primary context current.
struct context_scope {
  explicit context_scope(int ordinal = ax::current_device()) {
    DRIVER(cuDevicePrimaryCtxRetain, &context, ordinal);
    DRIVER(cuCtxPushCurrent_v2, context);
  }
  ~context_scope() { DRIVER(cuCtxPopCurrent_v2, &context); }

  CUcontext context = nullptr;
};

inline std::string own_path() {
  char path[4096] = {};
  expect(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
  return path;
}

/// A file that the build put beside the program.
inline std::string data_path(const std::string &name) {
  const std::string program = own_path();
  return program.substr(0, program.rfind('/')) + "/test-data/" + name;
}

/// What this program prints, on both its streams, when it runs one test with more environment.
inline std::string output_of(const std::string &test, const std::string &environment = "",
                             place at = place::current()) {
  const std::string few = has_few_sizes() ? " --few-sizes" : "";
  const std::string command = environment + " '" + own_path() + "' " + test + few + " 2>&1";
  std::FILE *pipe = popen(command.c_str(), "r"); // NOLINT(bugprone-command-processor)
  expect(pipe != nullptr, at);
  std::string text;
  for (int next = 0; (next = std::fgetc(pipe)) != EOF;)
    text += static_cast<char>(next);
  if (pclose(pipe) != 0)
    fail(command + " failed:\n" + text, at);
  return text;
}

inline void expect_mention(const std::string &text, const std::string &part,
                           place at = place::current()) {
  if (!mentions(text, part))
    fail("no '" + part + "' in: " + text, at);
}

template <class F>
void expect_refusal(ax::errc code, const std::string &part, F action, place at = place::current()) {
  expect_mention(expect_error(code, action, at), part, at);
}

/// Only the simulated device tells which GPU kernels ran. A real one gets the same, since the
/// choice does not depend on the device.
template <class F>
void expect_entry(const std::string &entry, F action, place at = place::current()) {
  if (is_simulated())
    SIMULATOR(axleSimTakeEntries)();
  action();
  if (is_simulated())
    expect_mention(std::string(" ") + SIMULATOR(axleSimTakeEntries)() + " ", " " + entry + " ", at);
}

/// One line of what AXLE_PROFILE prints.
struct profile_row {
  profile_row(const std::string &report, const std::string &what, place at = place::current()) {
    expect_mention(report, what, at);
    const char *line = report.c_str() + report.rfind('\n', report.find(what));
    char *next = nullptr;
    calls = std::strtol(line, &next, 10);
    grids = std::strtol(next, &next, 10);
    total_ms = std::strtod(next, &next);
    mean_us = std::strtod(next, &next);
    gigabytes_per_second = std::strtod(next, &next);
  }

  long calls, grids;
  double total_ms, mean_us, gigabytes_per_second;
};
