// A small test harness. Each test runs in a process of its own, as faults are sticky and settings
// are read once.

#pragma once

#include <cstdint>
#include <cuda.h>
#include <functional>
#include <span>
#include <string>
#include <vector>

#define CHECK(Condition) ::axle::sim::test::check(Condition, #Condition, __FILE__, __LINE__)
#define CHECK_OK(Call) CHECK((Call) == CUDA_SUCCESS)

namespace axle::sim::test {

struct Test {
  std::string Name;
  std::function<void()> Run;
  /// What stderr must contain. If this is empty, so must stderr be.
  std::string Report = {};
};

std::vector<Test> driverTests();
std::vector<Test> faultTests();
std::vector<Test> kernelTests();

void check(bool Holds, const char *Condition, const char *File, int Line);

/// Initialises the driver and makes device 0 current.
void start();

/// A module image with one kernel, `k`, whose IR is \p Body. That can use:
///   %a, %b              its parameters, which are global pointers
///   %tid, %block, %i    the index of the thread, of its block, and of the thread in the grid
///   %ai, %bi, %si       element %i of %a and of %b, and element %tid of shared memory, all i32
/// \p Globals is IR for outside the kernel. Intrinsics need no declaration.
std::string image(const std::string &Body, const std::string &Globals = "",
                  const std::string &Header = ".version 7.0\n.target sm_80\n");

/// The result of loading \p Image, and its error log.
std::pair<CUresult, std::string> tryLoad(const std::string &Image, CUmodule *Module = nullptr);
CUfunction load(const std::string &Image, const char *Name = "k");

struct Shape {
  unsigned Blocks = 1, Threads = 1, SharedBytes = 0;
};

CUresult launch(CUfunction Kernel, Shape Grid, CUdeviceptr A, CUdeviceptr B = 0,
                CUstream Stream = nullptr);

using Words = std::vector<uint32_t>;

CUdeviceptr upload(const Words &Values);
Words download(CUdeviceptr Address, size_t Count, CUstream Stream = nullptr);

} // namespace axle::sim::test
