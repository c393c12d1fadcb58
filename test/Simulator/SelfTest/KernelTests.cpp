// Correct kernels give the right values.

#include "Harness.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace axle::sim::test {
namespace {

Words iota(size_t Count) {
  Words Values(Count);
  std::iota(Values.begin(), Values.end(), 0);
  return Values;
}

/// Runs \p Body with \p Input in %a, and returns \p Count words of %b, which starts as zeros.
Words run(const std::string &Body, Shape Grid, const Words &Input, size_t Count,
          const std::string &Globals = "") {
  start();
  CUdeviceptr Output = upload(Words(Count));
  CHECK_OK(launch(load(image(Body, Globals)), Grid, upload(Input), Output));
  return download(Output, Count);
}

/// Checks the i32 %r that \p Body computes in each thread of two warps.
Test perLane(const char *Name, const std::string &Body, uint32_t (*Expected)(uint32_t Thread)) {
  return {Name, [=] {
            Words Result = run(Body + "\nstore i32 %r, ptr addrspace(1) %bi", {1, 64}, {0}, 64);
            for (uint32_t Thread = 0; Thread < 64; ++Thread)
              CHECK(Result[Thread] == Expected(Thread));
          }};
}

/// Checks the float %r that \p Body computes from the float %x.
Test maps(const char *Name, float X, float Expected, const std::string &Body,
          const std::string &Globals = "") {
  return {Name, [=] {
            std::string Whole = "%x = load float, ptr addrspace(1) %a\n" + Body +
                                "\nstore float %r, ptr addrspace(1) %b";
            Words Result = run(Whole, {}, {std::bit_cast<uint32_t>(X)}, 1, Globals);
            CHECK(std::bit_cast<float>(Result[0]) == Expected);
          }};
}

void sumMillion() {
  constexpr uint32_t Count = 1 << 20;
  Words Sum = run(R"(
    %x = load i32, ptr addrspace(1) %ai
    %warp.sum = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)
    store i32 %warp.sum, ptr addrspace(3) %si
    call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
    %leads = icmp ult i32 %tid, 8
    br i1 %leads, label %add, label %end
  add:
    %slot = getelementptr [32 x i32], ptr addrspace(3) @axle_shared, i32 %tid
    %part = load i32, ptr addrspace(3) %slot
    atomicrmw add ptr addrspace(1) %b, i32 %part monotonic
    br label %end
  end:)",
                  {Count / 256, 256, 1024}, iota(Count), 1);
  CHECK(Sum[0] == Count / 2 * (Count - 1));
}

/// Each block waits for the one with the ticket before its own, which has certainly started.
void chainByTicket() {
  Words Chain = run(R"(
    %ticket = atomicrmw add ptr addrspace(1) %a, i32 1 monotonic
    %previous = getelementptr i32, ptr addrspace(1) %b, i32 %ticket
    br label %spin
  spin:
    call void @llvm.nvvm.nanosleep(i32 20)
    %seen = load atomic i32, ptr addrspace(1) %previous syncscope("device") monotonic, align 4
    %ready = icmp eq i32 %seen, %ticket
    br i1 %ready, label %publish, label %spin
  publish:
    %next = add i32 %seen, 1
    %own = getelementptr i32, ptr addrspace(1) %previous, i32 1
    cmpxchg ptr addrspace(1) %own, i32 0, i32 %next syncscope("device") release monotonic)",
                    {2000}, {0}, 2001);
  CHECK(Chain == iota(2001));
}

void orderIsShuffled() {
  Words Tickets = run(R"(
    %ticket = atomicrmw add ptr addrspace(1) %a, i32 1 monotonic
    store i32 %ticket, ptr addrspace(1) %bi)",
                      {8, 64}, {0}, 512);
  CHECK(std::ranges::is_permutation(Tickets, iota(512)));
  CHECK(!std::ranges::is_sorted(std::span(Tickets).first(32)));
}

void copyLandsAtWait() {
  Words Seen = run(R"(
    %fresh = load i32, ptr addrspace(3) %si
    store i32 %fresh, ptr addrspace(1) %b
    call void @llvm.nvvm.cp.async.cg.shared.global.16(ptr addrspace(3) %si, ptr addrspace(1) %a)
    %b1 = getelementptr i32, ptr addrspace(1) %b, i32 1
    call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) %b1, ptr addrspace(3) %si, i32 4, i1 false)
    call void @llvm.nvvm.cp.async.wait.all()
    %b2 = getelementptr i32, ptr addrspace(1) %b, i32 2
    %landed = load i32, ptr addrspacecast (ptr addrspace(3) @axle_shared to ptr)
    store i32 %landed, ptr addrspace(1) %b2)",
                   {1, 1, 16}, {5, 6, 7, 8}, 3);
  CHECK(Seen[0] != 0 && Seen[1] != 5 && Seen[2] == 5);
}

