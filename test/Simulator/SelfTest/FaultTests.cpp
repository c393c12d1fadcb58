// Each detection fires, and stays quiet on the mended kernel.

#include "Harness.h"

namespace axle::sim::test {
namespace {

const std::string Barrier = "\ncall void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)\n";
const std::string WarpSync = "\ncall void @llvm.nvvm.bar.warp.sync(i32 -1)\n";
const std::string Shuffle =
    "\ncall i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 0, i32 1, i32 31)\n";
const std::string WriteOwn = "\nstore i32 1, ptr addrspace(3) %si\n";
const std::string ReadFirst = "\nload i32, ptr addrspace(3) @axle_shared\n";
const std::string AddToFirst = "\natomicrmw add ptr addrspace(3) @axle_shared, i32 1 monotonic\n";
const std::string CopyAsync = "\ncall void @llvm.nvvm.cp.async.cg.shared.global.16("
                              "ptr addrspace(3) @axle_shared, ptr addrspace(1) %a)\n";
const std::string AwaitCopies = "\ncall void @llvm.nvvm.cp.async.wait.all()\n";

std::string readPartner(int Distance) {
  return "%partner = xor i32 %tid, " + std::to_string(Distance) + R"(
    %theirs = getelementptr i32, ptr addrspace(3) @axle_shared, i32 %partner
    load i32, ptr addrspace(3) %theirs
  )";
}

/// Threads below \p Bound run \p Then, and the others \p Else.
std::string split(int Bound, const std::string &Then, const std::string &Else = "") {
  return "%low = icmp ult i32 %tid, " + std::to_string(Bound) +
         "\nbr i1 %low, label %then, label %else\nthen:\n" + Then + "\nbr label %end\nelse:\n" +
         Else + "\nbr label %end\nend:\n";
}

/// Each block stores a value and takes a ticket; the last of two reads both values.
std::string handOver(const std::string &Fence) {
  return "store i32 1, ptr addrspace(1) %ai\n" + Fence + R"(
    %ticket = atomicrmw add ptr addrspace(1) %b, i32 1 seq_cst
    %last = icmp eq i32 %ticket, 1
    br i1 %last, label %read, label %end
  read:
    load i64, ptr addrspace(1) %a
    br label %end
  end:)";
}

/// Each block waits until all \p Blocks have arrived.
std::string gridBarrier(int Blocks) {
  return R"(
    atomicrmw add ptr addrspace(1) %a, i32 1 monotonic
    br label %spin
  spin:
    call void @llvm.nvvm.nanosleep(i32 20)
    %seen = atomicrmw or ptr addrspace(1) %a, i32 0 monotonic
    %all = icmp eq i32 %seen, )" +
         std::to_string(Blocks) + "\nbr i1 %all, label %done, label %spin\ndone:";
}

/// Runs \p Body on two zeroed arrays of 63 words.
Test expect(const char *Name, CUresult Code, const char *Report, Shape Grid,
            const std::string &Body) {
  auto Run = [=] {
    start();
    CUfunction Kernel = load(image(Body, "@table = addrspace(1) constant i32 7"));
    CHECK_OK(launch(Kernel, Grid, upload(Words(63)), upload(Words(63))));
    CHECK(cuCtxSynchronize() == Code);
    CUdeviceptr Later = 0;
    CHECK(cuMemAlloc(&Later, 1) == Code);
  };
  return {Name, Run, Report};
}

Test clean(const char *Name, Shape Grid, const std::string &Body) {
  return expect(Name, CUDA_SUCCESS, "", Grid, Body);
}

Test illegal(const char *Name, const char *Report, Shape Grid, const std::string &Body) {
  return expect(Name, CUDA_ERROR_ILLEGAL_ADDRESS, Report, Grid, Body);
}

constexpr Shape TwoWarps{1, 64, 256};

Test race(const char *Name, const std::string &Body) {
  return expect(Name, CUDA_ERROR_LAUNCH_FAILED, "shared-memory race", TwoWarps, Body);
}

Test divergent(const char *Name, const std::string &Body) {
  return expect(Name, CUDA_ERROR_ILLEGAL_INSTRUCTION, "divergent", TwoWarps, Body);
}

Test unfenced(const char *Name, const std::string &Body) {
  return expect(Name, CUDA_ERROR_LAUNCH_FAILED, "missing fence", {2}, Body);
}

} // namespace

