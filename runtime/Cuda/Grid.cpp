#include "Grid.h"

#include "Resources.h"

namespace axle::runtime {

void launchGrid(Stream &Queue, const Grid &Shape, void *Parameter) {
  const auto &[Function, Blocks, Threads, SharedBytes, ClusterBlocks, StartsEarly] = Shape;
  CUlaunchAttribute Wishes[2];
  unsigned Count = 0;
  if (StartsEarly) {
    Wishes[Count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    Wishes[Count++].value.programmaticStreamSerializationAllowed = 1;
  }
  if (ClusterBlocks > 1) {
    Wishes[Count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    Wishes[Count++].value.clusterDim = {ClusterBlocks, 1, 1};
  }
  const CudaApi &Api = Queue.Gpu.Api;
  const CUlaunchConfig Config{Blocks,         1,      1,    Threads, 1, 1, SharedBytes,
                              Queue.target(), Wishes, Count};
  const CUresult Result =
      Count > 0 ? Api.cuLaunchKernelEx(&Config, Function, &Parameter, nullptr)
                : Api.cuLaunchKernel(Function, Blocks, 1, 1, Threads, 1, 1, SharedBytes,
                                     Queue.target(), &Parameter, nullptr);
  if (Result != CUDA_SUCCESS)
    failLaunch(Queue.Gpu, Result, Function, {Threads, SharedBytes});
  ++Queue.Grids;
}

} // namespace axle::runtime