void parameters() {
  start();
  CUfunction Kernel = load(image("", R"(
    @table = private constant [2 x i32] [i32 100, i32 200]
    define internal i32 @fetch(ptr %from) noinline {
      %value = load i32, ptr %from
      ret i32 %value
    }
    define ptx_kernel void @mixed(i8 %small, ptr byval([2 x i64]) align 16 %params, float %real)
        "nvvm.reqntid"="1" {
      %address = load i64, ptr %params
      %out = inttoptr i64 %address to ptr addrspace(1)
      %second = getelementptr i64, ptr %params, i32 1
      %w = call i32 @fetch(ptr %second)
      %entry = getelementptr i32, ptr @table, i8 %small
      %x = call i32 @fetch(ptr %entry)
      %y = fptoui float %real to i32
      %wx = add i32 %w, %x
      %sum = add i32 %wx, %y
      store i32 %sum, ptr addrspace(1) %out
      ret void
    })"),
                           "mixed");
  uint8_t Small = 1;
  uint64_t Block[] = {upload({0}), 30};
  float Real = 4;
  void *Arguments[] = {&Small, Block, &Real};
  CHECK_OK(cuLaunchKernel(Kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, Arguments, nullptr));
  CHECK(cuLaunchKernel(Kernel, 1, 1, 1, 2, 1, 1, 0, nullptr, Arguments, nullptr) != CUDA_SUCCESS);
  Small = 0; // Arguments are copied at the launch.
  CHECK(download(Block[0], 1) == Words{234});
}

void earlyStart() {
  start();
  auto Launch = [](const std::string &FirstInstruction) {
    CUfunction Kernel = load(
        image("", "", ".version 7.8\n.target sm_90\n.entry k() {\n" + FirstInstruction + "\n"));
    CUlaunchAttribute Early{};
    Early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    Early.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig Grid{1, 1, 1, 1, 1, 1, 0, nullptr, &Early, 1};
    CUdeviceptr Unused = 0;
    void *Arguments[] = {&Unused, &Unused};
    return cuLaunchKernelEx(&Grid, Kernel, Arguments, nullptr);
  };
  CHECK_OK(Launch("griddepcontrol.wait;"));
  CHECK(Launch("ret;") == CUDA_ERROR_LAUNCH_FAILED);
}

} // namespace

std::vector<Test> kernelTests() {
  return {
      {"an early start needs a wait", earlyStart, "does not wait"},
      {"sum of a million", sumMillion},
      {"chain by ticket", chainByTicket},
      {"order is shuffled", orderIsShuffled},
      {"async copy lands at the wait", copyLandsAtWait},
      {"parameters and constants", parameters},

      perLane("laneid", "%r = call i32 @llvm.nvvm.read.ptx.sreg.laneid()",
              [](uint32_t T) { return T % 32; }),
      perLane("shuffle by index in segments of 8",
              "%r = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %tid, i32 3, i32 u0x181f)",
              [](uint32_t T) { return T / 8 * 8 + 3; }),
      perLane("shuffle up",
              "%r = call i32 @llvm.nvvm.shfl.sync.up.i32(i32 -1, i32 %tid, i32 2, i32 0)",
              [](uint32_t T) { return T % 32 < 2 ? T : T - 2; }),
      perLane("shuffle down, then across", R"(
        %down = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %tid, i32 2, i32 31)
        %r = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %down, i32 1, i32 31))",
              [](uint32_t T) { return (T ^ 1) + (T % 32 < 30 ? 2 : 0); }),
      perLane("ballot", R"(
        %odd = trunc i32 %tid to i1
        %r = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %odd))",
              [](uint32_t) { return 0xaaaaaaaaU; }),
      perLane("match", R"(
        %key = lshr i32 %tid, 2
        %r = call i32 @llvm.nvvm.match.any.sync.i32(i32 -1, i32 %key))",
              [](uint32_t T) { return 0xfU << (T & 28); }),

      maps("fma rounds once", 0x1.001p0F, 0x1p-24F,
           "%r = call float @llvm.fma.f32(float %x, float %x, float -1.00048828125)"),
      maps("half", 2049, 4096, R"(
        %wide = fpext float %x to double
        %h = fptrunc double %wide to half
        %g = fptrunc float %x to half
        %sum = fadd half %h, %g
        %r = fpext half %sum to float)"),
      maps("bfloat", 259, 520, R"(
        %h = fptrunc float %x to bfloat
        %sum = fadd bfloat %h, %h
        %r = fpext bfloat %sum to float)"),
      maps("double to bfloat rounds once", 257, 258, R"(
        %wide = fpext float %x to double
        %above = fadd double %wide, 1.0e-10
        %h = fptrunc double %above to bfloat
        %r = fpext bfloat %h to float)"),
      maps("atomic fadd", 1.5, 3, R"(
        atomicrmw fadd ptr addrspace(1) %a, float %x monotonic
        %r = load float, ptr addrspace(1) %a)"),
      maps("approximations", 4, 1, R"(
        %power = call float @llvm.nvvm.ex2.approx.f32(float %x)
        %quarter = call float @llvm.nvvm.rsqrt.approx.f(float %power)
        %four = call float @llvm.nvvm.rcp.approx.ftz.f(float %quarter)
        %two = call float @llvm.nvvm.lg2.approx.f(float %four)
        %root = call float @llvm.nvvm.sqrt.approx.f(float %x)
        %r = call float @llvm.nvvm.div.full(float %two, float %root))"),
      maps("libdevice", 2, 0.625, R"(
        %hundred = call float @__nv_fast_exp10f(float %x)
        %big = call float @__nv_powif(float %hundred, i32 1)
        %tenth = call float @__nv_rsqrtf(float %big)
        %ten = fmul float %tenth, 100.0
        %r = call float @__nv_frexpf(float %ten, ptr addrspace(1) %a))",
           R"(
        declare float @__nv_fast_exp10f(float)
        declare float @__nv_powif(float, i32)
        declare float @__nv_rsqrtf(float)
        declare float @__nv_frexpf(float, ptr addrspace(1)))"),
  };
}

} // namespace axle::sim::test