std::vector<Test> faultTests() {
  return {
      illegal("global overrun", "kernel k, block 1, thread 31: write of 4 bytes", {2, 32},
              "store i32 0, ptr addrspace(1) %ai"),
      illegal("straddling the end", "out of bounds at offset 0 of an allocation of 252 bytes", {},
              "load <64 x i32>, ptr addrspace(1) %a, align 16"),
      illegal("memset overrun", "write of 253 bytes", {},
              "call void @llvm.memset.p1.i32(ptr addrspace(1) %a, i8 0, i32 253, i1 false)"),
      illegal("null pointer", "outside device and pinned memory", {}, "load i32, ptr null"),
      illegal("shared overrun", "offset 252 of 255 bytes of shared memory", {1, 64, 255}, WriteOwn),
      illegal("local overrun", "offset 8 of 8 bytes of local memory", {1, 3}, R"(
        %pair = alloca [2 x i32]
        %slot = getelementptr i32, ptr %pair, i32 %tid
        store i32 0, ptr %slot)"),
      illegal("writing a constant", "in a constant", {}, "store i32 0, ptr addrspace(1) @table"),
      expect("misaligned", CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned", {1, 2},
             "load <4 x i32>, ptr addrspace(1) %ai, align 16"),
      clean("under-aligned", {1, 2}, "load <4 x i32>, ptr addrspace(1) %ai, align 4"),
      expect("trap", CUDA_ERROR_LAUNCH_FAILED, "thread 0: trap", {}, "call void @llvm.trap()"),
      expect("unreachable", CUDA_ERROR_LAUNCH_FAILED, "unreachable", {}, "unreachable\nend:"),
      clean("division by zero", {}, "%q = sdiv i32 7, %tid\nstore i32 %q, ptr addrspace(1) %a"),

      divergent("warps at different barriers", split(32, Barrier, Barrier)),
      divergent("lanes at different barriers", split(16, Barrier, Barrier)),
      divergent("barrier after lanes exit", split(48, Barrier)),
      clean("barrier after a warp exits", TwoWarps, split(32, Barrier)),
      divergent("lanes at different shuffles", split(16, Shuffle, Shuffle)),
      divergent("shuffle after lanes exit", split(16, Shuffle)),
      expect("partial mask", CUDA_ERROR_ILLEGAL_INSTRUCTION, "partial mask", TwoWarps,
             "call void @llvm.nvvm.bar.warp.sync(i32 255)"),

      race("write, write", "store i32 1, ptr addrspace(3) @axle_shared"),
      race("write, read", WriteOwn + readPartner(32)),
      clean("write, barrier, read", TwoWarps, WriteOwn + Barrier + readPartner(32)),
      race("write, shuffle, read", WriteOwn + Shuffle + readPartner(1)),
      clean("write, warp sync, read", TwoWarps, WriteOwn + WarpSync + readPartner(1)),
      race("warp sync across warps", WriteOwn + WarpSync + readPartner(32)),
      race("many reads, warp sync, write", ReadFirst + WarpSync + WriteOwn),
      clean("many reads, barrier, write", TwoWarps, ReadFirst + Barrier + WriteOwn),
      race("atomic, read", AddToFirst + ReadFirst),
      clean("atomic, barrier, read", TwoWarps, AddToFirst + Barrier + ReadFirst),
      clean("neighbouring bytes", TwoWarps, R"(
        %byte = getelementptr i8, ptr addrspace(3) @axle_shared, i32 %tid
        store i8 1, ptr addrspace(3) %byte)"),
      race("copy, barrier, wait, read", split(1, CopyAsync) + Barrier + AwaitCopies + ReadFirst),
      clean("copy, wait, barrier, read", TwoWarps,
            split(1, CopyAsync) + AwaitCopies + Barrier + ReadFirst),

      unfenced("no fence", handOver("")),
      unfenced("block fence", handOver(R"(fence syncscope("block") acq_rel)")),
      clean("device fence", {2}, handOver(R"(fence syncscope("device") acq_rel)")),

      clean("waiting for resident blocks", {8}, gridBarrier(8)),
      expect("waiting for unstarted blocks", CUDA_ERROR_LAUNCH_TIMEOUT, "deadlock", {1000},
             gridBarrier(1000)),
      expect("spinning while others wait", CUDA_ERROR_LAUNCH_TIMEOUT, "deadlock", TwoWarps,
             split(1, gridBarrier(2)) + Barrier),
  };
}

} // namespace axle::sim::test
