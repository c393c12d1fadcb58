// The driver's rules: contexts, limits, modules, stream order and injected failures.

#include "../Control.h"
#include "Harness.h"

#include <cstdlib>
#include <thread>

namespace axle::sim::test {
namespace {

CUfunction loadIncrement() {
  return load(image(R"(
    %old = load i32, ptr addrspace(1) %ai
    %new = add i32 %old, 1
    store i32 %new, ptr addrspace(1) %ai)"));
}

CUstream makeStream(unsigned Flags = CU_STREAM_NON_BLOCKING) {
  CUstream Stream = nullptr;
  CHECK_OK(cuStreamCreate(&Stream, Flags));
  return Stream;
}

CUmemoryPool makePool() {
  CUmemPoolProps Properties{};
  Properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  Properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemoryPool Pool = nullptr;
  CHECK_OK(cuMemPoolCreate(&Pool, &Properties));
  return Pool;
}

void noDevice() {
  setenv("AXLE_SIM_DEVICES", "0", 1);
  CHECK(cuInit(0) == CUDA_ERROR_NO_DEVICE);
  CHECK(cuCtxSynchronize() == CUDA_ERROR_NOT_INITIALIZED);
}

void contextsArePerThread() {
  start();
  CUfunction Increment = loadIncrement();
  CUdeviceptr Counter = upload({0});
  auto Work = [&] {
    CHECK(launch(Increment, {}, Counter) == CUDA_ERROR_INVALID_CONTEXT);
    start();
    for (int I = 0; I < 1500; ++I)
      CHECK_OK(launch(Increment, {}, Counter));
  };
  std::thread First(Work), Second(Work);
  First.join();
  Second.join();
  CHECK(download(Counter, 1) == Words{3000});
}

void launchLimits() {
  setenv("AXLE_SIM_MAX_GRID", "7", 1);
  setenv("AXLE_SIM_SHARED", "65536", 1);
  start();
  CUfunction Empty = load(image(""));
  for (Shape Bad : {Shape{0}, Shape{8}, Shape{1, 513}, Shape{1, 1, 49153}})
    CHECK(launch(Empty, Bad, 0) == CUDA_ERROR_INVALID_VALUE);
  constexpr auto OptIn = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  CHECK(cuFuncSetAttribute(Empty, OptIn, 65537) == CUDA_ERROR_INVALID_VALUE);
  CHECK_OK(cuFuncSetAttribute(Empty, OptIn, 65536));
  int Blocks = 0;
  CHECK_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, Empty, 512, 65536));
  CHECK(Blocks == 1);
  CHECK_OK(launch(Empty, {7, 512, 65536}, 0));
  CHECK_OK(cuCtxSynchronize());
}

void refusedModules() {
  setenv("AXLE_SIM_ARCH", "86", 1);
  setenv("AXLE_SIM_DRIVER_VERSION", "11040", 1);
  start();
  auto Refuses = [](const std::string &Image, const char *Mention,
                    CUresult Code = CUDA_ERROR_INVALID_PTX) {
    auto [Result, Log] = tryLoad(Image);
    return Result == Code && Log.find(Mention) != std::string::npos;
  };
  const std::string Turing = ".version 6.3\n.target sm_75\n";
  CHECK(Refuses(Turing, "axlec --embed-ir"));
  CHECK(Refuses(Turing + "// axle-ir: AAAA", "bad embedded IR"));
  CHECK(Refuses(".version 7.4\n.target sm_87\n", "sm_87"));
  CHECK(Refuses(".version 7.5\n.target sm_80\n", "7.5", CUDA_ERROR_UNSUPPORTED_PTX_VERSION));
  CHECK(Refuses(image("call void @llvm.nvvm.cp.async.wait.all()", "", Turing), "needs sm_80"));
  CHECK(Refuses(image("call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()"), "sreg.nctaid.x"));
  CHECK(Refuses(image("call void @abort()", "declare void @abort()"), "'abort'"));
  CHECK(Refuses(image("call void @__nv_none()", "declare void @__nv_none()"), "'__nv_none'"));
  CHECK(Refuses(image(R"(call void asm "exit;", ""())"), "inline assembly"));
  CHECK(axleSimLiveModules() == 0);
}

void manyModules() {
  start();
  std::string Image = image("atomicrmw add ptr addrspace(1) %a, i32 1 monotonic");
  CUdeviceptr Counter = upload({0});
  for (int I = 0; I < 100; ++I) {
    CUmodule Module = nullptr;
    CUfunction Kernel = nullptr;
    CHECK_OK(tryLoad(Image, &Module).first);
    CHECK_OK(cuModuleGetFunction(&Kernel, Module, "k"));
    CHECK_OK(launch(Kernel, {}, Counter));
    CHECK_OK(cuModuleUnload(Module));
    CHECK(launch(Kernel, {}, Counter) == CUDA_ERROR_INVALID_HANDLE);
  }
  CHECK(download(Counter, 1) == Words{100});
}

void streamOrder() {
  start();
  CUfunction Increment = loadIncrement();
  CUdeviceptr Counter = upload({0});
  CUstream Free = makeStream(), Blocking = makeStream(CU_STREAM_DEFAULT);
  CHECK_OK(launch(Increment, {}, Counter, 0, Blocking));
  CHECK(download(Counter, 1, Free) == Words{0});
  CHECK(download(Counter, 1, CU_STREAM_LEGACY) == Words{1});
  CHECK_OK(launch(Increment, {}, Counter, 0, CU_STREAM_LEGACY));
  CHECK(download(Counter, 1, CU_STREAM_PER_THREAD) == Words{2});

  CUevent Done = nullptr;
  CHECK_OK(cuEventCreate(&Done, CU_EVENT_DISABLE_TIMING));
  CHECK_OK(launch(Increment, {}, Counter, 0, Free));
  CHECK_OK(cuEventRecord(Done, Free));
  CHECK_OK(launch(Increment, {}, Counter, 0, Free));
  CHECK_OK(cuStreamDestroy(Free));
  CHECK(download(Counter, 1) == Words{2});
  CHECK_OK(cuStreamWaitEvent(nullptr, Done, 0));
  CHECK(download(Counter, 1) == Words{3});
  CHECK_OK(cuEventQuery(Done));
  CHECK_OK(cuCtxSynchronize());
  CHECK(download(Counter, 1) == Words{4});
  CHECK(axleSimLiveStreams() == 1 && axleSimLiveEvents() == 1);

  CHECK_OK(launch(Increment, {}, Counter, 0, Blocking));
  CHECK(cuStreamQuery(nullptr) == CUDA_ERROR_NOT_READY);
  CHECK_OK(cuStreamQuery(nullptr));
}

void pinnedMemory() {
  start();
  void *Pinned = nullptr;
  CHECK_OK(cuMemHostAlloc(&Pinned, 4, 0));
  uint32_t &Word = *static_cast<uint32_t *>(Pinned);
  CHECK(Word != 0);
  CUdeviceptr Copy = upload({0});
  CHECK_OK(cuMemcpyHtoDAsync(Copy, Pinned, 4, nullptr));
  CHECK_OK(launch(loadIncrement(), {}, reinterpret_cast<CUdeviceptr>(Pinned)));
  Word = 5; // Neither has run yet.
  CHECK(download(Copy, 1) == Words{5} && Word == 6);

  CHECK_OK(cuMemcpyDtoHAsync(Pinned, Copy, 4, nullptr));
  CHECK_OK(cuMemFreeHost(Pinned)); // It waits for the copy.
  CHECK_OK(cuStreamSynchronize(nullptr));
}

void capacity() {
  setenv("AXLE_SIM_MEMORY", "1000", 1);
  start();
  CUmemoryPool Pool = makePool();
  CUdeviceptr First = 0, Second = 0;
  CHECK_OK(cuMemAllocFromPoolAsync(&First, 600, Pool, nullptr));
  CHECK(cuMemAllocFromPoolAsync(&Second, 600, Pool, nullptr) == CUDA_ERROR_OUT_OF_MEMORY);
  CHECK(cuMemsetD8Async(First, 0, 601, nullptr) == CUDA_ERROR_INVALID_VALUE);
  CHECK(axleSimLiveAllocations() == 1 && axleSimLiveBytes() == 600);
  CHECK_OK(cuMemFreeAsync(First, nullptr));
  CHECK(cuMemFreeAsync(First, nullptr) == CUDA_ERROR_INVALID_VALUE);
  CHECK(axleSimLiveBytes() == 0);
  CHECK_OK(cuMemAllocFromPoolAsync(&Second, 600, Pool, nullptr));
  CHECK(download(Second, 1) != Words{0});

  CUpointer_attribute Attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned Type = 0;
  void *Value = &Type;
  CHECK(!cuPointerGetAttributes(1, &Attribute, &Value, Second + 8) && Type == CU_MEMORYTYPE_DEVICE);
  CHECK(!cuPointerGetAttributes(1, &Attribute, &Value, First) && Type == 0);
}

void earlyFree() {
  start();
  CUdeviceptr Counter = upload({0});
  CHECK_OK(launch(loadIncrement(), {}, Counter, 0, makeStream()));
  CHECK_OK(cuMemFreeAsync(Counter, nullptr));
  CHECK_OK(cuStreamSynchronize(nullptr));
  CHECK(cuCtxSynchronize() == CUDA_ERROR_ILLEGAL_ADDRESS);
}

void earlyUse() {
  start();
  CUdeviceptr Counter = 0;
  CHECK_OK(cuMemAllocFromPoolAsync(&Counter, 4, makePool(), makeStream()));
  CHECK_OK(launch(loadIncrement(), {}, Counter));
  CHECK(cuStreamSynchronize(nullptr) == CUDA_ERROR_ILLEGAL_ADDRESS);
}

CUevent recordOn(CUstream Stream) {
  CUevent Event = nullptr;
  CHECK_OK(cuEventCreate(&Event, CU_EVENT_DEFAULT));
  CHECK_OK(cuEventRecord(Event, Stream));
  return Event;
}

void captureRules() {
  start();
  CUfunction Increment = loadIncrement();
  CUdeviceptr Counter = upload({0}), Fresh = 0;
  CUstream Own = makeStream(CU_STREAM_DEFAULT), Other = makeStream();
  CUevent Outside = recordOn(Other);
  CUgraph Graph = nullptr;
  auto Ruins = [&](CUresult Code, auto Call) {
    CHECK_OK(cuStreamBeginCapture(Own, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(Call() == Code);
    CHECK(launch(Increment, {}, Counter, 0, Own) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    CHECK(cuStreamEndCapture(Own, &Graph) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED && !Graph);
  };
  Ruins(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, [&] { return cuStreamSynchronize(Own); });
  Ruins(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, [&] { return cuCtxSynchronize(); });
  Ruins(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, [&] { return cuMemAlloc(&Fresh, 1); });
  Ruins(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, [&] { return launch(Increment, {}, Counter); });
  Ruins(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, [&] { return cuStreamWaitEvent(Own, Outside, 0); });
  Ruins(CUDA_ERROR_CAPTURED_EVENT, [&] { return cuEventQuery(recordOn(Own)); });

  for (bool Joins : {false, true}) {
    CHECK_OK(cuStreamBeginCapture(Own, CU_STREAM_CAPTURE_MODE_RELAXED));
    CHECK_OK(cuStreamWaitEvent(Other, recordOn(Own), 0));
    CHECK_OK(launch(Increment, {}, Counter, 0, Other));
    if (Joins)
      CHECK_OK(cuStreamWaitEvent(Own, recordOn(Other), 0));
    CHECK(cuStreamEndCapture(Own, &Graph) ==
          (Joins ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED));
  }
  CUgraphExec Executable = nullptr;
  CHECK_OK(cuGraphInstantiate(&Executable, Graph, 0));
  CHECK_OK(cuGraphLaunch(Executable, Own));
  CHECK_OK(cuGraphLaunch(Executable, Other)); // follows the first run
  CHECK(download(Counter, 1, Other) == Words{2});
}

void injectedFailures() {
  setenv("AXLE_SIM_FAIL", "cuMemAlloc:2:1:1,cuCtxSynchronize:999", 1);
  start();
  CUdeviceptr Address = 0;
  for (CUresult Expected : {CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY, CUDA_SUCCESS})
    CHECK(cuMemAlloc(&Address, 1) == Expected);
  CHECK(axleSimCallCount("cuMemAlloc_v2") == 3 && axleSimLiveAllocations() == 2);
  CHECK(cuCtxSynchronize() == CUDA_ERROR_UNKNOWN);
  CHECK(cuCtxSynchronize() == CUDA_ERROR_UNKNOWN);
  axleSimFail("cuCtxSynchronize", 0, 0, 0);
  CHECK_OK(cuCtxSynchronize());
}

} // namespace

std::vector<Test> driverTests() {
  return {
      {"no device", noDevice},
      {"contexts are per thread", contextsArePerThread},
      {"launch limits", launchLimits},
      {"refused modules", refusedModules},
      {"many modules", manyModules},
      {"stream order", streamOrder},
      {"pinned memory", pinnedMemory},
      {"capacity", capacity},
      {"early free", earlyFree, "in freed memory"},
      {"early use", earlyUse, "has not allocated it yet"},
      {"capture rules", captureRules},
      {"injected failures", injectedFailures},
  };
}

} // namespace axle::sim::test
