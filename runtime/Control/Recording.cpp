#include "Recording.h"

#include "Cuda/Grid.h"
#include "Cuda/Loader.h"

#include <cstddef>
#include <map>
#include <utility>

namespace axle::runtime {
namespace {

static_assert(offsetof(Steering, Handles) == 64 && offsetof(Steering, Masks) == 128 &&
                  sizeof(Steering) == 152,
              "the code below names these");

// It is apart from the stages because an older driver could not load code that makes this call.
constexpr std::string_view SteeringHead = R"(
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.visible .entry axle_steer(.param .align 8 .b8 how[152]) {
)";
constexpr std::string_view SteeringBody = R"(
  .reg .b64 %how, %at, %count, %outcome, %i, %a, %b;
  .reg .b32 %bits, %bit;
  .reg .pred %p;
  mov.b64 %how, how;
  ld.param.u64 %count, [how + 8];
  ld.param.u64 %at, [how];
  mov.b32 %bits, 0;
  mov.b64 %outcome, %count;
  mov.b64 %i, %count;
next_flag:
  setp.eq.u64 %p, %i, 0;
  @%p bra rounds;
  sub.u64 %i, %i, 1;
  add.u64 %a, %at, %i;
  ld.global.u8 %bit, [%a];
  st.global.u8 [%a], %bits;
  setp.eq.u32 %p, %bit, 0;
  selp.b64 %outcome, %i, %outcome, %p;
  bra next_flag;
rounds:
  setp.ne.u64 %p, %outcome, %count;
  @%p bra handles;
  ld.param.u64 %at, [how + 16];
  setp.eq.u64 %p, %at, 0;
  @%p bra faults;
  ld.global.u64 %a, [%at];
  sub.u64 %a, %a, 1;
  ld.param.u64 %b, [how + 24];
  setp.ne.u64 %p, %b, 0;
  selp.b64 %a, %b, %a, %p;
  st.global.u64 [%at], %a;
  setp.eq.u64 %p, %a, 0;
  @%p bra stop;
faults:
  ld.param.u64 %at, [how + 32];
  setp.eq.u64 %p, %at, 0;
  @%p bra handles;
  ld.volatile.global.u64 %a, [%at];
  ld.param.u64 %b, [how + 40];
  sub.u64 %a, %a, %b;
  ld.param.u64 %b, [how + 48];
  setp.ge.u64 %p, %a, %b;
  @%p bra handles;
stop:
  sub.u64 %outcome, %outcome, 1;
handles:
  add.u64 %a, %how, %outcome;
  ld.param.u8 %bits, [%a + 129];
  ld.param.u64 %count, [how + 56];
next_handle:
  ld.param.u64 %a, [%how + 64];
  and.b32 %bit, %bits, 1;
  {
    .param .b64 handle;
    .param .b32 value;
    st.param.b64 [handle], %a;
    st.param.b32 [value], %bit;
    call cudaGraphSetConditional, (handle, value);
  }
  add.u64 %how, %how, 8;
  shr.u32 %bits, %bits, 1;
  sub.u64 %count, %count, 1;
  setp.ne.u64 %p, %count, 0;
  @%p bra next_handle;
  ret;
}
)";

/// It stays loaded, since a graph may be replayed at any time.
CUfunction steeringKernel(const Device &Gpu) {
  static auto &[Lock, Loaded] = *new std::pair<std::mutex, std::map<const Device *, CUfunction>>;
  const std::lock_guard Guard(Lock);
  CUfunction &Function = Loaded[&Gpu];
  if (Function)
    return Function;
  const bool StartsEarly = Gpu.startsEarly(Gpu.Arch);
  std::string Code = StartsEarly ? ".version 7.8\n.target sm_90" : ".version 7.8\n.target sm_75";
  Code.append(SteeringHead).append(StartsEarly ? "griddepcontrol.wait;" : "").append(SteeringBody);
  Loader Attempt(Gpu, /*KeepsLines=*/false);
  CUmodule Module = Attempt.load(Code);
  if (!Module)
    throw Attempt.failure("cannot load the code that decides its conditions", Code);
  AXLE_CHECKED(Gpu.Api, cuModuleGetFunction, &Function, Module, Steering::Entry);
  return Function;
}

