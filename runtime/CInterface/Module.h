// What `axle_module` and `axle_kernel` point to.
#pragma once

#include "Cuda/Stream.h"
#include "Launch/Kernel.h"

#include <axle/c.h>

#include <deque>

namespace axle::runtime {

struct ReflectedModule;

/// A kernel, with its signature in the structs of the C interface.
class ReflectedKernel : public axle_kernel {
public:
  ReflectedKernel(ReflectedModule &Owner, Runnable Decoded);

  ReflectedModule &Owner;
  mutable Kernel Code;

private:
  axle_type reflect(const format::Type &Type);
  axle_result reflectResult(std::uint32_t Index);

  const std::string Signature;
  std::vector<axle_parameter> Parameters;
  std::vector<axle_result> Results;
  std::deque<std::vector<axle_field>> FieldLists;
};

/// Graphs share it with the `axle_module`, through a pointer to `Users`.
struct ReflectedModule {
  ~ReflectedModule();
  void noteUse(Device &Gpu);

  std::deque<ReflectedKernel> Kernels;
  StreamSet Users; // stays empty, since the callers' streams cannot be waited for
  std::weak_ptr<StreamSet> Self;

private:
  std::mutex Lock;
  std::vector<Device *> Gpus;
};

} // namespace axle::runtime

struct axle_module {
  axle::runtime::ReflectedModule &File;
  const std::shared_ptr<axle::runtime::StreamSet> Users;
};
