// Turns exceptions into a status and a message.
#pragma once

#include <axle/c.h>
#include <axle/error.h>

namespace axle::runtime {

static_assert(static_cast<int>(errc::driver) == axle_error_driver);

inline thread_local std::string LastMessage;

template <typename Action> axle_status statusOf(Action Run) noexcept {
  try {
    Run();
    return axle_ok;
  } catch (const error &Failure) {
    LastMessage = Failure.what();
    return static_cast<axle_status>(Failure.code());
  } catch (const std::bad_alloc &) {
    LastMessage = "out of memory";
    return axle_error_out_of_memory;
  } catch (const std::exception &Failure) {
    LastMessage = Failure.what();
    return axle_error_driver;
  }
}

template <typename T> T &notNull(T *Pointer, const char *Name) {
  if (!Pointer)
    throw error(errc::argument, std::string("'") + Name + "' is null");
  return *Pointer;
}

} // namespace axle::runtime
