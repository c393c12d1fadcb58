// The simulated device's controls, for tests that run on it.
#pragma once

#include "../Simulator/Control.h"

#include <cstdlib>
#include <dlfcn.h>
#include <string>

inline bool is_simulated() { return std::getenv("AXLE_DRIVER") != nullptr; }

inline void *simulator_symbol(const char *name) {
  return dlsym(dlopen(std::getenv("AXLE_DRIVER"), RTLD_NOW), name);
}

/// A function of Control.h or of the driver.
#define SIMULATOR(name) reinterpret_cast<decltype(&(name))>(simulator_symbol(#name))

inline bool mentions(const std::string &text, const std::string &part) {
  return text.find(part) != std::string::npos;
}