struct CaptureEnd {
  explicit CaptureEnd(const Stream &Queue) {
    CUstreamCaptureStatus Status{};
    AXLE_CHECKED(Queue.Gpu.Api, cuStreamGetCaptureInfo_v3, Queue.target(), &Status, nullptr, &Graph,
                 &Nodes, &Edges, &Count);
  }

  CUgraph Graph = nullptr;
  const CUgraphNode *Nodes = nullptr;
  const CUgraphEdgeData *Edges = nullptr;
  std::size_t Count = 0;
};

} // namespace

Recording::~Recording() {
  for (CUstream Each : Recorders)
    Queue.Gpu.Api.cuStreamDestroy_v2(Each);
}

CUgraph Recording::capture(CUgraph Into, const Work &Body) {
  const CudaApi &Api = Queue.Gpu.Api;
  if (Depth == Recorders.size()) {
    CUstream Fresh = nullptr;
    AXLE_CHECKED(Api, cuStreamCreate, &Fresh, CU_STREAM_NON_BLOCKING);
    Recorders.push_back(Fresh);
  }
  CUstream Own = Recorders[Depth];
  if (Into)
    AXLE_CHECKED(Api, cuStreamBeginCaptureToGraph, Own, Into, nullptr, nullptr, 0,
                 CU_STREAM_CAPTURE_MODE_RELAXED);
  else
    AXLE_CHECKED(Api, cuStreamBeginCapture_v2, Own, CU_STREAM_CAPTURE_MODE_RELAXED);

  CUstream Outer = std::exchange(Queue.Recorder, Own);
  ++Depth;
  CUgraph Captured = nullptr;
  auto End = [&] {
    --Depth;
    Queue.Recorder = Outer;
    return Api.cuStreamEndCapture(Own, &Captured);
  };
  try {
    Body();
  } catch (...) {
    if (End() == CUDA_SUCCESS && !Into)
      Api.cuGraphDestroy(Captured);
    throw;
  }
  Api.check(End(), "cuStreamEndCapture");
  return Captured;
}

CUgraphExec Recording::record(const Work &Body) {
  const CudaApi &Api = Queue.Gpu.Api;
  CUgraph Captured = capture(nullptr, Body);
  CUgraphExec Made = nullptr;
  const CUresult Result = Api.cuGraphInstantiateWithFlags(&Made, Captured, 0);
  Api.cuGraphDestroy(Captured);
  Api.check(Result, "cuGraphInstantiateWithFlags");
  return Made;
}

void Recording::launch(CUgraphExec Recorded) {
  AXLE_CHECKED(Queue.Gpu.Api, cuGraphLaunch, Recorded, Queue.Handle);
}

CUgraph Recording::graph() const { return CaptureEnd(Queue).Graph; }

Recording::Handle Recording::newHandle(CUgraph Within) {
  Handle Fresh = 0;
  AXLE_CHECKED(Queue.Gpu.Api, cuGraphConditionalHandleCreate, &Fresh, Within, Queue.Gpu.Context, 0,
               0);
  return Fresh;
}

void Recording::addNode(Handle Condition, CUgraphConditionalNodeType Type, const Work &Body) {
  const CudaApi &Api = Queue.Gpu.Api;
  const CaptureEnd SoFar(Queue);
  CUgraphNodeParams Wanted{};
  Wanted.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  Wanted.conditional = {Condition, Type, 1, nullptr, Queue.Gpu.Context};
  CUgraphNode Node = nullptr;
  AXLE_CHECKED(Api, cuGraphAddNode_v2, &Node, SoFar.Graph, SoFar.Nodes, SoFar.Edges, SoFar.Count,
               &Wanted);
  AXLE_CHECKED(Api, cuStreamUpdateCaptureDependencies_v2, Queue.target(), &Node, nullptr, 1,
               CU_STREAM_SET_CAPTURE_DEPENDENCIES);
  capture(Wanted.conditional.phGraph_out[0], Body);
}

void Recording::steer(Steering How) {
  launchGrid(Queue, {steeringKernel(Queue.Gpu), 1, 1, 0, 1, Queue.Gpu.startsEarly(Queue.Gpu.Arch)},
             &How);
}

} // namespace axle::runtime
