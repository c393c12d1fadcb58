// Queuing one GPU kernel.
#pragma once

#include "Stream.h"

namespace axle::runtime {

struct Grid {
  CUfunction Function;
  unsigned Blocks, Threads, SharedBytes, ClusterBlocks;
  bool StartsEarly;
};

/// On the stream's `target`. The function has one parameter.
void launchGrid(Stream &Queue, const Grid &Shape, void *Parameter);

} // namespace axle::runtime
