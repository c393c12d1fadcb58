#include "Harness.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/SourceMgr.h"

#include <sys/wait.h>
#include <unistd.h>

namespace axle::sim::test {

void check(bool Holds, const char *Condition, const char *File, int Line) {
  if (Holds)
    return;
  std::fprintf(stderr, "%s:%d: failed: %s\n", File, Line, Condition);
  std::_Exit(1);
}

void start() {
  CUcontext Primary = nullptr;
  CHECK_OK(cuInit(0));
  CHECK_OK(cuDevicePrimaryCtxRetain(&Primary, 0));
  CHECK_OK(cuCtxPushCurrent(Primary));
}

std::string image(const std::string &Body, const std::string &Globals, const std::string &Header) {
  std::string Source = R"(
    target triple = "nvptx64-nvidia-cuda"
    @axle_shared = external addrspace(3) global [0 x i8], align 16
    define ptx_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b) "nvvm.maxntid"="512" {
    entry:
      %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
      %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
      %block.start = mul i32 %block, %threads
      %i = add i32 %block.start, %tid
      %ai = getelementptr i32, ptr addrspace(1) %a, i32 %i
      %bi = getelementptr i32, ptr addrspace(1) %b, i32 %i
      %si = getelementptr i32, ptr addrspace(3) @axle_shared, i32 %tid
  )" + Body + "\nret void\n}\n" +
                       Globals;

  llvm::LLVMContext Context;
  llvm::SMDiagnostic Problem;
  std::unique_ptr<llvm::Module> Parsed = llvm::parseAssemblyString(Source, Problem, Context);
  if (!Parsed)
    Problem.print("test kernel", llvm::errs());
  CHECK(Parsed != nullptr);
  std::string Bitcode;
  llvm::raw_string_ostream Out(Bitcode);
  llvm::WriteBitcodeToFile(*Parsed, Out);
  return Header + "// axle-ir: " + llvm::encodeBase64(Bitcode) + "\n";
}

std::pair<CUresult, std::string> tryLoad(const std::string &Image, CUmodule *Module) {
  char Log[1024] = "";
  CUjit_option Options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *Values[] = {Log, reinterpret_cast<void *>(sizeof Log)};
  CUmodule Unused = nullptr;
  CUresult Result =
      cuModuleLoadDataEx(Module ? Module : &Unused, Image.c_str(), 2, Options, Values);
  return {Result, Log};
}

CUfunction load(const std::string &Image, const char *Name) {
  CUmodule Module = nullptr;
  auto [Result, Log] = tryLoad(Image, &Module);
  std::fputs(Log.c_str(), stderr);
  CHECK_OK(Result);
  CUfunction Kernel = nullptr;
  CHECK_OK(cuModuleGetFunction(&Kernel, Module, Name));
  return Kernel;
}

CUresult launch(CUfunction Kernel, Shape Grid, CUdeviceptr A, CUdeviceptr B, CUstream Stream) {
  void *Arguments[] = {&A, &B};
  return cuLaunchKernel(Kernel, Grid.Blocks, 1, 1, Grid.Threads, 1, 1, Grid.SharedBytes, Stream,
                        Arguments, nullptr);
}

CUdeviceptr upload(const Words &Values) {
  CUdeviceptr Address = 0;
  size_t Size = std::span(Values).size_bytes();
  CHECK_OK(cuMemAlloc(&Address, Size));
  CHECK_OK(cuMemcpyHtoDAsync(Address, Values.data(), Size, nullptr));
  CHECK_OK(cuStreamSynchronize(nullptr));
  return Address;
}

Words download(CUdeviceptr Address, size_t Count, CUstream Stream) {
  Words Values(Count);
  CHECK_OK(cuMemcpyDtoHAsync(Values.data(), Address, std::span(Values).size_bytes(), Stream));
  return Values;
}

namespace {

bool passes(const Test &T) {
  constexpr unsigned TimeoutSeconds = 60;
  int Pipe[2];
  CHECK(pipe(Pipe) == 0);
  pid_t Child = fork();
  CHECK(Child >= 0);
  if (Child == 0) {
    dup2(Pipe[1], STDERR_FILENO);
    alarm(TimeoutSeconds);
    T.Run();
    std::_Exit(0);
  }
  close(Pipe[1]);
  std::string Report;
  char Chunk[256];
  for (ssize_t Size = 0; (Size = read(Pipe[0], Chunk, sizeof Chunk)) > 0;)
    Report.append(Chunk, Size);
  close(Pipe[0]);
  int Status = 0;
  waitpid(Child, &Status, 0);

  if (Status == 0 &&
      (T.Report.empty() ? Report.empty() : llvm::StringRef(Report).contains(T.Report)))
    return true;
  std::fprintf(stderr, "FAIL: %s (wait status %d)\n  expected on stderr: %s\n  got: %s\n",
               T.Name.c_str(), Status, T.Report.c_str(), Report.c_str());
  return false;
}

} // namespace
} // namespace axle::sim::test

/// Runs the tests whose names contain the argument, or all of them.
int main(int Count, char **Arguments) {
  using namespace axle::sim::test;
  unsigned Ran = 0, Failed = 0;
  for (const auto &Suite : {driverTests(), kernelTests(), faultTests()}) {
    for (const Test &T : Suite) {
      if (Count > 1 && !llvm::StringRef(T.Name).contains(Arguments[1]))
        continue;
      ++Ran;
      Failed += !passes(T);
    }
  }
  std::printf("%u of %u tests passed\n", Ran - Failed, Ran);
  return Failed || !Ran;
}
